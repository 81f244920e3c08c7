#include "recording/text/script_line.h"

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

/* Drops what -F +iregs, +uregs, +insnlen and +insn append. */
static struct text without_appendix(struct text text)
{
	static const char *const starts[] = { " ABI:", " ilen: ", " insn: " };
	for (size_t i = 0; i < COUNT_OF(starts) && !text_ends_with(text, ")"); i++) {
		const char *found = text_find(text, starts[i]);
		if (found)
			text = text_trim_end(text_between(text.at, found));
	}
	return text;
}

bool parse_script_frame(struct text line, struct script_frame *frame)
{
	*frame = (struct script_frame){ .file = TEXT("") };
	struct text rest = line, address = text_take_word(&rest);
	if (!parse_hex(address, &frame->address))
		return false;
	rest = without_appendix(text_between(text_end(address), text_end(line)));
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

bool looks_like_script_frame(struct text line)
{
	uint64_t number;
	struct text rest = line;
	if (!parse_hex(text_take_word(&rest), &number))
		return false;
	if (line.at[0] == '\t')
		return true;
	/* "dd 4711 ..." is a sample of dd. */
	struct text second = text_take_word(&rest);
	if (parse_decimal(text_take_until(&second, '/'), &number) ||
	    !(text_ends_with(line, ")") || text_find(line, "+0x")))
		return false;
	struct script_header header;
	enum header_evidence evidence = parse_script_header(line, &header);
	return evidence != HEADER_BY_TIME && !(evidence == HEADER_BY_EVENT && header.has_leaf);
}

bool parse_script_source(struct text line, struct text *source, bool *is_inlined)
{
	if (!text_take_prefix(&line, "  ") || !line.size || is_blank(line.at[0]))
		return false;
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
