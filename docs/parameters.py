# SPDX-License-Identifier: BSD-3-Clause
"""Turn "ompi_info --all --json" on standard input into parameters.md."""
from __future__ import annotations

import itertools
import json
import re
import sys
from typing import Any

HEADING = """# Parameters

[settings.md](settings.md) says how to set them. `make parameters-doc` writes this page from
`ompi_info --all`, which also shows the values in force.

Each framework `F` also has the parameters `F` (which components to use), `F_base_verbose` and
`F_NAME_priority`."""


def prose(text: str) -> str:
    return re.sub(r"([|<*\\])", r"\\\1", text)


def code(text: str | None) -> str:
    return "`" + text.replace("|", r"\|") + "`" if text else ""


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    if rows:
        print()
        for row in [heads, ["---"] * len(heads), *rows]:
            print("|", " | ".join(row), "|")


def is_generic(name: str, row: dict[str, Any]) -> bool:
    framework = row["framework"]
    return name in (framework, f"{framework}_base_verbose",
                    f"{framework}_{row['component']}_priority")


def print_section(name: str, report: dict[str, Any]) -> None:
    print(f"\n## {name}")
    if name in report["frameworks"]:
        print(f"\n{prose(report['frameworks'][name]['help'])}.")
    print_table(["Component", "Priority", "Only where there is", "Purpose"], [
        [code(key.split("/")[1]), str(row["priority"]), code(row["triggers"]), prose(row["help"])]
        for key, row in report["components"].items() if key.startswith(f"{name}/")])
    print_table(["Parameter", "Type", "Default", "Meaning"], [
        [code(key), code(row["choices"]) or row["type"], code(row["default"]), prose(row["help"])]
        for key, row in report["parameters"].items()
        if row["framework"] == name and not is_generic(key, row)])


def main() -> None:
    report = json.load(sys.stdin)
    owners = (row["framework"] for row in report["parameters"].values())
    print(HEADING)
    for name in sorted(set(itertools.chain(owners, report["frameworks"]))):
        print_section(name, report)


if __name__ == "__main__":
    main()
