# SPDX-License-Identifier: GPL-2.0
"""Reads pprof and OTLP profiles by their specifications' field numbers."""

import collections
import dataclasses


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


class Message:
    """A message's fields. Indexing gives a field's last value, or 0."""

    def __init__(self, data):
        self.size = len(data or b"")
        self.fields = collections.defaultdict(list)
        at = 0
        while at < self.size:
            tag, at = varint(data, at)
            if tag & 7 == 1:
                value, at = int.from_bytes(data[at:at + 8], "little"), at + 8
            else:
                assert tag & 7 in (0, 2)
                value, at = varint(data, at)
            if tag & 7 == 2:
                value, at = data[at:at + value], at + value
            self.fields[tag >> 3].append(value)
        assert at == self.size

    def __getitem__(self, number):
        return (self.fields[number] or [0])[-1]

    def all(self, number):
        return [Message(each) for each in self.fields[number]]

    def texts(self, number):
        return [each.decode() for each in self.fields[number]]

    def numbers(self, number):
        data, at, found = b"".join(self.fields[number]), 0, []
        while at < len(data):
            value, at = varint(data, at)
            found.append(value)
        return found


@dataclasses.dataclass
class Sample:
    stack: str  # "root;leaf"
    values: list
    labels: dict


@dataclasses.dataclass
class Profile:
    types: list  # of "cpu:nanoseconds"
    period_type: str
    period: int
    time: int
    samples: list
    labels: dict  # OTLP's resource attributes


def value_type(message, strings):
    return f"{strings[message[1]]}:{strings[message[2]]}"


def read_pprof(data):
    top = Message(data)
    strings = top.texts(6)
    assert strings[0] == ""
    names = {each[1]: strings[each[2]] for each in top.all(5)}
    locations = {each[1]: [names[line[1]] for line in each.all(4)]
                 for each in top.all(4)}
    assert 0 not in names and 0 not in locations
    samples = [Sample(";".join(reversed([name for at in each.numbers(1)
                                         for name in locations[at]])),
                      each.numbers(2),
                      {strings[label[1]]: strings[label[2]]
                       for label in each.all(3)}) for each in top.all(2)]
    return Profile([value_type(each, strings) for each in top.all(1)],
                   value_type(Message(top[11]), strings), top[12], top[9],
                   samples, {})


def any_value(data):
    value = Message(data)
    return value[1].decode() if value[1] else value[3]


def read_otlp(data):
    """A Profile for each of the request's."""
    top = Message(data)
    tables = Message(top[2])
    assert not any(tables.fields[table][0] for table in (1, 2, 3, 5, 6, 7))
    strings = tables.texts(5)
    names = [strings[each[1]] for each in tables.all(3)]
    locations = [[names[line[1]] for line in each.all(3)]
                 for each in tables.all(2)]
    stacks = [";".join(reversed([name for at in each.numbers(1)
                                 for name in locations[at]]))
              for each in tables.all(7)]
    attributes = [(strings[each[1]], any_value(each[2]))
                  for each in tables.all(6)]
    profiles = []
    for resource in top.all(1):
        pairs = [(each[1].decode(), any_value(each[2]))
                 for each in Message(resource[1]).all(1)]
        assert len(dict(pairs)) == len(pairs)
        profiles += [
            Profile([value_type(Message(profile[1]), strings)],
                    value_type(Message(profile[5]), strings), profile[6],
                    profile[3],
                    [Sample(stacks[each[1]], each.numbers(4),
                            dict(attributes[at] for at in each.numbers(2)))
                     for each in profile.all(2)], dict(pairs))
            for scope in resource.all(2) for profile in scope.all(2)]
    return profiles
