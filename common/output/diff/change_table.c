#include "output/diff/change_table.h"

#include <math.h>

#include "base/escape.h"
#include "output/table/aggregate/summary.h"
#include "output/table/terminal_table.h"

struct change_writing {
	const struct comparison *comparison;
	struct table table;
	bool is_readable;
	int decimals;
	bool has_runs;
	struct confidence confidence;
};

static void add_columns(struct change_writing *writing)
{
	static const char *const titles[] = { "base", "new", "change", "low", "high" };
	struct table *table = &writing->table;
	const struct grouping *grouping = writing->comparison->sides[BASE_SIDE].grouping;
	if (!writing->is_readable) {
		add_key_columns(table, grouping);
		table_column(table, COLUMN_NAME, "event");
	}
	for (size_t i = 0; i < COUNT_OF(titles); i++)
		table_column(table, COLUMN_NUMBER, "%s", titles[i]);
	if (writing->is_readable) {
		table_column(table, COLUMN_NUMBER, "of base");
		table_column(table, COLUMN_NAME, "%s", "");
		add_key_columns(table, grouping);
	} else if (writing->has_runs) {
		table_column(table, COLUMN_NUMBER, "base_runs");
		table_column(table, COLUMN_NUMBER, "new_runs");
	}
}

static void add_amount(struct change_writing *writing, double amount, bool is_signed)
{
	bool shows_as_zero = fabs(amount) < 0.5 * pow(10, -writing->decimals);
	const char *sign =
		writing->is_readable && is_signed && amount > 0 && !shows_as_zero ? "+" : "";
	table_number(&writing->table, "%s%.*f", sign, writing->decimals,
		     shows_as_zero ? 0 : amount);
}

static void add_change(struct change_writing *writing, const struct change *change)
{
	struct table *table = &writing->table;
	const struct grouping *grouping = writing->comparison->sides[change->named_by].grouping;
	double size = change_size(change);
	double margin = margin_of_change(change->amounts, writing->confidence);
	if (!writing->is_readable) {
		add_key_cells(table, grouping, change->row);
		table_name(table, change_key(writing->comparison, change, EVENT_KEY));
	}
	add_amount(writing, change->amounts[BASE_SIDE].mean, false);
	add_amount(writing, change->amounts[NEW_SIDE].mean, false);
	add_amount(writing, size, true);
	add_amount(writing, size - margin, true);
	add_amount(writing, size + margin, true);
	for (size_t side = 0; side < SIDES && writing->has_runs && !writing->is_readable; side++)
		table_number(table, "%" PRIu64, change->amounts[side].runs);
	if (!writing->is_readable)
		return;
	if (change->amounts[BASE_SIDE].mean > 0)
		table_number(table, "%+.1f%%", 100 * size / change->amounts[BASE_SIDE].mean);
	else
		table_name(table, size > 0 ? TEXT("new") : TEXT(""));
	const char *verdict = size > margin ? "up" : size < -margin ? "down" : "";
	table_name(table, text_of(change->fails_gate ? "FAILS" : verdict));
	add_key_cells(table, grouping, change->row);
}

static void write_event_heading(const struct comparison *comparison, const struct change *first,
				struct output *output)
{
	struct buffer heading = { 0 };
	escape_printable(&heading, change_key(comparison, first, EVENT_KEY));
	const struct side *side = &comparison->sides[BASE_SIDE];
	buffer_add(&heading,
		   side->settings->grouping.inclusive ? TEXT(": inclusive ") : TEXT(": "));
	if (side->settings->per_slice)
		buffer_printf(&heading, "%s of ", spread_figure_names[side->settings->figure]);
	buffer_printf(&heading, "%s%s",
		      side_gives_shares(side) ? "shares in "
		      : first->is_time	      ? ""
					      : "weight ",
		      change_unit(comparison, first));
	if (side->settings->has_runs)
		buffer_printf(&heading, ", means of %" PRIu64 " and %" PRIu64 " runs",
			      first->amounts[BASE_SIDE].runs, first->amounts[NEW_SIDE].runs);
	buffer_add(&heading, TEXT("; low and high bound the change with 95% confidence"));
	write_heading(output, buffer_text(&heading));
	buffer_release(&heading);
}

void write_changes(const struct comparison *comparison, uint64_t top, enum table_format format,
		   struct output *output)
{
	struct change_writing writing = { .comparison = comparison,
					  .is_readable = format == FORMAT_TABLE,
					  .decimals = amount_decimals(comparison),
					  .has_runs =
						  comparison->sides[BASE_SIDE].settings->has_runs,
					  .confidence = confidence_for(1) };
	const struct change *changes = comparison->changes.items;
	for (size_t i = 0, first = 0; i < comparison->changes.count; i++) {
		if (!writing.table.columns.count)
			add_columns(&writing);
		if (!top || i - first < top || changes[i].fails_gate)
			add_change(&writing, &changes[i]);
		bool is_last = i + 1 == comparison->changes.count;
		if (!is_last && text_equal(change_key(comparison, &changes[i], EVENT_KEY),
					   change_key(comparison, &changes[i + 1], EVENT_KEY)))
			continue;
		if (writing.is_readable) {
			output_add(output, first ? TEXT("\n") : TEXT(""));
			write_event_heading(comparison, &changes[first], output);
		}
		if (writing.is_readable || is_last)
			table_write(&writing.table, format, output);
		first = i + 1;
	}
}
