#include "stream/stage.h"

#include "stream/repeat.h"

const struct option_spec stream_io_options[] = {
	{ 'o', "output", "FILE", "write to FILE, compressed when it ends in .zst",
	  INTO(struct stream_settings, output) },
	{ 0, "allow-truncated", NULL, "use what there is of input that was cut short",
	  INTO(struct stream_settings, allow_truncated) },
	{ 0 },
};

const struct option_spec stream_encoding_options[] = {
	{ 'c', "compact", NULL, "write the compact encoding, for streams that you store",
	  INTO(struct stream_settings, compact) },
	{ 0, "text", NULL, "write text, even into another samplepipe program",
	  INTO(struct stream_settings, text) },
	{ 0 },
};

const struct option_spec pattern_options[] = {
	{ 'F', "fixed-strings", NULL, "take the words of patterns literally",
	  INTO(struct stream_settings, fixed_strings) },
	{ 0 },
};

struct stage *stage_create(const struct stage_type *type)
{
	struct stage *stage = allocate(1, type->size);
	stage->type = type;
	stage->name = type->command.name ? type->command.name : diagnostics_program;
	stage->writes_report = type->writes_report;
	return stage;
}

void stage_destroy(struct stage *stage)
{
	if (stage->delegate)
		stage_destroy(stage->delegate);
	if (stage->type->release)
		stage->type->release(stage);
	options_release(&stage->type->command, stage);
	buffer_release(&stage->closing);
	free(stage);
}

void stage_suggest_encoding(struct stage *stage, enum stream_encoding encoding)
{
	if (stage->has_encoding)
		return;
	stage->has_encoding = true;
	if (stage->settings.compact || stage->settings.text)
		encoding = stage->settings.compact ? ENCODING_COMPACT : ENCODING_TEXT;
	stage->encoding = encoding;
}

bool stage_asks_for_compact(const struct stage *stage)
{
	return stage && !stage->type->renumbers &&
	       (stage->settings.compact || stage_asks_for_compact(stage->next));
}

void stage_start(struct stage *stage)
{
	diagnostics_program = stage->name;
	stage->dictionary = stage->view->dictionary;
	stage->view->needs_weights |= stage->writes_report;
	stage->view->patterns.are_literal |= stage->settings.fixed_strings;
	if (stage->type->start)
		stage->type->start(stage);
	if (stage->delegate) {
		stage->delegate->view = stage->view;
		stage->delegate->output = stage->output;
		stage_start(stage->delegate);
	}
}

static void take_piece(void *receiver, const struct sample *piece)
{
	struct stage *stage = receiver;
	enum item_kind kind =
		stage->type->is_plumbing ? ITEM_SAMPLE : view_note_sample(stage->view, piece);
	stage_take(stage, &(struct stream_item){ .kind = kind, .sample = *piece });
}

void stage_take_repeat(struct stage *stage, const struct sample *packed)
{
	struct dictionary *dictionary = stage->view->dictionary;
	bool is_slice_end = repeat_role(dictionary, packed) == REPEAT_SLICE_END;
	if (is_slice_end && stage->repeater)
		repeater_fill(stage->repeater, unpack_slice_end(packed), take_piece, stage);
	if ((stage->type->repeat && stage->type->repeat(stage, packed)) || is_slice_end)
		return;
	if (!stage->repeater)
		stage->repeater = repeater_create(dictionary);
	repeater_add(stage->repeater, packed);
}

bool stage_skip_timed_repeats(struct stage *stage, const struct sample *packed)
{
	return stage->writes_report && sample_is_timed_record(stage->view->dictionary, packed);
}

void stage_take(struct stage *stage, const struct stream_item *item)
{
	const struct stage_type *type = stage->type;
	if (item->kind == ITEM_END && stage->repeater) {
		repeater_destroy(stage->repeater);
		stage->repeater = NULL;
	}
	if (item->kind == ITEM_BEGIN)
		stage_suggest_encoding(stage, stage->view->encoding);
	if (stage->delegate)
		stage_take(stage->delegate, item);
	else if (item->kind == ITEM_SAMPLE && type->sample)
		type->sample(stage, &item->sample);
	else if (item->kind == ITEM_TIMED && repeat_role(stage->view->dictionary, &item->sample))
		stage_take_repeat(stage, &item->sample);
	else if (type->item)
		type->item(stage, item);
	else if (stage->next)
		stage_emit(stage, item);
}

void stage_emit_sample(struct stage *stage, const struct sample *sample)
{
	struct stage *next = stage->next;
	diagnostics_program = next->name;
	enum item_kind kind =
		next->type->is_plumbing ? ITEM_SAMPLE : view_note_sample(next->view, sample);
	if (kind == ITEM_SAMPLE && next->type->sample)
		next->type->sample(next, sample);
	else
		stage_take(next, &(struct stream_item){ .kind = kind, .sample = *sample });
	diagnostics_program = stage->name;
}

static void pass_record(struct stage *stage, struct text record)
{
	struct stage *next = stage->next;
	struct stream_item item = item_of_record(record);
	diagnostics_program = next->name;
	next->view->encoding = stage->encoding;
	view_note_record(next->view, &item);
	stage_take(next, &item);
	diagnostics_program = stage->name;
}

static void pass_closing(struct stage *stage)
{
	if (stage->closing.size)
		pass_record(stage, buffer_text(&stage->closing));
	stage->closing.size = 0;
}

void stage_emit_record(struct stage *stage, struct text record)
{
	stage_suggest_encoding(stage, ENCODING_TEXT);
	pass_closing(stage);
	if (item_of_record(record).kind == ITEM_END)
		buffer_add(&stage->closing, record);
	else
		pass_record(stage, record);
}

void stage_emit(struct stage *stage, const struct stream_item *item)
{
	if (item_has_sample(item))
		stage_emit_sample(stage, &item->sample);
	else
		stage_emit_record(stage, item->record);
}

void stage_catch_up(struct stage *source)
{
	for (struct stage *later = source->next; later; later = later->next)
		if (later->type->catch_up)
			later->type->catch_up(later);
}

void stage_finish(struct stage *stage)
{
	diagnostics_program = stage->name;
	if (stage->delegate)
		stage_finish(stage->delegate);
	if (stage->type->finish)
		stage->type->finish(stage);
	pass_closing(stage);
}
