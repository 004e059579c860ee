# SPDX-License-Identifier: BSD-3-Clause
"""The PMIx and PMI-1 servers across nodes."""
import pytest
from peers import answer_of, peer_program, pmix_client

UNEVEN = ("-H", "node1:1,node2:2,node3:2")


@pytest.mark.parametrize("interface", ["pmix", "pmi"])
def test_our_ranks_meet_through_the_servers(cluster, across, interface):
    result = cluster.mpirun(*UNEVEN, "--map-by", "node", "--mca", "ess", interface, across)
    assert (result.stdout, result.stderr) == ("size 5 sum 10 nodes 3\n", "")


def test_plain_pmix_client_fetches_from_other_nodes(cluster):
    assert cluster.mpirun(*UNEVEN, pmix_client()).stdout == answer_of(5)


@pytest.mark.parametrize("peer", ["ompi4", "ompi5", "mpich5"])
def test_their_programs_run(cluster, peer):
    assert cluster.mpirun(*UNEVEN, peer_program(peer)).stdout == answer_of(5)
