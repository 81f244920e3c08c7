#include "output/export/trace_records.h"

#include "stream/exported_trace.h"
#include "stream/fields.h"
#include "stream/frame_record.h"

/*
 * Complete events of one extent that are not yet written, each as its text from the category on. A
 * state may yet grow. Markers come innermost first, and readers take the first of them for the
 * outermost.
 */
struct held_slices {
	uint64_t begin, end;
	struct buffer tails; /* each after a NUL */
	uint64_t stack_digest;
	size_t state_size; /* of the start of a state's tail, which its pieces share */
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

/* The category is a JSON string. */
static void start_tail(struct trace_records *records, struct text category, struct text name)
{
	records->tail.size = 0;
	records->args = (struct json_writer){ &records->tail };
	json_raw(&records->args, "cat", category);
	json_string(&records->args, "name", name);
	json_open(&records->args, "args", '{');
}

static void add_text(struct trace_records *records, const char *key, struct text value)
{
	if (value.size)
		json_string(&records->args, key, value);
}

static void add_number(struct trace_records *records, const char *key, int64_t value)
{
	if (value != NO_ID)
		json_signed(&records->args, key, value);
}

static void add_fields(struct trace_records *records, const struct context *context,
		       const key_id *keys, size_t count)
{
	const struct dictionary *dictionary = dictionary_of(records);
	for (size_t i = 0; i < count; i++)
		add_text(records, key_text(dictionary, keys[i]).at,
			 field_text(dictionary, context, keys[i]));
}

static void add_thread_name(struct trace_records *records, const struct context *context)
{
	if (context->thread_name)
		add_text(records, "thread",
			 name_text(dictionary_of(records), context->thread_name));
}

static struct json_writer start_event(struct trace_records *records,
				      const struct exported_track *track, char phase, uint64_t time)
{
	struct json_writer json = trace_start_event(records->tracks->file, track, phase);
	trace_add_time(&json, "ts", time);
	return json;
}

static void end_event(struct json_writer json, struct text tail)
{
	json_raw(&json, NULL, tail);
	trace_end_event(&json);
}

static void write_complete(struct trace_records *records, const struct exported_track *track,
			   struct span span, struct text tail)
{
	struct json_writer json = start_event(records, track, 'X', span.begin);
	trace_add_time(&json, "dur", span.end - span.begin);
	end_event(json, tail);
}

static void write_held(struct trace_records *records, size_t index)
{
	struct held_slices *held = &records->held.items[index];
	while (held->tails.size) {
		struct text tails = buffer_text(&held->tails);
		const char *last = memrchr(tails.at, '\0', tails.size);
		write_complete(records, &records->tracks->tracks.items[index],
			       (struct span){ held->begin, held->end },
			       text_between(last + 1, text_end(tails)));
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
	static const key_id keys[] = { KEY_WAKER,	KEY_WAKER_TID,	 KEY_PARTIAL,
				       KEY_CULPRIT,	KEY_VIA,	 KEY_IOWAIT,
				       KEY_WAITS_ON,	KEY_QUEUE,	 KEY_INFERRED,
				       KEY_CULPRIT_TID, KEY_CULPRIT_PID, KEY_CULPRIT_PROCESS,
				       KEY_PHASE,	KEY_KIND };
	const struct dictionary *dictionary = dictionary_of(records);
	const struct context *context = context_of(dictionary, interval->context);
	start_tail(records, QUOTED(CATEGORY_STATE), field_text(dictionary, context, KEY_SCHED));
	add_thread_name(records, context);
	add_number(records, "tid", shown_tid(records, context));
	add_number(records, "cpu", context->cpu);
	add_text(records, "preempted", context->preempted ? TEXT("true") : TEXT(""));
	if (has_reason(dictionary, interval))
		add_text(records, "reason",
			 name_text(dictionary, frame_of(dictionary, interval->frames[0])->symbol));
	add_fields(records, context, keys, COUNT_OF(keys));
}

/* These may change within a state. A wait shows those of its end, and a run those of its start. */
static void add_details(struct trace_records *records, const struct context *context)
{
	static const key_id of_waits[] = { KEY_SERVER, KEY_SERVER_PID, KEY_OWNER, KEY_OWNER_TID },
			    of_runs[] = { KEY_CORE, KEY_KHZ };
	if (context->off_cpu)
		add_fields(records, context, of_waits, COUNT_OF(of_waits));
	else
		add_fields(records, context, of_runs, COUNT_OF(of_runs));
}

/* Pieces that only a marker or such a detail parts are one slice. Its markers cut it again. */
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
	size_t size = records->tail.size;
	bool continues = held->tails.size && held->end == interval->time &&
			 (held->stack_digest != digest || !interval->count ||
			  !stack_is_implied(dictionary, interval)) &&
			 held->state_size == size &&
			 !memcmp(held->tails.bytes + 1, records->tail.bytes, size);
	held->stack_digest = digest;
	held->state_size = size;
	add_details(records, context);
	if (!continues) {
		write_held(records, index);
		hold_tail(records, held, interval);
		track_list_name_process(records->tracks, context);
		return;
	}
	held->end = checked_add(held->end, interval->weight);
	if (context->off_cpu && records->tail.size > size) {
		held->tails.size = 1;
		buffer_add(&held->tails, buffer_text(&records->tail));
	}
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
	track_list_name_process(records->tracks, context);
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
	char id[NUMBER_MAX_SIZE];
	struct json_writer json = start_event(records, process, phase, time);
	json_open(&json, "id2", '{');
	json_string(&json, "local",
		    text_between(id, put_hex(put_text(id, TEXT("0x")), records->async_ids)));
	json_close(&json, '}');
	end_event(json, buffer_text(&records->tail));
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
	add_number(records, "tid",
		   keeps_ids || context->tid == NO_ID ? context->tid : shown_tid(records, context));
	add_fields(records, context, keys, COUNT_OF(keys));
	if (marker->self < marker->weight)
		add_number(records, "inner", (int64_t)(marker->weight - marker->self));
	records->async_ids++;
	write_async_event(records, process, marker->weight ? 'b' : 'n', marker->time);
	start_tail(records, QUOTED(CATEGORY_MARKER), name);
	if (marker->weight)
		write_async_event(records, process, 'e', checked_add(marker->time, marker->weight));
}

/* The slice is named after the thread that submitted it, since its track is the queue. */
static void add_job(struct trace_records *records, const struct sample *job, struct text queue)
{
	const struct dictionary *dictionary = dictionary_of(records);
	static const key_id keys[] = { KEY_TRACK, KEY_DRIVER, KEY_PARTIAL };
	const struct context *context = context_of(dictionary, job->context);
	bool keeps_ids = records->tracks->view->segment.number == 1;
	start_tail(records, QUOTED(CATEGORY_JOB),
		   context->thread_name ? name_text(dictionary, context->thread_name) : queue);
	add_thread_name(records, context);
	add_number(records, "tid",
		   keeps_ids || context->tid == NO_ID ? context->tid : shown_tid(records, context));
	add_number(records, "pid",
		   keeps_ids || context->pid == NO_ID
			   ? context->pid
			   : track_list_process(records->tracks, key_of(context, 0), context));
	json_number(&records->args, "queued", job->queued);
	add_fields(records, context, keys, COUNT_OF(keys));
	struct exported_track track = track_list_queue(records->tracks, queue);
	write_complete(records, &track,
		       (struct span){ job->time, checked_add(job->time, job->weight) },
		       buffer_text(&records->tail));
}

void trace_records_add_timed(struct trace_records *records, const struct sample *record)
{
	const struct dictionary *dictionary = dictionary_of(records);
	const struct context *context = context_of(dictionary, record->context);
	struct text name = name_text(dictionary, frame_of(dictionary, record->frames[0])->symbol);
	struct text track = field_text(dictionary, context, KEY_TRACK);
	if (context->kind == KIND_JOB) {
		add_job(records, record, track.size ? track : name);
		return;
	}
	start_tail(records, QUOTED(CATEGORY_MARKER), name);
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
	json_key(&records->args, track.size && !text_equal(track, name) ? track : TEXT("value"));
	json_real(&records->args, NULL, record->value);
	end_event(start_event(records, &process, 'C', record->time), buffer_text(&records->tail));
}

static void write_picture(struct trace_records *records, const struct exported_track *process,
			  char phase, uint64_t time, struct text name)
{
	start_tail(records, QUOTED(CATEGORY_PICTURE), name);
	write_async_event(records, process, phase, time);
}

static void describe_frame(struct trace_records *records, const struct frame_facts *frame,
			   struct text name)
{
	start_tail(records, QUOTED(CATEGORY_PICTURE), name);
	json_number(&records->args, "number", frame->number);
	add_number(records, "vsync_id", frame->vsync_id);
	if (frame->verdict != VERDICT_OPEN)
		add_text(records, "verdict", nth_word(FRAME_VERDICT_NAMES, frame->verdict));
	add_text(records, "jank", frame->jank);
	if (frame->deadline != NO_TIME)
		trace_add_time(&records->args, "deadline", frame->deadline);
	if (frame->gpu_time != NO_TIME)
		json_number(&records->args, "gpu_time", frame->gpu_time);
}

/*
 * Frames may overlap, so they are asynchronous. Viewers put those of one name on one track, so the
 * outermost slice is named after the surface. A verdict and the phases lie inside it.
 */
void trace_records_add_frame(struct trace_records *records, struct text record)
{
	struct frame_facts frame;
	if (!parse_frame_record(&records->tracks->view->segment, record, &frame))
		return;
	struct exported_track process = { 0 };
	process.tid = process.pid = track_list_process(
		records->tracks, (struct track_key){ frame.pid, NO_ID }, &EMPTY_CONTEXT);
	struct buffer title = { 0 };
	buffer_printf(&title, "frames: %.*s", TEXT_ARG(frame.surface));
	struct text verdict = nth_word(FRAME_VERDICT_NAMES, frame.verdict);
	records->async_ids++;
	describe_frame(records, &frame, buffer_text(&title));
	write_async_event(records, &process, 'b', frame.span.begin);
	if (frame.verdict != VERDICT_OPEN)
		write_picture(records, &process, 'b', frame.span.begin, verdict);
	for (size_t i = 0; i < frame.phase_count && frame.phase_count > 1; i++) {
		struct text name = nth_word(PHASE_NAMES, frame.phases[i].kind);
		write_picture(records, &process, 'b', frame.phases[i].span.begin, name);
		write_picture(records, &process, 'e', frame.phases[i].span.end, name);
	}
	if (frame.verdict != VERDICT_OPEN)
		write_picture(records, &process, 'e', frame.span.end, verdict);
	write_picture(records, &process, 'e', frame.span.end, buffer_text(&title));
	buffer_release(&title);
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
	struct json_writer json =
		start_event(records, &(struct exported_track){ 0 }, 'M', segment->span.begin);
	trace_add_time(&json, "dur", segment->span.end - segment->span.begin);
	json_string(&json, "name", TEXT(SPAN_METADATA));
	json_open(&json, "args", '{');
	trace_end_event(&json);
}

void trace_records_release(struct trace_records *records)
{
	free(records->held.items);
	buffer_release(&records->tail);
}
