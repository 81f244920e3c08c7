#include "output/table/fit_name.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/string_table.h"
#include "base/utf8.h"
#include "match/pick.h"
#include "stream/short_name.h"

#define ELLIPSIS "…"

enum { MOST_SCOPES = 6 };

/* How much of each frame's name to keep. */
struct brevity {
	bool keeps_templates;
	size_t scopes; /* counting the function's own name; 0 keeps all */
};

static void add_without_templates(struct buffer *out, struct text name)
{
	size_t depth = 0;
	for (size_t i = 0; i < name.size; i++) {
		struct text before = { name.at, i };
		bool opens = name.at[i] == '<' && i && !text_ends_with(before, "operator") &&
			     !text_ends_with(before, "operator<");
		bool closes = name.at[i] == '>' && depth && !text_ends_with(before, "-");
		depth -= closes;
		if (!depth)
			buffer_add_byte(out, name.at[i]);
		if (opens && !depth++)
			buffer_add(out, TEXT(ELLIPSIS));
	}
}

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
