# sp-frames on presents and markers, and as a stage of a stream.
load ../../helpers/common
load ../../helpers/frames

SWAP='glXSwapBuffers surface 1'

# with_meta FIELD...: adds these to the meta_info of the text stream on standard input.
with_meta() {
	sed "1a\\$(printf '  %s\\n' "$@" | sed '$s/\\n$//')"
}

@test "a frame lasts from one present's return to the next's, and frame 0 is the start" {
	{ echo '0 game/7/7 X 5 load' && every 100 16 3 "game/7/7 X 1 $SWAP"; } | events >trace
	same "$(frames_of trace 'process pid surface number source first phases')" \
		'game|7|surface 1|0|presents|true|loop/7=101000000
game|7|surface 1|1|presents|-|loop/7=16000000
game|7|surface 1|2|presents|-|loop/7=16000000'
	same "$(surfaces_of trace 'frames fps late seen')" '3|62.5|0|'
}

@test "each window of each process is a surface, whichever thread presents it" {
	{
		every 0 20 4 'a/7/7 X 1 vkQueuePresentKHR surface 1'
		every 10 20 4 'job/8/7 X 1 vkQueuePresentKHR surface 1'
		every 2 20 4 'a/7/7 X 1 eglSwapBuffers surface 2'
		every 0 25 3 "b/9/9 X 1 $SWAP"
	} | events >trace
	same "$(surfaces_of trace 'pid surface frames fps')" $'7|surface 1|8|100.0\n7|surface 2|4|50.0\n9|surface 1|3|40.0'
	same "$(surfaces_of trace 'pid surface' --app b)" '9|surface 1'
	same "$(surfaces_of trace 'pid surface' --app 7 --surface '2$')" '7|surface 2'
	refuses '--app c matches no process that has frames; give --app one of these: a (pid 7), b (pid 9)' \
		sp decode trace 'then' frames --app c --list
	refuses 'surface 2 (pid 7)' sp decode trace 'then' frames --surface 3 --list
}

@test "a program that stops presenting has hung if it is alive at the end, and not if it has exited" {
	presents() { echo '0 game/7/7 run' && every 1 16 20 "game/7/7 X 1 $SWAP" && echo '47000 other/9/9 X 1 work'; }
	{ presents && echo '400 game/7/7 sleep'; } | events >trace
	same "$(frames_of trace 'number unfinished length' | tail -n 1)" '20|true|46695000000'
	same "$(surfaces_of trace 'frames late')" '21|1'
	{ presents && echo '400 game/7/7 exit'; } | events >trace
	same "$(surfaces_of trace 'frames late')" '20|0'
	{ presents && echo "320 game/7/7 B $SWAP"; } | events >trace
	same "$(frames_of trace 'number unfinished length' | tail -n 2)" $'19|-|16000000\n20|true|46695000000'
}

@test "a window that was replaced, or passed over for long, has not hung" {
	{
		echo '0 game/7/7 run'
		every 1 16 5 "game/7/7 X 1 $SWAP"
		every 500 16 200 'game/7/7 X 1 glXSwapBuffers surface 2'
		every 2500 16 3 "game/7/7 X 1 $SWAP"
		echo '0 splash/8/7 run'
		every 1 16 5 'splash/8/7 X 1 glXSwapBuffers surface 3'
	} | events >trace
	same "$(surfaces_of trace 'surface frames late')" $'surface 2|200|0\nsurface 1|8|0\nsurface 3|5|0'
}

@test "GL on Vulkan counts each frame once, and a Vulkan window of its own is kept" {
	for thread in game/7/7 driver/8/7; do
		{
			echo '0 game/7/7 X 1 load'
			every 10 16 20 "game/7/7 X 5 $SWAP"
			every 11 16 10 "$thread X 1 vkQueuePresentKHR surface 2"
			every 171 16 10 "$thread X 1 vkQueuePresentKHR surface 3"
		} | events >trace
		same "$(surfaces_of trace 'surface frames')" 'surface 1|20'
		same "$(frames_of trace length | sed -n 1p)" 15000000
	done
	{ every 0 16 20 "ui/7/7 X 1 $SWAP" && every 200 16 9 'game/8/7 X 1 vkQueuePresentKHR surface 2'; } | events >trace
	same "$(surfaces_of trace 'surface frames')" $'surface 1|20\nsurface 2|9'
	{ every 0 16 2 "ui/7/7 X 1 $SWAP" && every 20 16 50 'game/8/7 X 1 vkQueuePresentKHR surface 2'; } | events >trace
	same "$(surfaces_of trace 'surface frames')" $'surface 2|45\nsurface 1|2'
}

@test "well-known markers serve without presents, and their numbers do not split a surface" {
	{
		every 0 16 4 'app/7/7 X 5 Choreographer#doFrame 10%d'
		every 1 16 4 'app/7/7 X 1 Choreographer#doFrame - resynced to 20%d in 3.0ms'
		every 0 16 3 'unity/8/8 X 5 PlayerLoop'
		every 0 16 2 'unreal/9/9 X 5 FEngineLoopTick'
		every 6 16 2 "unreal/9/9 X 1 $SWAP"
	} | events >trace
	same "$(surfaces_of trace 'pid surface source frames')" \
		$'7|Choreographer#doFrame|marker|4\n8|PlayerLoop|marker|3\n9|surface 1|presents|2'
}

@test "--marker: each thread is a surface, and a match inside a finished match is no frame" {
	{
		every 0 2000 3 'game/7/7 X 1500 frame %d'
		every 1 2000 3 'game/7/7 X 2 frame inner'
		every 0 16 2 'draw/8/7 X 5 frame'
	} | events >trace
	same "$(frames_of trace 'number phases' --marker frame | sort)" '0|loop/7=1500000000
0|loop/8=5000000
1|loop/7=1500000000
1|loop/8=5000000
2|loop/7=1500000000'
	same "$(surfaces_of trace surface --marker frame)" $'frame (thread 7)\nframe'
}

@test "--marker: a missing end hides no later frame, and a last one that never ends is a hang" {
	{ every 0 16 3 'game/7/7 X 5 frame' && echo '50 game/7/7 B frame' && every 60 16 3 'game/7/7 X 6 frame'; } >marks
	events <marks >trace
	same "$(frames_of trace length --marker frame 2>said | xargs)" '5000000 5000000 5000000 6000000 6000000 6000000'
	contains "$(cat said)" 'left out 1 frame marker whose end is missing'
	printf '%s\n' '200 game/7/7 B frame' '5200 other/9/9 C tick 1' | cat marks - | events >trace
	same "$(frames_of trace 'unfinished length' --marker frame | tail -n 1)" 'true|5000000000'
}

@test "--marker: asynchronous frames overlap and keep their lengths, and instants mark boundaries" {
	printf '%s game/7/7 %s\n' 0 'S|7|frame|0' 16 'S|7|frame|1' 24 'F|7|frame|0' 32 'S|7|frame|2' \
		40 'F|7|frame|2' 56 'F|7|frame|1' 1 'I|7|tick' 11 'I|7|tick' 41 'I|7|tick' | events >trace
	same "$(frames_of trace 'number length' --marker frame)" $'0|24000000\n1|40000000\n2|8000000'
	same "$(frames_of trace 'number length' --marker tick)" $'0|10000000\n1|30000000'
}

@test "it takes the recorded program and whatever else presents, unless --app says otherwise" {
	{
		every 0 16 3 'game/7/7 X 5 PlayerLoop'
		every 0 16 3 "child/8/8 X 1 $SWAP"
		every 0 16 3 'other/9/9 X 5 PlayerLoop'
	} | events | sp-decode --text >stream
	pids() { sp-frames --list -f tsv "$@" | columns pid | sort | xargs; }
	same "$(pids stream)" '7 8 9'
	same "$(with_meta 'recorded_program: game' 'recorded_pid: 7' <stream | pids)" '7 8'
	same "$(with_meta 'recorded_program: game' 'recorded_pid: 7' <stream | pids --app other)" 9
}

@test "a recording of an Android app gives that app's frames, unless --app names another" {
	simulate-trace --android | sp-decode --text |
		sed '1a\  app_package_name: com.example.racer' >stream
	same "$(sp-frames --list -f tsv stream | columns process)" com.example.racer
	same "$(sp-frames --list -f tsv --app com.example.notes stream | columns process)" com.example.notes
}

@test "a frame's GPU time is that of the whole jobs that its process submitted during it" {
	every 0 10 5 "game/7/7 X 1 $SWAP" | events >trace
	{
		for n in 1 2 3; do
			ids="fence=5:$n, ring=gfx"
			echo "game-7 (7) [000] .... 1.0${n}5000: drm_sched_job_queue: dev=card, $ids, job count:0, hw job count:0, client_id:1"
			echo "ring-50 (50) [001] .... 1.0${n}6000: drm_sched_job_run: dev=card, $ids, job count:0, hw job count:1, client_id:1"
			echo "ring-50 (50) [001] .... 1.0$((n + 1))${n}500: drm_sched_job_done: fence=5:$n signaled"
		done
		sed 1d trace
	} | sort -s -k 5,5 >with-jobs
	same "$(frames_of with-jobs gpu_time | tail -n 2)" $'6500000\n7500000'
}

@test "the stream passes unchanged, and frames that it has are replaced" {
	simulate-trace --android | sp-decode --text >stream
	sp-frames stream >framed
	awk '/^[a-z]/ { is_new = /^frame:|^frames_from:/ } !is_new' framed | cmp - stream
	sp-frames framed | cmp - framed
	same "$(sp-frames --app 1500 framed | frame_rows | columns pid | uniq)" 1500
	same "$(cat stream stream | sp-frames | grep -c '^  slice: 0$')" 2
	same "$(cat stream stream | sp-frames --list -f tsv | columns 'pid frames input' | sort | uniq -c | xargs)" '2 1500|62|- 2 2000|114|-'
}

# lag: the most that the stream on standard input is ahead of its last promise, in whole seconds.
# It fails if a frame begins before a promise that came earlier.
lag() {
	awk '/^[a-z]/ { record = $1 }
		record == "frames_from:" && $1 == "time:" { promised = $2 }
		record == "frame:" && $1 == "begin:" && $2 < promised { broken = 1 }
		record == "sample:" && $1 == "time:" && promised && $2 - promised > most { most = $2 - promised }
		END { print int(most / 1e9); exit broken || !promised }'
}

@test "later stages may let items go within seconds, but not those of a hang" {
	simulate-trace --android --rounds 5 --format perfetto | sp-decode -c | sp-frames --text | lag >seconds
	same "$(cat seconds)" 1
	{ every 0 100 10 "game/7/7 X 1 $SWAP" && every 48000 100 30 "game/7/7 X 1 $SWAP" && every 0 100 500 'other/9/9 X 1 work'; } | events >trace
	sp-decode -c trace | sp-frames --text >framed
	same "$(frame_rows <framed | columns length | sort -n | tail -n 1)" 47100000000
	lag <framed
}

@test "--live writes a well-known marker's frames soon" {
	every 0 100 100 'game/7/7 X 5 PlayerLoop' | events | sp-decode >stream
	markers_before_a_frame() { awk '/^frame:/ { found = 1 } /^marker:/ && !found { count++ } END { print count }'; }
	same "$(sp-frames stream | markers_before_a_frame)" 100
	(($(sp-frames --live stream | markers_before_a_frame) < 20))
}

@test "a dead surface holds later stages back for a minute at most" {
	{ every 0 500 10 "dead/9/9 X 1 $SWAP" && every 0 500 600 "game/7/7 X 1 $SWAP"; } | events >trace
	sp-decode -c trace | sp-frames --text | lag >seconds
	same "$(cat seconds)" 61
}

@test "without evidence it says what to record, and it refuses input that is sliced or blamed" {
	every 0 16 4 'game/7/7 X 5 frame' | events | sp-decode >stream
	refuses 'found no frames; on Linux, record with sp-record -- COMMAND' sp-frames stream
	refuses 'name the marker of a frame with --marker' sp-frames --list stream
	refuses "--marker 'draw' gives no frame" sp-frames --marker draw stream
	refuses 'found no app launch' sp-frames --startup stream
	refuses 'found no frames' sp decode "$FRAMELOOP/oncpu.data" 'then' frames
	refuses 'cut into slices' sp window --every 10ms stream 'then' frames --marker frame
	refuses 'put sp-frames before sp-blame' sp blame tid=7 stream 'then' frames --marker frame
	refuses 'give one of them' sp-frames --startup --marker frame stream
	refuses 'add --list' sp-frames -f tsv stream
	refuses '--surface' sp-frames --surface '(' stream
}
