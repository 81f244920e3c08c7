#include "frames/find/finder.h"
#include "frames/table.h"
#include "match/expression.h"
#include "match/pattern.h"
#include "output/table/table_format.h"
#include "stream/fields.h"
#include "stream/record.h"

struct frames {
	struct stage stage;
	const char *surface, *marker;
	bool lists, has_format;
	int format;
	struct frame_table table; /* for --list */
	struct frame_search search;
	struct frame_finder *finder;
	key_id slice_key;
	struct buffer record;
};

static const struct option_spec options[] = {
	{ 0, "app", "NAME|PID", "take only this program's frames",
	  INTO(struct frames, search.app) },
	{ 0, "surface", "REGEX", "take only the surfaces whose names match",
	  INTO(struct frames, surface) },
	{ 0, "marker", "PATTERN", "make a frame of each matching marker",
	  INTO(struct frames, marker) },
	{ 0, "startup", NULL, "make a frame of each launch of an Android app",
	  INTO(struct frames, search.wants_startups) },
	{ 0, "live", NULL, "report frames as they come, while the program runs",
	  INTO(struct frames, search.is_live) },
	{ 0, "list", NULL, "print a row for each surface instead", INTO(struct frames, lists) },
	{ 'f', "format", TABLE_FORMATS, "how --list prints", INTO(struct frames, format),
	  GIVEN(struct frames, has_format) },
	{ 0 },
};

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct frames *self = (struct frames *)stage;
	(void)operands;
	if (self->marker && self->search.wants_startups)
		fail("--marker and --startup each say what a frame is; give one of them");
	if (self->has_format && !self->lists)
		fail("--format is for the table of --list; add --list, or give it to a later "
		     "stage");
	stage->writes_report = self->lists;
	stage->passes_ids = !self->marker; /* whose pattern may ask for the input */
}

static void pass_record(struct frames *self, struct text record)
{
	struct stream_item item = item_of_record(record);
	if (self->lists)
		frame_table_add_item(&self->table, &item);
	else
		stage_emit_record(&self->stage, record);
}

static void write_frame(struct stage *stage, const struct frame_facts *frame)
{
	struct buffer *record = &((struct frames *)stage)->record;
	build_frame_record(record, frame);
	pass_record((struct frames *)stage, buffer_text(record));
}

static void write_promise(struct stage *stage, uint64_t time)
{
	struct buffer *record = &((struct frames *)stage)->record;
	build_frames_from_record(record, time);
	pass_record((struct frames *)stage, buffer_text(record));
}

static void start(struct stage *stage)
{
	struct frames *self = (struct frames *)stage;
	self->table.view = stage->view;
	self->search.take_frame = write_frame;
	self->search.take_promise = write_promise;
	self->slice_key = intern_label_key(stage->dictionary, TEXT(SLICE_LABEL));
	if (self->marker)
		self->search.marker =
			pattern_compile(stage->view, text_of(self->marker), "--marker");
	if (self->surface) {
		self->search.surface = expression_compile(text_of(self->surface), &self->record);
		if (!self->search.surface)
			fail("--surface: %s", buffer_string(&self->record));
	}
}

static void refuse_cut_input(const struct frames *self)
{
	const struct stream_view *view = self->stage.view;
	if (view_has_key(view, KEY_CULPRIT))
		fail("the input has been through sp-blame; put sp-frames before sp-blame");
	if (view_has_key(view, self->slice_key))
		fail("the input is cut into slices, and frames take their place; leave out the "
		     "option "
		     "of sp-window that made them");
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct frames *self = (struct frames *)stage;
	if (!self->lists)
		stage_emit_sample(stage, sample);
	frame_finder_add(self->finder, sample);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct frames *self = (struct frames *)stage;
	if (item->kind == ITEM_TIMED) {
		take_sample(stage, &item->sample);
		return;
	}
	refuse_cut_input(self);
	if (item->kind == ITEM_END)
		frame_finder_finish(self->finder);
	if (!record_is(item->record, "frame") && !record_is(item->record, "frames_from"))
		pass_record(self, item->record);
	if (item->kind == ITEM_BEGIN) {
		self->finder = frame_finder_create(&self->search, stage, item->record);
		if (!stage->view->segment.is_traced) /* a plain profile: this says what to record */
			frame_finder_finish(self->finder);
		write_promise(stage, 0);
	}
}

static int compare_worst_first(const void *first, const void *second)
{
	const struct surface *a = *(const struct surface *const *)first;
	const struct surface *b = *(const struct surface *const *)second;
	if (a->slow != b->slow)
		return COMPARE(b->slow, a->slow);
	return a->rows.count != b->rows.count ? COMPARE(b->rows.count, a->rows.count)
					      : COMPARE(a, b);
}

static void add_row(struct table *table, const struct surface *surface)
{
	table_name(table, surface->process);
	table_number(table, "%" PRId64, surface->pid);
	table_name(table, surface->name);
	table_name(table, nth_word(FRAME_SOURCE_NAMES, surface->source));
	table_number(table, "%zu", surface->rows.count);
	if (surface->rate > 0)
		table_number(table, "%.1f", surface->rate);
	else
		table_name(table, TEXT(""));
	table_number(table, "%" PRIu64, surface->late);
	if (surface->has_screen)
		table_number(table, "%" PRIu64, surface->seen);
	else
		table_name(table, TEXT(""));
}

static void list_surfaces(struct frames *self)
{
	frame_table_judge(&self->table);
	ARRAY(const struct surface *) order = { 0 };
	for (size_t i = 0; i < self->table.surfaces.count; i++)
		if (self->table.surfaces.items[i].rows.count)
			ARRAY_PUSH(order, &self->table.surfaces.items[i]);
	ARRAY_SORT(order, compare_worst_first);

	struct table table = { 0 };
	bool names_inputs = self->stage.view->totals.segments > 1;
	struct text titles = TEXT("process pid surface source frames fps late seen");
	for (struct text title; (title = text_take_word(&titles)).size;)
		table_column(&table,
			     text_is_among(title, "process surface source") ? COLUMN_NAME
									    : COLUMN_NUMBER,
			     "%.*s", TEXT_ARG(title));
	if (names_inputs)
		table_column(&table, COLUMN_NAME, "input");
	for (size_t i = 0; i < order.count; i++) {
		add_row(&table, order.items[i]);
		if (names_inputs)
			table_name(&table, order.items[i]->input);
	}
	table_write(&table, (enum table_format)self->format, self->stage.output);
	free(order.items);
}

static void finish(struct stage *stage)
{
	struct frames *self = (struct frames *)stage;
	if (self->lists)
		list_surfaces(self);
	frame_table_release(&self->table);
	if (self->search.marker)
		pattern_destroy(self->search.marker);
	if (self->search.surface)
		expression_destroy(self->search.surface);
	buffer_release(&self->record);
}

const struct stage_type sp_frames = {
	.command = {
	.name = "sp-frames",
	.task = TASK_EDIT,
	.operands = "[FILE]...",
	.summary = "Find the frames that programs drew, and add a record for each.",
	.example = "sp-decode trace.pftrace | sp-frames | sp-blame | sp-hitches",
	.tables = { { options }, PATTERN_OPTIONS, STREAM_ENCODING_OPTIONS, STREAM_IO_OPTIONS },
	},
	.size = sizeof(struct frames),
	.prepare = prepare,
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
