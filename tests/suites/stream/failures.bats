# What the surroundings can do to a program, and input past the limits of samplepipe(7).
# shellcheck disable=SC2154
load ../../helpers/common

# Every program, with arguments on which it succeeds.
commands() {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/zstd-fp.data" >in.sp
	COMMANDS=("sp-decode $FRAMELOOP/zstd-fp.data" 'sp-select . in.sp' 'sp-prune in.sp' 'sp-window in.sp'
		"sp-classify $FRAMELOOP/layers.rules in.sp" 'sp-aggregate in.sp' 'sp-merge in.sp'
		'sp-diff in.sp in.sp' 'sp-symbolize in.sp' 'sp-export --format pprof in.sp' 'sp-plot flame in.sp'
		"sp-annotate --symdir $FRAMELOOP/symbols in.sp" "sp-waves $FIXTURES/umr/table.txt")
}

# limited COMMAND...: in 1 GiB of address space.
limited() {
	(is_sanitized || ulimit -v 1048576; exec timeout 60 "$@")
}

@test "a full disk is an error, and leaves no file" {
	commands
	mkdir out
	for command in "${COMMANDS[@]}"; do
		refuses "No space left on device" sh -c "$command >/dev/full"
		echo old >out/file
		run -2 sh -c "ulimit -f 0; $command -o out/file 2>/dev/null"
		same "$(ls -A out) $(cat out/file)" 'file old'
	done
}

@test "a closed pipe ends a program quietly" {
	commands
	for command in "${COMMANDS[@]}"; do
		# shellcheck disable=SC2086
		run -0 python3 -c '
import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
print(subprocess.run(sys.argv[1:], stdout=writer).returncode)' $command
		same "$(grep -v warning: <<<"$output")" -13
	done
}

@test "a killed stage leaves no file, and fails the stages after it" {
	mkdir out tmp
	mkfifo pipe
	sp-decode "$FRAMELOOP/oncpu.data" >in.sp 2>/dev/null
	for signal in TERM KILL; do
		TMPDIR=tmp sp-window -o out/file <pipe &
		exec 7>pipe
		head -c 3000000 in.sp >&7
		kill -$signal $!
		wait $! || true
		exec 7>&-
		same "$(find out tmp -type f)" ''
	done
	refuses "an earlier stage failed" sp-aggregate <(head -c 3000000 in.sp)
}

@test "an unwritable TMPDIR is named" {
	stream '1 1 t a' >in.sp
	TMPDIR=$PWD/missing refuses "TMPDIR" sp-window -o out.sp in.sp
	TMPDIR=$PWD/missing refuses "TMPDIR" sp-select --busiest a -o out.sp in.sp
	[[ ! -e out.sp ]]
}

@test "-o may name the input" {
	stream '1 1 t a' '2 1 t b' >in.sp
	sp-select b -o in.sp in.sp
	same "$(sp-aggregate -f tsv in.sp | columns symbol)" b
}

@test "a closed standard descriptor never stands for a file" {
	commands
	for command in "${COMMANDS[@]}"; do
		$command -o expected 2>/dev/null
		$command -o out <&- >&- 2>&-
		cmp expected out
		refuses "cannot write standard output" sh -c "$command >&-"
	done
	sp-select absent in.sp -o expected 2>warnings
	sp-select absent in.sp -o out 2>&-
	[[ -s warnings ]]
	cmp expected out
	refuses "cannot read standard input" sh -c 'sp-prune <&-'
}

@test "appending to an input is refused" {
	commands
	cp in.sp before
	for command in "${COMMANDS[@]}" 'sp-prune <in.sp' 'sp-prune before in.sp' 'sp prune in.sp then select .'; do
		[[ $command != *in.sp* ]] || refuses "the input file is the output file" sh -c "ulimit -f 50000; $command >>in.sp"
		cmp before in.sp
	done
}

@test "-o writes through symbolic links, even to a file that is not there yet" {
	stream '1 1 t a' >in.sp
	mkdir links made
	ln -s ../made/new.sp links/first
	ln -s first links/second
	for _ in absent present; do
		sp-prune in.sp -o links/second
		[[ -L links/first && -L links/second ]]
		sp-prune in.sp | cmp - made/new.sp
	done
	ln -s loop loop
	refuses "cannot create loop" sp-prune in.sp -o loop
	ln -s missing/file astray
	refuses "cannot create astray" sp-prune in.sp -o astray
	[[ -L astray ]]
}

@test "an endless line or record is refused" {
	refuses "longer than the limit of 16 MiB" limited sp-prune <(tr '\0' x </dev/zero)
	refuses "past the limit of 64 MiB" limited sp-prune <(printf 'meta_info:\nsample:\n' && yes '  a: b')
	refuses "is not a perf.data" limited sp-decode <(tr '\0' x </dev/zero)
	refuses "limit" limited sp-waves <(tr '\0' x </dev/zero)
}

@test "stacks are read up to 65,536 frames" {
	deep() {
		printf 'meta_info:\nsample:\n  event_count: 1\n'
		seq "$1" | sed 's/^/  vaddr_in_file: /'
		printf 'lost_situation:\n  lost_count: 0\n'
	}
	same "$(deep 65536 | limited sp-prune -c | limited sp-prune --text | grep -c vaddr)" 65536
	refuses "deeper than the limit of 65536" limited sp-prune <(deep 65537)
}

@test "endless definitions and fields are refused" {
	refuses "definitions without a reset" limited sp-prune \
		<(printf 'samplepipe compact 1\nmeta_info:\n' && seq inf | sed 's/.*/@& 0 0 0/')
	refuses "1024 added fields" limited sp-prune \
		<(printf 'meta_info:\nsample:\n' && seq 2000 | sed 's/.*/  k&: 1/' && echo span:)
}

@test "a huge zstd window is refused" {
	stream '1 1 t a' | zstd --long=31 >wide.zst
	refuses "zstd window is past the limit" limited sp-prune wide.zst
}

@test "patterns and slices past their limits are refused" {
	stream '0 1 t a' '9000000000 1 t a' >in.sp
	refuses "nests deeper" limited sp-select "$(printf 'not %.0s' {1..200})a" in.sp
	refuses "nest deeper" limited sp-select "$(printf '(%.0s' {1..20000})" in.sp
	refuses "repetitions written out" limited sp-select '((a{999}){999}){999}' in.sp
	refuses "longer than the limit" limited sp-select "$(printf 'a%.0s' {1..70000})" in.sp
	refuses "1048576 slices" limited sp-window --every 1ns in.sp
}

@test "sums of weights do not overflow silently" {
	stream '1 18446744073709551615 t a' '2 1 t a' >in.sp
	for command in sp-aggregate sp-merge 'sp-diff in.sp' 'sp-export --format folded' 'sp-plot flame' sp-annotate; do
		# shellcheck disable=SC2086
		run -2 $command in.sp
	done
	stream '1 18446744073709551616 t a' >in.sp
	refuses "not a valid event_count" sp-aggregate in.sp
}

@test "-o replaces an input only when both are streams" {
	cp "$FRAMELOOP"/{oncpu.data,layers.rules} .
	sp-decode oncpu.data -o stream.sp
	cksum oncpu.data layers.rules stream.sp >before
	ln -s oncpu.data link
	message='is also an input, and only a stream may replace a stream'
	refuses "$message" sp decode oncpu.data 'then' aggregate -o oncpu.data
	refuses "$message" sp-decode oncpu.data -o link
	refuses "$message" sp-aggregate stream.sp -o stream.sp
	refuses "$message" sp-classify layers.rules stream.sp -o layers.rules
	refuses "$message" sp-diff stream.sp <(cat stream.sp) -o stream.sp
	cksum oncpu.data layers.rules stream.sp | cmp before -
	sp-decode stream.sp -o stream.sp
	sp-classify layers.rules stream.sp -o stream.sp
	grep -q label.layer stream.sp
}

@test "-o does not replace a recording on standard input" {
	cp "$FRAMELOOP/oncpu.data" .
	# shellcheck disable=SC2094
	refuses 'is also an input' sp-decode -o oncpu.data - <oncpu.data
	cmp oncpu.data "$FRAMELOOP/oncpu.data"
}

@test "codes that control a terminal or reorder text are spelt out in tables, pages and messages" {
	name=$'a\xc2\x9bb\xe2\x80\xaec\xe2\x81\xa6d'
	stream "1 5 $name $name" "2 5 $name $name" >in.sp
	for report in aggregate 'aggregate -f '{tsv,csv,json,markdown} 'aggregate --tree' 'decode --info' \
		'plot '{flame,timeline,report} 'export -f '{jsonl,trace} 'diff in.sp'; do
		# shellcheck disable=SC2086
		sp $report in.sp >out 2>&1
		run -1 env LC_ALL=C grep -E $'\xc2\x9b|\xe2\x80\xae|\xe2\x81\xa6' out
	done
	contains "$(sp-aggregate in.sp)" 'a\xc2\x9bb\xe2\x80\xaec\xe2\x81\xa6d'
	refuses 'a\xc2\x9bb\xe2\x80\xaec' sp-aggregate "$name"
}
