/* The legend in words, and as data. */
#include "base/quantity.h"
#include "output/svg/legend.h"
#include "output/svg/names.h"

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

static void write_members(const struct legend *legend, struct json_writer *json)
{
	json_gap(json, "\n");
	json_open(json, "members", '[');
	json_raw(json, NULL, TEXT("[\"\",0,0]"));
	for (size_t i = 0; i < legend->members.count; i++) {
		class_id class = legend->members.items[i];
		json_open(json, NULL, '[');
		json_string(json, NULL, string_table_text(&legend->names, class));
		json_number(json, NULL, legend->classes.items[class].colour);
		json_number(json, NULL, sum_of_states(legend->classes.items[class].weight));
		json_close(json, ']');
	}
	json_close(json, ']');
}

void legend_write(const struct legend *legend, struct json_writer *json)
{
	struct buffer name = { 0 };
	uint64_t style_weights[STYLE_COUNT];
	json_string(json, "event", text_of(legend->event));
	json_bool(json, "isClock", legend->is_clock);
	json_number(json, "total", legend->total);
	json_open(json, "classes", '[');
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++) {
		name.size = 0;
		legend_add_name(legend, &name, colour);
		json_string(json, NULL, buffer_text(&name));
		for (unsigned state = 0; state < STATE_COUNT; state++)
			style_weights[style_of(colour, state)] =
				legend->entries[colour].weight[state];
	}
	json_close(json, ']');
	json_open(json, "styleWeights", '[');
	for (unsigned style = 0; style < STYLE_COUNT; style++)
		json_number(json, NULL, style_weights[style]);
	json_close(json, ']');
	write_members(legend, json);
	buffer_release(&name);
}
