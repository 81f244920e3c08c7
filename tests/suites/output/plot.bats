#!/usr/bin/env bats
# shellcheck disable=SC2016 # jq's variables
load ../../helpers/common
load ../../helpers/pictures
load ../../helpers/traces

# Each box as "PARENT>NAME WEIGHT CLASS", with a * when it is hatched.
boxes() {
	svg_data "$1" '. as $d | .boxes[1:][] | "\($d.names[$d.boxes[.[0]][1]][0])>\($d.names[.[1]][0])"
		+ " \(.[3]) \($d.classes[.[2] / 2 | floor])\(if .[2] % 2 == 1 then "*" else "" end)"'
}

# Each lane as its name and the weight of each step of the axis.
lanes() {
	svg_data "$1" '.chart | .axis.size as $size | ([.rows[] | select(.kind == "lane").items[][1]] | max) as $step |
		.rows[] | select(.kind == "lane") | . as $row | "\(.title): \([range(0; $size; $step) as $at |
		[$row.items[] | select(.[0] == $at)[2][] | select(length > 2)[1]] | add // 0])"'
}

classified() {
	stream '1 60 t malloc;draw;main' '2 30 t parse;main' '3 10 t main' '4 25 t draw;main state=off-cpu' |
		sp-classify --label layer -r 'io: parse' -r 'driver: draw' -r 'unused: main2' 2>/dev/null
}

@test "a flame graph splits by state, and colours a frame by its own class or that of its samples" {
	classified | sp-plot flame -o out.svg
	same "$(boxes out.svg)" 'all>t 125 
t>on CPU 100 
on CPU>main 100 
main>draw 60 driver
draw>malloc 60 driver
main>parse 30 io
t>off CPU 25 driver*
off CPU>main 25 driver*
main>draw 25 driver*'
	same "$(svg_text out.svg './/text[@id="subtitle"]')" \
		'4 samples of cpu-clock: 100 ns on CPU, 25 ns off CPU (hatched).'
}

@test "the boxes are drawn to scale without the script" {
	stream '1 75 t f;main' '2 25 t g;main' | sp-plot flame -o out.svg
	same "$(grep -o '<title>[fg]:.*' out.svg)" \
		'<title>f: 75 ns, 75.00 %</title><rect x="20.0" y="172" width="869.0" height="17"/><text x="24.0" y="184">f</text></g>
<title>g: 25 ns, 25.00 %</title><rect x="890.0" y="172" width="289.0" height="17"/><text x="894.0" y="184">g</text></g>'
}

@test "both pictures have the same legend, in rule order, and the same colours" {
	classified | sp-plot flame -o flame.svg
	classified | sp-plot timeline -o timeline.svg
	same "$(legend flame.svg)" $'io 30 ns\ndriver 60 ns 25 ns\nunused 0\nother 10 ns'
	same "$(grep -E 'class="entry"|^\.s[0-9]' timeline.svg)" "$(grep -E 'class="entry"|^\.s[0-9]' flame.svg)"
}

@test "a label that no frame has gets a row" {
	stream '1 3 t f label.stage=pixel' '2 1 t f label.stage=vertex' | sp-plot flame --by stage -o out.svg
	same "$(boxes out.svg)" $'all>t 4 \nt>pixel 3 pixel\npixel>f 3 pixel\nt>vertex 1 vertex\nvertex>f 1 vertex'
}

@test "without labels the colours are files, and past nine the lightest share one" {
	for i in {1..11}; do samples+=("$i $i t f@/lib/$i.so event_type=cycles"); done
	stream "${samples[@]}" | sp-plot flame -o out.svg
	same "$(legend out.svg | paste -sd ,)" \
		'11.so 11,10.so 10,9.so 9,8.so 8,7.so 7,6.so 6,5.so 5,4.so 4,3.so 3,2 more 3'
}

@test "a long name loses its parameters, template arguments and qualifiers before its end" {
	stream '1 90 t A' '2 10 t B' |
		sed 's/: A$/: ns::operator<(int)/; s/: B$/: outer::inner::Table<std::pair<a, b> >::find(int) const/' |
		sp-plot flame -o out.svg
	same "$(svg_text out.svg './/g[@id="boxes"]//text')" $'all\nt\nns::operator<\nTable<…>::find'
}

@test "a huge flame graph stays small, and keeps all its weight" {
	awk 'BEGIN { for (i = 0; i < 90000; i++) print "main;f" i % 300 ";g" i, 1 + i % 2 }' |
		sp-decode -c | sp-plot flame -o out.svg
	(($(stat -c %s out.svg) < 3000000))
	same "$(svg_data out.svg '. as $d | [.boxes[] | select($d.names[.[1]][0] | test("^g|smaller"))[3]] |
		[add, length < 90000, $d.isComplete]')" '[135000,true,false]'
}

@test "a flame graph says how much of its weight it folds away" {
	printf '%s\n' "$(seq -s ';' -f 'f%g' 2000) 1" 'g 3' | sp-decode | sp-plot flame -o out.svg
	contains "$(svg_text out.svg './/text[@class="note quiet"]')" '25.0 % of the weight ends in “(smaller calls)”'
}

@test "a stack past the last row ends in one box" {
	echo "$(seq -s ';' -f 'f%g' 5000) 7" | sp-decode | sp-plot flame -o out.svg
	same "$(svg_data out.svg '[(.boxes | length), .boxes[-1][3], .names[-1][0]]')" '[1001,7,"(smaller calls)"]'
}

@test "a timeline divides a wait among its bars" {
	stream '100 5 a f' '110 45 a f state=off-cpu' '160 5 b/2 g' '165 5 b/2 g' | sp-plot timeline -o out.svg
	same "$(lanes out.svg)" $'b: [0,0,0,10]\na: [15,20,15,0]'
}

@test "a timeline has a bar for each slice, and cuts off a tall partial one" {
	stream '1 900 t f label.slice=0' '2 10 t f label.slice=1' '3 20 t f label.slice=3' \
		'4 5 t f label.slice=4' | sp-plot timeline -o out.svg
	same "$(lanes out.svg)" 't: [900,10,0,20,5]'
	same "$(svg_text out.svg './/g[@class="lane"]/text[@class="peak tick middle"]')" '900 ns'
	same "$(grep -oP '^<path class="s\d+" d="M\S+ \K[\d.]+' out.svg | paste -sd ' ')" '0.0 85.0 0.0 127.5'
}

@test "very many slices share bars" {
	stream '1 3 t f label.slice=0' '2 4 t f label.slice=4' '3 5 t f label.slice=99999' |
		sp-plot timeline -o out.svg
	same "$(svg_data out.svg '.chart | .axis.frameUnits as $unit | [.rows[-1].items[] | .[0] / $unit, .[1] / $unit, .[2][0][1]]')" \
		'[0,5,7,99995,5,5]'
	contains "$(svg_text out.svg './/text[@id="subtitle"]')" 'Each bar is the mean of 5 slices.'
}

@test "threads past --threads share a lane, and segments lie end to end" {
	stream '1 1 a/1 f label.slice=0' '2 9 b/2 f label.slice=1' '3 2 c/3 f label.slice=1' >in
	sp-plot timeline --threads 2 in in -o out.svg
	same "$(lanes out.svg)" $'b: [0,9,0,0]\nb: [0,0,0,9]\n4 other threads: [1,2,1,2]'
}

@test "both pictures of a real recording hold sp-aggregate's weights" {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data" | sp-classify "$FRAMELOOP/layers.rules" >in
	sp-plot timeline in -o timeline.svg
	same "$(svg_data timeline.svg '.chart | .names as $names | [.rows[].items[][2][] | select(length > 2)] | group_by(.[2])[] |
		"\($names[.[0][0]][0])|\(["on", "off"][$names[.[0][2]][0][1:] | tonumber % 2])-cpu|\(map(.[1]) | add)"' | sort)" \
		"$(sp-aggregate --by layer,state --format tsv in | columns layer state weight | sort)"
	sp-plot flame in -o flame.svg
	same "$(boxes flame.svg | sed -n 's/^all>\([^ ]*\) \([0-9]*\).*/\1|\2/p')" \
		"$(sp-aggregate --by thread --format tsv in | columns thread weight)"
}

@test "a differential flame graph compares shares, and keeps what only the base has" {
	stream '1 50 t grew;main' '2 30 t gone;main' '3 20 t same;main' >base
	stream '1 160 t grew;main' '3 40 t same;main' | sp-plot flame --base base -o out.svg
	same "$(grep -oE 'class="d."><title>(grew|same)[^<]*' out.svg)" \
		'class="d5"><title>grew: 160 ns, 80.00 %; base 50.00 %
class="d3"><title>same: 40 ns, 20.00 %; base 20.00 %'
	same "$(svg_data out.svg '[.names[.boxes[-1][1]][0], .boxes[-1][3, 7]]')" '["gone",0,30]'
	refuses 'cannot be compared' sp-plot flame --base base -o out <(stream '1 1 t f event_type=cycles')
	refuses 'nothing to compare with' sp-plot flame --base <(stream) -o out base
	refuses 'cannot both be standard input' sp-plot flame --base - -o out
	refuses 'choose one' sp-plot flame --base base --by file -o out base
	refuses '--base is for a flame graph' sp-plot timeline --base base -o out base
}

@test "a timeline counts the frames over the budget as sp-hitches does, and no thread's" {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data" |
		sp-window --split-at 'state=off-cpu and WaitForPresent' >in
	sp-plot timeline --budget 6.25ms in -o out.svg
	same "$(svg_text out.svg './/text[@class="caption"]' | grep budget)" \
		'Frame times 15 of 299 frames are over the budget of 6.25 ms'
	same "$(grep -c '<path class="budget"' out.svg)" 1
	sp-hitches --budget 6.25ms -f tsv in | columns slice >slow
	same "$(svg_data out.svg '.chart | .names as $names | .rows[0].items[] | select($names[.[2][0][0]][0] == "late")[3].number')" "$(cat slow)"
	refuses 'the input has no slices' sp-plot timeline --budget 1ms -o out <(classified)
	refuses 'more than 0' sp-plot timeline --budget 0ms -o out
}

@test "a timeline of sp-frames has its verdicts, over time or frame by frame, and each recording its own numbers" {
	game_recording | sp-frames >found
	sp-blame <found >blamed
	for input in found blamed; do
		sp-plot timeline $input -o out.svg
		same "$(svg_text out.svg './/g[@class="frames"]/text[@class="caption"]')" 'game: Choreographer#doFrame 15 of 240 frames are slow'
	done
	same "$(svg_data out.svg '.chart | .names as $names | [.rows[0].items[][2][1:][] | $names[.[0]][0]] | map(select(. == "mix_audio")) | length')" 3
	sp-plot timeline blamed blamed -o out.svg
	same "$(svg_text out.svg './/g[@class="ruler"]/text' | paste -sd ' ')" 'frame 0 50 100 150 200 0 50 100 150 200'
}

@test "markers lie under their thread by depth, and a counter has a track" {
	small_trace | sp-plot timeline -o out.svg
	same "$(svg_data out.svg '.chart | .names as $names | .rows[] | .title, (select(.kind == "markers").items[] |
		[$names[.[2][0][0]][0], .[2][0][3] / 150, .[0], .[1]]), (select(.kind == "counter").items[] | [.[0], .[2][0][1]])')" 'helper
app

["frame",0,100000,1400000]
["draw",1,200000,300000]
queue (pid 1)
[0,2]
[1100000,7]'
}

@test "a GPU's queue is the first track, and its jobs are named after their threads" {
	gpu_trace >in
	sp-plot timeline in -o out.svg
	same "$(svg_data out.svg '.chart | .names as $names | [.rows[] | select(.kind != "lane" and .title != "")][0] |
		.title, (.items[] | "\($names[.[2][0][0]][0]) \(.[1])")')" $'GPU queue gfx\nupscaler 400000\napp 200000'
}

@test "a wait is named after the function that called the runtime, and classes that share a colour stay apart" {
	for i in {1..11}; do files+=("$((1000 * i)) $((10 + i)) t f@/lib/$i.so"); done
	stream "${files[@]}" '12000 5 t nanosleep@/lib/libc.so.6;load@/lib/11.so;main@/lib/11.so state=off-cpu' | sp-plot timeline -o out.svg
	same "$(svg_data out.svg '.chart | .names as $names | .rows[0].items | [$names[.[][3].terms[]?][0]], $names[.[-1][2][-1][0]][0]')" \
		$'["1.so","2.so","libc.so.6"]\nload'
}

@test "a tall timeline repeats its axis" {
	for i in {1..12}; do threads+=("$i 1 t$i/$i f"); done
	stream "${threads[@]}" | sp-plot timeline -o out.svg
	same "$(grep -c '<g class="ruler"' out.svg)" 2
}

@test "a thread without a name is named by its id" {
	stream '1 2 -/7 f' '2 1 -/8 f' >in
	sp-plot flame in -o out.svg
	same "$(boxes out.svg | grep ^all)" $'all>thread 7 2 app\nall>thread 8 1 app'
	sp-plot timeline in -o out.svg
	same "$(lanes out.svg | cut -d : -f 1)" $'thread 7\nthread 8'
}

@test "a differential flame graph compares threads whose names differ" {
	stream '1 50 worker-1/1 f' '2 50 main/2 g' >base
	stream '1 50 worker-9/3 f' '2 50 main/4 g' | sp-plot flame --base base -o out.svg
	same "$(grep -oP 'class="\Kd."><title>[^:]*' out.svg | sed 's/"><title>/ /' | sort)" \
		$'d3 (threads whose names differ)\nd3 all\nd3 f\nd3 g\nd3 main'
}

@test "the flame graph of a system trace opens with the time on the CPU" {
	trace '0 0 idle/0 switch R a/1' '100 0 a/1 switch S b/2' '400 0 b/2 switch S c/3' '450 0 c/3 switch S d/4' \
		'500 0 d/4 switch S idle/0' '9000 0 idle/0 switch R a/1' | sp-decode | sp-plot flame -o out.svg
	same "$(grep -oP '<title>\K[a-d]:[^<]*' out.svg)" $'b: 300.0 µs, 60.00 %\na: 100.0 µs, 20.00 %\nc: 50.0 µs, 10.00 %\nd: 50.0 µs, 10.00 %'
	contains "$(svg_text out.svg './/text[@class="note quiet"]')" 'opens with only their time on the CPU'
}

@test "a load above 100 % is explained, and microseconds have one sign" {
	stream '1000 9000 t f' '2000 9000 t f' '3000 9000 t f' '4000 9000 t f' '5000 9000 t f' '6000 9000 t f' \
		'99000 9000 t f' | sp-plot timeline -o out.svg
	contains "$(svg_text out.svg './/text[@class="note quiet"]')" 'A thread can pass 100 %'
	same "$(svg_text out.svg .//text | grep -oE '[0-9] (us|µs)' | cut -d ' ' -f 2 | sort -u)" µs
}

@test "names stay text" {
	name=$'</text></metadata><script>alert("1")</script>]]>&\x01\xff\xef\xbf\xbf'
	text=$(stream '1 1 NAME NAME label.layer=NAME event_type=NAME')
	for kind in flame timeline; do
		printf '%s\n' "${text//NAME/"$name"}" | sp-plot $kind --by layer --title "$name" -o out.svg
		same "$(grep -c '<script' out.svg)" 1
		same "$(svg_text out.svg './/text[@id="title"]'; svg_data out.svg '.event, .classes[0]')" \
			"$(printf '%s\n' '</text></metadata><script>alert("1")</script>]]>&\x01\xff\xef\xbf\xbf'{,,})"
	done
}

@test "what cannot be drawn is refused, and leaves no file" {
	for kind in flame timeline; do
		refuses 'cannot be added up' sp-plot $kind -o out <(stream '1 1 t f' '2 1 t f event_type=cycles')
		refuses 'the input has no samples' sp-plot $kind -o out <(stream)
		refuses 'the input has no weight' sp-plot $kind -o out <(stream '1 0 t f')
		refuses layr sp-plot $kind --by layr -o out <(classified)
		refuses sp-decode sp-plot $kind -o out "$FRAMELOOP/offcpu.samples.zst"
	done
	refuses 'a timeline needs times' sp-plot timeline -o out <(classified | sp-merge)
	refuses 'only some samples have a slice' sp-plot timeline -o out <(stream '1 1 t f' '2 1 t f label.slice=0')
	refuses 'not a whole number' sp-plot timeline -o out <(stream '1 1 t f label.slice=x')
	refuses 'too many slices' sp-plot timeline -o out <(stream '1 1 t f label.slice=9000000000000000000')
	refuses 'not one of flame|timeline|report' sp-plot pie -o out
	refuses '--threads is for a timeline' sp-plot flame --threads 2 -o out
	[[ ! -e out ]]
}

@test "both pictures keep names and weights across a reset of the dictionary" {
	outgrow_dictionary >in
	sp-plot flame --by symbol in -o flame.svg
	same "$(boxes flame.svg | tail -4)" \
		$'main>filler 70000 filler\nmain>last 4 last\nmain>late 2 late\nmain>early 1 early'
	sp-plot timeline in -o timeline.svg
	same "$(svg_data timeline.svg '.chart | .names as $names | [$names[.rows[].items[][2][] | select(length == 2)[0]][0]]')" \
		'["filler","last","late"]'
}
