#include "hold/spool.h"

#include "os/file.h"
#include "stream/encoding/reader.h"
#include "stream/encoding/writer.h"

struct spool {
	int fd;
	struct dictionary *dictionary;
	struct output *output;
	struct stream_writer *writer;
	struct input *input;
	struct stream_reader *reader;
};

struct spool *spool_create(struct dictionary *dictionary)
{
	struct spool *spool = NEW(struct spool);
	spool->fd = temporary_open();
	spool->dictionary = dictionary;
	spool->output = output_to_temporary(spool->fd);
	spool->writer = stream_writer_create(spool->output, dictionary, ENCODING_COMPACT);
	return spool;
}

void spool_write(struct spool *spool, const struct stream_item *item)
{
	stream_write_item(spool->writer, item);
	if (item->kind == ITEM_END) {
		stream_writer_finish(spool->writer);
		output_close(spool->output);
	}
}

void spool_write_sample(struct spool *spool, const struct sample *sample)
{
	stream_write_sample(spool->writer, sample);
}

bool spool_read(struct spool *spool, struct stream_item *item)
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

void spool_rewind(struct spool *spool)
{
	if (!spool->reader)
		return;
	stream_reader_close(spool->reader);
	input_close(spool->input);
	spool->reader = NULL;
}

void spool_destroy(struct spool *spool)
{
	spool_rewind(spool);
	file_close(spool->fd);
	free(spool);
}
