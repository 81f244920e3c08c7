# What a trace's intervals say beyond their state: process, binder calls, locks, disks and cores.
load ../../helpers/common
load ../../helpers/traces

# time_by KEYS [PATTERN]: "KEY|...|MICROSECONDS" for thread 2 of the trace on standard input.
time_by() {
	sp-decode | sp-aggregate --where "tid=2${2:+ and $2}" --by "$1" --sort key -f tsv |
		columns "${1//,/ }" weight | sed 's/000$//'
}

# call ID PID TID [REPLY [FLAGS]]
call() {
	echo "binder_transaction: transaction=$1 dest_node=1 dest_proc=$2 dest_thread=$3 reply=${4:-0} flags=0x${5:-10} code=0x1"
}

got() { echo "binder_transaction_received: transaction=$1"; }

# frequency MICROSECONDS KHZ CPU...
frequency() {
	local cpu
	for cpu in "${@:3}"; do
		echo "$1 3 gov/9 cpu_frequency: state=$2 cpu_id=$cpu"
	done
}

@test "the process is named by its main thread, or in full by systrace's dump" {
	trace '0 0 main/1 switch S a/2' '5 0 a/2 mark B|1|x' '6 0 a/2 mark C|1|n|3' '7 0 a/2 mark E' \
		'10 0 a/2 switch S idle/0' >text
	same "$(time_by process <text)" 'main|10'
	for heading in 'USER PID PPID VSZ RSS WCHAN PC S NAME COMM' 'USER PID PPID VSIZE RSS WCHAN PC NAME'; do
		printf '%s\n' '<!DOCTYPE html>' '<script class="trace-data">' 'PROCESS DUMP' "$heading" \
			'u0 1 0 5 5 poll 0 S com.example.game:render main' '</script>' \
			'<script class="trace-data">' "$(cat text)" '</script>' >page.html
		same "$(time_by process <page.html)" 'com.example.game:render|10'
	done
	same "$(sp-decode page.html | sp-markers --by process -f tsv | columns process)" com.example.game:render
	same "$(sp-decode page.html | sp-markers --counters --by process -f tsv | columns process)" com.example.game:render
}

@test "a wait for a disk has iowait" {
	same "$(trace '0 0 a/2 switch D idle/0' '10 0 idle/0 wake a/2' \
		'10 0 idle/0 sched_blocked_reason: pid=2 iowait=1 caller=1a' '11 0 idle/0 switch R a/2' \
		'12 0 a/2 switch D idle/0' '15 0 idle/0 wake a/2' \
		'15 0 idle/0 sched_blocked_reason: pid=2 iowait=0 caller=msleep+0x1/0x2' |
		time_by iowait sched=uninterruptible)" $'-|3\ntrue|10'
}

@test "a binder call lasts until its reply is received, and adds no samples" {
	trace '0 0 idle/0 switch R a/2' "10 0 a/2 $(call 1 7 0)" '12 0 a/2 switch S idle/0' "20 1 s/8 $(got 1)" \
		"30 1 s/8 $(call 2 1 2 1)" '30 1 s/8 wake a/2' '35 0 idle/0 switch R a/2' "38 0 a/2 $(got 2)" \
		"40 0 a/2 $(call 3 7 0 0 11)" '50 0 a/2 switch S idle/0' >text
	same "$(time_by server_pid,sched <text)" $'-|running|22\n7|runnable|5\n7|running|5\n7|sleeping|18'
	same "$(sp-decode text | sp-aggregate --by sched --sort key -f tsv | columns sched samples)" \
		$'runnable|1\nrunning|2\nsleeping|1'
}

@test "calls nest" {
	same "$(trace '0 0 idle/0 switch R a/2' "10 0 a/2 $(call 1 7 0)" "11 1 s/8 $(got 1)" "12 1 s/8 $(call 2 1 2)" \
		"13 0 a/2 $(got 2)" "20 0 a/2 $(call 3 9 0)" "25 1 t/9 $(call 4 1 2 1)" "26 0 a/2 $(got 4)" \
		"30 0 a/2 $(call 5 7 8 1)" "35 1 s/8 $(call 6 1 2 1)" "40 0 a/2 $(got 6)" '50 0 a/2 switch S idle/0' |
		time_by server_pid)" $'-|20\n7|24\n9|6'
}

@test "a call that fails does not take the rest of its thread's time" {
	same "$(trace '0 0 idle/0 switch R a/2' "10 0 a/2 $(call 1 7 0)" '12 0 a/2 mark B|1|x' "20 0 a/2 $(call 2 7 0)" \
		'23 0 a/2 switch S idle/0' '90 0 idle/0 switch R a/2' '99 0 a/2 switch S idle/0' |
		time_by server_pid)" $'-|94\n7|5'
}

@test "a lock's owner comes from the runtime's markers, whose number is not always a tid" {
	same "$(trace '0 1 idle/0 switch R b/300' '0 1 b/300 mark hi' '0 0 idle/0 switch R a/2' \
		'10 0 a/2 mark B|1|monitor contention with owner pool (x) (14) at void f() waiters=0 blocking from g' \
		'11 0 a/2 mark B|1|Lock contention on a monitor lock (owner tid: 555)' '20 0 a/2 mark E' '20 0 a/2 mark E' \
		'30 0 a/2 mark B|1|monitor contention with owner b (300) waiters=0 blocking from g' '34 0 a/2 mark E' \
		'40 0 a/2 mark B|1|Lock contention on thread list lock (owner tid: 18446744073709551615)' '45 0 a/2 mark E' |
		time_by owner,owner_tid)" $'-|-|31\nb|300|4\npool (x)|-|1\npool (x)|555|9'
}

@test "CPUs whose clocks change together are a cluster, and a new clock cuts running time" {
	mapfile -t clocks < <(frequency 0 500 0 1 && frequency 1 900 2 && frequency 2 1000 3)
	trace '# entries-in-buffer/entries-written: 1/1   #P:4' "${clocks[@]}" '300 1 idle/0 switch R a/2' \
		"$(frequency 310 700 0 1)" '315 1 a/2 switch R idle/0' '320 2 idle/0 switch R a/2' '322 2 a/2 switch R idle/0' \
		'330 3 idle/0 switch R a/2' '333 3 a/2 switch S idle/0' >text
	same "$(time_by core,khz sched=running <text)" $'big|1000|3\nlittle|500|10\nlittle|700|5\nmid|900|2'
	same "$(sp-decode text | sp-aggregate --where sched=running --by tid -f tsv | columns samples)" 3
}

@test "CPUs with a clock each, or one for all, have no size" {
	for clocks in "$(frequency 0 500 0 && frequency 1 600 1)" "$(frequency 0 500 0 1 2 3)"; do
		same "$(trace "$clocks" '300 0 idle/0 switch R a/2' '310 0 a/2 switch S idle/0' | sp-decode |
			grep -E '^  (core|khz):')" '  khz: 500'
	done
}

@test "without flags or interrupt events a waker is inferred, and a note says so once" {
	trace '0 0 a/2 switch S idle/0' '10 1 b/3 wake a/2' '11 0 idle/0 switch R a/2' '12 0 a/2 switch S idle/0' \
		'20 1 b/3 wake a/2' >flags
	same "$(time_by waker,inferred sched=sleeping <<<"$(sed 's/ \.\.\.\. / /' flags)" 2>notes)" 'b|waker|18'
	same "$(grep -c 'wakers are only inferred' notes)" 1
	sed 's/ \.\.\.\. / /; 2i x-9 [002] 1.000000: irq_handler_entry: irq=1 name=x' flags >interrupts
	for text in flags interrupts; do
		sp-decode $text >stream 2>&1
		grep -q 'waker: b' stream
		run -1 grep inferred stream
	done
}
