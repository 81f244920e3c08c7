#include "base/escape.h"

#include "base/utf8.h"

void escape_printable(struct buffer *out, struct text text)
{
	char *room = buffer_reserve(out, 4 * text.size);
	out->size += utf8_make_printable(text, room);
}

/* Appends the printable form of `text`, passing the bytes in `special` to `add_special`. */
static void escape(struct buffer *out, struct text text, const char *special,
		   void (*add_special)(struct buffer *, char))
{
	size_t start = out->size;
	escape_printable(out, text);
	const char *first = strpbrk(buffer_string(out) + start, special);
	if (!first)
		return;
	struct buffer rest = { 0 };
	buffer_add(&rest, text_of(first));
	out->size -= rest.size;
	for (const char *at = buffer_string(&rest); *at;) {
		size_t plain = strcspn(at, special);
		buffer_add(out, (struct text){ at, plain });
		at += plain;
		if (*at)
			add_special(out, *at++);
	}
	buffer_release(&rest);
}

static void add_backslashed(struct buffer *out, char byte)
{
	buffer_add_byte(out, '\\');
	buffer_add_byte(out, byte);
}

static void add_doubled(struct buffer *out, char byte)
{
	buffer_add_byte(out, byte);
	buffer_add_byte(out, byte);
}

static void add_entity(struct buffer *out, char byte)
{
	if (byte == '<' || byte == '>')
		buffer_add(out, byte == '<' ? TEXT("&lt;") : TEXT("&gt;"));
	else if (byte == '&')
		buffer_add(out, TEXT("&amp;"));
	else
		buffer_printf(out, "&#%d;", byte);
}

static void add_markdown_special(struct buffer *out, char byte)
{
	if (strchr("<>&", byte))
		add_entity(out, byte);
	else
		add_backslashed(out, byte);
}

void escape_json(struct buffer *out, struct text text)
{
	buffer_add_byte(out, '"');
	escape(out, text, "\"\\", add_backslashed);
	buffer_add_byte(out, '"');
}

void escape_xml(struct buffer *out, struct text text)
{
	escape(out, text, "<>&\"'", add_entity);
}

void escape_csv(struct buffer *out, struct text text)
{
	struct text visible = text_trim_start(text);
	bool formula = visible.size && visible.at[0] && strchr("=+-@", visible.at[0]) &&
		       !text_is(text, "-");
	/* Some spreadsheets split at semicolons, which would start a new cell mid-name. */
	bool quoted = text_find(text, ",") || text_find(text, "\"") || text_find(text, ";");
	if (quoted)
		buffer_add_byte(out, '"');
	if (formula)
		buffer_add_byte(out, '\'');
	escape(out, text, "\"", add_doubled);
	if (quoted)
		buffer_add_byte(out, '"');
}

void escape_markdown(struct buffer *out, struct text text)
{
	escape(out, text, "<>&\\|`*_[]~$", add_markdown_special);
}

static bool is_plain_word(struct text word)
{
	for (size_t i = 0; i < word.size; i++)
		if (!word.at[i] || !strchr("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
					   "0123456789_-+=.,:/@%",
					   word.at[i]))
			return false;
	return word.size;
}

void escape_shell(struct buffer *out, struct text word)
{
	if (is_plain_word(word)) {
		buffer_add(out, word);
		return;
	}
	buffer_add_byte(out, '\'');
	for (size_t i = 0; i < word.size; i++)
		buffer_add(out,
			   word.at[i] == '\'' ? TEXT("'\\''") : (struct text){ word.at + i, 1 });
	buffer_add_byte(out, '\'');
}
