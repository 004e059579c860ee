# SPDX-License-Identifier: BSD-3-Clause
"""mpif.h, the mpi module and mpi_f08, and the ways in which builds find them."""
import re

import pytest
from starling import SOURCE, STAGE, mpirun, run

PROGRAMS = SOURCE / "test/integration/programs/fortran"

pytestmark = pytest.mark.skipif(not (STAGE / "bin/mpifort").exists(),
                                reason="built without a Fortran compiler")


@pytest.mark.parametrize("wrapper, sources", [
    ("mpif77", "header.f"), ("mpif90", "module.f90"), ("mpifort", "sections.f90 requests.c"),
    ("mpifort", "callbacks.f90"), ("mpifort", "profiled.f90")])
def test_a_program_passes_its_own_checks(wrapper, sources, tmp_path):
    run(wrapper, "-O2", *(PROGRAMS / name for name in sources.split()), "-o", "program",
        cwd=tmp_path, limit=120)
    assert mpirun("-n", 2, "./program", cwd=tmp_path).stdout == "done\n"


def test_a_wrong_argument_is_a_compile_error(tmp_path):
    (tmp_path / "wrong.f90").write_text("use mpi_f08\ncall MPI_Barrier(MPI_INTEGER)\nend\n")
    assert "mpi_barrier" in run("mpifort", "-c", "wrong.f90", cwd=tmp_path, status=1).stderr


def test_every_function_that_is_not_for_c_alone_has_a_procedure_and_a_profiling_name():
    in_c = re.findall(r" (MPI_\w+)\(", (STAGE / "include/mpi_functions.h").read_text())
    wanted = [name.lower() + "_" for name in in_c
              if not re.search(r"^MPI_T_|_(c|toint|fromint|c2f|f2c|c2f08|f082c)$", name)]
    symbols = set(run("nm", "-D", "--defined-only", STAGE / "lib/libmpifort_abi.so").stdout.split())
    assert len(wanted) > 400
    assert [name for name in wanted if not {name, "p" + name} <= symbols] == []


def test_pkg_config_gives_flags_that_work(tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "mpi-fort",
                env={"PKG_CONFIG_PATH": f"{STAGE}/lib/pkgconfig"}).stdout.split()
    compiler = run("mpifort", "--showme:command").stdout.split()
    run(*compiler, PROGRAMS / "header.f", *flags, "-o", tmp_path / "program", limit=120)
    assert mpirun("-n", 2, tmp_path / "program").stdout == "done\n"
