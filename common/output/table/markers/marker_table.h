/* What sp-markers prints. */
#pragma once

#include "output/table/markers/tally.h"
#include "output/table/table_format.h"

/* The last two are sp-aggregate's words for total and count. */
#define MARKER_ORDERS "total|key|count|self|mean|min|p50|p95|p99|max|queued|weight|samples"

struct marker_table_settings {
	int format;	/* an enum table_format */
	int order;	/* among MARKER_ORDERS */
	bool has_order; /* else markers go by total, and counters by key */
	uint64_t top;	/* or 0 */
	double frames;	/* or 0 */
};

/* Fails on settings that make no sense for the family. */
void marker_table_check(const struct marker_table_settings *settings, enum timed_family family);

void write_marker_table(const struct marker_tally *tally,
			const struct marker_table_settings *settings, struct output *output);
