#!/usr/bin/env bats
# Linux perf's perf.data: real recordings, and built ones for what an older perf cannot write.
# shellcheck disable=SC2154 # bats sets $stderr
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data

# own_stacks: the stream on standard input, as fixtures/perf/record condenses `perf script`.
own_stacks() {
	sp-prune --short | fields time thread_name symbol file | awk -F '|' '{
		count = split($3, symbols, ";"); split($4, files, ";"); stack = ""
		for (i = 1; i <= count; i++) if (files[i] ~ /^\/opt\/frameloop/) stack = stack ";" symbols[i]
		print $1, $2, stack }' | sort
}

@test "frame pointer, compressed, pipe and off-CPU recordings give perf script's functions" {
	for name in fp compressed pipe offcpu; do
		sp-decode --symdir "$FRAMELOOP/symbols" "$FIXTURES/perf/$name.data.zst" | own_stacks >actual
		# perf takes the PLT for the end of _init.
		zstd -dc "$FIXTURES/perf/$name.stacks.zst" | sed -E 's/;(_init|[^;]*@plt);/;@plt;/' | sort |
			diff - <(sed -E 's/;[^;]*@plt;/;@plt;/' actual | sort)
	done
}

@test "a dwarf recording unwinds to perf script's functions" {
	# This host may lack the recorded libc, which a leaf in it and the way from main to _start need.
	sp-decode --symdir "$FRAMELOOP/symbols" "$FIXTURES/perf/dwarf.data.zst" |
		sp-select 'leaf file~^/opt/frameloop' | own_stacks | sed 's/;_start$//' >actual
	zstd -dc "$FIXTURES/perf/dwarf.stacks.zst" | sed 's/;_start$//' | sort >expected
	[ "$(wc -l <actual)" -gt 40 ]
	same "$(comm -13 expected actual)" ""
}

@test "stacks that cannot be unwound are counted, with the cause" {
	recording <<-'EOF'
		e = Event(fields=USUAL | REGS | STACK, registers=0x180)
		state = dict(registers=words(2, 0x7000, 0x1010), stack=words(16, 0, 0, 16), ip=0x1010)
		write(linux([e], [e.mmap("/gone.so", 0x1000), e.sample(1, [IN_USER, 0x1010], **state),
		                  e.sample(2, [IN_USER, 0x1010], **dict(state, registers=words(1, 0, 0)))]))
	EOF
	gives symbol $'*gone.so[+10]\n*gone.so[+10]'
	contains "$(<stderr)" "50.0% of stacks ended early: only x86-64 and aarch64"
	contains "$(<stderr)" "50.0% of stacks ended early: a binary was not found"
}

@test "a wait runs from sched_switch to the switch back in, under the clock's name" {
	recording <<-'EOF'
		c = Event("cpu-clock/freq=99/", flags=SWITCHES)
		s = Event("sched:sched_switch", id=2, type=2, config=300)
		write(linux([c, s], [c.sample(100, [1], period=7), s.sample(200, [2]), c.switch(201, 0x2000),
		                     c.switch(500), s.sample(600, [3]), c.switch(601, 0x6000), c.switch(650)]))
	EOF
	gives "event_type time event_count state preempted" "cpu-clock|100|7|-|-
cpu-clock|200|300|off-cpu|-
cpu-clock|600|50|off-cpu|true"
}

@test "sched_switch that was itself sampled gets a warning" {
	recording <<-'EOF'
		s = Event("sched:sched_switch", type=2, period=4000, flags=SWITCHES | 1 << 10)
		write(linux([s], [s.sample(200, [2]), s.switch(500)]))
	EOF
	decoded time
	contains "$(<stderr)" "record with -e sched:sched_switch/period=1/"
}

@test "offcpu-time is read from the raw field, and its made-up times do not stretch the span" {
	recording <<-'EOF'
		w = Event("offcpu-time", id=2, config=10, fields=USUAL | RAW)
		def wait(time, duration):
		    raw = pair(10, 10) + words(duration, 3, IN_USER, 0x1010, 0x1021, 0) + bytes(4)
		    return w.sample(time, [IN_KERNEL, 5], pid=99, raw=raw)
		records = [clock.comm("app"), clock.mmap("/a", 0x1000), clock.sample(1000, [0x1004]), wait(1900, 800)]
		records += [clock.exit(1901)] + [clock.exit(1902, pid) for pid in range(20, 900)]
		write(linux([clock, w], records + [ROUND, wait(0xFFFFFFFF00000000, 55)]))
	EOF
	gives "event_type time event_count thread_name state symbol" "cpu-clock|1000|10000|app|-|*a[+4]
cpu-clock|1100|800|app|off-cpu|*a[+10];*a[+20]
cpu-clock|-|55|app|off-cpu|*a[+10];*a[+20]"
	contains "$(sp-decode perf.data)" $'span:\n  begin: 1000\n  end: 1900'
}

@test "records are played in time order across CPUs and rounds" {
	recording <<-'EOF'
		c = clock
		write(linux([c], [c.sample(30, [0x1001]), c.sample(10, [0x1002]), ROUND,
		                  c.sample(50, [0x1003]), c.mmap("/late", 0x1000, time=20), c.comm("named", 25), ROUND,
		                  c.sample(40, [0x1004]), ROUND]))
	EOF
	gives "time thread_name file" $'10|:10|unknown\n30|named|/late\n40|named|/late\n50|named|/late'
}

@test "a live pipe gives output before its input ends" {
	recording <<<'write(pipe([clock], [clock.sample(1, [1]), ROUND, clock.sample(2, [1]), ROUND]))'
	mkfifo in out
	sp-decode <in >out 2>/dev/null 3>&- &
	exec 8>in 9<out
	cat perf.data >&8
	timeout 20 grep -q -m 1 'time: 1$' <&9
	exec 8>&- 9<&-
}

@test "every sample field is stepped over" {
	recording <<-'EOF'
		e = Event(fields=(1 << 17) - 1, read_format=3, branch_type=1 << 17, registers=7)
		write(linux([e], [e.mmap("/a", 0x1000), e.sample(5, [0x1010, 0x1021], period=9, tid=11,
		    read=words(1, 2, 3), raw=bytes(12), branches=words(1, 0, 4, 5, 6),
		    registers=words(2, 1, 2, 3), stack=words(8, 0, 8))]))
	EOF
	gives "time event_count process_id thread_id cpu symbol" "5|9|10|11|3|*a[+10];*a[+20]"
}

@test "a sample with only an ip takes the fixed period, and has no time, thread or cpu" {
	recording <<<'e = Event(fields=IP, period=25000); write(linux([e], [e.sample(0, [0x10])]))'
	gives "time event_count thread_id cpu vaddr_in_file" "-|25000|-|-|10"
}

@test "a clock's period under 10 us weighs the 10 us that the kernel makes of it" {
	recording <<-'EOF'
		asked, by_rate = Event(fields=USUAL & ~PERIOD, period=2000), Event("task-clock", 2, 1, 1, period=200000, flags=1 << 10)
		faults = Event("faults", 3, 1, 2, period=2000)
		write(linux([asked, by_rate, faults], [asked.sample(1, [1]), by_rate.sample(2, [1], period=5000),
		                                       faults.sample(3, [1], period=2000)]))
	EOF
	gives "event_type event_count" $'cpu-clock|10000\ntask-clock|10000\nfaults|2000'
	gives event_count $'2000\n5000\n2000' --report-sample
}

@test "such a period in text gets a warning" {
	printf 'app 7 1.%06d: 2000 cpu-clock: 10 f (/a)\n' $(seq 10 10 2000) >script
	run -0 --separate-stderr sp-decode script
	contains "$stderr" "given as 2000 ns, which the kernel raises to 10000, so its times are 5 times too low"
}

@test "a clock that the kernel throttled gets a warning" {
	recording <<<'write(linux([clock], [clock.sample(1, [1]), clock.other(5, words(2, 1, 1), 2)]))'
	decoded time
	contains "$(<stderr)" "throttled the clock 1 times"
}

@test "events stay apart, even under one name" {
	recording <<-'EOF'
		events = [Event("cycles", 1, 0), Event("faults", 2, 1, 2), Event("cycles", 3, 0)]
		write(linux(events, [e.sample(e.id, [1], period=e.id) for e in events]))
	EOF
	gives "event_type event_count" $'cycles|1\nfaults|2\ncycles:3|3'
}

@test "a group's read values become one sample per event that counted" {
	recording <<-'EOF'
		events = [Event(name, id, fields=USUAL | READ, read_format=4 | 8 | 1) for id, name in ((1, "a"), (2, "b"))]
		write(linux(events, [events[0].sample(time, [1], read=words(2, 0, a, 1, b, 2))
		                     for time, a, b in ((1, 100, 7), (2, 250, 7), (3, 300, 9))]))
	EOF
	gives "time event_type event_count" $'1|a|100\n1|b|7\n2|a|150\n3|a|50\n3|b|2'
}

@test "both compressed record types are read, with records straddling them" {
	for type in 81 83; do
		recording "$type" <<-'EOF'
			write(pipe([clock], compress([clock.sample(t, [t]) for t in range(1, 5001)], int(sys.argv[1]))))
		EOF
		gives time "$(seq 5000)"
	done
}

@test "a deferred user stack joins the samples that have its cookie" {
	recording <<-'EOF'
		e = Event(flags=DEFERS)
		def early(time, cookie): return e.sample(time, [IN_KERNEL, 0x9000, DEFERRED, cookie])
		write(linux([e], [e.mmap("/a", 0x1000), early(1, 6), early(2, 7), early(3, 7), e.sample(4, [5], pid=11),
		                  ROUND, e.other(22, words(7, 2, 0x1010, 0x1021), 5), early(6, 8)]))
	EOF
	gives "time vaddr_in_file" $'1|9000\n2|9000;10;20\n3|9000;10;20\n4|5\n6|9000'
	contains "$(<stderr)" "the deferred user stacks of 2 samples never came"
}

@test "a branch call stack gives the callers" {
	recording <<-'EOF'
		e = Event(fields=USUAL | BRANCHES, branch_type=1 << 11)
		write(linux([e], [e.mmap("/a", 0x1000), e.sample(1, [0x1008], branches=words(2, 0x1020, 0x1000, 0, 0x1030, 0x101C, 0))]))
	EOF
	gives vaddr_in_file "8;20;30"
}

@test "fork copies names and maps, exec drops the maps, and an exiting thread keeps its name" {
	recording <<-'EOF'
		c = clock
		write(linux([c], [c.comm("my [odd] (name)"), c.mmap("/a b/lib (1).so", 0x1000), c.fork(1, 20, 20), c.fork(2, 10, 11),
		    c.mmap("/new", 0x1000, time=3), c.sample(4, [0x1000], pid=20), c.sample(5, [0x1000], tid=11),
		    c.comm("next", 6, 20, exec=True), c.sample(7, [IN_KERNEL, 9, IN_USER, 0x1000], pid=20),
		    c.sample(8, [0x1000], pid=20), c.exit(9, 20), c.sample(10, [IN_KERNEL, 9], pid=20)]))
	EOF
	gives "thread_id thread_name file" "20|my [odd] (name)|/a b/lib (1).so
11|my [odd] (name)|/new
20|next|unknown;/a b/lib (1).so
20|next|unknown
20|next|unknown"
}

@test "kernel, module and BPF frames are named, and only callers are stepped back" {
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 t first' 'ffffffff81000200 t second' \
		$'ffffffffc0000000 t in_module\t[mod]' >kallsyms
	recording <<-'EOF'
		c, base = clock, 0xFFFFFFFF81000000
		write(linux([c], [c.mmap("[kernel.kallsyms]_text", base, offset=base, mode=KERNEL),
		    c.mmap("/lib/mod.ko", 0xFFFFFFFFC0000000, mode=KERNEL), c.mmap("/a", 0x1000),
		    c.other(17, words(0xFFFFFFFFD0000000) + pair(64, 1) + padded("bpf_prog_x")),
		    c.sample(1, [IN_KERNEL, base + 0x200, base + 0x200, 0xFFFFFFFFC0000010, 0xFFFFFFFFD0000010, IN_USER, 0x1010, 0x1010])]))
	EOF
	gives symbol "second;first;in_module [mod];bpf_prog_x;*a[+10];*a[+f]" --kallsyms kallsyms
	gives file "[kernel.kallsyms];[kernel.kallsyms];/lib/mod.ko;[kernel.kallsyms];/a;/a"
}

@test "--kallsyms names kernel frames when perf could write no kernel map" {
	echo 'ffffffff81000100 t first' >kallsyms
	recording <<<'write(linux([clock], [clock.sample(1, [IN_KERNEL, 0xFFFFFFFF81000104])]))'
	gives "file symbol" "[kernel.kallsyms]|first" --kallsyms kallsyms
}

@test "perf's cached kallsyms of another boot is relocated, and names no module" {
	id=$(printf 'ab%.0s' {1..20})
	mkdir -p ".debug/.build-id/ab/${id:2}"
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 t first' 'ffffffff81000200 t second' \
		$'ffffffffc0000000 t stale\t[mod]' >".debug/.build-id/ab/${id:2}/kallsyms"
	recording "$id" <<-'EOF'
		c, base = clock, 0xFFFFFFFF92000000
		write(linux([c], [c.mmap("[kernel.kallsyms]_text", base, offset=base, mode=KERNEL, build_id=sys.argv[1]),
		    c.mmap("/mod.ko", 0xFFFFFFFFC0000000, mode=KERNEL), c.sample(1, [IN_KERNEL, base + 0x104, 0xFFFFFFFFC0000011])]))
	EOF
	HOME=$PWD gives symbol "first;*mod.ko[+ffffffffc0000010]"
	echo 'ffffffff92000100 t given' >kallsyms
	contains "$(HOME=$PWD decoded symbol --kallsyms kallsyms)" "given;"
}

@test "anonymous code is named from perf-PID.map" {
	mkdir symbols
	echo '5000 20 JS:*hot file.js:1' >symbols/perf-10.map
	recording <<<'write(linux([clock], [clock.mmap("//anon", 0x5000), clock.sample(1, [0x5010])]))'
	gives "vaddr_in_file file symbol" "5010|/tmp/perf-10.map|JS:*hot file.js:1" --symdir symbols
}

# in_library FILE BUILD_ID: a recording of one sample in PrepareForDraw, with the library mapped as lld lays it out.
in_library() {
	local library=$FRAMELOOP/symbols/libMobileGL.so
	read -r offset address < <(readelf -lW "$library" | awk '/LOAD.*R E/ { print $2, $3 }')
	function_at=$(nm "$library" | awk '/PrepareForDraw/ { print $1; exit }')
	recording "$1" "$2" "$offset" "$address" "$function_at" <<-'EOF'
		offset, address, function = (int(text, 16) for text in sys.argv[3:])
		assert offset != address
		write(linux([clock], [clock.mmap(sys.argv[1], 0x70000 + (address & -4096), 0x2000, offset & -4096, build_id=sys.argv[2]),
		                      clock.sample(1, [0x70000 + function])]))
	EOF
}

library_id() {
	readelf -n "$FRAMELOOP/symbols/libMobileGL.so" | awk '/Build ID/ { print $3 }'
}

@test "lld's layout gives the right address, from the file and from its debug-only copy" {
	in_library /gone/lib.so "$(library_id)"
	mkdir debug
	objcopy --only-keep-debug "$FRAMELOOP/symbols/libMobileGL.so" debug/lib.debug
	for directory in "$FRAMELOOP/symbols" debug; do
		gives vaddr_in_file "$(printf %x "0x$function_at")" --symdir "$directory"
		contains "$(decoded symbol --symdir "$directory")" "PrepareForDraw("
	done
	contains "$(sp-decode perf.data | sp-symbolize --symdir debug | fields symbol)" "PrepareForDraw("
}

@test "a file on this host is used only when it is the recorded one" {
	in_library "$FRAMELOOP/symbols/libMobileGL.so" "$(library_id)"
	contains "$(decoded symbol)" "PrepareForDraw("
	for id in 0123456789abcdef ""; do
		in_library "$FRAMELOOP/symbols/libMobileGL.so" "$id"
		contains "$(decoded symbol)" "*libMobileGL.so[+"
	done
}

@test "two builds at one path get a binary record each, before their first frames" {
	recording <<-'EOF'
		c = clock
		write(linux([c], [c.mmap("/a", 0x1000, build_id="11" * 20), c.mmap("/a", 0x1000, pid=20, build_id="22" * 20),
		                  c.sample(1, [0x1000]), c.sample(2, [0x1000], pid=20)]))
	EOF
	same "$(sp-decode perf.data | grep -oE '^sample|build_id: ..|variant: .')" "build_id: 11
sample
variant: 1
build_id: 22
sample
variant: 1"
}

@test "losses are counted once" {
	for case in "0 12" "16 7"; do
		recording "${case% *}" <<-'EOF'
			e = Event(read_format=int(sys.argv[1]))
			write(linux([e], [e.sample(1, [1]), e.other(2, words(1, 5), 2), e.other(13, words(7), 3)]))
		EOF
		same "$(sp-decode perf.data | tail -n 1)" "  lost_count: ${case#* }"
	done
}

@test "cached and shared stacks equal those looked up one address at a time" {
	recording <<-'EOF'
		import random
		random.seed(1)
		c, records, expected = clock, [], []
		maps, stacks = {pid: [] for pid in (10, 74, 138)}, {}
		def name(pid, address, step):
		    for path, start, size, offset in reversed(maps[pid]):
		        if start <= address - step < start + size:
		            return f"*{path}[+{address - step - start + offset:x}]"
		    return f"*unknown[+{address:x}]"
		def address(): return random.randrange(1, 600) * 0x800 + random.randrange(3)
		for time in range(1, 6000):
		    pid = random.choice(list(maps))
		    if random.random() < 0.03:
		        new = (random.choice("abc"), address() & -4096, random.randrange(1, 90) << 12, random.randrange(4) << 12)
		        maps[pid].append(new)
		        records.append(c.mmap(*new, time=time, pid=pid))
		        continue
		    last = stacks.get(random.choice([pid, pid, 10]), [])
		    fresh = [address() for _ in range(random.choice([0, 1, 2, 5, 70]))]
		    stacks[pid] = stack = fresh + last[random.randrange(len(last) + 1) // 2:] or [1]
		    kernel = [IN_KERNEL, 9, IN_USER] * random.randrange(2)
		    records.append(c.sample(time, kernel + stack, pid=pid))
		    names = [name(pid, address, at > 0) for at, address in enumerate(stack)]
		    expected.append(";".join(["*unknown[+9]"] * bool(kernel) + names))
		open("expected", "w").write("\n".join(expected) + "\n")
		write(linux([c], records))
	EOF
	decoded symbol | cmp - expected
}

@test "frames stay right when the dictionary fills up and is reset" {
	recording <<-'EOF'
		write(pipe([clock], [clock.comm("t"), clock.mmap("/a", 0, 1 << 32)] +
		    [clock.sample(t, [1, *range(t << 12, (t << 12) + 4000), 3]) + ROUND for t in range(1, 200)]))
	EOF
	sp-decode -c perf.data >stream
	grep -q -x '!reset' stream
	same "$(sp-aggregate --format tsv --by thread,symbol --by 'root=outermost .' stream | columns thread symbol root samples)" \
		"t|*a[+1]|*a[+2]|199"
}
