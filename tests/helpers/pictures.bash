# Reads the pictures of sp-plot. Each function fails on a file that is not well-formed XML.

# svg_text FILE PATH: the text of each element that an ElementTree path finds, one a line.
svg_text() {
	python3 -X utf8 -c '
import sys, xml.etree.ElementTree as tree
for element in tree.parse(sys.argv[1]).iterfind(sys.argv[2], {"": "http://www.w3.org/2000/svg"}):
    print("".join(element.itertext()))' "$@"
}

# svg_data FILE JQ-PROGRAM: queries the data that the picture's script reads.
svg_data() {
	svg_text "$1" metadata | jq -rc "$2"
}

legend() {
	svg_text "$1" './/g[@class="entry"]'
}

# A stream with more distinct contexts than a dictionary holds, so that its ids are used twice.
outgrow_dictionary() {
	stream '1 1 t early;main' "$(seq -f '2 1 t filler;main cpu=%g' 70000)" '3 2 t late;main' '4 4 t last;main'
}

# 2 ms of a thread with two markers and a counter, which another thread wakes. Needs traces.bash.
small_trace() {
	trace '0 0 idle/0 switch R app/10' '0 1 idle/0 switch R helper/11' '0 0 app/10 mark C|1|queue|2' \
		'100 0 app/10 mark B|1|frame' '200 0 app/10 mark B|1|draw' '500 0 app/10 mark E|1' \
		'600 0 app/10 switch S idle/0' '900 1 helper/11 wake app/10' '1000 0 idle/0 switch R app/10' \
		'1100 0 app/10 mark C|1|queue|7' '1500 0 app/10 mark E|1' '2000 0 app/10 switch S idle/0' | sp-decode
}

# report_data FILE JQ-PROGRAM: queries what a report's script reads.
report_data() {
	python3 "$ROOT/tests/helpers/report_data.py" "$1" | jq -rc "$2"
}

game_recording() {
	sp-decode -c --symdir "$ROOT/examples/hitches" "$ROOT/examples/hitches/perf.data" \
		--trace "$ROOT/examples/hitches/trace.txt.zst" 2>/dev/null
}

# The example game's 240 frames as slices, of which 15 are slow.
game_frames() {
	game_recording | sp-window --during 'Choreographer#doFrame'
}

# A GPU job of upscaler, and then one of app, which runs throughout its one marker.
gpu_trace() {
	sp-decode <<-'END'
		# tracer: nop
		  <idle>-0 (-----) [000] d..2 1.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=app next_pid=10 next_prio=120
		  app-10 (   10) [000] ...1 1.000050: tracing_mark_write: B|10|frame
		  upscaler-20 (   20) [001] .... 1.000100: drm_sched_job: entity=a, id=1, fence=f1, ring=gfx, job count:0, hw job count:0
		  gfx-30 (   30) [002] .... 1.000200: drm_run_job: entity=a, id=1, fence=f1, ring=gfx, job count:0, hw job count:0
		  app-10 (   10) [000] .... 1.000300: drm_sched_job: entity=b, id=2, fence=f2, ring=gfx, job count:0, hw job count:0
		  gfx-30 (   30) [002] .... 1.000350: drm_run_job: entity=b, id=2, fence=f2, ring=gfx, job count:0, hw job count:1
		  <idle>-0 (-----) [003] d.h1 1.000600: drm_sched_process_job: fence=f1 signaled
		  <idle>-0 (-----) [003] d.h1 1.000800: drm_sched_process_job: fence=f2 signaled
		  app-10 (   10) [000] ...1 1.000900: tracing_mark_write: E|10
	END
}

# 1,050,000 samples of 10 µs, more than a report holds. Each hundredth is in `present`, but for the
# 50,000th to the 50,300th, which are in `stall`.
many_samples() {
	awk 'BEGIN { for (i = 1; i <= 1050000; i++)
		printf "t 1 %d.%06d: 10000 cpu-clock:\n\t1 %s (app)\n\n", 1 + i / 1e5, i % 1e5 * 10,
			(i > 50000 && i < 50300 ? "stall" : i % 100 ? "work" : "present") }' | sp-decode -c
}
