#!/usr/bin/env bats
# What sp-plot report writes. conformance/report.bats has what a browser makes of it.
# shellcheck disable=SC2016,SC2154 # jq's variables; run sets $stderr
load ../../helpers/common
load ../../helpers/pictures
load ../../helpers/traces

# sums FILE JQ-KEY: the pieces' weights by a key, as "KEY|WEIGHT". The key may use $d.
sums() {
	report_data "$1" ". as \$d | [.pieces[] | {key: ($2), weight}] | group_by(.key)[] |
		\"\(.[0].key)|\(map(.weight) | add)\"" | sort
}

weights() {
	sp-aggregate --by "$1" --format tsv "$2" | columns "${1//,/ }" weight | sort
}

@test "the slow frames and their causes are those of sp-hitches, with and without blame" {
	game_frames >all
	sp-blame thread=game all >blamed
	for input in all blamed; do
		for budget in '' --budget=12ms; do
			sp-plot report ${budget:+"$budget"} $input -o out.html
			same "$(report_data out.html '.frames as $f | .hitches[] |
				"\($f[.frame].number) \($f[.frame].length) \(.excess) \(.cause | sub("^$"; "-"))"' |
				awk '{ printf "%s|%.3f|%.3f|%s\n", $1, $2 / 1e6, $3 / 1e6, $4 }')" \
				"$(sp-hitches ${budget:+"$budget"} -f tsv $input | columns slice ms excess_ms cause)"
		done
	done
	same "$(report_data out.html '.hitches[0] | [.frame, .cause, .culprit, .manner]')" '[9,"mix_audio","audio","it took the CPU"]'
	contains "$(cat out.html)" '240 frames, typically 3.77 ms, p95 10.8 ms, p99 14.3 ms, max 14.4 ms; 9 over 12.0 ms.'
}

@test "each frame's, function's and culprit's weight is sp-aggregate's" {
	game_frames | sp-blame thread=game >in
	sp-plot report in -o out.html
	same "$(sums out.html '"\(.frame)|\(.leaf)"')" "$(weights slice,symbol in)"
	same "$(sums out.html '$d.lanes[$d.situations[.situation].lane].tid')" "$(weights culprit_tid in)"
}

@test "a trace's states, wakers, markers and counters reach the page" {
	small_trace | sp-plot report -o out.html
	same "$(report_data out.html '. as $d | .pieces[] | $d.situations[.situation] as $s | select($s.wakerTid and $s.sched == "sleeping") |
		[$d.lanes[$s.lane].name, .begin, .weight, $s.waker, $s.wakerTid]')" '["app",600000,300000,"helper",11]'
	same "$(report_data out.html '.markers, ([.tracks[] | [.tid, .markers + .values]] | sort)')" '["frame","draw"]
[[null,[[0,1100000,2],[1100000,900000,7]]],[10,[[100000,1400000,0,0],[200000,300000,1,1]]]]'
}

@test "a plain profile, and one without times, have no frames and all their weight" {
	stream '100 5 a f;main' '110 45 a g;main state=off-cpu' '160 5 b/2 f;main' >in
	sp-plot report in in -o out.html
	same "$(report_data out.html '[.span, .frames, [.lanes[].name], [.pieces[].begin]]')" '[122,[],["a","b","a","b"],[0,10,60,61,71,121]]'
	sp-merge in | sp-plot report -o out.html
	same "$(report_data out.html .span; sums out.html .leaf)" $'0\nf|10\ng|45'
}

@test "frames whose causes cannot be found are still judged, and the page says why" {
	for time in 0 10 20 30 90 100 110; do
		samples+=("$((time + 1)) 7 t draw event_type=cycles" "$((time + 2)) 7 t present event_type=cycles")
	done
	stream "${samples[@]}" | sp-window --split-at present >in
	run -0 --separate-stderr sp-plot report in -o out.html
	contains "$stderr" 'record with -e cpu-clock'
	contains "$(cat out.html)" "No causes are named: the weights"
	same "$(report_data out.html '[.frames[.hitches[].frame].length, .hitches[].cause]')" '[60,""]'
}

@test "more samples than fit are merged without loss, a slow frame's stay, and the page says so" {
	many_samples >in
	sp-plot report in -o out.html
	contains "$(cat out.html)" 'equal samples are merged in steps of'
	same "$(sums out.html .leaf)" "$(weights symbol in)"
	sp-window --split-at present in | sp-plot report -o out.html
	contains "$(cat out.html)" 'the slow ones keep every sample'
	same "$(sums out.html .leaf)" "$(weights symbol in)"
	same "$(report_data out.html '.hitches[] as $h | [$h.cause, ([.pieces[] | select(.frame == $h.frame)] | length)]')" '["stall",300]'
}

@test "names that do not fit are folded, and the page stays under 10 MB" {
	python3 -c 'import base64, random
random.seed(1)
for i in range(12000): print("main;f" + base64.b32encode(random.randbytes(1000)).decode(), 1 + i % 2)' |
		sp-decode -c | sp-plot report -o out.html
	(($(stat -c %s out.html) < 10000000))
	share=$(report_data out.html '[.pieces[] | select(.leaf == "(smaller calls)").weight] | add / 180')
	contains "$(cat out.html)" "$(printf %.1f "$share") % of the weight ends in"
	same "$(report_data out.html '[.pieces[].weight] | add')" 18000
}

@test "names stay text in the page" {
	name=$'</title></script><!--<script><img src=x onerror=alert(1)>"&\x01\xff'
	text=$(stream '1 1 NAME NAME label.layer=NAME event_type=NAME')
	printf '%s\n' "${text//NAME/"$name"}" | sp-plot report --by layer --title "$name" -o out.html
	same "$(grep -oE '</?(script|title|img|!--)' out.html | paste -sd ' ')" '<title </title <script </script <script </script'
	same "$(report_data out.html '[.event, .classes[0], .lanes[0].name, .pieces[0].leaf] | unique[]')" \
		'</title></script><!--<script><img src=x onerror=alert(1)>"&\x01\xff'
}

@test "the report keeps names and weights across a reset of the dictionary, and is the same in a chain" {
	outgrow_dictionary >in
	sp-plot report in -o out.html
	same "$(sums out.html .leaf)" $'early|1\nfiller|70000\nlast|4\nlate|2'
	sp select main in 'then' plot report | cmp - out.html
}

@test "what cannot be reported is refused, and leaves no file" {
	refuses 'cannot be added up' sp-plot report -o out <(stream '1 1 t f' '2 1 t f event_type=cycles')
	refuses 'the input has no samples' sp-plot report -o out <(stream)
	refuses 'cut it into frames' sp-plot report --budget 8ms -o out <(stream '1 1 t f')
	refuses '104 days' sp-plot report -o out <(stream '1 1 t f' '9900000000000000 1 t f')
	refuses '--base is for a flame graph' sp-plot report --base x -o out
	[[ ! -e out ]]
}
