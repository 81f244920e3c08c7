#include "input/gpu/shaders.h"

#include "base/diagnostics.h"

struct text stage_name(enum shader_stage stage)
{
	struct text rest = TEXT(STAGE_CHOICES);
	for (unsigned i = 0; i < stage; i++)
		text_take_until(&rest, '|');
	return text_take_until(&rest, '|');
}

/*
 * A window of code may begin inside an instruction, and its first words then decode as nonsense.
 * So a text is trusted by its distance from the window's start, and fully from a shader's start.
 */
static uint32_t trust_of_next_word(const struct listing *listing, uint64_t address)
{
	uint64_t first = listing->words.count ? listing->words.items[0].address : address;
	if (listing->place.size && first == listing->place.start)
		return UINT32_MAX;
	return (uint32_t)listing->words.count + 1;
}

void listing_add_word(struct listing *listing, struct shader_set *set, uint64_t address,
		      uint32_t value, struct text text)
{
	bool decoded = text.size && !text_is(text, SHADER_UNDECODED) && !text_is(text, "<...>");
	struct code_word word = {
		.address = address,
		.value = value,
		.text = string_table_intern(&set->texts, decoded ? text : TEXT(SHADER_UNDECODED)),
		.trust = decoded ? trust_of_next_word(listing, address) : 0,
	};
	ARRAY_PUSH(listing->words, word);
}

const struct code_word *shader_word(struct shader *shader, uint64_t address)
{
	uint32_t id;
	bool found = tuple_table_find(&shader->addresses, &address, sizeof(address), &id);
	return found ? &shader->words.items[id] : NULL;
}

static bool agrees_with_words(struct shader *shader, const struct code_word *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct code_word *known = shader_word(shader, words[i].address);
		if (known && known->value != words[i].value)
			return false;
	}
	return true;
}

static bool agrees(struct shader *shader, const struct listing *listing)
{
	bool stages_agree = shader->stage == listing->stage || shader->stage == STAGE_UNKNOWN ||
			    listing->stage == STAGE_UNKNOWN;
	return stages_agree && shader->place.size == listing->place.size &&
	       agrees_with_words(shader, listing->words.items, listing->words.count);
}

static void learn_words(struct shader *shader, const struct code_word *words, size_t count)
{
	for (const struct code_word *word = words; count--; word++) {
		if (shader->place.size && !place_holds(shader->place, word->address))
			continue;
		uint32_t id = tuple_table_intern(&shader->addresses, &word->address,
						 sizeof(word->address));
		if (id == shader->words.count)
			ARRAY_PUSH(shader->words, *word);
		else if (word->trust > shader->words.items[id].trust)
			shader->words.items[id] = *word;
	}
}

static uint32_t *newest_at(struct shader_set *set, uint64_t vmid, uint64_t start)
{
	uint64_t key[] = { vmid, start };
	uint32_t id = tuple_table_intern(&set->starts, key, sizeof(key));
	if (id == set->newest.count)
		ARRAY_PUSH(set->newest, NO_SHADER);
	return &set->newest.items[id];
}

static uint32_t find_or_create(struct shader_set *set, const struct listing *listing)
{
	uint32_t *newest = newest_at(set, listing->place.vmid, listing->place.start);
	for (uint32_t id = *newest; id != NO_SHADER; id = set->shaders.items[id].previous)
		if (agrees(&set->shaders.items[id], listing))
			return id;
	if (set->shaders.count == LIMIT_SHADERS)
		fail("the input has more shaders than the limit of %d; read it in parts",
		     LIMIT_SHADERS);
	struct shader shader = {
		.place = listing->place,
		.stage = STAGE_UNKNOWN,
		.guess = STAGE_UNKNOWN,
		.previous = *newest,
		.tenant = *newest == NO_SHADER ? 1 : set->shaders.items[*newest].tenant + 1,
	};
	*newest = (uint32_t)set->shaders.count;
	ARRAY_PUSH(set->shaders, shader);
	return *newest;
}

uint32_t shaders_add(struct shader_set *set, const struct listing *listing, uint64_t snapshot)
{
	uint32_t id = find_or_create(set, listing);
	struct shader *shader = &set->shaders.items[id];
	if (listing->stage != STAGE_UNKNOWN)
		shader->stage = listing->stage;
	learn_words(shader, listing->words.items, listing->words.count);
	size_t seen = shader->sightings.count;
	if (!seen || shader->sightings.items[seen - 1] < snapshot)
		ARRAY_PUSH(shader->sightings, snapshot);
	return id;
}

/* The stage that alone can run this instruction, or STAGE_UNKNOWN. */
static enum shader_stage stage_of_instruction(struct text text)
{
	struct text mnemonic = text_take_word(&text);
	if (text_starts_with(mnemonic, "v_interp") || text_ends_with(mnemonic, "ds_param_load"))
		return STAGE_PIXEL;
	if (!text_is(mnemonic, "exp") && !text_is(mnemonic, "export"))
		return STAGE_UNKNOWN;
	struct text target = text_take_word(&text);
	if (text_starts_with(target, "mrt") || text_starts_with(target, "null"))
		return STAGE_PIXEL;
	bool is_vertex = text_starts_with(target, "pos") || text_starts_with(target, "prim") ||
			 text_starts_with(target, "param");
	return is_vertex ? STAGE_VERTEX : STAGE_UNKNOWN;
}

static enum shader_stage guess_stage(const struct shader_set *set, const struct shader *shader)
{
	bool seen[STAGE_COUNT] = { false };
	for (size_t i = 0; i < shader->words.count; i++) {
		struct text text = string_table_text(&set->texts, shader->words.items[i].text);
		seen[stage_of_instruction(text)] = true;
	}
	if (seen[STAGE_PIXEL] == seen[STAGE_VERTEX])
		return STAGE_UNKNOWN;
	return seen[STAGE_PIXEL] ? STAGE_PIXEL : STAGE_VERTEX;
}

/* umr lists the shaders of a user queue under VMID 0, while its waves have their real one. */
static void learn_from_user_queue(struct shader_set *set, struct shader *shader)
{
	uint32_t id = *newest_at(set, 0, shader->place.start);
	for (; id != NO_SHADER; id = set->shaders.items[id].previous) {
		const struct shader *listed = &set->shaders.items[id];
		if (listed->place.size == shader->place.size &&
		    agrees_with_words(shader, listed->words.items, listed->words.count)) {
			shader->stage = listed->stage;
			learn_words(shader, listed->words.items, listed->words.count);
			return;
		}
	}
}

void shaders_settle(struct shader_set *set)
{
	for (size_t i = 0; i < set->shaders.count; i++) {
		struct shader *shader = &set->shaders.items[i];
		if (!shader->place.size || shader->stage != STAGE_UNKNOWN)
			continue;
		if (shader->place.vmid)
			learn_from_user_queue(set, shader);
		shader->guess = guess_stage(set, shader);
	}
}

void shaders_release(struct shader_set *set)
{
	for (size_t i = 0; i < set->shaders.count; i++) {
		struct shader *shader = &set->shaders.items[i];
		free(shader->sightings.items);
		free(shader->words.items);
		tuple_table_release(&shader->addresses);
	}
	free(set->shaders.items);
	free(set->newest.items);
	tuple_table_release(&set->starts);
	string_table_release(&set->texts);
	*set = (struct shader_set){ 0 };
}
