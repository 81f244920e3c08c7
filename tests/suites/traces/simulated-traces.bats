# A random scheduler's trace, in every format, decodes to what the scheduler did.
load ../../helpers/common
load ../../helpers/traces

FORMATS=(ftrace trace-cmd perfetto perfetto-full)

# decodes_to_truth OPTION...: of simulate-trace. It leaves the lines in `decoded`.
decodes_to_truth() {
	echo "simulate-trace $*"
	simulate-trace "$@" --truth truth >simulated
	sp-decode --text simulated 2>warnings | as_truth >decoded
	same "$(cat warnings)" ''
	diff <(sort truth) <(sort decoded) | head -n 20
}

@test "intervals, wakers, markers and counters are the simulated ones, and tile each thread's time" {
	for format in "${FORMATS[@]}"; do
		for seed in 1 2 3 4 5 6; do
			decodes_to_truth --format "$format" --seed $seed --threads $((seed * seed)) \
				--cpus $((1 + seed % 4)) --events 3000
			check_tiling <decoded
		done
	done
}

@test "the same holds when threads end and their tids are used again" {
	for format in "${FORMATS[@]}"; do
		for seed in 7 8 9; do
			decodes_to_truth --format "$format" --seed $seed --exits
			grep -qa 'child 2' simulated
		done
	done
}

@test "the simulation has every state, both kinds of waker, and nested markers" {
	simulate-trace --truth truth >/dev/null
	same "$(grep ^interval truth | cut -f 5 | sort -u | xargs)" \
		'runnable running sleeping stopped uninterruptible'
	grep -qP '\t\[interrupt\]\t' truth
	grep -qP '\tsleeping\t-\t10[0-9]\tframe [0-9]+;[^;]*;' truth
	same "$(cut -f 1 truth | sort -u | xargs)" 'async counter interval marker'
}

@test "the check of tiling sees a missing piece" {
	simulate-trace --truth truth >/dev/null
	check_tiling <truth
	run -1 check_tiling < <(grep ^interval truth | sed 100d)
}
