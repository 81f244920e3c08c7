#!/usr/bin/env bats
# Patterns about a frame's place, its library and its thread; literal words; picks.
# shellcheck disable=SC2154
load ../../helpers/common

# selects PATTERN TIMES [OPTION]...: of in.sp.
selects() {
	same "$(sp-select "${@:3}" "$1" in.sp | awk '$1 == "time:" { print $2 }' | xargs)" "$2"
}

# table KEY ROWS [OPTION]...
table() {
	same "$(sp-aggregate --by "$1" "${@:3}" -f tsv in.sp | columns "${1%%=*}" weight | paste -sd ' ')" "$2"
}

@test "above and below relate two frames of a stack" {
	stream '1 1 t malloc;draw;main' '2 1 t draw;malloc;main' '3 1 t malloc;load;main' \
		'4 1 t draw;malloc;draw;main' '5 1 u malloc;draw' >in.sp
	selects 'malloc below draw' '1 4 5'
	selects 'draw above malloc' '1 4 5'
	selects 'malloc above draw' '2 4'
	selects 'draw below draw' 4
	selects 'malloc below innermost draw' '1 5'
	selects 'malloc above outermost draw' 2
	selects 'malloc below draw below main' '1 4'
	selects 'leaf malloc below draw' '1 5'
	selects 'not has malloc below draw' '2 3'
	selects 'load or malloc below draw and thread=u' '3 5'
	selects '{ load or malloc } below { main and thread=t }' '1 2 3 4'
	selects 'malloc below not main' '1 3 4 5'
	selects 'load|malloc below draw|nothing' '1 4 5'
	same "$(sp-prune --hide '. below draw' in.sp | sp-aggregate -f tsv | columns symbol weight | xargs)" 'draw|4 malloc|1'
	table 'p=innermost { . above malloc } below main' '-|2 draw|2 load|1'
}

@test "above and below stay ordinary words in names" {
	stream '1 1 t above label.depth=just_below_zero' '2 1 t (below_main)' '3 1 t far_above' '4 1 t a_above_b' |
		sed -E '/symbol:|label/s/_/ /g' >in.sp
	selects above '1 3 4'
	selects 'below main' 2
	selects 'far above' 3
	selects 'far above or zz' 3
	selects 'depth=just below zero' 1
	selects '^a above b' 4
	selects '(a above b|zz)' 4
}

@test "library is a file's base name, and main says whether tid is pid" {
	stream '1 1 t/7 a@/data/app/x/base.apk!/lib/arm64-v8a/liby.so;b@/lib/libc.so process_id=7' \
		'2 2 t/8 a@/other/liby.so process_id=7' '3 4 t/9 a@[anon:dex/from/here]' >in.sp
	selects library=liby.so '1 2'
	selects 'library~^libc and b' 1
	selects 'not has library=libc.so' '2 3'
	selects main=true 1
	selects main=false 2
	table library '[anon:dex/from/here]|4 liby.so|3'
	table main '-|4 false|2 true|1'
	table 'p=outermost . as library' '[anon:dex/from/here]|4 liby.so|2 libc.so|1'
	contains "$(sp-aggregate --by library --inclusive -f tsv in.sp | columns library inclusive_weight)" 'libc.so|1'
}

@test "labels called library and main win over the fields" {
	stream '1 1 t/7 a@liby.so;b@libc.so process_id=7' '2 2 t/8 c@liby.so process_id=7' |
		sp-classify --label library -r 'mine: a' -r 'theirs: b' | sp-classify --label main -r 'yes: c' >in.sp
	selects library=mine 1
	selects library=liby.so ''
	selects main=yes 2
	selects main=true ''
	table library 'other|2 mine|1 theirs|0'
	table main 'yes|2 other|1'
	contains "$(sp-aggregate --by library --inclusive -f tsv in.sp | columns library inclusive_weight)" 'theirs|1'
	contains "$(sp-export --format folded --root library in.sp)" 'mine;b;a 1'
}

@test "-F takes pasted names as they are, in every program" {
	names=('std::vector<int, A<int> >::operator[](unsigned long) const' 'operator=(T const&)' '*libc.so.6[+1a2b]'
		'main::{lambda(int)#1}::operator()(int)' 'operator""_ms(char const*)' '<T as Draw>::draw')
	for name in "${names[@]}"; do
		printf '%s 1\n' "root;$name" 'root;other' | sp-decode >in.sp
		same "$(sp-select -F "leaf $name" in.sp | sp-aggregate -f tsv | columns symbol)" "$name"
		same "$(sp-prune -F --hide "$name" in.sp | sp-aggregate -f tsv | columns symbol | xargs)" 'other root'
		same "$(sp-diff -F --where "$name" -f tsv in.sp in.sp | columns symbol)" "$name"
		table "p=callers $name" '-|1 root|1' -F
		contains "$(sp-classify -F -r "it: $name" in.sp | sp-select class=it)" "$name"
	done
	same "$(sp-select -F 'o.her' in.sp 2>/dev/null | grep -c ^sample:)" 0
}

@test "a name that a --short table prints works in its patterns" {
	stream '1 1 t ns::f(int)::{lambda()#1}::run();ns::g(char)' '2 2 t ns::g(int)' >in.sp
	table symbol 'ns::g|2' --short --where 'leaf symbol=ns::g'
	table symbol 'ns::g|2' --short --where 'leaf ^ns::g$'
	table symbol 'ns::g|2' --short --where 'symbol=ns::g(int)'
	table symbol 'ns::f::{lambda#1}::run|1' --short -F --where 'ns::f::{lambda#1}::run'
	table 'p=callees symbol=ns::g' '<self>|2 ns::f::{lambda#1}::run|1' --short
	stream '1 1 t frame_12@[marker]' '2 2 t frame_12' | sed 's/frame_/frame /' >in.sp
	table symbol 'frame|1' --short --where symbol=frame
}

@test "only a pick that would take any frame prints <self>" {
	stream '1 1 t upload;Apply' '2 2 t Apply;upload' >in.sp
	table 'p=innermost Apply below upload' 'Apply|2 -|1'
	table 'p=innermost . below upload' 'Apply|2 <self>|1'
	table 'p=callees upload' 'Apply|2 <self>|1'
}

@test "callers outermost and callees innermost get past recursion" {
	stream '1 1 t add;fib;fib;fib;solve;main' '2 2 t fib;fib;check;main' >in.sp
	table 'p=callers fib' 'fib|3'
	table 'p=callers outermost fib' 'check|2 solve|1'
	table 'p=callers 2 outermost fib' 'check <- main|2 solve <- main|1'
	table 'p=callees innermost fib' '<self>|2 add|1'
}

@test "expressions match what grep -E matches, in short names and long ones" {
	padding=$(printf 'z%.0s' {1..300})
	for name in ab aab b 'a)b' 'f(x)' acb abcd cd 'a.b' 'a]b' 'xab' 'abab'; do
		printf '%s\n' "$name" "$name$padding" "$padding$name"
	done >names
	sed 's/$/ 1/' names | sp-decode >in.sp
	for expression in 'a*b' 'a+?b' '^a.*b$' 'a)b*' '^b|cd*$' '(ab|cd)+$' 'a(bc)?d|f\(' 'a[]c.]b' 'ab{0}c' \
		'a[[:punct:]]+b' '(a|)b$' 'a\.b*' '(ab){2,}' 'x?(a(b|c)|cd)z*'; do
		same "$(sp-select "$expression" in.sp | sp-aggregate -f tsv | columns symbol | sort)" \
			"$(grep -E "$expression" names 2>/dev/null | sort)"
	done
}

@test "thousands of stars and a very long name are no trouble" {
	stream '1 1 t aaa' "2 1 t b$(printf '%0100000d' 0 | tr 0 a)" >in.sp
	selects "^a$(printf '*%.0s' {1..4000})\$" 1
	selects 'a.*b' ''
	selects 'b.*a' 2
}

@test "thread= also takes the full name of a main thread's process" {
	stream '1 5 example.game/7 f process_id=7 process=com.example.game' \
		'2 3 worker/8 f process_id=7 process=com.example.game' >in.sp
	same "$(sp-select thread=com.example.game in.sp | sp-aggregate --by thread -f tsv | columns thread weight)" 'example.game|5'
	same "$(sp-classify -r 'part: thread~^com' -r 'whole: thread=com.example.game' in.sp 2>/dev/null |
		sp-aggregate --by class -f tsv | columns class weight | grep -v '|0$')" 'whole|5
other|3'
}
