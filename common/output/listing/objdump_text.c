#include <ctype.h>
#include <elf.h>

#include "base/number.h"
#include "os/lines.h"
#include "output/listing/objdump.h"

enum { MAX_ENCODING_DIGITS = 64, MNEMONIC_COLUMNS = 7 };

struct line_parts {
	struct text address, encoding, text;
};

/* "  1402: bd 78 56 34 12 \tmovl\t$1, %ebp", or for AMDGPU "\ts_nop 0 // 1500: BF800000 <f+4>". */
static struct line_parts split_line(struct text line, unsigned machine)
{
	struct line_parts parts;
	const char *comment = machine == EM_AMDGPU ? text_find(line, "//") : NULL;
	if (comment) {
		parts.text = text_between(line.at, comment);
		line = text_between(comment + 2, text_end(line));
		parts.address = text_trim(text_take_until(&line, ':'));
		parts.encoding = text_take_until(&line, '<');
		parts.encoding = text_take_until(&parts.encoding, ';');
		return parts;
	}
	parts.address = text_trim(text_take_until(&line, ':'));
	line = text_trim_start(line);
	parts.encoding = text_take_until(&line, '\t');
	parts.text = line;
	return parts;
}

/* The bytes in the units that the architecture's manuals use. */
static size_t unit_size(struct objdump_request request)
{
	if (request.machine == EM_ARM)
		return request.thumb ? 2 : 4;
	return request.machine == EM_AARCH64 || request.machine == EM_AMDGPU ? 4 : 1;
}

/* Stores the digits in memory order; a group of several bytes is a little-endian number. */
static size_t read_encoding(struct text groups, char digits[MAX_ENCODING_DIGITS])
{
	size_t size = 0;
	for (struct text group; (group = text_take_word(&groups)).size;) {
		uint64_t number;
		if (group.size % 2 || size + group.size > MAX_ENCODING_DIGITS ||
		    !parse_hex(group, &number))
			return 0;
		for (size_t i = group.size; i; i -= 2) {
			digits[size++] = (char)tolower((unsigned char)group.at[i - 2]);
			digits[size++] = (char)tolower((unsigned char)group.at[i - 1]);
		}
	}
	return size / 2;
}

static void add_encoding(struct buffer *out, const char *digits, size_t size, size_t unit)
{
	if (size % unit)
		unit = 1;
	for (size_t start = 0; start < size; start += unit) {
		if (start && unit > 1)
			buffer_add_byte(out, ' ');
		for (size_t i = unit; i--;)
			buffer_add(out, (struct text){ digits + 2 * (start + i), 2 });
	}
}

/*
 * Cuts "0x1450 <ext@plt>" after the address. The name is kept only when it is exact, since in a
 * stripped file it is merely the nearest exported symbol.
 */
static void take_target(struct text *text, struct instruction *instruction)
{
	bool has_angle = text->size && memchr(text->at, '<', text->size); /* few do */
	const char *open = has_angle ? text_find(*text, " <") : NULL;
	if (!open)
		return;
	const char *digits = open;
	while (digits > text->at && isxdigit((unsigned char)digits[-1]))
		digits--;
	if (!parse_hex(text_between(digits, open), &instruction->target))
		return;
	struct text rest = text_between(open + 2, text_end(*text));
	struct text name = text_take_until(&rest, '>');
	if (name.size && !text_find(name, "+0x") && !text_find(name, "-0x") &&
	    !strchr("$.", name.at[0]))
		instruction->target_name = name;
	*text = text_between(text->at, open);
}

/* Comments such as "# imm = 0x190" only repeat an operand. One that gives an address stays. */
static struct text without_comment(struct text text)
{
	for (size_t i = 1; i + 1 < text.size; i++) {
		char before = text.at[i - 1], mark = text.at[i];
		if (text.at[i + 1] == ' ' &&
		    ((mark == '#' && before == ' ') || (mark == '@' && is_blank(before)) ||
		     (mark == '/' && before == '/')))
			return (struct text){ text.at, i - 1 };
	}
	return text;
}

static void add_text(struct buffer *out, struct text text, unsigned machine)
{
	struct text mnemonic = text_take_word(&text);
	buffer_add(out, mnemonic);
	size_t padding = machine == EM_AMDGPU || mnemonic.size > MNEMONIC_COLUMNS
				 ? 0
				 : MNEMONIC_COLUMNS - mnemonic.size;
	for (struct text word; (word = text_take_word(&text)).size; padding = 0) {
		memset(buffer_reserve(out, padding + 1), ' ', padding + 1);
		out->size += padding + 1;
		buffer_add(out, word);
	}
}

/* LLVM prints x86's lock prefix on a line of its own. */
static void join_lock_prefix(instruction_list *code, struct arena *arena, struct buffer *scratch)
{
	struct instruction *last = &code->items[code->count - 1];
	if (code->count < 2 || !text_is(last[-1].text, "lock") ||
	    last[-1].address + 1 != last->address)
		return;
	scratch->size = 0;
	struct text operands = last->text, mnemonic = text_take_word(&operands);
	buffer_printf(scratch, "lock %.*s %.*s", TEXT_ARG(mnemonic), TEXT_ARG(text_trim(operands)));
	last->text = arena_copy(arena, buffer_text(scratch));
	scratch->size = 0;
	buffer_printf(scratch, "%.*s%.*s", TEXT_ARG(last[-1].encoding), TEXT_ARG(last->encoding));
	last->encoding = arena_copy(arena, buffer_text(scratch));
	last->address--;
	last->size++;
	last[-1] = *last;
	code->count--;
}

void objdump_parse(struct input *input, struct objdump_request request, instruction_list *code,
		   struct arena *arena)
{
	struct buffer scratch = { 0 };
	for (struct text line; input_read_line(input, &line);) {
		struct line_parts parts = split_line(line, request.machine);
		struct instruction instruction = { .target_name = TEXT("") };
		char digits[MAX_ENCODING_DIGITS];
		instruction.size = read_encoding(parts.encoding, digits);
		if (!instruction.size || !parse_hex(parts.address, &instruction.address))
			continue;
		scratch.size = 0;
		add_encoding(&scratch, digits, instruction.size, unit_size(request));
		instruction.encoding = arena_copy(arena, buffer_text(&scratch));
		take_target(&parts.text, &instruction);
		if (instruction.target_name.size)
			instruction.target_name = arena_copy(arena, instruction.target_name);
		scratch.size = 0;
		add_text(&scratch, instruction.target ? parts.text : without_comment(parts.text),
			 request.machine);
		instruction.text = arena_copy(arena, buffer_text(&scratch));
		if (request.machine == EM_AMDGPU)
			note_amdgpu_branch(&instruction);
		ARRAY_PUSH(*code, instruction);
		join_lock_prefix(code, arena, &scratch);
	}
	buffer_release(&scratch);
}
