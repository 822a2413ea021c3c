# SPDX-License-Identifier: GPL-2.0
"""Names from symbol tables: aliases, stripped code, stubs and demangling."""

import re
import shutil
import struct
from pathlib import Path

import pytest

from naming import (address_of, build, build_id_of, line_of, offset_of,
                    symbolizer)
from urstest import BUILD, run


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    (folder / "versions").write_text("V1 {}; V2 { global: *; } V1;")
    return build(folder / "full.so", "library.S", "-shared", "-g0",
                 f"-Wl,--version-script={folder}/versions")


@pytest.fixture
def stripped(library):
    run("strip", "-o", "stripped.so", library)
    return Path("stripped.so").resolve()


def drop_section_headers(path):
    data = bytearray(path.read_bytes())
    struct.pack_into("<Q", data, 0x28, 0)
    struct.pack_into("<HH", data, 0x3c, 0, 0)
    path.write_bytes(data)


@pytest.mark.parametrize("cc, flags", [
    ("gcc", "-no-pie"), ("gcc", "-static"), ("gcc", "-static-pie"),
    ("gcc", "-fuse-ld=gold"), ("gcc", "-fuse-ld=lld"),
    ("gcc", "-fuse-ld=mold"), ("gcc", "-Wl,-z,noseparate-code"),
    ("gcc", "-Wl,--section-start=.text=0x7654320"),
    ("i686-linux-gnu-gcc", "-no-pie")])
def test_offset_becomes_address_in_every_layout(cc, flags):
    path = build("prog", "main.c", "inlines.c", flags, cc=cc)
    with symbolizer(no_inline=True) as asked:
        assert asked.at(path, offset_of(path, "probe")) == {
            "file": str(path), "address": address_of(path, "probe"),
            "start": address_of(path, "outer"), "names": [["outer", None, 0]]}


def test_labels_and_local_functions(library):
    expected = {"hidden_one": "hidden_one", "inner_label": "hidden_two",
                "unsized": "unsized", "bare_label": "bare_label",
                "local_label": "local_label"}
    with symbolizer() as asked:
        for label, name in expected.items():
            offset = offset_of(library, label) + (label != "inner_label")
            assert asked.function(library, offset) == name


@pytest.mark.parametrize("headers", [True, False])
def test_stripped_code_borrows_no_name(library, stripped, headers):
    if not headers:
        drop_section_headers(stripped)
    with symbolizer() as asked:
        assert asked.function(stripped, offset_of(library, "exported") + 16) \
            == "exported"
        for name in "hidden_one", "hidden_two", "after_unsized":
            for inside in 0, 9:
                found = asked.at(stripped, offset_of(library, name) + inside)
                assert found["names"] == [[None, None, 0]]
                assert found["start"] == address_of(library, name)
        # Nothing tells where the export before it ends.
        assert not asked.function(stripped, offset_of(library, "local_label"))
        assert asked.warnings() == []


def test_unwind_info_bounds_a_symbol_without_size(library, stripped):
    with symbolizer() as asked:
        assert asked.function(stripped, offset_of(library, "unsized") + 15) \
            == "unsized"


def test_jump_targets_belong_to_their_function():
    path = build("unsized.so", "unsized.S", "-shared", "-g0", "-nostdlib")
    run("strip", "-o", "stripped.so", path)
    full = {"typed_loop": "typed", "typed_out": "typed", "hidden": "hidden",
            "cfi_loop": "with_cfi", "nasm.loop": "nasm", "helper": "helper"}
    with symbolizer() as asked:
        for label, name in full.items():
            offset = offset_of(path, label) + 1
            assert asked.function(path, offset) == name
            assert asked.function("stripped.so", offset) \
                == (None if label == name else name)


def test_code_of_a_function_comes_only_from_the_right_build():
    path = build("prog", "main.c", "inlines.c")
    words = path, build_id_of(path), address_of(path, "outer")
    size = int(re.search(r"(\w+) T outer\n", run("nm", "-S", path).stdout)[1],
               16)
    with symbolizer() as asked:
        found = asked.ask("code", *words)
        assert bytes.fromhex(found["bytes"]) \
            == path.read_bytes()[offset_of(path, "outer"):][:size]
        assert found["names"][-1][0] == "outer"
        build("prog", "main.c", "inlines.c", "-Douter=other")
        assert "replaced" in asked.ask("code", *words)["error"]


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_start_lines(cc):
    path = build("prog", "main.c", "inlines.c", cc=cc)
    with symbolizer() as asked:
        found = asked.ask("describe", asked.get(path)["handle"],
                          offset_of(path, "probe"))
    assert [line for _, line in found["details"]] == [
        line_of("inlines.h", "innermost("), line_of("inlines.c", "middle(int"),
        line_of("inlines.c", "outer(int")]


def test_best_alias_with_and_without_symtab(library, stripped):
    with symbolizer() as asked:
        for path in library, stripped:
            assert asked.function(path, offset_of(library, "a")) == "allocate"


def test_libc_has_its_everyday_names():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    exports = {name: int(address, 16) for address, name in re.findall(
        r"(\w+) [TW] (\w+)@@", run("nm", "-D", libc).stdout)}
    with symbolizer(no_inline=True) as asked:
        for name in "malloc", "free", "read", "open", "pthread_mutex_lock":
            assert asked.function(libc, offset_of(libc, exports[name])) == name


def test_aliases_in_the_dynamic_linker_are_not_taken_as_folded():
    """It has local aliases such as mmap and mmap64."""
    path = Path("/lib64/ld-linux-x86-64.so.2").resolve()
    with symbolizer(no_inline=True) as asked:
        file = asked.get(path)
        names = {asked.function(file, offset)
                 for offset in range(0, path.stat().st_size, 64)}
    if "mmap" not in str(names):
        pytest.skip("libc6-dbg is not installed")
    assert "mmap" in names


LONG = "x" * 2000
# Each back reference doubles the name.
EXPLOSIVE = "_ZN1aI1bIS_S_E" + "".join(
    f"S0_IS{n}_S{n}_E" for n in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") + "E1fEv"
EXPLOSIVE_20 = EXPLOSIVE.replace("E1fEv", "E1fITk1CiEEvv")
MANGLED = {
    "_ZN3geo3BoxIlE4areaEi": "geo::Box<long>::area",
    "_ZN3geo5scaleEi.isra.0": "geo::scale",
    "_ZN12_GLOBAL__N_14stepEv": "(anonymous namespace)::step",
    f"_ZN1a{len(LONG)}{LONG}Ev": "a::" + LONG,
    "_ZN5shape4Ring4area17h0123456789abcdefE": "shape::Ring::area",
    "_ZN5shape4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.7":
        "shape::main::{{closure}}",
    "_RNvMCs1a2b3c_5shapeNtB2_4Ring4area": "<shape::Ring>::area",
    "_RINvCs1a2b3c_5shape4growmEB2_": "shape::grow::<u32>",
    "_Z_not_mangled": "_Z_not_mangled",
    "i": "i",
    EXPLOSIVE: EXPLOSIVE,
    # C++20, as clang 18 and later mangle it.
    "_Z4sortITk8SortableiEvT_": "sort<int>",
    "_ZN3geo4growIiQ5SmallIT_EEEvS1_": "geo::grow<int>",
    "_Z4fillITnDaLi7EEvv.cold": "fill<7>",
    "_ZZ4sortITk8SortableiEvT_ENKUlvE_clEv":
        "void sort<int>(int)::'lambda'()::operator()",
    EXPLOSIVE_20: EXPLOSIVE_20,
}
PARAMETERS = {
    "_ZN3geo3BoxIlE4areaEi": "(int)", "_ZN3geo5scaleEi.isra.0": "(int)",
    "_Z4sortITk8SortableiEvT_": "(int)", "i": None,
    "_ZN5shape4Ring4area17h0123456789abcdefE": None,
}


def test_demangling():
    Path("names.s").write_text("".join(
        f'.type "{name}", @function\n"{name}": nop\n.size "{name}", 1\n'
        for name in MANGLED))
    path = build("names.so", "names.s", "-g0", "-shared", "-z", "noexecstack")
    first = offset_of(path, next(iter(MANGLED)))
    with symbolizer() as asked:
        assert [asked.function(path, first + n)
                for n in range(len(MANGLED))] == list(MANGLED.values())
        for name, parameters in PARAMETERS.items():
            assert asked.ask("describe", asked.get(path)["handle"],
                             first + list(MANGLED).index(name)) \
                == {"details": [[parameters, 0]]}


def jump_target(path, offset, arm64):
    data = path.read_bytes()
    if arm64:
        return offset + 4 * int.from_bytes(data[offset:offset + 3], "little")
    return offset + 5 + struct.unpack_from("<i", data, offset + 1)[0]


@pytest.mark.parametrize("target, flags", [
    ("x86_64", "-fuse-ld=bfd"), ("x86_64", "-fuse-ld=bfd -Wl,-z,ibtplt"),
    ("x86_64", "-fuse-ld=bfd -Wl,-z,now"), ("x86_64", "-fuse-ld=gold"),
    ("x86_64", "-fuse-ld=lld"), ("x86_64", "-fuse-ld=mold"),
    ("i686", "-fuse-ld=bfd"), ("i686", "-fuse-ld=lld"),
    ("aarch64", "-fuse-ld=lld"), ("aarch64", "-fuse-ld=lld -Wl,-z,pac-plt")])
def test_plt_stubs(target, flags):
    path = build("stubs.so", "stubs.S", f"--target={target}-linux-gnu",
                 "-shared", "-nostdlib", *flags.split(), cc="clang")
    with symbolizer() as asked:
        for name in "first", "second", "third", "also_in_got", "chosen", \
                "_ZN3geo5scaleEi":
            stub = jump_target(path, offset_of(path, "to_" + name),
                               target == "aarch64")
            plain = name.replace("_ZN3geo5scaleEi", "geo::scale")
            start, later = asked.at(path, stub), asked.at(path, stub + 4)
            assert start["names"] == [[plain + "@plt", None, 0]]
            assert later["names"] == start["names"]
            assert later["start"] == start["address"]


def test_stripped_go_program():
    go = Path(shutil.which("gofmt")).resolve()
    assert "no symbols" in run("nm", go).stderr
    text = int(run("objdump", "-hj.text", go).stdout.split(".text")[1]
               .split()[1], 16)
    with symbolizer() as asked:
        file, first = asked.get(go), offset_of(go, text)
        names = {asked.function(file, first + n * 512) for n in range(1000)}
    assert {"runtime.mallocgc", "runtime.findRunnable"} <= names


def test_go_has_inlines_and_start_lines_without_dwarf():
    Path("m.go").write_text("""package main
var n int
func step() {
    n = n*n + 1
}
func main() {
    for n != 7 {
        step()
    }
}
""")
    env = {"GOCACHE": str(BUILD / "go-cache"), "GO111MODULE": "off"}
    run("go", "build", "-ldflags=-w", "-o", "m", "m.go", env=env)
    first = offset_of("m", "main.main")
    with symbolizer() as asked:
        file = asked.get("m")
        [offset, *_] = [at for at in range(first, first + 64)
                        if len(asked.names(file, at)) == 2]
        assert [(name, Path(source).name, line)
                for name, source, line in asked.names(file, offset)] \
            == [("main.step", "m.go", 4), ("main.main", "m.go", 8)]
        # Go records them from 1.20 on.
        assert asked.ask("describe", file["handle"], offset)["details"] \
            in ([[None, 3], [None, 6]], [[None, 0], [None, 0]])


def lookup(path, symbol):
    with symbolizer() as asked:
        answer = asked.ask("lookup", path, symbol)
    return answer.get("offset", answer.get("error"))


@pytest.mark.parametrize("symbol, function", [
    ("exported", "exported"), ("hidden_two", "hidden_two"),
    ("__libc_allocate", "a"), ("alloc", "a"),
    ("versioned", "second_version"), ("versioned@@V2", "second_version"),
    ("versioned@V1", "first_version")])
def test_lookup(library, symbol, function):
    assert lookup(library, symbol) == offset_of(library, function)


@pytest.mark.parametrize("symbol, cause", [
    ("chooser", "chooser is an IFUNC"), ("variable", "variable is data"),
    ("imported", "name the library that defines it"),
    ("hidden_one", "it is stripped: install its debug file"),
    ("versioned@V3", "no function versioned@V3"), ("", "name is empty")])
def test_lookup_says_why_it_cannot(stripped, symbol, cause):
    error = lookup(stripped, symbol)
    assert error.startswith(f"{stripped}: ") and cause in error


def test_lookup_in_other_files():
    assert lookup("none", "f") == "none: No such file or directory"
    assert lookup(__file__, "f") == f"{__file__}: not an ELF file"


def test_lookup_of_cpp_names():
    path = build("shapes", "shapes.cpp", cc="g++")
    assert lookup(path, "geo::with_lambda") \
        == lookup(path, "_ZN3geo11with_lambdaEi") \
        == offset_of(path, "_ZN3geo11with_lambdaEi")
    error = lookup(path, "geo::scale")
    assert "ambiguous" in error and "_ZN3geo5scaleEd" in error
    assert lookup(path, "_ZN3geo5scaleEd") \
        == lookup(path, "geo::scale(double)") \
        == offset_of(path, "_ZN3geo5scaleEd")


def test_lookup_follows_the_hint_about_a_debug_file(library, stripped):
    assert "install its debug file" in lookup(stripped, "hidden_one")
    run("objcopy", "--only-keep-debug", library, "library.debug")
    run("objcopy", "--add-gnu-debuglink=library.debug", stripped)
    assert lookup(stripped, "hidden_one") == offset_of(library, "hidden_one")


def test_lookup_follows_the_hint_about_imports():
    path = build("prog", "main.c", "inlines.c")
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    assert "name the library that defines it" in lookup(path, "abort")
    assert isinstance(lookup(libc, "abort"), int)


def test_lookup_follows_the_hint_about_static_functions():
    for name in "ab":
        Path(name + ".s").write_text(".type f, @function\nf: ret\n.size f, 1\n")
    path = build("f.so", "a.s", "b.s", "-shared", "-z", "noexecstack")
    addresses = re.findall(r"0x\w+", lookup(path, "f"))
    assert len(set(addresses)) == 2
    for address in addresses:
        assert lookup(path, address) == offset_of(path, int(address, 16))


def test_lookup_of_the_address_that_a_profile_shows(library, stripped):
    """That is how to follow the hint about an IFUNC in a stripped library."""
    offset = offset_of(library, "hidden_one")
    with symbolizer() as asked:
        start = asked.at(stripped, offset + 5)["start"]
    assert lookup(stripped, hex(start)) == offset
    assert "no function starts at" in lookup(stripped, hex(start + 1))
