#include "output/export/track.h"

ALWAYS_INLINE struct json_writer start_slice_event(struct exported_file *file,
						   const struct exported_track *track, char phase,
						   uint32_t name, uint64_t time)
{
	struct json_writer json = trace_start_event(file, track, phase);
	trace_add_time(&json, "ts", time);
	json_raw(&json, "cat", track->category);
	json_raw(&json, "name", string_table_text(&file->names, name));
	return json;
}

static void end_slices(struct exported_file *file, struct exported_track *track, size_t keep)
{
	while (track->open.count > keep) {
		const struct open_slice *slice = &track->open.items[--track->open.count];
		struct json_writer json =
			start_slice_event(file, track, 'E', slice->name, track->end);
		json_open(&json, "args", '{');
		json_number(&json, "samples", track->samples - slice->samples_before);
		json_number(&json, "weight", track->weight - slice->weight_before);
		json_number(&json, "self", slice->self_weight);
		trace_end_event(&json);
	}
}

/* Shows the stack from `begin`, or from the end of the last sample if that is later. */
static void show(struct exported_file *file, struct exported_track *track, const word_list *names,
		 const struct sample *sample, uint64_t begin)
{
	size_t shared = 0;
	while (begin <= track->end && shared < MIN(track->open.count, names->count) &&
	       track->open.items[shared].name == names->items[shared])
		shared++;
	end_slices(file, track, shared);
	for (size_t i = shared; i < names->count; i++) {
		struct open_slice slice = { names->items[i], track->weight, track->samples, 0 };
		struct json_writer json =
			start_slice_event(file, track, 'B', slice.name, MAX(begin, track->end));
		json_close(&json, '}');
		ARRAY_PUSH(track->open, slice);
	}
	track->weight = checked_add(track->weight, sample->weight);
	track->samples = checked_add(track->samples, sample->count);
	track->open.items[track->open.count - 1].self_weight += sample->weight;
}

void track_add_run(struct exported_file *file, struct exported_track *track, const word_list *names,
		   const struct sample *sample, uint64_t period)
{
	/* Timers jitter, so a gap of up to half a period is no sign that the thread stopped. */
	uint64_t reach = checked_add(period, period / 2);
	bool follows = track->open.count && sample->time - track->end <= reach;
	show(file, track, names, sample,
	     follows ? track->end : sample->time - MIN(period, sample->time));
	track->end = sample->time;
	track->reach = reach;
}

void track_add_wait(struct exported_file *file, struct exported_track *track,
		    const word_list *names, const struct sample *sample)
{
	if (sample->time > track->end && sample->time - track->end <= track->reach)
		track->end = sample->time;
	show(file, track, names, sample, sample->time);
	track->end = checked_add(sample->time, sample->weight);
	track->reach = 0;
}

void track_finish(struct exported_file *file, struct exported_track *track)
{
	end_slices(file, track, 0);
	free(track->open.items);
}
