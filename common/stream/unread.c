#include "stream/unread.h"

#include "os/file.h"
#include "stream/fields.h"

/* The number's bits; see samplepipe-stream(5). */
enum {
	TRACE_USE_BITS = 3,
	READS_ONLY_LEAVES = 4,
	ONLY_SUMS = 8,
	READS_NO_STACKS = 16,
	KNOWN_BITS = 31
};

/* With ONLY_SUMS. */
#define SUMMED_FIELDS                                                                          \
	(1ULL << KEY_CULPRIT | 1ULL << KEY_CULPRIT_TID | 1ULL << KEY_VIA | 1ULL << KEY_SCHED | \
	 1ULL << KEY_KIND)

bool stage_may_ask_reader(const struct stage *last)
{
	return !last->writes_report && !last->settings.text && !last->output->compressor &&
	       file_status_of(last->output->fd).kind == FILE_IS_PIPE;
}

static uint8_t next_unread_parts(const struct stage *stage)
{
	while (stage->next && stage->next->type->is_plumbing)
		stage = stage->next;
	if (stage->next)
		return stage_unread_parts(stage->next);
	uint8_t parts = stage_may_ask_reader(stage) ? pipe_announced_number(stage->output->fd) : 0;
	/* A later release may mean more by it. */
	return parts & ~KNOWN_BITS ? 0 : parts;
}

uint8_t stage_unread_parts(const struct stage *stage)
{
	if (stage->reads_only_times) {
		uint8_t parts = next_unread_parts(stage);
		return (uint8_t)((parts & READS_ONLY_LEAVES) |
				 (reads_few_fields(parts & TRACE_USE_BITS) ? USES_ONLY_STACKS : 0));
	}
	const struct stream_view *view = stage->view;
	unsigned parts = stage->trace_use | (view->reads_only_leaves ? READS_ONLY_LEAVES : 0);
	if (view->only_sums && !(view->fields_read & ~SUMMED_FIELDS))
		parts |= ONLY_SUMS | (view->reads_no_stacks ? READS_NO_STACKS : 0);
	return (uint8_t)parts;
}

bool stage_feeds_only_leaves(const struct stage *source)
{
	return next_unread_parts(source) & READS_ONLY_LEAVES;
}

enum trace_use stage_next_trace_use(const struct stage *source)
{
	return (enum trace_use)(next_unread_parts(source) & TRACE_USE_BITS);
}

struct sample_needs stage_next_needs(const struct stage *stage)
{
	const struct stream_view *view = stage->next->view;
	if (view->reads_only_leaves)
		return (struct sample_needs){ !view->reads_no_stacks, view->fields_read,
					      view->only_sums };
	uint8_t parts = next_unread_parts(stage);
	if (parts & ONLY_SUMS)
		return (struct sample_needs){ !(parts & READS_NO_STACKS), SUMMED_FIELDS, true };
	return (struct sample_needs){ SIZE_MAX, UINT64_MAX, false };
}
