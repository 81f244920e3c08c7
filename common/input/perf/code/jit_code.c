#include "input/perf/code/jit_code.h"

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
