/* Adds up a stream's leaf addresses by event and function. */
#pragma once

#include "base/tuple_table.h"
#include "match/pattern.h"
#include "output/listing/carried_code.h"
#include "symbols/locator.h"

struct tally {
	uint64_t samples, weight;
};

static inline void tally_add(struct tally *sum, struct tally more)
{
	sum->samples = checked_add(sum->samples, more.samples);
	sum->weight = checked_add(sum->weight, more.weight);
}

enum function_kind {
	FUNCTION_BOUNDED, /* by a symbol or the unwinding tables of a binary that was found */
	FUNCTION_PAGE,	  /* whatever neither covers in one page of such a binary */
	FUNCTION_SHADER,
	FUNCTION_SAMPLED, /* a GPU kernel, of which only the sampled instructions are known */
	FUNCTION_MISSING, /* known only from the stream's frames */
};

struct hot_function {
	enum function_kind kind;
	struct text name, file;
	uint64_t start, size;  /* 0 when unknown */
	struct binary *binary; /* NULL for a shader */
	bool thumb;
	uint32_t shader;       /* in hit_table.carried */
	instruction_list code; /* once disassembled; a shader's stays in hit_table.carried */
	struct text problem;   /* why it has no code, or empty */
};

struct hit {
	uint32_t event, function;
	uint64_t address;	 /* 0 when the sample had none */
	struct text source;	 /* the leaf's `source` field, or empty */
	struct text instruction; /* in a FUNCTION_SAMPLED, or empty */
	struct tally tally;
};

/* One function's hits of one event. */
struct function_hits {
	struct hot_function *function;
	const struct hit *hits; /* by address */
	size_t count;
	struct tally total;
};

struct event_hits {
	struct text name;
	struct tally total;		       /* of the whole stream, whatever the pattern */
	ARRAY(struct function_hits) functions; /* busiest first */
};

struct hit_table {
	ARRAY(struct event_hits) events; /* in the order of their first samples */
	ARRAY(struct hot_function) functions;
	ARRAY(struct hit) hits;
	struct carried_code carried;
	struct string_table texts;
};

/*
 * Fills a zeroed table from the items. With a pattern, only those samples get hits in which
 * it matches the leaf or a function that the leaf is inlined into.
 */
struct collector *collector_create(struct hit_table *table, struct stream_view *view,
				   struct locator *locator, struct pattern *pattern);
void collector_add(struct collector *collector, const struct stream_item *item);
void collector_destroy(struct collector *collector);
/* Fills each event's `functions`. */
void hit_table_rank(struct hit_table *table);
void hit_table_release(struct hit_table *table);

/* A copy that lasts as long as the table. */
struct text hit_table_keep(struct hit_table *table, struct text text);
/* Says why the function has no code. */
void set_problem(struct hit_table *table, struct hot_function *function, const char *format, ...)
	PRINTF_LIKE(3);
/* NULL for any other kind of function. */
const struct carried_shader *function_shader(const struct hit_table *table,
					     const struct hot_function *function);
const instruction_list *function_code(const struct hit_table *table,
				      const struct hot_function *function);
