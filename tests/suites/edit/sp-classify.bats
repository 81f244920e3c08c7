# shellcheck disable=SC2154
load ../../helpers/common

three_samples() {
	stream '1 1 t copy;draw;parse' '2 2 t draw;parse' '3 4 u idle'
}

# The label of each sample on standard input.
labels() {
	sed -n "s/^  label\.${1:-class}: //p" | paste -sd '|'
}

@test "nearest: the classified frame nearest the leaf decides, by its first rule" {
	same "$(three_samples | sp-classify -r 'P: parse' -r 'D: draw' -r 'E: draw' | labels)" 'D|D|other'
	same "$(three_samples | sp-classify -r 'D: draw' -r 'E: draw' | grep -c 'frame.class')" 2
}

@test "priority: the earliest rule decides, and a frame takes every class once" {
	three_samples | sp-classify -r '%policy priority' -r 'P: parse' -r 'D: draw' -r 'E: draw' -r 'D: raw' >out.sp
	same "$(labels <out.sp)" 'P|P|other'
	same "$(sp-aggregate --by class --inclusive --sort rules -f tsv out.sp | columns class weight inclusive_weight)" \
		$'P|3|3\nD|0|3\nE|0|3\nother|4|4'
	same "$(sp-select frame.class=E out.sp | labels)" 'P|P'
}

@test "directives, comments, and a rule that splits at its first colon and space" {
	printf '%s\n' '# layers' '%label layer' '%default the rest' '%skip copy' '' 'a::b: copy|x: y|parse' >rules
	three_samples | sp-classify rules >out.sp
	same "$(labels layer <out.sp)" 'a::b|a::b|the rest'
	same "$(grep -A3 '^classes:' out.sp)" $'classes:\n  name: layer\n  class: a::b\n  default: the rest'
	same "$(sp-select 'leaf frame.layer=-' out.sp | labels layer)" 'a::b|a::b|the rest'
}

@test "rules may test the sample" {
	same "$(three_samples | sp-classify --label who -r 'U: thread=u' -r 'C: parse and has copy' | labels who)" 'C|other|U'
}

# hidden PATTERN FILE: the stacks without the frames that match, as the plain evaluator sees it.
hidden() {
	sp-prune --hide "$1" "$2" 2>/dev/null | sp-export --format folded --root thread,state 2>/dev/null
}

@test "rules that are matched together take the frames that each pattern takes alone" {
	for seed in 1 2; do "$ROOT/tests/tools/random-stream" $seed 400; done | sp-prune -c >in.sp
	patterns=('draw and thread~2' 'main and has ^draw$' 'x$ and not has main' 'int below draw' 'lead above main'
		'a: b below innermost file~libc' 'd.a above outermost { main and state=off-cpu }' 'leaf draw and mode=kernel'
		'main below draw below lead' 'frame.old=y and has main' 'source~a.cc and address=2026' 'library=libc.so and leaf ^f'
		'not { . below main } and kind=draw' 'has draw and has lead and cpu=1' '[a-d]{2}|^$')
	for i in "${!patterns[@]}"; do echo "r$i: ${patterns[i]}"; done >all.rules
	{ echo '%policy priority' && cat all.rules; } | sp-classify /dev/stdin in.sp >priority.sp
	sp-classify all.rules in.sp >nearest.sp
	earlier=thread=nobody
	for i in "${!patterns[@]}"; do
		[[ $(hidden "${patterns[i]}" in.sp) != "$(hidden thread=nobody in.sp)" ]]
		cmp <(hidden "frame.class=r$i" priority.sp) <(hidden "${patterns[i]}" in.sp)
		cmp <(hidden "frame.class=r$i" nearest.sp) <(hidden "${patterns[i]} and not { $earlier }" in.sp)
		earlier+=" or ${patterns[i]}"
	done
}

@test "thousands of words that overlap each find the names that hold them" {
	awk 'BEGIN { srand(1); for (i = 0; i < 3200; i++) {
		word = ""
		for (size = i < 3000 ? 4 + int(rand() * 10) : 60; size--;) word = word substr("abc", 1 + int(rand() * 3), 1)
		print word >(i < 3000 ? "words" : "names")
	} }'
	sort -u words | sed 's/.*/&: &/; 1i %policy priority' >words.rules
	sed 's/$/ 1/' names | sp-decode | sp-classify words.rules >out.sp
	same "$(awk '$1 == "symbol:" { name = $2 } $1 == "frame.class:" { print name, $2 }' out.sp | sort)" \
		"$(awk 'NR == FNR { words[$0]; next } { for (word in words) if (index($0, word)) print $0, word }' words names | sort)"
}

@test "a rule that an earlier one always beats has still matched" {
	stream '1 1 t a;b' '2 1 t c;a;b' >in.sp
	run -0 --separate-stderr sp-classify -r 'A: a and has b' -r 'B: a and has c' -r 'C: a and has d' in.sp
	contains "$stderr" "'a and has d' matched no sample"
	[[ $stderr != *'has c'* ]]
}

@test "a second run is a fallback for samples of the default class" {
	stream '1 1 t a;b' '2 1 t b' '3 1 t c' | sp-classify -r '%default rest' -r 'A: a' | sp-classify -r 'B: b' >out.sp
	same "$(labels <out.sp)" 'A|B|rest'
	same "$(sp-aggregate --by class --sort rules -f tsv out.sp | columns class | xargs)" 'A B rest'
}

@test "--explain shows what each rule decided, unmatched rules and unclassified frames" {
	three_samples | sp-classify --explain -r 'D: draw' -r 'P: parse' -r 'N: nothing' >out
	same "$(cat out)" "\
cpu-clock: the weight that each rule decided
 share  weight (ns)  samples  class  rule       pattern
42.86%            3        2  D      -r         draw
 0.00%            0        0  P      -r         parse
 0.00%            0        0  N      -r         nothing
57.14%            4        1  other  (default)

cpu-clock: the hottest frames of unclassified samples
 incl.    self  symbol
57.14%  57.14%  idle

rules that never matched
class  rule  pattern
N      -r    nothing"
}

@test "a rule file as people save it gives the clean result" {
	sp-decode -c "$FRAMELOOP/oncpu.data" >in.sp
	{ printf '\xef\xbb\xbf' && sed 's/$/ \t\r/; s/^backend: /  backend :\t/' "$FRAMELOOP/layers.rules" | head -c -1; } >saved
	cmp <(sp-classify saved in.sp) <(sp-classify "$FRAMELOOP/layers.rules" in.sp)
	iconv -t UTF-16 "$FRAMELOOP/layers.rules" >wide
	refuses "wide is UTF-16" sp-classify wide in.sp
	tr '\n' '\r' <"$FRAMELOOP/layers.rules" >old-mac
	refuses "LF or CRLF" sp-classify old-mac in.sp
}

@test "a bad rule is named by file and line" {
	three_samples >in.sp
	bad() {
		printf 'A: a\n%s\n' "$1" >rules
		refuses "rules:2: $2" sp-classify rules in.sp
	}
	bad 'B:b' "expected 'CLASS: PATTERN'"
	bad ': b' 'a class needs a name'
	bad 'B: (b' 'bad regular expression'
	bad 'B: thraed=t' "unknown field 'thraed'"
	bad '%polcy nearest' 'unknown directive'
	bad '%policy first' "'first' is not one of nearest|priority"
	for name in thread wait slice leaf weight 'two words'; do
		bad "%label $name" "a label cannot be called '$name'"
	done
	refuses "in.sp is a profile, not a rule file" sp-classify in.sp
	refuses "has no rules" sp-classify /dev/null in.sp
}

@test "rules that match nothing get a warning" {
	three_samples >in.sp
	run -0 --separate-stderr sp-classify -r 'A: draw' -r 'B: nothing' in.sp
	contains "$stderr" "'nothing' matched no sample"
	echo 'B: nothing' >rules
	run -0 --separate-stderr sp-classify rules in.sp
	contains "$stderr" "no rule matched any sample"
}

@test "--explain gives each of many events its own hottest frames" {
	seq 60000 | awk '{ print $1, 1, "t", "f" $1, "event_type=e" $1 }' | awk -f "$ROOT/tests/helpers/stream.awk" |
		sp-classify --explain -r 'a: f7' >out
	contains "$(grep -A2 '^e59999: the hottest' out)" f59999
}

# layer_of 'FILE!SYMBOL'...: the built-in layer of one stack, leaf first.
layer_of() {
	local frame
	{
		printf 'meta_info:\nsample:\n  event_count: 1\n'
		for frame; do
			printf '  vaddr_in_file: 0\n  file: %s\n  symbol: %s\n' "${frame%%!*}" "${frame#*!}"
		done
		printf 'lost_situation:\n  lost_count: 0\n'
	} | sp-classify -F --builtin graphics | sp-aggregate -f tsv --by layer | columns layer weight | sed -n 's/|1$//p'
}

@test "--builtin graphics knows the layers of Linux and Android" {
	lib=/usr/lib/x86_64-linux-gnu
	while IFS='|' read -r frame layer; do
		same "$frame $(layer_of "$frame" '/opt/game!main')" "$frame $layer"
	done <<-END
		/opt/game!update|app
		/opt/game/libphysics.so!step|app
		/opt/game!SDL_PumpEvents|engine
		$lib/libSDL2-2.0.so.0!-|engine
		$lib/dri/swrast_dri.so!-|driver
		$lib/libnvidia-glcore.so.550.54!-|driver
		$lib/libLLVM-15.so.1!-|shader compiler
		$lib/libgallium-24.2.so!nir_opt_algebraic|shader compiler
		//anon!-|generated code
		$lib/libxcb.so.1.1.0!-|display
		$lib/ld-linux-x86-64.so.2!-|runtime
		[kernel.kallsyms]!schedule|kernel
		/data/app/x/base.apk/lib/arm64/libunity.so!-|engine
		/data/app/x/lib/arm64/libil2cpp.so!-|app
		/data/app/x/oat/arm64/base.odex!com.x.Main.draw|app
		/system/lib64/libhwui.so!-|engine
		/system/lib64/libgui.so!-|display
		/vendor/lib64/egl/libGLESv2_adreno.so!-|driver
		/vendor/lib64/egl/libGLES_mali.so!-|driver
		/vendor/lib64/libllvm-glnext.so!-|shader compiler
		/apex/com.android.art/lib64/libart.so!-|runtime
	END
}

@test "in those, the C library is its caller's, and a marker is nobody's" {
	libc='/usr/lib/x86_64-linux-gnu/libc.so.6!memcpy'
	same "$(layer_of "$libc" '/usr/lib/dri/iris_dri.so!-' '/opt/game!main')" driver
	same "$(layer_of "$libc" '/opt/game!main' "$libc")" app
	same "$(layer_of "$libc" '[marker]!SDL_frame')" runtime
}

@test "--show-builtin prints a file that gives the same, and -r goes before the built-in rules" {
	stream '1 5 t SDL_Delay' '2 7 t glfwPollEvents' >in.sp
	sp-classify --show-builtin graphics >rules </dev/null
	same "$(sp-classify rules in.sp)" "$(sp-classify --builtin graphics in.sp)"
	same "$(sp-classify --builtin graphics -r 'mine: ^SDL_' in.sp | sp-aggregate -f tsv --by layer |
		columns layer weight | grep -v '|0$')" 'engine|7
mine|5'
	refuses 'choose graphics or kinds' sp-classify --builtin layers in.sp
	refuses 'choose graphics or kinds' sp-classify --show-builtin layers
}
