#include "output/web/frame_list.h"

#include "base/escape.h"
#include "base/quantity.h"

struct frame_list judge_frames(struct hitches *hitches)
{
	const struct slice_times *times = &hitches->times;
	struct frame_list frames = { hitches, .count = times->is_unsliced ? 0 : times->all.count };
	const char *problem = hitches_problem(hitches);
	if (!frames.count && hitches->settings.has_budget)
		fail("--budget is a frame's time, and %s", problem);
	if (times->all.count)
		frames.problem = problem;

	/* Frames whose causes cannot be found can still be too long. */
	size_t whole = 0;
	for (size_t i = 0; i < frames.count; i++)
		whole += times->all.items[i].is_whole;
	if (problem)
		hitches->settings.causes = 0;
	frames.is_judged = whole > 0;
	if (frames.is_judged)
		hitches_finish(hitches);
	return frames;
}

void pack_frames(const struct frame_list *frames, const struct journal *journal,
		 struct packed *packed)
{
	struct packed_column *begins = packed_column(packed, "frameBegins");
	struct packed_column *numbers = packed_column(packed, "frameNumbers");
	struct packed_column *lengths = packed_column(packed, "frameLengths");
	struct packed_column *paces = packed_column(packed, "framePaces");
	for (size_t i = 0, segment = 0; i < frames->count; i++) {
		const struct timed_slice *slice = &frames->hitches->times.all.items[i];
		while (journal->segments.items[segment].frame_end <= i)
			segment++;
		column_add_change(begins,
				  (int64_t)journal_time(journal, segment, slice->span.begin));
		column_add_change(numbers, slice->number);
		column_add(lengths, slice_length(slice));
		column_add(paces, pace_of_frame(frames, i));
	}
}

static void add_text_member(struct buffer *json, const char *name, struct text value)
{
	buffer_printf(json, ",\"%s\":", name);
	escape_json(json, text_is(value, "-") ? TEXT("") : value);
}

void add_hitches_json(const struct frame_list *frames, struct buffer *json)
{
	const struct hitches *hitches = frames->hitches;
	size_t next = 0, written = 0;
	buffer_add_byte(json, '[');
	for (size_t frame = 0; frame < frames->count; frame++) {
		if (pace_of_frame(frames, frame) != FRAME_SLOW)
			continue;
		struct charge cause = { .suspect = NO_SUSPECT, .party = NO_PARTY };
		if (next < hitches->causes.count)
			cause = hitches->causes.items[next++];
		buffer_printf(json, "%s{\"frame\":%zu,\"excess\":%" PRIu64, written++ ? "," : "",
			      frame, charge_excess(&cause));
		add_text_member(json, "cause", suspect_text(&hitches->suspects, cause.suspect, 0));
		add_text_member(json, "culprit", cause_thread(hitches, &cause));
		add_text_member(json, "manner", text_of(cause_manner(hitches, &cause)));
		buffer_add_byte(json, '}');
	}
	buffer_add_byte(json, ']');
}

void add_frames_summary(const struct frame_list *frames, struct buffer *out)
{
	static const unsigned percents[] = { 50, 95, 99, 100 };
	static const char *const names[] = { ", typically ", ", p95 ", ", p99 ", ", max " };
	const struct hitches *hitches = frames->hitches;
	if (!frames->is_judged)
		return;
	add_grouped(out, hitches->lengths.count);
	buffer_add(out, hitches->lengths.count == 1 ? TEXT(" frame") : TEXT(" frames"));
	for (size_t i = 0; i < COUNT_OF(percents); i++) {
		buffer_add(out, text_of(names[i]));
		add_picture_duration(out, (double)hitches_percentile(hitches, percents[i]));
	}
	buffer_add(out, TEXT("; "));
	add_grouped(out, hitches->slow_count);
	buffer_add(out, TEXT(" over "));
	add_picture_duration(out, (double)hitches->budget);
	buffer_add(out, hitches->settings.has_budget ? TEXT(".") : TEXT(", twice the typical."));
}
