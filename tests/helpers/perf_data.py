"""Builds small perf.data files for tests: see `recording` in perf-data.bash."""
import struct
import subprocess
import sys

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES = (
    1 << bit for bit in range(12)
)
REGS, STACK, WEIGHT, DATA_SOURCE, IDENTIFIER = (1 << bit for bit in range(12, 17))
USUAL = IP | TID | TIME | CALLCHAIN | PERIOD | IDENTIFIER
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
SWITCHES, DEFERS = 1 << 26, 1 << 38
ELF, DEX, SYMBOL_MAP = 2, 3, 4
ROUND = struct.pack("<IHH", 68, 0, 8)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def pair(first, second):
    return struct.pack("<II", first, second)


def padded(name):
    name = name if isinstance(name, bytes) else name.encode()
    return name + bytes(8 - len(name) % 8)


def counted(name):
    return struct.pack("<I", len(padded(name))) + padded(name)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class Event:
    def __init__(self, name="cpu-clock", id=1, type=1, config=0, fields=USUAL, period=1, flags=0,
                 read_format=0, branch_type=0, registers=0):
        self.name, self.id, self.type, self.config, self.fields = name, id, type, config, fields
        self.attr = pair(type, 128) + words(config, period, fields, read_format, flags | 1 << 18)
        self.attr = (self.attr + words(0, 0, 0, branch_type, registers)).ljust(128, b"\0")

    def lay_out(self, *parts):
        return b"".join(value for field, value in parts if self.fields & field)

    def sample(self, time, chain, pid=10, tid=None, period=1, mode=None, ip=None, read=b"",
               raw=b"\0" * 4, branches=words(0), registers=words(0), stack=words(0)):
        mode = mode or (KERNEL if chain[0] == IN_KERNEL else USER)
        chain = chain if chain[0] >= 2**64 - 4095 else [IN_USER, *chain]
        return record(9, self.lay_out(
            (IDENTIFIER, words(self.id)), (IP, words(chain[1] if ip is None else ip)),
            (TID, pair(pid, tid or pid)), (TIME, words(time)), (ADDR, words(0xADD)),
            (ID, words(self.id)), (STREAM_ID, words(77)), (CPU, words(3)), (PERIOD, words(period)),
            (READ, read), (CALLCHAIN, words(len(chain), *chain)),
            (RAW, struct.pack("<I", len(raw)) + raw), (BRANCHES, branches), (REGS, registers),
            (STACK, stack), (WEIGHT, words(99)), (DATA_SOURCE, words(5))), mode)

    def other(self, kind, body, time=0, pid=10, tid=None, misc=0):
        return record(kind, body + self.lay_out(
            (TID, pair(pid, tid or pid)), (TIME, words(time)), (ID, words(self.id)),
            (STREAM_ID, words(77)), (CPU, words(3)), (IDENTIFIER, words(self.id))), misc)

    def mmap(self, path, start, size=0x1000, offset=0, time=0, pid=10, mode=USER, build_id=None,
             protection=5):
        identity = bytes(24)
        if build_id:
            mode |= 0x4000
            identity = (pair(len(build_id) // 2, 0)[:4] + bytes.fromhex(build_id)).ljust(24, b"\0")
        body = pair(pid, pid) + words(start, size, offset) + identity + pair(protection, 2)
        return self.other(10, body + padded(path), time, pid, misc=mode)

    def comm(self, name, time=0, pid=10, tid=None, exec=False):
        return self.other(3, pair(pid, tid or pid) + padded(name), time, pid, tid, 0x2000 * exec)

    def fork(self, time, pid, tid, parent=10):
        return self.other(7, pair(pid, parent) + pair(tid, parent) + words(time), time, parent)

    def exit(self, time, pid=10, tid=None):
        return self.other(4, pair(pid, 1) + pair(tid or pid, 1) + words(time), time, pid, tid)

    def switch(self, time, misc=0, pid=10):
        return self.other(14, b"", time, pid, misc=misc)


def event_names(events):
    return pair(len(events), 128) + b"".join(
        e.attr + struct.pack("<I", 1) + counted(e.name) + words(e.id) for e in events)


def container(events, records, features):
    data = b"".join(records)
    ids = words(*(e.id for e in events))
    attrs = b"".join(e.attr + words(104 + 8 * i, 8) for i, e in enumerate(events))
    data_at = 104 + len(ids) + len(attrs)
    table = contents = b""
    for _, content in sorted(features.items()):
        table += words(data_at + len(data) + 16 * len(features) + len(contents), len(content))
        contents += content
    header = words(104, 144, 104 + len(ids), len(attrs), data_at, len(data), 0, 0)
    bitmap = sum(1 << bit for bit in features).to_bytes(32, "little")
    return b"PERFILE2" + header + bitmap + ids + attrs + data + table + contents


def linux(events, records, features={}):
    return container(events, records, {6: counted("x86_64"), 12: event_names(events), **features})


def pipe(events, records):
    head = [record(64, e.attr + words(e.id)) for e in events]
    head += [record(78, words(2, e.id) + padded(e.name)) for e in events]
    return b"PERFILE2" + words(16) + b"".join(head + records)


def simpleperf(events, records, files=(), trace_offcpu=False, features={}):
    info = "\n".join(f"{e.name},{e.type},{e.config}" for e in events)
    meta = f"event_type_info\0{info}\0trace_offcpu\0{str(trace_offcpu).lower()}\0".encode()
    return container(events, records, {128: b"".join(files), 129: meta, **features})


def file(path, symbols=(), type=ELF, min_address=0, base_offset=0):
    """An entry of simpleperf's file table. A symbol is (address, size, name)."""
    body = path.encode() + b"\0" + struct.pack("<IQI", type, min_address, len(symbols))
    body += b"".join(struct.pack("<QI", a, s) + name.encode() + b"\0" for a, s, name in symbols)
    body += struct.pack("<I", 0) if type == DEX else words(base_offset) * (type in (1, 2))
    return struct.pack("<I", len(body)) + body


def compress(records, kind=81, piece=50):
    """Compressed records, cut with no regard to the records inside."""
    packed = subprocess.check_output(["zstd", "-cq", "--no-check"], input=b"".join(records))
    pieces = [packed[at : at + piece] for at in range(0, len(packed), piece)]
    if kind == 83:
        pieces = [words(len(piece)) + piece + bytes(-len(piece) % 8) for piece in pieces]
    return [record(kind, piece) for piece in pieces]


def write(recording):
    sys.stdout.buffer.write(recording)


clock = Event()
