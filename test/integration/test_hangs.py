# SPDX-License-Identifier: BSD-3-Clause
"""Hangs and debuggers, on one node."""
import signal
import time

import pytest
from starling import finish, mpirun, run
from streams import eventually, read_until, running

pytest.register_assert_rewrite("hangs", "tools")
from hangs import DEADLOCK, GDB, QUICK, WORLD, HangTests, picture, program, table_of  # noqa: E402
from tools import Site  # noqa: E402


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as node:
        yield node


class TestOnOneNode(HangTests):
    pass


def deadlock(ranks, way, *options):
    return mpirun(*QUICK, *options, "-n", ranks, program(), way, status=DEADLOCK)


def test_a_deadlock_is_found_with_no_options():
    report = mpirun("-n", 2, program(), "sends", status=DEADLOCK).stderr
    assert f"rank 1: MPI_Send to rank 0 with tag 1 {WORLD}" in picture(report)


def test_a_singleton_that_waits_for_itself():
    result = run(program(), "ring", env={"OMPI_MCA_mpi_deadlock_delay": "50ms"}, status=DEADLOCK)
    assert picture(result.stderr) == [f"rank 0: MPI_Recv from rank 0 with tag 5 {WORLD}",
                                      "cycle: rank 0 waits for itself"]
    assert result.stdout == "rank 0 has not flushed this\n"


@pytest.mark.parametrize("way, wait, message", [
    ("wrong_source", f"rank 0 with tag 7 {WORLD}",
     f"rank 2 with tag 7 {WORLD}, which would match but for its source"),
    ("wrong_comm", "rank 2 (world rank 0) with tag 7 on reversed",
     f"rank 0 with tag 7 {WORLD}, which would match but for its communicator")])
def test_near_misses(way, wait, message):
    lines = picture(deadlock(3, way).stderr)
    assert lines[1] == f"rank 1: MPI_Recv from {wait}"
    assert lines[-1] == f"note: rank 1 has not received a message from {message}"


@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize("coll", ["^hier", "tuned"])
def test_collectives_that_do_not_match(ranks, coll):
    assert "different collectives" in deadlock(ranks, "collectives", "--mca", "coll", coll).stderr
    lines = picture(deadlock(ranks, "roots", "--mca", "coll", coll).stderr)
    assert "MPI_Bcast" in lines[0] + lines[1] and any(line.startswith("cycle") for line in lines)


@pytest.mark.parametrize("ranks", [2, 3])
def test_different_collectives_in_shared_memory(ranks):
    assert "different collectives" in deadlock(ranks, "later_collectives").stderr


@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize("way", ["unequal_counts", "later_unequal_counts"])
def test_counts_that_differ_widely_end_the_job_with_that_cause(ranks, way):
    result = mpirun(*QUICK, "-n", ranks, program(), way, status=None)
    assert result.returncode and "MPI_Reduce" in result.stderr
    assert ("another root or count" if result.returncode == DEADLOCK else " bytes") in result.stderr


@pytest.mark.parametrize("btl", ["self,sm", "self,tcp"])
def test_a_window_that_one_rank_does_not_fence(btl):
    lines = picture(deadlock(2, "window_fence", "--mca", "btl", btl).stderr)
    assert lines[0].startswith("rank 0: MPI_Win_fence ") and lines[1] == "rank 1: MPI_Finalize"


def test_every_blocking_call_is_explained():
    def message(direction, tag):
        return f"for a message {direction} rank 0 with tag {tag} {WORLD}"

    assert picture(deadlock(12, "every_call").stderr)[:12] == [
        "rank 0: MPI_Finalize",
        f"rank 1: MPI_Probe from any rank with any tag {WORLD}",
        f"rank 2: MPI_Buffer_detach {message('to', 2)}",
        f"rank 3: MPI_Finalize {message('to', 3)}",
        f"rank 4: MPI_Finalize {message('to', 4)}",
        f"rank 5: MPI_Wait {message('from', 5)}",
        f"rank 6: MPI_Comm_split {WORLD}",
        "rank 7: MPI_Comm_create_group for a message from rank 0 with tag 0 on an unnamed "
        "communicator of size 2",
        "rank 8: MPI_Wait for a collective on an unnamed communicator of size 12",
        f"rank 9: MPI_Sendrecv_replace to rank 0 with tag 9 {WORLD}, and from rank 0 with tag 9 "
        f"{WORLD}",
        f"rank 10: MPI_Waitall {', and '.join(message('from', tag) for tag in range(4))}, "
        "and 6 more",
        f"rank 11: MPI_Intercomm_create {message('from', 11)}"]


def test_calls_on_files_and_windows_are_explained(tmp_path):
    report = mpirun(*QUICK, "-n", 8, program(), "files_and_windows", cwd=tmp_path, status=DEADLOCK)
    assert picture(report.stderr)[:8] == [
        "rank 0: MPI_Finalize",
        "rank 1: MPI_File_write_at_all on the file data",
        "rank 2: MPI_Wait for a collective on the file data",
        "rank 3: MPI_File_close on the file data",
        "rank 4: MPI_Win_wait for rank 0 on an unnamed window",
        "rank 5: MPI_Win_start for rank 0 on an unnamed window",
        "rank 6: MPI_Win_lock for rank 0 on an unnamed window",
        "rank 7: MPI_Win_free on an unnamed window"]


@pytest.mark.parametrize("way", ["computes", "polls", "stopped", "between_sessions", "connected"])
def test_no_false_alarm(way):
    assert mpirun(*QUICK, "-n", 2, program(), way).stderr == ""


def test_a_stalled_network_is_no_deadlock_after_a_rank_has_ended():
    if run("unshare", "-rn", "true", status=None).returncode:
        pytest.skip("needs a network namespace")
    assert run("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", "mpirun",
               *QUICK, "--mca", "btl", "tcp", "-n", 3, program(), "network_stalls").stderr == ""


@pytest.mark.parametrize("way", ["thread_ends", "traced"])
def test_a_deadlock_counts_only_once_its_excuse_is_gone(way):
    assert deadlock(2, way).stdout == "excused\n"


@pytest.mark.parametrize("words, wait", [
    (["-n", 2, "{}", "outside"], "0: MPI_Wait"),
    (["-n", 2, "{}", "accepts"], ": MPI_Comm_accept"),
    (["--mca", "mpi_deadlock", "off", "-n", 2, "{}", "ring"], "0: MPI_Recv"),
    (["-n", 1, "{}", "sends", ":", "-n", 1, "sleep", 100],
     "0: waiting for rank 1 to call MPI_Init")])
def test_waits_that_are_shown_but_left_alone(site, words, wait):
    job = site.start("mpirun", *QUICK, *(str(word).format(program()) for word in words))
    eventually(lambda: wait in site.run("orte-ps", "-w", status=None).stdout)
    time.sleep(0.6)
    site.signal(job, signal.SIGINT)
    assert "deadlock" not in finish(job, 130).stderr


def test_report_only_says_it_once_and_lets_the_job_be():
    with running("mpirun", *QUICK, "--mca", "mpi_deadlock", "report", "-n", 2, program(),
                 "ring") as job:
        assert read_until(job.stderr, b"waits for rank 0\n").startswith(b"mpirun: deadlock: ")
        time.sleep(0.6)
        job.send_signal(signal.SIGINT)
        assert "deadlock" not in finish(job, 130).stderr


def test_a_dvm_outlives_a_deadlock_and_its_other_jobs_do_too(site):
    site.dvm()
    other = site.start("orte-submit", *QUICK, "-n", 2, program(), "last_one_is_late")
    site.run("orte-submit", *QUICK, "-n", 2, program(), "ring", status=DEADLOCK)
    (site.folder / "go").touch()
    (site.folder / "end").touch()
    assert finish(other).stderr == ""


def test_a_deadlock_has_stacks_too_or_says_why_not(tmp_path):
    assert "\n  stack of ranks 0-1:\n    #0 " in deadlock(2, "ring", "--get-stack-traces").stderr
    report = deadlock(2, "ring", "--get-stack-traces", "-x", f"PATH={tmp_path}").stderr
    assert picture(report)[-1].startswith("none: ") and "gdb" in picture(report)[-1]


def test_a_debugger_that_attaches_later_finds_the_table(site):
    job = site.start("mpirun", "-n", 2, "sleep", 100)
    eventually(lambda: "running" in site.run("orte-ps", "--jobs", status=None).stdout)
    table = eventually(lambda: table_of(run(
        *GDB, "-p", job.own_pid, "-ex=print *MPIR_proctable@MPIR_proctable_size",
        status=None).stdout))
    assert [(host, int(pid)) for host, _, pid in table] == [
        (rank["host"], rank["pid"]) for rank in site.json("orte-ps")["ranks"]]
