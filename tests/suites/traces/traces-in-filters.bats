# Intervals, markers and counters through the filters that edit streams.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

simulated() {
	simulate-trace --events 2000 | sp-decode
}

# table KEYS: with the weights.
table() {
	sp-aggregate -f tsv --sort key --by "$1" | columns "${1//,/ }" weight
}

@test "stored streams of traces open whole" {
	sp-prune --text "$FIXTURES/format-1/traced-compact.sp" | cmp - "$FIXTURES/format-1/traced-text.sp"
	sp-prune -c "$FIXTURES/format-1/traced-text.sp" | sp-prune --text | cmp - "$FIXTURES/format-1/traced-text.sp"
	same "$(table sched <"$FIXTURES/format-1/traced-compact.sp" | xargs)" \
		'runnable|151000 running|16288000 sleeping|34956000 uninterruptible|1503000 unknown|37000'
	same "$(sp-markers -f tsv -n 1 "$FIXTURES/format-1/traced-compact.sp" | columns marker count total self)" \
		'update|2|14361000|4131000'
}

@test "what edits nothing copies a trace's stream" {
	simulated >stream
	sp-decode stream | cmp - stream
	sp-prune -c stream | sp-prune --text | cmp - stream
	sp-select . stream | cmp - stream
	sp-window stream | cmp - stream
	sp-symbolize --inline --lines stream 2>&1 | cmp - stream
}

@test "sp-select and its inverse divide intervals and records" {
	simulated >stream
	for pattern in thread=game draw sched=running 'track~.' 'waker=[interrupt]'; do
		{ sp-select "$pattern" stream && sp-select -v "$pattern" stream; } | as_truth | sort >both
		as_truth <stream | sort | cmp - both
	done
	same "$(sp-select thread=game stream | sp-markers -f tsv --by thread | columns thread)" game
	same "$(sp-select '^draw' stream | sp-markers -f tsv | columns marker)" draw
}

@test "sp-select --busiest keeps the markers of the thread that ran most" {
	trace '0 0 idle/0 switch R w/2' '1 0 w/2 mark I|1|short' '2 0 w/2 switch S w/3' '3 0 w/3 mark I|1|long' \
		'90 0 w/3 switch S idle/0' | sp-decode | sp-select --busiest thread=w >stream
	same "$(sp-markers -f tsv stream | columns marker)" long
}

@test "sp-prune edits the stacks of intervals, and leaves records alone" {
	simulated >stream
	sp-prune --hide 'file=[marker]' stream >pruned
	same "$(sp-select sched=running pruned | table symbol | cut -d '|' -f 1)" -
	same "$(sp-markers -f tsv pruned)" "$(sp-markers -f tsv stream)"
}

@test "--short drops a marker's numbers from stacks, the field and the records" {
	simulated | sp-select thread=game >stream
	sp-prune --short stream >short
	run -1 grep 'frame [0-9]' short
	same "$(sp-markers -f tsv short)" "$(sp-markers -f tsv --short stream)"
	for key in symbol marker 'root=outermost file=[marker]'; do
		same "$(sp-aggregate -f tsv --by "$key" short)" "$(sp-aggregate -f tsv --short --by "$key" stream)"
	done
	same "$(stream '1 1 t stage_2' | sed 's/stage_2/stage 2/' | sp-prune --short | table symbol)" 'stage 2|1'
}

@test "sp-classify labels intervals by their markers and fields" {
	trace '0 0 idle/0 switch R a/2' '10 0 a/2 mark B|1|gc' '15 0 a/2 mark B|1|sweep' '30 0 a/2 switch D idle/0' \
		'70 0 idle/0 switch R a/2' | sp-decode >stream
	same "$(sp-classify -r 'disk: sched=uninterruptible' -r 'memory: ^gc' stream | table class)" \
		$'disk|40000\nmemory|20000\nother|10000'
}

@test "a label wins over the field of its name" {
	simulated | sp-classify --label marker -r 'pass 1: .' >stream
	same "$(sp-aggregate --short -f tsv --by marker -n 1 stream | columns marker percent)" 'pass 1|100.00'
}

@test "sp-merge keeps the tables, and drops the records and the ids of wakers" {
	simulated >stream
	sp-merge stream >merged
	same "$(table thread,sched,waker,marker,partial <merged)" "$(table thread,sched,waker,marker,partial <stream)"
	run -1 grep -E '^(marker:|counter:|  waker_tid:)' merged
	same "$(sp-merge -c merged | table sched)" "$(table sched <stream)"
}

@test "records add no weight to folded stacks, pprof, flame graphs or comparisons" {
	simulated >stream
	sp-select -v sched=- stream >intervals
	run -1 grep -E '^(marker|counter):' intervals
	for command in 'sp-export --format folded' 'sp-export --format pprof' 'sp-plot flame'; do
		$command <stream | cmp - <($command <intervals)
	done
	same "$(sp-diff -f tsv --by sched stream intervals)" "$(sp-diff -f tsv --by sched intervals intervals)"
}

@test "folded stacks are the markers and the blocked reason" {
	sp-decode "$FRAMELOOP/trace.txt" | sp-export --format folded >stacks
	grep -qxF 'game;Choreographer#doFrame_6;update;wait_for_texture;[off-cpu] 10170000' stacks
	grep -qxF 'asset loader;__lock_page;[off-cpu] 1500000' stacks
}

@test "two windows that share an end divide intervals, markers and counters" {
	simulated >stream
	{ sp-window --to 20001ns stream && sp-window --from 20001ns stream; } >halves
	{ sp-window --to 20000001ns stream && sp-window --from 20000001ns stream; } >>halves
	same "$(table tid,sched,marker <halves)" "$(cat stream stream | table tid,sched,marker)"
	same "$(sp-markers -f tsv halves | columns marker total self)" \
		"$(sp-markers -f tsv stream stream | columns marker total self)"
	same "$(sp-markers -f tsv --counters halves | columns min mean max)" \
		"$(sp-markers -f tsv --counters stream | columns min mean max)"
}

@test "slices keep all time, in order, and divide a marker only for --during" {
	simulate-trace --events 2000 >simulated
	sp-decode simulated >stream
	for way in '--every=1ms' '--split-at=thread=game and sched=sleeping'; do
		for start in --from=0ns --from=@1000000000000; do
			sp-window $start "$way" stream >sliced
			same "$(table tid,sched <sliced)" "$(table tid,sched <stream)"
			same "$(sp-markers -f tsv sliced)" "$(sp-markers -f tsv stream)"
			as_truth <sliced | check_tiling
			sp decode simulated 'then' window $start "$way" | cmp - sliced
		done
	done
}

@test "under --during every thread's pieces fill each frame" {
	simulate-trace --threads 4 --truth truth | sp-decode | sp-window --skip 3ms --during '^frame' >sliced
	sp-select thread=game sliced | sp-markers -f tsv --by slice --where '^frame' --sort key | columns slice total >frames
	(($(wc -l <frames) > 10))
	for tid in 100 101 102 103; do
		sp-select tid=$tid sliced | table slice | cmp - frames
	done
}

@test "the manual's questions run" {
	load ../../helpers/manual
	shown_commands samplepipe-traces.7 QUESTIONS | sed -n '1,/--by track/p' | run_in_example
}

@test "the example trace is what its script prints" {
	"$FRAMELOOP/src/write-trace" | cmp - "$FRAMELOOP/trace.txt"
	contains "$(sp-decode --info "$FRAMELOOP/trace.txt")" ftrace
}
