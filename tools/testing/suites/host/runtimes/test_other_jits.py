# SPDX-License-Identifier: GPL-2.0
"""Real runtimes, run first as they are and then as our advice says."""

import json
import re
import shutil
from pathlib import Path

import pytest

from conda_forge import install
from live import record
from reports import folded, report
from urstest import run

pytestmark = [pytest.mark.perf, pytest.mark.slow]


def advised_environment(*command, env):
    advice = record(*command, env=env).stderr
    assert "warning" not in advice
    [words] = re.findall(r"have no names: run the program with (.*)", advice)
    return env | dict(word.split("=") for word in words.split())


def build_for_dotnet(root, source):
    """With the compiler itself: `dotnet build` would want the network."""
    [compiler] = root.glob("sdk/*/Roslyn/bincore/csc.dll")
    [library] = root.glob("shared/Microsoft.NETCore.App/*")
    Path("Shop.cs").write_text(source)
    Path("Shop.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "framework": {"name": library.parent.name, "version": library.name}}}))
    run(root / "dotnet", compiler, "-out:Shop.dll", "Shop.cs",
        f"-r:{library}/System.Private.CoreLib.dll")


def test_dotnet_compiled_and_precompiled_methods():
    root = install("dotnet-sdk=10") / "lib/dotnet"
    build_for_dotnet(root, """class Shop { static void Main() {
        while (System.Environment.CpuUsage.UserTime.TotalSeconds < 0.4)
            for (int i = 0; i < 10000; i++)
                System.Guid.Empty.ToString().Split('-');
        } }""")
    command = root / "dotnet", "Shop.dll"
    # Without tiers, precompiled code is never replaced.
    env = advised_environment(*command, env={
        "DOTNET_TieredCompilation": "0", "DOTNET_PerfMapJitDumpPath": "."})
    assert "warning" not in record(*command, env=env).stderr
    names = "\n".join(folded())
    assert "Shop::Main()" in names
    assert re.search(r"System\.String::Split[^;]*\[PreJIT\]", names)


def test_julia_functions_and_lines():
    Path("spin.jl").write_text("""@noinline function spin(total)
            for i in 1:100000
                total = (total * 31 + i) % 1000003
            end
            total
        end
        @noinline function outer(total)
            for i in 1:500
                total = spin(total)
            end
            total
        end
        print(outer(1))""")
    julia = install("julia=1.12") / "bin/julia"
    command = julia, "--startup-file=no", "spin.jl"
    record(*command, env=advised_environment(*command, env={
        "JITDUMPDIR": str(Path.cwd()), "JULIA_DEPOT_PATH": "depot:"}))
    assert any(re.search(r";julia_outer_[^;]*;julia_spin_", stack)
               for stack in folded())
    assert re.search(r"spin\.jl:9 +julia_outer_", report("-f", "lines"))


def test_luajit_gets_advice_and_no_false_callers():
    luajit = shutil.which("luajit") or pytest.skip("LuaJIT is not installed")
    assert "luajit -jp" in record(luajit, "-e", """
        while os.clock() < 0.3 do
            for i = 1, 1e6 do x = ((x or 0) + i) % 1000003 end
        end""").stderr
    callers = [stack.split(";")[1:-1] for stack in folded()
               if stack.endswith(";[jit]_[j]")]
    assert any("lua_pcall_[g]" in each for each in callers)
    assert all("_[g]" in frame or frame.startswith("[truncated")
               for each in callers for frame in each)
