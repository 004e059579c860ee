# SPDX-License-Identifier: BSD-3-Clause
"""Installing, moving an installation, being found by build systems, and the source archive."""
import shlex
from pathlib import Path

import pytest

from starling import BUILD, SOURCE, STAGE, run

EXAMPLE = SOURCE / "contrib/examples/pi.c"


def make(*arguments):
    run("make", "-s", "-C", BUILD, *arguments, env={"MAKEFLAGS": ""}, limit=110)


def install(root):
    make("-j8", "install", f"DESTDIR={root}")
    return root / STAGE.relative_to(BUILD / ".stage")


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    return install(folder / "root").rename(folder / "new place")


def assert_runs(prefix, program):
    assert f"{prefix}/lib" in run("ldd", program).stdout
    assert "pi is about 3.14159" in run(prefix / "bin/mpirun", "-n", 4, program).stdout


def test_a_moved_installation_builds_and_runs(moved, tmp_path):
    run(moved / "bin/mpicc", EXAMPLE, "-o", tmp_path / "pi")
    assert_runs(moved, tmp_path / "pi")
    assert str(BUILD) not in run(moved / "bin/ompi_info", "--all", "--json").stdout
    assert "btl sm " in (moved / "lib/starling/components.manifest").read_text()
    assert not list(moved.rglob("*.la"))


def test_pkg_config_finds_it(moved, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "mpi-c",
                env={"PKG_CONFIG_PATH": f"{moved}/lib/pkgconfig"}).stdout
    run("cc", EXAMPLE, "-o", tmp_path / "pi", *shlex.split(flags))
    assert_runs(moved, tmp_path / "pi")


def test_cmake_finds_it(moved, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.10)
        project(pi C)
        find_package(MPI 5.0 REQUIRED)
        add_executable(pi "{EXAMPLE}")
        target_link_libraries(pi MPI::MPI_C)""")
    run("cmake", f"-DMPI_HOME={moved}", ".", cwd=tmp_path)
    run("cmake", "--build", ".", cwd=tmp_path)
    assert_runs(moved, tmp_path / "pi")


def test_uninstall_leaves_no_file(tmp_path):
    install(tmp_path)
    make("uninstall", f"DESTDIR={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


@pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="needs a git checkout")
def test_the_source_archive_has_every_file(tmp_path):
    make("distdir", f"distdir={tmp_path}/dist")
    tracked = run("git", "ls-files", cwd=SOURCE).stdout.splitlines()
    assert [name for name in tracked if not Path(tmp_path, "dist", name).exists()] == []
