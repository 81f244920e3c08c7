#include "input/gpu/pc_stream.h"

#include "base/radix_sort.h"
#include "input/gpu/wave_stream.h"
#include "stream/closing.h"
#include "stream/fields.h"
#include "stream/memo.h"
#include "stream/record.h"

/* In ns. A sample that lies further from its dispatch is of another run. */
enum { DISPATCH_SLACK = 1000000000 };

struct pc_writer {
	struct pc_samples *all;
	struct stage *out;
	struct dictionary *dictionary;
	struct buffer scratch;

	/* The memos are by id in the tables, and hold an id of the dictionary plus one. */
	struct tuple_table frame_keys, context_keys;
	struct memo frames, contexts;
	struct reset_watch watch;
	uint64_t nameless, far_off;
};

/* rocprofv3 starts the names of one process's files alike. */
static struct text stem_of(const struct pc_source *source)
{
	struct text name = text_of(source->name);
	const char *kind = text_find(text_base_name(name),
				     source->is_kernel_trace ? "kernel_trace" : "pc_sampling");
	return kind ? text_between(name.at, kind) : name;
}

/* Dispatch ids start again in each process, so a kernel trace serves only one. */
static struct pc_source *dispatches_for(struct pc_samples *all, struct pc_source *source)
{
	struct pc_source *trace = source;
	size_t traces = 0, others = 0;
	for (size_t i = 0; source->is_csv && i < all->sources.count; i++) {
		struct pc_source *other = &all->sources.items[i];
		bool is_alike = text_equal(stem_of(other), stem_of(source));
		if (other->is_kernel_trace && is_alike)
			return other;
		traces += other->is_kernel_trace;
		others += other->is_csv && !other->is_kernel_trace && !is_alike;
		trace = other->is_kernel_trace ? other : trace;
	}
	return traces == 1 && !others ? trace : source;
}

static uint32_t kernel_of(struct pc_writer *writer, struct pc_source *listing,
			  const struct pc_sample *sample)
{
	uint32_t index;
	if (!tuple_table_find(&listing->dispatch_ids, &sample->dispatch, sizeof(uint64_t), &index))
		return ((const struct pc_site *)writer->all->sites.keys)[sample->site].kernel;
	const struct kernel_dispatch *dispatch = &listing->dispatches.items[index];
	uint64_t nearest = MIN(MAX(sample->time, dispatch->start), dispatch->end);
	writer->far_off += dispatch->end &&
			   MAX(nearest, sample->time) - MIN(nearest, sample->time) > DISPATCH_SLACK;
	return dispatch->kernel;
}

/* Nothing for an empty value. */
static fields_id with_field(struct dictionary *dictionary, fields_id fields, const char *key,
			    struct text value)
{
	if (!value.size)
		return fields;
	return fields_append(dictionary, fields, intern_key(dictionary, text_of(key)),
			     intern_foreign_name(dictionary, value));
}

/* A comment is "FILE:LINE", and then " -> FILE:LINE" for each call that was inlined. */
static frame_id intern_site(struct pc_writer *writer, const struct pc_site *site, uint32_t kernel)
{
	struct dictionary *dictionary = writer->dictionary;
	const struct string_table *texts = &writer->all->texts;
	struct text comment = string_table_text(texts, site->comment);
	const char *arrow = text_find(comment, " -> ");
	struct text source = arrow ? text_between(comment.at, arrow) : comment;
	struct text callers = text_after(comment, source.size);
	text_take_prefix(&callers, " -> ");

	fields_id fields = with_field(dictionary, 0, "source", source);
	fields = with_field(dictionary, fields, SAMPLED_CODE_KEY, TEXT("true"));
	fields = with_field(dictionary, fields, INSTRUCTION_KEY,
			    string_table_text(texts, site->instruction));
	fields = with_field(dictionary, fields, FRAME_LABEL_PREFIX "inlined_at", callers);
	struct text file = site->file ? string_table_text(texts, site->file) : TEXT(WAVE_FILE);
	struct text symbol = kernel ? string_table_text(texts, kernel) : TEXT("unknown");
	return intern_frame(dictionary,
			    (struct frame){ .address = site->address,
					    .file = intern_foreign_name(dictionary, file),
					    .symbol = intern_foreign_name(dictionary, symbol),
					    .fields = fields });
}

static frame_id frame_of_sample(struct pc_writer *writer, uint32_t site, uint32_t kernel)
{
	uint32_t key[] = { site, kernel };
	uint32_t *known = memo_at(&writer->frames, writer->dictionary,
				  tuple_table_intern(&writer->frame_keys, key, sizeof(key)));
	if (!*known)
		*known = intern_site(writer, (struct pc_site *)writer->all->sites.keys + site,
				     kernel) +
			 1;
	return *known - 1;
}

static context_id context_of_sample(struct pc_writer *writer, const struct pc_sample *sample,
				    int64_t pid)
{
	struct dictionary *dictionary = writer->dictionary;
	uint64_t key[] = { (uint64_t)pid, sample->dispatch, sample->stall, sample->type };
	uint32_t *known = memo_at(&writer->contexts, dictionary,
				  tuple_table_intern(&writer->context_keys, key, sizeof(key)));
	if (*known)
		return *known - 1;
	const struct string_table *states = &writer->all->states;
	char digits[NUMBER_MAX_SIZE];
	fields_id fields =
		with_field(dictionary, 0, LABEL_PREFIX STAGE_LABEL, stage_name(STAGE_COMPUTE));
	fields = with_field(dictionary, fields, LABEL_PREFIX "dispatch",
			    text_between(digits, put_decimal(digits, sample->dispatch)));
	fields = with_field(dictionary, fields, LABEL_PREFIX "stall",
			    string_table_text(states, sample->stall));
	fields = with_field(dictionary, fields, LABEL_PREFIX "instruction_type",
			    string_table_text(states, sample->type));
	struct context context = EMPTY_CONTEXT;
	context.event = intern_name(dictionary, TEXT(WAVE_EVENT));
	context.pid = pid;
	context.fields = fields;
	*known = intern_context(dictionary, context) + 1;
	return *known - 1;
}

static void write_sample(struct pc_writer *writer, const struct pc_source *source,
			 struct pc_source *listing, const struct pc_sample *sample)
{
	if (dictionary_is_full(writer->dictionary))
		dictionary_reset(writer->dictionary);
	if (dictionary_was_reset(writer->dictionary, &writer->watch)) {
		tuple_table_release(&writer->frame_keys);
		tuple_table_release(&writer->context_keys);
	}
	uint32_t kernel = kernel_of(writer, listing, sample);
	writer->nameless += !kernel;
	frame_id frame = frame_of_sample(writer, sample->site, kernel);
	stage_emit_sample(writer->out, &(struct sample){ .time = MIN(sample->time, NO_TIME - 1),
							 .weight = 1,
							 .count = 1,
							 .context = context_of_sample(
								 writer, sample, source->pid),
							 .depth = 1,
							 .frames = &frame });
}

static struct span sort_by_time(struct pc_source *source)
{
	size_t count = source->samples.count;
	if (!count)
		return (struct span){ 0 };
	struct keyed_index *order = reallocate(NULL, 2 * count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed_index){ source->samples.items[i].time, i };
	radix_sort(order, order + count, count);
	source->samples.items =
		rearrange(source->samples.items, sizeof(struct pc_sample), order, count);
	source->samples.capacity = count;
	struct span span = { order[0].key, order[count - 1].key };
	free(order);
	return span;
}

static void report_doubts(const struct pc_writer *writer, const struct pc_source *source,
			  const struct pc_source *listing)
{
	size_t count = source->samples.count;
	if (!count)
		warning("%s has no PC samples; see sp-waves(1) for how to record them",
			source->name);
	if (writer->nameless)
		warning("%s: %" PRIu64 " of %zu samples are in no known kernel; record with "
			"--kernel-trace%s",
			source->name, writer->nameless, count,
			source->is_csv ? ", and name the process's kernel_trace.csv too" : "");
	if (writer->far_off)
		warning("%s: %" PRIu64
			" of %zu samples are over a second from their dispatch in %s; "
			"if that is of another run, their kernels are misnamed",
			source->name, writer->far_off, count, listing->name);
}

static void write_segment(struct pc_writer *writer, struct pc_source *source, bool is_wanted)
{
	struct pc_source *listing = dispatches_for(writer->all, source);
	struct span span = sort_by_time(source);
	size_t count = is_wanted ? source->samples.count : 0;
	writer->nameless = writer->far_off = 0;
	wave_segment_start(writer->out, source->name);
	for (size_t i = 0; i < count; i++)
		write_sample(writer, source, listing, &source->samples.items[i]);
	if (source->samples.count) {
		build_span_record(&writer->scratch, span, 0);
		stage_emit_record(writer->out, buffer_text(&writer->scratch));
	}
	build_closing_record(&writer->scratch, count, 0);
	stage_emit_record(writer->out, buffer_text(&writer->scratch));
	report_doubts(writer, source, listing);
}

/* The CSV and the JSON of one run are easily named together. Both are in time order by now. */
static void warn_of_twin(const struct pc_source *first, const struct pc_source *source)
{
	size_t count = source->samples.count;
	for (const struct pc_source *other = first; count && other < source; other++)
		if (other->is_csv != source->is_csv && other->samples.count == count &&
		    other->samples.items[0].time == source->samples.items[0].time)
			warning("%s and %s hold the same samples, which now count twice; name only "
				"the JSON",
				other->name, source->name);
}

void pc_stream_write(struct pc_samples *all, enum shader_stage stage, struct stage *source)
{
	struct pc_writer writer = { .all = all, .out = source, .dictionary = source->dictionary };
	bool is_wanted = stage == STAGE_COUNT || stage == STAGE_COMPUTE, has_segment = false;
	for (size_t i = 0; i < all->sources.count; i++) {
		if (all->sources.items[i].is_kernel_trace)
			continue;
		write_segment(&writer, &all->sources.items[i], is_wanted);
		warn_of_twin(all->sources.items, &all->sources.items[i]);
		has_segment = true;
	}
	if (!has_segment)
		fail("%s lists kernels but no samples; name the process's pc_sampling CSV too",
		     all->sources.items[0].name);
	if (!is_wanted)
		warning("rocprofv3's samples are all in the stage compute, so --stage leaves them "
			"out");
	tuple_table_release(&writer.frame_keys);
	tuple_table_release(&writer.context_keys);
	memo_release(&writer.frames);
	memo_release(&writer.contexts);
	buffer_release(&writer.scratch);
}
