#!/usr/bin/env bats
# perf script text and folded stacks.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/decode

# decoded FIELD...: those fields of the samples in the text on standard input.
decoded() {
	sp-decode | fields "$@"
}

# Two samples as perf script prints them by default.
two_stacks() {
	printf '%b\n' \
		'pool [1] 2  8411   677.680573:     250000 cpu-clock: ' \
		'\tffffffff823e9b3e read_page+0xbae ([kernel.kallsyms])' \
		'\tffffffff823e9cec sys_read+0x5c ([kernel.kallsyms])' \
		'\t            115e ns::work(int (*)(char), long) const+0x15 (/opt/my app (x86)/a.out)' \
		'\t            1192 (anonymous namespace)::F::operator()()+0x1f (/opt/a:) b/lib.so)' \
		'' \
		'tmux: server    17   677.681000:     250000 cpu-clock: ' \
		'\t    7f89e278d702 [unknown] (/tmp/gone.so (deleted))' \
		'\t5966605dd52f8e00 [unknown] ([unknown])' \
		''
}

@test "perf script: names with blanks, digits, colons and brackets stay whole" {
	two_stacks >script
	same "$(decoded thread_name thread_id time event_type event_count <script)" \
		$'pool [1] 2|8411|677680573000|cpu-clock|250000\ntmux: server|17|677681000000|cpu-clock|250000'
	same "$(decoded symbol <script)" \
		'read_page;sys_read;ns::work(int (*)(char), long) const;(anonymous namespace)::F::operator()()
[unknown];[unknown]'
	same "$(decoded file <script)" \
		'[kernel.kallsyms];[kernel.kallsyms];/opt/my app (x86)/a.out;/opt/a:) b/lib.so
/tmp/gone.so (deleted);[unknown]'
}

@test "perf script: return addresses step back into the call, but not those of report_sample.py" {
	same "$(two_stacks | decoded vaddr_in_file | head -n 1)" \
		"ffffffff823e9b3e;ffffffff823e9ceb;115e;1191"
	printf 'Render Thread\t31850/31881 [001] 6.449406: 250000 cpu-clock:\n\t10 f (/a)\n\t20 a[+20] (/a)\n' >py
	same "$(decoded thread_name process_id thread_id cpu vaddr_in_file symbol <py)" \
		"Render Thread|31850|31881|1|10;20|f;*a[+20]"
}

@test "perf script: any field may be absent" {
	while IFS='=' read -r line expected; do
		same "$(printf '%s\n\t115e f (/a)\n\n' "$line" |
			decoded thread_name process_id thread_id cpu time event_count event_type)" "$expected"
	done <<'END'
Worker 2  8411/8413  [003]     1.000000002:          7 cycles:u: =Worker 2|8411|8413|3|1000000002|7|cycles:u
Worker 2  8413 cycles: =Worker 2|-|8413|-|-|1|cycles
Worker 2  8413         77 cycles: =Worker 2|-|8413|-|-|77|cycles
Worker 2  8413 [003] cycles: =Worker 2|-|8413|3|-|1|cycles
Worker 2  8413 =Worker 2|-|8413|-|-|1|samples
w (x)    1000000 =w (x)|-|-|-|-|1000000|events
tmux: server  8413 cycles: =tmux: server|-|8413|-|-|1|cycles
    2.500000:          cycles: =-|-|-|-|2500000000|1|cycles
app  8411/8411  K         2.500000:          9 cycles: =app|8411|8411|-|2500000000|9|cycles
GC G     2.500000: cycles: =GC G|-|-|-|2500000000|1|cycles
:-1    -1 [000]     2.500000: cycles: =:-1|-|-1|0|2500000000|1|cycles
#1  8411     2.500000: cycles: =#1|-|8411|-|2500000000|1|cycles
END
}

@test "perf script: a clock without a period is not time" {
	same "$(printf 'app 15294 cpu-clock:u: \n\t400570 f (/a)\n' | decoded event_type event_count)" \
		"samples of cpu-clock:u|1"
}

@test "perf script: samples without a stack" {
	cat >script <<'END'
              dd  8417   680.024546:       1000          cpu-clock:  ffffffff8179ad76 charge+0x6 ([kernel.kallsyms])
             cc1  8418 [001]   680.026526: sched:sched_switch: prev_comm=a 1 prev_pid=8417 ==> next_pid=0
              dd  8417   680.031613:          1        page-faults:     7f0000001000     55d11b48915e work+0x15 (/a)
              dd  8417 [001]   680.033111: raw_syscalls:sys_exit: NR 0 = 0
END
	same "$(decoded thread_name event_type event_count symbol <script)" "dd|cpu-clock|1000|charge
cc1|sched:sched_switch|1|-
dd|page-faults|1|work
dd|raw_syscalls:sys_exit|1|-"
	printf '%16s %5d  %16s %s\n' dd 8417 55d11b489165 'f(int)' cc1 12 ffffffff823e9b3e g >script
	same "$(decoded thread_name thread_id symbol <script)" $'dd|8417|f(int)\ncc1|12|g'
	printf '%16s cycles:  %16s %s\n' dd 55d11b489165 'f (/a)' dd 55d11b489165 'g (/a)' >script
	same "$(decoded thread_name symbol <script)" $'dd|f\ndd|g'
	printf ' %16s %s\n' 55d11b489165 'f (/a)' 55d11b489165 'g (/a)' >script
	same "$(decoded symbol <script)" $'f\ng'
}

@test "perf script: stacks without headers" {
	same "$(printf '\n\t10 f\n\t20 g(int)\n\n\n\t30 h\n\n' | decoded symbol)" $'f;g(int)\nh'
}

@test "perf script: inlined frames and source lines" {
	printf '%b\n' 'app  8414   678.902287:    1000000 cpu-clock: ' \
		'\t115e inner+0x15' '  w.c:3 (inlined)' '\t115e work+0x15 (/a)' '  w.c:4' \
		'\t27304 start_impl+0x84 (inlined)' '\t1080 _start+0x20 (/a)' '  a[1080]' '' \
		'app  8414   678.903287:    1000000 cpu-clock: ' '\t1080 _start+0x20 (/a)' '  ??:0' >script
	run -0 --separate-stderr sp-decode script
	same "$(fields symbol file source inlined <<<"$output")" \
		$'inner;work;start_impl;_start|/a;/a;-;/a|w.c:3;w.c:4|true\n_start|/a|-|-'
	same "$stderr" ""
}

@test "perf script: switch events give off-CPU time" {
	printf '%b\n' \
		'swapper     0     0.000000000: PERF_RECORD_MMAP -1/0: [0xffffffff81000000(0x13) @ 0]: x k' \
		'app  7 [000]     1.000000100: sched:sched_switch: prev_state=R' '\t10 spin (/a)' '' \
		'app  7     1.000000110: PERF_RECORD_SWITCH OUT preempt' \
		'app  7     1.000000150: PERF_RECORD_SWITCH IN         ' \
		'app  7     1.000000200:         50 task-clock: ' '\t20 work (/a)' '' \
		'app  7 [000]     1.000000300: sched:sched_switch: prev_state=S' '\t30 nap (/a)' '' \
		'app  7     1.000000310: PERF_RECORD_SWITCH_CPU_WIDE OUT          next pid/tid: 0/0' \
		'app  7     1.000000900: PERF_RECORD_SWITCH_CPU_WIDE IN           prev pid/tid: 0/0' \
		'app  7     1.000000910: PERF_RECORD_LOST lost 12' \
		'app  7     1.000000920: PERF_RECORD_EXIT(7:7):(1:1)' \
		'app  7 [000]     1.000000930: sched:sched_switch: prev_state=X' '\t40 exit (/a)' '' \
		'other  8     1.000005000:         50 task-clock: ' '\t20 work (/a)' '' >script
	sp-decode script >out
	same "$(fields symbol event_type event_count state preempted <out)" "spin|task-clock|50|off-cpu|true
work|task-clock|50|-|-
nap|task-clock|600|off-cpu|-
exit|task-clock|0|off-cpu|-
work|task-clock|50|-|-"
	same "$(tail -n 1 out)" "  lost_count: 12"
	decode-tightly 1 script | cmp - out
}

@test "perf script: made-up times of offcpu-time do not stretch the span" {
	printf '%b\n' 'app  7     1.000000:       1000 cpu-clock: ' '\t20 work (/a)' '' \
		'app  7     3.000000: 1500000000 offcpu-time: ' '\t30 nap (/a)' '' \
		'app  7 18446744069.414584:       4000 offcpu-time: ' '\t40 blink (/a)' '' >script
	sp-decode script >out
	same "$(fields event_type time event_count state <out)" "cpu-clock|1000000000|1000|-
cpu-clock|1500000000|1500000000|off-cpu
cpu-clock|-|4000|off-cpu"
	same "$(record span <out)" $'span:\n  begin: 1000000000\n  end: 3000000000'
}

@test "perf script: untidy text gives the clean result" {
	two_stacks | sp-decode >expected
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' G '/^$/d' 's/$/  /' 's/^\t/        /' 's/^\t *//' \
		'1i# ========\n# cmdline : perf record -g 1.5: x\n#' \
		'2iWarning:\nProcessed 12 events and lost 1 chunks!\n\nCheck IO/CPU overload!'; do
		two_stacks | sed "$edit" | sp-decode 2>messages | cmp - expected
		same "$(<messages)" ""
	done
	two_stacks | head -c -2 | sp-decode | cmp - expected
}

@test "perf script: a strange line gets a warning, or an error where frames follow it" {
	two_stacks | sed '6a what is this' >script
	run -0 --separate-stderr sp-decode script
	same "$(fields thread_id <<<"$output")" $'8411\n17'
	contains "$stderr" "script:7: skipped this line"
	two_stacks | sed '7s/.*/what is this/' >script
	refuses "script:7: cannot read this line" sp-decode script
	two_stacks | sed 1d >script
	refuses "the start of the text is missing" sp-decode script
}

@test "perf script: a cut inside a line is noticed, and whole samples are salvaged" {
	two_stacks | head -c -8 >script
	refuses "cut short in line 9; pass --allow-truncated" sp-decode script
	same "$(fields thread_id <<<"$output")" 8411
	same "$(record lost_situation <<<"$output")" ""
	run -0 --separate-stderr sp-decode --allow-truncated script
	contains "$(record lost_situation <<<"$output")" "sample_count: 1"
}

@test "perf script: a stack past the limit is refused" {
	{ echo 'app 7 1.0: 1 cycles:' && seq 65537 | sed 's/.*/\t& f (\/a)/'; } >script
	refuses "deeper than the limit of 65536" sp-decode script
}

@test "perf script: messages inside a stack, or inside a line, are skipped and counted" {
	two_stacks | sp-decode >expected
	message='BFD: Dwarf Error: found dwarf version 5, this reader only handles version 2 and 3'
	for edit in "1a $message" "3a $message" "6a $message" "3s/sys_/&$message\\n/" '3a what is this' \
		'3a addr2line: DWARF error: mangled line number section'; do
		two_stacks | sed "$edit" | sp-decode 2>messages | cmp - expected
		contains "$(<messages)" "(1 such in all)"
	done
}

@test "perf script: columns that are not read do not disturb those that are" {
	while IFS='=' read -r line expected; do
		same "$(echo "$line" | decoded thread_name thread_id cpu event_count symbol file 2>&1)" "$expected"
	done <<'END'
app 10 2026-03-01 10:00:00.000001 1.000001: 5 cycles:=app|10|-|5|-|-
app 10 2026-03-01 10:00:00.000001 5 cycles:=app|10|-|5|-|-
  pool 2    10   3     1.000001:          5 cycles:=pool 2|10|3|5|-|-
app 10 1.000001: 5 cycles: 7f00 draw+0x10 (/bin/app) 4K=app|10|-|5|draw|/bin/app
app 10 1.000001: 5 cycles: 7f00 draw+0x10 (/bin/app)       1a2b3c000 N/A 2M=app|10|-|5|draw|/bin/app
app 10 1.000001: 5 cycles: 7f00 draw+0x10 (/bin/app) 1a2b3c000=app|10|-|5|draw|/bin/app
app 10 1.000001: 5 cycles: 7f00 draw (/bin/app) 0x10/0x20/P/-/-/0  0x30/0x40/M/-/-/3=app|10|-|5|draw|/bin/app
app 10 1.000001: 5 cycles: 7f00 draw (/bin/app) f(int, int)+0x1(/a)/g+0x2(/a)/P/-/-/0=app|10|-|5|draw|/bin/app
app 10 1.000001: 5 cycles: 7f00 draw (/bin/app) 	 IPC: 0.50 (1/2)=app|10|-|5|draw|/bin/app
VM: 4711 VCPU:001 app 10 1.000001: 5 cycles:=app|10|-|5|-|-
#worker 10 cycles: 7f00 draw (/bin/app)=#worker|10|-|1|draw|/bin/app
END
}

@test "perf script: a line that can be read in two ways says so, unless others settle it" {
	run -0 --separate-stderr sp-decode <<<'app 10 5 cycles:'
	same "$(fields thread_name thread_id event_count <<<"$output")" 'app|10|5'
	contains "$stderr" 'ambiguous, since a thread'\''s name may end in a number; it is read as the thread "app" with the id 10, and a period'
	same "$(printf 'pool 2 28971 cycles:\nmain 28970 cycles:\n' | decoded thread_name thread_id event_count 2>&1)" \
		$'pool 2|28971|1\nmain|28970|1'
}

@test "perf script: report_sample.py's tracing data is no frame" {
	for time in 1 2; do
		printf 'app\t7/8 [001] %d.000000: 1 syscalls:sys_enter_read:\n\t10 f (/a)\n' $time
		printf '\ttracing data:\n\t\tcommon_type : 1\n\t\tfd : 3\n\t\tbuf : \n\t\ta : 1 1.5: b\n\n'
	done >py
	same "$(decoded thread_id symbol <py 2>&1)" $'8|f\n8|f'
}

@test "perf script: traces, logs and listings are not taken for it" {
	while read -r line; do
		run --separate-stderr sp-decode --info <<<"$(printf "$line\n%.0s" 1 2 3)"
		[[ $status == [02] && $output != *"perf script"* && $output != *folded* ]]
	done <<'END'
    <idle>-0     [000] ...2  1212.465082: sched_switch: prev_comm=swapper/0 prev_pid=0
    <idle>-0     [000]  1212.465082: sched_wakeup: comm=a pid=3
  app-12    (   12) [001] ....  1212.465082: tracing_mark_write: C|12|depth|5
  bash-1977  [000] .... 17284.993652: sys_close <-system_call_fastpath
12.5: warning: the disk is full
\tadd eax, ebx
END
}

@test "mangled names are demangled in every kind of text" {
	same "$(printf 'app 1 1.0: 1 cycles:\n\t10 _ZN4game4drawEv+0x4 (/a)\n\t20 _Zero (/a)\n' | decoded symbol)" \
		'game::draw();_Zero'
	same "$(echo 'main;app`_ZN4game4drawEv;__ZN4game4loadEv;_RNvC4game4tick_[i] 1' | decoded symbol)" \
		'game::tick;game::load();app`game::draw();main'
	same "$(raw_text cpu-clock 'run 1 10 _ZN4game4drawEv' | decoded symbol)" 'game::draw()'
}

@test "folded: two counts on every line are the events before and after" {
	run -0 --separate-stderr sp-decode <<<$'main;draw 90 120\nmain;pool 2 0 7\nmain 3 0'
	same "$(fields event_type event_count symbol <<<"$output")" 'before|90|draw;main
after|120|draw;main
after|7|pool 2;main
before|3|main'
	contains "$stderr" "differential file, with the events before and after"
	same "$(printf 'main;pool 2 7\nmain;draw 5\n' | decoded event_count symbol 2>&1)" $'7|pool 2;main\n5|draw;main'
}

@test "folded: counts with decimals keep their shares, and the event names the scale" {
	same "$(printf 'main 1\nmain;draw 1.5\nmain;load 2.25\nmain;x 1e+02\n' | decoded event_type event_count 2>&1)" \
		$'samples_x1000|1000\nsamples_x1000|1500\nsamples_x1000|2250\nsamples_x1000|100000'
	same "$(printf 'a;b 0.30000000000000004\na;c 2.5e-05\n' | decoded event_type event_count 2>&1)" \
		$'samples_x1000000|300000\nsamples_x1000000|25'
	same "$(echo 'a;b 1.5 2' | decoded event_type event_count 2>/dev/null)" $'before_x1000|1500\nafter_x1000|2000'
	run -0 --separate-stderr sp-decode <<<'a;b 0.33333333333333'
	contains "$stderr" "input:1: rounded this count"
}

@test "folded: stray lines are skipped and counted" {
	printf 'Collapsing stacks...\na;b 1\nUse of uninitialized value; line 5.x\na;c 2\na;d 3\n' >folded
	run -0 --separate-stderr sp-decode folded
	same "$(fields event_count <<<"$output" | xargs)" "1 2 3"
	contains "$stderr" "folded:1: skipped this line, which is not a stack with a count (2 such in all)"
}

@test "folded: each line stands for its count of samples, which are not time" {
	printf '%s\n' 'main;f(int, char) 2;inl_[i];read_[k] 12' 'idle 1' 'main;g 3.0' ' 4' >folded
	sp-decode folded >out
	same "$(fields event_type event_count sample_count time symbol mode inlined <out)" \
		"samples|12|12|-|read;inl;f(int, char) 2;main|kernel|true
samples|1|-|-|idle|-|-
samples|3|3|-|g;main|-|-
samples|4|4|-|-|-|-"
	same "$(record span <out)" ""
}

@test "folded: untidy text gives the clean result" {
	printf 'main;\xff\xc3\xa9 12\nmain;g 3\n' >folded
	sp-decode <folded >expected
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' G 's/$/ \t/' 's/ /\t/' '1i# made 2026' \
		'1asimpleperf I cmd_record.cpp:696] Samples lost: 0'; do
		LC_ALL=C sed "$edit" folded | sp-decode | cmp - expected
	done
	head -c -1 folded | sp-decode | cmp - expected
}

@test "folded: names that look like perf script's fields are still names" {
	same "$(echo 'thread 12 main: run;f (a.py:3) 5' | decoded symbol event_count)" \
		'f (a.py:3);thread 12 main: run|5'
}

@test "folded: control bytes in a name are written as text" {
	same "$(printf 'main;a\033[31mb 1\n' | decoded symbol)" 'a\x1b[31mb;main'
}

@test "folded: bad counts are refused with their line" {
	printf 'a;b 1\na;c -2\n' >folded
	refuses "folded:2: expected a folded stack and then its count" sp-decode folded
	printf 'a;b 1\na;c 99999999999999999999\n' >folded
	refuses "folded:2: the count 99999999999999999999 does not fit" sp-decode folded
	printf 'a;b 1\na;c 1,234\n' >folded
	refuses "folded:2: expected a folded stack and then its count" sp-decode folded
	printf 'a;b 1\na;c' >folded
	refuses "cut short in line 2" sp-decode folded
}

@test "perf script: without times, a thread may be named like an event or a message" {
	printf '%16s %s    1000000      555d672e0165 draw\n' pool 24721/24731 Warning: 24721/24740 main 24721/24721 >flat
	same "$(sp-decode flat | fields thread_name thread_id | xargs)" 'pool|24731 Warning:|24740 main|24721'
	printf '%s 25532 cpu-clock:u:       1e05080021 |OP N/A|LVL N/A or N/A\n\t            116f draw\n\n' main Warning: >stacks
	same "$(sp-decode stacks | fields thread_name symbol | xargs)" 'main|draw Warning:|draw'
}
