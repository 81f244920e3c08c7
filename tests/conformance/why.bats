# sp-why on real traces. Some state no licence: SYSTRACE_BLOG names a folder that has them.
load ../helpers/common

# blog NAME: sets $trace.
blog() {
	trace=${SYSTRACE_BLOG:-}/$1.html
	[[ -f $trace ]] || skip "$1.html is absent; pass SYSTRACE_BLOG=DIR"
}

@test "with FrameTimeline, the frames and the late ones are Perfetto's, by pid and vsync id" {
	needs_corpus
	cd "$CORPUS/corpus"
	for name in android/{android15-cold-start,nowinandroid} traces/perfetto-startup; do
		table=android/${name#*/}.frames.tsv
		rows=$(sp-why --all -f tsv "$name.pftrace.zst" | columns pid vsync_id verdict)
		same "$(cut -d'|' -f1,2 <<<"$rows" | sort -u)" "$(awk -F '\t' '{ print $11 "|" $1 }' "$table" | sort -u)"
		same "$(grep '|late$' <<<"$rows" | cut -d'|' -f1,2 | sort -u)" \
			"$(awk -F '\t' '$10 ~ /App Deadline Missed/ { print $11 "|" $1 }' "$table" | sort -u)"
	done
}

@test "a cold start's table says which frames were late, why, and on which thread" {
	needs_corpus
	text=$(COLUMNS=80 sp-why "$CORPUS/corpus/android/android15-cold-start.pftrace.zst" | tr -s ' \n' ' ')
	contains "$text" 'macrobenchmark.target: 1 frame; 1 late'
	contains "$text" 'the main thread was busy in traversal'
	contains "$text" 'com.android.systemui: 44 frames at 57.6 a second; 9 late'
	contains "$text" 'for RenderThread, which was ready to run but got no CPU'
	contains "$text" 'frames 0, 2, 3 on StatusBar'
}

@test "a launch's causes share its time, and none holds another's" {
	needs_corpus
	sp-why --startup --causes 1000 -f tsv "$CORPUS/corpus/android/android15-cold-start.pftrace.zst" >table
	same "$(columns ms <table | sort -u | cut -d. -f1)" 1531
	columns ms excess_ms <table | awk -F '|' '{ ms = $1; sum += $2 } END { exit !(sum > ms - 0.2 && sum < ms + 0.2) }'
}

@test "frames that start late behind another name it" {
	needs_corpus
	rows=$(sp-why --app 9305 -f tsv "$CORPUS/corpus/android/nowinandroid.pftrace.zst" | columns number follows phase cause)
	contains "$rows" '3|2|start|'
	contains "$rows" '381||start|compose:lazylist:prefetch'
}

@test "the nine planted frames of a game with GPU jobs have their kinds and threads" {
	needs_corpus
	zstd -dc "$CORPUS/gpu-frames/drm-sched.txt.zst" >with.txt
	grep -v dma_fence_wait with.txt >without.txt
	for text in with.txt without.txt; do
		same "$(sp-why --marker '^frame$' -f tsv $text | columns number kind culprit)" \
			"$(columns frame kind thread <"$CORPUS/gpu-frames/truth.tsv")"
	done
	contains "$(sp-why --marker '^frame$' with.txt)" 'for the GPU, which was running a job of upscaler'
}

@test "a list's late frames sleep in obtainView" {
	blog list-jank
	same "$(sp-why --app 24874 -f tsv "$trace" | columns kind cause | sort -u)" 'sleep|obtainView'
}

@test "a launcher's late frames ran on little cores" {
	blog miui-launcher
	contains "$(sp-why --app 3553 "$trace")" 'code  DrawFrame  RenderThread ran on little cores'
	(($(sp-why --app 3553 -f tsv "$trace" | columns detail | grep -c 'little cores') >= 5))
}

@test "a game that holds 30 frames a second has none late" {
	blog game-unity-hok
	contains "$(sp-why --app 19805 --fail-above 0 "$trace")" '76 frames at 29.9 a second; none late'
}
