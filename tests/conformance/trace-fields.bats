# Binder calls, locks and GPU jobs of real traces, against tables that other tools made of them.
load ../helpers/common

ANDROID=(android/android15-cold-start android/android7-cold-start traces/perfetto-startup)

# agrees TRACE KIND KEY COLUMN: each process's time by KEY is within 3% of that column of the table.
# A row may be larger where the tables leave something out: what the end of the trace cuts, and a
# wait of under 0.1 ms whose marker does not say where the lock was taken.
agrees() {
	sp-decode -c "$CORPUS/corpus/$1.pftrace.zst" | sp-aggregate --by "pid,$3,partial" -f tsv |
		columns pid "$3" partial weight | tr '|' '\t' >ours
	awk -F '\t' -v column="$4" '
		NR == FNR { ours[$1, $2] += $4; is_cut[$1, $2] += $3 == "true"; next }
		{ ratio = ours[$1, $3] / $column; rows++ }
		ratio < 0.97 || (ratio > 1.03 && !is_cut[$1, $3] && ours[$1, $3] > $column + 1e5) { print $0, "ours:", ours[$1, $3]; bad = 1 }
		END { exit bad || rows < 20 }' ours "$CORPUS/corpus/android/${1#*/}.$2.tsv"
}

@test "time by server_pid is trace_processor's client time" {
	needs_corpus
	for trace in "${ANDROID[@]}"; do
		agrees "$trace" binder server_pid 6
	done
}

@test "time by owner is trace_processor's monitor contention" {
	needs_corpus
	for trace in "${ANDROID[@]}"; do
		agrees "$trace" monitor owner 5
	done
}

@test "processes have trace_processor's names" {
	needs_corpus
	for trace in "${ANDROID[@]}"; do
		sp-decode -c "$CORPUS/corpus/$trace.pftrace.zst" | sp-aggregate --by server_pid,server -f tsv |
			columns server_pid server | grep -v '^-' | sort >ours
		cut -f 3,4 "$CORPUS/corpus/android/${trace#*/}.binder.tsv" | tr '\t' '|' | sort -u | diff - ours
	done
}

same_jobs() {
	same "$(sp-decode "$1" | sp-markers --gpu --by track,tid --sort key -f tsv | columns track tid count total queued)" \
		"$(tr '\t' '|' <"$2")"
}

@test "GPU jobs are those of the job tables" {
	needs_corpus
	same_jobs "$CORPUS"/corpus/gpu-queues/amdgpu-steamvr.{report.txt.zst,jobs.tsv}
	same_jobs "$CORPUS"/gpu-frames/{drm-sched.txt.zst,jobs.tsv}
	same "$(sp-decode "$CORPUS/corpus/gpu-queues/adreno-kgsl.txt.zst" | sp-markers --gpu -f tsv | columns track count)" 'kgsl|407'
}

@test "the same waits name their queue with and without the fences' wait events" {
	needs_corpus
	zstd -dc "$CORPUS/gpu-frames/drm-sched.txt.zst" >trace.txt
	waits() { sp-decode | sp-aggregate --where 'thread=game and queue=gfx_0.0.0' --by tid -f tsv | columns samples weight; }
	waits <trace.txt >with
	grep -q '^60|' with
	grep -v dma_fence_wait trace.txt | waits | diff with -
}
