"""Reports and their SVG files, opened in a Chromium that has no font with Arial's widths."""

import os
import shutil
import struct
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from playwright.sync_api import sync_playwright

BROWSER_NAMES = ["chromium", "chromium-browser", "google-chrome"]
BROWSER_PATH = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
pytestmark = pytest.mark.skipif(BROWSER_PATH is None, reason="Chromium is not on PATH")

# Short enough that figures do not truncate them.
GENE, SAMPLE, COLUMN = "<b>Ж'&lt;", "</svg><img>漢", 'β<i a="1">'

BUNDLED_FONTS = Path(__file__).parents[2] / "crates/sigfold-report/fonts"
# DejaVu Sans, the default fallback font on Linux, is roughly 1.15 times as wide as Arial.
FALLBACK_WIDTH_RATIO = 1.25

FIND_LAYOUT_ERRORS = """async () => {
    await document.fonts.ready;
    // Chromium rounds glyph bounds outwards to whole pixels.
    const errors = [], tolerance = 1;
    for (const svg of document.querySelectorAll("svg")) {
        const bounds = svg.getBoundingClientRect(), boxes = [];
        for (const text of svg.querySelectorAll("text")) {
            let {left, right, top, bottom, width, height} = text.getBoundingClientRect();
            if (left < bounds.left || right > bounds.right
                || top < bounds.top || bottom > bounds.bottom)
                errors.push(`clipped: ${text.textContent}`);
            // The box includes the line spacing, which may overlap between adjacent lines.
            if (text.getCTM().b === 0) [top, bottom] = [top + height / 6, bottom - height / 6];
            else [left, right] = [left + width / 6, right - width / 6];
            for (const box of boxes)
                if (Math.min(right, box.right) - Math.max(left, box.left) > tolerance
                    && Math.min(bottom, box.bottom) - Math.max(top, box.top) > tolerance)
                    errors.push(`overlapping: ${box.content} and ${text.textContent}`);
            boxes.push({left, right, top, bottom, content: text.textContent});
        }
    }
    return errors;
}"""


def build_fallback_font(font_file):
    """Returns a TrueType file under another name, with advances times FALLBACK_WIDTH_RATIO."""
    font = bytearray(font_file.read_bytes())
    (table_count,) = struct.unpack_from(">H", font, 4)
    offsets = dict(struct.iter_unpack(">4s4xI4x", font[12 : 12 + 16 * table_count]))
    (glyph_count,) = struct.unpack_from(">H", font, offsets[b"hhea"] + 34)
    for offset in range(offsets[b"hmtx"], offsets[b"hmtx"] + 4 * glyph_count, 4):
        (advance,) = struct.unpack_from(">H", font, offset)
        struct.pack_into(">H", font, offset, round(advance * FALLBACK_WIDTH_RATIO))
    for encoding in ["ascii", "utf-16-be"]:
        # The names have the same length, so no offset changes.
        font = font.replace("Liberation".encode(encoding), "WideTester".encode(encoding))
    return font


@pytest.fixture(scope="module")
def fontconfig_file(tmp_path_factory):
    """A font configuration whose only family is wider than Arial, whatever is installed."""
    directory = tmp_path_factory.mktemp("fonts")
    for font_file in BUNDLED_FONTS.glob("*.ttf"):
        (directory / font_file.name).write_bytes(build_fallback_font(font_file))
    font_path, cache_path = escape(str(directory)), escape(str(tmp_path_factory.mktemp("cache")))
    config_file = directory / "fonts.conf"
    config_file.write_text(
        f"<fontconfig><dir>{font_path}</dir><cachedir>{cache_path}</cachedir></fontconfig>"
    )
    return config_file


@pytest.fixture(scope="module")
def browser(fontconfig_file):
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=BROWSER_PATH,
            # Chromium does not start as root with its sandbox.
            chromium_sandbox=not is_root,
            env={**os.environ, "FONTCONFIG_FILE": str(fontconfig_file)},
        )


@pytest.fixture
def open_page(browser):
    """A function that opens a report or an SVG file. Errors and other requests fail the test."""
    page, errors, opened_urls = browser.new_page(offline=True), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("request", lambda request: request.url in opened_urls or errors.append(request.url))

    def open_file(path):
        opened_urls.append(Path(path).resolve().as_uri())
        page.goto(opened_urls[-1])
        return page

    yield open_file
    page.close()
    assert errors == []


def find_svg_file_errors(open_page, result_directory):
    """Returns the clipped and overlapping text of each file in `figures/` that has any."""
    files = sorted(Path(result_directory, "figures").glob("*.svg"))
    assert files
    errors = {file.name: open_page(file).evaluate(FIND_LAYOUT_ERRORS) for file in files}
    return {name: file_errors for name, file_errors in errors.items() if file_errors}


def test_a_table_sorts_filters_and_downloads(run_command, open_page):
    run_command("demo -o demo")
    page, table_file = open_page("demo/report.html"), Path("demo/tables/weights.tsv")
    rows = [line.split("\t") for line in table_file.read_text().splitlines()[1:]]
    genes_by_weight = [row[0] for row in sorted(rows, key=lambda row: float(row[1]))]
    table = page.locator("#table-weights")
    gene_cells = table.locator("tbody tr:visible td:first-child")

    for expected in [genes_by_weight, genes_by_weight[::-1]]:
        table.locator("th", has_text="weight").first.click()
        assert gene_cells.all_inner_texts() == expected
    table.get_by_label("Filter rows").fill("abl")
    assert (
        gene_cells.all_inner_texts()
        == [gene for gene in genes_by_weight[::-1] if "ABL" in gene]
        != []
    )

    with page.expect_download() as download:
        table.get_by_text("TSV", exact=True).click()
    assert download.value.path().read_bytes() == table_file.read_bytes()


@pytest.mark.parametrize(
    "command_line",
    ["fit top-genes --cv 3", "screen", "fit nmf --targets FYN,CD9 --search none --cv none"],
)
def test_names_are_escaped_and_the_page_fits_a_mobile_viewport(
    run_command, open_page, expr, samples, command_line
):
    genes = ["ABL1", "FYN", "CD9", *expr.columns[100:130]]
    expr[genes].rename(index={"ALL01005": SAMPLE}, columns={"ABL1": GENE}).T.to_csv("x.csv")
    samples.rename(index={"ALL01005": SAMPLE}, columns={"bcr_abl": COLUMN}).to_csv("y.csv")
    Path("run.toml").write_text(f"outcome = '{COLUMN}'", encoding="utf-8")
    run_command(f"{command_line} --expr x.csv --samples y.csv --config run.toml -o out")
    page = open_page("out/report.html")

    assert COLUMN in page.locator("h1").inner_text()
    assert page.locator("b, i, img").count() == 0
    assert {GENE, COLUMN} <= {text.strip() for text in page.locator("svg text").all_text_contents()}
    assert any(SAMPLE in text for text in page.locator("svg title").all_text_contents())

    assert page.evaluate(FIND_LAYOUT_ERRORS) == []
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert find_svg_file_errors(open_page, "out") == {}


@pytest.mark.parametrize(
    "command_line",
    [
        "demo",
        "screen --expr expression.tsv.gz --samples survival.csv --time days --event died",
        "fit top-genes --expr expression.tsv.gz --samples survival.csv --time days --event died",
    ],
)
def test_text_is_neither_clipped_nor_overlapping(
    run_command, open_page, expr, samples, command_line
):
    # Times that depend on two genes give p-values with an exponent.
    noise = [index % 3 for index in range(len(expr))]
    days = 10 * (expr["ABL1"] + expr["FYN"] + noise).rank()
    samples.assign(days=days, died=(samples["sex"] == "M").astype(int)).to_csv("survival.csv")
    run_command(f"{command_line} -o out")
    assert open_page("out/report.html").evaluate(FIND_LAYOUT_ERRORS) == []
    assert find_svg_file_errors(open_page, "out") == {}


@pytest.mark.skipif(sys.platform != "linux", reason="Chromium reads FONTCONFIG_FILE only on Linux")
def test_a_downloaded_figure_embeds_its_font(run_command, open_page):
    run_command("screen --expr expression.tsv.gz --samples samples.tsv --outcome bcr_abl -o out")
    page = open_page("out/report.html")
    with page.expect_download() as download:
        page.locator("figure[id^=figure-hit] a.svg").first.click()
    download.value.save_as("downloaded.svg")
    page = open_page("downloaded.svg")
    assert page.evaluate(FIND_LAYOUT_ERRORS) == []

    # The negative control: the same figure in the fallback font of fontconfig_file.
    page.evaluate("document.querySelector('style').remove()")
    assert page.evaluate(FIND_LAYOUT_ERRORS) != []
