# SPDX-License-Identifier: BSD-3-Clause
"""Reads the API tables. docs/api-table.md describes their format."""
from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

REPEATED_FIELDS = {"include", "value", "check", "try", "verify", "after", "failed"}
SINGLE_FIELDS = {"c", "large", "pass", "hears", "intent", "fortran", "length"}
FLAGS = {"blocks", "unlocked", "anytime", "small", "large", "c_only", "no_f08", "lingers",
         "returns"}

# In a kind: "$" or "@", alone or before the name of an argument.
REFERENCE = re.compile(r"([$@])(\w*)")

Fields = list[tuple[str, str]]


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    """A line that starts in the first column, with the indented lines after it."""
    place: str
    lines: list[str]

    @property
    def words(self) -> list[str]:
        return " ".join(self.lines).split()

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            raise SystemExit(f"{self.place}: {error}") from None


@dataclass(frozen=True)
class Kind:
    arguments: list[str]
    fields: Fields


@dataclass(frozen=True)
class Parameter:
    """A kind applied to a name: every "$" and "@" in its fields is followed by a parameter."""
    name: str
    fields: Fields
    condition: str

    def get(self, key: str, default: str = "") -> str:
        return dict(self.fields).get(key, default)

    def select(self, *keys: str) -> Fields:
        return [(key, text) for key, text in self.fields if key in keys]


@dataclass(frozen=True)
class Function:
    entry: Entry
    name: str
    parameters: list[Parameter]
    flags: dict[str, str]
    call: str

    @property
    def widths(self) -> list[bool]:
        """For each form that the function has in C, whether it is the one for large counts."""
        if "large" in self.flags:
            return [True]
        if "small" in self.flags or not any(p.get("large") for p in self.parameters):
            return [False]
        return [False, True]


@dataclass
class Table:
    path: Path
    includes: list[str] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)


def read_entries(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line[0].isspace() and entries:
            entries[-1].lines.append(line)
        else:
            entries.append(Entry(f"{path}:{number}", [line]))
    return entries


def parse(pattern: str, text: str, what: str) -> tuple[str, ...]:
    match = re.fullmatch(pattern, text.strip())
    if not match:
        raise TableError(f"'{text.strip()}' is not {what}")
    return match.groups("")


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are outside parentheses."""
    pieces, depth = [""], 0
    for character in text:
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    return [piece.strip() for piece in pieces if piece.strip()]


def fill(text: str, values: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), text)


def read_fields(lines: list[str]) -> Fields:
    fields: Fields = []
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    for line in lines:
        if line[margin].isspace() and fields:
            key, text = fields.pop()
            fields.append((key, f"{text} {line.strip()}"))
            continue
        key, text = parse(r"(\w+)\s*(.*)", line, "a field")
        if key not in REPEATED_FIELDS | SINGLE_FIELDS:
            raise TableError(f"a kind has no field '{key}'")
        fields.append((key, text))
    return fields


class Vocabulary:
    """The kinds, conditions and forms of all tables."""

    def __init__(self) -> None:
        self.kinds: dict[str, Entry] = {}
        self.conditions: dict[str, Entry] = {}
        self.forms: dict[str, list[Entry]] = {}

    def learn(self, entry: Entry) -> bool:
        """Keep the entry if it is a definition."""
        sort, name = parse(r"(\w+)\s*(\w*).*", entry.lines[0], "an entry")
        if sort == "form":
            self.forms.setdefault(name, []).append(entry)
            return True
        known = {"kind": self.kinds, "condition": self.conditions}.get(sort)
        if known is None:
            return False
        if name in known:
            raise TableError(f"{name} is already defined at {known[name].place}")
        known[name] = entry
        return True

    def kind(self, name: str) -> Kind:
        if name not in self.kinds:
            raise TableError(f"there is no kind '{name}'")
        entry = self.kinds[name]
        with entry.blamed():
            arguments, parent_name, given = parse(
                r"kind \w+(?:\((.*?)\))?\s*(?::\s*(\w+)(?:\((.*)\))?)?", entry.lines[0], "a kind")
            parent = self.kind(parent_name) if parent_name else Kind([], [])
            values = dict(zip(parent.arguments, split_arguments(given)))
            inherited = [(key, fill(text, values)) for key, text in parent.fields]
            return Kind(split_arguments(arguments) or parent.arguments[len(values):],
                        inherited + read_fields(entry.lines[1:]))

    def condition(self, name: str) -> str:
        if name not in self.conditions:
            raise TableError(f"there is no condition '{name}'")
        return " ".join(self.conditions[name].words[2:])

    def parameter(self, word: str) -> Parameter:
        name, kind_name, given, condition = parse(
            r"(\w+):(\w+)(?:\((.*)\))?(?:\?(\w+))?", word, "a parameter")
        kind = self.kind(kind_name)
        values = dict(zip(kind.arguments, split_arguments(given)))

        def bind(match: re.Match[str]) -> str:
            value = values.get(match[2], match[2] or name)
            is_name = re.fullmatch(r"[a-z]\w*", value)
            return match[1] + value if is_name else f"({value})"

        fields = [(key, fill(REFERENCE.sub(bind, text), values)) for key, text in kind.fields]
        return Parameter(name, fields, condition and self.condition(condition))

    def row(self, entry: Entry, words: list[str]) -> Function:
        head, call = parse(r"(.*?) -> (.*)", " ".join(words), "a row that ends in '-> call'")
        name, *rest = head.split()
        flags = {word.partition("=")[0]: word.partition("=")[2] for word in rest if ":" not in word}
        for flag in sorted(flags.keys() - FLAGS - self.forms.keys()):
            raise TableError(f"there is no flag or form '{flag}'")
        parameters = [self.parameter(word) for word in rest if ":" in word]
        if call.isidentifier() and call not in (p.name for p in parameters):
            call += "(...)"
        passed = ", ".join(p.name for p in parameters if p.get("pass", "@"))
        return Function(entry, name, parameters, flags, call.replace("...", passed))

    def functions(self, entry: Entry) -> list[Function]:
        row = self.row(entry, entry.words)
        forms = [form for flag in row.flags for form in self.forms.get(flag, [])]
        return [apply_form(row, self.row(form, form.words[2:])) for form in forms] or [row]


def apply_form(row: Function, form: Function) -> Function:
    function, arguments = parse(r"(\w+)\((.*)\)", row.call, "a call of one function")
    return replace(row, name=fill(form.name, {"Name": row.name, "name": row.name.lower()}),
                   parameters=row.parameters + form.parameters, flags=row.flags | form.flags,
                   call=fill(form.call, {"function": function, "arguments": arguments}))


def read_tables(paths: list[Path]) -> list[Table]:
    vocabulary = Vocabulary()
    tables = [Table(path) for path in paths]
    rows = []
    for table in tables:
        for entry in read_entries(table.path):
            with entry.blamed():
                if entry.words[0] == "include":
                    table.includes += entry.words[1:]
                elif not vocabulary.learn(entry):
                    rows.append((table, entry))
    for table, entry in rows:
        with entry.blamed():
            table.functions += vocabulary.functions(entry)
    return tables
