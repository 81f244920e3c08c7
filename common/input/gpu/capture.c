#include "input/gpu/capture.h"

void capture_start_source(struct capture *capture, const char *name)
{
	struct wave_source source = { .name = name, .first_wave = capture->waves.count };
	ARRAY_PUSH(capture->sources, source);
}

void capture_release(struct capture *capture)
{
	shaders_release(&capture->code);
	free(capture->waves.items);
	free(capture->sources.items);
	*capture = (struct capture){ 0 };
}

/* Shaders in the order of VMID and start. */
struct shader_range {
	struct shader_place place;
	uint64_t reach; /* the highest end of this and the VMID's earlier ranges */
	uint32_t shader;
};

typedef ARRAY(struct shader_range) range_list;

static int compare_places(struct shader_place a, struct shader_place b)
{
	return a.vmid != b.vmid ? COMPARE(a.vmid, b.vmid) : COMPARE(a.start, b.start);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct shader_range *a = left, *b = right;
	int order = compare_places(a->place, b->place);
	return order ? order : COMPARE(b->shader, a->shader);
}

static range_list sorted_ranges(const struct shader_set *set)
{
	range_list ranges = { 0 };
	for (uint32_t id = 0; id < set->shaders.count; id++) {
		struct shader_place place = set->shaders.items[id].place;
		if (place.size)
			ARRAY_PUSH(ranges,
				   (struct shader_range){ place, place.start + place.size, id });
	}
	ARRAY_SORT(ranges, compare_ranges);
	for (size_t i = 1; i < ranges.count; i++) {
		struct shader_range *range = &ranges.items[i];
		if (range[-1].place.vmid == range->place.vmid)
			range->reach = MAX(range->reach, range[-1].reach);
	}
	return ranges;
}

static size_t count_ranges_up_to(const range_list *ranges, struct shader_place place)
{
	size_t low = 0, high = ranges->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_places(ranges->items[middle].place, place) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* How many snapshots lie between `snapshot` and the nearest that lists the shader. */
static uint64_t distance_to(const struct shader *shader, uint64_t snapshot)
{
	const uint64_t *seen = shader->sightings.items;
	size_t low = 0, high = shader->sightings.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (seen[middle] < snapshot)
			low = middle + 1;
		else
			high = middle;
	}
	uint64_t before = low ? snapshot - seen[low - 1] : UINT64_MAX;
	uint64_t after = low < shader->sightings.count ? seen[low] - snapshot : UINT64_MAX;
	return MIN(before, after);
}

/* Whether the code listed with the wave shows that it was in some other shader. */
static bool contradicts(struct shader_set *set, const struct wave *wave, struct shader *shader)
{
	if (wave->listed == NO_SHADER)
		return false;
	const struct code_word *own = shader_word(&set->shaders.items[wave->listed], wave->pc);
	const struct code_word *other = shader_word(shader, wave->pc);
	return own && other && own->value != other->value;
}

struct choice {
	uint32_t shader, candidates;
	uint64_t distance;
};

static void consider(struct choice *choice, const struct shader_set *set, uint32_t id,
		     const struct wave *wave)
{
	uint64_t distance = distance_to(&set->shaders.items[id], wave->snapshot);
	if (!choice->candidates++ || distance < choice->distance) {
		choice->shader = id;
		choice->distance = distance;
	}
}

static struct choice choose_by_range(struct shader_set *set, const range_list *ranges,
				     const struct wave *wave, uint64_t vmid)
{
	struct choice choice = { 0 };
	size_t count = count_ranges_up_to(ranges, (struct shader_place){ vmid, wave->pc, 0 });
	while (count--) {
		const struct shader_range *range = &ranges->items[count];
		if (range->place.vmid != vmid || range->reach <= wave->pc)
			break;
		if (place_holds(range->place, wave->pc) &&
		    !contradicts(set, wave, &set->shaders.items[range->shader]))
			consider(&choice, set, range->shader, wave);
	}
	return choice;
}

/* For a wave in no known shader: the loose code of its VMID that was seen nearest to it. */
static uint32_t choose_loose_code(struct shader_set *set, const struct wave *wave)
{
	if (wave->listed != NO_SHADER)
		return wave->listed;
	struct listing none = { .place.vmid = wave->vmid, .stage = STAGE_UNKNOWN };
	struct choice choice = { 0 };
	for (uint32_t id = shaders_add(set, &none, 0); id != NO_SHADER;
	     id = set->shaders.items[id].previous)
		consider(&choice, set, id, wave);
	return choice.shader;
}

uint64_t capture_attribute(struct capture *capture, size_t first)
{
	struct shader_set *set = &capture->code;
	shaders_settle(set);
	range_list ranges = sorted_ranges(set);
	uint64_t doubtful = 0;
	for (size_t i = first; i < capture->waves.count; i++) {
		struct wave *wave = &capture->waves.items[i];
		wave->shader = wave->listed;
		if (wave->listed != NO_SHADER && set->shaders.items[wave->listed].place.size)
			continue;
		struct choice choice = choose_by_range(set, &ranges, wave, wave->vmid);
		if (!choice.candidates) /* a user queue's shaders are listed under VMID 0 */
			choice = choose_by_range(set, &ranges, wave, 0);
		wave->shader = choice.candidates ? choice.shader : choose_loose_code(set, wave);
		doubtful += choice.candidates > 1 && choice.distance;
	}
	free(ranges.items);
	return doubtful;
}
