# SPDX-License-Identifier: BSD-3-Clause
"""Writes the C prototypes and bindings: generate.py SOURCE_DIRECTORY TABLE...

The files go under the current directory, and one that would not change is left alone.
"""
from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from table import REFERENCE, Function, Parameter, Table, TableError, parse, read_tables

NOTICE = "/* SPDX-License-Identifier: BSD-3-Clause */\n/* Generated from {}. Do not edit. */"


def indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def fail_if(test: str, *statements: str) -> list[str]:
    return [f"if (OPAL_UNLIKELY({test})) {{", *indent([*statements, "goto fail;"]), "}"]


def attempt(expression: str) -> list[str]:
    return [f"outcome = {expression};", *fail_if("outcome")]


class Binding:
    """One width of one function."""

    def __init__(self, function: Function, large: bool):
        self.function = function
        self.large = large
        self.name = f"MPI_{function.name}{'_c' if large else ''}"
        self.parameters = {parameter.name: parameter for parameter in function.parameters}
        self.hearer = next((p for p in function.parameters if p.get("hears")), None)

    def find(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise TableError(f"a kind or condition needs '{name}', which {self.name} lacks")
        return self.parameters[name]

    def expand(self, text: str) -> str:
        def variable(match: re.Match[str]) -> str:
            converted = self.find(match[2]).get("value") and match[1] == "@"
            return match[2] + ("_" if converted else "")
        return REFERENCE.sub(variable, text)

    def signature(self, prefix: str) -> str:
        declarations = [self.expand(self.large and p.get("large") or p.get("c"))
                        for p in self.function.parameters]
        returns = self.function.flags.get("returns", "int")
        return f"{returns} {prefix}{self.name}({', '.join(declarations) or 'void'})"

    def checking_order(self) -> list[Parameter]:
        seen: set[str] = set()
        order = []

        def visit(parameter: Parameter) -> None:
            if parameter.name in seen:
                return
            seen.add(parameter.name)
            steps = [text for _, text in parameter.select("value", "check", "try")]
            for _, name in REFERENCE.findall(" ".join([parameter.condition, *steps])):
                visit(self.find(name))
            order.append(parameter)

        for parameter in filter(None, [self.hearer, *self.function.parameters]):
            visit(parameter)
        return order

    def steps(self, parameter: Parameter, *keys: str) -> list[str]:
        lines = []
        for key, text in parameter.select(*keys):
            if key == "value":
                lines.append(f"@{parameter.name} = {split_value(text)[1]};")
            elif key == "try":
                lines += attempt(text)
            elif key in ("after", "failed"):
                lines.append(f"{text};")
            else:
                test, error, message = parse(r'(.*) else (\w+) "(.*)', text, "a check")
                lines += fail_if(f"!({test})",
                                 f'outcome = opal_fail({error}, "{parameter.name} {message});')
        if lines and parameter.condition:
            lines = [f"if ({parameter.condition}) {{", *indent(lines), "}"]
        return [self.expand(line) for line in lines]

    def call(self) -> str:
        def argument(match: re.Match[str]) -> str:
            parameter = self.parameters.get(match[0])
            return self.expand(parameter.get("pass", "@" + match[0])) if parameter else match[0]
        return re.sub(r'"[^"]*"|(?<![.\w])(?<!->)\w+', argument, self.function.call)

    def locking(self) -> tuple[list[str], list[str]]:
        flags = self.function.flags
        if "unlocked" in flags:
            return [], []
        if "anytime" in flags:
            return ["ompi_lock_acquire();"], ["ompi_lock_release();"]
        return ["ompi_enter();"], ["ompi_leave();"]

    def plain_body(self) -> list[str]:
        enter, leave = self.locking()
        return indent([*enter, f"{self.function.flags['returns']} outcome = {self.call()};", *leave,
                       "return outcome;"])

    def checked_body(self) -> list[str]:
        flags, parameters = self.function.flags, self.function.parameters
        enter, leave = self.locking()
        lines = [] if "anytime" in flags else ["if (OPAL_UNLIKELY(!ompi_instance_is_open))",
                                               f'    return ompi_instance_refuse("{self.name}");']
        lines += [*enter, "int outcome;"]
        lines += [f"{split_value(p.get('value'))[0]} {p.name}_ = {{0}};"
                  for p in parameters if p.get("value")]
        for parameter in self.checking_order():
            lines += self.steps(parameter, "value", "check", "try")
        if "blocks" in flags:
            lines.append(f'ompi_current_call = "{self.name}";')
        lines += attempt(self.call())
        lines += [line for key in ("verify", "after") for p in parameters
                  for line in self.steps(p, key)]
        errors = self.hearer and f"@{self.hearer.name} ? {self.hearer.get('hears')} : NULL"
        report = f'outcome = ompi_errors_raise({self.expand(errors or "NULL")}, outcome, '
        tidy = [line for p in parameters if not p.condition for line in self.steps(p, "failed")]
        return [*indent([*lines, *leave, "return MPI_SUCCESS;"]), "fail:",
                *indent([*tidy, f'{report}"{self.name}");', *leave, "return outcome;"])]

    def body(self) -> list[str]:
        with self.function.entry.blamed():
            return self.plain_body() if "returns" in self.function.flags else self.checked_body()

    def definition(self) -> list[str]:
        return ["", f"{self.signature('P')};", self.signature("P"), "{", *self.body(), "}",
                f'{self.signature("")} __attribute__((weak, alias("P{self.name}")));']


def split_value(text: str) -> tuple[str, ...]:
    return parse(r"(.*?) = (.*)", text, "of the form 'TYPE = EXPRESSION'")


def bindings(table: Table) -> list[Binding]:
    return [Binding(function, large) for function in table.functions for large in function.widths]


def include_lines(table: Table) -> list[str]:
    includes = {"ompi/mpi/binding.h", *table.includes}
    includes |= {header for function in table.functions for parameter in function.parameters
                 for _, header in parameter.select("include")}
    return [f'#include "{name}"' for name in sorted(includes)]


def source_lines(table: Table) -> list[str]:
    return [NOTICE.format(table.path.name), *include_lines(table),
            *(line for binding in bindings(table) for line in binding.definition())]


def header_lines(tables: list[Table]) -> list[str]:
    everything = sorted((b for table in tables for b in bindings(table)), key=lambda b: b.name)
    return [NOTICE.format("the API tables, as part of <mpi.h>"),
            *(f"{binding.signature(prefix)};" for prefix in ("", "P") for binding in everything),
            "/* These are in libmpifort_abi. */",
            "extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;",
            "extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;"]


def update(path: Path, lines: list[str]) -> None:
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(text)
        draft.replace(path)


def main(source: str, *names: str) -> None:
    tables = read_tables([Path(source, name) for name in names])
    for name, table in zip(names, tables):
        update(Path(name.removesuffix(".api") + "_api.c"), source_lines(table))
    update(Path("ompi/include/mpi_functions.h"), header_lines(tables))


if __name__ == "__main__":
    main(*sys.argv[1:])
