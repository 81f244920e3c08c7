/* Rule files; see samplepipe-rules(5). */
#pragma once

#include "match/pattern.h"

enum policy { POLICY_NEAREST, POLICY_PRIORITY };

struct rule {
	uint32_t class_id; /* in rules.classes */
	struct pattern *pattern;
	struct text source, place;
	bool is_inline;
};

/* Empty when zeroed. */
struct rules {
	struct text label, default_class; /* empty when not given */
	enum policy policy;
	bool has_policy;
	ARRAY(struct rule) list;
	ARRAY(struct rule) skips;
	struct string_table classes; /* in rule order */
	struct arena arena;
};

#define NO_RULE UINT32_MAX

static inline struct text rules_class_of(const struct rules *rules, uint32_t rule)
{
	return string_table_text(&rules->classes, rules->list.items[rule].class_id);
}

/* These fail on a bad line, naming it. Patterns are compiled for the stream of `view`. */
void rules_read_file(struct rules *rules, struct stream_view *view, const char *path);
/* The same for a file that is in memory. */
void rules_read_text(struct rules *rules, struct stream_view *view, struct text text,
		     const char *name);
/* A rule or directive from the command line. */
void rules_add_inline(struct rules *rules, struct stream_view *view, const char *line);
/* Overrides any %label. */
void rules_set_label(struct rules *rules, struct text label, const char *place);

/* At the end of the input: fails on a field that the stream never had. */
void rules_check_fields(const struct rules *rules);
/*
 * The same, and warns of an inline rule that never matched,
 * and of a file none of whose rules did: one file often serves many programs.
 */
void rules_finish(const struct rules *rules);
void rules_release(struct rules *rules);
