#include "input/perf/code/jit_dump.h"

#include "os/file.h"
#include "symbols/search/names.h"

#define SECOND UINT64_C(1000000000)
#define LOOK_INTERVAL (SECOND / 10)

static const struct jitdump *content_of(const struct jit_dump *dump)
{
	return dump->named ? &dump->named->content : &dump->found;
}

static bool is_live(const struct description *description)
{
	return description->is_pipe && !description->written_at;
}

/* As offered, at its own path, or beside the recording. NULL when it is nowhere. */
static char *find_path(struct binaries *binaries, struct text recorded)
{
	const char *offered = finder_offered_path(binaries->options->finder, recorded);
	if (offered)
		return text_copy(text_of(offered));
	struct text input = text_of(binaries->description->input_name);
	struct buffer path = { 0 };
	buffer_add(&path, recorded);
	if (!file_is_regular(buffer_string(&path))) {
		path.size = 0;
		buffer_add(&path, text_between(input.at, text_base_name(input).at));
		buffer_add(&path, text_base_name(recorded));
	}
	if (!file_is_regular(buffer_string(&path)) || !file_is_readable(path.bytes))
		buffer_release(&path);
	return path.bytes;
}

static bool read_if_grown(struct jit_dump *dump)
{
	uint64_t size = file_status(dump->found_path).size;
	if (size <= dump->found_size)
		return false;
	dump->found_size = size;
	jitdump_release(&dump->found);
	struct input *input = input_open(dump->found_path);
	jitdump_read(&dump->found, input);
	input_close(input);
	return true;
}

static bool has_monotonic_times(const struct events *events)
{
	return events->list.count && event_has(events->list.items, ATTR_USE_CLOCKID) &&
	       events->list.items->clock == LINUX_MONOTONIC &&
	       events->list.items[0].sample_type & PERF_SAMPLE_TIME;
}

bool jit_dump_refresh(struct jit_dump *dump, struct binaries *binaries, uint64_t time)
{
	if (dump->is_open &&
	    (time < dump->next_look || !dump->found_path || !is_live(binaries->description)))
		return false;
	if (!dump->is_open && !dump->named)
		dump->found_path = find_path(binaries, path_on_disk(dump->file->path));
	bool has_read = dump->found_path && read_if_grown(dump);
	dump->has_grown |= has_read && dump->is_open;
	dump->is_open = true;
	dump->next_look = time + LOOK_INTERVAL;
	dump->is_aligned = content_of(dump)->is_monotonic &&
			   has_monotonic_times(&binaries->description->events);
	return has_read;
}

/* Process ids come round again, and in a container they are always the same. */
static bool is_of_earlier_run(const struct jit_dump *dump)
{
	uint64_t last = content_of(dump)->last_time;
	return dump->is_aligned && last && last < dump->mapped_at &&
	       dump->mapped_at - last > SECOND;
}

/* Without a common clock, only an address that never held other code has a name. */
static struct jit_answer ask_without_time(struct jit_dump *dump, uint64_t address)
{
	const struct jitdump *content = content_of(dump);
	const struct dated_range *last =
		range_history_find(&content->code, address, UINT64_MAX).current;
	struct range_neighbours start = range_history_find(&content->code, address, 0);
	bool is_only = last == (start.current ? start.current : start.next);
	dump->was_ambiguous |= !is_only;
	return (struct jit_answer){ last && is_only ? content->names.items[last->value] : NULL, 0,
				    UINT64_MAX };
}

static struct jit_answer ask_by_time(const struct jitdump *content, uint64_t address, uint64_t time)
{
	struct range_neighbours code = range_history_find(&content->code, address, time);
	return (struct jit_answer){
		.name = code.current ? content->names.items[code.current->value] : NULL,
		.from = code.current ? code.current->time : 0,
		.until = code.next ? code.next->time : UINT64_MAX,
	};
}

struct jit_answer jit_dump_ask(struct jit_dump *dump, uint64_t address, uint64_t time)
{
	if (is_of_earlier_run(dump))
		return (struct jit_answer){ .until = UINT64_MAX };
	struct jit_answer answer = dump->is_aligned ? ask_by_time(content_of(dump), address, time)
						    : ask_without_time(dump, address);
	if (dump->named && answer.name)
		dump->named->was_used = true;
	return answer;
}

void jit_dump_report(const struct jit_dump *dump, const struct description *description)
{
	const char *recording = description->input_name;
	const char *name = dump->named ? dump->named->path : dump->found_path;
	if (!dump->is_open)
		return;
	if (!name)
		warning("%s: %s was not found, so its JIT code has no names; name it after the "
			"recording, or pass --symdir with its directory",
			recording, dump->file->path.at);
	else if (is_of_earlier_run(dump))
		warning("%s: %s ends before its process began, so it is another run's and is not "
			"used",
			recording, name);
	else if (dump->has_grown || (dump->found_path && file_status(name).size > dump->found_size))
		warning("%s: %s grew during the decoding, and code that it told of late has no "
			"name or an older one; record to a file, and decode that afterwards",
			recording, name);
	else if (dump->found.cut_at)
		warning("%s: byte %" PRIu64 ": the last record is cut short, so later code has no "
			"name or an older one; let the program exit before decoding",
			name, dump->found.cut_at);
	if (dump->was_ambiguous)
		warning("%s: %s is on another clock, so addresses that held several functions are "
			"left unnamed; %s",
			recording, name,
			content_of(dump)->is_monotonic
				? "record with perf record -k mono"
				: "it counts processor cycles, so use perf inject --jit");
}

void jit_dump_release(struct jit_dump *dump)
{
	jitdump_release(&dump->found);
	free(dump->found_path);
}
