# SPDX-License-Identifier: BSD-3-Clause
"""Which node and which CPUs each rank gets, on invented machines and on this one."""
import os
import re
import shlex
import shutil
import socket

import pytest
from starling import mpirun, run

# CPUs 0-15 are package 0, each run of 8 is a NUMA domain, and each pair is a core.
MACHINE = ("--mca", "topo_synthetic", "pack:2 l3:1 numa:2 core:4 pu:2")
AFFINITY = "echo $OMPI_COMM_WORLD_RANK $(grep Cpus_allowed_list /proc/self/status)"


def plan(line, **options):
    return mpirun(*MACHINE, "--do-not-launch", *shlex.split(line), **options)


def placement(line, **options):
    """Each rank's node and CPUs, in the order of the ranks."""
    ranks, node = {}, None
    for row in plan(line, **options).stdout.splitlines():
        if row.startswith("  rank"):
            ranks[int(row.split()[1])] = node, "any" if "not bound" in row else row.split()[-1]
        else:
            node = row.split(": ")[0]
    return [ranks[rank] for rank in range(len(ranks))]


def nodes(line, **options):
    return "".join(node for node, _ in placement(line, **options))


def refusal(line, **options):
    result = plan(line, status=1, **options)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, text: (tmp_path / name).write_bytes(text.encode())


@pytest.mark.parametrize("line, expected", [
    ("-H a,b,a x", "aab"),
    ("-H a:2,b:3 -n 4 x", "aabb"),
    ("-H b:1,a:3 --map-by node x", "baaa"),
    ("-H a:3,b:3 --map-by node --rank-by slot -n 5 x", "aaabb"),
    ("-H a:3,b:3 --rank-by node -n 5 x", "ababa"),
    ("-H a,b -n 5 x", "aaabb"),
    ("-H a:1,b:2 --oversubscribe -n 7 x", "aaabbbb"),
    ("-H a:4,b:4,c:4 -N 2 x", "aabbcc"),
    ("-H a:4,b:4,c:4 -N 2 -n 3 x", "aab"),
    ("-H a:4,b:4 -N 2 --map-by node x", "abab"),
    ("-hosts a,b -ppn 2 -n 7 x", "aabbaab"),
    ("-H a:9,b:9 --pernode x", "ab"),
    ("-H a:9,b:9 --npersocket 1 x", "aabb"),
    ("-H a:9,b:9 --map-by package -n 4 x", "aaaa"),
    ("-H a:9,b:9 --map-by package:span -n 6 x", "aabbaa"),
    ("-H a:auto,b:auto --map-by slot:PE=8 x", "aabb"),
    ("-H a:16,b:16 --cpus-per-rank 8 -n 3 x", "aab"),
    ("-H b,a,b,c --map-by seq x", "babc"),
    ("-H b,a,b,c --map-by seq -n 1 x : -n 2 y", "bab"),
    ("-H a:2,b:2 -n 1 x : -n 3 y", "aabb"),
    ("-H a:2,b:2 -N 2 -n 1 x : y", "aabb"),
    ("-H b -n 2 x : -H a y", "bba"),
    ("-H localhost,a --nolocal x", "a"),
    ("-H A:1,a:1,me@b x", "AAb"),
    ("-H [fd00::1]:2 x", "fd00::1" * 2),
    ("-H w.1.test,w.2.test x", "w.1.testw.2.test"),
])
def test_ranks_go_to_nodes(line, expected):
    assert nodes(line) == expected


@pytest.mark.parametrize("line, expected", [
    ("-n 16", " ".join(f"{cpu}-{cpu + 1}" for cpu in range(0, 32, 2))),
    ("-n 1", "0-7"),
    ("-n 2", "0-7 16-23"),
    ("-n 8", "0-7 0-7 8-15 8-15 16-23 16-23 24-31 24-31"),
    ("-n 17", " ".join(["any"] * 17)),
    ("--use-hwthread-cpus", " ".join(map(str, range(32)))),
    ("-n 2 --bind-to none", "any any"),
    ("-n 3 --bind-to core", "0-1 2-3 4-5"),
    ("-n 2 --bind-to hwthread", "0 2"),
    ("-n 3 --map-by hwthread", "0 1 2"),
    ("-n 3 --bind-to socket", "0-15 16-31 0-15"),
    ("-n 3 --map-by L3", "0-15 16-31 0-15"),
    ("-n 2 --map-by core --bind-to numa", "0-7 0-7"),
    ("-n 4 --map-by package --bind-to core", "0-1 16-17 2-3 18-19"),
    ("-n 4 --map-by package --bind-to numa", "0-7 16-23 8-15 24-31"),
    ("-n 4 --map-by package --bind-to core --rank-by fill", "0-1 2-3 16-17 18-19"),
    ("-n 4 --map-by socket --bind-to core --rank-by core", "0-1 2-3 16-17 18-19"),
    ("--map-by ppr:2:package --bind-to core", "0-1 2-3 16-17 18-19"),
    ("--map-by ppr:2:package --bind-to core --rank-by package", "0-1 16-17 2-3 18-19"),
    ("--map-by ppr:1:numa", "0-7 8-15 16-23 24-31"),
    ("--map-by ppr:2:socket:PE=3", "0-5 6-11 16-21 22-27"),
    ("-N 3 --map-by numa --bind-to core", "0-1 8-9 16-17"),
    ("-n 2 --map-by core:pe=2", "0-3 4-7"),
    ("-n 2 --map-by slot:PE=2 --bind-to core", "0-3 4-7"),
    ("-n 2 --map-by numa:PE=3,HWTCPUS", "0-2 8-10"),
    ("-n 2 -bind-to core:2", "0-3 4-7"),
    ("--cpu-set 1,4-5", "2-3 8-9 10-11"),
    ("-n 3 --cpu-set 1,4", "2-3,8-9 2-3,8-9 2-3,8-9"),
    ("-n 2 --map-by pe-list=5,0-1:ordered", "10-11 0-1"),
    ("-n 3 --cpu-set 0-1 --bind-to core:overload-allowed", "0-1 2-3 0-1"),
    ("-n 2 --bind-to l2cache:if-supported", "any any"),
    ("-n 17 --map-by core", " ".join(["any"] * 17)),
    ("-n 2 --mca hwloc_base_binding_policy core", "0-1 2-3"),
    ("-n 2 --mca rmaps_base_mapping_policy ppr:1:package:PE=2 --bycore", "0-1 2-3"),
])
def test_ranks_are_bound(line, expected):
    assert " ".join(cpus for _, cpus in placement(line + " x")) == expected


@pytest.mark.parametrize("line, words", [
    ("-H a:2,b:1 -n 4 x", "4 ranks are to start on the nodes, but --host leaves 3 slots; start "
                          "fewer ranks, add slots or pass --oversubscribe"),
    ("-H a:2 -N 3 x", "3 ranks are to start on a, but --host leaves 2 slots"),
    ("-n 17 --nooversubscribe x", "--nooversubscribe leaves 16 slots"),
    ("-H a,b -N 2 -n 5 x", "2 on each node leaves room for 4"),
    ("-n 17 --bind-to core x", "--bind-to core:overload-allowed"),
    ("-n 3 --map-by slot:PE=6 x", "3 ranks with 6 cores each do not fit on its 16"),
    ("-n 1 --map-by numa:PE=5 x", "numa 0 has too few cores"),
    ("-n 1 --bind-to l2cache x", "has no l2cache"),
    ("-n 1 --cpu-set 0,16 x", "there is no core 16; the last allowed one is 15"),
    ("--nolocal x", "no node is left"),
    ("x : y", "no slot is left for y"),
    ("--map-by seq x", "needs --hostfile or --host"),
    ("--map-by sockt x", '"sockt" is not one of'),
    ("--map-by ppr:2 x", "ppr needs a count and an object"),
    ("--map-by core:PE=0 x", "PE must be a number"),
    ("--bind-to core:overlaod x", '"overlaod" is not one of'),
    ("--cpu-set 3-1 x", '"3-1" is not a list'),
    ("-H=-oProxyCommand x", "is not a host name"),
    ("-n 16777216 x : -n 1 y", "at most 16777216 ranks"),
])
def test_impossible_placement_is_refused(line, words):
    assert words in refusal(line)


def test_drawing_shows_packages_cores_and_threads():
    assert plan("-H a:2 --display allocation,map --map-by ppr:1:package:PE=2 x").stdout == (
        "a slots=2 # from --host\n"
        "a: 2 ranks (drawn as if it were like this machine)\n"
        "  rank 0 x bound to [BB/BB/../../../../../..][../../../../../../../..] cpus 0-3\n"
        "  rank 1 x bound to [../../../../../../../..][BB/BB/../../../../../..] cpus 16-19\n")


@pytest.mark.parametrize("machine, line, expected", [
    ("pack:2 [numa] [numa] core:2 pu:1", "--map-by ppr:1:numa", ["0-1", "2-3"]),
    ("pack:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)", "-n 2 --map-by package:PE=1", ["0,4", "2,6"]),
    ("pu:3", "--map-by package --bind-to core", ["0", "1", "2"]),
])
def test_unusual_machines(machine, line, expected):
    found = placement(f"--mca topo_synthetic '{machine}' {line} x")
    assert [cpus for _, cpus in found] == expected


def test_every_name_of_this_machine_is_one_node():
    host = socket.gethostname()
    assert nodes(f"-H localhost,{host},127.0.0.1,::1 x") == host * 4


def test_hostfile_slots_are_a_limit_only_where_stated(write):
    write("stated", "a slots=2 max_slots=3\nb:1\n")
    write("bare", "a\nb\nb\n")
    assert nodes("--hostfile stated x") == "aab"
    assert "hostfile stated leaves 3 slots" in refusal("--hostfile stated -n 4 x")
    assert "hostfile stated leaves" in refusal("--hostfile stated -n 2 x : -f stated -n 2 y")
    assert nodes("--hostfile stated --oversubscribe -n 7 x") == "aaabbbb"
    assert nodes("-f stated --mca rmaps_base_oversubscribe 1 -n 4 x") == "aaab"
    open_mpi_5 = {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
    assert nodes("-f stated --map-by node -n 4 x", env=open_mpi_5) == "abaa"
    assert "raise max_slots" in refusal("--hostfile stated -H a --oversubscribe -n 4 x")
    assert nodes("-machinefile bare x") == "a" * 16 + "bb"
    assert nodes("--default-hostfile bare -n 20 x") == "a" * 17 + "bbb"


def test_host_narrows_a_hostfile(write):
    write("hosts", "a slots=2\nb slots=2\nc slots=2\nd slots=0\n")
    assert nodes("-f hosts -H c,a x") == "ca"
    assert nodes("-f hosts -H ^b x") == "aacc"
    assert nodes("-f hosts -H +n1:2 x") == "bb"
    assert nodes("-f hosts -n 1 x : -H +e:1 y") == "abb"
    assert "z is not among" in refusal("-f hosts -H z x")
    assert "no node is left" in refusal("-f hosts -H ^a,^b,^c x")
    kept = plan("-f hosts --display-allocation -H c x : -f hosts -H ^b,^c y").stdout
    assert [row.split()[0] for row in kept.splitlines()] == ["a", "c"]


def test_rankfile_places_and_binds(write):
    write("ranks", "rank 1=a slot=1:0-1\nrank 0=b slot=3,5\nrank 2=a slot=0:7;1:7\nrank 3=b\n")
    expected = [("b", "6-7,10-11"), ("a", "16-19"), ("a", "14-15,30-31"), ("b", "any")]
    assert placement("--rankfile ranks x") == expected
    assert placement("--map-by rankfile:file=ranks -n 1 x : -n 2 y") == expected[:3]
    assert "ranks has no line for rank 4" in refusal("-rf ranks -n 5 x")
    assert "ranks, rank 0: b is not among" in refusal("-rf ranks -H a x")


def test_impossible_slot_stops_every_rank(write):
    write("ranks", "rank 0=localhost slot=0\nrank 1=localhost slot=0:9999\n")
    result = mpirun("-rf", "ranks", "touch", "started", status=1)
    assert "ranks, rank 1, slot=0:9999: there is no core 9999" in result.stderr
    assert not os.path.exists("started")


FILES = {
    "--hostfile f x": "w.1.test slots=2\nw.2.test slots=1 max_slots=4\n",
    "--rankfile f x": "rank 0=b slot=1:2\nrank 1=a slot=0-1\n",
    "--app f": "-H a -n 2 x\n-H b -n 1 y\n",
}
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "blanks": lambda text: "\n" + text.replace("\n", "  \n\n  "),
    "comments": lambda text: "# one\n// two\n" + text.replace("\n", " # three\n"),
    "spaced": lambda text: text.replace("=", " = "),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("line", FILES)
def test_files_as_people_save_them_read_like_clean_ones(write, line):
    write("f", FILES[line])
    clean = plan(line).stdout
    assert "rank 1" in clean
    for name, save in SAVED.items():
        write("f", save(FILES[line]))
        assert plan(line).stdout == clean, name


@pytest.mark.parametrize("line, text, words", [
    ("-f f x", "a\n\nb slot=2\n", 'f:3: unexpected "slot"'),
    ("-f f x", "/* a\nb */ c slots=two\n", 'f:2: slots must be a number from 0 to'),
    ("-f f x", "a 4\n", 'f:1: unexpected "4"'),
    ("-f f x", "a,b\n", 'f:1: "a,b" is not a host name'),
    ("-f f x", "a slots=4 max_slots=2\n", "f:1: a has slots=4"),
    ("-f f x", "# nothing\n", "f lists no hosts"),
    ("-f f x", "a\n/* b\nc\n", "has no end"),
    ("-f g x", "", "cannot read g"),
    ("-rf f x", "rank 0=a slot=0\nrank 1=a slot=1-\n", 'f:2: "slot=1-"'),
    ("-rf f x", "rank 0=a slot=0\nrank 0=a slot=1\n", "f:2: rank 0 is given twice"),
    ("-rf f x", "rank 0=a slot=0\nrank 2=a slot=1\n", "no rank 1"),
    ("-rf f x", "rnak 0=a slot=0\n", 'f:1: unexpected "rnak"'),
    ("--app f", "-n 1 x\n--wdri /tmp y\n", "f:2: unknown option --wdri"),
    ("--app f", "-n 2\nx\n", "f:1: no program follows"),
    ("--app f", "--app f\n", "f:1: an appfile cannot name another"),
])
def test_bad_line_is_named(write, line, text, words):
    write("f", text)
    assert words in refusal(line)


def slurm(names, slots):
    return {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": names, "SLURM_TASKS_PER_NODE": slots}


def test_slurm_allocation_gives_nodes_and_slots():
    env = slurm("[1-3],d", "2(x2),1,3")
    assert nodes("x", env=env) == "11223ddd"
    assert nodes("-H d,2:1 -n 4 x", env=env) == "ddd2"
    assert nodes("x", env={**slurm("a,b", "1,1"), "SLURMD_NODENAME": "b"}) == (
        "a" + socket.gethostname())
    in_step = {"SLURM_STEP_NODELIST": "a", "SLURM_JOB_CPUS_PER_NODE": "2,1"}
    assert nodes("x", env={**slurm("a,b", "1"), **in_step}) == "aab"
    assert "the Slurm allocation leaves 8 slots" in refusal("-n 9 x", env=env)
    assert "e is not among" in refusal("-H e x", env=env)


@pytest.mark.skipif(not shutil.which("scontrol"), reason="needs Slurm's scontrol")
@pytest.mark.parametrize("names", [
    "a[01-03,07],b5", "rack[0-1]_blade[08-11]", "n[8-11],n[098-101]", "c[1,3]-[2-3]",
    "gpu-a100-[0009-0010],login.site.test",
])
def test_slurm_node_lists_expand_as_scontrol_does(write, names):
    write("slurm.conf", "ClusterName=x\nSlurmctldHost=localhost\n")
    expected = run("scontrol", "show", "hostnames", names,
                   env={"SLURM_CONF": os.path.abspath("slurm.conf")}).stdout.split()
    found = placement("x", env=slurm(names, f"1(x{len(expected)})"))
    assert [node for node, _ in found] == expected


@pytest.mark.parametrize("names, slots, words", [
    ("a[1-", "1", "SLURM_JOB_NODELIST=a[1-: a range is not valid"),
    ("a[3-1]", "1", "a range is not valid"),
    ("a[1-2]", "1(x3)", "SLURM_TASKS_PER_NODE=1(x3) does not give a count for each of the 2"),
    ("a[1-2]", "1", "does not give a count"),
])
def test_bad_slurm_variables_are_named(names, slots, words):
    assert words in refusal("x", env=slurm(names, slots))


def test_pbs_node_file_has_a_line_for_each_slot(write):
    write("nodes", "b\na\nb\n")
    assert nodes("x", env={"PBS_NODEFILE": "nodes"}) == "bba"
    assert nodes("-machinefile nodes x", env={"PBS_NODEFILE": "nodes"}) == "bba"
    assert "the PBS allocation leaves 3" in refusal("-n 4 x", env={"PBS_NODEFILE": "nodes"})


def affinities(*arguments, prefix=()):
    result = run(*prefix, "mpirun", *arguments, "sh", "-c", AFFINITY)
    rows = sorted((int(row.split()[0]), row.split()[-1]) for row in result.stdout.splitlines())
    return [cpus for _, cpus in rows], result.stderr


def test_ranks_really_run_where_the_report_says():
    found, report = affinities("--report-bindings")
    assert found == re.findall(r"\] rank \d+ bound to \S+ cpus (\S+)", report)
    assert len(set(found)) == len(found)


def test_more_ranks_than_cores_run_unbound_and_in_silence():
    own = run("sh", "-c", AFFINITY).stdout.split()[-1]
    count = len(os.sched_getaffinity(0)) + 6
    assert affinities("-n", count) == ([own] * count, "")
    assert affinities("--allow-run-as-root", "--oversubscribe", "-n", count) == ([own] * count, "")


def test_inherited_mask_is_the_limit():
    last = str(max(os.sched_getaffinity(0)))
    for arguments, count in ([], 1), (["-n", "2"], 2), (["--bind-to", "package"], 1):
        assert affinities(*arguments, prefix=("taskset", "-c", last))[0] == [last] * count
