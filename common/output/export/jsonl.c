/* JSON Lines: one object a sample or timed record, with the same members throughout a segment. */
#include "base/json_writer.h"
#include "output/export/export.h"
#include "output/export/labels.h"
#include "stream/memo.h"

struct jsonl {
	struct stage stage;
	const struct dictionary *dictionary;
	struct reset_watch watch;
	struct string_table rendered; /* each frame, and the members of each context, as JSON */
	struct memo frames, contexts;
	label_list labels;
	struct buffer scratch;
};

static void add_name(const struct jsonl *self, struct json_writer *json, const char *key,
		     name_id name)
{
	if (name)
		json_string(json, key, name_text(self->dictionary, name));
	else
		json_null(json, key);
}

static void add_id(struct json_writer *json, const char *key, int64_t id)
{
	if (id == NO_ID)
		json_null(json, key);
	else
		json_signed(json, key, id);
}

static bool is_repeated(const label_list *labels, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (text_equal(labels->items[i].name, labels->items[index].name))
			return true;
	return false;
}

static void add_all_values(struct json_writer *json, const label_list *labels, size_t first)
{
	json_open(json, NULL, '[');
	for (size_t i = first; i < labels->count; i++)
		if (text_equal(labels->items[i].name, labels->items[first].name))
			json_string(json, NULL, labels->items[i].value);
	json_close(json, ']');
}

/* A frame may have several classes under one label, so its values are arrays. */
static void add_labels(struct jsonl *self, struct json_writer *json, fields_id fields,
		       bool of_frame)
{
	label_list *labels = &self->labels;
	list_labels(labels, self->dictionary, fields, of_frame ? FRAME_LABEL_PREFIX : LABEL_PREFIX);
	json_open(json, "labels", '{');
	for (size_t i = 0; i < labels->count; i++) {
		if (is_repeated(labels, i))
			continue;
		json_key(json, labels->items[i].name);
		if (of_frame)
			add_all_values(json, labels, i);
		else
			json_string(json, NULL, labels->items[i].value);
	}
	json_close(json, '}');
}

static bool holds_number(key_id key)
{
	return key == KEY_WAKER_TID || key == KEY_CULPRIT_TID || key == KEY_CULPRIT_PID ||
	       key == KEY_SERVER_PID || key == KEY_OWNER_TID || key == KEY_KHZ;
}

/* The member `kind` says what the object is, so sp-blame's field has another name here. */
static void add_fields(const struct jsonl *self, struct json_writer *json, fields_id fields,
		       key_id first, key_id last)
{
	for (key_id key = first; key <= last; key++) {
		name_id value = fields_find(self->dictionary, fields, key);
		const char *name =
			key == KEY_KIND ? "blame_kind" : key_text(self->dictionary, key).at;
		int64_t number;
		if (key == KEY_PARTIAL || key == KEY_IOWAIT)
			json_bool(json, name, value);
		else if (!holds_number(key))
			add_name(self, json, name, value);
		else if (value && parse_signed(name_text(self->dictionary, value), &number))
			add_id(json, name, number);
		else
			json_null(json, name);
	}
}

static void add_trace_fields(const struct jsonl *self, struct json_writer *json,
			     const struct context *context)
{
	static const char *const kinds[] = { [KIND_SAMPLED] = "sample",
					     [KIND_INTERVAL] = "interval",
					     [KIND_MARKER] = "marker",
					     [KIND_COUNTER] = "counter",
					     [KIND_JOB] = "job" };
	json_string(json, "kind", text_of(kinds[context->kind]));
	add_fields(self, json, context->fields, KEY_SCHED, KEY_SURFACE);
	add_fields(self, json, context->fields, KEY_CULPRIT, KEY_VIA);
	add_fields(self, json, context->fields, KEY_PROCESS, KEY_CULPRIT - 1);
	add_fields(self, json, context->fields, KEY_CULPRIT_PID, BUILT_IN_KEYS - 1);
}

static void render_context(struct jsonl *self, struct json_writer *json, context_id id)
{
	const struct context *context = context_of(self->dictionary, id);
	add_name(self, json, "event", context->event);
	add_name(self, json, "thread", context->thread_name);
	add_id(json, "tid", context->tid);
	add_id(json, "pid", context->pid);
	add_id(json, "cpu", context->cpu);
	if (context->kind >= KIND_MARKER)
		json_null(json, "state");
	else
		json_string(json, "state",
			    text_of(context->state_unknown ? "unknown"
				    : context->off_cpu	   ? "off-cpu"
							   : "on-cpu"));
	json_bool(json, "preempted", context->preempted);
	if (self->stage.view->segment.is_traced)
		add_trace_fields(self, json, context);
	add_name(self, json, "input", context->input);
	add_labels(self, json, context->fields, false);
}

static void render_frame(struct jsonl *self, struct json_writer *json, frame_id id)
{
	const struct dictionary *dictionary = self->dictionary;
	const struct frame *frame = frame_of(dictionary, id);
	char address[NUMBER_MAX_SIZE];
	json_open(json, NULL, '{');
	add_name(self, json, "symbol", frame->symbol);
	add_name(self, json, "file", frame->file);
	json_string(json, "address",
		    text_between(address, put_hex(put_text(address, TEXT("0x")), frame->address)));
	json_string(json, "mode",
		    frame_is_kernel(dictionary, frame) ? TEXT("kernel") : TEXT("user"));
	add_name(self, json, "source", fields_find(dictionary, frame->fields, KEY_SOURCE));
	json_bool(json, "inlined", frame_is_inlined(dictionary, frame));
	add_labels(self, json, frame->fields, true);
	json_close(json, '}');
}

static struct text rendered(struct jsonl *self, struct memo *memo, uint32_t id,
			    void (*render)(struct jsonl *, struct json_writer *, uint32_t))
{
	uint32_t *known = memo_at(memo, self->dictionary, id);
	if (!*known) {
		self->scratch.size = 0;
		render(self, &(struct json_writer){ &self->scratch }, id);
		*known = string_table_intern(&self->rendered, buffer_text(&self->scratch)) + 1;
	}
	return string_table_text(&self->rendered, *known - 1);
}

/* A timed record weighs nothing, so that a sum over all objects is still the stream's weight. */
static void add_figures(struct json_writer *json, const struct sample *sample,
			const struct context *context, bool is_traced)
{
	bool is_timed = is_traced && context->kind >= KIND_MARKER;
	json_number(json, "weight", is_timed ? 0 : sample->weight);
	json_number(json, "samples", is_timed ? 0 : sample->count);
	if (!is_traced)
		return;
	add_id(json, "duration", context_lasts(context) ? (int64_t)sample->weight : NO_ID);
	add_id(json, "self", context->kind == KIND_MARKER ? (int64_t)sample->self : NO_ID);
	if (context->kind == KIND_COUNTER)
		json_real(json, "value", sample->value);
	else
		json_null(json, "value");
	add_id(json, "queued", context->kind == KIND_JOB ? (int64_t)sample->queued : NO_ID);
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct jsonl *self = (struct jsonl *)stage;
	if (dictionary_was_reset(self->dictionary, &self->watch))
		string_table_release(&self->rendered);
	struct json_writer json = { &stage->output->buffer };
	json_open(&json, NULL, '{');
	if (sample->time == NO_TIME)
		json_null(&json, "time");
	else
		json_number(&json, "time", sample->time);
	add_figures(&json, sample, context_of(self->dictionary, sample->context),
		    stage->view->segment.is_traced);
	json_raw(&json, NULL, rendered(self, &self->contexts, sample->context, render_context));
	json_open(&json, "stack", '[');
	for (uint32_t i = 0; i < sample->depth; i++)
		json_raw(&json, NULL,
			 rendered(self, &self->frames, sample->frames[i], render_frame));
	json_close(&json, ']');
	json_close(&json, '}');
	buffer_add_byte(json.out, '\n');
	output_written(stage->output);
}

static void start(struct stage *stage)
{
	((struct jsonl *)stage)->dictionary = stage->dictionary;
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	if (item->kind == ITEM_TIMED)
		take_sample(stage, &item->sample);
	else if (item->kind == ITEM_END)
		memo_release(&((struct jsonl *)stage)->contexts);
}

static void finish(struct stage *stage)
{
	struct jsonl *self = (struct jsonl *)stage;
	string_table_release(&self->rendered);
	memo_release(&self->frames);
	memo_release(&self->contexts);
	free(self->labels.items);
	buffer_release(&self->scratch);
}

const struct stage_type jsonl_export = {
	.size = sizeof(struct jsonl),
	.start = start,
	.sample = take_sample,
	.item = take_item,
	.finish = finish,
};
