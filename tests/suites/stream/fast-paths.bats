#!/usr/bin/env bats
# Each fast path against the plain one, which an input of another shape is made to take.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data

# large_recording linux|simpleperf: 6 MB of threads, maps, frames and waits that keep changing.
large_recording() {
	recording "$1" <<-'EOF'
		import random
		random.seed(1)
		c = Event(fields=USUAL | CPU, flags=SWITCHES)
		wait = Event("sched:sched_switch", id=2, type=2, fields=USUAL | CPU)
		records, stacks = [], {}
		for step in range(1, 20000):
		    time, tid = step * 100000 + random.randrange(300000), 10 + random.randrange(step // 150 + 2)
		    if step % 400 == 1:
		        records.append(c.mmap(f"/lib{step}.so", random.randrange(64) << 16, 1 << 20, time=time))
		    last = stacks.get(tid, [])
		    fresh = [random.randrange(1, 5 << 20) for _ in range(random.choice([1, 1, 2, 5, 40]))]
		    stacks[tid] = fresh + last[random.randrange(len(last) + 1) // 2:]
		    event = wait if step % 9 == 0 else c
		    records.append(event.sample(time, stacks[tid], tid=tid) + ROUND * (step % 100 == 0))
		write(linux([c, wait], records) if sys.argv[1] == "linux" else simpleperf([c, wait], records, trace_offcpu=True))
	EOF
	(($(stat -c %s perf.data) > 5 << 20))
}

@test "the tuned loops equal the C library's, with and without SSE2" {
	check-loops
	check-portable-loops
}

@test "a usual compact line is read as one with a blank at its end is" {
	deep=$(seq -s ';' 700)
	{ stream "1 1 t $deep" "2 18446744073709551615 t x;y;$deep" '3 0 t 699;700' '4 0 t 700' &&
		"$ROOT/tests/tools/random-stream" 1 500; } >text.sp
	sp-prune -c text.sp >usual.sp
	sp-prune --text usual.sp | cmp - text.sp
	sed 's/$/ /' usual.sp | sp-prune --text | cmp - text.sp
}

@test "a usual text record is read as one with blanks at the ends of its lines is" {
	{
		simulate-trace --events 1500 --exits | sp-decode
		"$ROOT/tests/tools/random-stream" 1 500
		sp-decode "$FRAMELOOP/trace.txt" | tee traced.sp
		sed 's/^  input: .*/  input: other/' traced.sp
		grep -v '^  traced:' traced.sp
		sed 's/^  event_type: .*/  event_type: other/' traced.sp
		sed 's/^  sched: /  sample_count: 3\n&/' traced.sp
		sed 's/^  sched: /  weight_squares: 3\n&/' traced.sp
	} >usual.sp
	sed 's/$/ /' usual.sp >plain.sp
	sp-prune -c usual.sp | cmp - <(sp-prune -c plain.sp)
	sp-aggregate -f tsv --by input,sched usual.sp | cmp - <(sp-aggregate -f tsv --by input,sched plain.sp)
}

@test "a context's text is the same each time, wherever its added fields stand" {
	sp-decode "$FRAMELOOP/trace.txt" >traced.sp
	for field in event_count thread_id cpu; do
		sed "s/^  $field: /  mood: calm\n&/" traced.sp >moved.sp
		sp-prune moved.sp | cmp - moved.sp
	done
}

@test "a trace's line is read as one that is indented too far to be known again is" {
	for format in ftrace trace-cmd; do
		simulate-trace --format $format --threads 400 --cpus 12 --exits >usual.txt
		sed "/: .*: /s/^/$(printf '%50s' '')/" usual.txt | sp-decode -c | cmp - <(sp-decode -c <usual.txt)
	done
}

@test "a compact marker or counter is read as one with a blank at its end is" {
	simulate-trace | sp-decode >text.sp
	sp-prune -c text.sp | tee usual.sp | sp-prune --text | cmp - text.sp
	sed 's/$/ /' usual.sp | sp-prune --text | cmp - text.sp
	for weights in 5,1,0 '5,1,0,' ,1,0,5 5,1,0,12345678901234567; do
		sed "s/^\(=[^ ]* [^ ]*\) [^ ]*,[^ ]*/\1 $weights/" usual.sp >in.sp
		refuses "malformed line in a compact stream" sp-prune -o out.sp in.sp
	done
}

@test "a context that was read without a lookup is found by a later one" {
	{
		printf 'meta_info:\n  event_type: cpu-clock\n'
		for label in '  label.layer: driver\n' ''; do
			printf 'sample:\n  event_type: cpu-clock\n  event_count: 1\n%b' "$label"
			printf '  vaddr_in_file: 0\n  file: app\n  symbol: draw\n'
		done
		printf 'lost_situation:\n  lost_count: 0\n'
	} | sp-prune -c >two.sp
	same "$(grep -c '^%' two.sp)" 2
	same "$(sp-classify --label layer -r 'driver: draw' two.sp | grep -c '^%')" 1
	same "$(sp decode two.sp 'then' classify --label layer -r 'driver: draw' | grep -c '^%')" 1
}

@test "a usual compact line is refused wherever another is" {
	stream '1 1 t a;b' '2 1 t c;b' | sp-prune -c >whole.sp
	same "$(grep '^=' whole.sp | tail -n 1)" '=0 2 1 1:2000'
	for line in '=1 2 1 1:2000' '=0 2 1 3:2000' '=0 2 1 0:' '=0 2 1 1:3000' '=0 2 1 1:200' '=0 2 1 1:200p' \
		'=0 2  1:2000' '=0 2 1 :2000' '=0 12345678901234567 1 1:2000' '=0 2 A 1:2000' '=0 2 1 ffffffffffffffff:20002000'; do
		sed "s/^=0 2 .*/$line/" whole.sp >in.sp
		refuses "malformed line in a compact stream" sp-prune in.sp
	done
}

@test "a usual sample record is read as one with raw data is, whichever fields it has" {
	for raw in 0 RAW; do
		recording $raw <<-'EOF'
			optional, events, records = [ADDR, ID, STREAM_ID, CPU, PERIOD], [], []
			for n in range(32):
			    fields = USUAL & ~PERIOD | eval(sys.argv[1]) | sum(f for bit, f in enumerate(optional) if n >> bit & 1)
			    events.append(e := Event(f"e{n}", id=n + 1, fields=fields, period=7))
			    records += [e.sample(100 - n, [0x1010, 0x1021], period=9, tid=11 + n)]
			write(linux(events, [events[0].mmap("/a", 0x1000)] + records))
		EOF
		sp-decode perf.data >$raw.sp
	done
	cmp 0.sp RAW.sp
	same "$(fields 'event_type time event_count thread_id cpu symbol' <0.sp | head -n 1)" 'e31|69|9|42|3|*a[+10];*a[+20]'
}

@test "a usual call chain is read as one with its marker twice is" {
	for marks in 1 2; do
		recording $marks <<-'EOF'
			marks = [IN_USER] * int(sys.argv[1])
			write(linux([clock], [clock.mmap("/a", 0x1000), clock.sample(1, marks + [0x1010], ip=0x1010),
			    clock.sample(2, marks + [0x1010, 0x1021], ip=0x1010), clock.sample(3, marks + [0x1010, 0x1021], ip=0x1004)]))
		EOF
		gives symbol $'*a[+10]\n*a[+10];*a[+20]\n*a[+4];*a[+20]'
	done
}

@test "a usual line of kallsyms is read as one with tabs is" {
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 t first' 'ffffffff81000180 d data' \
		'ffffffff81000200 W weak' 'ffffffff81000300 t own [mod]' 'ffffffff81000400 t é' >spaced
	tr ' ' '\t' <spaced >tabbed
	recording <<<'write(linux([clock], [clock.sample(1, [IN_KERNEL, *range(0xFFFFFFFF81000090, 0xFFFFFFFF81000500, 256)])]))'
	for kallsyms in spaced tabbed; do
		gives symbol '_text;first;weak;own [mod];é' --kallsyms $kallsyms
	done
}

@test "a mapped file with a second thread gives the bytes that a pipe gives without either" {
	for recorder in linux simpleperf; do
		large_recording $recorder
		for encoding in --compact --text; do
			sp-decode $encoding <perf.data >fast.sp 2>fast.log
			# Any limit on the address space turns mapping off.
			({ is_sanitized || ulimit -v $((1 << 40)); } && sp-decode $encoding < <(cat perf.data) >plain.sp 2>plain.log)
			cmp fast.sp plain.sp
			cmp fast.log plain.log
		done
		same "$(sp-aggregate --by state --sort key -f tsv fast.sp | columns state samples | xargs)" 'off-cpu|2222 on-cpu|17777'
	done
}

@test "a chain that needs only leaves gives the table and warnings of its pipeline" {
	recording <<-'EOF'
		import random
		random.seed(1)
		maps = [clock.mmap(f"/lib{n}.so", n << 20, 1 << 20) for n in range(1, 5)]
		def stack(t):  # the fourth file is only ever a caller, and the last addresses are in no file
		    return [random.randrange(1 << 20, 4 << 20) & ~0xfff for _ in range(1 + t % 3)] + \
		        [4 << 20 | 64] * (t > 50000) + [9 << 20] * (t % 50 == 0)
		write(simpleperf([clock], maps + [clock.sample(t * 250000, stack(t), tid=10 + t % 3) for t in range(1, 70000)]))
	EOF
	for keys in symbol thread,file; do
		sp decode perf.data 'then' aggregate --by $keys >chain 2>chain.log
		for between in '| cat |' '|'; do
			bash -c "sp-decode -c perf.data 2>pipeline.log $between sp-aggregate --by $keys" | cmp - chain
			same "$(cat chain.log)" "$(cat pipeline.log)"
		done
	done
	contains "$(cat chain.log)" 'lib1.so: unnamed frames in 5'
}

@test "the second thread follows resets of the dictionary, from one file to the next" {
	recording <<-'EOF'
		write(simpleperf([clock], [clock.mmap("/a", 0, 1 << 32)] +
		    [clock.sample(t * 10**8, [1, *range(t << 12, (t << 12) + 4000)]) for t in range(1, 200)]))
	EOF
	sp-decode -c perf.data - <"$FRAMELOOP/oncpu.data" >fast.sp
	sp-decode -c perf.data - < <(cat "$FRAMELOOP/oncpu.data") | cmp - fast.sp
	grep -q -x '!reset' fast.sp
}

@test "the second thread reports a full disk, and ends quietly at a closed pipe" {
	large_recording linux
	refuses "No space left on device" sp-decode -o /dev/full perf.data
	run -141 --separate-stderr bash -o pipefail -c 'env --default-signal=PIPE sp-decode perf.data | head -n 1'
	same "$output$stderr" meta_info:
}

@test "the second thread has written as much as the first would have when a record is refused" {
	recording <<<'write(linux([clock], [clock.sample(t, [t]) + ROUND for t in range(1, 70000)] + [record(9, words(1))]))'
	run -2 sh -c 'sp-decode <perf.data >fast.sp'
	run -2 sh -c 'cat perf.data | sp-decode >plain.sp'
	cmp fast.sp plain.sp
	(($(grep -c '^sample:' fast.sp) > 69000))
}

@test "a mapped file does not stay resident" {
	! is_sanitized || skip "a sanitizer has memory of its own"
	for recorder in linux simpleperf; do
		recording $recorder <<-'EOF'
			records = [clock.sample(t * 10**7, [1] * 500) + ROUND * (t % 50 == 0) for t in range(1, 20000)]
			maps = {134: clock.mmap("/a", 0) * 100} # read first, from the end of the file
			write(linux([clock], records) if sys.argv[1] == "linux" else simpleperf([clock], records, features=maps))
		EOF
		peak_kb=$(python3 -c 'import os, sys
print(os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)' sp-decode -c -o out.sp perf.data)
		same "$(sp-aggregate --by event -f tsv out.sp | columns samples)" 19999
		((peak_kb * 1024 < $(stat -c %s perf.data) / 2))
	done
}

@test "a large file that is cut short gives every whole sample" {
	large_recording linux
	truncate -s 5000000 perf.data
	run -2 --separate-stderr sh -c 'sp-decode -c perf.data >cut.sp'
	count=$(sp-aggregate --allow-truncated --by input -f tsv cut.sp | columns samples | paste -s -d +)
	contains "$stderr" "use the $((count)) whole samples"
}

@test "a mapped file that shrinks is an error, not a crash" {
	large_recording linux
	run -2 --separate-stderr bash -o pipefail -c \
		'sp-decode perf.data | { head -c 1 && truncate -s 1000 perf.data && cat; } >/dev/null'
	contains "$stderr" "cannot read perf.data: it shrank"
}

@test "a long table is in the order of sort(1), however much its names share" {
	python3 - >in.folded <<-'EOF'
		import random
		random.seed(1)
		for _ in range(6000):
		    name = "x" * random.choice([1, 7, 8, 9, 255, 256, 300]) + "".join(random.choices("aé", k=random.randrange(9)))
		    print(f"{random.choice('pqr')};{name} {random.choice([1, 1, 2, 1 << 40])}")
	EOF
	sp-decode -c in.folded >in.sp
	sp-aggregate --by symbol --by 'root=outermost .' -f tsv in.sp | columns weight symbol root >by-weight
	LC_ALL=C sort -t '|' -k 1,1nr -k 2,2 -k 3,3 by-weight | cmp - by-weight
	sp-aggregate --sort key -f tsv in.sp | columns symbol >by-key
	LC_ALL=C sort -u by-key | cmp - by-key
	(($(wc -l <by-key) > 1000))
}
