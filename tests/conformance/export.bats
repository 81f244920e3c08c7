#!/usr/bin/env bats
# Each export, read by the tools it is for.
load ../helpers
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
