# sp-export on intervals, markers and counters.
load ../../helpers/common
load ../../helpers/traces

small_trace() {
	trace '0 0 idle/0 switch R game/7' \
		'10 0 game/7 mark B|7|frame' '20 0 game/7 mark C|7|memory|5' '25 0 game/7 mark S|7|load|1' \
		'30 0 game/7 mark B|7|draw' '40 0 game/7 mark E|7' '50 0 game/7 switch D audio/8' \
		'60 0 audio/8 wake game/7' '61 0 audio/8 sched_blocked_reason: pid=7 iowait=0 caller=msleep+0x1/0x2' \
		'70 0 audio/8 switch S game/7' '75 0 game/7 mark F|7|load|1' '80 0 game/7 mark E|7' \
		'90 0 game/7 switch S idle/0'
}

@test "a trace has states beside markers, and joins the pieces that only a marker parts" {
	needs jq
	small_trace | sp-decode | sp-export --format trace >out.json
	same "$(jq -r '.traceEvents | map(select(.cat == "samplepipe.state" and .args.tid == 7)) | sort_by(.ts)[] |
		[.ts - 1e6, .dur, .name, .args.waker, .args.reason] | join(" ")' out.json)" \
		"0 50 running  
50 10 uninterruptible audio msleep
60 10 runnable  
70 20 running  "
	same "$(jq -r '.traceEvents | map(select(.cat == "samplepipe.marker")) | sort_by(.ts)[] |
		"\(.ts - 1e6) \(.ph) \(.name) \(.dur // .args.value // "-")"' out.json)" \
		'10 X frame 70
20 C memory 5
25 b load -
30 X draw 10
75 e load -'
	same "$(jq '.traceEvents[] | select(.name == "frame") | .tid' out.json)" 7
}

@test "a simulated trace reads back to the same tables, and to the simulated truth" {
	for seed in 1 2 3; do
		simulate-trace --seed $seed --threads 12 --cpus 3 --truth truth >simulated
		reads_back simulated
		diff <(sort truth) <(sp-prune --text second | as_truth | sort) | head -n 20
	done
	simulate-trace --exits >simulated
	reads_back simulated
}

@test "markers of one extent keep their nesting" {
	echo '[{"ph":"B","name":"outer","ts":1,"pid":1,"tid":2},{"ph":"B","name":"inner","ts":1,"pid":1,"tid":2},
		{"ph":"E","ts":5,"pid":1,"tid":2},{"ph":"i","name":"tick","ts":5,"pid":1,"tid":2},
		{"ph":"E","ts":5,"pid":1,"tid":2}]' >nested.json
	reads_back nested.json
	same "$(sp-export --format folded second)" 'outer;inner 4000'
}

@test "what a selection left out stays a gap when it is read back" {
	small_trace | sp-decode | sp-select 'tid=7 and sched=running' | sp-export --format trace >out.json
	same "$(sp-decode out.json | pieces 7)" '0-50 running
70-90 running'
}

@test "labels are drawn, and are not read back as markers" {
	needs jq
	small_trace | sp-decode | sp-classify -r 'gpu: draw' --label layer | sp-export --format trace >out.json
	same "$(jq -r '.traceEvents[] | select(.name == "gpu") | "\(.ph) \(.ts - 1e6)"' out.json | xargs)" 'B 30 E 40'
	same "$(sp-decode out.json 2>said | sp-markers -f tsv | columns marker | xargs)" 'frame draw'
	contains "$(cat said)" 'the slices that picture stacks and labels are left out'
}

@test "a second trace gets ids of its own" {
	small_trace >one.txt
	sp-decode one.txt one.txt | sp-export --format trace | sp-decode >both
	same "$(sp-markers -f tsv --where frame --by tid both | columns count total)" '1|70000
1|70000'
	same "$(sp-select 'thread=game and sched=running' both | sp-aggregate --by marker -f tsv | columns marker weight | sort)" \
		'-|40000
draw|20000
frame|80000'
}

@test "a stack deeper than Perfetto's limit loses its middle, with a warning, and no weight" {
	needs jq
	depth_and_ends() {
		jq -r '[.traceEvents[] | select(.ph == "B").name] | "\(length) \(first) \(.[255]) \(last)"' out.json
	}
	stream "1000000 700 t $(seq -f 'f%g' -s ';' 512)" | sp-export --format trace >out.json 2>said
	same "$(depth_and_ends)$(cat said)" '512 f512 f257 f1'
	stream "1000000 700 t $(seq -f 'f%g' -s ';' 513)" | sp-export --format trace >out.json 2>said
	same "$(depth_and_ends)" '512 f513 [frames left out] f1'
	same "$(jq '.traceEvents[] | select(.ph == "E" and .name == "f1").args.self' out.json)" 700
	contains "$(cat said)" '1 stack is deeper than the 512 slices that Perfetto shows'
}

@test "jsonl has a trace's fields, and its records without weight" {
	needs jq
	small_trace | sp-decode | tee stream | sp-export --format jsonl >out
	same "$(jq -c 'select(.sched == "uninterruptible") | [.kind, .weight, .duration, .state, .waker, .waker_tid, .marker, .partial]' out)" \
		'["interval",10000,10000,"off-cpu","audio",8,"frame",false]'
	same "$(jq -c 'select(.kind != "interval") | [.kind, .marker, .weight, .duration, .self, .value, .track]' out)" \
		'["marker","draw",0,10000,10000,null,null]
["marker","load",0,50000,50000,null,"load"]
["marker","frame",0,70000,60000,null,null]
["counter","memory",0,70000,null,5,"memory"]'
	same "$(jq -s 'map(.weight) | add' out)" "$(sp-aggregate --by event -f tsv stream | columns weight)"
	same "$(jq -c keys out | sort -u | wc -l)" 1
}

@test "jsonl does not call an unknown state on-cpu" {
	needs jq
	trace '10 0 game/7 mark B|7|frame' '20 0 game/7 mark E|7' | sp-decode | sp-export --format jsonl >out
	same "$(jq -r 'select(.kind == "interval").state' out)" unknown
}

@test "folded has the markers as frames, and no line for a record" {
	same "$(small_trace | sp-decode | sp-select 'tid=7 and marker=frame' | sp-export --format folded --root sched)" \
		'sched=running;frame 40000
sched=uninterruptible;frame;msleep;[off-cpu] 10000
sched=runnable;frame;[off-cpu] 10000'
}

# Two jobs of the thread game, of which the second waits for the first.
gpu_trace() {
	local job='entity=0000000000000001, id=1, ring=gfx, job count:0, hw job count:0'
	trace '0 0 idle/0 switch R game/7' \
		"10 0 game/7 drm_sched_job: ${job/ring/fence=000000000000000a, ring}" \
		"12 0 game/7 drm_run_job: ${job/ring/fence=000000000000000a, ring}" \
		"20 0 game/7 drm_sched_job: ${job/ring/fence=000000000000000b, ring}" \
		"21 0 game/7 drm_run_job: ${job/ring/fence=000000000000000b, ring}" \
		'40 0 game/7 drm_sched_process_job: fence=000000000000000a signaled' \
		'45 0 game/7 drm_sched_process_job: fence=000000000000000b signaled'
}

@test "GPU jobs lie on their queue's track, and read back" {
	needs jq
	gpu_trace | sp-decode | sp-export --format trace >out.json
	same "$(jq -r '.traceEvents as $all | $all[] | select(.cat == "samplepipe.job") | . as $job |
		[($all[] | select(.ph == "M" and .pid == $job.pid) | .args.name), .name, .ts - 1e6, .dur] | join(" ")' out.json)" \
		$'GPU gfx game 12 28\nGPU gfx game 40 5'
	same "$(sp-decode out.json | sp-markers --gpu --by track,tid -f tsv | columns track tid count total queued)" \
		'gfx|7|2|33000|22000'
	same "$(gpu_trace | sp-decode | sp-export --format jsonl | jq -c 'select(.kind == "job") | [.duration, .queued]')" \
		$'[28000,2000]\n[5000,20000]'
}

@test "frames get a track for their surface, which is not read back" {
	needs jq
	small_trace | sp-decode | sp-frames --marker '^frame$' | sp-export --format trace >out.json
	same "$(jq -r '.traceEvents[] | select(.name | startswith("frames: ")) | "\(.ph) \(.pid) \(.ts - 1e6) \(.args.number)"' out.json)" \
		$'b 1 10 0\ne 1 80 null'
	same "$(sp-decode out.json | sp-markers --async -f tsv | columns marker)" load
}

@test "the fields of waits and of sp-blame are exported, and take no label's name" {
	needs jq
	small_trace | sed 's/iowait=0/iowait=1/' | sp-decode | sp-frames --marker '^frame$' | sp-blame >blamed
	same "$(sp-export --format jsonl blamed | jq -c 'select(.iowait) | [.kind, .blame_kind, .phase]' | sort -u)" \
		'["interval","io","loop"]'
	same "$(sp-export --format trace blamed | jq -r '.traceEvents[].args | select(.iowait) | .kind' | sort -u)" io
	sp-classify --label kind -r 'mine: .' blamed >labelled
	same "$(sp-export --format jsonl labelled | jq -c 'select(.iowait) | [.labels.kind, .blame_kind]' | sort -u)" '["mine","io"]'
	same "$(sp-export --format pprof labelled | sp-decode | sed -n 's/^  \(label\.\)\{0,1\}kind: /\1/p' | sort -u)" label.mine
}
