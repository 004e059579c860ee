# SPDX-License-Identifier: BSD-3-Clause
"""Jobs that know nothing of each other and share a core."""
import os

from starling import finish, mpi_program, start


def test_two_jobs_on_one_core_both_hand_it_over():
    command = ("taskset", "-c", max(os.sched_getaffinity(0)), "mpirun", "-n", 3,
               mpi_program("mpi/pt2pt/crowded.c"))
    for job in [start(*command), start(*command)]:
        finish(job)
