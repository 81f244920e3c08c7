/* Gives each piece of a path its kind, by a rule file; see sp-blame(1). */
#pragma once

#include "frames/path/chain.h"
#include "stream/view.h"

/* Reads the rules at `path`, or the built-in ones for NULL. The dictionary is the history's. */
struct kinds *kinds_create(struct dictionary *dictionary, const char *path);
/* Fails if a rule of the user's names a field that no path had, and frees it. */
void kinds_finish(struct kinds *kinds);

/* Kinds are numbered from 1. */
uint32_t kind_of_sample(struct kinds *kinds, struct sample sample);
/* Of a chain that has links. `*decider` is the index of the link that gave it. */
uint32_t kind_of_chain(struct kinds *kinds, const struct chain *chain, size_t *decider);
struct text kind_name(const struct kinds *kinds, uint32_t kind);
