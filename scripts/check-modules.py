"""Fails if the top-level modules of a crate import one another in a cycle.

Run `python scripts/check-modules.py`. Unit tests and comments are ignored.
"""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

CRATES_DIRECTORY = Path(__file__).resolve().parents[1] / "crates"


def read_code(path: Path) -> str:
    """Returns the text of a Rust file without its comments and its test module."""
    return re.sub(r"//.*", "", path.read_text().split("#[cfg(test)]\nmod tests")[0])


def iter_imported_names(code: str, prefix: str) -> Iterator[str]:
    """Yields the first segment after `prefix` of every path, also in `prefix{a::b, c}`."""
    for match in re.finditer(rf"(?<![\w:]){prefix}(\w+|\{{[^;]*;)", code):
        group = match[1].removeprefix("{")
        while "{" in group:
            group = re.sub(r"\{[^{}]*\}", "", group)
        yield from re.findall(r"(?:^|,)\s*(\w+)", group)


def build_dependencies(source_directory: Path) -> dict[str, set[str]]:
    """Maps each top-level module to those that it imports, also through the crate's re-exports."""
    root = read_code(next(source_directory.glob("lib.rs"), source_directory / "main.rs"))
    owners = {module: module for module in re.findall(r"mod (\w+);", root)}
    dependencies: dict[str, set[str]] = {module: set() for module in owners}
    for module, names in re.findall(r"use (\w+)::([^;]*);", root):
        if module in dependencies:
            owners |= dict.fromkeys(re.findall(r"\w+", names), module)
    for path in source_directory.rglob("*.rs"):
        parts = path.relative_to(source_directory).with_suffix("").parts
        if parts[0] in dependencies:
            names = iter_imported_names(read_code(path), f"(?:crate::|{'super::' * len(parts)})")
            dependencies[parts[0]] |= {owners.get(name, parts[0]) for name in names} - {parts[0]}
    return dependencies


def main() -> None:
    problems = []
    for source_directory in sorted(CRATES_DIRECTORY.glob("*/src")):
        try:
            TopologicalSorter(build_dependencies(source_directory)).prepare()
        except CycleError as error:
            cycle = " -> ".join(reversed(error.args[1]))
            problems.append(f"{source_directory.parent.name}: modules form a cycle: {cycle}")
    if problems:
        raise SystemExit("\n".join(problems))


if __name__ == "__main__":
    main()
