#include "frames/causes/suspects.h"

#include "frames/causes/runtimes.h"
#include "stream/short_name.h"

/* The low bits of what `by_frame` holds; the suspect is above them. */
enum role { ROLE_CODE = 1, ROLE_RUNTIME, ROLE_JOINT, ROLE_NONE, ROLE_BITS = 3 };

static void check_titles(const struct suspects *suspects)
{
	for (size_t i = 0; i < suspects->keys.count; i++) {
		const char *title = suspect_column_title(suspects, i);
		if (text_is_among(text_of(title), "name begin ms cause_ms typical_ms excess_ms "
						  "slices worst_ms worst_slice"))
			fail("--by: '%s' is the name of a column here; write label.%s for a label, "
			     "or give a pick another title",
			     title, title);
		for (size_t earlier = 0; earlier < i; earlier++)
			if (strcmp(title, suspect_column_title(suspects, earlier)) == 0)
				fail("--by: two keys are called '%s'; TITLE=PICK names a pick",
				     title);
	}
}

void suspects_init(struct suspects *suspects, struct stream_view *view, struct arguments by,
		   bool shortens)
{
	*suspects = (struct suspects){ .view = view, .shortens = shortens };
	for (size_t i = 0; i < by.count; i++)
		keys_parse(&suspects->keys, view, by.items[i], "--by", shortens);
	check_titles(suspects);
	ARRAY_EXTEND(suspects->values, suspects->keys.count);
}

void suspects_release(struct suspects *suspects)
{
	for (size_t i = 0; i < suspects->keys.count; i++)
		key_destroy(suspects->keys.items[i]);
	free(suspects->keys.items);
	free(suspects->last_seen.items);
	free(suspects->found.items);
	free(suspects->values.items);
	tuple_table_release(&suspects->rows);
	string_table_release(&suspects->functions);
	memo_release(&suspects->by_frame);
	buffer_release(&suspects->name);
}

static uint32_t learn_frame(struct suspects *suspects, frame_id id)
{
	const struct dictionary *dictionary = suspects->view->dictionary;
	const struct frame *frame = frame_of(dictionary, id);
	struct text file = name_text(dictionary, frame->file);
	struct text name = name_text(dictionary, frame->symbol);
	if (!frame->symbol || text_is(name, NOT_SAMPLED))
		return ROLE_NONE;
	enum role role = text_is(file, BLAME_FILE)	       ? ROLE_JOINT
			 : frame_is_runtime(dictionary, frame) ? ROLE_RUNTIME
							       : ROLE_CODE;
	/* A marker that counts its frames would be new in each, and so all excess. */
	if (text_is(file, MARKER_FILE)) {
		name = short_marker_name(name);
	} else if (suspects->shortens && role != ROLE_JOINT) {
		suspects->name.size = 0;
		add_short_name(&suspects->name, name);
		name = buffer_text(&suspects->name);
	}
	uint32_t suspect = string_table_intern(&suspects->functions, name);
	ARRAY_EXTEND(suspects->last_seen, (size_t)suspect + 1);
	return suspect << ROLE_BITS | role;
}

static enum role role_of(uint32_t known)
{
	return (enum role)(known & ((1U << ROLE_BITS) - 1));
}

static void add_found(struct suspects *suspects, uint32_t known)
{
	uint32_t suspect = known >> ROLE_BITS;
	if (suspects->last_seen.items[suspect] == suspects->serial)
		return;
	suspects->last_seen.items[suspect] = suspects->serial;
	suspects->found.items[suspects->found.count++] = suspect;
}

/* Time without frames has nothing in common between threads, so each gets its own suspect. */
static uint32_t find_nameless(struct suspects *suspects, const struct sample *sample)
{
	const struct dictionary *dictionary = suspects->view->dictionary;
	struct buffer *name = &suspects->name;
	name->size = 0;
	buffer_add(name, name_text(dictionary, frame_of(dictionary, sample->frames[0])->symbol));
	buffer_add(name, (struct text){ "", 1 });
	buffer_add(name,
		   name_text(dictionary, context_of(dictionary, sample->context)->thread_name));
	return string_table_intern(&suspects->functions, buffer_text(name));
}

/* Joints part the threads' stacks. A stack's runtime frames count only if it has no others. */
static void find_functions(struct suspects *suspects, const struct sample *sample)
{
	const struct dictionary *dictionary = suspects->view->dictionary;
	uint32_t *known = memo_values(&suspects->by_frame, dictionary, dictionary->frames.count);
	const frame_id *frames = sample->frames;
	suspects->serial++;
	for (size_t root = sample->depth, leaf; root; root = leaf ? leaf - 1 : 0) {
		enum role wanted = ROLE_RUNTIME;
		for (leaf = root; leaf; leaf--) {
			uint32_t *entry = &known[frames[leaf - 1]];
			if (!*entry)
				*entry = learn_frame(suspects, frames[leaf - 1]);
			if (role_of(*entry) == ROLE_JOINT)
				break;
			if (role_of(*entry) == ROLE_CODE)
				wanted = ROLE_CODE;
		}
		for (size_t i = root; i > leaf; i--)
			if (role_of(known[frames[i - 1]]) == wanted)
				add_found(suspects, known[frames[i - 1]]);
		if (leaf)
			add_found(suspects, known[frames[leaf - 1]]);
	}
	if (!suspects->found.count)
		suspects->found.items[suspects->found.count++] = find_nameless(suspects, sample);
}

void suspects_find(struct suspects *suspects, const struct sample *sample)
{
	ARRAY_RESERVE(suspects->found, sample->depth);
	suspects->found.count = 0;
	if (!suspects->keys.count) {
		find_functions(suspects, sample);
		return;
	}
	for (size_t i = 0; i < suspects->keys.count; i++)
		suspects->values.items[i] = key_value(suspects->keys.items[i], sample);
	suspects->found.items[suspects->found.count++] = tuple_table_intern(
		&suspects->rows, suspects->values.items, suspects->keys.count * sizeof(value_id));
}

size_t suspect_column_count(const struct suspects *suspects)
{
	return MAX(suspects->keys.count, 1);
}

const char *suspect_column_title(const struct suspects *suspects, size_t column)
{
	return suspects->keys.count ? suspects->keys.items[column]->title : "cause";
}

struct text suspect_text(const struct suspects *suspects, uint32_t suspect, size_t column)
{
	if (suspect == NO_SUSPECT)
		return TEXT("-");
	if (!suspects->keys.count) {
		struct text name = string_table_text(&suspects->functions, suspect);
		return (struct text){ name.at, strnlen(name.at, name.size) };
	}
	const value_id *row =
		(const value_id *)suspects->rows.keys + suspect * suspects->keys.count;
	return key_value_text(suspects->keys.items[column], row[column]);
}
