/* A pprof profile in memory: its tables, and checked access to what they refer to. */
#pragma once

#include "base/protobuf.h"
#include "base/tuple_table.h"
#include "os/input.h"

typedef ARRAY(struct text) message_list;

/* Messages that have an id, in the order of the file. */
struct pprof_table {
	const char *noun;
	struct tuple_table ids;
	size_t in_order; /* the first so many have the ids 1, 2, 3 and so on */
	message_list messages;
};

/* Every text points into `bytes`, which lasts until the input is next read. */
struct pprof_message {
	const char *name;
	struct text bytes;
	message_list strings, types;
	struct pprof_table mappings, locations, functions;
	struct text period_type;
	uint64_t period, duration;
};

bool pprof_recognise(struct text start);

/* Reads the whole input. The samples are left for the caller to find in `bytes`. */
void pprof_message_read(struct pprof_message *profile, struct input *input);
void pprof_message_release(struct pprof_message *profile);

/* In these, `place` is the part of the profile that is being read. Each fails on damage. */
_Noreturn void pprof_damaged(const struct pprof_message *profile, struct text place,
			     const char *format, ...) PRINTF_LIKE(3);
struct protobuf_numbers pprof_numbers(const struct pprof_message *profile, struct text place);
struct text pprof_text(const struct pprof_message *profile, struct text place, uint64_t index);
/* Appends a repeated field's number, or all that are packed in it. */
void pprof_add_numbers(const struct pprof_message *profile, struct text place,
		       const struct protobuf_field *field, number_list *numbers);
uint32_t pprof_search(const struct pprof_message *profile, struct text place,
		      struct pprof_table *table, uint64_t id);

/* The index in table->messages. Fast path: nearly every writer counts ids from 1. */
static inline uint32_t pprof_find(const struct pprof_message *profile, struct text place,
				  struct pprof_table *table, uint64_t id)
{
	if (id - 1 < table->in_order)
		return (uint32_t)(id - 1);
	return pprof_search(profile, place, table, id);
}

/* Like protobuf_next(), for the cursor over a message of the profile. */
static inline bool pprof_next(const struct pprof_message *profile, struct cursor *message,
			      struct protobuf_field *field)
{
	struct text place = { offset_by(message->base, message->at), 0 };
	bool has_field = protobuf_next(message, field);
	if (message->bad)
		pprof_damaged(profile, place, "a field is malformed, or longer than its message");
	return has_field;
}
