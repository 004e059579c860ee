# SPDX-License-Identifier: BSD-3-Clause
"""Spawning onto other nodes, and connecting jobs on different nodes."""
from starling import finish, mpi_program

PROGRAM = "integration/programs/dynamic.c"


def test_a_job_on_one_node_spawns_onto_another(cluster):
    result = cluster.mpirun("-H", "node1:2,node2,node3", "-n", 2, mpi_program(PROGRAM),
                            "spawn", 40, "node3")
    files, mappings, _ = map(int, result.stdout.split())
    assert files < 10 and mappings < 10


def test_separate_launchers_connect_across_nodes(cluster):
    program = mpi_program(PROGRAM)
    server = cluster.start("mpirun", "-H", "node1,node2", program, "accept")
    port = server.stdout.readline().strip()
    assert cluster.run(program, "connect", port, node="node3").stdout == "3\n"
    finish(server)
    assert cluster.run(program, "connect", port, node="node3").stdout == "MPI_ERR_PORT\n"
