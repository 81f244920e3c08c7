#include "match/pattern_tree.h"

#include "base/limits.h"
#include "match/words.h"

struct parser {
	struct dictionary *dictionary;
	struct text source, rest;
	const char *place;
	unsigned depth;
};

static _Noreturn void fail_expecting(const struct parser *parser, const char *expected)
{
	struct text word = peek_word(parser->rest);
	if (!word.size)
		fail("%s: '%.*s' ends where %s is expected; to match a keyword as text, put it in "
		     "double quotes",
		     parser->place, TEXT_BRIEF(parser->source), expected);
	fail("%s: in '%.*s', expected %s before '%.*s'; to match a keyword as text, put it in "
	     "double quotes",
	     parser->place, TEXT_BRIEF(parser->source), expected, TEXT_BRIEF(word));
}

/* Accepts the other usual spellings of a value. */
static void respell_operand(struct node *term)
{
	struct text typed = buffer_text(&term->operand);
	uint64_t address;
	if (term->attribute.kind == ATTRIBUTE_ADDRESS && parse_hex(typed, &address)) {
		term->operand.size = 0;
		buffer_printf(&term->operand, "%" PRIx64, address);
	} else if (term->attribute.kind == ATTRIBUTE_PREEMPTED && text_is(typed, "false")) {
		term->operand.size = 0;
		buffer_add_byte(&term->operand, '-');
	}
}

static struct node *parse_term(struct parser *parser)
{
	struct text typed = take_words_until(&parser->rest, "and or not has leaf { }");
	if (!typed.size)
		fail_expecting(parser, "a term");
	struct text field = { typed.at, text_identifier_size(typed) };
	struct text operand = text_after(typed, field.size);
	bool is_equality = field.size && text_take_prefix(&operand, "=");
	if (!is_equality && !(field.size && text_take_prefix(&operand, "~"))) {
		field = TEXT("symbol");
		operand = typed;
	}
	struct node *term = NEW(struct node);
	term->attribute = attribute_named(parser->dictionary, field);
	term->depends = attribute_is_of_frame(term->attribute) ? ON_FRAME : ON_CONTEXT;
	add_unquoted(&term->operand, operand);
	if (is_equality)
		respell_operand(term);
	else if (!term->operand.size)
		fail("%s: '%.*s' has an empty regular expression", parser->place,
		     TEXT_BRIEF(typed));
	else
		term->expression = expression_compile(buffer_text(&term->operand), parser->place);
	return term;
}

static struct node *wrap(enum node_kind kind, struct node *child)
{
	struct node *node = NEW(struct node);
	node->kind = kind;
	node->child = child;
	node->depends = kind == NODE_HAS || kind == NODE_LEAF ? ON_STACK : child->depends;
	return node;
}

static struct node *parse_list(struct parser *parser, enum node_kind kind);

static struct node *parse_unary(struct parser *parser)
{
	if (parser->depth++ > LIMIT_PATTERN_NESTING)
		fail("%s: the pattern nests deeper than the limit of %d", parser->place,
		     LIMIT_PATTERN_NESTING);
	struct node *node;
	if (take_keyword(&parser->rest, "not")) {
		node = wrap(NODE_NOT, parse_unary(parser));
	} else if (take_keyword(&parser->rest, "has")) {
		node = wrap(NODE_HAS, parse_unary(parser));
	} else if (take_keyword(&parser->rest, "leaf")) {
		node = wrap(NODE_LEAF, parse_unary(parser));
	} else if (take_keyword(&parser->rest, "{")) {
		node = parse_list(parser, NODE_OR);
		if (!take_keyword(&parser->rest, "}"))
			fail_expecting(parser, "'}', with a space on each side,");
	} else {
		node = parse_term(parser);
	}
	parser->depth--;
	return node;
}

static struct node *parse_operand(struct parser *parser, enum node_kind kind)
{
	return kind == NODE_OR ? parse_list(parser, NODE_AND) : parse_unary(parser);
}

static struct node *parse_list(struct parser *parser, enum node_kind kind)
{
	struct node *first = parse_operand(parser, kind);
	struct node *list = NULL;
	for (struct node *last = first; take_keyword(&parser->rest, kind == NODE_OR ? "or" : "and");
	     last = last->sibling) {
		if (!list)
			list = wrap(kind, first);
		last->sibling = parse_operand(parser, kind);
		list->depends |= last->sibling->depends;
	}
	return list ? list : first;
}

struct node *parse_pattern(struct dictionary *dictionary, struct text source, const char *place)
{
	if (source.size > LIMIT_PATTERN_BYTES)
		fail("%s: the pattern is longer than the limit of %d bytes", place,
		     LIMIT_PATTERN_BYTES);
	if (!peek_word(source).size)
		fail("%s: the pattern is empty; . matches every sample", place);
	if (memchr(source.at, '\0', source.size))
		fail("%s: the pattern holds a NUL byte", place);
	if (!quotes_are_balanced(source))
		fail("%s: '%.*s' has an unclosed double quote; \\\" matches one", place,
		     TEXT_BRIEF(source));
	struct parser parser = { dictionary, source, source, place, 0 };
	struct node *root = parse_list(&parser, NODE_OR);
	if (peek_word(parser.rest).size)
		fail_expecting(&parser, "'and' or 'or'");
	return root;
}

void node_destroy(struct node *node)
{
	while (node) {
		struct node *sibling = node->sibling;
		node_destroy(node->child);
		if (node->expression)
			expression_destroy(node->expression);
		buffer_release(&node->operand);
		memo_release(&node->by_id);
		memo_release(&node->by_name);
		free(node);
		node = sibling;
	}
}
