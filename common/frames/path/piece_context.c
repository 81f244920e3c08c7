#include "frames/path/piece_context.h"

#include "base/limits.h"
#include "stream/fields.h"

#define VIA_NAMES "self wakeup preemption gpu"

/* With many waiters nearly every piece has a new recipe, and a table of all would only be slow. */
enum { CACHED_RECIPES = 1 << 13 };

/* Compared as bytes. */
struct culprit {
	int64_t cpu, tid, pid;
	name_id name, process, sched, core, khz;
	uint16_t off_cpu, preempted;
};

struct id_names {
	name_id tid, pid;
};

/* The context that a recipe gave, and the same in the slice that last used it. */
struct made_context {
	struct recipe recipe;
	uint32_t generation;
	context_id plain, sliced;
	uint32_t slice_plus_one;
};

void piece_contexts_forget(struct piece_contexts *contexts)
{
	if (!contexts->made)
		contexts->made = allocate(CACHED_RECIPES, sizeof(*contexts->made));
	contexts->generation++;
	contexts->summaries.count = contexts->kind_names.count = contexts->id_names.count = 0;
	tuple_table_release(&contexts->threads);
	contexts->slice_key = intern_label_key(contexts->dictionary, TEXT(SLICE_LABEL));
	contexts->slice_name = 0;
	for (size_t phase = 0; phase < PHASE_KINDS; phase++)
		contexts->phase_names[phase] =
			intern_name(contexts->dictionary, nth_word(PHASE_NAMES, phase));
	for (size_t via = 0; via < VIAS; via++)
		contexts->via_names[via] =
			intern_name(contexts->dictionary, nth_word(VIA_NAMES, via));
}

void piece_contexts_release(struct piece_contexts *contexts)
{
	free(contexts->summaries.items);
	tuple_table_release(&contexts->threads);
	free(contexts->id_names.items);
	free(contexts->made);
	free(contexts->kind_names.items);
}

static name_id name_number(struct dictionary *dictionary, int64_t number)
{
	char digits[NUMBER_MAX_SIZE];
	return number == NO_ID
		       ? 0
		       : intern_name(dictionary, text_between(digits, put_signed(digits, number)));
}

static uint32_t thread_number(struct piece_contexts *contexts, struct culprit thread)
{
	uint32_t index = tuple_table_intern(&contexts->threads, &thread, sizeof(thread));
	if (index == contexts->id_names.count)
		ARRAY_PUSH(contexts->id_names,
			   (struct id_names){ name_number(contexts->dictionary, thread.tid),
					      name_number(contexts->dictionary, thread.pid) });
	return 1 + index;
}

static const struct culprit *thread_numbered(const struct piece_contexts *contexts, uint32_t number)
{
	return (const struct culprit *)contexts->threads.keys + number - 1;
}

static context_id without_unread(struct piece_contexts *contexts, context_id id)
{
	struct dictionary *dictionary = contexts->dictionary;
	struct context context = *context_of(dictionary, id);
	if (contexts->fields_read == UINT64_MAX)
		return id;
	struct field list[LIMIT_FIELDS];
	size_t count = fields_list(dictionary, context.fields, list);
	context.fields = 0;
	for (size_t i = 0; i < count; i++)
		if (list[i].key >= BUILT_IN_KEYS || is_read(contexts, list[i].key))
			context.fields = fields_append(dictionary, context.fields, list[i].key,
						       list[i].value);
	/* A piece has these from its culprit. */
	context.cpu = NO_ID;
	context.off_cpu = context.preempted = false;
	return intern_context(dictionary, context);
}

static struct culprit culprit_of(struct piece_contexts *contexts, const struct context *context,
				 const name_id *values)
{
	return (struct culprit){
		.cpu = is_read(contexts, 0) ? context->cpu : NO_ID,
		.name = is_read(contexts, KEY_CULPRIT) ? context->thread_name : 0,
		.tid = is_read(contexts, KEY_CULPRIT_TID) ? context->tid : NO_ID,
		.process = is_read(contexts, KEY_CULPRIT_PROCESS) ? values[KEY_PROCESS] : 0,
		.pid = is_read(contexts, KEY_CULPRIT_PID) ? context->pid : NO_ID,
		.sched = is_read(contexts, KEY_SCHED) ? values[KEY_SCHED] : 0,
		.core = is_read(contexts, KEY_CORE) ? values[KEY_CORE] : 0,
		.khz = is_read(contexts, KEY_KHZ) ? values[KEY_KHZ] : 0,
		.off_cpu = context->off_cpu,
		.preempted = context->preempted,
	};
}

void summarize_context(struct piece_contexts *contexts, context_id id)
{
	struct dictionary *dictionary = contexts->dictionary;
	struct context context = *context_of(dictionary, id);
	name_id values[BUILT_IN_KEYS] = { 0 };
	for (fields_id at = context.fields; at; at = field_of(dictionary, at)->previous)
		if (field_of(dictionary, at)->key < BUILT_IN_KEYS)
			values[field_of(dictionary, at)->key] = field_of(dictionary, at)->value;
	struct context_summary summary = {
		.own = without_unread(contexts, id),
		.thread = thread_number(contexts, culprit_of(contexts, &context, values)),
		.name = context.thread_name,
		.inferred = values[KEY_INFERRED],
	};
	static const key_id causes[] = { KEY_WAITS_ON, KEY_OWNER, KEY_SERVER, KEY_QUEUE };
	for (size_t i = 0; !summary.waits_on && i < COUNT_OF(causes); i++)
		summary.waits_on = values[causes[i]];
	ARRAY_EXTEND(contexts->summaries, (size_t)id + 1);
	contexts->summaries.items[id] = summary;
}

uint32_t outside_thread(struct piece_contexts *contexts, name_id name)
{
	return thread_number(
		contexts,
		(struct culprit){ .tid = NO_ID, .pid = NO_ID, .name = name, .process = name });
}

static name_id name_of_kind(struct piece_contexts *contexts, uint32_t kind)
{
	ARRAY_EXTEND(contexts->kind_names, (size_t)kind + 1);
	name_id *name = &contexts->kind_names.items[kind];
	if (kind && !*name)
		*name = intern_name(contexts->dictionary, kind_name(contexts->kinds, kind));
	return *name;
}

/* In the order in which they are added. */
static const key_id changed_keys[] = { KEY_SCHED,	    KEY_CORE,	  KEY_KHZ,
				       KEY_WAITS_ON,	    KEY_INFERRED, KEY_CULPRIT,
				       KEY_CULPRIT_TID,	    KEY_VIA,	  KEY_CULPRIT_PID,
				       KEY_CULPRIT_PROCESS, KEY_KIND,	  KEY_PHASE };
enum { CHANGED_KEYS = COUNT_OF(changed_keys) };

/* Every piece has these, so that a script never takes them from the sample before. */
static bool is_always_written(const struct piece_contexts *contexts, key_id key)
{
	return (key == KEY_CULPRIT || key == KEY_CULPRIT_TID) && is_read(contexts, key);
}

/* Gives those keys these values, or removes them for 0. It shares the fields before the first. */
static context_id change_fields(struct piece_contexts *contexts, struct context context,
				name_id values[CHANGED_KEYS])
{
	struct dictionary *dictionary = contexts->dictionary;
	struct field list[LIMIT_FIELDS + CHANGED_KEYS];
	size_t old_count = fields_list(dictionary, context.fields, list), count = 0;
	size_t shared = old_count;
	for (size_t i = 0; i < old_count; i++) {
		struct field field = list[i];
		for (size_t k = 0; k < CHANGED_KEYS; k++) {
			if (changed_keys[k] != field.key)
				continue;
			if (values[k] != field.value && i < shared) {
				shared = i;
				context.fields = field.previous;
			}
			field.value = values[k];
			values[k] = 0;
		}
		if (field.value || !list[i].value)
			list[count++] = field;
	}
	for (size_t k = 0; k < CHANGED_KEYS; k++)
		if (values[k] || is_always_written(contexts, changed_keys[k]))
			list[count++] =
				(struct field){ .key = changed_keys[k], .value = values[k] };
	return append_context(dictionary, context, list + shared, count - shared);
}

static context_id make_context(struct piece_contexts *contexts, const struct recipe *recipe)
{
	struct dictionary *dictionary = contexts->dictionary;
	const struct culprit *culprit = thread_numbered(contexts, recipe->culprit);
	struct id_names ids = contexts->id_names.items[recipe->culprit - 1];
	const struct culprit *last = thread_numbered(contexts, recipe->last_thread);
	struct context context = *context_of(dictionary, recipe->waiter);
	context.cpu = last->cpu;
	context.off_cpu = last->off_cpu;
	context.preempted = last->preempted;
	name_id values[CHANGED_KEYS] = {
		last->sched,
		last->core,
		last->khz,
		recipe->waits_on,
		recipe->inferred,
		culprit->name,
		ids.tid,
		contexts->via_names[recipe->via],
		ids.pid,
		culprit->process,
		name_of_kind(contexts, recipe->kind),
		contexts->phase_names[recipe->phase],
	};
	return change_fields(contexts, context, values);
}

static context_id in_slice(struct piece_contexts *contexts, context_id plain, uint64_t slice)
{
	struct dictionary *dictionary = contexts->dictionary;
	struct context context = *context_of(dictionary, plain);
	if (fields_find(dictionary, context.fields, contexts->slice_key))
		context.fields = fields_without(dictionary, context.fields, contexts->slice_key);
	if (!contexts->slice_name || contexts->named_slice != slice)
		contexts->slice_name = name_number(dictionary, (int64_t)slice);
	contexts->named_slice = slice;
	struct field label = { .key = contexts->slice_key, .value = contexts->slice_name };
	return append_context(dictionary, context, &label, 1);
}

context_id context_of_piece(struct piece_contexts *contexts, const struct recipe *recipe,
			    uint64_t slice)
{
	struct made_context *made =
		&contexts->made[hash_bytes(recipe, sizeof(*recipe)) % CACHED_RECIPES];
	if (made->generation != contexts->generation ||
	    !tuples_equal((const char *)&made->recipe, (const char *)recipe, sizeof(*recipe)))
		*made = (struct made_context){ .recipe = *recipe,
					       .generation = contexts->generation,
					       .plain = make_context(contexts, recipe) };
	if (recipe->phase == PHASE_KINDS)
		return made->plain;
	if (made->slice_plus_one != slice + 1) {
		made->sliced = in_slice(contexts, made->plain, slice);
		made->slice_plus_one = (uint32_t)slice + 1;
	}
	return made->sliced;
}
