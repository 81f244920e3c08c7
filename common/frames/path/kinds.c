#include "frames/path/kinds.h"

#include "frames/rules/built_in.h"
#include "match/stack_ruler.h"
#include "stream/fields.h"

struct kinds {
	struct stream_view view; /* of what the rules are asked about */
	bool is_users;
	struct rules rules;
	struct stack_ruler *ruler;
	uint32_t by_default, sleep, kernel;
};

static uint32_t kind_named(struct kinds *kinds, struct text name)
{
	return 1 + string_table_intern(&kinds->rules.classes, name);
}

struct kinds *kinds_create(struct dictionary *dictionary, const char *path)
{
	struct kinds *kinds = NEW(struct kinds);
	struct rules *rules = &kinds->rules;
	kinds->view.dictionary = dictionary;
	kinds->view.totals.is_traced = true;
	kinds->is_users = path != NULL;
	if (path)
		rules_read_file(rules, &kinds->view, path);
	else
		rules_read_built_in(rules, &kinds->view, "kinds");
	kinds->by_default = kind_named(kinds, rules->default_class.size ? rules->default_class
									: TEXT("unknown"));
	kinds->sleep = kind_named(kinds, TEXT("sleep"));
	kinds->kernel = kind_named(kinds, TEXT("kernel"));
	kinds->ruler = stack_ruler_create(dictionary, rules, NO_CLASS_KEY);
	return kinds;
}

void kinds_finish(struct kinds *kinds)
{
	if (kinds->view.sample_keys.count)
		rules_check_fields(&kinds->rules);
	view_release(&kinds->view);
	stack_ruler_destroy(kinds->ruler);
	rules_release(&kinds->rules);
	free(kinds);
}

struct text kind_name(const struct kinds *kinds, uint32_t kind)
{
	return string_table_text(&kinds->rules.classes, kind - 1);
}

uint32_t kind_of_sample(struct kinds *kinds, struct sample sample)
{
	if (kinds->is_users)
		view_note_context(&kinds->view, sample.context);
	uint32_t rule = rule_on_stack(kinds->ruler, &sample);
	return rule == NO_RULE ? kinds->by_default : 1 + kinds->rules.list.items[rule].class_id;
}

static uint32_t kind_of_link(struct kinds *kinds, const struct chain *chain, size_t index)
{
	struct interval *interval = chain_interval(chain, index);
	if (!interval->kind)
		interval->kind = kind_of_sample(
			kinds,
			(struct sample){ .context = interval->context,
					 .depth = interval->depth,
					 .frames = timeline_stack(
						 chain->links.items[index].timeline, interval) });
	return interval->kind;
}

uint32_t kind_of_chain(struct kinds *kinds, const struct chain *chain, size_t *decider)
{
	size_t count = chain->links.count, blocked = count;
	/* A job has no kind of its own. */
	count -= chain->links.items[count - 1].timeline->kind == TIMELINE_QUEUE;
	for (size_t i = 0; i < count; i++) {
		uint32_t kind = kind_of_link(kinds, chain, i);
		*decider = i;
		if (kind != kinds->sleep && kind != kinds->kernel)
			return kind;
		if (blocked >= count && chain_interval(chain, i)->state == THREAD_UNINTERRUPTIBLE)
			blocked = i;
	}
	/* The kernel thread that ends an uninterruptible wait was mostly idle, which says nothing.
	 */
	if (blocked < count)
		*decider = blocked;
	return kind_of_link(kinds, chain, *decider);
}
