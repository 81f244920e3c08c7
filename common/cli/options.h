/* One table per program drives parsing, --help and shell completion. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct arguments {
	const char **items;
	size_t count, capacity;
};

enum option_kind {
	OPTION_FLAG,	 /* bool */
	OPTION_TEXT,	 /* const char *; giving it twice is an error */
	OPTION_LIST,	 /* struct arguments; it may repeat */
	OPTION_COUNT,	 /* uint64_t: a positive whole number */
	OPTION_CHOICE,	 /* int: the index among the words of `argument`, as in "tsv|csv" */
	OPTION_DURATION, /* uint64_t: nanoseconds */
};

/* A table ends with { 0 }. Each row has INTO(), DURATION_INTO() or `call`. */
struct option_spec {
	int letter; /* or 0 */
	const char *name;
	const char *argument; /* as --help shows it; NULL when the option takes none */
	const char *help;

	enum option_kind kind;
	/* A choice that is given as --name=WORD, or as --name for the first word. */
	bool is_optional;
	size_t offset;
	size_t given; /* one more than the offset of a bool, or 0 */
	/* For options whose order matters. `settings` is the table's struct. */
	void (*call)(void *settings, const char *argument);
};

/* clang-format off */
/* Stores the option in this member of the table's struct, in the way that its type says. */
#define INTO(type, member)                                                                  \
	.offset = offsetof(type, member),                                                   \
	.kind = _Generic(((type *)0)->member, bool: OPTION_FLAG, const char *: OPTION_TEXT, \
			 struct arguments: OPTION_LIST, uint64_t: OPTION_COUNT, int: OPTION_CHOICE)
/* clang-format on */
#define DURATION_INTO(type, member) .offset = offsetof(type, member), .kind = OPTION_DURATION
/* Also sets this bool. */
#define GIVEN(type, member) .given = (offsetof(type, member) + 1)

struct option_table {
	const struct option_spec *specs;
	size_t offset; /* of the table's struct in the program's */
};

/* Options of another program, which this one takes and hands on. A list ends with { 0 }. */
struct forwarded_options {
	const struct command *to;
	const char *names; /* blank-separated */
};

enum { COMMAND_MAX_TABLES = 6 };

/* The headings of `sp help`. */
enum task { TASK_READ, TASK_EDIT, TASK_ANSWER, TASK_SHOW, TASK_COUNT };

struct command {
	const char *name;
	enum task task;
	const char *operands; /* "PATTERN [FILE]..." */
	const char *summary;
	const char *details; /* optional lines after the options */
	const char *example;
	struct option_table tables[COMMAND_MAX_TABLES]; /* its own, then shared ones */
	const struct forwarded_options *forwarded;
	/* Takes each of those, once for each program that has it. `argument` may be NULL. */
	void (*forward)(void *settings, const struct command *to, const struct option_spec *option,
			const char *argument);
};

/*
 * Stores the options in `settings`, answers --help, --version and --completion, and returns the
 * operands, which point into argv.
 */
struct arguments options_parse(const struct command *command, void *settings, int argc,
			       char **argv);
/* Frees the lists that options_parse() has filled. */
void options_release(const struct command *command, void *settings);

/* Removes the first operand; fails, naming `what`, when there is none. */
const char *operands_take(struct arguments *operands, const char *what);

/* The index of `word` in "a|b|c"; fails, naming `what`, when it is not there. */
int options_choose(const char *what, const char *choices, const char *word);

/* The files, or else "-". */
struct arguments operands_or_standard_input(struct arguments files);
