"""Each way of installing gives an ordinary user, far from the checkout, a working example."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from cases import named
from harness import BUILD, ROOT, TYPEWATCH, Sandbox, marked_line, wait_for, is_alive

ORDINARY_UID = 65534
LEAK_LINE = marked_line(ROOT / "deploy/example/halo.c", "MPI_Comm_split(")
MANUAL = (ROOT / "docs/install.md").read_text()
C_RUNTIME = re.compile(r"lib(c|m|dl|pthread|rt)\.so|ld-linux")
# The libraries' authors define these symbol versions. Others are one distribution's own.
COMMON_VERSIONS = re.compile(r"(GLIBC|CXXABI|GNUTLS|XZ|ZLIB)_[\d._]+")


class Home(Sandbox):
    """A sandbox that knows nothing of the build, used without root even when the tests have it."""

    def __init__(self):
        super().__init__()
        self.env = {name: value for name, value in self.env.items() if name.startswith("TYPEWATCH")}
        self.env.update(HOME=str(self.dir), PATH="/usr/bin:/bin")
        self.as_user = {}
        if os.geteuid() == 0:
            os.chown(self.dir, ORDINARY_UID, ORDINARY_UID)
            self.as_user = dict(user=ORDINARY_UID, group=ORDINARY_UID, extra_groups=[])

    def shell(self, script, patience=90):
        done = self.execute(["bash", "-ec", script], patience=patience, **self.as_user)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture
def home():
    sandbox = Home()
    yield sandbox
    sandbox.close()


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    # Under its Makefile generator, CPack would rebuild what other tests are using.
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory,
                    "-D", "CPACK_CMAKE_GENERATOR=Ninja"], check=True, cwd=directory)
    (deb,), (tarball,) = directory.glob("*.deb"), directory.glob("*.tar.gz")
    return {"deb": deb, "tarball": tarball}


def assert_example_leaked(output):
    assert re.search(r"watching on \S+ at http://127\.0\.0\.1:\d+/", output), output
    assert "with 40 live communicators" in output, output
    assert re.search(rf"write_diagnostics \(halo\.c:{LEAK_LINE}\) <- main", output), output


def assert_requests_are_counted(home, prefix):
    case = named("small-send-never-waited")
    home.shell(f"{prefix}/bin/typewatch run --watch all --report requests.json -- "
               f"mpiexec.mpich -n 2 {home.build(case.source)}")
    case.assert_counted(json.loads((home.dir / "requests.json").read_text()))


def assert_cmake_finds(home, prefix):
    """By way of PATH; and a test of its own runs under that installation's typewatch."""
    (home.dir / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.16)
        project(user NONE)
        enable_testing()
        find_package(typewatch REQUIRED)
        typewatch_add_test(NAME preload COMMAND printenv LD_PRELOAD)""")
    output = home.shell(f"PATH=$PWD/{prefix}/bin:$PATH cmake -S . -B b; cd b; ctest -V || true")
    assert re.search(rf"^1: {home.dir}/{prefix}/.*libtypewatch.so$", output, re.M), output


def test_the_deb(home, packages):
    deb = shutil.copy(packages["deb"], home.dir)
    depends = home.shell(f"dpkg-deb --field {deb} Depends")
    assert "libmicrohttpd" in depends and "libcurl4" in depends and "mpi" not in depends
    listing = home.shell(f"dpkg-deb --contents {deb}")
    assert all(" root/root " in line and "./usr/" in line for line in listing.splitlines())
    assert "libmicrohttpd" not in listing
    for name in ("bin/typewatch", "include/typewatch.h", "share/man/man1/typewatch-run.1",
                 "share/bash-completion/completions/typewatch",
                 "share/typewatch/python/pyproject.toml",
                 "share/typewatch/python/typewatch/py.typed"):
        assert f"./usr/{name}" in listing
    assert_example_leaked(
        home.shell(f"dpkg-deb --extract {deb} root; root/usr/share/typewatch/example/run 20"))
    assert_requests_are_counted(home, "root/usr")
    assert_cmake_finds(home, "root/usr")


def test_the_tarball_works_wherever_it_is_moved(home, packages):
    tarball = shutil.copy(packages["tarball"], home.dir)
    home.shell(f"tar xf {tarball}; mkdir opt; mv typewatch-*/ opt/moved")
    assert_example_leaked(home.shell("opt/moved/share/typewatch/example/run 20"))
    assert "clean" in home.shell(
        "opt/moved/share/typewatch/example/run 20 fixed; opt/moved/bin/typewatch jobs")
    assert_requests_are_counted(home, "opt/moved")
    assert_cmake_finds(home, "opt/moved")


def needs_of(binary):
    """The symbol versions that it asks of each library."""
    headers = subprocess.check_output(["objdump", "--private-headers", binary], text=True)
    versions = dict(re.findall(r"required from (\S+):\n((?: {4}.*\n)+)", headers))
    return {library: re.findall(r"(\S+)$", versions.get(library, ""), re.M)
            for library in re.findall(r"NEEDED +(\S+)", headers)}


def test_the_tarball_needs_only_what_the_manual_lists(home, packages):
    tarball = shutil.copy(packages["tarball"], home.dir)
    home.shell(f"tar xf {tarball}; mv typewatch-*/ prefix")
    binaries = [path for path in (home.dir / "prefix").rglob("*")
                if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    carried = {path.name: path for path in binaries if path.parent.name == "typewatch"}
    loaded = dict(re.findall(r"(\S+) => (\S+)", home.shell("ldd prefix/bin/typewatch")))
    for name, path in carried.items():
        assert path.samefile(loaded[name]) and Path(f"{path}.copyright").exists()

    needs = [need for binary in binaries for need in needs_of(binary).items()
             if need[0] not in carried]
    listed = set(re.findall(r"^\| `(lib\S+\.so\.\d+)` \|", MANUAL, re.M))
    assert {library for library, _ in needs if not C_RUNTIME.match(library)} == listed
    versions = {version for _, versions in needs for version in versions}
    assert [version for version in versions if not COMMON_VERSIONS.fullmatch(version)] == []
    glibc = max(map(int, re.findall(r"GLIBC_2\.(\d+)", " ".join(versions))))
    assert f"built on Debian 12 needs 2.{glibc}" in MANUAL


def test_cmake_names_each_library_that_is_older_than_the_manual_allows(home):
    rows = re.findall(r"^\| (.+) \| ([\d.]+) \|$", MANUAL, re.M)
    oldest = {module: version for names, version in rows
              for module in names.replace("ncurses", "ncursesw").split(" and ")}
    assert "json-c" in oldest
    for module in oldest:
        (home.dir / f"{module}.pc").write_text(f"Name: {module}\nDescription:\nVersion: 0.1\n")
    done = home.execute(["env", f"PKG_CONFIG_PATH={home.dir}", "cmake", "-S", ROOT, "-B", "build"])
    assert done.returncode != 0
    for module, version in oldest.items():
        assert f"'{module}' has version '0.1', required version is '>= {version}'" in done.stdout


def test_the_build_takes_no_library_from_the_current_directory(home):
    (home.dir / "libc.so.6").write_text("not a library")
    subprocess.run([TYPEWATCH, "--version"], check=True, cwd=home.dir)


def test_the_modulefile_finds_its_installation_even_through_a_link(home):
    prefix = home.dir / "prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    home.shell(f"mkdir -p site/typewatch; ln -s {prefix}/share/typewatch/modulefiles/typewatch/* "
               "site/typewatch/")
    for modules in (prefix / "share/typewatch/modulefiles", home.dir / "site"):
        found = home.shell(f""". /usr/share/modules/init/bash; module use {modules}
            module load typewatch; command -v typewatch; module unload typewatch
            command -v typewatch || echo gone""")
        assert found.split()[0] == f"{prefix}/bin/typewatch"
        assert found.split()[-1] != f"{prefix}/bin/typewatch"


def test_a_fresh_clone_runs_the_quickstart_and_installs(home):
    """The clone has what is committed. A bundle serves it, as the user may not read ROOT."""
    subprocess.run(["git", "-C", ROOT, "bundle", "create", "-q", home.dir / "all.bundle", "HEAD"],
                   check=True)
    home.shell("git clone -q --bare all.bundle all.git; git clone -q file://$PWD/all.git clone")
    assert_example_leaked(  # unoptimised, to save time
        home.shell("CMAKE_BUILD_TYPE=Debug clone/deploy/quickstart 20", patience=800))
    daemon = home.daemon_pid()
    home.shell("clone/build/bin/typewatch stop; cmake --install clone/build --prefix prefix")
    wait_for(lambda: not is_alive(daemon), "the build's daemon to end")
    shutil.rmtree(home.dir / "clone")
    assert_example_leaked(home.shell("prefix/share/typewatch/example/run 20"))
