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

@test "after blame, time by server and by owner still agrees with Perfetto's tables" {
	needs_corpus
	for name in android15-cold-start android7-cold-start perfetto-startup; do
		android_trace $name | sp-blame 'not server_pid=- or not owner=-' >path
		tables=$CORPUS/corpus/android/$name
		within_3_percent "$(weights_by server_pid <path)" "$(awk -F '\t' '{ print $3 "|" $6 }' "$tables.binder.tsv")"
		within_3_percent "$(weights_by owner <path)" "$(awk -F '\t' '{ print $3 "|" $5 }' "$tables.monitor.tsv")"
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
