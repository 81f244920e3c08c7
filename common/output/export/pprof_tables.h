/* The strings, mappings, functions and locations of a pprof profile. Set `variant_key` and zero the
 * rest. */
#pragma once

#include "output/export/pprof_mappings.h"
#include "output/table/stack_sums.h"
#include "stream/item.h"
#include "stream/memo.h"
#include "stream/view.h"
#include "symbols/binary_record.h"

struct pprof_tables {
	struct string_table strings;
	struct tuple_table mappings, functions, lines, locations;
	key_id variant_key;
	struct tuple_table files;	    /* of the current segment: a path and a variant */
	ARRAY(struct pprof_mapping) builds; /* by file */
	struct memo frame_lines;
	struct buffer scratch;
};

/* An index into the profile's string table. */
uint32_t pprof_string(struct pprof_tables *tables, struct text text);

/* Call it for every record but samples: build ids come from `binary:`, and last for a segment. */
void pprof_note_record(struct pprof_tables *tables, const struct stream_view *view,
		       const struct stream_item *item);

/* Appends location ids, leaf first. Inlined frames share the location of their real function. */
void pprof_add_locations(struct pprof_tables *tables, const struct dictionary *dictionary,
			 const struct sample *sample, word_list *ids);

/* Call it after the last pprof_string(). */
void pprof_write_tables(struct pprof_tables *tables, struct gzip_writer *file);
void pprof_tables_release(struct pprof_tables *tables);
