# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

ticks() {
	stream '100 1 t a' '110 1 t mark' '120 1 t b' '130 1 u/2 mark' '140 1 t c' '150 1 t d'
}

# A line for each sample, TIME+WEIGHT[@SLICE], then the span.
digest() {
	awk '$1 == "time:" { printf "%s%s", sep, $2; sep = " " } $1 == "event_count:" { printf "+%s", $2 }
		$1 == "label.slice:" { printf "@%s", $2 } $1 == "begin:" { printf " [%s", $2 }
		$1 == "end:" { printf " %s]", $2 } $1 == "slices:" { printf " /%s", $2 }'
}

# keeps EXPECTED OPTION...
keeps() {
	same "$(ticks | sp-window "${@:2}" | digest | sed 's/+1//g')" "$1"
}

@test "both ends are included" {
	keeps '100 110 120 130 140 150 [100 150]'
	keeps '110 120 130 [110 130]' --from 10ns --to 30ns
	keeps '120 130 [111 139]' --from @111 --to @139
	keeps '140 150 [140 150]' --from 40ns --to 1s
}

@test "markers, on any thread" {
	keeps '110 120 130 [110 130]' --from-first mark --to-last mark
	keeps '130 140 150 [130 150]' --from-last mark
	keeps '100 110 [100 110]' --to-first mark
}

@test "--skip, then --head or --tail" {
	keeps '120 130 [115 130]' --from-first mark --skip 5ns --head 15ns
	keeps '120 130 [120 130]' --to-last mark --tail 10ns
	keeps '140 150 [135 150]' --skip 35ns --tail 1s
}

@test "--head or --tail longer than the span gets a warning" {
	ticks >in.sp
	run -0 --separate-stderr sp-window --tail 60ns in.sp
	contains "$stderr" "--tail asks for 60 ns, and the window holds only 50 ns"
	run -0 --separate-stderr sp-window --head 50ns in.sp
	same "$stderr" ''
}

@test "unordered text gives the same window" {
	stream '130 1 t mark' '100 1 t a' '150 1 t d' '110 1 t mark' | grep -v stream_version >in.txt
	same "$(sp-window --from-first mark --to-last mark <in.txt | digest)" '130+1 110+1 [110 130]'
}

@test "waits are clipped, and a wait as a marker is kept whole" {
	stream '100 20 t w state=off-cpu' '125 1 t a' '110 40 u/2 mark state=off-cpu' '160 1 t a' >in.sp
	same "$(sp-window --from @115 --to @130 in.sp | digest)" '115+5 125+1 115+15 [115 130]'
	same "$(sp-window --from @120 --to @124 in.sp | digest)" '120+4 [120 124]'
	same "$(sp-window --from-first mark --to-last mark in.sp | digest)" '110+10 125+1 110+40 [110 150]'
}

@test "each segment has its own window" {
	same "$({ ticks && stream '900 1 t a' '950 1 t b'; } | sp-window --tail 5ns | digest)" \
		'150+1 [145 150] 950+1 [945 950]'
}

@test "--every counts from the window's start" {
	keeps '110@0 120@0 130@1 140@1 150@1 [110 150] /2' --skip 10ns --every 20ns
}

@test "a wait is divided at the boundaries, in order, and counts once" {
	stream '0 1 t a' '15 1 t a' '5 25 u/2 w state=off-cpu' '35 1 t a' | sp-window --every 10ns >out.sp
	same "$(digest <out.sp)" '0+1@0 5+5@0 15+1@1 10+10@1 20+10@2 35+1@3 [0 35] /4'
	same "$(sp-aggregate --by symbol -f tsv out.sp | columns symbol samples weight)" $'w|1|25\na|3|3'
}

@test "slicing, even twice, leaves sp-diff's interval as it was" {
	stream '0 1 t a' '5 25 u/2 w state=off-cpu' '35 1 t a' >in.sp
	sp-window --every 10ns in.sp | sp-window --every 7ns >out.sp
	same "$(sp-diff -f tsv out.sp out.sp)" "$(sp-diff -f tsv in.sp in.sp)"
}

@test "--split-at ends a slice where a run of the leading thread's matches ends" {
	stream '0 1 t a' '1 4 t w state=off-cpu' '5 5 t w state=off-cpu' '11 1 t a' '12 1 u/2 w state=off-cpu' \
		'14 1 t a' '15 5 t w state=off-cpu' '22 1 t a' >in.sp
	run -0 --separate-stderr sp-window --split-at w in.sp
	same "$(digest <<<"$output")" '0+1@0 1+4@0 5+5@0 11+1@1 12+1@1 14+1@1 15+5@1 22+1@2 [0 22] /3'
	contains "$stderr" "matches several threads"
	contains "$stderr" "tid=1"
}

@test "an on-CPU marker ends its own slice, and gets a warning" {
	stream '3 1 t m' '1 1 t a' '2 1 t m' '4 1 t a' | grep -v stream_version >in.txt
	run -0 --separate-stderr sp-window --split-at m in.txt
	same "$(digest <<<"$output")" '3+1@0 1+1@0 2+1@0 4+1@1 [1 4] /2'
	contains "$stderr" "sampling misses some"
}

@test "narrowing a sliced stream drops the count, so that --per slice refuses it" {
	ticks | sp-window --every 10ns | sp-window --head 30ns >out.sp
	refuses "--per slice needs slices" sp-aggregate --per slice out.sp
}

@test "a marker that never occurs and an empty window are errors" {
	ticks >in.sp
	refuses "--to-last: 'nothing' matched no sample" sp-window --to-last nothing in.sp
	refuses "--split-at: 'nothing' matched no sample" sp-window --split-at nothing in.sp
	stream '1 1 t a' >other.sp
	refuses "segment 2 (other.sp): --to-last" sp-window --to-last mark in.sp other.sp
	refuses "unknown field 'thraed'" sp-window --to-last thraed=t in.sp
	refuses "the window is empty" sp-window --skip 1s in.sp
	refuses "the window is empty" sp-window --from-last mark --to-first mark in.sp
	refuses "only one of --head and --tail" sp-window --head 1s --tail 1s in.sp
	refuses "only one of --from," sp-window --from 1s --from-first a in.sp
	refuses "more than zero" sp-window --every 0s in.sp
}

@test "durations need a unit, and a decimal comma is never misread" {
	ticks >in.sp
	keeps '100 110 [100 115]' --head 0.015us
	refuses "unit" sp-window --head 15 in.sp
	refuses "--head" sp-window --head 1,500ms in.sp
	refuses "--head" sp-window --head -1s in.sp
}

@test "input without times or weighed waits is refused" {
	ticks | sp-merge >merged.sp
	refuses "needs times" sp-window merged.sp
	refuses "pipe it through sp-decode" sp-window "$FRAMELOOP/offcpu.samples.zst"
}

# Frames on thread 2 at 10-40 (with a match inside it), 60-70 and from 90; thread 3 runs 0-100.
frames() {
	trace '0 0 idle/0 switch R ui/2' '0 1 idle/0 switch R io/3' '5 1 io/3 mark B|1|load' \
		'10 0 ui/2 mark B|1|frame 1' '20 0 ui/2 mark B|1|frame inner' '30 0 ui/2 mark E' '40 0 ui/2 mark E' \
		'45 1 io/3 mark I|1|tick' '60 0 ui/2 mark B|1|frame 2' '65 1 io/3 mark E' '70 0 ui/2 mark E' \
		'80 1 io/3 mark I|1|tick' '90 0 ui/2 mark B|1|frame 3' "$@" '100 1 io/3 switch S idle/0' | sp-decode
}

# The slice: and span: records, each on a line, in microseconds.
slice_records() {
	awk '/^[^ ]/ { is_shown = /^(slice|span):/; if (is_shown) printf "%s%s", lines++ ? "\n" : "", $1; next }
		is_shown { $2 = $1 ~ /^(begin|end):/ ? $2 / 1000 - 1e6 : $2; printf " %s", $0 }'
}

@test "--during keeps the outermost whole matches on every thread, and names the slices" {
	frames | sp-window --during frame >sliced 2>messages
	same "$(slice_records <sliced)" 'slice: number: 0 name: frame 1 begin: 10 end: 40
slice: number: 1 name: frame 2 begin: 60 end: 70
slice: number: 2 name: frame 3 begin: 90 end: 100 unfinished: true
span: begin: 10 end: 70 slices: 2 whole_slices: true omitted: 20000'
	same "$(pieces 3 <sliced)" $'10-40 running load\n60-65 running load\n65-70 running'
	same "$(sp-markers -f tsv --by slice --where load sliced | columns slice total)" $'0|30000\n1|5000'
	[[ ! -s messages ]]
}

@test "every slice of --during counts, and the time between them does not" {
	frames | sp-window --during frame >sliced
	same "$(sp-aggregate -f tsv --by thread --per slice --frame-time 20us sliced |
		columns thread mean max ms_per_frame)" $'io|20000.000|30000|0.020\nui|20000.000|30000|0.020'
}

@test "--between runs from each beginning to the next, even of unfinished markers and instants" {
	frames | sp-window --between frame >sliced
	same "$(slice_records <sliced)" 'slice: number: 0 name: frame 1 begin: 10 end: 60
slice: number: 1 name: frame 2 begin: 60 end: 90
slice: number: 2 name: frame 3 begin: 90 end: 100 unfinished: true
span: begin: 10 end: 90 slices: 2 whole_slices: true'
	same "$(pieces 3 <sliced)" $'10-60 running load\n60-65 running load\n65-90 running'
	same "$(frames | sp-window --between tick | pieces 2 | cut -d ' ' -f 1 | xargs)" '45-60 60-70 70-80'
}

@test "--during takes the markers in the window, and asynchronous ones too" {
	same "$(frames | sp-window --from 15us --during 'frame [0-9]' | slice_records | sed -n 1p)" \
		'slice: number: 0 name: frame 2 begin: 60 end: 70'
	same "$(frames '92 0 ui/2 mark S|1|fetch|1' '97 1 io/3 mark F|1|fetch|1' | sp-window --during fetch | pieces 3)" \
		'92-97 running'
}

@test "the thread with the most matches decides, and a warning says how to choose" {
	run -0 --separate-stderr sp-window --during 'frame|load' <(frames)
	same "$(slice_records <<<"$output" | grep -c '^slice: .* frame')" 3
	contains "$stderr" ui
	contains "$stderr" io
	contains "$stderr" tid=
	same "$(frames | sp-window --during 'tid=3 and frame|load' | pieces 3)" '5-65 running load'
}

@test "each segment has its own slices of markers" {
	same "$({ frames && frames; } | sp-window --during frame | slice_records | grep -c 'number: 0')" 2
}

@test "--during and --between say why there is no slice" {
	refuses "'nothing' matched no marker; sp-markers lists them" sp-window --during nothing <(frames)
	refuses 'for which there is --between' sp-window --during tick <(frames)
	refuses 'it takes two matching markers' sp-window --between load <(frames)
	refuses 'decode a trace' sp-window --during mark <(ticks)
	refuses 'select after sp-window' sp-window --during frame <(frames | sp-select sched=running)
	refuses 'only one of' sp-window --during frame --between frame <(frames)
}

@test "a last marker that hangs is a slice with its samples" {
	trace '0 0 idle/0 switch R ui/2' '10 0 ui/2 mark B|1|frame' '20 0 ui/2 mark E' '30 0 ui/2 mark B|1|frame' \
		'40 0 ui/2 mark E' '50 0 ui/2 mark B|1|frame' '55 0 ui/2 mark B|1|frame inner' '56 0 ui/2 mark E' \
		'900 0 ui/2 switch S idle/0' | sp-decode >in.sp
	for option in --during --between; do
		sp-window $option frame in.sp >sliced
		contains "$(slice_records <sliced)" 'slice: number: 2 name: frame begin: 50 end: 900 unfinished: true'
		same "$(sp-aggregate --by thread --per slice -f tsv sliced | columns max)" 850000
	done
}

@test "a marker whose end is missing is left out with a note, and hides no later one" {
	trace '0 0 ui/2 mark B|1|frame 1' '10 0 ui/2 mark B|1|frame 2' '12 0 ui/2 mark B|1|frame inner' \
		'13 0 ui/2 mark E' '20 0 ui/2 mark E' '30 0 ui/2 mark B|1|frame 3' '40 0 ui/2 mark E' | sp-decode >in.sp
	run -0 --separate-stderr sp-window --during frame in.sp
	same "$(slice_records <<<"$output" | sed '$d')" 'slice: number: 0 name: frame 2 begin: 10 end: 20
slice: number: 1 name: frame 3 begin: 30 end: 40'
	contains "$stderr" 'left out 1 matching marker whose end is missing'
}

@test "overlapping markers keep their spans, and no moment is in two slices" {
	frames '91 0 ui/2 mark S|1|job|1' '92 0 ui/2 mark S|1|job|2' '93 0 ui/2 mark S|1|job|3' '94 0 ui/2 mark F|1|job|2' \
		'95 0 ui/2 mark F|1|job|1' '98 0 ui/2 mark F|1|job|3' | sp-window --during job >sliced
	same "$(slice_records <sliced | cut -d ' ' -f 7,9)" $'91 95\n92 94\n93 98\n3 true'
	same "$(pieces 3 <sliced)" $'91-95 running\n95-98 running'
}

@test "matches in several processes are refused with a pattern for each, unless the recording names one" {
	frames ' game-7 (7) [002] .... 1.000091: tracing_mark_write: B|7|frame' \
		' game-7 (7) [002] .... 1.000095: tracing_mark_write: E|7' >in.sp
	for option in --during --between; do
		refuses "$option 'pid=7 and frame'" sp-window $option frame in.sp
		contains "$stderr" "$option 'pid=1 and frame'"
	done
	same "$(sp-window --during 'pid=7 and frame' in.sp | pieces 3)" '91-95 running'
	for field in 'recorded_pid: 7' 'app_package_name: game'; do
		same "$(sed "1a\\  $field" in.sp | sp-window --during frame | pieces 3)" '91-95 running'
	done
}
