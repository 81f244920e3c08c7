#include "match/pattern.h"

#include "match/pattern_tree.h"
#include "stream/short_name.h"

struct pattern {
	const struct stream_view *view;
	const struct dictionary *dictionary;
	char *source, *place;
	struct node *root;
	bool has_matched, sees_short_names;
	struct buffer scratch;
	ARRAY(bool) flags;
};

/* As memos hold them. */
enum term_verdict { UNDECIDED, FAILS, HOLDS };

static enum term_verdict verdict_of(bool holds)
{
	return holds ? HOLDS : FAILS;
}

static const struct node *find_term(const struct node *node,
				    bool (*is_wanted)(const struct pattern *, const struct node *),
				    const struct pattern *pattern)
{
	for (; node; node = node->sibling) {
		if (node->kind == NODE_TERM && is_wanted(pattern, node))
			return node;
		const struct node *term = find_term(node->child, is_wanted, pattern);
		if (term)
			return term;
	}
	return NULL;
}

static bool is_about_waits(const struct pattern *pattern, const struct node *term)
{
	(void)pattern;
	return term->attribute.kind == ATTRIBUTE_STATE ||
	       term->attribute.kind == ATTRIBUTE_PREEMPTED;
}

struct pattern *pattern_compile(struct stream_view *view, struct text source, const char *place)
{
	struct pattern *pattern = NEW(struct pattern);
	pattern->root = parse_pattern(view, source, place);
	pattern->sees_short_names = view->patterns.see_short_names;
	pattern->view = view;
	pattern->dictionary = view->dictionary;
	pattern->source = text_copy(source);
	pattern->place = text_copy(text_of(place));
	view->needs_weights |= find_term(pattern->root, is_about_waits, pattern) != NULL;
	return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
	node_destroy(pattern->root);
	buffer_release(&pattern->scratch);
	free(pattern->flags.items);
	free(pattern->source);
	free(pattern->place);
	free(pattern);
}

static bool test_short_name(struct pattern *pattern, const struct node *term, struct text name)
{
	pattern->scratch.size = 0;
	add_short_name(&pattern->scratch, name);
	return expression_matches(term->expression, buffer_text(&pattern->scratch));
}

static bool test_name(struct pattern *pattern, struct node *term, name_id name)
{
	uint32_t *verdict = memo_at(&term->by_name, pattern->dictionary, name);
	if (!*verdict) {
		struct text text = name_text(pattern->dictionary, name);
		bool shortens =
			pattern->sees_short_names && term->attribute.kind == ATTRIBUTE_SYMBOL;
		*verdict = verdict_of(expression_matches(term->expression, text) ||
				      (shortens && test_short_name(pattern, term, text)));
	}
	return *verdict == HOLDS;
}

/* A frame may have several classes of one label. */
static bool test_frame_label(struct pattern *pattern, struct node *term, fields_id fields)
{
	bool has_label = false;
	for (; fields; fields = field_of(pattern->dictionary, fields)->previous) {
		const struct field *field = field_of(pattern->dictionary, fields);
		has_label |= field->key == term->attribute.key;
		if (field->key == term->attribute.key && test_name(pattern, term, field->value))
			return true;
	}
	return !has_label && test_name(pattern, term, 0);
}

static bool test_symbol(struct pattern *pattern, struct node *term, const struct frame *frame)
{
	const struct dictionary *dictionary = pattern->dictionary;
	return test_name(pattern, term, frame->symbol) ||
	       (pattern->sees_short_names &&
		text_is(name_text(dictionary, frame->file), MARKER_FILE) &&
		expression_matches(term->expression,
				   short_marker_name(name_text(dictionary, frame->symbol))));
}

static bool test_context(struct pattern *pattern, const struct node *term, context_id context)
{
	struct text value = attribute_of_context(pattern->dictionary, term->attribute, context,
						 &pattern->scratch);
	name_id alias = term->is_equality
				? attribute_alias(pattern->dictionary, term->attribute, context)
				: 0;
	return expression_matches(term->expression, value) ||
	       (alias &&
		expression_matches(term->expression, name_text(pattern->dictionary, alias))) ||
	       (pattern->sees_short_names && term->attribute.field == KEY_MARKER &&
		expression_matches(term->expression, short_marker_name(value)));
}

/* `id` is a frame's or a context's, whichever the term is about. */
static bool test_term(struct pattern *pattern, struct node *term, uint32_t id)
{
	const struct dictionary *dictionary = pattern->dictionary;
	switch (term->attribute.kind) {
	case ATTRIBUTE_SYMBOL:
		return test_symbol(pattern, term, frame_of(dictionary, id));
	case ATTRIBUTE_FILE:
		return test_name(pattern, term, frame_of(dictionary, id)->file);
	case ATTRIBUTE_FRAME_LABEL:
		return test_frame_label(pattern, term, frame_of(dictionary, id)->fields);
	default:
		if (term->depends == ON_CONTEXT)
			return test_context(pattern, term, id);
		return expression_matches(
			term->expression,
			attribute_of_frame(dictionary, term->attribute, id, &pattern->scratch));
	}
}

/* Tests a node that depends on a frame alone, or on a context alone. */
static bool test_id(struct pattern *pattern, struct node *node, uint32_t id)
{
	if (node->kind == NODE_TERM)
		return test_term(pattern, node, id);
	if (node->kind == NODE_NOT)
		return !test_id(pattern, node->child, id);
	for (struct node *child = node->child; child; child = child->sibling)
		if (test_id(pattern, child, id) == (node->kind == NODE_OR))
			return node->kind == NODE_OR;
	return node->kind == NODE_AND;
}

static inline bool recall(struct pattern *pattern, struct node *node, uint32_t id)
{
	uint32_t *verdict = memo_at(&node->by_id, pattern->dictionary, id);
	if (!*verdict)
		*verdict = verdict_of(test_id(pattern, node, id));
	return *verdict == HOLDS;
}

/* Tests the frame at `index` of the sample that settle() has just seen. */
static bool test_frame(struct pattern *pattern, struct node *node, frame_id frame, size_t index)
{
	if (!(node->depends & (ON_FRAME | ON_PLACE)))
		return node->holds_for_sample;
	if (node->depends == ON_FRAME)
		return recall(pattern, node, frame);
	if (node->kind >= NODE_ABOVE)
		return index >= node->range.begin && index < node->range.end;
	if (node->kind == NODE_NOT)
		return !test_frame(pattern, node->child, frame, index);
	for (struct node *child = node->child; child; child = child->sibling)
		if (test_frame(pattern, child, frame, index) == (node->kind == NODE_OR))
			return node->kind == NODE_OR;
	return node->kind == NODE_AND;
}

static size_t find_frame(struct pattern *pattern, struct node *node, const struct sample *sample,
			 size_t count, bool from_leaf);

static enum term_verdict settle_search(struct pattern *pattern, struct node *node,
				       const struct sample *sample)
{
	size_t count = node->kind == NODE_LEAF ? 1 : sample->depth;
	size_t found = find_frame(pattern, node->child, sample, count, node->from_leaf);
	node->range = found == count ? (struct frame_range){ 0 }
				     : search_range(node, found, sample->depth);
	if (node->range.begin == node->range.end)
		return FAILS;
	return node->depends & ON_PLACE ? UNDECIDED : HOLDS;
}

/* Decides every part that is the same for all frames of the sample, and so perhaps the whole. */
static enum term_verdict settle(struct pattern *pattern, struct node *node,
				const struct sample *sample)
{
	enum term_verdict verdict;
	if (node->depends == ON_FRAME)
		return UNDECIDED;
	if (node->depends == ON_CONTEXT) {
		verdict = verdict_of(recall(pattern, node, sample->context));
	} else if (node->kind >= NODE_HAS) {
		verdict = settle_search(pattern, node, sample);
	} else if (node->kind == NODE_NOT) {
		verdict = settle(pattern, node->child, sample);
		verdict = verdict ? verdict_of(verdict == FAILS) : UNDECIDED;
	} else {
		enum term_verdict decisive = verdict_of(node->kind == NODE_OR);
		verdict = verdict_of(node->kind == NODE_AND);
		for (struct node *child = node->child; child; child = child->sibling) {
			enum term_verdict part = settle(pattern, child, sample);
			if (part == decisive || (part == UNDECIDED && verdict != decisive))
				verdict = part;
		}
	}
	node->holds_for_sample = verdict == HOLDS;
	return verdict;
}

/* The index of a match among the `count` frames at the leaf, or `count`. */
static size_t find_frame(struct pattern *pattern, struct node *node, const struct sample *sample,
			 size_t count, bool from_leaf)
{
	enum term_verdict verdict = settle(pattern, node, sample);
	size_t first = from_leaf ? 0 : count - 1, step = from_leaf ? 1 : SIZE_MAX;
	if (verdict)
		return verdict == HOLDS ? first : count;
	const struct dictionary *dictionary = pattern->dictionary;
	const uint32_t *known = memo_values(&node->by_id, dictionary, dictionary->frames.count);
	for (size_t i = first; i < count; i += step)
		if (known[sample->frames[i]] != FAILS &&
		    test_frame(pattern, node, sample->frames[i], i))
			return i;
	return count;
}

bool pattern_matches(struct pattern *pattern, const struct sample *sample)
{
	bool matches =
		find_frame(pattern, pattern->root, sample, sample->depth, true) < sample->depth;
	pattern->has_matched |= matches;
	return matches;
}

const bool *pattern_test_frames(struct pattern *pattern, const struct sample *sample)
{
	const struct dictionary *dictionary = pattern->dictionary;
	struct node *root = pattern->root;
	enum term_verdict for_all = settle(pattern, root, sample);
	const uint32_t *known = memo_values(&root->by_id, dictionary, dictionary->frames.count);
	ARRAY_EXTEND(pattern->flags, sample->depth);
	bool *flags = pattern->flags.items;
	bool any = false;
	for (size_t i = 0; i < sample->depth; i++) {
		uint32_t verdict = for_all ? for_all : known[sample->frames[i]];
		flags[i] = verdict ? verdict == HOLDS
				   : test_frame(pattern, root, sample->frames[i], i);
		any |= flags[i];
	}
	pattern->has_matched |= any;
	return flags;
}

bool pattern_find_frame(struct pattern *pattern, const struct sample *sample, bool innermost,
			size_t *index)
{
	const bool *flags = pattern_test_frames(pattern, sample);
	const bool *found = (innermost ? memchr : memrchr)(flags, true, sample->depth);
	*index = found ? (size_t)(found - flags) : 0;
	return found != NULL;
}

struct node *pattern_root(struct pattern *pattern)
{
	return pattern->root;
}

void pattern_note_match(struct pattern *pattern)
{
	pattern->has_matched = true;
}

bool pattern_takes_any_frame(const struct pattern *pattern)
{
	const struct node *root = pattern->root;
	return root->kind == NODE_TERM && !root->is_equality &&
	       text_is_among(buffer_text(&root->operand), ". .* .+ ^ $ ^. ^.* ^.+ ^.*$ ^.+$") &&
	       expression_matches(root->expression, TEXT("any"));
}

struct text pattern_source(const struct pattern *pattern)
{
	return text_of(pattern->source);
}

bool pattern_has_matched(const struct pattern *pattern)
{
	return pattern->has_matched;
}

static bool is_unknown(const struct pattern *pattern, const struct node *term)
{
	return !term->is_implied && !attribute_exists(pattern->view, term->attribute);
}

void pattern_check_fields(const struct pattern *pattern)
{
	const struct node *term = find_term(pattern->root, is_unknown, pattern);
	if (!term)
		return;
	struct text name = attribute_name(pattern->dictionary, term->attribute);
	struct buffer hint = { 0 };
	buffer_printf(&hint, "to search function names, write symbol~%.*s%c%.*s", TEXT_BRIEF(name),
		      term->is_equality ? '=' : '~', TEXT_BRIEF(buffer_text(&term->operand)));
	attribute_require(pattern->view, term->attribute, pattern->place, buffer_string(&hint));
}

void pattern_add_advice(const struct pattern *pattern, struct buffer *out)
{
	const struct node *term = first_term(pattern->root);
	struct text field = attribute_name(pattern->dictionary, term->attribute);
	if (term->attribute.kind == ATTRIBUTE_FRAME_LABEL)
		field = attribute_label(pattern->dictionary, term->attribute);
	bool is_listed = term->attribute.kind <= ATTRIBUTE_SOURCE ||
			 term->attribute.kind == ATTRIBUTE_FRAME_LABEL;
	buffer_printf(out,
		      "%s: '%.*s' matched no sample; sp-aggregate --by %.*s%s lists what there is",
		      pattern->place, TEXT_BRIEF(text_of(pattern->source)), TEXT_BRIEF(field),
		      is_listed ? " --inclusive" : "");
}

void pattern_finish(const struct pattern *pattern)
{
	pattern_check_fields(pattern);
	if (pattern->has_matched)
		return;
	struct buffer advice = { 0 };
	pattern_add_advice(pattern, &advice);
	warning("%s", buffer_string(&advice));
	buffer_release(&advice);
}
