#!/usr/bin/env bats
load ../../helpers/common
load ../../helpers/pictures

EXAMPLES=$ROOT/examples

ask() { FORMAT=tsv "$EXAMPLES/questions/$1" "${@:2}"; }

# agrees QUESTION TABLE: it has the rows of an independently computed table, and no other weight.
agrees() {
	local expected=$FIXTURES/frameloop/$2.tsv names
	read -ra names <"$expected"
	same "$(ask "$1" | columns "${names[@]}" | grep -v '|0|0|0.00$')" "$(columns "${names[@]}" <"$expected")"
}

# The example gate, in a copy, since make writes beside it.
copy_gate() {
	mkdir gate
	cp "$EXAMPLES"/gate/{Makefile,samplepipe.mk,baseline.samples} gate
	ln -s "$FRAMELOOP" frameloop
	cd gate || return
}

@test "layers" { agrees layers layers; }
@test "components" { agrees components components; }
@test "layer-detail" { agrees layer-detail layer-detail; }
@test "callees" { agrees callees callees; }
@test "driver-callers" { agrees driver-callers driver-callers; }

@test "waits" {
	agrees waits waits
	same "$(ask waits | columns wait | head -2)" $'__futex_wait\ndo_nanosleep'
}

@test "on-off" {
	same "$(THREAD=thread=frameloop ask on-off | columns state weight percent)" \
		$'off-cpu|1402236851|58.67\non-cpu|988000000|41.33'
}

@test "leaves" {
	same "$(ask leaves | columns symbol samples | sed -n 1,2p)" '(anonymous namespace)::build_commands|547
MobileGL::MG_Backend::DirectGLES::PrepareForDraw|300'
}

@test "driver-entries" {
	same "$(ask driver-entries | columns entry ms_per_frame)" \
		$'vendor_draw|1.240\nvendor_upload|0.338\nvendor_present|0.303'
}

@test "driver-leaves" {
	same "$(ask driver-leaves | columns symbol ms_per_frame | sed -n 3,4p)" \
		$'(anonymous namespace)::compile_shader|0.320\nchacha_permute|0.162'
}

@test "malloc-callers, on the example and on a user's recording" {
	same "$(ask malloc-callers | columns caller samples)" 'MobileGL::PipeWireDecoder::Decode|3'
	stream '1 5 t _int_malloc@libc;malloc@libc;strdup@libc;load;main' '2 3 t malloc@libc;main' \
		'3 2 t malloc_trim@libc;main' >own
	same "$(OWN=file=app ask malloc-callers own | columns caller percent)" $'load|50.00\nmain|30.00'
}

@test "slow-frames shows the game's hitches of 50 ms in the app's p99, and not in its p50" {
	ask slow-frames | columns layer state p50 p99 >rows
	grep -Ex 'app\|on-cpu\|[0-9]{1,6}\|(49|50)[0-9]{6}' rows
	printf '%%label layer\npaths: find_paths\n' >rules
	RULES=rules ask slow-frames | columns layer state p50 max | grep -Ex 'paths\|on-cpu\|0\|(49|50)[0-9]{6}'
}

@test "a user's recording takes none of the example's settings" {
	stream '1 4000000 render f' >own
	printf '%%label layer\nmine: f\n' >'my layers'
	same "$(RULES='my layers' FRAMES=2 ask layers own | columns layer ms_per_frame)" $'mine|2.000\nother|0.000'
	run ! ask layers own
	contains "$output" 'RULES: name a rule file'
}

@test "timeline.svg is current, and shows 12 spikes in the driver" {
	"$EXAMPLES/draw-timeline" -o timeline.svg
	cmp timeline.svg "$EXAMPLES/timeline.svg"
	# shellcheck disable=SC2016
	same "$(svg_data timeline.svg '.chart | . as $chart | [.rows[2].items[] |
		select($chart.names[.[2][0][0]] == ["driver"] and .[2][0][1] > 8000000)[0] / $chart.axis.frameUnits]')" "[$(seq -s , 24 25 299)]"
}

@test "the Makefile makes tables and pictures" {
	copy_gate
	make
	contains "$(columns layer ms_per_frame <oncpu.tsv)" 'driver|1.859'
	contains "$(cat oncpu.txt)" 1.859
	contains "$(legend oncpu.flame.svg)" 'driver 557.8 ms'
	contains "$(legend oncpu.timeline.svg)" 'driver 557.8 ms'
}

@test "the gate passes the committed baseline, and fails against one without shader compiles" {
	copy_gate
	make gate
	sp-select -v compile_shader oncpu.classified.zst | sp-merge -o before.samples
	run -2 make gate BASELINE=before.samples
	contains "$output" 'gate] Error 1'
	make gate BASELINE=before.samples LIMITS='5% 0.5ms'
	make baseline BASELINE=before.samples
	make gate BASELINE=before.samples
}

@test "the gate takes several runs a side, with FRAMES in each" {
	copy_gate
	make baseline RECORDING='oncpu.data offcpu.data'
	run -0 make gate RECORDING='oncpu.data offcpu.data'
	contains "$output" 'means of 2 and 2 runs'
	contains "$output" '1.870  1.870'
	[[ $output != *warning* ]]
}

@test "the gate fails on a damaged recording, and leaves nothing that make would trust" {
	copy_gate
	head -c 100000 "$FRAMELOOP/oncpu.data" >cut.data
	run -2 make gate RECORDING=cut.data
	same "$(echo cut.*)" cut.data
}

@test "the farm's sum equals that of the recordings" {
	cp "$FRAMELOOP/oncpu.data" "it's a run.data"
	recordings=("it's a run.data" "$FRAMELOOP/offcpu.data" "$FRAMELOOP/zstd-fp.data")
	printf '%s\n' "${recordings[@]}" | HOME=$PWD DECODE_FLAGS="--symdir '$FRAMELOOP/symbols'" \
		"$EXAMPLES/farm/merge-recordings" --jobs 2 >merged
	for recording in "${recordings[@]}"; do
		sp-decode -c --symdir "$FRAMELOOP/symbols" "$recording"
	done >joined
	same "$(sp-aggregate --by thread,symbol --format tsv merged)" "$(sp-aggregate --by thread,symbol --format tsv joined)"
	same "$(sp-aggregate --by event --format tsv merged | columns samples)" 14129
}

@test "the farm fails when one recording does" {
	HOME=$PWD refuses missing.data "$EXAMPLES/farm/merge-recordings" <<<"$FRAMELOOP/oncpu.data"$'\nmissing.data'
	same "$output" ''
}
