# For the tests of sp-frames.

# frame_rows: the frame records of the text stream on standard input, as TSV. `phases` is like
# "start/7=100 ui/7=900", with threads and lengths. It fails if the phases leave a hole.
frame_rows() {
	python3 -c '
import sys
names = ("pid process surface number source vsync_id begin end deadline shown period gap gpu_time "
         "verdict jank first unfinished length phases").split()
print(*names, sep="\t")
for record in sys.stdin.read().split("\nframe:\n")[1:]:
    row, phases = {}, []
    for line in record.split("\n"):
        if not line.startswith("  "):
            break
        key, value = line[2:].split(": ", 1)
        if key != "phase":
            row[key] = value
            continue
        kind, tid, begin, end = value.split()
        assert begin == (reached if phases else row["begin"]), record
        phases.append(f"{kind}/{tid}={int(end) - int(begin)}")
        reached = end
    assert reached == row["end"], record
    row.update(length=int(row["end"]) - int(row["begin"]), phases=" ".join(phases))
    print(*(row.get(name, "-") for name in names), sep="\t")'
}

# frames_of TRACE COLUMNS [OPTION]...: those columns of its frames, joined by |.
frames_of() {
	sp-decode -c "$1" | sp-frames --text "${@:3}" | frame_rows | columns "$2"
}

# surfaces_of TRACE COLUMNS [OPTION]...: the same for the rows of --list.
surfaces_of() {
	sp-decode -c "$1" | sp-frames --list -f tsv "${@:3}" | columns "$2"
}

# events: ftrace text in time order, from lines of "MILLISECONDS NAME/TID/PID WHAT". WHAT is
# "B NAME", "E", "X MILLISECONDS NAME" for both, "C NAME VALUE", "run", "sleep", "exit", or else the
# text of a marker, such as "S|7|load|1". Each thread has a CPU of its own.
events() {
	python3 -c '
import sys
lines, cpus = [], {}
for line in sys.stdin:
    time, task, what, *rest = line.split()
    time, (name, tid, pid) = float(time), task.split("/")
    cpu = cpus.setdefault(tid, len(cpus))
    def add(time, body, task=f"{name}-{tid} ({pid})"):
        lines.append((time, f"{task} [{cpu:03}] .... {1 + time / 1000:.6f}: {body}"))
    def mark(time, *fields):
        add(time, "tracing_mark_write: " + "|".join(fields))
    def switch(old, state, new):
        return (f"sched_switch: prev_comm={old[0]} prev_pid={old[1]} prev_prio=120 prev_state={state} "
                f"==> next_comm={new[0]} next_pid={new[1]} next_prio=120")
    if what == "X":
        mark(time, "B", pid, " ".join(rest[1:]))
        mark(time + float(rest[0]), "E", pid)
    elif what == "C":
        mark(time, "C", pid, " ".join(rest[:-1]), rest[-1])
    elif what in "BE":
        mark(time, what, pid, *[" ".join(rest)] * bool(rest))
    elif what == "run":
        add(time, switch(("swapper", 0), "R", (name, tid)), "<idle>-0 (-----)")
    elif what in ("sleep", "exit"):
        add(time, switch((name, tid), "S" if what == "sleep" else "X", ("swapper", 0)))
    else:
        mark(time, " ".join([what, *rest]))
print("# tracer: nop", *(text for _, text in sorted(lines, key=lambda line: line[0])), sep="\n")'
}

# every FIRST STEP COUNT REST: that many lines for `events`. %d in REST counts them.
every() {
	awk -v first="$1" -v step="$2" -v count="$3" -v rest="$4" \
		'BEGIN { for (i = 0; i < count; i++) { line = rest; sub(/%d/, i, line); print first + i * step, line } }'
}
