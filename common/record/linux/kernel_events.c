#include "record/linux/kernel_events.h"

#include <errno.h>

#include "base/number.h"
#include "input/perf/file/record_source.h"
#include "input/perf/file/sample_fields.h"
#include "os/perf_ring.h"
#include "record/linux/attr.h"
#include "record/linux/proc.h"
#include "record/preload/channel.h"

/* The period of an inherited event cannot be changed, so there are two clocks, of which one is on.
 */
enum { EVENT_TASKS, EVENT_CLOCK, EVENT_SLOW_CLOCK, EVENT_FAULTS, EVENT_WAKING, EVENT_COUNT };
enum { LARGEST_RING = 4 << 20, SMALLEST_RING = 64 << 10, ALL_RINGS = 16 << 20 };
/* Any user may lock this much for each CPU. */
enum { GRANTED_RING = 512 << 10 };
enum { DEEP_STACK = 32 << 10, SHALLOW_STACK = 16 << 10, RING_FOR_DEEP_STACKS = 1 << 20 };
enum { LARGEST_CHAIN = 2 << 10 };

struct cpu_ring {
	struct perf_ring ring;
	int fd, cpu;
	uint64_t tail, head;
	bool was_full;
	uint64_t next_time; /* of the record at the tail, or NO_TIME */
};

struct open_event {
	int fd;
	size_t event;
};

struct kernel_events {
	struct event_settings settings;
	bool samples_kernel, is_slow;
	size_t ring_size;
	uint64_t waking_id, waking_target_offset; /* of the tracepoint; the id is 0 without it */
	struct events events;
	ARRAY(struct cpu_ring) rings;
	ARRAY(struct open_event) opened;
	struct buffer scratch;
};

static struct perf_attr plain_attr(const struct kernel_events *self, size_t event)
{
	if (event == EVENT_TASKS)
		return software_attr(PERF_COUNT_SW_DUMMY, 1, false);
	if (event == EVENT_FAULTS || event == EVENT_WAKING)
		return software_attr(PERF_COUNT_SW_PAGE_FAULTS, FAULTS_PER_SAMPLE,
				     event == EVENT_WAKING);
	return software_attr(PERF_COUNT_SW_CPU_CLOCK,
			     event == EVENT_CLOCK ? self->settings.period
						  : self->settings.slow_period,
			     self->samples_kernel);
}

static struct perf_attr attr_of(const struct kernel_events *self, size_t event)
{
	bool is_clock = event == EVENT_CLOCK || event == EVENT_SLOW_CLOCK;
	struct perf_attr attr = plain_attr(self, event);
	if (event == EVENT_SLOW_CLOCK)
		attr.flags |= ATTR_BIT(ATTR_DISABLED);
	else if (self->settings.awaits_exec)
		attr.flags |= ATTR_BIT(ATTR_DISABLED) | ATTR_BIT(ATTR_ENABLE_ON_EXEC);
	if (event == EVENT_WAKING) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = self->waking_id;
		attr.period = 1;
		attr.sample_type |= PERF_SAMPLE_RAW;
		return attr;
	}
	if (event == EVENT_TASKS) {
		attr.flags |= ATTR_BIT(ATTR_MMAP) | ATTR_BIT(ATTR_MMAP2) | ATTR_BIT(ATTR_COMM) |
			      ATTR_BIT(ATTR_COMM_EXEC) | ATTR_BIT(ATTR_TASK) |
			      ATTR_BIT(ATTR_CONTEXT_SWITCH);
		return attr;
	}
	attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
	if (!is_clock || !self->samples_kernel)
		attr.flags |= ATTR_BIT(ATTR_EXCLUDE_KERNEL_CALLCHAIN);
	if (self->settings.by_frame_pointers)
		return attr;
	attr.flags |= ATTR_BIT(ATTR_EXCLUDE_USER_CALLCHAIN);
	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.user_registers = SAMPLED_REGISTERS;
	attr.user_stack_size =
		is_clock && self->ring_size >= RING_FOR_DEEP_STACKS ? DEEP_STACK : SHALLOW_STACK;
	return attr;
}

/* The first event of a CPU gets its ring. */
static bool open_event(struct kernel_events *self, size_t event, int32_t tid, struct cpu_ring *ring)
{
	struct perf_attr attr = attr_of(self, event);
	uint64_t id = 0;
	int fd = perf_open(&attr, tid, ring->cpu, &id);
	if (fd < 0)
		return false;
	ARRAY_PUSH(self->opened, (struct open_event){ fd, event });
	events_add_ids(&self->events, event, (struct words){ (const char *)&id, 1 });
	if (ring->ring.page)
		return perf_redirect(fd, ring->fd);
	ring->fd = fd;
	if (perf_ring_map(&ring->ring, fd, self->ring_size))
		return true;
	errno = ENOMEM;
	return false;
}

static bool open_on_cpu(struct kernel_events *self, int cpu, const id_list *tids)
{
	ARRAY_PUSH(self->rings, (struct cpu_ring){ .cpu = cpu });
	struct cpu_ring *ring = &self->rings.items[self->rings.count - 1];
	bool is_sound = true;
	for (size_t i = 0; i < tids->count && is_sound; i++) {
		if (!open_event(self, EVENT_TASKS, tids->items[i], ring) ||
		    !open_event(self, EVENT_CLOCK, tids->items[i], ring) ||
		    (self->settings.slow_period &&
		     !open_event(self, EVENT_SLOW_CLOCK, tids->items[i], ring))) {
			is_sound = errno == ESRCH ||
				   errno == ENODEV; /* it has ended; it is off line */
			continue;
		}
		/* The kernel's own frames show page faults better. */
		if (!self->samples_kernel)
			open_event(self, EVENT_FAULTS, tids->items[i], ring);
		else if (self->waking_id)
			open_event(self, EVENT_WAKING, tids->items[i], ring);
	}
	self->rings.count -= !ring->ring.page;
	return is_sound;
}

static void close_all(struct kernel_events *self)
{
	int error = errno;
	for (size_t i = 0; i < self->rings.count; i++)
		perf_ring_unmap(&self->rings.items[i].ring);
	for (size_t i = 0; i < self->opened.count; i++)
		file_close(self->opened.items[i].fd);
	self->rings.count = self->opened.count = 0;
	events_release(&self->events);
	self->events = (struct events){ 0 };
	errno = error;
}

static bool open_all(struct kernel_events *self, const id_list *tids, int cpu_count)
{
	for (size_t event = 0; event < EVENT_COUNT; event++) {
		struct perf_attr attr = attr_of(self, event);
		events_add(&self->events, (struct text){ (const char *)&attr, sizeof(attr) });
	}
	bool is_sound = true;
	for (int cpu = 0; cpu < cpu_count && is_sound; cpu++)
		is_sound = open_on_cpu(self, cpu, tids);
	if (is_sound && self->rings.count)
		return true;
	close_all(self);
	return false;
}

static uint64_t number_after(struct text text, const char *label)
{
	const char *found = text_find(text, label);
	struct text rest = found ? text_between(found + strlen(label), text_end(text)) : TEXT("");
	struct text line = text_take_until(&rest, '\n');
	uint64_t number = 0;
	parse_decimal(text_take_until(&line, ';'), &number);
	return number;
}

static void find_tracepoint(struct kernel_events *self)
{
	struct text format =
		proc_read(&self->scratch, "/sys/kernel/tracing/events/sched/sched_waking/format");
	self->waking_target_offset = number_after(format, "pid_t pid;\toffset:");
	self->waking_id = self->waking_target_offset ? number_after(format, "\nID: ") : 0;
}

struct kernel_events *kernel_events_open(struct event_settings settings, const id_list *tids)
{
	struct kernel_events *self = NEW(struct kernel_events);
	*self = (struct kernel_events){ .settings = settings,
					.samples_kernel = true,
					.ring_size = LARGEST_RING };
	int cpu_count = inspect_system().cpu_count;
	while (self->ring_size > GRANTED_RING && self->ring_size * (size_t)cpu_count > ALL_RINGS)
		self->ring_size /= 2;
	find_tracepoint(self);
	while (!open_all(self, tids, cpu_count)) {
		if (errno == ENOMEM && self->ring_size > SMALLEST_RING) {
			self->ring_size /= 2;
		} else if (self->samples_kernel) {
			self->samples_kernel = false;
		} else {
			int error = errno;
			kernel_events_close(self);
			errno = error;
			return NULL;
		}
	}
	return self;
}

void kernel_events_close(struct kernel_events *events)
{
	if (!events)
		return;
	close_all(events);
	free(events->rings.items);
	free(events->opened.items);
	buffer_release(&events->scratch);
	free(events);
}

bool kernel_events_sample_kernel(const struct kernel_events *events)
{
	return events->samples_kernel;
}

static void enable(const struct kernel_events *self, size_t event, bool is_on)
{
	for (size_t i = 0; i < self->opened.count; i++)
		if (self->opened.items[i].event == event)
			perf_enable(self->opened.items[i].fd, is_on);
}

void kernel_events_slow_down(struct kernel_events *events, bool is_slow)
{
	if (!events->settings.slow_period || is_slow == events->is_slow)
		return;
	events->is_slow = is_slow;
	enable(events, is_slow ? EVENT_SLOW_CLOCK : EVENT_CLOCK, true);
	enable(events, is_slow ? EVENT_CLOCK : EVENT_SLOW_CLOCK, false);
}

/* Records are whole words, so no word straddles the ring's end. */
static struct text word_in_ring(const struct cpu_ring *ring, uint64_t offset)
{
	return (struct text){ ring->ring.bytes + ((ring->tail + offset) & (ring->ring.size - 1)),
			      sizeof(uint64_t) };
}

static void peek_time(struct kernel_events *self, struct cpu_ring *ring)
{
	ring->next_time = NO_TIME;
	if (ring->tail == ring->head)
		return;
	struct record record;
	size_t size = record_take_header(word_in_ring(ring, 0), &record);
	size_t offset = size - 3 * sizeof(uint64_t); /* the time, the CPU and the id end it */
	if (record.type == PERF_RECORD_SAMPLE) {
		uint64_t id =
			word_at((struct words){ word_in_ring(ring, RECORD_HEADER_SIZE).at, 1 }, 0);
		const struct event *event = events_find(&self->events, id);
		offset = RECORD_HEADER_SIZE + sizeof(uint64_t) * (event ? event->layout.time : 0);
	}
	ring->next_time = word_at((struct words){ word_in_ring(ring, offset).at, 1 }, 0);
}

/* It lasts until the next call, or until the ring is freed. */
static struct record take_record(struct kernel_events *self, struct cpu_ring *ring)
{
	struct record record = { 0 };
	struct text start = word_in_ring(ring, 0);
	size_t size = record_take_header(start, &record);
	start.size = (size_t)(ring->ring.bytes + ring->ring.size - start.at);
	if (size > start.size) {
		self->scratch.size = 0;
		buffer_add(&self->scratch, start);
		buffer_add(&self->scratch, (struct text){ ring->ring.bytes, size - start.size });
		start = buffer_text(&self->scratch);
	}
	record_set_body(&record, start, size);
	ring->tail += size;
	return record;
}

/* In a container the tracepoint's ids are not ours, and it is of no use. */
static void add_waking(const struct kernel_events *self, struct text raw, struct fact fact,
		       struct buffer *facts)
{
	enum { FLAGS_OF_INTERRUPT = 0x58 };
	struct cursor common = cursor_over(raw), own = cursor_over(raw);
	cursor_u16(&common); /* type */
	bool in_interrupt = cursor_u16(&common) & FLAGS_OF_INTERRUPT;
	cursor_bytes(&own, self->waking_target_offset);
	fact.value = cursor_u32(&own) | (in_interrupt ? WAKING_IN_INTERRUPT : 0);
	if ((int32_t)cursor_u32(&common) == fact.tid)
		facts_add_note(facts, fact, OWN_WAKING, TEXT(""));
}

static void add_sample(const struct kernel_events *self, const struct event *event,
		       const struct record *record, struct fact fact, struct buffer *facts)
{
	struct sample_fields fields;
	if (!parse_any_sample(event, record, &fields))
		return;
	if (event->type == PERF_TYPE_TRACEPOINT) {
		add_waking(self, fields.raw, fact, facts);
		return;
	}
	struct raw_stack stack = {
		.ip = fields.ip, .chain = { fields.chain.at, fields.chain.count * sizeof(uint64_t) }
	};
	if (fields.register_abi == PERF_SAMPLE_REGS_ABI_64) {
		stack.register_mask = SAMPLED_REGISTERS;
		stack.registers = fields.registers;
		stack.bytes = (struct text){ fields.stack.at,
					     MIN(fields.stack.size, fields.stack_in_use) };
	}
	fact.value = event->period_or_frequency;
	facts_add_stack(facts, fact, event_is_timer(event) ? OWN_CLOCK : OWN_FAULTS, &stack);
}

static void add_map(struct cursor *in, struct fact fact, struct buffer *facts)
{
	struct mapped_code code = { 0 };
	cursor_u64(in); /* pid and tid */
	code.start = cursor_u64(in);
	code.size = cursor_u64(in);
	code.offset = cursor_u64(in);
	cursor_u64(in); /* device */
	code.inode = cursor_u64(in);
	code.inode_generation = (uint32_t)cursor_u64(in);
	code.protection = cursor_u32(in);
	code.flags = cursor_u32(in);
	facts_add_map(facts, fact, code, cursor_string(in));
}

static void add_fork_or_exit(struct cursor *in, struct fact fact, struct buffer *facts)
{
	fact.pid = (int32_t)cursor_u32(in);
	fact.value = (uint64_t)cursor_u32(in) << 32;
	fact.tid = (int32_t)cursor_u32(in);
	fact.value |= cursor_u32(in);
	facts_add(facts, fact, TEXT(""));
}

static void add_record(struct kernel_events *self, const struct record *record,
		       struct buffer *facts)
{
	const struct event *event = events_owner(&self->events, record);
	struct sample_origin origin = record_origin(event, record);
	struct fact fact = { .time = origin.time,
			     .pid = origin.pid,
			     .tid = origin.tid,
			     .cpu = (int32_t)origin.cpu };
	struct cursor in = cursor_over(record->body);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		add_sample(self, event, record, fact, facts);
		break;
	case PERF_RECORD_SWITCH:
		fact.kind = !(record->misc & MISC_SWITCH_OUT)	   ? FACT_SWITCH_IN
			    : record->misc & MISC_SWITCH_PREEMPTED ? FACT_PREEMPTED
								   : FACT_SWITCH_OUT;
		facts_add(facts, fact, TEXT(""));
		break;
	case PERF_RECORD_MMAP2:
		add_map(&in, fact, facts);
		break;
	case PERF_RECORD_COMM:
		fact.kind = record->misc & MISC_COMM_EXEC ? FACT_EXEC : FACT_NAME;
		fact.pid = (int32_t)cursor_u32(&in);
		fact.tid = (int32_t)cursor_u32(&in);
		facts_add(facts, fact, cursor_string(&in));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		fact.kind = record->type == PERF_RECORD_FORK ? FACT_FORK : FACT_EXIT;
		add_fork_or_exit(&in, fact, facts);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&in); /* id */
		fact.kind = FACT_LOST;
		fact.value = cursor_u64(&in);
		facts_add(facts, fact, TEXT(""));
		break;
	default:
		break;
	}
}

static struct cpu_ring *earliest_ring(const struct kernel_events *self)
{
	struct cpu_ring *earliest = self->rings.items;
	for (size_t i = 1; i < self->rings.count; i++)
		if (self->rings.items[i].next_time < earliest->next_time)
			earliest = &self->rings.items[i];
	return earliest;
}

void kernel_events_read(struct kernel_events *events, uint64_t until, struct buffer *facts)
{
	for (size_t i = 0; i < events->rings.count; i++) {
		struct cpu_ring *ring = &events->rings.items[i];
		ring->head = perf_ring_head(&ring->ring);
		ring->was_full =
			ring->ring.size - (ring->head - ring->tail) <= DEEP_STACK + LARGEST_CHAIN;
		peek_time(events, ring);
	}
	for (struct cpu_ring *ring; (ring = earliest_ring(events))->next_time < until;) {
		struct record record = take_record(events, ring);
		add_record(events, &record, facts);
		/* The kernel tells of a loss only at its end. */
		if (ring->was_full && ring->tail == ring->head)
			facts_add(facts,
				  (struct fact){ .time = ring->next_time,
						 .cpu = ring->cpu,
						 .kind = FACT_LOST },
				  TEXT(""));
		peek_time(events, ring);
	}
	for (size_t i = 0; i < events->rings.count; i++)
		perf_ring_free_until(&events->rings.items[i].ring, events->rings.items[i].tail);
}
