/*
 * Without stated capacities, a cluster is the CPUs whose clock changes together: the kernel writes
 * their events in one loop. Phones number their CPUs from the smallest up.
 */
#include "trace/cores.h"

enum { LONGEST_STEP_IN_RUN = 200000 }; /* ns */

void cores_describe(struct cores *cores, size_t cpu, uint64_t capacity)
{
	cores->is_stale |= capacity || cpu >= cores->list.count;
	cores->has_capacities |= capacity != 0;
	ARRAY_EXTEND(cores->list, cpu + 1);
	if (capacity)
		cores->list.items[cpu].capacity = capacity;
}

/* A run that an interrupt or a loss has split never makes a cluster smaller. */
static void end_run(struct cores *cores)
{
	struct core *list = cores->list.items;
	size_t cluster = cores->run.items[0] + 1;
	if (list[cluster - 1].cluster_plus_one)
		cluster = list[cluster - 1].cluster_plus_one;
	cores->has_shared_clock |= cores->run.count > 1;
	for (size_t i = 0; i < cores->run.count; i++) {
		struct core *core = &list[cores->run.items[i]];
		cores->is_stale |= core->cluster_plus_one != cluster && !cores->has_capacities;
		core->cluster_plus_one = cluster;
	}
	cores->run.count = 0;
}

static bool continues_run(const struct cores *cores, const struct trace_event *event)
{
	size_t last = cores->run.items[cores->run.count - 1];
	return event->cpu == cores->run_writer && (size_t)event->target > last &&
	       event->count == cores->list.items[last].khz &&
	       event->time - cores->run_time <= LONGEST_STEP_IN_RUN;
}

void cores_set_frequency(struct cores *cores, const struct trace_event *event)
{
	size_t cpu = (size_t)event->target;
	cores_describe(cores, cpu, 0);
	if (cores->run.count && !continues_run(cores, event))
		end_run(cores);
	cores->list.items[cpu].khz = (uint32_t)MIN(event->count, UINT32_MAX);
	ARRAY_PUSH(cores->run, cpu);
	cores->run_time = event->time;
	cores->run_writer = event->cpu;
}

static enum core_size size_among(uint64_t rank, uint64_t lowest, uint64_t highest)
{
	if (!rank || lowest == highest)
		return CORE_UNKNOWN;
	return rank == lowest ? CORE_LITTLE : rank == highest ? CORE_BIG : CORE_MID;
}

static uint64_t rank_of(const struct cores *cores, const struct core *core)
{
	if (cores->has_capacities)
		return core->capacity;
	return cores->has_shared_clock ? core->cluster_plus_one : 0;
}

static void find_sizes(struct cores *cores)
{
	uint64_t lowest = cores->has_capacities ? UINT64_MAX : 1, highest = 0;
	for (size_t i = 0; i < cores->list.count; i++) {
		uint64_t rank = rank_of(cores, &cores->list.items[i]);
		if (!rank && !cores->has_capacities)
			rank = i + 1; /* it may be a cluster that has not yet shown itself */
		lowest = rank ? MIN(lowest, rank) : lowest;
		highest = MAX(highest, rank);
	}
	for (struct core *core = cores->list.items; core < cores->list.items + cores->list.count;
	     core++)
		core->size = size_among(rank_of(cores, core), lowest, highest);
	cores->is_stale = false;
}

void cores_update(struct cores *cores, uint64_t time)
{
	if (cores->run.count && time - cores->run_time > LONGEST_STEP_IN_RUN)
		end_run(cores);
	if (cores->is_stale)
		find_sizes(cores);
}

void cores_release(struct cores *cores)
{
	free(cores->list.items);
	free(cores->run.items);
}
