#include "match/stack_ruler.h"

#include "match/planner.h"
#include "stream/encoding/lane.h"

/*
 * Follows what each search (has, leaf, above, below) finds as a thread's stack changes, and which
 * frames have relied on it. A frame's height counts from 1 at the root.
 */

struct tracked_search {
	uint32_t found;	 /* the height of the match that counts, or 0 */
	uint32_t asker;	 /* the lowest frame that has relied on it, or 0 */
	uint32_t answer; /* what mattered of `found` then */
};

struct search_change {
	uint32_t search, height, found_before;
};

/* Empty when zeroed. */
struct search_tracker {
	ARRAY(struct tracked_search) searches;
	ARRAY(struct search_change) changes; /* by rising height */
	number_list doubts;		     /* searches that have an asker, and were changed */
};

static void search_tracker_release(struct search_tracker *tracker)
{
	free(tracker->searches.items);
	free(tracker->changes.items);
	free(tracker->doubts.items);
}

static void set_found(struct search_tracker *tracker, uint32_t search, uint32_t found)
{
	tracker->searches.items[search].found = found;
	if (tracker->searches.items[search].asker)
		ARRAY_PUSH(tracker->doubts, search);
}

/* For each stack: cut it back below its own leaf and the last one's, push the rest, and settle. */
static void search_tracker_cut(struct search_tracker *tracker, const struct planner *planner,
			       size_t height)
{
	ARRAY_EXTEND(tracker->searches, planner->searches.count);
	for (; tracker->changes.count; tracker->changes.count--) {
		struct search_change change = tracker->changes.items[tracker->changes.count - 1];
		if (change.height <= height)
			break;
		set_found(tracker, change.search, change.found_before);
	}
}

static void search_tracker_push(struct search_tracker *tracker, const struct planner *planner,
				struct numbers anchors, uint32_t height, bool is_leaf)
{
	for (size_t i = 0; i < anchors.count; i++) {
		uint32_t search = anchors.items[i], found = tracker->searches.items[search].found;
		const struct node *node = planner->searches.items[search];
		bool takes_innermost = node->kind >= NODE_ABOVE && node->from_leaf;
		if (node->kind == NODE_LEAF ? !is_leaf : found && !takes_innermost)
			continue;
		ARRAY_PUSH(tracker->changes, (struct search_change){ search, height, found });
		set_found(tracker, search, height);
	}
}

static uint32_t answer_of(const struct node *search, uint32_t found)
{
	return search->kind >= NODE_ABOVE ? found : found != 0;
}

/* How many of the `kept` frames at the root have had only answers that still hold. */
static size_t search_tracker_settle(struct search_tracker *tracker, const struct planner *planner,
				    size_t kept)
{
	for (size_t i = 0; i < tracker->doubts.count; i++) {
		uint32_t number = tracker->doubts.items[i];
		struct tracked_search *search = &tracker->searches.items[number];
		if (search->asker &&
		    search->answer != answer_of(planner->searches.items[number], search->found)) {
			kept = MIN(kept, search->asker - 1);
			search->asker = 0;
		}
	}
	tracker->doubts.count = 0;
	return kept;
}

/* Whether the search holds for the frame at this height. */
static bool search_tracker_ask(struct search_tracker *tracker, const struct planner *planner,
			       uint32_t number, uint32_t height)
{
	const struct node *node = planner->searches.items[number];
	struct tracked_search *search = &tracker->searches.items[number];
	/* What lies below an outermost match stays there for as long as it is on the stack. */
	if (node->kind != NODE_BELOW || node->from_leaf) {
		search->asker = search->asker ? MIN(search->asker, height) : height;
		search->answer = answer_of(node, search->found);
	}
	if (node->kind == NODE_ABOVE)
		return height < search->found;
	return search->found && (node->kind != NODE_BELOW || height > search->found);
}

/* Past this many bytes of plans and rulings, they are forgotten and made again as needed. */
enum { MAX_REMEMBERED = 32 << 20 >> DICTIONARY_SHRINK };

/* The rules that give a frame classes: NO_RULE, one rule, or SEVERAL plus the id of a list. */
typedef uint32_t ruling_id;
enum { SEVERAL = 1 << 30 };

/* The last that was worked out about a frame. */
struct ruled_frame {
	uint32_t situation; /* 0 for a frame that is new */
	uint32_t plan : 31, is_open : 1;
	ruling_id ruling;
	frame_id ruled;
};

/* A thread's last stack, and what the rules made of it. */
struct ruled_lane {
	uint32_t situation;
	struct tail given, ruled;
	number_list deciders; /* [N] is the rule that decides the N frames at the root */
	struct search_tracker tracker;
	uint32_t unsteady; /* the height of the lowest frame that took a STEP_PATTERN, or 0 */
};

/* These two are valid during the sample with that number. */
struct known_steps {
	uint64_t sample;
	ruling_id ruling;
};

struct known_pattern {
	uint64_t sample;
	const bool *flags;
};

#define EVERY_SAMPLE UINT64_MAX

struct stack_ruler {
	struct dictionary *dictionary;
	key_id key;
	struct planner planner;
	ARRAY(bool) is_unmatched; /* by test */
	size_t unmatched_end;

	struct reset_watch watch;
	number_list situations;		  /* by context */
	ARRAY(struct ruled_frame) frames; /* by frame */
	ARRAY(struct known_steps) steps;  /* by list */
	struct tuple_table variants;	  /* (frame, ruling), of frames that have had several */
	frame_list ruled_variants;
	struct ruled_lane lanes[LANE_COUNT];

	const struct sample *sample;
	uint64_t sample_number;
	struct ruled_lane *lane;
	ARRAY(struct known_pattern) patterns; /* by test */
	bool has_used_height;
	number_list matches;
};

struct stack_ruler *stack_ruler_create(struct dictionary *dictionary, const struct rules *rules,
				       key_id key)
{
	struct stack_ruler *ruler = NEW(struct stack_ruler);
	ruler->dictionary = dictionary;
	ruler->key = key;
	planner_start(&ruler->planner, dictionary, rules);
	ruler->unmatched_end = rules->skips.count + rules->list.count;
	for (size_t test = 0; test < ruler->unmatched_end; test++)
		ARRAY_PUSH(ruler->is_unmatched, true);
	return ruler;
}

void stack_ruler_destroy(struct stack_ruler *ruler)
{
	for (size_t i = 0; i < LANE_COUNT; i++) {
		free(ruler->lanes[i].given.storage);
		free(ruler->lanes[i].ruled.storage);
		free(ruler->lanes[i].deciders.items);
		search_tracker_release(&ruler->lanes[i].tracker);
	}
	planner_release(&ruler->planner);
	tuple_table_release(&ruler->variants);
	free(ruler->ruled_variants.items);
	free(ruler->situations.items);
	free(ruler->frames.items);
	free(ruler->steps.items);
	free(ruler->patterns.items);
	free(ruler->matches.items);
	free(ruler->is_unmatched.items);
	free(ruler);
}

static void forget_when_due(struct stack_ruler *ruler)
{
	enum { BYTES_A_VARIANT = 32 };
	size_t size = planner_size(&ruler->planner) + ruler->variants.count * BYTES_A_VARIANT;
	if (!dictionary_was_reset(ruler->dictionary, &ruler->watch) && size < MAX_REMEMBERED)
		return;
	planner_forget(&ruler->planner);
	tuple_table_release(&ruler->variants);
	ruler->situations.count = ruler->frames.count = ruler->steps.count = 0;
	ruler->ruled_variants.count = 0;
	for (size_t i = 0; i < LANE_COUNT; i++)
		ruler->lanes[i].situation = 0;
}

static bool ask_pattern(struct stack_ruler *ruler, uint32_t test, uint32_t height)
{
	ARRAY_EXTEND(ruler->patterns, (size_t)test + 1);
	struct known_pattern *known = &ruler->patterns.items[test];
	if (known->sample != ruler->sample_number) {
		known->sample = ruler->sample_number;
		known->flags =
			pattern_test_frames(planner_pattern(&ruler->planner, test), ruler->sample);
	}
	if (!ruler->lane->unsteady)
		ruler->lane->unsteady = height;
	return known->flags[ruler->sample->depth - height];
}

static bool step_holds(struct stack_ruler *ruler, const uint32_t *step, uint32_t height)
{
	enum step kind = step_kind(*step);
	uint32_t argument = step_argument(*step);
	switch (kind) {
	case STEP_TRUE:
		return true;
	case STEP_SEARCH:
		ruler->has_used_height |=
			ruler->planner.searches.items[argument]->kind >= NODE_ABOVE;
		return search_tracker_ask(&ruler->lane->tracker, &ruler->planner, argument, height);
	case STEP_PATTERN:
		ruler->has_used_height = true;
		return ask_pattern(ruler, argument, height);
	case STEP_NOT:
		return !step_holds(ruler, step + 1, height);
	default:
		for (const uint32_t *part = step + 1; part < step_end(step); part = step_end(part))
			if (step_holds(ruler, part, height) == (kind == STEP_OR))
				return kind == STEP_OR;
		return kind == STEP_AND;
	}
}

static void note_match(struct stack_ruler *ruler, uint32_t test)
{
	pattern_note_match(planner_pattern(&ruler->planner, test));
	ruler->is_unmatched.items[test] = false;
	while (ruler->unmatched_end && !ruler->is_unmatched.items[ruler->unmatched_end - 1])
		ruler->unmatched_end--;
}

/* A test that cannot change the ruling is tried until it has matched once, for the warnings. */
static ruling_id take_steps(struct stack_ruler *ruler, struct numbers steps, uint32_t height)
{
	const struct rules *rules = ruler->planner.rules;
	bool is_decided = false;
	ruler->matches.count = 0;
	for (const uint32_t *step = steps.items; step < steps.items + steps.count;
	     step = step_end(step + 1)) {
		uint32_t test = step_argument(*step);
		bool is_unmatched = ruler->is_unmatched.items[test];
		if (is_decided && test >= ruler->unmatched_end)
			break;
		if ((is_decided && !is_unmatched) || !step_holds(ruler, step + 1, height))
			continue;
		if (is_unmatched)
			note_match(ruler, test);
		if (!is_decided && test >= rules->skips.count)
			ARRAY_PUSH(ruler->matches, test - (uint32_t)rules->skips.count);
		is_decided |= test < rules->skips.count || rules->policy == POLICY_NEAREST;
	}
	if (!ruler->matches.count)
		return NO_RULE;
	if (ruler->matches.count == 1)
		return ruler->matches.items[0];
	return SEVERAL + intern_numbers(&ruler->planner.lists, &ruler->matches);
}

/* Frames come root first, so the one that takes the steps is the lowest that relies on them. */
static ruling_id follow_plan(struct stack_ruler *ruler, const struct plan *plan, uint32_t height)
{
	ARRAY_EXTEND(ruler->steps, (size_t)plan->steps + 1);
	struct known_steps *known = &ruler->steps.items[plan->steps];
	if (known->sample >= ruler->sample_number)
		return known->ruling;
	ruler->has_used_height = false;
	known->ruling = take_steps(ruler, numbers_of(&ruler->planner.lists, plan->steps), height);
	if (!ruler->has_used_height)
		known->sample = plan->is_open ? ruler->sample_number : EVERY_SAMPLE;
	return known->ruling;
}

static inline struct numbers rules_of(const struct stack_ruler *ruler, const ruling_id *rules)
{
	if (*rules == NO_RULE || *rules < SEVERAL)
		return (struct numbers){ rules, 1 };
	return numbers_of(&ruler->planner.lists, *rules - SEVERAL);
}

static frame_id add_ruled_frame(const struct stack_ruler *ruler, frame_id given, ruling_id ruling)
{
	if (ruling == NO_RULE)
		return given;
	struct dictionary *dictionary = ruler->dictionary;
	const struct rules *rules = ruler->planner.rules;
	struct frame frame = *frame_of(dictionary, given);
	struct numbers matches = rules_of(ruler, &ruling);
	for (size_t i = 0; i < matches.count; i++) {
		name_id name = intern_name(dictionary, rules_class_of(rules, matches.items[i]));
		if (rules->policy == POLICY_NEAREST
			    ? !fields_find(dictionary, frame.fields, ruler->key)
			    : !fields_contain(dictionary, frame.fields, ruler->key, name))
			frame.fields = fields_append(dictionary, frame.fields, ruler->key, name);
	}
	return frame.fields == frame_of(dictionary, given)->fields
		       ? given
		       : append_frame(dictionary, frame);
}

/* The place of the ruled frame's id, plus one. */
static frame_id *variant_of(struct stack_ruler *ruler, frame_id given, ruling_id ruling)
{
	uint32_t key[] = { given, ruling };
	uint32_t id = tuple_table_intern(&ruler->variants, key, sizeof(key));
	ARRAY_EXTEND(ruler->ruled_variants, (size_t)id + 1);
	return &ruler->ruled_variants.items[id];
}

/* Most frames only ever have one ruling, and so never enter the table of variants. */
static void change_ruling(struct stack_ruler *ruler, frame_id given, ruling_id ruling)
{
	struct ruled_frame *known = &ruler->frames.items[given];
	if (ruler->key == NO_CLASS_KEY)
		known->ruling = ruling;
	if (ruling == known->ruling)
		return;
	frame_id none = 0, *variant = &none;
	if (known->ruling != NO_RULE)
		*variant_of(ruler, given, known->ruling) = known->ruled + 1;
	if (ruling != NO_RULE && ruler->variants.count)
		variant = variant_of(ruler, given, ruling);
	if (!*variant)
		*variant = add_ruled_frame(ruler, given, ruling) + 1;
	known->ruling = ruling;
	known->ruled = *variant - 1;
}

static void plan_frame(struct stack_ruler *ruler, frame_id given, uint32_t situation)
{
	struct ruled_frame *known = &ruler->frames.items[given];
	if (!known->situation)
		*known = (struct ruled_frame){ .ruling = NO_RULE, .ruled = given };
	uint32_t id = planner_plan(&ruler->planner, situation, given);
	const struct plan *plan = &ruler->planner.plans.items[id];
	known->situation = situation;
	known->plan = id & INT32_MAX;
	known->is_open = plan->is_open;
	if (!plan->is_open)
		change_ruling(ruler, given, follow_plan(ruler, plan, 0));
}

/* Returns how many of the `kept` frames at the root keep their ruling too. */
static size_t track_searches(struct stack_ruler *ruler, size_t kept, size_t depth_before)
{
	struct ruled_lane *lane = ruler->lane;
	const struct planner *planner = &ruler->planner;
	uint32_t depth = ruler->sample->depth;
	kept -= kept && kept == MIN(depth, depth_before);
	search_tracker_cut(&lane->tracker, planner, kept);
	for (size_t i = depth - kept; i--;) {
		frame_id given = ruler->sample->frames[i];
		const struct ruled_frame *known = &ruler->frames.items[given];
		if (known->situation != lane->situation)
			plan_frame(ruler, given, lane->situation);
		struct numbers anchors = planner->plans.items[known->plan].anchors;
		if (anchors.count)
			search_tracker_push(&lane->tracker, planner, anchors, depth - (uint32_t)i,
					    !i);
	}
	return search_tracker_settle(&lane->tracker, planner, kept);
}

/* Makes the sample its lane's last. Returns how many frames at the root keep their ruling. */
static size_t enter_lane(struct stack_ruler *ruler, const struct sample *sample)
{
	ARRAY_EXTEND(ruler->situations, (size_t)sample->context + 1);
	uint32_t *situation = &ruler->situations.items[sample->context];
	if (!*situation)
		*situation = planner_situation(&ruler->planner, sample->context);
	struct ruled_lane *lane =
		&ruler->lanes[lane_index(context_of(ruler->dictionary, sample->context))];
	ruler->sample = sample;
	ruler->sample_number++;
	ruler->lane = lane;
	size_t depth_before = lane->given.size / sizeof(frame_id);
	size_t kept = tail_take_stack(&lane->given, sample->frames, sample->depth);
	if (lane->situation != *situation)
		kept = 0;
	lane->situation = *situation;
	if (ruler->planner.searches.count)
		kept = track_searches(ruler, kept, depth_before);
	if (lane->unsteady)
		kept = MIN(kept, lane->unsteady - 1);
	lane->unsteady = 0;
	return kept;
}

uint32_t rule_on_stack(struct stack_ruler *ruler, struct sample *sample)
{
	forget_when_due(ruler);
	ARRAY_EXTEND(ruler->frames, ruler->dictionary->frames.count);
	const struct ruled_frame *frames = ruler->frames.items;
	const frame_id *given = sample->frames;
	prefetch(frames + given[0]);
	size_t depth = sample->depth, kept = enter_lane(ruler, sample);
	struct ruled_lane *lane = ruler->lane;
	frame_id *ruled =
		tail_resize(&lane->ruled, kept * sizeof(frame_id), depth * sizeof(frame_id));
	ARRAY_RESERVE(lane->deciders, depth + 1);
	uint32_t *deciders = lane->deciders.items;
	deciders[0] = NO_RULE;
	uint32_t rule = deciders[kept], situation = lane->situation;
	bool takes_nearest = ruler->planner.rules->policy == POLICY_NEAREST;
	for (size_t i = depth - kept; i--;) {
		const struct ruled_frame *known = frames + given[i];
		if (known->situation != situation)
			plan_frame(ruler, given[i], situation);
		if (known->is_open)
			change_ruling(ruler, given[i],
				      follow_plan(ruler, &ruler->planner.plans.items[known->plan],
						  (uint32_t)(depth - i)));
		ruled[i] = known->ruled;
		uint32_t first =
			takes_nearest ? known->ruling : rules_of(ruler, &known->ruling).items[0];
		/* A nearer frame with a class overrules; a branch here could not be predicted. */
		uint32_t overruled = -(uint32_t)(takes_nearest & (first != NO_RULE));
		rule = MIN(rule | overruled, first);
		deciders[depth - i] = rule;
	}
	sample->frames = ruled;
	return rule;
}
