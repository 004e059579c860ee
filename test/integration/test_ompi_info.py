# SPDX-License-Identifier: BSD-3-Clause
"""ompi_info, and a component built outside the tree."""
import json
import shlex

import pytest

from starling import SOURCE, STAGE, mpirun, run


def report(*arguments, **options):
    return json.loads(run("ompi_info", "--json", *arguments, **options).stdout)


def test_every_installed_plugin_is_listed_and_every_parameter_has_help():
    everything = report("--all")
    paths = {component["path"] for component in everything["components"].values()}
    assert paths == set(map(str, STAGE.glob("lib/starling/*.so")))
    assert {"btl", "ras"} <= set(everything["frameworks"])
    assert all(parameter["help"] for parameter in everything["parameters"].values())


def test_scripts_find_their_lines():
    lines = run("ompi_info", "--parsable", "--all").stdout.splitlines()
    assert {"mpi-api:version:full:5.0.0", f"path:prefix:{STAGE}",
            "mca:mpi:base:param:mpi_built_with_cuda_support:value:false",
            "mca:btl:base:param:btl_base_verbose:value:0"} <= set(lines)
    assert run("ompi_info", "--path", "libdir", "-parseable").stdout == f"path:libdir:{STAGE}/lib\n"


def test_a_parameter_shows_its_value_and_source():
    text = 'a "b":\n\\'
    shown = report("--param", "btl", "all", "--mca", "btl_base_verbose", "7",
                   env={"OMPI_MCA_btl": text, "OMPI_MCA_btl_base_verbose": "1"})["parameters"]
    assert [(shown[name]["value"], shown[name]["source"]) for name in ("btl", "btl_base_verbose")
            ] == [(text, "environment"), (7, "command line")]
    assert "ras" not in shown
    assert 'parameter "btl_sm_priority"' in run("ompi_info", "--param", "btl", "sm", "-l", 9).stdout


@pytest.mark.parametrize("arguments, words", [
    ("--param btl nonesuch", "nothing matches 'btl nonesuch'"),
    ("--all --mca btl_base_verbose loud", "'loud' is not a whole number"),
    ("--frobnicate", "--help"),
])
def test_mistakes_are_named(arguments, words):
    assert words in run("ompi_info", *arguments.split(), status=1).stderr


def test_a_component_built_outside_the_tree_is_shown_and_selected(tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "starling-mca",
                env={"PKG_CONFIG_PATH": f"{STAGE}/lib/pkgconfig"}).stdout
    run("cc", "-shared", "-fPIC", "-Wall", "-Werror", "-Wl,--no-undefined",
        SOURCE / "contrib/examples/component/capped.c", "-o", tmp_path / "mca_ras_capped.so",
        *shlex.split(flags))
    env = {"OMPI_MCA_mca_base_component_path": str(tmp_path)}
    assert report("--all", env=env)["parameters"]["ras_capped_slots"]["value"] == 2
    refused = mpirun("-n", 3, "true", env=env, status=None)
    assert refused.returncode and "ras_capped_slots" in refused.stderr
    assert mpirun("-n", 3, "--mca", "ras_capped_slots", 3, "true", env=env).stderr == ""
