# sp-record --app against a stand-in for adb, and sp-decode on what it leaves.
# shellcheck disable=SC2154,SC2016
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/joined
load ../../helpers/record

# device [SDK]: by default Android 11.
device() {
	export DEVICE=$PWD/device PATH=$PWD/bin:$PATH
	unset ANDROID_SERIAL
	mkdir -p bin device/{bin,tmp,traces,tracing}
	echo "${1:-30}" >device/sdk
	echo 0 >device/tracing/tracing_on
	echo com.example.game >device/processes
	ln -s "$ROOT/tests/tools/stand-in-adb" bin/adb
	for name in atrace perfetto simpleperf getprop ps id; do
		ln -s "$ROOT/tests/tools/stand-in-adb" device/bin/$name
	done
	printf 'List of devices attached\r\nPHONE1\tdevice\r\n\r\n' >device/devices
	(cd device && one_frame)
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c 'from perfetto import *
at = lambda us: 100 * 10**9 + us * 1000
write(snapshot({BOOTTIME: at(0), MONOTONIC: at(0)}), packet({1: {1: 0, 2: [
    switch(at(0), 0, 0, 10), switch(at(3000), 10, 1, 11), waking(at(5000), 11, 10),
    switch(at(5500), 11, 1, 10), switch(at(7000), 10, 1, 0)]}}))' >device/trace.pftrace
}

record_app() {
	sp-record --app com.example.game --duration 2.5s "$@"
}

device_is_tidy() {
	same "$(cat device/tracing/tracing_on)" 0
	same "$(find device/tmp device/traces -type f)" ''
}

@test "an app is recorded into a directory that sp-decode reads whole" {
	device
	run -0 record_app -o 'my run'
	contains "$output" "read it with: sp-why 'my run'"
	same "$(decoded 'my run')" "$(decoded device/perf.data --trace device/trace.txt)"
	same "$(grep -E '^(atrace --async|simpleperf)' device/log | sed "s|$DEVICE/tmp/||")" \
		'atrace --async_start -b 14336 -a com.example.game,* sched gfx view am dalvik binder_driver aidl input freq
simpleperf record --app com.example.game -f 1000 -e cpu-clock --trace-offcpu --call-graph dwarf --clockid monotonic --duration 2.500 -o sp-record.data
atrace --async_stop -z -o sp-record.atrace'
	device_is_tidy
}

@test "the options reach the device, without a category that it lacks" {
	device
	touch device/root
	run -0 record_app --frequency 4000 --call-graph fp --categories input,nonsense
	contains "$output" "the device has no 'nonsense'"
	grep -q 'sched input$' device/log
	contains "$(cat device/log)" '-f 4000 -e cpu-clock --trace-offcpu --call-graph fp'
}

@test "--dry-run runs nothing, and its commands make the same files" {
	device 34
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
	contains "$output" 'wakers and markers are left out: error writing to buffer_size_kb'
	device_is_tidy
	same "$(ls recording)" $'perf.data\nsp-record.txt'
	same "$(decoded recording)" "$(decoded device/perf.data)"
}

@test "files that cannot be fetched stay on the device" {
	device
	touch device/pull-error
	refuses '`adb pull` may still get /data/local/tmp/sp-record.data' record_app
	rm device/pull-error
	run -0 record_app
	contains "$output" 'the device still has files of an earlier run'
	cmp device/perf.data device/tmp/sp-record.data
	[[ -s device/tmp/sp-record.atrace && ! -e device/tmp/sp-record-2.data ]]
}

@test "Ctrl-C stops the device's recorders and keeps the data" {
	device
	touch device/endless
	echo com.example.game:render >device/processes
	interrupt_when device/recording sp-record --app com.example.game --duration 60s
	same "$(decoded recording)" "$(decoded device/perf.data --trace device/trace.txt)"
	device_is_tidy
}

@test "Ctrl-C ends the wait for an app that does not start" {
	device
	touch device/endless
	echo com.example.gamer >device/processes
	run -2 interrupt_when device/recording sp-record --app com.example.game --duration 60s
	contains "$output" 'waiting for com.example.game; start it'
	contains "$output" 'did not start, so nothing was recorded'
	device_is_tidy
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

@test "a missing adb gets a remedy" {
	refuses "install Android's platform tools" env PATH=/nowhere "$BUILD/bin/sp-record" --app a.b --duration 1s
}

@test "a failed pull leaves the earlier recording" {
	device
	record_app
	cp -r recording before
	touch device/pull-error
	refuses 'cannot fetch the recording' record_app
	diff -r before recording
	echo atrace >device/pull-error
	refuses 'the earlier recording in recording is kept' record_app
	diff -r -x 'unfinished-*' before recording
}

@test "only the files that the earlier recording lists are replaced, and the new ones are private" {
	device
	record_app
	echo mine | tee recording/probe.data recording/probe.data.old >recording/markers.txt
	record_app
	same "$(cat recording/probe.data recording/probe.data.old recording/markers.txt)" $'mine\nmine\nmine'
	same "$(stat -c %a recording/perf.data recording/trace.atrace recording/sp-record.txt)" $'600\n600\n600'
	echo 'recording: other.data' >recording/sp-record.txt
	refuses 'recording/perf.data is not from a finished sp-record' record_app
}

@test "messages that nobody reads do not stop the cleanup" {
	device
	python3 -c 'import os, subprocess, sys
unread, errors = os.pipe()
os.close(unread)
sys.exit(subprocess.call(sys.argv[1:], stderr=errors))' sp-record --app com.example.game --duration 1s
	same "$(decoded recording)" "$(decoded device/perf.data --trace device/trace.txt)"
	device_is_tidy
}

@test "from Android 12 Perfetto takes the trace, with FrameTimeline and the app's other processes" {
	for sdk in 31 33 34; do
		rm -rf bin device
		device $sdk
		record_app
		same "$(ls recording)" $'perf.data\nsp-record.txt\ntrace.pftrace'
		same "$(decoded recording)" "$(decoded device/perf.data --trace device/trace.pftrace)"
		device_is_tidy
		run -1 grep -e --async device/log
		for part in surfaceflinger.frametimeline sched/sched_waking '"binder_driver"' '"com.example.game:*"'; do
			contains "$(cat device/config)" "$part"
		done
		same "$(grep -c irq/softirq_entry device/config || true)" $((sdk < 34))
	done
}

@test "when Perfetto cannot start, atrace does not run either" {
	device 33
	touch device/perfetto-error
	run -0 record_app
	contains "$output" 'Perfetto cannot start, so frames, wakers and markers are left out: Could not connect'
	run -1 grep -e --async device/log
	device_is_tidy
}

@test "atrace leaves a running trace alone" {
	device
	echo 1 >device/tracing/tracing_on
	run -0 record_app
	contains "$output" 'another system trace is running'
	run -1 grep -e --async device/log
	same "$(cat device/tracing/tracing_on)" 1
}

@test "an old atrace is given each of the app's processes, and only categories that it has" {
	device 27
	printf '%s\n' com.example.game{,:render,r} >device/processes
	record_app
	contains "$(cat device/log)" '-a com.example.game,com.example.game:render sched gfx view am dalvik binder_driver input freq'
}

@test "system calls are sampled unless the device refuses" {
	device
	touch device/no-kernel device/no-offcpu
	run -0 record_app
	contains "$output" 'allows no samples in system calls'
	contains "$(grep ^simpleperf device/log | tail -n 1)" '-e cpu-clock:u --call-graph'
}

@test "sp-why --app --duration records the app, explains it, and keeps the directory" {
	device
	echo game >device/processes
	sp-why --app game --duration 2.5s --directory run --marker . --budget 1us -f tsv >table
	contains "$(columns verdict <table)" late
	sp-why --app game --marker . --budget 1us -f tsv run | cmp - table
	device_is_tidy
}
