#include "frames/path/waiters.h"

#include "hold/keeper.h"
#include "hold/sorter.h"
#include "match/pattern.h"
#include "stream/fields.h"
#include "stream/repeat.h"
#include "stream/unread.h"

/* The stream is nearly in order, so more memory would make the sort no faster. */
enum { SORT_BYTES = 16 << 20, SAMPLES_A_ROUND = 256 };

/* The first byte of a sorted sample. */
enum role { ROLE_INTERVAL, ROLE_WAITER, ROLE_JOB, ROLE_PASSING };

/* After the role of an interval. Its stack follows, so most intervals need never be restored. */
struct sorted_interval {
	struct context_traits traits;
	uint64_t length;
	kept_id context;
	uint32_t has_count;
};

struct waiters {
	struct sweep *sweep;
	struct stage *stage;
	struct pattern *pattern;
	bool has_matched;
	struct buffer bytes;
	frame_list stack;

	/* Of this segment. */
	struct keeper keeper;
	struct sorter *sorter;
	bool has_intervals;
	struct tuple_table tids, pids; /* of the waiters so far */
	struct buffer slice_name;      /* of the latest that a marker gave */
	uint64_t slice_begin;
	struct tuple_table slice_pids; /* of the markers that gave the slices */
};

struct waiters *waiters_create(struct sweep *sweep, const char *pattern)
{
	struct waiters *waiters = NEW(struct waiters);
	waiters->sweep = sweep;
	waiters->stage = sweep->stage;
	waiters->pattern = pattern_compile(sweep->stage->view, text_of(pattern), "pattern");
	return waiters;
}

static bool has_id(struct tuple_table *ids, int64_t id)
{
	uint32_t index;
	return tuple_table_find(ids, &id, sizeof(id), &index);
}

static void add_id(struct tuple_table *ids, int64_t id)
{
	if (id != NO_ID)
		tuple_table_intern(ids, &id, sizeof(id));
}

static void keep_interval(struct waiters *waiters, const struct sample *sample)
{
	struct keeper *keeper = &waiters->keeper;
	struct sorted_interval head = {
		*history_traits(&waiters->sweep->history, keeper->dictionary, sample->context),
		sample->weight, keep_context(keeper, sample->context), sample->count > 0
	};
	buffer_add(&waiters->bytes, (struct text){ (const char *)&head, sizeof(head) });
	for (size_t i = 0; i < sample->depth; i++) {
		kept_id frame = keep_frame(keeper, sample->frames[i]);
		buffer_add(&waiters->bytes, (struct text){ (const char *)&frame, sizeof(frame) });
	}
}

static void sort_sample(struct waiters *waiters, enum role role, const struct sample *sample)
{
	waiters->bytes.size = 0;
	buffer_add_byte(&waiters->bytes, (char)role);
	if (role <= ROLE_WAITER)
		keep_interval(waiters, sample);
	else
		keep_sample(&waiters->keeper, sample, &waiters->bytes);
	uint64_t time = role == ROLE_PASSING ? sample_end(waiters->keeper.dictionary, sample)
					     : sample->time;
	sorter_add(waiters->sorter,
		   (struct sorter_item){ .time = time, .bytes = buffer_text(&waiters->bytes) });
}

static _Noreturn void fail_without_intervals(const struct waiters *waiters)
{
	fail("%s has no scheduler intervals; record with sp-record, or take an atrace or Perfetto "
	     "trace with the sched category, and run sp-decode TRACE, sp-decode RECORDING --trace "
	     "TRACE, or sp-decode --sched RECORDING",
	     waiters->stage->view->segment.number > 1 ? "a later segment" : "the input");
}

static void take_sample(struct waiters *waiters, const struct sample *sample)
{
	const struct stream_view *view = waiters->stage->view;
	const struct context *context = context_of(view->dictionary, sample->context);
	bool is_interval = context->kind == KIND_INTERVAL;
	if (sample->time == NO_TIME || (!is_interval && !view->segment.is_traced))
		fail_without_intervals(waiters);
	bool matches = pattern_matches(waiters->pattern, sample);
	if (matches && view_has_key(view, KEY_VIA) &&
	    fields_find(view->dictionary, context->fields, KEY_VIA))
		stream_fail(view,
			    "this stream is blamed already; run sp-blame once, with a pattern "
			    "that matches every waiter");
	if (matches && !is_interval)
		sort_sample(waiters, ROLE_PASSING, sample);
	if (!is_interval || !sample->weight)
		return;
	waiters->has_intervals = true;
	waiters->has_matched |= matches;
	if (matches) {
		add_id(&waiters->tids, context->tid);
		add_id(&waiters->pids, context->pid);
	}
	sort_sample(waiters, matches ? ROLE_WAITER : ROLE_INTERVAL, sample);
}

static bool gave_slice(const struct waiters *waiters, const struct sample *marker,
		       const struct context *context)
{
	const struct dictionary *dictionary = waiters->stage->view->dictionary;
	return marker->time == waiters->slice_begin &&
	       text_equal(
		       name_text(dictionary, fields_find(dictionary, context->fields, KEY_MARKER)),
		       buffer_text(&waiters->slice_name));
}

/* Counters, asynchronous markers and jobs are on no thread, and so all stay. */
static void take_timed(struct waiters *waiters, const struct sample *timed)
{
	const struct dictionary *dictionary = waiters->stage->view->dictionary;
	const struct context *context = context_of(dictionary, timed->context);
	if (context->kind == KIND_JOB)
		sort_sample(waiters, ROLE_JOB, timed);
	if (context->kind == KIND_MARKER && gave_slice(waiters, timed, context))
		add_id(&waiters->slice_pids, context->pid);
	bool passes = fields_find(dictionary, context->fields, KEY_TRACK) ||
		      has_id(&waiters->tids, context->tid) ||
		      pattern_matches(waiters->pattern, timed);
	if (passes && !waiters->sweep->only_sums)
		sort_sample(waiters, ROLE_PASSING, timed);
}

static void warn_of_foreign_slices(struct waiters *waiters)
{
	const int64_t *pids = waiters->slice_pids.keys;
	for (size_t i = 0; i < waiters->slice_pids.count; i++)
		if (has_id(&waiters->pids, pids[i]))
			return;
	if (waiters->slice_pids.count && waiters->pids.count)
		warning("the slices are markers of process %" PRId64
			", but the waiter is in process "
			"%" PRId64 ", so they are not its frames; add 'and pid=%" PRId64
			"' to the pattern of sp-window, or use sp-frames | sp-blame",
			pids[0], *(int64_t *)waiters->pids.keys, *(int64_t *)waiters->pids.keys);
}

static void add_interval(struct waiters *waiters, enum role role, uint64_t time, struct text bytes)
{
	struct sorted_interval head;
	memcpy(&head, bytes.at, sizeof(head));
	size_t depth = (bytes.size - sizeof(head)) / sizeof(kept_id);
	ARRAY_RESERVE(waiters->stack, depth);
	put_text((char *)waiters->stack.items, text_after(bytes, sizeof(head)));
	struct sample sample = { .time = time,
				 .weight = head.length,
				 .count = head.has_count,
				 .context = head.context,
				 .depth = (uint32_t)depth,
				 .frames = waiters->stack.items };
	history_add_interval(&waiters->sweep->history, &sample, &head.traits);
	if (role == ROLE_WAITER)
		sweep_add_interval(waiters->sweep, head.traits.thread,
				   (struct span){ time, time + head.length });
}

static void restore(struct waiters *waiters, struct sorter_item item)
{
	struct history *history = &waiters->sweep->history;
	enum role role = (enum role)item.bytes.at[0];
	struct text bytes = text_after(item.bytes, 1);
	history_renew_dictionary(history);
	if (role <= ROLE_WAITER) {
		add_interval(waiters, role, item.time, bytes);
		return;
	}
	struct sample sample = restore_sample(&waiters->keeper, &bytes);
	(role == ROLE_JOB ? history_add_job : history_add_passing)(history, &sample);
}

static void sweep_segment(struct waiters *waiters)
{
	struct sweep *sweep = waiters->sweep;
	sweep->only_sums = stage_next_needs(waiters->stage).only_sums;
	keeper_switch(&waiters->keeper, sweep->history.dictionary);
	/* A round takes up again each waiter whose chain ends in a gap, so it must outweigh those.
	 */
	size_t left = SAMPLES_A_ROUND;
	for (struct sorter_item item; sorter_next(waiters->sorter, &item);) {
		if (!left--) {
			sweep->history.complete_before = item.time;
			sweep_advance(sweep, item.time);
			sweep->history.needed_from = item.time;
			left = MAX(sweep->due.count, SAMPLES_A_ROUND);
		}
		restore(waiters, item);
	}
	sweep_end(sweep);
}

static void end_segment(struct waiters *waiters, struct text closing)
{
	const struct segment *segment = &waiters->stage->view->segment;
	if (!waiters->has_intervals && (segment->samples || !segment->is_traced))
		fail_without_intervals(waiters);
	warn_of_foreign_slices(waiters);
	sweep_segment(waiters);
	sorter_destroy(waiters->sorter);
	keeper_release(&waiters->keeper);
	tuple_table_release(&waiters->tids);
	tuple_table_release(&waiters->pids);
	tuple_table_release(&waiters->slice_pids);
	if (build_implied_span(&waiters->bytes, segment))
		stage_emit_record(waiters->stage, buffer_text(&waiters->bytes));
	stage_emit_record(waiters->stage, closing);
}

static void begin_segment(struct waiters *waiters)
{
	waiters->keeper = (struct keeper){ .dictionary = waiters->stage->view->dictionary };
	sweep_begin(waiters->sweep, waiters->stage->dictionary);
	waiters->sweep->history.keeper = &waiters->keeper;
	waiters->sweep->only_sums = stage_next_needs(waiters->stage).only_sums;
	waiters->sorter = sorter_create(SORT_BYTES);
	waiters->has_intervals = false;
	waiters->slice_begin = NO_TIME;
}

static void note_slice(struct waiters *waiters, struct text record)
{
	struct named_slice slice;
	if (!parse_slice_record(&waiters->stage->view->segment, record, &slice))
		return;
	waiters->slice_begin = slice.span.begin;
	waiters->slice_name.size = 0;
	buffer_add(&waiters->slice_name, slice.name);
}

void waiters_take(struct waiters *waiters, const struct stream_item *item)
{
	if (item->kind == ITEM_BEGIN)
		begin_segment(waiters);
	if (item->kind == ITEM_RECORD)
		note_slice(waiters, item->record);
	if (item->kind == ITEM_SAMPLE)
		take_sample(waiters, &item->sample);
	else if (item->kind == ITEM_TIMED)
		take_timed(waiters, &item->sample);
	else if (item->kind == ITEM_END)
		end_segment(waiters, item->record);
	else
		stage_emit(waiters->stage, item);
}

/* Only the waiter's intervals give a path its slices, so those of other threads stay undivided. */
bool waiters_take_repeat(struct waiters *waiters, const struct sample *packed)
{
	struct dictionary *dictionary = waiters->stage->view->dictionary;
	const struct context *context = context_of(dictionary, packed->context);
	if (context->repeats == REPEAT_SLICE_END ||
	    (context->kind != KIND_JOB && context->kind >= KIND_MARKER &&
	     fields_find(dictionary, context->fields, KEY_TRACK))) {
		sort_sample(waiters, ROLE_PASSING, packed);
		return true;
	}
	if (context->kind != KIND_INTERVAL ||
	    text_find(pattern_source(waiters->pattern), SLICE_LABEL))
		return false;
	struct repeat repeat = unpack_repeat(dictionary, packed);
	struct sample interval = repeat_piece(dictionary, &repeat, repeat.span);
	if (pattern_matches(waiters->pattern, &interval))
		return false;
	take_sample(waiters, &interval);
	return true;
}

void waiters_finish(struct waiters *waiters)
{
	pattern_check_fields(waiters->pattern);
	struct text pattern = pattern_source(waiters->pattern);
	if (!waiters->has_matched)
		fail("'%.*s' matches no thread; sp-aggregate --by thread,tid lists them, to choose "
		     "as in thread=NAME or tid=N",
		     TEXT_BRIEF(pattern));
	pattern_destroy(waiters->pattern);
	buffer_release(&waiters->bytes);
	free(waiters->stack.items);
	buffer_release(&waiters->slice_name);
	free(waiters);
}
