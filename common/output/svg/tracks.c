#include "output/svg/tracks.h"

#include <math.h>

#include "base/quantity.h"
#include "output/svg/names.h"
#include "stream/fields.h"

enum { MOST_HELD = 1 << 19 }; /* of each kind; then half go */

static int compare_lengths(const void *left, const void *right)
{
	const struct track_entry *a = left, *b = right;
	if (a->length != b->length)
		return COMPARE(b->length, a->length);
	return a->begin != b->begin ? COMPARE(a->begin, b->begin) : COMPARE(a->row, b->row);
}

/* A marker comes before those inside it. Of two that are as long, the outer ended later. */
static int compare_places(const void *left, const void *right)
{
	const struct track_entry *a = left, *b = right;
	if (a->track != b->track || a->begin != b->begin)
		return a->track != b->track ? COMPARE(a->track, b->track)
					    : COMPARE(a->begin, b->begin);
	return a->length != b->length ? COMPARE(b->length, a->length) : COMPARE(b->row, a->row);
}

static void drop_markers(struct tracks *tracks, size_t most)
{
	if (tracks->markers.count <= most)
		return;
	ARRAY_SORT(tracks->markers, compare_lengths);
	tracks->longest_dropped = MAX(tracks->longest_dropped, tracks->markers.items[most].length);
	tracks->dropped_markers += tracks->markers.count - most;
	tracks->markers.count = most;
}

/* Neighbours become their mean over time. Each round allows merged values twice as long. */
static void merge_values(struct tracks *tracks, size_t most)
{
	ARRAY_SORT(tracks->values, compare_places);
	struct track_entry *values = tracks->values.items;
	for (uint64_t longest = 1; tracks->values.count > most && longest; longest *= 2) {
		size_t kept = 1;
		for (size_t i = 1; i < tracks->values.count; i++) {
			struct track_entry *last = &values[kept - 1], next = values[i];
			uint64_t length = next.begin + next.length - last->begin;
			if (next.track != last->track || length > longest) {
				values[kept++] = next;
				continue;
			}
			double share = (double)next.length /
				       fmax((double)last->length + (double)next.length, 1);
			last->value = last->value * (1 - share) + next.value * share;
			last->length = length;
			tracks->merged_values++;
		}
		tracks->values.count = kept;
	}
}

static uint32_t intern_track(struct tracks *tracks, const struct stream_view *view,
			     const struct context *context, struct text name)
{
	const struct dictionary *dictionary = view->dictionary;
	name_id own_track = fields_find(dictionary, context->fields, KEY_TRACK);
	bool is_counter = context->kind == KIND_COUNTER;
	bool is_job = context->kind == KIND_JOB;
	bool nests = !own_track && context->kind == KIND_MARKER && context->tid != NO_ID;
	struct buffer *title = &tracks->scratch;
	title->size = 0;
	buffer_add(title, is_job ? TEXT("GPU queue ") : TEXT(""));
	if (!nests)
		buffer_add(title,
			   is_counter || !own_track ? name : name_text(dictionary, own_track));
	if (is_counter && own_track && !text_equal(name, name_text(dictionary, own_track)))
		buffer_printf(title, ", %s", name_text(dictionary, own_track).at);
	if (!nests && !is_job && context->pid != NO_ID)
		buffer_printf(title, " (pid %" PRId64 ")", context->pid);
	struct track track = { nests ? context->tid : NO_ID, is_job || nests ? NO_ID : context->pid,
			       (uint32_t)view->segment.number - 1,
			       string_table_intern(&tracks->names, buffer_text(title)),
			       context->kind };
	return tuple_table_intern(&tracks->table, &track, sizeof(track));
}

void tracks_add(struct tracks *tracks, const struct stream_view *view, const struct sample *timed)
{
	const struct dictionary *dictionary = view->dictionary;
	const struct context *context = context_of(dictionary, timed->context);
	struct text name = name_text(dictionary, frame_of(dictionary, timed->frames[0])->symbol);
	if (timed->time == NO_TIME || (context->kind == KIND_COUNTER && !isfinite(timed->value)))
		return;
	struct track_entry entry = { timed->time, timed->weight, .pid = context->pid,
				     .track = intern_track(tracks, view, context, name) };
	if (context->kind == KIND_COUNTER) {
		entry.value = timed->value;
		ARRAY_PUSH(tracks->values, entry);
		if (tracks->values.count >= MOST_HELD + tracks->table.count)
			merge_values(tracks, MOST_HELD / 2 + tracks->table.count);
		return;
	}
	if (context->kind == KIND_JOB) {
		entry.value = (double)timed->queued;
		tracks->scratch.size = 0;
		add_thread_name(&tracks->scratch, dictionary, context);
		name = buffer_text(&tracks->scratch);
	}
	entry.name = string_table_intern(&tracks->names, name);
	entry.row = (uint32_t)(tracks->markers.count + tracks->dropped_markers); /* for now */
	ARRAY_PUSH(tracks->markers, entry);
	if (tracks->markers.count == MOST_HELD)
		drop_markers(tracks, MOST_HELD / 2);
}

/* Each gets the first row that is free, which on a thread is its depth. */
static void assign_rows(struct tracks *tracks, unsigned rows)
{
	uint64_t *ends = allocate(rows, sizeof(*ends));
	size_t kept = 0;
	ARRAY_SORT(tracks->markers, compare_places);
	for (size_t i = 0; i < tracks->markers.count; i++) {
		struct track_entry marker = tracks->markers.items[i];
		struct track_extent *extent = &tracks->extents.items[marker.track];
		for (marker.row = 0; marker.row < extent->rows && ends[marker.row] > marker.begin;)
			marker.row++;
		if (marker.row == rows) {
			tracks->deep_markers++;
			continue;
		}
		ends[marker.row] = marker.begin + marker.length;
		extent->rows = MAX(extent->rows, marker.row + 1);
		if (!extent->count++)
			extent->first = kept;
		tracks->markers.items[kept++] = marker;
	}
	tracks->markers.count = kept;
	free(ends);
}

void tracks_thin(struct tracks *tracks, size_t most, unsigned rows)
{
	ARRAY_EXTEND(tracks->extents, tracks->table.count);
	drop_markers(tracks, most);
	assign_rows(tracks, rows);
	merge_values(tracks, most);
	for (size_t i = 0; i < tracks->values.count; i++) {
		struct track_extent *extent = &tracks->extents.items[tracks->values.items[i].track];
		if (!extent->count++)
			extent->first = i;
	}
}

void tracks_release(struct tracks *tracks)
{
	tuple_table_release(&tracks->table);
	free(tracks->extents.items);
	free(tracks->markers.items);
	free(tracks->values.items);
	string_table_release(&tracks->names);
	buffer_release(&tracks->scratch);
}

static void add_count(struct buffer *out, const char *what, uint64_t count)
{
	if (!count)
		return;
	buffer_printf(out, "%s%s: ", out->size ? " " : "", what);
	add_grouped(out, count);
	buffer_add_byte(out, '.');
}

void add_tracks_note(struct buffer *out, const struct tracks *tracks)
{
	if (tracks->dropped_markers) {
		buffer_printf(out, "%sMarkers of up to ", out->size ? " " : "");
		add_picture_duration(out, (double)tracks->longest_dropped);
	}
	add_count(out, "left out", tracks->dropped_markers);
	add_count(out, "Markers below the last row", tracks->deep_markers);
	add_count(out, "Counter values averaged with a neighbour", tracks->merged_values);
}
