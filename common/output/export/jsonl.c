/* JSON Lines: one object a sample or timed record, with the same members throughout a segment. */
#include "base/escape.h"
#include "output/export/export.h"
#include "output/export/labels.h"
#include "stream/memo.h"

struct json_writer {
	struct stage stage;
	const struct dictionary *dictionary;
	struct reset_watch watch;
	struct string_table rendered; /* each frame and context, as JSON */
	struct memo frames, contexts;
	label_list labels;
	struct buffer json;
};

static void add_name(struct json_writer *writer, const char *member, name_id name)
{
	buffer_add(&writer->json, text_of(member));
	if (name)
		escape_json(&writer->json, name_text(writer->dictionary, name));
	else
		buffer_add(&writer->json, TEXT("null"));
}

static void add_id(struct buffer *json, const char *member, int64_t id)
{
	if (id == NO_ID)
		buffer_printf(json, "%snull", member);
	else
		buffer_printf(json, "%s%" PRId64, member, id);
}

static bool is_repeated(const label_list *labels, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (text_equal(labels->items[i].name, labels->items[index].name))
			return true;
	return false;
}

static void add_all_values(struct buffer *json, const label_list *labels, size_t first)
{
	for (size_t i = first; i < labels->count; i++) {
		if (!text_equal(labels->items[i].name, labels->items[first].name))
			continue;
		buffer_add_byte(json, i == first ? '[' : ',');
		escape_json(json, labels->items[i].value);
	}
	buffer_add_byte(json, ']');
}

/* A frame may have several classes under one label, so its values are arrays. */
static void add_labels(struct json_writer *writer, fields_id fields, bool of_frame)
{
	struct buffer *json = &writer->json;
	label_list *labels = &writer->labels;
	list_labels(labels, writer->dictionary, fields,
		    of_frame ? FRAME_LABEL_PREFIX : LABEL_PREFIX);
	buffer_add(json, TEXT(",\"labels\":{"));
	for (size_t i = 0; i < labels->count; i++) {
		if (is_repeated(labels, i))
			continue;
		if (i)
			buffer_add_byte(json, ',');
		escape_json(json, labels->items[i].name);
		buffer_add_byte(json, ':');
		if (of_frame)
			add_all_values(json, labels, i);
		else
			escape_json(json, labels->items[i].value);
	}
	buffer_add_byte(json, '}');
}

static void add_trace_fields(struct json_writer *writer, const struct context *context)
{
	static const char *const kinds[] = { [KIND_SAMPLED] = "sample",
					     [KIND_INTERVAL] = "interval",
					     [KIND_MARKER] = "marker",
					     [KIND_COUNTER] = "counter",
					     [KIND_JOB] = "job" };
	buffer_printf(&writer->json, ",\"kind\":\"%s\"", kinds[context->kind]);
	for (key_id key = KEY_SCHED; key <= KEY_VIA; key++) {
		name_id value = fields_find(writer->dictionary, context->fields, key);
		int64_t id = NO_ID;
		if (key > KEY_SURFACE && key < KEY_CULPRIT)
			continue;
		buffer_printf(&writer->json, ",\"%s\":", key_text(writer->dictionary, key).at);
		if (key == KEY_PARTIAL) {
			buffer_add(&writer->json, value ? TEXT("true") : TEXT("false"));
		} else if (key == KEY_WAKER_TID || key == KEY_CULPRIT_TID) {
			bool has_id =
				value && parse_signed(name_text(writer->dictionary, value), &id);
			add_id(&writer->json, "", has_id ? id : NO_ID);
		} else {
			add_name(writer, "", value);
		}
	}
}

static const char *state_json(const struct context *context)
{
	if (context->kind >= KIND_MARKER)
		return "null";
	return context->state_unknown ? "\"unknown\""
	       : context->off_cpu     ? "\"off-cpu\""
				      : "\"on-cpu\"";
}

static void render_context(struct json_writer *writer, context_id id)
{
	const struct context *context = context_of(writer->dictionary, id);
	add_name(writer, ",\"event\":", context->event);
	add_name(writer, ",\"thread\":", context->thread_name);
	add_id(&writer->json, ",\"tid\":", context->tid);
	add_id(&writer->json, ",\"pid\":", context->pid);
	add_id(&writer->json, ",\"cpu\":", context->cpu);
	buffer_printf(&writer->json, ",\"state\":%s,\"preempted\":%s", state_json(context),
		      context->preempted ? "true" : "false");
	if (writer->stage.view->segment.is_traced)
		add_trace_fields(writer, context);
	add_name(writer, ",\"input\":", context->input);
	add_labels(writer, context->fields, false);
	buffer_add(&writer->json, TEXT(",\"stack\":["));
}

static void render_frame(struct json_writer *writer, frame_id id)
{
	const struct dictionary *dictionary = writer->dictionary;
	const struct frame *frame = frame_of(dictionary, id);
	add_name(writer, "{\"symbol\":", frame->symbol);
	add_name(writer, ",\"file\":", frame->file);
	buffer_printf(&writer->json, ",\"address\":\"0x%" PRIx64 "\",\"mode\":\"%s\"",
		      frame->address, frame_is_kernel(dictionary, frame) ? "kernel" : "user");
	add_name(writer, ",\"source\":", fields_find(dictionary, frame->fields, KEY_SOURCE));
	buffer_printf(&writer->json, ",\"inlined\":%s",
		      frame_is_inlined(dictionary, frame) ? "true" : "false");
	add_labels(writer, frame->fields, true);
	buffer_add(&writer->json, TEXT("},"));
}

static struct text rendered(struct json_writer *writer, struct memo *memo, uint32_t id,
			    void (*render)(struct json_writer *, uint32_t))
{
	uint32_t *known = memo_at(memo, writer->dictionary, id);
	if (!*known) {
		writer->json.size = 0;
		render(writer, id);
		*known = string_table_intern(&writer->rendered, buffer_text(&writer->json)) + 1;
	}
	return string_table_text(&writer->rendered, *known - 1);
}

/* A timed record weighs nothing, so that a sum over all objects is still the stream's weight. */
static void add_trace_figures(struct buffer *out, const struct sample *sample,
			      const struct context *context)
{
	bool is_timed = context->kind >= KIND_MARKER;
	char digits[NUMBER_MAX_SIZE];
	buffer_printf(out, ",\"weight\":%" PRIu64 ",\"samples\":%" PRIu64,
		      is_timed ? 0 : sample->weight, is_timed ? 0 : sample->count);
	add_id(out, ",\"duration\":", context_lasts(context) ? (int64_t)sample->weight : NO_ID);
	add_id(out, ",\"self\":", context->kind == KIND_MARKER ? (int64_t)sample->self : NO_ID);
	buffer_add(out, TEXT(",\"value\":"));
	buffer_add(out, context->kind == KIND_COUNTER
				? text_between(digits, put_double(digits, sample->value))
				: TEXT("null"));
}

static void write_sample(struct json_writer *writer, struct buffer *out,
			 const struct sample *sample)
{
	if (dictionary_was_reset(writer->dictionary, &writer->watch))
		string_table_release(&writer->rendered);

	if (sample->time == NO_TIME)
		buffer_add(out, TEXT("{\"time\":null"));
	else
		buffer_printf(out, "{\"time\":%" PRIu64, sample->time);
	if (writer->stage.view->segment.is_traced)
		add_trace_figures(out, sample, context_of(writer->dictionary, sample->context));
	else
		buffer_printf(out, ",\"weight\":%" PRIu64 ",\"samples\":%" PRIu64, sample->weight,
			      sample->count);
	buffer_add(out, rendered(writer, &writer->contexts, sample->context, render_context));
	for (uint32_t i = 0; i < sample->depth; i++)
		buffer_add(out, rendered(writer, &writer->frames, sample->frames[i], render_frame));
	out->size--; /* the last frame's comma */
	buffer_add(out, TEXT("]}\n"));
}

static void start(struct stage *stage)
{
	((struct json_writer *)stage)->dictionary = stage->dictionary;
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	write_sample((struct json_writer *)stage, &stage->output->buffer, sample);
	output_written(stage->output);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	if (item->kind == ITEM_TIMED)
		take_sample(stage, &item->sample);
	else if (item->kind == ITEM_END)
		memo_release(&((struct json_writer *)stage)->contexts);
}

static void finish(struct stage *stage)
{
	struct json_writer *writer = (struct json_writer *)stage;
	string_table_release(&writer->rendered);
	memo_release(&writer->frames);
	memo_release(&writer->contexts);
	free(writer->labels.items);
	buffer_release(&writer->json);
}

const struct stage_type jsonl_export = {
	.size = sizeof(struct json_writer),
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
