# sp-record against stand-ins for adb and perf, and sp-decode on what it leaves.
# shellcheck disable=SC2154,SC2016
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/joined

device() {
	export DEVICE=$PWD/device PATH=$PWD/bin:$PATH
	unset ANDROID_SERIAL
	mkdir -p bin device/bin device/tmp
	ln -s "$ROOT/tests/tools/stand-in-adb" bin/adb
	for name in atrace simpleperf pidof id; do
		ln -s "$ROOT/tests/tools/stand-in-adb" device/bin/$name
	done
	printf 'List of devices attached\r\nPHONE1\tdevice\r\n\r\n' >device/devices
	(cd device && one_frame)
}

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

record_app() {
	sp-record --app com.example.game --duration 2.5s "$@"
}

# The stream, without the name of its input.
decoded() {
	sp-decode "$@" | grep -v '^  input: ' || echo "nothing from $*"
}

device_is_tidy() {
	[[ ! -e device/tracing ]]
	same "$(ls device/tmp)" ''
}

# interrupt_when FILE COMMAND...: runs it, and sends it Ctrl-C once the file exists.
interrupt_when() {
	"${@:2}" 3>&- &
	timeout 60 sh -c 'until [ -e "$1" ]; do sleep 0.05; done' sh "$1"
	kill -INT $!
	wait $!
}

@test "an app is recorded into a directory that sp-decode reads whole" {
	device
	run -0 record_app -o 'my run'
	contains "$output" "read it with: sp-decode 'my run'"
	same "$(decoded 'my run')" "$(decoded device/perf.data --trace device/trace.txt)"
	same "$(grep -v '^pidof' device/log | sed "s|$DEVICE/tmp/||")" 'id -u
atrace --async_start -b 14336 -a com.example.game sched gfx view am dalvik
simpleperf record --app com.example.game -f 1000 -e cpu-clock:u --trace-offcpu --call-graph dwarf --clockid monotonic --duration 2.500 -o sp-record.data
atrace --async_stop -z -o sp-record.atrace'
	device_is_tidy
}

@test "the options reach the device, and root samples the kernel" {
	device
	touch device/root
	run -0 record_app --frequency 4000 --call-graph fp --categories input,nonsense
	contains "$output" 'unknown tracing category "nonsense"'
	contains "$(cat device/log)" 'sched input nonsense'
	contains "$(cat device/log)" '-f 4000 -e cpu-clock --trace-offcpu --call-graph fp'
}

@test "--dry-run runs nothing, and its commands make the same files" {
	device
	record_app --dry-run --serial PHONE1 -o "it's \$(here)" >script
	[[ ! -e device/log && ! -e "it's \$(here)" ]]
	mkdir "it's \$(here)"
	sh -e script
	record_app -o real
	diff -r -x sp-record.txt real "it's \$(here)"
}

@test "names stay text" {
	device
	refuses "is not a package's name" sp-record --app 'a;touch x' --duration 1s
	refuses 'is not a list' record_app --categories 'gfx;touch x'
	[[ ! -e device/log ]]
	record_app -o '-x; touch y'
	[[ -s './-x; touch y/perf.data' && ! -e y ]]
}

@test "no device, several, and one that is not ready each get a remedy" {
	device
	echo 'List of devices attached' >device/devices
	refuses 'adb finds no device; connect one' record_app
	[[ ! -e recording ]]
	printf 'A\tdevice\nB\tdevice\nC\tunauthorized\nD\tno permissions (missing udev rules?)\n' >>device/devices
	refuses 'there are 4 devices; pass --serial with one of: A, B, C, D' record_app
	refuses 'there is no device E' record_app --serial E
	refuses 'allow USB debugging' record_app --serial C
	refuses 'install udev rules' record_app --serial D
	ANDROID_SERIAL=A record_app --serial B
	same "$(cat device/used)" B
	ANDROID_SERIAL=A record_app
	same "$(cat device/used)" A
}

@test "a missing adb or perf gets a remedy" {
	refuses "install Android's platform tools" env PATH=/nowhere "$BUILD/bin/sp-record" --app a.b --duration 1s
	refuses 'cannot run perf: No such file or directory; install it' env PATH=/nowhere "$BUILD/bin/sp-record" -- /bin/true
}

@test "when simpleperf fails, the remedy is named, tracing stops, and the earlier recording stays" {
	device
	record_app
	fails_with() {
		printf '%s\n' "$1" "$2" >device/simpleperf-error
		refuses "$3" record_app
		device_is_tidy
		sp-decode recording >/dev/null
	}
	fails_with 1 "simpleperf E: Package com.example.game doesn't exist or isn't debuggable/profileable." '<profileable android:shell="true"/>'
	fails_with 1 'Try using `adb shell setprop security.perf_harden 0` to allow profiling.' 'simpleperf lacks a permission'
	fails_with 127 '/system/bin/sh: simpleperf: not found' 'the device has no simpleperf'
	fails_with 1 'simpleperf E: No space left on device' 'simpleperf failed: simpleperf E: No space left'
}

@test "it records what a device allows" {
	device
	touch device/no-offcpu
	run -0 record_app
	contains "$output" 'the stacks of waits are left out'
	contains "$(cat recording/sp-record.txt)" 'trace: trace.atrace'
	touch device/atrace-error
	run -0 record_app
	contains "$output" 'wakers and markers are left out: error opening tracing_on'
	same "$(ls recording)" $'perf.data\nsp-record.txt'
	same "$(decoded recording)" "$(decoded device/perf.data)"
}

@test "files that cannot be fetched stay on the device" {
	device
	touch device/pull-error
	refuses '`adb pull` may still get /data/local/tmp/sp-record.data' record_app
	[[ -s device/tmp/sp-record.data ]]
}

@test "Ctrl-C stops the device's recorders and keeps the data" {
	device
	touch device/endless
	interrupt_when device/recording sp-record --app com.example.game --duration 60s
	same "$(decoded recording)" "$(decoded device/perf.data --trace device/trace.txt)"
	device_is_tidy
}

@test "Ctrl-C ends the wait for an app that does not start" {
	device
	touch device/endless device/stopped
	run -2 interrupt_when device/recording sp-record --app com.example.game --duration 60s
	contains "$output" 'waiting for com.example.game; start it'
	contains "$output" 'did not start, so nothing was recorded'
	device_is_tidy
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

@test "sp-decode finds the binaries that --symdir noted, from anywhere" {
	device
	cp "$FRAMELOOP/offcpu.data" device/perf.data
	touch device/atrace-error
	cp -r "$FRAMELOOP/symbols" symbols
	record_app --symdir symbols
	mv recording moved
	cd moved
	sp-decode -c . | cmp - <(sp-decode -c --symdir ../symbols ./perf.data)
	rm -r ../symbols
	contains "$(sp-decode . 2>&1 >/dev/null)" 'the binaries are no longer in'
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
