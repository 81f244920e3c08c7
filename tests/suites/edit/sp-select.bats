# sp-select, and through it the pattern language.
# shellcheck disable=SC2154
load ../../helpers/common

# selects PATTERN TIMES [OPTION]...
selects() {
	stream '1 1 main/1 malloc@libc.so;draw@libgl.so;main label.layer=gl' \
		'2 1 main/1 draw@libgl.so;main cpu=3' \
		'3 1 worker/2 schedule@[kernel.kallsyms];wait@libc.so;run state=off-cpu preempted=true' \
		'4 1 worker/3 operator_new@libc.so;and;a=b process_id=9' |
		sed 's/operator_new/operator new/' >in.sp
	same "$(sp-select "${@:3}" "$1" in.sp | awk '$1 == "time:" { print $2 }' | xargs)" "$2"
	same "$(sp-prune -c in.sp | sp-select --text "${@:3}" "$1" | awk '$1 == "time:" { print $2 }' | xargs)" "$2"
}

@test "a bare term is a regular expression on any frame's symbol" {
	selects raw '1 2'
	selects '^ma.*c$|^run$' '1 3'
	selects 'operator new' 4
	selects . '1 2 3 4'
}

@test "and wants one frame; has wants the stack" {
	selects 'malloc and file~libc' 1
	selects 'malloc and draw' ''
	selects 'has malloc and has draw' 1
	selects 'not malloc' '1 2 3 4'
	selects 'not has malloc' '2 3 4'
	selects 'leaf draw' 2
	selects 'leaf { file~libc and not malloc }' 4
	selects 'draw and not has malloc' 2
}

@test "not binds tightest, then and, then or" {
	selects 'run or draw and cpu=3' '2 3'
	selects '{ run or draw } and cpu=3' 2
	selects 'not thread=main and tid=2' 3
	selects 'not { thread=main and draw } and file~libgl' ''
	selects 'thread=worker or malloc' '1 3 4'
}

@test "every field, and - for one that a sample lacks" {
	selects 'symbol=draw' '1 2'
	selects 'symbol=dra' ''
	selects 'mode=kernel' 3
	selects 'address=10' 1
	selects 'address=0x10' 1
	selects 'source=-' '1 2 3 4'
	selects 'pid=9' 4
	selects 'cpu=-' '1 3 4'
	selects 'event=cpu-clock and state=on-cpu' '1 2 4'
	selects 'preempted=true' 3
	selects 'preempted=false' '1 2 4'
	selects 'layer=gl' 1
	selects 'layer=-' '2 3 4'
}

@test "input names the recording of each segment" {
	(cd "$FRAMELOOP" && sp-decode -c container.data zstd-fp.data) | sp-select input~zstd |
		sp-aggregate --by input -f tsv | columns input >inputs
	same "$(cat inputs)" zstd-fp.data
}

@test "double quotes protect keywords and field syntax" {
	selects '"and"' 4
	selects 'symbol="and"' 4
	selects '"a=b"' 4
	selects 'symbol~a=b' 4
}

@test "the fast path for plain words agrees with regexec" {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data" >in.sp
	for words in 'Draw|Brotli' '^gl|main$' '^main$' 'so\.6\[|\(int\)$' 'int\)|^_' 'zz|$' 'zz|^$'; do
		cmp <(sp-select "leaf $words" in.sp) <(sp-select "leaf ($words)" in.sp)
	done
}

@test "-v keeps the rest" {
	selects malloc '2 3 4' -v
}

@test "--busiest goes by on-CPU weight, and keeps that thread's waits" {
	stream '1 5 pool/1 a' '2 4 pool/2 a' '3 4 pool/2 a' '0 99 pool/1 w state=off-cpu' \
		'100 1 pool/2 w state=off-cpu' '102 50 other/3 a' >in.sp
	same "$(sp-select --busiest thread=pool in.sp | sp-aggregate --by tid -f tsv | columns tid weight)" '2|9'
}

@test "selecting does not shorten the span of text that has no span record" {
	stream '1000000 1000000 t a' '2000000 1000000 t b' '9000000 1000000 t a' | sp-select b |
		sp-aggregate --frame-time 2ms -f tsv | columns ms_per_frame >out
	same "$(cat out)" 0.250
}

@test "a pattern that never matched gets a warning with the remedy" {
	stream '1 1 main a' >in.sp
	run -0 --separate-stderr sp-select thread~aply in.sp
	same "$stderr" "sp-select: warning: pattern: 'thread~aply' matched no sample; sp-aggregate --by thread lists what there is"
}

@test "an unknown field exits 2, suggests symbol~ and leaves the stream unclosed" {
	stream '1 1 main a' >in.sp
	refuses "write symbol~operator=" sp-select -v 'operator=' in.sp
	[[ $output != *lost_situation* ]]
}

@test "bad patterns name their fault" {
	stream '1 1 main a' >in.sp
	refuses "missing PATTERN" sp-select
	refuses "the pattern is empty" sp-select ' ' in.sp
	refuses "'a and' ends where a term is expected" sp-select 'a and' in.sp
	refuses "expected 'and' or 'or' before 'not'" sp-select 'a not b' in.sp
	refuses "ends where '}'" sp-select '{ a' in.sp
	refuses "unclosed double quote" sp-select '"a' in.sp
	refuses "bad regular expression 'f('" sp-select 'f(' in.sp
	refuses "write [0-9]" sp-select 'f\d' in.sp
	refuses "empty regular expression" sp-select 'thread~' in.sp
}

@test "patterns about waits refuse off-CPU text that sp-decode has not weighed" {
	refuses "pipe it through sp-decode" sp-select state=off-cpu "$FRAMELOOP/offcpu.samples.zst"
	sp-select thread~apply "$FRAMELOOP/offcpu.samples.zst" | grep -c '^context_switch:'
}
