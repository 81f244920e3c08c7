#include "input/gpu/umr_lines.h"

#include "base/number.h"
#include "os/lines.h"

static void add_without_colour(struct buffer *out, struct text line)
{
	buffer_add(out, text_take_until(&line, '\033'));
	while (line.size) {
		struct text piece = text_take_until(&line, '\033');
		if (text_starts_with(piece, "["))
			text_take_until(&piece, 'm');
		buffer_add(out, piece);
	}
}

/* A listing that was copied from a web page has these for spaces. */
static void replace_hard_spaces(struct buffer *line)
{
	for (size_t i = 0; i + 1 < line->size; i++)
		if (memcmp(line->bytes + i, "\xc2\xa0", 2) == 0)
			memset(line->bytes + i, ' ', 2);
}

static const char *find_message(struct text line)
{
	for (text_take_until(&line, '['); line.size; text_take_until(&line, '['))
		if (text_starts_with(line, "WARNING]") || text_starts_with(line, "ERROR]") ||
		    text_starts_with(line, "BUG]"))
			return line.at - 1;
	return NULL;
}

static struct text without_progress(struct text line)
{
	static const char progress_mark[] = " samples left";
	for (const char *mark; (mark = text_find(line, progress_mark));)
		line = text_between(mark + strlen(progress_mark), text_end(line));
	return line;
}

bool umr_read_line(struct input *input, struct buffer *scratch, struct text *line, bool *is_tainted)
{
	scratch->size = 0;
	bool any = false;
	for (struct text raw; input_read_line(input, &raw);) {
		any = true;
		size_t kept = scratch->size;
		add_without_colour(scratch, raw);
		/* Under 2>&1 a message can land inside a line, which then goes on in the next. */
		const char *message = find_message(text_after(buffer_text(scratch), kept));
		if (!message)
			break;
		if (text_find(text_between(message, text_end(buffer_text(scratch))), "TAINTED"))
			*is_tainted = true;
		scratch->size = (size_t)(message - scratch->bytes);
	}
	replace_hard_spaces(scratch);
	*line = text_trim(without_progress(buffer_text(scratch)));
	if (any && input->line == 1)
		input_refuse_lone_cr(input, *line);
	return any;
}

bool parse_register(struct text text, uint32_t *value)
{
	uint64_t wide;
	if (text.size != 8 || !parse_hex(text, &wide))
		return false;
	*value = (uint32_t)wide;
	return true;
}

/* Skips blanks, then `expected`, in which a space stands for any run of blanks. */
static bool take(struct text *line, const char *expected)
{
	struct text rest = text_trim_start(*line);
	for (; *expected; expected++) {
		if (*expected == ' ')
			rest = text_trim_start(rest);
		else if (rest.size && rest.at[0] == *expected)
			rest = text_after(rest, 1);
		else
			return false;
	}
	*line = rest;
	return true;
}

static struct text take_run(struct text *line, const char *bytes)
{
	size_t size = 0;
	while (size < line->size && line->at[size] && strchr(bytes, line->at[size]))
		size++;
	struct text run = { line->at, size };
	*line = text_after(*line, size);
	return run;
}

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* Decimal, or hex after "0x". */
static bool take_number(struct text *line, uint64_t *value)
{
	*line = text_trim_start(*line);
	if (text_take_prefix(line, "0x"))
		return parse_hex(take_run(line, HEX_DIGITS), value);
	return parse_decimal(take_run(line, DIGITS), value);
}

static bool take_start(struct text *line, struct shader_place *place)
{
	return take_number(line, &place->vmid) && place->vmid <= UINT32_MAX && take(line, "@") &&
	       take_number(line, &place->start);
}

static bool take_size(struct text *line, struct shader_place *place)
{
	return take_number(line, &place->size) && place->size <= UINT64_MAX - place->start;
}

/* "0", "pixel" or "COMPUTE (2)". */
static enum shader_stage take_stage(struct text *line)
{
	*line = text_trim_start(*line);
	struct text name = take_run(line, LETTERS);
	uint64_t number;
	if ((!name.size || take(line, "(")) && take_number(line, &number)) {
		if (name.size)
			take(line, ")");
		return number < STAGE_UNKNOWN ? (enum shader_stage)number : STAGE_UNKNOWN;
	}
	for (enum shader_stage stage = 0; stage < STAGE_UNKNOWN; stage++)
		if (name.size == stage_name(stage).size &&
		    strncasecmp(name.at, stage_name(stage).at, name.size) == 0)
			return stage;
	return STAGE_UNKNOWN;
}

/* Removes a final "(  184 hits,   0.2 %)". Instructions have parentheses of their own. */
static uint64_t take_hits(struct text *text)
{
	const char *open = text_ends_with(*text, "%)") ? memrchr(text->at, '(', text->size) : NULL;
	if (!open)
		return 0;
	struct text tail = text_between(open + 1, text_end(*text));
	uint64_t hits;
	if (!take_number(&tail, &hits) || !take(&tail, "hits,"))
		return 0;
	*text = text_trim_end(text_between(text->at, open));
	return hits;
}

bool parse_word_line(struct text rest, struct word_line *word)
{
	uint64_t offset;
	if (!take_number(&rest, &word->base) ||
	    (take(&rest, "@") && !take_number(&rest, &word->base)) || !take(&rest, "+") ||
	    !take_number(&rest, &offset) || !take(&rest, "] = 0x") ||
	    !parse_register(take_run(&rest, HEX_DIGITS), &word->value))
		return false;
	word->address = word->base + offset;
	word->text = text_trim(rest);
	word->hits = take_hits(&word->text);
	return word->text.size <= LIMIT_INSTRUCTION_TEXT;
}

bool parse_found_heading(struct text line, struct shader_place *place)
{
	return take(&line, "PGM_MEM: (found shader at:") && take_start(&line, place) &&
	       take(&line, "of") && take_size(&line, place) && take(&line, "bytes)");
}

bool parse_ring_heading(struct text line, struct listing *listing)
{
	text_take_until(&line, ']');
	if (!take(&line, "at") || !take_start(&line, &listing->place) || !take(&line, ", type"))
		return false;
	listing->stage = take_stage(&line);
	return take(&line, ", size") && take_size(&line, &listing->place);
}

bool parse_profiler_heading(struct text line, struct listing *listing, uint64_t *hits)
{
	if (!take(&line, "Shader") || !take_start(&line, &listing->place) || !take(&line, "(") ||
	    !take_size(&line, &listing->place) || !take(&line, "bytes"))
		return false;
	listing->stage = take(&line, ", type:") ? take_stage(&line) : STAGE_UNKNOWN;
	return take(&line, "): total hits:") && take_number(&line, hits);
}

bool parse_slot(struct text line, uint64_t *slot)
{
	if (!text_starts_with(line, "se") || !text_find(line, ".wave"))
		return false;
	*slot = 0;
	do {
		uint64_t number;
		if (!take_run(&line, LETTERS).size || !take_number(&line, &number))
			return false;
		*slot = *slot << 8 | (number & 0xff);
	} while (text_take_prefix(&line, "."));
	return true;
}
