# --frames auto and --per slice take their frames from sp-frames.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

# game COUNT [EVENT]...: frames of 4 ms, one every 10 ms, on a thread that never stops running.
game() {
	local events=('0 0 idle/0 switch R game/2') i
	for ((i = 0; i < $1; i++)); do
		events+=("$((i * 10000)) 0 game/2 mark B|2|frame" "$((i * 10000 + 4000)) 0 game/2 mark E")
	done
	trace "${events[@]}" "${@:2}" "$(($1 * 10000)) 0 game/2 switch S idle/0" | sp-decode | sp-frames --marker frame
}

per_frame() {
	sp-aggregate --by thread --where state=on-cpu --frames auto -f tsv "$@" | columns ms_per_frame
}

@test "the count is that of the frames, in each input and after merging" {
	game 10 >ten.sp
	game 20 >twenty.sp
	same "$(per_frame ten.sp)" 10.000
	same "$(per_frame ten.sp twenty.sp)" 10.000
	contains "$(sp-aggregate --frames auto ten.sp twenty.sp)" '30 frames'
	sp-merge ten.sp twenty.sp | sp-merge - ten.sp >merged.sp
	contains "$(sp-aggregate --frames auto merged.sp)" '40 frames'
	run -1 grep -E '^frame(s_from)?:' merged.sp
}

@test "sp-diff counts each side and each run by itself" {
	game 10 >ten.sp
	game 20 >twenty.sp
	sp-merge --runs ten.sp twenty.sp >runs.sp
	same "$(sp-diff --by thread --frames auto -f tsv ten.sp twenty.sp | columns base new)" '10.000|10.000'
	same "$(sp-diff --runs --by thread --frames auto -f tsv runs.sp ten.sp | columns base new)" '10.000|10.000'
}

@test "slices that are frames count too, and a stream without frames is refused" {
	game 10 >ten.sp
	same "$(sp-window --during frame ten.sp | per_frame)" 4.000
	stream '1 5 a f' >plain.sp
	refuses 'put sp-frames after sp-decode' sp-aggregate --frames auto plain.sp
	refuses 'put sp-frames after sp-decode' sp-aggregate --frames auto <(sp-merge ten.sp plain.sp)
	refuses 'put sp-frames after sp-decode' sp-aggregate --frames auto <(sp-window --every 1ms ten.sp)
}

@test "only the frames that end in the window count" {
	contains "$(game 10 | sp-window --from 12ms --to 42ms | sp-aggregate --frames auto)" '; 3 frames'
}

@test "several surfaces are refused by name, merged or not" {
	game 3 ' other-7 (7) [001] .... 1.025000: tracing_mark_write: B|7|frame' \
		' other-7 (7) [001] .... 1.026000: tracing_mark_write: E|7' >two.sp
	refuses 'choose one with sp-frames --app or --surface' sp-aggregate --frames auto two.sp
	contains "$stderr" other
	refuses 'choose one with sp-frames' sp-aggregate --frames auto <(sp-merge two.sp)
}

@test "a table of frames' paths speaks of no unaccounted time, and merging drops their ids" {
	sp decode "$ROOT/examples/android/phone.pftrace.zst" 'then' frames 'then' blame -o paths.sp
	run -0 sp-aggregate --by thread,state paths.sp
	[[ $output == *on-cpu* && $output != *unaccounted* ]]
	grep -q '^  server_pid:' paths.sp
	sp-merge paths.sp >merged.sp
	run -1 grep -E '^  [a-z]+_[pt]id:' merged.sp
}
