#include "input/perf/sched_player.h"

#include "input/notes.h"
#include "stream/record.h"
#include "trace/model.h"

enum { LATENESS = 250000000, MAX_HELD = 1 << 18 };

struct held_note {
	struct sched_note note;
	uint64_t arrival;
};

enum whereabouts { NOT_SEEN, SEEN, EXITED };

/* By its id in the recording. */
struct played_thread {
	enum whereabouts whereabouts;
	enum sched_state leaving_state; /* from the tracepoint just before its switch record */
	int32_t traced_tid;		/* 0 until a tracepoint tells */
};

struct sched_player {
	const struct decode_options *options;
	struct trace_model *model;
	struct string_table names;
	ARRAY(struct held_note) held;
	uint64_t arrivals, next_release;
	bool has_traced_switches, has_thread_records, has_any_records, has_losses;

	struct tuple_table tids, traced_tids, cpus;
	ARRAY(struct played_thread) threads; /* by index in `tids` */
	ARRAY(int32_t) recorded_tids;	     /* by index in `traced_tids` */
	ARRAY(int32_t) holders;		     /* by index in `cpus` */
	uint64_t unbroken_switches, broken_switches;
};

struct sched_player *sched_player_create(const char *input, const struct decode_options *options)
{
	struct sched_player *player = NEW(struct sched_player);
	struct trace_source source = { .name = input,
				       .place_unit = "offset",
				       .has_switches = true };
	player->options = options;
	player->model = trace_model_begin(options->sched_sink, &source);
	sched_player_name(player, TEXT(""));
	return player;
}

uint32_t sched_player_name(struct sched_player *player, struct text name)
{
	return string_table_intern(&player->names, name);
}

static bool follows_records(const struct sched_player *player)
{
	return player->has_thread_records ||
	       (player->has_any_records && !player->has_traced_switches);
}

static struct played_thread *known_thread(struct sched_player *player, int32_t tid)
{
	size_t index = tuple_table_intern(&player->tids, &tid, sizeof(tid));
	ARRAY_EXTEND(player->threads, index + 1);
	return &player->threads.items[index];
}

static void tell_alias(const struct sched_player *player, int32_t tid, int32_t traced_tid)
{
	struct buffer record = { 0 };
	record_start(&record, TID_ALIAS_RECORD);
	record_add_number(&record, "recorded", (uint64_t)tid);
	record_add_number(&record, "traced", (uint64_t)traced_tid);
	sink_record(player->options->sched_sink, buffer_text(&record));
	buffer_release(&record);
}

static void learn_alias(struct sched_player *player, int32_t tid, int32_t traced_tid)
{
	if (tid <= 0 || traced_tid <= 0 || known_thread(player, tid)->traced_tid == traced_tid)
		return;
	known_thread(player, tid)->traced_tid = traced_tid;
	if (traced_tid != tid && !follows_records(player))
		tell_alias(player, tid, traced_tid);
	size_t index = tuple_table_intern(&player->traced_tids, &traced_tid, sizeof(traced_tid));
	ARRAY_EXTEND(player->recorded_tids, index + 1);
	player->recorded_tids.items[index] = tid;
}

static struct trace_event event_at(const struct sched_note *note, enum trace_event_kind kind)
{
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = kind;
	event.time = note->origin.time;
	event.place = note->place;
	return event;
}

static void set_origin(const struct sched_player *player, const struct sched_note *note,
		       struct trace_event *event)
{
	event->tid = note->origin.tid;
	event->pid = note->origin.pid;
	event->thread_name = string_table_text(&player->names, note->name);
}

static void switch_in(struct sched_player *player, const struct sched_note *note)
{
	struct trace_event event = event_at(note, TRACE_SWITCH);
	event.cpu = note->origin.cpu;
	event.target = note->origin.tid;
	event.target_pid = note->origin.pid;
	event.target_name = string_table_text(&player->names, note->name);
	trace_model_add(player->model, &event);
}

static void switch_out(struct sched_player *player, const struct sched_note *note,
		       struct played_thread *thread)
{
	struct trace_event event = event_at(note, TRACE_SWITCH);
	set_origin(player, note, &event);
	event.cpu = note->origin.cpu;
	event.state = thread->leaving_state ? thread->leaving_state : note->state;
	thread->leaving_state = SCHED_UNKNOWN;
	trace_model_add(player->model, &event);
}

/* Only a recorded thread's waits are known, and so only its wakeups are of use. */
static void wake_recorded(struct sched_player *player, const struct sched_note *note)
{
	uint32_t index;
	struct trace_event event = event_at(note, note->event);
	if (tuple_table_find(&player->traced_tids, &note->target, sizeof(note->target), &index))
		event.target = player->recorded_tids.items[index];
	else if (note->traced_tid == note->origin.tid &&
		 tuple_table_find(&player->tids, &note->target, sizeof(note->target), &index))
		event.target = note->target;
	else
		event.kind = TRACE_OTHER;
	set_origin(player, note, &event);
	event.in_interrupt = note->in_interrupt;
	trace_model_add(player->model, &event);
}

static void play_birth_or_death(struct sched_player *player, const struct sched_note *note)
{
	bool is_born = note->kind == NOTE_FORK;
	struct trace_event event = event_at(note, is_born ? TRACE_WAKEUP_NEW : TRACE_EXIT);
	*known_thread(player, note->target) =
		(struct played_thread){ .whereabouts = is_born ? SEEN : EXITED };
	event.target = note->target;
	trace_model_add(player->model, &event);
}

static void play_by_records(struct sched_player *player, const struct sched_note *note)
{
	if (note->kind == NOTE_FORK || note->kind == NOTE_EXIT) {
		play_birth_or_death(player, note);
		return;
	}
	struct played_thread *thread = known_thread(player, note->origin.tid);
	if (note->origin.tid < 0 || thread->whereabouts == EXITED)
		return;
	/* A thread that was running when the recording began has no record of its switch-in. */
	if (note->kind == NOTE_SWITCH_IN ||
	    (thread->whereabouts == NOT_SEEN && note->kind != NOTE_SWITCH_OUT && note->origin.tid))
		switch_in(player, note);
	thread->whereabouts = SEEN;
	if (note->kind == NOTE_SWITCH_OUT) {
		switch_out(player, note, thread);
	} else if (note->kind == NOTE_TRACED_SWITCH) {
		thread->leaving_state = note->state;
	} else if (note->kind == NOTE_TRACED_WAKEUP) {
		wake_recorded(player, note);
	} else if (note->kind == NOTE_SIGHTING) {
		struct trace_event event = event_at(note, TRACE_OTHER);
		set_origin(player, note, &event);
		trace_model_add(player->model, &event);
	}
}

static void check_continuity(struct sched_player *player, const struct sched_note *note)
{
	size_t cpu = tuple_table_intern(&player->cpus, &note->origin.cpu, sizeof(note->origin.cpu));
	if (cpu < player->holders.count) {
		bool is_unbroken = player->holders.items[cpu] == note->traced_tid;
		player->unbroken_switches += is_unbroken;
		player->broken_switches += !is_unbroken;
	}
	ARRAY_EXTEND(player->holders, cpu + 1);
	player->holders.items[cpu] = note->target;
}

static void play_by_tracepoints(struct sched_player *player, const struct sched_note *note)
{
	bool is_traced = note->kind == NOTE_TRACED_SWITCH || note->kind == NOTE_TRACED_WAKEUP;
	struct trace_event event = event_at(note, is_traced ? note->event : TRACE_OTHER);
	if (is_traced) {
		event.tid = note->traced_tid;
		event.cpu = note->origin.cpu;
		event.state = note->state;
		event.in_interrupt = note->in_interrupt;
		event.thread_name = string_table_text(&player->names, note->traced_name);
		event.target = note->target;
		event.target_name = string_table_text(&player->names, note->target_name);
	}
	if (is_traced && note->traced_tid == note->origin.tid) {
		event.pid = note->origin.pid;
		event.name_when_read = string_table_text(&player->names, note->name);
	}
	if (note->kind == NOTE_TRACED_SWITCH)
		check_continuity(player, note);
	trace_model_add(player->model, &event);
}

static void play(struct sched_player *player, const struct sched_note *note)
{
	if (note->kind == NOTE_LOSS) {
		struct trace_event event = event_at(note, TRACE_LOST);
		event.cpu = note->origin.cpu;
		event.count = note->lost;
		player->has_losses = true;
		trace_model_add(player->model, &event);
		return;
	}
	learn_alias(player, note->origin.tid, note->traced_tid);
	if (follows_records(player))
		play_by_records(player, note);
	else
		play_by_tracepoints(player, note);
}

static int compare_held(const void *left, const void *right)
{
	const struct held_note *a = left, *b = right;
	if (a->note.origin.time != b->note.origin.time)
		return COMPARE(a->note.origin.time, b->note.origin.time);
	return COMPARE(a->arrival, b->arrival);
}

/* Plays the notes up to `until`, and at least `fewest` of them. */
static void release(struct sched_player *player, uint64_t until, size_t fewest)
{
	size_t played = 0;
	ARRAY_SORT(player->held, compare_held);
	for (; played < player->held.count; played++) {
		const struct sched_note *note = &player->held.items[played].note;
		if (note->origin.time > until && played >= fewest)
			break;
		play(player, note);
	}
	player->held.count -= played;
	for (size_t i = 0; i < player->held.count; i++)
		player->held.items[i] = player->held.items[played + i];
}

void sched_player_add(struct sched_player *player, const struct sched_note *note)
{
	/* What perf found running at its start has the time 0. */
	uint64_t time = note->origin.time;
	if (!time || time >= FIRST_MADE_UP_TIME)
		return;
	bool is_record = note->kind == NOTE_SWITCH_IN || note->kind == NOTE_SWITCH_OUT;
	player->has_any_records |= is_record;
	player->has_thread_records |= is_record && !note->is_of_all_threads;
	player->has_traced_switches |= note->kind == NOTE_TRACED_SWITCH;
	ARRAY_PUSH(player->held, (struct held_note){ *note, player->arrivals++ });
	/* Until there is a switch, nothing tells which kind leads. */
	bool is_due = (player->has_any_records || player->has_traced_switches) &&
		      time >= MAX(player->next_release, LATENESS);
	if (player->held.count >= MAX_HELD) {
		release(player, 0, MAX_HELD / 2);
	} else if (is_due) {
		if (player->next_release)
			release(player, time - LATENESS, 0);
		player->next_release = time + MIN(LATENESS, NO_TIME - time);
	}
}

enum sched_outcome sched_player_drain(struct sched_player *player, bool asked_for_records)
{
	/* A short program may never have been switched out. */
	player->has_any_records |= asked_for_records && player->options->sched_is_optional;
	release(player, NO_TIME, 0);
	if (follows_records(player))
		return OUTCOME_WHOLE;
	if (!player->has_traced_switches)
		return OUTCOME_NO_SWITCHES;
	return player->broken_switches > player->unbroken_switches && !player->has_losses
		       ? OUTCOME_ONLY_SWITCH_OUTS
		       : OUTCOME_WHOLE;
}

void sched_player_finish(struct sched_player *player)
{
	trace_model_end(player->model);
	string_table_release(&player->names);
	tuple_table_release(&player->tids);
	tuple_table_release(&player->traced_tids);
	tuple_table_release(&player->cpus);
	free(player->held.items);
	free(player->threads.items);
	free(player->recorded_tids.items);
	free(player->holders.items);
	free(player);
}
