/* Moves samples between dictionaries, looking each distinct frame up once. Either may be reset. */
#pragma once

#include "stream/memo.h"
#include "stream/sample.h"

/* Set `to`, `from` and perhaps `appends`, and zero the rest. */
struct importer {
	struct dictionary *to;
	const struct dictionary *from;
	bool appends;		  /* contexts, as append_context() does */
	struct reset_watch watch; /* of `to` */
	struct memo names, frames, contexts;
	frame_list stack;
};

/* Rewrites the ids where they are. */
void importer_rewrite(struct importer *importer, context_id *context, frame_id *frames,
		      size_t depth);
/* Gives the sample a new stack, which lasts until the next call. */
void importer_move(struct importer *importer, struct sample *sample);
void importer_release(struct importer *importer);
