#include "output/table/frames/summary_page.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "base/utf8.h"
#include "output/table/terminal_table.h"
#include "stream/short_name.h"

enum {
	DEFAULT_TOP = 12,
	REFRESH = 16000000,
	CUT_CAUSE =
		32, /* the width that a few long causes may be cut to, where that avoids stacking */
	GAP = 2,
	WIDEST_PADDING = 48, /* of a cause, where the width is not known */
	NARROWEST_CAUSE = 18,
	NARROWEST_SENTENCE = 44, /* else it goes below its cause */
	FRAMES_WIDTH = sizeof("frames") - 1,
};

struct page {
	struct output *output;
	size_t width; /* 0 when it is not known */
	struct buffer text, cell;
};

struct widths {
	size_t lost, kind, cause;
	bool is_stacked;
};

static struct text printable(struct buffer *into, struct text text)
{
	into->size = 0;
	escape_printable(into, text);
	return buffer_text(into);
}

/* The longest start of the text that fits and ends before a space, or else as much as fits. */
static struct text first_line(struct text text, size_t room)
{
	size_t size = utf8_head(text, room).size;
	if (size == text.size)
		return text;
	while (size && text.at[size] != ' ')
		size--;
	return size ? (struct text){ text.at, size } : utf8_head(text, MAX(room, 2));
}

/* The output is at column `indent` already. */
static void write_wrapped(struct page *page, struct text raw, size_t indent)
{
	struct text text = printable(&page->cell, raw);
	while (text.size) {
		struct text line =
			page->width > indent ? first_line(text, page->width - indent) : text;
		text = text_trim_start(text_after(text, line.size));
		output_printf(page->output, "%.*s\n%*s", TEXT_ARG(line),
			      text.size ? (int)indent : 0, "");
	}
}

static struct text lost_text(struct page *page, const struct cause_group *group)
{
	page->text.size = 0;
	if (group->lost)
		add_brief_time(&page->text, group->lost);
	else
		buffer_add_byte(&page->text, '-');
	return buffer_text(&page->text);
}

static struct widths measure(struct page *page, const struct cause_group *groups, size_t count)
{
	struct widths widths = { strlen("lost"), strlen("kind"), strlen("cause") };
	for (size_t i = 0; i < count; i++) {
		widths.lost = MAX(widths.lost, lost_text(page, &groups[i]).size);
		widths.kind = MAX(widths.kind, utf8_width(printable(&page->cell, groups[i].kind)));
		widths.cause =
			MAX(widths.cause, utf8_width(printable(&page->cell, groups[i].cause)));
	}
	size_t before = FRAMES_WIDTH + widths.lost + widths.kind + 3 * GAP;
	size_t long_causes = 0;
	for (size_t i = 0; i < count; i++)
		long_causes += groups[i].cause.size > CUT_CAUSE;
	if (long_causes * 4 <= count &&
	    page->width >= before + CUT_CAUSE + GAP + NARROWEST_SENTENCE)
		widths.cause = before + widths.cause + GAP + NARROWEST_SENTENCE > page->width
				       ? CUT_CAUSE
				       : widths.cause;
	widths.is_stacked =
		page->width && (before + widths.cause + GAP + NARROWEST_SENTENCE > page->width);
	if (widths.is_stacked)
		widths.cause = MAX(page->width - MIN(page->width, before), NARROWEST_CAUSE);
	if (!page->width)
		widths.cause = MIN(widths.cause, WIDEST_PADDING);
	return widths;
}

static void add_padded(struct output *output, struct text text, size_t width)
{
	output_printf(output, "%.*s%*s", TEXT_ARG(text),
		      (int)(width + GAP - MIN(width, utf8_width(text))), "");
}

static void write_titles(struct page *page, struct widths widths, bool has_launches)
{
	bool has_colour = output_has_colour(page->output);
	output_printf(page->output, "\n%s%s  %*s  ", has_colour ? "\033[4m" : "",
		      has_launches ? "starts" : "frames", (int)widths.lost,
		      has_launches ? "time" : "lost");
	add_padded(page->output, TEXT("kind"), widths.kind);
	if (widths.is_stacked)
		output_add(page->output, TEXT("cause, and "));
	else
		add_padded(page->output, TEXT("cause"), widths.cause);
	output_printf(page->output, "what happened%s\n", has_colour ? "\033[0m" : "");
}

static void write_group(struct page *page, const struct cause_group *group, struct widths widths)
{
	struct output *output = page->output;
	size_t indent = FRAMES_WIDTH + widths.lost + 2 * GAP;
	struct text lost = lost_text(page, group);
	output_printf(output, "%*zu  %*.*s  ", FRAMES_WIDTH, group->rows.count, (int)widths.lost,
		      TEXT_ARG(lost));
	add_padded(output, printable(&page->cell, group->kind), widths.kind);
	page->text.size = 0;
	add_fitted_name(&page->text, printable(&page->cell, group->cause),
			page->width ? widths.cause : SIZE_MAX);
	if (widths.is_stacked) {
		indent += GAP;
		output_printf(output, "%.*s\n%*s", TEXT_ARG(buffer_text(&page->text)), (int)indent,
			      "");
	} else {
		indent += widths.kind + widths.cause + 2 * GAP;
		add_padded(output, buffer_text(&page->text), widths.cause);
	}
	page->text.size = 0;
	buffer_add(&page->text, group->sentence);
	if (group->which.size)
		buffer_printf(&page->text, " [%.*s]", TEXT_ARG(group->which));
	write_wrapped(page, buffer_text(&page->text), indent);
}

/* A cause that lost under a fiftieth of the time, and under a refresh, is only counted. */
static size_t count_notable(const struct process_summary *process)
{
	size_t count = process->groups.count;
	while (count > 1 &&
	       process->groups.items[count - 1].lost < MIN(process->lost / 50, REFRESH))
		count--;
	return MIN(count + 1 == process->groups.count ? count + 1 : count, DEFAULT_TOP);
}

static void write_groups(struct page *page, const struct process_summary *process, uint64_t top)
{
	const struct cause_group *groups = process->groups.items;
	size_t shown = top ? MIN(process->groups.count, top) : count_notable(process);
	struct widths widths = measure(page, groups, shown);
	struct cause_group rest = { 0 };
	write_titles(page, widths, process->has_launches);
	for (size_t i = 0; i < process->groups.count; i++) {
		if (i < shown) {
			write_group(page, &groups[i], widths);
			continue;
		}
		rest.lost += groups[i].lost;
	}
	if (shown == process->groups.count)
		return;
	struct text lost = lost_text(page, &rest);
	output_printf(page->output, "%*s  %*.*s  in %zu more cause%s; --top shows more\n",
		      FRAMES_WIDTH, "", (int)widths.lost, TEXT_ARG(lost),
		      process->groups.count - shown, process->groups.count - shown == 1 ? "" : "s");
}

static void write_process(struct page *page, const struct process_summary *process, uint64_t top)
{
	if (process->groups.count)
		write_groups(page, process, top);
	output_add(page->output, process->remarks.count ? TEXT("\n") : TEXT(""));
	for (size_t i = 0; i < process->remarks.count; i++)
		write_wrapped(page, process->remarks.items[i], 0);
}

/* Among several processes, one without slow frames gets only its headline. */
void write_summary_page(const struct frames_summary *summary, uint64_t top, struct output *output)
{
	struct page page = { output, output_columns(output) };
	for (size_t i = 0; i < summary->processes.count; i++) {
		const struct process_summary *process = &summary->processes.items[i];
		if (i && (i == 1 || process[-1].groups.count))
			output_add(output, TEXT("\n"));
		write_heading(output, printable(&page.cell, process->headline));
		if (!i || process->groups.count)
			write_process(&page, process, top);
	}
	if (summary->missing.count) {
		output_add(output, TEXT("\n"));
		write_heading(output, TEXT("What the recording lacks"));
	}
	for (size_t i = 0; i < summary->missing.count; i++) {
		output_add(output, TEXT("- "));
		write_wrapped(&page, summary->missing.items[i], GAP);
	}
	buffer_release(&page.text);
	buffer_release(&page.cell);
}
