# SPDX-License-Identifier: BSD-3-Clause
"""Whatever is killed or cut off, and when: no hang, no false success, and nothing left behind."""
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from starling import SOURCE, mpi_program
from testbed import cluster_of

RUNS = int(os.environ.get("STARLING_TEST_CHAOS_RUNS", 48))
CLUSTERS = 4  # side by side, since a run mostly waits
LIMIT = 300 + RUNS * 5


@pytest.mark.timeout(LIMIT + 60)
def test_random_strikes(no_leak_check):
    program = mpi_program("integration/programs/mixed_traffic.c")

    def run_share(first):
        with cluster_of(3) as nodes:
            return nodes.run(sys.executable, SOURCE / "test/cluster/chaos.py", program,
                             *range(first, RUNS, CLUSTERS), limit=LIMIT, status=None)

    with ThreadPoolExecutor(CLUSTERS) as pool:
        shares = list(pool.map(run_share, range(CLUSTERS)))
    print(log := "".join(share.stdout for share in shares))
    assert not (faults := "".join(share.stderr for share in shares)), faults
    assert log.count(": status ") == RUNS
