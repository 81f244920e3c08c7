/* One function's listing, as rows that any format can print. Their hits add up to its total. */
#pragma once

#include "output/listing/hits.h"

enum listing_row_kind {
	ROW_CODE,    /* an instruction or a source line */
	ROW_NO_CODE, /* hits for which there is none; `text` says why */
	ROW_GAP,     /* `skipped` rows were folded here, or 0 when the code itself has a gap */
	ROW_FILE,    /* `text` names the source file of the rows that follow */
};

struct listing_row {
	enum listing_row_kind kind;
	struct tally tally;
	uint64_t address; /* 0 when there is none */
	struct text encoding, text;
	struct text source;  /* "driver.cc:24", or empty */
	struct text inlined; /* the inlined function that it belongs to, or empty */
	unsigned line;	     /* of a source line */
	bool is_target;	     /* of a jump within the function */
	size_t skipped;
};

/* Empty when zeroed. */
struct listing_rows {
	ARRAY(struct listing_row) rows;
	struct arena texts;
};

/* A row with every text empty. */
struct listing_row blank_row(enum listing_row_kind kind);
/* Takes the buffer's text, and empties the buffer. */
struct text rows_keep(struct listing_rows *rows, struct buffer *text);
void rows_release(struct listing_rows *rows);

void rows_add_instructions(struct listing_rows *rows, const struct hit_table *table,
			   const struct function_hits *group);
/* Keeps the rows of code within `context` of one with hits, and puts gaps for the rest. */
void rows_fold(struct listing_rows *rows, uint64_t context);
