"""Builds a recording and a trace of one run, for the tests of the join. Times are microseconds."""
from perf_data import *

START = 100_000_000
SYMBOLS = "main a b c wait".split()
OUT, PREEMPTED = 0x2000, 0x6000
RUNNABLE, SLEEPING, BLOCKED = 0, 1, 2
NAMES = {0: "swapper/3", 10: "game", 11: "worker", 99: "other"}
TRACED = USUAL | RAW | CPU

ticks = Event(fields=USUAL | CPU, flags=SWITCHES)
plain = Event(fields=USUAL | CPU)
switches = Event("sched:sched_switch", id=2, type=2, config=300, fields=TRACED)
wakings = Event("sched:sched_waking", id=3, type=2, config=301, fields=TRACED)


def ns(time):
    return (START + time) * 1000


def chain(symbol):
    return [0x1008 + 0x10 * SYMBOLS.index(name) for name in (symbol, "main")]


def tick(time, symbol, tid=10, event=ticks, period=1000):
    return event.sample(ns(time), chain(symbol), tid=tid, period=period)


def switch_record(time, misc=0, tid=10):
    return ticks.other(14, b"", ns(time), 10, tid, misc)


def task(tid):
    return NAMES.get(tid, "t").encode().ljust(16, b"\0") + pair(tid, 120)


def traced_switch(time, previous, state, next, tid=None):
    raw = struct.pack("<HBBI", 300, 0, 0, previous) + task(previous) + words(state) + task(next)
    tid = previous if tid is None else tid
    return switches.sample(ns(time), chain("wait"), 10 if tid in (10, 11) else tid, tid,
                           raw=raw + bytes(4))


def traced_waking(time, waker, target, flags=0, tid=None):
    raw = struct.pack("<HBBI", 301, flags, 0, waker) + task(target) + bytes(4)
    return wakings.sample(ns(time), chain("c"), tid=tid or waker, raw=raw)


def tracing_data():
    def sized(text):
        return words(len(text)) + text.encode()

    def describe(name, id, *fields):
        fields = ("unsigned char common_flags", 2, 1), ("int common_pid", 4, 4), *fields
        lines = "".join(f"\tfield:{f};\toffset:{o};\tsize:{s};\tsigned:0;\n" for f, o, s in fields)
        return sized(f'name: {name}\nID: {id}\nformat:\n{lines}\nprint fmt: {{ 0x80, "I" }}\n')

    return (b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096)
            + b"header_page\0" + sized("") + b"header_event\0" + sized("") + pair(0, 1)
            + b"sched\0" + struct.pack("<I", 2)
            + describe("sched_switch", 300, ("char prev_comm[16]", 8, 16), ("pid_t prev_pid", 24, 4),
                       ("long prev_state", 32, 8), ("char next_comm[16]", 40, 16),
                       ("pid_t next_pid", 56, 4))
            + describe("sched_waking", 301, ("char comm[16]", 8, 16), ("pid_t pid", 24, 4)))


def write_run(records, events=(ticks,), name="game", features=None, trace_offcpu=False):
    """The recording of the process 10, whose other thread is 11."""
    symbols = [(0x10 * i, 0x10, symbol) for i, symbol in enumerate(SYMBOLS)]
    head = [ticks.comm(name), ticks.comm("worker", tid=11), ticks.mmap("/app", 0x1000)]
    write(simpleperf(events, head + records, [file("/app", symbols)], trace_offcpu,
                     {1: tracing_data()} if features is None else features))


def write_trace(path, lines, shift=0, names=NAMES):
    """Each line is (time, tid, event), all on one CPU."""
    with open(path, "w") as out:
        print("# tracer: nop", file=out)
        for time, tid, event in lines:
            seconds, fraction = divmod(START + time + shift, 1_000_000)
            print(f"{names.get(tid, 't')}-{tid} [003] .... {seconds}.{fraction:06}: {event}", file=out)


def switch(time, previous, state, next, names=NAMES):
    return time, previous, (
        f"sched_switch: prev_comm={names.get(previous, 't')} prev_pid={previous} prev_prio=120 "
        f"prev_state={state} ==> next_comm={names.get(next, 't')} next_pid={next} next_prio=120")


def waking(time, waker, target):
    return time, waker, f"sched_waking: comm={NAMES[target]} pid={target} prio=120 target_cpu=003"


def mark(time, text, tid=10):
    return time, tid, f"tracing_mark_write: {text}"


def write_one_frame():
    write_run([switch_record(0), tick(1200, "a"), tick(1800, "b"), traced_switch(3000, 10, SLEEPING, 11),
               switch_record(3001, OUT), switch_record(3002, tid=11), tick(4000, "c", 11),
               switch_record(5500, OUT, 11), switch_record(5501), tick(6500, "a"), switch_record(7000, OUT)],
              [ticks, switches], trace_offcpu=True)
    write_trace("trace.txt", [switch(0, 0, "R", 10), mark(1000, "B|10|frame"), switch(3000, 10, "S", 11),
                              waking(5000, 11, 10), switch(5500, 11, "S", 10), mark(6000, "E|10"),
                              switch(7000, 10, "S", 0)])


# The records of `perf record -a` with tracepoints, for the events plain, switches and wakings.
all_cpus = [traced_switch(0, 99, SLEEPING, 10), tick(500, "a"), traced_switch(1000, 10, BLOCKED, 11),
            traced_waking(2000, 11, 10), traced_switch(2500, 11, RUNNABLE, 10),
            traced_switch(3000, 10, SLEEPING, 11), traced_waking(3500, 11, 10, flags=8),
            traced_switch(4000, 11, SLEEPING, 10)]


def bursts(seed, count=60):
    """The (begin, end) of a thread's running times, at an irregular pace."""
    import random
    chance, time = random.Random(seed), 0
    for _ in range(count):
        begin = time + chance.randrange(2000, 9000)
        time = begin + chance.randrange(300, 1500)
        yield begin, time


def burst_samples(seed):
    return [tick(at, "a") for begin, end in bursts(seed) for at in range(begin + 1, end, 100)]


def burst_lines(seed, tid=10):
    return [line for begin, end in bursts(seed)
            for line in (switch(begin, 0, "R", tid), switch(end, tid, "S", 0))]
