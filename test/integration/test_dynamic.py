# SPDX-License-Identifier: BSD-3-Clause
"""Spawning, and connecting jobs that have no launcher in common."""
import os
import signal
import socket

import pytest
from starling import finish, mpi_program, mpirun, run, start

PROGRAM = "integration/programs/dynamic.c"


def launcher(ranks):
    return ["mpirun", "-n", ranks] if ranks else []


@pytest.mark.parametrize("servers, callers", [(0, 0), (2, 3), (0, 2)])
def test_the_port_name_is_enough_to_connect(servers, callers):
    program = mpi_program(PROGRAM)
    server = start(*launcher(servers), program, "accept")
    port = server.stdout.readline().strip()
    together = run(*launcher(callers), program, "connect", port).stdout
    finish(server)
    assert int(together) == max(servers, 1) + max(callers, 1)
    assert run(*launcher(callers), program, "connect", port).stdout == "MPI_ERR_PORT\n"


def test_connecting_to_an_owner_that_never_accepts_times_out():
    program = mpi_program(PROGRAM)
    server = start(program, "accept")
    port = server.stdout.readline().strip()
    server.send_signal(signal.SIGSTOP)
    os.waitpid(server.pid, os.WUNTRACED)
    late = run(program, "connect", port, env={"OMPI_MCA_mpi_connect_timeout": "50ms"})
    server.send_signal(signal.SIGCONT)
    assert run(program, "connect", port).stdout == "2\n"
    finish(server)
    assert late.stdout == "MPI_ERR_PORT\n"


def test_a_port_outlasts_callers_without_the_token():
    program = mpi_program(PROGRAM)
    server = start(program, "accept")
    port = server.stdout.readline().strip()
    address = f"\0starling-port-{port.split('/')[1]}".ljust(108, "\0")
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as wrong:
        silent.connect(address)
        wrong.connect(address)
        wrong.sendall(b"0" * 32)
        assert len(wrong.makefile("rb").read()) == 32
        assert run(program, "connect", port).stdout == "2\n"
    finish(server)


def test_a_singleton_spawns_with_an_empty_path():
    assert len(run(mpi_program(PROGRAM), "spawn", 2, env={"PATH": ""}).stdout.split()) == 3


@pytest.mark.parametrize("times, btl", [
    pytest.param(1000, "sm", marks=pytest.mark.unsanitized("each start takes too long")),
    (200, "tcp")])
def test_many_spawns_leave_nothing_behind(times, btl):
    result = mpirun("-n", 1, "--mca", "btl", btl, mpi_program(PROGRAM), "spawn", times, limit=110)
    files, mappings, heap = map(int, result.stdout.split())
    assert files < 10 and mappings < 10 and heap < 16000
