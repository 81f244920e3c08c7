# A real recording joined with the trace of its run, against the program's own clock readings.
# shellcheck disable=SC2154
load ../helpers/common

joined() {
	sp-decode --symdir "$CORPUS/hitches" "$CORPUS/hitches/perf.data" "$@" 2>/dev/null
}

# Each planted function that runs, with the slices in which it does.
planted() {
	sp-window --during 'Choreographer#doFrame' |
		sp-select 'state=on-cpu and ^(compile_shader|convert_pixels|mix_audio)$' |
		sp-aggregate --by slice --by 'innermost file~hitches' -f tsv | awk -F '\t' 'NR > 1 { print $2, $1 }' | sort -u
}

@test "with either clock, the planted functions fall in the frames that the program says" {
	needs_corpus
	awk -F '\t' '$4 ~ /^(compile_shader|convert_pixels|mix_audio)$/ { print $4, $1 }' "$CORPUS/hitches/truth.tsv" | sort >truth
	same "$(wc -l <truth)" 9
	for trace in trace trace-boot; do
		for option in --trace --markers; do
			same "$(joined $option "$CORPUS/hitches/$trace.txt.zst" | planted)" "$(cat truth)"
		done
	done
}

@test "--trace keeps the trace's time by thread and state, and --markers the recording's" {
	needs_corpus
	sums() {
		sp-aggregate --by "$1" -f tsv | columns "${1//,/ }" weight | sort
	}
	trace=$CORPUS/hitches/trace.txt.zst
	same "$(joined --trace "$trace" | sums tid,sched)" "$(sp-decode "$trace" 2>/dev/null | sums tid,sched)"
	same "$(joined --markers "$trace" | sums thread,state)" "$(joined | sums thread,state)"
}

@test "without its clock-sync marker, a trace of another clock gets the offset that fits" {
	needs_corpus
	zstd -dc "$CORPUS/hitches/trace-boot.txt.zst" | grep -v clock_sync >trace.txt
	refuses 'they would fit with --trace-offset -3600.2' sp-decode "$CORPUS/hitches/perf.data" --trace trace.txt
	awk -v found="${stderr##*--trace-offset }" 'BEGIN { exit !((found + 3600.25) ^ 2 < 1e-10) }'
}

@test "traces of other machines are refused" {
	needs_corpus
	for trace in atrace-startup-converted.txt.zst trace-cmd-raw.txt.zst; do
		refuses 'from another boot' sp-decode "$CORPUS/hitches/perf.data" --trace "$CORPUS/corpus/traces/$trace"
	done
}
