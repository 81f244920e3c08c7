# GPU jobs and fences in trace text.
load ../../helpers/common
load ../../helpers/traces

# Each prints the event that submits (0), runs (1) or completes (2) job KEY: FAMILY STEP KEY [RING]
old() {
	local names=(drm_sched_job drm_run_job) job="entity=00ab, id=$2, fence=0000ff$2, ring=${3:-gfx}"
	(($1 == 2)) && echo "drm_sched_process_job: fence=0000ff$2 signaled" ||
		echo "${names[$1]}: $job, job count:0, hw job count:0"
}

new() {
	local names=(queue run) job="dev=${4:-0000:03:00.0}, fence=70:$2, ring=${3:-gfx}"
	(($1 == 2)) && echo "drm_sched_job_done: fence=70:$2 signaled" ||
		echo "drm_sched_job_${names[$1]}: $job, job count:0, hw job count:0, client_id:3"
}

amdgpu() {
	local names=(cs_ioctl sched_run_job)
	(($1 == 2)) && fence signaled "$2" ||
		echo "amdgpu_${names[$1]}: sched_job=9, timeline=gfx, context=70, seqno=$2, ring_name=ffff, num_ibs=1"
}

# fence EVENT NUMBER [DRIVER TIMELINE]
fence() { echo "dma_fence_$1: driver=${3:-amd_sched} timeline=${4:-gfx} context=70 seqno=$2"; }

# Thread 2's job waits behind thread 3's.
two_jobs() {
	printf '%s\n' "0 1 b/3 $($1 0 1)" "10 2 k/9 $($1 1 1)" "20 0 a/2 $($1 0 2)" "30 2 k/9 $($1 1 2)" \
		"100 3 idle/0 $($1 2 1)" "150 3 idle/0 $($1 2 2)"
}
TWO_JOBS=$'gfx|2|1|50000|80000\ngfx|3|1|90000|10000'

# job_table EVENT...
job_table() {
	trace "$@" | sp-decode 2>notes | sp-markers --gpu --by track,tid --sort key -f tsv 2>/dev/null |
		columns track tid count total queued
}

# queues EVENT...: of thread 2's sleeps.
queues() {
	trace "$@" | sp-decode 2>/dev/null | awk '$1 == "thread_id:" { mine = $2 == 2 } mine && $1 == "queue:"' | cut -c 10-
}

@test "a job starts when the last one is done, in each family of events" {
	for family in old new amdgpu; do
		same "$(job_table "$(two_jobs $family)")$(cat notes)" "$TWO_JOBS"
	done
	same "$(trace "$(two_jobs old)" | sp-decode | sp-markers --gpu --by driver -f tsv | columns driver)" amdgpu
}

@test "amdgpu's events beside the scheduler's count once" {
	same "$(job_table "$({ two_jobs amdgpu && two_jobs new; } | sort -sn)")$(cat notes)" "$TWO_JOBS"
}

@test "rings of one name on two devices are two queues" {
	same "$(job_table "0 0 a/2 $(new 0 1)" "0 0 a/2 $(new 0 2 gfx igpu)" "1 1 k/9 $(new 1 1)" "1 1 k/9 $(new 1 2 gfx igpu)" \
		"5 1 k/9 $(new 2 2)" "9 1 k/9 $(new 2 1)")" $'gfx|2|1|8000|1000\ngfx (igpu)|2|1|4000|1000'
}

@test "a job that lacks an event is counted and not charged, and a reused key is a new job" {
	same "$(job_table "0 2 k/9 $(old 1 7)" "1 0 a/2 $(old 0 1)" "2 2 k/9 $(old 1 1)" "10 3 idle/0 $(old 2 7)" \
		"20 1 b/3 $(old 0 1)" "21 2 k/9 $(old 1 1)" "30 3 idle/0 $(old 2 1)" "31 3 idle/0 $(old 2 8)" \
		"40 0 a/2 $(old 0 2)")" 'gfx|3|1|9000|1000'
	contains "$(cat notes)" 'left out 4 GPU jobs whose submit, run or done event is not in the trace'
}

@test "jobs that finish out of order are not charged, and other queues are" {
	same "$(job_table "$(two_jobs old | head -n 4)" "40 0 a/2 $(old 0 3 sdma0)" "41 2 k/9 $(old 1 3 sdma0)" \
		"100 3 idle/0 $(old 2 2)" "101 3 idle/0 $(old 2 3)" "150 3 idle/0 $(old 2 1)")" 'sdma0|2|1|60000|1000'
	contains "$(cat notes)" 'do not finish in the order in which they were run, as on the queue gfx'
}

@test "jobs that never complete are given up, and later ones still count" {
	{
		seq 100000 | sed 's/.*/a-2 [000] .... 1.0: drm_run_job: entity=1, id=1, fence=&, ring=comp/'
		trace "$(two_jobs old)" | sed 1d
	} | sp-decode -c 2>notes >stream
	same "$(sp-markers --gpu -f tsv stream | columns track count)" 'gfx|2'
	contains "$(cat notes)" 'left out 100000 GPU jobs'
}

@test "Adreno's batches take the GPU's own times, and stay in the stream's order" {
	batch() { echo "adreno_cmdbatch_$1: ctx=4 ctx_prio=8 ts=$2 ${3:-}"; }
	trace '0 0 idle/0 switch R a/2' "0 0 a/2 $(batch queued 0 flags=SYNC)" "1 0 a/2 $(batch queued 1)" \
		"2 0 a/2 $(batch queued 2)" "10 1 k/9 $(batch submitted 1 'ticks=19200 rb_id=2')" \
		"20 1 k/9 $(batch submitted 2 'ticks=19392 rb_id=2')" '200 0 a/2 mark I|1|x' '400 0 a/2 switch S idle/0' \
		"500 1 k/9 $(batch retired 1 'start=19392 retire=21312')" \
		"501 1 k/9 $(batch retired 2 'start=21312 retire=25152')" | sp-decode >stream 2>notes
	same "$(cat notes)" ''
	same "$(sp-markers --gpu -f tsv stream | columns track total max queued)" 'kgsl-rb2|300000|200000|137000'
	same "$(awk '/^[a-z]/ { kind = $1 } $1 == "time:" { time = $2 }
		$1 == "event_count:" { print kind (time + $2) / 1000 - 1e6 }' stream | xargs)" \
		'job:120 marker:200 job:320 sample:400 sample:501'
}

@test "a wakeup right after a job's completion on its CPU names the queue" {
	local start=("0 0 a/2 $(old 0 1)" '1 0 a/2 switch S idle/0' "2 2 k/9 $(old 1 1)" "50 1 b/3 $(old 2 1)")
	same "$(queues "${start[@]}" '55 1 b/3 wake a/2')" gfx
	same "$(queues "${start[@]}" '151 1 b/3 wake a/2')" ''
	same "$(queues "${start[@]}" '55 2 k/9 wake a/2')" ''
	same "$(queues "${start[@]}" '55 1 b/3 irq-wake a/2')" ''
	same "$(queues "${start[@]}" '52 1 b/3 switch S c/4' '55 1 c/4 wake a/2')" ''
}

@test "so does one after a fence with no job, unless that is a display's" {
	after() { queues '1 0 a/2 switch S idle/0' "50 1 b/3 $(fence signaled 1 "$@")" '55 1 b/3 wake a/2'; }
	same "$(after kgsl-timeline 'kgsl-3d0_7-game(1)-Render Thread(2)')" 'kgsl-3d0_7-game(1)-Render Thread(2)'
	same "$(after sde_fence:crtc128:5 crtc128)" ''
	same "$(after amdgpu CRTC:79-crtc-0)" ''
}

@test "wait events name the queue without a wakeup, unless the wait timed out" {
	local waits=("0 0 a/2 $(fence wait_start 5)" '1 0 a/2 switch S idle/0') ends=('900 0 idle/0 switch R a/2' "901 0 a/2 $(fence wait_end 5)")
	same "$(queues "${waits[@]}" "50 1 b/3 $(fence signaled 5)" "${ends[@]}")" gfx
	same "$(queues "${waits[@]}" "50 1 b/3 $(fence signaled 4)" "${ends[@]}")" ''
	same "$(queues "${waits[@]}" "${ends[@]}")" gfx
}

@test "fences, vblanks, frequencies and work periods are markers and counters" {
	trace "0 0 a/2 $(fence init 5)" "1 0 a/2 $(fence wait_start 5)" "7 1 b/3 $(fence signaled 5)" "9 0 a/2 $(fence wait_end 5)" \
		'10 1 idle/0 drm_vblank_event: crtc=1, seq=7, time=5, high-prec=true' '11 1 b/3 gpu_frequency: state=400000 gpu_id=1' \
		'12 1 b/3 kgsl_pwrlevel: d_name=kgsl-3d0 pwrlevel=2 freq=200000000' \
		'13 1 b/3 gpu_work_period: gpu_id=0 uid=10 start_time_ns=100 end_time_ns=500 total_active_duration_ns=100' |
		sp-decode >stream
	same "$(sp-markers --async --by marker,track --sort key -f tsv stream | columns marker track total)" \
		$'dma_fence|gfx|7000\ndma_fence_wait|gfx|8000\nvblank|crtc 1|0'
	same "$(sp-markers --counters --by marker,track -f tsv stream | columns marker track max)" \
		$'gpu_frequency|gpu 0|200000\ngpu_frequency|gpu 1|400000\ngpu_work_period|gpu 0 uid 10|25'
}

@test "in a seeded simulation, jobs never overlap and each has its true length" {
	python3 - >text 3>truth <<-'EOF'
		import os, random
		random.seed(25)
		events, free, now = [], {"gfx": 0, "sdma0": 0}, 0
		with os.fdopen(3, "w") as truth:
		    for key in range(1, 2001):
		        now += random.randint(1, 300)
		        ring, length = random.choice(list(free)), random.randint(1, 400)
		        start = max(now + 1, free[ring])
		        free[ring] = start + length
		        job = f"dev=d, fence=1:{key}, ring={ring}, job count:0"
		        events += [(now, f"queue: {job}"), (now + 1, f"run: {job}"), (free[ring], f"done: fence=1:{key} signaled")]
		        print(ring, 10**9 + start * 1000, length * 1000, file=truth)
		for time, event in sorted(events, key=lambda event: event[0]):
		    print(f"a-2 [000] .... 1.{time:06}: drm_sched_job_{event}")
	EOF
	sp-decode text | awk '$1 == "time:" { time = $2 } $1 == "event_count:" { size = $2 } $1 == "track:" { print $2, time, size }' |
		sort | diff - <(sort truth)
}
