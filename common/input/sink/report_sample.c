#include "input/sink/report_sample.h"

#include "stream/fields.h"
#include "stream/record.h"
#include "stream/timed.h"

static bool is_added_field(struct text key)
{
	return text_is(key, "input") || text_is(key, "stream_version") ||
	       text_is(key, "lost_count_digits");
}

void report_sample_add_record(struct report_sample *adapter, struct text record)
{
	if (item_of_record(record).kind == ITEM_RECORD)
		return;
	adapter->record.size = 0;
	buffer_printf(&adapter->record, "%.*s:\n", TEXT_ARG(record_name(record)));
	for (struct text key, value; record_next_field(&record, &key, &value);)
		if (!is_added_field(key))
			buffer_printf(&adapter->record, "  %.*s: %.*s\n", TEXT_ARG(key),
				      TEXT_ARG(value));
	stage_emit_record(adapter->source, buffer_text(&adapter->record));
}

void report_sample_add_switch(struct report_sample *adapter, const struct context_switch *change)
{
	if (change->kind == SWITCH_EXIT)
		return;
	record_start(&adapter->record, "context_switch");
	buffer_printf(&adapter->record,
		      "  switch_on: %s\n  time: %" PRIu64 "\n  thread_id: %" PRId64 "\n",
		      change->kind == SWITCH_IN ? "true" : "false", change->time, change->tid);
	stage_emit_record(adapter->source, buffer_text(&adapter->record));
}

static frame_id plain_frame(struct dictionary *dictionary, frame_id id)
{
	struct frame frame = *frame_of(dictionary, id);
	if (!frame.fields)
		return id;
	key_id key = intern_key(dictionary, TEXT("execution_type"));
	name_id type = fields_find(dictionary, frame.fields, key);
	frame.fields = type ? fields_append(dictionary, 0, key, type) : 0;
	return intern_frame(dictionary, frame);
}

void report_sample_add_sample(struct report_sample *adapter, const struct sample *sample)
{
	struct dictionary *dictionary = adapter->source->dictionary;
	if (sample_is_timed_record(dictionary, sample))
		return;
	ARRAY_RESERVE(adapter->stack, sample->depth);
	uint32_t *known = memo_values(&adapter->frames, dictionary, dictionary->frames.count);
	for (uint32_t i = 0; i < sample->depth; i++) {
		frame_id frame = sample->frames[i];
		if (!known[frame])
			known[frame] = plain_frame(dictionary, frame) + 1;
		adapter->stack.items[i] = known[frame] - 1;
	}
	const struct context *full = context_of(dictionary, sample->context);
	struct context context = EMPTY_CONTEXT;
	context.tid = full->tid;
	context.event = full->event;
	context.thread_name = full->thread_name;
	struct sample plain = { .time = sample->time,
				.weight = sample->weight,
				.count = 1,
				.context = intern_context(dictionary, context),
				.depth = sample->depth,
				.frames = adapter->stack.items };
	stage_emit_sample(adapter->source, &plain);
}

void report_sample_release(struct report_sample *adapter)
{
	buffer_release(&adapter->record);
	memo_release(&adapter->frames);
	free(adapter->stack.items);
}

void report_sample_configure(struct decode_options *decoding, struct finder_settings *finding)
{
	finding->skips_debug_files = finding->merges_plt_stubs = true;
	decoding->quirks = (struct perf_data_quirks){
		.skips_unwinding = true,
		.cuts_stacks = true,
		.keeps_periods = true,
		.keeps_trailing_blanks = true,
		.forgets_exited_threads = true,
		.skips_jitdumps = true,
		.assumes_elf_addresses = true,
		.skips_unnamed_code = true,
		.is_terse = true,
	};
}
