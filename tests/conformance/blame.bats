# sp-blame and sp-hitches on real recordings.
load ../helpers/common

@test "with either trace, the slow frames are the planted ones, each with its cause" {
	needs_corpus
	cd "$CORPUS/hitches"
	planted=$(columns frame cause <truth.tsv | grep -v '|-$')
	for trace in trace.txt.zst trace-boot.txt.zst; do
		sp-decode --symdir . perf.data --trace $trace | sp-window --during 'Choreographer#doFrame' |
			sp-blame -c thread=game >"$BATS_TEST_TMPDIR/path"
		same "$(sp-hitches --budget 8ms -f tsv "$BATS_TEST_TMPDIR/path" | columns slice cause)" "$planted"
		same "$(sp-hitches --budget 8ms -f tsv --by 'own=innermost file~hitches' "$BATS_TEST_TMPDIR/path" |
			columns slice own)" "$planted"
	done
}

@test "a phone's start-up is blamed as the independent table has it" {
	needs_corpus
	name=$CORPUS/corpus/traces/atrace-startup-converted
	same "$(sp-decode "$name.txt.zst" | sp-blame tid=7663 | sp-select 'not partial=true' |
		sp-aggregate --by culprit_tid -f tsv | columns culprit_tid weight | sort)" \
		"$(tr '\t' '|' <"$name.blame-7663.tsv" | sort)"
}
