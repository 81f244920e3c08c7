# The preload library: what it marks, and that it leaves programs as they are.
# shellcheck disable=SC2154,SC2016,SC2317
load ../../helpers/common
load ../../helpers/record

@test "presents are marked whether they are linked, or found by dlsym or GetProcAddress" {
	build_presenter
	sp-record -- ./presenter ten proc-address ten egl >printed
	same "$(presents)" $'eglSwapBuffers surface 2|1\nglXSwapBuffers surface 1|20'
	same "$(cat printed)" 62
	build_presenter -DLINKED ./libfake-gl.so
	sp-record -- ./presenter ten
	same "$(presents)" 'glXSwapBuffers surface 1|10'
}

@test "a plugin that is linked with GL presents, though GL is not global" {
	build_presenter -DLINKED ./libfake-gl.so -shared -fPIC
	sp-record -- python3 -c 'import ctypes
ctypes.CDLL("./presenter").main(2, (ctypes.c_char_p * 2)(b"", b"ten"))'
	same "$(presents)" 'glXSwapBuffers surface 1|10'
}

@test "threads, windows, forks, execs and launchers each keep their frames" {
	build_presenter
	check() {
		"${record[@]}" -- sh -c './presenter threads; exec env ./presenter fork'
		same "$(sp-decode recording | sp-frames --list -f tsv | columns process frames | sort | xargs)" \
			'presenter|3 presenter|4 presenter|5 presenter|7'
	}
	in_both_modes check
}

@test "a program that outlives its launcher is recorded to its end" {
	build_presenter
	sp-record -- sh -c '(sleep 0.3; ./presenter ten) &'
	same "$(presents)" 'glXSwapBuffers surface 1|10'
}

@test "another preload that hooks dlsym sees each present too, before ours or after it" {
	build_presenter
	build overlay -shared -fPIC
	for order in '$LD_PRELOAD:./overlay' './overlay:$LD_PRELOAD'; do
		run -0 --separate-stderr sp-record -- sh -c "LD_PRELOAD=$order exec ./presenter ten"
		same "$output" 'overlay saw 10'
		same "$(presents)" 'glXSwapBuffers surface 1|10'
	done
}

@test "dlsym and dlerror answer as without the library" {
	build_presenter
	same "$(./presenter look-up)" 'global 0 error 1 found 1 error 0 missing 1 next 1'
	same "$(sp-record -- ./presenter look-up)" "$(./presenter look-up)"
}

@test "a program under AddressSanitizer, whose runtime wants to be first, still runs" {
	build_presenter -fsanitize=address || skip "there is no AddressSanitizer"
	sp-record -- ./presenter ten threads
	same "$(presents)" $'glXSwapBuffers surface 1|15\nglXSwapBuffers surface 2|7'
}

@test "debug groups become markers" {
	build_presenter
	sp-record -- ./presenter groups
	same "$(sp-decode recording | sp-markers -f tsv | columns marker count | sort | xargs)" 'shadows|1 trees|1'
	at_least 1 symbol=trees symbol=shadows
}

@test "what a program writes to trace_marker is kept, on the clock of its presents" {
	[[ ! -w /sys/kernel/debug/tracing/trace_marker ]] || skip "it would write to the machine's trace"
	build_presenter
	sp-record -- ./presenter markers
	same "$(sp-decode recording | sp-markers -f tsv | columns marker count | sort | xargs)" \
		'glXSwapBuffers surface 1|1 physics|1 update|1'
	sp-decode recording | sp-select symbol=update | sp-select 'symbol~^glXSwap' | grep -c '^sample'
}

@test "the command's output, input, descriptors and signals are its own" {
	script='cat; ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -n; echo oops >&2'
	check() {
		run -0 --separate-stderr "${record[@]}" -- sh -c "$script" <<<typed
		same "$output" "$(env --default-signal=PIPE,XFSZ sh -c "$script" <<<typed 2>/dev/null)"
		contains "$stderr" oops
	}
	in_both_modes check
}

@test "the timer that stands in for perf events interrupts no call, and gives its signal back" {
	build waits
	build refuse-perf
	run -0 --separate-stderr ./refuse-perf sp-record -- ./waits interruptions reset-signals compute
	same "$output" '0 interruptions'
	at_least 100 'sched=running and symbol=count_interruptions'
}

@test "the program runs on after the recorder's death, and what was written can be read" {
	build_presenter
	check() {
		rm -f go finished
		"${record[@]}" -- ./presenter until-go many finished 3>&- &
		timeout 60 sh -c 'until sp-decode --allow-truncated recording/unfinished-1 2>&1 | grep -q surface; do sleep 0.2; done'
		kill -KILL $!
		touch go
		await_file finished
		refuses 'sp-record was killed or is still running' sp-decode recording/unfinished-1
	}
	in_both_modes check
}

@test "the library is found where the path has blanks and colons" {
	build_presenter
	mkdir -p 'a b:c/bin' 'a b:c/lib'
	cp "$BUILD/bin/sp-record" 'a b:c/bin'
	run -0 'a b:c/bin/sp-record' -- ./presenter ten
	contains "$output" 'is missing, so frames and markers are left out'
	cp -r "$BUILD/lib/samplepipe" 'a b:c/lib'
	'a b:c/bin/sp-record' -- ./presenter ten
	same "$(presents)" 'glXSwapBuffers surface 1|10'
}

@test "very short frames get fewer samples of a longer period, and a stall gets them all" {
	build_presenter
	run -0 --separate-stderr sp-record -- ./presenter fast stall
	[[ $stderr != *'perf events are refused'* ]] || skip 'perf events are refused'
	# How many samples have this period, in ms.
	samples() {
		python3 "$ROOT/tests/helpers/unpack_recording.py" recording/perf.data |
			python3 -c 'import struct, sys
data, at, count = sys.stdin.buffer.read() + bytes(8), 16, 0
while at < len(data) - 8:
    kind, size, event = struct.unpack_from("<I2xHQ", data, at)
    count += kind == 9 and event == 1 and struct.unpack_from("<Q", data, at + 48)[0] == int(sys.argv[1]) * 10**6
    at += size
print(count)' "$1"
	}
	(($(samples 8) > 0 && $(samples 1) >= 200))
	at_least 850 state=on-cpu 'has spin'
	sp-record --frequency 1000 -- ./presenter fast
	same "$(samples 8)" 0
}
