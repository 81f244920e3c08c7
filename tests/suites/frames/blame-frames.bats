# sp-blame without a pattern: each frame's critical path, and the kinds.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

# interval BEGIN END NAME/TID SCHED [FIELD=VALUE | @FRAME]...: as a stream has it. Leaf first.
interval() {
	local word frames=()
	printf 'sample:\n  event_type: trace-clock\n  time: %d\n  event_count: %d\n' "$1" $(($2 - $1))
	printf '  thread_id: %s\n  thread_name: %s\n  process_id: %s\n' "${3#*/}" "${3%/*}" $((${3#*/} / 10 * 10))
	case $4 in running) ;; unknown) echo '  state: unknown' ;; *) echo '  state: off-cpu' ;; esac
	echo "  sched: $4"
	for word in "${@:5}"; do
		if [[ $word == @* ]]; then frames+=("${word#@}"); else echo "  ${word%%=*}: ${word#*=}"; fi
	done
	for word in "${frames[@]:--}"; do
		[[ $word == *!* ]] || word="-!$word"
		printf '  vaddr_in_file: 0\n  file: %s\n  symbol: %s\n' "${word%%!*}" "${word#*!}"
	done
}

# frame SLICE BEGIN END 'PHASE TID BEGIN END'...
frame() {
	printf 'frame:\n  slice: %d\n  process: com.game\n  pid: 10\n  begin: %d\n  end: %d\n' "$1" "$2" "$3"
	printf '  phase: %s\n' "${@:4}"
}

# timed marker|counter BEGIN END NAME PID [TID]
timed() {
	printf '%s:\n  event_type: trace-clock\n  time: %d\n  event_count: %d\n  process_id: %d\n' "$1" "$2" $(($3 - $2)) "$5"
	if [[ ${6-} ]]; then echo "  thread_id: $6"; else echo "  track: $4"; fi
	printf '  marker: %s\n  vaddr_in_file: 0\n  file: [marker]\n  symbol: %s\n' "$4" "$4"
}

begin() { printf 'meta_info:\n  traced: true\n  stream_version: 1\nframes_from:\n  time: 0\n'; }
end() { printf 'lost_situation:\n  sample_count: 0\n  lost_count: 0\n'; }

# by KEYS [OPTION]...: the blamed stream's weights, in the order of the keys.
by() {
	# shellcheck disable=SC2086
	sp-blame "${@:2}" | sp-aggregate -f tsv --by "$1" | columns ${1//,/ } weight | sort
}

# waiting 'SCHED WORD...' 'SCHED WORD...': one frame in which game waits, and worker does the second.
waiting() {
	local waiter worker
	IFS=, read -ra waiter <<<"$1"
	IFS=, read -ra worker <<<"${2:-running}"
	begin
	interval 0 9 worker/21 "${worker[@]}"
	interval 0 9 game/10 "${waiter[@]}"
	frame 0 0 9 'loop 10 0 9'
	end
}

kind_of() {
	waiting "$@" | by kind 2>/dev/null | cut -d '|' -f 1
}

overlapping() {
	begin
	interval 0 10 game/10 running
	interval 0 12 render/11 sleeping waker_tid=10
	interval 10 20 game/10 running
	interval 12 30 render/11 running
	frame 0 0 34 'ui 10 0 12' 'render 11 12 30' 'gpu 11 30 34'
	interval 20 31 game/10 sleeping waker_tid=11
	frame 1 16 50 'ui 10 16 31' 'render - 31 50'
	interval 30 90 render/11 running
	end
}

@test "each phase is explained on its thread, and a moment may belong to two frames" {
	same "$(overlapping | by slice,phase,culprit_tid,kind)" '0|gpu|11|gpu|4
0|render|11|code|18
0|ui|10|code|12
1|render|-|unknown|19
1|ui|10|code|4
1|ui|11|code|11'
	same "$(overlapping | sp-blame | sp-aggregate -f tsv --by event --per slice | columns weight max)" '68|34'
}

@test "pieces are in the order of their ends, between their frame's two records" {
	overlapping >stream
	same "$(sp-blame --text --each-frame stream | awk '
		/^(frame|path_end):/ { record = $1 }
		$1 == "slice:" { printf "%s%s ", record, $2 }
		$1 == "time:" { time = $2 }
		$1 == "event_count:" { end = time + $2 }
		$1 == "label.slice:" { printf "%s@%s ", $2, end }')" \
		'frame:0 frame:1 0@10 0@12 1@20 0@30 1@30 1@31 0@34 path_end:0 1@50 path_end:1 '
}

@test "time before a thread exists is unknown, and markers show without scheduler events" {
	{
		begin
		interval 5 8 game/10 unknown '@[marker]!inflate'
		frame 0 0 10 'start 10 0 10'
		end
	} >stream
	same "$(by thread,process,kind,symbol --each-frame stream 2>warnings </dev/null)" 'game|-|unknown|inflate|3
game|com.game|unknown|-|7'
	contains "$(cat warnings)" 'no scheduler events'
}

@test "a path is written before the input ends, once each thread on it has been heard from" {
	{
		begin
		interval 0 9 game/10 sleeping waker_tid=21
		frame 0 0 9 'loop 10 0 9'
		printf 'frames_from:\n  time: 9\n'
		interval 9 5000000000 game/10 running
	} >early
	interval 0 6000000000 worker/21 running >late
	# The input is cut short, so whatever comes out was written on the way.
	written() { sp-blame --text "$@" 2>/dev/null | grep -E '^path_end|culprit:' | tr -d ' \n' || true; }
	padding() { for i in $(seq 3000); do printf 'note:\n  text: %0100d\n' "$i"; done; }
	same "$({ cat early && padding; } | written)" ''
	same "$({ cat early late && padding; } | written)" 'culprit:workerpath_end:'
	same "$({ cat early && padding; } | written --live)" 'culprit:gamepath_end:'
}

@test "running time has the kind of its stack" {
	same "$(kind_of 'running,@find_paths')" code
	same "$(kind_of 'running,@[kernel.kallsyms]!page_fault,@spawn')" fault
	same "$(kind_of 'running,@[kernel.kallsyms]!page_fault,@/usr/lib/libLLVM-15.so.1!-')" shader
	same "$(kind_of 'running,@[marker]!Background concurrent copying GC')" gc
	same "$(kind_of 'running,@pthread_mutex_lock')" code
	same "$(kind_of 'runnable')" cpu-wait
}

@test "the waiter's own lock, binder, io, gpu, display or gc wins over what the other thread does" {
	woken=sleeping,waker_tid=21
	same "$(kind_of "$woken,owner_tid=21")" lock
	same "$(kind_of "$woken,@___pthread_mutex_lock" 'sleeping,iowait=true')" lock
	same "$(kind_of "$woken,@[marker]!monitor contention with owner a (2) at b")" lock
	same "$(kind_of "$woken,server_pid=20" runnable)" binder
	same "$(kind_of runnable,server_pid=20)" binder
	same "$(kind_of 'uninterruptible,waker_tid=21,iowait=true')" io
	same "$(kind_of "$woken,server_pid=20,@[marker]!dequeueBuffer")" display
	same "$(kind_of 'sleeping,waits_on=socket:/tmp/.X11-unix/X9 (Xvfb),@sys_poll')" display
	same "$(kind_of "$woken,@[marker]!GC: Wait For Completion Alloc")" gc
	for sign in @glFinish @vkWaitForFences @dma_fence_default_wait @drmSyncobjWait queue=gfx waits_on=/dev/dri/renderD128; do
		same "$sign $(kind_of "$woken,$sign")" "$sign gpu"
	done
}

@test "behind a condition variable or a futex the kind is the other thread's" {
	behind=sleeping,waker_tid=21,waker=worker,@sys_futex,@pthread_cond_wait
	same "$(kind_of $behind)" code
	same "$(kind_of $behind runnable)" cpu-wait
	same "$(kind_of $behind sleeping,@clock_nanosleep)" sleep
	same "$(kind_of $behind sleeping,iowait=true)" io
	same "$(kind_of sleeping,@sys_futex)" kernel
	same "$(kind_of $behind sleeping,waker=game,waker_tid=10,@sys_futex)" kernel
	same "$(kind_of "$behind,@[marker]!glXSwapBuffers surface 1")" code
	same "$(kind_of 'sleeping,@[marker]!glXSwapBuffers surface 1')" display
	same "$(kind_of 'sleeping,waker=[interrupt],marker=queueBuffer')" gpu
	same "$(kind_of sleeping)" unknown
	same "$(kind_of 'sleeping,@[marker]!frame')" sleep
	same "$(kind_of 'sleeping,@[not sampled]')" unknown
	same "$(kind_of 'sleeping,waker=[interrupt],@sys_futex')" sleep
	same "$(kind_of uninterruptible,waker_tid=21 'sleeping,waker=[interrupt]')" kernel
}

@test "the server and owner are the waiter's, the core is the culprit's, and waits_on explains the kind" {
	same "$(waiting sleeping,waker_tid=21,server=system,server_pid=20 running,process=system,core=little,khz=300,owner=x |
		by server_pid,owner,waits_on,core,khz,culprit_pid,culprit_process)" '20|-|system|little|300|20|system|9'
	same "$(waiting sleeping,waker_tid=21 sleeping,iowait=true,waits_on=/a.pak,inferred=stack |
		by iowait,waits_on,inferred)" '-|/a.pak|stack|9'
	same "$(waiting runnable,waits_on=process:make | by culprit,culprit_tid,via,symbol 2>/dev/null)" 'make|-|preemption|preempted by make|9'
}

@test "a label wins over a new field of its name, and does not change the kinds" {
	waiting running,label.queue=mine,label.kind=mine,label.iowait=true >stream
	same "$(by kind,queue,field.kind <stream 2>/dev/null)" 'mine|mine|code|9'
}

@test "a recording of sp-record in which no thread woke another gets no warning" {
	waiting sleeping,@sys_nanosleep | sp-blame 2>warnings >/dev/null
	contains "$(cat warnings)" 'names no wakers'
	waiting sleeping,@sys_nanosleep | awk '1; NR == 1 { print "  recorded_pid: 10" }' | sp-blame 2>warnings >/dev/null
	[[ ! -s warnings ]]
}

@test "--kinds replaces the rules" {
	printf '%%default rest\nstreaming: stream_texture\nsleep: state=off-cpu\n' >rules
	same "$(waiting sleeping,waker_tid=21 running,@stream_texture | by kind --kinds rules)" 'streaming|9'
	same "$(waiting sleeping,waker_tid=21 | by kind --kinds rules)" 'rest|9'
	sp-classify --show-builtin kinds >copy
	same "$(waiting sleeping,waker_tid=21,@glFinish | by kind --kinds copy)" 'gpu|9'
	echo 'x: thraed=game' >typo
	waiting running >stream
	refuses "typo:1: unknown field 'thraed'" sp-blame --kinds typo --each-frame stream
}

@test "other processes' markers and counters stay only on a path, or when asked" {
	{
		begin
		timed marker 0 2 before 20 21
		timed marker 3 8 serving 20 21
		timed marker 3 8 bystander 30 31
		timed counter 0 8 com.bank 30
		timed counter 0 8 score 10
		interval 0 9 worker/21 running
		interval 3 9 game/10 sleeping waker_tid=21
		timed marker 3 9 draw 10 10
		frame 0 3 9 'loop 10 3 9'
		end
	} >stream
	names() { sp-blame --text "$@" <stream | sed -n 's/^  marker: //p' | xargs; }
	same "$(names)" 'serving score draw'
	same "$(names --keep-all)" 'before serving bystander com.bank score draw'
}

@test "input without frames, or blamed already, says what to run" {
	trace '0 0 idle/0 switch R a/1' '5 0 a/1 switch S idle/0' | sp-decode >plain
	refuses 'put sp-frames before sp-blame' sp-blame --each-frame plain
	overlapping | sp-blame >blamed
	refuses 'blamed already' sp-blame --each-frame blamed
	overlapping | sp-blame tid=10 >waiter 2>/dev/null
	refuses 'blamed already' sp-blame --each-frame waiter
	refuses '--live is for frames' sp-blame --live tid=10 blamed
	refuses "'blamed' is a file" sp-blame blamed
}

@test "the sweep agrees with a walk of each moment, in bounded memory" {
	for seed in 1 2 3; do
		for mode in frames live pattern; do
			blame-sweep $seed $mode >counts
			read -r pieces held <counts
			((pieces > 2000 && held < 2000))
		done
	done
}

@test "in simulated GPU schedules no jobs overlap, each frame keeps its total, and each job is charged" {
	for seed in 1 2 3 4; do
		mapfile -t events < <(awk -v seed=$seed -v truth=truth -f "$ROOT/tests/helpers/gpu_schedule.awk" | sort -s -n -k 1,1)
		trace "${events[@]}" | sp-decode | sp-frames --text --marker '^frame$' >stream
		awk '/^[a-z]/ { record = $1 }
			record == "job:" && $1 == "time:" { bad += $2 < end; end = $2; jobs++ }
			record == "job:" && $1 == "event_count:" { end += $2 }
			record == "frame:" && $1 == "phase:" { print slices++ "|" $5 - $4 }
			END { exit bad || jobs < 40 }' stream >lengths
		same "$(by slice <stream)" "$(sort lengths)"
		same "$(by slice,culprit,via,kind <stream | sed -n 's/|gpu|gpu|/|/p')" "$(sort truth)"
	done
	same "$(sp-blame <stream | sp-select kind=gpu | sp-export --format folded | sed 's/ [0-9]*$//' | sort)" \
		'game;frame;waits for the GPU;[off-cpu]
game;frame;waits for the GPU;gfx;[off-cpu]'
}
