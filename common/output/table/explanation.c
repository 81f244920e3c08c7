#include "output/table/explanation.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "match/classifier.h"
#include "output/table/aggregate/summary.h"
#include "output/table/terminal_table.h"

enum { HOTTEST_FRAMES = 10, OTHER_OUTCOMES = 2 };

struct explanation {
	const struct rules *rules;
	struct grouping *events;       /* all samples */
	struct grouping *unclassified; /* by frame, inclusive */
	ARRAY(struct sums) outcomes;   /* by event, then by outcome */
};

struct explanation *explanation_create(struct stream_view *view, const struct rules *rules)
{
	static const char *const by_event[] = { "event" };
	struct explanation *explanation = NEW(struct explanation);
	explanation->rules = rules;
	explanation->events = grouping_create(
		view, &(struct grouping_settings){ .by = { (const char **)by_event, 1, 0 } });
	explanation->unclassified =
		grouping_create(view, &(struct grouping_settings){ .inclusive = true });
	return explanation;
}

static struct sums *sums_of(struct explanation *explanation, value_id event, int outcome)
{
	size_t count = explanation->rules->list.count + OTHER_OUTCOMES;
	ARRAY_EXTEND(explanation->outcomes, (event + 1) * count);
	return &explanation->outcomes.items[event * count + (unsigned)(outcome + OTHER_OUTCOMES)];
}

void explanation_add(struct explanation *explanation, const struct sample *sample, int outcome)
{
	uint32_t row = grouping_add(explanation->events, sample);
	add_sums(sums_of(explanation, row_values(explanation->events, row)[EVENT_KEY], outcome),
		 (struct sums){ sample->count, sample->weight });
	if (outcome == DECIDED_BY_DEFAULT)
		grouping_add(explanation->unclassified, sample);
}

static void add_rule_columns(struct table *table)
{
	table_column(table, COLUMN_NAME, "class");
	table_column(table, COLUMN_NAME, "rule");
	table_column(table, COLUMN_NAME, "pattern");
	table->columns.items[table->columns.count - 1].is_prose = true;
}

static void add_outcome(struct table *table, struct sums sums, uint64_t whole,
			struct text class_name, struct text place, struct text source)
{
	table_number(table, "%.2f%%", percent_of((double)sums.weight, whole));
	table_grouped(table, sums.weight);
	table_grouped(table, sums.samples);
	table_name(table, class_name);
	table_name(table, place);
	table_name(table, source);
}

static void write_titled(struct output *output, struct text event, const char *title)
{
	struct buffer heading = { 0 };
	escape_printable(&heading, event);
	buffer_printf(&heading, ": %s", title);
	write_heading(output, buffer_text(&heading));
	buffer_release(&heading);
}

static void write_outcomes(struct explanation *explanation, value_id event,
			   struct text default_class, struct output *output)
{
	const struct rules *rules = explanation->rules;
	uint64_t whole = explanation->events->events.items[event].all.weight;
	struct table table = { 0 };
	table_column(&table, COLUMN_NUMBER, "share");
	table_column(&table, COLUMN_NUMBER, "%s",
		     grouping_event_is_time(explanation->events, event) ? "weight (ns)" : "weight");
	table_column(&table, COLUMN_NUMBER, "samples");
	add_rule_columns(&table);
	for (size_t i = 0; i < rules->list.count; i++) {
		const struct rule *rule = &rules->list.items[i];
		add_outcome(&table, *sums_of(explanation, event, (int)i), whole,
			    string_table_text(&rules->classes, rule->class_id),
			    text_base_name(rule->place), rule->source);
	}
	add_outcome(&table, *sums_of(explanation, event, DECIDED_BY_DEFAULT), whole, default_class,
		    TEXT("(default)"), TEXT(""));
	struct sums earlier = *sums_of(explanation, event, DECIDED_EARLIER);
	if (earlier.samples || earlier.weight)
		add_outcome(&table, earlier, whole, TEXT("-"), TEXT("(labelled earlier)"),
			    TEXT(""));
	table_write(&table, FORMAT_TABLE, output);
}

static void write_hottest(const struct grouping *grouping, const struct section *section,
			  uint64_t whole, struct output *output)
{
	struct table table = { 0 };
	table_column(&table, COLUMN_NUMBER, "incl.");
	table_column(&table, COLUMN_NUMBER, "self");
	add_key_columns(&table, grouping);
	for (size_t i = 0; i < section->count; i++) {
		/* Those on the most stacks, and those that are busy themselves. */
		const struct line *line = &section->lines[i];
		bool is_busy = line->own.weight > line->whole / (2 * HOTTEST_FRAMES);
		if (i >= HOTTEST_FRAMES && !is_busy)
			continue;
		table_number(&table, "%.2f%%", percent_of((double)line->inclusive.weight, whole));
		table_number(&table, "%.2f%%", percent_of((double)line->own.weight, whole));
		add_key_cells(&table, grouping, line->row);
	}
	table_write(&table, FORMAT_TABLE, output);
}

static void write_unmatched(const struct rules *rules, struct output *output)
{
	struct table table = { 0 };
	for (size_t i = 0; i < rules->list.count; i++) {
		const struct rule *rule = &rules->list.items[i];
		if (pattern_has_matched(rule->pattern))
			continue;
		table_name(&table, string_table_text(&rules->classes, rule->class_id));
		table_name(&table, text_base_name(rule->place));
		table_name(&table, rule->source);
	}
	write_heading(output, table.cells.count ? TEXT("rules that never matched")
						: TEXT("every rule matched some frame"));
	if (!table.cells.count)
		return;
	add_rule_columns(&table);
	table_write(&table, FORMAT_TABLE, output);
}

void explanation_finish(struct explanation *explanation, struct text default_class,
			struct output *output)
{
	struct grouping *unclassified = explanation->unclassified;
	struct ranking hottest = rank_rows(unclassified, SORT_INCLUSIVE, 0);
	struct string_table *names = &unclassified->keys.items[EVENT_KEY]->values;
	struct section *sections = allocate(names->strings.count, sizeof(*sections));
	for (size_t i = 0; i < hottest.sections.count; i++)
		sections[hottest.sections.items[i].event] = hottest.sections.items[i];
	for (value_id event = 0; event < explanation->events->events.count; event++) {
		struct text name =
			key_value_text(explanation->events->keys.items[EVENT_KEY], event);
		write_titled(output, name, "the weight that each rule decided");
		write_outcomes(explanation, event, default_class, output);
		output_add(output, TEXT("\n"));
		value_id twin;
		if (!string_table_find(names, name, &twin))
			continue;
		write_titled(output, name, "the hottest frames of unclassified samples");
		write_hottest(unclassified, &sections[twin],
			      explanation->events->events.items[event].all.weight, output);
		output_add(output, TEXT("\n"));
	}
	free(sections);
	write_unmatched(explanation->rules, output);
	ranking_release(&hottest);
	grouping_destroy(explanation->events);
	grouping_destroy(unclassified);
	free(explanation->outcomes.items);
	free(explanation);
}
