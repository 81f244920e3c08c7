"""Compares one of trace_processor's tables with ours, and prints the rows that differ.

states THEIRS OURS CUT   OURS has "tid|sched|ns"; CUT has the tids with a partial running piece
slices THEIRS OURS       OURS is the JSON of sp-markers
frames THEIRS OURS       OURS has "present|jank|count|ns"
"""
import collections
import json
import sys

ROUNDING_NS = 50  # trace_processor reads times in text as floating point
SCHED = {"Running": "running", "R": "runnable", "R+": "runnable", "S": "sleeping",
         "I": "sleeping", "D": "uninterruptible", "DK": "uninterruptible"}


def rows(path, separator):
    with open(path, encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n").split(separator) for line in file]


def differing_states(theirs_path, ours_path, cut_path):
    theirs = collections.Counter()
    for tid, state, ns in rows(theirs_path, "\t"):
        theirs[tid, SCHED[state]] += int(ns)
    ours = {(tid, sched): int(ns) for tid, sched, ns in rows(ours_path, "|")}
    cut = {tid for tid, in rows(cut_path, "|")}
    for key in sorted(theirs.keys() | ours.keys()):
        excess = ours.get(key, 0) - theirs[key]
        # Where a marker cuts the run that the trace's end cuts, only the last piece is partial.
        may_exceed = key[1] == "running" and key[0] in cut
        if excess < -ROUNDING_NS or (excess > ROUNDING_NS and not may_exceed):
            yield key, theirs[key], ours.get(key)


def differing_slices(theirs_path, ours_path):
    theirs = {name.rstrip(): (int(count), int(ns)) for name, count, ns in rows(theirs_path, "\t")}
    with open(ours_path, encoding="utf-8") as file:
        ours = {row["marker"]: (row["count"], row["total"]) for row in json.load(file)}
    ours.pop("[unnamed]", None)  # their tables have no row for an empty name
    # That trace has drivers' own marker events, which its table leaves out.
    has_drivers = theirs_path.endswith("perfetto-startup.slices.tsv")
    for name in sorted(theirs.keys() | (set() if has_drivers else ours.keys())):
        a, b = theirs.get(name, (0, 0)), ours.get(name, (0, 0))
        if a[0] != b[0] or abs(a[1] - b[1]) > ROUNDING_NS:
            yield name, a, b


def jank_types(text):
    return frozenset(name.strip().lower().removesuffix(" jank").replace(" ", "-")
                     for name in text.split(","))


def differing_frames(theirs_path, ours_path):
    theirs = {(present.split()[0].lower(), jank_types(jank)): sums
              for present, jank, *sums in rows(theirs_path, "\t")}
    ours = {(present, jank_types(jank)): sums for present, jank, *sums in rows(ours_path, "|")}
    for key in theirs.keys() | ours.keys():
        if theirs.get(key) != ours.get(key):
            yield key, theirs.get(key), ours.get(key)


def main():
    compare = {"states": differing_states, "slices": differing_slices,
               "frames": differing_frames}[sys.argv[1]]
    differences = list(compare(*sys.argv[2:]))
    for row, theirs, ours in differences[:20]:
        print(f"{row}: theirs {theirs}, ours {ours}")
    sys.exit(bool(differences))


main()
