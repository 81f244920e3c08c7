#include "input/sink/destination.h"

#include "base/hash.h"
#include "input/sink/report_sample.h"
#include "stream/unread.h"

enum { EXACT_GAP_SAMPLES = 20000, GAP_STRIDE = 17 };

struct destination {
	struct stage *source;
	enum sink_product product;
	bool is_json, needs_only_leaves, is_joined;
	struct info info;
	struct gap_counter *gaps; /* of this segment; NULL while nobody needs it */
	uint64_t on_cpu_samples;
	struct report_sample adapter;
};

struct destination *destination_create(struct stage *source, const struct sink_settings *settings)
{
	struct destination *destination = NEW(struct destination);
	destination->source = source;
	destination->product = settings->product;
	destination->is_json = settings->info_is_json;
	destination->adapter.source = source;
	return destination;
}

struct info *destination_info(struct destination *destination)
{
	return &destination->info;
}

static struct gap_counter *started_gaps(struct destination *destination)
{
	if (!destination->gaps)
		destination->gaps = gap_counter_create(destination->source->dictionary);
	return destination->gaps;
}

void destination_record(struct destination *destination, struct text record)
{
	if (destination->product == PRODUCT_STREAM)
		stage_emit_record(destination->source, record);
	else if (destination->product == PRODUCT_INFO)
		info_add_record(&destination->info, record);
	else
		report_sample_add_record(&destination->adapter, record);
}

void destination_begin(struct destination *destination, struct text meta_info,
		       enum stream_encoding encoding)
{
	if (destination->product == PRODUCT_INFO)
		started_gaps(destination);
	stage_suggest_encoding(destination->source, encoding);
	destination_record(destination, meta_info);
}

void destination_note_binary(struct destination *destination, struct text path,
			     struct binary *binary)
{
	if (destination->product != PRODUCT_REPORT_SAMPLE)
		gap_counter_note_binary(started_gaps(destination), path, binary);
}

/*
 * Looking at every frame would be a tenth of the work on a large recording, for the sake of a
 * warning. So, but for --info, one on-CPU sample soon stands for several; waits differ too much.
 */
static bool is_counted_exactly(const struct destination *destination, const struct sample *sample)
{
	return destination->on_cpu_samples < EXACT_GAP_SAMPLES || sample->weight > UINT32_MAX ||
	       sample->time == NO_TIME;
}

/* By its time, which is known before its stack is named. */
static bool stands_for_several(const struct sample *sample)
{
	return (uint32_t)hash_pair(sample->time, 0) % GAP_STRIDE == 0;
}

static void count_gaps(struct destination *destination, const struct sample *sample)
{
	const struct context *context =
		context_of(destination->source->dictionary, sample->context);
	if (context->kind >= KIND_MARKER)
		return;
	if (destination->product == PRODUCT_INFO || context_lasts(context)) {
		gap_counter_add(destination->gaps, sample);
	} else if (is_counted_exactly(destination, sample)) {
		if (++destination->on_cpu_samples == EXACT_GAP_SAMPLES)
			destination->needs_only_leaves =
				stage_feeds_only_leaves(destination->source);
		gap_counter_add(destination->gaps, sample);
	} else if (stands_for_several(sample)) {
		struct sample several = *sample;
		several.weight *= GAP_STRIDE;
		gap_counter_add(destination->gaps, &several);
	}
}

bool destination_needs_callers(const struct destination *destination, const struct sample *sample)
{
	return !destination->needs_only_leaves || is_counted_exactly(destination, sample) ||
	       stands_for_several(sample);
}

enum trace_use destination_trace_use(const struct destination *destination)
{
	return stage_next_trace_use(destination->source);
}

void destination_note_unjoined(struct destination *destination, const struct sample *sample)
{
	const struct context *context =
		context_of(destination->source->dictionary, sample->context);
	destination->is_joined = true;
	if (destination->gaps && context->kind == KIND_SAMPLED)
		count_gaps(destination, sample);
}

void destination_sample(struct destination *destination, const struct sample *sample)
{
	if (destination->gaps && !destination->is_joined)
		count_gaps(destination, sample);
	if (destination->product == PRODUCT_STREAM)
		stage_emit_sample(destination->source, sample);
	else if (destination->product == PRODUCT_INFO)
		info_add_sample(&destination->info, destination->source->dictionary, sample);
	else
		report_sample_add_sample(&destination->adapter, sample);
}

void destination_switch(struct destination *destination, const struct context_switch *change)
{
	if (destination->product == PRODUCT_REPORT_SAMPLE)
		report_sample_add_switch(&destination->adapter, change);
}

void destination_end(struct destination *destination, struct text closing)
{
	if (closing.size)
		destination_record(destination, closing);
	if (destination->is_json)
		info_print_json(&destination->info, destination->gaps, destination->source->output);
	else if (destination->product == PRODUCT_INFO)
		info_print(&destination->info, destination->gaps, destination->source->output);
	else if (destination->gaps)
		gap_counter_warn(destination->gaps);
	info_clear(&destination->info);
	if (destination->gaps)
		gap_counter_destroy(destination->gaps);
	destination->gaps = NULL;
	destination->on_cpu_samples = 0;
	destination->is_joined = false;
}

void destination_finish(struct destination *destination)
{
	if (destination->is_json)
		info_end_json(&destination->info, destination->source->output);
	report_sample_release(&destination->adapter);
	info_clear(&destination->info);
	free(destination);
}
