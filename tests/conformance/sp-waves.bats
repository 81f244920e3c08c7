#!/usr/bin/env bats
# shellcheck disable=SC2154
# Real output of umr, from the outside corpus.
load ../helpers/common

UMR=${CORPUS:-}/corpus/amd-gpu/umr

hits() {
	sp-waves "$UMR/$1" | sp-annotate --format tsv -C 0 | columns "${@:2}"
}

@test "the gfx9 snapshot: 42 waves in one shader" {
	needs_corpus
	same "$(hits waves-gfx9-cezanne-bits.txt symbol address samples)" \
		"shader 6@0x800000200900|800000200910|3
shader 6@0x800000200900|8000002009dc|39"
	contains "$(sp-waves "$UMR/waves-gfx9-cezanne-bits.txt" | sp-annotate)" \
		"VMID 6, address 0x800000200900, 232 bytes, stage vertex (guessed)
  42 hits"
}

@test "a ring listing of another capture claims none of its waves" {
	needs_corpus
	same "$(sp-waves "$UMR/ring-gfx9-cezanne.txt" "$UMR/waves-gfx9-cezanne-bits.txt" |
		sp-aggregate --format tsv --by symbol,stage_source | columns symbol stage_source samples)" \
		"shader 6@0x800000200900|guessed|42"
}

@test "the profiler's listing: 64,665 hits on 17 instructions" {
	needs_corpus
	sp-waves "$UMR/profiler-2018-doc.txt" | sp-annotate --format tsv | columns samples address >rows
	same "$(awk -F '|' '{ sum += $1 } END { print NR, sum }' rows)" "17 64665"
	same "$(sort -rn rows | head -n 1)" "64450|10000204c"
}

@test "the old table, the old blocks and a user queue" {
	needs_corpus
	same "$(hits waves-table-2018-doc.txt symbol address samples encoding)" \
		"unknown|1000e10cc|1|c40008cf 000c0b06"
	same "$(hits waves-oldbits-2018-doc.txt symbol address samples encoding)" \
		"unknown|1005809c8|1|f0880800 00a30811"
	same "$(hits waves-gfx12-uq-doc.txt symbol address samples encoding)" \
		"shader 9@0x7fb2a8ff9a00|7fb2a8ff9a08|1|be8000c1"
}

@test "the racy table: six waves, and three rows of garbage" {
	needs_corpus
	run -0 --separate-stderr sp-waves "$UMR/waves-table-2021-racy-excerpt.txt"
	contains "$stderr" "left out 3 of 9 waves"
	same "$(sp-aggregate --format tsv --by tid <<<"$output" | columns tid samples | xargs)" "5|3 1|2 0|1"
}

@test "ring listings keep every shader, with its stage and each of its words" {
	needs_corpus
	for listing in "$UMR"/ring-*.txt; do
		sp-waves "$listing" >stream
		same "$(awk '/^  (vmid|start|size):/ { place = place " " $2 }
			/^  stage:/ { print place, $2; place = "" }' stream | sort -u)" \
			"$(sed -En 's/^Shader from .* at 0x(.)@0x(.*), type (.), size (.*)/ \1 \2 \4 \3/p' "$listing" |
				sed 's/ 0$/ pixel/; s/ 1$/ vertex/' | sort -u)"
		same "$(awk '/^  instruction:/ { print $3 }' stream | tr , '\n')" \
			"$(sed -En 's/.*pgm\[.* = 0x([0-9a-f]{8}).*/\1/p' "$listing")"
	done
}

@test "no stage that is guessed from a real shader is wrong" {
	needs_corpus
	for listing in "$UMR"/ring-*.txt; do
		paste <(sp-waves "$listing" | grep '^  stage:') \
			<(sed -E '/^Shader from/ s/type ./type 99/' "$listing" | sp-waves | grep '^  stage:')
	done >pairs
	same "$(awk '$2 != $4 && $4 != "unknown"' pairs)" ""
	(($(awk '$2 == $4' pairs | wc -l) >= 25))
}
