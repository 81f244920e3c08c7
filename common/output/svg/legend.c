#include "output/svg/legend.h"

#include "output/table/sole_event.h"
#include "stream/thread_state.h"

enum { MOST_MEMBERS = 1000 };

static class_id intern_class(struct legend *legend, struct text name)
{
	class_id class = string_table_intern(&legend->names, name);
	ARRAY_EXTEND(legend->classes, (size_t) class + 1);
	return class;
}

static const char *default_key(const struct stream_view *view, const struct context *first)
{
	if (view->totals.labels.count)
		return view->totals.labels.items[0].label;
	if (fields_find(view->dictionary, first->fields, KEY_CULPRIT))
		return "culprit";
	return first->kind == KIND_INTERVAL ? "sched" : "file";
}

static void choose_attribute(struct legend *legend, context_id first)
{
	struct dictionary *dictionary = legend->view->dictionary;
	if (!legend->by)
		legend->by = default_key(legend->view, context_of(dictionary, first));
	legend->attribute = attribute_named(dictionary, text_of(legend->by));
	attribute_yield_to_label(legend->view, &legend->attribute);
	key_id field = legend->attribute.field;
	legend->is_by_trace = (field == KEY_SCHED || field == KEY_CULPRIT) &&
			      context_of(dictionary, first)->kind == KIND_INTERVAL;
	if (legend->attribute.kind == ATTRIBUTE_LABEL)
		legend->frame_key = intern_frame_label_key(
			dictionary, attribute_label(dictionary, legend->attribute));
}

bool legend_class_of_frame(struct legend *legend, frame_id frame, class_id *class)
{
	const struct dictionary *dictionary = legend->view->dictionary;
	if (!attribute_is_of_frame(legend->attribute)) {
		name_id name = 0;
		if (legend->attribute.kind == ATTRIBUTE_LABEL)
			name = fields_find(dictionary, frame_of(dictionary, frame)->fields,
					   legend->frame_key);
		if (name)
			*class = intern_class(legend, name_text(dictionary, name));
		return name != 0;
	}
	uint32_t *known = memo_at(&legend->frame_classes, dictionary, frame);
	if (!*known) {
		struct text name =
			attribute_of_frame(dictionary, legend->attribute, frame, &legend->scratch);
		if (legend->attribute.kind == ATTRIBUTE_FILE)
			name = text_base_name(name);
		*known = intern_class(legend, name) + 1;
	}
	*class = *known - 1;
	return true;
}

static class_id class_of_sample(struct legend *legend, const struct sample *sample)
{
	const struct dictionary *dictionary = legend->view->dictionary;
	bool of_frame = attribute_is_of_frame(legend->attribute);
	uint32_t *known = memo_at(&legend->context_classes, dictionary, sample->context);
	if (!*known) {
		require_sole_event(&legend->event, legend->view, sample->context);
		*known = 1;
		if (!of_frame)
			*known += intern_class(
				legend, attribute_of_context(dictionary, legend->attribute,
							     sample->context, &legend->scratch));
	}
	class_id class = *known - 1;
	if (of_frame)
		legend_class_of_frame(legend, sample->frames[0], &class);
	return class;
}

class_id legend_add_sample(struct legend *legend, const struct sample *sample)
{
	if (!legend->event)
		choose_attribute(legend, sample->context);
	class_id class = class_of_sample(legend, sample);
	unsigned state = state_of(context_of(legend->view->dictionary, sample->context));
	legend->samples = checked_add(legend->samples, sample->count);
	legend->total =
		checked_add(legend->total, sample->weight); /* which bounds every other sum */
	legend->weight[state] += sample->weight;
	legend->classes.items[class].weight[state] += sample->weight;
	return class;
}

struct ranked_class {
	class_id class;
	uint32_t rule; /* its place among the rules, or UINT32_MAX */
	uint64_t weight;
	struct text name;
};

static int compare_weights(const void *left, const void *right)
{
	const struct ranked_class *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : text_compare(a->name, b->name);
}

static int compare_rules(const void *left, const void *right)
{
	const struct ranked_class *a = left, *b = right;
	return a->rule != b->rule ? COMPARE(a->rule, b->rule) : compare_weights(a, b);
}

static void add_member(struct legend *legend, class_id class)
{
	ARRAY_PUSH(legend->members, class);
	legend->classes.items[class].member = (uint32_t)legend->members.count;
}

/* The scheduler's states always look the same, and as in the report's lanes. */
static void colour_states(struct legend *legend)
{
	static const unsigned colours[THREAD_STATES] = {
		[THREAD_RUNNING] = 2, [THREAD_RUNNABLE] = 3, [THREAD_UNINTERRUPTIBLE] = 4,
		[THREAD_STOPPED] = 5, [THREAD_UNKNOWN] = 6,  [THREAD_SLEEPING] = COLOUR_DEFAULT,
	};
	for (class_id class = 0; class < legend->classes.count; class ++) {
		struct text name = string_table_text(&legend->names, class);
		legend->classes.items[class].colour =
			text_is(name, "-") ? COLOUR_DEFAULT : colours[thread_state_named(name)];
	}
}

/* The heaviest classes get colours, in rule order, so a rule file keeps its colours. */
static void assign_colours(struct legend *legend, struct class_list *rules)
{
	ARRAY(struct ranked_class) candidates = { 0 };
	for (class_id class = 0; class < legend->classes.count; class ++) {
		struct class_total *total = &legend->classes.items[class];
		struct ranked_class candidate = { class, UINT32_MAX, sum_of_states(total->weight),
						  string_table_text(&legend->names, class) };
		uint32_t unused;
		bool has_rule = rules &&
				string_table_find(&rules->classes, candidate.name, &candidate.rule);
		bool is_default =
			text_is(candidate.name, "-") ||
			(rules && string_table_find(&rules->defaults, candidate.name, &unused));
		if (!candidate.weight && !has_rule && !is_default)
			total->colour = COLOUR_MIXED; /* only callers have it */
		else
			total->colour = is_default ? COLOUR_DEFAULT : COLOUR_CROWD;
		if (total->colour == COLOUR_CROWD)
			ARRAY_PUSH(candidates, candidate);
		else if (is_default)
			add_member(legend, class);
	}
	ARRAY_SORT(candidates, compare_weights);
	for (size_t i = 0; i < MIN(candidates.count, MOST_MEMBERS); i++)
		add_member(legend, candidates.items[i].class);
	candidates.count = MIN(candidates.count, CLASS_COLOURS);
	ARRAY_SORT(candidates, compare_rules);
	for (unsigned i = 0; i < candidates.count; i++)
		legend->classes.items[candidates.items[i].class].colour = i;
	free(candidates.items);
}

void legend_finish(struct legend *legend)
{
	if (!legend->total)
		fail("nothing to draw: the input has no %s", legend->event ? "weight" : "samples");
	legend->is_clock = event_is_clock(text_of(legend->event));
	attribute_require(legend->view, legend->attribute, "--by", "");
	struct class_list *rules = totals_find_label(&legend->view->totals, text_of(legend->by));
	for (size_t i = 0; rules && i < rules->classes.strings.count; i++)
		intern_class(legend, rules->classes.strings.items[i]);
	assign_colours(legend, rules);
	if (legend->is_by_trace && legend->attribute.field == KEY_SCHED && !rules)
		colour_states(legend);

	for (class_id class = 0; class < legend->classes.count; class ++) {
		const struct class_total *total = &legend->classes.items[class];
		struct legend_entry *entry = &legend->entries[total->colour];
		if (total->colour == COLOUR_MIXED)
			continue;
		if (!entry->classes++)
			entry->name = string_table_text(&legend->names, class);
		for (unsigned state = 0; state < STATE_COUNT; state++)
			entry->weight[state] += total->weight[state];
	}
}

void legend_forget_classes(struct legend *legend)
{
	memset(legend->entries, 0, sizeof(legend->entries));
	legend->members.count = 0;
}

void legend_release(struct legend *legend)
{
	free(legend->members.items);
	free(legend->event);
	string_table_release(&legend->names);
	free(legend->classes.items);
	memo_release(&legend->context_classes);
	memo_release(&legend->frame_classes);
	buffer_release(&legend->scratch);
}
