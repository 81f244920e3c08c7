#!/usr/bin/env bats
# perf.data against other people's recordings, and against the installed perf.
load ../helpers/common
load ../helpers/decode
load ../helpers/perf-data

# agrees REFERENCE ARGUMENT...
agrees() {
	sp-decode --report-sample "${@:2}" 2>/dev/null | "$CORPUS/corpus/same-samples" "$1" -
}

same_as_perf_script() {
	python3 "$ROOT/tests/conformance/same_as_perf_script.py" "$@"
}

@test "--report-sample agrees with simpleperf on every reference" {
	needs_corpus
	cd "$CORPUS/corpus/simpleperf"
	for reference in *.txt.zst; do
		echo "$reference"
		case $reference in
		*.art-frames.*) options=(--show-art-frames --show-execution-type) ;;
		*.mapped.*) options=(--proguard-mapping-file proguard_mapping.txt) ;;
		*) options=() ;;
		esac
		agrees "$reference" "${options[@]}" "${reference%%.*}.data"
	done
	for name in oncpu offcpu zstd-fp; do
		agrees "$FIXTURES/frameloop/$name.txt.zst" --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/$name.data"
	done
}

@test "the default output has all of simpleperf's samples, in the order of their ends" {
	needs_corpus
	for recording in "$CORPUS"/corpus/simpleperf/*.data; do
		echo "$recording"
		[[ $recording != */perf_etm.data ]] || continue
		sp-decode -o stream "$recording" 2>/dev/null
		fields time <stream | sort >actual
		sp-decode --report-sample "$recording" 2>/dev/null | fields time | sort | cmp - actual
		[ ! -s actual ] || in_order <stream
	done
}

@test "every Linux perf recording has its samples and weight" {
	needs_corpus
	cd "$CORPUS/corpus/linux-perf"
	while read -r file samples weight; do
		actual=$(sp-decode "$file" 2>/dev/null | fields event_count | awk '{ sum += $1 } END { printf "%d %.0f", NR, sum }')
		same "$file $actual" "$file $samples $weight"
	done < <(tail -n +2 totals.tsv)
}

@test "thread names, times, events and leaf files agree with perf script" {
	needs_corpus
	for reference in "$CORPUS"/corpus/linux-perf/*.txt.zst; do
		echo "$reference"
		sp-decode "${reference%.txt.zst}.data" 2>/dev/null | same_as_perf_script leaves <(zstd -dc "$reference")
	done
}

# like_perf_script OUTPUT OPTION...: records frameloop, and compares every stack.
like_perf_script() {
	needs perf
	mkdir frameloop
	install "$FRAMELOOP"/symbols/* frameloop
	local perf=(perf)
	# Given a tracepoint, root's perf mounts tracefs and leaves it, so it gets mounts of its own.
	[[ $* != *sched:* || $EUID != 0 ]] || perf=(unshare --mount perf)
	"${perf[@]}" record -q -N -o probe.data "${@:2}" true || skip "perf may not record this here"
	"${perf[@]}" record -q -N -o "$1" "${@:2}" frameloop/frameloop 20 >stdout
	[[ $1 != - ]] || mv stdout perf.data
	perf script -i perf.data --ns --no-inline -F comm,pid,tid,time,period,event,ip,sym,dso >expected
	sp-decode perf.data | same_as_perf_script stacks expected
}

@test "a frame pointer recording made here agrees with perf script" {
	like_perf_script perf.data -e cpu-clock -F 1000 -g
}

@test "a dwarf recording made here agrees with perf script" {
	like_perf_script perf.data -e cpu-clock -F 1000 --call-graph dwarf
}

@test "a compressed recording made here agrees with perf script" {
	like_perf_script perf.data -e cpu-clock -F 1000 -g -z
}

@test "a pipe recording made here agrees with perf script" {
	like_perf_script - -e cpu-clock -F 1000 -g
}

@test "a group recording made here agrees with perf script" {
	like_perf_script perf.data -e '{cpu-clock,page-faults}:S' -g
}

@test "an off-CPU recording made here agrees with perf script" {
	like_perf_script perf.data -e cpu-clock/freq=1000/ -e sched:sched_switch --switch-events -g
}
