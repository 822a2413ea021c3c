# SPDX-License-Identifier: GPL-2.0
"""Inlined functions and lines, wherever their DWARF is kept."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from naming import (BARE, INLINED, NAMELESS, address_of, build, build_id_of,
                    location_of, offset_of, split_debug, symbolizer,
                    waiting)
from urstest import run, wait_for

LINES_ONLY = [["outer", *INLINED[0][1:]]]


def names_at(path, offset, **options):
    with symbolizer(**options) as asked:
        names = asked.names(path, offset)
        assert asked.warnings() == []
    return names


def build_inlines(*flags, cc="gcc"):
    path = build("prog", "main.c", "inlines.c", *flags, cc=cc)
    return path, offset_of(path, "probe")


@pytest.mark.parametrize("cc, flags", [
    ("gcc", ""), ("gcc", "-gdwarf-2"), ("gcc", "-gdwarf-4"),
    ("gcc", "-gdwarf64"), ("gcc", "-g1"), ("gcc", "-flto"), ("gcc", "-O0"),
    ("gcc", "-gz"), ("gcc", "-gz=zlib-gnu"),
    ("gcc", "-Wl,--compress-debug-sections=zstd"),
    ("gcc", "dropped.c -ffunction-sections -Wl,--gc-sections"),
    ("gcc", "dropped.c -flto -flto-partition=max"),
    ("i686-linux-gnu-gcc", ""),
    ("clang", ""), ("clang", "-gdwarf-4"), ("clang", "-gdwarf64"),
    ("clang", "-gline-tables-only"), ("clang", "-flto=thin -fuse-ld=lld"),
    ("clang", "dropped.c -ffunction-sections -Wl,--gc-sections -fuse-ld=lld")])
def test_inlines(cc, flags):
    assert names_at(*build_inlines(*flags.split(), cc=cc)) == INLINED


def test_no_inline():
    assert names_at(*build_inlines(), no_inline=True) == BARE


def test_dwarf_names_a_function_that_has_no_symbol():
    path, probe = build_inlines()
    start = address_of(path, "outer")
    run("strip", "--keep-section=.debug_*", path)
    with symbolizer() as asked:
        found = asked.at(path, probe)
    assert (found["names"], found["start"]) == (INLINED, start)


@pytest.mark.parametrize("cc, lambda_name", [
    ("g++", "geo::with_lambda(int)::{lambda(int)#1}::operator()"),
    ("clang++", "geo::with_lambda(int)::$_0::operator()")])
def test_cpp(cc, lambda_name):
    path = build("shapes", "shapes.cpp", cc=cc)
    assert names_at(path, offset_of(path, "in_method")) == [
        ["geo::Box<long>::side", *location_of("shapes.cpp", "(in_method)")],
        ["geo::Box<long>::area", *location_of("shapes.cpp", "side() * 2")]]
    assert names_at(path, offset_of(path, "in_lambda")) == [
        [lambda_name, *location_of("shapes.cpp", "(in_lambda)")]]


def test_inlined_functions_without_mangled_names():
    path = build("internal.so", "internal.cpp", "-shared", "-fPIC", cc="g++")
    with symbolizer() as asked:
        def innermost(label):
            file, offset = asked.get(path), offset_of(path, label)
            return asked.names(file, offset)[0][0] + asked.ask(
                "describe", file["handle"], offset)["details"][0][0]

        assert innermost("in_static") \
            == "net::send(net::Packet const*, unsigned long)"
        assert innermost("in_method") == "net::(anonymous namespace)::" \
            "Queue::push(net::Packet&&, void*) const"
        line = location_of("internal.cpp", "auto retry")[1]
        assert innermost("in_lambda") \
            == f"net::run::{{line {line}}}::operator()() const"


def build_split(cc, version, *flags):
    for name in "main", "inlines":
        build(name + ".o", name + ".c", "-c", "-gsplit-dwarf",
              f"-gdwarf-{version}", "-ffunction-sections", *flags, cc=cc)
    path = build("prog", "main.o", "inlines.o", cc=cc)
    return path, offset_of(path, "probe")


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_split_dwarf(cc, version):
    path, probe = build_split(cc, version)
    assert names_at(path, probe) == INLINED

    os.mkdir("moved")
    for name in "prog", "inlines.dwo":
        shutil.move(name, "moved")
    assert names_at(Path("moved/prog").resolve(), probe) == INLINED


@pytest.mark.parametrize("cc, version, packer",
                         [("gcc", 4, "dwp"), ("clang", 5, "llvm-dwp")])
def test_dwarf_package(cc, version, packer):
    path, probe = build_split(cc, version)
    run(packer, "-o", "prog.dwp", "main.dwo", "inlines.dwo")
    os.remove("inlines.dwo")
    assert names_at(path, probe) == INLINED


def test_split_dwarf_in_the_object_files():
    assert names_at(*build_split("clang", 5, "-gsplit-dwarf=single")) \
        == INLINED


def test_build_tree_with_relative_paths():
    path, probe = build_split("gcc", 5, f"-fdebug-prefix-map={os.getcwd()}=.")
    os.makedirs("out/bin")
    moved = Path(shutil.move(path, "out/bin")).resolve()
    os.chdir("out")
    assert names_at(moved, probe) == INLINED


def test_compressed_package_anywhere_near_the_debug_file():
    path, probe = build_split("clang", 5)
    run("llvm-dwp", "-o", "package", "main.dwo", "inlines.dwo")
    run("llvm-objcopy", "--compress-debug-sections", "package")
    os.remove("inlines.dwo")
    split_debug(path, ".debug/symbols.debug")
    run("objcopy", "--add-gnu-debuglink=.debug/symbols.debug", path)
    os.mkdir("extra")
    env = {"UREGSAMPLE_DEBUG_PATH": f"{os.getcwd()}/extra"}
    for name in ".debug/symbols.debug", ".debug/symbols", ".debug/prog", \
            "extra/prog":
        os.rename("package", name + ".dwp")
        assert names_at(path, probe, env=env) == INLINED
        os.rename(name + ".dwp", "package")


def test_wrong_split_file_is_not_used():
    path, probe = build_split("gcc", 5)
    os.replace("main.dwo", "inlines.dwo")
    os.mkfifo("prog.dwp")
    assert names_at(path, probe) == LINES_ONLY


def test_dwz():
    path, probe = build_inlines()
    shutil.copy(path, "copy")
    run("dwz", "-m", "shared", "-M", "shared", path, "copy")
    assert ".gnu_debugaltlink" in run("readelf", "-SW", path).stdout
    assert names_at(path, probe) == INLINED

    os.remove("shared")
    os.mkfifo("shared")
    assert names_at(path, probe)[-1] == INLINED[-1]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug", "extra/{cwd}"])
def test_debuglink(build_id, folder):
    path, probe = build_inlines(f"-Wl,--build-id={build_id}")
    debug = Path(folder.format(cwd=os.getcwd()), "prog.debug")
    env = {"UREGSAMPLE_DEBUG_PATH": f"/none:{os.getcwd()}/extra"}
    split_debug(path, debug, "--compress-debug-sections")
    run("objcopy", f"--add-gnu-debuglink={debug}", path)
    assert names_at(path, probe, env=env) == INLINED

    build(debug, "main.c", "inlines.c", "-Douter=other",
          f"-Wl,--build-id={build_id}")
    assert names_at(path, probe, env=env) == NAMELESS


@pytest.mark.parametrize("pattern", ["extra/.build-id/{}/{}.debug",
                                     ".debug/.build-id/{}/{}/debug"])
def test_build_id_folder(pattern):
    path, probe = build_inlines()
    digits = build_id_of(path)
    env = {"UREGSAMPLE_DEBUG_PATH": f"{os.getcwd()}/extra"}
    split_debug(path, pattern.format(digits[:2], digits[2:]))
    assert names_at(path, probe, env=env) == INLINED
    assert names_at(path, probe, env=env, no_inline=True) == BARE


def test_mini_debug_info():
    path, probe = build_inlines()
    start = offset_of(path, "outer")
    split_debug(path, "mini")
    run("strip", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", path)
    assert names_at(path, probe) == BARE
    with symbolizer() as asked:
        assert asked.ask("lookup", path, "outer") == {"offset": start}


# debuginfod listens on every interface, so it gets a network of its own.
PRIVATE_NETWORK = ["unshare", "--map-root-user", "--net"]
SERVE = "ip link set lo up && echo && exec debuginfod -F -d :memory: served"


def client():
    """With an empty cache, as the library remembers what it did not get."""
    return {"DEBUGINFOD_URLS": "http://127.0.0.1:8002", "no_proxy": "*",
            "DEBUGINFOD_CACHE_PATH": tempfile.mkdtemp(dir=os.getcwd())}


def test_debuginfod():
    path, probe = build_inlines()
    split_debug(path, "served/prog.debug")
    shutil.copy(path, "served")

    def fetched(*prefix):
        with symbolizer(*prefix, env=client()) as asked:
            gone = asked.get("/of/another/machine", build_id=build_id_of(path))
            return asked.names(path, probe), asked.names(gone, probe)

    with waiting(*PRIVATE_NETWORK, "sh", "-c", SERVE,
                 env={"PATH": os.environ["PATH"] + ":/usr/sbin"}) as server:
        beside = ["nsenter", "--preserve-credentials", "--user", "--net",
                  "--target", server.pid]
        wait_for(lambda: fetched(*beside) == (INLINED, INLINED))
        with symbolizer(*beside) as asked:
            assert asked.names(path, probe) == NAMELESS


def test_dead_debuginfod_is_warned_of_once():
    path, probe = build_inlines("-g0")
    other = build("other", "main.c", "inlines.c", "-g0", "-Douter=other")
    with symbolizer(*PRIVATE_NETWORK, env=client()) as asked:
        assert asked.names(path, probe) == BARE
        assert asked.function(other, probe) == "other"
        [warning] = asked.warnings()
    assert "DEBUGINFOD_URLS, or unset it" in warning
    assert names_at(path, probe) == BARE
