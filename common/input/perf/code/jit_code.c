#include "input/perf/code/jit_code.h"

#include "os/file.h"
#include "symbols/search/names.h"

/* A jitdump that a recording uses: finding it, asking it by time, and saying what was wrong. */

struct jit_dump {
	struct file *file;	     /* of its frames */
	struct named_jitdump *named; /* or NULL, for one that is sought by its recorded path */
	uint64_t mapped_at;

	/* Set at first use. */
	bool is_open;
	bool is_aligned; /* its times are on the recording's clock */
	char *found_path;
	struct jitdump found;
	uint64_t found_size, next_look; /* while it may grow */
	bool has_grown, was_ambiguous;
};

/* What a dump says of an address. It says the same from `from` to before `until`. */
struct jit_answer {
	const char *name; /* NULL when it has no code there; it lasts until the dump is refreshed */
	uint64_t from, until;
};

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

/*
 * Call it before asking about a sample at `time`. True when it has read the dump, which it does
 * again now and then during a live recording.
 */
static bool jit_dump_refresh(struct jit_dump *dump, struct binaries *binaries, uint64_t time)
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

static struct jit_answer jit_dump_ask(struct jit_dump *dump, uint64_t address, uint64_t time)
{
	if (is_of_earlier_run(dump))
		return (struct jit_answer){ .until = UINT64_MAX };
	struct jit_answer answer = dump->is_aligned ? ask_by_time(content_of(dump), address, time)
						    : ask_without_time(dump, address);
	if (dump->named && answer.name)
		dump->named->was_used = true;
	return answer;
}

/* Warns of whatever may have left code unnamed. */
static void jit_dump_report(const struct jit_dump *dump, const struct description *description)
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

static void jit_dump_release(struct jit_dump *dump)
{
	jitdump_release(&dump->found);
	free(dump->found_path);
}

enum { MOST_SITES = 1 << 20, MOST_ANCESTORS = 64 };

/* The dumps that describe a process, its own first. Links are 1 + an index, or 0. */
struct lineage {
	uint32_t dump;
	uint64_t until; /* the time of the fork, for an ancestor's dump */
	uint32_t older; /* a link */
	uint32_t length;
};

/* An address of a process, from `from` to before `until`. */
struct jit_site {
	uint64_t from, until;
	bool is_named;
	place place;
};

struct jit_code {
	struct namer *namer;
	ARRAY(struct jit_dump) dumps;
	ARRAY(struct lineage) lineages;
	struct tuple_table pids;
	ARRAY(uint32_t) links;	      /* by id in `pids` */
	struct tuple_table site_keys; /* a link and an address */
	ARRAY(struct jit_site) sites;
	ARRAY(place) renamed;
};

static uint32_t link_of(struct jit_code *jit, int32_t pid)
{
	uint32_t id;
	return jit->pids.count && tuple_table_find(&jit->pids, &pid, sizeof(pid), &id)
		       ? jit->links.items[id]
		       : 0;
}

static void set_link(struct jit_code *jit, int32_t pid, uint32_t link)
{
	if (link == link_of(jit, pid))
		return;
	uint32_t id = tuple_table_intern(&jit->pids, &pid, sizeof(pid));
	ARRAY_EXTEND(jit->links, (size_t)id + 1);
	jit->links.items[id] = link;
}

static struct lineage *lineage_at(const struct jit_code *jit, uint32_t link)
{
	return link ? &jit->lineages.items[link - 1] : NULL;
}

static uint32_t add_lineage(struct jit_code *jit, uint32_t dump, uint64_t until, uint32_t older)
{
	uint32_t length = older ? lineage_at(jit, older)->length : 0;
	if (length == MOST_ANCESTORS)
		older = length = 0;
	ARRAY_PUSH(jit->lineages, (struct lineage){ dump, until, older, length + 1 });
	return (uint32_t)jit->lineages.count;
}

static void add_dump(struct jit_code *jit, int32_t pid, struct text path, struct jit_dump dump)
{
	/* The mapping itself is another file, of the same path. */
	dump.file = files_get(&jit->namer->binaries.description->files, path,
			      (struct file_identity){ .inode = UINT64_MAX }, FILE_ELF);
	dump.file->is_jit_code = dump.file->is_anonymous = true;
	ARRAY_PUSH(jit->dumps, dump);
	set_link(jit, pid,
		 add_lineage(jit, (uint32_t)jit->dumps.count - 1, UINT64_MAX, link_of(jit, pid)));
}

/* A dump on the command line serves its process even when the recording has no mapping of it. */
static void add_named_dump(struct jit_code *jit, int32_t pid)
{
	const struct decode_options *options = jit->namer->binaries.options;
	struct named_jitdump *named = named_jitdumps_find(options->jitdumps, pid);
	if (named && !options->quirks.skips_jitdumps)
		add_dump(jit, pid, text_of(named->path), (struct jit_dump){ .named = named });
}

struct jit_code *jit_code_create(struct namer *namer)
{
	const struct decode_options *options = namer->binaries.options;
	struct jit_code *jit = NEW(struct jit_code);
	jit->namer = namer;
	for (size_t i = 0; options->jitdumps && i < options->jitdumps->list.count; i++)
		add_named_dump(jit, options->jitdumps->list.items[i].content.pid);
	return jit;
}

void jit_code_destroy(struct jit_code *jit)
{
	for (size_t i = 0; i < jit->dumps.count; i++)
		jit_dump_release(&jit->dumps.items[i]);
	tuple_table_release(&jit->pids);
	tuple_table_release(&jit->site_keys);
	free(jit->dumps.items);
	free(jit->lineages.items);
	free(jit->links.items);
	free(jit->sites.items);
	free(jit->renamed.items);
	free(jit);
}

/* A mapping knows better than the dump's header which process it belongs to. */
static void drop_own_dump(struct jit_code *jit, int32_t pid, const struct named_jitdump *named)
{
	const struct lineage *own = lineage_at(jit, link_of(jit, pid));
	if (own && own->until == UINT64_MAX && jit->dumps.items[own->dump].named == named)
		set_link(jit, pid, own->older);
}

void jit_code_note_dump(struct jit_code *jit, int32_t pid, struct text path, uint64_t time)
{
	const struct decode_options *options = jit->namer->binaries.options;
	const struct lineage *own = lineage_at(jit, link_of(jit, pid));
	int32_t own_pid; /* which in a container is not the recorded one */
	if (options->quirks.skips_jitdumps || !jitdump_pid_in_path(path, &own_pid) ||
	    (own && text_equal(jit->dumps.items[own->dump].file->path, path)))
		return;
	struct named_jitdump *named = named_jitdumps_find(options->jitdumps, own_pid);
	if (named)
		drop_own_dump(jit, own_pid, named);
	add_dump(jit, pid, path, (struct jit_dump){ .named = named, .mapped_at = time });
}

void jit_code_note_fork(struct jit_code *jit, int32_t child, int32_t parent, uint64_t time)
{
	uint32_t link = link_of(jit, parent);
	if (link && lineage_at(jit, link)->until == UINT64_MAX)
		link = add_lineage(jit, lineage_at(jit, link)->dump, time,
				   lineage_at(jit, link)->older);
	set_link(jit, child, link);
	add_named_dump(jit, child);
}

void jit_code_note_exec(struct jit_code *jit, int32_t pid)
{
	set_link(jit, pid, 0);
	add_named_dump(jit, pid);
}

bool jit_code_has_dumps(const struct jit_code *jit)
{
	return jit->dumps.count;
}

void jit_code_forget(struct jit_code *jit)
{
	tuple_table_release(&jit->site_keys);
	jit->sites.count = 0;
}

static struct jit_site look_up(struct jit_code *jit, uint32_t link, uint64_t address, uint64_t time)
{
	struct jit_site site = { .until = UINT64_MAX };
	uint64_t forked_at = UINT64_MAX;
	for (const struct lineage *at = lineage_at(jit, link); at && !site.is_named;
	     at = lineage_at(jit, at->older)) {
		struct jit_dump *dump = &jit->dumps.items[at->dump];
		forked_at = MIN(forked_at, at->until);
		struct jit_answer answer = jit_dump_ask(dump, address, MIN(time, forked_at));
		site.from = MAX(site.from, answer.from);
		if (answer.until <= forked_at)
			site.until = MIN(site.until, answer.until);
		site.is_named = answer.name;
		if (site.is_named)
			site.place = namer_name_jit(jit->namer, dump->file, address, answer.name);
	}
	return site;
}

static void rename_place(struct jit_code *jit, uint32_t link, uint64_t address, uint64_t time,
			 place *renamed)
{
	uint64_t key[] = { link, address };
	uint32_t id = tuple_table_intern(&jit->site_keys, key, sizeof(key));
	ARRAY_EXTEND(jit->sites, (size_t)id + 1);
	struct jit_site *site = &jit->sites.items[id];
	if (time < site->from || time >= site->until)
		*site = look_up(jit, link, address, time);
	if (site->is_named)
		*renamed = site->place;
}

place *jit_code_rename(struct jit_code *jit, const struct jit_stack *stack)
{
	uint32_t link = link_of(jit, stack->pid);
	const struct chain_part *user = &stack->chain->user;
	if (!link || !user->is_present)
		return stack->places;
	uint64_t time = stack->time == NO_TIME ? 0 : stack->time;
	bool is_stale = jit->sites.count > MOST_SITES;
	for (const struct lineage *at = lineage_at(jit, link); at; at = lineage_at(jit, at->older))
		is_stale |=
			jit_dump_refresh(&jit->dumps.items[at->dump], &jit->namer->binaries, time);
	if (is_stale)
		jit_code_forget(jit);

	ARRAY_RESERVE(jit->renamed, stack->depth);
	memcpy(jit->renamed.items, stack->places, stack->depth * sizeof(place));
	place *callers = jit->renamed.items + stack->depth - user->callers.count;
	rename_place(jit, link, user->ip, time, callers - 1);
	for (size_t i = 0; i < user->callers.count; i++) {
		uint64_t address = word_at(user->callers, i);
		if (!stack->chain->user_is_stepped)
			address = (address & stack->return_address_mask) - 1;
		rename_place(jit, link, address, time, &callers[i]);
	}
	return jit->renamed.items;
}

void jit_code_report(const struct jit_code *jit)
{
	for (size_t i = 0; i < jit->dumps.count; i++)
		jit_dump_report(&jit->dumps.items[i], jit->namer->binaries.description);
}
