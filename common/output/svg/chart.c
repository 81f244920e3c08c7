#include "output/svg/chart.h"

#include <math.h>

#include "stream/short_name.h"

struct chart chart_create(const struct axis *axis)
{
	struct chart chart = { axis };
	chart_name(&chart, TEXT(""));
	return chart;
}

void chart_release(struct chart *chart)
{
	for (size_t i = 0; i < chart->rows.count; i++) {
		free(chart->rows.items[i].items.items);
		free(chart->rows.items[i].levels.items);
	}
	free(chart->rows.items);
	free(chart->boxes.items);
	free(chart->terms.items);
	free(chart->is_function.items);
	string_table_release(&chart->names);
	buffer_release(&chart->text);
}

uint32_t chart_name(struct chart *chart, struct text name)
{
	uint32_t id = string_table_intern(&chart->names, name);
	ARRAY_EXTEND(chart->is_function, (size_t)id + 1);
	return id;
}

uint32_t chart_function(struct chart *chart, struct text name)
{
	uint32_t id = chart_name(chart, name);
	chart->is_function.items[id] = true;
	return id;
}

uint32_t chart_take_text(struct chart *chart)
{
	uint32_t id = chart_name(chart, buffer_text(&chart->text));
	chart->text.size = 0;
	return id;
}

struct chart_row *chart_add_row(struct chart *chart, enum chart_kind kind, unsigned height)
{
	ARRAY_PUSH(chart->rows, (struct chart_row){ kind, .height = height, .tid = NO_ID });
	return &chart->rows.items[chart->rows.count - 1];
}

static struct chart_item *last_item(struct chart *chart)
{
	struct chart_row *row = &chart->rows.items[chart->rows.count - 1];
	return &row->items.items[row->items.count - 1];
}

struct chart_item *chart_add_item(struct chart *chart, struct span span)
{
	struct chart_row *row = &chart->rows.items[chart->rows.count - 1];
	ARRAY_PUSH(row->items, (struct chart_item){ span, .first_box = chart->boxes.count,
						    .first_term = chart->terms.count });
	return last_item(chart);
}

void chart_add_box(struct chart *chart, struct chart_box box)
{
	ARRAY_PUSH(chart->boxes, box);
	last_item(chart)->box_count++;
}

void chart_add_term(struct chart *chart, uint32_t name)
{
	ARRAY_PUSH(chart->terms, name);
	last_item(chart)->term_count++;
}

/* In tenths of a pixel. */
static void write_pixels(struct json_writer *json, const char *key, double pixels)
{
	json_signed(json, key, (int64_t)round(10 * pixels));
}

static void write_box(const struct chart_box *box, struct json_writer *json)
{
	json_open(json, NULL, '[');
	json_number(json, NULL, box->name);
	if (fabs(box->value) < 1e18 && box->value == floor(box->value))
		json_signed(json, NULL, (int64_t)box->value);
	else
		json_real(json, NULL, box->value);
	if (box->look) {
		json_number(json, NULL, box->look);
		write_pixels(json, NULL, box->top);
		write_pixels(json, NULL, box->height);
	}
	json_close(json, ']');
}

static void write_item(const struct chart *chart, const struct chart_row *row,
		       const struct chart_item *item, struct json_writer *json)
{
	json_open(json, NULL, '[');
	json_number(json, NULL, item->span.begin);
	json_number(json, NULL, item->span.end - item->span.begin);
	json_open(json, NULL, '[');
	for (size_t i = 0; i < item->box_count; i++)
		write_box(&chart->boxes.items[item->first_box + i], json);
	json_close(json, ']');
	if (item->peak || item->term_count || row->kind == CHART_FRAMES) {
		json_open(json, NULL, '{');
		if (item->peak)
			json_number(json, "peak", item->peak);
		if (row->kind == CHART_FRAMES) {
			json_number(json, "frame", item->frame);
			json_number(json, "number", item->number);
		} else {
			json_open(json, "terms", '[');
			for (size_t i = 0; i < item->term_count; i++)
				json_number(json, NULL, chart->terms.items[item->first_term + i]);
			json_close(json, ']');
		}
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_name(const struct chart *chart, struct json_writer *json, const char *key,
		       uint32_t name)
{
	json_string(json, key, string_table_text(&chart->names, name));
}

static void write_level(const struct chart *chart, const struct chart_level *level,
			struct json_writer *json)
{
	json_open(json, NULL, '{');
	json_number(json, "begin", level->span.begin);
	json_number(json, "end", level->span.end);
	json_signed(json, "y", (int64_t)round(level->y));
	write_name(chart, json, "look", level->look);
	write_name(chart, json, "label", level->label);
	json_close(json, '}');
}

static void write_row(const struct chart *chart, const struct chart_row *row,
		      struct json_writer *json)
{
	json_gap(json, "\n");
	json_open(json, NULL, '{');
	json_string(json, "kind", nth_word(CHART_KIND_NAMES, row->kind));
	write_name(chart, json, "title", row->title);
	write_name(chart, json, "note", row->note);
	json_number(json, "height", row->height);
	json_number(json, "segment", row->segment);
	json_bool(json, "isGpu", row->is_gpu);
	if (row->tid != NO_ID)
		json_signed(json, "tid", row->tid);
	json_open(json, "levels", '[');
	for (size_t i = 0; i < row->levels.count; i++)
		write_level(chart, &row->levels.items[i], json);
	json_close(json, ']');
	json_open(json, "items", '[');
	for (size_t i = 0; i < row->items.count; i++)
		write_item(chart, row, &row->items.items[i], json);
	json_close(json, ']');
	json_close(json, '}');
}

void chart_write(const struct chart *chart, struct json_writer *json, const char *key)
{
	struct buffer brief = { 0 };
	json_open(json, key, '{');
	axis_write(chart->axis, json, "axis");
	json_open(json, "rows", '[');
	for (size_t i = 0; i < chart->rows.count; i++)
		write_row(chart, &chart->rows.items[i], json);
	json_close(json, ']');
	json_gap(json, "\n");
	json_open(json, "names", '[');
	for (uint32_t i = 0; i < chart->names.strings.count; i++) {
		struct text name = string_table_text(&chart->names, i);
		brief.size = 0;
		if (chart->is_function.items[i])
			add_brief_name(&brief, name);
		write_name_pair(json, name, brief.size ? buffer_text(&brief) : name);
	}
	json_close(json, ']');
	json_close(json, '}');
	buffer_release(&brief);
}
