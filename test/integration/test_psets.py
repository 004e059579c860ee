# SPDX-License-Identifier: BSD-3-Clause
"""Process sets that mpirun makes."""
from starling import mpi_program, mpirun

PSETS = "integration/programs/psets.c"


def test_programs_with_one_name_share_a_set():
    program = mpi_program(PSETS)
    result = mpirun("-n", 1, program, ":", "-n", 2, "--pset", "ocean", program, ":",
                    "-n", 1, "--pset", "sea ice", program, ":", "-n", 1, "--pset", "ocean", program)
    assert sorted(result.stdout.splitlines()) == ["ocean: 1 2 4", "sea ice: 3"]


def test_an_outer_jobs_sets_are_not_inherited():
    assert mpirun("-n", 2, mpi_program(PSETS), env={"OMPI_PSET_0": "0 1 outer"}).stdout == ""
