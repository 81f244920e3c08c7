#include "frames/path/sweep.h"

#include "base/limits.h"
#include "base/quantity.h"
#include "frames/path/path_record.h"

/*
 * An interval comes when it ends, which may be long after the frame, and never for a thread that
 * the input lacks. After this many more samples, the time counts as a gap. That bounds the memory.
 */
enum { LONGEST_WAIT = 1 << 19 };

/* A frame's phases, while they are being explained. */
struct frame_task {
	struct frame_phase facts; /* of the current phase */
	struct phase phases[PHASE_KINDS];
	size_t next, count;
	uint64_t added_at; /* history.added */
};

struct sweep_task {
	struct timeline *thread;
	struct span rest;
	struct chain chain;
	bool has_chain;		  /* at the beginning of `rest` */
	struct frame_task *frame; /* or NULL */
};

void sweep_init(struct sweep *sweep, struct stage *stage, const char *kinds)
{
	stage->view->needs_weights = true;
	stage->dictionary = dictionary_create();
	*sweep = (struct sweep){ .stage = stage, .kinds = kinds_create(stage->dictionary, kinds) };
	sweep->writer = piece_writer_create(stage, sweep->kinds);
}

void sweep_note_meta(struct sweep *sweep, struct text meta)
{
	struct text pid;
	sweep->knows_wakers = record_find(meta, META_PROGRAM_PID, &pid);
}

void sweep_begin(struct sweep *sweep, struct dictionary *input)
{
	history_start(&sweep->history, sweep->stage->dictionary, input);
}

static void add_task(struct sweep *sweep, struct timeline *thread, struct span span,
		     struct frame_task *frame)
{
	size_t index = sweep->free_tasks.count ? sweep->free_tasks.items[--sweep->free_tasks.count]
					       : sweep->tasks.count;
	ARRAY_EXTEND(sweep->tasks, index + 1);
	struct sweep_task *task = &sweep->tasks.items[index];
	task->thread = thread;
	task->rest = span;
	task->frame = frame;
	merge_heap_add(&sweep->due, (struct merge_head){ span.begin, ++sweep->serial, index });
}

void sweep_add_interval(struct sweep *sweep, struct timeline *thread, struct span span)
{
	add_task(sweep, thread, span, NULL);
}

void sweep_add_frame(struct sweep *sweep, const struct frame_facts *frame, struct frame_phase facts)
{
	struct frame_task *task = NEW(struct frame_task);
	*task = (struct frame_task){ .facts = facts,
				     .count = frame->phase_count,
				     .added_at = sweep->history.added };
	memcpy(task->phases, frame->phases, sizeof(task->phases));
	add_task(sweep, NULL, (struct span){ frame->span.begin, frame->span.begin }, task);
}

/* Goes on to the next phase if the last is done. False when nothing is left. */
static bool has_rest(struct sweep *sweep, struct sweep_task *task)
{
	struct frame_task *frame = task->frame;
	while (task->rest.begin == task->rest.end && frame && frame->next < frame->count) {
		const struct phase *phase = &frame->phases[frame->next++];
		task->thread = history_thread(&sweep->history, phase->tid);
		task->rest = phase->span;
		frame->facts.kind = phase->kind;
	}
	return task->rest.begin < task->rest.end;
}

static void end_first_task(struct sweep *sweep, struct sweep_task *task)
{
	ARRAY_PUSH(sweep->free_tasks, sweep->due.items[0].source);
	merge_heap_remove_first(&sweep->due);
	if (!task->frame)
		return;
	build_path_end_record(&sweep->record, task->frame->facts.slice);
	stage_emit_record(sweep->stage, buffer_text(&sweep->record));
	free(task->frame);
}

static bool has_waited_enough(const struct sweep *sweep, const struct sweep_task *task)
{
	const struct history *history = &sweep->history;
	if (!task->frame)
		return false;
	return task->thread->id == NO_ID || history->added - task->frame->added_at > LONGEST_WAIT ||
	       (sweep->patience && history->now > task->rest.end &&
		history->now - task->rest.end > sweep->patience);
}

static void pass_chain(struct sweep *sweep, struct sweep_task *task)
{
	const struct chain *chain = &task->chain;
	uint64_t length = chain->span.end - chain->span.begin;
	if (chain->is_cut)
		sweep->cut += length;
	if (chain->missing)
		chain->missing->missed += length;
	task->rest.begin = chain->span.end;
}

static void write_chain(struct sweep *sweep, struct sweep_task *task)
{
	const struct chain *chain = &task->chain;
	history_renew_dictionary(&sweep->history);
	struct timeline *thread = task->thread;
	if (!chain->links.count && timeline_last(thread))
		history_import(&sweep->history, thread, timeline_last(thread));
	write_piece(sweep->writer, thread, chain, task->frame ? &task->frame->facts : NULL);
	pass_chain(sweep, task);
}

/* For sweep.passes, which must know before the piece is written. */
static void mark_threads_on_path(struct sweep *sweep, const struct chain *chain)
{
	for (size_t i = 0; i < chain->links.count; i++) {
		struct timeline *thread = chain->links.items[i].timeline;
		if (thread->kind == TIMELINE_QUEUE)
			thread = history_thread(&sweep->history,
						context_of(sweep->history.dictionary,
							   chain_interval(chain, i)->context)
							->tid);
		thread->on_path_until = MAX(thread->on_path_until, chain->span.end);
	}
}

static bool find_chain(struct sweep *sweep, struct sweep_task *task)
{
	/* The thread has handed the frame over, and what it does next is not on the path. */
	if (task->frame && task->frame->facts.kind == PHASE_GPU) {
		chain_clear(&task->chain, task->rest);
		return true;
	}
	return chain_find(&task->chain, &sweep->history, task->thread, task->rest,
			  has_waited_enough(sweep, task), ++sweep->serial);
}

/*
 * Takes all of a task's pieces that end before `time`, without waiting for their turn. Returns
 * whether it has found a later one.
 */
static bool sum_chains(struct sweep *sweep, struct sweep_task *task, uint64_t time)
{
	history_renew_dictionary(&sweep->history);
	bool has_chain;
	do {
		sum_piece(sweep->writer, &task->chain);
		pass_chain(sweep, task);
		has_chain = has_rest(sweep, task) && find_chain(sweep, task);
	} while (has_chain && task->chain.span.end < time);
	flush_pieces(sweep->writer);
	return has_chain;
}

/* Writes the first task's piece, and finds its next. False when that must wait for more input. */
static bool step(struct sweep *sweep, uint64_t time)
{
	struct merge_head head = sweep->due.items[0];
	struct sweep_task *task = &sweep->tasks.items[head.source];
	bool has_next = false;
	if (task->has_chain && sweep->only_sums)
		has_next = sum_chains(sweep, task, time);
	else if (task->has_chain)
		write_chain(sweep, task);
	task->has_chain = false;
	if (!has_rest(sweep, task)) {
		end_first_task(sweep, task);
		return true;
	}
	task->has_chain = has_next || find_chain(sweep, task);
	if (!task->has_chain && sweep->history.complete_before <= head.time)
		return false;
	if (task->has_chain && sweep->passes)
		mark_threads_on_path(sweep, &task->chain);
	head.time = task->has_chain ? task->chain.span.end : sweep->history.complete_before;
	head.rank = ++sweep->serial;
	merge_heap_replace_first(&sweep->due, head);
	return true;
}

static void write_passing_before(struct sweep *sweep, uint64_t time)
{
	struct history *history = &sweep->history;
	const struct dictionary *dictionary;
	for (const struct sample *first; (first = history_first_passing(history, &dictionary)) &&
					 sample_end(dictionary, first) < time;) {
		if (!sweep->passes || sweep->passes(sweep->owner, dictionary, first)) {
			history_renew_dictionary(history);
			history_import_first_passing(history);
			write_passing(sweep->writer, *first);
		}
		history_remove_passing(history);
	}
}

uint64_t sweep_advance(struct sweep *sweep, uint64_t time)
{
	for (;;) {
		uint64_t next = sweep->due.count ? sweep->due.items[0].time : UINT64_MAX;
		write_passing_before(sweep, MIN(next, time));
		if (!sweep->due.count || (next >= time && time != UINT64_MAX) || !step(sweep, time))
			return next;
	}
}

void sweep_end(struct sweep *sweep)
{
	struct history *history = &sweep->history;
	history->complete_before = UINT64_MAX;
	sweep_advance(sweep, UINT64_MAX);
	for (size_t i = 0; i < history->timelines.count; i++) {
		const struct timeline *thread = history->timelines.items[i];
		if (thread->intervals.count || !thread->missed)
			continue;
		if (!sweep->absent)
			sweep->first_absent_tid = thread->id;
		sweep->absent += thread->missed;
	}
	sweep->lacks_scheduler |= history->timelines.count && !history->has_scheduler;
	sweep->lacks_wakers |=
		history->has_scheduler && !history->has_wakers && !sweep->knows_wakers;
	history_free(history);
}

static bool is_told_later(const struct stage *stage)
{
	return stage && ((stage->view && stage->view->lists_missing) || is_told_later(stage->next));
}

static void report_troubles(const struct sweep *sweep)
{
	struct buffer time = { 0 };
	if (sweep->lacks_scheduler && !is_told_later(sweep->stage->next))
		warning("the trace has no scheduler events, so all time stays with the waiter; "
			"record it with the sched category");
	if (sweep->lacks_wakers && !is_told_later(sweep->stage->next))
		warning("the input names no wakers, so only preemption is followed; record "
			"sched_waking, as sp-record and the sched category of atrace do");
	if (sweep->absent) {
		add_duration(&time, (double)sweep->absent);
		warning("%s of waiting was ended by threads that the input lacks, such as %" PRId64
			", and stays with the thread that waited; a trace knows a thread only from "
			"its first switch or wakeup, and if a filter dropped it, put any sp-select "
			"after sp-blame",
			buffer_string(&time), sweep->first_absent_tid);
	}
	if (sweep->cut) {
		time.size = 0;
		add_duration(&time, (double)sweep->cut);
		warning("for %s the chain of waits passes the limit of %d hops or %d frames; that "
			"time stays with the last thread reached, so run sp-blame on that thread "
			"to follow it further",
			buffer_string(&time), LIMIT_BLAME_HOPS, LIMIT_STACK_DEPTH);
	}
	buffer_release(&time);
}

static void mention_labels(const struct stream_totals *totals)
{
	if (totals->labels.count)
		note("the label '%s' tells what the waiter was doing; to label the work that it "
		     "waited for, put sp-classify after sp-blame",
		     totals->labels.items[0].label);
}

void sweep_finish(struct sweep *sweep)
{
	kinds_finish(sweep->kinds);
	report_troubles(sweep);
	mention_labels(&sweep->stage->view->totals);
	for (size_t i = 0; i < sweep->tasks.count; i++)
		free(sweep->tasks.items[i].chain.links.items);
	free(sweep->tasks.items);
	free(sweep->free_tasks.items);
	free(sweep->due.items);
	buffer_release(&sweep->record);
	piece_writer_destroy(sweep->writer);
}
