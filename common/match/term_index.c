#include "match/term_index.h"

#include "match/word_search.h"

/* A literal without which a term cannot hold. */
struct clue {
	const struct node *term;
	struct literal literal;
	bool is_proof;
};

/* The terms about one field. */
struct field_terms {
	struct attribute attribute;
	ARRAY(struct clue) clues;
	struct word_search *search;    /* for the clues; made at first use */
	struct memo by_name, by_alias; /* the set, plus one */
	struct string_table values;    /* of contexts, where they are no names */
	number_list by_value;
};

struct term_index {
	const struct dictionary *dictionary;
	struct string_table *lists;
	ARRAY(struct field_terms) fields;
	ARRAY(uint64_t) tested_in; /* by term: the number of a value */
	uint64_t values;
	number_list found, terms;
	struct buffer scratch;
};

struct term_index *term_index_create(const struct dictionary *dictionary,
				     struct string_table *lists)
{
	struct term_index *index = NEW(struct term_index);
	index->dictionary = dictionary;
	index->lists = lists;
	return index;
}

void term_index_destroy(struct term_index *index)
{
	for (size_t i = 0; i < index->fields.count; i++) {
		struct field_terms *field = &index->fields.items[i];
		if (field->search)
			word_search_destroy(field->search);
		free(field->clues.items);
		memo_release(&field->by_name);
		memo_release(&field->by_alias);
		string_table_release(&field->values);
		free(field->by_value.items);
	}
	free(index->fields.items);
	free(index->tested_in.items);
	free(index->found.items);
	free(index->terms.items);
	buffer_release(&index->scratch);
	free(index);
}

static struct field_terms *field_terms_of(struct term_index *index, struct attribute attribute)
{
	for (size_t i = 0; i < index->fields.count; i++)
		if (attributes_equal(index->fields.items[i].attribute, attribute))
			return &index->fields.items[i];
	ARRAY_PUSH(index->fields, (struct field_terms){ .attribute = attribute });
	return &index->fields.items[index->fields.count - 1];
}

void term_index_add(struct term_index *index, struct node *term)
{
	term->number = (uint32_t)index->tested_in.count;
	ARRAY_PUSH(index->tested_in, 0);
	struct field_terms *field = field_terms_of(index, term->attribute);
	struct clues clues = expression_clues(term->expression);
	for (size_t i = 0; i < clues.count; i++)
		ARRAY_PUSH(field->clues, (struct clue){ term, clues.items[i], clues.are_proof });
	if (!clues.count)
		ARRAY_PUSH(field->clues, (struct clue){ term, { .text = TEXT("") }, false });
}

static struct word_search *search_for_clues(const struct field_terms *field)
{
	struct text *words = allocate(field->clues.count, sizeof(*words));
	for (size_t i = 0; i < field->clues.count; i++)
		words[i] = field->clues.items[i].literal.text;
	struct word_search *search = word_search_create(words, field->clues.count);
	free(words);
	return search;
}

static uint32_t find_set(struct term_index *index, struct field_terms *field, struct text value,
			 bool only_equalities)
{
	if (!field->search)
		field->search = search_for_clues(field);
	index->found.count = index->terms.count = 0;
	index->values++;
	word_search_find(field->search, value, &index->found);
	for (size_t i = 0; i < index->found.count; i++) {
		const struct clue *clue = &field->clues.items[index->found.items[i]];
		uint64_t *tested_in = &index->tested_in.items[clue->term->number];
		bool is_anchored = clue->literal.at_start || clue->literal.at_end;
		if (*tested_in == index->values || (only_equalities && !clue->term->is_equality) ||
		    (is_anchored && !literal_matches(&clue->literal, value)))
			continue;
		*tested_in = index->values;
		if (clue->is_proof || expression_matches(clue->term->expression, value))
			ARRAY_PUSH(index->terms, clue->term->number);
	}
	sort_without_repeats(&index->terms);
	return intern_numbers(index->lists, &index->terms);
}

static uint32_t set_of_value(struct term_index *index, struct field_terms *field, struct text value)
{
	return find_set(index, field, value, false);
}

/* A frame may have several classes of one label. */
static void ask_frame_label(struct term_index *index, struct field_terms *field, fields_id fields,
			    number_list *sets)
{
	size_t before = sets->count;
	for (; fields; fields = field_of(index->dictionary, fields)->previous) {
		const struct field *label = field_of(index->dictionary, fields);
		if (label->key == field->attribute.key)
			ARRAY_PUSH(*sets, set_of_value(index, field,
						       name_text(index->dictionary, label->value)));
	}
	if (sets->count == before)
		ARRAY_PUSH(*sets, set_of_value(index, field, TEXT("-")));
}

/* The name that decides the field's value, where there is one. */
static bool find_deciding_name(const struct dictionary *dictionary, enum attribute_kind kind,
			       const struct frame *frame, name_id *name)
{
	*name = kind == ATTRIBUTE_SYMBOL   ? frame->symbol
		: kind == ATTRIBUTE_SOURCE ? fields_find(dictionary, frame->fields, KEY_SOURCE)
					   : frame->file;
	return kind <= ATTRIBUTE_SOURCE;
}

static uint32_t set_of_frame(struct term_index *index, struct field_terms *field, frame_id frame)
{
	const struct dictionary *dictionary = index->dictionary;
	uint32_t unknown = 0, *known = &unknown;
	name_id name;
	if (find_deciding_name(dictionary, field->attribute.kind, frame_of(dictionary, frame),
			       &name))
		known = memo_at(&field->by_name, dictionary, name);
	if (!*known)
		*known = 1 + set_of_value(index, field,
					  attribute_of_frame(dictionary, field->attribute, frame,
							     &index->scratch));
	return *known - 1;
}

void term_index_ask_frame(struct term_index *index, frame_id frame, number_list *sets)
{
	for (size_t i = 0; i < index->fields.count; i++) {
		struct field_terms *field = &index->fields.items[i];
		if (field->attribute.kind == ATTRIBUTE_FRAME_LABEL)
			ask_frame_label(index, field, frame_of(index->dictionary, frame)->fields,
					sets);
		else if (attribute_is_of_frame(field->attribute))
			ARRAY_PUSH(*sets, set_of_frame(index, field, frame));
	}
}

static uint32_t set_of_context(struct term_index *index, struct field_terms *field,
			       context_id context)
{
	const struct dictionary *dictionary = index->dictionary;
	struct attribute attribute = field->attribute;
	name_id name = attribute_name_id(dictionary, attribute, context_of(dictionary, context));
	uint32_t *known;
	if (name || (attribute.kind == ATTRIBUTE_LABEL && !attribute.is_main)) {
		known = memo_at(&field->by_name, dictionary, name);
	} else {
		size_t id = string_table_intern(
			&field->values,
			attribute_of_context(dictionary, attribute, context, &index->scratch));
		ARRAY_EXTEND(field->by_value, id + 1);
		known = &field->by_value.items[id];
	}
	if (!*known)
		*known = 1 + set_of_value(index, field,
					  attribute_of_context(dictionary, attribute, context,
							       &index->scratch));
	return *known - 1;
}

static uint32_t set_of_alias(struct term_index *index, struct field_terms *field, name_id alias)
{
	uint32_t *known = memo_at(&field->by_alias, index->dictionary, alias);
	if (!*known)
		*known = 1 + find_set(index, field, name_text(index->dictionary, alias), true);
	return *known - 1;
}

void term_index_ask_context(struct term_index *index, context_id context, number_list *sets)
{
	for (size_t i = 0; i < index->fields.count; i++) {
		struct field_terms *field = &index->fields.items[i];
		if (attribute_is_of_frame(field->attribute))
			continue;
		ARRAY_PUSH(*sets, set_of_context(index, field, context));
		name_id alias = attribute_alias(index->dictionary, field->attribute, context);
		if (alias)
			ARRAY_PUSH(*sets, set_of_alias(index, field, alias));
	}
}

void term_index_forget(struct term_index *index)
{
	for (size_t i = 0; i < index->fields.count; i++) {
		struct field_terms *field = &index->fields.items[i];
		memo_forget(&field->by_name);
		memo_forget(&field->by_alias);
		string_table_release(&field->values);
		field->by_value.count = 0;
	}
}
