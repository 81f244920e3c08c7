#include "edit/windowing.h"

#include "edit/marker_slices.h"
#include "edit/slicer.h"
#include "frames/count.h"
#include "hold/sample_list.h"
#include "stream/record.h"
#include "stream/unread.h"

/* --every for an ordered stream whose end is not known yet. */

/* Set `stage`, `begin` and `length`, and zero the rest. */
struct live_slicer {
	struct stage *stage;
	struct slice_labeller labeller;
	uint64_t begin, length;
	struct span slice_span; /* of `slice`, without its end */
	uint64_t slice;
	/* Samples on a boundary: they start a slice, unless the stream ends there. */
	struct sample_list undecided;
};

static void decide(struct live_slicer *slicer, uint64_t slice)
{
	for (size_t i = 0; i < sample_list_count(&slicer->undecided); i++)
		emit_in_slice(slicer->stage, &slicer->labeller,
			      sample_list_get(&slicer->undecided, i), slice);
	sample_list_clear(&slicer->undecided);
}

static void move_to(struct live_slicer *slicer, uint64_t time)
{
	if (time >= slicer->slice_span.begin && time < slicer->slice_span.end)
		return;
	slicer->slice = (time - slicer->begin) / slicer->length;
	check_slice_count("--every", slicer->slice + ((time - slicer->begin) % slicer->length != 0),
			  "make them longer");
	uint64_t begin = slicer->begin + slicer->slice * slicer->length;
	slicer->slice_span =
		(struct span){ begin, begin + MIN(slicer->length, UINT64_MAX - begin) };
}

/* A stream that promised no waits may have one all the same. Its pieces come late, but whole. */
static void write_pieces(struct live_slicer *slicer, const struct sample *sample, uint64_t end)
{
	const struct dictionary *dictionary = slicer->stage->dictionary;
	for (uint64_t time = sample->time; time < end; time = slicer->slice_span.end) {
		move_to(slicer, time);
		struct span part = { time, MIN(end, slicer->slice_span.end) };
		bool is_whole = part.end - part.begin == sample->weight;
		struct sample piece =
			is_whole ? *sample : piece_of(dictionary, *sample, &(span_list){ 0 }, part);
		piece.count = time == sample->time ? sample->count : 0;
		emit_in_slice(slicer->stage, &slicer->labeller, piece, slicer->slice);
	}
}

static void live_slicer_write(struct live_slicer *slicer, const struct sample *sample)
{
	struct dictionary *dictionary = slicer->stage->dictionary;
	uint64_t end = sample_end(dictionary, sample);
	if (sample_list_count(&slicer->undecided) &&
	    (sample->time != slicer->slice_span.begin || end > sample->time))
		decide(slicer, slicer->slice);
	move_to(slicer, sample->time);
	if (end > sample->time)
		write_pieces(slicer, sample, end);
	else if (slicer->slice && sample->time == slicer->slice_span.begin)
		sample_list_add(&slicer->undecided, dictionary, sample);
	else
		emit_in_slice(slicer->stage, &slicer->labeller, *sample, slicer->slice);
}

/* Returns the number of slices, and frees what it holds. */
static uint64_t live_slicer_finish(struct live_slicer *slicer, uint64_t end)
{
	uint64_t count = end > slicer->begin ? (end - slicer->begin - 1) / slicer->length + 1 : 1;
	check_slice_count("--every", count, "make them longer");
	decide(slicer, MIN(slicer->slice, count - 1));
	sample_list_release(&slicer->undecided);
	slice_labeller_release(&slicer->labeller);
	return count;
}

/* Nearly each piece of a sliced trace has a context of its own, so tables would outgrow the cache.
 */
enum { ITEMS_PER_RESET = 1 << 14 };

enum course {
	UNDECIDED, /* no sample yet; records wait in `early` */
	SEEKING,   /* for --from-first; the samples of the latest time wait in `ties` */
	FLOWING,
	SPOOLING,
};

struct windowing {
	struct stage *stage;
	const struct windowing_settings *settings;
	struct window *window;
	struct pattern *split_at;
	struct marker_slices markers;
	bool slices;

	/* Of the current segment. */
	enum course course;
	struct buffer meta_info;
	struct string_table early;
	struct sample_list ties;
	struct segment_spool *spool;
	uint64_t spooled;
	bool drops_timed; /* which the next stage would not read */
	bool has_lasting; /* samples that a boundary could divide */
	struct clipper clipper;
	struct live_slicer live;
	uint64_t in_old_slices; /* ns of the window that an earlier --during kept */
	struct buffer record;
};

static struct pattern *compile(struct stage *stage, const char *pattern, const char *option)
{
	return pattern ? pattern_compile(stage->view, text_of(pattern), option) : NULL;
}

struct windowing *windowing_create(struct stage *stage, const struct windowing_settings *settings)
{
	int ways = settings->has_every + !!settings->split_at + !!settings->during +
		   !!settings->between;
	if (ways > 1)
		fail("give only one of --every, --split-at, --during and --between");
	if (settings->has_every && !settings->every)
		fail("--every must be more than zero");
	stage->view->needs_weights = true;
	stage->view->needs_time = "a window";
	struct windowing *self = NEW(struct windowing);
	self->stage = stage;
	self->settings = settings;
	self->slices = ways;
	self->window = window_create(stage->view, &settings->ends);
	self->split_at = compile(stage, settings->split_at, "--split-at");
	self->markers.is_between = settings->between;
	self->markers.option = settings->between ? "--between" : "--during";
	self->markers.pattern =
		compile(stage, settings->between ? settings->between : settings->during,
			self->markers.option);
	self->clipper.dictionary = stage->dictionary;
	stage->reads_only_times = settings->has_every && !window_is_narrowed(self->window);
	return self;
}

void windowing_destroy(struct windowing *self)
{
	if (self->split_at)
		pattern_destroy(self->split_at);
	if (self->markers.pattern)
		pattern_destroy(self->markers.pattern);
	window_destroy(self->window);
	buffer_release(&self->record);
	buffer_release(&self->meta_info);
	free(self);
}

/* Any but the span's own and the closing one, once the window is known. */
static void write_record(struct windowing *self, struct text record)
{
	struct span window = self->clipper.span;
	struct named_slice slice;
	struct frame_facts frame;
	if (record_is(record, "span") || record_is(record, START_HINT))
		return;
	if (self->slices && is_record_of_frames(&self->stage->view->segment, record))
		return;
	if (parse_frame_record(&self->stage->view->segment, record, &frame) &&
	    (frame.span.end <= window.begin || frame.span.end > window.end))
		return;
	if (parse_slice_record(&self->stage->view->segment, record, &slice)) {
		struct span part = { MAX(slice.span.begin, window.begin),
				     MIN(slice.span.end, window.end) };
		self->in_old_slices += part.end - MIN(part.begin, part.end);
		const struct segment *segment = &self->stage->view->segment;
		bool follows_span = slice.is_unfinished && window.end == segment->span.end;
		if (self->slices || (part.begin >= part.end && !follows_span))
			return;
	}
	stage_emit_record(self->stage, record);
}

static void write_span(struct windowing *self, struct span span, uint64_t slices, uint64_t omitted)
{
	const struct segment *segment = &self->stage->view->segment;
	/* Earlier slices are no longer whole in a narrower span. */
	bool keeps_slices =
		!self->slices && span.begin == segment->span.begin && span.end == segment->span.end;
	uint64_t length = span.end - span.begin;
	if (segment->omitted)
		omitted = MAX(omitted, length - MIN(length, self->in_old_slices));
	uint64_t slice_length = keeps_slices ? segment->slice_length : self->settings->every;
	build_span_record(&self->record, span, keeps_slices ? segment->slices : slices);
	if (slice_length)
		record_add_number(&self->record, "slice_length", slice_length);
	add_span_details(&self->record,
			 keeps_slices ? segment->slices_are_whole : !!self->markers.pattern,
			 omitted);
	if (segment->has_span || segment->has_times)
		stage_emit_record(self->stage, buffer_text(&self->record));
}

static void take_course(struct windowing *self, enum course course)
{
	if (course == SPOOLING)
		self->spool = segment_spool_create(self->stage->dictionary);
	for (uint32_t i = 0; i < self->early.strings.count; i++) {
		struct stream_item item = item_of_record(string_table_text(&self->early, i));
		if (course == SPOOLING)
			segment_spool_write(self->spool, &item);
		else
			write_record(self, item.record);
	}
	string_table_release(&self->early);
	self->course = course;
}

static void let_flow(struct windowing *self, struct sample sample)
{
	if (!clip(&self->clipper, &sample))
		return;
	if (self->settings->has_every)
		live_slicer_write(&self->live, &sample);
	else
		stage_emit_sample(self->stage, &sample);
}

/* Chooses how a segment goes on, at a sample that comes before that is settled. */
static void steer(struct windowing *self, const struct sample *sample)
{
	bool may_stream =
		self->course == SEEKING || (!self->split_at && !self->markers.pattern &&
					    window_may_stream(self->window, self->slices));
	if (may_stream && window_awaits_match(self->window)) {
		if (self->course != SEEKING)
			take_course(self, SEEKING);
		if (sample_list_count(&self->ties) &&
		    sample_list_get(&self->ties, 0).time != sample->time)
			sample_list_clear(&self->ties);
		sample_list_add(&self->ties, self->stage->dictionary, sample);
	} else if (may_stream && window_foresee(self->window, sample->time, &self->clipper.span)) {
		self->live = (struct live_slicer){ .stage = self->stage,
						   .begin = self->clipper.span.begin,
						   .length = self->settings->every };
		take_course(self, FLOWING);
		for (size_t i = 0; i < sample_list_count(&self->ties); i++)
			let_flow(self, sample_list_get(&self->ties, i));
		sample_list_release(&self->ties);
	} else {
		take_course(self, SPOOLING);
	}
}

static void pass(struct windowing *self, const struct sample *sample)
{
	if (self->course == FLOWING) {
		let_flow(self, *sample);
	} else if (self->course == SPOOLING) {
		self->has_lasting |=
			context_lasts(context_of(self->stage->dictionary, sample->context));
		segment_spool_write_sample(self->spool, sample);
		if (self->slices && self->stage->view->segment.is_traced &&
		    ++self->spooled % ITEMS_PER_RESET == 0)
			segment_spool_write_reset(self->spool);
	}
}

void windowing_add_sample(struct windowing *self, const struct sample *sample)
{
	window_note_sample(self->window, sample);
	if (self->course < FLOWING)
		steer(self, sample);
	pass(self, sample);
}

static uint64_t time_outside_slices(const struct slice_boundaries *boundaries)
{
	uint64_t time = 0;
	for (size_t region = 1; region < boundaries->times.count; region++)
		if (slice_of_region(boundaries, region) == NO_SLICE)
			time += boundaries->times.items[region] -
				boundaries->times.items[region - 1];
	return time;
}

static struct slice_boundaries find_boundaries(struct windowing *self, struct span *span)
{
	if (self->markers.pattern)
		return marker_slices_take(&self->markers, self->stage->view,
					  buffer_text(&self->meta_info), span);
	if (self->split_at)
		return boundaries_at_samples(self->stage->view, self->spool,
					     buffer_text(&self->meta_info), *span, self->split_at);
	return self->slices ? boundaries_every(*span, self->settings->every)
			    : (struct slice_boundaries){ 0 };
}

static void replay(struct windowing *self, struct span span)
{
	struct slice_boundaries boundaries = find_boundaries(self, &span);
	struct slicer *slicer = self->slices ? slicer_create(self->stage, &boundaries) : NULL;
	if (slicer && self->has_lasting)
		slicer_gather(slicer, self->spool, span);
	self->clipper.span = span;
	for (struct stream_item item;
	     segment_spool_read(self->spool, &item) && item.kind != ITEM_END;) {
		if (!item_has_sample(&item))
			write_record(self, item.record);
		else if (!clip(&self->clipper, &item.sample))
			continue;
		else if (slicer)
			slicer_write(slicer, &item.sample, &self->clipper.inner);
		else
			stage_emit_sample(self->stage, &item.sample);
	}
	if (slicer)
		slicer_finish(slicer);
	uint64_t slices =
		self->markers.pattern ? boundaries.count : boundaries.times.count + self->slices;
	write_span(self, span, slices, time_outside_slices(&boundaries));
	boundaries_release(&boundaries);
	segment_spool_destroy(self->spool);
}

static void end_segment(struct windowing *self, const struct stream_item *closing)
{
	if (self->course == UNDECIDED)
		take_course(self, SPOOLING);
	struct span span = window_resolve(self->window);
	if (self->course == SPOOLING) {
		segment_spool_write(self->spool, closing);
		replay(self, span);
	} else {
		if (span.begin != self->clipper.span.begin)
			fail("a sample that came out of time order has moved the window's start, "
			     "after part of it was written; sort the stream with sp-decode, or "
			     "give --from @NS");
		write_span(self, span, self->slices ? live_slicer_finish(&self->live, span.end) : 0,
			   0);
	}
	stage_emit(self->stage, closing);
	clipper_release(&self->clipper);
	self->course = UNDECIDED;
	self->has_lasting = false;
	self->in_old_slices = 0;
}

void windowing_add_item(struct windowing *self, const struct stream_item *item)
{
	if (item->kind == ITEM_BEGIN) {
		self->meta_info.size = 0;
		buffer_add(&self->meta_info, item->record);
		self->drops_timed = self->stage->reads_only_times &&
				    reads_few_fields(stage_next_trace_use(self->stage));
	}
	if (item->kind == ITEM_TIMED) {
		if (self->markers.pattern)
			marker_slices_note(&self->markers, self->stage->dictionary, &item->sample);
		if (self->course < FLOWING)
			steer(self, &item->sample);
		if (!self->drops_timed)
			pass(self, &item->sample);
	} else if (item->kind == ITEM_END) {
		end_segment(self, item);
	} else if (self->course == UNDECIDED) {
		string_table_append(&self->early, item->record);
	} else if (self->course == SPOOLING) {
		segment_spool_write(self->spool, item);
	} else {
		write_record(self, item->record);
	}
}
