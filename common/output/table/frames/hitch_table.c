#include "output/table/frames/hitch_table.h"

#include <ctype.h>

#include "output/table/frames/summary_page.h"
#include "output/table/terminal_table.h"

#define FRAME_COLUMNS                                                                        \
	"process pid surface number vsync_id verdict seen over_ms phase kind caller detail " \
	"follows gpu_ms"

/* In the order of FRAME_COLUMNS. */
enum frame_column {
	OF_PROCESS,
	OF_PID,
	OF_SURFACE,
	OF_NUMBER,
	OF_VSYNC_ID,
	OF_VERDICT,
	OF_SEEN,
	OF_OVER,
	OF_PHASE,
	OF_KIND,
	OF_CALLER,
	OF_DETAIL,
	OF_FOLLOWS,
	OF_GPU,
	FRAME_COLUMN_COUNT,
};

/* A frame that gets rows. */
struct listed_frame {
	uint64_t segment, excess;
	const struct frame_row *row;
	const struct slow_frame *slow; /* or NULL */
};

struct hitch_writing {
	const struct hitches *hitches;
	struct hitch_layout layout;
	bool is_readable;
	bool shows_thread, shows_via, shows_input;
	ARRAY(enum frame_column) frame_columns;
	ARRAY(struct listed_frame) frames;
	struct table table;
	struct buffer text;
};

struct hitch_group {
	const struct cause *cause; /* in its longest frame */
	uint64_t frames, excess;
};

static bool has_key(const struct candidates *candidates, struct text title)
{
	for (size_t i = 0; i < candidates->keys.count; i++)
		if (text_is(title, candidate_column_title(candidates, i)))
			return true;
	return false;
}

static const char *thread_title(const struct hitches *hitches)
{
	return hitches->paths.activities.has_blame || hitches->table.has_frames ? "culprit"
										: "thread";
}

/* Programs get the keys that they asked for; people also get whose time it was. */
static struct hitch_writing start_writing(const struct hitches *hitches, struct hitch_layout layout)
{
	struct hitch_writing writing = { hitches, layout, layout.format == FORMAT_TABLE };
	const struct candidates *candidates = &hitches->paths.candidates;
	const struct activities *activities = &hitches->paths.activities;
	bool has_blame = activities->has_blame || hitches->table.has_frames;
	if (writing.is_readable) {
		writing.shows_thread = (has_blame || activities->has_several_threads) &&
				       !has_key(candidates, text_of(thread_title(hitches)));
		writing.shows_via = !has_key(candidates, TEXT("via")) && !hitches->table.has_frames;
	} else {
		writing.shows_thread = writing.shows_via = has_blame && !candidates->keys.count;
	}
	writing.shows_input =
		hitches->table.view->totals.segments > 1 && !has_key(candidates, TEXT("input"));
	return writing;
}

static void add_number_columns(struct table *table, const char *titles)
{
	for (struct text rest = text_of(titles); rest.size;) {
		struct text title = text_take_word(&rest);
		table_column(table, COLUMN_NUMBER, "%.*s", TEXT_ARG(title));
	}
}

static void add_cause_columns(struct hitch_writing *writing)
{
	const struct hitches *hitches = writing->hitches;
	const struct candidates *candidates = &hitches->paths.candidates;
	struct table *table = &writing->table;
	for (size_t i = 0; i < candidate_column_count(candidates); i++)
		table_column(table, COLUMN_NAME, "%s", candidate_column_title(candidates, i));
	if (writing->shows_thread)
		table_column(table, COLUMN_NAME, "%s", thread_title(hitches));
	if (writing->shows_via) {
		table_column(table, COLUMN_NAME,
			     !writing->is_readable || hitches->paths.activities.has_blame ? "via"
											  : "how");
		table->columns.items[table->columns.count - 1].is_prose = true;
	}
}

static void add_cause_cells(struct hitch_writing *writing, const struct cause *cause)
{
	const struct hitches *hitches = writing->hitches;
	const struct candidates *candidates = &hitches->paths.candidates;
	struct table *table = &writing->table;
	for (size_t i = 0; i < candidate_column_count(candidates); i++)
		table_name(table, candidate_text(candidates, cause->candidate, i));
	if (writing->shows_thread)
		table_name(table, cause_thread(hitches, cause));
	if (!writing->shows_via)
		return;
	struct text via = cause_via(hitches, cause);
	if (!writing->is_readable)
		table_name(table, via);
	else if (text_is(via, "-"))
		table_name(table, text_of(cause_manner(hitches, cause)));
	else
		table_number(table, "%.*s: %s", TEXT_ARG(via), cause_manner(hitches, cause));
}

/* After sp-frames, those of these columns that are no key of --by. */
static void add_frame_columns(struct hitch_writing *writing, const char *titles)
{
	size_t column;
	for (struct text rest = text_of(titles); rest.size && writing->hitches->table.has_frames;) {
		struct text title = text_take_word(&rest);
		if (has_key(&writing->hitches->paths.candidates, title) ||
		    !find_word(FRAME_COLUMNS, title, &column))
			continue;
		bool is_number = text_is_among(title, "pid number vsync_id over_ms follows gpu_ms");
		table_column(&writing->table, is_number ? COLUMN_NUMBER : COLUMN_NAME, "%.*s",
			     TEXT_ARG(title));
		ARRAY_PUSH(writing->frame_columns, (enum frame_column)column);
	}
}

static void add_milliseconds(struct hitch_writing *writing, const char *sign, uint64_t time)
{
	const struct surface *first = writing->hitches->table.surfaces.items;
	bool is_brief = writing->is_readable && first->budget >= 1000000;
	table_number(&writing->table, "%s%.*f", writing->is_readable ? sign : "", is_brief ? 1 : 3,
		     (double)time / 1e6);
}

static void add_id(struct table *table, int64_t id)
{
	if (id == NO_ID)
		table_name(table, TEXT(""));
	else
		table_number(table, "%" PRId64, id);
}

static void add_detail(struct hitch_writing *writing, const struct cause *cause)
{
	writing->text.size = 0;
	add_cause_detail(&writing->text, writing->hitches, cause);
	table_name(&writing->table, writing->text.size ? arena_copy(&writing->table.arena,
								    buffer_text(&writing->text))
						       : TEXT("-"));
}

static void add_frame_cell(struct hitch_writing *writing, enum frame_column column,
			   const struct cause *cause, const struct slow_frame *slow)
{
	const struct hitches *hitches = writing->hitches;
	const struct frame_row *rows = hitches->table.rows.items, *row = &rows[cause->row];
	const struct surface *surface = &hitches->table.surfaces.items[row->surface];
	struct table *table = &writing->table;
	const struct text names[FRAME_COLUMN_COUNT] = {
		[OF_PROCESS] = surface->process,
		[OF_SURFACE] = surface->name,
		[OF_SEEN] = row->is_seen ? TEXT("true") : TEXT("false"),
		[OF_PHASE] = cause_phase(hitches, cause),
		[OF_KIND] = cause_kind(hitches, cause),
		[OF_CALLER] = candidate_text(&hitches->paths.candidates, cause->caller, 0),
	};
	if (column == OF_PID || column == OF_VSYNC_ID)
		add_id(table, column == OF_PID ? surface->pid : row->vsync_id);
	else if (column == OF_NUMBER)
		add_id(table, row->number);
	else if (column == OF_VERDICT)
		table_name(table, nth_word(FRAME_VERDICT_NAMES, row->verdict));
	else if (column == OF_FOLLOWS && slow && slow->follows != NO_FRAME)
		add_id(table, rows[slow->follows].number);
	else if (column == OF_OVER && !row->is_first &&
		 (frame_is_slow(row) || !is_launch(&hitches->table, row)))
		table_number(table, "%.3f", (double)frame_overrun(&hitches->table, row) / 1e6);
	else if (column == OF_GPU && row->gpu_time != NO_TIME)
		add_milliseconds(writing, "", row->gpu_time);
	else if (column == OF_DETAIL)
		add_detail(writing, cause);
	else
		table_name(table, names[column].size ? names[column] : TEXT(""));
}

static void add_last_cells(struct hitch_writing *writing, const struct cause *cause,
			   const struct slow_frame *slow)
{
	const struct frame_table *frames = &writing->hitches->table;
	for (size_t i = 0; i < writing->frame_columns.count; i++)
		add_frame_cell(writing, writing->frame_columns.items[i], cause, slow);
	if (writing->shows_input)
		table_name(&writing->table,
			   frame_text(frames, frames->rows.items[cause->row].input));
}

static void add_readable_row(struct hitch_writing *writing, const struct listed_frame *frame,
			     const struct cause *cause, bool is_first)
{
	struct table *table = &writing->table;
	if (is_first) {
		add_id(table, frame->row->number);
		add_milliseconds(writing, "", frame_length(frame->row));
	} else {
		table_name(table, TEXT(""));
		table_name(table, TEXT(""));
	}
	if (cause->candidate == NO_CANDIDATE)
		table_name(table, TEXT(""));
	else
		add_milliseconds(writing, "+", cause_excess(cause));
	add_cause_cells(writing, cause);
}

static void add_exact_row(struct hitch_writing *writing, const struct frame_row *row,
			  const struct cause *cause)
{
	struct table *table = &writing->table;
	add_id(table, row->slice);
	table_name(table, frame_text(&writing->hitches->table, row->name));
	table_number(table, "%" PRIu64, row->span.begin);
	add_milliseconds(writing, "", frame_length(row));
	add_cause_cells(writing, cause);
	add_milliseconds(writing, "", cause->time);
	add_milliseconds(writing, "", cause->typical);
	add_milliseconds(writing, "", cause_excess(cause));
}

static void add_frame_rows(struct hitch_writing *writing, const struct listed_frame *frame)
{
	const struct hitches *hitches = writing->hitches;
	struct cause none = BLANK_CAUSE;
	none.row = (uint32_t)(frame->row - hitches->table.rows.items);
	const struct cause *causes = frame->slow ? chief_cause(hitches, frame->slow) : &none;
	size_t count = frame->slow ? MIN(frame->slow->cause_count, hitches->settings.causes) : 1;
	for (size_t i = 0; i < count; i++) {
		if (writing->is_readable)
			add_readable_row(writing, frame, &causes[i], !i);
		else
			add_exact_row(writing, frame->row, &causes[i]);
		add_last_cells(writing, &causes[i], frame->slow);
	}
}

static int compare_times(const void *first, const void *second)
{
	const struct listed_frame *a = first, *b = second;
	if (a->segment != b->segment)
		return COMPARE(a->segment, b->segment);
	return a->segment && a->row->span.begin != b->row->span.begin
		       ? COMPARE(a->row->span.begin, b->row->span.begin)
		       : COMPARE(a->row, b->row);
}

static int compare_lengths(const void *first, const void *second)
{
	const struct listed_frame *a = first, *b = second;
	uint64_t a_length = frame_length(a->row), b_length = frame_length(b->row);
	return !a->slow != !b->slow	? COMPARE(!a->slow, !b->slow)
	       : a->excess != b->excess ? COMPARE(b->excess, a->excess)
	       : a_length != b_length	? COMPARE(b_length, a_length)
					: COMPARE(a->row, b->row);
}

/* In time order, or with --top the worst first. */
static void list_frames(struct hitch_writing *writing)
{
	const struct frame_table *frames = &writing->hitches->table;
	for (uint32_t i = 0; i < frames->rows.count; i++) {
		const struct frame_row *row = &frames->rows.items[i];
		const struct slow_frame *slow = find_slow_frame(writing->hitches, i);
		if (slow || (writing->layout.all && row->counts))
			ARRAY_PUSH(
				writing->frames,
				(struct listed_frame){ frames->surfaces.items[row->surface].segment,
						       slow ? slow->excess : 0, row, slow });
	}
	ARRAY_SORT(writing->frames, writing->layout.top ? compare_lengths : compare_times);
	if (writing->layout.top)
		writing->frames.count = MIN(writing->frames.count, writing->layout.top);
}

static void add_frame_table(struct hitch_writing *writing)
{
	struct table *table = &writing->table;
	if (writing->is_readable) {
		add_number_columns(table, writing->hitches->table.has_frames ? "frame ms excess"
									     : "slice ms excess");
		add_cause_columns(writing);
		add_frame_columns(writing, writing->hitches->table.surfaces.count > 1
						   ? "kind verdict pid"
						   : "kind verdict");
	} else {
		add_number_columns(table, "slice");
		table_column(table, COLUMN_NAME, "name");
		add_number_columns(table, "begin ms");
		add_cause_columns(writing);
		add_number_columns(table, "cause_ms typical_ms excess_ms");
		add_frame_columns(writing, FRAME_COLUMNS);
	}
	if (writing->shows_input)
		table_column(table, COLUMN_NAME, "input");
	list_frames(writing);
	for (size_t i = 0; i < writing->frames.count; i++)
		add_frame_rows(writing, &writing->frames.items[i]);
}

static int compare_groups(const void *first, const void *second)
{
	const struct hitch_group *a = first, *b = second;
	return a->excess != b->excess ? COMPARE(b->excess, a->excess) : COMPARE(a->cause, b->cause);
}

static const struct frame_row *row_of(const struct hitches *hitches, const struct cause *cause)
{
	return &hitches->table.rows.items[cause->row];
}

/* Causes that print alike are one group. Returns their number; the caller frees them. */
static size_t gather_groups(const struct hitch_writing *writing, struct hitch_group **groups)
{
	const struct hitches *hitches = writing->hitches;
	struct string_table index = { 0 };
	struct buffer key = { 0 };
	*groups = allocate(hitches->causes.count + 1, sizeof(**groups));
	for (size_t i = 0; i < hitches->causes.count; i++) {
		const struct cause *cause = &hitches->causes.items[i];
		const struct activity *activity = cause_activity(hitches, cause);
		const struct frame_row *row = row_of(hitches, cause);
		key.size = 0;
		buffer_printf(&key, "%" PRIu32 " %.*s", cause->candidate,
			      TEXT_ARG(hitches->table.surfaces.items[row->surface].process));
		if (!hitches->paths.candidates.keys.count && hitches->paths.activities.has_blame)
			buffer_printf(&key, "\n%" PRIu32 " %" PRIu32 " %.*s", activity->thread,
				      activity->via, TEXT_ARG(cause_kind(hitches, cause)));
		struct hitch_group *group =
			&(*groups)[string_table_intern(&index, buffer_text(&key))];
		if (!group->frames++ ||
		    frame_length(row) > frame_length(row_of(hitches, group->cause)))
			group->cause = cause;
		group->excess += cause_excess(cause);
	}
	size_t count = index.strings.count;
	string_table_release(&index);
	buffer_release(&key);
	qsort(*groups, count, sizeof(**groups), compare_groups);
	return writing->layout.top ? MIN(count, writing->layout.top) : count;
}

static void add_group_table(struct hitch_writing *writing)
{
	struct table *table = &writing->table;
	if (writing->is_readable) {
		add_number_columns(table, "slices excess");
		table_column(table, COLUMN_NUMBER, "worst ms");
		table_column(table, COLUMN_NUMBER, "in slice");
	}
	add_cause_columns(writing);
	if (!writing->is_readable)
		add_number_columns(table, "slices excess_ms worst_ms worst_slice");
	add_frame_columns(writing, "process kind");
	writing->shows_input = false;
	struct hitch_group *groups;
	size_t count = gather_groups(writing, &groups);
	for (const struct hitch_group *group = groups; group < groups + count; group++) {
		const struct frame_row *worst = row_of(writing->hitches, group->cause);
		if (!writing->is_readable)
			add_cause_cells(writing, group->cause);
		table_number(table, "%" PRIu64, group->frames);
		add_milliseconds(writing, "+", group->excess);
		add_milliseconds(writing, "", frame_length(worst));
		add_id(table, worst->slice);
		if (writing->is_readable)
			add_cause_cells(writing, group->cause);
		add_last_cells(writing, group->cause, NULL);
	}
	free(groups);
}

/* Standard error gets what the rows of a table cannot say. */
static void note_missing(const struct frames_summary *summary)
{
	for (size_t i = 0; i < summary->missing.count; i++) {
		struct text line = summary->missing.items[i];
		note("%c%.*s", tolower(line.at[0]), (int)line.size - 2, line.at + 1);
	}
}

static void write_opening(struct hitches *hitches, struct hitch_layout layout,
			  struct output *output)
{
	struct frames_summary summary = summarize_frames(hitches);
	if (layout.format == FORMAT_TABLE && hitches->table.has_frames) {
		write_summary_page(&summary, layout.top, output);
		output_add(output, layout.all ? TEXT("\n") : TEXT(""));
	} else {
		note_missing(&summary);
	}
	if (layout.format == FORMAT_TABLE && !hitches->table.has_frames &&
	    summary.processes.count) {
		write_heading(output, summary.processes.items[0].headline);
		write_heading(output, summary.processes.items[0].remarks.items[0]);
	}
	frames_summary_release(&summary);
}

void write_hitch_table(struct hitches *hitches, struct hitch_layout layout, struct output *output)
{
	struct hitch_writing writing = start_writing(hitches, layout);
	write_opening(hitches, layout, output);
	if (writing.is_readable && !layout.all &&
	    (hitches->table.has_frames || !hitches->slow.count))
		return;
	if (layout.groups)
		add_group_table(&writing);
	else
		add_frame_table(&writing);
	table_write(&writing.table, layout.format, output);
	free(writing.frame_columns.items);
	free(writing.frames.items);
	buffer_release(&writing.text);
}
