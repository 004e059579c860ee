# SPDX-License-Identifier: BSD-3-Clause
"""Writes Fortran's constants and handle types, from mpi_constants.h."""
from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from generate import indent
from procedures import NUMBERS


@dataclass(frozen=True)
class Constant:
    name: str
    c_type: str
    value: int

    @property
    def is_handle(self) -> bool:
        return self.c_type not in NUMBERS and not self.c_type.endswith("*")

    @property
    def is_callback(self) -> bool:
        return "_function" in self.c_type


def read_constants(header: Path) -> list[Constant]:
    constants: dict[str, Constant] = {}
    for name, text in re.findall(r"^#define (MPI_(?![TF]_)\w+) (.*)", header.read_text(), re.M):
        if text in constants:
            constants[name] = Constant(name, constants[text].c_type, constants[text].value)
            continue
        (c_type, value), = re.findall(r"^\(?(?:\((.*?)\))?(-?\w+)\)?$", text)
        has_nul = name.startswith("MPI_MAX_")
        constants[name] = Constant(name, c_type or "int", int(value, 0) - has_nul)
    return list(constants.values())


def declaration(constant: Constant, modern: bool) -> str:
    """Empty for a special address, which is a variable in Fortran."""
    name, c_type, value = constant.name, constant.c_type, constant.value
    if constant.is_callback and modern:
        interface = c_type.removesuffix(" *")
        is_deprecated = interface in ("MPI_Copy_function", "MPI_Delete_function")
        return "" if is_deprecated else f"procedure({interface}) :: {name}"
    if constant.is_callback:
        return "" if c_type.endswith("_c *") else f"external {name}"
    if constant.is_handle and modern:
        return f"type({c_type}), parameter :: {name} = {c_type}({value})"
    if c_type.endswith("*"):
        return ""
    return f"{NUMBERS.get(c_type, 'integer')},parameter::{name}={value}"


def declarations(constants: list[Constant], modern: bool) -> list[str]:
    return list(filter(None, (declaration(constant, modern) for constant in constants)))


def handle_module(constants: list[Constant]) -> list[str]:
    types = sorted({constant.c_type for constant in constants if constant.is_handle})
    head, functions = [], []
    for name in types:
        head += [f"type, bind(C) :: {name}", "    integer :: MPI_VAL", "end type"]
    for operator, word in (("==", "same"), ("/=", "other")):
        for name in types:
            head += [f"private :: {word}_{name}", f"interface operator({operator})",
                     f"    module procedure {word}_{name}", "end interface"]
            functions += [f"elemental logical function {word}_{name}(a, b)",
                          f"    type({name}), intent(in) :: a, b",
                          f"    {word}_{name} = a%MPI_VAL {operator} b%MPI_VAL", "end function"]
    return ["module starling_handles", *indent(["implicit none", "include 'status.inc'", *head]),
            "contains", *indent(functions), "end module"]
