/* Builds protocol buffer messages, and writes the outermost one through gzip. */
#pragma once

#include <stdint.h>

#include "os/output.h"

void proto_add_varint(struct buffer *message, uint64_t value);
/* Leaves out a zero, which is every field's default. */
void proto_add_number(struct buffer *message, unsigned field, uint64_t value);
void proto_add_bytes(struct buffer *message, unsigned field, struct text bytes);
/* Adds `inner` as a field, and empties it for its next use. */
void proto_move(struct buffer *message, unsigned field, struct buffer *inner);

struct proto_file {
	struct buffer message; /* add to it freely, and call proto_file_written() now and then */
	struct output *output;
	struct z_stream_s *zlib;
};

struct proto_file proto_file_open(struct output *output);
void proto_file_written(struct proto_file *file);
/* The output stays open. */
void proto_file_close(struct proto_file *file);
