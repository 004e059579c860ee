# SPDX-License-Identifier: BSD-3-Clause
"""Shared memory in cramped and guarded places."""
import pytest
from starling import mpi_program, mpirun, run

EXCHANGE = "integration/programs/no_cross_memory.c"


def test_cross_memory_calls_are_not_needed():
    result = mpirun("-n", 3, mpi_program(EXCHANGE))
    assert result.stdout + result.stderr == ""


def test_a_tiny_dev_shm_is_enough_and_stays_empty():
    if run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("needs root, to mount a small /dev/shm")
    script = 'mount -t tmpfs -o size=4k none /dev/shm && mpirun -n 4 "$0" && ls -A /dev/shm'
    result = run("unshare", "--mount", "sh", "-c", script, mpi_program(EXCHANGE))
    assert result.stdout + result.stderr == ""


def test_memory_that_cannot_be_had_is_an_error_and_not_a_signal():
    result = mpirun("-n", 2, "--mca", "btl", "self,sm", "prlimit", "--fsize=4096",
                    mpi_program(EXCHANGE), status=None)
    assert 0 < result.returncode < 128
    assert "MPI_Init" in result.stderr and "shared memory" in result.stderr
