#include "output/export/trace_records.h"

#include "base/escape.h"
#include "stream/exported_trace.h"
#include "stream/fields.h"
#include "stream/frame_record.h"

/*
 * Complete events of one extent that are not yet written, each as its text from the name on. A
 * state may yet grow. Markers come innermost first, and readers take the first of them for the
 * outermost.
 */
struct held_slices {
	uint64_t begin, end;
	struct buffer tails; /* each after a NUL */
	uint64_t stack_digest;
};

static const struct dictionary *dictionary_of(const struct trace_records *records)
{
	return records->tracks->view->dictionary;
}

static struct text field_text(const struct dictionary *dictionary, const struct context *context,
			      key_id key)
{
	name_id value = fields_find(dictionary, context->fields, key);
	return value ? name_text(dictionary, value) : TEXT("");
}

static void start_tail(struct buffer *tail, const char *category, struct text name)
{
	tail->size = 0;
	buffer_add(tail, TEXT(",\"cat\":\""));
	buffer_add(tail, text_of(category));
	buffer_add(tail, TEXT("\",\"name\":"));
	escape_json(tail, name);
	buffer_add(tail, TEXT(",\"args\":{"));
}

static void start_argument(struct buffer *tail, struct text key)
{
	if (tail->bytes[tail->size - 1] != '{')
		buffer_add_byte(tail, ',');
	escape_json(tail, key);
	buffer_add_byte(tail, ':');
}

static void add_text(struct buffer *tail, struct text key, struct text value)
{
	if (!value.size)
		return;
	start_argument(tail, key);
	escape_json(tail, value);
}

static void add_number(struct buffer *tail, struct text key, int64_t value)
{
	char digits[NUMBER_MAX_SIZE];
	if (value == NO_ID)
		return;
	start_argument(tail, key);
	buffer_add(tail, text_between(digits, put_signed(digits, value)));
}

static void add_fields(struct trace_records *records, const struct context *context,
		       const key_id *keys, size_t count)
{
	const struct dictionary *dictionary = dictionary_of(records);
	for (size_t i = 0; i < count; i++)
		add_text(&records->tail, key_text(dictionary, keys[i]),
			 field_text(dictionary, context, keys[i]));
}

static void add_thread_name(struct trace_records *records, const struct context *context)
{
	if (context->thread_name)
		add_text(&records->tail, TEXT("thread"),
			 name_text(dictionary_of(records), context->thread_name));
}

static struct buffer *start_event(struct trace_records *records, const struct exported_track *track,
				  char phase, uint64_t time)
{
	struct buffer *out = trace_start_event(records->tracks->file, track, phase);
	trace_add_time(out, ",\"ts\":", time);
	return out;
}

static void end_event(struct buffer *out, struct text tail)
{
	buffer_add(out, tail);
	buffer_add(out, TEXT("}}"));
}

static void write_held(struct trace_records *records, size_t index)
{
	struct held_slices *held = &records->held.items[index];
	const struct exported_track *track = &records->tracks->tracks.items[index];
	while (held->tails.size) {
		struct text tails = buffer_text(&held->tails);
		const char *last = memrchr(tails.at, '\0', tails.size);
		struct buffer *out = start_event(records, track, 'X', held->begin);
		trace_add_time(out, ",\"dur\":", held->end - held->begin);
		end_event(out, text_between(last + 1, text_end(tails)));
		held->tails.size = (size_t)(last - tails.at);
	}
}

static void hold_tail(struct trace_records *records, struct held_slices *held,
		      const struct sample *sample)
{
	held->begin = sample->time;
	held->end = checked_add(sample->time, sample->weight);
	buffer_add_byte(&held->tails, '\0');
	buffer_add(&held->tails, buffer_text(&records->tail));
}

static struct track_key key_of(const struct context *context, uint32_t content)
{
	return (struct track_key){ .pid = context->pid, .tid = context->tid, .content = content };
}

static uint32_t find_track(struct trace_records *records, const struct context *context,
			   uint32_t content)
{
	uint32_t index = track_list_find(records->tracks, key_of(context, content), context);
	ARRAY_EXTEND(records->held, (size_t)index + 1);
	return index;
}

/* The id of the track that has the thread's markers. */
static int64_t shown_tid(struct trace_records *records, const struct context *context)
{
	uint32_t index = find_track(records, context, TRACK_OF_MARKERS);
	return records->tracks->tracks.items[index].tid;
}

/* The kernel function in which the thread blocked, as a trace gives it: with no address. */
static bool has_reason(const struct dictionary *dictionary, const struct sample *interval)
{
	const struct frame *leaf = frame_of(dictionary, interval->frames[0]);
	return context_of(dictionary, interval->context)->off_cpu && !leaf->address &&
	       frame_is_kernel(dictionary, leaf);
}

bool stack_is_implied(const struct dictionary *dictionary, const struct sample *interval)
{
	for (uint32_t i = has_reason(dictionary, interval); i < interval->depth; i++) {
		const struct frame *frame = frame_of(dictionary, interval->frames[i]);
		if (frame->file && !frame_is_marker(dictionary, frame))
			return false;
	}
	return true;
}

static void describe_state(struct trace_records *records, const struct sample *interval)
{
	static const key_id keys[] = { KEY_WAKER, KEY_WAKER_TID, KEY_PARTIAL, KEY_CULPRIT,
				       KEY_VIA };
	const struct dictionary *dictionary = dictionary_of(records);
	const struct context *context = context_of(dictionary, interval->context);
	struct buffer *tail = &records->tail;
	start_tail(tail, CATEGORY_STATE, field_text(dictionary, context, KEY_SCHED));
	add_thread_name(records, context);
	add_number(tail, TEXT("tid"), shown_tid(records, context));
	add_number(tail, TEXT("cpu"), context->cpu);
	add_text(tail, TEXT("preempted"), context->preempted ? TEXT("true") : TEXT(""));
	if (has_reason(dictionary, interval))
		add_text(tail, TEXT("reason"),
			 name_text(dictionary, frame_of(dictionary, interval->frames[0])->symbol));
	add_fields(records, context, keys, COUNT_OF(keys));
}

/* Pieces that only a marker parts are one slice, which that marker cuts again when it is read. */
void trace_records_add_interval(struct trace_records *records, const struct sample *interval)
{
	const struct dictionary *dictionary = dictionary_of(records);
	const struct context *context = context_of(dictionary, interval->context);
	struct text marker = field_text(dictionary, context, KEY_MARKER);
	if (!interval->weight || (context->state_unknown && marker.size &&
				  !fields_find(dictionary, context->fields, KEY_PARTIAL)))
		return;
	describe_state(records, interval);
	uint32_t index = find_track(records, context, TRACK_OF_STATES);
	struct held_slices *held = &records->held.items[index];
	uint64_t digest = hash_bytes(marker.at, marker.size) + interval->depth;
	bool continues =
		held->tails.size && held->end == interval->time &&
		(held->stack_digest != digest || !stack_is_implied(dictionary, interval)) &&
		text_equal(text_after(buffer_text(&held->tails), 1), buffer_text(&records->tail));
	held->stack_digest = digest;
	if (continues) {
		held->end = checked_add(held->end, interval->weight);
		return;
	}
	write_held(records, index);
	hold_tail(records, held, interval);
}

static void add_thread_marker(struct trace_records *records, const struct sample *marker,
			      const struct context *context)
{
	static const key_id keys[] = { KEY_PARTIAL };
	if (!track_list_has(records->tracks, key_of(context, TRACK_OF_STATES)))
		add_thread_name(records, context);
	add_fields(records, context, keys, COUNT_OF(keys));
	uint32_t index = find_track(records, context, TRACK_OF_MARKERS);
	struct held_slices *held = &records->held.items[index];
	if (!marker->weight) {
		const struct exported_track *track = &records->tracks->tracks.items[index];
		end_event(start_event(records, track, 'i', marker->time),
			  buffer_text(&records->tail));
		return;
	}
	if (held->begin != marker->time || held->end - held->begin != marker->weight)
		write_held(records, index);
	hold_tail(records, held, marker);
}

static void write_async_event(struct trace_records *records, const struct exported_track *process,
			      char phase, uint64_t time)
{
	struct buffer *out = start_event(records, process, phase, time);
	buffer_printf(out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", records->async_ids);
	end_event(out, buffer_text(&records->tail));
}

static void add_async_marker(struct trace_records *records, const struct sample *marker,
			     const struct exported_track *process, struct text name)
{
	key_id keys[TIMELINE_FIELDS + 2] = { KEY_TRACK, [TIMELINE_FIELDS + 1] = KEY_PARTIAL };
	for (size_t i = 0; i < TIMELINE_FIELDS; i++)
		keys[i + 1] = timeline_key(records->tracks->view->dictionary, i);
	const struct context *context = context_of(dictionary_of(records), marker->context);
	bool keeps_ids = records->tracks->view->segment.number == 1;
	add_thread_name(records, context);
	add_number(&records->tail, TEXT("tid"),
		   keeps_ids || context->tid == NO_ID ? context->tid : shown_tid(records, context));
	add_fields(records, context, keys, COUNT_OF(keys));
	if (marker->self < marker->weight)
		add_number(&records->tail, TEXT("inner"), (int64_t)(marker->weight - marker->self));
	records->async_ids++;
	write_async_event(records, process, marker->weight ? 'b' : 'n', marker->time);
	start_tail(&records->tail, CATEGORY_MARKER, name);
	if (marker->weight)
		write_async_event(records, process, 'e', checked_add(marker->time, marker->weight));
}

void trace_records_add_timed(struct trace_records *records, const struct sample *record)
{
	const struct dictionary *dictionary = dictionary_of(records);
	const struct context *context = context_of(dictionary, record->context);
	struct text name = name_text(dictionary, frame_of(dictionary, record->frames[0])->symbol);
	struct text track = field_text(dictionary, context, KEY_TRACK);
	start_tail(&records->tail, CATEGORY_MARKER, name);
	if (context->kind == KIND_MARKER && !track.size) {
		add_thread_marker(records, record, context);
		return;
	}
	struct exported_track process = { 0 };
	process.tid = process.pid =
		track_list_process(records->tracks, key_of(context, 0), context);
	if (context->kind == KIND_MARKER) {
		add_async_marker(records, record, &process, name);
		return;
	}
	char digits[NUMBER_MAX_SIZE];
	start_argument(&records->tail,
		       track.size && !text_equal(track, name) ? track : TEXT("value"));
	buffer_add(&records->tail, text_between(digits, put_double(digits, record->value)));
	end_event(start_event(records, &process, 'C', record->time), buffer_text(&records->tail));
}

void trace_records_end_segment(struct trace_records *records)
{
	for (size_t i = 0; i < records->held.count; i++) {
		write_held(records, i);
		buffer_release(&records->held.items[i].tails);
	}
	records->held.count = 0;
	const struct segment *segment = &records->tracks->view->segment;
	if (!segment->is_traced || !(segment->has_span || segment->has_times))
		return;
	struct buffer *out =
		start_event(records, &(struct exported_track){ 0 }, 'M', segment->span.begin);
	trace_add_time(out, ",\"dur\":", segment->span.end - segment->span.begin);
	buffer_add(out, TEXT(",\"name\":\"" SPAN_METADATA "\",\"args\":{}}"));
}

void trace_records_release(struct trace_records *records)
{
	free(records->held.items);
	buffer_release(&records->tail);
}
