#include "hold/segment_spool.h"

#include "os/file.h"
#include "stream/encoding/reader.h"
#include "stream/encoding/writer.h"

struct segment_spool {
	int fd;
	struct dictionary *dictionary;
	struct output *output;
	struct stream_writer *writer;
	struct input *input;
	struct stream_reader *reader;
};

struct segment_spool *segment_spool_create(struct dictionary *dictionary)
{
	struct segment_spool *spool = NEW(struct segment_spool);
	spool->fd = temporary_open();
	spool->dictionary = dictionary;
	spool->output = output_to_temporary(spool->fd);
	spool->writer = stream_writer_create(spool->output, dictionary, ENCODING_COMPACT);
	return spool;
}

void segment_spool_write(struct segment_spool *spool, const struct stream_item *item)
{
	stream_write_item(spool->writer, item);
	if (item->kind == ITEM_END) {
		stream_writer_finish(spool->writer);
		output_close(spool->output);
	}
}

void segment_spool_write_sample(struct segment_spool *spool, const struct sample *sample)
{
	stream_write_sample(spool->writer, sample);
}

void segment_spool_write_reset(struct segment_spool *spool)
{
	stream_write_reset(spool->writer);
}

bool segment_spool_read(struct segment_spool *spool, struct stream_item *item)
{
	if (!spool->reader) {
		/* Else every frame would be there twice. */
		dictionary_reset(spool->dictionary);
		file_seek(spool->fd, 0);
		spool->input = input_from_fd(spool->fd, temporary_description());
		spool->reader = stream_reader_over(spool->input, spool->dictionary);
	}
	return stream_read(spool->reader, item);
}

void segment_spool_rewind(struct segment_spool *spool)
{
	if (!spool->reader)
		return;
	stream_reader_close(spool->reader);
	input_close(spool->input);
	spool->reader = NULL;
}

void segment_spool_destroy(struct segment_spool *spool)
{
	segment_spool_rewind(spool);
	file_close(spool->fd);
	free(spool);
}
