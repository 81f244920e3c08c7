/* Moves samples between dictionaries, looking each distinct frame up once. Either may be reset. */
#pragma once

#include "stream/memo.h"
#include "stream/sample.h"

/* Set `to`, `from` and perhaps `appends` and `input`, and zero the rest. */
struct importer {
	struct dictionary *to;
	const struct dictionary *from;
	bool appends;		  /* contexts, as append_context() does */
	struct text input;	  /* if not empty, that of all appended contexts */
	struct reset_watch watch; /* of `to` */
	name_id input_name;
	struct memo names, frames, contexts;
	frame_list stack;
};

/* Rewrites the ids where they are. */
void importer_rewrite(struct importer *importer, context_id *context, frame_id *frames,
		      size_t depth);
/* Gives the sample a new stack, which lasts until the next call. */
void importer_move(struct importer *importer, struct sample *sample);
void importer_release(struct importer *importer);
