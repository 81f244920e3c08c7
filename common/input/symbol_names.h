/* Symbols that another tool printed, which it may have left mangled. */
#pragma once

#include "base/buffer.h"
#include "stream/memo.h"

/* Empty when zeroed. */
struct symbol_names {
	struct memo demangled;
	struct buffer scratch;
};

/* The symbol demangled, or else itself. Each distinct one is worked on once. */
name_id readable_symbol(struct symbol_names *names, struct dictionary *dictionary, name_id symbol);

/* The same for one that is not yet interned; 0 when it is empty. */
name_id intern_readable_symbol(struct symbol_names *names, struct dictionary *dictionary,
			       struct text symbol);

void symbol_names_release(struct symbol_names *names);
