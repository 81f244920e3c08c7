/* Moments flow from the reader through ordering.h and waits.h to destination.h. */
#include "input/sink/sink.h"

#include "input/sink/ordering.h"
#include "input/sink/waits.h"
#include "os/progress.h"
#include "stream/chain/driver.h"
#include "stream/closing.h"
#include "stream/record.h"
#include "stream/timed.h"

enum { CHECKPOINTS_PER_PROGRESS = 4096, CHECKPOINTS_PER_KEPT = 4 };

struct open_segment {
	bool is_copied;	     /* already decoded */
	struct waits *waits; /* NULL where samples stay as they came */
	bool owes_start, is_intercepted;
	bool has_times;
	struct span span;
	uint64_t received, written, lost, late;
	struct buffer span_record, closing_record; /* as the input had them */
	struct buffer truncation;
};

struct sink {
	struct sink_settings settings;
	const char *input, *format;
	struct dictionary *dictionary;
	struct ordering ordering;
	struct stage *source;
	bool owns_source;
	struct destination *destination;
	struct sink_interceptor interceptor;
	struct open_segment segment;
	ARRAY(struct id_holder) holders;
	bool shows_progress;
	uint64_t checkpoints, no_reset_before;
};

static void cover(struct open_segment *segment, uint64_t begin, uint64_t end)
{
	if (!segment->has_times)
		segment->span = (struct span){ begin, end };
	segment->has_times = true;
	segment->span.begin = MIN(segment->span.begin, begin);
	segment->span.end = MAX(segment->span.end, end);
}

static void deliver_switch(struct sink *sink, const struct context_switch *change)
{
	struct open_segment *segment = &sink->segment;
	if (change->kind != SWITCH_EXIT)
		cover(segment, change->time, change->time);
	if (segment->waits) {
		struct context_switch inside = *change;
		inside.time = MIN(inside.time, segment->span.end);
		waits_add_switch(segment->waits, &inside);
	}
	destination_switch(sink->destination, change);
}

static void hint_at_start(struct sink *sink)
{
	struct buffer record = { 0 };
	build_start_hint(&record, sink->segment.span.begin);
	destination_record(sink->destination, buffer_text(&record));
	buffer_release(&record);
	sink->segment.owes_start = false;
}

static void deliver(void *receiver, const struct sink_moment *moment)
{
	struct sink *sink = receiver;
	struct open_segment *segment = &sink->segment;
	if (moment->is_switch) {
		deliver_switch(sink, &moment->change);
		return;
	}
	if (sample_is_timed_record(sink->dictionary, &moment->sample)) {
		destination_sample(sink->destination, &moment->sample);
		return;
	}
	segment->written = checked_add(segment->written, moment->sample.count);
	if (moment->time != NO_TIME) {
		segment->late += moment->time < segment->span.end;
		cover(segment, moment->sample.time, moment->time);
		if (segment->owes_start)
			hint_at_start(sink);
	}
	if (segment->waits)
		waits_add_sample(segment->waits, &moment->sample);
	else
		destination_sample(sink->destination, &moment->sample);
}

static size_t visit_held(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct sink *sink = owner;
	return backlog_visit(&sink->ordering.backlog, keeper, rewrite) +
	       (sink->segment.waits ? waits_visit(sink->segment.waits, keeper, rewrite) : 0);
}

struct sink *sink_create_for(struct stage *source, struct sink_settings settings)
{
	struct sink *sink = NEW(struct sink);
	sink->settings = settings;
	sink->shows_progress =
		settings.product == PRODUCT_INFO || !output_is_terminal(source->output);
	sink->dictionary = source->dictionary;
	sink->ordering = (struct ordering){ .order = ORDER_NONE,
					    .sort_bytes = settings.sort_bytes,
					    .dictionary = sink->dictionary,
					    .deliver = deliver,
					    .receiver = sink };
	sink->source = source;
	sink_add_holder(sink, (struct id_holder){ visit_held, sink });
	sink->destination = destination_create(source, &settings);
	return sink;
}

struct sink *sink_create(struct output *output, struct sink_settings settings)
{
	struct sink *sink = sink_create_for(source_open(output), settings);
	sink->owns_source = true;
	return sink;
}

void sink_finish(struct sink *sink)
{
	destination_finish(sink->destination);
	if (sink->owns_source)
		source_close(sink->source);
	free(sink->holders.items);
	free(sink);
}

void sink_set_input(struct sink *sink, const char *name, const char *format)
{
	sink->input = name;
	sink->format = format;
}

struct output *sink_output(const struct sink *sink)
{
	return sink->source->output;
}

struct dictionary *sink_dictionary(const struct sink *sink)
{
	return sink->dictionary;
}

/* What --info will say, with the facts that come first. */
static struct info *started_info(struct sink *sink)
{
	struct info *info = destination_info(sink->destination);
	if (!info->facts.size) {
		info_add_fact(info, TEXT("input"), text_of(sink->input));
		info_add_fact(info, TEXT("format"), text_of(sink->format));
	}
	return info;
}

static bool feeds_few_fields(const struct sink *sink)
{
	const struct sink *last = sink->settings.parent ? sink->settings.parent : sink;
	return reads_few_fields(destination_trace_use(last->destination));
}

static void begin(struct sink *sink, struct text meta_info, enum input_order order,
		  enum stream_encoding encoding)
{
	struct open_segment *segment = &sink->segment;
	struct buffer record = { 0 };
	struct text value;
	buffer_add(&record, meta_info);
	segment->is_copied = record_find(meta_info, "stream_version", &value);
	if (!segment->is_copied) {
		if (!record_find(meta_info, "input", &value))
			record_add(&record, "input", text_of(sink->input));
		record_add_number(&record, "stream_version", STREAM_VERSION);
	}
	if (!segment->is_copied && sink->settings.product != PRODUCT_REPORT_SAMPLE)
		segment->waits = waits_create(meta_info, sink->dictionary, sink->destination);
	bool has_held = sink->ordering.backlog.held.count || sink->ordering.sorter;
	if (!has_held)
		sink->ordering.order = segment->waits ? order : ORDER_BY_TIME;
	started_info(sink);
	destination_begin(sink->destination, buffer_text(&record), encoding);
	/* Then a thread has a few contexts, and would need them all again after a reset. */
	if (feeds_few_fields(sink))
		sink->dictionary->extra_contexts = 3 * FULL_CONTEXTS;
	buffer_release(&record);
}

static struct buffer meta_record(const struct recording_meta *meta)
{
	struct buffer record = { 0 };
	record_start(&record, "meta_info");
	record_add(&record, "trace_offcpu", text_of(meta->trace_offcpu ? "true" : "false"));
	for (size_t i = 0; i < meta->event_count; i++)
		record_add(&record, "event_type", meta->events[i]);
	buffer_add(&record, meta->fields);
	if (meta->is_traced)
		record_add(&record, "traced", TEXT("true"));
	return record;
}

static void leave_waits_alone(struct open_segment *segment)
{
	if (segment->waits)
		waits_destroy(segment->waits);
	segment->waits = NULL;
}

static bool is_intercepted(struct sink *sink, const struct recording_meta *meta,
			   struct text meta_info)
{
	struct sink_interceptor *interceptor = &sink->interceptor;
	sink->segment.is_intercepted = interceptor->owner && !sink->ordering.sorter &&
				       interceptor->begin(interceptor->owner, meta, meta_info);
	return sink->segment.is_intercepted;
}

void sink_begin(struct sink *sink, const struct recording_meta *meta)
{
	struct buffer record = meta_record(meta);
	if (!is_intercepted(sink, meta, buffer_text(&record))) {
		begin(sink, buffer_text(&record), meta->order, sink->settings.encoding);
		if (meta->is_weighed)
			leave_waits_alone(&sink->segment);
		sink->segment.owes_start = !meta->trace_offcpu && !meta->is_traced;
	}
	buffer_release(&record);
}

void sink_intercept(struct sink *sink, struct sink_interceptor interceptor)
{
	sink->interceptor = interceptor;
}

void sink_begin_joined(struct sink *sink, struct text meta_info)
{
	begin(sink, meta_info, ORDER_PROMISED, ENCODING_TEXT);
	leave_waits_alone(&sink->segment);
}

void sink_joined_sample(struct sink *sink, const struct sample *sample)
{
	struct sink_moment moment = moment_of_sample(sink->dictionary, sample);
	ordering_add(&sink->ordering, &moment);
}

void sink_promise(struct sink *sink, uint64_t time)
{
	ordering_promise(&sink->ordering, time);
}

bool sink_release(struct sink *sink)
{
	if (sink->ordering.sorter && sorter_has_spilled(sink->ordering.sorter))
		return false;
	ordering_drain(&sink->ordering, NULL);
	sink->ordering.order = ORDER_BY_TIME;
	return true;
}

void sink_hold(struct sink *sink)
{
	sink->ordering.order = ORDER_NONE;
}

void sink_revise(struct sink *sink, const struct recording_meta *meta)
{
	struct buffer record = meta_record(meta);
	if (sink->segment.waits)
		waits_note_meta(sink->segment.waits, buffer_text(&record));
	buffer_release(&record);
}

void sink_begin_stream(struct sink *sink, struct text meta_info, enum stream_encoding encoding)
{
	begin(sink, meta_info, ORDER_NONE,
	      sink->settings.keeps_encoding ? encoding : sink->settings.encoding);
}

void sink_add_holder(struct sink *sink, struct id_holder holder)
{
	ARRAY_PUSH(sink->holders, holder);
}

void sink_remove_holder(struct sink *sink, const void *owner)
{
	size_t kept = 0;
	for (size_t i = 0; i < sink->holders.count; i++)
		if (sink->holders.items[i].owner != owner)
			sink->holders.items[kept++] = sink->holders.items[i];
	sink->holders.count = kept;
}

static void reset_dictionary(struct sink *sink)
{
	struct dictionary *dictionary = sink->dictionary;
	stage_catch_up(sink->source);
	size_t held = reset_keeping(dictionary, sink->holders.items, sink->holders.count);
	/* Keeping costs more than making, and what was kept may fill the dictionary by itself. */
	sink->no_reset_before = sink->checkpoints +
				CHECKPOINTS_PER_KEPT * MIN(held, FULL_CONTEXTS) +
				(dictionary_is_full(dictionary) ? held : 0);
}

bool sink_checkpoint(struct sink *sink)
{
	if (++sink->checkpoints % CHECKPOINTS_PER_PROGRESS == 0 && sink->shows_progress)
		progress("%s: %" PRIu64 " samples read, %" PRIu64 " written", sink->input,
			 sink->segment.received, sink->segment.written);
	if (!dictionary_is_full(sink->dictionary) || sink->checkpoints < sink->no_reset_before)
		return false;
	reset_dictionary(sink);
	return true;
}

void sink_sample(struct sink *sink, const struct sample *sample)
{
	if (sink->settings.product == PRODUCT_REPORT_SAMPLE && sink->segment.is_copied &&
	    context_of(sink->dictionary, sample->context)->off_cpu)
		fail("%s: its off-CPU samples are already weighed, which --report-sample cannot "
		     "show; give it the recording instead",
		     sink->input);
	sink->segment.received++;
	if (sink->segment.is_intercepted) {
		destination_note_unjoined(sink->destination, sample);
		sink->interceptor.sample(sink->interceptor.owner, sample);
		return;
	}
	struct sink_moment moment = moment_of_sample(sink->dictionary, sample);
	ordering_add(&sink->ordering, &moment);
}

bool sink_needs_callers(const struct sink *sink, const struct sample *sample)
{
	return sink->segment.is_intercepted || destination_needs_callers(sink->destination, sample);
}

enum trace_use sink_trace_use(const struct sink *sink)
{
	if (!sink->settings.parent && !sink->segment.is_intercepted)
		return destination_trace_use(sink->destination);
	/* A join needs every interval with its markers, but only passes their fields on. */
	return feeds_few_fields(sink) ? USES_ONLY_STACKS : USES_WHOLE_TRACE;
}

void sink_switch(struct sink *sink, struct context_switch change)
{
	struct sink_moment moment = moment_of_switch(change);
	if (change.time != NO_TIME && !sink->segment.is_intercepted)
		ordering_add(&sink->ordering, &moment);
}

static void replace(struct buffer *buffer, struct text text)
{
	buffer->size = 0;
	buffer_add(buffer, text);
}

void sink_record(struct sink *sink, struct text record)
{
	if (record_is(record, "span") && sink->segment.is_intercepted)
		return; /* a joined segment spans its intervals */
	if (record_is(record, "lost_situation"))
		replace(&sink->segment.closing_record, record);
	else if (record_is(record, "span") && !sink->segment.is_copied)
		replace(&sink->segment.span_record, record);
	else
		destination_record(sink->destination, record);
}

void sink_note_binary(struct sink *sink, struct text path, struct binary *binary)
{
	destination_note_binary(sink->destination, path, binary);
}

void sink_lost(struct sink *sink, uint64_t count)
{
	sink->segment.lost = checked_add(sink->segment.lost, count);
}

void sink_incomplete(struct sink *sink)
{
	sink_record(sink, TEXT(INCOMPLETE_RECORD ":\n"));
}

void sink_fact(struct sink *sink, const char *title, const char *format, ...)
{
	struct buffer value = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&value, format, arguments);
	va_end(arguments);
	info_add_fact(started_info(sink->settings.parent ? sink->settings.parent : sink),
		      text_of(title), buffer_text(&value));
	buffer_release(&value);
}

void sink_unread(struct sink *sink, struct text name, uint64_t count)
{
	if (count)
		info_add_unread(started_info(sink->settings.parent ? sink->settings.parent : sink),
				name, count);
}

void sink_truncated(struct sink *sink, const char *format, ...)
{
	struct buffer *truncation = &sink->segment.truncation;
	if (truncation->size)
		buffer_add(truncation, TEXT("; "));
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(truncation, format, arguments);
	va_end(arguments);
}

static void checkpoint(void *sink)
{
	sink_checkpoint(sink);
}

static void write_the_rest(struct sink *sink)
{
	struct open_segment *segment = &sink->segment;
	if (segment->is_intercepted)
		sink->interceptor.end(sink->interceptor.owner);
	ordering_drain(&sink->ordering, checkpoint);
	if (segment->waits)
		waits_end_all(segment->waits, segment->span.end);
	if (!segment->span_record.size && segment->has_times && !segment->is_copied)
		build_span_record(&segment->span_record, segment->span, 0);
	if (segment->span_record.size)
		destination_record(sink->destination, buffer_text(&segment->span_record));
	progress_end();
	if (segment->waits && segment->late)
		warning("%s: %" PRIu64 " samples were recorded too far out of time order to be put "
			"back; they are kept where they came",
			sink->input, segment->late);
}

static void report_truncation(struct sink *sink)
{
	const char *what = buffer_string(&sink->segment.truncation);
	if (sink->settings.allow_truncated) {
		warning("%s: %s", sink->input, what);
		return;
	}
	destination_end(sink->destination, TEXT(""));
	stage_catch_up(sink->source);
	output_flush(sink->source->output);
	fail("%s: %s; pass --allow-truncated to use the %" PRIu64 " whole samples", sink->input,
	     what, sink->segment.written);
}

/* With our own counts, after any field of the input's record that we do not know. */
static void rebuild_closing_record(struct open_segment *segment)
{
	struct buffer given = segment->closing_record, counts = { 0 };
	segment->closing_record = (struct buffer){ 0 };
	record_start(&segment->closing_record, "lost_situation");
	size_t name_size = segment->closing_record.size;
	struct text rest = buffer_text(&given);
	for (struct text key, value; record_next_field(&rest, &key, &value);) {
		if (text_is(key, "lost_count"))
			parse_decimal(value, &segment->lost);
		else if (!text_is(key, "sample_count") && !text_is(key, "lost_count_digits"))
			buffer_printf(&segment->closing_record, "  %.*s: %.*s\n", TEXT_ARG(key),
				      TEXT_ARG(value));
	}
	build_closing_record(&counts, segment->written, segment->lost);
	buffer_add(&segment->closing_record, text_after(buffer_text(&counts), name_size));
	buffer_release(&counts);
	buffer_release(&given);
}

void sink_end(struct sink *sink)
{
	struct open_segment *segment = &sink->segment;
	write_the_rest(sink);
	if (segment->truncation.size)
		report_truncation(sink);
	if (!segment->is_copied)
		rebuild_closing_record(segment);
	destination_end(sink->destination, buffer_text(&segment->closing_record));

	leave_waits_alone(segment);
	buffer_release(&segment->span_record);
	buffer_release(&segment->closing_record);
	buffer_release(&segment->truncation);
	*segment = (struct open_segment){ 0 };
	sink->ordering.order = ORDER_NONE;
}
