"""Builds Perfetto traces for tests. Times are ns; field numbers are those of Perfetto's protos."""
import struct
import sys
import zlib

from profiles import varint

MONOTONIC, MONOTONIC_RAW, BOOTTIME = 3, 5, 6
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARS, NEEDS = 1, 2


def field(number, value):
    if value is None:
        return b""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, dict):
        value = b"".join(field(*item) for item in value.items())
    if isinstance(value, str):
        value = value.encode()
    return varint(number << 3 | 2) + varint(len(value)) + value


def packed(numbers):
    return b"".join(map(varint, numbers))


def packet(fields, time=None, sequence=1, flags=None):
    return field(1, {8: time, 10: sequence, 13: flags, **fields})


def write(*packets):
    sys.stdout.buffer.write(b"".join(packets))


def deflated(*packets):
    return field(1, {50: zlib.compress(b"".join(packets))})


def strings(*texts):
    """Interned entries, with ids from 1."""
    return [{1: iid, 2: text} for iid, text in enumerate(texts, 1)]


def snapshot(readings, sequence=1):
    return packet({6: {1: [{1: clock, 2: time} for clock, time in readings.items()]}},
                  sequence=sequence)


def switch(time, tid, state, next_tid):
    return {1: time, 2: tid, 4: {1: f"t{tid}", 2: tid, 4: state, 5: f"t{next_tid}", 6: next_tid}}


def waking(time, tid, target):
    return {1: time, 2: tid, 20: {1: f"t{target}", 2: target}}


def mark(time, tid, text):
    return {1: time, 2: tid, 3: {2: text + "\n"}}


def compact(switches=(), wakings=()):
    """Of (time, state, next tid) and (time, tid, flags)."""
    tids = sorted({row[2] for row in switches} | {row[1] for row in wakings})

    def steps(rows):
        times = [0] + [row[0] for row in rows]
        return packed(b - a for a, b in zip(times, times[1:]))

    return {5: [f"t{tid}" for tid in tids],
            1: steps(switches), 2: packed(row[1] for row in switches),
            3: packed(row[2] for row in switches), 6: packed(tids.index(row[2]) for row in switches),
            7: steps(wakings), 8: packed(row[1] for row in wakings),
            11: packed(tids.index(row[1]) for row in wakings), 12: packed(row[2] for row in wakings)}


def bundle(cpu, *events, more=None):
    return packet({1: {1: cpu, 2: list(events), **(more or {})}})


def thread_track(uuid, pid, tid, name, sequence=1):
    """It starts the sequence, and is its default."""
    return packet({60: {1: uuid, 4: {1: pid, 2: tid, 5: name}}, 59: {11: {11: uuid}}},
                  sequence=sequence, flags=CLEARS)


def track_event(time, kind, name=None, track=None, more=None, sequence=1):
    return packet({11: {9: kind, 23: name, 11: track, **(more or {})}}, time, sequence, NEEDS)


def sampler(timebase, clock=BOOTTIME):
    """Starts sequence 2. Stack 1 is main calling draw(), and stack 2 has a kernel leaf."""
    return packet({59: {58: clock, 12: {1: timebase}},
                   12: {5: strings("main", "_Z4drawv", "schedule"),
                        17: strings("bin", "game", "kernel"), 16: strings(b"\xab\xcd"),
                        19: [{1: 1, 2: 1, 7: [1, 2]}, {1: 2, 7: 3}],
                        6: [{1: 1, 2: 1, 3: 1, 4: 0x100}, {1: 2, 2: 2, 3: 1, 4: 0x200},
                            {1: 3, 2: 3, 3: 2}],
                        7: [{1: 1, 2: [1, 2]}, {1: 2, 2: packed([1, 3])}]}},
                  sequence=2, flags=CLEARS)


def sample(time, tid, stack, total=None):
    return packet({66: {1: 0, 2: 7, 3: tid, 4: stack, 6: total}}, time, 2, NEEDS)


def frame(begin, end, cookie, present, jank, surface):
    return (packet({76: {4: {1: cookie, 4: 7, 5: surface, 6: present, 9: jank}}}, begin)
            + packet({76: {5: {1: cookie}}}, end))
