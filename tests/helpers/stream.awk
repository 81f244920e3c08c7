# Writes the stream that `stream` in helpers.bash describes.
BEGIN { print "meta_info:\n  trace_offcpu: false\n  event_type: cpu-clock\n  stream_version: 1" }
NF {
	event = "cpu-clock"
	added = ""
	for (i = 5; i <= NF; i++) {
		split($i, pair, "=")
		if (pair[1] == "event_type")
			event = pair[2]
		else
			added = added "  " pair[1] ": " pair[2] "\n"
	}
	split($3 "/1", thread, "/")
	printf "sample:\n  event_type: %s\n  time: %s\n  event_count: %s\n", event, $1, $2
	printf "  thread_id: %s\n  thread_name: %s\n%s", thread[2], thread[1], added
	depth = split($4, frames, ";")
	for (i = 1; i <= depth; i++) {
		split(frames[i] "@app", frame, "@")
		if (!(frames[i] in address))
			address[frames[i]] = 16 * ++distinct
		indent = i == 1 ? "  " : "    "
		if (i == 2)
			print "  callchain:"
		printf "%svaddr_in_file: %x\n", indent, address[frames[i]]
		printf "%sfile: %s\n%ssymbol: %s\n", indent, frame[2], indent, frame[1]
	}
	samples++
}
END { printf "lost_situation:\n  sample_count: %d\n  lost_count: 0\n", samples }
