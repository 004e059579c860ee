# SPDX-License-Identifier: BSD-3-Clause
"""Strikes jobs at random moments: "testbed python3 chaos.py PROGRAM SEED..." makes one run a seed.

PROGRAM is integration/programs/mixed_traffic.c. A seed chooses the nodes, the launcher, the victim
and the phase. Unless that is shutdown or the victim a tool, only the strike can end the job.
"""
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BED = Path("/run/testbed")
HERE = Path(__file__).resolve().parent
AGENT = HERE.parents[1] / "contrib/bench/local-agent"
RANKS = 4
PLACES = {
    "one node": ["--host", f"node1:{RANKS}"],
    "invented nodes": ["--host", "node1:1,a:1,b:1,c:1", "--mca", "plm_rsh_agent", str(AGENT)],
    "ssh": ["--host", "node1:1,node2:1,node3:2"],
}
# So that a cut is soon noticed. No other victim gets these: a timer must not rescue its job.
SHORT_SILENCE = ["--mca", "rml_tcp_heartbeat_timeout", "3s"]
SHORT_LAUNCH = ["--mca", "plm_base_launch_timeout", "8s"]
TOOLS = [["orte-iof"], ["orte-top"], ["orte-ps", "--waits"]]
# What the ranks have said when each phase begins, and the seconds over which strikes are spread.
PHASES = {"launch": ("", 0.1), "wire-up": ("started", 0.02), "traffic": ("resting", 0.02),
          "shutdown": ("leaving", 0.004)}
# A daemon that is cut off before it has its instructions waits a minute for them.
LIMIT, LIMIT_AFTER_A_CUT = 50, 110

waits = []  # the seconds of each, in this run


def await_that(what, condition, limit=LIMIT):
    """Time for which this process did not run does not count: then the job may not have either."""
    waited = 0
    while not (result := condition()):
        assert waited < limit, f"still waiting for {what}; there are {processes()}"
        before = time.monotonic()
        time.sleep(0.001 + waited / 20 if waited < 1 else 0.05)
        waited += min(time.monotonic() - before, 0.25)
    waits.append(waited)
    return result


def processes():
    """The names of the living processes on all nodes, by pid."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat") as file:
            name, _, rest = file.read().partition("(")[2].rpartition(") ")
            if rest and rest[0] not in "ZX" and not name.startswith("sshd"):
                found[int(pid)] = name
    return found


def files_on_nodes(folder):
    roots = [Path(f"/proc/{int(path.read_text())}/root") for path in BED.glob("pid/*.init")]
    return [path for root in roots for path in (root / folder).rglob("*")]


class Command(subprocess.Popen):
    def __init__(self, *words):
        self.out, self.err = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        super().__init__(words, stdin=subprocess.PIPE, stdout=self.out, stderr=self.err, bufsize=0)

    def said(self, stream="out"):
        return os.pread(getattr(self, stream).fileno(), 1 << 20, 0).decode(errors="replace")

    def ended(self):
        return self.poll() is not None

    def await_words(self, words):
        await_that(repr(words), lambda: words in self.said() or self.ended())

    def finish(self):
        await_that(f"{self.args[0]} to end", self.ended)
        self.stdin.close()
        return self.returncode


class Run:
    def __init__(self, program, seed):
        self.program, self.seed, self.dice = program, seed, random.Random(seed)
        choose = self.dice.choice
        self.victim = choose(["rank", "rank", "orted", "orted", "launcher", "launcher", "tool",
                              "node"])
        self.place = ("ssh" if self.victim == "node" else
                      choose(["invented nodes"] * 2 + ["ssh"] +
                             ["one node"] * 2 * (self.victim != "orted")))
        self.phase = choose(list(PHASES))
        self.in_dvm = choose([False, False, True])
        self.radix = choose([1, 2, 32])
        self.signal = choose([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
        self.delay = PHASES[self.phase][1] * self.dice.random() ** 2
        self.dvm = self.job = self.tool = self.cut = self.killed = None

    def __str__(self):
        return (f"seed {self.seed}: {self.victim} at {self.phase}, {self.place}"
                f"{', in a DVM' * self.in_dvm}")

    def start(self):
        nodes = [*PLACES[self.place], "--mca", "plm_base_radix", str(self.radix),
                 *SHORT_SILENCE * (self.victim == "node"),
                 *SHORT_LAUNCH * (self.victim == "node" and not self.in_dvm)]
        if self.in_dvm:
            self.dvm = Command("orte-dvm", *nodes)
            self.dvm.await_words("DVM ready")
        self.job = Command(*(["orte-submit"] if self.in_dvm else ["mpirun", *nodes]),
                           "-n", str(RANKS), self.program, str(self.seed), "20", "200")
        if self.phase == "shutdown":
            self.job.stdin.close()
        self.job.await_words(PHASES[self.phase][0])
        if self.phase == "traffic":
            with contextlib.suppress(BrokenPipeError):
                self.job.stdin.write(b"..")

    def candidates(self):
        if self.victim == "launcher":
            return [each.pid for each in (self.job, self.dvm) if each and not each.ended()]
        if self.victim == "tool":
            return [] if self.tool.ended() else [self.tool.pid]
        name = Path(self.program).name if self.victim == "rank" else "orted"
        # The child of a daemon has that name too, until it has started its own program.
        return [pid for pid, found in processes().items() if found == name
                and (name != "orted" or self.is_daemon(pid))]

    @staticmethod
    def is_daemon(pid):
        with contextlib.suppress(OSError):
            parent = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1]
            return Path(f"/proc/{parent}/comm").read_text() != "orted\n"

    def strike(self):
        if self.victim == "tool":
            self.tool = Command(*self.dice.choice(TOOLS))
        if self.victim in ("rank", "orted") and self.phase == "launch":
            await_that("a victim", lambda: self.candidates() or self.job.ended())
            self.delay /= 10
        time.sleep(self.delay)
        if self.victim == "node":
            self.cut = self.dice.choice(["node2", "node3"])
            subprocess.run([HERE / "testbed", "--cut", self.cut], check=True)
        elif pids := self.candidates():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid := self.dice.choice(pids), self.signal)
                self.killed = pid

    def judge(self):
        if self.victim == "tool":
            self.job.stdin.close()
        status = self.job.finish()
        out, err = self.job.said(), self.job.said("err")
        if status == 0:
            assert out.count("done") == RANKS, "success, though not all ranks have finished"
            assert self.victim == "tool" or self.phase == "shutdown", "success after a strike"
        else:
            assert self.victim != "tool", "a tool took the job with it"
            assert err or self.victim == "launcher", "failure without a word"
            assert status > 0 or self.killed == self.job.pid, "the launcher crashed"
        assert "check failed" not in err and "mixed_traffic.c" not in err, "wrong data arrived"
        return status

    def clear_up(self, bystanders):
        if self.tool:
            assert self.tool.finish() >= 0 or self.killed == self.tool.pid, "the tool crashed"
        if self.dvm and self.killed != self.dvm.pid:
            later = Command("orte-submit", "-n", "1", "true")
            assert later.finish() == 0, f"the DVM runs no more jobs: {later.said('err')}"
            self.dvm.terminate()
        if self.dvm:
            assert self.dvm.finish() >= 0 or self.killed == self.dvm.pid, "the DVM crashed"
        await_that("all processes to end", lambda: processes().keys() <= bystanders,
                   LIMIT_AFTER_A_CUT if self.cut else LIMIT)
        if self.cut:
            subprocess.run([HERE / "testbed", "--heal", self.cut], check=True)
        assert not files_on_nodes("dev/shm"), "shared-memory files are left"
        if self.victim == "launcher":
            Command("orte-clean").finish()
        assert not files_on_nodes("run/testbed/tmp"), "session files are left"


def main(program, *seeds):
    bystanders = processes().keys()
    for seed in seeds:
        run = Run(program, int(seed))
        waits.clear()
        try:
            run.start()
            run.strike()
            status = run.judge()
            run.clear_up(bystanders)
        except AssertionError as fault:
            said = [each.said(stream) for each in (run.job, run.dvm) if each
                    for stream in ("out", "err")]
            sys.exit("\n".join([f"{run}: {fault}", *said]))
        print(f"{run}: status {status} after waits of {sum(waits):.1f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
