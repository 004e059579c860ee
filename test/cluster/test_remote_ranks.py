# SPDX-License-Identifier: BSD-3-Clause
"""Ranks on other nodes start, read, write and end as local ones do."""
import collections
import contextlib
import json
import os
import pty
import random
import shlex
import signal
import subprocess
import termios
import time

import pytest
from starling import BIN, finish
from testbed import cluster_of, wait_until

REMOTE = ("-H", "node2,node3")
OURS = ("orterun", "mpirun", "orted", "across", "sleep", "yes")


@pytest.fixture(autouse=True)
def nothing_is_left(cluster):
    yield
    wait_until(lambda: not cluster.processes(*OURS))


def shell(cluster, script, *options, **more):
    return cluster.mpirun(*REMOTE, *options, "sh", "-c", script, **more)


def sorted_lines(result):
    assert result.stderr == ""
    return sorted(result.stdout.splitlines())


def start_and_await(cluster, script, *options):
    """Start a rank on each remote node, and wait until both have printed a line."""
    job = cluster.start("mpirun", *REMOTE, *options, "sh", "-c", script)
    assert job.stdout.readline() and job.stdout.readline()
    return job, cluster.processes("mpirun")[0]


def test_mpi_job_with_uneven_nodes_is_silent(cluster, across):
    result = cluster.mpirun("-H", "node2:3,node1:1,node3:2", across)
    assert sorted_lines(result) == ["size 6 sum 15 nodes 3"]


def test_mpi_job_with_ranks_dealt_in_turn(cluster, across):
    result = cluster.mpirun("-H", "node1:1,node2:3,node3:2", "--map-by", "node", across)
    assert sorted_lines(result) == ["size 6 sum 15 nodes 3"]


def test_mpi_job_on_64_nodes(across):
    with cluster_of(64) as big:
        result = big.mpirun("-H", ",".join(big.nodes), across, limit=100)
        assert sorted_lines(result) == ["size 64 sum 2016 nodes 64"]


def test_ranks_know_their_places(cluster):
    script = "echo $OMPI_COMM_WORLD_RANK $(hostname) $OMPI_COMM_WORLD_LOCAL_RANK"
    result = cluster.mpirun("-H", "node3:2,node1:1", "--map-by", "node", "sh", "-c",
                            script + "/$OMPI_COMM_WORLD_LOCAL_SIZE")
    assert sorted_lines(result) == ["0 node3 0/2", "1 node1 0/1", "2 node3 1/2"]


def test_each_node_has_its_own_cores_and_mask(cluster, tmp_path):
    last = max(os.sched_getaffinity(0))
    (tmp_path / "hosts").write_text("node2\n")
    (tmp_path / "ranks").write_text("rank 0=node1 slot=0\nrank 1=node2 slot=1\n")
    confined = ("--launch-agent", f"taskset -c {last} {BIN}/orted")
    result = cluster.mpirun(*confined, "-f", "hosts", "--report-bindings", "grep",
                            "Cpus_allowed_list", "/proc/self/status", cwd=tmp_path)
    assert result.stdout.split()[1:] == [str(last)]
    assert result.stderr.startswith("[node2] rank 0 bound to")
    result = cluster.mpirun(*confined, "-rf", "ranks", "echo", "x", cwd=tmp_path, status=1)
    assert "node2: ranks, rank 1, slot=1: there is no core 1" in result.stderr
    assert result.stdout == ""


def test_node_that_host_leaves_out_is_not_contacted(cluster, tmp_path):
    (tmp_path / "hosts").write_text("node99\nnode2\n")
    assert cluster.mpirun("-f", tmp_path / "hosts", "-H", "node2", "hostname").stdout == "node2\n"


def test_arguments_arrive_byte_for_byte(cluster):
    words = ["", "a b", "'", '"', "x\ny", "--", "--mca", "$HOME `id` *", "\\", "é"]
    result = cluster.mpirun("-H", "node2", "printf", "[%s]", *words)
    assert result.stdout == "".join(f"[{word}]" for word in words)


def test_environment_arrives_but_not_through_ssh(cluster, tmp_path):
    agent = tmp_path / "agent"
    agent.write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/log\nexec ssh "$@"\n')
    agent.chmod(0o755)
    result = shell(cluster, 'echo "$WORD|$GIVEN|$HOSTNAME|$OMPI_MCA_pml|$PWD"', "-n", 1,
                   "--mca", "plm_rsh_agent", agent, "--mca", "pml", "private3",
                   "-x", "GIVEN=private2", cwd=tmp_path,
                   env={"WORD": "private1\n'$x", "HOSTNAME": "node1"})
    assert result.stdout.replace("node2", "") == f"private1\n'$x|private2||private3|{tmp_path}\n"
    assert "private" not in (tmp_path / "log").read_text()


def test_missing_directory_matters_only_when_asked_for(cluster):
    only_here = cluster.run("mktemp", "-d").stdout.strip()
    assert shell(cluster, "echo x", cwd=only_here).stdout == "x\nx\n"
    result = cluster.mpirun("-H", "node2", "--wdir", only_here, "true", status=None)
    assert result.returncode and only_here in result.stderr and "node2" in result.stderr


@pytest.mark.parametrize("program, status", [("/no/such/program", 127), ("/etc/hosts", 126)])
def test_program_that_cannot_run_gets_one_message(cluster, program, status):
    result = cluster.mpirun("-H", "node2:3,node3:3", program, status=status)
    assert result.stderr.count(program) == 1
    assert "node2" in result.stderr or "node3" in result.stderr


def with_daemons_after(tmp_path, commands):
    agent = tmp_path / "orted"
    agent.write_text(f'#!/bin/sh\n{commands}\nexec {BIN}/orted "$@"\n')
    agent.chmod(0o755)
    return "--launch-agent", agent


@pytest.mark.parametrize("commands", ["export TMPDIR=$TMPDIR/$(printf %0200d/%0100d 0 0); "
                                      "mkdir -p $TMPDIR", "export TMPDIR=/no/such/place"])
def test_remote_tmpdir_may_be_long_or_missing(cluster, across, tmp_path, commands):
    result = cluster.mpirun("-H", "node2:2", *with_daemons_after(tmp_path, commands), across)
    assert sorted_lines(result) == ["size 2 sum 1 nodes 1"]


def test_descriptor_limit_is_raised_for_the_remote_daemon_alone(cluster, tmp_path):
    result = cluster.mpirun("-H", "node2:40", *with_daemons_after(tmp_path, "ulimit -Sn 32"),
                            "sh", "-c", "ulimit -n")
    assert sorted_lines(result) == ["32"] * 40


def test_many_short_jobs_at_once(cluster):
    jobs = [cluster.start("mpirun", *REMOTE, "-n", 16, "true") for _ in range(4)]
    assert [finish(job).stderr for job in jobs] == [""] * 4


def test_wrapped_ranks_and_nested_jobs(cluster, across):
    result = shell(cluster, f"{across} && mpirun -n 3 {across}")
    assert sorted_lines(result) == ["size 2 sum 1 nodes 2", *["size 3 sum 3 nodes 1"] * 2]


def test_long_lines_stay_whole_and_in_order(cluster):
    script = 'for i in 1 2 3; do printf "$i%0999999d\\n" $OMPI_COMM_WORLD_RANK; done'
    by_rank = collections.defaultdict(list)
    patient = "--mca", "iof_base_silence", "60s"  # so that a starved rank does not count as silent
    for line in shell(cluster, script, *patient, "-l", "-n", 4).stdout.splitlines():
        label, text = line.split(" ")
        by_rank[int(label[1:-1])].append(text)
    assert by_rank == {rank: [f"{i}{rank:0999999}" for i in (1, 2, 3)] for rank in range(4)}


def test_prompt_appears_and_is_answered(cluster):
    job = cluster.start("mpirun", "-H", "node2", "sh", "-c", 'printf "name? "; read x; echo $x',
                        stdin=subprocess.PIPE)
    assert job.stdout.read(6) == "name? "
    assert finish(job, input="me\n").stdout == "me\n"


@pytest.mark.parametrize("size", [0, 65000, 20_000_000])
def test_stdin_reaches_a_slow_remote_reader_and_comes_back(cluster, size):
    data = random.Random(size).randbytes(size)
    result = shell(cluster, "sleep 0.1; cat", "--stdin", 1, input=data, text=False)
    assert result.stdout == data


def test_a_gigabyte_of_stdin_reaches_a_remote_reader(cluster, tmp_path):
    with open(tmp_path / "input", "w+b") as data:
        for megabyte in range(1025):
            os.pwrite(data.fileno(), b"%d" % megabyte, megabyte << 20)
        expected = subprocess.check_output("cksum", stdin=data, text=True)
        os.lseek(data.fileno(), 0, os.SEEK_SET)
        assert shell(cluster, "sleep 0.1; exec cksum", "-n", 1, stdin=data).stdout == expected


def test_stalled_reader_blocks_the_writers_and_not_ctrl_c(cluster):
    job, mpirun = start_and_await(cluster, "yes")

    def written():
        return [(cluster.root / f"proc/{pid}/io").read_text() for pid in cluster.processes("yes")]

    def blocked():
        before = written()
        time.sleep(0.2)
        return written() == before

    wait_until(blocked)
    for pid in cluster.processes("mpirun", "orted"):
        pages = int((cluster.root / f"proc/{pid}/statm").read_text().split()[1])
        assert pages * os.sysconf("SC_PAGESIZE") < 64 << 20
    cluster.kill(mpirun, signal.SIGINT)
    wait_until(lambda: not cluster.processes("yes"))
    finish(job, None)


def test_closed_pipe_ends_the_job_quietly(cluster):
    result = cluster.run("sh", "-c", f"mpirun {shlex.join(REMOTE)} yes | head -1")
    assert sorted_lines(result) == ["y"]


def test_full_disk_is_an_error(cluster):
    with open("/dev/full", "w") as full:
        result = shell(cluster, "echo x", stdout=full, status=None)
    assert result.returncode and "No space left" in result.stderr


def test_ranks_see_a_terminal_only_when_mpirun_has_one(cluster):
    script = "test -t 1 && stty size <&1 || echo none"
    assert shell(cluster, script).stdout == "none\nnone\n"
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (31, 97))
    shell(cluster, script, stdout=theirs)
    os.close(theirs)
    seen = b""
    with open(ours, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while True:
            seen += screen.read(100)
    assert seen.split() == [b"31", b"97"] * 2


def test_json_stays_valid(cluster):
    result = shell(cluster, r"""printf '<&"\377\n'""", "--json")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [any('<&"\ufffd' in str(value) for value in record.values()) for record in records] == [
        True, True]


@pytest.mark.parametrize("ending, status, cause",
                         [("exit 5", 5, "5"), ("kill -SEGV $$", 139, "SEGV")])
def test_remote_failure_ends_the_job_after_its_last_words(cluster, ending, status, cause):
    script = f"test $OMPI_COMM_WORLD_RANK = 0 && exec sleep 600; printf 'pid=%s' $$ >&2; {ending}"
    words, report = shell(cluster, script, status=status).stderr.split("mpirun", 1)
    assert all(part in report for part in ("rank 1", "node3", words.strip()[4:], cause))


@pytest.mark.parametrize("ending, status", [("abort", 7), ("vanish", 1)])
def test_remote_mpi_rank_ends_the_job(cluster, across, ending, status):
    result = cluster.mpirun("-H", "node1,node2,node3", across, ending, status=status)
    assert result.stdout == "size 3 sum 3 nodes 3\n"
    assert "rank 2" in result.stderr and "node3" in result.stderr


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR1", "USR2"])
def test_signals_reach_remote_ranks_as_sent(cluster, name):
    job, mpirun = start_and_await(
        cluster, f"trap 'echo {name}; kill $! 2>&-; exit 0' {name}; sleep 600 & echo ready; wait",
        "--mca", "odls_base_sigkill_timeout", 20)
    cluster.kill(mpirun, signal.Signals["SIG" + name])
    assert job.stdout.read().split() == [name] * 2
    finish(job, None)


def test_remote_ranks_stop_and_go_on_with_mpirun(cluster):
    job, mpirun = start_and_await(cluster, "echo ready; exec sleep 600")

    def states():
        return [(cluster.root / f"proc/{pid}/stat").read_text().split()[2]
                for pid in cluster.processes("sleep")]

    for number, state in (0, "S"), (signal.SIGTSTP, "T"), (signal.SIGCONT, "S"):
        cluster.kill(mpirun, number)
        wait_until(lambda: states() == [state] * 2)
    cluster.kill(mpirun, signal.SIGTERM)
    # nsenter stops itself if it sees its child stopped, which it may do at any time until now.
    wait_until(lambda: job.send_signal(signal.SIGCONT) or job.poll() is not None)
    finish(job, None)


def test_second_ctrl_c_kills_remote_ranks_at_once(cluster):
    job, mpirun = start_and_await(
        cluster, "trap 'echo no' INT; echo ready; while :; do sleep 600 & wait; done",
        "--mca", "odls_base_sigkill_timeout", 600)
    cluster.kill(mpirun, signal.SIGINT)
    assert job.stdout.readline() == "no\n"
    cluster.kill(mpirun, signal.SIGINT)
    assert finish(job, None).returncode


@pytest.mark.parametrize("victim", ["mpirun", "orted"])
def test_sigkill_leaves_no_rank_or_daemon(cluster, victim):
    job, _ = start_and_await(cluster, "sleep 600 & echo ready; wait")
    cluster.kill(cluster.processes(victim)[0])
    result = finish(job, None)
    assert result.returncode and (victim == "mpirun" or "node" in result.stderr)
    wait_until(lambda: not cluster.processes(*OURS), limit=10)
    assert shell(cluster, "echo again").stdout == "again\n" * 2


def test_no_file_stays_on_any_node(across):
    files = "find $TMPDIR /dev/shm ! -type d"
    with cluster_of(2) as fresh:
        for ending, status in ("", 0), ("abort", 7):
            fresh.mpirun("-H", "node1:2,node2:2", across, ending, status=status)
        for node in fresh.nodes:
            wait_until(lambda: not fresh.run("sh", "-c", files, node=node).stdout)


def test_detached_child_does_not_hold_mpirun(cluster):
    assert shell(cluster, "setsid -f sleep 600; echo done").stdout == "done\n" * 2
    wait_until(lambda: len(cluster.processes("sleep")) == 2)
    for pid in cluster.processes("sleep"):
        cluster.kill(pid)


def test_timeout_reports_remote_ranks(cluster):
    # A loaded machine may need longer to bring the ranks that far.
    assert any("rank" in shell(cluster, "exec sleep 600", "--timeout", limit, status=110).stderr
               for limit in (2, 10, 40))
