/* Decides what each line of `perf script` text is, given the lines before it. */
#pragma once

#include "input/text/script_header.h"

enum line_kind {
	LINE_IGNORED,
	LINE_BLANK,
	LINE_HEADER,
	LINE_FRAME,
	LINE_SOURCE,
	LINE_MESSAGE, /* a complaint of perf's symbolizers */
	LINE_UNKNOWN,
};

struct script_line {
	enum line_kind kind;
	struct script_header header;
	struct script_frame frame; /* of LINE_SOURCE, only is_inlined */
	struct text source;
};

/* What the lines so far have shown of the fields that were printed. Start with it zeroed. */
struct script_layout {
	enum header_evidence evidence; /* the strongest */
	enum period_habit periods;
	bool has_stacks, has_tabs, has_sources;
	bool follows_frame, is_in_tracing_data;
};

void classify_script_line(struct script_layout *layout, struct text text, struct script_line *line);

/* Where a message of libbfd starts; under 2>&1 that may be inside another line. Or NULL. */
const char *find_bfd_message(struct text text);

/* Whether these whole lines are `perf script` text. */
bool recognise_script(struct text start);

/* What all of these lines show together, since a doubtful line may come before a clear one. */
enum period_habit survey_periods(struct text start);
