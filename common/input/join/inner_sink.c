#include "input/join/inner_sink.h"

struct inner_sink {
	struct stage end; /* first, so that its functions find the rest */
	struct stage source;
	struct stream_view view;
	struct item_receiver receiver;
	struct sink *sink;
};

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct item_receiver to = ((struct inner_sink *)stage)->receiver;
	if (item_has_sample(item))
		to.sample(to.receiver, stage->view->dictionary, &item->sample);
	else
		to.record(to.receiver, stage->view, item->record);
}

struct inner_sink *inner_sink_create(struct item_receiver receiver, const struct input *input,
				     const struct format *format, struct sink *parent)
{
	static const struct stage_type end_type = { .item = take_item }, source_type = { 0 };
	struct inner_sink *inner = NEW(struct inner_sink);
	inner->receiver = receiver;
	inner->view =
		(struct stream_view){ .dictionary = dictionary_create(), .input = input->name };
	inner->end = (struct stage){ .type = &end_type,
				     .name = diagnostics_program,
				     .view = &inner->view };
	inner->source = (struct stage){ .type = &source_type,
					.name = diagnostics_program,
					.output = sink_output(parent),
					.dictionary = inner->view.dictionary,
					.next = &inner->end };
	inner->sink = sink_create_for(
		&inner->source, (struct sink_settings){ .allow_truncated = input->allow_truncated,
							.sort_bytes = DEFAULT_SORT_BYTES,
							.parent = parent });
	sink_set_input(inner->sink, input->name, format->name);
	return inner;
}

struct sink *sink_of(const struct inner_sink *inner)
{
	return inner->sink;
}

void inner_sink_destroy(struct inner_sink *inner)
{
	sink_finish(inner->sink);
	stage_finish(&inner->source);
	buffer_release(&inner->source.closing);
	dictionary_destroy(inner->view.dictionary);
	view_release(&inner->view);
	free(inner);
}
