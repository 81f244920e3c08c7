# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

# Three frames of 100, 300 and 200 us, with 40 and 60 us of drawing in the first two.
frames() {
	trace '0 0 ui/1 mark B|1|frame 1' '10 0 ui/1 mark B|1|draw' '50 0 ui/1 mark E|1' \
		'100 0 ui/1 mark E|1' '100 1 io/2 mark S|1|load|7' '110 1 io/2 mark C|1|queue|10' \
		'200 0 ui/1 mark B|1|frame 2' '210 0 ui/1 mark B|1|draw' '270 0 ui/1 mark E|1' \
		'280 1 io/2 mark B|1|draw' '290 1 io/2 mark E|1' '300 1 io/2 mark I|1|tick' \
		'500 0 ui/1 mark E|1' '600 0 ui/1 mark B|1|frame 3' '610 1 io/2 mark C|1|queue|-2' \
		'650 0 ui/1 mark F|1|load|7' '800 0 ui/1 mark E|1' '810 0 ui/1 mark B|1|frame 4' \
		'910 1 io/2 mark C|1|queue|0.5' | sp-decode
}

tsv() {
	sp-markers --format tsv "$@" | tr '\t' '|'
}

@test "it counts and times markers by name, longest first, and notes the unfinished" {
	run -0 --separate-stderr tsv <(frames)
	same "$output" 'marker|count|total|self|mean|p50|p95|p99|max
frame 2|1|300000|240000|300000|300000|300000|300000|300000
frame 3|1|200000|200000|200000|200000|200000|200000|200000
draw|3|110000|110000|36667|40000|60000|60000|60000
frame 1|1|100000|60000|100000|100000|100000|100000|100000
tick|1|0|0|0|0|0|0|0'
	contains "$stderr" 'left out 1 unfinished marker,'
}

@test "--short joins numbered markers, and --frames divides the total" {
	same "$(frames | tsv --short --top 1 --frames 3 | sed 1d)" \
		'frame|3|600000|500000|200000|200000|300000|300000|300000|0.200'
}

@test "--short drops only numbers that stand apart at the end" {
	local events=() name
	for name in 'a#doFrame 12' 'b #7 -1.5' 'c=3' 'h264' 'upload 64x64' 'utf-8' '12' '1 2' 'd 5 e' 'f(int)'; do
		events+=("0 0 ui/1 mark I|1|$name")
	done
	same "$(trace "${events[@]}" | sp-decode | sp-markers --short -f tsv | columns marker | paste -sd ,)" \
		'1,12,a#doFrame,b,c,d 5 e,f(int),h264,upload 64x64,utf-8'
}

@test "percentiles are by nearest rank" {
	local events=() i
	for i in {200..1}; do
		events+=("$((1000 * (200 - i))) 0 ui/1 mark B|1|a" "$((1000 * (200 - i) + i)) 0 ui/1 mark E")
	done
	same "$(trace "${events[@]}" | sp-decode | sp-markers -f tsv | columns mean p50 p95 p99 max)" \
		'100500|100000|190000|198000|200000'
}

@test "--by, --where and --sort" {
	frames >stream
	same "$(sp-markers -f tsv --by thread,tid --by pid --where draw stream | columns thread tid pid count)" \
		$'ui|1|1|2\nio|2|1|1'
	same "$(sp-markers -f tsv --where draw --where thread=io stream | columns total)" 10000
	for order in count samples; do
		same "$(sp-markers -f tsv --sort $order -n 2 stream | columns marker)" $'draw\nframe 1'
	done
	same "$(sp-markers -f tsv --sort self stream | columns marker | paste -sd ,)" \
		'frame 2,frame 3,draw,frame 1,tick'
	same "$(sp-markers -f tsv --sort key stream | columns marker | paste -sd ,)" \
		'draw,frame 1,frame 2,frame 3,tick'
}

@test "--by slice, a label and input" {
	frames >stream
	same "$(sp-window --during frame stream | sp-markers -f tsv --by slice --where draw --sort key |
		columns slice total)" $'0|40000\n1|70000'
	same "$(sp-classify -r 'gfx: draw' -r 'loop: frame' stream | sp-markers -f tsv --by class -n 2 |
		columns class count)" $'loop|3\ngfx|3'
	same "$(sp-markers -f tsv --by input stream stream | columns input count)" 'standard input|14'
}

@test "--async takes the others, which may end on another thread" {
	same "$(frames | sp-markers --async -f tsv --by marker,track,thread | columns marker track thread total)" \
		'load|load|io|550000'
}

@test "--counters weighs each value by how long it held" {
	same "$(frames | tsv --counters)" $'marker|count|min|mean|max\nqueue|3|-2|5.5|10'
	same "$(trace '0 0 a/1 mark C|1|n|9007199254740992' | sp-decode | tsv --counters | sed 1d)" \
		'n|1|9007199254740992|9007199254740992|9007199254740992'
}

@test "the table and markdown have units, and JSON and CSV nanoseconds" {
	frames >stream
	same "$(sp-markers --short -n 1 stream 2>/dev/null | tr -s ' ')" '7 markers in a span of 910.0 us
count total self mean p50 p95 p99 max marker
 3 600.0 us 500.0 us 200.0 us 200.0 us 300.0 us 300.0 us 300.0 us frame
and 2 more rows'
	contains "$(sp-markers --short -f markdown stream)" '| frame | 3 | 600.0 us |'
	contains "$(sp-markers --short -f json stream)" '{"marker": "frame", "count": 3, "total": 600000,'
	contains "$(sp-markers --short -f csv stream)" 'frame,3,600000,500000,'
}

@test "totals and self times are the simulated ones, from either encoding and inside sp" {
	simulate-trace --exits --truth truth >simulated
	awk -F '\t' '$1 == "marker" && $7 == "-" { n[$6]++; total[$6] += $4 - $3; self[$6] += $5 }
		END { for (m in n) printf "%s|%d|%.0f|%.0f\n", m, n[m], total[m], self[m] }' truth | sort >expected
	sp decode simulated 'then' markers -f tsv >chained
	same "$(columns marker count total self <chained | sort)" "$(cat expected)"
	for encoding in --text --compact; do
		sp-decode $encoding simulated | sp-markers -f tsv | cmp - chained
	done
}

@test "an empty table says where to look" {
	run -0 --separate-stderr sp-markers <(trace '0 0 a/1 mark C|1|n|1' | sp-decode)
	contains "$stderr" 'no markers on threads; its counters are listed with --counters'
	run -0 --separate-stderr sp-markers --where nothing <(frames)
	contains "$stderr" "'nothing' matched nothing"
	run -0 --separate-stderr sp-markers <(frames | sp-merge)
	contains "$stderr" 'sp-merge drops them'
}

@test "it refuses what makes no sense" {
	frames >stream
	refuses 'does not come from a trace' sp-markers <(stream '1 1 main f')
	refuses "unknown field 'nope'" sp-markers --by nope stream
	refuses "'total' is a column" sp-markers --by total stream
	refuses "two keys are called 'tid'" sp-markers --by tid,tid stream
	refuses 'only one of --async, --counters and --gpu' sp-markers --async --counters stream
	refuses 'counters have no p99' sp-markers --counters --sort p99 stream
	refuses 'does not combine with --counters' sp-markers --counters --frames 2 stream
	refuses 'more than zero' sp-markers --frames 0 stream
}

@test "-F takes a marker's name literally" {
	trace '0 0 game/1 mark B|1|load(a+b)' '5 0 game/1 mark E|1' | sp-decode >stream
	same "$(sp-markers -F --where 'load(a+b)' -f tsv stream | columns marker total)" 'load(a+b)|5000'
}

@test "a trace that was not decoded, and a field that a step is missing for, name that step" {
	trace '0 0 game/1 mark B|1|frame' '5 0 game/1 mark E|1' >trace.txt
	refuses 'traces, perf script text, folded stacks and other profiles go through sp-decode' sp-markers trace.txt
	sp-decode trace.txt >traced
	refuses "; 'culprit' comes from sp-blame" sp-aggregate --by culprit traced
	refuses "; 'pace' comes from sp-hitches --label" sp-select pace=slow traced
	stream '2000 1000 t main' >sampled
	refuses "; 'sched' comes from a trace that has it" sp-aggregate --by sched sampled
}
