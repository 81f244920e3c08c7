#include "input/sink/runs.h"

#include <errno.h>

#include "os/file.h"
#include "stream/encoding/writer.h"
#include "stream/record.h"

/* Each open run has a dictionary of its own, so these bound the memory of a merge. */
enum { MERGE_WIDTH = 6, RUN_FRAMES = 1 << 16, RUN_NAME_BYTES = 4 << 20 };

/* A run holds a switch as this, followed by the numbers of a struct context_switch. */
#define SWITCH_PREFIX "switch:\n  is:"

struct run_writer {
	int fd;
	struct dictionary *dictionary;
	struct output *output;
	struct stream_writer *stream;
	struct buffer record;
};

struct run_reader {
	int fd;
	struct input *input;
	struct stream_reader *stream;
	struct importer importer;
	struct sink_moment next;
	bool has_next, by_beginning;
};

struct run_merge {
	struct run_reader readers[MERGE_WIDTH];
	size_t count;
};

static struct run_writer start_run(void)
{
	struct run_writer writer = { .fd = temporary_open(), .dictionary = dictionary_create() };
	writer.output = output_to_temporary(writer.fd);
	writer.stream = stream_writer_create(writer.output, writer.dictionary, ENCODING_COMPACT);
	stream_write_record(writer.stream,
			    TEXT("meta_info:\n  trace_offcpu: false\n  traced: true\n"));
	return writer;
}

/* Its ids are those of the writer's dictionary, which may be reset afterwards. */
static void write_moment(struct run_writer *writer, const struct sink_moment *moment)
{
	if (!moment->is_switch) {
		struct dictionary *dictionary = writer->dictionary;
		stream_write_sample(writer->stream, &moment->sample);
		if (dictionary->frames.count >= RUN_FRAMES ||
		    dictionary->names.bytes >= RUN_NAME_BYTES || dictionary_is_full(dictionary))
			dictionary_reset(dictionary);
		return;
	}
	const struct context_switch *change = &moment->change;
	writer->record.size = 0;
	buffer_printf(&writer->record, SWITCH_PREFIX " %" PRIx64 " %" PRIx64 " %" PRIx64 " %x\n",
		      change->time, (uint64_t)change->tid, (uint64_t)change->cpu, change->kind);
	stream_write_record(writer->stream, buffer_text(&writer->record));
}

static struct context_switch parse_switch(struct text numbers)
{
	uint64_t values[4] = { 0 };
	numbers = text_take_until(&numbers, '\n');
	for (size_t i = 0; i < COUNT_OF(values); i++)
		parse_hex(text_take_word(&numbers), &values[i]);
	return (struct context_switch){ .time = values[0],
					.tid = (int64_t)values[1],
					.cpu = (int64_t)values[2],
					.kind = (enum switch_kind)values[3] };
}

static struct run finish_run(struct run_writer *writer, unsigned merges)
{
	build_closing_record(&writer->record, 0, 0);
	stream_write_record(writer->stream, buffer_text(&writer->record));
	stream_writer_finish(writer->stream);
	output_close(writer->output);
	buffer_release(&writer->record);
	dictionary_destroy(writer->dictionary);
	if (!file_seek(writer->fd, 0))
		fail("cannot rewind %s: %s", temporary_description(), strerror(errno));
	return (struct run){ writer->fd, merges };
}

static void advance(struct run_reader *reader)
{
	reader->has_next = true;
	for (struct stream_item item; stream_read(reader->stream, &item);) {
		if (item_has_sample(&item)) {
			reader->next =
				moment_of_sample(reader->stream->view.dictionary, &item.sample);
			if (reader->by_beginning)
				reader->next.time = item.sample.time;
			return;
		}
		if (text_take_prefix(&item.record, SWITCH_PREFIX)) {
			reader->next = moment_of_switch(parse_switch(item.record));
			return;
		}
	}
	reader->has_next = false;
}

/* Takes the newest runs, as many as one merge can. */
static struct run_merge *open_newest(struct runs *runs, struct dictionary *into)
{
	struct run_merge *merge = NEW(struct run_merge);
	merge->count = MIN(runs->list.count, MERGE_WIDTH);
	runs->list.count -= merge->count;
	for (size_t i = 0; i < merge->count; i++) {
		struct run_reader *reader = &merge->readers[i];
		reader->fd = runs->list.items[runs->list.count + i].fd;
		reader->by_beginning = runs->by_beginning;
		reader->input = input_from_fd(reader->fd, temporary_description());
		reader->stream = stream_reader_over(reader->input, dictionary_create());
		reader->importer =
			(struct importer){ .to = into, .from = reader->stream->view.dictionary };
		advance(reader);
	}
	return merge;
}

static void merge_newest(struct runs *runs)
{
	unsigned merges = runs->list.items[runs->list.count - 1].merges + 1;
	struct run_writer writer = start_run();
	struct run_merge *merge = open_newest(runs, writer.dictionary);
	for (struct sink_moment moment; merge_next(merge, &moment);)
		write_moment(&writer, &moment);
	merge_close(merge);
	struct run merged = finish_run(&writer, merges);
	ARRAY_PUSH(runs->list, merged);
}

static bool newest_are_alike(const struct runs *runs)
{
	size_t count = runs->list.count;
	return count >= MERGE_WIDTH &&
	       runs->list.items[count - MERGE_WIDTH].merges == runs->list.items[count - 1].merges;
}

void runs_add(struct runs *runs, struct backlog *backlog, const struct dictionary *dictionary)
{
	struct run_writer writer = start_run();
	struct importer importer = { .to = writer.dictionary, .from = dictionary };
	for (const struct sink_moment *held; (held = backlog_take(backlog, NO_TIME));) {
		struct sink_moment moment = *held;
		if (!moment.is_switch)
			importer_move(&importer, &moment.sample);
		write_moment(&writer, &moment);
	}
	importer_release(&importer);
	struct run run = finish_run(&writer, 0);
	backlog_release(backlog);
	/* Merging only runs of like size keeps both the passes and the open files logarithmic. */
	while (newest_are_alike(runs))
		merge_newest(runs);
	ARRAY_PUSH(runs->list, run);
}

struct run_merge *merge_open(struct runs *runs, struct dictionary *into)
{
	while (runs->list.count > MERGE_WIDTH)
		merge_newest(runs);
	struct run_merge *merge = open_newest(runs, into);
	free(runs->list.items);
	*runs = (struct runs){ 0 };
	return merge;
}

bool merge_next(struct run_merge *merge, struct sink_moment *moment)
{
	struct run_reader *earliest = NULL;
	for (size_t i = 0; i < merge->count; i++) {
		struct run_reader *reader = &merge->readers[i];
		if (reader->has_next && (!earliest || reader->next.time < earliest->next.time))
			earliest = reader;
	}
	if (!earliest)
		return false;
	*moment = earliest->next;
	if (!moment->is_switch)
		importer_move(&earliest->importer, &moment->sample);
	advance(earliest);
	return true;
}

void merge_close(struct run_merge *merge)
{
	for (size_t i = 0; i < merge->count; i++) {
		struct run_reader *reader = &merge->readers[i];
		struct dictionary *dictionary = reader->stream->view.dictionary;
		importer_release(&reader->importer);
		stream_reader_close(reader->stream);
		dictionary_destroy(dictionary);
		input_close(reader->input);
		file_close(reader->fd);
	}
	free(merge);
}
