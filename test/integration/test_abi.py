# SPDX-License-Identifier: BSD-3-Clause
"""The header and the library against the standard ABI, and against MPICH's if that is installed."""
import os
import re
from pathlib import Path

import pytest
from starling import CC, SOURCE, STAGE, mpi_program, mpirun, run

LIBRARY = STAGE / "lib/libmpi_abi.so.1"
PROFILED = "integration/programs/profiled.c"
PROFILE = "Starling: 1 send, from 1 with tag 5, of 3 values up to 6\n"
PEER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mpi-peers/mpich5/env")
PEER_HEADER = PEER / "include/mpi_abi.h"

needs_peer = pytest.mark.skipif(not PEER_HEADER.exists(), reason="needs MPICH 5 as a peer")


def check_syntax(text, *flags):
    run("cc", "-fsyntax-only", "-Wall", "-Werror", f"-I{STAGE}/include", *flags, "-", input=text)


def test_the_soname_is_the_conventional_one():
    assert "Library soname: [libmpi_abi.so.1]" in run("readelf", "-d", LIBRARY).stdout


def test_exactly_the_declared_functions_are_exported_and_the_mpi_names_are_weak():
    declared = set(re.findall(r" (MPI_\w+)\(", (STAGE / "include/mpi_functions.h").read_text()))
    symbols = run("nm", "-D", "--defined-only", LIBRARY).stdout.splitlines()
    assert {"MPI_Send_c", "MPI_Comm_c2f", "MPI_Errhandler_set", "MPI_Type_struct"} <= declared
    assert {tuple(line.split()[1:]) for line in symbols} == (
        {("W", name) for name in declared} | {("T", "P" + name) for name in declared})


def test_the_exports_are_the_standards_functions_and_the_known_extras():
    listed = (SOURCE / "test/integration/standard_functions.txt").read_text().split("\n", 1)[1]
    standard = {word.rstrip("*") for word in listed.split()}
    standard |= {word[:-1] + "_c" for word in listed.split() if word.endswith("*")}
    removed = {"Address", "Errhandler_create", "Errhandler_get", "Errhandler_set", "Type_extent",
               "Type_hindexed", "Type_hvector", "Type_lb", "Type_struct", "Type_ub"}
    exported = re.findall(r" MPI_(\w+)", run("nm", "-D", "--defined-only", LIBRARY).stdout)
    in_abi = {name for name in exported if not re.search(r"_(c|f|f08)2(c|f|f08)$", name)}
    assert len(standard) == 664
    assert in_abi == standard | removed


def test_a_profiler_sees_only_the_programs_own_calls():
    assert mpirun("-n", 2, mpi_program(PROFILED)).stdout == PROFILE
    for library in STAGE.glob("lib/**/*.so"):
        called = run("nm", "-D", "--undefined-only", library).stdout
        assert (" MPI_" if library.name == "libmpifort_abi.so" else "MPI_") not in called


def test_lmpi_links_without_the_wrapper(tmp_path):
    run(*CC, SOURCE / "test" / PROFILED, f"-I{STAGE}/include", f"-L{STAGE}/lib", "-lmpi",
        f"-Wl,-rpath,{STAGE}/lib", "-o", tmp_path / "plain")
    assert mpirun("-n", 2, tmp_path / "plain").stdout == PROFILE


@pytest.mark.parametrize("language, standard", [("c", "c89"), ("c", "c11"), ("c++", "c++98")])
def test_the_header_is_plain_and_claims_to_be_no_other_mpi(language, standard):
    check_syntax("#include <mpi.h>\n#include <mpi.h>\n"
                 "#if defined MPICH || defined OPEN_MPI || MPI_VERSION != 5\n#error\n#endif\n",
                 "-pedantic", f"-std={standard}", "-x", language)


@needs_peer
def test_constants_equal_the_peers(tmp_path):
    text = re.sub(r"/\*.*?\*/", "", PEER_HEADER.read_text(), flags=re.DOTALL)
    names = re.findall(r"^(?:#define|\s)\s*(MPI_[A-Z0-9_]+) +[-=(\dM]", text, re.MULTILINE)
    names = [name for name in names if not name.endswith("_ABI_Count")]
    assert len(names) > 300
    values = [*names, *(f"sizeof(MPI_{name})" for name in ("Status", "Aint", "Count", "Offset"))]
    body = "".join(f'printf("{value} %lld\\n", (long long)({value}));\n' for value in values)
    outputs = []
    for header in (PEER_HEADER, STAGE / "include/mpi.h"):
        run("cc", "-xc", "-", "-o", tmp_path / "show",
            input=f'#include <stdio.h>\n#include "{header}"\nint main(void) {{\n{body}}}\n')
        outputs.append(run(tmp_path / "show").stdout.splitlines())
    assert outputs[0] == outputs[1]


@needs_peer
def test_prototypes_agree_with_the_peers():
    prototypes = re.findall(r"^\w+ MPI_\w+\([^;]*;", PEER_HEADER.read_text(), re.MULTILINE)
    assert len(prototypes) > 600
    # The peer gives these two an MPI_Count, where the MPI Forum's header has an int.
    agreed = [text for text in prototypes if not re.search(r"MPI_P(send|recv)_init\(", text)]
    check_syntax("\n".join(["#include <mpi.h>", *agreed]), "-Wno-array-parameter", "-xc")


@needs_peer
@pytest.mark.unsanitized("the program is built by another MPI's wrapper")
def test_a_program_built_with_mpich_runs_unchanged(tmp_path):
    program = tmp_path / "foreign"
    run(PEER / "bin/mpicc_abi", SOURCE / "test" / PROFILED, "-o", program,
        "-Wl,--enable-new-dtags", env={"MPICH_CC": "cc"})
    assert mpirun("-n", 2, program, env={"LD_LIBRARY_PATH": f"{STAGE}/lib"}).stdout == PROFILE
