# sp-decode on Perfetto traces. Scheduling itself is tested in simulated-traces.bats.
load ../../helpers/common
load ../../helpers/traces

# perfetto PACKETS: a trace, from the functions of perfetto.py with commas between them.
perfetto() {
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c "from perfetto import *; write($1)"
}

# states TID: that thread's intervals in the stream on standard input, as "BEGIN-END SCHED ...".
states() {
	sp-select --text "tid=$1" | as_truth | awk -F '\t' '$1 == "interval" {
		print $3 "-" $4, $5 ($8 == "-" ? "" : " " $8) ($7 == "-" ? "" : " by " $7) ($9 == "-" ? "" : " partial")
	}'
}

markers() { sp-markers -f tsv --by tid,marker | columns tid marker count total; }

RUN='bundle(0, switch(100, 0, 0, 7), mark(110, 7, "B|7|frame"), mark(150, 7, "E|7"), switch(200, 7, 1, 0))'
RUN_STATES=$'100-110 running\n110-150 running frame\n150-200 running'

@test "packets are read plain, deflated, in zstd, and in a gzipped file" {
	perfetto "$RUN" >plain
	zstd -q plain -o packed
	perfetto "deflated($RUN)" >deflated
	perfetto 'field(1, {133: open("packed", "rb").read()})' >in-zstd
	gzip <plain >gzipped
	for trace in plain deflated in-zstd gzipped; do
		same "$(sp-decode $trace | states 7)" "$RUN_STATES"
	done
	same "$(sp-decode <plain | states 7)" "$RUN_STATES"
	contains "$(sp-decode --info plain)" 'Perfetto trace'
}

@test "events are sorted, within a bundle and between bundles, with no warning" {
	perfetto 'bundle(0, switch(200, 7, 1, 0), mark(150, 7, "E|7")),
		bundle(0, mark(110, 7, "B|7|frame"), switch(100, 0, 0, 7))' >trace
	same "$(sp-decode trace 2>&1 | states 7)" "$RUN_STATES"
}

@test "a tie between CPUs goes to the CPU of the last event" {
	tie() {
		perfetto "bundle(0, switch(100, 0, 0, 7), $1 switch(200, 7, 1, 0), switch(300, 0, 0, 7)),
			bundle(1, switch(150, 0, 0, 8), waking(200, 8, 7))" | sp-decode | states 7 | tail -n 1
	}
	same "$(tie '')" '200-300 sleeping'
	same "$(tie 'mark(190, 7, "text"),')" '200-300 runnable'
}

@test "compact events take their thread from the CPU, and start after its first switch" {
	perfetto 'bundle(0, more={4: compact([(100, 0, 7), (200, 1, 8), (300, 0x100, 7), (400, 2, 8), (500, 1, 7)],
		[(50, 9, 0), (250, 7, 0), (450, 7, 8)])})' >trace
	same "$(sp-decode trace | states 7)" '100-200 running partial
200-250 sleeping by 8
250-300 runnable
300-400 running
400-450 uninterruptible by [interrupt]
450-500 runnable'
	contains "$(sp-decode --info trace | tr -s ' ')" "early wakings: 1 from before their CPU's first switch"
	perfetto 'bundle(0, more={4: compact([(900, 0, 7)], [(time, 9, 0) for time in range(1, 102)])})' >trace
	contains "$(sp-decode trace 2>&1 >/dev/null)" '101 wakings came before'
}

@test "the kernel's release decides what a state's bits mean" {
	state_on() {
		perfetto "packet({45: {1: {3: '$1'}}}), bundle(0, switch(100, 7, $2, 0), switch(200, 0, 0, 7))" |
			sp-decode | states 7
	}
	same "$(state_on 5.10.43-android12 0x80)" '100-200 sleeping'
	same "$(state_on 4.9.112 0x82)" '100-200 uninterruptible'
	same "$(state_on 4.9.112 0x1000)" '100-200 runnable'
}

@test "events from before tracing started are left out, and counted" {
	perfetto "bundle(0, switch(10, 0, 0, 7), switch(20, 7, 1, 0)), $RUN, packet({69: {2: 1}}, 90)" >trace
	same "$(sp-decode trace | states 7)" "$RUN_STATES"
	contains "$(sp-decode --info trace)" '2 from before tracing started'
}

@test "a process tree names threads and processes from the start, wherever it stands" {
	perfetto 'bundle(0, mark(110, 8, "B|7|job"), mark(150, 8, "E"), mark(160, 7, "I|7|tick")),
		packet({2: {1: {1: 7, 3: ["/bin/game", "-v"]}, 2: {1: 8, 2: "worker", 3: 7}}}, 900)' >trace
	same "$(sp-decode trace | sp-markers -f tsv --by pid,thread | columns pid thread)" $'7|worker\n7|game'
}

@test "lost kernel events get a warning with the offset, and their time is charged to no state" {
	first='bundle(0, switch(100, 0, 0, 7), switch(200, 7, 1, 0))'
	perfetto "$first, bundle(0, waking(900, 0, 7), switch(950, 0, 0, 7), more={3: 1})" >trace
	same "$(sp-decode trace 2>said | states 7)" '100-200 running
200-900 unknown partial
900-950 runnable'
	contains "$(cat said)" "lost, in 1 gap; the first ends on CPU 0 at offset $(perfetto "$first" | wc -c)"
	contains "$(cat said)" buffer_size_kb
}

@test "dropped packets lose a CPU's events unless its next bundle shows that none is missing" {
	after_gap() {
		perfetto "bundle(0, switch(100, 0, 0, 7), switch(200, 7, 1, 0)),
			packet({42: 1, 1: {1: 0, 2: waking(900, 0, 7), 10: $1}})" | sp-decode 2>said | states 7 | tail -n 1
	}
	same "$(after_gap 200)$(cat said)" '200-900 sleeping by [interrupt]'
	same "$(after_gap 500)" '200-900 unknown partial'
	contains "$(cat said)" 'events were lost'
}

@test "track events nest on their thread, with names interned for each sequence" {
	perfetto 'thread_track(1, 7, 7, "game"), thread_track(2, 7, 8, "audio", sequence=2),
		packet({12: {2: strings("frame")}}), packet({12: {2: strings("mix")}}, sequence=2),
		track_event(10, BEGIN, more={10: 1}), track_event(20, BEGIN, "draw"), track_event(25, INSTANT, "tick"),
		track_event(50, END), track_event(110, END),
		track_event(15, BEGIN, more={10: 1}, sequence=2), track_event(20, END, sequence=2),
		thread_track(1, 7, 7, "game"), packet({12: {2: strings("load")}}),
		track_event(200, BEGIN, more={10: 1}), track_event(207, END)' >trace
	same "$(sp-decode trace | markers)" '7|frame|1|100
7|draw|1|30
7|load|1|7
8|mix|1|5
7|tick|1|0'
}

@test "other tracks give asynchronous markers and counters, even if described later" {
	perfetto 'thread_track(1, 7, 7, "game"),
		packet({60: {1: 6, 5: 4, 2: "bytes", 8: {4: 1000, 5: 1}}}),
		track_event(10, BEGIN, "fetch", 5), track_event(40, END, track=5),
		track_event(10, COUNTER, track=6, more={30: 2}), track_event(20, COUNTER, track=6, more={30: 3}),
		track_event(30, COUNTER, track=9, more={44: 0.5}),
		packet({60: {1: 4, 3: {1: 7}}}), packet({60: {1: 5, 5: 4, 2: "network"}}),
		packet({60: {1: 9, 5: 4, 2: "load", 8: {}}})' | sp-decode >stream
	same "$(sp-markers --async -f tsv --by pid,track,marker stream | columns pid track marker total)" '7|network|fetch|30'
	same "$(sp-markers --counters -f tsv stream | columns marker min max | sort)" $'bytes|2000|5000\nload|0.5|0.5'
}

@test "Chrome's legacy events and incremental clocks are read" {
	perfetto 'thread_track(1, 7, 7, "main"),
		packet({6: {1: [{1: BOOTTIME, 2: 5_000_000}, {1: 64, 2: 100, 3: 1, 4: 1000}]}, 59: {58: 64, 11: {11: 1}}}),
		track_event(1, None, "task", more={6: {2: ord("X"), 3: 5}}), track_event(2, BEGIN, "inner"), track_event(1, END)' |
		sp-decode >stream
	same "$(states 7 <stream)" '5001000-5003000 unknown task
5003000-5004000 unknown task;inner
5004000-5006000 unknown task'
}

@test "each time is converted by the latest snapshot before it" {
	perfetto 'snapshot({BOOTTIME: 1000, MONOTONIC: 100}), snapshot({BOOTTIME: 9000, MONOTONIC: 500}),
		thread_track(1, 7, 7, "game"),
		packet({58: MONOTONIC, 11: {9: BEGIN, 23: "across suspend"}}, 200), packet({58: MONOTONIC, 11: {9: END}}, 600)' >trace
	same "$(sp-decode trace | states 7)" '1100-9100 unknown across suspend'
	perfetto "$RUN, thread_track(1, 7, 8, 't'), packet({58: MONOTONIC, 11: {9: INSTANT, 23: 'x'}}, 120)" >trace
	contains "$(sp-decode trace 2>&1 >/dev/null)" 'no snapshot relates its clocks'
}

@test "after dropped packets a writer's markers are unfinished, and its old names are not used" {
	perfetto 'thread_track(1, 7, 7, "game"), track_event(10, BEGIN, "cut"), track_event(20, INSTANT, "last"),
		packet({42: 1, 11: {9: BEGIN, 10: 1}}, 50, flags=NEEDS),
		thread_track(1, 7, 7, "game"), track_event(100, BEGIN, "whole"), track_event(130, END), track_event(140, END)' >trace
	same "$(sp-decode trace 2>said | markers)" $'7|whole|1|30\n7|last|1|0'
	contains "$(cat said)" 'events were lost'
}

@test "a name that is never defined gets a warning" {
	perfetto 'thread_track(1, 7, 7, "game"), track_event(10, INSTANT, more={10: 3})' >trace
	same "$(sp-decode trace 2>said | markers)" '7|[unnamed]|1|0'
	contains "$(cat said)" clear_period_ms
}

@test "FrameTimeline's actual frames are markers, and expected ones are not" {
	perfetto 'frame(100, 200, 1, 1, 1, "game#0"), frame(150, 450, 2, 2, 64 | 128, "game#0"),
		packet({76: {3: {1: 3, 4: 7}}}, 100), packet({76: {5: {1: 3}}}, 180),
		packet({76: {2: {1: 4, 3: 9, 4: 4, 7: 1024}}}, 300), packet({76: {5: {1: 4}}}, 310)' >trace
	same "$(sp-decode trace | sp-markers --async --where marker=FrameTimeline --by pid,present,jank,surface -f tsv |
		columns pid present jank surface total)" '7|late|app-deadline-missed,buffer-stuffing|game#0|300
7|on-time|none|game#0|100
9|dropped|dropped|[display]|10'
}

@test "call stack samples have their own event, clock, names and weights" {
	perfetto 'snapshot({BOOTTIME: 1000, MONOTONIC_RAW: 0}), sampler({2: 100, 4: 1}, MONOTONIC_RAW),
		sample(10, 7, 1), sample(30, 7, 2), sample(20, 7, 1), packet({66: {17: 5}}, 40, 2)' >trace
	sp-decode trace >stream 2>said
	same "$(sp-aggregate -f tsv --by file,symbol stream | columns event file symbol weight)" \
		$'cpu-clock|/bin/game|draw()|20000000\ncpu-clock|[kernel.kallsyms]|schedule|10000000'
	same "$(sp-export --format folded stream)" $'main;draw() 20000000\nmain;schedule 10000000'
	same "$(sed -n 's/^  time: //p' stream | xargs)" '1010 1020 1030'
	contains "$(cat said)" '5 call stack samples were lost, and 3 kept'
}

@test "the share of unnamed frames in a few samples is exact, however many intervals there are" {
	perfetto '*[bundle(0, *[switch(100 + 1000 * b + n, 7 * (n % 2), 1, 7 - 7 * (n % 2)) for n in range(1000)]) for b in range(50)],
		sampler({1: 10, 4: 1}), packet({12: {6: {1: 9, 3: 1, 4: 0x900}, 7: {1: 9, 2: [1, 9]}}}, sequence=2, flags=NEEDS),
		*[sample(60000 + n, 7, 9 if n else 1) for n in range(4)]' >trace
	contains "$(sp-decode trace 2>&1 >/dev/null)" 'unnamed frames in 75.0% of the weight'
}

@test "a counter sampled at a frequency weighs the step in its total" {
	perfetto 'sampler({2: 1000, 4: 10}), *[sample(10**6 * n, 7, 1, total) for n, total in enumerate((90000, 90500, 91200), 1)]' >trace
	same "$(sp-decode trace 2>said | sed -n 's/^  event_count: //p' | xargs)" '1 500 700'
	contains "$(cat said)" 'the weights of 1 of 3 call stack samples are estimated'
}

@test "--sched puts a trace's own call stacks below its markers, and a hint says so" {
	perfetto "$RUN, sampler({1: 10, 4: 1}), sample(120, 7, 1), sample(140, 7, 2), sample(170, 7, 1)" >trace
	contains "$(sp-decode trace 2>&1 >/dev/null)" 'pass --sched'
	same "$(sp-decode --sched trace 2>said | sp-select event=trace-clock | sp-export --format folded --root none)" \
		'main;draw() 60
frame;main;draw() 20
frame;main;schedule 20'
	[[ $(cat said) != *'pass --sched'* ]]
	perfetto 'sampler({1: 10, 4: 1}), sample(120, 7, 1)' >trace
	refuses 'holds no scheduler events' sp-decode --sched trace
}

@test "a trace cut at any byte of its last packet is refused, or read up to it" {
	perfetto "$RUN" >whole
	perfetto 'bundle(0, switch(300, 0, 0, 7))' >last
	for ((size = 1; size < $(wc -c <last); size += 4)); do
		cat whole <(head -c $size last) >short
		refuses "cut short in the packet at byte $(wc -c <whole)" sp-decode short
		# shellcheck disable=SC2154
		contains "$stderr" --allow-truncated
		same "$(sp-decode --allow-truncated short 2>/dev/null | states 7)" "$RUN_STATES"
	done
	gzip <whole | head -c -12 >short.gz
	refuses 'cut short' sp-decode short.gz
}

@test "damage is named with its offset and a remedy" {
	size=$(perfetto "$RUN, bundle(1)" | wc -c)
	damaged() {
		perfetto "$RUN, bundle(1), $1" >trace
		refuses "$2" sp-decode trace
		contains "$stderr" "byte $size"
	}
	damaged 'b"garbage"' 'no packet starts at'
	damaged 'b"\x0a" + varint(1 << 30)' 'past the limit of 64 MiB'
	damaged 'deflated(bytes(65 << 20))' 'unpacks to more than the limit'
	damaged 'deflated(deflated(bundle(0)))' 'compressed packets inside compressed packets'
}

@test "a corrupt compressed packet costs only what it holds" {
	for packed in '50: b"not zlib"' '50: zlib.compress(bundle(0, switch(300, 0, 0, 7)))[:-5]' '133: b"not zstd"'; do
		perfetto "deflated($RUN), field(1, {$packed}),
			deflated(bundle(0, switch(900, 0, 0, 7), switch(950, 7, 1, 0)))" >trace
		sp-decode trace >stream 2>said
		same "$(states 7 <stream | head -n 5)" "$RUN_STATES"$'\n200-900 unknown partial\n900-950 running'
		contains "$(<said)" 'has corrupt compressed data'
	done
}

@test "a transfer in text mode and an empty trace are named" {
	perfetto "$RUN" | sed 's/$/\r/' >trace
	refuses 'changed its LF bytes to CR LF' sp-decode trace
	perfetto 'snapshot({BOOTTIME: 1000, MONOTONIC: 1})' >trace
	contains "$(sp-decode trace 2>&1 >/dev/null)" 'add a data source such as linux.ftrace'
}

@test "text that starts with a blank line is not taken for Perfetto" {
	printf '\nmain;draw 10\n' >folded
	same "$(sp-decode folded | sp-export --format folded)" 'main;draw 10'
}
