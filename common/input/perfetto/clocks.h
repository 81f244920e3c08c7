/* Converts between the clocks of a Perfetto trace, by the snapshots that it has given so far. */
#pragma once

#include "base/tuple_table.h"
#include "input/perfetto/wire.h"
#include "trace/clocks.h"

enum perfetto_clock_id {
	PERFETTO_REALTIME = 1,
	PERFETTO_MONOTONIC = 3,
	PERFETTO_MONOTONIC_RAW = 5,
	PERFETTO_BOOTTIME = 6,
};

/* Empty when zeroed. */
struct perfetto_clocks {
	struct tuple_table keys;
	ARRAY(struct perfetto_clock) clocks; /* by key */
	uint64_t primary;		     /* the id of the trace's own clock; 0 for BOOTTIME */
	/* The ids on which conversions ended. With more than one, times are not aligned. */
	uint64_t first_end, other_end;
	struct trace_clocks facts;
};

static inline bool perfetto_clock_is_private(uint64_t id)
{
	return id >= 64 && id <= 127;
}

static inline bool perfetto_clocks_is_primary(const struct perfetto_clocks *clocks, uint64_t id)
{
	return id == (clocks->primary ? clocks->primary : PERFETTO_BOOTTIME);
}

/* A snapshot of two clocks: this one showed `time` when BOOTTIME showed `boot_time`. */
void perfetto_clocks_relate(struct perfetto_clocks *clocks, uint64_t id, uint64_t time,
			    uint64_t boot_time);

/* `sequence` is the packet's, since some clocks are private to it. */
void perfetto_clocks_add_snapshot(struct perfetto_clocks *clocks,
				  const struct packet_source *source, uint64_t sequence,
				  struct text snapshot);

/*
 * A timestamp as ns of the trace's own clock, or of the nearest one that snapshots lead to. Call it
 * once for each, in file order, since some clocks count from their last timestamp. One that
 * does not fit gives more than INT64_MAX.
 */
uint64_t perfetto_clocks_convert(struct perfetto_clocks *clocks, uint64_t sequence, uint64_t id,
				 uint64_t timestamp);

/* Adds the facts to `into`, and warns if the times were not all on one clock. */
void perfetto_clocks_report(struct perfetto_clocks *clocks, const char *input,
			    struct trace_clocks *into);
void perfetto_clocks_release(struct perfetto_clocks *clocks);
