#include "output/svg/timeline_data.h"

#include "base/escape.h"
#include "output/svg/brief_name.h"

void add_lane_name(struct timeline_data *timeline, const struct lane *lane)
{
	if (lane->threads > 1)
		buffer_printf(&timeline->page.text, "%zu other threads", lane->threads);
	else
		buffer_add(&timeline->page.text,
			   string_table_text(&timeline->history.names, lane->thread.name));
}

/* [[style, weight, …], [function, weight, …]] */
static void add_bar_data(struct timeline_data *timeline, const struct bar *bar,
			 struct string_table *functions)
{
	struct buffer *data = &timeline->page.data;
	unsigned written = 0;
	buffer_add(data, TEXT("[["));
	for (unsigned state = 0; state < STATE_COUNT; state++)
		for (unsigned colour = 0; colour < COLOUR_COUNT; colour++)
			if (bar->weight[style_of(colour, state)])
				buffer_printf(data, "%s%u,%" PRIu64, written++ ? "," : "",
					      style_of(colour, state),
					      bar->weight[style_of(colour, state)]);
	buffer_add(data, TEXT("],["));
	for (size_t i = 0; i < BAR_FUNCTIONS && bar->functions[i].weight; i++) {
		struct text name =
			string_table_text(&timeline->history.names, bar->functions[i].name);
		buffer_printf(data, "%s%u,%" PRIu64, i ? "," : "",
			      string_table_intern(functions, name), bar->functions[i].weight);
	}
	buffer_add(data, TEXT("]]"));
}

static void add_lanes_data(struct timeline_data *timeline)
{
	struct page *page = &timeline->page;
	struct string_table functions = { 0 };
	for (size_t i = 0; i < timeline->bars.lanes.count; i++) {
		const struct lane *lane = &timeline->bars.lanes.items[i];
		buffer_printf(&page->data,
			      "%s\n{\"top\":%u,\"threads\":%zu,\"scale\":%.17g,\"name\":",
			      i ? "," : ",\"lanes\":[", lane->top, lane->threads, lane->scale);
		add_lane_name(timeline, lane);
		escape_json(&page->data, buffer_text(&page->text));
		page->text.size = 0;
		for (size_t bar = 0; bar < timeline->bars.count; bar++) {
			buffer_add(&page->data, bar ? TEXT(",") : TEXT(",\"bars\":["));
			add_bar_data(timeline, &lane->bars[bar], &functions);
		}
		buffer_add(&page->data, TEXT("]}"));
	}
	for (size_t i = 0; i < functions.strings.count; i++) {
		buffer_add(&page->data, i ? TEXT(",") : TEXT("],\n\"functions\":["));
		add_brief_name(&page->text, functions.strings.items[i]);
		escape_json(&page->data, buffer_text(&page->text));
		page->text.size = 0;
	}
	buffer_add(&page->data, TEXT("],\n\"fullFunctions\":"));
	add_json_strings(&page->data, &functions);
	string_table_release(&functions);
}

void entry_edges(const struct timeline_data *timeline, const struct placed_track *track,
		 const struct track_entry *entry, double edges[2])
{
	for (unsigned i = 0; i < 2; i++)
		edges[i] = history_position(&timeline->history, track->segment,
					    entry->begin + i * entry->length) /
			   (double)timeline->bars.step;
}

static void add_track_data(struct timeline_data *timeline, const struct placed_track *placed,
			   struct string_table *markers)
{
	const struct tracks *tracks = &timeline->history.tracks;
	const struct track *track = track_at(tracks, placed->index);
	const struct track_entry *entries = track_entries_of(tracks, placed->index);
	struct buffer *data = &timeline->page.data;
	buffer_add(data, TEXT("\n{\"name\":"));
	escape_json(data, string_table_text(&tracks->names, track->name));
	buffer_printf(data, ",\"top\":%u,\"height\":%u,\"low\":%.15g,\"high\":%.15g,%s:[",
		      placed->top, placed->height, placed->low, placed->high,
		      track->is_counter ? "\"markers\":[],\"values\""
					: "\"values\":[],\"markers\"");
	for (size_t i = 0; i < tracks->extents.items[placed->index].count; i++) {
		double edges[2];
		entry_edges(timeline, placed, &entries[i], edges);
		buffer_printf(data, "%s[%.4f,%.4f,", i ? "," : "", edges[0], edges[1]);
		if (track->is_counter)
			buffer_printf(data, "%.15g]", entries[i].value);
		else
			buffer_printf(
				data, "%u,%u,%" PRIu64 "]", entries[i].row,
				string_table_intern(markers, string_table_text(&tracks->names,
									       entries[i].name)),
				entries[i].length);
	}
	buffer_add(data, TEXT("]}"));
}

void add_timeline_data(struct timeline_data *timeline)
{
	struct buffer *data = &timeline->page.data;
	struct string_table markers = { 0 };
	buffer_printf(data, ",\"left\":%d,\"top\":%u,\"bottom\":%u,\"axes\":[%u", PLOT_LEFT,
		      timeline->page.top, timeline->bottom, timeline->bottom);
	if (timeline->upper_axis)
		buffer_printf(data, ",%u", timeline->upper_axis);
	buffer_printf(data,
		      "],\"laneHeight\":%u,\"markerHeight\":%d,\"isSliced\":%s,\"size\":%" PRIu64
		      ",\"step\":%" PRIu64 ",\"budget\":%" PRIu64,
		      timeline->lane_height, MARKER_HEIGHT,
		      timeline->history.is_sliced ? "true" : "false", timeline->history.size,
		      timeline->bars.step, timeline->budget);
	add_lanes_data(timeline);
	buffer_add(data, TEXT(",\n\"tracks\":["));
	for (size_t i = 0; i < timeline->tracks.count; i++) {
		buffer_add(data, i ? TEXT(",") : TEXT(""));
		add_track_data(timeline, &timeline->tracks.items[i], &markers);
	}
	buffer_add(data, TEXT("],\n\"markers\":"));
	add_json_strings(data, &markers);
	string_table_release(&markers);
}
