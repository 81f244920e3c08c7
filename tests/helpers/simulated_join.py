"""Samples a simulated schedule, and says what the join must make of it.

usage: simulated_join.py SEED SHIFT EXPECTED <TRUTH >RECORDING
The recording is on the monotonic clock, SHIFT ns behind the trace. TRUTH is simulate-trace's.
"""
import random
import re
from collections import Counter, defaultdict

from perf_data import *

seed, shift = int(sys.argv[1]), int(sys.argv[2])
chance = random.Random(seed)
SYMBOLS = ["a", "b", "c"]
ticks = Event(flags=1 << 25)
ticks.attr = ticks.attr[:92] + pair(1, 0)[:4] + ticks.attr[96:]
PERIOD = 10000
REACH = 8 * PERIOD

# Short running pieces end to end, by thread and markers, and the samples with what each can reach.
laid, length, reaching = defaultdict(list), Counter(), defaultdict(list)
samples, expected = [], Counter()
for line in sys.stdin:
    kind, *rest = line.split("\t")
    if kind != "interval" or rest[3] != "running":
        continue
    tid, begin, end, stack = rest[0], int(rest[1]), int(rest[2]), rest[6]
    key = tid, re.sub(r"\d", "", stack) if end - begin < REACH else begin
    first, last = length[key], length[key] + end - begin
    length[key] = last
    markers = "" if stack == "-" else "".join(";" + name for name in reversed(stack.split(";")))
    laid[key].append((first, last, markers))
    # A microsecond clear of each edge, since the offset may be known no better.
    inside = range(begin + 2000, end - 1000, 2000)
    for time in chance.sample(inside, min(len(inside), chance.randrange(4))):
        at, symbol = first + time - begin, chance.choice(SYMBOLS)
        samples.append((time, int(tid), symbol))
        reaching[key].append((at, min(first, at - REACH), max(last, at + REACH), symbol))

for key, pieces in laid.items():
    for first, last, markers in pieces:
        near = [sample for sample in reaching[key] if sample[1] < last and sample[2] > first]
        for middle in range(first + 250, last, 500):
            choices = [(abs(at - middle), symbol) for at, low, high, symbol in near if low < middle < high]
            if choices:
                expected[key[0], min(choices)[1] + markers] += 500

records = [ticks.mmap("/app", 0x1000)]
records += [ticks.sample(time - shift, [0x1008 + 0x10 * SYMBOLS.index(symbol)], tid=tid, period=PERIOD)
            for time, tid, symbol in sorted(samples)]
write(simpleperf([ticks], records, [file("/app", [(0x10 * i, 0x10, s) for i, s in enumerate(SYMBOLS)])]))
with open(sys.argv[3], "w") as out:
    for (tid, stack), weight in expected.items():
        print(tid, stack, weight, sep="|", file=out)
