#include "input/join/tap.h"

struct tap {
	struct stage end; /* first, so that its functions find the rest */
	struct stage source;
	struct stream_view view;
	struct tap_receiver receiver;
	struct sink *sink;
};

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct tap_receiver to = ((struct tap *)stage)->receiver;
	if (item_has_sample(item))
		to.sample(to.receiver, stage->view->dictionary, &item->sample);
	else
		to.record(to.receiver, stage->view, item->record);
}

struct tap *tap_create(struct tap_receiver receiver, const struct input *input, struct sink *parent)
{
	static const struct stage_type end_type = { .item = take_item }, source_type = { 0 };
	struct tap *tap = NEW(struct tap);
	tap->receiver = receiver;
	tap->view = (struct stream_view){ .dictionary = dictionary_create(), .input = input->name };
	tap->end = (struct stage){ .type = &end_type,
				   .name = diagnostics_program,
				   .view = &tap->view };
	tap->source = (struct stage){ .type = &source_type,
				      .name = diagnostics_program,
				      .output = sink_output(parent),
				      .dictionary = tap->view.dictionary,
				      .next = &tap->end };
	tap->sink = sink_create_for(
		&tap->source, (struct sink_settings){ .allow_truncated = input->allow_truncated,
						      .sort_bytes = DEFAULT_SORT_BYTES,
						      .parent = parent });
	return tap;
}

struct sink *tap_sink(const struct tap *tap)
{
	return tap->sink;
}

void tap_destroy(struct tap *tap)
{
	sink_finish(tap->sink);
	stage_finish(&tap->source);
	buffer_release(&tap->source.closing);
	dictionary_destroy(tap->view.dictionary);
	view_release(&tap->view);
	free(tap);
}
