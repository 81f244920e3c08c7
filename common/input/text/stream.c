/* simpleperf's report-sample text, and our own streams. */
#include "input/format.h"
#include "input/symbol_names.h"
#include "stream/importer.h"
#include "stream/record.h"

static struct context_switch parse_switch(const struct stream_reader *reader, struct text record)
{
	struct context_switch change = { .cpu = NO_ID };
	struct text on, time, tid;
	if (!record_find(record, "switch_on", &on) || !record_find(record, "time", &time) ||
	    !record_find(record, "thread_id", &tid) || !parse_decimal(time, &change.time) ||
	    !parse_signed(tid, &change.tid) || !(text_is(on, "true") || text_is(on, "false")))
		stream_fail(&reader->view,
			    "a context_switch record needs switch_on (true or false), time "
			    "and thread_id");
	change.kind = text_is(on, "true") ? SWITCH_IN : SWITCH_OUT;
	return change;
}

struct translator {
	struct importer importer;
	struct symbol_names names;
	struct memo readable_frames;
};

/* simpleperf prints a name as it is when its demangler refuses it. */
static void demangle_stack(struct translator *translator, size_t depth)
{
	struct dictionary *dictionary = translator->importer.to;
	for (frame_id *id = translator->importer.stack.items; depth--; id++) {
		uint32_t *known = memo_at(&translator->readable_frames, dictionary, *id);
		if (!*known) {
			struct frame frame = *frame_of(dictionary, *id);
			frame.symbol =
				readable_symbol(&translator->names, dictionary, frame.symbol);
			*known = intern_frame(dictionary, frame) + 1;
		}
		*id = *known - 1;
	}
}

static void hand_over(struct stream_reader *reader, struct stream_item *item,
		      struct translator *translator, struct sink *sink)
{
	switch (item->kind) {
	case ITEM_BEGIN:
		sink_begin_stream(sink, item->record, reader->view.encoding);
		break;
	case ITEM_SAMPLE:
	case ITEM_TIMED:
		importer_move(&translator->importer, &item->sample);
		if (!reader->view.segment.decoded)
			demangle_stack(translator, item->sample.depth);
		sink_sample(sink, &item->sample);
		break;
	case ITEM_RECORD:
		if (record_is(item->record, "context_switch") && !reader->view.segment.decoded)
			sink_switch(sink, parse_switch(reader, item->record));
		else
			sink_record(sink, item->record);
		break;
	case ITEM_END:
		sink_record(sink, item->record);
		sink_end(sink);
		break;
	}
}

static void read_stream(struct input *input, const struct decode_options *options,
			struct sink *sink)
{
	/* The reader resets its dictionary when it likes, so it cannot share the sink's. */
	struct dictionary *dictionary = dictionary_create();
	struct output *waiter = input->waiter;
	struct stream_reader *reader = stream_reader_over(input, dictionary);
	reader->allow_truncated = options->allow_truncated;
	reader->waiter = waiter;
	struct translator translator = { .importer = { .to = sink_dictionary(sink),
						       .from = dictionary } };
	for (struct stream_item item; stream_read(reader, &item); sink_checkpoint(sink))
		hand_over(reader, &item, &translator, sink);
	importer_release(&translator.importer);
	symbol_names_release(&translator.names);
	memo_release(&translator.readable_frames);
	stream_reader_close(reader);
	dictionary_destroy(dictionary);
}

const struct format stream_format = {
	.name = "report-sample text",
	.is_symbolized = true,
	.recognise = looks_like_stream,
	.read = read_stream,
};
