# A text stream's intervals, markers and counters, as the lines of tests/simulator/simulator.h.
function field(name) {
	return name in fields ? fields[name] : "-"
}

function flush(    span, waker) {
	span = field("time") OFS sprintf("%.0f", field("time") + field("event_count"))
	waker = "waker_tid" in fields ? fields["waker_tid"] : field("waker")
	if (kind == "sample:" && "sched" in fields)
		print "interval", field("thread_id"), span, field("sched"), field("cpu"), waker, stack,
			field("partial")
	else if (kind == "marker:" && "track" in fields)
		print "async", span, stack, field("partial")
	else if (kind == "marker:")
		print "marker", field("thread_id"), span, field("self") + 0, stack, field("partial")
	else if (kind == "counter:")
		print "counter", span, stack, field("value")
	split("", fields)
	stack = ""
}

BEGIN { OFS = "\t" }
/^[^ ]/ { flush(); kind = $0; next }
{
	sub(/^ +/, "")
	name = substr($1, 1, length($1) - 1)
	fields[name] = substr($0, length($1) + 2)
	if (name == "symbol")
		stack = fields[name] (stack == "" ? "" : ";" stack)
}
