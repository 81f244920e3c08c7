#!/usr/bin/env bats
# JIT code named from a jit-PID.dump.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data

# with_dump: as `recording`, with jitdump.py too. `c` is the event, and `mapped` its usual maps.
with_dump() {
	{
		echo 'from jitdump import *'
		echo "c = ${EVENT:-monotonic}"
		echo 'mapped = [c.mmap("//anon", 0x5000), c.mmap("/gone/jit-10.dump", 0x9000)]'
		cat
	} | recording
}

replaced_code() {
	with_dump <<-'EOF'
		save("jit-10.dump", [load(10, 0x5000, 0x20, "old", 1), load(10, 0x5100, 0x20, "main", 2),
		                     entry(2, 15, bytes(24)), load(30, 0x5010, 0x20, "new", 3), move(50, 0x5100, 0x5000, 0x20, 2)])
		chains = {5: [0x5018], 20: [0x5018, 0x5120], 30: [0x5018, 0x5120], 40: [0x5008], 60: [0x5018, 0x5029]}
		write(linux([c], mapped + [c.sample(time, chain) for time, chain in chains.items()]))
	EOF
}

BY_TIME='*perf-10.map[+5018]
old;main
new;main
old
main;new'

@test "code that is replaced or moved is named by the time of each sample" {
	replaced_code
	gives symbol "$BY_TIME"
	same "$(decoded "file vaddr_in_file" | sed -n 2p)" "/gone/jit-10.dump;/gone/jit-10.dump|5018;511f"
	contains "$(sp-decode perf.data 2>/dev/null | record binary)" $'/gone/jit-10.dump\n  addresses: run-time'
}

@test "a dump is found under --symdir or --symfs, or named in any place and under any name" {
	replaced_code
	mkdir -p root/gone
	mv jit-10.dump root/gone
	decoded symbol
	contains "$(<stderr)" "/gone/jit-10.dump was not found"
	gives symbol "$BY_TIME" --symdir root
	gives symbol "$BY_TIME" --symfs root
	zstd -q root/gone/jit-10.dump -o saved
	gives symbol "$BY_TIME" saved
	same "$(sp-decode perf.data saved 2>/dev/null | fields symbol)" "$BY_TIME"
	refuses "holds no samples" sp-decode saved
	refuses "are both of process 10" sp-decode perf.data saved root/gone/jit-10.dump
	run -0 --separate-stderr sp-decode "$FRAMELOOP/oncpu.data" saved -o out
	contains "$stderr" "saved named no frame"
}

@test "a named dump needs no mapping, and follows its mapping into a container" {
	with_dump <<-'EOF'
		save("dump", [load(1, 0x5000, 0x20, "_Z4drawv")], pid=7)
		open("contained", "wb").write(linux([c], [c.mmap("/jit-7.dump", 0x9000), c.sample(2, [0x5000]), c.sample(3, [0x5000], pid=7)]))
		write(linux([c], [c.comm("node", 1, pid=7, exec=True), c.sample(2, [0x5000]), c.sample(3, [0x5000], pid=7)]))
	EOF
	gives symbol $'*unknown[+5000]\ndraw()' dump
	same "$(sp-decode contained dump 2>/dev/null | fields symbol)" $'draw()\n*unknown[+5000]'
}

@test "a fork keeps the code that its parent had then, until it calls exec" {
	with_dump <<-'EOF'
		save("jit-10.dump", [load(1, 0x5000, 0x20, "inherited"), load(5, 0x5000, 0x20, "later")])
		save("jit-11.dump", [load(4, 0x5100, 0x20, "own")], pid=11)
		write(linux([c], mapped + [c.fork(2, 11, 11), c.mmap("/gone/jit-11.dump", 0x9000, time=3, pid=11), c.sample(6, [0x5000]),
		                           c.sample(7, [0x5000, 0x5101], pid=11), c.comm("sh", 8, pid=11, exec=True), c.sample(9, [0x5000], pid=11)]))
	EOF
	gives symbol $'later\ninherited;own\n*unknown[+5000]'
}

@test "without -k mono, only addresses that held one function are named" {
	EVENT=clock replaced_code
	same "$(decoded symbol | sed -n 2p)" '*perf-10.map[+5018];main'
	contains "$(<stderr)" "addresses that held several functions are left unnamed; record with perf record -k mono"
}

@test "the dump of an earlier run is not used" {
	with_dump <<-'EOF'
		save("jit-10.dump", [load(1, 0x5000, 0x20, "stale")])
		write(linux([c], [c.mmap("/gone/jit-10.dump", 0x9000, time=10**10), c.sample(10**10 + 1, [0x5000])]))
	EOF
	gives symbol '*unknown[+5000]'
	contains "$(<stderr)" "jit-10.dump ends before its process began"
}

@test "random overlapping code gets the names that a plain search gives" {
	with_dump <<-'EOF'
		import random
		random.seed(1)
		code = [(random.randrange(1, 900), random.randrange(0x5000, 0x5400), random.randrange(200), f"f{i}") for i in range(300)]
		save("jit-10.dump", [load(*piece) for piece in code])
		code.sort(key=lambda piece: piece[0])
		hits = [(time, random.randrange(0x5000, 0x5400, 16)) for time in range(1, 1000)]
		with open("expected", "w") as expected:
		    for time, ip in hits:
		        names = [name for at, start, size, name in code if at <= time and 0 <= ip - start < size]
		        print(names[-1] if names else f"*perf-10.map[+{ip:x}]", file=expected)
		write(linux([c], mapped + [c.sample(time, [ip]) for time, ip in hits]))
	EOF
	gives symbol "$(<expected)"
}

@test "a damaged dump is refused with the place, and one that is cut short says where" {
	replaced_code
	mv jit-10.dump whole
	damage() {
		cp whole jit-10.dump
		printf %b "$2" | dd of=jit-10.dump bs=1 seek="$1" conv=notrunc status=none
	}
	damage 136 '\01'
	refuses "jit-10.dump: byte 132: a record has an impossible type or size" sp-decode perf.data
	damage 81 '\01'
	refuses "jit-10.dump: byte 40: a record is too short for its fields" sp-decode perf.data jit-10.dump
	damage 47 '\0177'
	refuses "byte 40: a record is past the limit" sp-decode jit-10.dump
	damage 0 JiTD
	refuses "big-endian" sp-decode perf.data
	head -c 140 whole >jit-10.dump
	refuses "jit-10.dump: byte 132: the last record is cut short" sp-decode perf.data jit-10.dump
	for options in '' '--allow-truncated jit-10.dump'; do
		# shellcheck disable=SC2086
		same "$(decoded symbol $options | sed -n 4p)" old
		contains "$(<stderr)" "warning: jit-10.dump: byte 132: the last record is cut short"
	done
}
