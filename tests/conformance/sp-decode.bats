#!/usr/bin/env bats
# sp-decode's text formats, traces and off-CPU weights, against other people's recordings and perf.
# shellcheck disable=SC2154
load ../helpers/common
load ../helpers/decode

@test "the completed waits of thread 6525 add up to 95 ms, from every form of its recording" {
	needs_corpus
	recording=$CORPUS/corpus/simpleperf/perf_with_trace_offcpu_v2
	for input in "$recording".{data,txt.zst,trace}; do
		sp-decode "$input" >out
		end=$(record span <out | awk '$1 == "end:" { print $2 }')
		same "$(fields thread_id state time event_count <out | awk -F '|' -v end="$end" '
			$1 == 6525 && $2 == "off-cpu" && $3 + $4 < end { sum += $4 }
			END { printf "%.0f ms", sum / 1e6 }')" "95 ms"
	done
}

@test "a trace gives the same totals as its perf.data, and the same stacks as its text" {
	needs_corpus
	recording=$CORPUS/corpus/simpleperf/perf_with_trace_offcpu_v2
	same "$(sp-decode "$recording.trace" | totals process_id thread_id event_type state)" \
		"$(sp-decode "$recording.data" | totals process_id thread_id event_type state)"
	sp-decode --report-sample "$recording.trace" |
		"$CORPUS/corpus/same-samples" "$recording.txt.zst" -
}

@test "every recording of simpleperf and its text decode in order, with the same totals" {
	needs_corpus
	for recording in "$CORPUS"/corpus/simpleperf/*.data; do
		text=${recording%.data}.txt.zst
		if [[ ! -e $text ]] || ! zstd -dc "$text" | grep -c ^sample: >/dev/null; then
			continue
		fi
		echo "$recording"
		sp-decode "$recording" >from-data
		sp-decode "$text" >from-text
		same "$(totals thread_id event_type state <from-data)" \
			"$(totals thread_id event_type state <from-text)"
		in_order <from-data
		in_order <from-text
	done
}

@test "every perf script text decodes with all its samples and frames" {
	needs_corpus
	for script in "$CORPUS"/corpus/perf-script/*.txt; do
		echo "$script"
		# Each sample has a line that names its event, and each frame one that ends in its file.
		samples=$(grep -v '^#' "$script" | grep -cE ' (cycles|instructions|cpu-clock):')
		frames=$(grep -v '^#' "$script" | grep -cE '\)$')
		sp-decode "$script" >out 2>messages
		same "$(grep -c '^sample:' out) $(grep -c '  symbol: ' out)" "$samples $frames"
		same "$(<messages)" ""
	done
}

@test "perf script gives the same samples under each set of fields" {
	needs perf
	perf record -q -g -e cpu-clock:u -F 2000 -o perf.data -- \
		awk 'BEGIN { for (i = 0; i < 2e6; i++) sum += sqrt(i) }' || skip "perf may not record here"
	samples=$(perf script -G -F tid | wc -l)
	((samples > 10))
	for options in '' --header -G '-F +pid,+misc' '-F -time' '-F -period' '-F -dso' '-F +srcline' \
		'-F comm,tid,ip,sym' '-G -F comm,tid,ip,sym' '-F ip,sym' '-G -F ip,sym,dso' \
		'-G -F period,event,ip,sym,dso' '-G -F time,event' \
		'--show-task-events --show-mmap-events --show-round-events'; do
		echo "perf script $options"
		# shellcheck disable=SC2086
		perf script $options >text
		sp-decode text >out 2>messages
		same "$(grep -c '^sample:' out)" "$samples"
		same "$(<messages)" ""
	done
}
