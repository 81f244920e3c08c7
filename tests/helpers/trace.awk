# Makes ftrace text; see trace() in traces.bash. Time 0 is 1 s, and every thread is in process 1.
function name_of(thread) { sub(/\/[0-9]+$/, "", thread); return thread }
function tid_of(thread) { sub(/.*\//, "", thread); return thread }

BEGIN { print "# tracer: nop" }
!/^[0-9]/ { print; next }
{
	body = $0
	sub(/^[^ ]+ [^ ]+ [^ ]+ /, "", body)
	if ($4 == "switch")
		body = sprintf("sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> " \
			"next_comm=%s next_pid=%d next_prio=120", name_of($3), tid_of($3), $5, name_of($6),
			tid_of($6))
	else if ($4 ~ /wake$/)
		body = sprintf("sched_waking: comm=%s pid=%d prio=120 target_cpu=000", name_of($5), tid_of($5))
	else if ($4 == "mark")
		body = "tracing_mark_write: " substr(body, 6)
	printf "%16s-%-5d (%5s) [%03d] %s %d.%06d: %s\n", name_of($3), tid_of($3),
		tid_of($3) + 0 ? 1 : "-----", $2, $4 == "irq-wake" ? "d.h1" : "....", 1 + int($1 / 1e6),
		$1 % 1e6, body
}
