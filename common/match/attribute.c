#include "match/attribute.h"

/* No label may have one of these names, so a new field does not belong here. */
static const char *const names[] = {
	[ATTRIBUTE_SYMBOL] = "symbol", [ATTRIBUTE_FILE] = "file",
	[ATTRIBUTE_SOURCE] = "source", [ATTRIBUTE_ADDRESS] = "address",
	[ATTRIBUTE_MODE] = "mode",     [ATTRIBUTE_THREAD] = "thread",
	[ATTRIBUTE_TID] = "tid",       [ATTRIBUTE_PID] = "pid",
	[ATTRIBUTE_CPU] = "cpu",       [ATTRIBUTE_EVENT] = "event",
	[ATTRIBUTE_STATE] = "state",   [ATTRIBUTE_PREEMPTED] = "preempted",
	[ATTRIBUTE_INPUT] = "input",
};

static key_id trace_field_named(const struct dictionary *dictionary, struct text name)
{
	for (key_id key = KEY_SCHED; key < BUILT_IN_KEYS; key++)
		if (text_equal(name, key_text(dictionary, key)))
			return key;
	return 0;
}

struct attribute attribute_named(struct dictionary *dictionary, struct text name)
{
	for (enum attribute_kind kind = 0; kind < COUNT_OF(names); kind++)
		if (names[kind] && text_is(name, names[kind]))
			return (struct attribute){ .kind = kind };
	if (text_starts_with(name, FRAME_LABEL_PREFIX))
		return (struct attribute){ .kind = ATTRIBUTE_FRAME_LABEL,
					   .key = intern_key(dictionary, name) };
	struct text bare = name;
	key_id field = text_take_prefix(&bare, "field.") ? trace_field_named(dictionary, bare) : 0;
	if (field)
		return (struct attribute){ .kind = ATTRIBUTE_LABEL, .key = field, .field = field };
	struct attribute attribute = {
		.kind = text_is(name, "library") ? ATTRIBUTE_LIBRARY : ATTRIBUTE_LABEL,
		.field = trace_field_named(dictionary, name),
		.is_main = text_is(name, "main"),
	};
	text_take_prefix(&name, LABEL_PREFIX);
	attribute.key = intern_label_key(dictionary, name);
	return attribute;
}

bool attribute_yield_to_label(const struct stream_view *view, struct attribute *attribute)
{
	if (attribute->kind != ATTRIBUTE_LIBRARY ||
	    !attribute_exists(view, attribute_as_label(*attribute)))
		return false;
	*attribute = attribute_as_label(*attribute);
	return true;
}

/* A name in brackets is no path, whatever slashes it has. */
static struct text library_of(struct text file)
{
	if (text_ends_with(file, " (deleted)"))
		file.size -= strlen(" (deleted)");
	struct text name = text_base_name(file);
	return text_starts_with(file, "[") || !name.size ? file : name;
}

struct text attribute_of_frame(const struct dictionary *dictionary, struct attribute attribute,
			       frame_id frame, struct buffer *scratch)
{
	const struct frame *it = frame_of(dictionary, frame);
	switch (attribute.kind) {
	case ATTRIBUTE_SYMBOL:
		return name_text(dictionary, it->symbol);
	case ATTRIBUTE_FILE:
		return name_text(dictionary, it->file);
	case ATTRIBUTE_LIBRARY:
		return library_of(name_text(dictionary, it->file));
	case ATTRIBUTE_SOURCE:
		return name_text(dictionary, fields_find(dictionary, it->fields, KEY_SOURCE));
	case ATTRIBUTE_ADDRESS:
		scratch->size = 0;
		buffer_printf(scratch, "%" PRIx64, it->address);
		return buffer_text(scratch);
	case ATTRIBUTE_MODE:
		return frame_is_kernel(dictionary, it) ? TEXT("kernel") : TEXT("user");
	default:
		return name_text(dictionary, fields_find(dictionary, it->fields, attribute.key));
	}
}

static struct text id_text(int64_t id, struct buffer *scratch)
{
	if (id == NO_ID)
		return TEXT("-");
	scratch->size = 0;
	char *digits = buffer_reserve(scratch, NUMBER_MAX_SIZE);
	scratch->size = (size_t)(put_signed(digits, id) - digits);
	return buffer_text(scratch);
}

static name_id label_or_field_id(const struct dictionary *dictionary, struct attribute attribute,
				 const struct context *context)
{
	name_id value = fields_find(dictionary, context->fields, attribute.key);
	return value || !attribute.field
		       ? value
		       : fields_find(dictionary, context->fields, attribute.field);
}

name_id attribute_name_id(const struct dictionary *dictionary, struct attribute attribute,
			  const struct context *context)
{
	if (attribute.kind == ATTRIBUTE_THREAD)
		return context->thread_name;
	if (attribute.kind == ATTRIBUTE_EVENT)
		return context->event;
	return attribute.kind == ATTRIBUTE_LABEL ? label_or_field_id(dictionary, attribute, context)
						 : 0;
}

static struct text label_or_field(const struct dictionary *dictionary, struct attribute attribute,
				  const struct context *context)
{
	name_id value = label_or_field_id(dictionary, attribute, context);
	if (!value && attribute.is_main && context->tid != NO_ID && context->pid != NO_ID)
		return context->tid == context->pid ? TEXT("true") : TEXT("false");
	return name_text(dictionary, value);
}

struct text attribute_of_context(const struct dictionary *dictionary, struct attribute attribute,
				 context_id context, struct buffer *scratch)
{
	const struct context *it = context_of(dictionary, context);
	switch (attribute.kind) {
	case ATTRIBUTE_THREAD:
		return name_text(dictionary, it->thread_name);
	case ATTRIBUTE_TID:
		return id_text(it->tid, scratch);
	case ATTRIBUTE_PID:
		return id_text(it->pid, scratch);
	case ATTRIBUTE_CPU:
		return id_text(it->cpu, scratch);
	case ATTRIBUTE_EVENT:
		return name_text(dictionary, it->event);
	case ATTRIBUTE_STATE:
		if (it->state_unknown)
			return TEXT("unknown");
		return it->off_cpu ? TEXT("off-cpu") : TEXT("on-cpu");
	case ATTRIBUTE_PREEMPTED:
		return it->preempted ? TEXT("true") : TEXT("-");
	case ATTRIBUTE_INPUT:
		return name_text(dictionary, it->input);
	default:
		return label_or_field(dictionary, attribute, it);
	}
}

name_id attribute_alias(const struct dictionary *dictionary, struct attribute attribute,
			context_id context)
{
	const struct context *it = context_of(dictionary, context);
	return attribute.kind == ATTRIBUTE_THREAD && it->tid == it->pid && it->tid != NO_ID
		       ? fields_find(dictionary, it->fields, KEY_PROCESS)
		       : 0;
}

struct text attribute_label(const struct dictionary *dictionary, struct attribute attribute)
{
	struct text key = key_text(dictionary, attribute.key);
	if (attribute.key != attribute.field)
		text_take_until(&key, '.');
	return key;
}

struct text attribute_name(const struct dictionary *dictionary, struct attribute attribute)
{
	if (attribute.kind == ATTRIBUTE_LABEL || attribute.kind == ATTRIBUTE_LIBRARY)
		return attribute_label(dictionary, attribute);
	if (attribute.kind == ATTRIBUTE_FRAME_LABEL)
		return key_text(dictionary, attribute.key);
	return text_of(names[attribute.kind]);
}

bool attribute_exists(const struct stream_view *view, struct attribute attribute)
{
	if (attribute.is_main || attribute.key == attribute.field ||
	    (attribute.kind != ATTRIBUTE_LABEL && attribute.kind != ATTRIBUTE_FRAME_LABEL))
		return true;
	/* sp-blame leaves out the names and ids that it does not know, but never `via`. */
	key_id sign = attribute.field == KEY_PHASE ? KEY_PHASE : KEY_VIA;
	if (attribute.field && view->totals.is_traced &&
	    (attribute.field < KEY_CULPRIT || view_has_key(view, sign) ||
	     view_has_key(view, attribute.field)))
		return true;
	struct text label = attribute_label(view->dictionary, attribute);
	return view_has_key(view, attribute.key) ||
	       (attribute.kind == ATTRIBUTE_FRAME_LABEL &&
		view->dictionary->key_is_used.items[attribute.key]) ||
	       totals_find_label(&view->totals, label) ||
	       (view->segment.slices && text_is(label, SLICE_LABEL));
}

/* What to run for a field that only some streams have. NULL for any other name. */
static const char *origin_of(struct text name)
{
	if (text_is_among(name, "culprit culprit_tid culprit_pid culprit_process via kind"))
		return "sp-blame";
	if (text_is(name, "phase"))
		return "sp-frames | sp-blame";
	if (text_is(name, SLICE_LABEL))
		return "sp-window, or from sp-frames | sp-blame";
	if (text_is(name, "layer"))
		return "sp-classify --builtin graphics, or from rules of your own";
	if (text_is(name, "pace"))
		return "sp-hitches --label";
	if (text_is_among(name,
			  "sched waker waker_tid marker process iowait server server_pid owner "
			  "owner_tid core khz waits_on queue inferred"))
		return "a trace that has it; see --trace, --markers and --sched of sp-decode";
	return NULL;
}

void attribute_require(const struct stream_view *view, struct attribute attribute,
		       const char *place, const char *hint)
{
	if (attribute_exists(view, attribute))
		return;
	const struct dictionary *dictionary = view->dictionary;
	struct buffer known = { 0 };
	for (size_t kind = 0; kind < COUNT_OF(names); kind++)
		if (names[kind])
			buffer_printf(&known, "%s%s", kind ? ", " : "", names[kind]);
	buffer_add(&known, TEXT(", library, main"));
	for (size_t i = 0; i < view->sample_keys.count && known.size < 300; i++) {
		key_id key = view->sample_keys.items[i];
		struct text name = key_text(dictionary, key);
		if (text_take_prefix(&name, LABEL_PREFIX) ||
		    (key >= KEY_SCHED && key < BUILT_IN_KEYS))
			buffer_printf(&known, ", %.*s", TEXT_BRIEF(name));
	}
	struct text name = attribute_name(dictionary, attribute);
	const char *origin = origin_of(name);
	if (origin)
		buffer_printf(&known, "; '%.*s' comes from %s", TEXT_ARG(name), origin);
	fail("%s: unknown field '%.*s'; this stream has %s%s%s", place, TEXT_BRIEF(name),
	     buffer_string(&known), *hint ? "; " : "", hint);
}

bool is_column_name(struct text name)
{
	return text_is_among(
		name, "samples weight percent ms_per_frame weight_per_frame inclusive_samples "
		      "inclusive_weight inclusive_percent inclusive_ms_per_frame "
		      "inclusive_weight_per_frame mean p50 p95 p99 max base new change low high");
}

const char *label_name_problem(struct text name)
{
	if (!name.size || text_identifier_size(name) != name.size ||
	    memchr(name.at, '.', name.size))
		return "a label's name is letters, digits and _, and does not start with a digit";
	for (size_t kind = 0; kind < COUNT_OF(names); kind++)
		if (names[kind] && text_is(name, names[kind]))
			return "that is the name of a field";
	if (text_is_among(name, "wait " SLICE_LABEL))
		return "that is the name of a field";
	if (text_is_among(name,
			  "and or not has leaf innermost outermost callers callees above below as"))
		return "that is a keyword of patterns";
	return is_column_name(name) ? "that is the name of a column" : NULL;
}
