/* V8's .cpuprofile, from node, Deno and Chrome's DevTools. */
#include <math.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/tuple_table.h"
#include "input/format.h"
#include "input/json_members.h"
#include "input/profiles/call_tree.h"

enum {
	NODES = MEMBER_ROOT + 1,
	NODE,
	NODE_ID,
	NODE_PARENT,
	CHILDREN,
	CHILD,
	CALL_FRAME,
	FUNCTION_NAME,
	URL,
	LINE_NUMBER,
	START_TIME,
	END_TIME,
	SAMPLES,
	SAMPLE,
	TIME_DELTAS,
	TIME_DELTA,
	MEMBER_COUNT,
};

static const struct known_member members[MEMBER_COUNT] = {
	[MEMBER_ROOT] = { .kind = JSON_OBJECT },
	[NODES] = { MEMBER_ROOT, JSON_ARRAY, .key = "nodes" },
	[NODE] = { NODES, JSON_OBJECT, .key = NULL },
	[NODE_ID] = { NODE, JSON_NUMBER, .key = "id" },
	[NODE_PARENT] = { NODE, JSON_NUMBER, .key = "parent" },
	[CHILDREN] = { NODE, JSON_ARRAY, .key = "children" },
	[CHILD] = { CHILDREN, JSON_NUMBER, .key = NULL },
	[CALL_FRAME] = { NODE, JSON_OBJECT, .key = "callFrame" },
	[FUNCTION_NAME] = { CALL_FRAME, JSON_STRING, .key = "functionName" },
	[URL] = { CALL_FRAME, JSON_STRING, .key = "url" },
	[LINE_NUMBER] = { CALL_FRAME, JSON_NUMBER, .key = "lineNumber" },
	[START_TIME] = { MEMBER_ROOT, JSON_NUMBER, .key = "startTime" },
	[END_TIME] = { MEMBER_ROOT, JSON_NUMBER, .key = "endTime" },
	[SAMPLES] = { MEMBER_ROOT, JSON_ARRAY, .key = "samples" },
	[SAMPLE] = { SAMPLES, JSON_NUMBER, .key = NULL },
	[TIME_DELTAS] = { MEMBER_ROOT, JSON_ARRAY, .key = "timeDeltas" },
	[TIME_DELTA] = { TIME_DELTAS, JSON_NUMBER, .key = NULL },
};

struct cpuprofile {
	struct call_tree tree;
	ARRAY(uint32_t) samples; /* indexes of nodes */
	ARRAY(uint64_t) times;	 /* of each sample, in ns; V8 writes a few out of order */
	uint64_t start, end;	 /* ns */
};

/* A node gets its index when its id is first met, which may be before it is defined. */
struct profile_parser {
	struct cpuprofile profile;
	struct json_reader json;
	struct json_members members;
	struct tuple_table ids;
	ARRAY(uint32_t) by_small_id; /* fast path, since V8 counts from 1: the index plus one */
	ARRAY(bool) is_defined;	     /* by index */

	struct call_node node;
	uint32_t index; /* of `node`, or NO_NODE before its id */
	ARRAY(uint32_t) children;
};

static void note_key(void *is_profile, const struct json_token *token)
{
	*(bool *)is_profile |= token->kind == JSON_KEY &&
			       ((token->depth == 3 && text_is(token->text, "callFrame")) ||
				(token->depth == 1 && text_is(token->text, "timeDeltas")));
}

static void note_nodes(void *has_nodes, const struct json_token *token)
{
	*(bool *)has_nodes |=
		token->kind == JSON_KEY && token->depth == 1 && text_is(token->text, "nodes");
}

static bool starts_as_cpuprofile(struct text start)
{
	enum { ENOUGH = 4096 };
	bool has_nodes = false, is_profile = false;
	start.size = MIN(start.size, ENOUGH);
	json_peek(start, note_nodes, &has_nodes);
	json_peek(start, note_key, &is_profile);
	return has_nodes && is_profile;
}

static uint64_t id_at(const struct profile_parser *parser, size_t index)
{
	return ((const uint64_t *)parser->ids.keys)[index];
}

static uint32_t index_of(struct profile_parser *parser, const struct json_token *token)
{
	uint64_t id = json_member_unsigned(&parser->members, token);
	if (id < parser->by_small_id.count && parser->by_small_id.items[id])
		return parser->by_small_id.items[id] - 1;
	uint32_t index = tuple_table_intern(&parser->ids, &id, sizeof(id));
	if (id < 2 * parser->ids.count) {
		ARRAY_EXTEND(parser->by_small_id, (size_t)id + 1);
		parser->by_small_id.items[id] = index + 1;
	}
	if (index < parser->profile.tree.nodes.count)
		return index;
	if (index == LIMIT_PROFILE_ITEMS)
		json_fail(&parser->json, "there are more nodes than the limit of %d",
			  LIMIT_PROFILE_ITEMS);
	ARRAY_PUSH(parser->profile.tree.nodes, (struct call_node){ .parent = NO_NODE });
	ARRAY_PUSH(parser->is_defined, false);
	return index;
}

static void set_parent(struct profile_parser *parser, uint32_t child, uint32_t parent)
{
	uint32_t *known = &parser->profile.tree.nodes.items[child].parent;
	if (*known != NO_NODE && *known != parent)
		json_fail(&parser->json, "node %" PRIu64 " has two parents; the file is damaged",
			  id_at(parser, child));
	*known = parent;
}

static void end_node(struct profile_parser *parser)
{
	uint32_t index = parser->index;
	if (index == NO_NODE)
		json_fail(&parser->json, "a node has no id; the file is damaged");
	if (parser->is_defined.items[index])
		json_fail(&parser->json, "node %" PRIu64 " comes twice; the file is damaged",
			  id_at(parser, index));
	parser->is_defined.items[index] = true;
	if (parser->node.parent != NO_NODE)
		set_parent(parser, index, parser->node.parent);
	parser->node.parent = parser->profile.tree.nodes.items[index].parent;
	parser->profile.tree.nodes.items[index] = parser->node;
	for (size_t i = 0; i < parser->children.count; i++)
		set_parent(parser, parser->children.items[i], index);
}

/* V8's microseconds are whole, but those of a profile that DevTools saved again may not be. */
static int64_t nanoseconds(struct profile_parser *parser, const struct json_token *token)
{
	int64_t whole;
	double real;
	if (parse_signed(token->text, &whole) && !__builtin_mul_overflow(whole, 1000, &whole))
		return whole;
	if (!parse_double(token->text, &real) || fabs(real) >= 9e15)
		json_fail(&parser->json, "the time %.*s is out of range; the file is damaged",
			  TEXT_BRIEF(token->text));
	return llround(real * 1000);
}

static void take_node_part(struct profile_parser *parser, unsigned member,
			   const struct json_token *token)
{
	struct call_node *node = &parser->node;
	if (member == NODE && token->kind == JSON_END) {
		end_node(parser);
	} else if (member == NODE) {
		*node = (struct call_node){ .parent = NO_NODE };
		parser->index = NO_NODE;
		parser->children.count = 0;
	} else if (member == NODE_ID) {
		parser->index = index_of(parser, token);
	} else if (member == NODE_PARENT) {
		node->parent = index_of(parser, token);
	} else if (member == CHILD) {
		ARRAY_PUSH(parser->children, index_of(parser, token));
	} else if (member == FUNCTION_NAME || member == URL) {
		*(member == URL ? &node->url : &node->name) =
			string_table_intern(&parser->profile.tree.texts, token->text);
	} else if (member == LINE_NUMBER) {
		int64_t line = json_member_signed(&parser->members, token);
		node->line = line >= 0 && line < UINT32_MAX ? (uint32_t)line + 1 : 0;
	}
}

static void take_token(void *receiver, const struct json_token *token)
{
	struct profile_parser *parser = receiver;
	struct cpuprofile *profile = &parser->profile;
	unsigned member = json_member_of(&parser->members, token);
	if (member == SAMPLE)
		ARRAY_PUSH(profile->samples, index_of(parser, token));
	else if (member == TIME_DELTA)
		ARRAY_PUSH(profile->times, (uint64_t)nanoseconds(parser, token));
	else if (member == START_TIME || member == END_TIME)
		*(member == END_TIME ? &profile->end : &profile->start) =
			(uint64_t)nanoseconds(parser, token);
	else if (member)
		take_node_part(parser, member, token);
	if (MAX(profile->samples.count, profile->times.count) > LIMIT_PROFILE_ITEMS)
		json_fail(&parser->json, "there are more samples than the limit of %d",
			  LIMIT_PROFILE_ITEMS);
}

/* Walks up from each node only as far as the first whose depth is known. */
static void check_tree(const struct profile_parser *parser, const char *name)
{
	const struct call_node *nodes = parser->profile.tree.nodes.items;
	size_t count = parser->profile.tree.nodes.count;
	uint32_t *depths = allocate(count + 1, sizeof(*depths));
	for (uint32_t first = 0; first < count; first++) {
		if (!parser->is_defined.items[first])
			fail("%s: node %" PRIu64
			     " is used, but is not among \"nodes\"; the file is "
			     "damaged",
			     name, id_at(parser, first));
		uint32_t depth = 0, at = first;
		for (; at != NO_NODE && !depths[at] && depth <= count; at = nodes[at].parent)
			depth++;
		if (depth > count)
			fail("%s: node %" PRIu64 " is among its own callers; the file is damaged",
			     name, id_at(parser, at));
		depth += at == NO_NODE ? 0 : depths[at];
		if (depth - 1 > LIMIT_STACK_DEPTH) /* the root is no frame */
			fail("%s: node %" PRIu64 " is deeper than the limit of %d frames", name,
			     id_at(parser, first), LIMIT_STACK_DEPTH);
		for (at = first; at != NO_NODE && !depths[at]; at = nodes[at].parent)
			depths[at] = depth--;
	}
	free(depths);
}

static void add_up_deltas(struct cpuprofile *profile, const char *name)
{
	if (profile->samples.count != profile->times.count)
		fail("%s has %zu \"samples\" but %zu \"timeDeltas\"; the file is damaged", name,
		     profile->samples.count, profile->times.count);
	int64_t time = (int64_t)profile->start;
	if (time < 0 || (int64_t)profile->end < 0)
		fail("%s has a negative \"startTime\" or \"endTime\"; the file is damaged", name);
	for (size_t i = 0; i < profile->times.count; i++) {
		if (__builtin_add_overflow(time, (int64_t)profile->times.items[i], &time) ||
		    time < 0)
			fail("%s: the time of sample %zu is out of range; the file is damaged",
			     name, i + 1);
		profile->times.items[i] = (uint64_t)time;
	}
}

/* Fails unless the profile is whole, and every node that it refers to exists and has a root. */
static struct cpuprofile parse_profile(struct input *input)
{
	struct profile_parser parser = {
		.json = { .input = input, .take = take_token, .receiver = &parser },
		.members = { .reader = &parser.json, .table = members, .count = MEMBER_COUNT },
	};
	string_table_intern(&parser.profile.tree.texts, TEXT(""));
	if (!json_read(&parser.json))
		fail("%s is cut short at byte %" PRIu64 ", and its samples are of no use without "
		     "the times at its end; copy it again",
		     input->name, input_offset(input));
	check_tree(&parser, input->name);
	add_up_deltas(&parser.profile, input->name);
	tuple_table_release(&parser.ids);
	free(parser.by_small_id.items);
	free(parser.is_defined.items);
	free(parser.children.items);
	return parser.profile;
}

struct timed_node {
	uint64_t time;
	uint32_t place, node;
};

static int compare_times(const void *left, const void *right)
{
	const struct timed_node *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->place, b->place);
}

/* Sorts the late samples alone, since they are few, and merges them back in from the end. */
static void sort_samples(struct cpuprofile *profile)
{
	uint64_t *times = profile->times.items;
	uint32_t *nodes = profile->samples.items;
	ARRAY(struct timed_node) late = { 0 };
	size_t kept = 0;
	for (uint32_t i = 0; i < profile->times.count; i++) {
		if (kept && times[i] < times[kept - 1]) {
			ARRAY_PUSH(late, (struct timed_node){ times[i], i, nodes[i] });
		} else {
			times[kept] = times[i];
			nodes[kept++] = nodes[i];
		}
	}
	ARRAY_SORT(late, compare_times);
	while (late.count) {
		size_t place = kept + late.count - 1;
		bool takes_kept = kept && times[kept - 1] > late.items[late.count - 1].time;
		times[place] = takes_kept ? times[kept - 1] : late.items[late.count - 1].time;
		nodes[place] = takes_kept ? nodes[--kept] : late.items[--late.count].node;
	}
	free(late.items);
}

/* As in DevTools, a sample lasts until the next. */
static void write_samples(struct cpuprofile *profile, struct sink *sink, uint64_t end)
{
	enum { LOOKAHEAD = 8 };
	struct dictionary *dictionary = sink_dictionary(sink);
	const uint64_t *times = profile->times.items;
	const uint32_t *nodes = profile->samples.items;
	size_t count = profile->samples.count;
	struct memo contexts = { 0 }; /* by node, plus one */
	for (size_t i = 0; i < count; i++) {
		sink_checkpoint(sink);
		if (i + LOOKAHEAD < count)
			call_tree_prefetch(&profile->tree, nodes[i + LOOKAHEAD]);
		uint32_t *known = memo_at(&contexts, dictionary, nodes[i]);
		if (!*known) {
			struct context context = EMPTY_CONTEXT;
			context.event = intern_name(dictionary, TEXT(WALL_EVENT));
			context.off_cpu = call_node_is(&profile->tree, nodes[i], "(idle)");
			*known = intern_context(dictionary, context) + 1;
		}
		struct sample sample = { .time = times[i], .count = 1, .context = *known - 1 };
		sample.weight = (i + 1 < count ? times[i + 1] : end) - times[i];
		call_tree_stack(&profile->tree, dictionary, nodes[i], &sample);
		sink_sample(sink, &sample);
	}
	memo_release(&contexts);
}

static void read_cpuprofile(struct input *input, const struct decode_options *options,
			    struct sink *sink)
{
	(void)options;
	struct cpuprofile profile = parse_profile(input);
	sort_samples(&profile);
	sink_begin(sink, &(struct recording_meta){ .order = ORDER_BY_TIME,
						   .is_weighed = true,
						   .events = &TEXT(WALL_EVENT),
						   .event_count = 1 });
	size_t count = profile.times.count;
	if (count) {
		struct span span = { profile.times.items[0],
				     MAX(profile.end, profile.times.items[count - 1]) };
		struct buffer record = { 0 };
		write_samples(&profile, sink, span.end);
		build_span_record(&record, span, 0);
		sink_record(sink, buffer_text(&record));
		buffer_release(&record);
	} else {
		warning("%s lists no samples; record for longer, and with samples and not only "
			"hit counts",
			input->name);
	}
	call_tree_release(&profile.tree);
	free(profile.samples.items);
	free(profile.times.items);
	sink_end(sink);
}

const struct format cpuprofile_format = {
	.name = "V8 .cpuprofile",
	.is_symbolized = true,
	.recognise = starts_as_cpuprofile,
	.read = read_cpuprofile,
};
