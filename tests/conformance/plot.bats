#!/usr/bin/env bats
# The SVG pictures in real browsers. A browser is slow to start, so each test has many steps.
load ../helpers/common
load ../helpers/pictures
load ../helpers/traces
load consumers

@test "a flame graph fills any window, zooms, searches and explains, by pointer or keyboard" {
	stream '1 600 t alpha;top' '2 100 t alpha;alpha;beta;top' '3 300 t beta;top' |
		sp-classify -r 'first: alpha' -r 'second: beta' | sp-plot flame -o out.svg
	beta='#boxes g | beta'
	both_show out.svg "width $beta" 'size 2240 800' "width $beta" 'size 540 800' "width $beta" \
		"point $beta @ 0.95" 'seen #tooltip' 'text #tooltip div' 'press Escape' 'count #tooltip div' \
		"click $beta" "width $beta" 'click #reset' "width $beta" \
		'press Escape' 'press ArrowDown' 'press ArrowDown' 'press ArrowDown' 'press ArrowRight' \
		'text #name' 'press Enter' "width $beta" 'press Escape' "width $beta" \
		'click #regex' 'press /' 'type ALPH.' 'text #found' 'text #boxes g:not(.dim)' 'contrast #boxes .dim' \
		'press Escape' 'count .dim' 'press /' 'type second' 'text #found' \
		'press Escape' 'click .entry | second' 'text #boxes g:not(.dim)' <<-END
			463
			879
			199
			true
			beta|400 ns, 40.00 % of all|2 samples; 300 ns in itself|second
			0
			499
			199
			beta
			499
			199
			700 ns, 70.00 %
			alpha|alpha|alpha
			6
			0
			class second: 300 ns, 30.00 %
			beta
		END
}

@test "a search takes the names as shown, a long name can be read, and Reset zoom stays in sight" {
	long=$(printf 'word%.0s' {1..1500})
	printf '%s\n' 'main;Sema::check(int) 20' 'main;parse(Sema&) 70' "main;$(seq -s ';' -f 'f%g' 90);$long 10" |
		sp-decode | sp-plot flame -o out.svg
	both_show out.svg 'press /' 'type Sema' 'text #found' 'click #full' 'text #found' 'press Escape' \
		'point #boxes g | parse' 'scroll main' 'count #tooltip div' \
		'click #boxes g | wordword' 'text #name' 'seen #reset' 'seen #copy' \
		'press Escape' 'seen #boxes g | main' <<-END
			20 samples, 20.00 %
			90 samples, 90.00 %
			0
			$long
			true
			true
			true
		END
}

@test "a search is plain text, finds a copied name, and reaches a narrow match" {
	printf '%s\n' 'main;[kernel.kallsyms] 100' 'main;ns::Table<int>::find(int) 200' 'main;wide;deep;needle 1' \
		'main;wide 9699' | sp-decode | sp-plot flame -o out.svg
	both_show out.svg 'press /' 'type [kernel.kallsyms]' 'text #found' 'press Escape' 'press /' 'type ns::Table<int>::find(int)' \
		'text #found' 'press Escape' 'press /' 'type Table<…>::fi…' 'text #found' 'press Escape' 'press /' 'type ^needle' 'text #found' \
		'press Escape' 'press /' 'type needle' 'count #boxes .marked' 'text #boxes .near' 'press Enter' 'text #boxes .marked' 'text #name' \
		'press Escape' 'click #full' 'press ArrowDown' 'text #name' <<-END
			100 samples, 1.00 %
			200 samples, 2.00 %
			200 samples, 2.00 %
			no match; for an expression, tick Regex
			0
			wide
			needle
			needle
			main
		END
}

@test "a system trace's flame graph opens without its sleep, and a tall timeline keeps its axis and legend" {
	needs_corpus
	sp-decode -c "$CORPUS/corpus/android/android7-cold-start.pftrace.zst" -o in
	sp-plot flame in -o flame.svg
	sp-plot timeline in -o timeline.svg
	busy=$(sp-aggregate --by state -f tsv in | columns state weight | awk -F '|' '$1 == "on-cpu" { printf "%.4g s", $2 / 1e9 }')
	both_show flame.svg 'point #boxes g | all' 'text #tooltip div:nth-child(2)' 'count #boxes .s21' \
		'open timeline.svg' 'scroll main' 'seen .ruler span' 'seen .entry' 'seen .plot.lane' <<-END
			$busy, 100.00 % of all
			0
			true
			true
			false
		END
}

@test "a timeline's search tells apart the classes that share a colour" {
	for i in {1..12}; do samples+=("$i $((10 + i)) t f@/lib/lib$i-.so label.slice=$i"); done
	stream "${samples[@]}" | sp-plot timeline -o out.svg
	both_show out.svg 'press /' 'type lib2-' 'text #found' 'press Enter' 'text #tooltip .strong' <<-END
		1 bar
		t, slice 2: 12 ns
	END
}

@test "a differential flame graph colours by share, and can take the base's widths" {
	stream '1 500 t grew;top' '2 300 t gone;top' '3 200 t same;top' >base
	stream '1 1600 t grew;top' '3 400 t same;top' | sp-plot flame --base base -o out.svg
	both_show out.svg 'text #boxes .d5' 'text #boxes .d3' 'point #boxes g | grew' 'text #tooltip div' \
		'click #side' 'text #boxes .d0' 'width #boxes g | gone' <<-END
			grew
			all|t|top|same
			grew|1.6 µs, 80.00 % of all|base: 500 ns, 50.00 %|+30.00 points|1 sample
			gone
			347
		END
}

@test "the example timeline finds the 12 shader compiles, explains one, and zooms" {
	both_show "$ROOT/examples/timeline.svg" 'press /' 'type compile_shader' 'text #found' 'press Escape' \
		'drag .plot.lane @ 0.068 0.098' 'text .ruler span' 'point .plot.lane @ 0.45' 'text #tooltip .strong' \
		'point .plot.frames @ 0.45' 'text #tooltip div:nth-child(-n+2)' \
		'press Escape' 'text .ruler span' 'press ArrowRight' 'press ArrowRight' 'press ArrowDown' 'press ArrowDown' \
		'text #tooltip .strong' 'size 500 700' 'overlaps .ruler span' 'seen .ruler' <<-END
			12 frames, 12 bars
			20|21|22|23|24|25|26|27|28|29
			frameloop, slice 24: 14.55 ms
			slice 24: 14.14 ms, late|(anonymous namespace)::compile_shader
			0|20|40|60|80|100|120|140|160|180|200|220|240|260|280
			mgl-srv-apply, slice 1: 5.776 ms
			0
			true
		END
}

@test "a timeline's markers and counters have tooltips, and its times stay apart in a deep zoom" {
	small_trace | sp-plot timeline -o out.svg
	both_show out.svg 'point .markers text | draw' 'text #tooltip div' 'point .counter @ 0.9' 'text #tooltip div' \
		'size 600 700' 'press +' 'press +' 'press +' 'press +' 'press +' 'overlaps .ruler span' 'seen #reset' <<-END
			draw|300 µs
			queue (pid 1): 7
			0
			true
		END
}

@test "a name that looks like markup is shown, not run" {
	name='</script><script>alert(1)</script><img src=x onerror=alert(2)>]]>'
	text=$(stream '1 5 t NAME label.slice=0')
	sp-plot flame -o flame.svg <<<"${text//NAME/"$name"}"
	sp-plot timeline --by symbol -o timeline.svg <<<"${text//NAME/"$name"}"
	both_show flame.svg 'point #boxes g | onerror' 'text #tooltip .strong' 'count script, img' \
		'open timeline.svg' 'point .plot.lane' 'text .entry .strong' 'count script, img' <<-END
			$name
			1
			$name
			1
		END
}

# found PATTERN: what a search should say of the 123.607 s in `in`.
found() {
	sp-select "$1" in | sp-aggregate --by event --format tsv | columns weight |
		awk '{ printf "%.4g s, %.2f %%", $1 / 1e9, $1 / 1236070000 }'
}

@test "half a million deep samples make small pictures that hold every call" {
	needs_corpus
	sp-decode -c "$CORPUS/bench/clang.data.zst" -o in
	sp-plot flame in -o flame.svg
	sp-plot timeline in -o timeline.svg
	(($(stat -c %s flame.svg) < 5000000 && $(stat -c %s timeline.svg) < 4000000))
	same "$(svg_data flame.svg '[.boxes[1:][] | select(.[0] == 0)[3]] | add')" $((494428 * 250000))
	same "$(svg_data timeline.svg '[.chart.rows[].items[][2][] | select(length > 2)[1]] | add')" $((494428 * 250000))
	both_show flame.svg 'count .note' 'click #regex' 'press /' 'type ^clang::Sema::' 'text #found' 'press Escape' \
		'press /' 'type Sema' 'click #full' 'text #found' <<-END
		0
		$(found '^clang::Sema::')
		$(found '[Ss][Ee][Mm][Aa]')
	END
}
