/* The arrays "samples" and "stackFrames", and the pieces of V8's profiles that DevTools records. */
#include "base/limits.h"
#include "base/number.h"
#include "input/chrome/json.h"
#include "input/profiles/call_tree.h"

/* One thread's samples of one event. Those of V8 have an id, and nodes of their own. */
struct profile_key {
	int64_t pid, tid, cpu;
	uint64_t event, id;
};

struct profile {
	int64_t pid, tid, cpu;
	uint32_t event;
	bool is_v8;
	/* V8 counts its times from `start`, which may come later in the file. */
	uint64_t start, elapsed;
	size_t latest; /* the index of its last sample so far, plus one */
};

struct json_sample {
	uint64_t time, weight;
	uint32_t profile, node;
};

struct json_samples {
	struct call_tree tree;
	struct tuple_table node_keys, profile_keys;
	ARRAY(struct profile) profiles; /* by key */
	struct string_table events;
	ARRAY(struct json_sample) list;
	size_t given;
	uint64_t unplaced;
	struct buffer scratch;
};

struct json_samples *json_samples_create(void)
{
	struct json_samples *samples = NEW(struct json_samples);
	string_table_intern(&samples->tree.texts, TEXT(""));
	return samples;
}

/* `owner` is 0 for "stackFrames", and else a profile's index plus one. */
static uint32_t find_node(struct json_samples *samples, uint64_t owner, struct text id)
{
	/* Some writers give every number a fraction. */
	id.size -= text_ends_with(id, ".0") ? 2 : 0;
	uint64_t key[2] = { owner, hash_bytes(id.at, id.size) };
	uint32_t index = tuple_table_intern(&samples->node_keys, key, sizeof(key));
	if (index == samples->tree.nodes.count) {
		uint32_t name = string_table_intern(&samples->tree.texts, TEXT("[unknown]"));
		ARRAY_PUSH(samples->tree.nodes,
			   (struct call_node){ .name = name, .parent = NO_NODE });
	}
	return index;
}

static uint32_t intern_member(struct json_samples *samples, struct json_value object,
			      const char *key)
{
	struct json_value value = json_member(object, key);
	char *room = buffer_reserve(&samples->scratch, value.text.size);
	return value.kind == JSON_STRING
		       ? string_table_intern(&samples->tree.texts, json_unescape(value, room))
		       : 0;
}

static void define_node(struct json_samples *samples, uint64_t owner, uint32_t index,
			struct json_value object, struct call_node node)
{
	struct json_value parent = json_member(object, "parent");
	node.parent = parent.kind == JSON_LITERAL ? samples->tree.nodes.items[index].parent
						  : find_node(samples, owner, parent.text);
	samples->tree.nodes.items[index] = node;
}

void json_samples_add_frame(struct json_samples *samples, struct text id, struct json_value frame)
{
	define_node(samples, 0, find_node(samples, 0, id), frame,
		    (struct call_node){ .name = intern_member(samples, frame, "name") });
}

static void add_v8_node(struct json_samples *samples, uint64_t owner, struct json_value object)
{
	struct json_value frame = json_member(object, "callFrame");
	struct call_node node = { .name = intern_member(samples, frame, "functionName") };
	node.url = intern_member(samples, frame, "url");
	uint64_t line;
	if (parse_decimal(json_member(frame, "lineNumber").text, &line) && line < UINT32_MAX)
		node.line = (uint32_t)line + 1;
	uint32_t index = find_node(samples, owner, json_member(object, "id").text);
	define_node(samples, owner, index, object, node);
	struct json_cursor children = json_inside(json_member(object, "children"), JSON_ARRAY);
	for (struct json_value id; json_next_element(&children, &id);) {
		uint32_t child = find_node(samples, owner, id.text);
		samples->tree.nodes.items[child].parent = index;
	}
}

static uint32_t find_profile(struct json_samples *samples, struct profile_key key)
{
	uint32_t index = tuple_table_intern(&samples->profile_keys, &key, sizeof(key));
	if (index == samples->profiles.count)
		ARRAY_PUSH(samples->profiles, (struct profile){ key.pid, key.tid, key.cpu,
								(uint32_t)key.event, key.id });
	return index;
}

static void add_sample(struct chrome_json *reader, struct json_sample sample)
{
	if (reader->samples->list.count == LIMIT_PROFILE_ITEMS)
		json_fail(&reader->json,
			  "there are more samples than the limit of %d; make a shorter recording",
			  LIMIT_PROFILE_ITEMS);
	ARRAY_PUSH(reader->samples->list, sample);
	reader->markers++;
}

static void add_v8_chunk(struct chrome_json *reader, uint32_t index, struct json_value data)
{
	struct json_samples *samples = reader->samples;
	struct json_value chunk = json_member(data, "cpuProfile"), item, delta;
	struct json_cursor nodes = json_inside(json_member(chunk, "nodes"), JSON_ARRAY),
			   ids = json_inside(json_member(chunk, "samples"), JSON_ARRAY),
			   deltas = json_inside(json_member(data, "timeDeltas"), JSON_ARRAY);
	while (json_next_element(&nodes, &item))
		add_v8_node(samples, index + 1ULL, item);
	for (int64_t step; json_next_element(&ids, &item);) {
		if (!json_next_element(&deltas, &delta) || !parse_microseconds(delta.text, &step)) {
			samples->unplaced++;
			continue;
		}
		uint64_t time = samples->profiles.items[index].elapsed += (uint64_t)step;
		add_sample(reader,
			   (struct json_sample){ time, 0, index,
						 find_node(samples, index + 1ULL, item.text) });
	}
}

/* The sampled thread writes the start, and V8's own thread the chunks. */
static void add_v8_event(struct chrome_json *reader, struct json_value data)
{
	struct json_samples *samples = reader->samples;
	struct trace_event place = BLANK_TRACE_EVENT;
	chrome_json_place(reader, &place);
	struct text id = json_event_member(&reader->event, MEMBER_ID);
	struct profile_key key = { place.pid, NO_ID, NO_ID,
				   string_table_intern(&samples->events, TEXT(WALL_EVENT)),
				   hash_bytes(id.at, id.size) | 1 };
	uint32_t index = find_profile(samples, key);
	struct profile *profile = &samples->profiles.items[index];
	struct text start = json_member(data, "startTime").text;
	if (start.size && chrome_json_time(reader, start, &profile->start))
		profile->tid = place.tid;
	add_v8_chunk(reader, index, data);
}

/* Their weights are counts, so they may not pass for a clock's. */
static struct text event_name(struct buffer *name, struct text given)
{
	name->size = 0;
	add_event_name(name, given);
	return given.size && !event_is_clock(buffer_text(name)) ? buffer_text(name)
								: TEXT(UNNAMED_EVENT);
}

static void add_plain_sample(struct chrome_json *reader)
{
	struct json_samples *samples = reader->samples;
	const struct json_event *json = &reader->event;
	struct json_sample sample;
	if (!chrome_json_time(reader, json_event_member(json, MEMBER_TIME), &sample.time))
		return;
	struct trace_event place = BLANK_TRACE_EVENT;
	chrome_json_place(reader, &place);
	struct text name = event_name(&samples->scratch, json_event_member(json, MEMBER_NAME));
	struct profile_key key = { place.pid, place.tid,
				   .event = string_table_intern(&samples->events, name) };
	if (!parse_json_id(json_event_member(json, MEMBER_CPU), &key.cpu) || key.cpu < 0)
		key.cpu = NO_ID;
	int64_t weight;
	bool has_weight = parse_json_id(json_event_member(json, MEMBER_WEIGHT), &weight);
	sample.weight = has_weight && weight >= 0 ? (uint64_t)weight : 1;
	sample.profile = find_profile(samples, key);
	sample.node = find_node(samples, 0, json_event_member(json, MEMBER_STACK));
	add_sample(reader, sample);
}

bool json_samples_add(struct chrome_json *reader)
{
	struct text name = json_event_member(&reader->event, MEMBER_NAME);
	if (json_event_has(&reader->event, MEMBER_STACK))
		add_plain_sample(reader);
	else if (text_is(name, "Profile") || text_is(name, "ProfileChunk"))
		add_v8_event(reader, json_member(reader->event.args, "data"));
	else
		return false;
	return true;
}

/* While they are sorted, the weight of one of V8's is its place in the file. */
static int compare_samples(const void *left, const void *right)
{
	const struct json_sample *a = left, *b = right;
	return a->time != b->time	  ? COMPARE(a->time, b->time)
	       : a->profile != b->profile ? COMPARE(a->profile, b->profile)
	       : a->weight != b->weight	  ? COMPARE(a->weight, b->weight)
					  : COMPARE(a->node, b->node);
}

static void place_v8_samples(struct chrome_json *reader)
{
	struct json_samples *samples = reader->samples;
	size_t kept = 0;
	for (size_t i = 0; i < samples->list.count; i++) {
		struct json_sample sample = samples->list.items[i];
		const struct profile *profile = &samples->profiles.items[sample.profile];
		if (profile->is_v8) {
			sample.time += profile->start;
			sample.weight = i;
		}
		if ((profile->is_v8 && !profile->start) || sample.time < reader->earliest)
			samples->unplaced++;
		else
			samples->list.items[kept++] = sample;
	}
	samples->list.count = kept;
}

/* As in DevTools, one of V8's samples lasts until the next. */
void json_samples_describe(struct chrome_json *reader, struct trace_source *source)
{
	struct json_samples *samples = reader->samples;
	place_v8_samples(reader);
	ARRAY_SORT(samples->list, compare_samples);
	struct json_sample *list = samples->list.items;
	for (size_t i = 0; i < samples->list.count; i++) {
		struct profile *profile = &samples->profiles.items[list[i].profile];
		if (!profile->is_v8)
			continue;
		list[i].weight = 0;
		if (profile->latest)
			list[profile->latest - 1].weight =
				list[i].time - list[profile->latest - 1].time;
		profile->latest = i + 1;
	}
	source->events = samples->events.strings.items;
	source->event_count = samples->list.count ? samples->events.strings.count : 0;
}

static void give_sample(struct chrome_json *reader, struct json_sample held,
			struct trace_model *model, struct dictionary *dictionary)
{
	struct json_samples *samples = reader->samples;
	const struct profile *profile = &samples->profiles.items[held.profile];
	struct context context = { profile->tid, profile->pid, profile->cpu };
	context.event =
		intern_name(dictionary, string_table_text(&samples->events, profile->event));
	struct text thread_name = trace_model_thread(model, profile->tid).name;
	if (thread_name.size)
		context.thread_name = intern_foreign_name(dictionary, thread_name);
	struct sample sample = { .time = held.time - reader->earliest,
				 .weight = held.weight,
				 .count = 1,
				 .context = intern_context(dictionary, context) };
	call_tree_stack(&samples->tree, dictionary, held.node, &sample);
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = TRACE_SAMPLE;
	event.time = sample.time;
	event.sample = &sample;
	trace_model_add(model, &event);
}

void json_samples_give(struct chrome_json *reader, uint64_t time, struct trace_model *model)
{
	struct json_samples *samples = reader->samples;
	while (samples->given < samples->list.count &&
	       samples->list.items[samples->given].time < time)
		give_sample(reader, samples->list.items[samples->given++], model,
			    reader->dictionary);
}

void json_samples_finish(struct chrome_json *reader)
{
	struct json_samples *samples = reader->samples;
	if (samples->unplaced)
		warning("%s: %" PRIu64 " JavaScript samples have no time, and are left out; the "
			"trace may have lost its start, so make a shorter recording",
			reader->json.input->name, samples->unplaced);
	call_tree_release(&samples->tree);
	tuple_table_release(&samples->node_keys);
	tuple_table_release(&samples->profile_keys);
	string_table_release(&samples->events);
	free(samples->profiles.items);
	free(samples->list.items);
	buffer_release(&samples->scratch);
	free(samples);
}
