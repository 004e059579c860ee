# SPDX-License-Identifier: BSD-3-Clause
"""Installing, moving an installation, being found by build systems, and the source archive."""
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from starling import BUILD, CC, SOURCE, STAGE, run

EXAMPLE = SOURCE / "contrib/examples/pi.c"
AX_MPI = Path("/usr/share/aclocal/ax_mpi.m4")
FORTRAN = (STAGE / "bin/mpifort").exists()

pytestmark = pytest.mark.timeout(600)


def needs(command):
    return pytest.mark.skipif(not shutil.which(command), reason=f"needs {command}")


def make(*arguments):
    run("make", "-s", "-C", BUILD, *arguments, env={"MAKEFLAGS": ""}, limit=300)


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


def test_no_run_path_names_the_prefix(moved):
    headers = run("readelf", "-d", *moved.glob("bin/*"), *moved.glob("lib/**/*.so")).stdout
    paths = ":".join(re.findall(r"Library r(?:un)?path: \[(.*)\]", headers)).split(":")
    assert "$ORIGIN" in paths and f"/{STAGE.relative_to(BUILD / '.stage')}/lib" not in paths


def test_pkg_config_finds_it(moved, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "mpi-c",
                env={"PKG_CONFIG_PATH": f"{moved}/lib/pkgconfig"}).stdout
    run(*CC, EXAMPLE, "-o", tmp_path / "pi", *shlex.split(flags))
    assert_runs(moved, tmp_path / "pi")


def on_path(prefix):
    return {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}


@pytest.fixture
def programs(tmp_path):
    """The example in C and C++, and its last line in Fortran if the bindings are built."""
    names = ["c.c", "cxx.cpp"]
    for name in names:
        shutil.copy(EXAMPLE, tmp_path / name)
    if FORTRAN:
        names.append("fortran.f90")
        (tmp_path / names[-1]).write_text(
            "use mpi_f08\ncall MPI_Init()\nprint '(a)', 'pi is about 3.14159'\n"
            "call MPI_Finalize()\nend\n")
    return names


@needs("cmake")
def test_cmake_finds_it_on_the_path(moved, programs, tmp_path):
    languages = dict(zip(programs, ["C", "CXX", "Fortran"]))
    (tmp_path / "CMakeLists.txt").write_text("\n".join([
        "cmake_minimum_required(VERSION 3.10)",
        f"project(pi {' '.join(languages.values())})",
        "find_package(MPI 5.0 REQUIRED)",
        'message(STATUS "launcher ${MPIEXEC_EXECUTABLE}")',
        'message(STATUS "bindings ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE} "',
        '        "${MPI_Fortran_HAVE_F08_MODULE}")',
        *(f"add_executable({name}.out {name})\n"
          f"target_link_libraries({name}.out MPI::MPI_{language})"
          for name, language in languages.items())]))
    printed = run("cmake", ".", cwd=tmp_path, env=on_path(moved), limit=300).stdout
    assert f"launcher {moved}/bin/mpiexec" in printed
    assert ("bindings TRUE TRUE TRUE" in printed) == FORTRAN
    run("cmake", "--build", ".", cwd=tmp_path, limit=300)
    for name in programs:
        assert_runs(moved, tmp_path / f"{name}.out")


@needs("meson")
@pytest.mark.parametrize("packages", ["lib/pkgconfig", "none"], ids=["pkg-config", "wrappers"])
def test_meson_finds_it(moved, programs, tmp_path, packages):
    languages = dict(zip(programs, ["c", "cpp", "fortran"]))
    (tmp_path / "meson.build").write_text("\n".join([
        f"project('pi', {list(languages.values())})",
        *(f"executable('{name}.out', '{name}', "
          f"dependencies: dependency('mpi', language: '{language}'))"
          for name, language in languages.items())]))
    env = {**on_path(moved), "PKG_CONFIG_LIBDIR": f"{moved}/{packages}"}
    run("meson", "setup", "out", cwd=tmp_path, env=env, limit=300)
    run("meson", "compile", "-C", "out", cwd=tmp_path, limit=300)
    for name in programs:
        assert_runs(moved, tmp_path / f"out/{name}.out")


@pytest.mark.skipif(not AX_MPI.exists(), reason="needs autoconf-archive")
def test_autoconf_finds_it_on_the_path(moved, programs, tmp_path):
    languages = [("C", "MPICC"), ("C++", "MPICXX"), ("Fortran", "MPIFC")]
    (tmp_path / "configure.ac").write_text("\n".join([
        f"AC_INIT([pi], [1])\nm4_include([{AX_MPI}])\nAC_PROG_CC\nAC_PROG_CXX",
        "AC_PROG_FC" if FORTRAN else "",
        *(f"AC_LANG([{language}])\nAX_MPI([${wrapper} {name} -o {name}.out $MPILIBS], [exit 1])"
          for name, (language, wrapper) in zip(programs, languages))]))
    run("autoconf", cwd=tmp_path)
    run("./configure", cwd=tmp_path, env=on_path(moved), limit=300)
    for name in programs:
        assert_runs(moved, tmp_path / f"{name}.out")


@needs("modulecmd")
def test_the_module_file_sets_up_a_moved_installation(moved):
    script = 'eval "$(modulecmd bash load starling-mpi)"; echo "$MPI_HOME"; command -v mpicc; '
    script += 'pkg-config --path starling-mpi; echo "$MANPATH"'
    env = {"MODULEPATH": f"{moved}/share/modulefiles", "MANPATH": "", "MODULESHOME": ""}
    assert run("bash", "-c", script, env=env).stdout.splitlines() == [
        str(moved), f"{moved}/bin/mpicc", f"{moved}/lib/pkgconfig/starling-mpi.pc",
        f"{moved}/share/man:"]


def test_uninstall_leaves_no_file(tmp_path):
    install(tmp_path)
    make("uninstall", f"DESTDIR={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


@pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="needs a git checkout")
def test_the_source_archive_has_every_file(tmp_path):
    make("distdir", f"distdir={tmp_path}/dist")
    tracked = run("git", "ls-files", cwd=SOURCE).stdout.splitlines()
    assert [name for name in tracked if not Path(tmp_path, "dist", name).exists()] == []
