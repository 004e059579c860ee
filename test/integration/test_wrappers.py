# SPDX-License-Identifier: BSD-3-Clause
"""The wrapper compilers."""
import re
import shlex

import pytest

from starling import STAGE, run

COMPILE = [f"-I{STAGE}/include"]
LINK = [f"-L{STAGE}/lib", f"-Wl,-rpath,{STAGE}/lib", "-lmpi_abi"]


def show(*arguments, command="mpicc", **env):
    env = {"OMPI_CC": "c compiler", "OMPI_CXX": "cxx", **env}
    return shlex.split(run(command, *arguments, env=env).stdout)


@pytest.mark.parametrize("query, words", [
    ("showme", ["c", "compiler", *COMPILE, *LINK]),
    ("show", ["c", "compiler", *COMPILE, *LINK]),
    ("showme:command", ["c", "compiler"]),
    ("showme:compile", COMPILE),
    ("showme:link", LINK),
    ("showme:incdirs", [f"{STAGE}/include"]),
    ("showme:libdirs", [f"{STAGE}/lib"]),
    ("showme:libs", ["mpi_abi"]),
    ("compile-info", ["c", "compiler", *COMPILE]),
])
def test_queries_take_one_dash_or_two(query, words):
    assert show(f"-{query}") == show(f"--{query}") == words


@pytest.mark.parametrize("command", ["mpicxx", "mpic++", "mpiCC"])
def test_the_name_chooses_the_language(command):
    assert show("--showme:command", command=command) == ["cxx"]
    version = run(command, "--showme:version").stdout
    assert re.fullmatch(r"\S+: Starling MPI \d+\.\d+\.\d+ \(Language: C\+\+\)\n", version)


@pytest.mark.parametrize("arguments", ["-c a.c", "-E a.c", "-S a.c", "-MM a.c", "-v"])
def test_link_flags_come_only_when_linking(arguments):
    assert show("-show", *arguments.split())[2:] == [*arguments.split(), *COMPILE]


def test_arguments_and_variables_keep_their_words():
    words = ["a b.c", "-DX='$1'", ""]
    assert show("-show", *words, OMPI_CFLAGS="-g '-DY=1 2'", OMPI_LIBS="-lm")[2:] == [
        *words, *COMPILE, "-g", "-DY=1 2", *LINK, "-lm"]


def test_mistakes_are_named():
    assert "--showme:help" in run("mpicc", "--showme:lnik", status=1).stderr
    assert "'no-cc'" in run("mpicc", "a.c", env={"OMPI_CC": "no-cc"}, status=127).stderr
    assert "not the wrapper" in run("mpicc", "a.c", env={"OMPI_CC": "mpicc"}, status=1).stderr


def test_a_cxx_program_builds_and_runs(tmp_path):
    (tmp_path / "a.cpp").write_text(
        "#include <mpi.h>\nint main() { delete new int; MPI_Init(0, 0); return MPI_Finalize(); }\n")
    run("mpicxx", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "a.cpp", cwd=tmp_path)
    assert run(tmp_path / "a.out").stderr == ""
