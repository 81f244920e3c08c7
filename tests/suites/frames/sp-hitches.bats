# sp-hitches: which frames are slow, and why.
load ../../helpers/common
load ../../helpers/traces
load ../../helpers/manual

HITCHES=$ROOT/examples/hitches

critical_path() {
	sp-decode --symdir "$HITCHES" "$HITCHES/perf.data" --trace "$HITCHES/trace.txt.zst" |
		sp-window --during 'Choreographer#doFrame' | sp-blame -c thread=game
}

# frames FRAME...: a sliced trace of one running thread. A frame is "NAME=MS,...", its markers in turn.
frames() {
	local frame part time=0 number=0 events=('0 0 idle/0 switch R game/1')
	for frame; do
		events+=("$time 0 game/1 mark B|1|frame $((number++))")
		for part in ${frame//,/ }; do
			events+=("$time 0 game/1 mark B|1|${part%=*}" "$((time += ${part#*=} * 1000)) 0 game/1 mark E|1")
		done
		events+=("$time 0 game/1 mark E|1")
	done
	trace "${events[@]}" | sp-decode | sp-window --during frame
}

@test "the example's slow frames get their planted causes, with and without --by" {
	critical_path >path
	planted=$(columns frame cause <"$HITCHES/truth.tsv")
	same "$(sp-hitches --budget 8ms -f tsv path | columns slice cause)" "$planted"
	same "$(sp-hitches -f tsv --by 'own=innermost file~hitches' path | columns slice own)" "$planted"
	same "$(sp-hitches --group -f tsv path | columns cause culprit via slices | sort)" \
		'compile_shader|RenderThread|wakeup|3
convert_pixels|asset loader|wakeup|3
decompress_texture|asset loader|wakeup|3
mix_audio|audio|preemption|3
read_save_file|game|self|3'
}

@test "without a trace, every 25th frame compiles a shader" {
	sp-decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data" |
		sp-window --split-at 'state=off-cpu and WaitForPresent' | sp-hitches --short -f tsv >table
	same "$(columns slice <table)" "$(seq 24 25 299)"
	same "$(columns cause <table | grep -c compile_shader)" 12
}

@test "the columns of TSV, and a median that leaves the slice itself out" {
	same "$(frames a=1,b=1 a=1,b=2 a=1,b=9 | sp-hitches -f tsv | tr '\t' '|')" \
		'slice|name|begin|ms|cause|cause_ms|typical_ms|excess_ms
2|frame 2|1005000000|10.000|b|9.000|1.000|8.000'
}

@test "a slice is slow only past the budget, by default 1.5 times the median" {
	frames a=2 a=2 a=2 a=3 a=5 >sliced
	same "$(sp-hitches -f tsv sliced | columns slice)" 4
	same "$(sp-hitches --budget 2.9ms -f tsv sliced | columns slice | xargs)" '3 4'
	same "$(sp-hitches --budget 5ms sliced)" \
		'5 frames, 444.4 a second; typically 2.00 ms, p95 5.00 ms, p99 5.00 ms, max 5.00 ms
0 over 5.00 ms (0.0%)'
}

@test "the cause is what grew, not what is largest, and its caller when the growth is spread" {
	same "$(frames a=9,b=1 a=9,b=1 a=9,b=4 | sp-hitches --budget 11ms -f tsv | columns cause)" b
	frames a=1,b=1,c=1 a=1,b=1,c=1 a=4,b=5,c=4 >sliced
	same "$(sp-hitches -f tsv sliced | columns cause excess_ms)" 'frame|10.000'
	same "$(sp-hitches --by marker --causes 2 -f tsv sliced | columns marker excess_ms | xargs)" 'b|4.000 a|3.000'
	same "$(sp-hitches --by marker --where 'not marker=b' -f tsv sliced | columns marker ms)" 'a|13.000'
}

@test "--group sums the excess of each cause, and names its worst slice" {
	same "$(frames a=1 a=1 a=1,b=5 a=1 a=1,b=7 a=9 a=1 | sp-hitches --group -f tsv | tr '\t' '|')" \
		'cause|slices|excess_ms|worst_ms|worst_slice
b|2|12.000|8.000|4
a|1|8.000|9.000|5'
}

@test "the kernel and libc are passed over when other code calls them" {
	sp-decode --symdir "$HITCHES" "$HITCHES/perf.data" | sp-select tid=27719 |
		sp-window --split-at 'state=off-cpu and wait_for_vsync' | sp-hitches --budget 15ms -f tsv >table
	contains "$(columns slice cause <table)" '100|read_save_file'
	contains "$(sp-decode --symdir "$HITCHES" "$HITCHES/perf.data" |
		sp-aggregate --where read_save_file --by file -f tsv)" '[kernel.kallsyms]'
}

@test "without blame, a thread that only sleeps longer is not a cause" {
	sp-decode --symdir "$HITCHES" "$HITCHES/perf.data" --trace "$HITCHES/trace.txt.zst" |
		sp-window --during 'Choreographer#doFrame' | sp-hitches -f tsv 2>notes | columns slice cause >table
	same "$(grep -E '^(17|48|100)\|' table | xargs)" '17|compile_shader 48|decompress_texture 100|-'
	contains "$(cat notes)" 'in 3 slow slices the threads only slept longer'
}

@test "without blame, a thread in an unknown state is not a cause" {
	sp-decode --text --symdir "$HITCHES" "$HITCHES/perf.data" --trace "$HITCHES/trace.txt.zst" |
		awk '/^ +thread_name:/ { is_audio = $2 == "audio" }
			is_audio && /^ +state: off-cpu/ { $0 = "  state: unknown" } 1' |
		sp-window --during 'Choreographer#doFrame' >in
	contains "$(sp-select thread=audio in | sp-aggregate --by state)" unknown
	same "$(sp-hitches -f tsv in | columns slice cause | grep -E '^(17|100)\|' | xargs)" '17|compile_shader 100|-'
}

@test "without scheduler events, it does not claim that the thread ran" {
	trace '0 0 a/1 mark B|1|frame' '1 0 a/1 mark E|1' '2 0 a/1 mark B|1|frame' '3 0 a/1 mark E|1' \
		'4 0 a/1 mark B|1|frame' '9 0 a/1 mark E|1' | sp-decode | sp-window --during frame >sliced
	contains "$(sp-hitches sliced)" 'frame  it took longer'
}

@test "--fail-above takes a count or a share, and prints the table either way" {
	frames a=1 a=1 a=1 a=9 >sliced
	sp-hitches --fail-above 1 sliced
	sp-hitches --fail-above 25% sliced
	run -1 sp-hitches --fail-above 24% sliced
	contains "$output" 'it ran longer'
	run -1 sp-hitches --fail-above 0 sliced
	contains "$output" 'gate failed: 1 of 4 slices are slow'
	refuses '--budget says how long' sp-hitches --fail-above 8ms sliced
}

@test "--label keeps every sample and marker, and says which slices are slow" {
	frames a=1 a=1 a=1 a=9 | sp-hitches --label >labelled
	same "$(sp-aggregate --by pace -f tsv labelled | columns pace weight | xargs)" 'slow|9000000 normal|3000000'
	same "$(sp-markers --short -f tsv labelled | columns marker count | sort | xargs)" 'a|4 frame|4'
	refuses 'takes only --budget' sp-hitches --label --group labelled
}

@test "--label replaces its own label, but not a user's of that name" {
	frames a=1 a=1 a=5 a=9 | sp-hitches --label --budget 2ms | sp-hitches --label --budget 6ms >twice
	same "$(sp-aggregate --by pace -f tsv twice | columns pace weight | xargs)" 'slow|9000000 normal|7000000'
	frames a=1 a=1 a=9 | sp-classify --label pace -r 'brisk: marker=a' >own
	refuses "would overwrite the label 'pace'" sp-hitches --label -o out own
}

@test "several recordings share a median, and each row names its input" {
	frames a=1 a=1 a=7 >one
	frames a=1 a=8 >two
	same "$(sp-hitches -f tsv one two | columns slice excess_ms | xargs)" '2|6.000 1|7.000'
	contains "$(sp-hitches -f tsv one two | sed -n 1p)" input
}

# sleeper TID: the third of three frames sleeps for 7 ms.
sleeper() {
	local game=game/$1
	trace "0 0 idle/0 switch R $game" "0 0 $game mark B|$1|frame" "1000 0 $game mark E|$1" \
		"1000 0 $game mark B|$1|frame" "2000 0 $game mark E|$1" "2000 0 $game mark B|$1|frame" \
		"3000 0 $game switch S idle/0" "10000 0 idle/0 switch R $game" "10000 0 $game mark E|$1" |
		sp-decode | sp-window --during frame
}

@test "one thread in each of several recordings is still one thread, whose sleep counts" {
	same "$({ sleeper 1 && sleeper 2; } | sp-hitches -f tsv | columns cause excess_ms | xargs)" \
		'frame|7.000 frame|7.000'
}

@test "a wait that the samples lack is not blamed on the noise in running time" {
	sp-decode --symdir "$HITCHES" "$HITCHES/perf.data" --markers "$HITCHES/trace.txt.zst" |
		sp-select state=on-cpu | sp-window --during 'Choreographer#doFrame' |
		sp-hitches -f tsv 2>notes | columns slice cause >table
	same "$(grep -E '^(17|100|115|119)\|' table | xargs)" '17|compile_shader 100|- 115|- 119|-'
	contains "$(cat notes)" 'in 3 slow slices the samples hold under a quarter of the excess'
}

@test "blaming several threads gets a warning, and one thread in several recordings none" {
	sp-decode "$HITCHES/trace.txt.zst" | sp-window --during 'Choreographer#doFrame' |
		sp-blame 'thread=game or thread=RenderThread' >both
	contains "$(sp-hitches both 2>&1 >/dev/null)" 'several threads were blamed'
	{ sleeper 1 && sleeper 2; } | sp-blame thread=game >runs
	same "$(sp-hitches runs 2>&1 >/dev/null)" ''
}

@test "-F takes the words of --where literally" {
	same "$(frames a=1 a=1 a=9,b+c=3 | sp-hitches -F --where b+c --by marker -f tsv | columns marker)" b+c
}

@test "the time of threads without frames is not added up and given to one of them" {
	trace '0 0 idle/0 switch R game/1' '0 0 game/1 mark B|1|frame' '1000 0 game/1 mark E|1' \
		'1000 0 game/1 mark B|1|frame' '2000 0 game/1 mark E|1' '2000 0 game/1 mark B|1|frame' \
		'2000 1 idle/0 switch R one/2' '2000 2 idle/0 switch R two/3' '3000 0 game/1 switch S idle/0' \
		'8000 2 two/3 switch S idle/0' '9000 1 one/2 switch S idle/0' \
		'10000 0 idle/0 switch R game/1' '10000 0 game/1 mark E|1' |
		sp-decode | sp-window --during frame >sliced
	same "$(sp-hitches --causes 2 -f tsv sliced | columns cause excess_ms | xargs)" '-|7.000 -|6.000'
}

@test "no slices, or too few, say what to run instead" {
	stream '1 5 game f' >profile
	refuses 'cut it into frames with sp-window --during' sp-hitches profile
	frames a=1 a=9 >two
	refuses 'run sp-aggregate --by slice,symbol' sp-hitches two
}

@test "the manual's examples run, and the example Makefile fails on slow frames" {
	{ shown_commands sp-blame.1 EXAMPLES && shown_commands sp-hitches.1 EXAMPLES; } | FRAMELOOP=$HITCHES run_in_example
	run -2 make -s
	contains "$output" 'gate failed: 15 of 240'
	make -s ALLOWED=15
}

@test "a label with a column's name cannot give two columns one name" {
	frames a=1 a=1 a=1,b=5 | sp-classify --label name -r 'extra: marker=b' >sliced
	refuses "write label.name" sp-hitches --by name -f json sliced
	same "$(sp-hitches --by label.name -f tsv sliced | columns name label.name)" 'frame 2|extra'
}
