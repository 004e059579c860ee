# SPDX-License-Identifier: BSD-3-Clause
"""What the tools must do anywhere. A subclass gives the fixture "site": one node, or three."""
import functools
import itertools
import json
import os
import re
import select
import shlex
import signal
import subprocess
from contextlib import ExitStack

import pytest
import starling
from streams import eventually, read_until, running

RANK = "$OMPI_COMM_WORLD_RANK"
TICKER = f"""trap 'exit 5' USR1; trap 'touch {RANK}.got' USR2
             while :; do echo out {RANK}; echo err {RANK} >&2; sleep 0.05; done"""


@functools.cache
def tool_program(source):
    """A program built as users build their tools, against the installed headers alone."""
    flags = starling.run("pkg-config", "--cflags", "--libs", "starling-tool",
                         env={"PKG_CONFIG_PATH": f"{starling.STAGE}/lib/pkgconfig"}).stdout
    output = starling.BUILD / "test-programs" / source.rpartition("/")[2].removesuffix(".c")
    output.parent.mkdir(exist_ok=True)
    starling.run(*starling.CC, "-Wall", "-Werror", "-pthread", starling.SOURCE / source,
                 "-o", output, *shlex.split(flags))
    return output


class Site(ExitStack):
    """Runs commands in a folder, which also holds the only session directories that they see."""

    def __init__(self, folder, cluster=None):
        super().__init__()
        self.folder, self.cluster, self.serial = folder, cluster, itertools.count()
        self.nodes = cluster.nodes if cluster else ["localhost"]
        self.hosts = ["--host", ",".join(f"{node}:{12 // len(self.nodes)}" for node in self.nodes)]

    def words(self, *command):
        enter = self.cluster.enter if self.cluster else []
        return [*enter, "env", "-C", self.folder, f"TMPDIR={self.folder}", *command]

    def run(self, *command, **options):
        return starling.run(*self.words(*command), **options)

    def json(self, *command):
        return json.loads(self.run(*command, "--json").stdout)

    def start(self, *command, **options):
        """The process has "own_pid", by which the site knows it."""
        note = self.folder / f"pid{next(self.serial)}"
        process = self.enter_context(running(
            *self.words("sh", "-c", 'echo $$ >"$0"; exec "$@"', note, *command), **options))
        process.own_pid = int(eventually(lambda: note.exists() and note.read_text()))
        return process

    def signal(self, process, number):
        self.run("sh", "-c", f"kill -{int(number)} {process.own_pid}", status=None)

    def dvm(self):
        dvm = self.start("orte-dvm", *self.hosts, stderr=subprocess.DEVNULL)
        read_until(dvm.stdout, b"DVM ready\n")
        return dvm

    def watch(self, *options, **streams):
        """An orte-iof that is attached."""
        watcher = self.start("orte-iof", "-v", *options, **streams)
        read_until(watcher.stderr, b"attached")
        return watcher

    def jobs(self):
        return {job["job"]: job["state"] for job in self.json("orte-ps", "--jobs")["jobs"]}

    def used_slots(self):
        return sum(node["used"] for node in self.json("orte-ps", "--nodes")["nodes"])


class ToolTests:
    @pytest.fixture(params=["mpirun", "orte-dvm"])
    def launch(self, request, site):
        """Starts job 1, with three ranks. The result, mpirun or orte-submit, has its streams."""
        def start(*program, **streams):
            plain = request.param == "mpirun"
            dvm = None if plain else site.dvm()
            owner = site.start(*(["mpirun", *site.hosts] if plain else ["orte-submit"]),
                               "--map-by", "node", "-n", 3, *program, **streams)
            owner.hnp = dvm or owner
            eventually(lambda: '"state":"running","size":3' in
                       site.run("orte-ps", "--jobs", "--json", status=None).stdout)
            return owner
        return start

    @pytest.fixture
    def ticker(self, site, launch):
        owner = launch("sh", "-c", TICKER)
        seen = b""
        while len(set(seen.split(b"\n")[:-1])) < 3:
            seen += read_until(owner.stdout, b"\n")
        return owner

    def test_every_call_of_the_library(self, site, ticker):
        site.run(tool_program("test/integration/programs/tool_calls.c"))
        assert starling.finish(ticker, 143).stderr.endswith("a tool halted the launcher\n")
        ticker.hnp.wait(60)

    def test_ps_and_top_show_jobs_nodes_and_ranks(self, site, launch):
        owner = launch("sh", "-c", f"echo $$ >{RANK}; [ {RANK} = 2 ] || exec sleep 100\n"
                                   "while :; do :; done")
        pids = [int(eventually(lambda: note.exists() and note.read_text()))
                for note in (site.folder / rank for rank in "012")]
        shown = site.json("orte-ps", "--pid", owner.hnp.own_pid)
        assert [(job["job"], job["size"], job["command"][:12]) for job in shown["jobs"]] == [
            (1, 3, "sh -c 'echo ")]
        assert [(node["slots"], node["used"]) for node in shown["nodes"]] == [
            (12 // len(site.nodes), 3 // len(site.nodes))] * len(site.nodes)
        assert [rank["pid"] for rank in shown["ranks"]] == pids
        assert len({rank["host"] for rank in shown["ranks"]}) == len(site.nodes)

        heading, row = site.run("orte-ps", "--ranks", 2).stdout.split("\n\n")[2].splitlines()
        assert row[:heading.index("PID") + 3].endswith(f" {pids[2]}")
        assert row[heading.index("STATE"):].startswith("running")
        assert site.run("orte-ps", "--waits").stdout == "job 1\n  ranks 0-2: not in MPI\n"

        top = eventually(lambda: (ranks := site.json("orte-top")["ranks"])[2]["cpu_percent"]
                         and not ranks[0]["cpu_percent"] and ranks)
        assert all(rank["resident_bytes"] > 0 and rank["threads"] == 1 for rank in top)

    def test_several_watch_the_ranks_they_choose_and_leave(self, site, ticker):
        first = site.watch("--ranks", "2", "--stdout")
        second = site.watch("--ranks", "0-1", "--stderr", "--json")
        assert set(read_until(first.stdout, b"\n").splitlines()) == {b"out 2"}
        record = json.loads(read_until(second.stdout, b"\n").splitlines()[0])
        assert record["stream"] == "stderr" and record["text"] in ("err 0\n", "err 1\n")
        site.signal(first, signal.SIGINT)
        assert "err" not in starling.finish(first).stderr
        assert site.jobs() == {1: "running"}
        site.run("orte-ctl", "kill")
        assert starling.finish(ticker, 143).stderr.endswith("a tool ended the job with SIGTERM\n")
        starling.finish(second)

    def test_slow_and_dead_watchers_cost_the_owner_nothing(self, site, launch):
        size = 7_000_000
        with open(site.folder / "owner", "w") as output:
            owner = launch("sh", "-c", f"""until [ -e go ]; do sleep 0.02; done
                                           yes 123456789 | head -c {size}
                                           until [ -e end ]; do sleep 0.02; done""", stdout=output)
        slow, stopped, dead = (site.watch("--stdout") for _ in range(3))
        site.signal(stopped, signal.SIGSTOP)
        site.signal(dead, signal.SIGKILL)
        (site.folder / "go").touch()
        eventually(lambda: (site.folder / "owner").stat().st_size == 3 * size)
        copied, notices, missed = 0, b"", 0
        while copied + missed != 3 * size:
            for pipe in select.select([slow.stdout, slow.stderr], [], [], 60)[0]:
                assert (data := os.read(pipe.fileno(), 1 << 20))
                if pipe is slow.stdout:
                    copied += len(data)
                else:
                    notices += data
            missed = sum(map(int, re.findall(rb"missed (\d+) bytes", notices)))
        assert missed > 0
        (site.folder / "end").touch()
        starling.finish(owner)

    def test_ctl_signals_and_waits(self, site, ticker):
        waiter = site.start("orte-ctl", "wait", "--json")
        assert "has not ended" in site.run("orte-ctl", "wait", "-t", "0.2", status=1).stderr
        eventually(lambda: "socket:" in site.run("ls", "-l", f"/proc/{waiter.own_pid}/fd",
                                                 status=None).stdout)
        site.run("orte-ctl", "signal", "usr2", 1)
        eventually(lambda: len(list(site.folder.glob("*.got"))) == 3)
        site.run("orte-ctl", "signal", "SIGUSR1")
        assert json.loads(starling.finish(waiter, 5).stdout) == {"job": 1, "status": 5}
        starling.finish(ticker, 5)

    def test_ctl_releases_ranks_that_wait_for_a_debugger(self, site, launch):
        owner = launch("--wait-for-debugger", starling.mpi_program("integration/programs/across.c"))
        eventually(lambda: {rank["state"] for rank in site.json("orte-ps")["ranks"]} == {"held"})
        site.run("orte-ctl", "release")
        assert f"size 3 sum 3 nodes {len(site.nodes)}\n" in starling.finish(owner).stdout

    def test_a_submitted_job_has_streams_and_a_status(self, site, ticker):
        script = f"[ {RANK} != 2 ] || {{ cat; echo $X >&2; exit 6; }}"
        result = site.run("mpirun", "--pid", ticker.hnp.own_pid, "--map-by", "node", "--stdin", 2,
                          "-n", 3, "sh", "-c", script, input="x" * 2_000_000,
                          env={"X": "own environment"}, status=6)
        assert result.stdout == "x" * 2_000_000
        assert result.stderr.startswith("own environment\n") and "rank 2" in result.stderr
        assert site.jobs() == {1: "running"}

    def test_a_submitted_job_has_its_submitters_name_umask_and_endings(self, site):
        site.dvm()
        submit = ["orte-submit", "--map-by", "node", "-n", 3]
        masks = site.run("sh", "-c", 'umask 057; exec "$@"', "sh", *submit, "sh", "-c", "umask")
        assert masks.stdout == "0057\n" * 3
        assert site.run(*submit, "false", status=1).stderr.startswith("orte-submit: rank ")
        others = site.run(*submit, "--mca", "orte_abort_on_non_zero_status", 0, "sh", "-c",
                          f"[ {RANK} != 2 ] || exit 4; sleep 0.2; echo on", status=4)
        assert others.stdout == "on\non\n"
        job = site.start(*submit, "--mca", "odls_base_sigkill_timeout", "60s", "sh", "-c",
                         f"""trap 'sleep 2.5; echo saved; exit' TERM; touch {RANK}.up
                             while :; do sleep 0.05; done""")
        eventually(lambda: len(list(site.folder.glob("*.up"))) == 3)
        site.signal(job, signal.SIGTERM)
        assert starling.finish(job, 143).stdout == "saved\n" * 3

    def test_a_killed_tool_takes_only_its_own_job_along(self, site, ticker):
        assert site.run("orte-submit", "--detach", "-n", 1, "sleep", 100).stdout == "2\n"
        for delay in (0.001, 0.002, 0.003, 0.005, 0.008, 0.05):
            site.run("sh", "-c", f"""for tool in 'orte-submit -n 2 yes' 'orte-iof -j 1' orte-ps \\
                                         orte-top 'orte-ctl wait 2'; do
                                         timeout -s KILL {delay} $tool &
                                     done >/dev/null 2>&1; wait""")
        eventually(lambda: site.jobs() == {1: "running", 2: "running"})
        assert site.used_slots() == 4

    def test_jobs_wait_in_order_for_slots(self, site):
        site.dvm()
        for ranks in (10, 4, 1):
            site.run("orte-submit", "--detach", "-n", ranks, "sleep", 100)
        last = site.start("orte-submit", "-n", 12, "true")
        eventually(lambda: site.jobs() == {1: "running", 2: "queued", 3: "queued", 4: "queued"})
        site.signal(last, signal.SIGINT)
        starling.finish(last, 130)
        site.run("orte-ctl", "kill", 1)
        eventually(lambda: site.jobs() == {2: "running", 3: "running"})

    def test_bad_jobs_among_good_ones_leave_nothing_behind(self, site):
        dvm = site.dvm()
        program = starling.mpi_program("integration/programs/across.c")
        driver = tool_program("contrib/examples/workflow.c")

        def mixed_round():
            good = site.start(driver, 60, 2, program)
            for words, status in [(["-n", 13, "true"], 1), (["-n", 2**24, "true"], 1),
                                  (["-n", 2, "/no/such/program"], 127),
                                  (["--wdir", "/no/such/folder", "-n", 1, "true"], None),
                                  (["--map-by", "node", "-n", 3, program, "abort"], 7),
                                  (["-n", 2, program, "vanish"], 1),
                                  (["-n", 2, "sh", "-c", "kill -KILL $$"], 137)]:
                result = site.run("orte-submit", *words, status=status)
                assert result.returncode and result.stderr
            assert starling.finish(good).stdout.count("size 2 sum 1 ") == 60
            assert site.used_slots() == 0

        def footprint():
            sizes = site.run("sh", "-c",
                             f"cd /proc/{dvm.own_pid}; ls fd | wc -l; grep RssAnon status")
            return [int(word) for word in sizes.stdout.split() if word.isdigit()]

        mixed_round()
        descriptors, memory = footprint()
        mixed_round()
        mixed_round()
        eventually(lambda: footprint()[0] <= descriptors)
        assert starling.SANITIZERS or footprint()[1] < memory + 1000  # those keep what is freed
