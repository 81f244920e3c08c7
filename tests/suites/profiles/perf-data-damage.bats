#!/usr/bin/env bats
# Recordings that are cut, corrupt or foreign.
# shellcheck disable=SC2154 # bats sets $stderr
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data

THREE='records = [clock.mmap("/a", 0x1000), clock.mmap("/b", 0x2000)] + [clock.sample(t, [0x1000]) for t in (1, 2, 3)]'

# salvages MESSAGE TIMES: exits 2 with the message, yet gives these samples under --allow-truncated.
salvages() {
	refuses "$1" sp-decode perf.data
	refuses "--allow-truncated" sp-decode -o out perf.data
	[ ! -e out ]
	gives time "$2" --allow-truncated
	contains "$(<stderr)" "$1"
}

@test "a file cut inside its data gives every whole sample" {
	recording <<<"$THREE; write(container([clock], records, {})[:-9])"
	salvages "the data ends inside a record at byte 608, after 2 whole samples" $'1\n2'
}

@test "a file cut inside its features says what is lost" {
	recording <<<"$THREE; write(linux([clock], records)[:-9])"
	salvages "names of events and symbols may be lost" $'1\n2\n3'
}

@test "the file of a killed Linux perf has no data size" {
	recording <<<"$THREE; f = container([clock], records, {}); write(f[:48] + words(0) + f[56:])"
	salvages "its recorder was killed" $'1\n2\n3'
}

@test "the file of a killed simpleperf has no header" {
	recording "$FRAMELOOP/offcpu.data" <<-'EOF'
		f = open(sys.argv[1], "rb").read()
		write(bytes(104) + f[104 : sum(struct.unpack_from("<QQ", f, 40))])
	EOF
	wanted="time event_type event_count state"
	refuses "its recorder was killed" sp-decode -o out perf.data
	gives "$wanted" "$(sp-decode "$FRAMELOOP/offcpu.data" | fields "$wanted")" --allow-truncated
}

@test "a pipe that ends inside a round was cut" {
	recording <<<'write(pipe([clock], [record(82), clock.sample(1, [1]), ROUND, clock.sample(2, [1])]))'
	salvages "the data ends inside a round" $'1\n2'
}

@test "compressed data that ends inside a record was cut" {
	recording <<<"$THREE; write(pipe([clock], compress([b''.join(records)[:-9]])))"
	salvages "the compressed data ends inside a record" $'1\n2'
}

@test "a record smaller than its header ends the data" {
	recording <<<"$THREE; write(linux([clock], records[:3] + [words(9)] + records[3:]))"
	salvages "a record is smaller than its own header" 1
}

@test "split records cannot build a stack past the limit" {
	recording <<-'EOF'
		sample = record(9, b"", USER) + words(1, 2, 3, 4, 5, 70000, *range(70000))
		pieces = [record(32772, sample[at : at + 60000]) for at in range(0, len(sample), 60000)]
		write(simpleperf([clock], pieces + [record(32773)]))
	EOF
	salvages "a split record is larger than any that the kernel writes" ""
}

@test "a file cut at any byte is never taken for whole" {
	recording <<<"$THREE; write(linux([clock], records))"
	for size in $(seq 9 13 "$(($(wc -c <perf.data) - 1))"); do
		head -c "$size" perf.data >cut.data
		run -2 sp-decode cut.data
	done
}

@test "a finished recording without records is empty, not killed" {
	recording <<<'write(linux([clock], []))'
	gives time ""
}

@test "a count past the end of its record is refused, with the place" {
	recording <<<'write(linux([clock], [record(9, words(1, 2, 3, 4, 5, 2**61), USER)]))'
	refuses "byte 256: a record of type 9 is too short" sp-decode perf.data
}

@test "records that may hold samples and cannot be read never give an empty result" {
	recording <<<"$THREE; write(linux([clock], compress(records, 99)))"
	refuses "records of the unknown type 99 may hold samples" sp-decode perf.data
	recording <<<"$THREE; write(linux([clock], compress(records), {27: pair(0, 2)}))"
	refuses "compressed by method 2" sp-decode perf.data
	recording <<<'write(linux([clock], [record(81, b"not zstd")]))'
	refuses "a compressed record is corrupt" sp-decode perf.data
	recording <<<'write(linux([clock], [record(71, words(8, 0, 0, 0, 0)) + bytes(8)]))'
	refuses "holds a hardware trace" sp-decode perf.data
}

@test "other unknown records and payloads are skipped" {
	recording <<<"$THREE; write(pipe([clock], [record(40, bytes(8)), record(99), record(66, pair(16, 0)) + bytes(16)] + records))"
	gives time $'1\n2\n3'
	contains "$(<stderr)" "skipped 1 records of unknown types, the first of type 99"
}

@test "a file that shrinks while it is read is an error, even under --allow-truncated" {
	local form
	# Small, mapped and cut inside its last page, in pipe mode, and compressed as a whole.
	for form in "linux 8000 500000" "simpleperf 30000 -600" "pipe 30000 1000000" "zstd 30000 200000"; do
		read -r recorder count size <<<"$form"
		recording "$recorder" "$count" <<-'EOF'
			import random
			records = [clock.sample(t * 10**9, [random.getrandbits(60) for _ in range(3)]) + ROUND
			           for t in range(1, int(sys.argv[2]))]
			whole = {"linux": linux, "simpleperf": simpleperf}.get(sys.argv[1], pipe)([clock], records)
			write(subprocess.check_output(["zstd", "-c"], input=whole) if sys.argv[1] == "zstd" else whole)
		EOF
		run -2 --separate-stderr bash -o pipefail -c \
			"sp-decode --allow-truncated perf.data | { head -c 1 && truncate -s $size perf.data && cat; } >/dev/null"
		contains "$stderr" "cannot read perf.data: it shrank"
	done
}

@test "a big-endian file and a part of a directory are refused" {
	recording <<<'write(b"2ELIFREP" + bytes(96))'
	refuses "big-endian" sp-decode perf.data
	recording <<<'write(linux([clock], [], {24: words(1)}))'
	refuses "perf record --threads" sp-decode perf.data
	mkdir parts
	mv perf.data parts/data
	touch parts/data.0
	refuses 'perf inject -i parts -o - | sp-decode' sp-decode parts
}

@test "a recording mangled by a text-mode transfer is named as such" {
	for damage in 'replace(b"\n", b"\r\n")' 'decode(errors="replace").encode()'; do
		recording "$FRAMELOOP/oncpu.data" <<<"write(open(sys.argv[1], 'rb').read().$damage)"
		refuses "mangled by a text-mode transfer" sp-decode perf.data
	done
}
