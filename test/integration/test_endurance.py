# SPDX-License-Identifier: BSD-3-Clause
"""Long runs neither hang nor grow. The environment can make them longer; -s shows the figures."""
import os
import subprocess
import time
from pathlib import Path

import pytest
import starling
from launching import greetings, lines_of, on_nodes
from streams import proc_field, read_until, running

SECONDS = float(os.environ.get("STARLING_TEST_SOAK_SECONDS", 1))
JOBS = int(os.environ.get("STARLING_TEST_JOBS", 50))
ROUNDS, WARM_UP_BATCHES = 100, 3
NAP_MICROSECONDS = 60000 if SECONDS > 60 else 4000

# What pools, rings and connections that are made on demand may still add after the warm-up.
SLACK = {"private kB": 4096, "shared kB": 32768, "descriptors": 6, "mappings": 24}


def family_of(pid):
    children = starling.run("ps", "-o", "pid=", "--ppid", pid, status=None).stdout.split()
    return [pid, *(member for child in children for member in family_of(int(child)))]


def footprint(pid):
    return {"private kB": proc_field(pid, "status", "RssAnon"),
            "shared kB": proc_field(pid, "status", "RssShmem"),
            "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
            "mappings": Path(f"/proc/{pid}/maps").read_text().count("\n")}


@pytest.mark.unsanitized("a sanitizer holds on to freed memory")
@pytest.mark.timeout(SECONDS + 300)
@pytest.mark.parametrize("hosts", [[], on_nodes("a:2,b:2")], ids=["one node", "two nodes"])
def test_mixed_traffic_with_sleeping_ranks(hosts):
    program = starling.mpi_program("integration/programs/mixed_traffic.c")
    with running("mpirun", *hosts, "--mca", "mpi_deadlock_delay", "20ms", "-n", 4, program, 1,
                 ROUNDS, NAP_MICROSECONDS, stdin=subprocess.PIPE) as job:
        def run_batch():
            os.write(job.stdin.fileno(), b".")
            read_until(job.stdout, b"resting", limit=120)

        read_until(job.stdout, b"resting", limit=120)
        for _ in range(WARM_UP_BATCHES):
            run_batch()
        before = {pid: footprint(pid) for pid in family_of(job.pid)}
        batches, end = 0, time.monotonic() + SECONDS
        while not batches or time.monotonic() < end:
            run_batch()
            batches += 1
        print(f"\n{batches * ROUNDS} exchanges")
        growth = []
        for pid, old in before.items():
            new = footprint(pid)
            print(Path(f"/proc/{pid}/comm").read_text().strip(), old, new)
            growth += [(pid, name) for name in old if new[name] > old[name] + SLACK[name]]
        result = starling.finish(job)
    assert not growth
    assert result.stdout.count("done") == 4 and result.stderr == ""


@pytest.mark.timeout(JOBS + 120)
def test_short_jobs_in_a_row_leave_nothing(tmp_path):
    program = starling.mpi_program("integration/programs/endings.c")
    for job in range(JOBS):
        size = 1 + job % 4
        result = starling.mpirun("-n", size, program, env={"TMPDIR": str(tmp_path)}, limit=120)
        assert lines_of(result) == greetings(size) and result.stderr == ""
        assert not any(tmp_path.iterdir())
