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
	figures 'out.html#sort=self&runtime=1' 'click #hitches [data-sort=frame]' fragment 'rows #hitches tbody tr' \
		'click #frames .plot @ 0.173' fragment 'rows #table tbody tr:nth-child(-n+3)' \
		fragment 'text #verdict .excess' 'text .lane-name' 'text #boxes g:last-of-type' \
		'click [data-sort=total]' fragment 'rows #table tbody tr' \
		'click [data-sort=self]' 'click #causes td | mix_audio' fragment 'rows #table tbody tr:first-child' \
		'drag #frames .plot @ 0.002 0.039' fragment 'rows #table tbody tr:nth-child(-n+3)' \
		'open out.html#sort=self&runtime=1&time=100000000-300000000' fragment 'rows #table tbody tr:nth-child(-n+3)'
	same "$(grep '^#' seen | uniq | sed 's/&runtime=1//; s/&order=frame//')" '#sort=self
#sort=self&frame=41
#sort=total&frame=41
#sort=self&cause=mix_audio
#sort=self&frames=0-9
#sort=self&time=100000000-300000000'
	same "$(section 1 | cut -d '|' -f 1,3)" "$(sp-hitches --budget 8ms -f tsv in | columns slice cause)"
	same "$(section 2 | cut -d '|' -f 1,2)" "$(sp-select slice=41 in | top_rows 3)"
	excess=$(sp-hitches --budget 8ms -f tsv in | columns slice excess_ms | awk -F '|' '$1 == 41 { printf "%.4g", $2 }')
	same "$(section 3)" "+$excess ms in convert_pixels"$'\ngame|RenderThread|asset loader\nconvert_pixels'
	sp-select slice=41 in | sp-aggregate --by symbol --short --inclusive --format tsv | columns symbol inclusive_weight >totals
	same "$(section 4 | cut -d '|' -f 1,4 | grep -cxFf totals)" 25
	same "$(section 5 | cut -d '|' -f 1,2)" "$(sp-select 'slice~^(9|157|219)$' in | top_rows 1)"
	same "$(section 6 | cut -d '|' -f 1,2)" "$(sp-select 'slice~^.$' in | top_rows 3)"
	same "$(section 7 | cut -d '|' -f 1,2)" "$(sp-window --skip 100ms --head 200ms in | top_rows 3)"
}

@test "a frame that slept has the function that slept on top, with sp-hitches' excess, and all its time" {
	game_recording | sp-frames | sp-blame >in
	sp-plot report in -o out.html
	figures out.html fragment 'text #selection' 'open out.html#frame=100' fragment 'rows #table tbody tr' \
		fragment 'rows #account tbody tr'
	sp-hitches -f tsv in | columns number ms excess_ms cause >slow
	same "$(head -n 2 seen | tail -n 1)" "Frame $(sort -t '|' -k 2 -rn slow | sed -n '1s/|.*//p')"
	same "$(section 2 | awk -F '|' 'NR == 1 { printf "%.3f", $3 / 1e6 }')|$(section 1 | sed -n '1s/|.*//p')" \
		"$(sed -n 's/^100|[^|]*|//p' slow)"
	same "$(section 2 | awk -F '|' '{ sum += $1 } END { printf "%.3f", sum / 1e6 }')" "$(grep '^100|' slow | cut -d '|' -f 2)"
}

@test "sp-why's page on a Linux game has its causes, and all of a frame's time" {
	sp-why "$ROOT/examples/stutter/recording" -f tsv --html out.html | columns kind cause number ms >slow
	figures 'out.html#-' fragment 'text #causes td.cause' 'click #causes td | serialize_world' fragment \
		'text #selection' 'text .lane-name' fragment 'rows #account tbody tr'
	same "$(section 1 | tr '|' '\n' | sort)" "$(cut -d '|' -f 2 slow | sort)"
	same "$(section 2)" "Frame $(grep '^lock|' slow | cut -d '|' -f 3)"$'\nstutter|autosave'
	same "$(section 3 | awk -F '|' '{ sum += $1 } END { printf "%.3f", sum / 1e6 }')" "$(grep '^lock|' slow | cut -d '|' -f 4)"
}

@test "a phone's trace shows each program, and a frame's phases, deadline and time as the tables have them" {
	needs_corpus
	sp-decode -c "$CORPUS/corpus/android/android15-cold-start.pftrace.zst" | sp-frames | sp-blame >in
	sp-plot report in -o out.html
	figures 'out.html#-' fragment 'text #processes td' 'click #processes td | systemui' fragment 'rows #hitches tbody tr' \
		fragment 'text #facts' 'count .limit' 'text .phase text' fragment 'rows #account tbody tr' \
		'size 700 900' fragment overflow
	COLUMNS=500 sp-hitches in >said
	same "$(section 1 | tr '|' '\n')" "$(grep -E '^[a-z_.0-9]+: [0-9]+ frames?[ ;]' said)"
	sp-hitches -f tsv in | columns process ms vsync_id | grep systemui | sort -t '|' -k 2 -rn >slow
	same "$(section 2 | awk -F '|' '{ printf "%.3f\n", $2 / 1e6 }')" "$(cut -d '|' -f 2 slow)"
	vsync=$(section 3 | sed -n 's/.*past its deadline.*vsync id //p')
	same "$(section 3 | sed -n 2p)" 1
	contains "$(section 3 | sed -n 3p)" 'render: issuing GPU work'
	same "$(section 4 | awk -F '|' '{ sum += $1 } END { printf "%.3f", sum / 1e6 }')" "$(grep -m 1 "|$vsync\$" slow | cut -d '|' -f 2)"
	same "$(section 5)" 0
}

@test "the table compares with the median on-time frame, and the keys, Back and links work" {
	stream '0 1 t present' '10 10 t draw' '20 10 t present' '30 10 t draw' '40 10 t present' '50 10 t draw' \
		'110 60 t load' '120 10 t present' '136 16 t draw' '146 10 t present' '150 4 t draw' |
		sp-window --split-at present >in
	sp-plot report in -o out.html
	sp-select slice=3 in | sp-plot report -o only.html
	both_show out.html 'text #selection' 'rows #table tbody tr' 'text #boxes .d6' 'press ]' 'text #selection' \
		'click #fold' 'press P' 'press {' 'text #selection' back back back 'text #selection' back \
		'press /' 'type dra' 'text #found' reload 'count #table tbody tr' 'press Escape' \
		'click #boxes g | load' 'click #change' 'click .entry' 'click #boxes g | all' back 'count #boxes g' \
		reload 'count #boxes g' 'count .entry[aria-pressed=true]' 'press Escape' 'count #boxes g' 'click .lane-name' 'text #filter' 'click #filter' 'seen #filter' \
		'press Escape' 'text #selection' 'open out.html#frame=99' 'text #fault' \
		'open only.html#frame=3' 'text #table th' <<-END
			Frame 3
			load|60|60|60|60
			present|10|0|10|0
			draw|10|0|10|0
			all|t|load
			Frame 4
			Frames 2 to 3
			Frame 4
			10 ns, 12.50 %
			1
			3
			3
			1
			5
			Only t ✕
			false
			The whole recording
			This page has no frame 99, which the link asks for.
			Function or marker|Self|share|Total|share
		END
}

@test "with two recordings the axis, the list, the title and the link agree on a frame's number" {
	game_frames >in
	sp-plot report --budget 8ms in in -o out.html
	both_show 'out.html#surface=2&frame=41&order=frame' 'text #selection' 'text #hitches [aria-selected=true] button' \
		'text #frames .ruler span:nth-of-type(-n+2)' 'point #frames .plot @ 0.173' 'text #tooltip .strong' 'press n' fragment <<-END
			Frame 41 of recording 2
			41
			0|20
			frame 41: 10.8 ms, late
			#surface=2&frame=48&order=frame
		END
}

@test "a trace's lanes show states, markers, counters and who woke whom, in any window" {
	small_trace | sp-plot report -o out.html
	game_frames >in
	sp-plot report in -o game.html
	slept=$(sp-select slice=100 in | sp-select 'state=on-cpu or thread=game or thread=RenderThread' |
		sp-classify --label part -r 'cause: read_save_file' | sp-aggregate --by part -f tsv |
		columns part weight percent | awk -F '|' '$1 == "cause" { printf "%.4g ms, %s %%", $2 / 1e6, $3 }')
	both_show out.html 'text .lane-name' 'count .arrow' 'point #lanes .lane:has(+ .markers) @ 0.37' \
		'text #tooltip div' 'point .counter @ 0.9' 'text #tooltip div' 'drag .counter @ 0.6 0.9' 'count .arrow' \
		'open game.html#frame=100&search=read_save_file' 'text #found' 'click #waits' 'count #waits:checked' \
		'open game.html#frame=48' 'size 380 700' overflow 'overlaps #frames .ruler span' 'size 2200 900' overflow \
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
	both_show out.html 'text h1' 'text #causes td.cause' 'text #verdict .excess' 'text .lane-name' \
		'point #boxes g:last-of-type' 'count script, img' 'open folded.html' 'count .timeline' 'rows #table tbody tr' <<-END
			$name
			$name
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
		To keep the file small, the on-time frames are averaged in runs of up to 2; the slow ones keep every sample.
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
		'open out.html#time=10000000000-30000000000' fragment 'rows #table tbody tr:nth-child(-n+5)' \
		'click #table tbody button' fragment 'rows #callers tbody tr'
	same "$(section 1 | cut -d '|' -f 2)" "0
$(top_rows 10 <in | cut -d '|' -f 2)"
	same "$(section 2 | cut -d '|' -f 2)" "$(sp-window --skip 10s --head 20s in | top_rows 5 | cut -d '|' -f 2)"
	sp-window --skip 10s --head 20s in | sp-aggregate --tree=callers --min 0.001% -f tsv | columns depth inclusive_weight |
		awk -F '|' '$1 == 0 { roots++ } roots == 1 && $1 == 1 { print $2 }' >callers
	same "$(section 3 | cut -d '|' -f 2 | sort -rn | head -n 3)" "$(head -n 3 callers)"
}
