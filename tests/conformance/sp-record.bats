#!/usr/bin/env bats
# sp-record with the installed perf, on a program of ours. The machine's trace buffer is kept out of it.
load ../helpers/common

prepare() {
	needs perf
	export TRACEFS_PATH=$PWD/no-tracefs
	cc -O1 -g -o waiter "$FIXTURES/record/waiter.c"
	perf record -e cpu-clock -o allowed.data -- true 2>/dev/null || skip "perf may not record here"
}

# ms PATTERN: the time of the matching samples in ./recording.
ms() {
	sp-decode recording | sp-select "$1" | sp-aggregate --by event -f tsv | columns weight |
		awk '{ printf "%d\n", $1 / 1e6 }'
}

@test "a command's running and waiting time is recorded, and can be read after a rebuild" {
	prepare
	sp-record -- ./waiter 20 2>messages
	rm waiter
	(($(ms 'sched=running and symbol=compute') >= 150))
	(($(ms sched=sleeping) >= 390))
	grep -q 'stacks of waits are left out' messages || (($(ms 'sched=sleeping and symbol=doze') >= 390))
}

@test "with tracepoints, a wait is blamed on the thread that ended it" {
	prepare
	cc -O2 -g -pthread -o hitches "$ROOT/examples/hitches/hitches.c"
	mkdir mounted only-events
	ln -s ../mounted/events only-events/events
	unshare --mount mount -t tracefs nodev mounted || skip "tracefs cannot be mounted privately"
	TRACEFS_PATH=$PWD/only-events unshare --mount sh -c \
		'mount -t tracefs nodev mounted && sp-record -- ./hitches 1 >truth'
	sp-decode recording | sp-blame thread=game | sp-select via=wakeup |
		sp-aggregate --by culprit --top 2 -f tsv >table
	same "$(columns culprit <table | xargs)" 'RenderThread asset loader'
}

@test "--pid records for --duration, and leaves the process running" {
	prepare
	./waiter 2000 3>&- &
	sp-record --pid $! --duration 1s
	kill $!
	(($(ms 'sched=running and symbol=compute') > 0))
}

@test "Ctrl-C stops perf and keeps the data" {
	prepare
	sp-record -- sh -c './waiter 5; touch started; exec ./waiter 2000' 3>&- &
	timeout 60 sh -c 'until [ -e started ]; do sleep 0.05; done'
	kill -INT $!
	wait $!
	(($(ms 'sched=running and symbol=compute') > 0))
}
