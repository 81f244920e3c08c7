#include "input/join/roster.h"

/* The kernel keeps 15 bytes of a name, and a stream drops the last if that is a space. */
enum { SHORTENED_NAME_BYTES = 14 };

uint32_t roster_index(struct roster *roster, int64_t tid)
{
	uint32_t index = tuple_table_intern(&roster->tids, &tid, sizeof(tid));
	if (index == roster->members.count)
		ARRAY_PUSH(roster->members, (struct member){ tid, NO_ID, tid, NULL });
	return index;
}

uint32_t roster_add(struct roster *roster, int64_t tid, int64_t pid, struct text name)
{
	uint32_t index = roster_index(roster, tid);
	struct member *member = &roster->members.items[index];
	member->pid = pid;
	if (!member->name || !text_is(name, member->name)) {
		free(member->name);
		member->name = text_copy(name);
	}
	return index;
}

void roster_close(struct roster *roster)
{
	for (uint32_t i = 0; i < roster->members.count; i++) {
		const struct member *member = &roster->members.items[i];
		if (!member->name || member->traced_tid <= 0)
			continue;
		size_t at = tuple_table_intern(&roster->traced_tids, &member->traced_tid,
					       sizeof(member->traced_tid));
		ARRAY_EXTEND(roster->traced_members, at + 1);
		roster->traced_members.items[at] = i;
		if (member->pid != NO_ID && member->traced_tid == member->tid)
			tuple_table_intern(&roster->pids, &member->pid, sizeof(member->pid));
	}
}

const struct member *roster_find(struct roster *roster, int64_t traced_tid)
{
	uint32_t at;
	if (!tuple_table_find(&roster->traced_tids, &traced_tid, sizeof(traced_tid), &at))
		return NULL;
	return &roster->members.items[roster->traced_members.items[at]];
}

bool roster_has_process(struct roster *roster, int64_t pid)
{
	uint32_t at;
	return tuple_table_find(&roster->pids, &pid, sizeof(pid), &at);
}

/* Android keeps the end of a package's name, and everything else the start. */
static bool is_shortened(struct text name, struct text whole)
{
	return name.size >= SHORTENED_NAME_BYTES && name.size < whole.size &&
	       (text_equal(name, (struct text){ whole.at, name.size }) ||
		text_equal(name, text_after(whole, whole.size - name.size)));
}

struct text member_name(const struct member *member, struct text traced)
{
	struct text recorded = text_of(member->name);
	return text_is(traced, "-") || is_shortened(traced, recorded) ? recorded : traced;
}

void roster_release(struct roster *roster)
{
	for (size_t i = 0; i < roster->members.count; i++)
		free(roster->members.items[i].name);
	free(roster->members.items);
	free(roster->traced_members.items);
	tuple_table_release(&roster->tids);
	tuple_table_release(&roster->traced_tids);
	tuple_table_release(&roster->pids);
}
