# SPDX-License-Identifier: BSD-3-Clause
"""Errors that end the job, and programs that leave nothing behind."""
import shutil

import pytest
from starling import mpi_program, mpirun, run

STARVED = "integration/programs/starved_creation.c"
MISUSE = "integration/programs/misuse.c"
BAD_RANK = "MPI_Send: dest is 99, but the ranks of MPI_COMM_WORLD go from 0 to"


@pytest.mark.parametrize("launcher", [[], ["mpirun", "-n", 2]], ids=["singleton", "mpirun"])
@pytest.mark.parametrize("mistake, status, message", [
    ("rank", 6, BAD_RANK),
    ("errors_abort", 6, BAD_RANK),
    ("abort", 42, "42"),
    ("own_code", 35, "MPI_Comm_call_errhandler: the mesh is torn"),
    ("callback", 35, "MPI_Finalize: "),
    ("early", 16, "MPI_Comm_rank: called before MPI_Init"),
    ("late", 16, "MPI_Barrier: called after MPI_Finalize"),
    ("again", 16, "MPI_Init: called after MPI_Finalize"),
])
def test_a_fatal_error_is_explained_after_the_programs_output(launcher, mistake, status, message):
    result = run(*launcher, mpi_program(MISUSE), mistake, status=status)
    assert message in result.stderr
    assert "unflushed" in result.stdout
    assert mistake == "callback" or "survived" not in result.stdout


@pytest.mark.parametrize("mistake, message", [("early", "before MPI_Init"), ("rank", BAD_RANK),
                                              ("late", "after MPI_Finalize")])
def test_the_initial_handler_can_return_errors(mistake, message):
    result = mpirun("-n", 1, "--mca", "mpi_initial_errhandler", "mpi_errors_return",
                    mpi_program(MISUSE), mistake)
    assert message in result.stdout and result.stderr == ""


@pytest.mark.unsanitized("uses valgrind")
@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
@pytest.mark.parametrize("name, ranks", [("sessions", 2), ("life_cycle", 2), ("codes", 0),
                                         ("conversions", 0)])
def test_valgrind_reports_nothing(name, ranks):
    launcher = ["mpirun", "-n", ranks] if ranks else []
    result = run(*launcher, "valgrind", "-q", "--leak-check=full", "--error-exitcode=9",
                 mpi_program(f"mpi/environment/{name}.c"), limit=180)
    assert result.stderr == ""


@pytest.mark.unsanitized("replaces malloc")
@pytest.mark.parametrize("call", ["MPI_Comm_split", "MPI_Comm_create_group", "MPI_Intercomm_create",
                                  "MPI_Dist_graph_create"])
def test_one_rank_out_of_memory_does_not_leave_the_others_making_a_communicator(call):
    result = mpirun("-n", 2, mpi_program(STARVED), call, status=None)
    assert result.returncode and f"{call}: out of memory, while other processes" in result.stderr


@pytest.mark.unsanitized("replaces malloc")
def test_lack_of_memory_is_returned_where_nobody_waits():
    mpirun("-n", 2, mpi_program(STARVED), "MPI_Comm_dup")
