/* Sums samples into rows, one for each combination of the keys' values. */
#pragma once

#include "base/limits.h"
#include "frames/count.h"
#include "match/key.h"

struct grouping_settings {
	struct arguments by, where;
	const char *within, *columns;
	bool shortens, inclusive;
	bool lists_included; /* see grouping.included */
	bool ends_in_frame;  /* add the key `symbol`, unless the last is a field of the leaf */
	int weighs_samples;  /* each sample weighs 1 */
};

/* --by, --where, --within, --short and --weight, for sp-aggregate and sp-diff. */
extern const struct option_spec grouping_options[];

struct sums {
	uint64_t samples, weight;
};

/* No sum exceeds its event's, which is checked. */
static inline void add_sums(struct sums *sums, struct sums more)
{
	sums->samples += more.samples;
	sums->weight += more.weight;
}

/* A row's values start with the event's, which is keys[0]. */
enum { EVENT_KEY = 0, MAX_KEYS = LIMIT_KEYS + 1 };

struct row {
	struct sums own;
	uint128 squares; /* the variance of its weight, from sampling */
};

struct inclusive_row {
	struct sums sums;
	uint64_t last_counted; /* the serial number of a sample */
};

struct event_sums {
	struct sums all, shown;	      /* the whole input, and what --where kept */
	struct sums off_cpu, unknown; /* by state */
	bool has_on_cpu, has_off_cpu, has_intervals;
};

/* What some segments cover together. */
struct extent {
	uint64_t segments, duration, omitted, whole_slices;
	bool lacks_span, has_partial_slices;
	struct frame_count frames;
};

struct grouping {
	struct grouping_settings settings;
	const struct stream_view *view;
	key_list keys;
	size_t within_key, columns_key, last_key, input_key, time_key; /* indices into keys, or 0 */
	bool has_event_columns; /* --columns event, when columns_key is EVENT_KEY */
	struct tuple_table row_values;
	ARRAY(struct row) rows;
	ARRAY(struct inclusive_row) inclusive; /* by row, when asked for */
	ARRAY(struct event_sums) events;       /* by the event's value */
	ARRAY(uint32_t)
	included; /* the rows that the last sample counts in inclusively, if asked for */
	struct frame_counter frames;
	struct extent extent;
	ARRAY(struct extent) input_extents; /* by the value of input_key */

	value_id input; /* of the current segment */
	ARRAY(struct pattern *) conditions;
	struct tuple_table
		scopes; /* (event, value of --within, input), where ANY_VALUE sums a key */
	ARRAY(uint64_t) scope_weights;
	struct tuple_table prefixes; /* a row's values but the last key's */
	struct memo rows_by_id;
	key_id frame_label;
	uint64_t serial;
};

enum { NO_ROW = UINT32_MAX };

struct grouping *grouping_create(struct stream_view *view,
				 const struct grouping_settings *settings);
void grouping_destroy(struct grouping *grouping);
bool grouping_reads_only_leaves(const struct grouping *grouping);
/* Whether any key looks at the stack. */
bool grouping_reads_leaves(const struct grouping *grouping);
/* False when the pieces of one sample are sure to be in one row. */
bool grouping_may_divide_time(const struct grouping *grouping);

/* Returns the sample's row, or NO_ROW when --where leaves it out. */
uint32_t grouping_add(struct grouping *grouping, const struct sample *sample);
/* Takes the other items, for the extents. */
void grouping_note(struct grouping *grouping, const struct stream_item *item);
/* Zeroes all sums and extents, and keeps the rows. `used` lists each row that has a sum. */
void grouping_restart(struct grouping *grouping, const uint32_t *used, size_t count);
/* At the end of the input: checks the keys and patterns, and adds rows for unused classes. */
void grouping_finish(struct grouping *grouping);

static inline uint64_t grouping_weight_of(const struct grouping *grouping,
					  const struct sample *sample)
{
	return grouping->settings.weighs_samples ? sample->count : sample->weight;
}

/* What the sample adds to the variance of a sum. */
static inline uint128 grouping_variance_of(const struct grouping *grouping,
					   const struct sample *sample)
{
	return grouping->settings.weighs_samples ? sample->count : sample_weight_squares(sample);
}

static inline bool grouping_has_columns(const struct grouping *grouping)
{
	return grouping->columns_key || grouping->has_event_columns;
}

/* One for each key. */
static inline const value_id *row_values(const struct grouping *grouping, uint32_t row)
{
	return (const value_id *)grouping->row_values.keys + row * grouping->keys.count;
}

static inline struct text row_text(const struct grouping *grouping, uint32_t row, size_t key)
{
	return key_value_text(grouping->keys.items[key], row_values(grouping, row)[key]);
}

/* The weight of which the row's is a share. */
uint64_t row_whole(struct grouping *grouping, uint32_t row);
/* The part of that, or of all its event, that is in the row's input. `input` must be a key. */
uint64_t row_whole_in_input(struct grouping *grouping, uint32_t row, bool ignores_within);
/* Of the row's input where that is a key, and otherwise of all. */
const struct extent *row_extent(const struct grouping *grouping, uint32_t row);
/* The row that differs from this one only in one key's value. It is added when there is none. */
uint32_t row_with_value(struct grouping *grouping, uint32_t row, size_t key, value_id value);

/* Whether the event's weights are nanoseconds. */
bool grouping_event_is_time(const struct grouping *grouping, value_id event);
