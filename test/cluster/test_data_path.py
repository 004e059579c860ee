# SPDX-License-Identifier: BSD-3-Clause
"""The ranks' own connections between nodes, while the daemons' links are healthy."""
import pytest
from starling import finish, mpi_program
from test_network import add_dead_end, ip
from testbed import cluster_of, wait_until

RANK_PORT = 7000
PAIR = ("-H", "node1,node2", "env", f"OMPI_MCA_btl_tcp_port_min_v4={RANK_PORT}")


@pytest.fixture
def pair():
    """Two nodes with the same docker0 address."""
    with cluster_of(2) as nodes:
        for node in nodes.nodes:
            add_dead_end(nodes, node, "docker0", "172.17.0.1/16")
        yield nodes


@pytest.fixture
def network():
    return mpi_program("integration/programs/network.c")


def block_ranks(nodes):
    for node in nodes.nodes:
        ip(nodes, node, "route add default dev docker0 table 9",
           *(f"rule add to 10.77.0.0/24 ipproto tcp {end} {RANK_PORT} lookup 9"
             for end in ("sport", "dport")))


def test_libfabric_is_not_loaded_without_its_hardware(cluster, network):
    if cluster.run("sh", "-c", "ls /dev | grep -E 'infiniband|cxi|hfi1|kgni'", status=None).stdout:
        pytest.skip("this machine has such hardware")
    result = cluster.mpirun("-H", "node1:2,node2", network, "report")
    assert result.stdout == "listeners 1 tcp 1 libfabric 0\n" * 3


def test_blocked_path_names_each_address_and_a_wrong_process_is_not_believed(pair, network):
    block_ranks(pair)
    result = pair.mpirun(*PAIR, "OMPI_MCA_btl_tcp_connect_timeout=1s", network, "gather_first",
                         status=None, limit=30)
    assert result.returncode
    assert f"10.77.0.1:{RANK_PORT} (no answer" in result.stderr
    assert f"172.17.0.1:{RANK_PORT} (some other process is there)" in result.stderr


def test_path_that_is_blocked_later_ends_the_job(pair, network, tmp_path):
    job = pair.start("mpirun", *PAIR, "OMPI_MCA_btl_tcp_silence_timeout=2s", network,
                     "talk_twice", tmp_path)
    wait_until((tmp_path / "talked").exists)
    block_ranks(pair)
    (tmp_path / "go").touch()
    result = finish(job, None)
    assert result.returncode and "lost the TCP connection to rank" in result.stderr
    assert "at 10.77.0." in result.stderr
