# SPDX-License-Identifier: BSD-3-Clause
"""The launcher's limits in docs/limits.md. Each command has a cap on its memory and on its CPU
time, which does not depend on the machine's load.
"""
import os

import pytest
from starling import run

pytestmark = pytest.mark.unsanitized("the address space is capped")
MIB = 1 << 20
MACHINE = ["--mca", "topo_synthetic", "pack:2 core:4 pu:1"]


@pytest.fixture
def capped(tmp_path):
    def mpirun(*arguments, file="", mebibytes=64, **options):
        (tmp_path / "file").write_text(file)
        return run("prlimit", f"--as={mebibytes * MIB}", "--cpu=20", f"--stack={8 * MIB}:",
                   "mpirun", *arguments, cwd=tmp_path, **options)
    return mpirun


def lines(pattern, count):
    return "".join(pattern.format(number) + "\n" for number in range(count))


def slurm(nodes, slots="1"):
    return {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": nodes, "SLURM_TASKS_PER_NODE": slots}


@pytest.mark.parametrize("arguments, file, refusal", [
    ("-n 2000000000 true", "", "from 1 to 16777216"),
    ("-n 16777216 true : -n 1 true", "", "at most 16777216 ranks"),
    ("-H a:16777216,b:16777216 --do-not-launch true", "", "at most 16777216 ranks"),
    ("-n 16777216 --bind-to core:overload-allowed true", "", "at most 65536 ranks on one node"),
    ("-n 65537 --do-not-launch true", "", "at most 65536 ranks on one node"),
    ("--map-by slot:PE=65536 true", "", "from 1 to 65535"),
    ("--cpu-list 0-4000000000 true", "", "there is no core 4000000000"),
    ("--hostfile file true", "a slots=2147483648", "file:1: slots must be a number from 0 to"),
    ("--hostfile file true", "a" * 256, "is not a host name"),
    ("--rankfile file true", "rank 16777216=a", "from 0 to 16777215"),
    ("--rankfile file true", "rank 16777215=a", "but no rank 0"),
    ("--app file", "--app file", "an appfile cannot name another"),
    ("--app file", "a\n" * 65537, "file:65537: a job can have at most 65536 programs"),
    ("--app file --host " + "a," * 4096 + "a", "a\n" * 4096, "times the hosts that they share"),
    ("--tune file true", "--tune file", "expected '--mca NAME VALUE'"),
    ("--tune file true", "a" * 256 + "=1", "is longer than 255 bytes"),
    ("--tune file true", lines("pml_{}=1", 10001), "at most 10000 parameters"),
], ids=lambda text: text[:30])
def test_input_past_a_limit_is_refused(capped, arguments, file, refusal):
    assert refusal in capped(*arguments.split(), file=file, status=1).stderr


@pytest.mark.parametrize("nodes", ["node[0-999999999]", "r[0-999]c[0-999]n[0-999]"])
def test_a_slurm_list_is_counted_before_it_takes_memory(capped, nodes):
    assert "over 1048576 nodes" in capped("true", env=slurm(nodes), status=1).stderr


def test_a_hostfile_with_too_many_nodes_is_refused(capped):
    result = capped("--hostfile", "file", "true", file=lines("n{}", MIB + 1), mebibytes=512,
                    status=1)
    assert "at most 1048576 nodes" in result.stderr


@pytest.mark.parametrize("option", ["--hostfile", "--rankfile", "--app", "--tune"])
def test_an_endless_line_is_refused(option):
    script = f"tr '\\0' a </dev/zero | prlimit --as={64 * MIB} mpirun {option} /dev/stdin $0"
    refusal = run("sh", "-c", script, "" if option == "--app" else "true", status=1).stderr
    assert "/dev/stdin:1: the line is longer than 1048576 bytes" in refusal


def test_a_huge_file_is_refused_unread(capped, tmp_path):
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 256 * MIB + 1)
    assert "huge is larger than 256 MiB" in capped("--hostfile", "huge", "true", status=1).stderr


def test_an_endless_file_is_refused():
    script = f"yes '#{'.' * 9999}' | prlimit --as={64 * MIB} mpirun --hostfile /dev/stdin true"
    assert "larger than 256 MiB" in run("sh", "-c", script, status=1).stderr


def test_what_the_kernel_cannot_pass_to_a_program_is_refused(capped):
    result = capped("--app", "file", file="-n 1 true " + "a" * (MIB - 20), status=126)
    assert "Argument list too long" in result.stderr


def test_a_gigabyte_without_a_newline_passes_through():
    script = (f"prlimit --as={256 * MIB} mpirun -n 1 head -c {1024 * MIB} /dev/zero | wc -c")
    assert run("sh", "-c", script, limit=110).stdout == f"{1024 * MIB}\n"


def last_rank(result):
    return int(result.stdout.splitlines()[-1].split()[1])


def test_many_nodes_take_little(capped):
    result = capped(*MACHINE, "--do-not-launch", "-n", 100, "true",
                    env=slurm("node[1-100000]", "128(x100000)"))
    assert last_rank(result) == 99


def test_a_long_rankfile_that_deals_in_turn_takes_little(capped):
    file = "".join(f"rank {rank}=node{rank % 2000} slot=1:0-3\n" for rank in range(100000))
    assert last_rank(capped(*MACHINE, "--do-not-launch", "--rankfile", "file", "true",
                            file=file)) == 99999


def test_many_programs_take_little(capped):
    assert last_rank(capped("--do-not-launch", "--app", "file", file="-n 1 a\n" * 65536)) == 65535


def test_many_arguments_and_variables_arrive(capped):
    variables = {f"V{number}": "" for number in range(20000)}
    result = capped("-n", 1, "sh", "-c", "echo $# ${V19999+set}", "sh", *["a"] * 100000,
                    env=variables, mebibytes=256)
    assert result.stdout == "100000 set\n"


def test_a_line_full_of_words_takes_little(capped):
    assert last_rank(capped("--do-not-launch", "--app", "file", file="-n 1" + " a" * 500000)) == 0
