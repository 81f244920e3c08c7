# Helpers for the tests of sp-decode. They read the text stream without any other filter.

# fields NAME...: a line for each sample on standard input, with these of its fields joined by |.
# An absent field is -, and the values of a frame field are joined by ;, leaf first.
fields() {
	LC_ALL=C awk -v wanted="$*" '
		function flush(  i) {
			for (i = 1; open && i <= count; i++)
				printf "%s%s", names[i] in value ? value[names[i]] : "-", i < count ? "|" : "\n"
			split("", value)
		}
		BEGIN { count = split(wanted, names, " ") }
		/^[^ ]/ { flush(); open = $0 == "sample:"; next }
		{
			key = substr($1, 1, length($1) - 1)
			text = substr($0, index($0, ":") + 2)
			if (key in value) text = value[key] ";" text
			value[key] = text
		}
		END { flush() }'
}

# record NAME: the records of that name on standard input.
record() {
	LC_ALL=C awk -v name="$1:" '/^[^ ]/ { keep = $0 == name } keep'
}

# totals NAME...: each distinct value of these fields, with its samples and weight.
totals() {
	fields event_count "$@" | LC_ALL=C awk -F '|' '
		{ key = substr($0, length($1) + 2); samples[key]++; weight[key] += $1 }
		END { for (key in samples) printf "%s|%d|%.0f\n", key, samples[key], weight[key] }' |
		LC_ALL=C sort
}

# Fails unless there are samples, and they are in the order in which they end.
in_order() {
	fields time event_count state | python3 -c '
import sys
rows = [line.strip().split("|") for line in sys.stdin]
ends = [int(t) + (int(w) if state == "off-cpu" else 0) for t, w, state in rows if t != "-"]
sys.exit(not ends or ends != sorted(ends))'
}

# raw_text CLOCK ITEM...: simpleperf's text of an off-CPU recording. An item is "in TID TIME",
# "out TID TIME", "run TID TIME SYMBOL" or "wait TID TIME SYMBOL".
raw_text() {
	printf '%s\n' "${@:2}" | raw_text_from "$1"
}

# raw_text_from CLOCK: the same for items on standard input.
raw_text_from() {
	awk -v clock="$1" '
		BEGIN {
			print "meta_info:\n  trace_offcpu: true\n  event_type: " clock
			print "  event_type: sched:sched_switch"
		}
		$1 == "in" || $1 == "out" {
			print "context_switch:\n  switch_on: " ($1 == "in" ? "true" : "false")
			print "  time: " $3 "\n  thread_id: " $2
			next
		}
		{
			print "sample:\n  event_type: " ($1 == "run" ? clock : "sched:sched_switch")
			print "  time: " $3 "\n  event_count: " ($1 == "run" ? 5 : 1)
			print "  thread_id: " $2 "\n  thread_name: t" $2
			print "  vaddr_in_file: 10\n  file: app\n  symbol: " $4
			samples++
		}
		END { print "lost_situation:\n  sample_count: " samples + 0 "\n  lost_count: 0" }'
}
