# Android's frames: a simulated phone against its truth, and small traces of the odd cases.
load ../../helpers/common
load ../../helpers/frames
load ../../helpers/manual

PHONE=$ROOT/examples/android/phone.pftrace.zst
TRUTH=$ROOT/examples/android/truth.tsv
SF=sf/5/5

# vsyncs FIRST COUNT: ticks at 50 Hz, from that millisecond.
vsyncs() {
	every "$1" 20 "$2" "$SF C VSYNC-app %d"
	every "$1" 20 "$2" "$SF C VSYNC-sf %d"
}

# buffer MILLISECOND THREAD LAYER: it is queued then, and latched at the next tick.
buffer() {
	printf '%s\n' "$1 $2 X 1 queueBuffer" "$1.5 binder/6/5 C $3 1" "$(($1 / 20 * 20 + 20)).2 $SF C $3 0"
}

# game MILLISECOND...: queues a buffer at each, and sleeps in between.
game() {
	for time; do
		echo "$((time - 2)) game/7/7 run"
		buffer "$time" game/7/7 'SurfaceView#0'
		echo "$((time + 2)) game/7/7 sleep"
	done
}

@test "the example is what the simulator writes" {
	simulate-trace --android --format perfetto --truth truth >simulated
	cmp truth "$TRUTH"
	same "$(frames_of simulated 'pid begin end verdict')" "$(frames_of "$PHONE" 'pid begin end verdict')"
}

@test "with FrameTimeline, each frame has its vsync, verdict and threads, and the game is beside it" {
	same "$(frames_of "$PHONE" 'pid vsync_id begin verdict' --app com.example.notes)" \
		"$(columns 'pid vsync_id begin verdict' <"$TRUTH" | grep ^2000)"
	same "$(frames_of "$PHONE" begin --app com.example.racer)" "$(columns 'pid begin' <"$TRUTH" | sed -n 's/^1500|//p')"
	same "$(frames_of "$PHONE" phases --app 2000 | sed 's/=[0-9]*//g' | sort -u)" 'start/2000 ui/2000 render/2001 gpu/2001'
	same "$(frames_of "$PHONE" period | cut -c 1-2 | sort -u | xargs)" '16 83'
	same "$(surfaces_of "$PHONE" 'process source frames late seen')" \
		$'com.example.notes|frame-timeline|114|7|8\ncom.example.racer|buffers|62|1|1'
}

@test "without FrameTimeline the same frames are late, for each of several apps" {
	simulate-trace --android --apps 3 --rounds 2 --truth truth >trace
	same "$(frames_of trace 'pid vsync_id verdict' | grep '^2.*late')" "$(columns 'pid vsync_id verdict' <truth | grep '^2.*late')"
	same "$(surfaces_of trace 'pid frames seen' | sort)" \
		"$(awk 'NR > 1 { all[$1]++; seen[$1] += $5 == "true" } END { for (pid in all) print pid "|" all[pid] "|" seen[pid] }' truth | sort)"
}

@test "sp-why gives each frame its verdict, and each planted fault its kind and cause" {
	same "$(sp-why --all -f tsv "$PHONE" | columns 'pid begin verdict seen' | sort)" \
		"$(columns 'pid begin verdict seen' <"$TRUTH" | sort)"
	sp-why -f tsv "$PHONE" | columns 'begin kind cause' >found
	columns 'begin kind cause' <"$TRUTH" | grep -v '|-|-$' >planted
	same "$(cut -d '|' -f 1,2 found | sort)" "$(cut -d '|' -f 1,2 planted | sort)"
	while IFS='|' read -r begin _ cause; do
		contains "$(grep "^$begin" found | cut -d '|' -f 3)" "${cause#-}"
	done <planted
	contains "$(sp-why "$PHONE")" 'little cores'
}

@test "so it does from atrace's text, but for the compositor, which only FrameTimeline blames" {
	simulate-trace --android --truth truth >trace
	same "$(sp-why -f tsv trace | columns 'begin kind' | sort)" \
		"$(columns 'begin kind verdict' <truth | sed -n 's/|late$//p' | sort)"
}

@test "FrameTimeline alone gives the verdicts, and a window's name finds its app" {
	sp-decode "$PHONE" | sp-select --text marker=FrameTimeline | grep -v '^  process:' | sp-frames --app com.example.notes | frame_rows >rows
	same "$(columns 'pid vsync_id begin verdict' <rows)" "$(columns 'pid vsync_id begin verdict' <"$TRUTH" | grep ^2000)"
	same "$(columns process <rows | uniq)" com.example.notes
	same "$(columns phases <rows | sed 's/=[0-9]*//g' | sort -u)" 'start/2000 ui/2000'
}

@test "with scheduler events but no markers, the render thread's part begins when it is woken" {
	sp-decode "$PHONE" | sp-select 'marker=FrameTimeline or not sched=-' | sp-prune --hide 'file=[marker]' | sp-frames >framed
	same "$(frame_rows <framed | columns phases | sed 's/=[0-9]*//g' | sort -u)" 'start/2000 ui/2000 render/2001'
	contains "$(sp-blame <framed | sp-hitches)" 'RenderThread ran on little cores'
}

@test "a game's frame that the GPU held up has a gpu phase, whether it was latched late or early" {
	for latch in 140.2 100.2; do
		{
			vsyncs 0 10 && game 5 25 45 65
			printf '%s\n' '85 game/7/7 X 1 queueBuffer' '85.2 game/7/7 X 0.1 Trace GPU completion fence 5' \
				'85.5 binder/6/5 C SurfaceView#0 1' "$latch $SF C SurfaceView#0 0" '86 fence/8/7 X 50 waiting for GPU completion 5'
		} | events >trace
		same "$(frames_of trace phases | tail -n 2)" $'loop/7=20000000\nloop/7=20000000 gpu/7=50000000'
		same "$(sp-why -f tsv trace | columns 'number kind seen')" '3|gpu|true'
	done
}

@test "a game that leaves no markers has frames from its layer's counter, on no thread" {
	simulate-trace --android | grep -v 'racer-1500.*tracing_mark_write' >trace
	same "$(surfaces_of trace 'process frames late seen' --app 1500)" 'com.example.racer|62|1|1'
	same "$(sp-why -f tsv --app 1500 trace | columns 'number kind')" '50|unknown'
}

@test "a game and the views over it each get their own layer, whichever counter rises first" {
	{
		vsyncs 0 10
		for time in 5 25 45 65; do
			printf '%s\n' "$((time - 2)) render/8/7 X 4 DrawFrames" "$time render/8/7 X 1 queueBuffer" \
				"$time.5 game/7/7 X 1 queueBuffer" \
				"$((time + 2)) $SF C BufferTX - SurfaceView[game/.Main](BLAST)#2 1" \
				"$((time + 3)) $SF C BufferTX - game/.Main#1 1" \
				"$((time + 15)).2 $SF C BufferTX - SurfaceView[game/.Main](BLAST)#2 0" \
				"$((time + 15)).3 $SF C BufferTX - game/.Main#1 0"
		done
	} | events >trace
	same "$(frames_of trace 'surface phases' | sed 's/=[0-9]*//g' | LC_ALL=C sort | uniq -c | xargs)" \
		'3 SurfaceView[game/.Main](BLAST)#2|loop/7 4 game/.Main#1|start/8 render/8'
}

@test "a game that idles has paused, and one that works or waits in a marker has not" {
	{ vsyncs 0 80 && game 5 25 45 65 85 1005 1025 1045; } >marks
	events <marks >trace
	same "$(surfaces_of trace 'frames fps late seen')" '7|50.0|0|0'
	same "$(frames_of trace length | sed -n 5p)" 3000000
	printf '%s\n' '90 loader/8/7 run' '1000 loader/8/7 sleep' | cat marks - | events >trace
	same "$(surfaces_of trace 'frames late seen')" '7|1|1'
	printf '%s\n' '86.5 game/7/7 B WaitForJob' '1004 game/7/7 E' | cat marks - | events >trace
	same "$(surfaces_of trace 'frames late seen')" '7|1|1'
}

@test "a short idle gap is a pause only if the vsync stopped too" {
	{ vsyncs 0 20 && game 5 25 45 65 85 305 325 345; } | events >trace
	same "$(surfaces_of trace late)" 1
	{ vsyncs 0 6 && vsyncs 300 5 && game 5 25 45 65 85 305 325 345; } | events >trace
	same "$(surfaces_of trace late)" 0
}

@test "a game or a view that hangs until the end has an unfinished frame" {
	{ vsyncs 0 100 && game 5 25 45 65 && echo '80 game/7/7 run'; } | events >trace
	same "$(frames_of trace 'unfinished length' | tail -n 1)" 'true|1914000000'
	{ vsyncs 0 100 && game 5 25 45 65; } | events >trace
	same "$(surfaces_of trace 'frames late')" '3|0'
	{
		vsyncs 0 100
		for time in 2 22 42; do
			echo "$((time - 1)) app/7/7 X 5 Choreographer#doFrame" && buffer $time app/7/7 'Main#0'
		done
		echo '61 app/7/7 B Choreographer#doFrame'
	} | events >trace
	same "$(frames_of trace 'surface unfinished phases' | tail -n 2)" \
		$'Main#0|-|start/7=1000000 ui/7=2000000\nMain#0|true|ui/7=1919000000'
}

@test "a view that starts seconds after its vsync is blamed whole, and one without a vsync is not late" {
	{
		vsyncs 0 4 && echo '60.5 app/7/7 X 5000 onClick' && every 61 10 500 'app/7/7 X 9 query' && echo '0 app/7/7 run'
		for time in 2 22 42 5062 5082 5102; do
			echo "$((time - 1)) app/7/7 X 5 Choreographer#doFrame" && buffer $time app/7/7 'Main#0'
		done
	} | events >trace
	same "$(sp-why -f tsv trace | columns 'number ms phase cause cause_ms')" '3|5003.000|start|query|4500.000'
}

@test "a doFrame that draws nothing, and a buffer that reaches no layer, are no frames" {
	{
		vsyncs 0 10 && game 5 25 45 65
		every 1 20 9 'idle/9/9 X 1 Choreographer#doFrame'
		every 10 20 9 'camera/11/11 X 1 queueBuffer'
	} | events >trace
	same "$(surfaces_of trace 'pid frames')" '7|3'
	same "$(surfaces_of trace 'pid source frames' --app idle)" '9|marker|9'
}

@test "a doFrame that took a newer vsync id is still the frame's UI work" {
	{
		vsyncs 0 10
		echo '1 app/7/7 X 6 Choreographer#doFrame 10'
		echo '1.5 app/7/7 X 5 Choreographer#doFrame - resynced to 12 in 20.0ms'
		echo '4 render/8/7 X 6 DrawFrames 12'
		buffer 8 render/8/7 'Main#0'
	} | events >trace
	same "$(frames_of trace 'vsync_id phases')" '12|start/7=1500000 ui/7=2500000 render/8=5000000'
}

@test "--startup makes a frame of each launch, on the app's main thread" {
	printf '%s\n' '0 server/3/3 S|3|launchingActivity#1|0' '5 server/3/3 S|3|launching: com.example.notebook|0' \
		'50 xample.notebook/7/7 X 20 activityResume' '300 server/3/3 F|3|launchingActivity#1|0' \
		'301 server/3/3 F|3|launching: com.example.notebook|0' \
		'900 server/3/3 S|3|launchingActivity#2|0' '910 other/9/9 X 20 activityResume' \
		'950 server/3/3 F|3|launchingActivity#2|0' '950 server/3/3 I|3|launchingActivity#2:completed-hot:other' | events >trace
	same "$(frames_of trace 'process source phases' --startup)" \
		$'com.example.notebook|startup|ui/7=300000000\nother|startup|ui/9=50000000'
	same "$(frames_of trace pid --startup --app com.example.notebook)" 7
}

@test "the manual's examples run, and its table is the example's" {
	cp "$PHONE" .
	shown_commands sp-frames.1 EXAMPLES | run_in_example
	contains "$(cat "$ROOT/man/sp-frames.1")" "$(sp-decode "$PHONE" | sp-frames --list --app com.example.racer)"
}

@test "a chain that shares the decoder's dictionary between two threads equals its pipeline" {
	simulate-trace --android --format perfetto --rounds 2 --apps 2 >first
	simulate-trace --android >second
	sp-decode first second | sp-frames | sp-blame --text >paths
	grep -q '^marker:' paths
	sp decode first second 'then' frames 'then' blame --text | cmp - paths
	sp-hitches --all -f tsv paths >piped
	same "$(columns input <piped | sort -u)" $'first\nsecond'
	sp-why first second --all -f tsv | cmp - piped
}
