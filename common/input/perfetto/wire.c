#include "input/perfetto/wire.h"

#include <inttypes.h>

#include "base/limits.h"

enum { PACKET_TAG = 0x0a, UNPACK_STEP = 256 << 10, LAST_MESSAGE_FIELD = 2 };

static bool has_binary_byte(struct text bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		if ((unsigned char)bytes.at[i] < '\t' ||
		    ((unsigned char)bytes.at[i] > '\r' && (unsigned char)bytes.at[i] < '\033'))
			return true;
	return false;
}

/* A transfer in text mode put CR before every LF, and so before the first packet's tag. */
static bool has_converted_line_ends(struct text start)
{
	enum { SHOWN = 16 };
	start.size = MIN(start.size, SHOWN);
	return (text_starts_with(start, "\r\n") || text_starts_with(start, "\r\r\n")) &&
	       has_binary_byte(start);
}

/* Text with a blank first line has the same first byte, and so has a pprof profile. */
bool starts_as_perfetto(struct text start)
{
	enum { SHOWN = 256 };
	struct cursor file = cursor_over(start);
	if (cursor_u8(&file) != PACKET_TAG)
		return has_converted_line_ends(start);
	uint64_t size = protobuf_varint(&file);
	bool is_whole = size <= cursor_left(&file);
	struct cursor packet = cursor_over(cursor_bytes(&file, MIN(size, cursor_left(&file))));
	for (struct protobuf_field field; protobuf_next(&packet, &field);)
		if (!field.number || (field.number <= LAST_MESSAGE_FIELD && field.value))
			return false;
	return !file.bad && !(is_whole && packet.bad) &&
	       (!cursor_left(&file) || cursor_u8(&file) == PACKET_TAG) &&
	       has_binary_byte((struct text){ start.at, MIN(start.size, SHOWN) });
}

bool starts_with_symbols(struct text start)
{
	enum { PACKET_SYMBOLS = 61, PACKET_JAVA_NAMES = 64 };
	struct cursor file = cursor_over(start);
	cursor_u8(&file);
	protobuf_varint(&file);
	uint64_t first_field = protobuf_varint(&file) >> 3;
	return first_field == PACKET_SYMBOLS || first_field == PACKET_JAVA_NAMES;
}

void packets_fail(const struct packet_source *source, const char *problem)
{
	fail("%s: the packet at byte %" PRIu64 " %s; copy the trace again with adb pull, or keep "
	     "what precedes it with head -c %" PRIu64 "%s",
	     source->input->name, source->offset, problem, source->offset,
	     source->input->unpacker ? " after unpacking" : "");
}

void packets_flaw(const struct packet_source *source, const char *problem)
{
	struct packet_flaws *flaws = source->flaws;
	if (!flaws->count)
		*flaws = (struct packet_flaws){ 0, source->offset, problem, false };
	flaws->count += !flaws->is_in_last;
	flaws->is_in_last = true;
}

static bool next_unpacked(struct packet_source *source, struct text *packet)
{
	struct protobuf_field field;
	if (!next_field(source, &source->unread, &field)) {
		source->unread = cursor_over(TEXT(""));
		return false;
	}
	*packet = field.bytes;
	return true;
}

bool packets_next(struct packet_source *source, struct text *packet)
{
	source->is_unpacked = next_unpacked(source, packet);
	source->flaws->is_in_last = false;
	if (source->is_unpacked)
		return true;
	struct input *input = source->input;
	source->offset = input_offset(input);
	struct cursor header = cursor_over(input_peek(input, 1 + VARINT_MAX_SIZE));
	if (!header.size)
		return false;
	uint8_t tag = cursor_u8(&header);
	if (tag == '\r' && !source->offset)
		fail("%s: a transfer in text mode changed its LF bytes to CR LF; copy it again "
		     "with adb pull",
		     input->name);
	uint64_t size = protobuf_varint(&header);
	if (tag != PACKET_TAG || header.bad) {
		bool is_cut = tag == PACKET_TAG && header.size <= VARINT_MAX_SIZE;
		source->ending = is_cut ? PACKETS_CUT : PACKETS_DAMAGED;
		return false;
	}
	if (size > LIMIT_RECORD_BYTES)
		packets_fail(source, "is past the limit of 64 MiB");
	struct text bytes = input_peek(input, header.at + (size_t)size);
	if (bytes.size - header.at < size) {
		source->ending = PACKETS_CUT;
		return false;
	}
	*packet = (struct text){ bytes.at + header.at, (size_t)size };
	input_consume(input, header.at + packet->size);
	return true;
}

bool packets_unpack(struct packet_source *source, struct text packed, enum packing packing)
{
	if (source->is_unpacked)
		packets_fail(source, "has compressed packets inside compressed packets");
	struct buffer *unpacked = &source->unpacked;
	struct unpacker *unpacker = unpacker_create(packing, NULL);
	unpacked->size = 0;
	for (size_t size;
	     (size = unpacker_run(unpacker, &packed, buffer_reserve(unpacked, UNPACK_STEP),
				  UNPACK_STEP));) {
		unpacked->size += size;
		if (unpacked->size > LIMIT_RECORD_BYTES)
			packets_fail(source, "unpacks to more than the limit of 64 MiB");
	}
	bool is_whole = unpacker_is_whole(unpacker);
	unpacker_free(unpacker);
	if (is_whole)
		source->unread = cursor_over(buffer_text(unpacked));
	else
		packets_flaw(source, "has corrupt compressed data");
	return is_whole;
}

void packets_release(struct packet_source *source)
{
	buffer_release(&source->unpacked);
}

void read_repeated(const struct packet_source *source, struct text message, unsigned number,
		   number_list *numbers)
{
	struct cursor rest = cursor_over(message);
	numbers->count = 0;
	for (struct protobuf_field field; next_field(source, &rest, &field);)
		if (field.number == number)
			add_repeated(source, &field, numbers);
}
