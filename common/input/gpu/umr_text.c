#include "input/gpu/umr_text.h"

#include <stdint.h>

#include "base/number.h"
#include "base/text.h"
#include "input/gpu/umr_lines.h"
#include "os/lines.h"
#include "stream/encoding/reader.h"

/* The registers that place a wave, in each of the three layouts of `umr -wa`. */

enum wave_register { REG_STATUS, REG_PC_HI, REG_PC_LO, REG_HW_ID, REG_HW_ID2, REG_COUNT };

struct wave_registers {
	uint32_t values[REG_COUNT];
	bool known[REG_COUNT];
};

/* The columns of the old table. */
struct wave_table {
	size_t columns;	      /* 0 before a header */
	size_t at[REG_COUNT]; /* counted from 1; 0 when absent */
};

enum { SLOT_COLUMNS = 5 };
#define FAILED_READ 0xbebebeef

/* REG_COUNT for any other. */
static enum wave_register register_named(struct text name, const char *const names[REG_COUNT])
{
	enum wave_register found = 0;
	while (found < REG_COUNT && !text_is(name, names[found]))
		found++;
	return found;
}

static bool parse_table_header(struct text line, struct wave_table *table)
{
	static const char *const names[] = { "WAVE_STATUS", "PC_HI", "PC_LO", "HW_ID", "HW_ID2" };
	if (!text_starts_with(line, "SE") || !text_find(line, "WAVE#"))
		return false;
	*table = (struct wave_table){ 0 };
	for (struct text title; (title = text_take_word(&line)).size;) {
		enum wave_register which = register_named(title, names);
		table->columns++;
		if (which < REG_COUNT)
			table->at[which] = table->columns;
	}
	return true;
}

/* Whether the line starts as a row does, with the numbers of a slot. */
static bool looks_like_table_row(struct text line)
{
	uint64_t number;
	for (int i = 0; i < SLOT_COLUMNS; i++)
		if (!parse_decimal(text_take_word(&line), &number))
			return false;
	return true;
}

/* A damaged row gives no registers. */
static struct wave_registers parse_table_row(struct text line, const struct wave_table *table)
{
	struct wave_registers registers = { 0 };
	size_t column = 0;
	for (struct text cell; (cell = text_take_word(&line)).size;) {
		column++;
		for (int i = 0; i < REG_COUNT; i++)
			if (table->at[i] == column)
				registers.known[i] = parse_register(cell, &registers.values[i]);
	}
	return column == table->columns ? registers : (struct wave_registers){ 0 };
}

/* The bit fields of a register repeat its name, but without the prefix and in the other case. */
static void note_register(struct text name, struct text value, struct wave_registers *registers)
{
	static const char *const names[] = { "STATUS", "PC_HI", "PC_LO", "HW_ID", "HW_ID2" };
	static const char *const old[] = { "Wave_Status", "pc_hi", "pc_lo", "HW_ID", "HW_ID2" };
	bool is_new = text_take_prefix(&name, "ixSQ_WAVE_");
	enum wave_register which = register_named(name, is_new ? names : old);
	if (which < REG_COUNT && !registers->known[which])
		registers->known[which] = parse_register(value, &registers->values[which]);
}

/* Takes what it can from a line of a block: "NAME: HEX | ..." or "NAME[HEX]:". */
static void note_block_line(struct text line, struct wave_registers *registers)
{
	if (text_ends_with(line, "]:")) {
		struct text name = text_take_until(&line, '[');
		note_register(name, text_take_until(&line, ']'), registers);
		return;
	}
	while (line.size) {
		struct text cell = text_take_until(&line, '|');
		struct text name = text_trim(text_take_until(&cell, ':'));
		note_register(name, text_trim(cell), registers);
	}
}

static bool registers_are_complete(const struct wave_registers *registers)
{
	const bool *known = registers->known;
	return known[REG_STATUS] && known[REG_PC_HI] && known[REG_PC_LO] &&
	       (known[REG_HW_ID] || known[REG_HW_ID2]);
}

/* False for the garbage that is read from a running or vacant slot. */
static bool registers_locate(const struct wave_registers *registers, uint32_t *vmid, uint64_t *pc)
{
	if (!registers_are_complete(registers))
		return false;
	const uint32_t *values = registers->values;
	for (int i = 0; i < REG_COUNT; i++)
		if (values[i] == FAILED_READ)
			return false;
	/* The VMID moved to HW_ID2 in gfx10. */
	*vmid = (registers->known[REG_HW_ID2] ? values[REG_HW_ID2] >> 24
					      : values[REG_HW_ID] >> 20) &
		0xf;
	*pc = (uint64_t)values[REG_PC_HI] << 32 | values[REG_PC_LO];
	return *pc && *pc % 4 == 0 && values[REG_PC_HI] <= 0xffff;
}

enum { WINDOW_BYTES = 64 };

/* A block runs from its first line to the next block's. */
enum block_kind { BLOCK_NONE, BLOCK_WAVE, BLOCK_RING, BLOCK_PROFILE };

struct umr_parser {
	struct capture *capture;
	struct input *input;
	struct umr_text_options options;
	bool recognised;
	uint64_t damaged_lines;
	struct wave_table table;
	uint64_t next_slot; /* a lower one starts the next snapshot */

	enum block_kind block;
	struct listing listing;
	struct wave_registers registers; /* these two are of BLOCK_WAVE */
	bool is_tainted;
	size_t first_wave; /* these three are of BLOCK_PROFILE */
	uint64_t total_hits, placed_hits;
	bool admits_mismatch;
};

static void report_loss(const struct umr_parser *parser, const char *problem)
{
	const struct input *input = parser->input;
	if (!parser->options.allow_truncated)
		input_fail(input,
			   "%s; save it again, or pass --allow-truncated to use what is there",
			   problem);
	warning("%s:%" PRIu64 ": %s", input->name, input->line, problem);
}

static void add_wave(struct umr_parser *parser, struct wave wave)
{
	wave.snapshot = parser->capture->snapshot;
	wave.time = parser->options.time;
	ARRAY_PUSH(parser->capture->waves, wave);
}

static uint32_t keep_listing(struct umr_parser *parser)
{
	return shaders_add(&parser->capture->code, &parser->listing, parser->capture->snapshot);
}

static void finish_wave(struct umr_parser *parser)
{
	struct capture *capture = parser->capture;
	struct listing *listing = &parser->listing;
	struct wave wave = { .count = 1, .listed = NO_SHADER, .is_tainted = parser->is_tainted };
	if (!registers_locate(&parser->registers, &wave.vmid, &wave.pc)) {
		capture->sources.items[capture->sources.count - 1].garbage++;
		return;
	}
	if (!place_holds(listing->place, wave.pc))
		listing->place = (struct shader_place){ 0 };
	listing->place.vmid = wave.vmid; /* for a user queue, the heading says 0 */
	if (listing->place.size || listing->words.count)
		wave.listed = keep_listing(parser);
	add_wave(parser, wave);
}

static void add_hits(struct umr_parser *parser, uint64_t pc, uint64_t hits)
{
	uint32_t vmid = (uint32_t)parser->listing.place.vmid;
	add_wave(parser, (struct wave){ .pc = pc, .count = hits, .vmid = vmid });
}

static void finish_profile(struct umr_parser *parser)
{
	if (parser->placed_hits < parser->total_hits) {
		if (!parser->admits_mismatch)
			report_loss(parser, "a shader's listing lacks some of its total hits");
		add_hits(parser, 0, parser->total_hits - parser->placed_hits);
	}
	uint32_t shader = keep_listing(parser);
	for (size_t i = parser->first_wave; i < parser->capture->waves.count; i++)
		parser->capture->waves.items[i].listed = shader;
}

/* Finishes the open block first. */
static void start_block(struct umr_parser *parser, enum block_kind kind)
{
	if (parser->block == BLOCK_WAVE)
		finish_wave(parser);
	else if (parser->block == BLOCK_PROFILE)
		finish_profile(parser);
	else if (parser->block == BLOCK_RING && parser->listing.place.size)
		keep_listing(parser);
	parser->block = kind;
	parser->recognised = true;
	parser->is_tainted = false;
	parser->registers = (struct wave_registers){ 0 };
	parser->listing.place = (struct shader_place){ 0 };
	parser->listing.stage = STAGE_UNKNOWN;
	parser->listing.words.count = 0;
}

static void start_snapshot(struct umr_parser *parser)
{
	start_block(parser, BLOCK_NONE);
	parser->capture->snapshot++;
	parser->next_slot = 0;
}

static void read_shader_heading(struct umr_parser *parser, struct text line)
{
	bool of_ring = text_starts_with(line, "Shader from ");
	start_block(parser, of_ring ? BLOCK_RING : BLOCK_PROFILE);
	parser->first_wave = parser->capture->waves.count;
	parser->placed_hits = 0;
	parser->admits_mismatch = false;
	if (of_ring ? parse_ring_heading(line, &parser->listing)
		    : parse_profiler_heading(line, &parser->listing, &parser->total_hits) &&
			      parser->listing.place.size)
		return;
	parser->block = BLOCK_NONE;
	report_loss(parser, "a shader's heading is damaged");
}

static void read_word(struct umr_parser *parser, struct text rest, bool of_profile)
{
	struct word_line word;
	if (!parse_word_line(rest, &word)) {
		parser->damaged_lines++;
		return;
	}
	bool in_profile = parser->block == BLOCK_PROFILE;
	if (of_profile != in_profile || (in_profile && word.base != parser->listing.place.start)) {
		if (word.hits)
			report_loss(parser, "these hits lack their shader's heading");
		return;
	}
	if (parser->block == BLOCK_NONE)
		return;
	listing_add_word(&parser->listing, &parser->capture->code, word.address, word.value,
			 word.text);
	if (!in_profile || !word.hits)
		return;
	if (word.hits > parser->total_hits - parser->placed_hits)
		input_fail(parser->input,
			   "the hits add up to more than the shader's total of "
			   "%" PRIu64 "; save umr's output again",
			   parser->total_hits);
	parser->placed_hits += word.hits;
	add_hits(parser, word.address, word.hits);
}

static void read_table_row(struct umr_parser *parser, struct text line)
{
	if (!parser->table.columns)
		input_fail(parser->input,
			   "a row of waves comes before the table's header; keep the "
			   "line that starts \"SE SH\" or \"SE SA\"");
	start_block(parser, BLOCK_WAVE);
	parser->registers = parse_table_row(line, &parser->table);
}

static void read_slot(struct umr_parser *parser, uint64_t slot)
{
	if (slot < parser->next_slot)
		start_snapshot(parser);
	start_block(parser, BLOCK_WAVE);
	parser->next_slot = slot + 1;
}

static void read_wave_line(struct umr_parser *parser, struct text line)
{
	struct shader_place found;
	if (parse_found_heading(line, &found))
		parser->listing.place = found;
	else if (!registers_are_complete(&parser->registers))
		note_block_line(line, &parser->registers);
}

static bool is_shader_heading(struct text line)
{
	return text_take_prefix(&line, "Shader ") && memchr(line.at, '@', line.size);
}

static void read_line(struct umr_parser *parser, struct text line)
{
	uint64_t slot;
	if (text_take_prefix(&line, "*"))
		line = text_trim_start(line);
	if (text_take_prefix(&line, "pgm[")) {
		read_word(parser, line, false);
	} else if (text_take_prefix(&line, "shader[")) {
		read_word(parser, line, true);
	} else if (parse_slot(line, &slot)) {
		read_slot(parser, slot);
	} else if (text_is(line, "Main Registers:")) {
		if (parser->block != BLOCK_WAVE || parser->registers.known[REG_PC_LO])
			start_block(parser, BLOCK_WAVE); /* the slot's line was lost */
	} else if (is_shader_heading(line)) {
		read_shader_heading(parser, line);
	} else if (looks_like_table_row(line)) {
		read_table_row(parser, line);
	} else if (parse_table_header(line, &parser->table) ||
		   text_starts_with(line, "No active waves!") || text_is(line, "No hits.")) {
		start_snapshot(parser);
	} else if (text_starts_with(line, "End of disassembly") ||
		   text_starts_with(line, "Done disassembly") ||
		   text_starts_with(line, "Decoding IB at ") ||
		   text_starts_with(line, "Pixel Shaders:")) {
		start_block(parser, BLOCK_NONE);
	} else if (text_starts_with(line, "Sum mismatch:")) {
		parser->admits_mismatch = true;
	} else if (text_is(line, "Profiler killed")) {
		parser->recognised = true;
		report_loss(parser, "umr's profiler was interrupted, and discarded its hits");
	} else if (parser->block == BLOCK_WAVE) {
		read_wave_line(parser, line);
	}
}

/* umr marks no end, but it does finish the registers and the code that it began to print. */
static bool block_is_unfinished(const struct umr_parser *parser)
{
	const struct listing *listing = &parser->listing;
	if (parser->block == BLOCK_NONE)
		return false;
	if (parser->block == BLOCK_WAVE && !registers_are_complete(&parser->registers))
		return true;
	if (!listing->words.count)
		return parser->block != BLOCK_WAVE;
	uint64_t next = listing->words.items[listing->words.count - 1].address + 4;
	if (parser->block != BLOCK_WAVE)
		return place_holds(listing->place, next);
	return listing->words.count + parser->damaged_lines < WINDOW_BYTES / 4 &&
	       (!listing->place.size || place_holds(listing->place, next));
}

bool umr_text_read(struct capture *capture, struct input *input, struct umr_text_options options)
{
	struct umr_parser parser = { .capture = capture, .input = input, .options = options };
	struct buffer scratch = { 0 };
	capture->snapshot++;
	for (struct text line; umr_read_line(input, &scratch, &line, &parser.is_tainted);)
		read_line(&parser, line);
	bool recognised = parser.recognised;
	if (block_is_unfinished(&parser))
		report_loss(&parser, "umr's output is cut short");
	start_block(&parser, BLOCK_NONE);
	if (recognised && parser.damaged_lines)
		warning("%s: lines of code left out because they are damaged: %" PRIu64,
			input->name, parser.damaged_lines);
	buffer_release(&scratch);
	free(parser.listing.words.items);
	return recognised;
}

static void refuse_other_formats(const struct input *input, struct text start)
{
	if (!start.size)
		fail("%s is empty; did umr run? It needs root", input->name);
	if (looks_like_stream(start))
		fail("%s is already a stream; pipe it to sp-annotate or sp-aggregate", input->name);
	if (text_starts_with(start, "PERFILE") || text_starts_with(start, "SIMPLEPERF"))
		fail("%s is a CPU recording; read it with sp-decode", input->name);
}

void umr_file_read(struct capture *capture, struct input *input)
{
	input_refuse_utf16(input);
	struct text start = input_peek(input, 4096);
	refuse_other_formats(input, start);
	struct text first_line = text_trim(text_take_until(&start, '\n'));
	char *shown = text_copy((struct text){ first_line.at, MIN(first_line.size, 80) });
	capture_start_source(capture, input->name);
	if (!umr_text_read(capture, input,
			   (struct umr_text_options){ NO_TIME, input->allow_truncated }))
		fail("%s is not the output of umr -wa, -RS or --profiler, nor rocprofv3's PC "
		     "samples or kernel trace; it starts \"%s\"",
		     input->name, shown);
	free(shown);
}
