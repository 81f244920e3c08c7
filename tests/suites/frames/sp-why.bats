# sp-why, and sp-hitches after sp-frames: late frames and their causes, with no options.
load ../../helpers/common
load ../../helpers/traces
load ../../helpers/manual

HITCHES=$ROOT/examples/hitches
PHONE=$ROOT/examples/android
EXAMPLE=(--symdir "$HITCHES" "$HITCHES/perf.data" --trace "$HITCHES/trace.txt.zst")

# marked FRAME...: a trace of one thread whose frames are the marker PlayerLoop, one after another.
# A frame is "NAME=MS,...": its markers in turn. The thread sleeps in those whose names end in z.
marked() {
	local frame part time=0 events=('0 0 idle/0 switch R game/1')
	for frame; do
		events+=("$time 0 game/1 mark B|1|PlayerLoop")
		for part in ${frame//,/ }; do
			events+=("$time 0 game/1 mark B|1|${part%=*}")
			[[ $part != *z=* ]] || events+=("$time 0 game/1 switch S idle/0")
			time=$((time + ${part#*=} * 1000))
			[[ $part != *z=* ]] || events+=("$time 0 idle/0 irq-wake game/1" "$time 0 idle/0 switch R game/1")
			events+=("$time 0 game/1 mark E|1")
		done
		events+=("$time 0 game/1 mark E|1")
	done
	trace "${events[@]}"
}

# The output as one line, so that a test does not depend on where it wraps.
prose() {
	tr -s ' \n' ' '
}

@test "the example's 15 planted causes are named, with their kinds and threads" {
	sp-why "${EXAMPLE[@]}" -f tsv >table
	same "$(columns number cause <table)" "$(columns frame cause <"$HITCHES/truth.tsv" | grep -v '|-$')"
	same "$(columns cause kind culprit detail <table | sort -u)" 'compile_shader|code|RenderThread|-
convert_pixels|code|asset loader|-
decompress_texture|lock|asset loader|find_asset
mix_audio|cpu-wait|audio|wait_for_render
read_save_file|sleep|game|usleep'
}

@test "the table says which frames were late, why, and on which thread, at any width" {
	for width in 60 80 120; do
		COLUMNS=$width sp-why "${EXAMPLE[@]}" >table
		same "$(awk -v width=$width 'length > width' table)" ''
		text=$(prose <table)
		contains "$text" 'game: 240 frames at 155.7 a second; 15 late (6.2%), the worst 14 ms'
		contains "$text" '3 32 ms lock decompress_texture asset loader held a lock that game needed in find_asset [frames 48, 192, 204]'
		contains "$text" 'for RenderThread, which was ready to run but got no CPU; audio had it in mix_audio'
		contains "$text" 'It works for 3.7 ms (app 3.6,'
	done
}

@test "a simulated phone's frames get their planted verdicts, kinds and causes" {
	sp-why "$PHONE/phone.pftrace.zst" --all -f tsv >table
	same "$(columns pid begin verdict seen kind <table | sort)" \
		"$(columns pid begin verdict seen kind <"$PHONE/truth.tsv" | sort)"
	columns begin cause <"$PHONE/truth.tsv" | grep -v '|-$' >planted
	same "$(wc -l <planted)" 7
	while IFS='|' read -r begin cause; do
		contains "$(columns begin cause <table | grep "^$begin|")" "$cause"
	done <planted
	contains "$(columns cause detail <table)" 'flush commands|on little cores (100% of its time, against 0%'
	contains "$(columns kind detail <table)" 'binder|system_server'
}

@test "each process has a section, the one that lost most time first" {
	sp-why "$PHONE/phone.pftrace.zst" >table
	same "$(grep -o '^com[a-z.]*: [0-9]* frames' table)" $'com.example.notes: 114 frames\ncom.example.racer: 62 frames'
	contains "$(cat table)" '7 late, 1 delayed by the compositor'
	contains "$(cat table)" 'the app was in time, but the compositor or the display was late'
	contains "$(cat table)" '12 frames only waited in the queue'
	same "$(sp-why "$PHONE/phone.pftrace.zst" --app com.example.racer -f tsv | columns number cause)" '50|LoadChunk'
}

@test "the columns of TSV" {
	same "$(marked a=2,b=2 a=2,b=2 a=2,b=2 a=2,b=9 | sp-why -f tsv | tr '\t' '|')" \
		'slice|name|begin|ms|cause|culprit|via|cause_ms|typical_ms|excess_ms|process|pid|surface|number|vsync_id|verdict|seen|over_ms|phase|kind|caller|detail|follows|gpu_ms
3|-|1012000000|11.000|b|game|self|9.000|2.000|7.000|game|1|PlayerLoop|3||late|false|5.000|loop|code|PlayerLoop|-||'
}

@test "a frame is compared with the on-time ones, however many are late" {
	marked a=2 a=2 a=9 a=9 a=9 a=9 a=9 >trace.txt
	same "$(sp-why trace.txt --budget 5ms -f tsv | columns typical_ms excess_ms | sort -u)" '2.000|7.000'
}

@test "one frame is enough, and all of its time is excess" {
	same "$(marked a=2,b=9 | sp-why --budget 5ms -f tsv | columns cause typical_ms excess_ms)" 'b|0.000|9.000'
}

@test "--all lists every frame, and --top the worst first" {
	marked a=2 a=7 a=2 a=2,b=9 a=2 a=2 a=5 >trace.txt
	same "$(sp-why trace.txt --all -f tsv | columns number verdict cause | xargs)" \
		'0|on-time|- 1|late|a 2|on-time|- 3|late|b 4|on-time|- 5|on-time|- 6|late|a'
	same "$(sp-why trace.txt -n 2 -f tsv | columns number | xargs)" '3 1'
	same "$(sp-why trace.txt --group --top 1 -f tsv | columns cause kind slices excess_ms)" 'b|code|1|9.000'
	contains "$(sp-why trace.txt --top 1)" '8.0 ms  in 1 more cause'
	same "$(sp-why trace.txt --all | grep -c on-time)" 4
}

@test "a second cause is told where it holds a third of the excess" {
	contains "$(marked a=2 a=2 a=2 a=2,b=12,cz=8 | sp-why)" 'also 8.0 ms because game slept in cz'
	marked a=2 a=2 a=2 a=2,b=17,cz=3 >trace.txt
	sp-why trace.txt >table
	run -1 grep also table
	same "$(sp-why trace.txt --causes 3 -f tsv | columns cause kind excess_ms | xargs)" 'b|code|17.000 cz|sleep|3.000'
}

@test "regular hitches get their period, and irregular ones none" {
	quiet=(a=10 a=10 a=10 a=10 a=10 a=10 a=10)
	contains "$(marked "${quiet[@]}" b=30 "${quiet[@]}" b=30 "${quiet[@]}" b=30 | sp-why)" 'about every 100 ms'
	marked "${quiet[@]}" b=30 "${quiet[@]}" b=30 "${quiet[@]}" "${quiet[@]}" b=30 | sp-why >table
	contains "$(cat table)" '[frames 7, 15, 30]'
	run -1 grep 'about every' table
}

@test "the limiter's sleep is never a cause, but another sleep is" {
	frame=a=3,limitz=13
	usual=("$frame" "$frame" "$frame" "$frame")
	marked "${usual[@]}" a=3,retryz=12,limitz=13 a=3,limitz=40 "${usual[@]}" >trace.txt
	same "$(sp-why trace.txt -f tsv | columns number kind cause | xargs)" '4|sleep|retryz 5|sleep|-'
	contains "$(sp-why trace.txt)" 'pacing bounds the frame rate'
	contains "$(marked a=9 a=9 a=9 a=9 a=9 | sp-why)" 'The CPU bounds the frame rate'
}

@test "a game that mostly waits for the GPU is bound by it, and on AMD is pointed to sp-waves" {
	frame=a=2,glFinishz=12
	marked $frame $frame $frame $frame $frame >trace.txt
	sp-why trace.txt >table
	contains "$(cat table)" 'waits 12 ms for the GPU. The GPU bounds the frame rate.'
	run -1 grep sp-waves table
	job='entity=1, id=1, fence=5, ring=gfx_0.0.0, job count:0, hw job count:0'
	trace "70000 0 game/1 drm_sched_job: $job" "70001 0 game/1 drm_run_job: $job" \
		'70002 0 game/1 drm_sched_process_job: fence=5 signaled' | grep drm_ >>trace.txt
	contains "$(sp-why trace.txt)" sp-waves
}

@test "a frame that waits behind another is part of that one's incident" {
	events=('0 0 idle/0 switch R game/1')
	for frame in 0:0:2 1:10:12 2:20:22 3:30:49 4:40:51 5:60:62 6:70:72; do
		IFS=: read -r number begin end <<<"$frame"
		events+=("${begin}000 0 game/1 mark S|1|frame|$number" "${end}000 0 game/1 mark F|1|frame|$number")
	done
	events+=('31000 0 game/1 mark B|1|load' '48000 0 game/1 mark E|1')
	mapfile -t events < <(printf '%s\n' "${events[@]}" | sort -sn)
	trace "${events[@]}" >trace.txt
	same "$(sp-why trace.txt --marker '^frame$' -f tsv | columns number cause follows | xargs)" '3|load| 4|load|3'
	contains "$(sp-why trace.txt --marker '^frame$')" '1 of these frames only waited behind an earlier one [frames 3, 4]'
}

@test "a Java monitor's cause is the method that held it" {
	wait='monitor contention with owner Disk (9) at void a.Db.save(int)(Db.java:2) waiters=0 blocking from int a.Db.get()(Db.java:7)'
	same "$(marked a=2 a=2 a=2,lockz=9 | sed "s/lockz/$wait/" | sp-why -f tsv | columns kind cause)" 'lock|a.Db.save'
}

@test "a cause is never a bare address" {
	sp-decode "${EXAMPLE[@]}" --text |
		sed -E '/file: .*\/hitches$/ { n; s/symbol: .*/symbol: *hitches[+1f0]/; }' >stripped.sp
	grep -qF '*hitches[+1f0]' stripped.sp
	sp-frames stripped.sp | sp-blame | sp-hitches -f tsv 2>notes | columns number cause >causes
	same "$(wc -l <causes)" 15
	run -1 grep -F '[+' causes
	contains "$(cat causes)" '9|[hitches]'
	contains "$(cat notes)" 'no symbols for the program'
}

@test "several recordings give one table of causes" {
	marked a=2 a=2 a=2,b=5 a=2 >one.txt
	marked a=4 a=4 a=4 a=4,b=7  >two.txt
	text=$(sp-why one.txt two.txt | prose)
	contains "$text" 'game: 8 frames'
	contains "$text" '2 12 ms code b game was busy in b [frames 2 in one.txt; 3 in two.txt]'
	same "$(sp-why one.txt two.txt -f tsv | columns input excess_ms | xargs)" 'one.txt|5.000 two.txt|7.000'
}

@test "right after sp-frames, sp-hitches gives verdicts and says what is missing" {
	marked a=2 a=2 a=9 | sp-decode | sp-frames >frames.sp
	same "$(sp-hitches -f tsv frames.sp | columns number verdict cause)" '2|late|-'
	contains "$(sp-hitches frames.sp)" 'Put sp-blame after sp-frames'
	run -1 sp-hitches --fail-above 0 frames.sp
}

@test "without scheduler events or wakers, it gives what can be known and says what to record" {
	marked a=2 a=2 a=2,bz=9 >trace.txt
	grep -v sched_ trace.txt >bare.txt
	same "$(sp-why bare.txt -f tsv | columns kind cause)" 'unknown|bz'
	same "$(sp-why bare.txt 2>&1 | grep -ci 'no scheduler events')" 1
	grep -v sched_wak trace.txt >unwoken.txt
	same "$(sp-why unwoken.txt -f tsv | columns kind cause)" 'sleep|bz'
	contains "$(sp-why unwoken.txt)" 'No wakers'
	sp-why trace.txt >table
	run -1 grep -E 'No (scheduler|wakers)' table
}

@test "lost events inside a slow frame are named, and no gate passes" {
	marked a=2 a=2 a=2 a=2,bz=30,c=1 a=2 | sed '/sched_wak/i CPU:0 [LOST 9 EVENTS]' >trace.txt
	run ! sp-why trace.txt --fail-above 0
	contains "$output" 'Events were lost (at least 9)'
	run -1 grep 'none late$' <<<"$output"
}

@test "a gate never passes because evidence is missing" {
	trace '0 0 game/1 mark B|1|other' '5 0 game/1 mark E|1' >none.txt
	refuses 'no frames' sp-why none.txt --fail-above 0
	refuses 'record with sp-record' sp-why "$FRAMELOOP/oncpu.data" --fail-above 0
	marked a=2 a=2 a=2 a=2 >good.txt
	sp-why good.txt --fail-above 0
	refuses nobody sp-why good.txt --app nobody --fail-above 0
	marked a=900 >lone.txt
	refuses 'say with --budget' sp-why lone.txt --fail-above 0
	sed '8i CPU:0 [LOST 12 EVENTS]' good.txt >lossy.txt
	refuses 'the trace lost events' sp-why lossy.txt --fail-above 0
	contains "$output" 'Events were lost'
}

@test "no gate passes when the slow frame's event is damaged" {
	marked a=2 a=2 a=30 a=2 a=2 | awk '/PlayerLoop/ && ++seen == 3 { sub(/[0-9]: /, "#: ") } 1' >trace.txt
	refuses 'cannot pass' sp-why trace.txt --fail-above 0
	hitches=$ROOT/examples/hitches
	zstd -dcq "$hitches/trace.txt.zst" | awk '/doFrame/ && ++seen == 30 { sub(/[0-9]: /, "#: ") } 1' >trace.txt
	refuses 'cannot pass' sp-why "$hitches/perf.data" --trace trace.txt --fail-above 100
	for bad in '"ts":"x"' '"ts" 40'; do
		printf '{"ph":"X","name":"PlayerLoop","pid":1,"tid":1,%s,"dur":%s},\n' \
			'"ts":10' 5 '"ts":20' 5 '"ts":30' 5 "$bad" 900 '"ts":950' 5 | sed '1s/^/[/' >trace.json
		refuses 'cannot pass' sp-why trace.json --fail-above 0
	done
}

@test "no gate passes on FrameTimeline when packets were lost" {
	zstd -dcq "$PHONE/phone.pftrace.zst" >whole
	sp-why whole --app com.example.notes --fail-above 20
	for packet in 'packet({35: {1: {18: 3}}})' 'field(1, {50: b"not zlib"})'; do
		PYTHONPATH=$ROOT/tests/helpers python3 -B -c "from perfetto import *; write($packet)" |
			cat whole - >lossy
		refuses 'cannot pass: parts of the trace are lost' sp-why lossy --app com.example.notes --fail-above 20
		contains "$output" '114 frames'
		sp-decode --join lossy | sp-frames --app com.example.notes | sp-blame --text >paths
		refuses 'cannot pass' sp-hitches paths --fail-above 20
	done
}

@test "--show-pipeline prints commands that give the same bytes" {
	marked a=2 a=2 "it's=9" >"a game's \$trace.txt"
	for options in '' '-f json --all' '--marker ^Player --budget 3ms --by marker' '--html page.html'; do
		# shellcheck disable=SC2086
		set -- $options "a game's \$trace.txt"
		sp-why "$@" >direct
		[[ ! -e page.html ]] || mv page.html direct.html
		sp-why --show-pipeline "$@" >pipeline
		sh -e pipeline >piped
		cmp direct piped
		grep -q "it's" direct
	done
	cmp direct.html page.html
	sp why "a game's \$trace.txt" | cmp - direct
	same "$(sp-why --show-pipeline --duration 2s --app a.b)" 'sp-record --duration 2s --app a.b -o recording
sp-decode --join recording | sp-frames --app a.b | sp-blame | sp-hitches'
}

@test "no output replaces a recording, and a recording's options need a command" {
	marked a=2 a=2 a=9 >trace.txt
	cp trace.txt kept
	refuses trace.txt sp-why trace.txt --html trace.txt
	refuses trace.txt sp-why trace.txt -o trace.txt
	cmp trace.txt kept
	refuses 'both go to out;' sp-why trace.txt --html out -o out
	refuses 'both go to ./kept;' sp-why trace.txt --html ./kept -o kept
	refuses 'both go to standard output' sp-why trace.txt --html -
	sp-why trace.txt --html - -o table >page.html
	grep -q '</html>' page.html
	grep -q '1 late' table
	refuses 'put -- before it' sp-why --duration 1s trace.txt
}

@test "--live prints a slow frame while the trace is still open, and then the usual table" {
	steady=$(printf 'a=100 %.0s' {1..40})
	# shellcheck disable=SC2086
	marked $steady a=100,b=400 $steady >trace.txt
	mkfifo in out
	sp-why --live <in >out &
	exec 7>in 8<out
	cat trace.txt >&7
	read -r -t 60 line <&8
	same "$line" 'game: frame 40 took 500 ms; code, b: game was busy in b'
	exec 7>&-
	same "$(tail -n +2 <&8)" "$(sp-why --marker PlayerLoop <trace.txt)"
	wait $!
}

@test "the manual's examples run" {
	shown_commands sp-why.1 EXAMPLES | FRAMELOOP=$HITCHES run_in_example
	grep -q '</html>' report.html
}
