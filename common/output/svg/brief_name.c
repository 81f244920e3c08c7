#include "output/svg/brief_name.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "stream/short_name.h"
#include "stream/timed.h"

struct text frame_name(const struct dictionary *dictionary, const struct frame *frame)
{
	struct text symbol = name_text(dictionary, frame->symbol);
	bool is_marker = text_is(name_text(dictionary, frame->file), MARKER_FILE);
	return is_marker ? short_marker_name(symbol) : symbol;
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

void add_brief_name(struct buffer *out, struct text name)
{
	struct buffer shortened = { 0 };
	add_short_name(&shortened, name);
	struct text rest = buffer_text(&shortened);
	for (size_t i = 0; i < rest.size; i++) {
		if (!opens_arguments(rest, i))
			continue;
		size_t end = arguments_end(rest, i);
		if (!end)
			break;
		escape_printable(out, (struct text){ rest.at, i });
		buffer_add(out, TEXT("<…>"));
		rest = text_after(rest, end);
		i = 0;
	}
	escape_printable(out, rest);
	buffer_release(&shortened);
}

void add_unqualified_name(struct buffer *out, struct text name, size_t columns)
{
	enum { WORTHWHILE_COLUMNS = 7 };
	struct text rest = name;
	const char *colons;
	while (utf8_head(rest, columns).size < rest.size && (colons = text_find(rest, "::")))
		rest = text_between(colons + 2, text_end(rest));
	if (rest.size < name.size && utf8_width(rest) + WORTHWHILE_COLUMNS < columns) {
		buffer_add(out, TEXT("…"));
		rest = utf8_tail(name, columns - 1);
	}
	buffer_add(out, rest);
}
