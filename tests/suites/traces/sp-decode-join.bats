# sp-decode's --trace, --markers, --sched, --join and --trace-offset.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/joined
load ../../helpers/manual

@test "--trace shares running time among the nearest samples, and gives a wait its stack" {
	one_frame
	sp-decode perf.data --trace trace.txt >stream 2>stderr
	same "$(pieces 10 sched waker symbol <stream)" '0|1000|running|-|[not sampled]
1000|500|running|-|a;main;frame
1500|1500|running|-|b;main;frame
3000|2000|sleeping|worker|wait;main;frame
5000|500|runnable|-|wait;main;frame
5500|500|running|-|[not sampled];frame
6000|1000|running|-|a;main'
	same "$(pieces 11 sched symbol <stream | head -1)" '3000|2500|running|c;main'
	same "$(cat stderr)" ''
}

# agrees_with_simulation SEED SHIFT TRACE [OPTION]...: for the schedule in ./truth.
agrees_with_simulation() {
	python3 -B "$ROOT/tests/helpers/simulated_join.py" "$1" "$2" expected <truth >perf.data
	sp-decode perf.data --trace "${@:3}" >stream
	(($(wc -l <expected) > 10))
	same "$(fields thread_id event_count symbol <stream | awk -F '|' '$3 ~ /^[abc](;|$)/ {
		stack = substr($0, length($1 $2) + 3); sum[$1 "|" stack] += $2 }
		END { for (key in sum) print key "|" sum[key] }' | sort)" "$(sort expected)"
	intervals_in_order <stream
	same "$(totals thread_id sched waker_tid marker <stream | sed -E 's/\|[0-9]+(\|[0-9]+)$/\1/')" \
		"$(sp-decode "$3" | totals thread_id sched waker_tid marker | sed -E 's/\|[0-9]+(\|[0-9]+)$/\1/')"
}

@test "on simulated schedules, each moment goes to the nearest sample, and no state's time changes" {
	seed=0
	for format in ftrace trace-cmd perfetto perfetto-full; do
		seed=$((seed + 1))
		simulate-trace --seed $seed --format $format --threads $((3 * seed)) --cpus $seed --events 1500 --truth truth >trace
		agrees_with_simulation $seed 0 trace
	done
	agrees_with_simulation 5 7000000000 trace --trace-offset -7s
}

@test "a chain leaves out of a trace only the fields that its table does not read" {
	for format in ftrace perfetto; do
		simulate-trace --format $format --threads 12 --cpus 3 --events 3000 --exits --truth truth >trace
		PYTHONPATH=$ROOT/tests/helpers python3 -B "$ROOT/tests/helpers/simulated_join.py" 1 0 expected <truth >perf.data
		for input in trace 'perf.data --trace trace' 'perf.data --markers trace'; do
			read -ra decode <<<"$input"
			sp-decode -c "${decode[@]}" >stream
			for table in --by=symbol --inclusive --tree --by=thread,sched --by=tid,file --by=marker --by=cpu; do
				sp-aggregate --top 1000 "$table" stream >piped
				sp decode "${decode[@]}" 'then' aggregate --top 1000 "$table" >chained
				diff piped chained
			done
		done
	done
}

intervals_in_order() {
	fields time event_count | awk -F '|' '{ late += $1 + $2 < end; end = $1 + $2 } END { exit late || !NR }'
}

# shares [OPTION]...: the percent of the running time in each leaf.
shares() {
	sp-decode "$@" perf.data 2>/dev/null | sp-aggregate --where state=on-cpu -f tsv | columns symbol weight |
		awk -F '|' '{ sum[$1] = $2; all += $2 } END { for (leaf in sum) printf "%s %.0f\n", leaf, 100 * sum[leaf] / all }' | sort
}

@test "a sample stands for its thread's running time across waits" {
	# Bursts of 50 µs in a and of 450 µs in b, sampled after each 1.01 ms of running.
	run_of <<-'END'
		records, lines, time, due = [], [], 0, 505
		for length, symbol in [(50, "a"), (450, "b")] * 3030:
		    records.append(switch_record(time))
		    if due < length:
		        records.append(tick(time + due, symbol, period=1_010_000))
		        due += 1010
		    records.append(switch_record(time + length, OUT))
		    lines += [switch(time, 0, "R", 10), switch(time + length, 10, "S", 0)]
		    time, due = time + length + 200, due - length
		write_run(records)
		write_trace("trace.txt", lines)
	END
	same "$(shares)" $'a 10\nb 90'
	same "$(shares --sched)" $'a 10\nb 90'
	same "$(shares --trace trace.txt)" $'a 10\nb 90'
	sp-decode --sched perf.data | intervals_in_order
}

@test "a sample in a short interval stands for others under its markers, whatever their numbers" {
	run_of <<-'END'
		write_run([tick(150, "a", period=100_000)])
		write_trace("trace.txt", [switch(0, 0, "R", 10), mark(100, "B|10|frame 1"), mark(200, "E|10"), mark(300, "B|10|other"),
		                          mark(400, "E|10"), mark(500, "B|10|frame 2"), mark(600, "E|10"), mark(700, "B|10|frame 3"),
		                          switch(1500, 10, "S", 0)])
	END
	same "$(sp-decode perf.data --trace trace.txt 2>/dev/null | pieces 10 symbol | grep -v '|\[not sampled\]$')" '100|100|a;main;frame 1
300|100|[not sampled];other
500|100|a;main;frame 2
700|800|[not sampled];frame 3'
}

@test "a thread that runs for seconds keeps its samples and the stream its order" {
	run_of <<-'END'
		import joined
		joined.ticks = ticks = Event(flags=SWITCHES)  # without CPUs, so that two threads can run
		records = [switch_record(0)]
		for at in range(5000, 4_000_000, 10_000):
		    records += [tick(at, "ab"[at // 2_000_000], event=ticks, period=10_000_000), switch_record(at + 1, tid=11), switch_record(at + 9, OUT, 11)]
		write_run(records + [switch_record(4_000_000, OUT)], [ticks])
	END
	sp-decode --sched perf.data >stream 2>stderr
	intervals_in_order <stream
	same "$(sp-aggregate --where 'tid=10 and state=on-cpu' -f tsv stream | columns symbol weight | sort)" $'a|2000000000\nb|2000000000'
	same "$(cat stderr)" ''
}

@test "--sched writes a piped recording as it arrives" {
	run_of <<-'END'
		records = [each for at in range(0, 5_000_000, 100_000)
		           for each in (switch_record(at), tick(at + 5, "a"), switch_record(at + 10, OUT), record(68, b""))]
		write(pipe([ticks], records))
	END
	mkfifo go
	{
		cat perf.data
		read -r <go
	} | sp-decode --sched | {
		timeout 60 grep -q -m 20 'sched: running' && touch arrived
		echo >go
		cat >/dev/null
	}
	[[ -e arrived ]]
}

@test "--join is --sched where that can be, and changes nothing elsewhere" {
	one_frame
	for options in '' '--markers trace.txt'; do
		# shellcheck disable=SC2086
		sp-decode --sched perf.data $options >expected
		# shellcheck disable=SC2086
		sp-decode --join perf.data $options | cmp - expected
	done
	run_of <<<"write(pipe([plain, switches, wakings], [record(66, pair(len(data := tracing_data() + bytes(-len(tracing_data()) % 8)), 0)) + data,
		record(73, words(1, 2**64 - 1, 0, 0))] + all_cpus))"
	sp-decode --sched perf.data >expected
	sp-decode --join perf.data | cmp - expected

	run_of <<<'write_run([traced_switch(at, 10, SLEEPING, 99) for at in (1, 2, 3)], [plain, switches])'
	mv perf.data outs.data
	run_of <<<'write_run([tick(1200, "a")], [plain])'
	echo 'main;a 1' >folded
	for input in perf.data outs.data trace.txt folded 'perf.data --markers trace.txt' 'perf.data --trace trace.txt'; do
		# shellcheck disable=SC2086
		sp-decode $input >expected 2>&1
		# shellcheck disable=SC2086
		sp-decode --join $input 2>&1 | cmp - expected
	done
}

@test "--join leaves a Perfetto trace without call stacks as it is" {
	simulate-trace --format perfetto --events 500 >trace
	sp-decode trace >expected
	sp-decode --join trace | cmp - expected
}

@test "--join joins each recording of an archive that can be" {
	one_frame
	cp perf.data again.data
	tar cf all.tar again.data trace.txt perf.data
	sp-decode --join again.data trace.txt perf.data | fields thread_id time event_count symbol >expected
	sp-decode --join all.tar | fields thread_id time event_count symbol | sort | cmp - <(sort expected)
	contains "$(cat expected)" 'a;main'
}

@test "--join takes a recording whose program was never switched out" {
	run_of <<<'write_run([tick(0, "a"), tick(1000, "b")])'
	same "$(sp-decode --join perf.data 2>/dev/null | pieces 10 sched symbol)" '0|1000|running|a;main'
}

@test "a trace that must wait in TMPDIR gives the same times and markers" {
	needs_full_dictionary
	simulate-trace --events 400000 --truth truth >trace
	head -2000 truth | python3 -B "$ROOT/tests/helpers/simulated_join.py" 1 0 expected >perf.data
	TMPDIR=$PWD/absent refuses TMPDIR sp-decode -c perf.data --trace trace
	sp-decode -c perf.data --trace trace >joined
	sp-decode -c trace >alone
	sums() {
		sp-aggregate --by tid,sched,waker_tid,marker -f tsv "$1" | columns tid sched waker_tid marker weight | sort
		sp-markers -f tsv "$1"
	}
	same "$(sums joined)" "$(sums alone)"
}

@test "Perfetto's clock snapshot aligns a recording on the monotonic clock" {
	simulate-trace --format perfetto --events 1500 --truth truth >events
	python3 - >trace <<-'END'
		import sys
		def varint(n): return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)
		def message(field, body): return varint(field << 3 | 2) + varint(len(body)) + body
		def clock(id, time): return message(1, b"\x08" + varint(id) + b"\x10" + varint(time))
		sys.stdout.buffer.write(message(1, message(6, clock(6, 999 * 10**9) + clock(3, 99 * 10**9 + 1))))
	END
	cat events >>trace
	agrees_with_simulation 1 899999999999 trace
	refuses 'they would fit with --trace-offset -' sp-decode perf.data --trace events
}

@test "--markers adds frames and records, and changes no weight" {
	one_frame
	sp-decode perf.data --markers trace.txt >stream
	same "$(fields time event_count state <stream)" "$(sp-decode perf.data | fields time event_count state)"
	same "$(pieces 10 marker symbol <stream)" '1200|1|frame|a;main;frame
1800|1|frame|b;main;frame
3000|2501|frame|wait;main;frame
6500|1|-|a;main'
	same "$(sp-markers -f tsv stream | columns marker count total)" 'frame|1|5000000'
}

@test "under --markers a marker bears the name of its thread's samples" {
	one_frame
	sed -i 's/game/renamed/' trace.txt
	sp-decode perf.data --markers trace.txt | sp-select thread=game >stream
	same "$(sp-markers -f tsv --by thread,marker stream | columns thread marker)" 'game|frame'
}

@test "both options may be given and repeated, and a file named twice counts once" {
	one_frame
	sed -n '/mark_write/ { s/frame/inner/; s/\.001000/.001600/; s/\.006000/.002000/; p }' trace.txt >more.txt
	sp-decode perf.data --trace trace.txt --markers more.txt --markers ./trace.txt --trace trace.txt >stream
	same "$(sp-markers -f tsv stream | columns marker count total)" $'frame|1|5000000\ninner|1|400000'
	same "$(pieces 10 symbol <stream | sed -n 2,3p)" $'1000|600|a;main;frame\n1600|400|b;main;inner;frame'
}

@test "a stream that already has markers takes more, and keeps its samples" {
	one_frame
	sed -n '/mark_write/ { s/frame/other/; p }' trace.txt >more.txt
	sp-decode perf.data --markers trace.txt | sp-decode --markers more.txt >stream
	same "$(fields time event_count state <stream)" "$(sp-decode perf.data | fields time event_count state)"
	same "$(sp-markers -f tsv stream | columns marker count | sort)" $'frame|1\nother|1'
}

@test "--info has the facts of the recording and of the trace" {
	one_frame
	same "$(sp-decode --info -f json perf.data --trace trace.txt | jq -c '.[0].facts | [.recorder, .trace_events, .trace]')" \
		'["simpleperf","7","trace.txt, at an offset of 0s, 100% of the samples fall in their thread'"'"'s running time"]'
}

@test "a thread takes the trace's name, unless that is a shortened form of the recording's" {
	for pair in com.example.racing/.example.racing/com.example.racing app/game/game; do
		IFS=/ read -r recorded traced expected <<<"$pair"
		run_of <<-END
			names = {0: "swapper", 10: "$traced"}
			write_run([tick(500, "a")], name="$recorded")
			write_trace("trace.txt", [switch(0, 0, "R", 10, names), switch(1000, 10, "S", 0, names)], names=names)
		END
		same "$(sp-decode perf.data --trace trace.txt | fields thread_name | sort -u)" "$expected"
	done
}

@test "a thread of a process that was not recorded is not called unsampled" {
	run_of <<-'END'
		write_run([tick(500, "a")])
		write_trace("trace.txt", [switch(0, 0, "R", 10), switch(1000, 10, "S", 99), switch(2000, 99, "S", 0)])
	END
	sp-decode perf.data --trace trace.txt >stream
	same "$(pieces 99 sched <stream)" '1000|1000|running'
	run -1 grep 'not sampled' stream
}

@test "samples that the trace does not cover get a warning" {
	run_of <<-'END'
		write_run([tick(at, "a") for at in (500, 5000, 6000)])
		write_trace("trace.txt", [switch(0, 0, "R", 10), switch(1000, 10, "S", 0)])
	END
	run -0 --separate-stderr sp-decode perf.data --trace trace.txt
	contains "$stderr" 'left out 2 of 3 samples'
}

@test "a clock-sync marker aligns the clocks, also when its float has lost the milliseconds" {
	for error in 0 -30000; do
		run_of <<-END
			start = 400_000_000_000
			write_run([ticks.sample((start + at) * 1000, chain("a")) for begin, end in bursts(1) for at in range(begin + 1, end, 100)])
			sync = mark(0, f"trace_event_clock_sync: parent_ts={(start + $error) / 1e6:.6f}", 99)
			write_trace("trace.txt", [sync, switch(1, 99, "S", 0)] + burst_lines(1), start - START + 3_600_250_000)
		END
		[[ $(sp-decode --info perf.data --trace trace.txt) =~ at\ an\ offset\ of\ -3600\.(25|24999)[0-9]*s,\ 100% ]]
	done
}

@test "a poor fit is an error that gives the offset that would fit" {
	for shift in 700 -5000000 86400000000; do
		run_of <<-END
			write_run(burst_samples(1))
			write_trace("right.txt", burst_lines(1))
			write_trace("trace.txt", burst_lines(1), $shift)
		END
		refuses 'trace.txt does not fit the clock of perf.data' sp-decode perf.data --trace trace.txt
		offset=${stderr##*--trace-offset }
		awk -v found="${offset%s}" -v shift=$shift 'BEGIN { exit !((found * 1e6 + shift) ^ 2 < 25) }'
		same "$(sp-decode perf.data --trace trace.txt --trace-offset "$offset" | totals sched | cut -d '|' -f 1,3)" \
			"$(sp-decode perf.data --trace right.txt | totals sched | cut -d '|' -f 1,3)"
	done
}

@test "a wrong --trace-offset is checked too" {
	run_of <<<'write_run(burst_samples(1)); write_trace("trace.txt", burst_lines(1))'
	refuses 'they would fit with --trace-offset 0s' sp-decode perf.data --trace trace.txt --trace-offset 2ms
}

@test "a trace from another boot is refused" {
	run_of <<-'END'
		write_run(burst_samples(1))
		write_trace("same-ids.txt", burst_lines(2))
		write_trace("other-ids.txt", burst_lines(1, 77))
	END
	refuses 'same-ids.txt is from another boot or run than perf.data' sp-decode perf.data --trace same-ids.txt
	refuses 'they have no thread in common' sp-decode perf.data --trace other-ids.txt
}

@test "markers alone are checked against switch records" {
	run_of <<-'END'
		write_run([r for begin, end in bursts(1) for r in (switch_record(begin), tick(begin + 9, "a"), switch_record(end, OUT))])
		lines = [l for begin, end in bursts(1) for l in (mark(begin + 5, "B|10|frame"), mark(end - 5, "E"))]
		write_trace("right.txt", lines)
		write_trace("late.txt", lines, 1500)
	END
	same "$(sp-decode perf.data --sched --markers right.txt | sp-markers -f tsv | columns count)" 60
	refuses 'they would fit with --trace-offset -0.001' sp-decode perf.data --sched --markers late.txt
}

@test "--sched reads the tracepoints of all CPUs, from a file or a pipe" {
	expected='0|1000|running|-
1000|1000|uninterruptible|worker
2000|500|runnable|-
2500|500|running|-
3000|500|sleeping|[interrupt]
3500|500|runnable|-'
	run_of <<<"write_run(all_cpus, [plain, switches, wakings])"
	same "$(sp-decode --sched perf.data | pieces 10 sched waker)" "$expected"
	same "$(sp-decode --sched perf.data | pieces 10 symbol | sed -n 1,2p)" $'0|1000|a;main\n1000|1000|wait;main'
	contains "$(sp-decode perf.data 2>&1 >/dev/null)" 'pass --sched'

	run_of <<<"data = tracing_data(); data += bytes(-len(data) % 8)
write(pipe([plain, switches, wakings], [record(66, pair(len(data), 0)) + data] + all_cpus))"
	same "$(sp-decode --sched <perf.data | pieces 10 sched waker)" "$expected"
}

@test "--sched follows one process by its switch records, with the tracepoints' states and wakers" {
	for ids in 10,11 5010,5011; do # the second as in a pid namespace
		run_of <<-END
			game, worker = $ids
			write_run([switch_record(0), tick(500, "a"), traced_switch(999, game, BLOCKED, worker, 10), switch_record(1000, OUT),
			           switch_record(1001, tid=11), traced_waking(2000, worker, game, tid=11), switch_record(2500), tick(2600, "b"),
			           switch_record(3000, OUT)], [ticks, switches, wakings])
		END
		same "$(sp-decode --sched perf.data | pieces 10 sched waker_tid symbol)" '0|1000|running|-|a;main
1000|1000|uninterruptible|11|wait;main
2000|500|runnable|-|wait;main
2500|500|running|-|b;main'
	done
}

@test "switch records alone serve --sched, and get a hint without it" {
	run_of <<-'END'
		stacks = Event("context-switches/period=1/k", id=4, config=3, fields=USUAL | CPU)
		write_run([switch_record(0), tick(500, "a"), tick(998, "wait", event=stacks), switch_record(1000, OUT),
		           switch_record(3000), tick(3500, "b"), switch_record(4000, PREEMPTED), switch_record(4500)], [ticks, stacks])
	END
	same "$(sp-decode --sched perf.data | pieces 10 sched waker symbol | cut -d '|' -f 1-5 | head -3)" '0|1000|running|-|a;main
1000|2000|sleeping|-|wait;main
3000|1000|running|-|b;main'
	same "$(sp-decode --sched perf.data | pieces 10 sched preempted | tail -1)" '4000|500|runnable|true'
	run -0 --separate-stderr sp-decode perf.data
	contains "$stderr" 'the time that threads waited is left out; pass --sched'
}

@test "--sched says what to record when the switches are not there" {
	run_of <<<'write_run([tick(1, "a")], [Event(fields=USUAL | CPU)])'
	refuses 'holds no scheduler events or switch records' sp-decode --sched perf.data
	outs='[traced_switch(at, 10, SLEEPING, 99) for at in (1, 2, 3)], [Event(fields=USUAL | CPU), switches]'
	run_of <<<"write_run($outs)"
	refuses 'but not when they came back' sp-decode --sched perf.data
	run_of <<<"write_run($outs, features={})"
	refuses 'lack their raw data or its format' sp-decode --sched perf.data
	refuses 'holds no scheduler events' sp-decode --sched - <<<'main;a 1'
}

@test "--sched on a --trace-offcpu recording keeps its waits" {
	waits() {
		sp-decode "$@" "$FRAMELOOP/offcpu.data" 2>/dev/null | totals state | awk -F '|' '/^off-cpu/ { print $3 }'
	}
	plain=$(waits) joined=$(waits --sched)
	((joined > plain * 99 / 100 && joined < plain * 101 / 100))
}

@test "options and files that cannot be joined are refused" {
	one_frame
	echo 'main;a 1' >folded
	refuses 'a trace belongs to one recording' sp-decode perf.data perf.data --trace trace.txt
	refuses '--trace-offset moves a trace' sp-decode perf.data --trace-offset 1s
	refuses '--trace-offset' sp-decode perf.data --trace trace.txt --trace-offset soon
	refuses 'drop it, or drop --trace' sp-decode perf.data --trace trace.txt --report-sample
	refuses 'folded holds no scheduler events and no markers' sp-decode perf.data --trace folded
	refuses 'folded has no samples with times' sp-decode folded --trace trace.txt
	refuses 'absent' sp-decode perf.data --trace absent
	refuses 'trace.txt is a trace' sp-decode trace.txt --trace perf.data
}

@test "the manual's commands run" {
	shown_commands samplepipe-traces.7 'WITH A RECORDING' | FRAMELOOP=$ROOT/examples/hitches run_in_example
}
