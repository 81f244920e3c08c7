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
	same "$(report_data out.html '.hitches[0] | [.frame, .cause, .culprit]')" '[9,"mix_audio","audio"]'
}

@test "after sp-frames the page has sp-hitches' sentences and rows, and every nanosecond of each frame" {
	game_recording | sp-frames | sp-blame >in
	sp-plot report in -o out.html
	COLUMNS=500 sp-hitches in >said
	report_data out.html '.processes[] | .headline, .groups[].sentence, .remarks[]' >sentences
	same "$(while read -r line; do grep -cF "$line" said; done <sentences | paste -sd '')" 11111111
	sp-hitches -f tsv in | columns number kind cause >rows
	same "$(report_data out.html '.frames as $f | .hitches[] | "\($f[.frame].number)|\(.kind)|\(.cause)"')" "$(cat rows)"
	same "$(sums out.html .frame)" "$(report_data out.html '.frames | to_entries[] | "\(.key)|\(.value.length)"' | sort)"
}

@test "what the recording lost or lacks is on the page" {
	gpu_trace | sp-frames --marker '^frame$' | sp-plot report -o out.html
	contains "$(grep -a 'id="warnings"' out.html)" 'Put sp-blame after sp-frames'
	trace '0 0 app/10 mark B|1|frame' '100 0 app/10 mark E|1' | sp-decode | sp-plot report -o out.html
	contains "$(grep -a 'id="warnings"' out.html)" 'For 100 % of the time, the trace does not say'
	stream '1 1 t f' | sed 's/lost_count: 0/lost_count: 7/' | sp-plot report -o out.html
	contains "$(grep -a 'id="warnings"' out.html)" 'Events were lost (at least 7)'
}

@test "after blame, another process is in the file only where it is on the path" {
	trace '0 0 idle/0 switch R app/10' '0 1 idle/0 switch R server/20' '0 2 idle/0 switch R secret.app/30' \
		'10 2 secret.app/30 mark C|30|secret.counter|2' '20 2 secret.app/30 mark S|30|secret.async|1' \
		'30 2 secret.app/30 mark B|30|secret.marker' '40 1 server/20 mark B|20|secret.before' '50 1 server/20 mark E|20' \
		'100 0 app/10 mark B|10|frame' '150 0 app/10 mark C|10|own|1' '200 0 app/10 switch S idle/0' \
		'300 1 server/20 mark B|20|serve' '400 1 server/20 mark E|20' '500 1 server/20 wake app/10' \
		'510 0 idle/0 switch R app/10' '600 0 app/10 mark E|10' '700 2 secret.app/30 mark F|30|secret.async|1' \
		'800 2 secret.app/30 mark E|30' | sed -E 's/-([0-9]+) +\([ 0-9-]*\)/-\1 (\1)/' | sp-decode >in
	sp-window --during '^frame$' in | sp-blame thread=app >sliced
	sp-frames --marker '^frame$' in | sp-blame --keep-all >framed
	for input in sliced framed; do
		sp-plot report $input -o out.html
		contains "$(report_data out.html '[.tracks[].title]')" 'own (pid 10)'
		contains "$(report_data out.html '[.pieces[].leaf]')" '"serve"'
		same "$(report_data out.html 'tostring | test("secret")')" false
		sp-plot report --keep-all $input -o out.html
		contains "$(report_data out.html '[.tracks[].title]')" secret.counter
	done
	sp-plot report framed -o out.html
	same "$(report_data out.html '[.tracks[] | select(.tid == 20).items[][2]]')" '["serve"]'
	gpu_trace | sp-frames --marker '^frame$' | sp-blame --keep-all | sp-plot report -o out.html
	same "$(report_data out.html '.tracks[-1] | [.title, .items[][2]]')" '["GPU queue gfx","another process","app"]'
}

@test "each frame's, function's and culprit's weight is sp-aggregate's" {
	game_frames | sp-blame thread=game >in
	sp-plot report in -o out.html
	same "$(sums out.html '"\(.frame)|\(.leaf)"')" "$(weights slice,symbol in)"
	same "$(sums out.html '$d.threads[$d.situations[.situation].thread].tid')" "$(weights culprit_tid in)"
}

@test "a trace's states, wakers, markers and counters reach the page" {
	small_trace | sp-plot report -o out.html
	same "$(report_data out.html '. as $d | .pieces[] | $d.situations[.situation] as $s | select($s.wakerTid and $s.sched == "sleeping") |
		[$d.threads[$s.thread].name, .begin, .weight, $s.waker, $s.wakerTid]')" '["app",600000,300000,"helper",11]'
	same "$(report_data out.html '[.tracks[] | [.tid, .items]] | sort')" \
		'[[null,[[0,1100000,2],[1100000,900000,7]]],[10,[[100000,1400000,"frame"],[200000,300000,"draw"]]]]'
}

@test "a plain profile, and one without times, have no frames and all their weight" {
	stream '100 5 a f;main' '110 45 a g;main state=off-cpu' '160 5 b/2 f;main' >in
	sp-plot report in in -o out.html
	same "$(report_data out.html '[.span, .frames, [.threads[].name], [.pieces[].begin]]')" '[122,[],["a","b","a","b"],[0,10,60,61,71,121]]'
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
	same "$(report_data out.html '[.event, .classes[0], .threads[0].name, .pieces[0].leaf] | unique[]')" \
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
