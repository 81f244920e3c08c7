#include "input/join/evidence.h"

enum { MAX_EDGES = 1 << 21, MAX_SIGHTINGS = 1 << 16, EDGES_LOOKED_AT = 16 };

static edge_list *edges_of(struct evidence *evidence, uint32_t thread)
{
	ARRAY_EXTEND(evidence->threads, (size_t)thread + 1);
	return &evidence->threads.items[thread];
}

void evidence_add_stretch(struct evidence *evidence, uint32_t thread, uint64_t begin, uint64_t end,
			  enum presence presence)
{
	if (end >= LATEST_ALIGNED_TIME || begin >= end || evidence->edge_count >= MAX_EDGES)
		return;
	edge_list *edges = edges_of(evidence, thread);
	int64_t known_until = edges->count ? edges->items[edges->count - 1].time : -1;
	if (known_until > (int64_t)begin)
		return;
	if (!evidence->edge_count || (int64_t)begin < evidence->first_edge)
		evidence->first_edge = (int64_t)begin;
	evidence->last_edge = MAX(evidence->last_edge, (int64_t)end);

	evidence->edge_count -= edges->count;
	edges->count -= known_until == (int64_t)begin;
	if (!edges->count || edges->items[edges->count - 1].presence != presence)
		ARRAY_PUSH(*edges, (struct edge){ (int64_t)begin, presence });
	ARRAY_PUSH(*edges, (struct edge){ (int64_t)end, PRESENCE_UNKNOWN });
	evidence->edge_count += edges->count;
}

void evidence_add_wait(struct evidence *evidence, uint32_t thread, uint64_t begin, uint64_t end)
{
	const edge_list *edges = edges_of(evidence, thread);
	if (edges->count)
		evidence_add_stretch(evidence, thread,
				     (uint64_t)edges->items[edges->count - 1].time, begin,
				     PRESENCE_RUNNING);
	evidence_add_stretch(evidence, thread, begin, end, PRESENCE_AWAY);
}

void evidence_add_sighting(struct evidence *evidence, uint32_t thread, uint64_t time,
			   bool is_leaving)
{
	if (time >= LATEST_ALIGNED_TIME)
		return;
	if (!evidence->offered) {
		evidence->stride = 1;
		evidence->first_sighting = (int64_t)time;
	}
	evidence->first_sighting = MIN(evidence->first_sighting, (int64_t)time);
	evidence->last_sighting = MAX(evidence->last_sighting, (int64_t)time);
	if (evidence->offered++ % evidence->stride)
		return;
	if (evidence->sightings.count == MAX_SIGHTINGS) {
		evidence->sightings.count /= 2;
		evidence->stride *= 2;
		for (size_t i = 0; i < evidence->sightings.count; i++)
			evidence->sightings.items[i] = evidence->sightings.items[2 * i];
	}
	ARRAY_PUSH(evidence->sightings, (struct sighting){ (int64_t)time, thread, is_leaving });
}

static size_t first_edge_after(const edge_list *edges, int64_t time)
{
	size_t low = 0, high = edges->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (edges->items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static enum presence best_presence(const struct evidence *evidence, uint32_t thread, int64_t begin,
				   int64_t end, bool needs_switch)
{
	if (thread >= evidence->threads.count || end < evidence->first_edge ||
	    begin > evidence->last_edge)
		return PRESENCE_UNKNOWN;
	const edge_list *edges = &evidence->threads.items[thread];
	size_t first = first_edge_after(edges, begin);
	enum presence now = first ? edges->items[first - 1].presence : PRESENCE_UNKNOWN;
	bool has_unknown = false;
	for (size_t i = first; i < first + EDGES_LOOKED_AT; i++) {
		bool changes = i < edges->count && edges->items[i].time <= end;
		if (now == PRESENCE_RUNNING && (changes || !needs_switch))
			return PRESENCE_RUNNING;
		has_unknown |= now == PRESENCE_UNKNOWN;
		if (!changes)
			return has_unknown ? PRESENCE_UNKNOWN : PRESENCE_AWAY;
		now = edges->items[i].presence;
	}
	return PRESENCE_RUNNING;
}

enum presence evidence_presence(const struct evidence *evidence, uint32_t thread, int64_t begin,
				int64_t end)
{
	return best_presence(evidence, thread, begin, end, false);
}

enum presence evidence_leaving(const struct evidence *evidence, uint32_t thread, int64_t begin,
			       int64_t end)
{
	return best_presence(evidence, thread, begin, end, true);
}

void evidence_release(struct evidence *evidence)
{
	for (size_t i = 0; i < evidence->threads.count; i++)
		free(evidence->threads.items[i].items);
	free(evidence->threads.items);
	free(evidence->sightings.items);
	*evidence = (struct evidence){ 0 };
}
