/* A Perfetto trace as packets, and the fields of their messages. */
#pragma once

#include "base/memory.h"
#include "base/protobuf.h"
#include "os/input.h"
#include "os/unpacker.h"

enum packets_ending { PACKETS_WHOLE, PACKETS_CUT, PACKETS_DAMAGED };

/* Set `input`, and zero the rest. */
struct packet_source {
	struct input *input;
	uint64_t offset; /* of the last packet, or of the one that held it compressed */
	enum packets_ending ending;
	struct buffer unpacked;
	struct cursor unread; /* of `unpacked` */
	bool is_unpacked;     /* whether the last packet is from there */
};

bool starts_as_perfetto(struct text start);

/* False at the end, or where no whole packet starts. The packet lasts until the next call. */
bool packets_next(struct packet_source *source, struct text *packet);
/* Makes the packets in a compressed field of the last packet the next ones. */
void packets_unpack(struct packet_source *source, struct text packed, enum packing packing);
void packets_release(struct packet_source *source);

/* Fails with the offset and the remedy. `problem` follows "the packet at byte N". */
_Noreturn void packets_fail(const struct packet_source *source, const char *problem);

/* Like protobuf_next(), but a malformed message fails the program. */
ALWAYS_INLINE bool next_field(const struct packet_source *source, struct cursor *message,
			      struct protobuf_field *field)
{
	if (protobuf_next(message, field))
		return true;
	if (message->bad)
		packets_fail(source, "is malformed");
	return false;
}

enum { SMALL_FIELDS = 24 };

/* The last of each field of a message, by number; larger numbers are left out. */
struct small_message {
	uint32_t present; /* a bit for each; the others are not initialised */
	struct protobuf_field fields[SMALL_FIELDS];
};

static inline void keep_small_field(struct small_message *message,
				    const struct protobuf_field *field)
{
	if (field->number < SMALL_FIELDS) {
		message->present |= 1U << field->number;
		message->fields[field->number] = *field;
	}
}

void read_small_message(const struct packet_source *source, struct text bytes,
			struct small_message *message);

static inline bool has_field(const struct small_message *message, unsigned number)
{
	return message->present >> number & 1;
}

static inline uint64_t field_value(const struct small_message *message, unsigned number)
{
	return has_field(message, number) ? message->fields[number].value : 0;
}

static inline struct text field_bytes(const struct small_message *message, unsigned number)
{
	return has_field(message, number) ? message->fields[number].bytes : TEXT("");
}

/* A thread or process id, which is 32 bits wide whether it was written signed or not. */
static inline int64_t field_id(const struct small_message *message, unsigned number)
{
	return (int32_t)field_value(message, number);
}

/* Appends the varints of a repeated field, packed or not. */
void add_repeated(const struct packet_source *source, const struct protobuf_field *field,
		  number_list *numbers);
/* The same for numbers of 8 bytes. */
void add_repeated_fixed(const struct protobuf_field *field, number_list *numbers);
/* The varints of each field of a message that has this number, in place of what the list held. */
void read_repeated(const struct packet_source *source, struct text message, unsigned number,
		   number_list *numbers);
