/* Each CPU's clock, and its size among the machine's CPUs. */
#pragma once

#include "trace/event.h"

enum core_size { CORE_UNKNOWN, CORE_LITTLE, CORE_MID, CORE_BIG };
#define CORE_SIZE_NAMES "unknown little mid big"

struct core {
	uint32_t khz; /* or 0 */
	enum core_size size;
	uint64_t capacity;	 /* as the trace states it, or 0 */
	size_t cluster_plus_one; /* the lowest CPU that shares its clock */
};

/* Empty when zeroed. */
struct cores {
	ARRAY(struct core) list; /* by CPU */
	bool has_capacities, has_shared_clock, is_stale;

	/* The run of frequency events that is going on, which is one cluster's. */
	ARRAY(size_t) run;
	uint64_t run_time;
	int64_t run_writer;
};

/* `cpu` is below LIMIT_CPUS. A `capacity` of 0 only says that the CPU exists. */
void cores_describe(struct cores *cores, size_t cpu, uint64_t capacity);
/* Takes a TRACE_FREQUENCY whose CPU is below LIMIT_CPUS. */
void cores_set_frequency(struct cores *cores, const struct trace_event *event);

void cores_update(struct cores *cores, uint64_t time);

/* What is known of the CPU at this time. */
static inline const struct core *cores_at(struct cores *cores, int64_t cpu, uint64_t time)
{
	static const struct core unknown;
	if (cores->run.count || cores->is_stale)
		cores_update(cores, time);
	return (uint64_t)cpu < cores->list.count ? &cores->list.items[cpu] : &unknown;
}

void cores_release(struct cores *cores);
