/* Writes a message of any size through gzip. */
#pragma once

#include "os/output.h"

struct gzip_writer {
	struct buffer message; /* add to it freely, and call gzip_writer_written() now and then */
	struct output *output;
	struct z_stream_s *zlib;
};

struct gzip_writer gzip_writer_open(struct output *output);
void gzip_writer_written(struct gzip_writer *file);
/* The output stays open. */
void gzip_writer_close(struct gzip_writer *file);
