# SPDX-License-Identifier: BSD-3-Clause
"""Without enough descriptors or processes, each command says so. None crashes or hangs."""
import contextlib
import os
import re
import socket

import pytest
import starling
from launching import greetings, lines_of, on_nodes
from streams import dvm, eventually, read_until, running

pytestmark = pytest.mark.unsanitized("a sanitizer needs descriptors and processes of its own")

DESCRIPTORS = "too many open files|file descriptors|Error 24"
PROCESSES = "too many processes|cannot fork|temporarily unavailable"


@pytest.fixture(scope="module")
def app():
    return starling.mpi_program("integration/programs/endings.c")


@pytest.fixture
def stranger(tmp_path):
    """Words that run a command as a user with no other process. Root has no limit on those."""
    if os.geteuid():
        pytest.skip("needs root, to be another user")
    tmp_path.chmod(0o777)
    users = iter(range(2**30 + os.getpid() * 128, 2**31))  # a new one, since an ending takes time

    def words():
        return ["setpriv", f"--reuid={next(users)}", "--regid=65534", "--clear-groups",
                "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search",
                "env", f"TMPDIR={tmp_path}"]
    return words


def first_success(attempt, limits, cause):
    """Every attempt before it must end in an orderly way and name the cause."""
    for limit in limits:
        result = attempt(limit)
        if result.returncode == 0:
            return result
        assert 0 < result.returncode < 128, (limit, result)
        assert re.search(cause, result.stderr, re.IGNORECASE), (limit, result)
    raise AssertionError(f"even the last limit was too low: {result}")


def with_few_descriptors(*command, **options):
    return first_success(lambda limit: starling.run("prlimit", f"--nofile={limit}", *command,
                                                    status=None, **options),
                         range(4, 100), DESCRIPTORS)


def test_mpirun_without_descriptors(app):
    assert lines_of(with_few_descriptors("mpirun", "-n", 2, app)) == greetings(2)


def test_mpirun_without_descriptors_for_its_daemons():
    assert with_few_descriptors("mpirun", *on_nodes("a,b"), "echo", "x").stdout == "x\nx\n"


def test_daemon_without_descriptors():
    def attempt(limit):
        return starling.mpirun("--launch-agent", f"prlimit --nofile={limit} {starling.BIN}/orted",
                               *on_nodes("a,b", radix=1), "echo", "x", status=None)
    assert first_success(attempt, range(4, 100), DESCRIPTORS).stdout == "x\nx\n"


@pytest.mark.parametrize("command", [
    ["orte-submit", "-n", 1, "true"], ["orte-ps"], ["orte-top"], ["orte-ctl", "signal", "CONT"]],
    ids=lambda words: words[0])
def test_tool_without_descriptors(tmp_path, command):
    env = {"TMPDIR": str(tmp_path)}
    with dvm(tmp_path, "--host", "localhost:2"):
        starling.run("orte-submit", "--detach", "-n", 1, "sleep", 600, env=env)
        with_few_descriptors(*command, env=env)


def test_dvm_without_descriptors_to_start(tmp_path):
    env = {"TMPDIR": str(tmp_path)}
    with_few_descriptors("orte-dvm", "--daemonize", env=env)
    starling.run("orte-ctl", "halt", env=env)


def test_dvm_without_descriptors_turns_callers_away_and_recovers(app, tmp_path):
    submit = ["orte-submit", "--hnp", f"file:{tmp_path}/uri", "-n", 2, app]
    with running("prlimit", "--nofile=64", "orte-dvm", "--host", "localhost:2", "--report-uri",
                 tmp_path / "uri") as server:
        read_until(server.stdout, b"DVM ready\n")
        address = "\0" + (tmp_path / "uri").read_text().strip().partition("unix://")[2]
        with contextlib.ExitStack() as stack:
            links = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(64)]
            for link in links:
                link.connect(address)
            read_until(server.stderr, b"too many open files")
            assert "cannot reach" in starling.run(*submit, status=1).stderr
            # With each descriptor that comes back, the job gets a step further.
            for link in links:
                link.close()
                if (result := starling.run(*submit, status=None)).returncode == 0:
                    break
                assert 0 < result.returncode < 128 and result.stderr
        eventually(lambda: lines_of(starling.run(*submit, status=None)) == greetings(2))
        server.terminate()
        starling.finish(server)


@pytest.mark.parametrize("place", [["-n", 3], on_nodes("a,b,c")], ids=["here", "on three nodes"])
def test_mpirun_and_daemons_without_processes(app, stranger, place):
    def attempt(limit):
        return starling.run(*stranger(), "prlimit", f"--nproc={limit}", "mpirun", *place, app,
                            status=None)
    assert lines_of(first_success(attempt, range(1, 100), PROCESSES)) == greetings(3)


def test_dvm_and_submitter_without_processes(app, stranger):
    def attempt(limit):
        return starling.run(*stranger(), "prlimit", f"--nproc={limit}", "sh", "-c",
                            "exec orte-dvm --daemonize --report-uri -", status=None)
    started = first_success(attempt, range(1, 10), PROCESSES)
    user = started.args[:started.args.index("prlimit")]
    try:
        refusal = starling.run(*user, "orte-submit", "--oversubscribe", "-n", 20, app, status=1)
        assert "too many processes" in refusal.stderr
        for tool in ["orte-submit", "-n", 1, "true"], ["orte-submit", "--detach", "-n", 1, "true"]:
            result = starling.run(*user, "prlimit", "--nproc=1", *tool, status=None)
            assert result.returncode == 0 or re.search(PROCESSES, result.stderr), result
    finally:
        starling.run(*user, "orte-ctl", "halt")


def test_input_that_cannot_be_forwarded_is_not_taken_for_empty(stranger):
    def attempt(limit):
        return starling.run(*stranger(), "prlimit", f"--nproc={limit}", "mpirun", "--stdin", "all",
                            "-n", 2, "cat", input="words\n", status=None)
    assert first_success(attempt, range(1, 100), PROCESSES).stdout == "words\n" * 2
