#include "output/listing/annotate.h"

#include "output/listing/disassembly.h"
#include "output/listing/print.h"
#include "output/listing/source_rows.h"

struct annotator {
	struct output *output;
	struct hit_table *table;
	const struct annotate_options *options;
	struct source_files sources;
};

static void build_rows(struct annotator *annotator, const struct function_hits *group,
		       struct listing_rows *rows)
{
	const struct annotate_options *options = annotator->options;
	if (options->source) {
		explain_missing_binary(annotator->table, group->function);
		rows_add_source_lines(rows, &annotator->sources, group, options->context);
		return;
	}
	rows_add_instructions(rows, annotator->table, group);
	if (options->context != NO_CONTEXT)
		rows_fold(rows, options->context);
}

static void list_event(struct annotator *annotator, const struct event_hits *event)
{
	const struct annotate_options *options = annotator->options;
	size_t count = MIN(options->top, event->functions.count);
	if (!options->tsv)
		print_event_heading(annotator->output, event,
				    event == annotator->table->events.items);
	for (size_t i = 0; i < count; i++) {
		struct listing_rows rows = { 0 };
		struct function_listing listing = {
			annotator->table, event, &event->functions.items[i], &rows, options->source,
		};
		build_rows(annotator, listing.group, &rows);
		(options->tsv ? print_tsv_listing : print_listing)(annotator->output, &listing);
		rows_release(&rows);
	}
	if (!options->tsv)
		print_event_remainder(annotator->output, event, count);
}

void annotate(struct output *output, struct hit_table *table,
	      const struct annotate_options *options)
{
	struct annotator annotator = {
		output, table, options, { .directories = options->source_directories }
	};
	struct objdump objdump = { .program = options->objdump };
	struct arena instruction_texts = { 0 };
	hit_table_rank(table);
	if (!options->source)
		disassemble_functions(table, options->top, &objdump, &instruction_texts);
	if (!table->events.count)
		warning("the stream has no samples");
	if (options->tsv)
		print_tsv_heading(output);
	for (size_t i = 0; i < table->events.count; i++)
		list_event(&annotator, &table->events.items[i]);
	source_files_release(&annotator.sources);
	arena_release(&instruction_texts);
}
