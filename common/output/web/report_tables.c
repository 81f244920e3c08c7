#include "output/web/report_tables.h"

#include "base/escape.h"
#include "output/svg/page.h"

static void add_tid(struct buffer *json, const char *name, int64_t tid)
{
	if (tid == NO_ID)
		buffer_printf(json, ",\"%s\":null", name);
	else
		buffer_printf(json, ",\"%s\":%" PRId64, name, tid);
}

static void add_text(struct buffer *json, const char *name, const struct string_table *texts,
		     uint32_t text)
{
	buffer_printf(json, ",\"%s\":", name);
	escape_json(json, string_table_text(texts, text));
}

static void add_lanes(struct buffer *json, const struct journal *journal)
{
	for (size_t i = 0; i < journal->lanes.count; i++) {
		const struct lane_key *lane = lane_at(journal, i);
		buffer_printf(json, "%s{\"segment\":%u", i ? "," : "", lane->segment);
		add_tid(json, "tid", lane->tid);
		add_tid(json, "waiterTid", lane->waiter_tid);
		add_text(json, "name", &journal->texts, journal->lane_names.items[i].name);
		add_text(json, "waiter", &journal->texts, journal->lane_names.items[i].waiter);
		buffer_add_byte(json, '}');
	}
}

static void add_situations(struct buffer *json, const struct journal *journal,
			   const struct legend *legend)
{
	for (size_t i = 0; i < journal->situations.count; i++) {
		const struct situation *situation = situation_at(journal, i);
		buffer_printf(
			json, "%s{\"lane\":%u,\"style\":%u,\"member\":%u,\"lasts\":%s",
			i ? "," : "", situation->lane,
			style_of(legend->classes.items[situation->class].colour, situation->state),
			legend_member(legend, situation->class),
			situation->lasts && !journal->lacks_times ? "true" : "false");
		add_text(json, "sched", &journal->texts, situation->sched);
		add_text(json, "waker", &journal->texts, situation->waker);
		add_text(json, "via", &journal->texts, situation->via);
		add_tid(json, "wakerTid", situation->waker_tid);
		buffer_add_byte(json, '}');
	}
}

static void add_track(struct buffer *json, const struct journal *journal,
		      const struct tracks *tracks, size_t index, struct string_table *names)
{
	const struct track *track = track_at(tracks, index);
	size_t segment = (size_t)track->segment - 1;
	buffer_printf(json, "{\"segment\":%zu", segment);
	add_tid(json, "tid", track->tid);
	add_text(json, "name", &tracks->names, track->name);
	buffer_add(json, track->is_counter ? TEXT(",\"markers\":[],\"values\":[")
					   : TEXT(",\"values\":[],\"markers\":["));
	for (size_t i = 0; i < tracks->extents.items[index].count; i++) {
		const struct track_entry *entry = &track_entries_of(tracks, index)[i];
		buffer_printf(json, "%s[%" PRIu64 ",%" PRIu64 ",", i ? "," : "",
			      journal_time(journal, segment, entry->begin), entry->length);
		if (track->is_counter)
			buffer_printf(json, "%.15g]", entry->value);
		else
			buffer_printf(json, "%u,%u]", entry->row,
				      string_table_intern(names, string_table_text(&tracks->names,
										   entry->name)));
	}
	buffer_add(json, TEXT("]}"));
}

void add_report_tables(struct buffer *json, const struct journal *journal,
		       const struct legend *legend, const struct frame_list *frames,
		       const struct tracks *tracks)
{
	struct string_table markers = { 0 };
	buffer_add(json, TEXT("{\"lanes\":["));
	add_lanes(json, journal);
	buffer_add(json, TEXT("],\"situations\":["));
	add_situations(json, journal, legend);
	buffer_add(json, TEXT("],\"hitches\":"));
	add_hitches_json(frames, json);
	buffer_add(json, TEXT(",\"tracks\":["));
	for (size_t i = 0; i < tracks->table.count; i++) {
		buffer_add(json, i ? TEXT(",") : TEXT(""));
		add_track(json, journal, tracks, i, &markers);
	}
	buffer_add(json, TEXT("],\"markers\":"));
	add_json_strings(json, &markers);
	buffer_add_byte(json, '}');
	string_table_release(&markers);
}
