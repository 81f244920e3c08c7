/* What sp-export's Chrome trace JSON and the reader of that format agree on. */
#pragma once

/* The process of what has none: above every id that Linux gives out. */
enum { EXPORTED_NO_PID = 4999999 };

/* The categories of the events that come from a trace. sp-export(1) has their arguments. */
#define CATEGORY_PREFIX "samplepipe."
#define CATEGORY_MARKER "samplepipe.marker" /* also of counters */
#define CATEGORY_STATE "samplepipe.state"
#define CATEGORY_JOB "samplepipe.job"
/* Titles, stacks, labels and frames beside them, which are only for the eye. */
#define CATEGORY_PICTURE "samplepipe.picture"

/* The metadata event whose time and duration are the span. */
#define SPAN_METADATA "samplepipe_span"
