#!/usr/bin/env bats
# The pictures in a real browser.
load ../helpers
load ../pictures
load consumers

flame() {
	needs_browser
	stream '1 600 t alpha;top' '2 100 t alpha;alpha;beta;top' '3 300 t beta;top' |
		sp-classify -r 'first: alpha' -r 'second: beta' | sp-plot flame -o out.svg
}

@test "a click zooms the flame graph, and Reset zoom and Escape undo it" {
	flame
	run -0 browse out.svg 'width beta' 'zoom beta' 'width beta' 'width alpha' 'click #reset' 'width beta' \
		'zoom beta' 'press Escape' 'width beta'
	same "$output" $'463\n1159\n289\n463\n463'
}

@test "a search totals a recursive function once, and the legend marks a class" {
	flame
	run -0 browse out.svg 'press /' 'type ALPH.' 'text #found' 'text #boxes g:not(.dim)' \
		'press Escape' 'count .dim' 'type alpha(' 'text #found' \
		'click .entry[data-colour="1"] rect' 'text #boxes g:not(.dim)'
	same "$output" $'700 ns, 70.00 %\nalpha|alpha|alpha\n0\n0 ns, 0.00 %\nbeta'
}

@test "a box's tooltip gives its weight and class" {
	flame
	same "$(browse out.svg 'point beta' 'text #tooltip text')" \
		'beta|400 ns, 40.00 % of all|2 samples; 300 ns in itself|second'
}

@test "the example timeline finds the 12 shader compiles, explains one, and zooms" {
	needs_browser
	run -0 browse "$ROOT/examples/timeline.svg" 'press /' 'type compile_shader' 'text #found' \
		'drag 20 29' 'text #ticks text' 'press Escape' 'text #ticks text' 'bar 24' 'text #tooltip .strong'
	same "$output" '12 bars
20|21|22|23|24|25|26|27|28|29
0|50|100|150|200|250|300
frameloop, slice 24: 14.55 ms'
}

@test "a hostile name is shown, not run" {
	needs_browser
	name='<script>alert(1)</script><img src=x onerror=alert(2)>]]>'
	text=$(stream '1 5 t NAME label.slice=0')
	sp-plot flame -o flame.svg <<<"${text//NAME/"$name"}"
	sp-plot timeline -o timeline.svg <<<"${text//NAME/"$name"}"
	run -0 browse flame.svg 'point onerror' 'text #tooltip .strong' 'count script' 'count img'
	same "$output" "$name"$'\n1\n0'
	run -0 browse timeline.svg 'bar 0' 'text #tooltip .quiet' 'count script' 'count img'
	same "$output" $'5 ns in <script>alert<…><img src=x onerror=alert(2)>]]>\n1\n0'
}

@test "half a million deep samples make small pictures with all their weight" {
	needs_corpus
	needs_browser
	sp-decode -c "$CORPUS/bench/clang.data.zst" -o in
	sp-plot flame in -o flame.svg
	sp-plot timeline in -o timeline.svg
	(($(stat -c %s flame.svg) < 4000000 && $(stat -c %s timeline.svg) < 4000000))
	same "$(svg_data flame.svg '[.boxes[1:][] | select(.[0] == 0)[3]] | add')" $((494428 * 250000))
	same "$(svg_data timeline.svg '[.lanes[].bars[][0] | .[range(1; length; 2)]] | add')" $((494428 * 250000))
	run -0 browse flame.svg 'count #boxes g' 'press /' 'type ^clang::ParseAST' 'text #found'
	((lines[0] > 1000 && lines[0] < 20000))
	contains "${lines[1]}" 'at least 120.8 s'
}
