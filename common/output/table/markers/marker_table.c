#include "output/table/markers/marker_table.h"

#include <math.h>

#include "base/quantity.h"
#include "output/table/terminal_table.h"

#define BY_KEY FIGURES

static const enum figure orders[] = { FIGURE_TOTAL, BY_KEY,	FIGURE_COUNT,  FIGURE_SELF,
				      FIGURE_MEAN,  FIGURE_MIN, FIGURE_P50,    FIGURE_P95,
				      FIGURE_P99,   FIGURE_MAX, FIGURE_QUEUED, FIGURE_TOTAL,
				      FIGURE_COUNT };

static const char *const titles[FIGURES] = {
	[FIGURE_COUNT] = "count",   [FIGURE_TOTAL] = "total", [FIGURE_SELF] = "self",
	[FIGURE_P50] = "p50",	    [FIGURE_P95] = "p95",     [FIGURE_P99] = "p99",
	[FIGURE_MIN] = "min",	    [FIGURE_MEAN] = "mean",   [FIGURE_MAX] = "max",
	[FIGURE_QUEUED] = "queued",
};

/* Each ends in FIGURES. */
static const enum figure marker_columns[] = { FIGURE_COUNT, FIGURE_TOTAL, FIGURE_SELF,
					      FIGURE_MEAN,  FIGURE_P50,	  FIGURE_P95,
					      FIGURE_P99,   FIGURE_MAX,	  FIGURES };
static const enum figure job_columns[] = { FIGURE_COUNT,  FIGURE_TOTAL, FIGURE_SELF, FIGURE_MEAN,
					   FIGURE_P50,	  FIGURE_P95,	FIGURE_P99,  FIGURE_MAX,
					   FIGURE_QUEUED, FIGURES };
static const enum figure counter_columns[] = { FIGURE_COUNT, FIGURE_MIN, FIGURE_MEAN, FIGURE_MAX,
					       FIGURES };

struct ranked_row {
	const struct marker_tally *tally;
	long double figure;
	uint32_t row;
};

struct marker_writing {
	const struct marker_tally *tally;
	const struct marker_table_settings *settings;
	const enum figure *columns;
	bool has_units;
	struct table table;
	struct buffer scratch;
};

static enum figure order_of(const struct marker_table_settings *settings, enum timed_family family)
{
	return settings->has_order || family != COUNTERS ? orders[settings->order] : BY_KEY;
}

void marker_table_check(const struct marker_table_settings *settings, enum timed_family family)
{
	enum figure order = order_of(settings, family);
	if (family == COUNTERS && order != FIGURE_COUNT && order < FIGURE_MIN)
		fail("--sort: counters have no %s; they go by key, count, min, mean or max",
		     titles[order]);
	if (family != GPU_JOBS && order == FIGURE_QUEUED)
		fail("--sort: only GPU jobs are queued; add --gpu, or sort by another column");
	if (family == COUNTERS && settings->frames > 0)
		fail("--frames divides the time of markers, so it does not combine with "
		     "--counters");
}

static int compare_rows(const void *first, const void *second)
{
	const struct ranked_row *a = first, *b = second;
	int order = COMPARE(b->figure, a->figure);
	for (size_t key = 0; !order && key < a->tally->keys.count; key++)
		order = key_compare_values(a->tally->keys.items[key],
					   marker_row_value(a->tally, a->row, key),
					   marker_row_value(a->tally, b->row, key));
	return order;
}

/* Free the result. */
static struct ranked_row *rank(const struct marker_tally *tally, enum figure order)
{
	struct ranked_row *rows = allocate(tally->rows.count + 1, sizeof(*rows));
	for (uint32_t row = 0; row < tally->rows.count; row++)
		rows[row] = (struct ranked_row){
			tally, order == BY_KEY ? 0 : marker_figure(tally, row, order), row
		};
	qsort(rows, tally->rows.count, sizeof(*rows), compare_rows);
	return rows;
}

/* A whole number in full, and any other to as many digits as were likely meant. */
static void add_value_cell(struct marker_writing *writing, double value)
{
	enum { EXACT_BITS = 53 };
	bool is_whole = value == floor(value) && fabs(value) <= ldexp(1, EXACT_BITS);
	if (!isfinite(value))
		table_name(&writing->table, TEXT(""));
	else if (writing->has_units && (is_whole || fabs(value) >= 1000) && fabs(value) < 1e18) {
		writing->scratch.size = 0;
		add_grouped(&writing->scratch, (uint64_t)llround(fabs(value)));
		table_number(&writing->table, "%s%s", value < 0 ? "-" : "",
			     buffer_string(&writing->scratch));
	} else
		table_number(&writing->table, "%.*g",
			     is_whole		  ? 17
			     : writing->has_units ? 4
						  : 15,
			     value);
}

static void add_figure_cell(struct marker_writing *writing, uint32_t row, enum figure figure)
{
	long double value = marker_figure(writing->tally, row, figure);
	if (figure == FIGURE_COUNT || writing->tally->family == COUNTERS) {
		add_value_cell(writing, (double)value);
	} else if (writing->has_units) {
		writing->scratch.size = 0;
		add_duration(&writing->scratch, (double)value);
		table_number(&writing->table, "%s", buffer_string(&writing->scratch));
	} else {
		table_number(&writing->table, "%.0Lf", roundl(value));
	}
}

static void add_key_titles(struct marker_writing *writing)
{
	const key_list *keys = &writing->tally->keys;
	for (size_t key = 0; key < keys->count; key++) {
		table_column(&writing->table, COLUMN_NAME, "%s", keys->items[key]->title);
		writing->table.columns.items[writing->table.columns.count - 1].is_prose = true;
	}
}

static void add_key_values(struct marker_writing *writing, uint32_t row)
{
	const struct marker_tally *tally = writing->tally;
	for (size_t key = 0; key < tally->keys.count; key++)
		table_name(&writing->table, key_value_text(tally->keys.items[key],
							   marker_row_value(tally, row, key)));
}

/* On a terminal the names come last, as in sp-aggregate, where they can be long. */
static void fill_table(struct marker_writing *writing, const struct ranked_row *rows, size_t count)
{
	bool names_last = writing->settings->format == FORMAT_TABLE;
	double frames = writing->settings->frames;
	if (!names_last)
		add_key_titles(writing);
	for (const enum figure *figure = writing->columns; *figure != FIGURES; figure++)
		table_column(&writing->table, COLUMN_NUMBER, "%s", titles[*figure]);
	if (frames > 0)
		table_column(&writing->table, COLUMN_NUMBER,
			     names_last ? "ms/frame" : "ms_per_frame");
	if (names_last)
		add_key_titles(writing);
	for (size_t i = 0; i < count; i++) {
		uint32_t row = rows[i].row;
		if (!names_last)
			add_key_values(writing, row);
		for (const enum figure *figure = writing->columns; *figure != FIGURES; figure++)
			add_figure_cell(writing, row, *figure);
		if (frames > 0)
			table_number(&writing->table, "%.3f",
				     (double)writing->tally->rows.items[row].total / 1e6 / frames);
		if (names_last)
			add_key_values(writing, row);
	}
}

static void write_summary_line(struct marker_writing *writing, struct output *output)
{
	static const char *const nouns[] = { [THREAD_MARKERS] = "marker",
					     [ASYNC_MARKERS] = "asynchronous marker",
					     [COUNTERS] = "counter value",
					     [GPU_JOBS] = "GPU job" };
	const struct marker_tally *tally = writing->tally;
	const struct stream_totals *totals = &tally->view->totals;
	struct buffer *line = &writing->scratch;
	add_grouped(line, tally->counted);
	buffer_printf(line, " %s%s", nouns[tally->family], tally->counted == 1 ? "" : "s");
	if (totals->duration && !totals->lacks_span) {
		buffer_add(line, TEXT(" in a span of "));
		add_duration(line, (double)totals->duration);
	}
	if (writing->settings->frames > 0)
		buffer_printf(line, "; %g frames", writing->settings->frames);
	if (totals->lost) {
		buffer_add(line, TEXT("; lost events: "));
		add_grouped(line, totals->lost);
	}
	write_heading(output, buffer_text(line));
}

void write_marker_table(const struct marker_tally *tally,
			const struct marker_table_settings *settings, struct output *output)
{
	enum table_format format = (enum table_format)settings->format;
	struct marker_writing writing = {
		.tally = tally,
		.settings = settings,
		.columns = tally->family == COUNTERS   ? counter_columns
			   : tally->family == GPU_JOBS ? job_columns
						       : marker_columns,
		.has_units = format == FORMAT_TABLE || format == FORMAT_MARKDOWN,
	};
	size_t count = tally->rows.count;
	size_t shown = settings->top && settings->top < count ? (size_t)settings->top : count;
	struct ranked_row *rows = rank(tally, order_of(settings, tally->family));
	if (format == FORMAT_TABLE)
		write_summary_line(&writing, output);
	if (format != FORMAT_TABLE || count) {
		fill_table(&writing, rows, shown);
		table_write(&writing.table, format, output);
	}
	if (format == FORMAT_TABLE && shown < count)
		output_printf(output, "and %zu more row%s\n", count - shown,
			      count - shown == 1 ? "" : "s");
	free(rows);
	buffer_release(&writing.scratch);
}
