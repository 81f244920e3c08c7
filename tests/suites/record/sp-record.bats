# sp-record on Linux, and sp-decode on what it leaves.
# shellcheck disable=SC2154,SC2016
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/joined
load ../../helpers/record

@test "a command that fails is an error, and its recording is kept" {
	refuses 'exited with status 3; the recording is kept' sp-record -- sh -c 'exit 3'
	touch game
	refuses 'cannot find the program game on PATH; put ./ before' sp-record -- game
	sp-decode recording >/dev/null
}

@test "other people's files are not replaced" {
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
