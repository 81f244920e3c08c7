"""Blames the simulator's truth, on standard input, in the plainest way: one scan for each step.

Prints WAITER|CULPRIT|VIA|SCHED|NANOSECONDS.
"""
import collections
import sys

Piece = collections.namedtuple("Piece", "tid begin end sched cpu waker")
pieces = [Piece(f[1], int(f[2]), int(f[3]), f[4], f[5], f[6])
          for f in (line.split("\t") for line in sys.stdin) if f[0] == "interval"]
totals = collections.Counter()


def is_awaited(piece, other):
    if piece.sched == "runnable":
        return other.sched == "running" and other.cpu == piece.cpu
    return piece.sched != "running" and other.tid == piece.waker and other.sched != "unknown"


def blame(chain, via, begin, end):
    piece, left = chain[-1], end - begin
    for other in pieces:
        first, last = max(begin, other.begin), min(end, other.end)
        if first < last and is_awaited(piece, other) and other not in chain:
            blame(chain + [other], "preemption" if piece.sched == "runnable" else "wakeup", first, last)
            left -= last - first
    totals[chain[0].tid, piece.tid, via, piece.sched] += left


for waiter in pieces:
    blame([waiter], "self", waiter.begin, waiter.end)
for key, time in totals.items():
    if time:
        print(*key, time, sep="|")
