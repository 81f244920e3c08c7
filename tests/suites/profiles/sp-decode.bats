#!/usr/bin/env bats
# What sp-decode does for every format, and simpleperf's text as its input.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/decode

@test "a wait lasts until its thread's switch-in, and samples leave in the order of their end" {
	raw_text cpu-clock 'out 1 11' 'in 1 50' 'wait 1 10 read' 'run 1 60 parse' 'run 2 20 draw' >raw
	sp-decode raw >out
	same "$(fields event_type time event_count thread_id state symbol <out)" \
		"cpu-clock|20|5|2|-|draw
cpu-clock|10|40|1|off-cpu|read
cpu-clock|60|5|1|-|parse"
	same "$(record span <out)" $'span:\n  begin: 10\n  end: 60'
	same "$(record context_switch <out)" ""
	same "$(record meta_info <out)" "meta_info:
  trace_offcpu: true
  event_type: cpu-clock
  event_type: sched:sched_switch
  input: raw
  stream_version: 1"
}

@test "without a switch-in, a wait lasts until its thread's next sample or the end of the span" {
	raw_text cpu-clock:u 'wait 1 10 a' 'wait 1 30 b' 'run 1 35 c' 'wait 2 12 d' 'out 3 100' >raw
	same "$(sp-decode raw | fields event_type symbol event_count)" "cpu-clock:u|a|20
cpu-clock:u|b|5
cpu-clock:u|c|5
cpu-clock:u|d|88"
}

@test "waits stay apart from an event that is not a clock" {
	raw_text cpu-cycles 'wait 1 10 a' 'in 1 40' 'run 1 50 b' >raw
	same "$(sp-decode raw | totals event_type state)" $'cpu-cycles|-|1|5\noffcpu-time|off-cpu|1|30'
}

@test "sched:sched_switch is an ordinary event when the recording does not trace off-CPU time" {
	raw_text cpu-clock 'wait 1 10 a' 'run 1 50 b' | sed 's/offcpu: true/offcpu: false/' >raw
	same "$(sp-decode raw | totals event_type state)" $'cpu-clock|-|1|5\nsched:sched_switch|-|1|1'
}

@test "waits of many short threads are all weighed" {
	awk 'BEGIN {
		print "wait 1 0 long"
		for (t = 2; t <= 10001; t++) print "wait " t " " 10 * t " short\nin " t " " 10 * t + 3
	}' | raw_text_from cpu-clock >raw
	same "$(sp-decode raw | totals symbol)" $'long|1|100013\nshort|10000|30000'
}

@test "frameloop's waits are the same from its perf.data and from simpleperf's text" {
	expected='frameloop|-|1976|988000000
frameloop|off-cpu|307|1402236851
mgl-srv-apply|-|1812|906000000
mgl-srv-apply|off-cpu|611|1280616501'
	for input in offcpu.data offcpu.samples.zst; do
		sp-decode "$FRAMELOOP/$input" >out
		same "$(totals thread_name state <out)" "$expected"
		in_order <out
	done
}

@test "the main thread's off-CPU time is within 1 % of what frameloop measured itself" {
	waited=$(sp-decode "$FRAMELOOP/offcpu.data" | totals thread_name state |
		awk -F '|' '$1 == "frameloop" && $2 == "off-cpu" { print $4 }')
	((waited > 1394000000 * 99 / 100 && waited < 1394000000 * 101 / 100))
}

@test "sorting through temporary files gives what sorting in memory gives" {
	cp "$FRAMELOOP/offcpu.samples.zst" raw.zst
	sp-decode raw.zst >expected
	mkdir spill
	for bytes in 3000 100000 500000; do
		TMPDIR=spill decode-tightly "$bytes" raw.zst | cmp - expected
	done
	same "$(ls -A spill)" ""
	TMPDIR=absent refuses "TMPDIR" decode-tightly 3000 raw.zst
}

@test "samples with equal times keep their order" {
	awk 'BEGIN { for (i = 0; i < 300; i++) print "run 1 " 3 - i % 3 " f" i }' >items
	raw_text_from cpu-clock <items >raw
	expected=$(sort -s -k 3,3n items | cut -d ' ' -f 4)
	same "$(sp-decode raw | fields symbol)" "$expected"
	same "$(decode-tightly 1000 raw | fields symbol)" "$expected"
}

@test "a wait is carried across resets of the dictionary" {
	# Long names fill the dictionary with few samples.
	awk 'BEGIN {
		for (name = "x"; length(name) < 60000;) name = name name
		print "wait 1 0 sleeper"
		for (i = 2000; i > 0; i--) print "run 2 " i " " i name
		print "in 1 5000"
	}' | raw_text_from cpu-clock | sp-decode | cut -c 1-40 >out
	same "$(fields symbol <out | sed '$d; s/x*$//')" "$(seq 2000)"
	same "$(fields symbol event_count thread_name <out | tail -n 1)" "sleeper|5000|t1"
}

@test "nearly ordered samples are put in order, across resets of the dictionary" {
	for step in 1000000 100000000; do
		sink-nearly "$step" 2>messages | cut -c 1-40 >out
		same "$(<messages)" ""
		in_order <out
		same "$(fields symbol <out | sed 's/x*$//')" "$(fields time <out)"
		same "$(grep -c '^sample:' out)" 2000
	done
}

@test "unknown records and fields are kept" {
	raw_text cpu-clock 'wait 1 10 a' 'in 1 40' |
		sed 's/^  thread_name.*/&\n  mood: calm/; s/^  symbol.*/&\n  colour: red/
			s/^  trace_offcpu.*/&\n  device: pixel/; s/^lost_situation:/battery:\n  level: 9\n&/' >raw
	decode-tightly 1 raw >out
	same "$(fields mood colour event_count <out)" "calm|red|30"
	same "$(record battery <out)" $'battery:\n  level: 9'
	contains "$(record meta_info <out)" "  device: pixel"
	sp-decode raw | cmp - out
}

@test "a decoded stream passes through unharmed, in its own encoding" {
	sp-decode "$FRAMELOOP/offcpu.samples.zst" >text
	sp-decode -c "$FRAMELOOP/offcpu.samples.zst" >compact
	sp-decode text | cmp - text
	sp-decode --text compact | cmp - text
	[[ -z ${TINY_DICTIONARY:-} ]] || return 0 # compact bytes show where the dictionary was reset
	sp-decode compact | cmp - compact
	sp-decode -c text | cmp - compact
}

@test "a span that the input states is kept" {
	raw_text cpu-clock 'run 1 10 a' | sed 's/^lost_situation:/span:\n  begin: 2\n  end: 90\n&/' >raw
	same "$(sp-decode raw | record span)" $'span:\n  begin: 2\n  end: 90'
}

@test "each file is a segment, and no wait runs into the next" {
	raw_text cpu-clock 'wait 1 10 a' 'run 2 20 b' >first
	raw_text cpu-clock 'run 1 500 c' >second
	echo 'main;d 3' | sp-decode first - second >out
	same "$(grep -E '^  (input|lost_count)' out)" "  input: first
  lost_count: 0
  input: standard input
  lost_count: 0
  input: second
  lost_count: 0"
	same "$(fields symbol event_count <out)" $'b|5\na|10\nd;main|3\nc|5'
	same "$(cat first second | sp-decode | fields symbol event_count)" $'b|5\na|10\nc|5'
}

@test "--report-sample gives simpleperf's text back" {
	zstd -dc "$FRAMELOOP/offcpu.samples.zst" | sed 's/lost_count: 0/lost_count: 123/' >raw
	sp-decode --report-sample raw | cmp - raw
}

@test "--report-sample refuses what it cannot show" {
	raw_text cpu-clock 'wait 1 10 a' 'in 1 40' | sp-decode >weighed
	refuses "already weighed" sp-decode --report-sample weighed
	refuses "drop -c" sp-decode --report-sample -c weighed
	refuses "only one" sp-decode --report-sample --info weighed
}

@test "--info sums up a recording" {
	raw_text cpu-clock 'wait 1 1000 a' 'in 1 2501000' 'run 2 2000 b' 'run 2 3000 c' |
		sed 's/lost_count: 0/lost_count: 1234/' >raw
	same "$(sp-decode --info raw)" "input:                raw
format:               report-sample text
trace_offcpu:         true
events:               cpu-clock, sched:sched_switch
span:                 2.50 ms, from @1000 to @2501000
samples:              3, and 1,234 lost

    samples              weight  event
          2               10 ns  cpu-clock
          1             2.50 ms  cpu-clock, off CPU

    samples       pid       tid  thread
          2         -         2  t2
          1         -         1  t1

No file lacks symbols."
}

@test "--info --format json gives each segment's numbers, as the stream has them" {
	sp-decode --info --format json "$FRAMELOOP/offcpu.data" - <<<'main;"a" 3' >info
	sp-decode "$FRAMELOOP/offcpu.data" >stream
	same "$(jq -r '.[0].events[] | "\(.state)|\(.samples)|\(.weight)"' info | sort)" \
		"$(totals state <stream | sed 's/^-/on-cpu/' | sort)"
	same "$(jq -r '.[0].threads[] | "\(.tid)|\(.samples)"' info | sort)" "$(totals thread_id <stream | cut -d '|' -f 1,2)"
	same "$(jq -r '.[0] | "span:\n  begin: \(.begin)\n  end: \(.end)"' info)" "$(record span <stream)"
	same "$(jq -r '.[0].facts.recorder' info)" simpleperf
	same "$(jq -c '.[1] | [.input, .samples, .span, .events[0].unit, .threads[0].tid]' info)" '["standard input",3,null,"count",null]'
	refuses '--format is for --info' sp-decode --format json stream
}

@test "--info gives the time in which a thread was already waiting" {
	raw_text cpu-clock 'run 1 1000000 a' 'wait 1 1000000 w' 'out 1 1000000' 'in 2 7000000' 'wait 2 7000000 w' \
		'out 2 7000000' 'in 1 9000000' >raw
	[[ $(sp-decode --info raw | grep -E '^ +1 +- +2 ') =~ \ [56]\.[0-9]+\ ms\ +[67][0-9]\.[0-9]% ]]
	same "$(sp-decode --info -f json raw | jq -c '.[0].threads | map([.tid, .unaccounted])')" '[[1,0],[2,6000000]]'
}

@test "--info names the files that lack symbols" {
	export HOME=$PWD # perf's cache may hold the library
	run -0 sp-decode --info "$FRAMELOOP/oncpu.data"
	[[ $output =~ "lacks symbols".*%\ \ [^\ ]*/libMobileGL.so ]]
	run -0 sp-decode --info --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data"
	[[ $output != *libMobileGL.so* ]]
}

@test "options that cannot apply get a warning" {
	echo 'a;b 1' >folded
	run -0 --separate-stderr sp-decode --symdir . folded
	contains "$stderr" "pass them to sp-symbolize"
}

@test "empty, cut-off, UTF-16, packed and foreign input each have their own message" {
	raw_text cpu-clock 'run 1 10 a' 'run 1 20 b' >raw
	refuses "is empty" sp-decode /dev/null
	printf 'PERFI' >short
	refuses "cut short after 5 bytes" sp-decode short
	head -n -3 raw >unclosed
	refuses "--allow-truncated" sp-decode unclosed
	python3 -c 'open("wide", "wb").write(open("raw").read().encode("utf-16"))'
	refuses "is UTF-16" sp-decode wide
	xz <raw >packed
	refuses "xz -dc" sp-decode packed
	printf 'a;b 1\ra;c 2\r' >classic
	refuses "ends its lines with CR alone" sp-decode classic
	refuses "is an ELF binary" sp-decode "$FRAMELOOP/symbols/frameloop"
	printf 'Chapter 1 begins:\nIt was a dark\nand stormy night\nin 1830\n' >prose
	refuses 'it starts with "Chapter 1 begins:"' sp-decode prose
	echo "simpleperf E record_file_reader.cpp:83] failed to open record file" >log
	refuses "the last being: simpleperf E" sp-decode log
}

@test "none of the project's own files passes for a recording" {
	for file in "$ROOT"/{Makefile,LICENSE,man/sp-decode.1,filters/sp-decode.c} \
		"$FIXTURES"/frameloop/*.tsv "$FRAMELOOP"/*.rules; do
		refuses "is not a perf.data" sp-decode "$file"
	done
}

@test "--allow-truncated uses the whole samples of cut-off text" {
	raw_text cpu-clock 'run 1 30 a' 'run 1 20 b' 'run 1 10 c' | head -n -5 >unclosed
	run -0 --separate-stderr sp-decode --allow-truncated unclosed
	same "$(fields symbol <<<"$output")" $'b\na'
	contains "$stderr" "warning"
}

@test "a failure leaves no output file" {
	raw_text cpu-clock 'run 1 10 a' >raw
	refuses "is empty" sp-decode -o out raw /dev/null
	[[ ! -e out ]]
}

@test "a switch record that lacks a field is refused with its place" {
	raw_text cpu-clock 'in 1 40' | sed '/thread_id/d' >raw
	refuses "a context_switch record needs" sp-decode raw
	contains "$stderr" "raw:"
}

@test "progress shows on a terminal only" {
	seq 10000 | sed 's/.*/main;f& 1/' >folded
	run -0 --separate-stderr sp-decode -o out folded
	same "$stderr" ""
	run -0 python3 -c 'import pty; pty.spawn(["sp-decode", "-o", "out", "folded"])' </dev/null
	contains "$output" "samples read"
}
