#include "stream/short_name.h"

#include "base/memory.h"

static bool is_word_byte(char byte)
{
	return text_identifier_size((struct text){ &byte, 1 }) || (byte >= '0' && byte <= '9');
}

/* The size of the bracketed group that starts the text, or 0 when it is never closed. */
static size_t group_size(struct text text, char open, char close)
{
	size_t depth = 0;
	for (size_t i = 0; i < text.size; i++) {
		depth += text.at[i] == open;
		if (text.at[i] == close && !--depth)
			return i + 1;
	}
	return 0;
}

/* The size of a leading "operator()", "operator<<" or the like, whose brackets open nothing. */
static size_t operator_size(struct text text)
{
	static const char *const signs[] = { "()", "<=>", "<<=", ">>=", "->*", "<<",
					     ">>", "<=",  ">=",	 "->",	"<",   ">" };
	if (!text_take_prefix(&text, "operator"))
		return 0;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (text_starts_with(text, signs[i]))
			return strlen("operator") + strlen(signs[i]);
	return 0;
}

/* How much of the text to copy as one piece. `previous` is the byte before it, or NUL. */
static size_t atom_size(struct text text, char previous)
{
	if (text_starts_with(text, "(anonymous namespace)"))
		return strlen("(anonymous namespace)");
	return is_word_byte(previous) ? 0 : operator_size(text);
}

static struct text skip_qualifiers(struct text text)
{
	static const char *const qualifiers[] = { " const",    " volatile", " restrict",
						  " noexcept", " &&",	    " &" };
	for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
		struct text rest = text;
		if (text_take_prefix(&rest, qualifiers[i]) &&
		    !(rest.size && is_word_byte(rest.at[0])))
			text = rest;
	}
	return text;
}

/* Removes a JVM type: "I", "[[J" or "Ljava/lang/String;". Folded stacks have ':' for ';'. */
static bool take_java_type(struct text *text)
{
	while (text_take_prefix(text, "["))
		continue;
	if (!text->size || !text->at[0] || !strchr("BCDFIJSZVL", text->at[0]))
		return false;
	size_t last = 0;
	while (text->at[0] == 'L' && text->at[last] != ';' && text->at[last] != ':')
		if (++last == text->size || text->at[last] == '(')
			return false;
	*text = text_after(*text, last + 1);
	return true;
}

/* What follows a parameter list, without the "V" of "load(I)V" or the qualifiers of C++. */
static struct text after_signature(struct text parameters, struct text rest)
{
	struct text after = rest;
	while (take_java_type(&parameters))
		continue;
	bool is_descriptor = text_is(parameters, ")") && take_java_type(&after) &&
			     (!after.size || !is_word_byte(after.at[0]) || after.at[0] == '_');
	return is_descriptor ? after : skip_qualifiers(rest);
}

/* Removes one suffix of a clone, if the text starts with one. */
static bool take_clone_suffix(struct text *text)
{
	struct text kind = text_take_until(text, '.');
	struct text rest = *text;
	struct text number = text_take_until(&rest, '.');
	bool is_numbered = number.size && number.at[0] >= '0' && number.at[0] <= '9';
	if (is_numbered)
		*text = rest;
	return text_is_among(kind, "cold cfi cfi_jt localalias") ||
	       (is_numbered &&
		text_is_among(kind, "part isra constprop lto_priv llvm __uniq clone specialized"));
}

/* For a name that was not demangled: "inflate.part.0.cold", but not Java's "Point.clone". */
static struct text without_plain_clone_suffix(struct text name)
{
	struct text rest = name;
	struct text stem = text_take_until(&rest, '.');
	if (!stem.size || text_identifier_size(stem) != stem.size)
		return name;
	while (rest.size)
		if (!take_clone_suffix(&rest))
			return name;
	return stem;
}

void add_short_name(struct buffer *out, struct text name)
{
	size_t angles = 0;
	char previous = '\0';
	bool closes = true; /* once false, no parenthesis is searched for its partner again */
	for (name = without_plain_clone_suffix(name); name.size;) {
		if (!angles &&
		    (text_starts_with(name, " [clone ") || text_starts_with(name, " (.")))
			return;
		size_t size = atom_size(name, previous);
		if (!size && name.at[0] == '(' && closes) {
			size = group_size(name, '(', ')');
			closes = size != 0;
			/* Not in "pkg.(*Type).Method", "decltype (x) f" or "(garbage collector)".
			 */
			if (size && !angles && previous && previous != '.' && previous != ' ') {
				name = after_signature((struct text){ name.at + 1, size - 1 },
						       text_after(name, size));
				continue;
			}
		}
		if (!size) {
			size = 1;
			angles += name.at[0] == '<';
			angles -= name.at[0] == '>' && angles && previous != '-';
		}
		buffer_add(out, (struct text){ name.at, size });
		previous = name.at[size - 1];
		name = text_after(name, size);
	}
}

static bool is_one_of(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

struct text short_marker_name(struct text name)
{
	for (;;) {
		size_t digits = name.size;
		while (digits && is_one_of(name.at[digits - 1], "0123456789.,-"))
			digits--;
		size_t stem = digits;
		while (stem && is_one_of(name.at[stem - 1], " #:=-"))
			stem--;
		if (!stem || stem == digits || !is_one_of(name.at[name.size - 1], "0123456789"))
			return name;
		name.size = stem;
	}
}

bool is_name_of_process(struct text known, struct text full)
{
	enum { KERNEL_NAME_SIZE = 15 };
	if (known.size != KERNEL_NAME_SIZE || full.size <= known.size)
		return text_equal(known, full);
	return text_equal(known, (struct text){ full.at, known.size }) ||
	       text_equal(known, text_after(full, full.size - known.size));
}
