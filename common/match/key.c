#include "match/key.h"

#include "base/buffer.h"
#include "base/number.h"
#include "base/quantity.h"
#include "stream/short_name.h"

/* Android gives an app's directory new random parts at each install. */

#define APP_DIRECTORY "/app/"

/* Takes the directories that follow APP_DIRECTORY if they have such parts, and gives the package.
 */
static bool take_package(struct text *rest, struct text *package)
{
	struct text after = *rest, mark = text_take_until(&after, '/');
	if (text_starts_with(mark, "~~") && text_ends_with(mark, "=="))
		mark = text_take_until(&after, '/');
	*package = text_take_until(&mark, '-'); /* a package's name has none */
	uint64_t number;
	if (!after.size || !(text_ends_with(mark, "==") || parse_decimal(mark, &number)))
		return false;
	*rest = after;
	return true;
}

/*
 * Appends the text with those parts taken out of every path in it: "/data/app/~~a==/p-b==/x" and
 * "/data/app/p-2/x" both give "/data/app/p/x".
 */
static void add_without_install_marks(struct buffer *out, struct text text)
{
	for (const char *at; (at = text_find(text, APP_DIRECTORY));) {
		struct text before = text_between(text.at, at), package;
		text = text_after(text, before.size + strlen(APP_DIRECTORY));
		buffer_printf(out, "%.*s" APP_DIRECTORY, TEXT_ARG(before));
		if ((text_ends_with(before, "/data") || text_find(before, "/mnt/expand/")) &&
		    take_package(&text, &package))
			buffer_printf(out, "%.*s/", TEXT_ARG(package));
	}
	buffer_add(out, text);
}

enum { DEFAULT_STRETCH = 100000000 };

static struct key *add_key(key_list *keys, struct stream_view *view, struct text title,
			   const char *option, bool shortens)
{
	if (is_column_name(title))
		fail("%s: '%.*s' is a column of numbers, and cannot be a key", option,
		     TEXT_BRIEF(title));
	struct key *key = NEW(struct key);
	*key = (struct key){
		.title = text_copy(title), .view = view, .option = option, .shortens = shortens
	};
	ARRAY_PUSH(*keys, key);
	return key;
}

static void parse_plain_key(struct key *key, struct dictionary *dictionary, struct text name)
{
	if (!name.size || text_identifier_size(name) != name.size)
		fail("%s: '%.*s' is not a key; give a field or label, such as symbol or thread, or "
		     "a pick, such as 'innermost file~libGLES'",
		     key->option, TEXT_BRIEF(name));
	bool is_wait = text_is(name, "wait");
	key->attribute = attribute_named(dictionary, is_wait ? TEXT("symbol") : name);
	key->kind = attribute_is_of_frame(key->attribute) ? KEY_OF_LEAF : KEY_OF_CONTEXT;
	if (is_wait)
		key->kind = KEY_OF_WAIT;
}

/* "time" or "time=DURATION" */
static void parse_time_key(struct key *key, struct dictionary *dictionary, struct text typed)
{
	parse_plain_key(key, dictionary, TEXT("time"));
	key->time = TIME_OR_LABEL;
	key->stretch = DEFAULT_STRETCH;
	if (!text_take_prefix(&typed, "time="))
		return;
	char *duration = text_copy(typed);
	key->time = TIME_AS_ASKED;
	key->stretch = parse_duration(key->option, duration);
	free(duration);
	if (!key->stretch)
		fail("%s: the stretches of time must be longer than zero", key->option);
}

/* A name that may be a mistake reads all, since its message lists the fields that there are. */
static uint64_t fields_read_by(struct attribute attribute)
{
	if (attribute.kind == ATTRIBUTE_LABEL || attribute.kind == ATTRIBUTE_FRAME_LABEL)
		return attribute.field && attribute.field != KEY_PHASE ? 1ULL << attribute.field
								       : UINT64_MAX;
	return attribute.kind == ATTRIBUTE_CPU;
}

void keys_parse(key_list *keys, struct stream_view *view, const char *typed, const char *option,
		bool shortens)
{
	struct text whole = text_trim(text_of(typed));
	struct text pick = whole;
	struct text title = whole;
	if (!looks_like_pick(whole))
		title = text_trim(text_take_until(&pick, '='));
	if (title.size && looks_like_pick(pick)) {
		struct key *key = add_key(keys, view, title, option, shortens);
		key->kind = KEY_OF_PICK;
		key->pick = pick_compile(view, pick, option);
		return;
	}
	do {
		struct text name = text_trim(text_take_until(&whole, ','));
		bool is_time = text_is(name, "time") || text_starts_with(name, "time=");
		struct key *key =
			add_key(keys, view, is_time ? TEXT("time") : name, option, shortens);
		(is_time ? parse_time_key : parse_plain_key)(key, view->dictionary, name);
		view->fields_read |= fields_read_by(key->attribute);
	} while (whole.size);
}

void key_destroy(struct key *key)
{
	if (key->pick)
		pick_destroy(key->pick);
	string_table_release(&key->values);
	string_table_release(&key->identities);
	free(key->first_spellings.items);
	memo_release(&key->by_id);
	memo_release(&key->by_name);
	memo_release(&key->is_wait_site);
	buffer_release(&key->joined);
	buffer_release(&key->piece);
	buffer_release(&key->scratch);
	free(key->title);
	free(key);
}

bool key_yield_to_label(struct key *key)
{
	if (!attribute_yield_to_label(key->view, &key->attribute))
		return false;
	key->kind = KEY_OF_CONTEXT;
	key->joins_installs = false;
	memo_forget(&key->by_id);
	return true;
}

static bool shows(const struct key *key, enum attribute_kind kind)
{
	const struct attribute *attributes = &key->attribute;
	size_t count = key->pick ? pick_attributes(key->pick, &attributes) : 1;
	for (size_t i = 0; i < count; i++)
		if (attributes[i].kind == kind)
			return true;
	return false;
}

void key_join_installs(struct key *key)
{
	key->joins_installs = shows(key, ATTRIBUTE_FILE) || shows(key, ATTRIBUTE_LIBRARY);
}

void key_add_identity(const struct key *key, struct text value, struct buffer *out)
{
	(key->joins_installs ? add_without_install_marks : buffer_add)(out, value);
}

static value_id intern_piece(struct key *key)
{
	struct text piece = buffer_text(&key->piece);
	if (!key->joins_installs)
		return string_table_intern(&key->values, piece);
	key->scratch.size = 0;
	key_add_identity(key, piece, &key->scratch);
	uint32_t id = string_table_intern(&key->identities, buffer_text(&key->scratch));
	if (id == key->first_spellings.count)
		ARRAY_PUSH(key->first_spellings, string_table_intern(&key->values, piece));
	return key->first_spellings.items[id];
}

static void add_value(struct key *key, struct buffer *out, struct attribute attribute,
		      struct text value)
{
	key->has_source |= attribute.kind == ATTRIBUTE_SOURCE && !text_is(value, "-");
	if (key->shortens && attribute.kind == ATTRIBUTE_SYMBOL)
		add_short_name(out, value);
	else
		buffer_add(out, value);
}

value_id key_value_of_name(struct key *key, name_id name)
{
	const struct dictionary *dictionary = key->view->dictionary;
	uint32_t *known = memo_at(&key->by_name, dictionary, name);
	if (!*known) {
		key->piece.size = 0;
		add_value(key, &key->piece, key->attribute, name_text(dictionary, name));
		*known = 1 + string_table_intern(&key->values, buffer_text(&key->piece));
	}
	return *known - 1;
}

static value_id describe_frame(struct key *key, frame_id frame)
{
	const struct dictionary *dictionary = key->view->dictionary;
	bool is_marker = key->shortens && frame_is_marker(dictionary, frame_of(dictionary, frame));
	if (!key->pick && key->attribute.kind == ATTRIBUTE_SYMBOL && !is_marker)
		return key_value_of_name(key, frame_of(dictionary, frame)->symbol);
	const struct attribute *attributes = &key->attribute;
	size_t count = key->pick ? pick_attributes(key->pick, &attributes) : 1;
	key->piece.size = 0;
	for (size_t i = 0; i < count; i++) {
		if (i)
			buffer_add_byte(&key->piece, ' ');
		struct text value =
			attribute_of_frame(dictionary, attributes[i], frame, &key->scratch);
		if (is_marker && attributes[i].kind == ATTRIBUTE_SYMBOL)
			buffer_add(&key->piece, short_marker_name(value));
		else
			add_value(key, &key->piece, attributes[i], value);
	}
	return intern_piece(key);
}

value_id key_value_of_frame(struct key *key, frame_id frame)
{
	uint32_t *known = memo_at(&key->by_id, key->view->dictionary, frame);
	if (!*known)
		*known = 1 + describe_frame(key, frame);
	return *known - 1;
}

static value_id value_of_context(struct key *key, context_id context)
{
	const struct dictionary *dictionary = key->view->dictionary;
	uint32_t *known = memo_at(&key->by_id, dictionary, context);
	if (*known)
		return *known - 1;
	name_id name =
		attribute_name_id(dictionary, key->attribute, context_of(dictionary, context));
	if (name && !(key->shortens && key->attribute.field == KEY_MARKER))
		return (*known = 1 + key_value_of_name(key, name)) - 1;
	struct text value =
		attribute_of_context(dictionary, key->attribute, context, &key->scratch);
	if (key->shortens && key->attribute.field == KEY_MARKER &&
	    !fields_find(dictionary, context_of(dictionary, context)->fields, key->attribute.key))
		value = short_marker_name(value);
	*known = 1 + string_table_intern(&key->values, value);
	return *known - 1;
}

/* A kernel frame that says why the thread waits, unlike the scheduler's and the tracer's own. */
static bool is_wait_site(struct key *key, frame_id id)
{
	const struct dictionary *dictionary = key->view->dictionary;
	uint32_t *known = memo_at(&key->is_wait_site, dictionary, id);
	if (!*known) {
		const struct frame *frame = frame_of(dictionary, id);
		struct text name = name_text(dictionary, frame->symbol);
		bool is_site = frame_is_kernel(dictionary, frame) && !text_find(name, "schedule") &&
			       !text_find(name, "switch") && !text_find(name, "perf_t");
		*known = 1U + is_site;
	}
	return *known > 1;
}

static value_id value_of_wait(struct key *key, const struct sample *sample)
{
	for (size_t i = 0; i < sample->depth; i++)
		if (is_wait_site(key, sample->frames[i]))
			return key_value_of_frame(key, sample->frames[i]);
	return key_value_of_name(key, 0);
}

static value_id value_of_pick(struct key *key, const struct sample *sample)
{
	struct picked picked = pick_frames(key->pick, sample);
	if (!picked.count)
		return string_table_intern(&key->values,
					   picked.is_self ? TEXT("<self>") : TEXT("-"));
	if (picked.count == 1)
		return key_value_of_frame(key, picked.frames[0]);
	key->joined.size = 0;
	for (size_t i = 0; i < picked.count; i++) {
		if (i)
			buffer_add(&key->joined, TEXT(PICK_SEPARATOR));
		buffer_add(&key->joined,
			   key_value_text(key, key_value_of_frame(key, picked.frames[i])));
	}
	return string_table_intern(&key->values, buffer_text(&key->joined));
}

uint64_t key_stretch(struct key *key)
{
	if (key->time == TIME_OR_LABEL)
		key->time =
			attribute_exists(key->view, key->attribute) ? NOT_TIME : TIME_BY_DEFAULT;
	return key->time ? key->stretch : 0;
}

/* When the sample's stretch begins, in seconds, with as many decimals as stretches need. */
static value_id value_of_time(struct key *key, const struct sample *sample)
{
	if (sample->time == NO_TIME)
		stream_fail(
			key->view,
			"%s time needs times, and this sample has none (folded stacks and merged "
			"streams have none)",
			key->option);
	uint64_t number = sample->time / key->stretch;
	if (key->last_stretch_plus_one == number + 1)
		return key->last_value;
	uint64_t begin = number * key->stretch;
	key->piece.size = 0;
	buffer_printf(&key->piece, "%" PRIu64 ".%09" PRIu64, begin / 1000000000,
		      begin % 1000000000);
	for (uint64_t unit = 1000; unit <= 1000000 && key->stretch % unit == 0; unit *= 1000)
		key->piece.size -= 3;
	key->last_stretch_plus_one = number + 1;
	return key->last_value = string_table_intern(&key->values, buffer_text(&key->piece));
}

value_id key_value(struct key *key, const struct sample *sample)
{
	if (key->time && key_stretch(key))
		return value_of_time(key, sample);
	switch (key->kind) {
	case KEY_OF_CONTEXT:
		return value_of_context(key, sample->context);
	case KEY_OF_LEAF:
		return key_value_of_frame(key, sample->frames[0]);
	case KEY_OF_WAIT:
		return value_of_wait(key, sample);
	default:
		return value_of_pick(key, sample);
	}
}

struct class_list *key_classes(const struct key *key)
{
	if (!key_is_label(key))
		return NULL;
	return totals_find_label(&key->view->totals,
				 attribute_label(key->view->dictionary, key->attribute));
}

bool key_is_numeric(const struct key *key)
{
	enum attribute_kind kind = key->attribute.kind;
	return !key->pick && (kind == ATTRIBUTE_TID || kind == ATTRIBUTE_PID ||
			      kind == ATTRIBUTE_CPU || kind == ATTRIBUTE_ADDRESS ||
			      key_is_time(key) || strcmp(key->title, SLICE_LABEL) == 0);
}

int key_compare_values(const struct key *key, value_id a, value_id b)
{
	struct text first = key_value_text(key, a);
	struct text second = key_value_text(key, b);
	if (first.size != second.size && key_is_numeric(key))
		return COMPARE(first.size, second.size);
	return text_compare(first, second);
}

void key_finish(const struct key *key)
{
	if (shows(key, ATTRIBUTE_SOURCE) && key->values.strings.count && !key->has_source)
		warning("%s: no frame in the table has a source line; add sp-symbolize --lines, "
			"with binaries that were built with -g",
			key->option);
	if (key->time == TIME_BY_DEFAULT && attribute_exists(key->view, key->attribute))
		fail("%s: only later samples have a label 'time'; write label.time for it, or "
		     "time=100ms for the clock",
		     key->option);
	if (key->pick)
		pick_finish(key->pick);
	else if (!key->time)
		attribute_require(key->view, key->attribute, key->option,
				  "labels come from sp-classify, and slice from sp-window");
}
