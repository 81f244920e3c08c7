# sp-blame and sp-hitches on real recordings.
load ../helpers/common

@test "with either trace, the slow frames are the planted ones, each with its cause" {
	needs_corpus
	cd "$CORPUS/hitches"
	planted=$(columns frame cause <truth.tsv | grep -v '|-$')
	for trace in trace.txt.zst trace-boot.txt.zst; do
		sp-decode --symdir . perf.data --trace $trace | sp-window --during 'Choreographer#doFrame' |
			sp-blame -c thread=game >"$BATS_TEST_TMPDIR/path"
		same "$(sp-hitches --budget 8ms -f tsv "$BATS_TEST_TMPDIR/path" | columns slice cause)" "$planted"
		same "$(sp-hitches --budget 8ms -f tsv --by 'own=innermost file~hitches' "$BATS_TEST_TMPDIR/path" |
			columns slice own)" "$planted"
	done
}

@test "a phone's start-up is blamed as the independent table has it" {
	needs_corpus
	name=$CORPUS/corpus/traces/atrace-startup-converted
	same "$(sp-decode "$name.txt.zst" | sp-blame tid=7663 | sp-select 'not partial=true' |
		sp-aggregate --by culprit_tid -f tsv | columns culprit_tid weight | sort)" \
		"$(tr '\t' '|' <"$name.blame-7663.tsv" | sort)"
}

# within_3_percent FOUND EXPECTED: both are lines of KEY|NS. Keys under 0.1 ms are let off.
within_3_percent() {
	awk -F '|' '
		NR == FNR { found[$1] += $2; next }
		{ expected[$1] += $2 }
		END {
			for (key in expected) {
				if (expected[key] < 100000)
					continue
				compared++
				if (found[key] < 0.97 * expected[key] || found[key] > 1.03 * expected[key]) {
					print key ": " found[key] " for " expected[key]
					bad = 1
				}
			}
			exit bad || !compared
		}' <(echo "$1") <(echo "$2")
}

# android_trace NAME
android_trace() {
	local path=$CORPUS/corpus/android/$1.pftrace.zst
	[[ -f $path ]] || path=$CORPUS/corpus/traces/$1.pftrace.zst
	sp-decode -c "$path"
}

# weights_by KEY: of the stream on standard input, leaving out the samples that lack it.
weights_by() {
	sp-aggregate -f tsv --by "$1" | columns "$1" weight | grep -v '^-|'
}

@test "a launch's binder, I/O and lock time agree with Perfetto's breakdown" {
	needs_corpus
	for name in android15-cold-start perfetto-startup; do
		android_trace $name | sp-frames --startup | sp-blame >path
		# Perfetto looks only at the main thread, and a kind may also come from one that it waits for.
		found=$(sp-select 'iowait=true or not server_pid=- or not owner_tid=- or kind=unknown' path | weights_by kind)
		expected=$(awk -F '\t' '
			$3 ~ /_contention$/ { $3 = "lock" }
			$3 == "launch_delay" { $3 = "unknown" }
			$3 ~ /^(binder|io|lock|unknown)$/ { print $3 "|" $4 }' "$CORPUS/corpus/android/$name.startup.tsv")
		within_3_percent "$found" "$expected"
	done
}

@test "time by server and by owner is the same after blame, and in all as in Perfetto's tables" {
	needs_corpus
	for name in android15-cold-start android7-cold-start perfetto-startup; do
		android_trace $name >stream
		sp-blame 'not server_pid=- or not owner=-' stream >path
		for table in binder:server_pid monitor:owner; do
			weights_by ${table#*:} <path >found
			same "$(cat found)" "$(weights_by ${table#*:} <stream)"
			within_3_percent "$(sed 's/.*|/all|/' found)" \
				"$(awk -F '\t' '{ print "all|" $(NF == 7 ? 6 : 5) }' "$CORPUS/corpus/android/$name.${table%:*}.tsv")"
		done
	done
}

@test "on phones' traces each frame's pieces add up to its length" {
	needs_corpus
	cd "$CORPUS/corpus/android"
	for trace in android15* android7* nowinandroid* flutter* chrome*; do
		[[ $trace == *.zst ]] || continue
		sp-decode -c "$trace" | sp-frames | sp-blame --text | awk '
			/^[a-z]/ { record = $1 }
			record == "frame:" && $1 == "slice:" { slice = $2 }
			record == "frame:" && $1 == "begin:" { begin = $2 }
			record == "frame:" && $1 == "end:" { left[slice] = $2 - begin; frames++ }
			$1 == "event_count:" { weight = $2 }
			$1 == "label.slice:" { left[$2] -= weight }
			record == "path_end:" && $1 == "slice:" { whole += left[$2] == 0 }
			END { exit !frames || whole != frames }'
	done
}

@test "the slow frames of the GPU trace are the planted ones, with or without fence waits" {
	needs_corpus
	zstd -dc "$CORPUS/gpu-frames/drm-sched.txt.zst" >whole.txt
	grep -v -e dma_fence_wait -e entries-in-buffer whole.txt >without.txt
	for trace in whole.txt without.txt; do
		same "$(sp-why --marker '^frame$' -f tsv $trace | columns number kind culprit)" \
			"$(columns frame kind thread <"$CORPUS/gpu-frames/truth.tsv")"
	done
}
