# What sp-record learns of running and waiting threads, with perf events and without. Each wait
# lasts 300 ms, of which a busy machine may hide a part.
# shellcheck disable=SC2154,SC2016,SC2317
load ../../helpers/common
load ../../helpers/record

@test "running time has stacks, and page faults are told from code" {
	build waits
	check() {
		"${record[@]}" -- ./waits compute fault
		at_least 200 'sched=running and symbol=compute' symbol=main
		at_least 100 'sched=running and symbol=touch_pages' 'symbol~page_fault'
		(($(ms symbol=compute 'symbol~page_fault') < 30))
	}
	in_both_modes check
}

@test "a wait has its stack, its system call and its socket's peer" {
	build waits
	check() {
		"${record[@]}" -- ./waits doze socket
		at_least 150 'sched=sleeping and symbol=doze' symbol=main 'symbol~^sys_.*nanosleep'
		at_least 150 'symbol=await_server and waits_on~"^socket:server.socket .waits.$"'
	}
	in_both_modes check
}

@test "a lock's owner is named, and so is whoever signals a wait" {
	build waits
	check() {
		"${record[@]}" -- ./waits mutex rwlock condition semaphore futex
		at_least 100 'symbol=take_mutex and owner=locker and waker=locker'
		at_least 100 'symbol=take_rwlock and owner=writer'
		at_least 100 'symbol=await_condition and waker=signaller and not inferred~waker'
		at_least 100 'symbol=await_semaphore and waker=poster and not inferred~waker'
		at_least 100 'symbol=await_futex and waker=waker and not inferred~waker'
	}
	in_both_modes check
}

@test "a wait under frame pointers, which a snapshot lacks, still reaches main" {
	build waits -fno-omit-frame-pointer
	sp-record -- ./waits doze mutex
	at_least 150 symbol=doze symbol=obey 'symbol=main and inferred~stack'
	at_least 100 symbol=take_mutex symbol=obey symbol=main
}

@test "waiting for a core is not sleep" {
	needs taskset
	build waits
	core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	check() {
		"${record[@]}" -- taskset -c "$core" sh -c './waits compute & ./waits compute; wait'
		at_least 300 'sched=runnable and thread=waits'
		(($(ms 'sched=sleeping and thread=waits') < 150))
	}
	in_both_modes check
}

@test "the recording reads after a rebuild, and holds no stack memory or environment" {
	build waits
	SECRET=swordfish-in-the-environment sp-record -- ./waits compute doze swordfish-as-an-argument
	build waits -O0 -Dcompute=other -Ddoze=another
	at_least 200 'sched=running and symbol=compute'
	at_least 150 'sched=sleeping and symbol=doze'
	same "$(stat -c %a recording/perf.data)" 600
	python3 "$ROOT/tests/helpers/unpack_recording.py" recording/perf.data >unpacked
	grep -q compute unpacked
	run -1 grep swordfish unpacked recording/perf.data recording/sp-record.txt
}

@test "a program that is rebuilt while it is recorded has the names of each build" {
	build waits -Dcompute=first_build
	mv waits one
	build waits -O0 -Dcompute=second_build
	check() {
		cp one game
		"${record[@]}" -- sh -c './game compute doze; cp waits next; mv next game; ./game compute doze'
		at_least 200 'sched=running and symbol=first_build'
		at_least 200 'sched=running and symbol=second_build'
	}
	in_both_modes check
}

@test "--pid records for --duration, says what starting the program would add, and leaves it running" {
	build waits
	check() {
		# shellcheck disable=SC2046
		./waits $(yes doze | head -200) 3>&- &
		until [[ $(cat /proc/$!/comm) == waits ]]; do sleep 0.01; done
		run -0 "${record[@]}" --pid $! --duration 0.7s
		kill $!
		contains "$output" 'they need a program that sp-record starts'
		at_least 300 'sched=sleeping and process=waits'
		[[ $output == *'hides where'* ]] || at_least 200 symbol=doze symbol=main
	}
	in_both_modes check
}

@test "without perf events, one line says what permission would add" {
	build refuse-perf
	run -0 ./refuse-perf sp-record -- true
	contains "${lines[0]}" 'perf events are refused (Permission denied), so times are estimates'
	contains "${lines[0]}" 'kernel.perf_event_paranoid=2'
	contains "$(sp-decode --info recording)" 'sp-record, without perf events'
}

@test "the warning about a stripped program does not depend on what the report reads" {
	build waits -s
	sp-record -- ./waits compute doze
	sp-decode recording 2>expected >/dev/null
	contains "$(cat expected)" 'waits: unnamed frames'
	for report in markers 'aggregate --by=thread,sched' aggregate; do
		# shellcheck disable=SC2086
		sp decode recording 'then' $report 2>&1 >/dev/null | grep ^sp-decode | diff expected -
	done
}
