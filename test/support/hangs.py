# SPDX-License-Identifier: BSD-3-Clause
"""What must be said of a hang anywhere. A subclass gives the fixture "site": one node, or three."""
import re

import pytest
import starling
from streams import eventually, read_until

DEADLOCK = 35
QUICK = ["--mca", "mpi_deadlock_delay", "50ms"]
WORLD = "on MPI_COMM_WORLD"
GDB = ["gdb", "-nx", "-batch", "-iex=set print address off", "-iex=set print elements 0",
       "-iex=set auto-solib-add off",
       "-iex=set environment LSAN_OPTIONS=detect_leaks=0"]  # its check needs ptrace for itself


def program():
    return starling.mpi_program("integration/programs/hangs.c")


def picture(report):
    """The lines under a report's heading, without hosts and pids."""
    return [re.sub(r" on \S+ \(pid \d+\)", "", line.strip()) for line in report.splitlines()[1:]]


def table_of(printed):
    """The MPIR table, from what gdb has printed."""
    return re.findall(r'host_name = "(.*?)", executable_name = "(.*?)", pid = (\d+)', printed)


def plain_launcher(site):
    return ["mpirun", *site.hosts, "--map-by", "node", *QUICK]


class HangTests:
    @pytest.fixture(params=["mpirun", "orte-dvm"])
    def launcher(self, request, site):
        if request.param == "mpirun":
            return plain_launcher(site)
        site.dvm()
        return ["orte-submit", "--map-by", "node", *QUICK]

    def test_a_cycle_ends_the_job_and_no_output_is_lost(self, site, launcher):
        result = site.run(*launcher, "-n", 3, program(), "ring", status=DEADLOCK)
        assert re.match(r"\S+: deadlock: ", result.stderr)
        assert picture(result.stderr) == [
            *(f"rank {rank}: MPI_Recv from rank {(rank + 1) % 3} with tag 5 {WORLD}"
              for rank in range(3)),
            "cycle: rank 0 waits for rank 1, which waits for rank 2, which waits for rank 0"]
        assert len(set(re.findall(r" on (\S+) \(pid", result.stderr))) == len(site.nodes)
        assert result.stdout.count("has not flushed this\n") == 3

    def test_a_near_miss_while_the_others_finalize(self, site):
        result = site.run(*plain_launcher(site), "-n", 6, program(), "wrong_tag", status=DEADLOCK)
        assert picture(result.stderr) == [
            "ranks 0,2-5: MPI_Finalize",
            f"rank 1: MPI_Recv from rank 0 with tag 8 {WORLD}",
            "cycle: rank 0 waits for rank 1, which waits for rank 0",
            f"note: rank 1 has not received a message from rank 0 with tag 7 {WORLD}, "
            "which would match but for its tag"]

    def test_different_collectives(self, site):
        result = site.run(*plain_launcher(site), "-n", 3, program(), "collectives", status=DEADLOCK)
        lines = picture(result.stderr)
        assert lines[:2] == [f"rank 0: MPI_Barrier {WORLD}", f"ranks 1-2: MPI_Allreduce {WORLD}"]
        assert lines[2].startswith("cycle: ") and "in different collectives" in lines[3]

    def test_waiting_for_a_rank_that_has_ended(self, site):
        result = site.run(*plain_launcher(site), "-n", 3, program(), "ended", status=DEADLOCK)
        assert picture(result.stderr) == [
            "rank 0: MPI_Ssend to rank 1 with tag 3 on an unnamed communicator of size 3",
            "ranks 1-2: exited with status 0",
            "rank 0 waits for rank 1, which has ended"]

    def test_threads_count_only_once_all_are_blocked(self, site):
        result = site.run(*plain_launcher(site), "-n", 2, program(), "thread_blocks",
                          status=DEADLOCK)
        assert result.stdout == "excused\n"
        assert "; in another thread, MPI_Recv from rank 1 with tag " in result.stderr

    def test_slow_progress_is_no_deadlock(self, site):
        assert site.run(*plain_launcher(site), "-n", 3, program(), "takes_turns").stderr == ""

    def test_tools_show_each_wait_until_it_is_over(self, site, launcher):
        job = site.start(*launcher, "-n", 3, program(), "last_one_is_late")
        eventually(lambda: site.run("orte-ps", "--waits", status=None).stdout ==
                   f"job 1\n  ranks 0-1: MPI_Allreduce {WORLD}\n  rank 2: not in MPI\n")
        assert [rank["wait"] for rank in site.json("orte-top")["ranks"]] == [
            f"MPI_Allreduce {WORLD}", f"MPI_Allreduce {WORLD}", "not in MPI"]
        (site.folder / "go").touch()
        eventually(lambda: site.run("orte-ps", "-w").stdout == "job 1\n  ranks 0-2: not in MPI\n")
        (site.folder / "end").touch()
        assert starling.finish(job).stderr == ""

    def test_a_timeout_has_the_same_picture_and_stacks(self, site):
        def attempt(seconds):
            return site.run(*plain_launcher(site), "--timeout", seconds, "--get-stack-traces", "-n",
                            3, program(), "last_one_is_late", status=110).stderr

        # On a loaded machine the ranks may not have got that far in time.
        wanted = f"ranks 0-1: MPI_Allreduce {WORLD}"
        report = next(text for text in map(attempt, (1, 5, 25))
                      if wanted in text and ", not in MPI" in text)
        head, *waiting, late = report.split("\n  stack of ")
        assert picture(head)[0] == wanted and picture(head)[1].endswith(", not in MPI")
        assert waiting and all("MPI_Allreduce" in stack for stack in waiting)
        assert re.search(r"^rank 2:.*last_one_is_late \(\) at \S*hangs.c:\d+", late, re.S)

    def test_held_ranks_say_how_to_attach_and_are_no_deadlock(self, site, launcher):
        job = site.start(*launcher, "--wait-for-debugger=1", "-n", 3, program(), "sends")
        line = read_until(job.stderr, b"\n").decode()
        held = site.json("orte-ps")["ranks"][1]
        login = f"ssh -t {held['host']} " if site.cluster else ""
        assert line == (f"rank 1 on {held['host']} (pid {held['pid']}) waits for a debugger: "
                        f"{login}gdb -p {held['pid']} (then: orte-ctl release 1)\n")
        eventually(lambda: [row["wait"][:8] for row in site.json("orte-ps", "-w")["waits"]] ==
                   ["MPI_Send", "held for", "MPI_Send"])
        site.run("orte-ctl", "release", 1)
        assert f"MPI_Send to rank 2 with tag 1 {WORLD}" in starling.finish(job, DEADLOCK).stderr

    def test_a_debugger_that_starts_the_launcher_gets_the_table(self, site, launcher):
        commands = ["break main", "run", "set var MPIR_being_debugged = 1", "break MPIR_Breakpoint",
                    "continue", "print MPIR_debug_state",
                    "print *MPIR_proctable@MPIR_proctable_size", "continue"]
        shown = site.run(*GDB, *(f"-ex={command}" for command in commands), "--args", *launcher,
                         "-n", 3, "sh", "-c", 'sleep 0.1; "$0" ring; exit $?', program())
        table = table_of(shown.stdout)
        assert "$1 = 1\n" in shown.stdout and "waits for a debugger" not in shown.stderr
        assert [entry[1] for entry in table] == [str(program())] * 3
        assert [(host, pid) for host, _, pid in table] == re.findall(
            r" on (\S+) \(pid (\d+)\)", shown.stderr)
