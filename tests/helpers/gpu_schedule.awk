# awk -v seed=N -v truth=FILE: events for trace() in traces.bash, to be sorted by time.
# game draws 40 frames, and in each waits for its own GPU job. rival's jobs share that queue.
# The truth has a line SLICE|CULPRIT|NANOSECONDS for each thread whose jobs a frame waited for.
function below(limit) {
	seed = seed * 16807 % 2147483647
	return seed % limit
}

function submit(time, cpu, thread, length_,    job) {
	job = sprintf("entity=%016x, id=%d, fence=%016x, ring=gfx, job count:0, hw job count:0",
		cpu + 1, ++jobs, 1 + jobs % 50)
	print time, cpu, thread, "drm_sched_job: " job
	print time + 1, 2, "ring/3", "drm_run_job: " job
	start[jobs] = time + 1 > done[jobs - 1] ? time + 1 : done[jobs - 1]
	done[jobs] = start[jobs] + length_
	owner[jobs] = substr(thread, 1, index(thread, "/") - 1)
	printf "%d 3 idle/0 drm_sched_process_job: fence=%016x signaled\n", done[jobs], 1 + jobs % 50
}

function charge(slice, from,    job, held) {
	for (job = 1; job <= jobs; job++)
		if (done[job] > from)
			held[owner[job]] += done[job] - (start[job] > from ? start[job] : from)
	for (job in held)
		print slice "|" job "|" held[job] * 1000 >truth
}

BEGIN {
	print 0, 0, "idle/0 switch R game/1"
	print 0, 1, "idle/0 switch R rival/2"
	for (slice = 0; slice < 40; slice++) {
		print time += 10, 0, "game/1 mark B|1|frame"
		for (i = below(4); i > 0; i--)
			submit(time += 5 + below(900), 1, "rival/2", 200 + below(3000))
		submit(time += 5 + below(2000), 0, "game/1", 200 + below(3000))
		print time += 20, 0, "game/1 switch S idle/0"
		charge(slice, time)
		print time = done[jobs] + 5, 3, "idle/0 wake game/1"
		print time += 10, 0, "idle/0 switch R game/1"
		print time += 1 + below(500), 0, "game/1 mark E|1"
	}
}
