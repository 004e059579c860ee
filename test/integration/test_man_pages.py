# SPDX-License-Identifier: BSD-3-Clause
"""Every command has a man page and bash completion."""
import re
import shutil

import pytest

from starling import BIN, STAGE, run

COMMANDS = sorted(path.name for path in BIN.iterdir())
WITH_OPTIONS = [name for name in COMMANDS if name != "orted"]


def page_of(command):
    return STAGE / f"share/man/man1/{command}.1"


def long_options(command):
    is_wrapper = (BIN / command).resolve().name == "mpicc"
    text = run(command, "--showme:help" if is_wrapper else "--help").stdout
    return re.findall(r"^  (?:-\w, |    )?(--[\w:-]+)", text, re.MULTILINE)


def complete(line):
    """What bash would offer at the end of the line, after loading the command's file."""
    words = re.findall(r"[^\s:]+|:", line) + [""] * line.endswith(" ")
    script = """
        COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS=("${@:3}") COMP_CWORD=$(($# - 3))
        . "$1/$3"
        [[ $(complete -p "$3") =~ -F\\ ([a-z_]+) ]]
        "${BASH_REMATCH[1]}" "$3" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}" """
    result = run("bash", "-c", script, "bash", STAGE / "share/bash-completion/completions", line,
                 *words)
    assert result.stderr == ""
    return result.stdout.split()


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_every_command_has_a_page_that_formats_cleanly():
    for command in COMMANDS:
        assert run("groff", "-man", "-Tutf8", "-ww", "-z", page_of(command)).stderr == ""


@pytest.mark.parametrize("command", WITH_OPTIONS)
def test_page_and_completion_have_each_option_of_the_help(command):
    options = set(long_options(command))
    page = page_of(command).read_text().replace("\\-", "-")
    assert options and [option for option in options if option not in page] == []
    assert options <= set(complete(f"{command} --"))


@pytest.mark.parametrize("line, expected", [
    ("mpirun --report-b", "--report-bindings"),
    ("mpirun -n 2 --bind-to nu", "numa"),
    ("mpirun --mca a b print", "printf"),
    ("mpirun -n 2 prog : --wd", "--wdir"),
    ("mpicc --showme:lin", "link"),
    ("orte-ctl ha", "halt"),
    ("orte-ctl signal US", "USR1"),
    ("ompi_info --param ", "btl"),
    ("ompi_info --path l", "libdir"),
])
def test_values_and_operands_are_completed(line, expected):
    assert expected in complete(line)


def test_a_wrapper_leaves_file_names_to_the_shell():
    assert complete("mpicc -O2 pro") == []
