# SPDX-License-Identifier: BSD-3-Clause
"""The tools, on one node."""
import os
import pty
import re
import signal
from pathlib import Path

import pytest
from starling import finish, run
from streams import alive, eventually, read_until

pytest.register_assert_rewrite("tools")
from tools import Site, ToolTests  # noqa: E402

CONNECTING = [["orte-ps"], ["orte-top"], ["orte-iof"], ["orte-ctl", "halt"],
              ["orte-submit", "true"]]


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as node:
        yield node


class TestOnOneNode(ToolTests):
    pass


def test_a_tool_never_guesses_between_launchers(site):
    for tool in CONNECTING:
        assert "no mpirun or orte-dvm" in site.run(*tool, status=1).stderr
    first, second = site.dvm(), site.dvm()
    for tool in CONNECTING:
        listed = re.findall(r"--pid (\d+) +orte-dvm", site.run(*tool, status=1).stderr)
        assert sorted(map(int, listed)) == sorted([first.pid, second.pid])
    assert "is not an mpirun" in site.run("orte-ps", "--pid", os.getpid(), status=1).stderr
    site.run("orte-ctl", "--pid", first.pid, "halt")
    finish(first)
    assert site.jobs() == {}


def test_a_dvm_goes_into_the_background_and_is_found_by_its_uri(site):
    result = site.run("orte-dvm", "--daemonize", "--report-pid", "-", "--report-uri", "uri")
    pid = int(result.stdout.removesuffix("DVM ready\n"))
    try:
        uri = (site.folder / "uri").read_text().strip()
        (site.folder / "saved").write_text(f"\ufeff{uri}\r\n\r\n")
        for where in (uri, f"file:{site.folder}/saved"):
            assert run("orte-submit", "--hnp", where, "-n", 1, "echo", "hi").stdout == "hi\n"
        run("orte-ctl", "--hnp", uri, "halt")
        eventually(lambda: not alive(pid))
        assert "cannot reach" in run("orte-ps", "--hnp", uri, status=1).stderr
        assert not list(site.folder.glob("starling.*/*"))
    finally:
        if alive(pid):
            os.kill(pid, signal.SIGKILL)


def test_a_dvm_in_the_background_keeps_the_output_of_detached_jobs(site):
    log = Path(site.run("orte-dvm", "--daemonize").stderr.partition("goes to ")[2].strip())
    try:
        site.run("orte-submit", "--detach", "-n", 1, "sh", "-c", "echo hi; exit 3")
        site.run("orte-ctl", "wait", 1, status=3)
    finally:
        site.run("orte-ctl", "halt")
    site.run("orte-clean")
    assert re.fullmatch(r"\[1,0\]<stdout>:hi\norte-submit: rank 0 .* status 3\n", log.read_text())


def test_a_dvm_that_cannot_start_in_the_background_says_why(site):
    (site.folder / "file").touch()
    assert "file" in site.run("orte-dvm", "--daemonize", "--tmpdir", "file", status=1).stderr


def test_a_detached_job_writes_to_the_dvm_and_its_status_is_kept(site):
    dvm = site.dvm()
    job = site.run("orte-submit", "--detach", "-n", 1, "sh", "-c", "cat; echo hi; exit 3").stdout
    assert read_until(dvm.stdout, b"\n") == b"[1,0]<stdout>:hi\n"
    eventually(lambda: not site.jobs())
    site.run("orte-ctl", "wait", job.strip(), status=3)
    assert "has ended" in site.run("orte-iof", "--job", 1, status=1).stderr
    assert "there is no job 2" in site.run("orte-ctl", "wait", 2, status=1).stderr


def test_a_tool_never_guesses_between_jobs(site):
    site.dvm()
    for seconds in (100, 200):
        site.run("orte-submit", "--detach", "-n", 1, "sleep", seconds)
    for tool in (["orte-iof"], ["orte-ctl", "kill"]):
        assert re.search(r"--job 2 +sleep 200", site.run(*tool, status=1).stderr)
    assert "no rank 1" in site.run("orte-iof", "-j", 1, "--ranks", 1, status=1).stderr
    assert site.json("orte-ps", "--waits") == {
        "waits": [{"job": job, "ranks": "0", "wait": "not in MPI"} for job in (1, 2)]}


def test_like_ranks_are_folded(site):
    site.dvm()
    site.run("orte-submit", "--detach", "-n", 6, "sh", "-c",
             "case $OMPI_COMM_WORLD_RANK in 3) ;; *) exec sleep 100; esac")
    eventually(lambda: site.run("orte-ps", "--waits").stdout ==
               "job 1\n  ranks 0-2,4-5: not in MPI\n  rank 3: exited\n")


def test_submit_passes_signals_on_and_a_second_ctrl_c_kills(site):
    site.dvm()
    script = """trap 'echo usr1' USR1; trap 'echo int' INT; echo up
                while :; do sleep 0.02; done 2>&-"""
    job = site.start("orte-submit", "--mca", "odls_base_sigkill_timeout", "1h", "-n", 1,
                     "sh", "-c", script)
    read_until(job.stdout, b"up\n")
    for number, word in ((signal.SIGUSR1, b"usr1\n"), (signal.SIGINT, b"int\n")):
        job.send_signal(number)
        read_until(job.stdout, word)
    job.send_signal(signal.SIGINT)
    assert finish(job, 130).stderr == ""


def test_submit_is_suspended_and_resumed_with_its_ranks(site):
    site.dvm()
    job = site.start("orte-submit", "-n", 1, "python3", "-Suc", """if True:
        from signal import *
        pthread_sigmask(SIG_BLOCK, [SIGTSTP, SIGCONT])
        print("up")
        while True:
            name = Signals(sigwait([SIGTSTP, SIGCONT])).name
            open(name, "w").close()""")
    read_until(job.stdout, b"up\n")
    job.send_signal(signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(job.pid, os.WUNTRACED)[1])
    eventually((site.folder / "SIGTSTP").exists)
    job.send_signal(signal.SIGCONT)
    eventually((site.folder / "SIGCONT").exists)


def test_a_rank_reads_on_where_the_script_stopped_and_the_reverse(site):
    site.dvm()
    script = "seq 3 >list; (read a; orte-submit -n 1 sh -c 'read b; echo rank $b'; cat) <list"
    assert site.run("sh", "-c", script).stdout == "rank 2\n3\n"


def test_tools_notice_a_dvm_that_dies_or_stops(site):
    dvm = site.dvm()
    job = site.start("orte-submit", "-n", 1, "sh", "-c", "echo up; exec sleep 100")
    read_until(job.stdout, b"up\n")
    watcher = site.watch()
    dvm.send_signal(signal.SIGSTOP)
    site.run("orte-ps", env={"OMPI_MCA_orte_tool_timeout": "0.1"}, status=1)
    dvm.kill()
    assert "the launcher went before job 1 ended" in finish(job, 1).stderr
    finish(watcher, 1)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
def test_the_tools_of_another_user_are_refused(site):
    site.start("mpirun", "--report-uri", "uri", "-n", 1, "sleep", 100)
    eventually((site.folder / "uri").exists)
    other = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
             "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    for name, *rest in CONNECTING:
        assert "another user" in site.run(*other, name, "--hnp", "file:uri", *rest, status=1).stderr
    eventually(lambda: site.jobs() == {1: "running"})


def test_clean_removes_only_what_dead_runs_left(site):
    dead, living = site.dvm(), site.dvm()
    (top,) = site.folder.glob("starling.*")
    (top / "notes").write_text("mine")
    dead.kill()
    outcomes = []
    eventually(lambda: outcomes.extend(each["outcome"] for each in
                                       site.json("orte-clean")["directories"])
               or "removed" in outcomes)
    assert site.run("orte-clean", "-v").stdout.split()[0::2] == ["in", str(next(top.glob("*.0")))]
    assert (top / "notes").read_text() == "mine"
    site.run("orte-ps", "--pid", living.pid)


def test_top_redraws_a_terminal_until_the_launcher_ends(site):
    job = site.start("mpirun", "-n", 1, "sh", "-c", "echo up; exec sleep 100")
    read_until(job.stdout, b"up\n")
    assert re.fullmatch(r"JOB +RANK .*WAIT\n +1 +0 .*not in MPI\n", site.run("orte-top").stdout)
    master, slave = pty.openpty()
    top = site.start("orte-top", "--update-rate", "20ms", stdout=slave)
    for _ in range(2):
        read_until(master, b"\033[JJOB")
    job.terminate()
    assert top.wait(60) == 0
    os.close(master)
    os.close(slave)


@pytest.mark.parametrize("words, cause", [
    (["orte-ps", "--wates"], "--wates"), (["orte-ps", "extra"], "extra"),
    (["orte-ps", "--pid", "x"], "--pid"), (["orte-iof", "--job", "0"], '"0"'),
    (["orte-top", "-u", "soon"], "soon"), (["orte-ctl"], "kill, signal"),
    (["orte-ctl", "signal", "BOGUS"], "BOGUS"), (["orte-ctl", "halt", "3"], '"3"')])
def test_bad_usage_is_named(site, words, cause):
    assert cause in site.run(*words, status=2).stderr
