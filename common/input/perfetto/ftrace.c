/* Merges the CPUs' bundles of kernel events by time, and notices where some are missing. */
#include "base/limits.h"
#include "base/merge_heap.h"
#include "input/perfetto/bundle.h"
#include "input/perfetto/kernel_event.h"
#include "input/perfetto/perfetto.h"

enum { SYSTEM_UTSNAME = 1, UTSNAME_RELEASE = 3, UTSNAME_MACHINE };
enum { INFO_CPU = 1, CPU_FREQUENCIES = 2, CPU_CAPACITY };
enum { STATS_KEEPS_OLD_EVENTS = 8 };
enum { FTRACE_BOOTTIME = 0, FTRACE_MONOTONIC_RAW = 4, FIRST_FTRACE_CLOCK_ID = 1000 };
enum { INTERRUPT_FLAGS = 0x18, USUAL_EARLY_WAKINGS = 100 };
enum { CPU_SHIFT = 48, MOST_TIED = 256 }; /* a bundle's rank is its CPU and then its number */

/* ns by which a later snapshot may move the converted time of a bundle that is already held. */
enum { CONVERSION_MARGIN = 100000000 };
enum { LONGEST_READ_PERIOD = 1000000000 }; /* ns between two reads of the kernel's buffers */

struct cpu_history {
	bool has_events, has_loss, may_have_loss;
	uint64_t last_time; /* on ftrace's clock */
	bool has_switched;  /* this and the next are of the second pass */
	size_t open_bundles;
};

struct open_bundle {
	struct bundle_contents contents;
	size_t first, next; /* of its rows */
	int64_t cpu;
	uint64_t offset, generation;
	bool follows_loss;
};

struct perfetto_ftrace {
	ARRAY(struct cpu_history) cpus;
	uint64_t cpu_count;
	number_list capacities; /* by CPU */
	bool has_switches, starts_with_loss;

	/* What the kernel's buffers held before tracing started is stale, unless it was asked for.
	 */
	bool has_start, keeps_old_events;
	uint64_t start, stale_events;
	uint64_t early_wakings, parse_errors;

	struct trace_event blank; /* copying it is much faster than clearing one */
	struct kernel_events events;
	row_list births;
	ARRAY(struct open_bundle) bundles;
	ARRAY(size_t) unused; /* of `bundles` */
	merge_heap heap;
	uint64_t opened, last_cpu;
	uint64_t last_goes_on; /* the next time in the last event's bundle, or 0 at its end */
};

struct perfetto_ftrace *perfetto_ftrace_create(void)
{
	return NEW(struct perfetto_ftrace);
}

void perfetto_ftrace_add_symbol(struct perfetto *perfetto, const struct sequence *sequence,
				uint64_t iid, struct text name)
{
	kernel_events_define(&perfetto->ftrace->events, sequence->generation, iid, name);
}

void perfetto_ftrace_add_system_info(struct perfetto *perfetto, const struct payload *payload)
{
	struct small_message message;
	read_small_message(&perfetto->source, payload->bytes, &message);
	read_small_message(&perfetto->source, field_bytes(&message, SYSTEM_UTSNAME), &message);
	if (has_field(&message, UTSNAME_RELEASE))
		perfetto->ftrace->events.layout =
			state_layout_of_release(field_bytes(&message, UTSNAME_RELEASE));
}

/* Where the kernel states no capacity, the top frequency ranks the CPUs. */
static uint64_t cpu_capacity(struct perfetto *perfetto, struct text cpu)
{
	struct small_message message;
	number_list frequencies = { 0 };
	read_small_message(&perfetto->source, cpu, &message);
	read_repeated(&perfetto->source, cpu, CPU_FREQUENCIES, &frequencies);
	uint64_t top = 0, capacity = field_value(&message, CPU_CAPACITY);
	for (size_t i = 0; i < frequencies.count; i++)
		top = MAX(top, frequencies.items[i]);
	free(frequencies.items);
	return capacity ? capacity : top;
}

void perfetto_ftrace_add_cpu_info(struct perfetto *perfetto, const struct payload *payload)
{
	number_list *capacities = &perfetto->ftrace->capacities;
	struct cursor rest = cursor_over(payload->bytes);
	capacities->count = 0;
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);)
		if (field.number == INFO_CPU && capacities->count < LIMIT_CPUS)
			ARRAY_PUSH(*capacities, cpu_capacity(perfetto, field.bytes));
}

void perfetto_ftrace_add_stats(struct perfetto *perfetto, const struct payload *payload)
{
	struct small_message message;
	read_small_message(&perfetto->source, payload->bytes, &message);
	perfetto->ftrace->keeps_old_events |= field_value(&message, STATS_KEEPS_OLD_EVENTS) != 0;
}

void perfetto_ftrace_add_start(struct perfetto *perfetto, uint64_t time)
{
	struct perfetto_ftrace *ftrace = perfetto->ftrace;
	ftrace->start = ftrace->has_start ? MIN(ftrace->start, time) : time;
	ftrace->has_start = true;
}

void perfetto_ftrace_add_gap(struct perfetto *perfetto)
{
	for (size_t i = 0; i < perfetto->ftrace->cpus.count; i++)
		perfetto->ftrace->cpus.items[i].may_have_loss = true;
}

bool perfetto_ftrace_has_switches(const struct perfetto *perfetto)
{
	return perfetto->ftrace->has_switches;
}

static uint64_t clock_of_bundle(struct perfetto *perfetto, const struct bundle_summary *bundle)
{
	if (bundle->clock == FTRACE_BOOTTIME)
		return PERFETTO_BOOTTIME;
	uint64_t id = bundle->clock == FTRACE_MONOTONIC_RAW ? PERFETTO_MONOTONIC_RAW
							    : FIRST_FTRACE_CLOCK_ID + bundle->clock;
	if (bundle->now && bundle->boot_now)
		perfetto_clocks_relate(&perfetto->clocks, id, bundle->now, bundle->boot_now);
	return id;
}

/* Newer bundles say where the CPU's previous one ended, which settles whether one is missing. */
static bool follows_loss(const struct perfetto_ftrace *ftrace, const struct cpu_history *cpu,
			 const struct bundle_summary *bundle)
{
	if (cpu->has_loss)
		return true;
	/* Perfetto v44 to v46 give the last event that any session read, even before this began. */
	if (!cpu->has_events && bundle->end_is_any_sessions)
		return ftrace->has_start && bundle->clock == FTRACE_BOOTTIME &&
		       bundle->previous_end > ftrace->start &&
		       bundle->previous_end - ftrace->start > LONGEST_READ_PERIOD;
	if (!cpu->has_events)
		return bundle->previous_end;
	return cpu->may_have_loss &&
	       (!bundle->previous_end || bundle->previous_end > cpu->last_time);
}

static void add_births(struct perfetto *perfetto, uint64_t clock)
{
	enum { TASK_TID = 1 };
	const row_list *births = &perfetto->ftrace->births;
	for (size_t i = 0; i < births->count; i++) {
		struct protobuf_numbers task;
		protobuf_read_numbers(births->items[i].text, &task);
		perfetto_threads_add_birth(perfetto, (int32_t)task.of[TASK_TID],
					   perfetto_clocks_convert(&perfetto->clocks, 0, clock,
								   births->items[i].time));
	}
}

void perfetto_ftrace_add_bundle(struct perfetto *perfetto, const struct payload *payload)
{
	struct perfetto_ftrace *ftrace = perfetto->ftrace;
	struct bundle_summary bundle =
		summarise_bundle(&perfetto->source, payload->bytes, &ftrace->births);
	if (bundle.cpu >= LIMIT_CPUS) {
		packets_flaw(&perfetto->source, "has a CPU past the limit of 8192 CPUs");
		return;
	}
	ARRAY_EXTEND(ftrace->cpus, (size_t)bundle.cpu + 1);
	struct cpu_history *cpu = &ftrace->cpus.items[bundle.cpu];
	uint64_t clock = clock_of_bundle(perfetto, &bundle);
	payload->sequence->has_ftrace = true;
	cpu->has_loss |= bundle.follows_loss;
	ftrace->parse_errors += bundle.errors;
	if (!bundle.has_events)
		return;
	bool is_after_loss = follows_loss(ftrace, cpu, &bundle);
	ftrace->starts_with_loss |= is_after_loss && !cpu->has_events;
	ftrace->cpu_count += !cpu->has_events;
	ftrace->has_switches |= bundle.has_switches;
	*cpu = (struct cpu_history){ .has_events = true, .last_time = bundle.last_time };

	struct buffer *held = perfetto_start_held(perfetto, HELD_BUNDLE);
	read_ahead_hold(perfetto->ahead, &perfetto->source, payload->bytes, held);
	add_protobuf_varint(held, bundle.cpu);
	add_protobuf_varint(held, clock);
	add_protobuf_varint(held, is_after_loss);
	add_protobuf_varint(held, payload->sequence->generation);
	add_births(perfetto, clock);
	uint64_t time = perfetto_clocks_convert(&perfetto->clocks, 0, clock, bundle.first_time);
	if (!perfetto_clocks_is_primary(&perfetto->clocks, clock))
		time -= MIN(time, CONVERSION_MARGIN);
	perfetto_hold(perfetto, time, 0);
}

void perfetto_ftrace_begin(struct perfetto *perfetto)
{
	struct perfetto_ftrace *ftrace = perfetto->ftrace;
	ftrace->blank = BLANK_TRACE_EVENT;
	ftrace->events.source = &perfetto->source;
	ftrace->events.model = perfetto->model;
	ftrace->start = ftrace->has_start && ftrace->cpu_count && !ftrace->keeps_old_events
				? perfetto_clocks_convert(&perfetto->clocks, 0, PERFETTO_BOOTTIME,
							  ftrace->start)
				: 0;
	if (perfetto->clocks.other_end)
		ftrace->start = 0; /* the kernel's times cannot be compared with it */
	for (size_t i = 0; i < MAX(ftrace->capacities.count, ftrace->cpus.count); i++) {
		struct trace_event event = perfetto_event(perfetto, TRACE_CPU_INFO, 0);
		event.target = (int64_t)i;
		event.count = i < ftrace->capacities.count ? ftrace->capacities.items[i] : 0;
		trace_model_add(perfetto->model, &event);
	}
	if (ftrace->starts_with_loss) {
		struct trace_event event = perfetto_event(perfetto, TRACE_CPU_COUNT, 0);
		event.count = ftrace->cpu_count;
		trace_model_add(perfetto->model, &event);
	}
}

static void convert_times(struct perfetto *perfetto, uint64_t clock, row_list *rows)
{
	uint64_t time = 0;
	for (size_t i = 0; i < rows->count; i++) {
		uint64_t converted =
			perfetto_clocks_convert(&perfetto->clocks, 0, clock, rows->items[i].time);
		rows->items[i].time = time = MAX(time, converted);
	}
}

void perfetto_ftrace_open(struct perfetto *perfetto, struct held_packet *packet)
{
	struct perfetto_ftrace *ftrace = perfetto->ftrace;
	struct cursor *held = &packet->rest;
	size_t index = ftrace->unused.count ? ftrace->unused.items[--ftrace->unused.count]
					    : ftrace->bundles.count;
	ARRAY_EXTEND(ftrace->bundles, index + 1);
	struct open_bundle *bundle = &ftrace->bundles.items[index];
	bundle->offset = perfetto->source.offset;
	bundle->cpu = (int64_t)protobuf_varint(held);
	uint64_t clock = protobuf_varint(held);
	bundle->follows_loss = protobuf_varint(held);
	bundle->generation = protobuf_varint(held);
	bundle->next = 0;
	struct bundle_contents spent = bundle->contents;
	bundle->contents = *packet->bundle;
	*packet->bundle = spent;
	row_list *rows = &bundle->contents.rows;
	if (packet->flaw)
		packets_flaw(&perfetto->source, packet->flaw);
	if (!perfetto_clocks_is_primary(&perfetto->clocks, clock))
		convert_times(perfetto, clock, rows);
	if (rows->count && rows->items[rows->count - 1].time > INT64_MAX) {
		packets_flaw(&perfetto->source, "has a time that is below zero or too large");
		rows->count = 0;
	}
	while (bundle->next < rows->count && rows->items[bundle->next].time < ftrace->start)
		bundle->next++;
	ftrace->stale_events += bundle->first = bundle->next;
	bundle->follows_loss &= !bundle->next;
	uint64_t rank = (uint64_t)bundle->cpu << CPU_SHIFT | ftrace->opened++;
	ftrace->cpus.items[bundle->cpu].open_bundles += bundle->next < rows->count;
	if (bundle->next == rows->count)
		ARRAY_PUSH(ftrace->unused, index);
	else
		merge_heap_add(&ftrace->heap,
			       (struct merge_head){ rows->items[bundle->next].time, rank, index });
}

/*
 * A compact event does not say who held the CPU, so Perfetto's own tables start each CPU after its
 * first switch. Ours agree: what that switch bounds is partial, and an earlier waking is left out.
 */
static void fill_compact(struct perfetto_ftrace *ftrace, const struct bundle_row *row,
			 const struct cpu_history *cpu, struct trace_event *event)
{
	event->tid = CPU_HOLDER;
	event->target = row->tid;
	event->target_name = row->text;
	if (row->kind == ROW_SWITCH) {
		event->kind = TRACE_SWITCH;
		event->state = sched_state_of_bits(row->bits, &ftrace->events.layout);
		event->is_partial = !cpu->has_switched;
	} else {
		event->kind = cpu->has_switched ? TRACE_WAKING : TRACE_OTHER;
		event->in_interrupt = row->bits & INTERRUPT_FLAGS;
		event->lacks_flags = row->bits & NO_FLAGS;
		ftrace->early_wakings += !cpu->has_switched;
	}
}

static void give_row(struct perfetto *perfetto, struct open_bundle *bundle)
{
	struct perfetto_ftrace *ftrace = perfetto->ftrace;
	const struct bundle_row *row = &bundle->contents.rows.items[bundle->next++];
	/* Those at a bundle's ends still tell how long its CPU was traced. */
	if (row->kind == ROW_EVENT && !kernel_event_is_used(&ftrace->events, row) &&
	    bundle->next - 1 != bundle->first && bundle->next != bundle->contents.rows.count)
		return;
	struct trace_event event = ftrace->blank;
	event.time = row->time;
	event.place = perfetto->source.offset = bundle->offset;
	event.cpu = bundle->cpu;
	if (bundle->follows_loss) {
		bundle->follows_loss = false;
		event.kind = TRACE_LOST;
		trace_model_add(perfetto->model, &event);
	}
	struct cpu_history *cpu = &ftrace->cpus.items[bundle->cpu];
	if (row->kind == ROW_EVENT)
		parse_kernel_event(&ftrace->events, bundle->generation, row, &event);
	else
		fill_compact(ftrace, row, cpu, &event);
	cpu->has_switched |= event.kind == TRACE_SWITCH;
	trace_model_add(perfetto->model, &event);
}

/* As in Perfetto's own reader, a tie goes to the CPU of the last event, and else to the lowest. */
static void settle_tie(struct perfetto_ftrace *ftrace)
{
	struct merge_head *heads = ftrace->heap.items;
	size_t count = ftrace->heap.count, chosen = 0;
	if (!(count > 1 && heads[1].time == heads[0].time) &&
	    !(count > 2 && heads[2].time == heads[0].time))
		return;
	/* Fast path for many CPUs: the last one has won already, or is not in the tie. */
	size_t open = ftrace->cpus.items[ftrace->last_cpu].open_bundles;
	if (heads[0].rank >> CPU_SHIFT == ftrace->last_cpu || !open ||
	    (open == 1 && ftrace->last_goes_on > heads[0].time))
		return;
	for (size_t i = 1; i < MIN(count, MOST_TIED); i++) {
		bool is_better = heads[i].rank >> CPU_SHIFT == ftrace->last_cpu &&
				 (heads[chosen].rank >> CPU_SHIFT != ftrace->last_cpu ||
				  heads[i].rank < heads[chosen].rank);
		if (heads[i].time == heads[0].time && is_better)
			chosen = i;
	}
	/* Those above it move down, which keeps the order of all but the first. */
	struct merge_head first = heads[chosen];
	for (; chosen; chosen = (chosen - 1) / 2)
		heads[chosen] = heads[(chosen - 1) / 2];
	heads[0] = first;
}

void perfetto_ftrace_give_before(struct perfetto *perfetto, uint64_t time)
{
	struct perfetto_ftrace *ftrace = perfetto->ftrace;
	while (ftrace->heap.count && ftrace->heap.items[0].time < time) {
		settle_tie(ftrace);
		struct merge_head head = ftrace->heap.items[0];
		struct open_bundle *bundle = &ftrace->bundles.items[head.source];
		ftrace->last_cpu = (uint64_t)bundle->cpu;
		give_row(perfetto, bundle);
		if (bundle->next < bundle->contents.rows.count) {
			ftrace->last_goes_on = head.time =
				bundle->contents.rows.items[bundle->next].time;
			merge_heap_replace_first(&ftrace->heap, head);
		} else {
			ftrace->last_goes_on = 0;
			ftrace->cpus.items[bundle->cpu].open_bundles--;
			merge_heap_remove_first(&ftrace->heap);
			ARRAY_PUSH(ftrace->unused, head.source);
		}
	}
}

static void report_early_wakings(const struct perfetto *perfetto)
{
	uint64_t count = perfetto->ftrace->early_wakings;
	if (count)
		sink_fact(perfetto->sink, "early wakings",
			  "%" PRIu64 " from before their CPU's first switch are left out", count);
	if (count > USUAL_EARLY_WAKINGS)
		warning("%s: %" PRIu64 " wakings came before their CPU's first switch and are left "
			"out, so some runnable time counts as sleep; record with compact_sched { "
			"enabled: false }",
			perfetto->source.input->name, count);
}

void perfetto_ftrace_finish(struct perfetto *perfetto)
{
	struct perfetto_ftrace *ftrace = perfetto->ftrace;
	if (ftrace->stale_events)
		sink_fact(perfetto->sink, "stale events",
			  "%" PRIu64 " from before tracing started are left out",
			  ftrace->stale_events);
	if (ftrace->parse_errors) {
		sink_lost(perfetto->sink, ftrace->parse_errors);
		warning("%s: Perfetto could not parse %" PRIu64
			" page%s of the kernel's events while it "
			"recorded, and lost the rest of each; record with a newer Perfetto, such "
			"as its "
			"tracebox",
			perfetto->source.input->name, ftrace->parse_errors,
			ftrace->parse_errors == 1 ? "" : "s");
	}
	report_early_wakings(perfetto);
	for (size_t i = 0; i < ftrace->bundles.count; i++) {
		buffer_release(&ftrace->bundles.items[i].contents.bytes);
		free(ftrace->bundles.items[i].contents.rows.items);
	}
	free(ftrace->bundles.items);
	free(ftrace->unused.items);
	free(ftrace->births.items);
	free(ftrace->heap.items);
	free(ftrace->cpus.items);
	free(ftrace->capacities.items);
	kernel_events_finish(&ftrace->events, perfetto->sink);
	free(ftrace);
}
