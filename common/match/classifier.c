#include "match/classifier.h"

#include "stream/fields.h"
#include "stream/memo.h"
#include "stream/record.h"

enum { NO_RULE = UINT32_MAX };

/* What the rules make of one frame. */
struct ruling {
	frame_id frame;
	uint32_t first_rule;
};

struct classifier {
	const struct stream_reader *reader;
	struct dictionary *dictionary;
	const struct rules *rules;
	struct text label;
	key_id sample_key, frame_key;
	bool is_frame_only;
	struct memo ruled_frames, first_rules; /* by frame; the former plus one */
	uint64_t context_epoch;
	struct tuple_table outcomes; /* (context, rule) */
	ARRAY(context_id) labelled;  /* by outcome */
	frame_list frames;
	ARRAY(struct ruling) stack;
	ARRAY(bool) is_skipped;
};

struct classifier *classifier_create(struct stream_reader *reader, const struct rules *rules)
{
	struct classifier *classifier = NEW(struct classifier);
	classifier->reader = reader;
	classifier->dictionary = reader->dictionary;
	classifier->rules = rules;
	classifier->label = rules->label.size ? rules->label : TEXT("class");
	classifier->sample_key = intern_label_key(reader->dictionary, classifier->label);
	classifier->frame_key = intern_frame_label_key(reader->dictionary, classifier->label);
	classifier->is_frame_only = true;
	for (size_t i = 0; i < rules->list.count; i++)
		classifier->is_frame_only &= pattern_is_frame_only(rules->list.items[i].pattern);
	for (size_t i = 0; i < rules->skips.count; i++)
		classifier->is_frame_only &= pattern_is_frame_only(rules->skips.items[i].pattern);
	return classifier;
}

void classifier_destroy(struct classifier *classifier)
{
	memo_release(&classifier->ruled_frames);
	memo_release(&classifier->first_rules);
	tuple_table_release(&classifier->outcomes);
	free(classifier->labelled.items);
	free(classifier->frames.items);
	free(classifier->stack.items);
	free(classifier->is_skipped.items);
	free(classifier);
}

static struct class_list *earlier_classes(const struct classifier *classifier)
{
	return totals_find_label(&classifier->reader->totals, classifier->label);
}

struct text classifier_default(const struct classifier *classifier)
{
	if (classifier->rules->default_class.size)
		return classifier->rules->default_class;
	const struct class_list *earlier = earlier_classes(classifier);
	if (earlier && earlier->defaults.strings.count)
		return string_table_text(&earlier->defaults,
					 (uint32_t)earlier->defaults.strings.count - 1);
	return TEXT("other");
}

void classifier_build_record(const struct classifier *classifier, struct buffer *record)
{
	const struct string_table *classes = &classifier->rules->classes;
	record_start(record, "classes");
	record_add(record, "name", classifier->label);
	for (uint32_t i = 0; i < classes->strings.count; i++)
		record_add(record, "class", string_table_text(classes, i));
	record_add(record, "default", classifier_default(classifier));
}

static name_id class_of_rule(const struct classifier *classifier, uint32_t rule)
{
	const struct rules *rules = classifier->rules;
	return intern_name(classifier->dictionary,
			   string_table_text(&rules->classes, rules->list.items[rule].class_id));
}

/* Rules are applied in their order. */
static void apply_rule(const struct classifier *classifier, struct ruling *ruling, uint32_t rule)
{
	struct dictionary *dictionary = classifier->dictionary;
	bool takes_one = classifier->rules->policy == POLICY_NEAREST;
	ruling->first_rule = MIN(ruling->first_rule, rule);
	struct frame frame = *frame_of(dictionary, ruling->frame);
	name_id name = class_of_rule(classifier, rule);
	if (takes_one ? fields_find(dictionary, frame.fields, classifier->frame_key) != 0
		      : fields_contain(dictionary, frame.fields, classifier->frame_key, name))
		return;
	frame.fields = fields_append(dictionary, frame.fields, classifier->frame_key, name);
	ruling->frame = intern_frame(dictionary, frame);
}

/* Whether frames further from the leaf can no longer change the deciding rule. */
static bool is_decided(const struct classifier *classifier, uint32_t rule)
{
	return rule != NO_RULE && classifier->rules->policy == POLICY_NEAREST;
}

/* Fills classifier->frames, and returns the deciding rule. */
static uint32_t rule_on_stack(struct classifier *classifier, const struct sample *sample)
{
	const struct rules *rules = classifier->rules;
	ARRAY_EXTEND(classifier->stack, sample->depth);
	ARRAY_EXTEND(classifier->is_skipped, sample->depth);
	bool *is_skipped = classifier->is_skipped.items;
	for (size_t i = 0; i < sample->depth; i++) {
		classifier->stack.items[i] = (struct ruling){ sample->frames[i], NO_RULE };
		is_skipped[i] = false;
	}
	for (size_t skip = 0; skip < rules->skips.count; skip++) {
		const bool *matches = pattern_test_frames(rules->skips.items[skip].pattern, sample);
		for (size_t i = 0; i < sample->depth; i++)
			is_skipped[i] |= matches[i];
	}
	for (uint32_t rule = 0; rule < rules->list.count; rule++) {
		const bool *matches = pattern_test_frames(rules->list.items[rule].pattern, sample);
		for (size_t i = 0; i < sample->depth; i++)
			if (matches[i] && !is_skipped[i])
				apply_rule(classifier, &classifier->stack.items[i], rule);
	}
	uint32_t rule = NO_RULE;
	for (size_t i = 0; i < sample->depth; i++) {
		classifier->frames.items[i] = classifier->stack.items[i].frame;
		if (!is_decided(classifier, rule))
			rule = MIN(rule, classifier->stack.items[i].first_rule);
	}
	return rule;
}

static struct ruling rule_on_frame(const struct classifier *classifier, frame_id frame)
{
	const struct rules *rules = classifier->rules;
	struct ruling ruling = { frame, NO_RULE };
	bool is_skipped = false;
	for (size_t skip = 0; skip < rules->skips.count; skip++)
		is_skipped |= pattern_matches_frame(rules->skips.items[skip].pattern, frame);
	for (uint32_t rule = 0; rule < rules->list.count; rule++)
		if (pattern_matches_frame(rules->list.items[rule].pattern, frame) && !is_skipped)
			apply_rule(classifier, &ruling, rule);
	return ruling;
}

/* Fast path of rule_on_stack(), for rules that test frames alone. */
static uint32_t recall_stack(struct classifier *classifier, const struct sample *sample)
{
	const struct dictionary *dictionary = classifier->dictionary;
	size_t count = dictionary->frames.count, depth = sample->depth;
	uint32_t *ruled = memo_values(&classifier->ruled_frames, dictionary, count);
	uint32_t *first_rules = memo_values(&classifier->first_rules, dictionary, count);
	const frame_id *from = sample->frames;
	frame_id *to = classifier->frames.items;
	prefetch(&first_rules[from[0]]);
	for (size_t i = 0; i < depth; i++) {
		if (!ruled[from[i]]) {
			struct ruling ruling = rule_on_frame(classifier, from[i]);
			ruled[from[i]] = ruling.frame + 1;
			first_rules[from[i]] = ruling.first_rule;
		}
		to[i] = ruled[from[i]] - 1;
	}
	uint32_t rule = NO_RULE;
	for (size_t i = 0; i < depth && !is_decided(classifier, rule); i++)
		rule = MIN(rule, first_rules[from[i]]);
	return rule;
}

static bool is_already_classified(const struct classifier *classifier, context_id context)
{
	const struct dictionary *dictionary = classifier->dictionary;
	name_id name = fields_find(dictionary, context_of(dictionary, context)->fields,
				   classifier->sample_key);
	if (!name)
		return false;
	struct class_list *earlier = earlier_classes(classifier);
	uint32_t id;
	if (earlier)
		return !string_table_find(&earlier->defaults, name_text(dictionary, name), &id);
	return !text_equal(name_text(dictionary, name), classifier_default(classifier));
}

static context_id label_context(struct classifier *classifier, context_id id, uint32_t rule)
{
	struct dictionary *dictionary = classifier->dictionary;
	/* A later segment may bring another default, so the segment is part of the key. */
	uint32_t outcome[] = { id, rule, (uint32_t)classifier->reader->segment.number };
	if (classifier->context_epoch != dictionary->epoch) {
		classifier->context_epoch = dictionary->epoch;
		tuple_table_release(&classifier->outcomes);
		classifier->labelled.count = 0;
	}
	uint32_t index = tuple_table_intern(&classifier->outcomes, outcome, sizeof(outcome));
	if (index == classifier->labelled.count) {
		struct context context = *context_of(dictionary, id);
		name_id name = rule == NO_RULE
				       ? intern_name(dictionary, classifier_default(classifier))
				       : class_of_rule(classifier, rule);
		context.fields =
			fields_set(dictionary, context.fields, classifier->sample_key, name);
		ARRAY_PUSH(classifier->labelled, intern_context(dictionary, context));
	}
	return classifier->labelled.items[index];
}

int classify(struct classifier *classifier, struct sample *sample)
{
	ARRAY_EXTEND(classifier->frames, sample->depth);
	uint32_t rule =
		(classifier->is_frame_only ? recall_stack : rule_on_stack)(classifier, sample);
	sample->frames = classifier->frames.items;
	if (is_already_classified(classifier, sample->context))
		return DECIDED_EARLIER;
	sample->context = label_context(classifier, sample->context, rule);
	return rule == NO_RULE ? DECIDED_BY_DEFAULT : (int)rule;
}
