# Real traces, against the tables that Perfetto's trace_processor made of them.
load ../helpers/common

# Each has NAME.states.tsv, NAME.slices.tsv or both.
TRACES=(
	atrace-startup-converted.txt.zst
	atrace-waking-excerpt.txt
	atrace-z-frames.ctrace
	chrome-devtools.json.zst
	ftrace-one-cpu.txt
	perfetto-callstacks.pftrace.zst
	perfetto-chrome-gzip.pftrace
	perfetto-startup.pftrace.zst
	systrace-youtube.html.zst
	trace-cmd-multiline-ns.txt
	trace-cmd-raw.txt.zst
	trace-cmd-sched-load.txt.zst
)

# for_each_table KIND FUNCTION: calls it with each trace that has such a table, and the table.
for_each_table() {
	needs_corpus
	local trace table tables=0 status=0
	for trace in "${TRACES[@]/#/$CORPUS/corpus/traces/}"; do
		table=$(dirname "$trace")/$(basename "$trace" | cut -d . -f 1).$1.tsv
		[[ -f $table ]] || continue
		echo "$trace"
		"$2" "$trace" "$table" || status=1
		tables=$((tables + 1))
	done
	((tables > 0 && status == 0))
}

same_states() {
	sp-decode -c "$1" >stream || return
	sp-select 'event=trace-clock and not partial=true' stream | sp-aggregate --by tid,sched -f tsv |
		columns tid sched weight >ours
	sp-select 'partial=true and sched=running' stream | sp-aggregate --by tid -f tsv | columns tid >unfinished
	python3 "$ROOT/tests/conformance/compare_trace_tables.py" states "$2" ours unfinished
}

same_slices() {
	sp-decode "$1" | sp-markers -f json >ours || return
	python3 "$ROOT/tests/conformance/compare_trace_tables.py" slices "$2" ours
}

@test "each thread's time in each state is trace_processor's" {
	for_each_table states same_states
}

@test "each marker's count and time are trace_processor's" {
	for_each_table slices same_slices
}

tiles() {
	sp-decode --text "$1" | as_truth | check_tiling
}

@test "each thread's pieces tile its time" {
	load ../helpers/traces
	for_each_table states tiles
}

same_frames() {
	sp-decode "$1" | sp-markers --async --where marker=FrameTimeline --by present,jank -f tsv |
		columns present jank count total >ours || return
	python3 "$ROOT/tests/conformance/compare_trace_tables.py" frames "$2" ours
}

@test "FrameTimeline's frames of each present and jank type are trace_processor's" {
	for_each_table frames same_frames
}

same_samples() {
	same "$(sp-decode "$1" | sp-select 'not event=trace-clock' | sp-aggregate --by tid -f tsv |
		columns tid samples | sort)" "$(tr '\t' '|' <"$2" | sort)"
}

@test "each thread's call stack samples are trace_processor's" {
	for_each_table samples same_samples
}

@test "during an activity's resume, its thread's states add up to the marker" {
	needs_corpus
	sp-decode -c "$CORPUS/corpus/traces/perfetto-startup.pftrace.zst" |
		sp-window --during activityResume >during
	contains "$(sp-aggregate --by thread,sched -f tsv during | columns thread sched)" 'RenderThread|running'
	same "$(sp-select tid=7663 during | sp-aggregate --by event -f tsv | columns weight)" \
		"$(grep -P '^activityResume\t' "$CORPUS/corpus/traces/perfetto-startup.slices.tsv" | cut -f 3)"
}

@test "each trace, exported as Chrome JSON, reads back to the same tables" {
	load ../helpers/traces
	needs_corpus
	for trace in "${TRACES[@]}"; do
		echo "$trace"
		reads_back "$CORPUS/corpus/traces/$trace"
	done
}
