#!/usr/bin/env bats
load ../../helpers/common
load ../../helpers/pictures

folded() { sp-export --format folded "$@"; }
jsonl() { sp-export --format jsonl | jq -rc "$@"; }
trace() { sp-export --format trace | jq -rc "$1"; }
slices() { trace '.traceEvents[] | select(.cat == "stack") | "\(.ph) \(.ts) \(.name)"'; }
pprof_text() { sp-export --format pprof | python3 "$ROOT/tests/tools/read_pprof.py"; }
two_events() { stream '1 10 t f' '2 7 t f event_type=cycles' '3 10 t f'; }

@test "folded adds up equal stacks, root first, under their thread and labels" {
	run -0 folded <(stream '1 10 a f;main label.layer=x' '2 5 b g;main label.slice=3' \
		'3 10 a f;main label.layer=x' '4 30 a f;main label.layer=x state=off-cpu')
	same "$output" 'a;layer=x;main;f 20
b;main;g 5
a;layer=x;main;f;[off-cpu] 30'
}

@test "folded adds up equal stacks at any distance from each other" {
	local samples
	mapfile -t samples < <(seq 101 | awk '{ print $1, $1, "t", "f" $1 * $1 % 37 ";main" }')
	same "$(stream "${samples[@]}" | sp-export --format folded | sort)" \
		"$(seq 101 | awk '{ sum[$1 * $1 % 37] += $1 } END { for (f in sum) print "t;main;f" f, sum[f] }' | sort)"
}

@test "--root chooses what the stacks start with" {
	stream '1 10 a/4 f label.slice=3' '2 5 b/5 f label.slice=3' >in
	same "$(folded --root none in)" 'f 15'
	same "$(folded --root slice,tid in)" $'slice=3;4;f 10\nslice=3;5;f 5'
	refuses 'symbol belongs to a frame' folded --root symbol in
	refuses layer folded --root layer in
	same "$output" ''
}

@test "--weight samples counts what a merged sample stands for" {
	same "$(stream '1 10 t f' '2 10 t f' '3 10 t f' | sp-merge | folded --weight samples)" 't;f 3'
}

@test "a name cannot add a frame or a count to a folded line" {
	stream '1 10 t LEAF;ROOT' | sed 's/LEAF/block 12/; s/ROOT/Lfoo;\x1b[0m\xff/' >in
	same "$(folded in)" 't;Lfoo:\x1b[0m\xff;block_12 10'
}

@test "folded loses nothing when its sums are written in parts" {
	# 700 distinct stacks of 60,000 frames hold more than 128 MiB.
	awk 'BEGIN { for (s = "f"; length(s) < 130000;) s = s ";" s
		for (i = 0; i <= 700; i++) print substr(s, 1, 119999) ";leaf" i % 700, 2 }' >in
	sp-decode -c in | folded >out
	same "$(awk '{ sum += $2 } END { print NR, sum }' out)" '701 1402'
}

@test "folded equals the table of leaves on a real recording, in both encodings" {
	sp-decode "$FRAMELOOP/oncpu.data" >in
	same "$(folded in | awk '{ w = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); sum[$0] += w }
		END { for (leaf in sum) print leaf "|" sum[leaf] }' | sort)" \
		"$(sp-aggregate --format tsv in | columns symbol weight | sort)"
	cmp <(folded in) <(sp-decode -c "$FRAMELOOP/oncpu.data" | folded)
}

@test "folded refuses to add up two events, and leaves no file" {
	refuses "the events cpu-clock and cycles cannot be added up; keep one, as in: sp-select 'event=cpu-clock'" \
		folded -o out <(two_events)
	[[ ! -e out ]]
}

@test "pprof gives each event its own values and unit" {
	same "$(two_events | pprof_text)" 'types cpu-clock_samples/count cpu-clock/nanoseconds cycles_samples/count cycles/count
default cpu-clock
duration 2
2 20 0 0 thread=t tid=1 state=on-cpu
  0x10 app[] f
0 0 1 7 thread=t tid=1 state=on-cpu
  0x10 app[] f'
}

@test "pprof has labels, source lines, inlined frames and each segment's build id" {
	for id in aa bb; do
		stream '1 10 t inner;outer;main label.layer=x' | sed "
			s/^sample:/binary:\n  path: app\n  build_id: $id\n&/
			s/vaddr_in_file: 20/vaddr_in_file: 10/
			s/symbol: inner/&\n  source: a.h:3\n  inlined: true/
			s/symbol: outer/&\n    source: a.c:7/"
	done >in
	same "$(pprof_text <in)" 'types samples/count cpu-clock/nanoseconds
default cpu-clock
duration 0
1 10 thread=t tid=1 state=on-cpu layer=x
  0x10 app[aa] inner a.h:3 < outer a.c:7
  0x30 app[aa] main
1 10 thread=t tid=1 state=on-cpu layer=x
  0x10 app[bb] inner a.h:3 < outer a.c:7
  0x30 app[bb] main'
}

@test "pprof gives two builds at one path their own build ids" {
	stream '1 10 t f' '2 10 t g' | sed '
		0,/^sample:/s//binary:\n  path: app\n  build_id: aa\nbinary:\n  path: app\n  variant: 1\n  build_id: bb\n&/
		s/symbol: g/&\n  variant: 1/' >in
	same "$(pprof_text <in | grep 0x)" $'  0x10 app[aa] f\n  0x20 app[bb] g'
}

@test "pprof's mappings do not overlap, and lead to file offsets" {
	stream '1 10 t f@/lld.so' '2 10 t main@/app' '3 10 t g@/plain.so' | awk '
		/^sample:/ && !n++ {
			print "binary:\n  path: /lld.so\n  code_start: 35a0 25a0"
			print "binary:\n  path: /app\n  code_start: 401000 1000"
		}
		/vaddr_in_file/ { $0 = "  vaddr_in_file: " (n == 2 ? 401200 : 3600) } 1' >in
	same "$(pprof_text <in | grep 0x)" $'  0x2600 /lld.so[] f\n  0x1200 /app[] main\n  0x3600 /plain.so[] g'
	same "$(sp-export --format pprof in | python3 "$ROOT/tests/tools/read_pprof.py" --mappings)" '401000-401201 1000 /app
1001000001000-1001000003601 1000 /plain.so
1002000003000-1002000003601 2000 /lld.so'
}

@test "pprof has a trace's intervals with their states, and not its markers again" {
	cat >trace.txt <<-END
		# tracer: nop
		 game-7 (7) [000] ...1 1.000000: tracing_mark_write: B|7|frame
		 game-7 (7) [000] ...1 1.000001: tracing_mark_write: C|7|queue|5
		 game-7 (7) [000] ...1 1.000003: tracing_mark_write: E|7
	END
	same "$(sp-decode trace.txt | pprof_text | sed -n '1p;4,$p')" 'types samples/count trace-clock/nanoseconds
1 3000 thread=game tid=7 pid=7 state=unknown input=trace.txt sched=unknown marker=frame process=game
  0x0 [marker][] frame'
}

@test "pprof refuses a weight that would turn negative" {
	refuses 'signed 64 bits' sp-export --format pprof -o out <(stream '1 9223372036854775808 t f')
}

@test "a trace joins the frames that samples share, puts waits in place and leaves idle time empty" {
	same "$(stream '2000 1000 t f;main' '3100 1000 t g;main' '3500 4000 t g;main state=off-cpu' \
		'8000 1000 t f;main' '20000 1000 t f;main' | slices)" 'B 1 main
B 1 f
E 2 f
B 2 g
B 3.5 [off-cpu]
E 7.5 [off-cpu]
E 7.5 g
B 7.5 f
E 8 f
E 8 main
B 19 main
B 19 f
E 20 f
E 20 main'
}

@test "a trace's slices carry exact weights, and a label gets its own track" {
	same "$(stream '20 10 t/7 f;main label.layer=x' '31 10 t/7 main label.layer=x' |
		trace '.traceEvents[] | select(.ph == "E" or .name == "thread_name") | [.tid, .name, .args]')" \
		'[7,"thread_name",{"name":"t"}]
[5000001,"thread_name",{"name":"t 7: layer"}]
[7,"f",{"samples":1,"weight":10,"self":10}]
[7,"main",{"samples":2,"weight":20,"self":10}]
[5000001,"x",{"samples":2,"weight":20,"self":20}]'
}

@test "a trace keeps events and segments apart" {
	same "$({ two_events && stream '1 4 t f'; } | trace '
		[.traceEvents[] | select(.ph == "E")] | group_by(.pid)[] | map(.args.self) | add')" $'20\n7\n4'
}

@test "a trace refuses samples without a time, and out of order" {
	refuses '--format trace' sp-export --format trace <(stream '1 1 t f' | sp-merge)
	refuses 'through sp-decode' sp-export --format trace <(stream '9 1 t f' '1 1 t f')
}

@test "a trace of a real recording has each thread's weight" {
	sp-decode -c "$FRAMELOOP/offcpu.data" >in
	same "$(trace '[.traceEvents[] | select(.ph == "E")] | group_by(.tid)[] |
		"\(.[0].tid)|\(map(.args.self) | add)"' <in)" \
		"$(sp-aggregate --by tid --sort key --format tsv in | columns tid weight)"
}

@test "jsonl writes every field of a sample and its frames" {
	same "$(stream '5 10 t/7 f;main process_id=6 cpu=1 state=off-cpu preempted=true label.layer=x' |
		sed 's/symbol: f/&\n  source: a.c:3\n  inlined: true\n  frame.layer: x\n  frame.layer: y/' |
		sp-export --format jsonl)" \
		'{"time":5,"weight":10,"samples":1,"event":"cpu-clock","thread":"t","tid":7,"pid":6,"cpu":1,"state":"off-cpu","preempted":true,"input":null,"labels":{"layer":"x"},"stack":[{"symbol":"f","file":"app","address":"0x10","mode":"user","source":"a.c:3","inlined":true,"labels":{"layer":["x","y"]}},{"symbol":"main","file":"app","address":"0x20","mode":"user","source":null,"inlined":false,"labels":{}}]}'
}

@test "jsonl gives a merged sample its count and no time" {
	same "$(two_events | sp-merge | jsonl '[.event, .time, .tid, .samples, .weight]' | sort)" \
		$'["cpu-clock",null,null,2,20]\n["cycles",null,null,1,7]'
}

@test "names stay text in JSON" {
	stream '1 1 NAME NAME' | sed 's/NAME/a"}\\\xff/' >in
	same "$(jsonl '.thread, .stack[0].symbol' <in)" $'a"}\\\\xff\na"}\\\\xff'
	same "$(slices <in)" $'B 0 a"}\\\\xff\nE 0.001 a"}\\\\xff'
}

@test "a stream without samples gives a valid, empty export" {
	stream >in
	same "$(folded in)$(jsonl . <in)" ''
	same "$(trace .traceEvents <in)" '[]'
	same "$(pprof_text <in)" $'types samples/count\ndefault \nduration 0'
}

@test "every format refuses cut-off input and waits that are not weighed" {
	stream '1 1 t f' | head -n -3 >cut-off
	for format in folded pprof trace jsonl; do
		refuses --allow-truncated sp-export --format $format -o out cut-off
		refuses sp-decode sp-export --format $format -o out "$FRAMELOOP/offcpu.samples.zst"
		[[ ! -e out ]]
	done
}

@test "the format is required, and folded's options are its alone" {
	refuses 'choose a format' sp-export /dev/null
	refuses 'for --format folded' sp-export --format pprof --weight samples /dev/null
}

@test "every format keeps names and weights across a reset of the dictionary" {
	outgrow_dictionary >in
	same "$(folded --root none in)" $'main;early 1\nmain;filler 70000\nmain;late 2\nmain;last 4'
	same "$(sp-export --format jsonl in | tail -1 | jq -c '[.thread, .stack[].symbol]')" '["t","last","main"]'
	same "$(sp-export --format trace in | tail -3 | grep -o '"name":.*}')" \
		'"name":"last","args":{"samples":1,"weight":4,"self":4}}
"name":"main","args":{"samples":70003,"weight":70007,"self":0}}'
	same "$(pprof_text <in | tail -3)" $'1 4 thread=t tid=1 state=on-cpu\n  0x50 app[] last\n  0x20 app[] main'
}
