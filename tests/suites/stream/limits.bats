#!/usr/bin/env bats
# Input that reaches a stated limit is read, and one more is refused.
load ../../helpers/common

@test "65,536 names of fields, whatever names the program has of its own" {
	named() {
		echo meta_info:
		seq "$1" | awk 'NR % 64 == 1 { printf "sample:\n  event_count: 1\n" } { print "  k" $1 ": v" }'
		printf 'lost_situation:\n  lost_count: 0\n'
	}
	named 65536 >in.sp
	same "$(sp-symbolize -c in.sp | sp-select --text 'not main=true' | grep -c '^  k')" 65536
	refuses "limit of 65536 differently named fields" sp-prune <(named 65537)
}

@test "2,097,152 frames or names between the resets of a compact stream" {
	# defined COUNT FORMAT
	defined() {
		printf 'samplepipe compact 1\nmeta_info:\n'
		seq -f "$2" "$1"
		printf 'lost_situation:\n  lost_count: 0\n'
	}
	for format in '@%.0f 0 0 0' '"n%.0f'; do
		defined 2097152 "$format" | sp-prune >/dev/null
		refuses "limit of 2097152 definitions" sp-prune <(defined 2097153 "$format")
	done
}
