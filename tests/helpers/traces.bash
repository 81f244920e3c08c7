# For the tests of system traces.

# The text stream on standard input, as the lines of tests/simulator/simulator.h.
as_truth() {
	awk -f "$ROOT/tests/helpers/truth.awk"
}

# Fails, naming the piece, unless each thread's intervals in these lines leave no gap or overlap.
check_tiling() {
	awk -F '\t' '
		$1 != "interval" { next }
		$2 in end && end[$2] != $3 { print "after " end[$2] " comes " $0; bad = 1 }
		{ end[$2] = $4; pieces++ }
		END { exit bad || !pieces }'
}

# trace EVENT...: ftrace text. An event is "MICROSECONDS CPU NAME/TID WHAT", and WHAT is
# "switch STATE NAME/TID", "wake NAME/TID", "irq-wake NAME/TID", "mark TEXT" or "EVENT: BODY".
# A line that does not start with a digit is copied.
trace() {
	printf '%s\n' "$@" | awk -f "$ROOT/tests/helpers/trace.awk"
}

# pieces TID: that thread's intervals in the stream on standard input, as
# "BEGIN-END SCHED [STACK] [by WAKER] [partial]" in microseconds.
pieces() {
	sp-select --text "tid=$1" | as_truth | awk -F '\t' '$1 == "interval" {
		print $3 / 1000 - 1e6 "-" $4 / 1000 - 1e6, $5 ($8 == "-" ? "" : " " $8) \
			($7 == "-" ? "" : " by " $7) ($9 == "-" ? "" : " partial")
	}'
}

# all_tables STREAM: what the tables say of its intervals, markers and counters.
all_tables() {
	{
		sp-select event=trace-clock "$1" |
			sp-aggregate -f tsv --by pid,tid,thread,sched,preempted,cpu,waker,waker_tid,partial,marker,symbol
		sp-select event=trace-clock "$1" | sp-export --format folded
		sp-markers -f tsv --by pid,tid,marker "$1"
		sp-markers -f tsv --async --by pid,tid,track,marker,present,jank,surface "$1"
		sp-markers -f tsv --counters --by pid,track,marker "$1"
		sp-decode --info "$1" | grep ^span:
	} 2>/dev/null | sort
}

# reads_back TRACE: exported as Chrome JSON and decoded again, it gives the same tables.
reads_back() {
	sp-decode -c "$1" >first || return
	sp-export --format trace first >exported.json || return
	sp-decode -c exported.json >second || return
	diff <(all_tables first) <(all_tables second) | head -n 20
}
