#include "frames/causes/explain.h"

/* Chooses, among the shares of one slow frame, those that explain it. */

struct cause_search {
	const struct share *shares; /* of one kind, by candidate */
	size_t count;
	uint64_t excess;		  /* that is to be explained */
	const struct activities *threads; /* when they run side by side, or else NULL */
	size_t wanted;
};

static int compare_excesses(const void *first, const void *second)
{
	const struct share *a = first, *b = second;
	int order = COMPARE(share_excess(b), share_excess(a));
	return order ? order : COMPARE(a->candidate, b->candidate);
}

/* Each appends up to `wanted` causes, the chief one first. None holds another's time. */
static void choose_largest_rows(const struct cause_search *search, share_list *causes)
{
	size_t first = causes->count;
	for (size_t i = 0; i < search->count; i++)
		if (share_excess(&search->shares[i]))
			ARRAY_PUSH(*causes, search->shares[i]);
	if (causes->count > first)
		qsort(causes->items + first, causes->count - first, sizeof(struct share),
		      compare_excesses);
	causes->count = first + MIN(causes->count - first, search->wanted);
}

/* The shares as a tree, each under its chief caller. Recursion can close a loop in it. */
struct cause_node {
	const struct share *share;
	struct cause_node *caller, *first_callee, *sibling;
	uint64_t unexplained; /* of its excess */
	uint64_t mark;
	bool is_large;
};

struct tree {
	const struct cause_search *search;
	struct cause_node *nodes, *end;
	uint64_t mark;
	ARRAY(struct cause_node *) pending;
};

static int compare_candidates(const void *key, const void *share)
{
	return COMPARE(*(const uint32_t *)key, ((const struct share *)share)->candidate);
}

static struct tree build_tree(const struct cause_search *search)
{
	struct tree tree = { search,
			     .nodes = allocate(search->count + 1, sizeof(struct cause_node)) };
	tree.end = tree.nodes + search->count;
	for (struct cause_node *node = tree.nodes; node < tree.end; node++) {
		node->share = &search->shares[node - tree.nodes];
		node->unexplained = share_excess(node->share);
		const struct share *caller =
			bsearch(&node->share->caller, search->shares, search->count,
				sizeof(*caller), compare_candidates);
		if (!caller)
			continue;
		node->caller = &tree.nodes[caller - search->shares];
		node->sibling = node->caller->first_callee;
		node->caller->first_callee = node;
	}
	return tree;
}

static bool are_on_one_thread(const struct activities *threads, const struct cause_node *a,
			      const struct cause_node *b)
{
	return !threads || activity_at(threads, a->share->activity)->thread ==
				   activity_at(threads, b->share->activity)->thread;
}

static bool is_better(const struct tree *tree, const struct cause_node *node,
		      const struct cause_node *best)
{
	bool is_caller = node->mark == tree->mark, best_is_caller = best->mark == tree->mark;
	if (is_caller != best_is_caller)
		return best_is_caller;
	if (node->share->depth != best->share->depth)
		return node->share->depth > best->share->depth;
	return node->unexplained > best->unexplained;
}

/* The deepest that holds over half of `excess`, or of the most that any holds. NULL for none. */
static struct cause_node *find_deepest(struct tree *tree, uint64_t excess)
{
	struct cause_node *best = tree->nodes;
	for (struct cause_node *node = tree->nodes; node < tree->end; node++)
		if (node->unexplained > best->unexplained)
			best = node;
	if (!best->unexplained)
		return NULL;
	uint64_t half = (excess ? MIN(excess, best->unexplained) : best->unexplained) / 2;
	tree->mark++;
	for (struct cause_node *node = tree->nodes; node < tree->end; node++) {
		node->is_large = node->unexplained > half &&
				 are_on_one_thread(tree->search->threads, node, best);
		for (struct cause_node *up = node->caller;
		     node->is_large && up && up->mark != tree->mark; up = up->caller)
			up->mark = tree->mark;
	}
	for (struct cause_node *node = tree->nodes; node < tree->end; node++)
		if (node->is_large && is_better(tree, node, best))
			best = node;
	return best;
}

/* Its callees are explained with it. Its callers hold its time, and so cannot be causes too. */
static void explain(struct tree *tree, struct cause_node *cause)
{
	cause->mark = ++tree->mark;
	for (struct cause_node *up = cause->caller; up && up->mark != tree->mark; up = up->caller) {
		up->mark = tree->mark;
		up->unexplained = 0;
	}
	ARRAY_PUSH(tree->pending, cause);
	while (tree->pending.count) {
		struct cause_node *node = tree->pending.items[--tree->pending.count];
		node->unexplained = 0;
		for (struct cause_node *callee = node->first_callee; callee;
		     callee = callee->sibling)
			if (callee != cause)
				ARRAY_PUSH(tree->pending, callee);
	}
}

static void choose_deepest_functions(const struct cause_search *search, share_list *causes)
{
	struct tree tree = build_tree(search);
	struct cause_node *cause;
	for (size_t i = 0; i < search->wanted; i++) {
		cause = find_deepest(&tree, i ? 0 : search->excess);
		if (!cause)
			break;
		ARRAY_PUSH(*causes, *cause->share);
		explain(&tree, cause);
	}
	free(tree.nodes);
	free(tree.pending.items);
}

enum {
	SMALLER_CORES_POINTS = 35, /* more of its time on them than in on-time frames */
	LOWER_CLOCK_PERCENT = 75,
	LAUNCH_CAUSES = 24,
	SHORTEST_DEADLINE = 4000000, /* in ns, of any display */
};

/* The details of a cause. Each takes the value that most of its time has. */
enum detail { DETAIL_SITE, DETAIL_LIBRARY, DETAIL_WAITS_ON, DETAIL_INFERRED, DETAIL_BEHIND };

struct vote {
	uint32_t detail, value;
	uint64_t time;
};

void explainer_release(struct explainer *explainer)
{
	free(explainer->shares.items);
	free(explainer->chosen.items);
	tuple_table_release(&explainer->choices);
	free(explainer->votes.items);
}

static void clear_votes(struct explainer *explainer)
{
	tuple_table_release(&explainer->choices);
	explainer->votes.count = 0;
}

static void add_vote(struct explainer *explainer, uint32_t detail, uint32_t value, uint64_t time)
{
	uint32_t key[] = { detail, value };
	uint32_t index = tuple_table_intern(&explainer->choices, key, sizeof(key));
	if (index == explainer->votes.count)
		ARRAY_PUSH(explainer->votes, (struct vote){ detail, value });
	explainer->votes.items[index].time += time;
}

/* A tie goes to the lower value. */
static struct vote count_votes(const struct explainer *explainer, enum detail detail,
			       uint32_t otherwise)
{
	struct vote best = { detail, otherwise };
	for (size_t i = 0; i < explainer->votes.count; i++) {
		struct vote vote = explainer->votes.items[i];
		if (vote.detail == detail &&
		    (vote.time > best.time ||
		     (vote.time && vote.time == best.time && vote.value < best.value)))
			best = vote;
	}
	return best;
}

static unsigned percent_on_cores(const struct running *running, enum core_size largest)
{
	uint64_t part = 0, all = 0;
	for (enum core_size core = CORE_LITTLE; core <= CORE_BIG; core++) {
		all += running->on_core[core];
		part += core <= largest ? running->on_core[core] : 0;
	}
	return all ? (unsigned)(100.0 * (double)part / (double)all + 0.5) : 0;
}

static struct slower_running compare_running(const struct running *slow,
					     const struct running *usual)
{
	for (enum core_size core = CORE_LITTLE;
	     core < CORE_BIG && percent_on_cores(usual, CORE_BIG); core++) {
		unsigned now = percent_on_cores(slow, core), before = percent_on_cores(usual, core);
		if (now >= 50 && now >= before + SMALLER_CORES_POINTS)
			return (struct slower_running){ (uint8_t)core, (uint8_t)now,
							(uint8_t)before };
	}
	if (!(slow->time_with_clock > 0 && usual->time_with_clock > 0))
		return (struct slower_running){ 0 };
	double now = slow->cycles / slow->time_with_clock;
	double before = usual->cycles / usual->time_with_clock;
	if (now * 100 > before * LOWER_CLOCK_PERCENT)
		return (struct slower_running){ 0 };
	return (struct slower_running){ .khz = (uint32_t)now, .usual_khz = (uint32_t)before };
}

static void add_details(struct explainer *explainer, struct baseline *baseline, struct cause *cause)
{
	struct paths *paths = &explainer->hitches->paths;
	const struct activity *own = activity_at(&paths->activities, cause->activity);
	struct running running = { 0 };
	clear_votes(explainer);
	FOR_EACH_PIECE(piece, paths, cause->row)
	{
		const struct circumstances *how = piece_circumstances(paths, piece);
		const struct activity *activity = piece_activity(paths, piece);
		if (activity->state == IS_RUNNING && activity->thread == own->thread)
			add_running(&running, how, piece->time);
		if (how->activity != cause->activity || !piece_holds(piece, cause->candidate))
			continue;
		uint32_t values[] = { piece->site, piece->library, how->waits_on,
				      how->is_inferred };
		for (uint32_t detail = 0; detail < COUNT_OF(values); detail++)
			add_vote(explainer, detail, values[detail], piece->time);
	}
	cause->site = count_votes(explainer, DETAIL_SITE, NO_CANDIDATE).value;
	cause->library = count_votes(explainer, DETAIL_LIBRARY, NO_CANDIDATE).value;
	cause->waits_on = count_votes(explainer, DETAIL_WAITS_ON, 0).value;
	cause->is_inferred = count_votes(explainer, DETAIL_INFERRED, 0).value &&
			     text_is(activity_text(&paths->activities, own->via), "wakeup");
	if (own->state == IS_RUNNING && own->thread < baseline->running.count)
		cause->slower = compare_running(&running, &baseline->running.items[own->thread]);
}

/* The earlier frame whose work is over half of this one's excess. */
static void find_followed(struct explainer *explainer, struct slow_frame *frame)
{
	uint64_t behind = 0;
	clear_votes(explainer);
	FOR_EACH_PIECE(piece, &explainer->hitches->paths, frame->row)
	{
		if (piece->behind == NO_FRAME)
			continue;
		add_vote(explainer, DETAIL_BEHIND, piece->behind, piece->time);
		behind += piece->time;
	}
	if (!frame->excess || behind <= frame->excess / 2)
		return;
	frame->follows = count_votes(explainer, DETAIL_BEHIND, NO_FRAME).value;
	frame->behind = MIN(behind, frame->excess);
}

/* Then what grew may be noise. */
static bool is_all_small(const struct cause_search *search)
{
	uint64_t most = 0;
	for (size_t i = 0; i < search->count; i++)
		most = MAX(most, share_excess(&search->shares[i]));
	return most < search->excess / 4;
}

/* The samples lack the excess, as those of running time lack a wait, so what grew is noise. */
static bool is_mostly_missing(const struct cause_search *search)
{
	uint64_t outermost = 0;
	for (size_t i = 0; i < search->count; i++)
		if (search->shares[i].caller == NO_CANDIDATE)
			outermost += share_excess(&search->shares[i]);
	return outermost < search->excess / 4 && is_all_small(search);
}

static void choose(struct explainer *explainer, const struct cause_search *search)
{
	explainer->chosen.count = 0;
	if (explainer->hitches->paths.candidates.keys.count)
		choose_largest_rows(search, &explainer->chosen);
	else
		choose_deepest_functions(search, &explainer->chosen);
}

static void add_cause(struct hitches *hitches, uint32_t row, const struct share *share,
		      uint64_t weight)
{
	struct cause cause = BLANK_CAUSE;
	cause.row = row;
	cause.candidate = share->candidate;
	cause.caller = share->caller;
	cause.activity = share->activity;
	cause.time = share->time;
	cause.typical = share->typical;
	cause.weight = weight;
	ARRAY_PUSH(hitches->causes, cause);
}

static void add_causes_of_slice(struct explainer *explainer, struct baseline *baseline,
				uint32_t row, uint64_t excess)
{
	find_shares(baseline, row, &explainer->shares);
	struct hitches *hitches = explainer->hitches;
	const struct activities *activities = &hitches->paths.activities;
	struct cause_search search = {
		.shares = explainer->shares.items,
		.count = MAX(explainer->shares.count, 1) - 1,
		.excess = excess,
		.threads = threads_run_side_by_side(activities) ? activities : NULL,
		.wanted = hitches->settings.causes,
	};
	explainer->chosen.count = 0;
	if (explainer->ignores_sleep && is_all_small(&search))
		hitches->only_slept++;
	else if (!hitches->conditions.count && is_mostly_missing(&search))
		hitches->unexplained++;
	else
		choose(explainer, &search);
	for (size_t i = 0; i < explainer->chosen.count; i++)
		add_cause(hitches, row, &explainer->chosen.items[i],
			  share_excess(&explainer->chosen.items[i]));
}

static bool has_cause_of_kind(const struct baseline *baseline, uint32_t kind)
{
	for (size_t i = 0; i < baseline->explained.count; i++)
		if (baseline->explained.items[i].kind == kind)
			return true;
	return false;
}

/* Of each kind's chief share, the one with the most weight; that is 0 when there is none. */
static uint64_t choose_next_cause(struct explainer *explainer, const struct baseline *baseline,
				  struct share *best)
{
	const struct share *shares = explainer->shares.items;
	uint64_t most = 0;
	for (size_t first = 0, whole = 0; whole < explainer->shares.count; whole++) {
		if (shares[whole].candidate != WHOLE_KIND)
			continue;
		uint64_t excess = share_excess(&shares[whole]);
		choose(explainer, &(struct cause_search){ shares + first, whole - first, excess,
							  .wanted = 1 });
		first = whole + 1;
		if (!explainer->chosen.count)
			continue;
		const struct share *chosen = explainer->chosen.items;
		uint64_t weight =
			baseline->tells_kinds && !has_cause_of_kind(baseline, chosen->kind)
				? excess
				: share_excess(chosen);
		if (weight > most) {
			most = weight;
			*best = *chosen;
		}
	}
	return most;
}

/* Each further cause is sought in the time that the earlier ones leave. */
static void add_causes_of_frame(struct explainer *explainer, struct baseline *baseline,
				uint32_t row, size_t wanted)
{
	while (baseline->explained.count < wanted) {
		struct share share;
		find_shares(baseline, row, &explainer->shares);
		uint64_t weight = choose_next_cause(explainer, baseline, &share);
		if (!weight)
			break;
		add_cause(explainer->hitches, row, &share, weight);
		ARRAY_PUSH(baseline->explained, share);
	}
	baseline->explained.count = 0;
}

/* A frame can be slow with no fault of the work in it. */
static enum special_cause find_special_cause(const struct frame_table *table,
					     const struct frame_row *row, uint64_t excess)
{
	bool was_in_time = row->deadline != NO_TIME && row->span.end <= row->deadline;
	if (row->verdict == VERDICT_COMPOSITOR)
		return CAUSE_COMPOSITOR;
	if (!table->has_budget && row->verdict == VERDICT_LATE && row->deadline == NO_TIME &&
	    table->surfaces.items[row->surface].source == SOURCE_TIMELINE &&
	    frame_length(row) < SHORTEST_DEADLINE)
		return CAUSE_EXPIRED;
	if (row->verdict == VERDICT_DROPPED && (was_in_time || !excess))
		return CAUSE_DROPPED;
	if (!table->has_budget && row->deadline == NO_TIME && row->is_seen &&
	    excess < row->period / 4)
		return CAUSE_PACING;
	return CAUSE_ORDINARY;
}

static void add_special_cause(struct hitches *hitches, uint32_t row, enum special_cause special,
			      uint64_t time)
{
	struct cause cause = BLANK_CAUSE;
	cause.row = row;
	cause.special = (uint8_t)special;
	cause.time = cause.weight = time;
	ARRAY_PUSH(hitches->causes, cause);
}

static void explain_path(struct explainer *explainer, struct baseline *baseline,
			 struct slow_frame *frame)
{
	struct hitches *hitches = explainer->hitches;
	const struct frame_row *row = &hitches->table.rows.items[frame->row];
	size_t wanted = hitches->settings.causes;
	if (hitches->settings.is_for_summary)
		wanted = MAX(wanted, is_launch(&hitches->table, row) ? LAUNCH_CAUSES : 2);
	add_causes_of_frame(explainer, baseline, frame->row, wanted);
	if (baseline->overslept > frame->excess / 2 &&
	    (hitches->causes.count == frame->first_cause ||
	     baseline->overslept > chief_cause(hitches, frame)->weight)) {
		hitches->causes.count = frame->first_cause;
		add_special_cause(hitches, frame->row, CAUSE_OVERSLEPT, baseline->overslept);
		return;
	}
	for (size_t i = frame->first_cause; i < hitches->causes.count; i++)
		add_details(explainer, baseline, &hitches->causes.items[i]);
	find_followed(explainer, frame);
}

static struct slow_frame start_frame(const struct hitches *hitches, uint32_t row, uint64_t typical)
{
	uint64_t length = frame_length(&hitches->table.rows.items[row]);
	return (struct slow_frame){ .row = row,
				    .follows = NO_FRAME,
				    .first_cause = (uint32_t)hitches->causes.count,
				    .excess = length - MIN(length, typical) };
}

static void end_frame(struct hitches *hitches, struct slow_frame frame)
{
	const struct frame_row *row = &hitches->table.rows.items[frame.row];
	if (hitches->causes.count == frame.first_cause) {
		enum special_cause special = find_special_cause(&hitches->table, row, frame.excess);
		if (special)
			frame.excess = row->is_seen ? row->gap - row->usual_gap : 0;
		add_special_cause(hitches, frame.row, special ? special : CAUSE_NONE,
				  special ? frame.excess : 0);
	}
	frame.cause_count = (uint32_t)hitches->causes.count - frame.first_cause;
	ARRAY_PUSH(hitches->slow, frame);
}

void explain_frame(struct explainer *explainer, struct baseline *baseline, uint32_t index)
{
	struct hitches *hitches = explainer->hitches;
	const struct frame_row *row = &hitches->table.rows.items[index];
	const struct surface *surface = &hitches->table.surfaces.items[row->surface];
	struct slow_frame frame = start_frame(
		hitches, index, surface->is_sliced ? surface->typical : baseline->length);
	if (surface->is_sliced)
		add_causes_of_slice(explainer, baseline, index, frame.excess);
	else if (!find_special_cause(&hitches->table, row, frame.excess))
		explain_path(explainer, baseline, &frame);
	end_frame(hitches, frame);
}

void list_unexplained_frame(struct hitches *hitches, uint32_t row)
{
	const struct frame_table *table = &hitches->table;
	end_frame(hitches,
		  start_frame(hitches, row,
			      table->surfaces.items[table->rows.items[row].surface].typical));
}
