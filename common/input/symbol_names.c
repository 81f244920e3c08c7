#include "input/symbol_names.h"

#include "symbols/demangle.h"

/* DTrace writes "module`symbol", and macOS adds an underscore. */
static name_id demangle(struct buffer *out, struct dictionary *dictionary, name_id symbol)
{
	struct text name = name_text(dictionary, symbol);
	const char *mark = text_find(name, "`_");
	struct text module = text_between(name.at, mark ? mark + 1 : name.at);
	name = text_after(name, module.size);
	if (text_starts_with(name, "__Z") || text_starts_with(name, "__R"))
		name = text_after(name, 1);
	if (!text_starts_with(name, "_Z") && !text_starts_with(name, "_R") &&
	    !text_starts_with(name, "__dl__Z"))
		return symbol;
	out->size = 0;
	buffer_add(out, module);
	add_demangled(out, name.at);
	if (text_equal(text_after(buffer_text(out), module.size), name))
		return symbol;
	return intern_foreign_name(dictionary, buffer_text(out));
}

name_id readable_symbol(struct symbol_names *names, struct dictionary *dictionary, name_id symbol)
{
	uint32_t *known = memo_at(&names->demangled, dictionary, symbol);
	if (!*known)
		*known = demangle(&names->scratch, dictionary, symbol) + 1;
	return *known - 1;
}

name_id intern_readable_symbol(struct symbol_names *names, struct dictionary *dictionary,
			       struct text symbol)
{
	if (!symbol.size)
		return 0;
	return readable_symbol(names, dictionary, intern_foreign_name(dictionary, symbol));
}

void symbol_names_release(struct symbol_names *names)
{
	memo_release(&names->demangled);
	buffer_release(&names->scratch);
}
