# sp-blame: a wait becomes the time of whoever held the thread up.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

# game sleeps until render wakes it; render is preempted by audio for a while, and sleeps on a timer.
relay() {
	trace '0 0 idle/0 switch R game/1' '0 1 idle/0 switch R render/2' '0 0 game/1 mark B|1|frame' \
		'0 1 render/2 mark B|1|draw' '10 0 game/1 switch S idle/0' '20 1 render/2 irq-wake audio/3' \
		'20 1 render/2 switch R audio/3' '50 1 audio/3 switch S render/2' \
		'60 1 render/2 switch S idle/0' '100 1 idle/0 irq-wake render/2' \
		'100 1 idle/0 switch R render/2' '105 1 render/2 wake game/1' '107 0 idle/0 switch R game/1' \
		'110 0 game/1 mark E|1' '110 1 render/2 mark E|1' | sp-decode
}

# line_of_waits N: thread i waits for thread i + 1, and thread N runs, for 1 ms.
line_of_waits() {
	local i events=('0 0 idle/0 switch R t1/1')
	for ((i = 1; i < $1; i++)); do
		events+=("0 0 t$i/$i switch S t$((i + 1))/$((i + 1))")
	done
	for ((i = $1; i > 1; i--)); do
		events+=("1000 0 t$i/$i wake t$((i - 1))/$((i - 1))" "1000 0 t$i/$i switch S t$((i - 1))/$((i - 1))")
	done
	trace "${events[@]}" | sp-decode
}

@test "every sample has the lines culprit and culprit_tid, even when they are unknown" {
	relay | sed '/thread_name: audio/s/audio/-/' | sp-blame --text thread=game >paths
	grep -qx '  culprit: -' paths
	same "$(grep -c '^  culprit: ' paths) $(grep -c '^  culprit_tid: ' paths)" \
		"$(grep -c '^sample:' paths) $(grep -c '^sample:' paths)"
}

@test "each kind of time goes to its culprit, who lends it a state and a CPU" {
	same "$(relay | sp-blame thread=game |
		sp-aggregate --by thread,culprit,culprit_tid,via,sched,state -f tsv |
		columns thread culprit culprit_tid via sched state weight)" \
		'game|render|2|wakeup|sleeping|off-cpu|40000
game|audio|3|preemption|running|on-cpu|30000
game|render|2|wakeup|running|on-cpu|25000
game|game|1|self|running|on-cpu|13000
game|game|1|self|runnable|off-cpu|2000'
	same "$(relay | sp-blame tid=1 | sp-aggregate --where culprit=audio --by cpu -f tsv | columns cpu)" 1
}

@test "the stack is the waiter's, a joint and the culprit's, down the chain" {
	same "$(relay | sp-blame thread=game | sp-export --format folded | sed 's/^game;//' | sort)" \
		'frame 13000
frame;[off-cpu] 2000
frame;waits for render;draw 25000
frame;waits for render;draw;[off-cpu] 40000
frame;waits for render;draw;preempted by audio 30000'
	same "$(relay | sp-blame tid=1 | sp-aggregate --where culprit=audio --by file -f tsv | columns file)" '[blame]'
}

@test "the waiter keeps its labels and markers, and other threads are dropped" {
	printf '%%label side\nfront: thread=game\nback: thread=render\n' >rules
	relay | sp-classify rules | sp-blame thread=game >blamed
	same "$(sp-aggregate --by side,tid -f tsv blamed | columns side tid weight | grep -v '|0$')" 'front|1|110000'
	same "$(sp-markers -f tsv blamed | columns marker total)" 'frame|110000'
}

@test "classifying before it, and not after, gets a note" {
	relay | sp-classify --label layer -r 'drawing: draw' >early
	run -0 --separate-stderr sp-blame thread=game early
	contains "$stderr" "the label 'layer' tells what the waiter was doing"
	relay >stream
	run -0 --separate-stderr sp blame thread=game stream 'then' classify -r 'drawing: draw'
	same "$stderr" ''
}

@test "-F takes the waiter's name literally" {
	trace '0 0 idle/0 switch R a+b/1' '5 0 a+b/1 switch S idle/0' | sp-decode >stream
	same "$(sp-blame -F 'thread~a+b' stream 2>/dev/null | sp-aggregate --by culprit -f tsv | columns culprit weight)" 'a+b|5000'
}

@test "on simulated schedules it keeps each total, and agrees with a quadratic version" {
	needs python3
	for seed in 1 2 3 4 5 6 7 8; do
		simulate-trace --seed $seed --threads $((2 + 2 * seed)) --cpus $((1 + seed % 3)) --events 700 \
			--truth truth | sp-decode -c >stream
		sp-blame 'event=trace-clock' stream >blamed
		same "$(sp-aggregate --by tid -f tsv blamed | columns tid weight)" \
			"$(sp-aggregate --by tid -f tsv stream | columns tid weight)"
		sp-aggregate --by tid,culprit_tid,via,sched -f tsv blamed |
			columns tid culprit_tid via sched weight | sort >found
		same "$(cat found)" "$(python3 "$ROOT/tests/helpers/blame.py" <truth | sort)"
		grep -q '|preemption|' found
		grep -q '|wakeup|' found
	done
}

@test "a waiter's time still tiles, and is the same alone as among others" {
	simulate-trace --threads 9 --cpus 2 --events 3000 | sp-decode -c >stream
	tid=$(sp-aggregate --by tid -f tsv stream | columns tid | sed -n 2p)
	sp-blame --text "tid=$tid" stream | as_truth | grep ^interval >alone
	check_tiling <alone
	same "$(sp-blame event=trace-clock stream | sp-select --text "tid=$tid" | as_truth | grep ^interval)" "$(cat alone)"
}

@test "a table right after it, for which it makes less, equals that of a stored path" {
	simulate-trace --threads 9 --cpus 2 --events 3000 | sp-decode -c >stream
	sp-blame thread~. stream >blamed
	for keys in symbol culprit tid,culprit_tid,via,sched,cpu kind,state,preempted marker,waker,culprit_pid main,waits_on via,kind,file; do
		sp-aggregate --by $keys blamed >expected
		sp blame thread~. stream 'then' aggregate --by $keys | cmp - expected
		{ sleep 0.1 && cat stream; } | sp-blame thread~. | sp-aggregate --by $keys | cmp - expected
	done
}

@test "slices from another process's markers get a warning" {
	trace '0 0 idle/0 switch R game/1' '0 1 idle/0 switch R other/2' '1 0 game/1 mark B|1|idle' \
		'1 1 other/2 mark B|2|frame' '9 1 other/2 mark E|2' '12 0 game/1 mark E|1' |
		sed '/other-2/s/( *1)/(      2)/' | sp-decode | sp-window --during frame >stream
	run -0 --separate-stderr sp-blame tid=1 stream
	contains "$stderr" 'the slices are markers of process 2, but the waiter is in process 1'
	run -0 --separate-stderr sp-blame tid=2 stream
	[[ $stderr != *slices* ]]
}

@test "a chain of 100 hops is followed, and a longer one is cut with a warning and keeps its time" {
	line_of_waits 101 | sp-blame tid=1 2>warnings | sp-aggregate --by culprit -f tsv >table
	same "$(columns culprit weight <table)$(cat warnings)" 't101|1000000'
	line_of_waits 102 | sp-blame tid=1 2>warnings | sp-aggregate --by culprit,sched -f tsv >table
	same "$(columns culprit sched weight <table)" 't101|sleeping|1000000'
	contains "$(cat warnings)" 'for 1.00 ms the chain of waits passes the limit of 100 hops'
}

@test "time whose waker was selected away stays with the waiter, with a warning" {
	relay | sp-select thread=game | sp-blame thread=game 2>warnings | sp-aggregate --by via -f tsv >table
	same "$(columns via weight <table)" 'self|110000'
	contains "$(cat warnings)" 'put any sp-select after sp-blame'
	contains "$(cat warnings)" 'a trace knows a thread only from its first switch or wakeup'
}

@test "a trace without wakers, or without a scheduler, says what to record" {
	trace '0 0 idle/0 switch R a/1' '5 0 a/1 switch S idle/0' '9 0 idle/0 switch R a/1' | sp-decode >stream
	run -0 --separate-stderr sp-blame tid=1 stream
	contains "$stderr" 'record sched_waking'
	trace '0 0 a/1 mark B|1|frame' '5 0 a/1 mark E|1' | sp-decode >stream
	run -0 --separate-stderr sp-blame tid=1 stream
	contains "$stderr" 'record it with the sched category'
}

@test "each segment is blamed by itself" {
	relay >one
	same "$(sp-blame thread=game one one | sp-aggregate --by culprit -f tsv | columns culprit weight)" \
		'render|130000
audio|60000
game|30000'
}

@test "input that cannot be blamed says what to run instead" {
	stream '1 5 game f' >profile
	refuses 'sp-decode RECORDING --trace TRACE' sp-blame thread=game profile
	relay >traced
	refuses "'thread=gmae' matches no thread; sp-aggregate --by thread,tid lists them" sp-blame thread=gmae traced
	sp-blame thread=game traced >blamed
	refuses 'blamed already' sp-blame thread=game blamed
}
