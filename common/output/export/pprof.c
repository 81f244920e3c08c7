/* pprof's profile.proto. Each event has two values, its samples and its weight. */
#include "output/export/export.h"
#include "output/export/labels.h"
#include "output/export/pprof_tables.h"
#include "stream/pprof_format.h"

/* The words of a stack. */
enum { WORD_EVENT, WORD_LABELS, WORD_LOCATIONS };

struct profile {
	struct stage stage;
	const struct dictionary *dictionary;
	struct pprof_tables tables;
	struct string_table events;
	struct string_table label_sets; /* encoded, ready to go into a sample */
	struct memo context_events, context_labels;
	struct stack_sums sums;
	word_list words;
	label_list labels;
	struct buffer message, inner;
};

static void add_label(struct profile *profile, struct text key, struct text value)
{
	protobuf_write_number(&profile->inner, LABEL_KEY, pprof_string(&profile->tables, key));
	protobuf_write_number(&profile->inner, LABEL_STRING, pprof_string(&profile->tables, value));
	protobuf_write_message(&profile->message, SAMPLE_LABEL, &profile->inner);
}

static void add_id_label(struct profile *profile, struct text key, int64_t id)
{
	char digits[NUMBER_MAX_SIZE];
	if (id != NO_ID)
		add_label(profile, key, text_between(digits, put_signed(digits, id)));
}

/* Those that traces and sp-blame give, unless a label has taken the name. */
static void add_trace_fields(struct profile *profile, fields_id fields)
{
	const struct dictionary *dictionary = profile->dictionary;
	for (key_id key = KEY_SCHED; key < BUILT_IN_KEYS; key++) {
		name_id value = fields_find(dictionary, fields, key);
		for (size_t i = 0; value && i < profile->labels.count; i++)
			if (text_equal(profile->labels.items[i].name, key_text(dictionary, key)))
				value = 0;
		if (value)
			add_label(profile, key_text(dictionary, key), name_text(dictionary, value));
	}
}

static uint32_t intern_labels(struct profile *profile, const struct context *context)
{
	const struct dictionary *dictionary = profile->dictionary;
	if (context->thread_name)
		add_label(profile, TEXT("thread"), name_text(dictionary, context->thread_name));
	add_id_label(profile, TEXT("tid"), context->tid);
	add_id_label(profile, TEXT("pid"), context->pid);
	add_label(profile, TEXT("state"),
		  text_of(context->state_unknown ? "unknown"
			  : context->off_cpu	 ? "off-cpu"
						 : "on-cpu"));
	if (context->preempted)
		add_label(profile, TEXT("preempted"), TEXT("true"));
	if (context->input)
		add_label(profile, TEXT("input"), name_text(dictionary, context->input));
	list_labels(&profile->labels, dictionary, context->fields, LABEL_PREFIX);
	for (size_t i = 0; i < profile->labels.count; i++)
		add_label(profile, profile->labels.items[i].name, profile->labels.items[i].value);
	add_trace_fields(profile, context->fields);
	uint32_t id = string_table_intern(&profile->label_sets, buffer_text(&profile->message));
	profile->message.size = 0;
	return id;
}

static void add_sample(struct profile *profile, const struct sample *sample)
{
	const struct dictionary *dictionary = profile->dictionary;
	uint32_t *event = memo_at(&profile->context_events, dictionary, sample->context);
	uint32_t *labels = memo_at(&profile->context_labels, dictionary, sample->context);
	if (!*event) {
		const struct context *context = context_of(dictionary, sample->context);
		*event = string_table_intern(&profile->events,
					     name_text(dictionary, context->event)) +
			 1;
		*labels = intern_labels(profile, context);
		if (*event > LIMIT_PPROF_EVENTS)
			fail("a pprof profile holds at most %d events; keep some with sp-select",
			     LIMIT_PPROF_EVENTS);
	}
	profile->words.count = 0;
	ARRAY_PUSH(profile->words, *event - 1);
	ARRAY_PUSH(profile->words, *labels);
	pprof_add_locations(&profile->tables, dictionary, sample, &profile->words);
	stack_sums_add(&profile->sums, &profile->words, sample);
}

static void write_type(struct profile *profile, struct buffer *out, struct text name,
		       struct text unit)
{
	protobuf_write_number(&profile->message, TYPE_NAME, pprof_string(&profile->tables, name));
	protobuf_write_number(&profile->message, TYPE_UNIT, pprof_string(&profile->tables, unit));
	protobuf_write_message(out, PROFILE_SAMPLE_TYPE, &profile->message);
}

static void write_types(struct profile *profile, struct buffer *out)
{
	size_t count = profile->events.strings.count;
	if (!count)
		write_type(profile, out, TEXT("samples"), TEXT("count"));
	for (size_t i = 0; i < count; i++) {
		struct text event = profile->events.strings.items[i];
		if (count > 1 || text_is(event, "samples"))
			buffer_printf(&profile->inner, "%s_", event.at);
		buffer_add(&profile->inner, TEXT("samples"));
		write_type(profile, out, buffer_text(&profile->inner), TEXT("count"));
		write_type(profile, out, event,
			   event_is_clock(event) ? TEXT("nanoseconds") : TEXT("count"));
		profile->inner.size = 0;
		if (!i)
			protobuf_write_number(out, PROFILE_DEFAULT_TYPE,
					      pprof_string(&profile->tables, event));
	}
}

static void write_sample(struct profile *profile, struct buffer *out, const struct stack_sum *stack)
{
	if (MAX(stack->weight, stack->samples) > INT64_MAX)
		fail("a stack's weight does not fit pprof's signed 64 bits");
	for (size_t i = WORD_LOCATIONS; i < stack->size; i++)
		add_protobuf_varint(&profile->inner, stack->words[i]);
	protobuf_write_message(&profile->message, SAMPLE_LOCATIONS, &profile->inner);
	for (size_t event = 0; event < profile->events.strings.count; event++) {
		bool is_own = event == stack->words[WORD_EVENT];
		add_protobuf_varint(&profile->inner, is_own ? stack->samples : 0);
		add_protobuf_varint(&profile->inner, is_own ? stack->weight : 0);
	}
	protobuf_write_message(&profile->message, SAMPLE_VALUES, &profile->inner);
	buffer_add(&profile->message,
		   string_table_text(&profile->label_sets, stack->words[WORD_LABELS]));
	protobuf_write_message(out, PROFILE_SAMPLE, &profile->message);
}

static void write_profile(struct profile *profile, const struct stage *stage)
{
	struct gzip_writer file = gzip_writer_open(stage->output);
	write_types(profile, &file.message);
	if (!stage->view->totals.lacks_span)
		protobuf_write_number(&file.message, PROFILE_DURATION,
				      stage->view->totals.duration);
	stack_sums_finish(&profile->sums);
	for (size_t i = 0; i < profile->sums.stacks.count; i++) {
		write_sample(profile, &file.message, &profile->sums.stacks.items[i]);
		gzip_writer_written(&file);
	}
	pprof_write_tables(&profile->tables, &file);
	gzip_writer_close(&file);
}

static void start(struct stage *stage)
{
	if (output_is_terminal(stage->output))
		fail("a pprof profile is binary; write it to a file, as in -o profile.pb.gz");
	((struct profile *)stage)->dictionary = stage->dictionary;
	((struct profile *)stage)->tables.variant_key =
		intern_key(stage->dictionary, TEXT(VARIANT_KEY));
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct profile *profile = (struct profile *)stage;
	if (item->kind == ITEM_SAMPLE)
		add_sample(profile, &item->sample);
	else if (item->kind != ITEM_TIMED)
		pprof_note_record(&profile->tables, stage->view, item);
}

static void finish(struct stage *stage)
{
	struct profile *profile = (struct profile *)stage;
	write_profile(profile, stage);

	pprof_tables_release(&profile->tables);
	string_table_release(&profile->events);
	string_table_release(&profile->label_sets);
	memo_release(&profile->context_events);
	memo_release(&profile->context_labels);
	stack_sums_release(&profile->sums);
	free(profile->words.items);
	free(profile->labels.items);
	buffer_release(&profile->message);
	buffer_release(&profile->inner);
}

const struct stage_type pprof_export = {
	.size = sizeof(struct profile),
	.start = start,
	.item = take_item,
	.finish = finish,
};
