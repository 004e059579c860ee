# SPDX-License-Identifier: BSD-3-Clause
"""The inputs of the fuzz targets. test/fuzz/corpus/TARGET.txt has one on each line, with the
backslash escapes of a Python string. A line that starts with "##" is a comment.
"""
from starling import SOURCE


def path_of(target):
    return SOURCE / "test/fuzz/corpus" / f"{target}.txt"


def unpack(target, folder):
    """Write a file for each input, named by its line, and give their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number, line in enumerate(path_of(target).read_bytes().splitlines(), 1):
        if not line.startswith(b"##"):
            paths.append(folder / f"line{number}")
            paths[-1].write_bytes(line.decode("unicode_escape").encode("latin-1"))
    return paths


def add(target, data):
    line = data.decode("latin-1").encode("unicode_escape")
    with path_of(target).open("ab") as file:
        file.write(line.replace(b"##", rb"\x23#") + b"\n")
