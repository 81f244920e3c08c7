/* Gathers slow frames that have one cause, and says what happened to each group. */
#include "base/quantity.h"
#include "frames/causes/summary_parts.h"

enum {
	LISTED_FRAMES = 8,
	LISTED_SURFACES = 3,
	FEWEST_FOR_PERIOD = 3,
	SHORTEST_PERIOD_IN_FRAMES = 4,
};

struct group_key {
	uint32_t kind, candidate, thread, waits_on, special, slower;
};

/* What the sentence of a group is made from. */
struct group_facts {
	const struct cause *cause; /* of its worst frame */
	uint64_t worst;
	bool is_mixed;	    /* different threads took the CPU */
	uint64_t explained; /* the excess of the cause itself, in all of its frames */
	const struct cause *second;
	uint64_t second_time;
	row_list leaders; /* the frames that followed none of the others */
};

struct grouping {
	struct process_summary *process;
	const struct hitches *hitches;
	bool has_several_names, has_several_inputs; /* among its surfaces */
	struct tuple_table index;
	ARRAY(struct group_facts) facts;
	struct buffer text;
};

/* The threads of a pool come and go, so a wait for one is known by what was waited for. */
static struct group_key key_of(const struct hitches *hitches, const struct cause *cause)
{
	const struct activity *activity = cause_activity(hitches, cause);
	struct text kind = cause_kind(hitches, cause);
	bool names_only_thread = text_is(kind, "cpu-wait") &&
				 !hitches->paths.candidates.keys.count &&
				 !is_place(cause_name(hitches, cause));
	return (struct group_key){
		activity->kind,
		names_only_thread ? NO_CANDIDATE : cause->candidate,
		text_is_among(kind, "binder display io gc shader cpu-wait") ? 0 : activity->thread,
		text_is(kind, "binder") ? cause->waits_on : 0,
		cause->special,
		cause->slower.core  ? 1
		: cause->slower.khz ? 2
				    : 0,
	};
}

static size_t find_group(struct grouping *grouping, const struct cause *cause)
{
	struct group_key key = key_of(grouping->hitches, cause);
	size_t index = tuple_table_intern(&grouping->index, &key, sizeof(key));
	ARRAY_EXTEND(grouping->process->groups, index + 1);
	ARRAY_EXTEND(grouping->facts, index + 1);
	return index;
}

static void add_to_group(struct grouping *grouping, size_t index, uint32_t row, uint64_t lost)
{
	struct cause_group *group = &grouping->process->groups.items[index];
	if (!group->rows.count || group->rows.items[group->rows.count - 1] != row)
		ARRAY_PUSH(group->rows, row);
	group->lost += lost;
	grouping->process->lost += lost;
}

static size_t add_leader(struct grouping *grouping, const struct cause *cause, uint64_t lost)
{
	size_t index = find_group(grouping, cause);
	struct group_facts *facts = &grouping->facts.items[index];
	add_to_group(grouping, index, cause->row, lost);
	ARRAY_PUSH(facts->leaders, cause->row);
	facts->explained += cause->special ? lost : cause_excess(cause);
	facts->is_mixed |= facts->cause && facts->cause->candidate != cause->candidate;
	if (!facts->cause || lost > facts->worst) {
		facts->cause = cause;
		facts->worst = lost;
	}
	return index;
}

/* As in Boyer and Moore's vote, the second cause that has most of the time is left. */
static void vote_for_second(struct grouping *grouping, struct group_facts *facts,
			    const struct cause *second)
{
	struct group_key key = key_of(grouping->hitches, second);
	struct group_key held = facts->second ? key_of(grouping->hitches, facts->second) : key;
	if (facts->second && memcmp(&key, &held, sizeof(key)) == 0) {
		facts->second_time += second->weight;
	} else if (second->weight > facts->second_time) {
		facts->second = second;
		facts->second_time = second->weight;
	}
}

/* A launch has no single cause, so each of its causes is a group. */
static size_t add_frame(struct grouping *grouping, const struct slow_frame *frame)
{
	const struct hitches *hitches = grouping->hitches;
	const struct cause *cause = chief_cause(hitches, frame);
	if (is_launch(&hitches->table, &hitches->table.rows.items[frame->row])) {
		for (size_t i = 1; i < frame->cause_count; i++)
			add_leader(grouping, &cause[i], cause_excess(&cause[i]));
		return add_leader(grouping, cause, cause_excess(cause));
	}
	size_t index = add_leader(grouping, cause, frame->excess);
	if (second_cause(hitches, frame))
		vote_for_second(grouping, &grouping->facts.items[index],
				second_cause(hitches, frame));
	return index;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* 0 unless four in five of the times between the frames are within a tenth of their median. */
static uint64_t find_period(const struct frame_table *table, row_list rows)
{
	ARRAY(uint64_t) steps = { 0 };
	for (size_t i = 1; i < rows.count; i++) {
		const struct frame_row *row = &table->rows.items[rows.items[i]];
		const struct frame_row *before = &table->rows.items[rows.items[i - 1]];
		if (row->surface == before->surface && row->span.begin > before->span.begin)
			ARRAY_PUSH(steps, row->number - before->number < SHORTEST_PERIOD_IN_FRAMES
						  ? 0
						  : row->span.begin - before->span.begin);
	}
	ARRAY_SORT(steps, compare_times);
	uint64_t median = percentile_of(steps.items, steps.count, 50), close = 0;
	uint64_t slack = median / (steps.count < FEWEST_FOR_PERIOD ? 30 : 10);
	for (size_t i = 0; i < steps.count; i++)
		close += steps.items[i] + slack >= median && steps.items[i] <= median + slack;
	free(steps.items);
	return steps.count + 1 >= FEWEST_FOR_PERIOD && close * 5 >= steps.count * 4 ? median : 0;
}

/* Where the chief cause leaves much unexplained, a fifth of the excess is worth telling. */
static void add_next_cause(struct buffer *out, const struct hitches *hitches,
			   const struct slow_frame *frame)
{
	const struct cause *next = chief_cause(hitches, frame) + 1;
	if (frame->cause_count > 1 && next->weight >= frame->excess / 5)
		add_second_cause(out, hitches, next, next->weight);
}

static void add_group_sentence(struct buffer *out, const struct hitches *hitches,
			       const struct cause_group *group, const struct group_facts *facts)
{
	size_t followers = group->rows.count - MIN(group->rows.count, facts->leaders.count);
	uint64_t period = find_period(&hitches->table, facts->leaders);
	add_cause_sentence(out, hitches, facts->cause);
	if (facts->is_mixed && !text_is(cause_name(hitches, facts->cause), WAITS_FOR_CPU))
		buffer_add(out, TEXT(" in the worst frame, and other threads in the rest"));
	if (facts->explained < group->lost / 5 * 3 && !followers) {
		buffer_add(out, TEXT(" ("));
		add_brief_time(out, facts->explained);
		buffer_add(out, TEXT(" of it)"));
		if (group->rows.count == 1 && !facts->second)
			add_next_cause(out, hitches, find_slow_frame(hitches, facts->cause->row));
	}
	if (facts->second && facts->second_time >= group->lost / 3)
		add_second_cause(out, hitches, facts->second, facts->second_time);
	if (followers)
		buffer_printf(out, "; %zu of these frames only waited behind an earlier one",
			      followers);
	if (period >= 1000000000) {
		buffer_printf(out, "; about every %.1f s", (double)period / 1e9);
	} else if (period) {
		buffer_add(out, TEXT("; about every "));
		add_brief_time(out, period);
	}
}

/* Only what tells the surface from the others of its process. */
static void add_place(struct buffer *out, const struct grouping *grouping,
		      const struct surface *surface)
{
	if (grouping->has_several_names)
		buffer_printf(out, " on %.*s", TEXT_ARG(brief_surface_name(surface->name)));
	if (grouping->has_several_inputs)
		buffer_printf(out, " in %.*s", TEXT_ARG(surface->input));
}

static void compare_surfaces(struct grouping *grouping)
{
	const struct surface *all = grouping->hitches->table.surfaces.items;
	const uint32_t *own = grouping->process->surfaces.items;
	for (size_t i = 1; i < grouping->process->surfaces.count; i++) {
		grouping->has_several_names |= !text_equal(all[own[i]].name, all[own[0]].name);
		grouping->has_several_inputs |= all[own[i]].segment != all[own[0]].segment;
	}
}

/* Lists up to `room` of the group's frames on the surface of its frame `first`. */
static size_t add_frames_of_surface(struct buffer *out, const struct grouping *grouping,
				    const struct cause_group *group, size_t first, size_t room)
{
	const struct frame_table *table = &grouping->hitches->table;
	uint32_t surface = table->rows.items[group->rows.items[first]].surface;
	size_t listed = 0;
	for (size_t i = first; i < group->rows.count && listed < room; i++)
		if (table->rows.items[group->rows.items[i]].surface == surface)
			buffer_printf(out, "%s %" PRIu32, listed++ ? "," : "",
				      table->rows.items[group->rows.items[i]].number);
	add_place(out, grouping, &table->surfaces.items[surface]);
	return listed;
}

/* "frames 0, 2 on StatusBar; 4 on NavigationBar, and 5 more" */
static void add_which(struct buffer *out, const struct grouping *grouping,
		      const struct cause_group *group, const struct frame_row *worst)
{
	const struct frame_table *table = &grouping->hitches->table;
	uint32_t done[LISTED_SURFACES] = { 0 };
	size_t listed = 0, surfaces = 0;
	if (is_launch(table, &table->rows.items[group->rows.items[0]]))
		return;
	buffer_add(out, group->rows.count == 1 ? TEXT("frame") : TEXT("frames"));
	for (size_t i = 0;
	     i < group->rows.count && listed < LISTED_FRAMES && surfaces < LISTED_SURFACES; i++) {
		uint32_t surface = table->rows.items[group->rows.items[i]].surface;
		size_t at = 0;
		while (at < surfaces && done[at] != surface)
			at++;
		if (at < surfaces)
			continue;
		buffer_add(out, surfaces ? TEXT(";") : TEXT(""));
		done[surfaces++] = surface;
		listed += add_frames_of_surface(out, grouping, group, i, LISTED_FRAMES - listed);
	}
	if (listed < group->rows.count) {
		buffer_add(out, TEXT(", and "));
		add_grouped(out, group->rows.count - listed);
		buffer_add(out, TEXT(" more"));
		buffer_printf(out, "; the worst is %" PRIu32, worst->number);
		if (surfaces > 1 || worst->surface != done[0])
			add_place(out, grouping, &table->surfaces.items[worst->surface]);
	}
}

static void describe_group(struct grouping *grouping, size_t index, struct arena *arena)
{
	const struct hitches *hitches = grouping->hitches;
	const struct candidates *candidates = &hitches->paths.candidates;
	struct cause_group *group = &grouping->process->groups.items[index];
	const struct group_facts *facts = &grouping->facts.items[index];
	group->kind = cause_kind(hitches, facts->cause);
	group->thread = cause_thread(hitches, facts->cause);
	for (size_t i = 0; i < candidate_column_count(candidates); i++)
		buffer_printf(&grouping->text, "%s%.*s", i ? ", " : "",
			      TEXT_ARG(candidate_text(candidates, facts->cause->candidate, i)));
	group->cause = take_text(&grouping->text, arena);
	if (facts->is_mixed)
		group->cause = TEXT(WAITS_FOR_CPU);
	add_group_sentence(&grouping->text, hitches, group, facts);
	group->sentence = take_text(&grouping->text, arena);
	add_which(&grouping->text, grouping, group, &hitches->table.rows.items[facts->cause->row]);
	group->which = take_text(&grouping->text, arena);
}

static int compare_groups(const void *first, const void *second)
{
	const struct cause_group *a = first, *b = second;
	int order = a->lost != b->lost ? COMPARE(b->lost, a->lost)
				       : COMPARE(a->rows.items[0], b->rows.items[0]);
	return order ? order : text_compare(a->sentence, b->sentence);
}

static int compare_rows(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void group_slow_frames(struct process_summary *process, const struct hitches *hitches,
		       row_list rows, struct arena *arena)
{
	struct grouping grouping = { process, hitches };
	compare_surfaces(&grouping);
	size_t *group_of = allocate(rows.count + 1, sizeof(*group_of));
	for (size_t i = 0; i < rows.count; i++) {
		const struct slow_frame *frame = find_slow_frame(hitches, rows.items[i]);
		const uint32_t *leader =
			bsearch(&frame->follows, rows.items, i, sizeof(*leader), compare_rows);
		group_of[i] = leader ? group_of[leader - rows.items] : add_frame(&grouping, frame);
		if (leader)
			add_to_group(&grouping, group_of[i], frame->row,
				     frame->excess - frame->behind);
	}
	for (size_t i = 0; i < grouping.facts.count; i++) {
		describe_group(&grouping, i, arena);
		free(grouping.facts.items[i].leaders.items);
	}
	ARRAY_SORT(process->groups, compare_groups);
	free(group_of);
	free(grouping.facts.items);
	tuple_table_release(&grouping.index);
	buffer_release(&grouping.text);
}
