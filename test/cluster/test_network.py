# SPDX-License-Identifier: BSD-3-Clause
"""Awkward logins, misleading interfaces, firewalls and nodes that go silent."""
import shutil
import signal

import pytest
from starling import STAGE, finish
from testbed import cluster_of, wait_until

ALL = ("-H", "node1,node2,node3")
RESULT = "size 3 sum 3 nodes 3\n"
OURS = ("mpirun", "orted", "across")
IMPATIENT = ("--mca", "rml_tcp_heartbeat_timeout", "3s")
PORTS = ("--mca", "btl_tcp_port_min_v4", "7000", "--mca", "btl_tcp_port_range_v4", "20")


@pytest.fixture
def own():
    """Three nodes whose network and logins the test may change."""
    with cluster_of(3) as nodes:
        yield nodes


def ip(nodes, node, *commands):
    nodes.run("ip", "-batch", "-", node=node, input="\n".join(commands) + "\n")


def add_dead_end(nodes, node, name, address):
    """An interface that is up and swallows all that is sent through it."""
    ip(nodes, node, f"link add {name} arp off type veth peer name {name}-end",
       f"addr add {address} dev {name}", f"link set {name} up", f"link set {name}-end up")


def sleeping_job(nodes, across, *options):
    job = nodes.start("mpirun", *ALL, *options, across, "sleep")
    assert job.stdout.readline() == RESULT
    return job


def connections(nodes, node):
    """(own address, own port, peer's port) of our processes' TCP connections."""
    rows = [row.split() for row in nodes.run("ss", "-Htnp", node=node).stdout.splitlines()]
    return [(own.rpartition(":")[0], int(own.rpartition(":")[2]), int(peer.rpartition(":")[2]))
            for *_, own, peer, users in rows if any(f'"{name}"' in users for name in OURS)]


@pytest.mark.parametrize("settings, started_from", [
    (["--mca", "plm_base_radix", "1"], ["10.77.0.1", "10.77.0.2"]),
    (["--mca", "plm_base_radix", "1", "--mca", "plm_rsh_no_tree_spawn", "1"], ["10.77.0.1"] * 2),
])
def test_daemons_start_each_other_along_the_tree(cluster, settings, started_from):
    result = cluster.mpirun("-H", "node2,node3", "-l", *settings, "printenv", "SSH_CLIENT")
    assert [line.split()[1] for line in sorted(result.stdout.splitlines())] == started_from


def test_login_with_a_banner_and_a_bare_path(own, across):
    (own.root / "run/testbed/home/.bashrc").write_text(
        "echo Welcome; printf 'no newline'; PATH=/nowhere\n")
    assert own.run("ssh", "node2", ":").stdout.startswith("Welcome")
    assert RESULT in own.mpirun(*ALL, across).stdout


def test_prefix_with_a_space_and_a_quote(cluster, tmp_path):
    moved = shutil.copytree(STAGE, tmp_path / "Bo's MPI", symlinks=True)
    parent = "readlink /proc/$PPID/exe"
    assert cluster.run(moved / "bin/mpirun", "-H", "node2", "sh", "-c", parent).stdout == (
        f"{moved}/bin/orted\n")
    assert cluster.mpirun("--prefix", moved, "-H", "node2", "sh", "-c", parent).stdout == (
        f"{moved}/bin/orted\n")


def test_hostfile_gives_ssh_its_port_and_user(own, tmp_path):
    own.run("/usr/sbin/sshd", "-p", 2222, "-o", "PidFile=none", node="node2")
    (tmp_path / "hosts").write_text("root@node2 slots=1 port=2222\n")
    wait_until(lambda: ":2222" in own.run("ss", "-Htln", node="node2").stdout)
    result = own.mpirun("-f", tmp_path / "hosts", "printenv", "SSH_CONNECTION")
    assert result.stdout.split()[-1] == "2222"


@pytest.mark.parametrize("options, words", [
    (["-H", "node2,node99"], ["node99", "ssh", "255", "Could not resolve hostname"]),
    (["-H", "node2,stranger@node3"], ["node3", "ssh", "255", "Permission denied"]),
    (["-H", "node2", "--prefix", "/nowhere"], ["node2", "/nowhere/bin/orted", "127"]),
    (["-H", "node2", "--launcher-exec", "no-such-agent"], ["no-such-agent"]),
])
def test_failed_start_is_explained(cluster, options, words):
    result = cluster.mpirun(*options, "echo", "started", status=None, limit=30)
    assert result.returncode and result.stdout == ""
    assert [word for word in words if word not in result.stderr] == [], result.stderr
    wait_until(lambda: not cluster.processes(*OURS))


def test_working_address_is_found_among_misleading_ones(own, across):
    for number, node in enumerate(own.nodes, 1):
        add_dead_end(own, node, "docker0", "172.17.0.1/16")
        add_dead_end(own, node, "dead0", f"10.1.0.{number}/24")
    result = own.mpirun("-H", "node1:2,node2:2,node3:2", across, limit=30)
    assert (result.stdout, result.stderr) == ("size 6 sum 15 nodes 3\n", "")


def test_one_setting_each_chooses_the_network_and_the_ports(own, across):
    for number, node in enumerate(own.nodes, 1):
        ip(own, node, f"addr add 10.88.0.{number}/24 dev eth0")
    job = sleeping_job(own, across, "--mca", "btl_tcp_if_include", "10.88.0.0/24",
                       *PORTS)
    for number, node in enumerate(own.nodes, 1):
        found = connections(own, node)
        assert len(found) >= 2
        for address, *ports in found:
            assert address.strip("[]").endswith(f"10.88.0.{number}")
            assert any(7000 <= port < 7020 for port in ports)
    own.kill(own.processes("mpirun")[0], signal.SIGTERM)
    finish(job, None)


@pytest.mark.parametrize("families", ["4", "6", "46"])
def test_either_address_family_or_both(across, families):
    with cluster_of(3, "--ip", families) as nodes:
        result = nodes.mpirun(*ALL, across)
        assert (result.stdout, result.stderr) == (RESULT, "")


def test_firewall_on_the_way_back_is_named(own):
    add_dead_end(own, "node2", "wall", "10.1.0.2/24")
    ip(own, "node2", "route add default dev wall table 9",
       "rule add priority 1 ipproto tcp sport 22 lookup main",
       "rule add priority 2 ipproto tcp lookup 9")
    result = own.mpirun("-H", "node2,node3", *PORTS,
                        "echo", "started", status=None, limit=40)
    assert result.returncode and result.stdout == ""
    assert all(word in result.stderr for word in ("node2", "10.77.0.1", "70")), result.stderr
    wait_until(lambda: not own.processes(*OURS))


def test_cut_off_node_ends_the_job_on_both_sides_and_below_it(own, across):
    job = sleeping_job(own, across, *IMPATIENT, "--mca", "plm_base_radix", 1)
    own.cut("node2")
    result = finish(job, None, limit=30)
    assert result.returncode and "node2" in result.stderr
    wait_until(lambda: not own.processes(*OURS))


def test_busy_node_is_not_taken_for_a_dead_one(cluster):
    result = cluster.mpirun("-H", "node2:2", *IMPATIENT, "sh", "-c",
                            "timeout 4 sh -c 'while :; do :; done'; echo done")
    assert (result.stdout, result.stderr) == ("done\n" * 2, "")
