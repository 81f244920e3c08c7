# sp-record on Linux, and sp-decode on what it leaves.
# shellcheck disable=SC2154,SC2016
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/joined
load ../../helpers/record

machine() {
	export MACHINE=$PWD/machine TRACEFS_PATH=$PWD/tracefs PATH=$PWD/bin:$PATH
	mkdir -p bin machine
	ln -s "$ROOT/tests/tools/stand-in-perf" bin/perf
	(cd machine && one_frame)
}

tracefs() {
	mkdir -p tracefs/events
	echo 1 >tracefs/tracing_on
	echo nop >tracefs/current_tracer
	echo 0 >tracefs/events/enable
	echo '[local] global mono mono_raw boot' >tracefs/trace_clock
	echo 'old-10 [003] .... 5.000000: tracing_mark_write: I|10|stale' >tracefs/trace_pipe
}

@test "perf gets no tracepoint unless tracefs is mounted" {
	machine
	run -0 sp-record -- sh -c 'echo "$1" >>ran' sh 'a  b;'
	contains "$output" 'tracefs is not mounted, so wakers and markers are left out; as root, run `mount'
	same "$(cat ran)" 'a  b;'
	run -1 grep sched: machine/log
	same "$(decoded recording)" "$(decoded --sched machine/perf.data)"
}

@test "with tracefs it records tracepoints and markers on one clock, and writes nothing there" {
	machine
	tracefs
	run -0 sp-record -- sh -c 'grep mark_write machine/trace.txt >>tracefs/trace_pipe; cp -r tracefs before'
	[[ $output != *warning* ]]
	diff -r before tracefs
	contains "$(tail -1 machine/log)" '-e sched:sched_switch -e sched:sched_waking/'
	run -1 grep -e ' -k ' machine/log
	same "$(sp-decode recording | sp-markers -f tsv | columns marker total)" 'frame|5000000'

	echo 'local global mono [mono_raw] boot' >tracefs/trace_clock
	sp-record -- true
	contains "$(tail -1 machine/log)" '-k monotonic_raw'
	same "$(ls recording)" $'perf.data\nsp-record.txt'
}

@test "the markers of other programs do not spoil a recording" {
	machine
	tracefs
	sp-record -- sh -c 'echo "x-77 [000] .... 100.001000: tracing_mark_write: I|77|x" >>tracefs/trace_pipe'
	run -0 --separate-stderr sp-decode recording
	contains "$stderr" 'none of its markers is of a recorded process'
	same "$(decoded recording)" "$(decoded --sched machine/perf.data)"
}

@test "a tracefs that is off, busy or on another clock is left alone" {
	machine
	for case in 'tracing_on 0 write 1 to' 'events/enable X another tracer' 'trace_clock [boot] write mono to'; do
		read -r file value remedy <<<"$case"
		tracefs
		echo "$value" >"tracefs/$file"
		run -0 sp-record -- true
		contains "$output" "$remedy"
	done
}

@test "a missing permission is named, and the rest is recorded" {
	machine
	tracefs
	PARANOID=1 run -0 sp-record -- true
	contains "$output" 'so wakers are left out; run as root, or have root run `sysctl kernel.perf_event_paranoid=-1`'
	contains "$(tail -1 machine/log)" context-switches
	PARANOID=2 run -0 sp-record -- true
	contains "$output" 'kernel frames and the stacks of waits are left out'
	contains "$(tail -1 machine/log)" '-e cpu-clock/freq=1000/u --call-graph'
	PARANOID=3 refuses 'nothing can be recorded; run as root, or have root run `sysctl kernel.perf_event_paranoid=2`' sp-record -- true
	sp-decode recording >/dev/null
}

@test "a command that fails is an error, and its recording is kept" {
	machine
	refuses 'exited with status 3; the recording is kept' sp-record -- sh -c 'exit 3'
	touch game
	refuses 'cannot find the program game on PATH; put ./ before' sp-record -- game
	sp-decode recording >/dev/null
}

@test "other people's files are not replaced" {
	machine
	mkdir mine
	echo precious >mine/perf.data
	refuses 'mine/perf.data is not from a finished sp-record' sp-record -o mine -- true
	refuses 'is a file; -o takes a directory' sp-record -o mine/perf.data -- true
	same "$(cat mine/perf.data)" precious
}

@test "requests that cannot work are refused" {
	refuses 'name what to record' sp-record
	refuses 'name only one thing' sp-record --pid 1 --app a.b
	refuses '--app needs --duration' sp-record --app a.b
	refuses 'need --app' sp-record --serial A -- true
	refuses 'at least 1ms' sp-record --duration 0s -- true
	refuses 'there is no process 99999999' sp-record --pid 99999999
	refuses '--symdir absent: no such file' sp-record --symdir absent -- true
	refuses 'record is not a stage' sp decode x 'then' record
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
