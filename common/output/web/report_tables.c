#include "output/web/report_tables.h"

#include "output/svg/frame_rows.h"
#include "output/svg/track_rows.h"
#include "stream/short_name.h"

enum { LONGEST_WHOLE_CAUSE = 80 }; /* a longer one is shown without its parameters */

static void write_id(struct json_writer *json, const char *key, int64_t id)
{
	if (id == NO_ID)
		json_null(json, key);
	else
		json_signed(json, key, id);
}

/* "" for "-". */
static void write_known(struct json_writer *json, const char *key, struct text text)
{
	json_string(json, key, text_is(text, "-") ? TEXT("") : text);
}

static void write_cause(struct json_writer *json, struct text name)
{
	struct buffer brief = { 0 };
	(name.size > LONGEST_WHOLE_CAUSE ? add_brief_name : buffer_add)(&brief, name);
	write_known(json, "cause", name);
	write_known(json, "brief", buffer_text(&brief));
	buffer_release(&brief);
}

static void write_threads(struct json_writer *json, const struct sample_log *log)
{
	struct buffer name = { 0 }, place = { 0 };
	json_open(json, "threads", '[');
	for (size_t i = 0; i < log->threads.count; i++) {
		const struct logged_thread *thread = &log->threads.items[i];
		name.size = place.size = 0;
		add_logged_thread(&name, &place, log, thread);
		json_open(json, NULL, '{');
		json_number(json, "segment", thread->segment);
		write_id(json, "tid", thread->tid);
		json_string(json, "name", buffer_text(&name));
		json_string(json, "place", buffer_text(&place));
		json_close(json, '}');
	}
	json_close(json, ']');
	buffer_release(&name);
	buffer_release(&place);
}

/* After sp-blame a waker may be off the path, and is not named. */
static void write_situation(struct json_writer *json, const struct sample_log *log,
			    const struct legend *legend, const struct situation *situation)
{
	const struct {
		const char *key;
		uint32_t text;
	} texts[] = { { "sched", situation->sched },
		      { "via", situation->via },
		      { "kind", situation->kind },
		      { "phase", situation->phase },
		      { "waitsOn", situation->waits_on },
		      { "waker", log->is_blamed ? 0 : situation->waker } };
	json_open(json, NULL, '{');
	json_number(json, "waiter", situation->thread);
	json_number(json, "thread", situation->culprit);
	json_number(json, "style",
		    style_of(legend->classes.items[situation->class].colour, situation->state));
	json_number(json, "member", legend_member(legend, situation->class));
	json_bool(json, "lasts", situation->lasts && !log->lacks_times);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		json_string(json, texts[i].key, string_table_text(&log->texts, texts[i].text));
	write_id(json, "wakerTid", log->is_blamed ? NO_ID : situation->waker_tid);
	json_close(json, '}');
}

static void write_hitch(struct json_writer *json, const struct hitches *hitches,
			const struct slow_frame *slow)
{
	const struct cause *cause = chief_cause(hitches, slow);
	const struct frame_row *row = &hitches->table.rows.items[slow->row];
	struct buffer sentence = { 0 };
	add_frame_sentence(&sentence, hitches, slow);
	json_open(json, NULL, '{');
	json_number(json, "frame", slow->row);
	json_number(json, "lost", slow->excess);
	json_signed(json, "over", frame_overrun(&hitches->table, row));
	json_number(json, "excess", cause_excess(cause));
	write_cause(json, cause_name(hitches, cause));
	write_known(json, "kind", cause_kind(hitches, cause));
	write_known(json, "culprit", cause_thread(hitches, cause));
	write_known(json, "jank",
		    row->phase_count ? frame_text(&hitches->table, row->name) : TEXT(""));
	json_string(json, "sentence", buffer_text(&sentence));
	json_close(json, '}');
	buffer_release(&sentence);
}

static void write_group(struct json_writer *json, const struct cause_group *group)
{
	json_open(json, NULL, '{');
	write_cause(json, group->cause);
	write_known(json, "kind", group->kind);
	json_string(json, "sentence", group->sentence);
	json_number(json, "lost", group->lost);
	json_open(json, "frames", '[');
	for (size_t i = 0; i < group->rows.count; i++)
		json_number(json, NULL, group->rows.items[i]);
	json_close(json, ']');
	json_close(json, '}');
}

static void write_series_of(struct json_writer *json, const struct axis *axis, uint32_t surface)
{
	for (size_t i = 0; i < axis->series.count; i++)
		if (axis->series.items[i].surface == &axis->frames->surfaces.items[surface])
			json_number(json, NULL, i);
}

static void write_process(struct json_writer *json, const struct axis *axis,
			  const struct process_summary *process)
{
	json_open(json, NULL, '{');
	json_string(json, "headline", process->headline);
	json_open(json, "series", '[');
	for (size_t i = 0; i < process->surfaces.count; i++)
		write_series_of(json, axis, process->surfaces.items[i]);
	json_close(json, ']');
	json_open(json, "groups", '[');
	for (size_t i = 0; i < process->groups.count; i++)
		write_group(json, &process->groups.items[i]);
	json_close(json, ']');
	json_open(json, "remarks", '[');
	for (size_t i = 0; i < process->remarks.count; i++)
		json_string(json, NULL, process->remarks.items[i]);
	json_close(json, ']');
	json_close(json, '}');
}

static void write_surface(struct json_writer *json, const struct axis *axis,
			  const struct series *series)
{
	const struct surface *surface = series->surface;
	struct buffer brief = { 0 };
	add_series_name(&brief, axis, series, false);
	json_open(json, NULL, '{');
	json_string(json, "brief", brief.size ? buffer_text(&brief) : TEXT("unnamed surface"));
	json_number(json, "slow", series->slow);
	buffer_release(&brief);
	json_number(json, "id", surface ? (size_t)(surface - axis->frames->surfaces.items) : 0);
	json_number(json, "typical", surface ? surface->typical : 0);
	json_number(json, "budget",
		    surface && shows_budget(axis->frames, surface) ? surface->budget : 0);
	json_close(json, '}');
}

static void write_frames(struct json_writer *json, const struct report_source *source)
{
	struct axis axis = source->axis;
	axis.is_frames = true;
	struct chart chart = chart_create(&axis);
	json_open(json, "surfaces", '[');
	for (size_t i = 0; i < axis.series.count; i++) {
		write_surface(json, &axis, &axis.series.items[i]);
		add_frame_row(&chart, source->hitches, i, 1);
	}
	json_close(json, ']');
	chart_write(&chart, json, "frameChart");
	chart_release(&chart);
	json_open(json, "hitches", '[');
	for (size_t i = 0; axis.series.count && i < source->hitches->slow.count; i++)
		write_hitch(json, source->hitches, &source->hitches->slow.items[i]);
	json_close(json, ']');
	json_open(json, "processes", '[');
	for (size_t i = 0; axis.series.count && i < source->summary->processes.count; i++)
		write_process(json, &axis, &source->summary->processes.items[i]);
	json_close(json, ']');
}

static void write_tracks(struct json_writer *json, const struct report_source *source)
{
	const struct tracks *tracks = source->tracks;
	struct chart chart = chart_create(&source->axis);
	for (size_t i = 0; i < tracks->table.count; i++)
		if (track_at(tracks, i)->tid != NO_ID && tracks->extents.items[i].count)
			add_track_row(&chart, tracks, i);
	add_other_track_rows(&chart, tracks, SIZE_MAX);
	chart_write(&chart, json, "trackChart");
	chart_release(&chart);
}

void add_report_tables(struct buffer *out, const struct report_source *source)
{
	const struct sample_log *log = source->axis.log;
	struct json_writer json = { out };
	json_open(&json, NULL, '{');
	write_threads(&json, log);
	json_open(&json, "situations", '[');
	for (size_t i = 0; i < log->situations.count; i++)
		write_situation(&json, log, source->legend, situation_at(log, i));
	json_close(&json, ']');
	write_frames(&json, source);
	write_tracks(&json, source);
	json_close(&json, '}');
}

/* recording.js has the same. */
enum { IS_SLOW = 1, IS_TYPICAL = 2, IS_SEEN = 4, IS_FIRST = 8, IS_UNFINISHED = 16 };

static unsigned flags_of(const struct frame_row *row)
{
	return (frame_is_slow(row) ? IS_SLOW : 0) | (frame_is_typical(row) ? IS_TYPICAL : 0) |
	       (row->is_seen ? IS_SEEN : 0) | (row->is_first ? IS_FIRST : 0) |
	       (row->is_unfinished ? IS_UNFINISHED : 0);
}

/* Each is its kind, its length, and its thread's id plus one. */
static void pack_phases(const struct frame_table *table, const struct frame_row *row,
			struct packed_column *column)
{
	struct phase phases[PHASE_KINDS];
	for (size_t i = 0, count = frame_phases(table, row, phases); i < count; i++) {
		column_add(column, phases[i].kind);
		column_add(column, phases[i].span.end - phases[i].span.begin);
		column_add(column, phases[i].tid < 0 ? 0 : (uint64_t)phases[i].tid + 1);
	}
}

void pack_frames(const struct axis *axis, struct packed *packed)
{
	static const char *const names[] = { "frameSeries",   "frameNumbers", "frameLengths",
					     "frameVerdicts", "frameFlags",   "frameDeadlines",
					     "frameGpuTimes", "frameVsyncs",  "framePhaseCounts" };
	struct packed_column *columns[COUNT_OF(names)];
	for (size_t i = 0; i < COUNT_OF(names); i++)
		columns[i] = packed_column(packed, names[i]);
	struct packed_column *begins = packed_column(packed, "frameBegins");
	struct packed_column *phases = packed_column(packed, "phases");
	for (size_t i = 0; axis->series.count && i < axis->frames->rows.count; i++) {
		const struct frame_row *row = &axis->frames->rows.items[i];
		uint32_t series = axis->series_of[i];
		bool has_deadline = row->deadline != NO_TIME && row->deadline > row->span.begin;
		const uint64_t values[] = { series,
					    row->number,
					    frame_length(row),
					    row->counts ? row->verdict : 0,
					    flags_of(row),
					    has_deadline ? row->deadline - row->span.begin : 0,
					    row->gpu_time + 1, /* NO_TIME becomes 0 */
					    row->vsync_id < 0 ? 0 : (uint64_t)row->vsync_id,
					    row->phase_count };
		for (size_t j = 0; j < COUNT_OF(names); j++)
			column_add(columns[j], values[j]);
		uint32_t segment = series ? axis->series.items[series - 1].segment : 0;
		column_add_change(begins,
				  (int64_t)logged_time(axis->log, segment, row->span.begin));
		pack_phases(axis->frames, row, phases);
	}
}
