"""Samples a simulated schedule, and says what the join must make of it.

usage: simulated_join.py SEED SHIFT EXPECTED <TRUTH >RECORDING
The recording is on the monotonic clock, SHIFT ns behind the trace. TRUTH is simulate-trace's.
"""
import random
from collections import Counter

from perf_data import *

seed, shift = int(sys.argv[1]), int(sys.argv[2])
chance = random.Random(seed)
SYMBOLS = ["a", "b", "c"]
ticks = Event(flags=1 << 25)
ticks.attr = ticks.attr[:92] + pair(1, 0)[:4] + ticks.attr[96:]

pieces = [line.split("\t") for line in sys.stdin if line.startswith("interval")]
samples, expected = [], Counter()
for _, tid, begin, end, sched, _, _, stack, _ in pieces:
    begin, end = int(begin), int(end)
    if sched != "running":
        continue
    # A microsecond clear of each edge, since the offset may be known no better.
    inside = range(begin + 2000, end - 1000, 2000)
    times = sorted(chance.sample(inside, min(len(inside), chance.randrange(4))))
    own = [(time, chance.choice(SYMBOLS)) for time in times]
    samples += [(time, int(tid), symbol) for time, symbol in own]
    markers = "" if stack == "-" else "".join(";" + name for name in reversed(stack.split(";")))
    for middle in range(begin + 500, end, 1000):
        if own:
            nearest = min(own, key=lambda sample: abs(sample[0] - middle))[1]
            expected[tid, nearest + markers] += 1000

records = [ticks.mmap("/app", 0x1000)]
records += [ticks.sample(time - shift, [0x1008 + 0x10 * SYMBOLS.index(symbol)], tid=tid)
            for time, tid, symbol in sorted(samples)]
write(simpleperf([ticks], records, [file("/app", [(0x10 * i, 0x10, s) for i, s in enumerate(SYMBOLS)])]))
with open(sys.argv[3], "w") as out:
    for (tid, stack), weight in expected.items():
        print(tid, stack, weight, sep="|", file=out)
