# sp-frames on real phones' traces, against the tables of corpus/android/SOURCES.md. Three traces
# state no licence: SYSTRACE_BLOG names a folder that has them, as NAME.html after their tables.
load ../helpers/common
load ../helpers/frames

# trace_named NAME: sets `trace`, and `tables` to the start of its tables' paths.
trace_named() {
	needs_corpus
	tables=$CORPUS/corpus/android/$1
	for trace in "$tables".{pftrace,txt,html}.zst "$CORPUS/corpus/traces/$1.pftrace.zst" "${SYSTRACE_BLOG:-}/$1.html"; do
		[[ ! -f $trace ]] || return 0
	done
	skip "$1.html is absent; pass SYSTRACE_BLOG=DIR"
}

# agrees_with_derived NAME PID: each layer's frames, late frames and seen hitches, to one frame.
agrees_with_derived() {
	trace_named "$1"
	surfaces_of "$trace" 'surface frames late seen' --app "$2" | tr '|' '\t' | tee found
	awk -F '\t' '
		function is_far(a, b) { return a > b + 1 || b > a + 1 }
		NR == FNR { frames[$10]++; late[$10] += $1 < 0 ? $9 : $8; seen[$10] += $9; next }
		{ bad += is_far($2, frames[$1]) || is_far($3, late[$1]) || is_far($4, seen[$1]); delete frames[$1] }
		END { for (layer in frames) bad += frames[layer] > 1; exit bad }' "$tables.$2.derived.tsv" found
}

@test "FrameTimeline's frames, deadlines and late ones are trace_processor's" {
	for name in android15-cold-start nowinandroid perfetto-startup; do
		trace_named $name
		frames_of "$trace" 'pid vsync_id surface end deadline verdict unfinished' | sed -n 's/|-$//p' |
			 sed -E '/\|late$/!s/[^|]*$/-/' | sort >found
		while IFS='|' read -r id _ _ _ _ deadline begin length _ jank pid _ layer; do
			echo "$pid|$id|$layer|$((begin + length))|${deadline:--}|$([[ $jank == *'App Deadline'* ]] && echo late || echo -)"
		done < <(tr '\t' '|' <"$tables.frames.tsv") | sort >expected
		diff <(cut -d '|' -f 1-4,6 expected) <(cut -d '|' -f 1-4,6 found)
		# The layers of one frame have deadlines a fraction of a microsecond apart, and the table one.
		paste -d '|' expected found | awk -F '|' '($5 - $11) ^ 2 > 1e6 { print; bad = 1 } END { exit bad }'
	done
}

@test "each of those frames has trace_processor's UI and render threads" {
	for name in android15-cold-start perfetto-startup; do
		trace_named $name
		frames_of "$trace" 'pid vsync_id phases' | sed -nE 's,^([0-9]+\|[0-9]+\|).*ui/([0-9]+)=.*render/([0-9]+)=.*,\1\2|\3,p' | sort -u >found
		awk -F '\t' '$3 && $4 { print $11 "|" $1 "|" $3 "|" $4 }' "$tables.frames.tsv" | sort -u | diff - found
	done
}

@test "with FrameTimeline taken out, the derived verdicts are Android's to a frame" {
	trace_named android15-cold-start
	sp-decode -c "$trace" | sp-select -v marker=FrameTimeline | sp-frames --list -f tsv | columns 'pid late' >derived
	surfaces_of "$trace" 'pid late' | grep -v '^1286' >recorded
	same "$(sort recorded | xargs)" '27246|1 3067|2 3067|3 3067|4 3363|0'
	same "$(sort derived | xargs)" '27246|1 3067|3 3067|3 3067|4 3363|0'
}

@test "Android 7's launcher and Flutter's SurfaceView agree with the derived tables" {
	agrees_with_derived android7-cold-start 5873
	agrees_with_derived flutter-surfaceview 10773
}

@test "a list that sleeps, a 90 Hz launcher and its wallpaper agree with the derived tables" {
	agrees_with_derived list-jank 24874
	agrees_with_derived miui-launcher 3553
	agrees_with_derived miui-launcher 3346
}

@test "the Unity game has 30 frames a second, and none late" {
	trace_named game-unity-hok
	same "$(surfaces_of "$trace" 'frames fps late seen' --app com.tencent.tmgp.sgame)" '76|29.9|0|0'
}

@test "Chrome's long gaps are pauses, and its short ones hitches" {
	trace_named chrome-surfaceview
	frames_of "$trace" gap --app 8211 | grep -v -- - | sort -n >gaps
	(($(tail -n 1 gaps) < 110000000))
	(($(awk '$1 > 25000000 && $1 < 40000000' gaps | wc -l) == 4))
}

@test "Android 4 has frames without a render thread" {
	trace_named android4-launcher-old
	same "$(surfaces_of "$trace" 'frames late seen' --app 655)" '181|3|1'
	same "$(frames_of "$trace" phases --app 655 | sed 's/=[0-9]*//g' | sort -u)" 'start/655 ui/655'
}

@test "--startup covers the whole of each launch" {
	for name in android15-cold-start perfetto-startup; do
		trace_named $name
		same "$(frames_of "$trace" 'process length' --startup)" \
			"$(awk -F '\t' '{ name = $2; sum += $4 } END { printf "%s|%.0f\n", name, sum }' "$tables.startup.tsv")"
	done
	trace_named android7-cold-start
	same "$(frames_of "$trace" 'pid length' --startup)" '7694|269946500'
}
