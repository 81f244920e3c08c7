#!/usr/bin/env bats
# simpleperf's perf.data.
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data

@test "--report-sample gives simpleperf's own samples" {
	wanted="time event_type event_count thread_id vaddr_in_file file symbol"
	for name in oncpu offcpu zstd-fp; do
		zstd -dc "$FIXTURES/frameloop/$name.txt.zst" | fields "$wanted" | sort >expected
		sp-decode --report-sample --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/$name.data" |
			fields "$wanted" | sort | cmp - expected
	done
}

@test "a recording without build ids or base offsets is named at once, or later" {
	table() {
		sp-select 'leaf file~libMobileGL' | sp-aggregate --format tsv --short | columns symbol samples
	}
	expected=$(columns symbol samples <"$FIXTURES/frameloop/container.tsv")
	same "$(sp-decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/container.data" | table)" "$expected"
	same "$(sp-decode "$FRAMELOOP/container.data" |
		sp-symbolize --object "libMobileGL=$FRAMELOOP/symbols/libMobileGL.so" | table)" "$expected"
}

@test "a recording reads the same from a pipe and from a zstd file" {
	sp-decode "$FRAMELOOP/zstd-fp.data" | grep -v input: >expected
	zstd -c "$FRAMELOOP/zstd-fp.data" | sp-decode | grep -v input: | cmp - expected
}

@test "a late sample is put in order, and bears the name that its thread had then" {
	recording <<-'EOF'
		c = clock
		write(simpleperf([c], [c.comm("old"), c.sample(80_000_000, [1]), c.sample(10_000_000, [1]),
		                       c.comm("new"), c.sample(90_000_000, [1])]))
	EOF
	gives "time thread_name" $'10000000|old\n80000000|old\n90000000|new'
}

@test "off-CPU samples are known by their event, in a recording without kernel frames" {
	recording <<-'EOF'
		c, s = Event(flags=SWITCHES | 1 << 5), Event("sched:sched_switch", 2, 2, 91)
		write(simpleperf([c, s], [c.sample(10, [1], period=5), s.sample(20, [2]), c.switch(21, 0x2000), c.switch(120)],
		                 trace_offcpu=True))
	EOF
	gives "event_type event_count state" $'cpu-clock:u|5|-\ncpu-clock:u|100|off-cpu'
}

@test "each counter of --add-counter is an event, beside the sampled one" {
	recording <<-'EOF'
		events = [Event(name, id, 0, id - 1, USUAL | READ, read_format=1 | 2 | 4 | 8)
		          for id, name in ((1, "cpu-cycles"), (2, "instructions"))]
		write(simpleperf(events, [events[0].sample(time, [1], period=100, read=words(2, 0, 0, cycles, 1, done, 2))
		                          for time, cycles, done in ((1, 103, 70), (2, 201, 70), (3, 305, 95))]))
	EOF
	gives "time event_type event_count" "1|cpu-cycles|100
1|instructions|70
2|cpu-cycles|100
3|cpu-cycles|100
3|instructions|25"
	gives event_type $'cpu-cycles\ncpu-cycles\ncpu-cycles' --report-sample
}

@test "stacks are cut as simpleperf cuts them only under --report-sample" {
	recording <<-'EOF'
		libc = file("/lib/libc.so", [(0x10, 8, "__start_thread"), (0x20, 8, "_ZN1a1fEPFviE")])
		write(simpleperf([clock], [clock.mmap("/lib/libc.so", 0x1000), clock.sample(1, [0x1020, 0x1010, 0x1020]),
		                           clock.sample(2, [0x1020, 0x9, 0x1010])], [libc]))
	EOF
	f="a::f(void (*)(int))"
	gives symbol "$f;__start_thread;$f"$'\n'"$f;*unknown[+9];__start_thread"
	gives symbol "$f;__start_thread"$'\n'"$f" --report-sample
}

java_recording() {
	recording <<-'EOF'
		files = [file("/libart.so", [(0, 8, "Interpret"), (8, 8, "art_jni_trampoline"), (16, 8, "Builtin")]),
		         file("/base.dex", [(0x40, 8, "a.b"), (0x50, 8, "a.b"), (0x60, 8, "a.c")], DEX),
		         file("/x_jit_app_cache:0-9", [(0x3000, 8, "void a.b(int)"), (0x3008, 8, "int z.y()")]),
		         file("/native.so", [(0, 8, "native")])]
		c, art, trampoline, builtin, b, other, jit_b, jit_y, native = clock, 0x1000, 0x1008, 0x1010, 0x2044, 0x2060, 0x3004, 0x3008, 0x4000
		stacks = [native, art, art, other, art, native, art], [builtin, trampoline, other], [jit_b, art, b], [jit_b, other, jit_y]
		write(simpleperf([c], [c.mmap("/libart.so", 0x1000), c.mmap("/base.dex", 0x2000), c.mmap("/native.so", 0x4000),
		    c.mmap("/x_jit_app_cache:0-9", 0x3000, protection=0x4004)] + [c.sample(1, stack) for stack in stacks], files))
	EOF
}

@test "ART frames next to Java are hidden, and JIT frames join their dex methods" {
	java_recording
	gives symbol $'native;a.c;native;Interpret\nBuiltin;a.c\na.b\na.b;a.c;int z.y()'
	same "$(decoded "vaddr_in_file file" | tail -n 1)" "40;60;3008|/base.dex;/base.dex;[JIT app cache]"
}

@test "--show-art-frames and --show-execution-type" {
	java_recording
	same "$(decoded "symbol execution_type" --show-art-frames --show-execution-type | sed -n '2,3{s/_method//g;p}')" \
		"Builtin;art_jni_trampoline;a.c|native;art;interpreted_jvm
a.b;Interpret;a.b|jit_jvm;art;interpreted_jvm"
}

@test "--proguard-mapping-file renames Java frames" {
	java_recording
	printf '%s\n' 'com.Game -> a:' '    void draw(int) -> b' 'com.Z -> z:' >mapping.txt
	same "$(decoded symbol --proguard-mapping-file mapping.txt | tail -n 1)" "com.Game.draw;com.Game.c;com.Z.y"
}

@test "split kallsyms, modules, symbol maps and initial maps all name frames" {
	recording <<-'EOF'
		c, text = clock, b"ffff000000001000 T core\nffff000000009000 t other\t[m]\n"
		whole = record(32769, struct.pack("<I", len(text)) + text)
		split = [record(32772, whole[:20]), record(32772, whole[20:]), record(32773)]
		maps = c.mmap("[kernel.kallsyms]", 0, 2**64 - 1, mode=KERNEL) + c.mmap("/m.ko", 0xFFFF000000008000, 0x2000, mode=KERNEL)
		files = [file("/m.ko", [(0x110, 8, "own")], 1, 0x100, 0x20), file("perf-10.map", [(0x5010, 8, "jitted")], SYMBOL_MAP)]
		chain = [IN_KERNEL, 0xFFFF000000001004, 0xFFFF000000008030, 0xFFFF000000009004, IN_USER, 0x5010]
		write(simpleperf([c], split + [c.sample(1, chain)], files, features={134: b"".join(compress([maps]))}))
	EOF
	gives "symbol file" "core;own;other [m];jitted|[kernel.kallsyms];/m.ko;/m.ko;perf-10.map"
	gives file "[kernel.kallsyms];/m.ko;[kernel.kallsyms];perf-10.map" --report-sample
}
