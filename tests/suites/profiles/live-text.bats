#!/usr/bin/env bats
# Text that comes slowly through a pipe is decoded as it comes, to the same samples.
load ../../helpers/common
load ../../helpers/decode

# start: runs sp-decode into ./out, on what is written to the descriptor $feed.
start() {
	mkfifo in
	sp-decode <in >out 3>&- &
	decoder=$!
	exec {feed}>in
}

finish() {
	exec {feed}>&-
	wait "$decoder"
}

# appears SYMBOL: waits until it is in ./out.
appears() {
	for _ in {1..400}; do
		! grep -q "symbol: $1\$" out || return 0
		sleep 0.05
	done
	return 1
}

@test "a perf script sample is written before the next one comes" {
	start
	printf 'app 7 1.0: 5 cycles:\n\t10 first (/a)\n\n' | tee text >&$feed
	appears first
	printf 'app 7 2.0: 5 cycles:\n\t10 second (/a)\n\napp 7 3.0: 5 cycles:\n\t10 thi' | tee -a text >&$feed
	appears second
	printf 'rd (/a)\n\t20 main (/a)\n\n' | tee -a text >&$feed
	finish
	sp-decode <text | cmp - out
}

@test "so are samples without stacks, and folded stacks" {
	start
	echo 'app 7 1.0: 5 cycles: 10 first (/a)' >&$feed
	appears first
	finish
	rm in
	start
	echo 'a;b 1' >&$feed
	appears b
	finish
}

@test "waits that first show after writing has begun are still weighed" {
	start
	printf 'app 7 1.0: 5 cycles:\n\t10 first (/a)\n\n' | tee text >&$feed
	appears first
	printf '%b\n' 'app 7 2.0: sched:sched_switch: prev_state=S' '\t30 nap (/a)' '' \
		'app 7 2.1: PERF_RECORD_SWITCH OUT' 'app 7 3.0: PERF_RECORD_SWITCH IN' \
		'app 7 4.0: 5 cpu-clock:' '\t20 work (/a)' '' | tee -a text >&$feed
	appears work
	finish
	same "$(fields symbol event_type event_count state <out)" 'first|cycles|5|-
nap|cpu-clock|1000000000|off-cpu
work|cpu-clock|5|-'
	same "$(fields time event_count <out)" "$(sp-decode text | fields time event_count)"
}
