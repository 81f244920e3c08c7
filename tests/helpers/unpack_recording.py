"""usage: unpack_recording.py PERF.DATA [SIZE]

Writes a perf.data of sp-record without its compression, and only the whole records within SIZE.
"""
import struct
import subprocess
import sys

HEADER_SIZE, COMPRESSED = 16, 81
LAST_ZSTD_BLOCK = b"\1\0\0"  # sp-record never finishes the frame


def records(data):
    at = 0
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield kind, data[at : at + size]
        at += size


data = open(sys.argv[1], "rb").read()
outer = list(records(data[HEADER_SIZE:]))
first = [kind for kind, _ in outer].index(COMPRESSED)
packed = b"".join(record[8:] for kind, record in outer if kind == COMPRESSED)
inner = subprocess.check_output(["zstd", "-dc"], input=packed + LAST_ZSTD_BLOCK)
out = bytearray(data[:HEADER_SIZE])
for _, record in outer[:first] + list(records(inner)) + outer[-1:]:
    if len(sys.argv) > 2 and len(out) + len(record) > int(sys.argv[2]):
        break
    out += record
sys.stdout.buffer.write(out)
