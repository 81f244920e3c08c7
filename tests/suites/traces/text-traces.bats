# The text of atrace, tracefs, trace-cmd and systrace, whole and flawed.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

# Thread 2 sleeps in a marker, is woken by thread 3, and is preempted by it.
handover() {
	trace '0 0 idle/0 switch R a/2' '0 1 idle/0 switch R b/3' '10 0 a/2 mark B|1|frame' \
		'20 0 a/2 switch S idle/0' '50 1 b/3 wake a/2' '55 1 b/3 switch S a/2' \
		'60 1 a/2 mark E|1' '70 1 a/2 irq-wake b/3' '75 1 a/2 switch R+ b/3' '90 1 b/3 switch S idle/0'
}

# decodes TID EXPECTED EVENT...: with no warning.
decodes() {
	same "$(trace "${@:3}" | sp-decode 2>warnings | pieces "$1")" "$2"
	same "$(cat warnings)" ''
}

# reads_like_handover: standard input gives the same stream.
reads_like_handover() {
	sp-decode 2>&1 | diff <(handover | sp-decode) -
}

deflate() {
	python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(sys.stdin.buffer.read()))'
}

@test "states, markers, wakers and CPUs" {
	handover | sp-decode >stream
	same "$(pieces 2 <stream)" '0-10 running
10-20 running frame
20-50 sleeping frame by 3
50-55 runnable frame
55-60 running frame
60-75 running
75-90 runnable partial'
	same "$(sp-aggregate -f tsv --sort key --by thread,sched,state,preempted,cpu,waker,marker stream |
		columns thread sched state preempted cpu waker marker weight)" 'a|runnable|off-cpu|-|1|-|frame|5000
a|runnable|off-cpu|true|-|-|-|15000
a|running|on-cpu|-|0|-|-|10000
a|running|on-cpu|-|0|-|frame|10000
a|running|on-cpu|-|1|-|-|15000
a|running|on-cpu|-|1|-|frame|5000
a|sleeping|off-cpu|-|-|b|frame|30000
b|runnable|off-cpu|-|1|-|-|5000
b|running|on-cpu|-|1|-|-|70000
b|sleeping|off-cpu|-|-|[interrupt]|-|15000'
}

@test "as adb, editors and compressors leave it" {
	{ printf 'capturing trace... done\nTRACE:\n' && handover; } | reads_like_handover
	handover | sed 1d | reads_like_handover
	handover | sed 's/$/\r/' | reads_like_handover
	handover | sed 's/$/\r\r/' | reads_like_handover
	{ printf '\xef\xbb\xbf' && handover; } | reads_like_handover
	{ echo && handover; } | reads_like_handover
	handover | head -c -1 | reads_like_handover
	handover | gzip | reads_like_handover
	handover | zstd | reads_like_handover
	{ echo TRACE: && handover | deflate; } | reads_like_handover
	{ echo TRACE: && handover | deflate; } | sed 's/$/\r/' | head -c -1 | reads_like_handover
}

@test "systrace's pages of both ages" {
	{
		printf '<!DOCTYPE html>\n<script>const tracer = "# tracer: nop";</script>\n'
		printf '<script class="trace-data" type="application/text">\n{"traceEvents": []}  </script>\n'
		printf '<script class="trace-data" type="application/text">\n%s  </script>\n' "$(handover)"
	} | tee page.html | reads_like_handover
	{
		printf '<!DOCTYPE HTML>\n<script>\n  var linuxPerfData = "\\\n'
		handover | sed 's/$/\\n\\/'
		printf '\\n";\n</script>\n'
	} | reads_like_handover
	refuses 'cut short at line 9' sp-decode <(head -n 9 page.html)
	refuses 'no ftrace text in it' sp-decode <(head -n 4 page.html)
}

@test "trace-cmd's default, -t and -R forms" {
	same "$(sp-decode <<-'EOF' | pieces 12
		version = 6
		cpus=1
		  <idle>-0  [000] 1.000000000: sched_switch:  swapper/0:0 [120] R ==> kw/0:1:12 [120]
		  kw/0:1-12 [000] 1.000001500: print:         tracing_mark_write: B|12|a: b
		  kw/0:1-12 [000] 1.000002000: sched_switch:  prev_comm=kw/0:1 prev_pid=12 prev_prio=120 prev_state=2 next_comm=x next_pid=5 next_prio=120
		       x-5  [000] 1.000003000: sched_wakeup:  kw/0:1:12 [120] success=1 CPU:000
		       x-5  [000] 1.000004000: sched_switch:  x:5 [120] S ==> kw/0:1:12 [120]
	EOF
	)" '0-1.5 running
1.5-2 running a: b
2-3 uninterruptible a: b by 5
3-4 runnable a: b'
}

@test "trace.dat is refused, with the command that makes text of it" {
	refuses 'trace-cmd report -t -l' sp-decode <(printf '\x17\x08Dtracing6\0\0\x08\0\x10\0\0header_page\0')
}

@test "a blocked reason is the leaf, whether it comes at the switch or after the wakeup" {
	local reason='sched_blocked_reason: pid=2 iowait=0 caller'
	decodes 2 '10-20 uninterruptible msleep by [interrupt]
20-30 runnable
30-40 running
40-50 uninterruptible io_wait by [interrupt]
50-60 runnable
60-70 running
70-80 uninterruptible by [interrupt]' \
		'10 0 a/2 switch D idle/0' '20 0 idle/0 wake a/2' "21 0 idle/0 $reason=msleep+0x18/0x24" \
		'30 0 idle/0 switch R a/2' "39 0 a/2 $reason=io_wait+0x1/0x2" '40 0 a/2 switch D|K idle/0' \
		'50 0 idle/0 wake a/2' '60 0 idle/0 switch R a/2' '70 0 a/2 switch D idle/0' \
		'80 0 idle/0 wake a/2' "80 0 idle/0 $reason=1a"
}

@test "sched_wakeup serves only without sched_waking" {
	local wakeup='sched_wakeup: comm=a pid=2 prio=120 target_cpu=000'
	decodes 2 $'0-20 sleeping by 4\n20-30 runnable' \
		'0 0 a/2 switch S idle/0' "20 1 c/4 $wakeup" '30 0 idle/0 switch R a/2'
	decodes 2 $'0-10 sleeping by 3\n10-30 runnable' \
		'0 0 a/2 switch S idle/0' '10 2 b/3 wake a/2' "20 1 c/4 $wakeup" '30 0 idle/0 switch R a/2'
}

@test "without scheduler events only the time in markers is written, as unknown" {
	decodes 2 $'10-20 unknown x\n30-40 unknown y' \
		'10 0 a/2 mark B|1|x' '20 0 a/2 mark E' '25 0 a/2 mark hello' '30 0 a/2 mark B|1|y' '40 0 a/2 mark E|1|y'
}

@test "an unmatched end is ignored, an unfinished marker is partial, and --info counts both" {
	trace '0 0 idle/0 switch R a/2' '10 0 a/2 mark E|1' '15 0 a/2 mark F|1|x|1' '20 0 a/2 mark B|1|x' \
		'30 0 a/2 switch S idle/0' >flawed
	same "$(sp-decode flawed | as_truth | grep ^marker | cut -f 3,4,6,7 | xargs)" '1000020000 1000030000 x true'
	sp-decode --info flawed | tr -s ' ' >summary
	grep -qx 'unmatched ends: 2, the first at line 3, 10.0 us into the trace' summary
	grep -qx 'unfinished markers: 1' summary
}

@test "--info sums a trace up by scheduler state" {
	handover | sp-decode --info | tr -s ' ' >summary
	grep -qx 'format: ftrace text' summary
	grep -qx 'CPUs: 2' summary
	grep -qx 'markers: 1' summary
	grep -qx 'scheduler events: switches and wakings' summary
	grep -qx ' 2 45.0 us trace-clock, sleeping' summary
	grep -qx ' 6 110.0 us trace-clock, running' summary
}

@test "a tid that is used again is another thread, with no markers and no time in between" {
	local birth='sched_wakeup_new: comm=new pid=2 prio=120 target_cpu=000'
	decodes 2 $'0-10 running\n10-20 running x\n50-60 runnable\n60-70 running' \
		'0 0 idle/0 switch R old/2' '10 0 old/2 mark B|1|x' '20 0 old/2 switch X b/3' "50 0 b/3 $birth" \
		'60 0 b/3 switch S new/2' '65 0 new/2 mark E' '70 0 new/2 switch S idle/0'
}

@test "time that lost events leave in doubt is unknown, in each spelling of the notice" {
	for notice in 'CPU:0 [LOST 17 EVENTS]' 'CPU:0 [17 EVENTS DROPPED]' 'CPU:0 [LOST EVENTS]'; do
		trace '0 1 idle/0 switch R b/3' '0 0 idle/0 switch R a/2' '5 0 a/2 mark B|1|x' '10 0 a/2 switch S idle/0' \
			"$notice" '50 0 idle/0 wake a/2' '60 0 idle/0 switch R a/2' '65 0 a/2 mark E' \
			'70 1 b/3 switch S idle/0' | sp-decode >stream 2>warnings
		same "$(pieces 2 <stream)" '0-5 running
5-10 running x
10-50 unknown x partial
50-60 runnable
60-70 running partial'
		same "$(pieces 3 <stream)" '0-70 running'
		contains "$(cat warnings)" 'events were lost, in 1 gap; the first ends on CPU 0 at line 6'
		contains "$(cat warnings)" 'larger buffer'
	done
}

@test "a table's heading calls what a trace lost events" {
	trace '0 0 idle/0 switch R a/2' '10 0 a/2 switch S idle/0' 'CPU:0 [LOST 17 EVENTS]' \
		'60 0 idle/0 switch R a/2' | sp-decode >stream
	contains "$(sp-aggregate stream)" 'the recorder lost 17 events'
}

@test "after overwriting, waits are unknown until every CPU has begun" {
	trace '# entries-in-buffer/entries-written: 6/106   #P:2' '0 0 a/2 switch S idle/0' '20 0 idle/0 wake a/2' \
		'25 0 idle/0 switch R a/2' '##### CPU 1 buffer started ####' '30 1 b/3 switch S idle/0' \
		'40 0 a/2 switch S idle/0' '50 0 idle/0 wake a/2' | sp-decode >stream 2>warnings
	same "$(pieces 2 <stream)" '0-20 unknown partial
20-25 unknown partial
25-40 running
40-50 sleeping by [interrupt]'
	contains "$(cat warnings)" '100 of the oldest events were lost'
}

@test "a missing switch is noticed without a notice" {
	trace '0 0 idle/0 switch R a/2' '10 0 b/3 switch S idle/0' '20 0 idle/0 switch R a/2' \
		'30 0 a/2 switch S idle/0' | sp-decode >stream 2>warnings
	same "$(pieces 2 <stream)" $'0-10 unknown partial\n10-20 unknown partial\n20-30 running'
	contains "$(cat warnings)" '1 context switch is missing, the first at line 3'
}

@test "time may step back by 100 ms, with a warning" {
	trace '0 0 idle/0 switch R a/2' '100010 1 b/3 mark hi' '10 0 a/2 switch S idle/0' |
		sp-decode >stream 2>warnings
	same "$(pieces 2 <stream)" '0-100010 running'
	contains "$(cat warnings)" 'time steps back at 1 event, by up to 100.0 ms, first at line 4'
	refuses 'line 20: time steps back by 100.0 ms; if several traces were joined' \
		sp-decode <(trace "10002"{0..9}' 1 b/3 mark hi' {10..19}' 0 a/2 mark hi')
}

# The stream must say that it is incomplete. The rest of it is printed.
decode_incomplete() {
	sp-decode | awk '$0 == "incomplete:" { said = 1; next } { print } END { exit !said }'
}

@test "one damaged time costs its line, wherever it is" {
	local line time
	for line in 2 3 6; do
		for time in 1.900000 99999.000000 99999999999999999999.000000; do
			handover | sed "${line}i x-9 [003] .... $time: tracing_mark_write: B|9|bad" |
				decode_incomplete 2>warnings | cmp - <(handover | sp-decode)
			grep -Eq "1 (damaged line|event) is left out.* line $line" warnings
		done
	done
	handover | sed "6i x-9 [003] .... 0.100000: tracing_mark_write: B|9|bad" | decode_incomplete 2>warnings |
		cmp - <(handover | sp-decode)
	contains "$(cat warnings)" '1 event is left out for a damaged time, the first at line 6'
}

@test "a first or last line that is hours from the rest has a damaged time" {
	handover | sed 's/ 1\.0000/ 9000.0000/' >late
	sp-decode <late >expected
	sed '2i x-9 [003] .... 0.000000: tracing_mark_write: B|9|bad' late | decode_incomplete 2>warnings | cmp - expected
	contains "$(cat warnings)" '1 damaged line is left out, the first being line 2'
	sed '$a x-9 [003] .... 90000.000000: tracing_mark_write: B|9|bad' late | decode_incomplete 2>warnings | cmp - expected
	contains "$(cat warnings)" '1 damaged line is left out, the first being line 12'
}

@test "a pause is no damaged time" {
	decodes 2 $'0-5000000 unknown x\n9000000-9000010 unknown y' \
		'0 0 a/2 mark B|1|x' '5000000 0 a/2 mark E' '9000000 0 a/2 mark B|1|y' '9000010 0 a/2 mark E'
}

@test "old systrace's last line, at time 0, is no flaw" {
	{ handover && echo 'dummy-0000 [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0'; } | reads_like_handover
}

@test "two traces in one file are refused, even when time goes on" {
	refuses 'line 12: another trace begins here' sp-decode -o stream <(handover && trace '500 0 a/2 mark hi')
	refuses 'line 12: another trace begins here' sp-decode -o stream <(handover && echo cpus=2)
	contains "$stderr" 'pass each as a file of its own'
}

@test "a trace that is cut short is an error, or with --allow-truncated gives what is whole" {
	handover | head -c -40 >short
	refuses 'cut short in line 11' sp-decode short
	contains "$stderr" '--allow-truncated'
	sp-decode --allow-truncated <short 2>/dev/null | as_truth >got
	handover | sed '$d' | sp-decode | as_truth | diff - got
	{ echo TRACE: && simulate-trace | sed 1d | deflate; } | head -c 20000 >short
	refuses 'cut short' sp-decode short
	sp-decode --allow-truncated short 2>/dev/null | as_truth | check_tiling
}

@test "no cut of a switch gives a wrong thread" {
	trace '0 0 idle/0 switch R a/2' '10 0 a/2 switch S b/345' '20 1 a/2 mark hi' >whole
	local first last size
	first=$(head -n 2 whole | wc -c) last=$(head -n 3 whole | wc -c)
	for ((size = first + 20; size < last - 4; size += 3)); do
		refuses 'cut short in line 3' sp-decode <(head -c $size whole)
	done
}

@test "a damaged line is left out with a warning" {
	run -0 --separate-stderr sp-decode <(handover | sed '6s/pid=2/pid=?/')
	contains "$stderr" '1 damaged line is left out, the first being line 6'
}

@test "past the limits on depth, names and CPUs, only those events suffer" {
	nest() {
		trace '0 0 a/2 mark B|1|x' | awk -v n="$1" 'NR == 2 { while (n--) print }'
		trace '1 0 a/2 mark B|1|frame' '5 0 a/2 mark E' | sed 1d
	}
	nest 511 | sp-decode 2>warnings >/dev/null
	same "$(cat warnings)" ''
	same "$(nest 600 | sp-decode 2>warnings | sp-markers -f tsv | columns marker total)" 'frame|4000'
	contains "$(cat warnings)" '256 markers are ended early, as partial, where a thread such as 2 nests past the limit of 512'
	named() { printf 'a-2 [000] 1.0: tracing_mark_write: I|1|%0*d\n' "$1" 0 | sp-decode 2>warnings | grep symbol: | wc -c; }
	same "$(named 65536)$(cat warnings)" 65547
	same "$(named 65537)" 65547
	contains "$(cat warnings)" '1 name is cut to the limit of 65536 bytes'
	trace '0 8191 a/2 mark hi' | sp-decode >/dev/null
	contains "$(trace '0 8192 a/2 mark hi' | sp-decode 2>&1)" '1 event is left out for a CPU past the limit of 8192'
}

@test "so it is with counters and open asynchronous markers" {
	many() { seq "$2" | sed "s/.*/a-2 [000] 1.0: tracing_mark_write: $1/"; }
	many 'C|1|x&|0' 262145 | sp-decode -c 2>warnings >/dev/null
	contains "$(cat warnings)" '1 value is left out for the limit of 262144 counters, the first at line 262145'
	{ many 'S|7|kept|1' 1 && many 'S|1|x|&' 262144 && many 'F|7|kept|1' 1; } | sp-decode -c 2>warnings >stream
	same "$(sp-markers --async -f tsv stream | columns marker count)" 'kept|1'
	contains "$(cat warnings)" '262143 asynchronous markers are ended early'
}

@test "a streamed trace is written as it is read" {
	mkfifo in
	sp-decode <in >out 3>&- &
	local decoder=$! feed
	exec {feed}>in
	handover | sed -n 2,8p >&$feed
	for _ in {1..400}; do
		! grep -q ^marker: out || break
		sleep 0.05
	done
	grep -q ^marker: out
	grep -q 'waker: b' out
	handover | sed 1,8d >&$feed
	exec {feed}>&-
	wait $decoder
	handover | sp-decode | cmp - out
}

@test "flags and columns as other kernels and trace-cmd's instances print them" {
	handover | sed -E 's/ (d?)\.(\.|h)(\.|1|\.\.) 1\./ \1..\2\3.. 1./' | tee rt | reads_like_handover
	grep -q 'd..h1.. ' rt
	handover | sed -E 's/ (\.\.\.\.|d\.h1) 1\./ \11./' | reads_like_handover
	handover | sed -E 's/ +\(/(/; s/\) \[/)[/' | reads_like_handover
	handover | sed '2,$s/^/gfx: /' | reads_like_handover
	contains "$(trace '0 0 a/2 mark hi' 'gfx: CPU:0 [17 EVENTS DROPPED]' | sp-decode 2>&1)" '17 events were lost'
	same "$(trace '0 0 a/2 mark I|1|x' | sed 's/   a-2/b: a-2/' | sp-decode | grep thread_name)" '  thread_name: b: a'
}

@test "asynchronous markers and counters with more fields, with spaces, or begun twice" {
	mapfile -t marks < <(printf '%s\n' 'S|1|a|7|x=1|y' 'F|1|a|7||y' 'S|1|H:b c 12' 'F|1|H:b c 12' 'S|1|d|e|3' 'F|1|d|e|3' \
		'S|1|f|0' 'S|1|f|0' 'F|1|f|0' 'G|1|t|g|5|more' 'H|1|t|5|more' 'C|1|H:n 4' 'C|1|m|5|M62' | awk '{ print NR, "0 a/2 mark", $0 }')
	trace "${marks[@]}" | sp-decode >stream
	same "$(sp-markers --async --sort key -f tsv stream 2>&1 | columns marker total)" $'H:b c|1000\na|1000\nd|e|1000\nf|2000\ng|1000'
	same "$(sp-markers --counters -f tsv stream | columns marker max)" $'H:n|4\nm|5'
}

@test "markers of interrupts on idle CPUs are kept apart, and make no intervals" {
	trace '0 0 idle/0 mark B|0|a' '1 1 idle/0 mark B|0|b' '3 0 idle/0 mark E|0' '9 1 idle/0 mark E|0' | sp-decode >stream
	same "$(sp-markers --by thread,marker --sort key -f tsv stream | columns thread marker total)" \
		$'swapper/0|a|3000\nswapper/1|b|8000'
	run -1 grep ^sample: stream
}

@test "no cut inside a last line passes" {
	local last size
	for last in 'mark B|1|name' 'mark E|1' 'mark C|1|n|12' 'wake b/3' 'switch S b/3' 'cpu_idle: state=12'; do
		trace '0 0 a/2 mark B|1|x' "1 0 a/2 $last" >whole
		for size in 2 3 4 5 "$(($(tail -n 1 whole | wc -c) - 3))"; do
			refuses 'cut short in line 3' sp-decode <(head -c "-$size" whole)
		done
	done
	trace '0 0 a/2 mark B|1|x' '1 0 a/2 mark E|1' | head -c -1 | sp-decode | grep -q ^marker:
}

@test "fewer events than the header states get a warning" {
	stating() { handover | sed "1a# entries-in-buffer/entries-written: $1/$1   #P:2" | sp-decode -o stream 2>&1; }
	contains "$(stating 11)" 'its header states 11 events, but it holds 10'
	same "$(stating 10)$(stating 30624)" ''
}

@test "--info names the events that are not read" {
	trace '0 0 a/2 cpu_idle: state=1' '1 0 a/2 mark hello' '2 0 a/2 cpu_idle: state=1' | sp-decode --info | tr -s ' ' >summary
	grep -Eq '2 cpu_idle|cpu_idle.? 2' summary
	grep -q 'text that is no marker' summary
}

@test "many gaps among many threads do not multiply, and the threads' time still tiles" {
	awk 'BEGIN {
		for (i = 0; i < 300; i++) print i, 0, "t/" i + 2, "switch S t/" i + 3
		for (; i < 900; i++) print "CPU:0 [LOST 1 EVENTS]\n" i, 0, "idle/0 mark hi"
		print i, 0, "idle/0 wake t/2"; print i + 5, 0, "idle/0 switch R t/2" }' >events
	trace "$(cat events)" | sp-decode 2>/dev/null >stream
	(($(grep -c ^sample: stream) < 7000))
	as_truth <stream | check_tiling
	same "$(pieces 2 <stream | tail -n 1)" '900-905 runnable'
}
