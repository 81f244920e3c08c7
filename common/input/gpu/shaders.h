/* The shaders of a capture, pieced together from every listing that shows some of their words. */
#pragma once

#include "base/limits.h"
#include "base/string_table.h"
#include "base/tuple_table.h"
#include "stream/shader_record.h"

/* In the order of umr's type numbers. */
#define STAGE_CHOICES "pixel|vertex|compute|hs|gs|es|ls|opaque|unknown"
enum shader_stage { STAGE_PIXEL, STAGE_VERTEX, STAGE_COMPUTE, STAGE_UNKNOWN = 8, STAGE_COUNT };

struct text stage_name(enum shader_stage stage);

#define NO_SHADER UINT32_MAX
#define CONTINUATION_TEXT ";;"

struct code_word {
	uint64_t address;
	uint32_t value;
	uint32_t text;	/* in shader_set.texts */
	uint32_t trust; /* of two texts for one word, the more trusted is kept */
};

/* A size of 0 stands for whatever code of the VMID lies outside every known shader. */
struct shader_place {
	uint64_t vmid, start, size;
};

/* What umr printed in one piece. */
struct listing {
	struct shader_place place;
	enum shader_stage stage;
	ARRAY(struct code_word) words;
};

struct shader {
	struct shader_place place;
	enum shader_stage stage;   /* as umr gave it */
	enum shader_stage guess;   /* from its code; set by shaders_settle() */
	uint32_t previous;	   /* the shader that had its address before, or NO_SHADER */
	uint32_t tenant;	   /* 1 for the first shader at its address, and so on */
	ARRAY(uint64_t) sightings; /* the snapshots that list it, ascending */
	struct tuple_table addresses;
	ARRAY(struct code_word) words; /* by id in `addresses` */
};

/* Empty when zeroed. */
struct shader_set {
	ARRAY(struct shader) shaders;
	struct tuple_table starts;
	ARRAY(uint32_t) newest; /* by id in `starts` */
	struct string_table texts;
};

void listing_add_word(struct listing *listing, struct shader_set *set, uint64_t address,
		      uint32_t value, struct text text);

/* Joins the listing to a shader at its place that it does not contradict, or starts another. */
uint32_t shaders_add(struct shader_set *set, const struct listing *listing, uint64_t snapshot);
/* Works out what umr left unsaid about stages. More listings may follow. */
void shaders_settle(struct shader_set *set);
void shaders_release(struct shader_set *set);

/* NULL when no listing showed it. */
const struct code_word *shader_word(struct shader *shader, uint64_t address);

static inline bool place_holds(struct shader_place place, uint64_t address)
{
	return address - place.start < place.size;
}

static inline enum shader_stage shader_stage(const struct shader *shader)
{
	return shader->stage != STAGE_UNKNOWN ? shader->stage : shader->guess;
}
