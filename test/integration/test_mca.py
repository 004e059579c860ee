# SPDX-License-Identifier: BSD-3-Clause
"""Selection of components, broken plugins, and where parameters get their values."""
import json
import os
import shutil

import pytest

from starling import SOURCE, STAGE, internal_program, run


def build_plugin(folder, name, priority, *macros):
    path = folder / f"mca_demo_{name}.so"
    run("cc", "-shared", "-fPIC", f"-I{STAGE}/include/starling", f"-DNAME={name}",
        f"-DPRIORITY={priority}", *(f"-D{macro}" for macro in macros), "-o", path,
        SOURCE / "test/integration/programs/demo_component.c")
    return path


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    build_plugin(folder, "low", 10)
    build_plugin(folder, "high", 20)
    build_plugin(folder, "rare_one", 30, f'TRIGGERS="DEMO_RARE,{folder}/device*"')
    return folder


@pytest.fixture
def demo(plugins, tmp_path):
    def call(*arguments, status=0, env=None, **settings):
        settings = {"mca_base_component_path": f"{tmp_path}:{plugins}", **settings}
        variables = {f"OMPI_MCA_{name}": value for name, value in settings.items()}
        return run(internal_program("integration/programs/demo_framework.c"), *arguments,
                   status=status, env={"HOME": str(tmp_path), **variables, **(env or {})})
    return call


@pytest.fixture
def user_file(tmp_path):
    (tmp_path / ".openmpi").mkdir()
    return tmp_path / ".openmpi/mca-params.conf"


def selected(result):
    return result.stdout.split("\n")[0].split()


def values(result):
    return result.stdout.splitlines()[1]


@pytest.mark.parametrize("settings, expected", [
    ({}, ["high", "low"]),
    ({"demo": "low,self"}, ["low"]),
    ({"demo": "low, rare_one"}, ["rare_one", "low"]),
    ({"demo": "^high,openib"}, ["low"]),
    ({"demo": "self"}, []),
    ({"demo_low_priority": "21"}, ["low", "high"]),
    ({"env": {"DEMO_RARE": ""}}, ["rare_one", "high", "low"]),
])
def test_selection(demo, settings, expected):
    result = demo(**settings)
    assert (selected(result), result.stderr) == (expected, "")


def test_a_file_triggers_a_component(demo, plugins):
    (plugins / "device0").touch()
    result = demo()
    (plugins / "device0").unlink()
    assert selected(result)[0] == "rare_one"


def test_a_bad_selection_is_explained(demo):
    assert "'hgih'; did you mean 'high'?" in demo(demo="hgih", status=1).stderr
    assert "'^' must come first" in demo(demo="low,^high", status=1).stderr


def truncated(folder):
    path = build_plugin(folder, "bad", 99)
    os.truncate(path, path.stat().st_size // 3)


@pytest.mark.parametrize("make, cause", [
    (lambda folder: (folder / "mca_demo_bad.so").write_text("text"), "not a shared object"),
    (lambda folder: (folder / "mca_demo_bad.so").symlink_to("gone"), "No such file"),
    (truncated, "truncated"),
    (lambda folder: build_plugin(folder, "bad", 99, "ABI=77"), "MCA version 77"),
    (lambda folder: build_plugin(folder, "bad", 99, "VERSION=2"), "demo version 2"),
    (lambda folder: build_plugin(folder, "bad", 99, "UNRESOLVED"), "no_such_function"),
    (lambda folder: build_plugin(folder, "other", 99).rename(folder / "mca_demo_bad.so"),
     "does not define mca_demo_bad_component"),
])
def test_a_broken_plugin_is_skipped_unless_it_was_named(demo, tmp_path, make, cause):
    make(tmp_path)
    result = demo()
    assert selected(result) == ["high", "low"]
    [message] = result.stderr.splitlines()
    assert cause in message and "mca_demo_bad.so" in message
    assert cause in demo(demo="bad,low", status=1).stderr
    assert demo(demo="^bad").stderr == ""


def test_the_manifest_spares_opening_plugins(demo, plugins, tmp_path):
    lib = tmp_path / "lib"
    (lib / "starling").mkdir(parents=True)
    for library in STAGE.glob("lib/libstarling-opal-*.so"):
        shutil.copy(library, lib)
    shutil.copy(plugins / "mca_demo_low.so", lib / "starling")
    (lib / "starling/mca_demo_idle.so").write_text("opening this would be reported")
    (lib / "starling/components.manifest").write_text("demo idle 50 DEMO_IDLE\ndemo gone 60\n")
    options = dict(mca_base_component_path="", env={"LD_LIBRARY_PATH": str(lib)})
    result = demo(**options)
    assert (selected(result), result.stderr) == (["low"], "")
    options["env"]["DEMO_IDLE"] = "1"
    assert "mca_demo_idle.so" in demo(**options).stderr


def test_stronger_sources_win(demo, user_file, tmp_path):
    assert values(demo()) == "none|1024|1"
    user_file.write_text("demo_text = user\ndemo_size = 2\ndemo_mode = fast\n")
    tune = tmp_path / "tune"
    tune.write_text("--mca demo_text 'tuned well' -x A=1\n-mca demo_size 3 -x B\n")
    result = demo("tune", tune, demo_size="4")
    assert result.stdout.splitlines()[1:] == ["tuned well|4|0", "A=1", "B"]


@pytest.mark.parametrize("content", [
    b"demo_text = a b\ndemo_size = 8k\n",
    b"\xef\xbb\xbfdemo_text=a b\r\n\r\n# note\r\ndemo_size=8K",
    b'\tdemo_text\t=\t"a b"\t# note\ndemo_size = \'8k\'\n',
])
def test_a_parameter_file_may_be_saved_any_way(demo, user_file, content):
    user_file.write_bytes(content)
    assert values(demo()) == "a b|8192|1"


@pytest.mark.parametrize("content, words", [
    ("demo_size = 1\n".encode("utf-16"), "UTF-16"),
    (b"\ndemo_size 1\n", ":2: expected 'name = value', not 'demo_size 1'"),
    (b"export demo_size=1\n", ":1: 'export demo_size' is not a parameter name"),
    (b"demo_mode = quick\n", "'quick' is not one of fast|slow"),
])
def test_a_bad_parameter_file_is_explained(demo, user_file, content, words):
    user_file.write_bytes(content)
    message = demo(status=1).stderr
    assert words in message and str(user_file) in message


def test_names_are_known_across_layers_and_from_open_mpi(demo):
    known = ["demo_size", "demo_low_priority", "coll_tuned_priority", "pml", "mtl", "osc",
             "btl_vader_single_copy_mechanism", "btl_openib_allow_ib", "coll_hcoll_enable",
             "plm_ssh_agent", "oob_tcp_if_exclude", "mpi_yield_when_idle", "opal_cuda_support",
             "rmaps_default_mapping_policy", "orte_base_help_aggregate", "mpi_warn_on_fork"]
    assert demo("exists", *known).stdout.split() == ["yes"] * len(known)
    assert demo("exists", "coll_tuned_priorty", "zzzzzzzz").stdout.split() == [
        "coll_tuned_priority", "no"]


def test_an_open_mpi_name_sets_our_parameter():
    report = run("ompi_info", "--json", "--param", "btl", "vader",
                 env={"OMPI_MCA_btl_vader_priority": "3"}).stdout
    assert json.loads(report)["parameters"]["btl_sm_priority"]["value"] == 3


@pytest.mark.parametrize("name, value", [
    ("btl", "self,vader"), ("btl", "^openib,uct"), ("btl", "self,openib"), ("plm", "isolated"),
    ("coll", "basic,libnbc"), ("pml", "ucx"), ("osc", "^ucx,pt2pt"),
])
def test_open_mpi_selections_do_not_fail_a_job(pi, name, value):
    result = run("mpirun", "-n", 2, "--mca", name, value, pi)
    assert "3.14159" in result.stdout and result.stderr == ""


@pytest.fixture(scope="module")
def pi(tmp_path_factory):
    program = tmp_path_factory.mktemp("pi") / "pi"
    run("mpicc", SOURCE / "contrib/examples/pi.c", "-o", program)
    return program
