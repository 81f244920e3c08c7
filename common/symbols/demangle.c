#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"

struct demangling {
	struct buffer *out;
	size_t start;
	jmp_buf too_long;
};

typedef int demangler(const char *, int, demangle_callbackref, void *);

static void add_piece(const char *piece, size_t size, void *context)
{
	struct demangling *demangling = context;
	if (demangling->out->size - demangling->start > LIMIT_DEMANGLED_BYTES)
		longjmp(demangling->too_long, 1);
	buffer_add(demangling->out, (struct text){ piece, size });
}

static bool try_demangler(struct buffer *out, const char *name, demangler *demangle, int options)
{
	struct demangling demangling = { .out = out, .start = out->size };
	if (!setjmp(demangling.too_long))
		if (demangle(name, DMGL_PARAMS | DMGL_ANSI | options, add_piece, &demangling))
			return true;
	out->size = demangling.start;
	return false;
}

/* Rust goes first, because its older names are valid C++ names too. */
static bool try_demangle(struct buffer *out, const char *name)
{
	return try_demangler(out, name, rust_demangle_callback, 0) ||
	       try_demangler(out, name, cplus_demangle_v3_callback, DMGL_NO_RECURSE_LIMIT);
}

/* For suffixes that libiberty refuses: "@VERSION", LLVM's "$HASH", and some ".clones". */
static bool try_without_suffix(struct buffer *out, const char *name, char separator)
{
	const char *suffix = separator == '$' ? strrchr(name, '$') : strchr(name, separator);
	if (!suffix)
		return false;
	char *stem = text_copy(text_between(name, suffix));
	bool demangled = try_demangle(out, stem);
	free(stem);
	if (demangled && separator != '$')
		buffer_printf(out, separator == '.' ? " [clone %s]" : "%s", suffix);
	return demangled;
}

void add_demangled(struct buffer *out, const char *name)
{
	struct text rest = text_of(name);
	if (text_take_prefix(&rest, "__dl_"))
		buffer_add(out, TEXT("[linker]"));
	bool is_mangled = (text_starts_with(rest, "_Z") || text_starts_with(rest, "_R")) &&
			  rest.size <= LIMIT_MANGLED_BYTES;
	if (is_mangled &&
	    (try_demangle(out, rest.at) || try_without_suffix(out, rest.at, '@') ||
	     try_without_suffix(out, rest.at, '.') || try_without_suffix(out, rest.at, '$')))
		return;
	buffer_add(out, rest);
}

void add_placeholder_name(struct buffer *out, struct text path, uint64_t address)
{
	char digits[NUMBER_MAX_SIZE];
	buffer_add_byte(out, '*');
	buffer_add(out, text_base_name(path));
	buffer_add(out, TEXT("[+"));
	buffer_add(out, text_between(digits, put_hex(digits, address)));
	buffer_add_byte(out, ']');
}

bool is_placeholder_name(struct text symbol)
{
	if (text_starts_with(symbol, "*"))
		return text_ends_with(symbol, "]") && text_find(symbol, "[+");
	return text_is(symbol, "[unknown]") || text_is(symbol, "unknown") || text_is(symbol, "-");
}

void add_entry_name(struct buffer *out, struct text path, uint64_t start)
{
	buffer_printf(out, "%.*s[fn+%" PRIx64 "]", TEXT_ARG(text_base_name(path)), start);
}

bool is_stand_in_name(struct text symbol)
{
	return is_placeholder_name(symbol) ||
	       (text_ends_with(symbol, "]") && text_find(symbol, "[fn+"));
}

bool is_of_distribution(struct text path)
{
	return text_starts_with(path, "/lib/") || text_starts_with(path, "/lib64/") ||
	       (text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/"));
}
