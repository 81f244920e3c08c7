#include "base/escape.h"
#include "base/quantity.h"
#include "base/utf8.h"
#include "output/listing/print.h"

/* Shared by the files that print listings for people. */

#define STYLE_BOLD "\033[1m"
#define STYLE_FAINT "\033[2m"
#define STYLE_RED "\033[1;31m"
#define STYLE_GREEN "\033[32m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_END "\033[0m"

static void add_count(struct buffer *out, uint64_t count, const char *noun)
{
	add_grouped(out, count);
	buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

/* "602 hits (150.5 ms)"; the weight is left out where it only repeats the count. */
static void add_tally(struct buffer *out, const struct event_hits *event, struct tally tally)
{
	add_count(out, tally.samples, "hit");
	if (event_is_clock(event->name)) {
		buffer_add(out, TEXT(" ("));
		add_duration(out, (double)tally.weight);
		buffer_add_byte(out, ')');
	} else if (event->total.weight != event->total.samples) {
		buffer_add(out, TEXT(" (weight "));
		add_grouped(out, tally.weight);
		buffer_add_byte(out, ')');
	}
}

static void add_share(struct buffer *out, const struct event_hits *event, struct tally tally)
{
	add_tally(out, event, tally);
	buffer_printf(out, ", %.2f %% of ", percent_of(tally, event->total));
	escape_printable(out, event->name);
	buffer_add_byte(out, '\n');
}

static void add_bold(struct output *output, struct text text)
{
	bool colour = output_has_colour(output);
	buffer_printf(&output->buffer, "%s", colour ? STYLE_BOLD : "");
	escape_printable(&output->buffer, text);
	buffer_printf(&output->buffer, "%s", colour ? STYLE_END : "");
}

void print_event_heading(struct output *output, const struct event_hits *event, bool is_first)
{
	if (!is_first)
		output_add(output, TEXT("\n"));
	add_bold(output, event->name);
	output_add(output, TEXT(": "));
	add_tally(&output->buffer, event, event->total);
	output_add(output, TEXT("\n"));
}

static void add_shader_place(struct buffer *out, const struct carried_shader *shader)
{
	buffer_printf(out, "VMID %" PRIu64 ", ", shader->vmid);
	if (!shader->size) {
		buffer_add(out, TEXT("outside every known shader"));
		return;
	}
	buffer_printf(out, "address 0x%" PRIx64 ", ", shader->start);
	add_count(out, shader->size, "byte");
	buffer_add(out, TEXT(", stage "));
	escape_printable(out, shader->stage);
	if (shader->stage_is_guessed)
		buffer_add(out, TEXT(" (guessed)"));
}

static void print_function_heading(struct output *output, const struct function_listing *listing)
{
	struct buffer *out = &output->buffer;
	const struct hot_function *function = listing->group->function;
	const struct carried_shader *shader = function_shader(listing->table, function);
	buffer_add_byte(out, '\n');
	add_bold(output, function->name);
	buffer_add(out, TEXT("\n  "));
	if (shader && shader->is_described)
		add_shader_place(out, shader);
	else
		escape_printable(out, function->file);
	if (function->kind == FUNCTION_BOUNDED) {
		buffer_printf(out, ", address 0x%" PRIx64 ", ", function->start);
		add_count(out, function->size, "byte");
	} else if (function->kind == FUNCTION_PAGE) {
		buffer_add(out, TEXT(", code of unknown bounds"));
	} else if (function->kind == FUNCTION_SAMPLED && !listing->of_source) {
		buffer_add(out, TEXT(", only the instructions that were sampled"));
	}
	buffer_add(out, TEXT("\n  "));
	add_share(out, listing->event, listing->group->total);
}

void print_event_remainder(struct output *output, const struct event_hits *event, size_t listed)
{
	struct buffer *out = &output->buffer;
	struct tally beyond_top = { 0 }, unmatched = event->total;
	for (size_t i = 0; i < event->functions.count; i++) {
		struct tally total = event->functions.items[i].total;
		unmatched.samples -= total.samples;
		unmatched.weight -= total.weight;
		if (i >= listed)
			tally_add(&beyond_top, total);
	}
	bool some_unmatched = unmatched.samples || unmatched.weight;
	if (listed < event->functions.count || some_unmatched)
		buffer_add_byte(out, '\n');
	if (listed < event->functions.count) {
		add_count(out, event->functions.count - listed, "more function");
		buffer_add(out, TEXT(" (see --top): "));
		add_share(out, event, beyond_top);
	}
	if (some_unmatched) {
		buffer_add(out, TEXT("not matching the pattern: "));
		add_share(out, event, unmatched);
	}
	output_written(output);
}

/* A longer encoding or instruction pushes the rest of its own row along. */
enum { BAR_COLUMNS = 5, MAX_ENCODING_COLUMNS = 26, MAX_TEXT_COLUMNS = 44, PERCENT_COLUMNS = 7 };

struct listing_page {
	struct output *output;
	const struct function_listing *listing;
	bool has_colour;
	size_t columns; /* or 0 */
	size_t hits_width, place_width, encoding_width, text_width;
	size_t at; /* the column reached */
	const struct listing_row *last_noted;
	struct buffer cell, printable;
};

static size_t width_of_cell(struct listing_page *page)
{
	size_t width = utf8_width(buffer_text(&page->cell));
	page->cell.size = 0;
	return width;
}

static void add_place(struct listing_page *page, const struct listing_row *row)
{
	const struct hot_function *function = page->listing->group->function;
	uint64_t offset = row->address - function->start;
	if (row->line)
		buffer_printf(&page->cell, "%u", row->line);
	else if (function->kind == FUNCTION_SHADER && row->address && offset < function->size)
		buffer_printf(&page->cell, "+0x%" PRIx64, offset);
	else if (row->address)
		buffer_printf(&page->cell, "%" PRIx64, row->address);
}

static const char *place_title(const struct listing_page *page)
{
	return page->listing->of_source ? "line" : "address";
}

static void measure(struct listing_page *page)
{
	const struct listing_rows *rows = page->listing->rows;
	add_grouped(&page->cell, page->listing->group->total.samples);
	size_t total_width = width_of_cell(page);
	page->hits_width = MAX(total_width, strlen("hits"));
	page->place_width = strlen(place_title(page));
	page->encoding_width = strlen("encoding");
	page->text_width = strlen("instruction");
	for (size_t i = 0; i < rows->rows.count; i++) {
		const struct listing_row *row = &rows->rows.items[i];
		add_place(page, row);
		size_t place_width = width_of_cell(page);
		page->place_width = MAX(page->place_width, place_width);
		if (row->encoding.size <= MAX_ENCODING_COLUMNS)
			page->encoding_width = MAX(page->encoding_width, row->encoding.size);
		if (row->kind == ROW_CODE && row->text.size <= MAX_TEXT_COLUMNS)
			page->text_width = MAX(page->text_width, row->text.size);
	}
}

/* Prints the cell, and empties it. It starts at `column`, or else a space after the last. */
static void put_at(struct listing_page *page, size_t column, const char *style)
{
	struct buffer *out = &page->output->buffer;
	page->printable.size = 0;
	escape_printable(&page->printable, buffer_text(&page->cell));
	page->cell.size = 0;
	if (!page->printable.size)
		return;
	size_t blanks = column > page->at ? column - page->at : 1;
	style = page->has_colour ? style : "";
	buffer_printf(out, "%*s%s%.*s%s", (int)blanks, "", style,
		      TEXT_ARG(buffer_text(&page->printable)), *style ? STYLE_END : "");
	page->at += blanks + utf8_width(buffer_text(&page->printable));
}

static void put_ending_at(struct listing_page *page, size_t column, const char *style)
{
	size_t width = utf8_width(buffer_text(&page->cell));
	put_at(page, column - MIN(column, width), style);
}

static void end_line(struct listing_page *page)
{
	output_add(page->output, TEXT("\n"));
	page->at = 0;
}

struct listing_layout {
	size_t hits_end, percent_end, bar, place_end, mark, encoding, text, note;
};

static struct listing_layout lay_out(const struct listing_page *page)
{
	struct listing_layout at = { .hits_end = 2 + page->hits_width };
	at.percent_end = at.hits_end + 2 + PERCENT_COLUMNS;
	at.bar = at.percent_end + 1;
	at.place_end = at.bar + BAR_COLUMNS + 1 + page->place_width;
	at.mark = at.place_end + 1;
	at.encoding = at.mark + 2;
	at.text = page->listing->of_source ? at.place_end + 2
					   : at.encoding + page->encoding_width + 2;
	at.note = at.text + page->text_width + 2;
	return at;
}

static void put_titles(struct listing_page *page, const struct listing_layout *at)
{
	buffer_add(&page->cell, TEXT("hits"));
	put_ending_at(page, at->hits_end, STYLE_FAINT);
	buffer_add(&page->cell, TEXT("percent"));
	put_ending_at(page, at->percent_end, STYLE_FAINT);
	buffer_add(&page->cell, text_of(place_title(page)));
	put_ending_at(page, at->place_end, STYLE_FAINT);
	if (!page->listing->of_source) {
		buffer_add(&page->cell, TEXT("encoding"));
		put_at(page, at->encoding, STYLE_FAINT);
	}
	buffer_add(&page->cell, page->listing->of_source ? TEXT("source") : TEXT("instruction"));
	put_at(page, at->text, STYLE_FAINT);
	end_line(page);
}

static const char *heat_style(struct tally part, struct tally whole)
{
	static const char *const by_tenths[] = { "", STYLE_GREEN, STYLE_YELLOW, STYLE_RED };
	uint128 tenths = whole.weight ? (uint128)part.weight * 10 / whole.weight : 0;
	return by_tenths[MIN(tenths, COUNT_OF(by_tenths) - 1)];
}

static void add_bar(struct buffer *out, double percent)
{
	static const char *const partial[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	unsigned eighths = (unsigned)(percent / 100 * BAR_COLUMNS * 8 + 0.5);
	for (; eighths >= 8; eighths -= 8)
		buffer_add(out, TEXT("█"));
	buffer_add(out, text_of(partial[eighths]));
}

static void put_hits(struct listing_page *page, const struct listing_layout *at, struct tally tally,
		     const char *style)
{
	if (!tally.samples && !tally.weight)
		return;
	double percent = percent_of(tally, page->listing->group->total);
	add_grouped(&page->cell, tally.samples);
	put_ending_at(page, at->hits_end, style);
	buffer_printf(&page->cell, "%.2f", percent);
	put_ending_at(page, at->percent_end, style);
	add_bar(&page->cell, percent);
	put_at(page, at->bar, style);
}

/* The source line, where it changes. It is cut to the terminal; nothing else is. */
static void put_note(struct listing_page *page, const struct listing_layout *at,
		     const struct listing_row *row)
{
	const struct listing_row *last = page->last_noted;
	page->last_noted = row;
	if (last && text_equal(last->source, row->source) &&
	    text_equal(last->inlined, row->inlined))
		return;
	escape_printable(&page->cell, row->source);
	size_t source_width = utf8_width(buffer_text(&page->cell));
	if (row->inlined.size) {
		buffer_add(&page->cell, row->source.size ? TEXT(" in ") : TEXT("in "));
		escape_printable(&page->cell, row->inlined);
	}
	size_t column = MAX(at->note, page->at + 2);
	size_t room = page->columns ? page->columns - MIN(column, page->columns) : SIZE_MAX;
	if (room < source_width) {
		page->cell.size = 0;
	} else if (utf8_width(buffer_text(&page->cell)) > room) {
		bool has_room_for_name = room > source_width + strlen(" in ...");
		page->cell.size = utf8_head(buffer_text(&page->cell),
					    has_room_for_name ? room - 1 : source_width)
					  .size;
		buffer_add(&page->cell, has_room_for_name ? TEXT("…") : TEXT(""));
	}
	put_at(page, column, STYLE_FAINT);
}

static void put_code(struct listing_page *page, const struct listing_layout *at,
		     const struct listing_row *row)
{
	const char *style = heat_style(row->tally, page->listing->group->total);
	put_hits(page, at, row->tally, style);
	add_place(page, row);
	put_ending_at(page, at->place_end, *style ? style : STYLE_FAINT);
	buffer_add(&page->cell, row->is_target ? TEXT(">") : TEXT(""));
	put_at(page, at->mark, STYLE_FAINT);
	buffer_add(&page->cell, row->encoding);
	put_at(page, at->encoding, STYLE_FAINT);
	buffer_printf(&page->cell, "%s", row->kind == ROW_NO_CODE ? "no code: " : "");
	buffer_add(&page->cell, row->text);
	put_at(page, at->text, style);
	if (!page->listing->of_source)
		put_note(page, at, row);
}

static void put_gap(struct listing_page *page, const struct listing_layout *at,
		    const struct listing_row *row)
{
	buffer_add(&page->cell, TEXT("⋮"));
	put_ending_at(page, at->place_end, STYLE_FAINT);
	if (row->skipped) {
		add_grouped(&page->cell, row->skipped);
		buffer_printf(&page->cell, " %s%s without hits",
			      page->listing->of_source ? "line" : "instruction",
			      row->skipped == 1 ? "" : "s");
	} else if (page->listing->group->function->kind == FUNCTION_SHADER) {
		buffer_add(&page->cell, TEXT("not listed by umr"));
	}
	put_at(page, at->text, STYLE_FAINT);
	page->last_noted = NULL;
}

static void put_row(struct listing_page *page, const struct listing_layout *at,
		    const struct listing_row *row)
{
	if (row->kind == ROW_GAP) {
		put_gap(page, at, row);
	} else if (row->kind == ROW_FILE) {
		buffer_add(&page->cell, row->text);
		put_at(page, at->place_end - page->place_width, STYLE_BOLD);
	} else {
		put_code(page, at, row);
	}
	end_line(page);
}

/* A shader's addresses are worth seeing even without its code; a missing library's are not. */
static bool has_only_a_reason(const struct function_listing *listing)
{
	enum function_kind kind = listing->group->function->kind;
	for (size_t i = 0; i < listing->rows->rows.count; i++) {
		const struct listing_row *row = &listing->rows->rows.items[i];
		if (row->kind != ROW_NO_CODE ||
		    (row->address && (kind == FUNCTION_SHADER || kind == FUNCTION_SAMPLED)))
			return false;
	}
	return listing->rows->rows.count;
}

void print_listing(struct output *output, const struct function_listing *listing)
{
	print_function_heading(output, listing);
	struct listing_page page = {
		.output = output,
		.listing = listing,
		.has_colour = output_has_colour(output),
		.columns = output_columns(output),
	};
	const struct listing_row *rows = listing->rows->rows.items;
	if (has_only_a_reason(listing)) {
		buffer_printf(&page.cell, "no code: %.*s", TEXT_ARG(rows->text));
		put_at(&page, 2, "");
		end_line(&page);
	} else {
		measure(&page);
		struct listing_layout at = lay_out(&page);
		end_line(&page);
		put_titles(&page, &at);
		for (size_t i = 0; i < listing->rows->rows.count; i++)
			put_row(&page, &at, &rows[i]);
	}
	buffer_release(&page.cell);
	buffer_release(&page.printable);
}
