#include "frames/path/blame.h"

#include "base/limits.h"
#include "base/quantity.h"
#include "frames/path/sweep.h"
#include "match/pattern.h"
#include "stream/fields.h"

struct blame {
	struct stage *stage;
	struct pattern *pattern;
	bool has_waiter, lacks_scheduler, lacks_wakers;
	struct sweep_troubles troubles;

	struct schedule schedule; /* of this segment, as are the rest */
	bool has_intervals;
	ARRAY(bool) is_waiter; /* by place: so far */
};

struct blame *blame_create(struct stage *stage, const char *pattern)
{
	struct blame *blame = NEW(struct blame);
	blame->stage = stage;
	blame->pattern = pattern_compile(stage->view, text_of(pattern), "pattern");
	stage->view->needs_weights = true;
	return blame;
}

static bool *waiter_flag(struct blame *blame, const struct sample *sample)
{
	uint32_t place = schedule_thread(&blame->schedule, sample);
	ARRAY_EXTEND(blame->is_waiter, (size_t)place + 1);
	return &blame->is_waiter.items[place];
}

static _Noreturn void fail_without_intervals(const struct blame *blame)
{
	fail("%s has no scheduler intervals; record with sp-record, or take an atrace or Perfetto "
	     "trace with the sched category, and run sp-decode TRACE, sp-decode RECORDING --trace "
	     "TRACE, or sp-decode --sched RECORDING",
	     blame->stage->view->segment.number > 1 ? "a later segment" : "the input");
}

static void add_sample(struct blame *blame, const struct sample *sample)
{
	const struct stream_view *view = blame->stage->view;
	const struct context *context = context_of(view->dictionary, sample->context);
	bool is_interval = context->kind == KIND_INTERVAL;
	if (sample->time == NO_TIME || (!is_interval && !view->segment.is_traced))
		fail_without_intervals(blame);
	bool matches = pattern_matches(blame->pattern, sample);
	if (matches && fields_find(view->dictionary, context->fields, KEY_VIA))
		stream_fail(view,
			    "this stream is blamed already; run sp-blame once, with a pattern "
			    "that matches every waiter");
	if (matches && !is_interval)
		schedule_add_passenger(&blame->schedule, sample);
	if (!is_interval || !sample->weight)
		return;
	blame->has_intervals = true;
	if (matches)
		blame->has_waiter = *waiter_flag(blame, sample) = true;
	schedule_add_interval(&blame->schedule, sample, matches);
}

/* Counters and asynchronous markers are on no thread, and so all stay. */
static void add_timed(struct blame *blame, const struct sample *timed)
{
	const struct dictionary *dictionary = blame->stage->dictionary;
	if (fields_find(dictionary, context_of(dictionary, timed->context)->fields, KEY_TRACK) ||
	    *waiter_flag(blame, timed) || pattern_matches(blame->pattern, timed))
		schedule_add_passenger(&blame->schedule, timed);
}

static void end_segment(struct blame *blame, struct text closing)
{
	const struct segment *segment = &blame->stage->view->segment;
	if (!blame->has_intervals && (segment->samples || !segment->is_traced))
		fail_without_intervals(blame);
	blame->lacks_scheduler |= blame->has_intervals && !blame->schedule.has_scheduler;
	blame->lacks_wakers |= blame->schedule.has_scheduler && !blame->schedule.has_wakers;
	sweep_schedule(&blame->schedule, blame->stage, &blame->troubles);
	schedule_release(&blame->schedule);
	blame->has_intervals = false;
	blame->is_waiter.count = 0;

	struct buffer span = { 0 };
	if (build_implied_span(&span, segment))
		stage_emit_record(blame->stage, buffer_text(&span));
	buffer_release(&span);
	stage_emit_record(blame->stage, closing);
}

void blame_add(struct blame *blame, const struct stream_item *item)
{
	if (item->kind == ITEM_BEGIN)
		schedule_init(&blame->schedule, blame->stage->dictionary);
	if (item->kind == ITEM_SAMPLE)
		add_sample(blame, &item->sample);
	else if (item->kind == ITEM_TIMED)
		add_timed(blame, &item->sample);
	else if (item->kind == ITEM_END)
		end_segment(blame, item->record);
	else
		stage_emit(blame->stage, item);
}

static void report_troubles(const struct blame *blame)
{
	struct buffer time = { 0 };
	if (blame->lacks_scheduler)
		warning("the trace has no scheduler events, so all time stays with the waiter; "
			"record it with the sched category");
	if (blame->lacks_wakers)
		warning("the input names no wakers, so only preemption is followed; record "
			"sched_waking, as sp-record and the sched category of atrace do");
	if (blame->troubles.absent) {
		add_duration(&time, (double)blame->troubles.absent);
		warning("%s of waiting was ended by threads that the input lacks, such as %" PRId64
			", and stays with the thread that waited; a trace knows a thread only from "
			"its first switch or wakeup, and if a filter dropped it, put any sp-select "
			"after sp-blame",
			buffer_string(&time), blame->troubles.first_absent_tid);
	}
	if (blame->troubles.cut) {
		time.size = 0;
		add_duration(&time, (double)blame->troubles.cut);
		warning("for %s the chain of waits passes the limit of %d hops or %d frames; that "
			"time stays with the last thread reached, so blame that one to go on",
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

void blame_finish(struct blame *blame)
{
	pattern_check_fields(blame->pattern);
	struct text pattern = pattern_source(blame->pattern);
	if (!blame->has_waiter)
		fail("'%.*s' matches no thread; sp-aggregate --by thread,tid lists them, to choose "
		     "as in thread=NAME or tid=N",
		     TEXT_BRIEF(pattern));
	report_troubles(blame);
	mention_labels(&blame->stage->view->totals);
	pattern_destroy(blame->pattern);
	free(blame->is_waiter.items);
	free(blame);
}
