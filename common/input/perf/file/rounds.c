#include "input/perf/file/rounds.h"

enum { BLOCK_SIZE = 256 << 10, PREFETCH_DISTANCE = 4, USUAL_RECORD_SIZE = 384 };

/*
 * Records are copied once, into blocks that are used again as soon as they are empty. A body that
 * is not copied counts against its block's capacity all the same, since it stays resident.
 */
struct held_block {
	struct held_block *next_spare;
	size_t used, counted, capacity, record_count;
	char bytes[];
};

struct held_copy {
	struct held_block *block;
	uint64_t offset;
	uint32_t size : 31, is_borrowed : 1;
	uint16_t type, misc;
	char body[]; /* or a pointer to one that is borrowed */
};

static inline const char *body_of(const struct held_copy *copy)
{
	const char *body = copy->body;
	if (copy->is_borrowed)
		memcpy(&body, copy->body, sizeof(body));
	return body;
}

static void retire_if_empty(struct rounds *rounds, struct held_block *block)
{
	if (block->record_count || block == rounds->filling)
		return;
	block->next_spare = rounds->spare;
	rounds->spare = block;
	rounds->blocks_in_use--;
}

static void start_block(struct rounds *rounds, size_t needed)
{
	struct held_block *full = rounds->filling, *block = rounds->spare;
	if (block)
		rounds->spare = block->next_spare;
	if (!block || block->capacity < needed) {
		block = reallocate(block, 1, sizeof(*block) + MAX(needed, BLOCK_SIZE));
		block->capacity = MAX(needed, BLOCK_SIZE);
	}
	block->used = block->counted = block->record_count = 0;
	rounds->filling = block;
	rounds->blocks_in_use++;
	if (full)
		retire_if_empty(rounds, full);
}

static struct held_copy *copy_record(struct rounds *rounds, const struct record *record,
				     bool body_lasts)
{
	size_t size = round_up(sizeof(struct held_copy) + record->body.size, sizeof(uint64_t));
	if (!rounds->filling || size > rounds->filling->capacity - rounds->filling->counted)
		start_block(rounds, size);
	struct held_block *block = rounds->filling;
	struct held_copy *copy = (void *)(block->bytes + block->used);
	bool is_borrowed = body_lasts && record->body.size > sizeof(record->body.at);
	*copy = (struct held_copy){
		block,	     record->offset,	     record->body.size & INT32_MAX,
		is_borrowed, (uint16_t)record->type, record->misc
	};
	if (is_borrowed)
		memcpy(copy->body, &record->body.at, sizeof(record->body.at));
	else
		memcpy(copy->body, record->body.at, record->body.size);
	block->used += is_borrowed ? sizeof(*copy) + sizeof(record->body.at) : size;
	block->counted += size;
	block->record_count++;
	return copy;
}

static size_t end_of_run(const held_records *records, size_t at)
{
	if (at == records->count)
		return at;
	for (at++; at < records->count && records->items[at - 1].time <= records->items[at].time;)
		at++;
	return at;
}

/* Merges neighbouring ordered runs, and says whether that left only one. */
static bool merge_runs(const held_records *from, held_records *to)
{
	size_t merges = 0;
	for (to->count = 0; to->count < from->count; merges++) {
		size_t left = to->count, middle = end_of_run(from, left);
		size_t right = middle, end = end_of_run(from, middle);
		while (to->count < end) {
			bool take_left =
				right == end || (left < middle &&
						 from->items[left].time <= from->items[right].time);
			to->items[to->count++] = from->items[take_left ? left++ : right++];
		}
	}
	return merges <= 1;
}

/* Each CPU's records are in order already, so a few stable merges sort them all. */
static void sort_held(struct rounds *rounds)
{
	ARRAY_RESERVE(rounds->scratch, rounds->held.count);
	for (bool sorted = false; !sorted;) {
		sorted = merge_runs(&rounds->held, &rounds->scratch);
		held_records merged = rounds->scratch;
		rounds->scratch = rounds->held;
		rounds->held = merged;
	}
}

static void drop_taken(struct rounds *rounds)
{
	held_records *held = &rounds->held;
	if (!rounds->taken)
		return;
	held->count -= rounds->taken;
	memmove(held->items, held->items + rounds->taken, held->count * sizeof(*held->items));
	rounds->taken = rounds->released = 0;
}

/* Records with made-up times wait to the end, and must not keep the whole file resident. */
static void release_first(struct rounds *rounds, size_t count)
{
	const held_records *held = &rounds->held;
	rounds->released = count;
	rounds->lowest_offset = UINT64_MAX;
	for (size_t i = count; i < held->count && held->items[i].time < FIRST_MADE_UP_TIME; i++)
		rounds->lowest_offset = MIN(rounds->lowest_offset, held->items[i].copy->offset);
}

static void release_up_to(struct rounds *rounds, uint64_t time)
{
	drop_taken(rounds);
	if (!rounds->held.count)
		return;
	sort_held(rounds);
	size_t count = 0;
	while (count < rounds->held.count && rounds->held.items[count].time <= time)
		count++;
	release_first(rounds, count);
}

void rounds_add(struct rounds *rounds, const struct record *record, uint64_t time, bool body_lasts)
{
	drop_taken(rounds);
	struct held_record held = { time, copy_record(rounds, record, body_lasts) };
	ARRAY_PUSH(rounds->held, held);
	if (time < FIRST_MADE_UP_TIME) {
		rounds->highest_time = MAX(rounds->highest_time, time);
		rounds->lowest_offset = MIN(rounds->lowest_offset, record->offset);
	}
	if (rounds->blocks_in_use > LIMIT_UNORDERED_BYTES / BLOCK_SIZE) {
		sort_held(rounds);
		release_first(rounds, (rounds->held.count + 1) / 2);
	}
}

void rounds_end_round(struct rounds *rounds)
{
	if (rounds->highest_before_round)
		release_up_to(rounds, rounds->highest_before_round);
	rounds->highest_before_round = rounds->highest_time;
}

void rounds_end_input(struct rounds *rounds)
{
	release_up_to(rounds, UINT64_MAX);
}

bool rounds_take(struct rounds *rounds, struct record *record)
{
	if (rounds->taken == rounds->released)
		return false;
	if (rounds->taken + 2 * PREFETCH_DISTANCE < rounds->released) {
		const struct held_record *next = &rounds->held.items[rounds->taken];
		prefetch(next[2 * PREFETCH_DISTANCE].copy);
		prefetch_bytes(body_of(next[PREFETCH_DISTANCE].copy), USUAL_RECORD_SIZE);
	}
	const struct held_copy *copy = rounds->held.items[rounds->taken++].copy;
	*record = (struct record){
		copy->type, copy->misc, copy->offset, { body_of(copy), copy->size }
	};
	copy->block->record_count--;
	retire_if_empty(rounds, copy->block);
	return true;
}

void rounds_release(struct rounds *rounds)
{
	rounds->released = rounds->held.count;
	for (struct record record; rounds_take(rounds, &record);)
		continue;
	while (rounds->spare) {
		struct held_block *block = rounds->spare;
		rounds->spare = block->next_spare;
		free(block);
	}
	free(rounds->filling);
	free(rounds->held.items);
	free(rounds->scratch.items);
}
