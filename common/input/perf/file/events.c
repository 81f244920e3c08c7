#include "input/perf/file/events.h"

#include "base/string_table.h"

static uint8_t take_word_if(uint8_t *next, uint64_t is_present)
{
	return is_present ? (*next)++ : 0;
}

static struct sample_layout layout_of(uint64_t type)
{
	const uint64_t needed =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	const uint64_t varying = PERF_SAMPLE_READ | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK |
				 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	struct sample_layout layout = { .is_usual = (type & (needed | varying)) == needed };
	uint8_t next = 0;
	take_word_if(&next, type & PERF_SAMPLE_IDENTIFIER);
	layout.ip = take_word_if(&next, type & PERF_SAMPLE_IP);
	layout.thread = take_word_if(&next, type & PERF_SAMPLE_TID);
	layout.time = take_word_if(&next, type & PERF_SAMPLE_TIME);
	take_word_if(&next, type & PERF_SAMPLE_ADDR);
	take_word_if(&next, type & PERF_SAMPLE_ID);
	take_word_if(&next, type & PERF_SAMPLE_STREAM_ID);
	layout.cpu = take_word_if(&next, type & PERF_SAMPLE_CPU);
	layout.period = take_word_if(&next, type & PERF_SAMPLE_PERIOD);
	layout.chain = next;
	return layout;
}

bool events_add(struct events *events, struct text attr)
{
	if (events->list.count == LIMIT_EVENTS)
		return false;
	/* The attr has grown with the kernel, and a short read gives the right default of zero. */
	struct cursor fields = cursor_over(attr);
	struct event event = { .type = cursor_u32(&fields) };
	cursor_u32(&fields); /* size */
	event.config = cursor_u64(&fields);
	event.period_or_frequency = cursor_u64(&fields);
	event.sample_type = cursor_u64(&fields);
	event.read_format = cursor_u64(&fields);
	event.flags = cursor_u64(&fields);
	cursor_words(&fields, 3); /* wakeup and breakpoint */
	event.branch_type = cursor_u64(&fields);
	event.user_registers = cursor_u64(&fields);
	cursor_u32(&fields); /* size of the user stack */
	event.clock = cursor_u32(&fields);
	event.layout = layout_of(event.sample_type);
	ARRAY_PUSH(events->list, event);
	return true;
}

bool events_add_ids(struct events *events, size_t event, struct words ids)
{
	for (size_t i = 0; i < ids.count; i++) {
		if (events->ids.count == LIMIT_EVENT_IDS)
			return false;
		uint64_t id = word_at(ids, i);
		size_t index = tuple_table_intern(&events->ids, &id, sizeof(id));
		ARRAY_EXTEND(events->owners, index + 1);
		events->owners.items[index] = (uint32_t)event;
	}
	return true;
}

struct event *events_find(struct events *events, uint64_t id)
{
	uint32_t index;
	if (!tuple_table_find(&events->ids, &id, sizeof(id), &index))
		return NULL;
	return &events->list.items[events->owners.items[index]];
}

/* Which word of a record holds its id; recorders keep that the same for all events. */
static size_t id_position(uint64_t type, bool is_sample, size_t word_count)
{
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	if (type & PERF_SAMPLE_IDENTIFIER)
		return is_sample ? 0 : word_count - 1;
	if (!(type & PERF_SAMPLE_ID))
		return SIZE_MAX;
	return is_sample ? (size_t)__builtin_popcountll(type & before)
			 : word_count - 1 - (size_t)__builtin_popcountll(type & after);
}

struct event *events_owner_by_id(struct events *events, const struct record *record)
{
	struct event *first = events->list.items;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	if (!is_sample && !event_has(first, ATTR_SAMPLE_ID_ALL))
		return first;
	struct words words = record_words(record);
	size_t position = id_position(first->sample_type, is_sample, words.count);
	struct event *owner =
		position < words.count ? events_find(events, word_at(words, position)) : NULL;
	return owner ? owner : first;
}

static bool is_software(const struct event *event, uint64_t config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

bool event_is_timer(const struct event *event)
{
	return is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

static void replace_name(struct event *event, struct text name)
{
	char *copy = text_copy((struct text){ name.at, MIN(name.size, LIMIT_EVENT_NAME_BYTES) });
	free(event->name);
	event->name = copy;
}

/* Adds the modifier that tells when only one of user space and the kernel was sampled. */
static void set_name_with_modifier(struct event *event, struct text name)
{
	bool no_user = event_has(event, ATTR_EXCLUDE_USER);
	bool no_kernel = event_has(event, ATTR_EXCLUDE_KERNEL);
	struct buffer full = { 0 };
	buffer_add(&full, name);
	if (no_user != no_kernel)
		buffer_add(&full, no_user ? TEXT(":k") : TEXT(":u"));
	replace_name(event, buffer_text(&full));
	buffer_release(&full);
}

static const char *generic_name(const struct event *event)
{
	static const char *const hardware[] = {
		"cpu-cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branch-instructions",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",
	};
	if (event->type == PERF_TYPE_HARDWARE && event->config < COUNT_OF(hardware))
		return hardware[event->config];
	if (event->type == PERF_TYPE_SOFTWARE && event->config < COUNT_OF(software))
		return software[event->config];
	return NULL;
}

static bool add_cache_event_name(struct buffer *out, uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const results[][2] = { { "loads", "load-misses" },
						  { "stores", "store-misses" },
						  { "prefetches", "prefetch-misses" } };
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, misses = config >> 16;
	if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(results) || misses > 1)
		return false;
	buffer_printf(out, "%s-%s", caches[cache], results[operation][misses]);
	return true;
}

static void set_generic_name(struct event *event)
{
	struct buffer name = { 0 };
	if (generic_name(event))
		buffer_add(&name, text_of(generic_name(event)));
	else if (event->type == PERF_TYPE_TRACEPOINT)
		buffer_printf(&name, "tracepoint-%" PRIu64, event->config);
	else if (event->type != PERF_TYPE_HW_CACHE || !add_cache_event_name(&name, event->config))
		buffer_printf(&name, "type-%" PRIu32 "-config-0x%" PRIx64, event->type,
			      event->config);
	set_name_with_modifier(event, buffer_text(&name));
	buffer_release(&name);
}

void event_set_name(struct event *event, struct text name)
{
	if (!name.size)
		return;
	/* Later stages know clocks and sched_switch by name, so "cpu-clock/freq=99/" will not do.
	 */
	if (event->type == PERF_TYPE_TRACEPOINT && text_starts_with(name, "sched:sched_switch/"))
		name = text_take_until(&name, '/');
	if (event_is_timer(event) && memchr(name.at, '/', name.size))
		set_generic_name(event);
	else
		replace_name(event, name);
	event->is_summed_wait = text_starts_with(name, "offcpu-time");
}

void events_name_from_list(struct events *events, struct text lines)
{
	for (size_t line_count = 0; lines.size && line_count < LIMIT_EVENTS; line_count++) {
		struct text line = text_take_until(&lines, '\n');
		struct text name = text_take_until(&line, ',');
		uint64_t type, config;
		if (!parse_decimal(text_take_until(&line, ','), &type) ||
		    !parse_decimal(line, &config))
			continue;
		for (size_t i = 0; i < events->list.count; i++) {
			struct event *event = &events->list.items[i];
			if (!event->name && event->type == type &&
			    (event->config == config || text_is(name, "cs-etm")))
				set_name_with_modifier(event, name);
		}
	}
}

void events_finish_names(struct events *events)
{
	for (size_t i = 0; i < events->list.count; i++)
		if (!events->list.items[i].name)
			set_generic_name(&events->list.items[i]);
}

void events_make_names_distinct(struct events *events)
{
	struct string_table seen = { 0 };
	struct buffer numbered = { 0 };
	for (size_t i = 0; i < events->list.count; i++) {
		struct event *event = &events->list.items[i];
		size_t known = seen.strings.count;
		if (string_table_intern(&seen, text_of(event->name)) == known)
			continue;
		numbered.size = 0;
		buffer_printf(&numbered, "%s:%zu", event->name, i + 1);
		replace_name(event, buffer_text(&numbered));
	}
	buffer_release(&numbered);
	string_table_release(&seen);
}

bool event_is_dummy(const struct event *event)
{
	return is_software(event, PERF_COUNT_SW_DUMMY);
}

bool event_is_sched_switch(const struct event *event)
{
	struct text name = text_of(event->name);
	return text_is(name, "sched:sched_switch") || text_starts_with(name, "sched:sched_switch:");
}

bool events_have(const struct events *events, enum attr_flag flag)
{
	for (size_t i = 0; i < events->list.count; i++)
		if (event_has(&events->list.items[i], flag))
			return true;
	return false;
}

uint64_t event_fixed_period(const struct event *event)
{
	if (!event_has(event, ATTR_FREQUENCY))
		return event->period_or_frequency;
	/* The kernel turns a clock's frequency into a fixed period; any other's is unknown. */
	return event_is_timer(event) && event->period_or_frequency
		       ? 1000000000 / event->period_or_frequency
		       : 1;
}

uint64_t event_short_period_weight(const struct event *event, uint64_t period)
{
	return event_is_timer(event) && period == event_fixed_period(event) ? SHORTEST_CLOCK_PERIOD
									    : period;
}

void events_release(struct events *events)
{
	for (size_t i = 0; i < events->list.count; i++)
		free(events->list.items[i].name);
	free(events->list.items);
	free(events->owners.items);
	tuple_table_release(&events->ids);
}
