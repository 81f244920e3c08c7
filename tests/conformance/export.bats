#!/usr/bin/env bats
# Each export, read by the tools it is for.
load ../helpers/common
load consumers

setup_file() {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data" |
		sp-classify "$FRAMELOOP/layers.rules" -o "$BATS_FILE_TMPDIR/classified"
}

export_as() { sp-export --format "$@" "$BATS_FILE_TMPDIR/classified"; }

# weights KEY: sp-aggregate's "KEY|WEIGHT" lines, sorted.
weights() {
	sp-aggregate --format tsv --by "$1" "$BATS_FILE_TMPDIR/classified" |
		columns "$1" weight | grep -v '|0$' | sort
}

total() { weights event | cut -d '|' -f 2; }

# The flat weight of each row of pprof -top, in the same form.
pprof_top() {
	pprof -top -unit ns -nodefraction 0 "$@" |
		sed -nE 's/^ *([1-9][0-9]*)ns +[^ ]+% +[^ ]+% +[^ ]+ +[^ ]+% +(.*)/\2|\1/p' | sort
}

# Has speedscope import a file, and lists in imported.json each profile's name and total.
speedscope_import() {
	printf 'speedscope.loadFileFromBase64("%s", "%s")' "$1" "$(base64 -w 0 "$1")" >load.js
	browse "$CONSUMERS/node_modules/speedscope/dist/release/index.html#localProfilePath=$PWD/load.js" \
		"speedscope saved.json"
	jq '[.profiles[] | {name, total: (reduce .events[] as $event ({depth: 0, total: 0};
		(if .depth > 0 then .total += $event.at - .at else . end) | .at = $event.at |
		.depth += (if $event.type == "O" then 1 else -1 end))).total}]' saved.json >imported.json
}

@test "pprof finds every function's and every layer's weight" {
	needs pprof
	export_as pprof -o profile.pb.gz
	same "$(pprof_top profile.pb.gz)" "$(weights symbol)"
	same "$(pprof_top -tagleaf layer profile.pb.gz)" "$(weights layer)"
}

@test "pprof finds build ids, inlined functions and source lines" {
	needs pprof readelf
	sp-decode -c "$FRAMELOOP/oncpu.data" | sp-symbolize --symdir "$FRAMELOOP/symbols" --inline --lines |
		sp-export --format pprof -o profile.pb.gz
	id=$(readelf -n "$FRAMELOOP/symbols/libMobileGL.so" | sed -n 's/.*Build ID: //p')
	contains "$(pprof -raw profile.pb.gz)" "libMobileGL.so $id"
	run -0 pprof -top -sample_index samples -lines profile.pb.gz
	contains "$output" 'File: frameloop'
	# BindUniforms has 251 samples of its own, and one in an interrupt.
	same "$(awk '/Bind.*inline/ { sub(/.*\//, "", $7); print $4, $7 }' <<<"$output")" \
		$'351 translator.cc:18\n252 translator.cc:19'
}

@test "pprof disassembles each binary with its own samples, however it was linked" {
	needs pprof perf clang ld.lld
	for name in gnu lld small; do
		printf 'void %s(void) { for (volatile int i = 0; i < 30000000; i++); }\n' "in_$name" >$name.c
	done
	echo 'void in_gnu(void), in_lld(void), in_small(void);
		void in_main(void) { for (volatile int i = 0; i < 60000000; i++); }
		int main(void) { in_gnu(), in_lld(), in_small(), in_main(); }' >main.c
	clang -shared -fPIC -o libgnu.so gnu.c
	clang -shared -fPIC -fuse-ld=lld -o libsmall.so small.c
	echo 'const char padding[10000] = { 1 };' >>lld.c
	clang -shared -fPIC -fuse-ld=lld -o liblld.so lld.c
	for linking in -pie -no-pie; do
		clang $linking -o app main.c "$PWD"/lib*.so
		perf record -q -e cpu-clock:u -o perf.data ./app || skip "perf may not record"
		sp-decode perf.data | tee decoded | sp-export --format pprof -o profile.pb.gz
		for name in in_gnu in_lld in_small in_main; do
			samples=$(sp-aggregate -f tsv decoded | columns symbol samples | sed -n "s/^$name|//p")
			same "$(pprof -sample_index samples -show $name -disasm $name profile.pb.gz | awk '/flat, cum/ { print $1 }')" "$samples"
		done
	done
	same "$(go tool pprof -sample_index samples -disasm in_main profile.pb.gz | awk '/flat, cum/ { print $1 }')" "$samples"
	# It cannot place a library, but must not charge it another file's samples.
	run go tool pprof -disasm in_gnu profile.pb.gz
	contains "$output" 'no matches found'
}

@test "pprof keeps two events apart" {
	needs pprof
	stream '1 10 t f' '2 7 t g event_type=cycles' | sp-export --format pprof -o profile.pb.gz
	contains "$(pprof -top profile.pb.gz)" '100% of 10ns total'
	contains "$(pprof -top -sample_index cycles profile.pb.gz)" '100% of 7 total'
}

@test "flamegraph.pl reads folded stacks" {
	needs flamegraph.pl
	export_as folded | flamegraph.pl --countname ns 2>errors | tr -d , >flame.svg
	same "$(cat errors)" ''
	contains "$(cat flame.svg)" "<title>all ($(total) ns 100%)"
	while IFS='|' read -r thread weight; do
		contains "$(cat flame.svg)" "<title>$thread ($weight ns"
	done < <(weights thread)
}

@test "speedscope reads folded stacks and pprof" {
	needs_browser
	for format in folded pprof; do
		export_as $format -o profile
		speedscope_import profile
		same "$(jq '.[0].total' imported.json)" "$(total)"
	done
}

@test "speedscope reads a trace, whose drawn time is within 1 % of each thread's weight" {
	needs_browser
	export_as trace -o trace.json
	speedscope_import trace.json
	same "$(jq length imported.json)" 4
	while IFS='|' read -r tid weight; do
		jq -e --arg tid "tid $tid" --argjson weight "$weight" '
			.[] | select(.name | contains($tid)) | .total * 1000 / $weight - 1 | fabs < 0.01' imported.json
	done < <(weights tid)
}

@test "jq finds every layer's weight in JSON Lines and in a trace" {
	same "$(export_as jsonl | jq -rs 'group_by(.labels.layer)[] | "\(.[0].labels.layer)|\(map(.weight) | add)"' | sort)" \
		"$(weights layer)"
	same "$(export_as trace | jq -r '[.traceEvents[] | select(.cat == "label" and .ph == "E")] |
		group_by(.name)[] | "\(.[0].name)|\(map(.args.weight) | add)"' | sort)" "$(weights layer)"
}
