#include "input/gpu/shader_code.h"

#include "stream/record.h"
#include "stream/shader_record.h"

/* Keeps a record far below the stream's limit, whatever the size of the shader. */
enum { INSTRUCTIONS_PER_RECORD = 1000, MAX_INSTRUCTION_WORDS = 8 };

void add_shader_name(struct buffer *out, const struct shader *shader)
{
	if (!shader->place.size) {
		buffer_add(out, TEXT("unknown"));
		return;
	}
	buffer_printf(out, "shader %" PRIu64 "@0x%" PRIx64, shader->place.vmid,
		      shader->place.start);
	if (shader->tenant > 1)
		buffer_printf(out, " #%" PRIu32, shader->tenant);
}

const char *shader_stage_source(const struct shader *shader)
{
	if (shader->stage != STAGE_UNKNOWN)
		return "umr";
	return shader->guess != STAGE_UNKNOWN ? SHADER_STAGE_GUESSED : "none";
}

static void add_heading(struct buffer *fields, const struct shader *shader)
{
	struct buffer name = { 0 };
	add_shader_name(&name, shader);
	record_add(fields, SHADER_KEY_NAME, buffer_text(&name));
	buffer_release(&name);
	record_add_number(fields, SHADER_KEY_VMID, shader->place.vmid);
	if (shader->place.size) {
		record_add_hex(fields, SHADER_KEY_START, shader->place.start);
		record_add_number(fields, SHADER_KEY_SIZE, shader->place.size);
	}
	record_add(fields, SHADER_KEY_STAGE, stage_name(shader_stage(shader)));
	record_add(fields, SHADER_KEY_STAGE_SOURCE, text_of(shader_stage_source(shader)));
}

static int compare_words(const void *a, const void *b)
{
	return COMPARE(((const struct code_word *)a)->address,
		       ((const struct code_word *)b)->address);
}

static bool is_continuation(const struct shader_set *set, const struct code_word *word)
{
	return text_is(string_table_text(&set->texts, word->text), CONTINUATION_TEXT);
}

/* Appends the instruction that starts at `words`, and returns how many of them it has. */
static size_t add_instruction(struct buffer *out, const struct shader_set *set,
			      const struct code_word *words, size_t left)
{
	buffer_printf(out, "%" PRIx64 " %08" PRIx32, words->address, words->value);
	size_t used = 1;
	for (; used < MIN(left, MAX_INSTRUCTION_WORDS); used++) {
		const struct code_word *word = &words[used];
		if (word->address != words->address + 4 * used || !is_continuation(set, word))
			break;
		buffer_printf(out, ",%08" PRIx32, word->value);
	}
	struct text text = is_continuation(set, words)
				   ? TEXT(SHADER_UNDECODED)
				   : string_table_text(&set->texts, words->text);
	for (struct text part; (part = text_take_word(&text)).size;) {
		buffer_add_byte(out, ' ');
		buffer_add(out, part);
	}
	return used;
}

static void add_instructions(struct buffer *fields, const struct shader_set *set,
			     const struct shader *shader)
{
	size_t count = shader->words.count;
	if (!count)
		return;
	struct code_word *words = allocate(count, sizeof(*words));
	memcpy(words, shader->words.items, count * sizeof(*words));
	qsort(words, count, sizeof(*words), compare_words);
	struct buffer value = { 0 };
	for (size_t i = 0; i < count; value.size = 0) {
		i += add_instruction(&value, set, words + i, count - i);
		record_add(fields, SHADER_KEY_INSTRUCTION, buffer_text(&value));
	}
	buffer_release(&value);
	free(words);
}

/* FNV-1a. Unlike base/hash.h, its values are part of the stream and must not change. */
static uint64_t digest(uint64_t value, struct text text)
{
	for (size_t i = 0; i < text.size; i++)
		value = (value ^ (unsigned char)text.at[i]) * 0x100000001b3;
	return value;
}

uint64_t shader_code_write(struct stage *stage, const struct shader_set *set,
			   const struct shader *shader)
{
	struct buffer heading = { 0 }, code = { 0 }, record = { 0 };
	add_heading(&heading, shader);
	add_instructions(&code, set, shader);
	struct text rest = buffer_text(&code);
	uint64_t id = digest(digest(0xcbf29ce484222325, buffer_text(&heading)), rest);
	do {
		const char *begin = rest.at;
		for (int i = 0; i < INSTRUCTIONS_PER_RECORD && rest.size; i++)
			text_take_until(&rest, '\n');
		record_start(&record, SHADER_RECORD);
		record_add_hex(&record, SHADER_KEY_ID, id);
		buffer_add(&record, buffer_text(&heading));
		buffer_add(&record, text_between(begin, rest.at));
		stage_emit_record(stage, buffer_text(&record));
	} while (rest.size);
	buffer_release(&heading);
	buffer_release(&code);
	buffer_release(&record);
	return id;
}
