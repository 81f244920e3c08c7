#include "input/perf/code/address_space.h"

#include <string.h>

#include "base/diagnostics.h"

static void resize(struct address_space *space, size_t count)
{
	struct map_totals *totals = space->totals;
	totals->map_count = totals->map_count - space->maps.count + count;
	if (count > LIMIT_MAPS || totals->map_count > LIMIT_MAPS_IN_ALL)
		fail("the recording is past the limit of %d maps in a process, or %d in all; "
		     "record fewer processes",
		     LIMIT_MAPS, LIMIT_MAPS_IN_ALL);
	ARRAY_RESERVE(space->maps, count);
	space->maps.count = count;
	space->stamp = ++totals->last_stamp;
}

static struct map part_of(const struct map *map, uint64_t start, uint64_t end)
{
	return (struct map){ .start = start,
			     .end = end,
			     .offset = map->offset + (start - map->start),
			     .file = map->file,
			     .inherited_from = map->inherited_from };
}

struct address_space *address_space_create(struct map_totals *totals)
{
	struct address_space *space = NEW(struct address_space);
	space->totals = totals;
	space->stamp = ++totals->last_stamp;
	return address_space_share(space);
}

struct address_space *address_space_copy(const struct address_space *space, int32_t its_pid)
{
	struct address_space *copy = address_space_create(space->totals);
	resize(copy, space->maps.count);
	for (size_t i = 0; i < space->maps.count; i++) {
		const struct map *map = &space->maps.items[i];
		copy->maps.items[i] = part_of(map, map->start, map->end);
		if (!map->inherited_from)
			copy->maps.items[i].inherited_from = its_pid;
	}
	return copy;
}

struct address_space *address_space_share(struct address_space *space)
{
	space->users++;
	return space;
}

void address_space_leave(struct address_space *space)
{
	if (!space || --space->users)
		return;
	space->totals->map_count -= space->maps.count;
	free(space->maps.items);
	free(space);
}

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0, high = space->maps.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (space->maps.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void address_space_map(struct address_space *space, uint64_t start, uint64_t size, uint64_t offset,
		       uint32_t file)
{
	uint64_t end = start + MIN(size, UINT64_MAX - start);
	if (start == end)
		return;
	const struct map *old = space->maps.items;
	size_t first = first_ending_after(space, start), after = first;
	while (after < space->maps.count && old[after].start < end)
		after++;

	struct map pieces[3];
	size_t count = 0;
	if (first < after && old[first].start < start)
		pieces[count++] = part_of(&old[first], old[first].start, start);
	pieces[count++] =
		(struct map){ .start = start, .end = end, .offset = offset, .file = file };
	if (first < after && old[after - 1].end > end)
		pieces[count++] = part_of(&old[after - 1], end, old[after - 1].end);

	size_t following = space->maps.count - after;
	resize(space, first + count + following);
	struct map *maps = space->maps.items;
	memmove(maps + first + count, maps + after, following * sizeof(*maps));
	memcpy(maps + first, pieces, count * sizeof(*maps));
}

struct map *address_space_find(const struct address_space *space, uint64_t address)
{
	size_t index = first_ending_after(space, address);
	if (index == space->maps.count || space->maps.items[index].start > address)
		return NULL;
	return &space->maps.items[index];
}
