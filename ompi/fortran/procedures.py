# SPDX-License-Identifier: BSD-3-Clause
"""The API table as Fortran sees it: which procedures there are, and their dummy arguments."""
from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from generate import Binding
from table import Parameter

NUMBERS = {"int": "integer",
           "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
           "MPI_Count": "integer(MPI_COUNT_KIND)",
           "MPI_Offset": "integer(MPI_OFFSET_KIND)",
           "double": "double precision"}
BUFFER_SORTS = {"choice", "data", "address"}
STRING_SORTS = {"string", "word", "argv", "argvs"}


@dataclass(frozen=True)
class Argument:
    parameter: Parameter
    name: str
    sort: str
    details: list[str]  # the words after the sort
    declaration: str    # in C

    @property
    def c_type(self) -> str:
        return self.declaration.removeprefix("const ").split()[0]

    @property
    def length(self) -> str:
        return self.parameter.get("length")

    @property
    def intent(self) -> str:
        return self.parameter.get("intent", "in")

    @property
    def by_value(self) -> bool:
        return not re.search(r"[*[]", self.declaration)

    @property
    def is_array(self) -> bool:
        return "[" in self.declaration if self.sort in STRING_SORTS else bool(self.length)


def argument_of(parameter: Parameter, large: bool) -> Argument:
    sort, *details = parameter.get("fortran").split()
    return Argument(parameter, parameter.name, sort, details,
                    large and parameter.get("large") or parameter.get("c"))


@dataclass(frozen=True)
class Procedure:
    """One width of one function, in mpi_f08 or else in mpif.h and the mpi module."""
    binding: Binding
    modern: bool

    @cached_property
    def parameters(self) -> list[Argument]:
        """Those of the C function."""
        return [argument_of(p, self.binding.large) for p in self.binding.function.parameters]

    @cached_property
    def arguments(self) -> list[Argument]:
        return [argument for argument in self.parameters if argument.sort != "none"]

    @property
    def flags(self) -> dict[str, str]:
        return self.binding.function.flags

    @property
    def has_ierror(self) -> bool:
        return "returns" not in self.flags

    @property
    def result(self) -> str:
        """The C type of a function's value. One that only returns a status is a subroutine."""
        return "" if self.flags.get("returns", "int") == "int" else self.flags["returns"]

    @property
    def takes_descriptors(self) -> bool:
        return self.modern and any(a.sort in BUFFER_SORTS for a in self.arguments)

    @property
    def new_request(self) -> Argument | None:
        return next((a for a in self.arguments
                     if a.c_type == "MPI_Request" and a.intent == "out"), None)

    @property
    def name(self) -> str:
        """The specific name, which the standard fixes for the sake of profilers."""
        suffix = "_f08ts" if self.takes_descriptors else "_f08" if self.modern else ""
        return self.binding.name + suffix

    def symbol(self, prefix: str, suffix: str = "") -> str:
        name = prefix + self.name + suffix
        return name if self.takes_descriptors else name.lower() + "_"

    @property
    def has_pointer_form(self) -> bool:
        """Whether the mpi module also has it with a TYPE(C_PTR) for an address."""
        return not self.modern and any(a.sort == "pointer" for a in self.arguments)


def procedures_of(binding: Binding) -> list[Procedure]:
    dialects = [] if binding.large else [False]
    dialects += [] if "no_f08" in binding.function.flags else [True]
    return [Procedure(binding, modern) for modern in dialects]
