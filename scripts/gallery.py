"""Generates docs/gallery.md, its images and the README's screenshot.

Run `python scripts/gallery.py` with `sigfold` and `chromium` on PATH and Pillow installed. The
cohorts are in the directory SIGFOLD_DATA, by default ../shared.
"""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
DATA_DIRECTORY = (ROOT / os.environ.get("SIGFOLD_DATA", "../shared")).resolve()
IMAGE_DIRECTORY = ROOT / "docs/pictures"
# The figure resolution is 600 dpi; 150 dpi is sufficient for a screen.
DOWNSCALE_FACTOR = 4

# Tuples of a heading, a command line, and the alt texts keyed by figure name.
SECTIONS = [
    (
        "A classifier of BCR/ABL status",
        "demo",
        {"roc": "ROC curves", "scores_by_class": "Box plots", "performance": "Forest plot"},
    ),
    (
        "Genes that go with survival in lung adenocarcinoma",
        (
            "screen --expr tcga-luad/expression.tsv.gz --samples tcga-luad/samples.tsv"
            " --time os_days --event os_event --adjust age"
        ),
        {"volcano": "Volcano plot", "hit_FAM117A": "Kaplan-Meier curves"},
    ),
    (
        "The blood cells that leukaemias resemble",
        (
            "fit lineage --reference dmap-gse24759/expression.tsv.gz"
            " --expr tcga-laml/expression.tsv.gz --samples tcga-laml/samples.tsv --groups fab"
        ),
        {"lineage_heatmap": "Clustered heat map"},
    ),
    (
        "Co-expression that holds across tumour types",
        (
            "network --expr tcga-pancancer/expression.tsv.gz --samples tcga-pancancer/samples.tsv"
            " --by cancer_type --hubs PLK1,CD2"
        ),
        {"module_PLK1": "Network", "conservation": "Heat map of conserved edges"},
    ),
]


def save_image(image: Image.Image, name: str) -> None:
    quantised = image.convert("RGB").quantize(
        256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
    )
    quantised.save(IMAGE_DIRECTORY / f"{name}.png", optimize=True)


def capture_demo_screenshot(temp_directory: Path) -> None:
    subprocess.run(["sigfold", "demo", "--quiet"], cwd=temp_directory, check=True)
    screenshot_path = temp_directory / "report.png"
    flags = ["--headless", "--disable-background-networking", "--hide-scrollbars"]
    flags += [f"--user-data-dir={temp_directory / 'profile'}", "--window-size=1300,1600"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    report_url = (temp_directory / "sigfold-demo/report.html").as_uri()
    command = ["chromium", *flags, f"--screenshot={screenshot_path}", report_url]
    subprocess.run(command, check=True, capture_output=True)
    save_image(Image.open(screenshot_path), "report")


def render_section(
    title: str, command_line: str, figures: dict[str, str], output_directory: Path
) -> str:
    command = [
        "sigfold",
        *shlex.split(command_line),
        "--figures",
        "png",
        "-o",
        str(output_directory),
        "--quiet",
    ]
    subprocess.run(command, cwd=DATA_DIRECTORY / "cohorts", check=True)
    for name in figures:
        save_image(
            Image.open(output_directory / f"figures/{name}.png").reduce(DOWNSCALE_FACTOR), name
        )
    links = "\n".join(f"![{alt_text}](pictures/{name}.png)" for name, alt_text in figures.items())
    return f"## {title}\n\n```sh\nsigfold {command_line}\n```\n\n{links}\n"


def main() -> None:
    IMAGE_DIRECTORY.mkdir(exist_ok=True)
    markdown_blocks = [
        (
            "# Gallery\n\nFigures as sigfold [writes them](reports.md), from public cohorts."
            " `scripts/gallery.py` makes this page.\n"
        )
    ]
    with tempfile.TemporaryDirectory() as temp_directory:
        capture_demo_screenshot(Path(temp_directory))
        markdown_blocks += [
            render_section(*section, Path(temp_directory, str(index)))
            for index, section in enumerate(SECTIONS)
        ]
    (ROOT / "docs/gallery.md").write_text("\n".join(markdown_blocks), encoding="utf-8")


if __name__ == "__main__":
    main()
