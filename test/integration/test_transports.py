# SPDX-License-Identifier: BSD-3-Clause
"""The network transports on one machine, and TCP taking over from shared memory."""
import contextlib
import os
import socket
import struct

import pytest
from starling import STAGE, finish, mpi_program, mpirun, run, start

TCP = ["--mca", "btl", "tcp", "--mca", "btl_tcp_if_include", "127.0.0.1"]
GREETING = struct.Struct("=8sII16sQQQ")
CHALLENGE, PROOF, STRANGER = 0, 1, 4
needs_libfabric = pytest.mark.skipif(not any(STAGE.glob("**/mca_btl_ofi.so")),
                                     reason="built without libfabric")


@pytest.fixture
def scene(tmp_path):
    return lambda name: [mpi_program("integration/programs/network.c"), name, tmp_path]


def quietly(*arguments):
    result = mpirun(*arguments)
    assert result.stdout + result.stderr == ""


def ofi(provider):
    return ["--mca", "btl", "ofi", "--mca", "btl_ofi_provider", provider]


def test_a_job_on_one_node_opens_no_socket_and_loads_no_network_plugin(scene):
    assert mpirun("-n", 3, *scene("report")).stdout == "listeners 0 tcp 0 libfabric 0\n" * 3


def test_sends_need_no_call_by_the_peer_and_leave_without_a_later_call(scene):
    quietly("-n", 2, *TCP, *scene("take_turns"))


def test_ranks_that_call_each_other_at_once_keep_one_connection(scene):
    for ranks in 2, 2, 2, 16:
        quietly("-n", ranks, *TCP, *scene("cross"))


def test_a_peer_that_computes_is_not_taken_for_lost(scene):
    limits = ["--mca", "btl_tcp_silence_timeout", "1s"]
    quietly("-n", 2, *TCP, *limits, *scene("compute"))


@pytest.mark.parametrize("transport", [TCP, pytest.param(ofi("tcp"), marks=needs_libfabric)])
def test_nothing_is_lost_when_a_sender_exits_first(scene, transport):
    quietly("-n", 2, *transport, *scene("leave_early"))


def test_a_listener_without_descriptors_is_an_error_that_says_so(scene):
    result = mpirun("-n", 2, *TCP, *scene("exhaust_descriptors"), status=None)
    assert result.returncode != 0
    assert "cannot reach rank 0" in result.stderr and "too many open files" in result.stderr


def test_a_crash_is_reported_and_not_the_connections_that_it_breaks(scene):
    assert "lost" not in mpirun("-n", 3, *TCP, *scene("crash"), status=139).stderr


def answer_to(port, make_reply):
    """All that the listener says after its challenge, until it hangs up."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as caller:
        magic, version, kind, _, challenge, _, _ = GREETING.unpack(
            caller.recv(GREETING.size, socket.MSG_WAITALL))
        assert (magic, kind) == (b"Starling", CHALLENGE)
        with contextlib.suppress(ConnectionError):
            caller.sendall(make_reply(version, challenge))
            return caller.makefile("rb").read()
        return b""


def test_strangers_are_dropped_and_the_job_goes_on(scene, tmp_path):
    def proof(version, challenge):
        return GREETING.pack(b"Starling", version, PROOF, bytes(16), challenge, 0, 12345)

    job = start("mpirun", "-n", 2, *TCP, "--mca", "btl_base_verbose", 1, *scene("host_strangers"))
    with contextlib.ExitStack() as silent:
        try:
            port = int(job.stdout.readline())
            for _ in range(300):
                silent.enter_context(socket.create_connection(("127.0.0.1", port)))
            assert answer_to(port, lambda *_: b"GET / HTTP/1.0\r\n\r\n") == b""
            assert answer_to(port, lambda *_: b"\xff" * 1000000) == b""
            assert answer_to(port, lambda version, challenge: proof(77, challenge)) == b""
            assert GREETING.unpack(answer_to(port, proof))[2] == STRANGER
        finally:
            (tmp_path / "go").touch()
            log = finish(job).stderr
    assert "version 77" in log and "does not have this rank's key" in log


CONTAINERS = {
    "user": ["unshare", "--user"],
    "pid": ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"],
    "pid with the outer /proc": ["unshare", "--pid", "--fork"],
}


@pytest.mark.parametrize("outside", [0, 2])
@pytest.mark.parametrize("kind", CONTAINERS)
def test_tcp_takes_over_between_containers(scene, kind, outside):
    if run(*CONTAINERS[kind], "true", status=None).returncode:
        pytest.skip("cannot make such a namespace")
    plain = ["-n", outside, *scene("gather_first"), ":"] if outside else []
    quietly(*plain, "-n", 3, *CONTAINERS[kind], *scene("gather_first"))


@pytest.mark.parametrize("ranks", [["hide_early"] * 3, ["hide_late"] * 3,
                                   ["gather_first", "hide_early", "gather_first"]])
def test_tcp_takes_over_for_processes_that_are_not_dumpable(scene, ranks):
    without_privilege = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    words = [word for name in ranks for word in (":", "-n", 1, *without_privilege, *scene(name))]
    quietly(*words[1:])


@needs_libfabric
@pytest.mark.parametrize("provider", ["tcp", "net", "udp", "sockets"])
def test_software_providers_carry_messages(scene, provider):
    result = mpirun("-n", 3, *ofi(provider), *scene("gather_first"), status=None)
    if provider != "tcp" and "libfabric has no provider" in result.stderr:
        pytest.skip(f"this libfabric has no {provider} provider")
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


@needs_libfabric
def test_a_missing_provider_is_named(scene):
    result = mpirun("-n", 2, *ofi("pigeon"), *scene("report"), status=None)
    assert result.returncode != 0 and 'btl_ofi_provider="pigeon"' in result.stderr


@needs_libfabric
def test_libfabric_does_not_hide_a_crash(scene, tmp_path):
    mpirun("-n", 2, *ofi("tcp"), *scene("crash"), status=139)
    assert not any(tmp_path.glob("*.btr"))
