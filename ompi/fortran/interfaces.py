# SPDX-License-Identifier: BSD-3-Clause
"""Writes the interface blocks of the modules mpi and mpi_f08."""
from __future__ import annotations

from collections import defaultdict

from generate import indent
from procedures import BUFFER_SORTS, NUMBERS, STRING_SORTS, Argument, Procedure


def is_choice(procedure: Procedure, argument: Argument) -> bool:
    return argument.sort in BUFFER_SORTS or (argument.sort == "detached" and not procedure.modern)


def is_status_array(procedure: Procedure, argument: Argument) -> bool:
    forms = ["MPI_Fint"] if procedure.modern else ["MPI_Fint", "MPI_Status"]
    return argument.sort == "status" and argument.c_type in forms


def type_of(procedure: Procedure, argument: Argument, c_pointers: bool) -> str:
    if is_choice(procedure, argument):
        return "type(*)"
    if argument.sort in STRING_SORTS:
        return "character(len=*)"
    modern, detail = procedure.modern, "".join(argument.details)
    return {"logical": "logical",
            "handle": f"type({detail})" if modern else "integer",
            "callback": f"procedure({detail})" if modern else "external",
            "status": "integer" if is_status_array(procedure, argument) else "type(MPI_Status)",
            "pointer": "type(c_ptr)" if c_pointers else NUMBERS["MPI_Aint"],
            "detached": "type(c_ptr)"}.get(argument.sort) or NUMBERS[argument.c_type]


def shape_of(procedure: Procedure, argument: Argument) -> str:
    if is_choice(procedure, argument):
        return "(..)" if procedure.modern else "(*)"
    extents = ["MPI_STATUS_SIZE"] if is_status_array(procedure, argument) else []
    extents += ["3"] if argument.declaration.endswith("[3]") else []
    extents += [argument.details[0].removeprefix("$")] if argument.sort == "argvs" else []
    extents += ["*"] if argument.is_array else []
    return f"({', '.join(extents)})" if extents else ""


def declare(procedure: Procedure, argument: Argument, c_pointers: bool) -> list[str]:
    """Results get no INTENT(OUT): it would let a compiler drop a value that a call leaves alone."""
    words = [type_of(procedure, argument, c_pointers)]
    choice = is_choice(procedure, argument)
    if choice and not procedure.modern:
        return [f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {argument.name}",
                f"type(*) :: {argument.name}(*)"]
    if argument.intent == "in" and argument.sort not in ("callback", "address"):
        words.append("intent(in)")
    if choice and (procedure.new_request or "lingers" in procedure.flags
                   or argument.sort == "address"):
        words.append("asynchronous")
    return [f"{', '.join(words)} :: {argument.name}{shape_of(procedure, argument)}"]


def body(procedure: Procedure, prefix: str, suffix: str = "") -> list[str]:
    name = prefix + procedure.name + suffix
    dummies = [argument.name for argument in procedure.arguments]
    lines = [line for argument in procedure.arguments
             for line in declare(procedure, argument, procedure.modern or bool(suffix))]
    if procedure.has_ierror:
        dummies.append("ierror")
        lines.append(f"integer{', optional' if procedure.modern else ''}, intent(out) :: ierror")
    if procedure.result:
        lines.append(f"{NUMBERS[procedure.result]} :: {name}")
    unit = "function" if procedure.result else "subroutine"
    label = f' bind(C, name="{name}")' if procedure.takes_descriptors else ""
    return [f"{unit} {name}({', '.join(dummies)}){label}", *indent(["import", *lines]),
            f"end {unit}"]


def block(name: str, bodies: list[list[str]]) -> list[str]:
    return [f"interface {name}", *(line for lines in bodies for line in indent(lines)),
            "end interface"]


def legacy_blocks(procedures: list[Procedure], prefix: str) -> list[str]:
    lines = block("", [body(p, prefix) for p in procedures if not p.has_pointer_form])
    for procedure in procedures:
        if procedure.has_pointer_form:
            lines += block(prefix + procedure.name,
                           [body(procedure, prefix), body(procedure, prefix, "_cptr")])
    return lines


def overload_key(procedure: Procedure) -> list[str]:
    """What a compiler tells specific procedures apart by. All wide integers have one kind."""
    return ["procedure" if a.sort == "callback" else
            type_of(procedure, a, True).replace("ADDRESS", "COUNT") for a in procedure.arguments]


def modern_blocks(procedures: list[Procedure], prefix: str) -> list[str]:
    """A large form joins the plain one. If it cannot, it is not needed, or has a callback."""
    generics: dict[str, list[Procedure]] = defaultdict(list)
    for procedure in sorted(procedures, key=lambda p: p.binding.large):
        family = generics[f"MPI_{procedure.binding.function.name}"]
        if all(overload_key(other) != overload_key(procedure) for other in family):
            family.append(procedure)
        elif any(argument.sort == "callback" for argument in procedure.arguments):
            generics[procedure.binding.name].append(procedure)
    return [line for name, family in generics.items()
            for line in block(prefix + name, [body(p, prefix) for p in family])]
