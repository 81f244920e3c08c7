#!/usr/bin/env bats
# simpleperf's protobuf trace.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/decode

# Writes a small trace, with its tables after its samples.
make_trace() {
	python3 - <<'END'
import struct, sys

def varint(n):
    n %= 1 << 64
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

def message(*fields):
    return b"".join(varint(k << 3) + varint(v) if isinstance(v, int)
                    else varint(k << 3 | 2) + varint(len(v)) + v for k, v in fields)

def frame(address, symbol, execution=0):
    return 3, message((1, address), (2, 0), (3, symbol), (4, execution))

records = [
    (5, message((1, b"cpu-clock"), (1, b"sched:sched_switch"), (2, b"org.example"), (6, 1))),
    (6, message((1, 1), (2, 70), (3, 8))),
    (1, message((1, 90), (2, 8), frame(16, 0, 2), frame(32, 2, 3), frame(48, 1, 1), (4, 250))),
    (1, message((1, 10), (2, 8), frame(255, -1), (4, 1), (5, 1))),
    (2, message((1, 2), (2, 3))),
    (3, message((1, 0), (2, b"/lib/app.so"), (3, b"draw(int)"), (3, b"main"), (3, b"interpret"))),
    (4, message((1, 8), (2, 7), (3, b"Render\nThread"))),
]
bodies = [message(record) for record in records] + [b""]
sys.stdout.buffer.write(b"SIMPLEPERF\1\0" + b"".join(struct.pack("<I", len(b)) + b for b in bodies))
END
}

@test "a trace is named from its tables, ordered and weighed" {
	make_trace >trace
	sp-decode trace >out
	same "$(fields time event_count state process_id thread_name file symbol <out)" \
		'10|60|off-cpu|7|Render\x0aThread|/lib/app.so|*app.so[+ff]
90|250|-|7|Render\x0aThread|/lib/app.so;/lib/app.so|draw(int);main'
	contains "$(record meta_info <out)" "  app_package_name: org.example"
	contains "$(record lost_situation <out)" "  lost_count: 3"
}

@test "a trace may be piped in, and compressed" {
	make_trace >trace
	sp-decode <trace >expected
	make_trace | sp-decode | cmp - expected
	zstd -c trace | sp-decode | cmp - expected
}

@test "a trace shows ART frames and execution types on request" {
	same "$(make_trace | sp-decode --show-art-frames --show-execution-type |
		fields symbol execution_type | tail -n 1)" \
		"draw(int);interpret;main|jit_jvm_method;art_method;interpreted_jvm_method"
}

@test "a trace that is cut at any byte is never taken for whole" {
	make_trace >trace
	for ((size = $(wc -c <trace) - 1; size > 0; size--)); do
		head -c "$size" trace >part
		status=0
		sp-decode part >out 2>message || status=$?
		[[ $status == 2 && $(<message) == *"cut short"* && $(<out) != *lost_situation* ]]
	done
}

@test "--allow-truncated keeps the samples of a trace that lost its names" {
	make_trace | head -c -60 >part
	run -0 --separate-stderr sp-decode --allow-truncated part
	same "$(fields event_count symbol <<<"$output")" \
		$'60|*unknown[+ff]\n250|*unknown[+10];*unknown[+30]'
	contains "$stderr" "the names of files, symbols and threads come last"
}

@test "a damaged trace is refused with the place" {
	printf 'SIMPLEPERF\2\0\0\0\0\0' >trace
	refuses "version 2" sp-decode trace
	printf 'SIMPLEPERF\1\0\377\377\377\377' >trace
	refuses "at byte 12, the message is past the limit" sp-decode trace
	printf 'SIMPLEPERF\1\0\2\0\0\0\12\11\0\0\0\0' >trace
	refuses "at byte 12, the message is malformed" sp-decode trace
	printf 'SIMPLEPERF\1\0\2\0\0\0\112\0\0\0\0\0' >trace
	refuses "unknown kind" sp-decode trace
	{ make_trace && make_trace; } >trace
	refuses "more follows the end" sp-decode trace
}
