# sp-decode on what sp-record has left, on any system.
# shellcheck disable=SC2154,SC2016
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/joined
load ../../helpers/record

STUTTER=$ROOT/examples/stutter

unpacked() {
	python3 "$ROOT/tests/helpers/unpack_recording.py" "$STUTTER/recording/perf.data" "$@"
}

@test "the stored recording of stutter gives its planted hitches" {
	same "$(sp-why -f tsv "$STUTTER/recording" | columns number kind cause | sort -n)" \
		"$(awk -v OFS='|' '{ print $1, ($2 ~ /worker|futex/ ? "code" : $2), $3 }' "$STUTTER/truth.tsv")"
}

@test "a thread's intervals follow one another without a gap" {
	sp-decode "$STUTTER/recording" | sp-select thread=loader | fields time event_count | sort -n >pieces
	(($(wc -l <pieces) > 40))
	awk -F '|' 'NR > 1 && $1 != end { exit 1 } { end = $1 + $2 }' pieces
}

@test "short reads, and the kernel's work between them, are one stall on their file" {
	cp -r "$STUTTER/recording" .
	at_least 45 symbol=load_level_chunk 'iowait=true and waits_on~^/var/tmp/stutter-'
	at_least 5 symbol=load_level_chunk 'sched=running and symbol=sys_pread64 and inferred~stack'
	at_least 30 symbol=spawn_particles symbol=page_fault
}

@test "a recording reads the same from a pipe, and uncompressed" {
	unpacked >plain.data
	decoded plain.data >plain
	grep -q find_paths plain
	decoded "$STUTTER/recording" | cmp - plain
	unpacked | decoded - | cmp - plain
}

@test "a recording that lacks its end is not taken for whole" {
	unpacked 300000 >cut.data
	refuses 'sp-record was killed or is still running' sp-decode cut.data
	contains "$(sp-decode --allow-truncated cut.data | sp-markers)" 'glXSwapBuffers surface 1'
}

@test "a recording of a later format is refused" {
	unpacked | LC_ALL=C sed 's/sp-record 1/sp-record 9/' >later.data
	refuses 'was written by a later sp-record' sp-decode later.data
}

@test "under --sched and --report-sample it is read as perf's, with its own names" {
	contains "$(sp-decode --sched "$STUTTER/recording/perf.data" | sp-aggregate --where sched=running)" find_paths
	sp-decode --report-sample "$STUTTER/recording" >samples
	grep -q 'symbol: find_paths' samples
	run -1 grep -q 'event_type: sp-record' samples
}

@test "a directory of the first release still opens" {
	sp-decode "$FIXTURES/format-1/sp-record" >stream
	same "$(sp-markers -f tsv <stream | columns marker total)" 'frame|5000000'
	contains "$(cat stream)" 'sched: sleeping'
}

@test "sp-decode takes an index as people save it, and names what is wrong with one" {
	mkdir run
	refuses 'run is a directory, and not one from sp-record' sp-decode run
	(cd run && one_frame)
	printf '\xef\xbb\xbf# mine\r\n\r\nrecording:perf.data \r\ntrace: trace.txt' >run/sp-record.txt
	same "$(decoded run/)" "$(decoded run/perf.data --trace run/trace.txt)"
	same "$(sp-decode run run | grep -c '^meta_info')" 2
	same "$(decoded --report-sample run)" "$(decoded --report-sample run/perf.data)"
	refuses 'does not fit' sp-decode run --trace-offset 1s
	echo 'tracer: x' >run/sp-record.txt
	refuses 'run/sp-record.txt:1: expected recording:' sp-decode run
	echo 'sched: true' >run/sp-record.txt
	refuses 'names no recording' sp-decode run
}
