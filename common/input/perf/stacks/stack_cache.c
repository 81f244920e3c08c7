#include "input/perf/stacks/stack_cache.h"

#include "stream/suffix.h"

/*
 * What depends on a frame's neighbours. With J for Java, A for ART, T for a JNI trampoline and n
 * for other code, leaf first:
 *
 *	n A A J A n A	becomes	n J n A		runs of ART next to Java are hidden
 *	A T J		becomes	A J		but for what a trampoline called
 *
 * A JIT frame that its own interpreted frame called is dropped too.
 */

struct stack {
	const struct namer *namer;
	const place *places;
	size_t depth;
};

static struct special_place place_at(const struct stack *stack, size_t index)
{
	place value = index < stack->depth ? stack->places[index] : 0;
	return value & SPECIAL_PLACE ? stack->namer->specials.items[value & ~SPECIAL_PLACE]
				     : (struct special_place){ .frame = value };
}

static enum frame_role role_at(const struct stack *stack, size_t index)
{
	return place_at(stack, index).role;
}

static size_t end_of_art_run(const struct stack *stack, size_t at)
{
	while (role_at(stack, at) == ROLE_ART || role_at(stack, at) == ROLE_JNI_TRAMPOLINE)
		at++;
	return at;
}

static void add_art_run(const struct stack *stack, size_t begin, size_t end, frame_list *frames)
{
	bool touches_java = role_is_java(role_at(stack, end)) ||
			    (begin && role_is_java(role_at(stack, begin - 1)));
	for (size_t i = begin; i < end; i++) {
		if (!touches_java || role_at(stack, i + 1) == ROLE_JNI_TRAMPOLINE)
			ARRAY_PUSH(*frames, place_at(stack, i).frame);
		else if (stack->namer->binaries.options->show_art_frames)
			ARRAY_PUSH(*frames, place_at(stack, i).art_frame);
	}
}

static bool is_jit_entry_of(const struct special_place *callee, const struct special_place *caller)
{
	return callee->role == ROLE_JIT && caller->role == ROLE_INTERPRETED &&
	       callee->method.file && callee->method.file == caller->method.file &&
	       callee->method.address == caller->method.address;
}

/* Makes `frames` of a stack that has special places. At least one frame is left. */
static void edit_stack(const struct namer *namer, const place *places, size_t depth,
		       frame_list *frames)
{
	const struct stack stack = { namer, places, depth };
	struct special_place callee = { 0 };
	size_t depth_with_callee = 0;
	frames->count = 0;
	for (size_t i = 0; i < depth;) {
		size_t end = end_of_art_run(&stack, i);
		if (end > i) {
			add_art_run(&stack, i, end, frames);
			i = end;
			continue;
		}
		struct special_place here = place_at(&stack, i++);
		if (frames->count && here.is_marker)
			continue;
		if (frames->count && here.is_unmapped)
			return;
		if (frames->count == depth_with_callee && is_jit_entry_of(&callee, &here))
			frames->count--;
		ARRAY_PUSH(*frames, here.frame);
		if (frames->count > 1 && here.is_root)
			return;
		callee = here;
		depth_with_callee = frames->count;
	}
}

enum {
	FIRST_SLOT_COUNT = 1 << 10,
	MOST_ENTRIES = 1 << 20,
	RECENT_STACKS = 64,
	HINT_COUNT = 8192,
	HINT_SHIFT = 18,
	BATCH_SIZE = 32,
	HOT_CALLER_BITS = 13,
	HOT_STAMP_BITS = 30,
};

struct entry {
	uint64_t address;
	uint32_t file_plus_one;
	place place;
};

/* A caller as it was recorded, in one state of one address space. */
struct hot_caller {
	uint64_t address;
	uint32_t tag; /* from hot_tag(); 0 when empty */
	place place;
};

/* Both arrays are filled from their ends, so that the root side stays where it is. */
struct recent_stack {
	uint64_t stamp; /* of the address space; 0 when there is nothing to share */
	size_t caller_count, capacity;
	bool is_stepped;
	uint64_t *callers; /* as the record has them, in its byte order */
	place *places;
};

struct stack_cache {
	struct namer *namer;
	struct jit_code *jit;
	struct address_space *kernel_space, no_space;
	struct reset_watch watch;
	uint64_t kernel_stamp;
	uint64_t hot_era; /* the bits of the hot callers' stamps that their tags leave out */
	uint64_t return_address_mask;
	struct entry *entries;
	size_t mask, entry_count;
	frame_list edited;
	place leaf;
	struct recent_stack recent[RECENT_STACKS]; /* by tid */
	uint16_t map_hints[HINT_COUNT];		   /* by address; each is checked before use */
	struct hot_caller hot_callers[1 << HOT_CALLER_BITS];
};

/* The addresses of one call chain that lie in one address space. */
struct lookup {
	struct address_space *space;
	int32_t pid;
	bool is_stepped; /* the callers already lie in their call instructions */
};

struct stack_cache *stack_cache_create(struct namer *namer, struct jit_code *jit,
				       struct address_space *kernel_space)
{
	struct stack_cache *cache = NEW(struct stack_cache);
	struct text machine = namer->binaries.description->architecture;
	bool marks_thumb = text_starts_with(machine, "arm") || text_is(machine, "aarch64");
	cache->namer = namer;
	cache->jit = jit;
	cache->kernel_space = kernel_space;
	cache->return_address_mask = ~(uint64_t)marks_thumb;
	return cache;
}

void stack_cache_destroy(struct stack_cache *cache)
{
	for (size_t i = 0; i < RECENT_STACKS; i++) {
		free(cache->recent[i].callers);
		free(cache->recent[i].places);
	}
	free(cache->entries);
	free(cache->edited.items);
	free(cache);
}

static void forget(struct stack_cache *cache)
{
	free(cache->entries);
	cache->entries = allocate(FIRST_SLOT_COUNT, sizeof(struct entry));
	cache->mask = FIRST_SLOT_COUNT - 1;
	cache->entry_count = 0;
	cache->kernel_stamp = cache->kernel_space->stamp;
	for (size_t i = 0; i < RECENT_STACKS; i++)
		cache->recent[i].stamp = 0;
	memset(cache->hot_callers, 0, sizeof(cache->hot_callers));
	namer_forget(cache->namer);
	jit_code_forget(cache->jit);
}

static inline size_t hash_of(uint64_t address, uint32_t file_plus_one)
{
	return (size_t)((address + ((uint64_t)file_plus_one << 27)) * 0x9e3779b97f4a7c15 >> 40);
}

static inline struct entry *slot_for(const struct stack_cache *cache, size_t hash, uint64_t address,
				     uint32_t file_plus_one)
{
	for (;; hash++) {
		struct entry *entry = &cache->entries[hash & cache->mask];
		if ((entry->address == address && entry->file_plus_one == file_plus_one) ||
		    !entry->file_plus_one)
			return entry;
	}
}

static void grow(struct stack_cache *cache)
{
	struct entry *old = cache->entries, *old_end = old + cache->mask + 1;
	cache->mask = 2 * cache->mask + 1;
	cache->entries = allocate(cache->mask + 1, sizeof(struct entry));
	for (const struct entry *entry = old; entry < old_end; entry++)
		if (entry->file_plus_one)
			*slot_for(cache, hash_of(entry->address, entry->file_plus_one),
				  entry->address, entry->file_plus_one) = *entry;
	free(old);
}

static struct map *search_map(struct stack_cache *cache, const struct lookup *lookup, uint64_t ip)
{
	struct map *map = address_space_find(lookup->space, ip);
	if (!map)
		return NULL;
	if (!map->usable_size)
		binaries_prepare_map(&cache->namer->binaries, map, lookup->pid, ip);
	cache->map_hints[(ip >> HINT_SHIFT) % HINT_COUNT] =
		(uint16_t)(map - lookup->space->maps.items);
	return map;
}

struct probe {
	uint64_t address;
	const struct map *map;
	uint32_t file_plus_one, hash;
};

static place add_entry(struct stack_cache *cache, struct entry *slot, const struct probe *probe)
{
	uint64_t ip = probe->address + (probe->map ? probe->map->bias : 0);
	place found = namer_name(cache->namer, probe->map, ip);
	*slot = (struct entry){ probe->address, probe->file_plus_one, found };
	if (++cache->entry_count * 3 > cache->mask * 2)
		grow(cache);
	return found;
}

/* The map that last held an address near this one, if it holds this too; or NULL. */
static inline const struct map *hinted_map(const struct stack_cache *cache,
					   const struct address_space *space, uint64_t ip)
{
	const struct map *maps = space->maps.items;
	size_t hint = cache->map_hints[(ip >> HINT_SHIFT) % HINT_COUNT];
	bool holds = hint < space->maps.count && ip - maps[hint].start < maps[hint].usable_size;
	return holds ? &maps[hint] : NULL;
}

/* Works out the key of a recorded address, to be looked up as `ip`, and starts to load its slot. */
static inline struct probe start_probe(struct stack_cache *cache, const struct lookup *lookup,
				       uint64_t recorded, uint64_t ip)
{
	const struct map *map = hinted_map(cache, lookup->space, ip);
	if (!map)
		map = search_map(cache, lookup, ip);
	struct probe probe = { recorded, NULL, UINT32_MAX, 0 };
	if (map && recorded < PERF_CONTEXT_MAX)
		probe = (struct probe){ ip - map->bias, map, map->frame_file + 1, 0 };
	probe.hash = (uint32_t)hash_of(probe.address, probe.file_plus_one);
	prefetch(&cache->entries[probe.hash & cache->mask]);
	return probe;
}

static inline place finish_probe(struct stack_cache *cache, const struct probe *probe)
{
	struct entry *slot = slot_for(cache, probe->hash, probe->address, probe->file_plus_one);
	return slot->file_plus_one ? slot->place : add_entry(cache, slot, probe);
}

static inline struct hot_caller *hot_caller_for(struct stack_cache *cache, uint64_t recorded)
{
	return &cache->hot_callers[recorded * 0x9e3779b97f4a7c15 >> (64 - HOT_CALLER_BITS)];
}

static uint32_t hot_tag(struct stack_cache *cache, const struct lookup *lookup)
{
	uint64_t stamp = lookup->space->stamp;
	if (stamp >> HOT_STAMP_BITS != cache->hot_era)
		memset(cache->hot_callers, 0, sizeof(cache->hot_callers));
	cache->hot_era = stamp >> HOT_STAMP_BITS;
	return (uint32_t)stamp << 2 | (lookup->is_stepped ? 3 : 1);
}

/*
 * Hot callers first; then the others in two passes, so that the table's cache misses overlap.
 * Copying the addresses here spares a loop whose end the CPU could not predict.
 */
static void name_callers(struct stack_cache *cache, const struct lookup *lookup,
			 struct words callers, place *places, uint64_t *copies)
{
	const uint64_t mask = lookup->is_stepped ? UINT64_MAX : cache->return_address_mask;
	const uint64_t step = !lookup->is_stepped;
	const uint32_t tag = hot_tag(cache, lookup);
	for (size_t at = 0; at < callers.count;) {
		struct probe probes[BATCH_SIZE];
		size_t cold[BATCH_SIZE], count = 0;
		for (size_t end = MIN(at + BATCH_SIZE, callers.count); at < end; at++) {
			uint64_t recorded = word_at(callers, at);
			const struct hot_caller *hot = hot_caller_for(cache, recorded);
			places[at] = hot->place;
			copies[at] = htole64(recorded);
			if (__builtin_expect(hot->address == recorded && hot->tag == tag, true))
				continue;
			cold[count] = at;
			probes[count++] =
				start_probe(cache, lookup, recorded, (recorded & mask) - step);
		}
		for (size_t i = count; i--;) {
			uint64_t recorded = word_at(callers, cold[i]);
			places[cold[i]] = finish_probe(cache, &probes[i]);
			*hot_caller_for(cache, recorded) =
				(struct hot_caller){ recorded, tag, places[cold[i]] };
		}
	}
}

static void make_room(struct recent_stack *recent, size_t depth)
{
	if (depth <= recent->capacity)
		return;
	recent->capacity = MAX(2 * depth, 128);
	recent->callers = reallocate(recent->callers, recent->capacity, sizeof(uint64_t));
	recent->places = reallocate(recent->places, recent->capacity, sizeof(place));
	recent->stamp = 0;
}

/* Returns how many callers, on the leaf side, differ from the last ones, and so must be stored. */
static size_t count_fresh_callers(struct recent_stack *recent, const struct call_chain *chain,
				  uint64_t stamp)
{
	struct words callers = chain->user.callers;
	bool may_share = recent->stamp == stamp && recent->is_stepped == chain->user_is_stepped;
	size_t old_count = may_share ? recent->caller_count : 0;
	struct text old = { (const char *)(recent->callers + recent->capacity - old_count),
			    old_count * sizeof(uint64_t) };
	size_t shared = common_suffix_size(
		old, (struct text){ callers.at, callers.count * sizeof(uint64_t) });
	size_t fresh = callers.count - shared / sizeof(uint64_t);
	recent->stamp = stamp;
	recent->caller_count = callers.count;
	recent->is_stepped = chain->user_is_stepped;
	return fresh;
}

/* The ip is the address least likely to be in the CPU's caches, so it is started first and used
 * last. */
static void name_user_part(struct stack_cache *cache, const struct lookup *lookup,
			   const struct call_chain *chain, struct recent_stack *recent,
			   place *places)
{
	struct probe ip = start_probe(cache, lookup, chain->user.ip, chain->user.ip);
	size_t fresh = count_fresh_callers(recent, chain, lookup->space->stamp);
	name_callers(cache, lookup, words_between(chain->user.callers, 0, fresh), places + 1,
		     recent->callers + recent->capacity - chain->user.callers.count);
	places[0] = finish_probe(cache, &ip);
}

static void name_kernel_part(struct stack_cache *cache, const struct call_chain *chain,
			     place *places, uint64_t *copies)
{
	struct lookup lookup = {
		.space = chain->kernel_is_foreign ? &cache->no_space : cache->kernel_space,
		.is_stepped = cache->namer->binaries.description->is_simpleperf,
	};
	struct probe ip = start_probe(cache, &lookup, chain->kernel.ip, chain->kernel.ip);
	name_callers(cache, &lookup, chain->kernel.callers, places + 1, copies);
	places[0] = finish_probe(cache, &ip);
}

static bool has_special(const place *places, size_t depth)
{
	place all = 0;
	for (size_t i = 0; i < depth; i++)
		all |= places[i];
	return all & SPECIAL_PLACE;
}

static size_t depth_of(const struct chain_part *part)
{
	return part->is_present ? 1 + part->callers.count : 0;
}

static inline void forget_if_stale(struct stack_cache *cache)
{
	if (dictionary_was_reset(cache->namer->dictionary, &cache->watch) ||
	    cache->kernel_stamp != cache->kernel_space->stamp || cache->entry_count > MOST_ENTRIES)
		forget(cache);
}

/* Only the first use of a file warns, so these callers would add nothing to what is said. */
static bool lie_in_used_maps(const struct stack_cache *cache, const struct address_space *space,
			     struct words callers)
{
	uint64_t start = 0, size = 0;
	for (size_t i = 0; i < callers.count; i++) {
		uint64_t ip = word_at(callers, i);
		if (ip - start < size)
			continue;
		const struct map *map = hinted_map(cache, space, ip);
		if (!map)
			return false;
		start = map->start;
		size = map->usable_size;
	}
	return true;
}

bool stack_cache_name_leaf(struct stack_cache *cache, const struct call_chain *chain,
			   const struct thread *thread, struct address_space *user_space,
			   struct sample *sample)
{
	if (chain->kernel.is_present || !chain->user.is_present || jit_code_has_dumps(cache->jit))
		return false;
	forget_if_stale(cache);
	struct probe ip = start_probe(cache, &(struct lookup){ user_space, thread->pid, false },
				      chain->user.ip, chain->user.ip);
	if (!lie_in_used_maps(cache, user_space, chain->user.callers))
		return false;
	cache->leaf = finish_probe(cache, &ip);
	sample->frames = &cache->leaf;
	sample->depth = 1;
	return !(cache->leaf & SPECIAL_PLACE);
}

void stack_cache_name(struct stack_cache *cache, const struct call_chain *chain,
		      const struct thread *thread, struct address_space *user_space,
		      struct sample *sample)
{
	struct namer *namer = cache->namer;
	forget_if_stale(cache);
	struct recent_stack *recent = &cache->recent[(uint32_t)thread->tid % RECENT_STACKS];
	size_t kernel_depth = depth_of(&chain->kernel);
	size_t depth = MAX(1, kernel_depth + depth_of(&chain->user));
	make_room(recent, depth);
	place *places = recent->places + recent->capacity - depth;

	if (chain->user.is_present)
		name_user_part(cache,
			       &(struct lookup){ user_space, thread->pid, chain->user_is_stepped },
			       chain, recent, places + kernel_depth);
	else
		recent->stamp = 0;
	if (kernel_depth)
		name_kernel_part(cache, chain, places, recent->callers /* the unused end */);
	else if (!chain->user.is_present)
		places[0] = intern_empty_frame(namer->dictionary);
	if (jit_code_has_dumps(cache->jit))
		places = jit_code_rename(cache->jit,
					 &(struct jit_stack){ thread->pid, sample->time, chain,
							      cache->return_address_mask, places,
							      depth });

	sample->frames = places;
	sample->depth = (uint32_t)depth;
	if (namer->specials.count && has_special(places, depth)) {
		edit_stack(namer, places, depth, &cache->edited);
		sample->frames = cache->edited.items;
		sample->depth = (uint32_t)cache->edited.count;
	}
}
