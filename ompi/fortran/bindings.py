# SPDX-License-Identifier: BSD-3-Clause
"""Writes the Fortran bindings: bindings.py SOURCE_DIRECTORY TABLE... FORTRAN_TABLE

A row of the last table takes the place of the C rows with its name.
"""
from __future__ import annotations

import sys
import textwrap
from pathlib import Path

from constants import Constant, declarations, handle_module, read_constants
from generate import NOTICE, Binding, bindings, include_lines, indent, update
from interfaces import legacy_blocks, modern_blocks
from procedures import NUMBERS, Procedure, procedures_of
from shims import shim_lines
from table import Table, read_tables

FOLDER = Path("ompi/fortran")
FORTRAN_NOTICE = ["! SPDX-License-Identifier: BSD-3-Clause", "! Generated. Do not edit."]


def shim_file(table: Table, chosen: list[Binding], has_c_functions: bool) -> list[str]:
    lines = [NOTICE.format(table.path.name), *include_lines(table),
             '#include "ompi/fortran/convert.h"', '#include "ompi/fortran/profiler.h"']
    for binding in chosen:
        prefix = "P" if has_c_functions else "fortran_"
        if not has_c_functions:
            lines += ["", f"static {binding.signature(prefix)}", "{", *binding.body(), "}"]
        lines += shim_lines(binding, prefix + binding.name)
    return lines


def free_form(lines: list[str]) -> list[str]:
    return FORTRAN_NOTICE + [
        " &\n        ".join(textwrap.wrap(line, 100, break_on_hyphens=False)) for line in lines]


def module(name: str, lines: list[str]) -> list[str]:
    head = ["use, intrinsic :: iso_c_binding, only: c_ptr", "use starling_handles",
            "implicit none", "private :: c_ptr"]
    return free_form([f"module {name}", *indent([*head, *lines, "include 'sizeof.inc'"]),
                      "end module"])


def statements_in(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text().splitlines() if line[:1] not in "!"]


def write_legacy(source: Path, constants: list[Constant], procedures: list[Procedure]) -> None:
    names = [*statements_in(source / "common.inc"), *statements_in(source / "legacy.inc"),
             *declarations(constants, modern=False)]
    functions = [f"{NUMBERS[p.result]},external::{prefix}{p.name}"
                 for p in procedures if p.result for prefix in ("", "P")]
    # Columns 7 to 72 suit both fixed and free form.
    update(FOLDER / "mpif.h", FORTRAN_NOTICE + [" " * 6 + line for line in names + functions])
    update(FOLDER / "mpi.f90", module("mpi", [*names, *legacy_blocks(procedures, ""),
                                              *legacy_blocks(procedures, "P")]))


def write_modern(constants: list[Constant], procedures: list[Procedure]) -> None:
    update(FOLDER / "mpi_f08.f90", module("mpi_f08", [
        "include 'common.inc'", "include 'modern.inc'", *declarations(constants, modern=True),
        *modern_blocks(procedures, ""), *modern_blocks(procedures, "P")]))


def main(source: str, *names: str) -> None:
    tables = read_tables([Path(source, name) for name in names])
    replaced = {function.name for function in tables[-1].functions}
    procedures = []
    for name, table in zip(names, tables):
        is_c = table is not tables[-1]
        chosen = [b for b in bindings(table) if "c_only" not in b.function.flags
                  and not (is_c and b.function.name in replaced)]
        update(Path(name.removesuffix(".api") + "_shims.c"), shim_file(table, chosen, is_c))
        procedures += [procedure for binding in chosen for procedure in procedures_of(binding)]
    constants = read_constants(Path(source, "ompi/include/mpi_constants.h"))
    update(FOLDER / "handles.f90", free_form(handle_module(constants)))
    write_legacy(source / FOLDER, constants, [p for p in procedures if not p.modern])
    write_modern(constants, [p for p in procedures if p.modern])


if __name__ == "__main__":
    main(*sys.argv[1:])
