#include "output/table/aggregate/gaps.h"

#include "base/quantity.h"
#include "output/table/aggregate/ranking.h"
#include "output/table/table_format.h"
#include "output/table/terminal_table.h"

#define REASONS                                                                                  \
	"a wait under way when the recording began has no sample, nor has time before a thread " \
	"starts, after it ends or that a filter dropped"

/* Only waits make gaps worth telling. A live stream may bring some that it did not announce. */
static bool is_worth_tracking(const struct coverage *coverage, const struct segment *segment)
{
	enum { MOST_THREADS_WITHOUT_WAITS = 4096 };
	return segment->trace_offcpu || segment->is_traced || coverage->has_waits ||
	       coverage->threads.count < MOST_THREADS_WITHOUT_WAITS;
}

void gaps_add(struct gaps *gaps, const struct stream_view *view, const struct sample *sample,
	      bool is_shown)
{
	const struct dictionary *dictionary = view->dictionary;
	if (!is_worth_tracking(&gaps->coverage, &view->segment))
		return;
	coverage_add(&gaps->coverage, dictionary, sample);
	if (!is_shown)
		return;
	uint32_t *known = memo_at(&gaps->thread_of_context, dictionary, sample->context);
	const struct context *context = context_of(dictionary, sample->context);
	if (!*known) {
		*known = 1 + tuple_table_intern(&gaps->tids, &context->tid, sizeof(context->tid));
		ARRAY_EXTEND(gaps->current, *known);
		gaps->current.items[*known - 1].tid = context->tid;
	}
	uint32_t *name = memo_at(&gaps->kept_names, dictionary, context->thread_name);
	if (!*name)
		*name = 1 + string_table_intern(&gaps->names,
						name_text(dictionary, context->thread_name));
	gaps->current.items[*known - 1].name = *name - 1;
	gaps->current.items[*known - 1].samples += sample->count;
}

void gaps_end_segment(struct gaps *gaps, const struct segment *segment)
{
	struct span span = { 0, segment->span.end - segment->span.begin - segment->omitted };
	for (size_t i = 0; i < gaps->current.count; i++) {
		struct thread_gap thread = gaps->current.items[i];
		if (!coverage_unaccounted(&gaps->coverage, thread.tid, span, &thread.unaccounted))
			continue;
		thread.span = span.end;
		gaps->span += MIN(thread.span, UINT64_MAX - gaps->span);
		if (!unaccounted_is_notable(thread.unaccounted, span))
			continue;
		gaps->unaccounted += MIN(thread.unaccounted, UINT64_MAX - gaps->unaccounted);
		ARRAY_PUSH(gaps->threads, thread);
	}
	coverage_release(&gaps->coverage);
	tuple_table_release(&gaps->tids);
	memo_forget(&gaps->thread_of_context);
	gaps->current.count = 0;
}

static int compare_threads(const void *first, const void *second)
{
	const struct thread_gap *a = first, *b = second;
	if (a->samples != b->samples)
		return COMPARE(b->samples, a->samples);
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(b->unaccounted, a->unaccounted);
}

void gaps_finish(struct gaps *gaps)
{
	ARRAY_SORT(gaps->threads, compare_threads);
}

void gaps_release(struct gaps *gaps)
{
	coverage_release(&gaps->coverage);
	tuple_table_release(&gaps->tids);
	memo_release(&gaps->thread_of_context);
	memo_release(&gaps->kept_names);
	string_table_release(&gaps->names);
	free(gaps->threads.items);
	free(gaps->current.items);
}

void write_gaps(const struct gaps *gaps, uint64_t top, struct output *output)
{
	if (!gaps->threads.count)
		return;
	output_add(output, TEXT("\n"));
	write_heading(output, TEXT("in no row above: " REASONS));
	struct table table = { 0 };
	table_column(&table, COLUMN_NUMBER, "unaccounted");
	table_column(&table, COLUMN_NUMBER, "of span");
	table_column(&table, COLUMN_NUMBER, "tid");
	table_column(&table, COLUMN_NAME, "thread");
	size_t shown = (size_t)MIN(gaps->threads.count, top);
	for (size_t i = 0; i < shown; i++) {
		const struct thread_gap *thread = &gaps->threads.items[i];
		table_duration(&table, (double)thread->unaccounted);
		table_number(&table, "%.1f%%",
			     percent_of((double)thread->unaccounted, thread->span));
		table_number(&table, "%" PRId64, thread->tid);
		table_name(&table, string_table_text(&gaps->names, thread->name));
	}
	table_write(&table, FORMAT_TABLE, output);
	if (shown < gaps->threads.count)
		output_printf(output, "and %zu more, with fewer samples\n",
			      gaps->threads.count - shown);
}

void note_gaps(const struct gaps *gaps)
{
	enum { MOST_NAMED = 3 };
	if (!gaps->threads.count)
		return;
	struct buffer list = { 0 };
	for (size_t i = 0; i < MIN(gaps->threads.count, MOST_NAMED); i++) {
		const struct thread_gap *thread = &gaps->threads.items[i];
		buffer_printf(&list, "%s%.1f%% for %.*s", i ? ", " : "",
			      percent_of((double)thread->unaccounted, thread->span),
			      TEXT_BRIEF(string_table_text(&gaps->names, thread->name)));
	}
	note("the rows leave part of the span unaccounted for: %s%s; " REASONS,
	     buffer_string(&list),
	     gaps->threads.count > MOST_NAMED ? ", and more that --format table lists" : "");
	buffer_release(&list);
}
