/* Matches the events of GPU jobs by their keys, and writes each job that has them all. */
#pragma once

#include "trace/pieces.h"

struct gpu_queue {
	bool has_jobs, is_amd, is_adreno, is_unordered;
	uint32_t device; /* the first that had a ring of this name, in `devices` plus one */
	uint64_t runs, last_done_run; /* jobs are numbered from 1 as they are run */
	uint64_t last_done;	      /* a time */
};

/* A job, or a fence that is not yet signaled. */
struct open_job {
	bool is_open, was_submitted;
	uint8_t name_size;
	char thread_name[37];
	int64_t tid, pid;
	uint32_t queue;
	uint64_t submit, start;
	uint64_t run, losses; /* its number on the queue, or 0; `losses` at that time */
};

struct job_table {
	struct tuple_table keys;
	ARRAY(struct open_job) list; /* by key */
};

/* Set `pieces`, and zero the rest. */
struct gpu_jobs {
	struct pieces *pieces;
	uint64_t losses; /* gaps in the trace so far */

	struct string_table queue_names, devices;
	ARRAY(struct gpu_queue) queues; /* by name */
	struct buffer scratch;
	struct job_table open, older; /* what outlasts both is given up */
	bool has_scheduler;	      /* then amdgpu's own events repeat its jobs */
	uint64_t clock_time, clock_ticks;

	/* By end. They wait here while the pieces are delayed; see holdback.h. */
	ARRAY(struct done_job) done;
	size_t written;
	uint64_t written_end;

	uint64_t incomplete, unordered;
};

/* Of a queue or a fence's timeline. `device` may be empty. */
uint32_t jobs_queue(struct gpu_jobs *jobs, struct text name, struct text device);

static inline struct text jobs_queue_name(const struct gpu_jobs *jobs, uint32_t queue)
{
	return string_table_text(&jobs->queue_names, queue);
}

/* These take the events of their names. `thread` may be NULL. */
void jobs_submit(struct gpu_jobs *jobs, const struct trace_event *event,
		 const struct trace_thread *thread);
void jobs_run(struct gpu_jobs *jobs, const struct trace_event *event);
void jobs_set_clock(struct gpu_jobs *jobs, const struct trace_event *event);
/* False when no job has the key. The event may be a signaled fence, if `family` is amdgpu's. */
bool jobs_complete(struct gpu_jobs *jobs, const struct trace_event *event, enum job_family family,
		   uint32_t *queue);

/* A fence is an asynchronous marker, from its creation to its signal. */
void jobs_create_fence(struct gpu_jobs *jobs, const struct trace_event *event,
		       const struct trace_thread *thread);
void jobs_signal_fence(struct gpu_jobs *jobs, const struct trace_event *event);

/* Call it after the pieces are finished. Says what was left out of the input of this name. */
void jobs_finish(struct gpu_jobs *jobs, const char *name);
