/*
 * The frame of every program that reads streams: shared options, dictionary, reader and output.
 *
 *	struct filter *filter = filter_open(files);
 *	for (struct sample sample; filter_next_sample(filter, &sample);)
 *		filter_write_sample(filter, &sample);
 *	filter_close(filter);
 */
#pragma once

#include "stream/writer.h"

struct stream_settings {
	const char *output;
	bool allow_truncated, compact, text;
};

extern struct stream_settings stream_settings;
extern const struct option_spec stream_io_options[];	   /* -o, --allow-truncated */
extern const struct option_spec stream_encoding_options[]; /* -c, --text */

/* What -c or --text asks for, or else `otherwise`. */
enum stream_encoding chosen_encoding(enum stream_encoding otherwise);

struct filter {
	struct dictionary *dictionary;
	struct stream_reader *reader;
	struct output *output;
	struct stream_writer *writer; /* made by the first record written, in the encoding read */
	bool writes_stream;
};

/* For a program that writes a stream. */
struct filter *filter_open(struct arguments files);
/* For one that adds up weights and writes something else to filter->output. */
struct filter *filter_open_report(struct arguments files);

/* The next sample. Other records are copied through, or skipped by a report. */
bool filter_next_sample(struct filter *filter, struct sample *sample);

/* For filters that call stream_read() themselves. */
void filter_write_record(struct filter *filter, struct text record);
void filter_write_item(struct filter *filter, const struct stream_item *item);

static inline void filter_write_sample(struct filter *filter, const struct sample *sample)
{
	stream_write_sample(filter->writer, sample);
}

/* Closes the stream, gives a -o file its name, and frees everything. Call it only on success. */
void filter_close(struct filter *filter);
