#include "stream/encoding/writer.h"

#include "os/file.h"
#include "stream/encoding/compact_format.h"
#include "stream/encoding/text_format.h"
#include "stream/record.h"
#include "stream/repeat.h"
#include "stream/unread.h"

/* Text samples between two looks for a reader that takes the compact encoding. */
enum { SAMPLES_PER_LOOK = 32 };

struct stream_writer {
	struct output *output;
	const struct dictionary *dictionary;
	enum stream_encoding encoding, segment_encoding;
	bool may_switch;
	unsigned samples_until_look;
	struct buffer closing; /* held back */
	struct text_writer text;
	struct compact_writer compact;
};

struct stream_writer *stream_writer_create(struct output *output,
					   const struct dictionary *dictionary,
					   enum stream_encoding encoding)
{
	struct stream_writer *writer = NEW(struct stream_writer);
	writer->output = output;
	writer->dictionary = dictionary;
	writer->encoding = encoding;
	return writer;
}

static void start_compact(struct stream_writer *writer, struct text line)
{
	buffer_add(&writer->output->buffer, line);
	compact_writer_restart(&writer->compact, writer->dictionary);
	writer->segment_encoding = ENCODING_COMPACT;
}

/* Nothing waits for the reader: the stream is text until it has been seen. */
static void look_for_reader(struct stream_writer *writer)
{
	if (!writer->may_switch || writer->segment_encoding == ENCODING_COMPACT ||
	    writer->samples_until_look--)
		return;
	writer->samples_until_look = SAMPLES_PER_LOOK;
	if (pipe_has_announced_reader(writer->output->fd))
		start_compact(writer, TEXT(COMPACT_SWITCH_LINE "\n"));
}

void stream_write_record(struct stream_writer *writer, struct text record)
{
	struct buffer *out = &writer->output->buffer;
	if (record_is(record, START_HINT))
		return;
	buffer_add(out, buffer_text(&writer->closing));
	writer->closing.size = 0;
	if (record_is(record, "meta_info")) {
		writer->segment_encoding = ENCODING_TEXT;
		writer->samples_until_look = 0;
		if (writer->encoding == ENCODING_COMPACT)
			start_compact(writer, TEXT(COMPACT_VERSION_LINE "\n"));
	}
	buffer_add(record_is(record, "lost_situation") ? &writer->closing : out, record);
	output_written(writer->output);
}

void stream_write_sample(struct stream_writer *writer, const struct sample *sample)
{
	struct buffer *out = &writer->output->buffer;
	look_for_reader(writer);
	if (writer->segment_encoding == ENCODING_COMPACT)
		compact_write_sample(&writer->compact, writer->dictionary, sample, out);
	else
		text_write_sample(&writer->text, writer->dictionary, sample, out);
	output_written(writer->output);
}

void stream_write_reset(struct stream_writer *writer)
{
	start_compact(writer, TEXT(COMPACT_RESET_LINE "\n"));
}

void stream_write_item(struct stream_writer *writer, const struct stream_item *item)
{
	if (item_has_sample(item))
		stream_write_sample(writer, &item->sample);
	else
		stream_write_record(writer, item->record);
}

void stream_writer_finish(struct stream_writer *writer)
{
	output_add(writer->output, buffer_text(&writer->closing));
	buffer_release(&writer->closing);
	text_writer_release(&writer->text);
	compact_writer_release(&writer->compact);
	free(writer);
}

struct writer_stage {
	struct stage stage;
	struct stream_writer *writer; /* made by the first record, which settles the encoding */
};

static void write_sample(struct stage *stage, const struct sample *sample)
{
	if (repeat_role(stage->dictionary, sample))
		stage_take_repeat(stage, sample);
	else
		stream_write_sample(((struct writer_stage *)stage)->writer, sample);
}

static void write_as_it_is(void *writer, const struct sample *sample)
{
	stream_write_sample(writer, sample);
}

/* Until the pipe has switched, it writes the pieces. */
static bool write_repeat(struct stage *stage, const struct sample *packed)
{
	struct stream_writer *writer = ((struct writer_stage *)stage)->writer;
	writer->samples_until_look = 0;
	look_for_reader(writer);
	bool has_switched = writer->segment_encoding != writer->encoding;
	if (has_switched && stage->repeater)
		repeater_drain(stage->repeater, write_as_it_is, writer);
	if (has_switched)
		stream_write_sample(writer, packed);
	return has_switched;
}

static void write_item(struct stage *stage, const struct stream_item *item)
{
	struct writer_stage *self = (struct writer_stage *)stage;
	if (!self->writer) {
		self->writer =
			stream_writer_create(stage->output, stage->dictionary, stage->encoding);
		self->writer->may_switch = stage_may_ask_reader(stage);
	}
	stream_write_item(self->writer, item);
}

static void finish_writing(struct stage *stage)
{
	struct writer_stage *self = (struct writer_stage *)stage;
	if (self->writer)
		stream_writer_finish(self->writer);
}

const struct stage_type writer_stage = {
	.size = sizeof(struct writer_stage),
	.is_plumbing = true,
	.sample = write_sample,
	.item = write_item,
	.repeat = write_repeat,
	.finish = finish_writing,
};
