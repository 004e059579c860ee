# SPDX-License-Identifier: BSD-3-Clause
"""mpirun's options, its help texts and its refusals."""
import os
import shlex
import shutil

import pytest
from starling import STAGE, finish, mpirun, run, start

SHOW = "sh -c 'echo $OMPI_COMM_WORLD_RANK:$A:$B'"


def lines(line, **options):
    result = mpirun(*shlex.split(line), **options)
    assert result.stderr == ""
    return sorted(result.stdout.splitlines())


@pytest.mark.parametrize("flag", ["-n 3", "-np 3", "--np 3", "--n=3", "-c 3", "-NP 3", "-N 3",
                                  "-np3", "-ppn 3", "-host localhost:3", "--map_by=ppr:3:node"])
def test_spellings_of_a_count(flag):
    assert lines(f"{flag} echo x") == ["x"] * 3


@pytest.mark.parametrize("line, expected", [
    (f"-n 1 -x A=1 {SHOW} : -n 2 -x B=a=b {SHOW}", ["0:1:b", "1::a=b", "2::a=b"]),
    (f"-genv A 1 -n 1 {SHOW} : -n 1 -env A=2 -env B '' {SHOW}", ["0:1:b", "1:2:"]),
    (f"-n 1 {SHOW} : -genv A=1 -n 1 {SHOW}", ["0:1:b", "1:1:b"]),
    (f"-n 1 -x A=1 -x A=2 -x UNSET {SHOW}", ["0:2:b"]),
    (f"-n 1 --mca mca_base_env_list 'A=1;B=2' -x B=3 {SHOW}", ["0:1:3"]),
    (f"-n 1 -genvlist PATH,A {SHOW}", ["0::"]),
    (f"-n 1 -genvnone -x 'B*' -x PATH {SHOW}", ["0::b"]),
])
def test_variables_reach_their_programs(line, expected):
    assert lines(line, env={"A": "", "B": "b"}) == expected


def test_arguments_after_the_program_are_its_own():
    words = ["", "a b", "-n", "--", "--mca", "x", "'\"\n", "--help", "::"]
    result = mpirun("-n", 1, "--", "printf", "[%s]", *words)
    assert result.stdout == "".join(f"[{word}]" for word in words)


def test_wdir_and_path_belong_to_one_program(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/where").symlink_to(shutil.which("pwd"))
    found = lines(f"-n 1 -wdir in pwd : -n 1 --path /none:{tmp_path}/in where", cwd=tmp_path)
    assert found == [str(tmp_path), str(tmp_path / "in")]


def test_appfile_takes_defaults_from_the_command_line(tmp_path):
    (tmp_path / "apps").write_text(f"-genv B 2\n-n 2 {SHOW}\n-x A='x y' {SHOW} :\n")
    assert lines("-n 1 -x A=1 --app apps", cwd=tmp_path) == ["0:1:2", "1:1:2", "2:x y:2"]


def test_tune_file_gives_way_to_the_command_line(tmp_path):
    (tmp_path / "tune").write_text("-x A=1 --mca pml ucx\r\n-mca mtl ^ofi\r\n")
    assert lines("-n 1 --mca pml ob1 --tune tune sh -c 'echo $A $OMPI_MCA_pml $OMPI_MCA_mtl'",
                 cwd=tmp_path) == ["1 ob1 ^ofi"]


def test_common_open_mpi_settings_are_quiet_and_reach_the_ranks():
    settings = {
        "btl": "self,vader,tcp", "pml": "ob1", "rmaps_base_oversubscribe": "yes", "mtl": "^ofi",
        "btl_vader_single_copy_mechanism": "none", "plm": "isolated", "coll_hcoll_enable": "0",
        "rmaps_default_mapping_policy": ":oversubscribe", "mpi_yield_when_idle": "1",
        "hwloc_base_binding_policy": "none", "btl_tcp_if_exclude": "lo,docker0",
        "plm_ssh_agent": "false", "osc": "^ucx,pt2pt", "orte_base_help_aggregate": "0",
    }
    flags = " ".join(f"-mca {name} {value}" for name, value in settings.items())
    assert {f"OMPI_MCA_{name}={value}" for name, value in settings.items()} <= set(
        lines(f"-n 1 {flags} env"))


def test_horovods_command_line_works():
    assert "Open MPI" in mpirun("--version").stdout
    found = lines("--allow-run-as-root --tag-output -np 2 -H localhost:2 -bind-to none -map-by "
                  "slot -mca pml ob1 -mca btl ^openib -x PATH echo x")
    assert [line.split(",")[1] for line in found] == ["0]<stdout>:x", "1]<stdout>:x"]


@pytest.mark.parametrize("command", ["mpirun", "mpiexec", "orterun"])
def test_version_names_the_product(command):
    assert "(Starling MPI)" in run(command, "-V").stdout


def test_misspelt_parameter_gets_one_warning_and_still_reaches_the_ranks():
    name = "rmaps_base_oversubcribe"
    result = mpirun("-n", 2, "--mca", name, "1", "printenv", f"OMPI_MCA_{name}")
    assert result.stdout == "1\n1\n"
    assert result.stderr == (f"mpirun: unknown parameter {name} (from command line); "
                             "did you mean rmaps_base_oversubscribe?\n")


@pytest.mark.parametrize("line, words", [
    ("--hostfiel f x", "unknown option --hostfiel; did you mean --hostfile?"),
    ("-oversubscibe x", "did you mean --oversubscribe?"),
    ("--zzzzzzzz x", "unknown option --zzzzzzzz; see mpirun --help"),
    ("", "no program to run"),
    ("-n", "-n: it needs N after it"),
    ("-n x", 'not "x"'),
    ("-n4x x", 'not "4x"'),
    ("\u2013np 4 x", "starts with a typographic dash"),
    ("-n 0 x", "from 1 to"),
    ("-n 99999999999 x", "from 1 to 16777216"),
    ("--mca btl", "it needs KEY VALUE"),
    ("--tag-output=no x", "it takes no value"),
    ("-n 1 x :", "needs a program on each side"),
    ("-n 1 : x", "needs a program on each side"),
    ("-n 1 x : -n 2", "no program follows"),
    ("--stdin some x", "is not a rank, all or none"),
    ("--stdin 2 -n 2 x", "--stdin names rank 2"),
    ("--wait-for-debugger=2-3 -n 2 x", "--wait-for-debugger names rank 3"),
    ("--timeout soon x", "soon"),
    ("--output tag,colour x", '"colour" is not one of its words'),
    ("--xterm 0 x", "--xterm is not supported: run xterm -e"),
    ("--daemonize x", "is an option of orte-dvm"),
    ("--pid 1 --report-uri - x", "give --report-pid and --report-uri to orte-dvm"),
    ("--detach x", "--detach needs a DVM"),
    ("--mca hwloc_base_binding_policy cor3 x", "hwloc_base_binding_policy=cor3 (from"),
])
def test_bad_command_line_gets_one_message(line, words):
    result = mpirun(*shlex.split(line), status=1)
    assert words in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""


def test_pid_is_reported_before_the_ranks_start(tmp_path):
    process = start("mpirun", "--report-pid", "pid", "-n", 1, "cat", "pid", cwd=tmp_path)
    assert finish(process).stdout == f"{process.pid}\n"
    assert os.listdir(tmp_path) == ["pid"]


def test_help_and_manual_page_list_every_option():
    names = [line.split()[0] for line in mpirun("--help=words").stdout.splitlines()]
    text = mpirun("--help").stdout
    page = (STAGE / "share/man/man1/mpirun.1").read_text().replace("\\-", "-")
    assert len(names) == len(set(names)) > 100
    assert [name for name in names if name not in text or name not in page] == []
    assert max(map(len, text.splitlines())) <= 100
