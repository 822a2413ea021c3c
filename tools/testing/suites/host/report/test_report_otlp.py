# SPDX-License-Identifier: GPL-2.0
"""report --format otlp."""

import json

import pytest

from conda_forge import install
from made_profile import MS, OFF_CPU, RUNNABLE, MadeProfile
from protobuf_wire import read_otlp
from reports import HOSTILE_SHOWN, SECOND, make_hostile, make_shop, report
from urstest import run

# Prints a request as JSON, and fails if it has a field of no known number.
DECODER = """
import sys
from google.protobuf.json_format import MessageToJson
from opentelemetry.proto.collector.profiles.v1development import (
    profiles_service_pb2 as service)

request = service.ExportProfilesServiceRequest.FromString(
    open(sys.argv[1], "rb").read())
size = request.ByteSize()
request.DiscardUnknownFields()
assert request.ByteSize() == size
print(MessageToJson(request))
"""


def otlp():
    return read_otlp(report("-f", "otlp", text=False))


def values(profile):
    return {each.stack: each.values for each in profile.samples}


def test_each_process_is_a_resource():
    make_shop()
    shop, db = otlp()
    assert (shop.types, shop.period_type, shop.period, shop.time) == (
        ["samples:count"], "cpu:nanoseconds", MS, 1_700_000_100 * SECOND)
    assert values(shop) == {
        "main;parse": [40], "main;parse;next_token": [20],
        "main;read;vfs_read": [10], "[truncated: no unwind info];parse": [10]}
    assert db.labels == {
        "process.pid": 200, "process.executable.name": "dbd",
        "process.executable.path": "/usr/bin/dbd",
        "process.linux.cgroup": "/pods/a/b", "systemd.unit": "docker.scope",
        "container.id": "0123456789abcdef"}
    assert db.samples[0].labels == {"thread.name": "db", "thread.id": 201}


def test_unequal_periods_and_waits_are_nanoseconds():
    made = MadeProfile()
    made.add("fast", 3)
    made.add("slow", weight=2500000)
    made.add("lock", weight=7 * MS, event=OFF_CPU)
    made.add("fast", weight=5 * MS, event=OFF_CPU, flags=RUNNABLE)
    made.save("uregsample.urs")
    cpu, waits = otlp()
    assert cpu.types + waits.types == ["cpu:nanoseconds", "off_cpu:nanoseconds"]
    assert values(cpu) == {"fast": [3 * MS], "slow": [2500000]}
    assert values(waits) == {"lock": [7 * MS], "fast;[runnable]": [5 * MS]}
    assert [each.labels["process.context_switch.type"]
            for each in waits.samples] == ["voluntary", "involuntary"]


def test_names_stay_text():
    make_hostile()
    [profile] = otlp()
    assert values(profile) == {f"main;{HOSTILE_SHOWN}": [3]}
    assert profile.labels["container.id"] == HOSTILE_SHOWN


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_opentelemetry_s_own_classes_decode_it():
    make_shop()
    report("-o", "shop.otlp")
    request = json.loads(run(install("opentelemetry-proto") / "bin/python",
                             "-c", DECODER, "shop.otlp").stdout)
    tables = request["dictionary"]
    strings = tables["stringTable"]
    for name in "mapping", "location", "function", "attribute", "stack":
        assert tables[f"{name}Table"][0] == {}
        assert {} not in tables[f"{name}Table"][1:]

    def attributes(entry):
        found = [tables["attributeTable"][index]
                 for index in entry.get("attributeIndices", [])]
        return {strings[each["keyStrindex"]]: list(each["value"].values())[0]
                for each in found}

    def frames(sample):
        for index in tables["stackTable"][sample["stackIndex"]][
                "locationIndices"]:
            location = tables["locationTable"][index]
            for line in location["lines"]:
                function = tables["functionTable"][line["functionIndex"]]
                yield (strings[function["nameStrindex"]], line.get("line"),
                       attributes(location).get("profile.frame.type"))

    [shop], _ = (each["scopeProfiles"][0]["profiles"]
                 for each in request["resourceProfiles"])
    assert strings[shop["sampleType"]["typeStrindex"]] == "samples"
    assert (shop["period"], shop["timeUnixNano"]) == (
        str(MS), str(1_700_000_100 * SECOND))
    samples = {tuple(frames(each)): each["values"] for each in shop["samples"]}
    main = ("main", "10", "native")
    assert samples[("next_token", "7", "native"), ("parse", "25", "native"),
                   main] == ["20"]
    assert samples[("vfs_read", None, "kernel"), ("read", None, "native"),
                   main] == ["10"]
    assert attributes(shop["samples"][0]) == {"thread.name": "shop",
                                              "thread.id": "100"}
    assert {"process.executable.build_id.gnu": "c0ffee"} in map(
        attributes, tables["mappingTable"])
    assert {"key": "process.pid", "value": {"intValue": "100"}} in \
        request["resourceProfiles"][0]["resource"]["attributes"]
