#include "match/planner.h"

#include "match/term_index.h"

/* An "owner" of terms is a test or, numbered after those, a search. */
struct planner_state {
	struct term_index *terms;
	uint32_t test_count;
	number_list owners;	    /* by term */
	ARRAY(bool) is_true;	    /* by term; all false between calls */
	ARRAY(bool) nests_searches; /* by test */
	struct string_table search_keys;

	struct string_table situations; /* lists of sets of terms */
	number_list standing; /* by situation, a list: the owners that need no term of a frame */
	const struct dictionary *dictionary;
	struct memo frame_sets;	      /* by frame, plus one: the list of its sets of terms */
	struct tuple_table plan_keys; /* a situation, and such a list */
	number_list key, visits, steps, anchors;
};

enum verdict { FAILS, HOLDS, OPEN };

struct pattern *planner_pattern(const struct planner *planner, uint32_t test)
{
	const struct rules *rules = planner->rules;
	return test < rules->skips.count ? rules->skips.items[test].pattern
					 : rules->list.items[test - rules->skips.count].pattern;
}

static bool nests_searches(const struct node *node)
{
	for (; node; node = node->sibling)
		if (node->kind >= NODE_HAS ? node->child->depends & ON_STACK
					   : nests_searches(node->child))
			return true;
	return false;
}

/* Equal trees give equal bytes. */
static void add_tree_key(struct buffer *key, const struct node *node)
{
	const struct attribute *field = &node->attribute;
	buffer_printf(key, "(%u %d %u %u %u %d %d %zu ", node->kind, node->from_leaf, field->kind,
		      field->key, field->field, field->is_main, node->is_equality,
		      node->operand.size);
	if (node->operand.size)
		buffer_add(key, buffer_text(&node->operand));
	for (const struct node *child = node->child; child; child = child->sibling)
		add_tree_key(key, child);
	buffer_add_byte(key, ')');
}

static void add_terms(struct planner *planner, struct node *node, uint32_t owner);

static void add_search(struct planner *planner, struct node *search)
{
	struct buffer key = { 0 };
	add_tree_key(&key, search);
	search->number = string_table_intern(&planner->state->search_keys, buffer_text(&key));
	buffer_release(&key);
	if (search->number < planner->searches.count)
		return;
	ARRAY_PUSH(planner->searches, search);
	add_terms(planner, search->child, planner->state->test_count + search->number);
}

static void add_terms(struct planner *planner, struct node *node, uint32_t owner)
{
	struct planner_state *state = planner->state;
	for (; node; node = node->sibling) {
		if (node->kind == NODE_TERM) {
			term_index_add(state->terms, node);
			ARRAY_PUSH(state->owners, owner);
		} else if (node->kind < NODE_HAS) {
			add_terms(planner, node->child, owner);
		} else if (!state->nests_searches.items[owner]) {
			add_search(planner, node);
		}
	}
}

void planner_start(struct planner *planner, const struct dictionary *dictionary,
		   const struct rules *rules)
{
	struct planner_state *state = NEW(struct planner_state);
	*planner = (struct planner){ .rules = rules, .state = state };
	state->dictionary = dictionary;
	state->terms = term_index_create(dictionary, &planner->lists);
	state->test_count = (uint32_t)(rules->skips.count + rules->list.count);
	for (uint32_t test = 0; test < state->test_count; test++) {
		struct node *root = pattern_root(planner_pattern(planner, test));
		ARRAY_PUSH(state->nests_searches, nests_searches(root));
		add_terms(planner, root, test);
	}
	ARRAY_EXTEND(state->is_true, state->owners.count);
	string_table_release(&state->search_keys);
}

size_t planner_size(const struct planner *planner)
{
	enum { BYTES_BESIDE_A_STRING = 40 };
	const struct planner_state *state = planner->state;
	size_t strings = planner->lists.strings.count + state->situations.strings.count;
	return planner->lists.bytes + state->situations.bytes + strings * BYTES_BESIDE_A_STRING +
	       planner->plans.count * (sizeof(struct plan) + BYTES_BESIDE_A_STRING);
}

void planner_forget(struct planner *planner)
{
	struct planner_state *state = planner->state;
	term_index_forget(state->terms);
	string_table_release(&planner->lists);
	string_table_release(&state->situations);
	tuple_table_release(&state->plan_keys);
	memo_forget(&state->frame_sets);
	planner->plans.count = state->standing.count = 0;
}

void planner_release(struct planner *planner)
{
	struct planner_state *state = planner->state;
	planner_forget(planner);
	term_index_destroy(state->terms);
	memo_release(&state->frame_sets);
	free(state->owners.items);
	free(state->is_true.items);
	free(state->nests_searches.items);
	free(state->standing.items);
	free(state->key.items);
	free(state->visits.items);
	free(state->steps.items);
	free(state->anchors.items);
	free(state);
	free(planner->searches.items);
	free(planner->plans.items);
}

static void add_step(struct planner_state *state, enum step kind, size_t argument)
{
	ARRAY_PUSH(state->steps, (uint32_t)argument << STEP_BITS | kind);
}

/* Decides the node by the true terms. When that leaves it open, appends what is left of it. */
static enum verdict reduce(struct planner_state *state, const struct node *node)
{
	if (node->kind == NODE_TERM)
		return state->is_true.items[node->number] ? HOLDS : FAILS;
	if (node->kind >= NODE_HAS) {
		add_step(state, STEP_SEARCH, node->number);
		return OPEN;
	}
	enum step kind = node->kind == NODE_NOT	 ? STEP_NOT
			 : node->kind == NODE_OR ? STEP_OR
						 : STEP_AND;
	enum verdict decisive = kind == STEP_AND ? FAILS : HOLDS;
	size_t start = state->steps.count;
	add_step(state, kind, 0);
	for (const struct node *child = node->child; child; child = child->sibling) {
		if (reduce(state, child) == decisive) {
			state->steps.count = start;
			return kind == STEP_OR ? HOLDS : FAILS;
		}
	}
	size_t size = state->steps.count - start - 1;
	state->steps.items[start] |= (uint32_t)size << STEP_BITS;
	if (size)
		return OPEN;
	state->steps.count = start;
	return kind == STEP_OR ? FAILS : HOLDS;
}

static const struct node *tree_of(const struct planner *planner, uint32_t owner)
{
	uint32_t tests = planner->state->test_count;
	return owner < tests ? pattern_root(planner_pattern(planner, owner))
			     : planner->searches.items[owner - tests]->child;
}

static void set_terms(struct planner *planner, struct numbers sets, bool is_true)
{
	for (size_t i = 0; i < sets.count; i++) {
		struct numbers terms = numbers_of(&planner->lists, sets.items[i]);
		for (size_t k = 0; k < terms.count; k++)
			planner->state->is_true.items[terms.items[k]] = is_true;
	}
}

uint32_t planner_situation(struct planner *planner, context_id context)
{
	struct planner_state *state = planner->state;
	state->key.count = state->visits.count = 0;
	term_index_ask_context(state->terms, context, &state->key);
	uint32_t id = intern_numbers(&state->situations, &state->key);
	if (id < state->standing.count)
		return id + 1;
	set_terms(planner, numbers_of(&state->situations, id), true);
	for (uint32_t owner = 0; owner < state->test_count + planner->searches.count; owner++) {
		state->steps.count = 0;
		if (reduce(state, tree_of(planner, owner)) != FAILS)
			ARRAY_PUSH(state->visits, owner);
	}
	set_terms(planner, numbers_of(&state->situations, id), false);
	ARRAY_PUSH(state->standing, intern_numbers(&planner->lists, &state->visits));
	return id + 1;
}

static void list_visits(struct planner *planner, uint32_t situation, struct numbers sets)
{
	struct planner_state *state = planner->state;
	struct numbers standing = numbers_of(&planner->lists, state->standing.items[situation - 1]);
	state->visits.count = 0;
	for (size_t i = 0; i < standing.count; i++)
		ARRAY_PUSH(state->visits, standing.items[i]);
	for (size_t i = 0; i < sets.count; i++) {
		struct numbers terms = numbers_of(&planner->lists, sets.items[i]);
		for (size_t k = 0; k < terms.count; k++)
			ARRAY_PUSH(state->visits, state->owners.items[terms.items[k]]);
	}
	sort_without_repeats(&state->visits);
}

/* Returns whether it is open. */
static bool plan_test(struct planner *planner, uint32_t test)
{
	struct planner_state *state = planner->state;
	size_t start = state->steps.count;
	add_step(state, STEP_TEST, test);
	enum verdict verdict = reduce(state, tree_of(planner, test));
	if (verdict == FAILS) {
		state->steps.count = start;
	} else if (verdict == HOLDS) {
		add_step(state, STEP_TRUE, 0);
	} else if (state->nests_searches.items[test]) {
		state->steps.count = start + 1;
		add_step(state, STEP_PATTERN, test);
	}
	return verdict == OPEN;
}

static struct plan make_plan(struct planner *planner, uint32_t situation, struct numbers sets)
{
	struct planner_state *state = planner->state;
	struct numbers context_sets = numbers_of(&state->situations, situation - 1);
	struct plan plan = { 0 };
	list_visits(planner, situation, sets);
	set_terms(planner, context_sets, true);
	set_terms(planner, sets, true);
	state->steps.count = state->anchors.count = 0;
	for (size_t i = 0; i < state->visits.count; i++) {
		uint32_t owner = state->visits.items[i];
		if (owner < state->test_count)
			plan.is_open |= plan_test(planner, owner);
		else if (reduce(state, tree_of(planner, owner)) == HOLDS)
			ARRAY_PUSH(state->anchors, owner - state->test_count);
	}
	set_terms(planner, context_sets, false);
	set_terms(planner, sets, false);
	plan.steps = intern_numbers(&planner->lists, &state->steps);
	plan.anchors =
		numbers_of(&planner->lists, intern_numbers(&planner->lists, &state->anchors));
	return plan;
}

uint32_t planner_plan(struct planner *planner, uint32_t situation, frame_id frame)
{
	struct planner_state *state = planner->state;
	uint32_t *sets = memo_at(&state->frame_sets, state->dictionary, frame);
	if (!*sets) {
		state->key.count = 0;
		term_index_ask_frame(state->terms, frame, &state->key);
		*sets = 1 + intern_numbers(&planner->lists, &state->key);
	}
	uint32_t key[] = { situation, *sets - 1 };
	uint32_t id = tuple_table_intern(&state->plan_keys, key, sizeof(key));
	if (id == planner->plans.count)
		ARRAY_PUSH(planner->plans,
			   make_plan(planner, situation, numbers_of(&planner->lists, key[1])));
	return id;
}
