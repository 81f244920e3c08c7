#include "input/text/script_frame.h"

enum { PHYSICAL_ADDRESS_WIDTH = 16 };

struct text take_last_word(struct text *text)
{
	*text = text_trim_end(*text);
	const char *end = text_end(*text);
	while (text->size && !is_blank(text->at[text->size - 1]))
		text->size--;
	return text_between(text_end(*text), end);
}

size_t column_width(struct text line, struct text word)
{
	struct text before = text_trim_end(text_between(line.at, word.at));
	return (size_t)(text_end(word) - text_end(before));
}

static bool take_suffix(struct text *text, const char *suffix)
{
	bool found = text_ends_with(*text, suffix);
	text->size -= found ? strlen(suffix) : 0;
	return found;
}

/* Removes a final "+0x15". */
static bool take_offset(struct text *name, uint64_t *offset)
{
	const char *plus = name->size ? memrchr(name->at, '+', name->size) : NULL;
	if (!plus)
		return false;
	struct text number = text_between(plus + 1, text_end(*name));
	if (!text_starts_with(number, "0x") || !parse_hex(number, offset))
		return false;
	*name = text_between(name->at, plus);
	return true;
}

/*
 * The parenthesis that opens the file, in text that starts with a blank and ends with ')'. A
 * parameter list has no blank before it. A path may hold parentheses that do not pair up.
 */
static const char *find_file(struct text text)
{
	for (const char *at = text_end(text) - 2; at > text.at; at--)
		if (at[0] == '(' && is_blank(at[-1]) && (at[1] == '/' || at[1] == '['))
			return at;
	size_t depth = 0;
	for (const char *at = text_end(text) - 1; at > text.at; at--) {
		depth += *at == ')';
		if (*at == '(' && --depth == 0)
			return is_blank(at[-1]) ? at : NULL;
	}
	return NULL;
}

/* "0x1000/0x2000/P/-/-/0", or the same with symbols and files. */
static bool is_branch(struct text word)
{
	return text_find(word, "/-/-/") || text_find(word, "/X/-/") || text_find(word, "/X/A/") ||
	       text_find(word, "/-/A/");
}

/* A branch's symbols may hold blanks, so where the leaf has a file, go by that. */
static const char *start_of_branches(struct text text, struct text first)
{
	struct text before = text_between(text.at, first.at);
	const char *file = text_find(before, " (/");
	file = file ? file : text_find(before, " ([");
	const char *close = file ? text_find(text_between(file, first.at), ") ") : NULL;
	return close ? close + 1 : first.at;
}

/* "4K", "2M" or "N/A" */
static bool is_page_size(struct text word)
{
	uint64_t number;
	return text_is(word, "N/A") ||
	       (word.size > 1 && word.at[word.size - 1] && strchr("KMG", word.at[word.size - 1]) &&
		parse_decimal((struct text){ word.at, word.size - 1 }, &number));
}

struct text without_appendix(struct text text)
{
	for (struct text rest = text, word; (word = text_take_word(&rest)).size;) {
		bool is_titled = text_starts_with(word, "ABI:") || text_is(word, "ilen:") ||
				 text_is(word, "insn:") || text_is(word, "IPC:");
		if (word.at > text.at && (is_titled || is_branch(word))) {
			text = text_between(text.at,
					    is_titled ? word.at : start_of_branches(text, word));
			break;
		}
	}
	struct text rest = text, word = take_last_word(&rest);
	for (; rest.size && is_page_size(word); word = take_last_word(&rest))
		text = rest;
	uint64_t address;
	struct text before = text_trim_end(rest);
	bool follows_file = text_ends_with(before, ")") && text_find(before, " (/");
	if (rest.size && parse_hex(word, &address) &&
	    (column_width(text, word) == PHYSICAL_ADDRESS_WIDTH ||
	     (follows_file && column_width(text, word) < PHYSICAL_ADDRESS_WIDTH)))
		text = rest;
	return text_trim_end(text);
}

bool parse_script_frame(struct text line, struct script_frame *frame)
{
	*frame = (struct script_frame){ .file = TEXT("") };
	struct text rest = line, address = text_take_word(&rest);
	if (!parse_hex(address, &frame->address))
		return false;
	rest = text_between(text_end(address), text_end(line));
	frame->is_inlined = take_suffix(&rest, " (inlined)");
	const char *open = !frame->is_inlined && text_ends_with(rest, ")") ? find_file(rest) : NULL;
	if (open) {
		frame->file = text_between(open + 1, text_end(rest) - 1);
		take_offset(&frame->file, &frame->address);
		rest = text_between(rest.at, open);
	}
	frame->symbol = text_trim(rest);
	take_offset(&frame->symbol, &(uint64_t){ 0 });
	return true;
}

bool parse_script_source(struct text line, struct text *source, bool *is_inlined)
{
	if (!text_take_prefix(&line, "  ") || !line.size || is_blank(line.at[0]))
		return false;
	line = without_appendix(line);
	*is_inlined = take_suffix(&line, " (inlined)");
	*source = TEXT("");
	if (text_ends_with(line, "]"))
		return true; /* "libc.so.6[27249]" */
	const char *colon = line.size ? memrchr(line.at, ':', line.size) : NULL;
	uint64_t number;
	if (!colon || !parse_decimal(text_between(colon + 1, text_end(line)), &number))
		return false;
	if (number && colon > line.at && !text_starts_with(line, "??"))
		*source = line;
	return true;
}
