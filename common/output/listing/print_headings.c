#include "output/listing/print_headings.h"
#include "base/escape.h"
#include "base/quantity.h"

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

void print_function_heading(struct output *output, const struct function_listing *listing)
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
