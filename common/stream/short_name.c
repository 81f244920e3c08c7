#include "stream/short_name.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/string_table.h"
#include "base/utf8.h"

#define ELLIPSIS "…"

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

bool is_kernel_form(struct text name, struct text whole)
{
	return name.size == KERNEL_NAME_SIZE && whole.size > name.size &&
	       (text_equal(name, (struct text){ whole.at, name.size }) ||
		text_equal(name, text_after(whole, whole.size - name.size)));
}

/* Past the '>' that closes the '<' at `open`, or 0. */
static size_t arguments_end(struct text name, size_t open)
{
	size_t depth = 0;
	for (size_t i = open; i < name.size; i++) {
		depth += name.at[i] == '<';
		if (name.at[i] == '>' && name.at[i - 1] != '-' && !--depth)
			return i + 1;
	}
	return 0;
}

/* Not so in "operator<", Rust's "<T as U>::f" or Java's "Class.<init>". */
static bool opens_arguments(struct text name, size_t at)
{
	return name.at[at] == '<' && at && !strchr("<.: ", name.at[at - 1]) &&
	       !text_ends_with((struct text){ name.at, at }, "operator");
}

static void add_without_templates(struct buffer *out, struct text name)
{
	for (size_t i = 0; i < name.size; i++) {
		if (!opens_arguments(name, i))
			continue;
		size_t end = arguments_end(name, i);
		if (!end)
			break;
		buffer_add(out, (struct text){ name.at, i });
		buffer_add(out, TEXT("<" ELLIPSIS ">"));
		name = text_after(name, end);
		i = 0;
	}
	buffer_add(out, name);
}

void add_brief_name(struct buffer *out, struct text name)
{
	struct buffer shortened = { 0 };
	add_short_name(&shortened, name);
	add_without_templates(out, buffer_text(&shortened));
	buffer_release(&shortened);
}

enum { MOST_SCOPES = 6 };

/* How much of each frame's name to keep. */
struct brevity {
	bool keeps_templates;
	size_t scopes; /* counting the function's own name; 0 keeps all */
};

static void add_last_scopes(struct buffer *out, struct text name, size_t scopes)
{
	for (size_t i = name.size; scopes && i-- > 1;) {
		struct text rest = text_after(name, i);
		if ((text_starts_with(rest, "::") || rest.at[0] == '/') && !--scopes) {
			buffer_add(out, TEXT(ELLIPSIS));
			name = rest;
		}
	}
	buffer_add(out, name);
}

static void add_brief_frame(struct buffer *out, struct text name, struct brevity brevity)
{
	struct buffer brief = { 0 }, briefer = { 0 };
	add_short_name(&brief, name);
	if (brevity.keeps_templates)
		buffer_add(&briefer, buffer_text(&brief));
	else
		add_without_templates(&briefer, buffer_text(&brief));
	add_last_scopes(out, buffer_text(&briefer), brevity.scopes);
	if (brief.size < name.size)
		buffer_add(out, TEXT("(" ELLIPSIS ")"));
	buffer_release(&brief);
	buffer_release(&briefer);
}

/* Replaces the buffer's contents, and says whether they fit. */
static bool try_brevity(struct buffer *brief, struct text names, struct brevity brevity,
			size_t width)
{
	brief->size = 0;
	for (const char *end; (end = text_find(names, PICK_SEPARATOR));) {
		add_brief_frame(brief, text_between(names.at, end), brevity);
		buffer_add(brief, TEXT(PICK_SEPARATOR));
		names = text_between(end + strlen(PICK_SEPARATOR), text_end(names));
	}
	add_brief_frame(brief, names, brevity);
	return utf8_width(buffer_text(brief)) <= width;
}

void add_fitted_prose(struct buffer *out, struct text text, size_t width)
{
	bool fits = utf8_width(text) <= width;
	buffer_add(out, fits ? text : utf8_head(text, width - 1));
	if (!fits)
		buffer_add(out, TEXT(ELLIPSIS));
}

void add_fitted_name(struct buffer *out, struct text name, size_t width)
{
	if (utf8_width(name) <= width) {
		buffer_add(out, name);
		return;
	}
	struct buffer brief = { 0 };
	bool fits = try_brevity(&brief, name, (struct brevity){ true, 0 }, width) ||
		    try_brevity(&brief, name, (struct brevity){ false, 0 }, width);
	for (size_t scopes = MOST_SCOPES; scopes && !fits; scopes--)
		fits = try_brevity(&brief, name, (struct brevity){ false, scopes }, width);
	add_fitted_prose(out, buffer_text(&brief), width);
	buffer_release(&brief);
}

/* Names that were shortened to the same text. */
struct lookalikes {
	struct text shared; /* the start that they have in common */
	size_t count;
};

static struct text shared_start(struct text a, struct text b)
{
	size_t size = 0;
	while (size < a.size && size < b.size && a.at[size] == b.at[size])
		size++;
	return (struct text){ a.at, size };
}

static bool is_in_word(char byte)
{
	return (byte & 0x80) || byte == '_' || (byte >= '0' && byte <= '9') ||
	       ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/* The name in brief, and then from the word in which it departs from its lookalikes. */
static void add_telling_name(struct buffer *out, struct text name, size_t shared, size_t width)
{
	size_t start = shared;
	while (start && is_in_word(name.at[start - 1]) && shared - start < width / 4)
		start--;
	while (start && start < name.size && (name.at[start] & 0xc0) == 0x80)
		start--;
	struct text rest = text_after(name, start);
	size_t rest_width = MIN(utf8_width(rest), width / 2);
	if (start) {
		add_fitted_name(out, (struct text){ name.at, start }, width - rest_width - 1);
		if (text_ends_with(buffer_text(out), ELLIPSIS ")"))
			out->size--;
		if (out->size != start && !text_ends_with(buffer_text(out), ELLIPSIS))
			buffer_add(out, TEXT(ELLIPSIS));
	}
	add_fitted_prose(out, rest, width - utf8_width(buffer_text(out)));
}

/* Numbers the name until it is none of those taken. `repeats` is by the id of the plain name. */
static void number_apart(struct buffer *name, size_t width, struct string_table *taken,
			 uint32_t *repeats)
{
	uint32_t plain, other;
	if (!string_table_find(taken, buffer_text(name), &plain))
		return;
	do {
		char number[16];
		size_t size = (size_t)snprintf(number, sizeof(number), " #%" PRIu32,
					       ++repeats[plain] + 1);
		name->size = 0;
		add_fitted_prose(name, string_table_text(taken, plain),
				 width > size ? width - size : 1);
		buffer_add(name, text_of(number));
	} while (string_table_find(taken, buffer_text(name), &other));
}

void fit_names_apart(struct text *names, size_t count, size_t width, bool is_prose,
		     struct arena *arena)
{
	struct string_table fitted = { 0 }, taken = { 0 };
	struct lookalikes *groups = allocate(count, sizeof(*groups));
	uint32_t *group_of = allocate(count, sizeof(*group_of));
	uint32_t *repeats = allocate(count, sizeof(*repeats));
	struct buffer name = { 0 };
	for (size_t i = 0; i < count; i++) {
		name.size = 0;
		(is_prose ? add_fitted_prose : add_fitted_name)(&name, names[i], width);
		group_of[i] = string_table_intern(&fitted, buffer_text(&name));
		struct lookalikes *group = &groups[group_of[i]];
		group->shared = group->count++ ? shared_start(group->shared, names[i]) : names[i];
		if (utf8_width(names[i]) <= width)
			string_table_intern(&taken, names[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (utf8_width(names[i]) <= width)
			continue;
		const struct lookalikes *group = &groups[group_of[i]];
		name.size = 0;
		if (group->count > 1)
			add_telling_name(&name, names[i], group->shared.size, width);
		else
			buffer_add(&name, string_table_text(&fitted, group_of[i]));
		number_apart(&name, width, &taken, repeats);
		string_table_intern(&taken, buffer_text(&name));
		names[i] = arena_copy(arena, buffer_text(&name));
	}
	buffer_release(&name);
	string_table_release(&fitted);
	string_table_release(&taken);
	free(groups);
	free(group_of);
	free(repeats);
}
