#include "input/join/running_time.h"

#include "base/hash.h"
#include "input/join/stacks.h"

enum {
	/* Intervals under this many periods are short, and a sample reaches that far among them. */
	REACH_PERIODS = 8,
	/* A smaller weight is a count, and says nothing of the period. Cycles pass for ns. */
	LEAST_PERIOD = 1000,
	ASSUMED_PERIOD = 10000000,
	FEWEST_ACTIVITIES_TO_SWEEP = 1 << 16 >> DICTIONARY_SHRINK,
};

/* What is not yet written of an interval. */
struct pending {
	uint64_t begin, end, count;
	context_id context;
	uint32_t depth;
};

/*
 * A thread's short intervals under the same markers, or all its long ones. A position counts their
 * ns so far.
 */
struct activity {
	uint64_t key[2];
	uint64_t written, total; /* positions */
	ARRAY(struct pending) pending;
	frame_list frames;		/* of those, one after another */
	frame_list stack;		/* of the latest sample; empty before the first */
	uint64_t sampled_at, reach_end; /* its positions */
	bool is_listed;
};

/* A thread's latest interval. */
struct run {
	uint64_t begin, end;
	uint64_t key[2];
	bool is_long;
	uint32_t activity; /* a hint: it is stale when the key differs */
};

struct running_time {
	struct sink *sink;
	struct dictionary *dictionary;
	const char *input;
	const uint64_t *weight; /* of a recent sample */
	uint64_t latest_weight;
	ARRAY(struct run) runs; /* by thread */
	struct tuple_table keys;
	ARRAY(struct activity) activities; /* by key */
	ARRAY(uint32_t) listed;		   /* those that may have something pending */
	size_t sweep_at;
	uint64_t settled;
	struct memo marker_hashes;
	frame_list stack;
	frame_id not_sampled;
	struct reset_watch watch;
};

static size_t visit_activities(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct running_time *running = owner;
	size_t held = running->activities.count;
	for (size_t i = 0; i < running->activities.count; i++) {
		struct activity *activity = &running->activities.items[i];
		for (size_t j = 0; j < activity->pending.count; j++)
			rewrite(keeper, &activity->pending.items[j].context, NULL, 0);
		rewrite(keeper, NULL, activity->frames.items, activity->frames.count);
		rewrite(keeper, NULL, activity->stack.items, activity->stack.count);
		held += activity->pending.count;
	}
	return held;
}

struct running_time *running_time_create(struct sink *sink, const char *input,
					 const uint64_t *first_weight)
{
	struct running_time *running = NEW(struct running_time);
	*running = (struct running_time){ sink, sink_dictionary(sink), input, first_weight,
					  .sweep_at = FEWEST_ACTIVITIES_TO_SWEEP };
	sink_add_holder(sink, (struct id_holder){ visit_activities, running });
	return running;
}

static frame_list not_sampled(struct running_time *running)
{
	struct dictionary *dictionary = running->dictionary;
	if (dictionary_was_reset(dictionary, &running->watch))
		running->not_sampled = intern_frame(
			dictionary,
			(struct frame){ .symbol = intern_name(dictionary, TEXT(NOT_SAMPLED)) });
	return (frame_list){ .items = &running->not_sampled, .count = 1 };
}

static void write_piece(struct running_time *running, const struct pending *pending,
			const frame_id *frames, uint64_t end, frame_list stack)
{
	struct sample piece = { .time = pending->begin,
				.weight = end - pending->begin,
				.count = pending->count,
				.context = pending->context,
				.depth = pending->depth,
				.frames = frames };
	uint32_t markers = marker_depth(running->dictionary, &piece);
	add_own_frames(&running->stack, running->dictionary, &piece, markers);
	add_frames(&running->stack, stack.items, stack.count);
	add_frames(&running->stack, frames + piece.depth - markers, markers);
	take_stack(&piece, &running->stack, running->dictionary, running->input);
	sink_joined_sample(running->sink, &piece);
}

static void remove_pending(struct activity *activity, size_t count, size_t frames)
{
	if (!count)
		return;
	activity->pending.count -= count;
	memmove(activity->pending.items, activity->pending.items + count,
		activity->pending.count * sizeof(struct pending));
	activity->frames.count -= frames;
	memmove(activity->frames.items, activity->frames.items + frames,
		activity->frames.count * sizeof(frame_id));
}

static void write_until(struct running_time *running, struct activity *activity, uint64_t position,
			frame_list stack)
{
	size_t done = 0, frames = 0;
	while (activity->written < position && done < activity->pending.count) {
		struct pending *pending = &activity->pending.items[done];
		uint64_t length = MIN(position - activity->written, pending->end - pending->begin);
		uint64_t end = MAX(pending->begin + length, MIN(running->settled, pending->end));
		write_piece(running, pending, activity->frames.items + frames, end, stack);
		activity->written += end - pending->begin;
		pending->begin = end;
		if (end == pending->end) {
			frames += pending->depth;
			done++;
		}
	}
	remove_pending(activity, done, frames);
}

/* With the latest sample, as far as that reaches. */
static void write_sampled_until(struct running_time *running, struct activity *activity,
				uint64_t position)
{
	write_until(running, activity, MIN(position, activity->reach_end), activity->stack);
	if (activity->written < position)
		write_until(running, activity, position, not_sampled(running));
}

static uint32_t hash_without_digits(struct text name)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < name.size; i++)
		if (name.at[i] < '0' || name.at[i] > '9')
			hash = hash_pair(hash, (unsigned char)name.at[i]);
	return (uint32_t)hash | 1;
}

static uint64_t hash_of_markers(struct running_time *running, const struct sample *interval)
{
	const struct dictionary *dictionary = running->dictionary;
	uint64_t hash = 0;
	for (size_t i = 0; i < interval->depth; i++) {
		uint32_t *known = memo_at(&running->marker_hashes, dictionary, interval->frames[i]);
		if (!*known)
			*known = hash_without_digits(name_text(
				dictionary, frame_of(dictionary, interval->frames[i])->symbol));
		hash = hash_pair(hash, *known);
	}
	return hash;
}

/* The index of the run's activity, which is made if need be. */
static uint32_t activity_of(struct running_time *running, struct run *run)
{
	if (run->activity < running->activities.count &&
	    !memcmp(running->activities.items[run->activity].key, run->key, sizeof(run->key)))
		return run->activity;
	run->activity = tuple_table_intern(&running->keys, run->key, sizeof(run->key));
	if (run->activity == running->activities.count)
		ARRAY_PUSH(running->activities,
			   (struct activity){ .key = { run->key[0], run->key[1] } });
	return run->activity;
}

static uint64_t period_of(const struct running_time *running)
{
	return *running->weight < LEAST_PERIOD ? ASSUMED_PERIOD : MIN(*running->weight, UINT32_MAX);
}

void running_time_add_interval(struct running_time *running, uint32_t thread,
			       const struct sample *interval)
{
	ARRAY_EXTEND(running->runs, (size_t)thread + 1);
	struct run *run = &running->runs.items[thread];
	bool is_long = interval->weight >= REACH_PERIODS * period_of(running);
	*run = (struct run){ interval->time,
			     interval->time + interval->weight,
			     { thread, is_long ? 0 : hash_of_markers(running, interval) },
			     is_long,
			     run->activity };
	uint32_t index = activity_of(running, run);
	struct activity *activity = &running->activities.items[index];
	ARRAY_PUSH(activity->pending, (struct pending){ run->begin, run->end, interval->count,
							interval->context, interval->depth });
	add_frames(&activity->frames, interval->frames, interval->depth);
	activity->total = checked_add(activity->total, interval->weight);
	if (!activity->is_listed)
		ARRAY_PUSH(running->listed, index);
	activity->is_listed = true;
}

bool running_time_add_sample(struct running_time *running, uint32_t thread,
			     const struct sample *sample)
{
	struct run *run = thread < running->runs.count ? &running->runs.items[thread] : NULL;
	if (!run || sample->time < run->begin || sample->time >= run->end ||
	    run->end <= running->settled)
		return false;
	uint32_t index = activity_of(running, run);
	struct activity *activity = &running->activities.items[index];
	uint64_t at = MAX(activity->total - (run->end - sample->time), activity->sampled_at);
	running->latest_weight = sample->weight;
	running->weight = &running->latest_weight;
	uint64_t reach = run->is_long ? 0 : REACH_PERIODS * period_of(running);
	uint64_t reach_begin = MIN(at - MIN(at, reach), activity->total - (run->end - run->begin));
	uint64_t middle = activity->sampled_at + (at - activity->sampled_at) / 2;
	write_sampled_until(running, activity, MAX(reach_begin, MIN(middle, activity->reach_end)));
	set_frames(&activity->stack, sample);
	activity->sampled_at = at;
	activity->reach_end = MAX(at + reach, activity->total);
	return true;
}

static void activity_release(struct activity *activity)
{
	free(activity->pending.items);
	free(activity->frames.items);
	free(activity->stack.items);
}

/* Keeps only those that have something pending, so that many names of markers cost no memory. */
static void sweep_activities(struct running_time *running)
{
	size_t count = running->activities.count;
	tuple_table_release(&running->keys);
	running->activities.count = running->listed.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct activity activity = running->activities.items[i];
		if (!activity.is_listed) {
			activity_release(&activity);
			continue;
		}
		ARRAY_PUSH(running->listed,
			   tuple_table_intern(&running->keys, activity.key, sizeof(activity.key)));
		ARRAY_PUSH(running->activities, activity);
	}
	running->sweep_at = MAX(FEWEST_ACTIVITIES_TO_SWEEP, 2 * running->activities.count);
}

/* With many threads each is a cache miss: first the activity, and then what it points to. */
static void prefetch_listed(const struct running_time *running, size_t index)
{
	enum { AHEAD = 4 };
	if (index + 2 * AHEAD >= running->listed.count)
		return;
	const struct activity *all = running->activities.items;
	prefetch_bytes(&all[running->listed.items[index + 2 * AHEAD]], sizeof(*all));
	const struct activity *soon = &all[running->listed.items[index + AHEAD]];
	prefetch(soon->pending.items);
	prefetch(soon->frames.items);
	prefetch(soon->stack.items);
}

void running_time_settle(struct running_time *running, uint64_t time)
{
	size_t kept = 0;
	for (size_t i = 0; i < running->listed.count; i++) {
		prefetch_listed(running, i);
		struct activity *activity = &running->activities.items[running->listed.items[i]];
		const struct pending *pending = activity->pending.items;
		uint64_t position = activity->written;
		for (size_t j = 0; j < activity->pending.count && pending[j].end <= time; j++) {
			prefetch(context_of(running->dictionary, pending[j].context));
			position += pending[j].end - pending[j].begin;
		}
		write_sampled_until(running, activity, position);
		activity->is_listed = activity->pending.count;
		if (activity->is_listed)
			running->listed.items[kept++] = running->listed.items[i];
	}
	running->listed.count = kept;
	running->settled = time;
	if (running->activities.count >= running->sweep_at)
		sweep_activities(running);
}

void running_time_finish(struct running_time *running)
{
	running_time_settle(running, NO_TIME);
	sink_remove_holder(running->sink, running);
	for (size_t i = 0; i < running->activities.count; i++)
		activity_release(&running->activities.items[i]);
	free(running->activities.items);
	free(running->listed.items);
	free(running->runs.items);
	free(running->stack.items);
	tuple_table_release(&running->keys);
	memo_release(&running->marker_hashes);
	free(running);
}
