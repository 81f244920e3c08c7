/* Whose time a sample is, and what they were doing. Parties survive resets of the dictionary. */
#pragma once

#include "stream/view.h"

/* Time in an unknown state is IS_IN_MARKER, or else IS_UNSEEN. */
enum activity { IS_RUNNING, IS_READY, IS_BLOCKED, IS_IN_MARKER, IS_ASLEEP, IS_UNSEEN };

struct party {
	uint32_t thread, via, event; /* in `texts`; with blame, the thread is the culprit */
	uint32_t activity;
};

/* Set `view`, and zero the rest. */
struct parties {
	const struct stream_view *view;
	struct tuple_table table;
	struct string_table texts;
	bool has_blame, has_several_threads; /* in one segment */

	struct memo by_context, by_name;
	uint64_t segment; /* whose first thread this is */
	int64_t first_tid;
	uint32_t first_thread;
};

enum { NO_PARTY = UINT32_MAX };

/* NO_PARTY when the sample's weight is not time. */
uint32_t party_of_sample(struct parties *parties, const struct sample *sample);
void parties_release(struct parties *parties);

static inline const struct party *party_at(const struct parties *parties, uint32_t party)
{
	return (const struct party *)parties->table.keys + party;
}

static inline struct text party_text(const struct parties *parties, uint32_t text)
{
	return string_table_text(&parties->texts, text);
}
