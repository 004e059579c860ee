# SPDX-License-Identifier: BSD-3-Clause
"""Writes the C functions that Fortran programs call. Each converts, and calls a PMPI_ function."""
from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from generate import Binding, indent, split_value
from procedures import BUFFER_SORTS, STRING_SORTS, Argument, Procedure, procedures_of
from table import REFERENCE


@dataclass
class Conversion:
    """In its C, as in a kind, "$" is what Fortran gave and "@" what the C function gets."""
    passed: str = "$"
    given: str = "void *$"
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    last: list[str] = field(default_factory=list)  # once the call's scratch memory is dealt with


def length_of(argument: Argument) -> str:
    """In the table, a length is in terms of the C function's arguments."""
    return argument.length.replace("$", "@")


def number(procedure: Procedure, argument: Argument) -> Conversion:
    if argument.by_value:
        return Conversion("*$", f"const {argument.c_type} *$")
    return Conversion("ompi_f_integers($)" if argument.length == "*" else "$",
                      "void *$" if argument.is_array else f"{argument.c_type} *$")


def logical(procedure: Procedure, argument: Argument) -> Conversion:
    if argument.by_value or argument.is_array:
        return number(procedure, argument)
    return Conversion("$", "int *$", after=["*$ = *$ != 0;"])


def index(procedure: Procedure, argument: Argument) -> Conversion:
    return Conversion("$", "int *$",
                      after=[f"ompi_f_count_from_1(outcome, $, {length_of(argument) or 1});"])


def room(procedure: Procedure, argument: Argument) -> Conversion:
    return Conversion("&$_", "int *$", ["int $_ = *$ + (*$ > 0 && *$ < INT_MAX);"],
                      ["*$ = $_ - ($_ > 0);"])


def handle(procedure: Procedure, argument: Argument) -> Conversion:
    kind, length = argument.c_type, length_of(argument)
    if argument.is_array:
        result = Conversion("$_", "int *$", [
            f"int64_t $_count = {length};",
            f"{kind} *$_ = ompi_f_handles(&call, {'NULL' if argument.intent == 'out' else '$'}, "
            "$_count);"])
        count, handles = "$_count", "$_"
    else:
        first = "NULL" if argument.intent == "out" else "ompi_f_handle(*$)"
        result = Conversion("$_" if argument.by_value else "&$_", "int *$",
                            [f"{kind} $_ = {first};"])
        count, handles = "1", "&$_"
    if kind == "MPI_Request" and argument.intent != "out":
        result.after.append(f"ompi_f_put_freed($, {handles}, {count});")
    elif kind == "MPI_Request":
        result.last.append("ompi_f_put_request($, $_);")
    elif argument.intent != "in":
        result.after.append(f"ompi_f_put_handles($, {handles}, {count});")
    return result


def string(procedure: Procedure, argument: Argument) -> Conversion:
    given, text, length = "char *$", "$, $_length", length_of(argument)
    if procedure.takes_descriptors:
        given, text = "const CFI_cdesc_t *$", "$->base_addr, $->elem_len"
    if argument.intent == "out":
        return Conversion("$_", given, [f"char *$_ = ompi_f_string_room(&call, {length});"],
                          [f"ompi_f_put_string({text}, $_);"])
    function = "words" if argument.sort == "word" and argument.is_array else argument.sort
    arguments = ", ".join(filter(None, [text, length]))
    return Conversion("$_", given, [f"void *$_ = ompi_f_{function}(&call, {arguments});"])


def owns_layout(procedure: Procedure, argument: Argument) -> bool:
    """Whether a count and a datatype describe this buffer and no other."""
    return procedure.takes_descriptors and argument.sort == "data" and not any(
        other is not argument and other.details == argument.details
        for other in procedure.arguments)


def buffer(procedure: Procedure, argument: Argument) -> Conversion:
    if not procedure.takes_descriptors:
        return Conversion("ompi_f_address($)")
    given = "const CFI_cdesc_t *$"
    if argument.sort == "address":
        return Conversion("ompi_f_address($->base_addr)", given)
    copy = "OMPI_F_COPY_IN" if argument.intent == "in" else "OMPI_F_COPY_BACK"
    copy = "OMPI_F_NO_COPY" if "lingers" in procedure.flags else copy
    if not owns_layout(procedure, argument):
        return Conversion("$_", given, [f'void *$_ = ompi_f_buffer(&call, "$", $, {copy});'])
    count, datatype = argument.details
    return Conversion("$_", given, [
        f'void *$_ = ompi_f_data(&call, "$", $, {copy}, &{count}_, &{datatype}_);'])


def detached(procedure: Procedure, argument: Argument) -> Conversion:
    if procedure.modern:
        return Conversion("$", "void **$", after=["ompi_f_put_address($);"])
    return Conversion("&(void *){NULL}")


def fixed(passed: str, given: str = "void *$") -> Callable[[Procedure, Argument], Conversion]:
    return lambda procedure, argument: Conversion(passed, given)


SORTS = {**dict.fromkeys(["integer", "count", "aint", "offset"], number),
         **dict.fromkeys(STRING_SORTS, string), **dict.fromkeys(BUFFER_SORTS, buffer),
         "logical": logical, "index": index, "room": room, "handle": handle, "detached": detached,
         "pointer": fixed("$"), "status": fixed("ompi_f_status($)"),
         "callback": fixed("$", "ompi_f_procedure *$"), "none": fixed("0")}


class Shim:
    def __init__(self, procedure: Procedure, callee: str):
        self.procedure = procedure
        self.callee = callee
        self.conversions = {a.name: SORTS[a.sort](procedure, a) for a in procedure.parameters
                            if a.declaration != "..."}
        for argument in procedure.arguments:
            if owns_layout(procedure, argument):
                count = self.conversions[argument.details[0].removeprefix("$")]
                count.passed, count.before = "$_", ["int64_t $_ = *$;"]

    def expand(self, name: str, text: str) -> str:
        def variable(match: re.Match[str]) -> str:
            if match[1] == "@":
                return self.expand(match[2], self.conversions[match[2]].passed)
            return match[2] if match[2][:1].isalpha() else name + match[2]
        return REFERENCE.sub(variable, text)

    def signature(self, symbol: str) -> str:
        arguments = self.procedure.arguments
        given = [self.expand(a.name, self.conversions[a.name].given) for a in arguments]
        given += ["int *ierror"] if self.procedure.has_ierror else []
        if not self.procedure.takes_descriptors:
            given += [f"size_t {a.name}_length" for a in arguments if a.sort in STRING_SORTS]
        return f"{self.procedure.result or 'void'} {symbol}({', '.join(given) or 'void'})"

    def hearer(self) -> tuple[list[str], str]:
        """Statements, and then an expression, for the errors that hear of a failed conversion."""
        parameter = self.procedure.binding.hearer
        if not parameter:
            return [], "NULL"
        name = parameter.name

        def translate(text: str) -> str:
            return self.expand(name, text.replace(f"@{name}", "hearer").replace("$", "@"))
        kind, value = split_value(parameter.get("value"))
        return [f"{kind} hearer = {translate(value)};"], \
            f"hearer ? {translate(parameter.get('hears'))} : NULL"

    def guarded(self, before: list[str], call: str, after: list[str]) -> list[str]:
        """The body of a shim whose conversions take memory, and so can fail."""
        find, errors = self.hearer()
        request = self.procedure.new_request
        keep = request and self.procedure.takes_descriptors
        return ["struct ompi_f_call call = {0};", *before, "int outcome;",
                "if (OPAL_UNLIKELY(call.status)) {",
                *indent([*find, f"outcome = ompi_f_raise(&call, {errors}, "
                                f'"{self.procedure.binding.name}");']),
                "} else {", *indent([f"outcome = {call};", *after]), "}",
                f"ompi_f_finish(&call, {f'&{request.name}_' if request and keep else 'NULL'});"]

    def body(self) -> list[str]:
        passed = [self.expand(name, c.passed) for name, c in self.conversions.items()]
        call = f"{self.callee}({', '.join(passed)})"
        steps = [self.expand(name, line) for name, c in self.scalars_first() for line in c.before]
        after = [self.expand(name, line) for name, c in self.conversions.items()
                 for line in c.after]
        if not self.procedure.has_ierror:
            return [*steps, f"return {call};" if self.procedure.result else f"{call};"]
        if any("&call" in line for line in steps):
            lines = self.guarded(steps, call, after)
        else:
            lines = [*steps, f"int outcome = {call};", *after]
        last = [self.expand(name, line) for name, c in self.conversions.items() for line in c.last]
        return [*lines, *last, "if (ierror)", "    *ierror = outcome;"]

    def scalars_first(self) -> list[tuple[str, Conversion]]:
        """Lengths and layouts refer to scalars, and an array's length may refer to a buffer."""
        order = sorted(self.procedure.arguments,
                       key=lambda a: (bool(a.length), a.sort in BUFFER_SORTS))
        return [(a.name, self.conversions[a.name]) for a in order]


def alias(symbol: str, target: str) -> str:
    return f'__typeof__({target}) {symbol} __attribute__((weak, alias("{target}")));'


def entry_lines(shim: Shim) -> list[str]:
    """The MPI_ name of a BIND(C) procedure. It defers to a profiler's that is not BIND(C)."""
    procedure = shim.procedure
    name, profiler = procedure.name, procedure.name.lower() + "_"
    dummies = [a.name for a in procedure.arguments] + ["ierror"] * procedure.has_ierror
    forms = {**dict.fromkeys(BUFFER_SORTS, "ompi_f_array_of({}, &(struct ompi_f_array){{0}})"),
             **dict.fromkeys(STRING_SORTS, "{}->base_addr")}
    sorts = {argument.name: argument.sort for argument in procedure.arguments}
    passed = [forms.get(sorts.get(dummy, ""), "{}").format(dummy) for dummy in dummies]
    lengths = [f"{dummy}->elem_len" for dummy in sorts if sorts[dummy] in STRING_SORTS]
    types = ["const void *"] * len(passed) + ["size_t"] * len(lengths)
    return ["", f"__attribute__((weak)) void {profiler}({', '.join(types)});",
            f"OPAL_COLD OPAL_NOINLINE static {shim.signature('relay_' + name)}",
            "{", f"    {profiler}({', '.join(passed + lengths)});", "}",
            f"__attribute__((weak)) {shim.signature(name)};", shim.signature(name),
            "{", f"    ({profiler} ? relay_{name} : P{name})({', '.join(dummies)});", "}"]


def shim_lines(binding: Binding, callee: str) -> list[str]:
    """Procedures whose code is the same, as it is without buffers, share one function."""
    lines = []
    written: dict[tuple[str, ...], str] = {}
    for procedure in procedures_of(binding):
        shim = Shim(procedure, callee)
        own, body = procedure.symbol("P"), shim.body()
        target = written.setdefault((shim.signature(""), *body), own)
        if target == own:
            lines += ["", f"{shim.signature(own)};", shim.signature(own), "{", *indent(body), "}"]
        prefixes = ["P"] if procedure.takes_descriptors else ["", "P"]
        suffixes = ["", "_cptr"] if procedure.has_pointer_form else [""]
        symbols = [procedure.symbol(prefix, suffix) for prefix in prefixes for suffix in suffixes]
        lines += [alias(symbol, target) for symbol in symbols if symbol != target]
        lines += entry_lines(shim) if procedure.takes_descriptors else []
    return lines
