/* A timeline's lanes: for each thread, stacked bars that all span the same stretch of the axis. */
#pragma once

#include "output/svg/chart.h"

struct lanes;

/*
 * Sums up the log, whose subjects are names in `functions`. The busiest `own_lanes` threads get a
 * lane each, and the others share one.
 */
struct lanes *lanes_build(struct sample_log *log, const struct axis *axis,
			  const struct legend *legend, const struct string_table *functions,
			  uint64_t own_lanes);
void lanes_destroy(struct lanes *lanes);

size_t lanes_count(const struct lanes *lanes);
/* The units of the axis in a bar. */
uint64_t lanes_step(const struct lanes *lanes);
/* Returns its thread, or NULL for the shared lane. */
const struct logged_thread *add_lane_row(struct chart *chart, const struct lanes *lanes,
					 size_t index);
/* Explains a load above 100 %, if there is one. */
void add_load_note(struct buffer *out, const struct lanes *lanes);
