"""Compares sp-decode's text on standard input with `perf script` text.

    same_as_perf_script.py leaves FILE   thread, time, weight, event and the leaf's file
    same_as_perf_script.py stacks FILE   those, and the function and file of each frame

perf's text has the fields comm,pid,tid,time,period,event,ip,sym,dso, with --ns and --no-inline.
"""
import re
import sys

HEAD = re.compile(r" *(.*?) +-?\d+/(-?\d+) +(\d+)\.(\d+): +(\d+) +(\S+): *(.*)")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)")


def perf_samples(path):
    samples = []
    for line in open(path, errors="replace").read().splitlines():
        if not line.startswith("\t") and (head := HEAD.fullmatch(line)):
            name, tid, seconds, nanoseconds, weight, event, line = head.groups()
            event = re.sub(r"^cpu-clock/.*", "cpu-clock", event)
            samples.append(((int(seconds + nanoseconds), tid, name, weight, event), []))
        if (frame := FRAME.fullmatch(line)) and frame[1] != "f" * 16:
            samples[-1][1].append((frame[3].replace("[unknown]", "unknown"), frame[2]))
    return samples


def our_samples(text):
    samples = []
    for record in re.split(r"\n(?=\S)", text):
        if record.startswith("sample:"):
            field = dict(re.findall(r"^  (\w+): (.*)", record, re.M))
            key = (int(field["time"]), field["thread_id"], field["thread_name"])
            key += (field["event_count"], field["event_type"])
            if "state" in field:
                key = key[:3] + ("1", "sched:sched_switch")
            samples.append((key, re.findall(r"file: (.*)\n +symbol: (.*)", record)))
    return samples


def plain(name):
    """Without arguments. perf names the PLT after its slots, or takes it for the end of _init."""
    name = re.sub(r"\(.*", "", name.replace("(anonymous namespace)", ""))
    return "@plt" if name == "_init" or name.endswith("@plt") else name


def same_frame(theirs, ours):
    if theirs[0] != ours[0] or theirs[1] == "[unknown]":
        return theirs[0] == ours[0]
    if "/frameloop" not in theirs[0]:  # the system's functions have aliases, of which any will do
        return not ours[1].startswith("*")
    return plain(theirs[1]) == plain(ours[1])


def main(mode, path):
    expected = sorted(perf_samples(path))
    actual = sorted(our_samples(sys.stdin.buffer.read().decode(errors="replace")))
    differences = abs(len(expected) - len(actual))
    for (key, theirs), (our_key, ours) in zip(expected, actual):
        if mode == "leaves":
            theirs = [(file, "[unknown]") for file, _ in theirs[:1]]
        if key != our_key or len(ours) < len(theirs) or not all(map(same_frame, theirs, ours)):
            differences += 1
            if differences <= 3:
                print("perf:", key, theirs, "\nours:", our_key, ours)
    print(f"{len(expected)} samples, {differences} differences")
    return 1 if differences or not expected else 0


sys.exit(main(*sys.argv[1:]))
