#include "output/svg/timeline_tracks.h"

#include <math.h>

#include "base/escape.h"
#include "base/limits.h"

enum { FEW_LANES = 4 }; /* more are drawn lower, and get a second axis above them */
enum { AXIS_HEIGHT = 22, CAPTION_HEIGHT = 28, TRACK_CAPTION_HEIGHT = 20, GAP = 14 };

static struct placed_track measure_track(const struct history *history, size_t index)
{
	const struct tracks *tracks = &history->tracks;
	const struct track *track = track_at(tracks, index);
	const struct track_extent *extent = &tracks->extents.items[index];
	struct placed_track placed = { .index = index,
				       .segment = history_segment(history, track->segment),
				       .height = track->is_counter ? COUNTER_HEIGHT
								   : extent->rows * MARKER_HEIGHT };
	for (size_t i = 0; i < extent->count; i++) {
		placed.low = fmin(placed.low, track_entries_of(tracks, index)[i].value);
		placed.high = fmax(placed.high, track_entries_of(tracks, index)[i].value);
	}
	return placed;
}

static void place_track(struct timeline_data *timeline, size_t index, unsigned gap)
{
	struct placed_track placed = measure_track(&timeline->history, index);
	placed.top = timeline->bottom + gap;
	timeline->bottom = placed.top + placed.height;
	ARRAY_PUSH(timeline->tracks, placed);
}

static void place_lane(struct timeline_data *timeline, struct lane *lane)
{
	const struct history *history = &timeline->history;
	lane->top = timeline->bottom + CAPTION_HEIGHT;
	timeline->bottom = lane->top + timeline->lane_height;
	for (size_t i = 0; i < history->tracks.table.count; i++) {
		const struct track *track = track_at(&history->tracks, i);
		if (lane->threads == 1 && track->tid != NO_ID && track->tid == lane->thread.tid &&
		    track->segment == history->segments.items[lane->thread.segment].number &&
		    history->tracks.extents.items[i].count)
			place_track(timeline, i, 4);
	}
}

struct candidate {
	size_t index, entries;
};

static int compare_entries(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return a->entries != b->entries ? COMPARE(b->entries, a->entries)
					: COMPARE(a->index, b->index);
}

void lay_out_timeline(struct timeline_data *timeline)
{
	struct tracks *tracks = &timeline->history.tracks;
	struct page *page = &timeline->page;
	ARRAY(struct candidate) others = { 0 };
	tracks_thin(tracks, LIMIT_TIMELINE_MARKERS, LIMIT_MARKER_ROWS);
	for (size_t i = 0; i < tracks->table.count; i++)
		if (track_at(tracks, i)->tid == NO_ID && tracks->extents.items[i].count &&
		    history_segment(&timeline->history, track_at(tracks, i)->segment))
			ARRAY_PUSH(others, (struct candidate){ i, tracks->extents.items[i].count });
	ARRAY_SORT(others, compare_entries);
	if (others.count > LIMIT_TIMELINE_TRACKS)
		buffer_printf(&page->text, "The fullest %d of %zu tracks are drawn.",
			      LIMIT_TIMELINE_TRACKS, others.count);
	add_tracks_note(&page->text, tracks);
	page_put_note(page);

	size_t lanes = timeline->bars.lanes.count;
	timeline->lane_height = lanes <= 2 ? 170 : lanes <= FEW_LANES ? 120 : 72;
	timeline->upper_axis = lanes > FEW_LANES ? page->top : 0;
	timeline->bottom = page->top + (timeline->upper_axis ? AXIS_HEIGHT : 0);
	for (size_t i = 0; i < lanes; i++) {
		timeline->bottom += i ? GAP : 0;
		place_lane(timeline, &timeline->bars.lanes.items[i]);
	}
	for (size_t i = 0; i < MIN(others.count, LIMIT_TIMELINE_TRACKS); i++)
		place_track(timeline, others.items[i].index, TRACK_CAPTION_HEIGHT + GAP / 2);
	free(others.items);
}

void draw_track_caption(struct timeline_data *timeline, const struct placed_track *placed)
{
	const struct tracks *tracks = &timeline->history.tracks;
	const struct track *track = track_at(tracks, placed->index);
	struct page *page = &timeline->page;
	if (track->tid != NO_ID)
		return;
	buffer_printf(&page->body, "<text x=\"%d\" y=\"%u\"><tspan class=\"strong\">", PLOT_LEFT,
		      placed->top - 6);
	buffer_add(&page->text, string_table_text(&tracks->names, track->name));
	page_put_text(page, 100);
	buffer_add(&page->body, TEXT("</tspan>"));
	if (track->is_counter)
		buffer_printf(&page->body,
			      "<tspan class=\"quiet\" dx=\"10\">%.10g to %.10g</tspan>",
			      placed->low, placed->high);
	buffer_add(&page->body, TEXT("</text>\n"));
}

/* The N of the class mN, whatever numbers the name has; format.js does the same. */
static unsigned marker_look(struct text name)
{
	unsigned sum = 0;
	for (size_t i = 0; i < name.size; i++)
		sum += name.at[i] >= 'a' && name.at[i] <= 'z' ? (unsigned)name.at[i] : 0;
	return sum % 4;
}

static void draw_marker(struct page *page, struct text name, double x, unsigned y, double width)
{
	struct buffer printable = { 0 };
	escape_printable(&printable, name);
	buffer_printf(&page->body,
		      "<g class=\"m%u\"><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"/>",
		      marker_look(name), x, y, fmax(width - 1, 0.5), MARKER_HEIGHT - 1);
	page_put_label(page, buffer_text(&printable), x, y + 11, width);
	buffer_add(&page->body, TEXT("</g>\n"));
	buffer_release(&printable);
}

void draw_track(struct timeline_data *timeline, const struct placed_track *placed)
{
	const struct tracks *tracks = &timeline->history.tracks;
	const struct track_entry *entries = track_entries_of(tracks, placed->index);
	bool is_counter = track_at(tracks, placed->index)->is_counter;
	struct buffer *body = &timeline->page.body;
	double painted[LIMIT_MARKER_ROWS] = { 0 }; /* by row, so that no pixel is drawn twice */
	double range = placed->high > placed->low ? placed->high - placed->low : 1;
	buffer_printf(body, "<g class=\"track\" transform=\"translate(%d %u)\">%s", PLOT_LEFT,
		      placed->top, is_counter ? "<path class=\"counter\" d=\"" : "\n");
	for (size_t i = 0; i < tracks->extents.items[placed->index].count; i++) {
		const struct track_entry *entry = &entries[i];
		double edges[2];
		entry_edges(timeline, placed, entry, edges);
		double left = edges[0] * timeline->bar_width,
		       right = edges[1] * timeline->bar_width;
		if (is_counter) {
			double part =
				fmax(placed->height * ((entry->value - placed->low) / range), 1);
			buffer_printf(body, "M%.2f %uV%.1fH%.2fV%uz", left, placed->height,
				      placed->height - part, right, placed->height);
		} else if (right >= painted[entry->row]) {
			draw_marker(&timeline->page, string_table_text(&tracks->names, entry->name),
				    left, entry->row * MARKER_HEIGHT, right - left);
			painted[entry->row] = fmax(right, left + 1);
		}
	}
	buffer_add(body, is_counter ? TEXT("\"/></g>\n") : TEXT("</g>\n"));
}
