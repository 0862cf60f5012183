"""Builds the example in docs/c-library.md against an installed copy of the library."""

import os
import pathlib
import re
import shlex
import subprocess
import sys

import pytest
from conftest import PROGRAM, ROOT
from support.sql_trace import small_trace

PAGE = (ROOT / "docs" / "c-library.md").read_text()
OUTPUT = "frame: 900 ns\n9: 800 ns\nmain: 3 samples\n  draw: 2 samples\n  wait: 1 samples\n"


def code_block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sanitizer_flags():
    """A sanitized library needs a sanitized program."""
    cache = (PROGRAM.parent / "CMakeCache.txt").read_text()
    sanitizers = re.search("^SONDE_SANITIZE:STRING=(.*)$", cache, re.MULTILINE)[1]
    return [f"-fsanitize={sanitizers}"] if sanitizers else []


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", PROGRAM.parent, "--prefix", folder)
    return folder


def installed(prefix, name) -> pathlib.Path:
    return next(prefix.rglob(name))


def test_the_example_builds_with_pkg_config(sonde, prefix):
    source = sonde.write("example.c", code_block("c"))
    search = {**os.environ, "PKG_CONFIG_PATH": str(installed(prefix, "sonde.pc").parent)}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "sonde", env=search))
    flags += [f"-Wl,-rpath,{installed(prefix, 'libsonde.*').parent}", *sanitizer_flags()]
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    run("cc", *strict, source, *flags, "-o", sonde.folder / "example")
    trace = sonde.write("small.pftrace", small_trace())
    assert run(sonde.folder / "example", trace, env=sonde.env) == OUTPUT
    run("c++", "-x", "c++", "-fsyntax-only", installed(prefix, "sonde.h"))


def test_the_example_builds_with_cmake(sonde, prefix):
    sonde.write("example.c", code_block("c"))
    sonde.write("CMakeLists.txt", code_block("cmake"))
    build = sonde.folder / "build"
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(sanitizer_flags())}"]
    run("cmake", "-S", sonde.folder, "-B", build, "-G", "Ninja", *settings)
    run("cmake", "--build", build)
    trace = sonde.write("small.pftrace", small_trace())
    assert run(build / "example", trace, env=sonde.env) == OUTPUT


def test_only_the_headers_functions_are_exported(prefix):
    if sys.platform == "darwin":
        listing = run("nm", "-gU", installed(prefix, "libsonde.dylib"))
    else:
        listing = run("nm", "-D", "--defined-only", installed(prefix, "libsonde.so"))
    exported = {line.split()[-1].lstrip("_") for line in listing.splitlines()}
    header = installed(prefix, "sonde.h").read_text()
    assert exported == set(re.findall(r"^SONDE_API .*?(sonde_\w+)\(", header, re.MULTILINE))
