#include "output/listing/carried_code.h"

#include "base/number.h"
#include "stream/record.h"
#include "stream/shader_record.h"

enum { WORD_DIGITS = 8 };

uint32_t carried_code_index(struct carried_code *carried, struct text id)
{
	uint32_t index = string_table_intern(&carried->ids, id);
	if (index == carried->shaders.count)
		ARRAY_PUSH(carried->shaders, (struct carried_shader){ .same_as = index });
	return index;
}

static struct text keep(struct carried_code *carried, struct text text)
{
	return string_table_text(&carried->texts, string_table_intern(&carried->texts, text));
}

static bool add_instruction(struct carried_code *carried, struct carried_shader *shader,
			    struct text value)
{
	struct instruction instruction = { .target_name = TEXT("") };
	if (!parse_hex(text_take_word(&value), &instruction.address))
		return false;
	struct buffer encoding = { 0 };
	bool valid = true;
	for (struct text words = text_take_word(&value); words.size; instruction.size += 4) {
		struct text word = text_take_until(&words, ',');
		uint64_t number;
		valid &= word.size == WORD_DIGITS && parse_hex(word, &number);
		buffer_printf(&encoding, "%s%.*s", encoding.size ? " " : "", TEXT_ARG(word));
	}
	instruction.encoding = keep(carried, buffer_text(&encoding));
	buffer_release(&encoding);
	value = text_trim(value);
	instruction.text =
		text_is(value, SHADER_UNDECODED) ? TEXT("(not decoded)") : keep(carried, value);
	note_amdgpu_branch(&instruction);
	ARRAY_PUSH(shader->code, instruction);
	return valid && instruction.size;
}

static bool note_field(struct carried_code *carried, struct carried_shader *shader, struct text key,
		       struct text value)
{
	if (text_is(key, SHADER_KEY_INSTRUCTION))
		return add_instruction(carried, shader, value);
	if (text_is(key, SHADER_KEY_VMID))
		return parse_decimal(value, &shader->vmid);
	if (text_is(key, SHADER_KEY_START))
		return parse_hex(value, &shader->start);
	if (text_is(key, SHADER_KEY_SIZE))
		return parse_decimal(value, &shader->size);
	if (text_is(key, SHADER_KEY_NAME))
		shader->name = keep(carried, value);
	else if (text_is(key, SHADER_KEY_STAGE))
		shader->stage = keep(carried, value);
	else if (text_is(key, SHADER_KEY_STAGE_SOURCE))
		shader->stage_is_guessed = text_is(value, SHADER_STAGE_GUESSED);
	return true;
}

const char *carried_code_note_record(struct carried_code *carried, struct text record)
{
	struct text id;
	if (!record_find(record, SHADER_KEY_ID, &id))
		return "a shader record lacks its id";
	uint32_t index = carried_code_index(carried, id);
	struct carried_shader *shader = &carried->shaders.items[index];
	for (struct text key, value; record_next_field(&record, &key, &value);)
		if (!note_field(carried, shader, key, value))
			return "a shader record has a malformed number or instruction";
	if (!shader->name.size || !shader->stage.size)
		return "a shader record lacks its name or stage";
	shader->is_described = true;
	return NULL;
}

static bool code_agrees(const instruction_list *a, const instruction_list *b)
{
	for (size_t i = 0; i < b->count; i++) {
		const struct instruction *one = &b->items[i], *other = code_find(a, one->address);
		if (other && other->address == one->address &&
		    memcmp(one->encoding.at, other->encoding.at,
			   MIN(one->encoding.size, other->encoding.size)) != 0)
			return false;
	}
	return true;
}

static bool is_same_shader(const struct carried_shader *a, const struct carried_shader *b)
{
	return a->vmid == b->vmid && a->start == b->start && a->size == b->size &&
	       text_equal(a->name, b->name) && text_equal(a->stage, b->stage) &&
	       code_agrees(&a->code, &b->code);
}

static void absorb(struct carried_shader *kept, const struct carried_shader *other)
{
	for (size_t i = 0; i < other->code.count; i++)
		ARRAY_PUSH(kept->code, other->code.items[i]);
	code_sort(&kept->code);
	kept->stage_is_guessed &= other->stage_is_guessed;
}

void carried_code_join(struct carried_code *carried)
{
	struct carried_shader *shaders = carried->shaders.items;
	/* Chains of the shaders kept so far, by name; each link is an index plus one. */
	uint32_t *newest = allocate(carried->texts.strings.count + 1, sizeof(*newest));
	uint32_t *previous = allocate(carried->shaders.count + 1, sizeof(*previous));
	for (uint32_t i = 0; i < carried->shaders.count; i++) {
		if (!shaders[i].is_described)
			continue;
		code_sort(&shaders[i].code);
		uint32_t *chain = &newest[string_table_intern(&carried->texts, shaders[i].name)];
		uint32_t link = *chain;
		while (link && !is_same_shader(&shaders[link - 1], &shaders[i]))
			link = previous[link - 1];
		if (link) {
			absorb(&shaders[link - 1], &shaders[i]);
			shaders[i].same_as = link - 1;
		} else {
			previous[i] = *chain;
			*chain = i + 1;
		}
	}
	free(newest);
	free(previous);
}

void carried_code_release(struct carried_code *carried)
{
	for (size_t i = 0; i < carried->shaders.count; i++)
		free(carried->shaders.items[i].code.items);
	free(carried->shaders.items);
	string_table_release(&carried->ids);
	string_table_release(&carried->texts);
	*carried = (struct carried_code){ 0 };
}
