#include "output/table/markers/tally.h"

#include "base/limits.h"
#include "base/percentile.h"
#include "base/quantity.h"
#include "base/radix_sort.h"
#include "match/pattern.h"

static void check_titles(const key_list *keys, enum timed_family family)
{
	if (keys->count > LIMIT_KEYS)
		fail("--by: more than the limit of %d keys", LIMIT_KEYS);
	for (size_t i = 0; i < keys->count; i++) {
		const char *title = keys->items[i]->title;
		if (text_is_among(text_of(title), "count total self min") ||
		    (family == GPU_JOBS && !strcmp(title, "queued")))
			fail("--by: '%s' is a column of numbers here; write label.%s for a label",
			     title, title);
		for (size_t earlier = 0; earlier < i; earlier++)
			if (strcmp(title, keys->items[earlier]->title) == 0)
				fail("--by: two keys are called '%s'", title);
	}
}

struct marker_tally *marker_tally_create(struct stream_view *view,
					 const struct marker_tally_settings *settings)
{
	struct marker_tally *tally = NEW(struct marker_tally);
	tally->family = settings->family;
	tally->view = view;
	const char *default_key = tally->family == GPU_JOBS ? "track" : "marker";
	for (size_t i = 0; i < MAX(settings->by.count, 1); i++)
		keys_parse(&tally->keys, view,
			   settings->by.count ? settings->by.items[i] : default_key, "--by",
			   settings->shortens);
	check_titles(&tally->keys, tally->family);
	for (size_t i = 0; i < settings->where.count; i++)
		ARRAY_PUSH(tally->conditions,
			   pattern_compile(view, text_of(settings->where.items[i]), "--where"));
	return tally;
}

bool marker_tally_reads_only_timed(const struct marker_tally *tally)
{
	for (size_t i = 0; i < tally->keys.count; i++)
		if (tally->keys.items[i]->pick ||
		    !text_is_among(text_of(tally->keys.items[i]->title),
				   "marker track thread tid pid input"))
			return false;
	return !tally->conditions.count;
}

static struct marker_row *row_of(struct marker_tally *tally, const struct sample *timed)
{
	value_id values[LIMIT_KEYS];
	for (size_t i = 0; i < tally->keys.count; i++)
		values[i] = key_value(tally->keys.items[i], timed);
	size_t row =
		tuple_table_intern(&tally->row_values, values, tally->keys.count * sizeof(*values));
	ARRAY_EXTEND(tally->rows, row + 1);
	return &tally->rows.items[row];
}

static void add_to_row(struct marker_row *row, const struct sample *timed, enum timed_family family)
{
	if (family == COUNTERS) {
		row->min = row->count ? MIN(row->min, timed->value) : timed->value;
		row->max = row->count ? MAX(row->max, timed->value) : timed->value;
		row->sum += timed->value;
		row->sum_by_time += (long double)timed->value * timed->weight;
	} else {
		row->self =
			checked_add(row->self, family == GPU_JOBS ? timed->weight : timed->self);
		row->queued = checked_add(row->queued, family == GPU_JOBS ? timed->queued : 0);
		ARRAY_PUSH(row->lengths, timed->weight);
	}
	row->count++;
	row->total = checked_add(row->total, timed->weight);
}

void marker_tally_add(struct marker_tally *tally, const struct sample *timed)
{
	const struct dictionary *dictionary = tally->view->dictionary;
	struct context context = *context_of(dictionary, timed->context);
	enum timed_family family = THREAD_MARKERS;
	if (context.kind == KIND_COUNTER)
		family = COUNTERS;
	else if (context.kind == KIND_JOB)
		family = GPU_JOBS;
	else if (fields_find(dictionary, context.fields, KEY_TRACK))
		family = ASYNC_MARKERS;
	tally->seen[family]++;
	if (family != tally->family)
		return;
	bool is_wanted = true; /* each is tested, so that none seems never to match */
	for (size_t i = 0; i < tally->conditions.count; i++)
		is_wanted &= pattern_matches(tally->conditions.items[i], timed);
	if (!is_wanted)
		return;
	if (family != COUNTERS && fields_find(dictionary, context.fields, KEY_PARTIAL)) {
		tally->unfinished++;
		return;
	}
	add_to_row(row_of(tally, timed), timed, family);
	tally->counted++;
}

static void warn_of_none(const struct marker_tally *tally)
{
	static const struct {
		const char *noun, *way;
	} families[] = {
		[THREAD_MARKERS] = { "markers on threads", "without --async, --counters or --gpu" },
		[ASYNC_MARKERS] = { "asynchronous markers", "with --async" },
		[COUNTERS] = { "counters", "with --counters" },
		[GPU_JOBS] = { "GPU jobs", "with --gpu" },
	};
	struct buffer advice = { 0 };
	for (size_t i = 0; i < TIMED_FAMILIES; i++)
		if (tally->seen[i])
			buffer_printf(&advice, "; its %s are listed %s", families[i].noun,
				      families[i].way);
	if (tally->family == GPU_JOBS)
		buffer_add(&advice,
			   TEXT("; record the kernel's job events as samplepipe-traces(7) shows"));
	warning("the input has no %s%s", families[tally->family].noun,
		advice.size ? buffer_string(&advice)
			    : "; record some (atrace -a PACKAGE gfx view), and keep them: sp-merge "
			      "drops them, and sp-select those that do not match");
	buffer_release(&advice);
}

static void sort_lengths(struct marker_row *row)
{
	size_t count = row->lengths.count;
	struct keyed_index *order = reallocate(NULL, 2 * count + 1, sizeof(*order));
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed_index){ .key = row->lengths.items[i] };
	radix_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++)
		row->lengths.items[i] = order[i].key;
	free(order);
}

void marker_tally_finish(struct marker_tally *tally)
{
	if (!tally->view->totals.is_traced)
		fail("the input does not come from a trace, so it has no markers; decode a trace, "
		     "or a recording with --markers TRACE");
	for (size_t i = 0; i < tally->keys.count; i++)
		key_finish(tally->keys.items[i]);
	for (size_t i = 0; i < tally->conditions.count; i++) {
		struct text source = pattern_source(tally->conditions.items[i]);
		pattern_check_fields(tally->conditions.items[i]);
		if (tally->seen[tally->family] && !pattern_has_matched(tally->conditions.items[i]))
			warning("--where: '%.*s' matched nothing; leave it out to see the names",
				TEXT_BRIEF(source));
	}
	if (!tally->seen[tally->family])
		warn_of_none(tally);
	if (tally->unfinished)
		note("left out %" PRIu64 " unfinished marker%s, whose end is not in the trace",
		     tally->unfinished, tally->unfinished == 1 ? "" : "s");
	for (size_t i = 0; i < tally->rows.count; i++)
		sort_lengths(&tally->rows.items[i]);
}

void marker_tally_destroy(struct marker_tally *tally)
{
	for (size_t i = 0; i < tally->keys.count; i++)
		key_destroy(tally->keys.items[i]);
	for (size_t i = 0; i < tally->conditions.count; i++)
		pattern_destroy(tally->conditions.items[i]);
	for (size_t i = 0; i < tally->rows.count; i++)
		free(tally->rows.items[i].lengths.items);
	free(tally->keys.items);
	free(tally->conditions.items);
	free(tally->rows.items);
	tuple_table_release(&tally->row_values);
	free(tally);
}

static long double counter_figure(const struct marker_row *row, enum figure figure)
{
	if (figure == FIGURE_MEAN)
		return row->total ? row->sum_by_time / row->total : row->sum / row->count;
	return figure == FIGURE_MIN ? row->min : row->max;
}

long double marker_figure(const struct marker_tally *tally, uint32_t index, enum figure figure)
{
	static const uint8_t percents[FIGURES] = {
		[FIGURE_P50] = 50, [FIGURE_P95] = 95, [FIGURE_P99] = 99, [FIGURE_MAX] = 100
	};
	const struct marker_row *row = &tally->rows.items[index];
	if (figure == FIGURE_COUNT)
		return row->count;
	if (tally->family == COUNTERS)
		return counter_figure(row, figure);
	switch (figure) {
	case FIGURE_TOTAL:
		return row->total;
	case FIGURE_SELF:
		return row->self;
	case FIGURE_QUEUED:
		return row->queued;
	case FIGURE_MEAN:
		return (long double)row->total / row->count;
	case FIGURE_MIN:
		return row->lengths.items[0];
	default:
		return percentile_of(row->lengths.items, row->lengths.count, percents[figure]);
	}
}
