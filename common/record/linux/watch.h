/*
 * Follows the recorded threads, and asks /proc for what perf events do not tell: where a thread
 * waits, and for how long it then waited for a core. Without perf events it estimates their
 * switches too (polling.c).
 */
#pragma once

#include "base/tuple_table.h"
#include "os/inspect.h"
#include "record/linux/neighbours.h"
#include "record/linux/snapshot.h"

/* How often watch_look() is to be called. */
#define LOOK_PERIOD (4 * MILLISECOND)

/* As in a thread's schedstat file. */
struct run_counts {
	uint64_t running, delayed, arrivals;
};

enum whereabouts { THREAD_ON_CPU, THREAD_PREEMPTED, THREAD_BLOCKED };

struct watched_thread {
	int32_t pid, tid;
	int syscall_fd, schedstat_fd, stat_fd;
	bool has_ended;
	enum whereabouts whereabouts;
	uint64_t since;

	bool has_snapshot, is_woken;		 /* of its present wait */
	uint64_t seen_blocked;			 /* when that was last known to go on */
	uint64_t short_waits, short_waits_begin; /* their length since its last snapshot */
	uint64_t snapshots_paid_until;

	struct run_counts counts;     /* as last read */
	uint64_t preempted, arrivals; /* since then */
	unsigned retries;
	uint64_t wait_begin, wait_end; /* a long one whose run delay is yet to be read; else 0 */

	/* Only when polling. */
	uint64_t active_since, first_sighting, last_sample, unplaced_running, next_name_check;
	uint64_t first_seen, announced;
	int32_t cpu;
	char name[16];
};

/* Set `facts` and `polls`, and zero the rest. */
struct watch {
	struct buffer *facts;
	bool polls, is_last_look;
	bool was_refused; /* some thread's system call was hidden from us */
	struct tuple_table tids;
	ARRAY(struct watched_thread *) by_tid, threads; /* the first by index in `tids` */
	struct snapshots snapshots;
	struct neighbours neighbours;
	uint64_t next_search, last_look, look_count, idle_woke_at;
	struct buffer text;
	id_list ids;
};

/* Takes up a process that is already running, with all its threads. */
void watch_adopt(struct watch *watch, int32_t pid, uint64_t now);
/* Takes in the facts from this offset on. */
void watch_take_facts(struct watch *watch, size_t new_facts);
/* Adds what /proc now shows. */
void watch_look(struct watch *watch, uint64_t now);
bool watch_has_process(const struct watch *watch, int32_t pid);
void watch_release(struct watch *watch);

/* What watch.c and polling.c share. */
struct watched_thread *watch_find(struct watch *watch, int32_t tid);
struct watched_thread *watch_get(struct watch *watch, int32_t pid, int32_t tid, uint64_t now);
void watch_add_fact(struct watch *watch, const struct watched_thread *thread, enum fact_kind kind,
		    uint64_t time);
void watch_add_note(struct watch *watch, const struct watched_thread *thread,
		    enum own_note_kind kind, uint64_t time, struct text text);
bool watch_read_counts(struct watch *watch, struct watched_thread *thread,
		       struct run_counts *counts);
/* Takes a snapshot if it is blocked, and one is due. */
enum call_state watch_examine(struct watch *watch, struct watched_thread *thread, uint64_t now);
void watch_name_core_holder(struct watch *watch, const struct watched_thread *thread,
			    uint64_t begin, uint64_t end);
/* Its present or last state began one or more short waits of this length in all. */
void watch_count_short_waits(struct watched_thread *thread, uint64_t length);
/* Adds a fact if the name has changed. */
void watch_check_name(struct watch *watch, struct watched_thread *thread, uint64_t time);

void polling_take_fact(struct watch *watch, struct fact *fact);
void polling_look(struct watch *watch, uint64_t now);
