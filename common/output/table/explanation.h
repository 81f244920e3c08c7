/* sp-classify --explain: what each rule decided, and what no rule did. */
#pragma once

#include "match/rules.h"
#include "os/output.h"

struct explanation *explanation_create(struct stream_view *view, const struct rules *rules);

/* `outcome` is the deciding rule's index, or one of match/classifier.h's other outcomes. */
void explanation_add(struct explanation *explanation, const struct sample *sample, int outcome);

/* Writes the report, and frees it. */
void explanation_finish(struct explanation *explanation, struct text default_class,
			struct output *output);
