# sp-record on Linux: its directory, its command, and what can go wrong with either.
# shellcheck disable=SC2154,SC2016,SC2317
load ../../helpers/common
load ../../helpers/record

@test "a command that fails is an error, and its recording is kept" {
	refuses 'exited with status 3; the recording is kept' sp-record -- sh -c 'exit 3'
	touch game
	refuses 'cannot find the program game on PATH; put ./ before' sp-record -- game
	sp-decode recording >/dev/null
}

@test "a command that cannot run leaves the earlier recording" {
	sp-record -- true
	cp -r recording before
	echo 'not a program' >game
	refuses 'cannot run ./game: Permission denied; allow it with chmod +x' sp-record -- ./game
	echo '#!/no/shell' >game
	chmod +x game
	refuses 'the interpreter that it names is missing' sp-record -- ./game
	diff -r before recording
}

@test "a crash keeps the frames before it" {
	build_presenter
	check() {
		refuses 'was killed by signal 9; the recording is kept' "${record[@]}" -- ./presenter ten crash
		same "$(presents)" 'glXSwapBuffers surface 1|10'
	}
	in_both_modes check
}

@test "Ctrl-C ends a program that hangs, and the hang is a frame" {
	build_presenter
	check() {
		for hang in hang hang-in-swap; do
			rm -f hanging
			"${record[@]}" -- ./presenter ten hanging "$hang" 3>&- &
			await_file hanging
			sleep 0.5
			kill -INT $!
			wait $!
			same "$(sp-why --all -f tsv recording | columns number verdict | tail -1)" '10|late'
		done
	}
	in_both_modes check
}

@test "Ctrl-C at a terminal, which reaches the command too, does not hide a hang" {
	build_presenter
	check() {
		rm -f hanging
		setsid env --default-signal=INT "${record[@]}" -- ./presenter ten hanging hang 3>&- &
		await_file hanging
		sleep 0.5
		kill -INT -- -$!
		wait $!
		same "$(sp-why --all -f tsv recording | columns number verdict | tail -1)" '10|late'
	}
	in_both_modes check
}

@test "events that a stalled recorder loses are counted, and no time is made up for them" {
	build waits
	prlimit --memlock=0 sp-record --frequency 10000 -- sh -c 'kill -STOP $PPID; ./waits compute doze; kill -CONT $PPID; ./waits compute' 2>messages
	! grep -q 'are refused' messages || skip "perf events are refused here"
	grep -q 'events were lost, since the recorder could not keep up' messages
	sp-decode recording >stream
	grep -q '^  lost_count: [1-9]' stream
	(($(ms sched=running) < 800)) # it ran for 600 ms, and slept for 300 during the loss
	at_least 100 sched=running symbol=compute
}

@test "--duration ends the command" {
	run -0 timeout 60 sp-record --duration 0.2s -- sleep 100
	contains "$output" 'presented no frame through GLX, EGL or Vulkan'
	at_least 50 thread=sleep
}

@test "a full disk keeps what was written, and the earlier recording, and the command goes on" {
	build_presenter
	cut_short() {
		refuses 'cannot write the recording: File too large' \
			prlimit --fsize=30000:unlimited sp-record -- ./presenter ten until-go many many finished
		rm finished
	}
	(sleep 1 && touch go) 3>&- &
	cut_short
	run -0 --separate-stderr presents
	contains "$stderr" 'the recording ends before its program did'
	sp-record -- ./presenter ten
	cut_short
	contains "$stderr" 'the earlier recording in recording is kept'
	same "$(presents)" 'glXSwapBuffers surface 1|10'
	sp-decode recording/unfinished-1 >/dev/null
}

@test "a static program is recorded without frames, and the message says so" {
	build waits -static || skip "there is no static C library"
	check() {
		run -0 "${record[@]}" -- ./waits doze
		contains "$output" './waits is linked statically'
		at_least 150 'sched=sleeping and symbol=doze'
	}
	in_both_modes check
}

@test "a 32-bit program runs without the library, and the message says so" {
	cat >old.s <<'END'
.globl _start
_start: mov $200000000, %ecx
again:  dec %ecx
        jnz again
        mov $1, %eax
        xor %ebx, %ebx
        int $0x80
END
	cc -m32 -nostdlib -static -o old old.s && ./old || skip "32-bit x86 programs do not run here"
	run -0 sp-record -- ./old
	contains "$output" './old is a 32-bit program'
	at_least 10 'sched=running and thread=old'
}

@test "--live gives a recording as it grows" {
	build_presenter
	sp-why --live --budget 2ms -- ./presenter until-go >printed 3>&- &
	timeout 60 sh -c 'until [ -s printed ]; do sleep 0.05; done'
	touch go
	wait $!
	contains "$(presents)" 'glXSwapBuffers surface 1'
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
