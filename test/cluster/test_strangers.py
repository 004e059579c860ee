# SPDX-License-Identifier: BSD-3-Clause
"""Whoever connects to a job's sockets without belonging to it is dropped, and the job goes on."""
import contextlib
import os
import random
import re
import socket
import ssl
import struct
import subprocess
from pathlib import Path

import pytest
from launching import lines_of, on_nodes, running
from starling import finish, mpirun


class Job:
    """mpirun and two daemons on loopback. Rank 0 waits for a line, which ends the job."""

    def __init__(self, process, uri):
        self.process = process
        self.local = "\0" + uri.partition("unix://")[2]
        ours = {os.readlink(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir()}
        rows = [line.split() for path in Path(f"/proc/{process.pid}/net").glob("tcp*")
                for line in path.read_text().splitlines()]
        [self.port] = [int(row[1].rpartition(":")[2], 16) for row in rows
                       if row[3] == "0A" and f"socket:[{row[9]}]" in ours]

    def connect(self, kind, address="127.0.0.1"):
        link = socket.socket(socket.AF_UNIX if kind == "unix" else socket.AF_INET)
        link.settimeout(30)
        link.connect(self.local if kind == "unix" else (address, self.port))
        return link

    def kilobytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])


@pytest.fixture
def job():
    with running(2, "--report-uri", "-", "--mca", "btl_tcp_if_include", "127.0.0.1",
                 *on_nodes("a,b"), "sh", "-c", '[ $OMPI_COMM_WORLD_RANK = 1 ] && echo up; cat',
                 stdin=subprocess.PIPE) as (process, lines):
        yield Job(process, lines[0])
        result = finish(process, input="undisturbed\n")
        assert (lines_of(result), result.stderr) == (["undisturbed"], "")


def read_to_the_end(link):
    heard = b""
    with link, contextlib.suppress(ConnectionResetError):
        while more := link.recv(4096):
            heard += more
    return heard


def greeting(text, size=None):
    return bytes(32) + struct.pack(">III", 0, 0, size or len(text)) + text


@pytest.mark.parametrize("kind", ["tcp", "unix"])
def test_rubbish_is_dropped(job, kind):
    samples = [b"GET / HTTP/1.0\r\n\r\n".ljust(64), greeting(b"", 2**32 - 1), greeting(b"x" * 999),
               *(random.Random(seed).randbytes(20000) for seed in range(20))]
    for sample in samples:
        link = job.connect(kind)
        with contextlib.suppress(ConnectionError):
            link.sendall(sample)
        assert b"Starling" not in read_to_the_end(link)


def test_tls_without_the_key_is_refused(job):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with job.connect("tcp") as link, pytest.raises((ssl.SSLError, ConnectionError)):
        context.wrap_socket(link)


@pytest.mark.unsanitized("measures memory")
def test_silent_callers_get_a_bounded_number_of_places(job):
    before = job.kilobytes()
    with contextlib.ExitStack() as stack:
        links = [stack.enter_context(job.connect("tcp")) for _ in range(700)]
        assert not any(map(read_to_the_end, links[:400]))
        assert len(os.listdir(f"/proc/{job.process.pid}/fd")) < 400
        assert job.kilobytes() - before < 30000


def test_address_that_was_not_chosen_is_not_served(job):
    assert read_to_the_end(job.connect("tcp", "127.0.0.2")) == b""


def test_tool_of_another_version_is_told_both(job):
    with job.connect("unix") as link:
        link.sendall(greeting(b"Starling MPI 99.0"))
        assert re.search(rb"versions differ: Starling MPI 99.0 .* Starling MPI \d", link.recv(4096))


@contextlib.contextmanager
def another_user():
    if os.geteuid():
        pytest.skip("needs root, to act as another user")
    os.seteuid(65534)
    try:
        yield
    finally:
        os.seteuid(0)


def test_another_user_at_the_pmix_port_starts_no_server_and_ends_no_job():
    """Without a temporary directory, the server could not start."""
    with running(1, "-n", 1, "sh", "-c", "echo $PMIX_SERVER_URI4; cat", stdin=subprocess.PIPE,
                 env={"TMPDIR": "/no/such/folder"}) as (process, lines):
        with another_user():
            link = socket.create_connection(("127.0.0.1", int(lines[0].rpartition(":")[2])), 30)
        assert read_to_the_end(link) == b""
        result = finish(process, input="undisturbed\n")
        assert (result.stdout, result.stderr) == ("undisturbed\n", "")


def test_another_user_hears_nothing(job):
    with another_user():
        link = job.connect("unix")
    with contextlib.suppress(ConnectionError):
        link.sendall(greeting(b"Starling MPI 99.0"))
    assert read_to_the_end(link) == b""


def test_daemon_of_another_version_is_named(tmp_path):
    agent = tmp_path / "agent"
    agent.write_text('#!/bin/sh\nshift\nsed "1s/ [^ ]* / 99.0 /" | eval "$*"\n')
    agent.chmod(0o755)
    report = mpirun("--mca", "plm_rsh_agent", agent, "--host", "far", "true", status=1).stderr
    assert re.search(r"daemon on far.*versions differ: .* \d+\.\d+.* 99\.0", report, re.DOTALL)
