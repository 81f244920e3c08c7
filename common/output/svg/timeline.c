/* The timeline's stage: frame times, a lane of stacked bars for each thread, and the tracks. */
#include "base/limits.h"
#include "frames/causes/runtimes.h"
#include "output/svg/frame_rows.h"
#include "output/svg/lane_rows.h"
#include "output/svg/names.h"
#include "output/svg/plot.h"
#include "output/svg/track_rows.h"

static const unsigned char script[] = {
#include "output/svg/script/timeline_picture.bundle.inc"
};

struct timeline {
	struct stage stage;
	struct plot_options options;
	struct legend legend;
	struct sample_log log;
	struct tracks tracks;
	struct hitches *hitches;
	struct string_table functions;
	struct memo function_of, is_runtime; /* by frame */
	key_id slice_key;
};

static void start(struct stage *stage)
{
	struct timeline *self = (struct timeline *)stage;
	self->legend = (struct legend){ .view = stage->view, .by = self->options.by };
	self->log = sample_log_open(stage->view);
	self->hitches = plot_hitches_create(stage->view, &self->options);
	self->slice_key = intern_label_key(stage->view->dictionary, TEXT(SLICE_LABEL));
}

static bool is_runtime(struct timeline *self, frame_id frame)
{
	const struct dictionary *dictionary = self->stage.view->dictionary;
	uint32_t *known = memo_at(&self->is_runtime, dictionary, frame);
	if (!*known)
		*known = 1 + frame_is_runtime(dictionary, frame_of(dictionary, frame));
	return *known - 1;
}

/* The leaf or, of a wait, the function that called into the kernel or a system library. */
static uint32_t function_of_sample(struct timeline *self, const struct sample *sample)
{
	const struct dictionary *dictionary = self->stage.view->dictionary;
	uint32_t depth = 0;
	if (context_of(dictionary, sample->context)->off_cpu)
		while (depth < sample->depth && is_runtime(self, sample->frames[depth]))
			depth++;
	frame_id frame = sample->frames[depth < sample->depth ? depth : 0];
	uint32_t *known = memo_at(&self->function_of, dictionary, frame);
	if (!*known)
		*known = 1 +
			 string_table_intern(&self->functions,
					     frame_name(dictionary, frame_of(dictionary, frame)));
	return *known - 1;
}

/* A sample that is in no slice must have a time, and no label that says otherwise. */
static void check_unsliced(struct timeline *self, const struct sample *sample)
{
	const struct stream_view *view = self->stage.view;
	name_id slice =
		fields_find(view->dictionary, context_of(view->dictionary, sample->context)->fields,
			    self->slice_key);
	uint64_t number;
	if (slice && parse_decimal(name_text(view->dictionary, slice), &number))
		stream_fail(view,
			    "the input has too many slices to draw; narrow it with sp-window");
	if (slice)
		stream_fail(
			view,
			"the slice '%.*s' is not a whole number; give your own label another name",
			TEXT_BRIEF(name_text(view->dictionary, slice)));
	if (sample->time == NO_TIME)
		stream_fail(view,
			    "a timeline needs times, which merged samples and folded stacks lack; "
			    "draw the recording itself, or use sp-plot flame");
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct timeline *self = (struct timeline *)stage;
	class_id class = legend_add_sample(&self->legend, sample);
	if (sample_log_add(&self->log, sample, class, function_of_sample(self, sample)) == NO_FRAME)
		check_unsliced(self, sample);
	else
		hitches_add_sample(self->hitches, sample);
	if (self->log.sliced && self->log.unsliced)
		stream_fail(stage->view, "only some samples have a slice; put the whole input "
					 "through sp-window --every or --split-at");
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct timeline *self = (struct timeline *)stage;
	hitches_add_item(self->hitches, item);
	if (item->kind == ITEM_TIMED)
		tracks_add(&self->tracks, stage->view, &item->sample);
	if (item->kind == ITEM_END)
		sample_log_end_segment(&self->log, &self->hitches->table);
}

static void describe_bars(struct page *page, const struct axis *axis, const struct lanes *lanes)
{
	const char *noun = axis->frames->has_frames ? "frame" : "slice";
	uint64_t frames = lanes_step(lanes) / FRAME_UNITS;
	buffer_add(&page->subtitle, TEXT(" Each bar is "));
	if (!axis->is_frames)
		add_round_value(&page->subtitle, (double)lanes_step(lanes), true);
	else if (frames > 1)
		buffer_printf(&page->subtitle, "the mean of %" PRIu64 " %ss", frames, noun);
	else
		buffer_printf(&page->subtitle, "one %s", noun);
	buffer_add_byte(&page->subtitle, '.');
	if (axis->log->segments.count > 1)
		buffer_printf(&page->subtitle, " %zu recordings lie end to end.",
			      axis->log->segments.count);
	else if (axis->is_frames && axis->series.count > 1)
		buffer_printf(&page->subtitle, " %zu surfaces lie end to end.", axis->series.count);
	add_load_note(&page->text, lanes);
	page_put_note(page);
}

/* Slices of one length, as from --every, have nothing to show. */
static bool has_frame_times(const struct frame_table *table)
{
	if (!table->count || table->has_frames || table->has_budget)
		return table->count != 0;
	const struct surface *slices = table->surfaces.items;
	return surface_percentile(slices, 0) < surface_percentile(slices, 100);
}

static void add_frame_rows(struct chart *chart, const struct hitches *hitches)
{
	const struct axis *axis = chart->axis;
	if (!has_frame_times(&hitches->table))
		return;
	if (axis->is_frames)
		add_frame_row(chart, hitches, 0, axis->series.count);
	for (size_t i = 0; !axis->is_frames && i < MIN(axis->series.count, LIMIT_TIMELINE_TRACKS);
	     i++)
		add_frame_row(chart, hitches, i, 1);
}

/* Each lane with its thread's markers, and then the other tracks. */
static void add_thread_rows(struct chart *chart, struct tracks *tracks, const struct lanes *lanes,
			    struct page *page)
{
	tracks_thin(tracks, LIMIT_TIMELINE_MARKERS, LIMIT_MARKER_ROWS);
	for (size_t lane = 0; lane < lanes_count(lanes); lane++) {
		const struct logged_thread *thread = add_lane_row(chart, lanes, lane);
		for (size_t i = 0; thread && thread->tid != NO_ID && i < tracks->table.count; i++)
			if (track_at(tracks, i)->tid == thread->tid &&
			    track_at(tracks, i)->segment == thread->segment &&
			    tracks->extents.items[i].count)
				add_track_row(chart, tracks, i);
	}
	size_t others = add_other_track_rows(chart, tracks, LIMIT_TIMELINE_TRACKS);
	if (others > LIMIT_TIMELINE_TRACKS)
		buffer_printf(&page->text, "The fullest %d of %zu tracks are drawn.",
			      LIMIT_TIMELINE_TRACKS, others);
	add_tracks_note(&page->text, tracks);
	page_put_note(page);
}

static void draw(struct timeline *self, const struct axis *axis)
{
	struct lanes *lanes = lanes_build(&self->log, axis, &self->legend, &self->functions,
					  self->options.threads);
	struct chart chart = chart_create(axis);
	struct page page;
	page_start(&page, &self->legend, self->options.title, "Timeline");
	describe_bars(&page, axis, lanes);
	add_frame_rows(&chart, self->hitches);
	add_thread_rows(&chart, &self->tracks, lanes, &page);
	chart_write(&chart, &page.json, "chart");
	page_finish(&page, self->stage.output, chart_draw_still(&chart, &page),
		    EMBEDDED_TEXT(script));
	chart_release(&chart);
	lanes_destroy(lanes);
}

static void finish(struct stage *stage)
{
	struct timeline *self = (struct timeline *)stage;
	legend_finish(&self->legend);
	hitches_finish(self->hitches);
	if (self->options.budget && (!self->hitches->table.count || self->log.lacks_times))
		fail("--budget is a frame's time, and the input has no slices or frames whose time "
		     "is "
		     "known; find them with sp-frames, or cut it with sp-window --during, "
		     "--between or "
		     "--split-at");
	struct axis axis = axis_create(&self->log, &self->hitches->table);
	axis.is_frames = self->log.sliced != 0;
	if (!axis.is_frames)
		sample_log_check_span(&self->log);
	draw(self, &axis);

	axis_release(&axis);
	hitches_destroy(self->hitches);
	tracks_release(&self->tracks);
	sample_log_close(&self->log);
	string_table_release(&self->functions);
	memo_release(&self->function_of);
	memo_release(&self->is_runtime);
	legend_release(&self->legend);
}

struct stage *timeline_plot_create(struct plot_options options)
{
	static const struct stage_type type = { .size = sizeof(struct timeline),
						.start = start,
						.sample = take_sample,
						.item = take_item,
						.finish = finish };
	struct timeline *self = (struct timeline *)stage_create(&type);
	self->options = options;
	return &self->stage;
}
