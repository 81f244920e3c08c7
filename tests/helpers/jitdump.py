"""Builds jitdump files, and the event of a recording that is on their clock."""
import struct

from perf_data import Event, pair, words

monotonic = Event(flags=1 << 25)
monotonic.attr = monotonic.attr[:92] + struct.pack("<I", 1) + monotonic.attr[96:]


def entry(kind, time, body):
    return pair(kind, 16 + len(body)) + words(time) + body


def load(time, address, size, name, number=0):
    fields = pair(10, 10) + words(address, address, size, number)
    return entry(0, time, fields + name.encode() + b"\0" + bytes(size))


def move(time, old, new, size, number):
    return entry(1, time, pair(10, 10) + words(new, old, new, size, number))


def save(path, entries, pid=10, flags=0):
    with open(path, "wb") as file:
        file.write(struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, pid, 0, flags))
        file.writelines(entries)
