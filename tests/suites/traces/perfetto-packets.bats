# sp-decode on the rarer packets of Perfetto traces, and on flawed ones.
load ../../helpers/common

# perfetto PACKETS: in the Python of helpers/perfetto.py.
perfetto() {
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c "from perfetto import *
write($1)"
}

markers() { sp-decode | sp-markers -f tsv --sort key --by "$1" | columns "${@:2}"; }
stacks() { sp-decode | sp-select 'not event=trace-clock' | sp-export --format folded; }

FRAME='track_event(2000, BEGIN, "frame"), track_event(8000, END)'

@test "a thread's separate track, its other track events and atrace's markers do not end each other" {
	same "$(perfetto 'thread_track(1, 7, 8, "ui"), packet({60: {1: 2, 4: {1: 7, 2: 8}, 9: 1}}),
		track_event(1000, BEGIN, "record", 2), track_event(2000, BEGIN, "draw"), track_event(4000, END, track=2),
		track_event(7000, END), bundle(0, mark(3000, 8, "B|7|dequeue"), mark(9000, 8, "E|7"))' |
		markers marker marker total)" $'dequeue|6000\ndraw|5000\nrecord|3000'
}

@test "the ids of a pid namespace become the kernel's, wherever the process tree comes" {
	tree='packet({2: {1: {1: 7300, 3: "game", 6: [50, 2]}, 2: {1: 7304, 3: 7300, 4: [54, 6]}}})'
	track='packet({79: 7300, 60: {1: 1, 4: {1: 2, 2: 6, 5: "draw"}}, 59: {11: {11: 1}}}, flags=CLEARS)'
	for packets in "$tree, $track, $FRAME" "$track, $FRAME, $tree"; do
		same "$(perfetto "$packets" | markers pid,tid,thread pid tid thread total)" '7300|7304|draw|6000'
	done
}

@test "a tid that a new track reuses has each of its names in turn" {
	same "$(perfetto "thread_track(1, 7, 8, 'early'), $FRAME, thread_track(2, 7, 8, 'late'),
		track_event(9000, BEGIN, 'frame'), track_event(9500, END)" | markers thread thread total)" $'early|6000\nlate|500'
}

@test "a tid that another process reuses has each of its names in turn" {
	same "$(perfetto 'packet({2: {2: {1: 8, 2: "early", 3: 7}}}, 500), packet({2: {2: {1: 8, 2: "late", 3: 9}}}, 3500),
		bundle(0, mark(1000, 8, "B|7|a"), mark(3000, 8, "E|7"), mark(4000, 8, "B|9|a"), mark(4500, 8, "E|9"))' |
		markers pid,thread pid thread total)" $'7|early|2000\n9|late|500'
}

@test "a process's descriptor names it, unless the process tree does" {
	process() {
		perfetto "thread_track(1, 7, 8, 'draw'), $FRAME, packet({60: {1: 2, 3: {1: 7, 6: 'Renderer'}}}), $1" |
			sp-decode | sp-aggregate --by process -f tsv | columns process weight
	}
	same "$(process '')" 'Renderer|6000'
	same "$(process 'packet({2: {1: {1: 7, 3: "org.browser"}}}, 9000)')" 'org.browser|6000'
}

@test "generic stack samples are read, with their parts inline or interned" {
	perfetto 'sampler({}), packet({59: {100: {2: {2: "wall-time", 3: 1, 5: 10}}}, 12: {48: {1: 4, 2: 7, 3: 9}}}, sequence=2),
		packet({135: {1: {2: 7, 3: 8}, 5: {1: [{1: "main"}, {1: "blend", 2: "mix.py", 3: 12}]}, 11: 100}}, 10, 2),
		packet({135: {2: 4, 3: {2: 3}, 6: 1, 11: 50}}, 20, 2)' | sp-decode 2>/dev/null >stream
	same "$(sp-aggregate --by event,tid,symbol,source -f tsv stream | columns event tid symbol source weight)" \
		$'wall|8|blend|mix.py:12|1000\nwall|9|draw()|-|500'
	contains "$(<stream)" 'cpu: 3'
}

@test "Chrome's streamed samples count on from their thread's time" {
	perfetto 'snapshot({BOOTTIME: 5000, MONOTONIC: 0}), sampler({}), packet({44: {1: 7, 2: 8, 5: "ui", 6: 10}}, sequence=2),
		packet({54: {1: [1, 2], 2: [1, 2]}}, sequence=2), packet({54: {1: 1, 2: packed([4])}}, sequence=2)' >trace
	same "$(stacks <trace 2>/dev/null)" $'ui;main;draw() 2\nui;main;schedule 1'
	same "$(sp-decode trace 2>/dev/null | sed -n 's/^  \(time\|thread_name\): //p' | xargs)" '16000 ui 18000 ui 22000 ui'
}

# java NAME LINE PATH...: one sample in a method.
java() {
	echo "packet({12: {17: strings(${*:3}), 19: {1: 1, 7: [1, 2, 3]}, 5: strings('$1'), 6: {1: 1, 2: 1, 3: 1, 6: $2},
		7: {1: 1, 2: 1}}}, sequence=2, flags=CLEARS), packet({59: {12: {1: {1: 1}}}}, sequence=2), sample(10, 7, 1),
		packet({64: {1: 'org.game', 3: {1: 'qx', 2: 'org.World', 4: [{1: 'a', 2: 'step'},
			{1: 'b', 2: 'org.Body.move', 3: 1, 4: 3}, {1: 'b', 2: 'tick', 3: 1, 4: 3}, {1: 'b', 2: 'draw', 3: 4, 4: 5}]}}})"
}

@test "an appended mapping restores the names of its own app's Java methods" {
	own='"data", "app", "org.game-1/base.apk"'
	same "$(perfetto "$(java qx.a 0 "$own")" | stacks 2>/dev/null)" 'org.World.step 1'
	same "$(perfetto "$(java qx.a 0 '"data", "app", "org.other-1/base.apk"')" | stacks 2>/dev/null)" 'qx.a 1'
	same "$(perfetto "$(java qx.b 2 "$own")" | stacks 2>/dev/null)" 'org.World.tick;org.Body.move 1'
	same "$(perfetto "$(java qx.b 0 "$own")" | stacks 2>/dev/null)" 'org.Body.move | org.World.tick | org.World.draw 1'
}

@test "appended symbols keep their inlined frames and source lines" {
	perfetto 'sampler({1: 1}), sample(10, 7, 1), packet({61: {1: "/bin/game", 2: b"\xab\xcd",
		3: {1: 0x200, 2: [{1: "dot", 2: "vec.h", 3: 4}, {1: "draw()", 2: "draw.cc", 3: 9}]}}})' >trace
	same "$(stacks <trace 2>/dev/null)" 'main;draw();dot 1'
	same "$(sp-decode trace 2>/dev/null | sed -n 's/^ *\(source\|inlined\): //p' | xargs)" 'vec.h:4 true draw.cc:9'
}

@test "the newer jank types have names" {
	same "$(perfetto 'frame(100, 200, 1, 1, 31 << 11, "s")' | sp-decode | sp-markers --async --by jank -f tsv | columns jank)" \
		non-animating,app-resynced-jitter,display-not-on,display-mode-change-in-progress,display-power-mode-change-in-progress
}

@test "each loss that the recorder reports gives a warning" {
	while IFS='|' read -r packets message; do
		perfetto "thread_track(1, 7, 8, 'ui'), $FRAME, $packets" >trace
		contains "$(sp-decode trace 2>&1 >/dev/null)" "$message"
	done <<-'EOF'
		packet({35: {1: {18: 2}}}), packet({35: {1: [{18: 2}, {18: 3}]}})|discarded chunks once its buffer was full, 5 in all
		packet({35: {1: {19: 4}}})|writers drop packets, 4 in all
		packet({35: {15: 2}})|last flush
		packet({34: {5: "unknown category gfz\n"}})|gave errors: unknown category gfz;
		packet({34: {7: ["sched/a", "sched/b"]}}), packet({34: {7: "sched/a"}})|could not be enabled: sched/a, sched/b;
		packet({34: {9: 4}})|could not parse
		packet({34: {1: 1, 2: {3: 10}}}), packet({34: {1: 2, 2: {3: 17}}})|kernel drop events, 7 in all
		packet({66: {19: {1: 1}}}, 10)|profiler stopped early
	EOF
	perfetto "thread_track(1, 7, 8, 'ui'), $FRAME, packet({35: {1: {2: 9}}}), packet({34: {1: 2, 2: {3: 17}}})" >trace
	sp-decode trace 2>said >/dev/null
	[[ ! -s said ]]
}

@test "a flawed packet costs only itself" {
	while IFS='|' read -r packets message; do
		perfetto "thread_track(1, 7, 8, 'ui'), $packets, $FRAME" >trace
		same "$(markers marker marker total <trace 2>said)" 'frame|6000'
		contains "$(<said)" "flawed packets are left out, 1 in all; the first, at byte"
		contains "$(<said)" "$message"
	done <<-'EOF'
		track_event(1 << 63, INSTANT, "a")|a time that is below zero or too large
		track_event(None, INSTANT, "a", more={16: 1 << 62})|a time that is below zero or too large
		packet({6: {1: [{1: BOOTTIME, 2: 0}, {1: 64, 2: 0, 4: 1000}]}}), packet({58: 64, 11: {9: INSTANT}}, 1 << 60)|too large
		track_event(None, INSTANT, "a")|without a time
		track_event(5, None, "a", more={6: {2: 88, 3: 1 << 62}})|a duration that is too large
		packet({11: field(9, INSTANT) + b"\x0a\x7f"}, 5)|is malformed
		field(1, b"\x0a\x7f")|is malformed
	EOF
}

@test "--info counts by name what was not read" {
	perfetto "thread_track(1, 7, 8, 'ui'), $FRAME, packet({39: {}}), packet({39: {}}), packet({150: {}}),
		track_event(5, None, 'a', more={6: {2: ord('s')}})" | sp-decode --info >info
	grep -E '\b2\b.*android_log packets|android_log packets.*\b2\b' info
	contains "$(<info)" 'packets with field 150'
	contains "$(<info)" 'flow starts (ph s)'
}
