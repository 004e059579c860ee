# SPDX-License-Identifier: BSD-3-Clause
"""How jobs end: failures, signals, time limits, and what is left afterwards."""
import os
import re
import signal
import subprocess

import pytest
from launching import greetings, lines_of, on_nodes, running, state_of
from starling import finish, mpi_program, mpirun, run, start
from testbed import wait_until

PLACES = {"here": ["-n", 3], "on three nodes": on_nodes("a,b,c")}
anywhere = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
ENDLESS_GRACE = ["--mca", "odls_base_sigkill_timeout", "1h"]
SHORT_GRACE = ["--mca", "odls_base_sigkill_timeout", "100ms"]
IDLE = "while :; do sleep 0.02; done 2>/dev/null"


@pytest.fixture(scope="module")
def app():
    return mpi_program("integration/programs/endings.c")


def all_gone(pids):
    return not any(map(state_of, pids))


@pytest.mark.parametrize("ending, status, cause", [
    ("exit 3", 3, "status 3"),
    ("exit 0", 1, "without calling MPI_Finalize"),
    ("raise 11", 139, "SIGSEGV"),
    ("raise 9", 137, "SIGKILL"),
    ("abort 7", 7, "code 7"),
    ("abort 256", 1, "code 256"),
    ("abort -1", 255, "code -1"),
    ("abort 0", 0, "code 0"),
])
def test_first_failure_sets_the_status_and_gets_one_line(app, tmp_path, ending, status, cause):
    for _ in range(5):
        result = mpirun(*ENDLESS_GRACE, "-n", 4, app, *ending.split(), status=status, cwd=tmp_path)
        [report] = result.stderr.splitlines()
        assert f"rank 3 on {os.uname().nodename} (pid " in report and cause in report


@anywhere
def test_busy_rank_may_still_say_why_another_has_failed(place, tmp_path):
    script = """case $OMPI_COMM_WORLD_RANK in
                0) until [ -e failed ]; do :; done
                   i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; echo usage;;
                1) : >failed; exit 3;;
                esac; exec sleep 600"""
    result = mpirun("--mca", "orte_abort_reprieve", "1h", *place, "sh", "-c", script, status=3,
                    cwd=tmp_path)
    assert result.stdout == "usage\n"


def test_rank_that_stays_busy_does_not_hold_up_a_failed_job():
    script = '[ $OMPI_COMM_WORLD_RANK = 0 ] && exit 3; while :; do :; done'
    mpirun("-n", 2, "sh", "-c", script, status=3)


def test_signal_does_not_wait_for_the_busy_ranks_of_a_failed_job(tmp_path):
    env = {"TMPDIR": str(tmp_path)}
    script = '[ $OMPI_COMM_WORLD_RANK = 0 ] && exit 3; echo up; while :; do :; done'
    with running(1, "--mca", "orte_abort_reprieve", "1h", "-n", 2, "sh", "-c", script,
                 env=env) as (process, _):
        wait_until(lambda: "killing" in run("orte-ps", "--jobs", env=env).stdout)
        process.terminate()
        assert "gave up" not in finish(process, 3).stderr


def test_quiet_leaves_out_the_report():
    assert mpirun("--quiet", "-n", 2, "false", status=1).stderr == ""


@anywhere
def test_rank_that_never_calls_mpi_does_not_hang_the_others(app, place):
    script = '[ "$OMPI_COMM_WORLD_RANK" = 2 ] || exec "$0"'
    report = mpirun(*place, "sh", "-c", script, app, status=1).stderr
    assert "rank 2" in report and "without calling MPI_Init" in report


@pytest.mark.parametrize("afterwards, status", [("exit $?", 137), ("true", 1), ("sleep 600", 1)])
def test_wrapper_cannot_hide_that_its_program_died(app, afterwards, status):
    result = mpirun("-n", 2, "sh", "-c", f'"$0" raise 9; {afterwards}', app, status=status)
    assert "rank 1" in result.stderr


@anywhere
def test_others_run_on_if_asked_and_the_lowest_failure_counts(place):
    script = 'r=$OMPI_COMM_WORLD_RANK; [ $r = 2 ] || sleep 0.1; echo $r; exit $((r * 10))'
    result = mpirun("--mca", "orte_abort_on_non_zero_status", 0, *place, "sh", "-c", script,
                    status=10)
    assert lines_of(result) == ["0", "1", "2"]


@anywhere
@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_fatal_signal_arrives_as_sent_and_grace_ends_with_the_ranks(place, name):
    script = f'trap "sleep 0.05; echo got {name}; exit" {name}; echo ready; {IDLE}'
    with running(3, *ENDLESS_GRACE, *place, "sh", "-c", script) as (process, _):
        process.send_signal(number := signal.Signals["SIG" + name])
        assert lines_of(finish(process, 128 + number)) == [f"got {name}"] * 3


@anywhere
@pytest.mark.parametrize("name", ["USR1", "USR2", "ALRM", "ABRT", "XCPU"])
def test_other_signals_arrive_and_the_job_goes_on(place, name):
    script = f'ulimit -c 0; trap "echo got {name}; exit 0" {name}; echo ready; {IDLE}'
    with running(3, *place, "sh", "-c", script) as (process, _):
        process.send_signal(signal.Signals["SIG" + name])
        assert lines_of(finish(process)) == [f"got {name}"] * 3


@anywhere
def test_whole_job_stops_and_continues(place):
    with running(3, *place, "sh", "-c", "echo $$; exec sleep 600") as (process, pids):
        everyone = [process.pid, *pids]
        process.send_signal(signal.SIGTSTP)
        wait_until(lambda: {state_of(pid) for pid in everyone} == {"T"})
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: {state_of(pid) for pid in everyone} == {"S"})


def test_program_under_a_wrapper_that_dies_gets_its_grace():
    inner = f'trap "sleep 0.2; echo saved; exit" TERM; echo ready; {IDLE}'
    with running(2, *ENDLESS_GRACE, "-n", 2, "sh", "-c", 'sh -c "$0"; true', inner) as (process, _):
        process.terminate()
        assert lines_of(finish(process, 143)) == ["saved"] * 2


@anywhere
def test_rank_that_ignores_the_signal_is_killed_after_the_grace(place):
    script = 'trap "" TERM; echo $$; exec sleep 600'
    with running(3, *SHORT_GRACE, *place, "sh", "-c", script) as (process, pids):
        process.terminate()
        finish(process, 143)
        assert all_gone(pids)


@anywhere
def test_second_interrupt_kills_at_once(place):
    script = f'trap "echo not yet" INT; echo $$; {IDLE}'
    with running(3, *ENDLESS_GRACE, *place, "sh", "-c", script) as (process, pids):
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "not yet\n"
        process.send_signal(signal.SIGINT)
        finish(process, 130)
        assert all_gone(pids)


def test_hangup_is_ignored_under_nohup():
    result = run("nohup", "mpirun", "-n", 1, "sh", "-c", "kill -HUP $PPID; sleep 0.2; echo alive")
    assert result.stdout == "alive\n"


@anywhere
def test_sigkill_leaves_no_rank_grandchild_or_daemon(place):
    with running(3, *place, "sh", "-c", "sleep 600 & echo $! $$ $PPID; wait") as (process, lines):
        os.killpg(process.pid, signal.SIGKILL)
        wait_until(lambda: all_gone(" ".join(lines).split()))


def test_ranks_end_even_if_the_keeper_is_killed_too():
    with running(2, "-n", 2, "sh", "-c", "echo $$; exec sleep 600") as (process, pids):
        children = run("ps", "-o", "pid=", "--ppid", process.pid).stdout.split()
        [keeper] = set(children) - set(pids)
        os.kill(int(keeper), signal.SIGKILL)
        process.kill()
        wait_until(lambda: all_gone(pids))


def test_lost_daemon_is_named_and_takes_those_below_it():
    script = "echo $OMPI_COMM_WORLD_RANK $PPID $$; exec sleep 600"
    with running(4, *on_nodes("a,b,c,d"), "sh", "-c", script) as (process, lines):
        os.kill(int(min(lines).split()[1]), signal.SIGKILL)
        assert "lost node a" in finish(process, 1).stderr
        wait_until(lambda: all_gone(pid for line in lines for pid in line.split()[1:]))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_rank_that_has_left_its_process_group_ends_too(app, number):
    with running(4, "-n", 2, "setsid", "--wait", "--fork", "sh", "-c", 'echo $$; exec "$0" pause',
                 app) as (process, lines):
        process.send_signal(number)
        wait_until(lambda: all_gone(filter(str.isdigit, lines)))


def test_next_job_reclaims_what_a_killed_one_left_and_nothing_else(app, tmp_path):
    env = {"TMPDIR": str(tmp_path)}
    shared = set(os.listdir("/dev/shm"))
    with running(2, "-n", 2, app, "pause", env=env):
        [top] = tmp_path.iterdir()
        [killed] = top.iterdir()
        (tmp_path / "precious").mkdir()
        (tmp_path / "precious/data").write_text("x")
        (killed / "link").symlink_to(tmp_path / "precious")
        (top / "notes").write_text("the user's")
        mpirun("-n", 1, "true", env=env)
        assert killed.exists()
    assert lines_of(mpirun("-n", 2, app, env=env)) == greetings(2)
    assert [path.name for path in top.iterdir()] == ["notes"]
    assert (tmp_path / "precious/data").exists()
    assert not [name for name in set(os.listdir("/dev/shm")) - shared if "starling" in name]


def test_detached_child_neither_holds_mpirun_nor_dies_with_it():
    pid = int(mpirun("-n", 1, "sh", "-c", "sleep 600 & echo $!").stdout)
    assert state_of(pid)
    os.kill(pid, signal.SIGKILL)


@anywhere
def test_time_limit_says_what_each_rank_was_doing(place):
    script = 'case $OMPI_COMM_WORLD_RANK in 0) ;; 1) kill -STOP $$;; 2) exec sleep 600;; esac'
    wanted = (r"rank 0 on .*: exited with status 0\n.*rank 1 on .*: stopped.*\n"
              r".*rank 2 on .* \(pid \d+\): asleep, before MPI_Init")
    # A loaded machine may need longer to bring the ranks that far.
    assert any(re.search(wanted, mpirun("--timeout", limit, *place, "sh", "-c", script,
                                        status=110).stderr) for limit in (1, 5, 20))


def test_time_limit_holds_while_daemons_start(tmp_path):
    (tmp_path / "agent").write_text("#!/bin/sh\nexec sleep 600\n")
    (tmp_path / "agent").chmod(0o755)
    process = start("mpirun", "--timeout", 1, "--mca", "plm_rsh_agent", tmp_path / "agent",
                    "--host", "far", "true")
    assert "time limit" in finish(process, 110).stderr


def test_dvm_outlives_a_node_and_so_do_jobs_elsewhere(tmp_path):
    dvm = start("orte-dvm", *on_nodes("a,b,c,d"), "--report-uri", tmp_path / "uri")
    try:
        assert "ready" in dvm.stdout.readline()
        submit = ["--hnp", f"file:{tmp_path}/uri"]
        with running(1, *submit, "--host", "b", "sh", "-c", "echo up; cat",
                     stdin=subprocess.PIPE) as (bystander, _):
            doomed = mpirun(*submit, "--host", "a", "sh", "-c", "kill -KILL $PPID; sleep 600",
                            status=1)
            assert "lost node a" in doomed.stderr
            assert finish(bystander, input="alive\n").stdout == "alive\n"
        assert mpirun(*submit, "sh", "-c", "echo $OMPI_COMM_WORLD_SIZE").stdout == "1\n"
    finally:
        dvm.terminate()
        finish(dvm, None)
