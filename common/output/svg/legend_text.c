/* The legend in words, and as data. */
#include "base/escape.h"
#include "base/quantity.h"
#include "output/svg/legend.h"

void add_picture_duration(struct buffer *out, double nanoseconds)
{
	add_duration(out, nanoseconds);
	if (text_ends_with(buffer_text(out), "us")) {
		out->size -= 2;
		buffer_add(out, TEXT("µs"));
	}
}

void legend_add_name(const struct legend *legend, struct buffer *out, unsigned colour)
{
	const struct legend_entry *entry = &legend->entries[colour];
	if (entry->classes == 1)
		buffer_add(out, entry->name);
	else if (entry->classes)
		buffer_printf(out, "%zu %s", entry->classes,
			      colour == COLOUR_CROWD ? "more" : "defaults");
}

void legend_add_weight(const struct legend *legend, struct buffer *out, uint64_t weight)
{
	if (weight && event_is_clock(text_of(legend->event)))
		add_picture_duration(out, (double)weight);
	else
		add_grouped(out, weight);
}

static void add_states(const struct legend *legend, struct buffer *out, const uint64_t *weight,
		       const char *const *words)
{
	if (!legend->weight[OFF_CPU]) {
		legend_add_weight(legend, out, sum_of_states(weight));
		return;
	}
	for (unsigned state = 0; state < STATE_COUNT; state++) {
		if (state == STATE_UNKNOWN && !weight[state])
			break;
		buffer_add(out, state ? TEXT(", ") : TEXT(""));
		legend_add_weight(legend, out, weight[state]);
		buffer_add(out, text_of(words[state]));
	}
}

void legend_add_states(const struct legend *legend, struct buffer *out, const uint64_t *weight)
{
	add_states(legend, out, weight, (const char *[]){ " on CPU", " off CPU", " unknown" });
}

void legend_add_summary(const struct legend *legend, struct buffer *out)
{
	add_grouped(out, legend->samples);
	buffer_printf(out, " sample%s of %s: ", legend->samples == 1 ? "" : "s", legend->event);
	if (legend->members.count)
		add_states(
			legend, out, legend->weight,
			(const char *[]){ " on CPU", " off CPU (hatched)", " unknown (dotted)" });
	else
		legend_add_states(legend, out, legend->weight);
	buffer_add_byte(out, '.');
}

static void add_members(const struct legend *legend, struct buffer *json)
{
	const class_id *members = legend->members.items;
	buffer_add(json, TEXT(",\n\"members\":[\"\""));
	for (size_t i = 0; i < legend->members.count; i++) {
		buffer_add_byte(json, ',');
		escape_json(json, string_table_text(&legend->names, members[i]));
	}
	buffer_add(json, TEXT("],\"memberWeights\":[0"));
	for (size_t i = 0; i < legend->members.count; i++)
		buffer_printf(json, ",%" PRIu64,
			      sum_of_states(legend->classes.items[members[i]].weight));
	buffer_add(json, TEXT("],\"memberColours\":[0"));
	for (size_t i = 0; i < legend->members.count; i++)
		buffer_printf(json, ",%u", legend->classes.items[members[i]].colour);
	buffer_add_byte(json, ']');
}

void legend_add_data(const struct legend *legend, struct buffer *json)
{
	struct buffer name = { 0 };
	uint64_t style_weights[STYLE_COUNT];
	buffer_add(json, TEXT("\"event\":"));
	escape_json(json, text_of(legend->event));
	buffer_printf(json, ",\"isClock\":%s,\"total\":%" PRIu64 ",\"classes\":",
		      event_is_clock(text_of(legend->event)) ? "true" : "false", legend->total);
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++) {
		buffer_add_byte(json, colour ? ',' : '[');
		name.size = 0;
		legend_add_name(legend, &name, colour);
		escape_json(json, buffer_text(&name));
		for (unsigned state = 0; state < STATE_COUNT; state++)
			style_weights[style_of(colour, state)] =
				legend->entries[colour].weight[state];
	}
	for (unsigned style = 0; style < STYLE_COUNT; style++)
		buffer_printf(json, "%s%" PRIu64, style ? "," : "],\"styleWeights\":[",
			      style_weights[style]);
	buffer_add_byte(json, ']');
	add_members(legend, json);
	buffer_release(&name);
}
