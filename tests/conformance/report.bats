#!/usr/bin/env bats
# The report in real browsers, with its figures checked against the tables.
load ../helpers/common
load ../helpers/pictures
load ../helpers/traces
load consumers

# top_rows COUNT: the page's "FUNCTION|SELF" for the stream on standard input.
top_rows() {
	sp-aggregate --by symbol --format tsv | columns symbol weight | sed -n "1,$1p"
}

# figures FILE STEP...: what both browsers see, which must agree.
figures() {
	needs_browser firefox-esr
	browse "$@" >seen
	browser=firefox-esr browse "$@" >seen-too
	diff seen seen-too
}

# section N: of the answers in `seen`, those after the Nth fragment and before the next.
section() {
	awk -v wanted="$1" '/^#/ { at++; next } at == wanted' seen
}

@test "choosing a frame, a cause or a time redraws everything, with sp-hitches' and sp-aggregate's figures" {
	game_frames | sp-blame thread=game >in
	sp-plot report --budget 8ms in -o out.html
	figures 'out.html#sort=self' fragment 'rows #hitches .choice' \
		'click #frames @ 0.173' fragment 'rows #table tbody tr:nth-child(-n+3)' \
		fragment 'text #verdict .late' 'text .lane-name .strong' 'count #arrows path' 'text #boxes g:last-of-type' \
		'click [data-sort=total]' fragment 'rows #table tbody tr' \
		'click [data-sort=self]' 'click #causes .choice | mix_audio' fragment 'rows #table tbody tr:first-child' \
		'drag #frames @ 0.002 0.039' fragment 'rows #table tbody tr:nth-child(-n+3)' \
		'open out.html#sort=self&time=100000000-300000000' fragment 'rows #table tbody tr:nth-child(-n+3)'
	same "$(grep '^#' seen | uniq)" '#sort=self
#sort=self&frame=41
#sort=total&frame=41
#sort=self&cause=mix_audio
#sort=self&frames=0-9
#sort=self&time=100000000-300000000'
	same "$(section 1 | cut -d '|' -f 1,2)" "$(sp-hitches --budget 8ms -f tsv in | columns slice cause)"
	same "$(section 2 | cut -d '|' -f 1,2)" "$(sp-select slice=41 in | top_rows 3)"
	same "$(section 3)" $'+7.11 ms in convert_pixels\ngame|RenderThread|asset loader\n4\nconvert_pixels'
	sp-select slice=41 in | sp-aggregate --by symbol --short --inclusive --format tsv | columns symbol inclusive_weight >totals
	same "$(section 4 | cut -d '|' -f 1,4 | grep -cxFf totals)" 25
	same "$(section 5 | cut -d '|' -f 1,2)" "$(sp-select 'slice~^(9|157|219)$' in | top_rows 1)"
	same "$(section 6 | cut -d '|' -f 1,2)" "$(sp-select 'slice~^.$' in | top_rows 3)"
	same "$(section 7 | cut -d '|' -f 1,2)" "$(sp-window --skip 100ms --head 200ms in | top_rows 3)"
}

@test "the table compares with the mean frame within the budget, and the keys, Back and links work" {
	stream '0 1 t present' '10 10 t draw' '20 10 t present' '30 10 t draw' '40 10 t present' '50 10 t draw' \
		'110 60 t load' '120 10 t present' '136 16 t draw' '146 10 t present' '150 4 t draw' |
		sp-window --split-at present | sp-plot report -o out.html
	both_show out.html 'press n' fragment 'rows #table tbody tr' 'text #boxes .d6' 'press ]' 'text #selection' \
		back 'text #selection' 'press /' 'type dra' 'text #found' reload 'count #table tbody tr' \
		'press Escape' 'press Escape' 'text #selection' 'open out.html#frame=99&time=x&thread=7' 'text #selection' <<-END
			#frame=3
			load|60|60|60|60
			present|10|0|10|0
			draw|10|-2|10|-2
			all|t|load
			Frame 4
			Frame 3
			10 ns, 12.50 %
			1
			The whole recording
			The whole recording
		END
}

@test "a trace's lanes show states, markers, counters and who woke whom, in any window" {
	small_trace | sp-plot report -o out.html
	game_frames >in
	sp-plot report in -o game.html
	slept=$(sp-select slice=100 in | sp-select 'state=on-cpu or thread=game or thread=RenderThread' |
		sp-classify --label part -r 'cause: read_save_file' | sp-aggregate --by part -f tsv |
		columns part weight percent | awk -F '|' '$1 == "cause" { printf "%.4g ms, %s %%", $2 / 1e6, $3 }')
	both_show out.html 'text .lane-name .strong' 'count #arrows path' 'point .lane:has(.lane-name) + .lane canvas @ 0.37' \
		'text #tooltip div' 'point .track-name + canvas @ 0.9' 'text #tooltip div' \
		'drag .track-name + canvas @ 0.6 0.9' 'count #arrows path' \
		'open game.html#frame=100&search=read_save_file' 'text #found' 'click #waits' 'count #waits:checked' \
		'open game.html#frame=48' 'size 380 700' overflow 'overlaps .chart .ruler span' 'size 2200 900' overflow \
		'fills #frames' <<-END
			helper|app
			1
			sleeping: 300 µs at 600 µs|woken by helper|frame
			queue (pid 1): 7
			0
			$slept
			1
			0
			0
			0
			true
		END
}

@test "names that look like markup are shown, not run, and a profile without times has a table" {
	name='</script><script>alert(1)</script><img src=x onerror=alert(2)><!--'
	text=$(stream '0 1 NAME present' '5 5 NAME f' '10 5 NAME present' '15 5 NAME f' '20 5 NAME present' \
		'90 70 NAME NAME' '95 5 NAME present' '99 4 NAME f')
	sp-window --split-at present <<<"${text//NAME/"$name"}" | sp-plot report --title "$name" -o out.html
	printf 'main;f 3\nmain 1\n' | sp-decode | sp-plot report -o folded.html
	both_show out.html 'press n' 'text h1' 'count #causes [title*=onerror]' 'text #verdict .late' 'text .lane-name .strong' \
		'point #boxes g:last-of-type' 'count script, img' 'open folded.html' 'count canvas' 'rows #table tbody tr' <<-END
			$name
			1
			+70 ns in $name
			$name
			2
			0
			f|3|3|3|3
			main|1|1|4|4
		END
}

@test "where frames are averaged to fit, a frame still gets one frame's weight" {
	many_samples | sp-window --split-at present | sp-plot report -o out.html
	both_show 'out.html#frame=8&sort=self' 'text .note' 'rows #table tbody tr' 'press n' 'rows #table tbody tr' <<-END
		To keep the file small, the frames within the budget are averaged in runs of up to 2; the slow ones keep every sample.
		work|990000|0|990000|0
		present|10000|0|10000|0
		stall|2990000|2990000|2990000|2990000
		present|10000|0|10000|0
		work|0|-990000|0|-990000
	END
}

@test "half a million deep samples fit in 10 MB whole, with sp-aggregate's figures" {
	needs_corpus
	sp-decode -c "$CORPUS/bench/clang.data.zst" -o in
	sp-plot report in -o out.html
	(($(stat -c %s out.html) < 10000000))
	figures 'out.html#sort=self' fragment 'count .note' 'rows #table tbody tr:nth-child(-n+10)' \
		'open out.html#time=10000000000-30000000000' fragment 'rows #table tbody tr:nth-child(-n+5)'
	same "$(section 1 | cut -d '|' -f 2)" "0
$(top_rows 10 <in | cut -d '|' -f 2)"
	same "$(section 2 | cut -d '|' -f 2)" "$(sp-window --skip 10s --head 20s in | top_rows 5 | cut -d '|' -f 2)"
}
