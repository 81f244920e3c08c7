#include "input/text/script_sample.h"

#include "base/limits.h"
#include "input/sink/waits.h"
#include "os/lines.h"
#include "stream/fields.h"

/* perf gives the waits that it sums at the end times near 2^64. */
#define FIRST_MADE_UP_TIME (UINT64_C(1) << 63)

struct pending_frame {
	struct frame frame;
	name_id source;
	bool is_inlined;
};

/* perf prints no file for an inlined frame, and at times leaves out the function that holds it. */
static void settle_inlined(struct pending_frame *frames, size_t count)
{
	for (size_t i = count; i-- > 0;) {
		if (!frames[i].is_inlined)
			continue;
		if (i + 1 < count && frames[i + 1].frame.address == frames[i].frame.address)
			frames[i].frame.file = frames[i + 1].frame.file;
		else
			frames[i].is_inlined = false;
	}
}

/* perf prints return addresses, but the first one of the kernel and of user space is exact. */
static void step_into_calls(struct pending_frame *frames, size_t count)
{
	uint64_t callee = 0;
	bool has_callee = false;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = frames[i].frame.address;
		if (has_callee && address && address >> 63 == callee >> 63)
			frames[i].frame.address--;
		if (!frames[i].is_inlined) {
			callee = address;
			has_callee = true;
		}
	}
}

static frame_id intern_pending(struct dictionary *dictionary, const struct pending_frame *pending)
{
	struct frame frame = pending->frame;
	if (pending->source)
		frame.fields = fields_append(dictionary, frame.fields, KEY_SOURCE, pending->source);
	if (pending->is_inlined)
		frame.fields = fields_append(dictionary, frame.fields, KEY_INLINED,
					     intern_name(dictionary, TEXT("true")));
	return intern_frame(dictionary, frame);
}

/* Their weights depend on whether there are switch records, and their name on the clock. */
static bool has_unsettled_waits(const struct script_samples *samples)
{
	return (samples->has_wait_starts && !samples->has_switches) ||
	       ((samples->has_wait_starts || samples->has_summed_waits) && !samples->has_clock);
}

static void describe_segment(struct script_samples *samples)
{
	struct recording_meta meta = {
		.order = ORDER_NONE,
		.trace_offcpu = samples->has_wait_starts && samples->has_switches,
		.events = samples->events.strings.items,
		.event_count = samples->events.strings.count,
	};
	(samples->has_begun ? sink_revise : sink_begin)(samples->sink, &meta);
	samples->has_begun = true;
}

void script_samples_go_live(struct script_samples *samples)
{
	if (samples->is_live || !samples->events.strings.count || has_unsettled_waits(samples) ||
	    (samples->is_disordered && !samples->has_begun))
		return;
	describe_segment(samples);
	samples->is_live = sink_release(samples->sink);
}

void script_samples_end(struct script_samples *samples)
{
	if (!samples->is_open)
		return;
	struct dictionary *dictionary = sink_dictionary(samples->sink);
	settle_inlined(samples->frames.items, samples->frames.count);
	if (!samples->is_from_simpleperf)
		step_into_calls(samples->frames.items, samples->frames.count);
	samples->stack.count = 0;
	for (size_t i = 0; i < samples->frames.count; i++)
		ARRAY_PUSH(samples->stack, intern_pending(dictionary, &samples->frames.items[i]));
	if (!samples->stack.count)
		ARRAY_PUSH(samples->stack, intern_empty_frame(dictionary));
	samples->sample.context = intern_context(dictionary, samples->context);
	samples->sample.depth = (uint32_t)samples->stack.count;
	samples->sample.frames = samples->stack.items;
	sink_sample(samples->sink, &samples->sample);
	samples->is_open = false;
	samples->frames.count = 0;
	sink_checkpoint(samples->sink);
}

/* "SWITCH_CPU_WIDE OUT preempt ...", "EXIT(8411:8411):(8410:8410)", "LOST lost 12" */
static void hand_over_record(struct script_samples *samples, const struct script_header *header)
{
	struct text rest = header->record, name = text_take_word(&rest);
	struct text first = text_take_word(&rest), second = text_take_word(&rest);
	struct context_switch change = { header->time, header->tid, header->cpu, SWITCH_EXIT };
	bool is_switch = text_starts_with(name, "SWITCH");
	uint64_t lost;
	if (text_is(name, "LOST") && parse_decimal(second, &lost))
		sink_lost(samples->sink, lost);
	if (header->tid == NO_ID || !(is_switch || text_starts_with(name, "EXIT(")))
		return;
	if (is_switch && text_is(first, "IN"))
		change.kind = SWITCH_IN;
	else if (is_switch)
		change.kind = text_is(second, "preempt") ? SWITCH_PREEMPTED : SWITCH_OUT;
	samples->has_switches |= is_switch;
	sink_switch(samples->sink, change);
}

/* The result lasts until the next call. */
static struct text prefixed(struct script_samples *samples, const char *prefix, struct text name)
{
	samples->name.size = 0;
	buffer_add(&samples->name, text_of(prefix));
	buffer_add(&samples->name, name);
	return buffer_text(&samples->name);
}

/* Without a period each sample weighs 1, which must not pass for a nanosecond. */
static struct text event_name(struct script_samples *samples, const struct script_header *header)
{
	if (!header->event.size)
		return text_of(header->has_period ? "events" : "samples");
	if (header->has_period || !event_is_clock(header->event))
		return header->event;
	return prefixed(samples, "samples of ", header->event);
}

static name_id intern_if_present(struct script_samples *samples, struct text name)
{
	return name.size ? intern_foreign_name(sink_dictionary(samples->sink), name) : 0;
}

static void note_sample(struct script_samples *samples, const struct script_header *header,
			struct text event)
{
	bool was_weighing = samples->has_wait_starts;
	if (text_starts_with(event, OFF_CPU_EVENT))
		samples->has_summed_waits = true;
	else
		samples->has_clock |= event_is_clock(event);
	samples->has_wait_starts |= event_starts_wait(event);
	/* report_sample.py holds a wait back until it ends. */
	samples->is_disordered |= header->is_from_simpleperf || header->time < samples->latest_time;
	if (header->time < FIRST_MADE_UP_TIME)
		samples->latest_time = header->time;
	if (samples->is_live &&
	    (has_unsettled_waits(samples) || samples->has_wait_starts != was_weighing)) {
		samples->is_live = false;
		sink_hold(samples->sink);
	}
}

void script_samples_start(struct script_samples *samples, const struct script_header *header)
{
	script_samples_end(samples);
	if (header->record.size) {
		hand_over_record(samples, header);
		return;
	}
	struct text event = event_name(samples, header);
	if (string_table_intern(&samples->events, event) == LIMIT_SCRIPT_EVENTS)
		input_fail(samples->input, "there are more events than the limit of %d",
			   LIMIT_SCRIPT_EVENTS);
	note_sample(samples, header, event);
	samples->context = (struct context){
		.tid = header->tid,
		.pid = header->pid,
		.cpu = header->cpu,
		.event = intern_if_present(samples, event),
		.thread_name = intern_if_present(samples, header->thread_name),
		.off_cpu = text_starts_with(event, OFF_CPU_EVENT),
	};
	struct sample *sample = &samples->sample;
	*sample =
		(struct sample){ .time = header->time < FIRST_MADE_UP_TIME ? header->time : NO_TIME,
				 .weight = header->has_period ? header->period : 1,
				 .count = 1 };
	/* The recorder stamps a wait when it ends. */
	if (samples->context.off_cpu && sample->time != NO_TIME)
		sample->time =
			sample->weight <= sample->time ? sample->time - sample->weight : NO_TIME;
	samples->is_from_simpleperf = header->is_from_simpleperf;
	samples->is_open = true;
	if (header->has_leaf)
		script_samples_add_frame(samples, &header->leaf);
}

/* report_sample.py leaves out the star that marks "*libc.so[+1f0]" as no real name. */
static struct text marked_symbol(struct script_samples *samples, struct text symbol)
{
	if (!samples->is_from_simpleperf || !text_ends_with(symbol, "]") ||
	    !text_find(symbol, "[+") || text_starts_with(symbol, "*"))
		return symbol;
	return prefixed(samples, "*", symbol);
}

void script_samples_add_frame(struct script_samples *samples, const struct script_frame *frame)
{
	if (samples->frames.count == LIMIT_STACK_DEPTH)
		input_fail(samples->input, "the stack is deeper than the limit of %d frames",
			   LIMIT_STACK_DEPTH);
	struct pending_frame pending = { .frame.address = frame->address,
					 .frame.file = intern_if_present(samples, frame->file),
					 .frame.symbol = intern_readable_symbol(
						 &samples->symbols, sink_dictionary(samples->sink),
						 marked_symbol(samples, frame->symbol)),
					 .is_inlined = frame->is_inlined };
	ARRAY_PUSH(samples->frames, pending);
}

void script_samples_add_source(struct script_samples *samples, struct text source, bool is_inlined)
{
	if (!samples->frames.count)
		return;
	struct pending_frame *last = &samples->frames.items[samples->frames.count - 1];
	last->source = intern_if_present(samples, source);
	last->is_inlined |= is_inlined;
}

void script_samples_finish(struct script_samples *samples)
{
	script_samples_end(samples);
	describe_segment(samples);
	sink_end(samples->sink);
	string_table_release(&samples->events);
	free(samples->frames.items);
	free(samples->stack.items);
	buffer_release(&samples->name);
	symbol_names_release(&samples->symbols);
}
