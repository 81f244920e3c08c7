#include "input/perf/own/player.h"

#include "input/ftrace/atrace_marker.h"
#include "input/perf/own/intervals.h"
#include "stream/record.h"
#include "stream/short_name.h"
#include "stream/timed.h"

/* Keeps a present apart from the program's own markers, should those not be balanced. */
enum { PRESENT_COOKIE = 1 };

struct surface {
	uint64_t handle;
	int64_t pid;
};

struct own_player {
	struct machine *machine;
	struct namer *namer;
	struct sink *sink;
	struct intervals intervals; /* it has no model before the start */
	bool has_ended;

	struct tuple_table file_numbers, surfaces, pids;
	ARRAY(struct file *) files;	  /* by index in `file_numbers` */
	ARRAY(uint32_t) surface_numbers;  /* by index in `surfaces` */
	ARRAY(uint32_t) surface_counts;	  /* by index in `pids` */
	ARRAY(int32_t) processes_to_name; /* once the machine has seen the record at hand */
	struct buffer text;
};

bool is_own_recording(const struct description *description)
{
	return text_starts_with(description->perf_version, OWN_RECORDER " ");
}

struct own_player *own_player_create(struct machine *machine, struct namer *namer,
				     struct sink *sink)
{
	const struct description *description = machine->description;
	if (!text_is(description->perf_version, OWN_VERSION))
		fail("%s was written by a later sp-record (format \"%.*s\"); read it with that "
		     "release",
		     description->input_name, TEXT_BRIEF(description->perf_version));
	struct own_player *player = NEW(struct own_player);
	*player = (struct own_player){ .machine = machine, .namer = namer, .sink = sink };
	return player;
}

static void begin(struct own_player *self, int32_t pid, struct own_note start)
{
	const struct description *description = self->machine->description;
	const struct event *clock = description->events.list.items;
	bool is_polled = start.value & START_POLLED;
	self->text.size = 0;
	if (pid > 0) {
		record_add(&self->text, META_PROGRAM, start.text);
		record_add_number(&self->text, META_PROGRAM_PID, (uint64_t)pid);
	}
	sink_fact(self->sink, "recorder", "sp-record, %s",
		  is_polled					   ? "without perf events"
		  : clock && event_has(clock, ATTR_EXCLUDE_KERNEL) ? "without kernel frames"
								   : "with kernel frames");
	sink_fact(self->sink, "architecture", "%.*s", TEXT_BRIEF(description->architecture));
	sink_fact(self->sink, "kernel", "%.*s", TEXT_BRIEF(description->kernel_release));
	struct trace_source source = { .name = description->input_name,
				       .place_unit = "offset",
				       .has_stacks = true,
				       .fields = buffer_text(&self->text) };
	self->intervals = (struct intervals){
		.machine = self->machine,
		.stacks = stack_cache_create(self->namer, self->machine->jit,
					     self->machine->kernel_space),
		.dictionary = sink_dictionary(self->sink),
		.model = trace_model_begin(self->sink, &source),
		.is_polled = is_polled,
		.lacks_kernel_samples =
			!is_polled && clock && event_has(clock, ATTR_EXCLUDE_KERNEL),
	};
}

static bool take_file(struct own_player *self, struct own_note note)
{
	struct files *files = &self->machine->description->files;
	struct cursor in = cursor_over(note.text);
	struct file_identity identity = { .inode = cursor_u64(&in) };
	identity.build_id = build_id_from_bytes(cursor_bytes(&in, BUILD_ID_SIZE));
	identity.inode_generation = cursor_u32(&in);
	uint64_t min_address = cursor_u64(&in), base_offset = cursor_u64(&in);
	struct text path = cursor_rest(&in);
	if (in.bad)
		return false;
	struct file *file = text_is(path, KERNEL_PATH) ? files->kernel
						       : files_get(files, path, identity, FILE_ELF);
	if (file != files->kernel && !file->is_open) {
		file->min_address = min_address;
		file->base_offset = base_offset;
	}
	size_t index = tuple_table_intern(&self->file_numbers, &note.value, sizeof(note.value));
	ARRAY_EXTEND(self->files, index + 1);
	self->files.items[index] = file;
	return true;
}

static bool take_symbol(struct own_player *self, struct own_note note)
{
	struct cursor in = cursor_over(note.text);
	uint64_t number = cursor_u32(&in), size = cursor_u64(&in);
	uint32_t index;
	if (in.bad || !tuple_table_find(&self->file_numbers, &number, sizeof(number), &index))
		return false;
	symbol_table_add(&self->files.items[index]->recorded, note.value, size, cursor_rest(&in));
	return true;
}

/* The kernel cuts a name short. The program's file may have the rest. */
static struct text full_name(const struct own_player *self, const struct thread *process)
{
	const struct address_space *space = process->space;
	for (size_t i = 0; strlen(process->name) == KERNEL_NAME_SIZE && i < space->maps.count;
	     i++) {
		struct text name = text_base_name(
			self->machine->description->files.list.items[space->maps.items[i].file]
				->path);
		if (text_starts_with(name, process->name))
			return name;
	}
	return text_of(process->name);
}

static void name_processes(struct own_player *self)
{
	for (size_t i = 0; i < self->processes_to_name.count; i++) {
		int32_t pid = self->processes_to_name.items[i];
		const struct thread *process = threads_find(&self->machine->threads, pid, pid);
		if (!process || !process->name)
			continue;
		struct trace_event event = BLANK_TRACE_EVENT;
		event.kind = TRACE_THREAD_NAME;
		event.target_pid = pid;
		event.name = full_name(self, process);
		trace_model_add(self->intervals.model, &event);
	}
	self->processes_to_name.count = 0;
}

static uint32_t surface_number(struct own_player *self, struct surface surface)
{
	size_t index = tuple_table_intern(&self->surfaces, &surface, sizeof(surface));
	if (index == self->surface_numbers.count) {
		size_t process = tuple_table_intern(&self->pids, &surface.pid, sizeof(surface.pid));
		ARRAY_EXTEND(self->surface_counts, process + 1);
		ARRAY_PUSH(self->surface_numbers, ++self->surface_counts.items[process]);
	}
	return self->surface_numbers.items[index];
}

static void add_present(struct own_player *self, struct own_thread *thread, struct own_note note)
{
	bool begins = note.kind == OWN_PRESENT;
	struct trace_event event =
		intervals_event(&self->intervals, thread, begins ? TRACE_BEGIN : TRACE_END);
	self->text.size = 0;
	if (begins)
		buffer_printf(&self->text, "%.*s surface %" PRIu32, TEXT_ARG(note.text),
			      surface_number(self, (struct surface){ note.value, thread->pid }));
	event.name = buffer_text(&self->text);
	event.cookie = PRESENT_COOKIE;
	intervals_add_event(&self->intervals, thread, event);
}

static void add_marker(struct own_player *self, struct own_thread *thread, struct text text)
{
	struct trace_event event = intervals_event(&self->intervals, thread, TRACE_OTHER);
	parse_atrace_marker(text, &event, NULL);
	intervals_add_event(&self->intervals, thread, event);
}

static void add_waking(struct intervals *intervals, const struct own_thread *waker, uint64_t value)
{
	struct own_thread *target = intervals_find(intervals, (int32_t)value);
	bool in_interrupt = value & WAKING_IN_INTERRUPT;
	if (target)
		intervals_wake(intervals, target,
			       (struct waker){ in_interrupt ? 0 : waker->tid, in_interrupt });
}

static void take_thread_note(struct own_player *self, struct own_thread *thread,
			     struct own_note note)
{
	struct intervals *intervals = &self->intervals;
	switch (note.kind) {
	case OWN_WOKEN:
		wakers_estimate(intervals, thread);
		break;
	case OWN_WAKING:
		add_waking(intervals, thread, note.value);
		break;
	case OWN_PRESENT:
	case OWN_PRESENT_END:
		add_present(self, thread, note);
		break;
	case OWN_MARKER:
		add_marker(self, thread, note.text);
		break;
	case OWN_AWAIT:
	case OWN_TIMED_AWAIT:
		wakers_await(intervals, thread, note.value, note.kind == OWN_TIMED_AWAIT);
		break;
	case OWN_SIGNAL:
	case OWN_BROADCAST:
		wakers_signal(intervals, thread, note.value, note.kind == OWN_BROADCAST);
		break;
	case OWN_IN_KERNEL:
		thread->next_place = note.value ? IN_PAGE_FAULT : IN_KERNEL;
		break;
	case OWN_CORE_HOLDER:
		thread->core_holder.size = 0;
		buffer_printf(&thread->core_holder, "process:%.*s", TEXT_ARG(note.text));
		break;
	default:
		sink_unread(self->sink, TEXT("notes of a later sp-record"), 1);
	}
}

static void take_end(struct own_player *self, struct text reason)
{
	self->has_ended = true;
	if (reason.size)
		warning("%s: the recording ends before its program did, since sp-record could not "
			"write on: %.*s",
			self->machine->description->input_name, TEXT_BRIEF(reason));
}

static void forget_unknown_cpu(struct sample_origin *origin)
{
	if (origin->cpu >= LIMIT_CPUS)
		origin->cpu = NO_ID;
}

/* Its thread, or NULL when the record is of no use. */
static struct own_thread *arrive_at(struct own_player *self, struct sample_origin origin,
				    bool is_born)
{
	if (!self->intervals.model)
		begin(self, 0, (struct own_note){ 0 });
	name_processes(self);
	if (origin.time >= FIRST_MADE_UP_TIME)
		return NULL;
	intervals_advance(&self->intervals, origin.time);
	return intervals_thread(&self->intervals, origin.pid, origin.tid, is_born);
}

static void play_sample(struct own_player *self, size_t event, const struct sample_fields *fields,
			struct own_note note)
{
	if (event == OWN_NOTES && note.kind == OWN_START) {
		if (!self->intervals.model)
			begin(self, fields->origin.pid, note);
		return;
	}
	struct own_thread *thread = arrive_at(self, fields->origin, false);
	if (!thread)
		return;
	if (event == OWN_CLOCK)
		intervals_add_sample(&self->intervals, thread, fields);
	else if (event == OWN_FAULTS)
		intervals_add_fault(&self->intervals, thread, fields);
	else if (event == OWN_SNAPSHOTS)
		intervals_add_snapshot(&self->intervals, thread, fields, note);
	else
		take_thread_note(self, thread, note);
}

static enum own_outcome take_sample(struct own_player *self, const struct event *event,
				    const struct record *record)
{
	size_t index = (size_t)(event - self->machine->description->events.list.items);
	struct sample_fields fields;
	struct own_note note = { 0 };
	if (index < OWN_SNAPSHOTS && !self->sink)
		return OWN_RECORD_LEFT;
	if (!parse_any_sample(event, record, &fields) ||
	    (index >= OWN_SNAPSHOTS && !own_note_parse(fields.raw, &note)))
		return OWN_RECORD_BAD;
	if (note.kind == OWN_FILE || note.kind == OWN_SYMBOL)
		return (note.kind == OWN_FILE ? take_file : take_symbol)(self, note)
			       ? OWN_RECORD_TAKEN
			       : OWN_RECORD_BAD;
	if (note.kind == OWN_END)
		take_end(self, note.text);
	forget_unknown_cpu(&fields.origin);
	if (self->sink)
		play_sample(self, index, &fields, note);
	return OWN_RECORD_TAKEN;
}

static void play_switch(struct own_player *self, struct sample_origin origin, uint16_t misc)
{
	struct own_thread *thread = arrive_at(self, origin, false);
	enum sched_state state = !(misc & MISC_SWITCH_OUT)	? SCHED_RUNNING
				 : misc & MISC_SWITCH_PREEMPTED ? SCHED_PREEMPTED
								: SCHED_SLEEPING;
	if (thread)
		intervals_switch(&self->intervals, thread, state, origin.cpu);
}

/* A loss without a CPU is of samples or markers alone. */
static void play_loss(struct own_player *self, struct sample_origin origin)
{
	arrive_at(self, origin, false);
	if (origin.cpu != NO_ID)
		intervals_lose_states(&self->intervals);
}

/* The former program's stacks mean nothing in the new one's maps. */
static void play_exec(struct intervals *intervals, struct own_thread *thread, int64_t cpu)
{
	intervals_switch(intervals, thread, thread->state ? thread->state : SCHED_RUNNING, cpu);
	intervals_forget_stacks(thread);
}

/* sp-record gives each of these the ids of the thread that it is about. */
static void play_change(struct own_player *self, const struct record *record,
			struct sample_origin origin)
{
	bool is_exec = record->type == PERF_RECORD_COMM && record->misc & MISC_COMM_EXEC;
	struct own_thread *thread =
		arrive_at(self, origin, is_exec || record->type == PERF_RECORD_FORK);
	if (!thread)
		return;
	if (record->type == PERF_RECORD_EXIT) {
		intervals_exit(&self->intervals, thread);
		return;
	}
	if (is_exec)
		play_exec(&self->intervals, thread, origin.cpu);
	else if (record->type == PERF_RECORD_FORK && !thread->state)
		intervals_switch(&self->intervals, thread,
				 self->intervals.is_polled ? SCHED_RUNNING : SCHED_RUNNABLE,
				 origin.cpu);
	ARRAY_PUSH(self->processes_to_name, origin.pid);
}

enum own_outcome own_player_play(struct own_player *player, const struct record *record)
{
	const struct event *event = events_owner(&player->machine->description->events, record);
	if (record->type == PERF_RECORD_SAMPLE)
		return take_sample(player, event, record);
	if (!player->sink)
		return OWN_RECORD_LEFT;
	struct sample_origin origin = record_origin(event, record);
	forget_unknown_cpu(&origin);
	if (record->type == PERF_RECORD_SWITCH)
		play_switch(player, origin, record->misc);
	else if (record->type == PERF_RECORD_LOST)
		play_loss(player, origin);
	else
		play_change(player, record, origin);
	return OWN_RECORD_LEFT;
}

void own_player_finish(struct own_player *player, uint64_t lost)
{
	if (player->sink) {
		arrive_at(player, (struct sample_origin){ .time = NO_TIME }, false);
		if (!player->has_ended)
			sink_truncated(player->sink, "sp-record was killed or is still running, so "
						     "the end of the recording is missing");
		sink_lost(player->sink, lost);
		intervals_finish(&player->intervals);
		stack_cache_destroy(player->intervals.stacks);
		trace_model_end(player->intervals.model);
	}
	tuple_table_release(&player->file_numbers);
	tuple_table_release(&player->surfaces);
	tuple_table_release(&player->pids);
	free(player->files.items);
	free(player->surface_numbers.items);
	free(player->surface_counts.items);
	free(player->processes_to_name.items);
	buffer_release(&player->text);
	free(player);
}
