# SPDX-License-Identifier: BSD-3-Clause
"""Windows, where the launcher or the kernel has a part."""
import pytest
from starling import mpi_program, mpirun

PROGRAM = "integration/programs/windows.c"
DEADLOCK = 35


def test_all_ranks_turn_to_messages_if_one_is_denied_cross_memory_calls():
    result = mpirun("-n", 3, "--mca", "osc_base_verbose", 1, mpi_program(PROGRAM), "denied")
    assert result.stderr.count("am serves the window") == 3


@pytest.mark.parametrize("osc", ["sm,am", "am"])
def test_a_long_wait_for_a_lock_is_no_deadlock(osc):
    result = mpirun("-n", 3, "--mca", "osc", osc, mpi_program(PROGRAM), "slow")
    assert result.stdout + result.stderr == ""


@pytest.mark.parametrize("osc", ["sm,am", "am"])
def test_a_lock_that_is_never_released_is_explained(osc):
    result = mpirun("-n", 3, "--mca", "osc", osc, mpi_program(PROGRAM), "stuck", status=DEADLOCK)
    waiting_call = "MPI_Win_unlock" if osc == "am" else "MPI_Win_lock"
    assert waiting_call in result.stderr and "ledger" in result.stderr
