#include "output/export/track.h"

enum { EVENT_MAX_FIXED_SIZE = 64 + 3 * NUMBER_MAX_SIZE };

static void finish_at(struct buffer *out, const char *end)
{
	out->size = (size_t)(end - out->bytes);
}

struct buffer *trace_start_event(struct exported_file *file, const struct exported_track *track,
				 char phase)
{
	output_written(file->output);
	struct buffer *out = &file->output->buffer;
	char *at = buffer_reserve(out, EVENT_MAX_FIXED_SIZE);
	at = stpcpy(at, file->has_events ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	*at++ = phase;
	at = put_signed(stpcpy(at, "\",\"pid\":"), track->pid);
	finish_at(out, put_signed(stpcpy(at, ",\"tid\":"), track->tid));
	file->has_events = true;
	return out;
}

static char *put_microseconds(char *at, uint64_t nanoseconds)
{
	char *point = put_decimal(at, nanoseconds / 1000);
	at = put_decimal(point, 1000 + nanoseconds % 1000);
	*point = '.';
	return at;
}

void trace_add_time(struct buffer *out, const char *member, uint64_t nanoseconds)
{
	char *at = buffer_reserve(out, EVENT_MAX_FIXED_SIZE);
	finish_at(out, put_microseconds(stpcpy(at, member), nanoseconds));
}

static struct buffer *start_slice_event(struct exported_file *file,
					const struct exported_track *track, char phase,
					uint32_t name, uint64_t time)
{
	struct buffer *out = trace_start_event(file, track, phase);
	char *at = buffer_reserve(out, EVENT_MAX_FIXED_SIZE);
	at = put_microseconds(stpcpy(at, ",\"ts\":"), time);
	at = stpcpy(stpcpy(at, ",\"cat\":\""), track->category);
	finish_at(out, stpcpy(at, "\",\"name\":"));
	buffer_add(out, string_table_text(&file->names, name));
	return out;
}

static void end_slices(struct exported_file *file, struct exported_track *track, size_t keep)
{
	while (track->open.count > keep) {
		const struct open_slice *slice = &track->open.items[--track->open.count];
		struct buffer *out = start_slice_event(file, track, 'E', slice->name, track->end);
		char *at = stpcpy(buffer_reserve(out, EVENT_MAX_FIXED_SIZE),
				  ",\"args\":{\"samples\":");
		at = put_decimal(at, track->samples - slice->samples_before);
		at = put_decimal(stpcpy(at, ",\"weight\":"), track->weight - slice->weight_before);
		at = put_decimal(stpcpy(at, ",\"self\":"), slice->self_weight);
		finish_at(out, stpcpy(at, "}}"));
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
		buffer_add_byte(
			start_slice_event(file, track, 'B', slice.name, MAX(begin, track->end)),
			'}');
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
