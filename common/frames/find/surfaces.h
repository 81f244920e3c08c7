/*
 * What every source of frames shares, for one segment: its processes, threads and surfaces, and the
 * way out for a frame whose facts are complete. None of it holds an id of the dictionary.
 */
#pragma once

#include "frames/find/finder.h"
#include "frames/find/queue.h"
#include "stream/frame_record.h"

#define MILLISECOND UINT64_C(1000000)
/* How long the facts about a frame may take to arrive after its end. */
#define SETTLING_TIME (500 * MILLISECOND)
/* How long a frame that may never end keeps later stages from letting items go. */
#define LONGEST_HOLD (60000 * MILLISECOND)

struct gpu_job {
	uint64_t submitted, length;
};

struct process {
	size_t index;
	int64_t pid;
	struct buffer name;
	bool is_sampled;     /* a profiler recorded it */
	bool has_screen;     /* it presents or queues buffers, so its markers are not needed */
	bool queues_buffers; /* then `busy` is counted */
	uint64_t first_time;
	uint64_t busy;		    /* the time that its threads have run or waited for a disk */
	QUEUE(struct gpu_job) jobs; /* in the order of their submission */
};

struct app_thread {
	size_t index;
	int64_t tid;
	struct process *process;
	uint64_t last_time; /* the end of its latest sample */
	bool is_cut;	    /* and whether the end of the trace or a loss cut that sample */

	/* Known once its process queues buffers. */
	bool has_states; /* the trace tells when it ran */
	uint64_t busy;	 /* all its time but sleep outside markers */
	uint64_t woken;	 /* when its last long sleep ended */
};

struct busy_time {
	uint64_t thread, process;
};

static inline struct busy_time busy_time_of(const struct app_thread *thread)
{
	return (struct busy_time){ thread->busy, thread->process->busy };
}

struct app_surface {
	size_t index;
	struct process *process;
	struct text name;
	uint64_t frames;
};

struct waiting_frame {
	struct app_surface *surface;
	struct frame_facts facts;
};

/* Set `search` and `stage`, and zero the rest. */
struct surfaces {
	const struct frame_search *search;
	struct stage *stage;
	uint64_t end; /* of the latest item */
	uint64_t now; /* the same, or NO_TIME once the segment has ended */

	struct buffer program; /* that sp-record started, if any */
	int64_t program_pid;

	struct tuple_table pids, tids;
	ARRAY(struct process *) processes;
	ARRAY(struct app_thread *) threads;
	struct string_table keys, janks;
	ARRAY(struct app_surface *) all;

	bool has_android_screen; /* then a doFrame that queued no buffer drew nothing */
	bool has_jobs;
	QUEUE(struct waiting_frame) waiting; /* for their GPU jobs */
	uint64_t written, latest_end;
	struct buffer scratch;
};

struct process *process_with_pid(struct surfaces *surfaces, int64_t pid);
/* The thread of a sample or marker. Notes its process and that process's name. */
struct app_thread *thread_of(struct surfaces *surfaces, const struct sample *sample);
/* The same for an item that need not have a thread. */
struct process *process_of(struct surfaces *surfaces, const struct sample *sample);
struct app_surface *surface_named(struct surfaces *surfaces, struct process *process,
				  struct text name);

/* It takes the name if it has none, or only a part of this one. */
void offer_process_name(struct process *process, struct text name);
/* By its whole name or base name, by its package, or by the 15 bytes that the kernel keeps. */
bool process_is_named(const struct process *process, struct text name);
/* The newest of that name that existed at this time, or NULL. It visits every process. */
struct process *process_named(const struct surfaces *surfaces, struct text name, uint64_t time);
/* Whether the options, or else the recording, ask for this surface. */
bool surface_is_chosen(const struct surfaces *surfaces, const struct app_surface *surface,
		       enum frame_source source);

/* Numbers the frame, names it after its surface, and writes it if that is chosen. */
void add_frame(struct surfaces *surfaces, struct app_surface *surface, struct frame_facts frame);
/* A frame that one thread's loop made. */
struct frame_facts loop_frame(enum frame_source source, int64_t tid, struct span span);
void add_gpu_job(struct surfaces *surfaces, const struct sample *job);

/* Whether a time is so long ago that all about it has arrived. */
static inline bool has_settled(const struct surfaces *surfaces, uint64_t time, uint64_t delay)
{
	return surfaces->now == NO_TIME || (surfaces->now > time && surfaces->now - time > delay);
}

/* `since`, or NO_TIME when a frame that began then has held the later stages for too long. */
uint64_t held_since(const struct surfaces *surfaces, uint64_t since);

/* Writes the frames whose jobs have ended. Returns when the earliest of the others begins. */
uint64_t surfaces_advance(struct surfaces *surfaces, uint64_t earliest_unwritten);
void surfaces_release(struct surfaces *surfaces);
