/* The threads and processes that own tracks. The ids that they give may be a pid namespace's. */
#include "input/chrome/event.h"
#include "input/perfetto/perfetto.h"

struct owner {
	uint32_t name; /* in `names` */
	/* From the second pass on. */
	int64_t pid, tid;
	uint32_t thread; /* in `thread_names` */
};

struct perfetto_owners {
	struct tuple_table keys, thread_keys;
	ARRAY(struct owner) list;     /* by key */
	ARRAY(uint32_t) thread_names; /* by thread key: what the model was last told */
	struct string_table names;    /* where 0 is empty */
	struct unique_tids tids;
};

struct perfetto_owners *perfetto_owners_create(void)
{
	struct perfetto_owners *owners = NEW(struct perfetto_owners);
	string_table_intern(&owners->names, TEXT(""));
	return owners;
}

/* A thread is often named after its first events, so its last name holds from the start. */
int64_t perfetto_owners_add(struct perfetto *perfetto, struct owner_key key, struct text name)
{
	struct perfetto_owners *owners = perfetto->owners;
	size_t index = tuple_table_intern(&owners->keys, &key, sizeof(key));
	ARRAY_EXTEND(owners->list, index + 1);
	if (name.size)
		owners->list.items[index].name = string_table_intern(&owners->names, name);
	return (int64_t)index;
}

struct owner_key perfetto_owners_key(const struct perfetto *perfetto, int64_t owner)
{
	return ((const struct owner_key *)perfetto->owners->keys.keys)[owner];
}

static void announce(struct perfetto *perfetto, const struct owner *owner)
{
	struct trace_event event = perfetto_event(perfetto, TRACE_THREAD_NAME, 0);
	event.target = owner->tid;
	event.target_pid = owner->pid;
	*(owner->tid == NO_ID ? &event.name : &event.target_name) =
		string_table_text(&perfetto->owners->names, owner->name);
	trace_model_add(perfetto->model, &event);
}

void perfetto_owners_begin(struct perfetto *perfetto)
{
	struct perfetto_owners *owners = perfetto->owners;
	const struct owner_key *keys = owners->keys.keys;
	for (size_t i = 0; i < owners->list.count; i++) {
		struct owner *owner = &owners->list.items[i];
		owner->pid = perfetto_threads_outer_id(perfetto, keys[i].writer_pid, keys[i].pid);
		owner->tid = perfetto_threads_outer_id(perfetto, keys[i].writer_pid, keys[i].tid);
		if (owner->tid != NO_ID)
			owner->tid = unique_tid(&owners->tids, owner->pid, owner->tid);
		owner->thread =
			tuple_table_intern(&owners->thread_keys, &owner->tid, sizeof(owner->tid));
		ARRAY_EXTEND(owners->thread_names, (size_t)owner->thread + 1);
		if (owner->tid == NO_ID && owner->name)
			announce(perfetto, owner);
	}
}

/* Of several owners with one tid, the first that has a name gives it from the start. */
void perfetto_owners_name_threads(struct perfetto *perfetto)
{
	struct perfetto_owners *owners = perfetto->owners;
	for (size_t i = 0; i < owners->list.count; i++) {
		const struct owner *owner = &owners->list.items[i];
		uint32_t *told = &owners->thread_names.items[owner->thread];
		if (owner->tid != NO_ID && !*told) {
			announce(perfetto, owner);
			*told = owner->name;
		}
	}
}

void perfetto_owners_resolve(struct perfetto *perfetto, int64_t *pid, int64_t *tid)
{
	struct perfetto_owners *owners = perfetto->owners;
	if (*pid != NO_ID)
		*pid = owners->list.items[*pid].pid;
	if (*tid == NO_ID)
		return;
	const struct owner *owner = &owners->list.items[*tid];
	uint32_t *told = &owners->thread_names.items[owner->thread];
	*tid = owner->tid;
	if (owner->tid != NO_ID && owner->name && owner->name != *told) {
		*told = owner->name;
		announce(perfetto, owner);
	}
}

void perfetto_owners_finish(struct perfetto *perfetto)
{
	struct perfetto_owners *owners = perfetto->owners;
	unique_tids_finish(&owners->tids, perfetto->sink);
	tuple_table_release(&owners->keys);
	tuple_table_release(&owners->thread_keys);
	free(owners->list.items);
	free(owners->thread_names.items);
	string_table_release(&owners->names);
	free(owners);
}
