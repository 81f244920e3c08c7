/* A parsed pattern. */
#pragma once

#include "match/attribute.h"
#include "match/expression.h"
#include "stream/memo.h"

enum node_kind { NODE_TERM, NODE_NOT, NODE_AND, NODE_OR, NODE_HAS, NODE_LEAF };

/* What a node's result depends on. */
enum { ON_FRAME = 1, ON_CONTEXT = 2, ON_STACK = 4 };

struct node {
	enum node_kind kind;
	unsigned depends;
	struct node *child, *sibling;

	/* Of a term. */
	struct attribute attribute;
	struct expression *expression; /* NULL when it tests equality */
	struct buffer operand;

	/* For the evaluator. */
	struct memo by_id, by_name;
	bool holds_for_sample;
};

/* Fails, after `place`, on a bad pattern. */
struct node *parse_pattern(struct dictionary *dictionary, struct text source, const char *place);
void node_destroy(struct node *node);
