/* A Perfetto trace as packets, and the fields of their messages. */
#pragma once

#include "base/memory.h"
#include "base/protobuf.h"
#include "os/input.h"
#include "os/unpacker.h"

enum packets_ending { PACKETS_WHOLE, PACKETS_CUT, PACKETS_DAMAGED };

/* Of packets that are left out, in whole or from the flaw on. */
struct packet_flaws {
	uint64_t count, first_offset;
	const char *first_problem;
	bool is_in_last; /* packet */
};

/* Set `input` and `flaws`, and zero the rest. */
struct packet_source {
	struct input *input;
	struct packet_flaws *flaws;
	uint64_t offset; /* of the last packet, or of the one that held it compressed */
	enum packets_ending ending;
	struct buffer unpacked;
	struct cursor unread; /* of `unpacked` */
	bool is_unpacked;     /* whether the last packet is from there */
};

bool starts_as_perfetto(struct text start);
/* Whether the first packet has symbols or Java names, as the files that tools add to a trace do. */
bool starts_with_symbols(struct text start);

/* False at the end, or where no whole packet starts. The packet lasts until the next call. */
bool packets_next(struct packet_source *source, struct text *packet);
/* Makes the packets in a compressed field of the last packet the next ones. False for a flaw. */
bool packets_unpack(struct packet_source *source, struct text packed, enum packing packing);
void packets_release(struct packet_source *source);

/* Fails with the offset and the remedy. `problem` follows "the packet at byte N". */
_Noreturn void packets_fail(const struct packet_source *source, const char *problem);
/* For what costs only its own packet. It is counted, and `problem` must last. */
void packets_flaw(const struct packet_source *source, const char *problem);

/* Like protobuf_next(), but a malformed message is a flaw. */
ALWAYS_INLINE bool next_field(const struct packet_source *source, struct cursor *message,
			      struct protobuf_field *field)
{
	if (protobuf_next(message, field))
		return true;
	if (message->bad)
		packets_flaw(source, "is malformed");
	return false;
}

static inline void read_small_message(const struct packet_source *source, struct text bytes,
				      struct small_message *message)
{
	message->present = 0;
	if (bytes.size && !protobuf_read_small(bytes, message))
		packets_flaw(source, "is malformed");
}

/* A thread or process id, which is 32 bits wide whether it was written signed or not. */
static inline int64_t field_id(const struct small_message *message, unsigned number)
{
	return (int32_t)field_value(message, number);
}

/* Appends the varints of a repeated field, packed or not. */
static inline void add_repeated(const struct packet_source *source,
				const struct protobuf_field *field, number_list *numbers)
{
	if (!protobuf_read_repeated(field, SIZE_MAX, numbers))
		packets_flaw(source, "is malformed");
}

/* The varints of each field of a message that has this number, in place of what the list held. */
void read_repeated(const struct packet_source *source, struct text message, unsigned number,
		   number_list *numbers);
