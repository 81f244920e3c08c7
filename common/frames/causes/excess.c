#include "frames/causes/excess.h"

#include "hold/sorter.h"

enum {
	SORTED_BYTES = 8 << 20,
	LIMITER_SHARE = 20, /* a limiter sleeps for at least this fraction of a typical frame */
};

/* A candidate's time in one activity, in one frame. */
struct sum {
	uint32_t kind, candidate, activity, caller;
	uint64_t time, lead; /* of `caller` over all others, as in Boyer and Moore's vote */
	double depths;	     /* times the time at each */
};

/* Leaving one frame out moves the median to one of two neighbours. */
struct middle {
	uint64_t lower, upper;
	uint64_t frames; /* that have any of it */
};

/* With `activity` 0, all of the candidate's time of that kind. */
struct median_key {
	uint32_t kind, candidate, activity;
};

void baseline_release(struct baseline *baseline)
{
	tuple_table_release(&baseline->keys);
	tuple_table_release(&baseline->sum_index);
	free(baseline->explained.items);
	free(baseline->middles.items);
	free(baseline->running.items);
	free(baseline->sums.items);
	free(baseline->latest.items);
}

void add_running(struct running *running, const struct circumstances *how, uint64_t time)
{
	running->on_core[how->core] += time;
	running->time_with_clock += how->khz ? (double)time : 0;
	running->cycles += (double)how->khz * (double)time;
}

static uint64_t typical_time(struct baseline *baseline, struct median_key key, uint64_t time)
{
	uint32_t index;
	if (!tuple_table_find(&baseline->keys, &key, sizeof(key), &index))
		return 0;
	const struct middle *middle = &baseline->middles.items[index];
	return time > middle->lower ? middle->lower : middle->upper;
}

static uint64_t typical_sleep(struct baseline *baseline, const struct piece *piece, size_t depth)
{
	uint32_t kind = piece_activity(baseline->paths, piece)->kind;
	return typical_time(baseline, (struct median_key){ kind, piece->candidates[depth] }, 0);
}

/* A lone marker, or a caller of unnamed code, holds every sleep and cannot tell them apart. */
bool is_limiter_sleep(struct baseline *baseline, const struct piece *piece)
{
	const struct activities *activities = &baseline->paths->activities;
	const struct activity *activity = piece_activity(baseline->paths, piece);
	if (!baseline->length || !baseline->tells_kinds || piece->count < 2 ||
	    piece->ends_unnamed || !text_is(activity_text(activities, activity->kind), "sleep") ||
	    !text_is(activity_text(activities, activity->phase), "loop"))
		return false;
	for (size_t i = 0; i < piece->count; i++)
		if (typical_sleep(baseline, piece, i) < baseline->length / LIMITER_SHARE)
			return false;
	return true;
}

static struct sum *find_sum(struct baseline *baseline, struct median_key key)
{
	uint32_t fresh = UINT32_MAX, *index = &fresh;
	if (key.candidate != WHOLE_KIND) {
		ARRAY_EXTEND(baseline->latest, (size_t)key.candidate + 1);
		index = &baseline->latest.items[key.candidate];
	}
	if (*index >= baseline->sums.count ||
	    baseline->sums.items[*index].candidate != key.candidate ||
	    baseline->sums.items[*index].activity != key.activity) {
		*index = tuple_table_intern(&baseline->sum_index, &key, sizeof(key));
		if (*index == baseline->sums.count)
			ARRAY_PUSH(baseline->sums,
				   (struct sum){ key.kind, key.candidate, key.activity });
	}
	return &baseline->sums.items[*index];
}

static void add_to_sum(struct sum *sum, struct sum more)
{
	sum->time = checked_add(sum->time, more.time);
	sum->depths += more.depths;
	if (sum->caller == more.caller) {
		sum->lead += more.lead;
	} else if (sum->lead > more.lead) {
		sum->lead -= more.lead;
	} else {
		sum->caller = more.caller;
		sum->lead = more.lead - sum->lead;
	}
}

static bool is_explained(const struct baseline *baseline, const struct piece *piece, uint32_t kind)
{
	for (size_t i = 0; i < baseline->explained.count; i++)
		if (baseline->explained.items[i].kind == kind &&
		    piece_holds(piece, baseline->explained.items[i].candidate))
			return true;
	return false;
}

static void add_piece(struct baseline *baseline, const struct piece *piece, uint64_t time)
{
	struct median_key key = {
		.kind = baseline->tells_kinds ? piece_activity(baseline->paths, piece)->kind : 0,
		.candidate = WHOLE_KIND,
		.activity = piece_circumstances(baseline->paths, piece)->activity,
	};
	if ((baseline->admits && !baseline->admits[key.activity]) ||
	    is_explained(baseline, piece, key.kind))
		return;
	add_to_sum(find_sum(baseline, key), (struct sum){ .time = time });
	for (size_t i = 0; i < piece->count; i++) {
		key.candidate = piece->candidates[i];
		add_to_sum(find_sum(baseline, key),
			   (struct sum){ .caller = i ? piece->candidates[i - 1] : NO_CANDIDATE,
					 .time = time,
					 .lead = time,
					 .depths = (double)i * (double)time });
	}
}

static int compare_sums(const void *first, const void *second)
{
	const struct sum *a = first, *b = second;
	return a->kind != b->kind	      ? COMPARE(a->kind, b->kind)
	       : a->candidate != b->candidate ? COMPARE(a->candidate, b->candidate)
					      : COMPARE(a->activity, b->activity);
}

/* A limiter's sleep counts only up to its usual length, so that it never has any excess. */
static void sum_frame(struct baseline *baseline, uint32_t row)
{
	uint64_t slept = 0;
	baseline->sums.count = baseline->overslept = 0;
	tuple_table_release(&baseline->sum_index);
	FOR_EACH_PIECE(piece, baseline->paths, row)
	{
		uint64_t time = piece->time;
		if (is_limiter_sleep(baseline, piece)) {
			uint64_t usual = typical_sleep(baseline, piece, piece->count - 1);
			time = MIN(time, usual - MIN(usual, slept));
			slept += time;
			baseline->overslept += piece->time - time;
		}
		add_piece(baseline, piece, time);
	}
	ARRAY_SORT(baseline->sums, compare_sums);
}

/* Adds up the sums of one kind and candidate, from `first`. Returns where they end. */
static size_t total_candidate(const struct baseline *baseline, size_t first, struct sum *total)
{
	const struct sum *sums = baseline->sums.items;
	size_t end = first + 1;
	for (*total = sums[first]; end < baseline->sums.count && sums[end].kind == total->kind &&
				   sums[end].candidate == total->candidate;
	     end++)
		add_to_sum(total, sums[end]);
	return end;
}

static void add_time(struct baseline *baseline, struct sorter *times, struct median_key key,
		     uint64_t time)
{
	uint32_t index = tuple_table_intern(&baseline->keys, &key, sizeof(key));
	ARRAY_EXTEND(baseline->middles, (size_t)index + 1);
	baseline->middles.items[index].frames++;
	sorter_add(times, (struct sorter_item){ .time = index, .rank = time });
}

static void measure_frame(struct baseline *baseline, struct sorter *times, uint32_t row)
{
	sum_frame(baseline, row);
	struct sum total;
	for (size_t first = 0, end; first < baseline->sums.count; first = end) {
		end = total_candidate(baseline, first, &total);
		struct median_key key = { total.kind, total.candidate };
		add_time(baseline, times, key, total.time);
		for (size_t i = first; i < end; i++) {
			key.activity = baseline->sums.items[i].activity;
			add_time(baseline, times, key, baseline->sums.items[i].time);
		}
	}
	FOR_EACH_PIECE(piece, baseline->paths, row)
	{
		const struct activity *activity = piece_activity(baseline->paths, piece);
		if (activity->state != IS_RUNNING)
			continue;
		ARRAY_EXTEND(baseline->running, (size_t)activity->thread + 1);
		add_running(&baseline->running.items[activity->thread],
			    piece_circumstances(baseline->paths, piece), piece->time);
	}
}

/* Frames that lack a key have 0 of it, and so come first among its times. */
static void take_middles(struct baseline *baseline, struct sorter *times, size_t count)
{
	uint64_t upper = baseline->has_slow_rows ? count / 2 : percentile_rank(count, 50) - 1;
	uint64_t lower = upper - (baseline->has_slow_rows && upper), key = UINT64_MAX, place = 0;
	for (struct sorter_item item; sorter_next(times, &item); place++) {
		struct middle *middle = &baseline->middles.items[item.time];
		if (item.time != key)
			place = count - middle->frames;
		key = item.time;
		if (place == lower)
			middle->lower = item.rank;
		if (place == upper)
			middle->upper = item.rank;
	}
}

void baseline_measure(struct baseline *baseline, const uint32_t *rows, size_t count)
{
	const struct median_key of_frame = { .candidate = NO_CANDIDATE };
	const struct frame_table *table = baseline->paths->table;
	struct sorter *times = sorter_create(SORTED_BYTES);
	for (size_t i = 0; i < count; i++) {
		add_time(baseline, times, of_frame, frame_length(&table->rows.items[rows[i]]));
		measure_frame(baseline, times, rows[i]);
	}
	take_middles(baseline, times, count);
	baseline->length = typical_time(baseline, of_frame, 0);
	sorter_destroy(times);
}

static uint32_t choose_activity(struct baseline *baseline, size_t first, size_t end)
{
	uint32_t chosen = baseline->sums.items[first].activity;
	uint64_t most = 0;
	for (size_t i = first; end - first > 1 && i < end; i++) {
		const struct sum *sum = &baseline->sums.items[i];
		struct median_key key = { sum->kind, sum->candidate, sum->activity };
		uint64_t excess =
			sum->time - MIN(sum->time, typical_time(baseline, key, sum->time));
		if (excess > most) {
			most = excess;
			chosen = sum->activity;
		}
	}
	return chosen;
}

void find_shares(struct baseline *baseline, uint32_t row, share_list *shares)
{
	sum_frame(baseline, row);
	shares->count = 0;
	struct sum total;
	for (size_t first = 0, end; first < baseline->sums.count; first = end) {
		end = total_candidate(baseline, first, &total);
		struct median_key key = { total.kind, total.candidate };
		ARRAY_PUSH(*shares,
			   (struct share){ total.kind, total.candidate,
					   choose_activity(baseline, first, end), total.caller,
					   total.time, typical_time(baseline, key, total.time),
					   total.depths / (double)MAX(total.time, 1) });
	}
}
