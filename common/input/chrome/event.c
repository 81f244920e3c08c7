#include "input/chrome/event.h"

#include "trace/model.h"

/* The old kind does not nest, and its name is part of its identity. */
static void identify(const struct chrome_event *chrome, bool by_name, struct buffer *scratch,
		     struct trace_event *event)
{
	scratch->size = 0;
	buffer_add(scratch, chrome->category);
	buffer_add_byte(scratch, '\0');
	buffer_add(scratch, chrome->id_scope);
	if (by_name) {
		buffer_add_byte(scratch, '\0');
		buffer_add(scratch, chrome->name);
	}
	/* A digest, so that only the name itself counts towards the limit on names. */
	uint64_t digest = hash_bytes(scratch->bytes, scratch->size);
	scratch->size = 0;
	buffer_add(scratch, (struct text){ (const char *)&digest, sizeof(digest) });
	event->scope = buffer_text(scratch);
	event->cookie = chrome->id;
	if (!chrome->id_is_local)
		event->pid = NO_ID;
}

static void place_instant(const struct chrome_event *chrome, struct trace_event *event)
{
	event->kind = TRACE_INSTANT;
	if (chrome->reach == 'g' || chrome->reach == 'p')
		event->tid = NO_ID;
	if (chrome->reach == 'g')
		event->pid = NO_ID;
}

bool chrome_is_marker(char phase)
{
	return phase == 'X' || (phase && strchr("BEiIRbenSFTp", phase));
}

bool chrome_marker(const struct chrome_event *chrome, struct buffer *scratch,
		   struct trace_event *event)
{
	event->name = chrome->name;
	switch (chrome->phase) {
	case 'B':
	case 'E':
		event->kind = chrome->phase == 'B' ? TRACE_BEGIN : TRACE_END;
		return true;
	case 'X':
		event->kind = chrome->has_duration ? TRACE_COMPLETE : TRACE_BEGIN;
		event->duration = chrome->has_duration ? chrome->duration : NEVER_ENDED;
		return true;
	case 'i':
	case 'I':
	case 'R':
		place_instant(chrome, event);
		return true;
	case 'b':
	case 'S':
		event->kind = TRACE_ASYNC_BEGIN;
		identify(chrome, chrome->phase == 'S', scratch, event);
		return true;
	case 'e':
	case 'F':
		event->kind = TRACE_ASYNC_END;
		identify(chrome, chrome->phase == 'F', scratch, event);
		return true;
	case 'n':
	case 'T':
	case 'p':
		event->kind = TRACE_INSTANT;
		event->track = chrome->name.size ? chrome->name : TEXT("-");
		return true;
	default:
		return false;
	}
}

struct text chrome_counter_name(struct text name, struct text series, struct buffer *scratch)
{
	if (text_is(series, "value") || !series.size)
		return name;
	scratch->size = 0;
	buffer_add(scratch, name);
	buffer_add_byte(scratch, ' ');
	buffer_add(scratch, series);
	return buffer_text(scratch);
}

void chrome_report_unread(const uint64_t counts[PHASES], struct sink *sink)
{
	static const char *const kinds[PHASES] = {
		['s'] = "flow starts",	    ['t'] = "flow steps",
		['f'] = "flow ends",	    ['N'] = "new objects",
		['O'] = "object snapshots", ['D'] = "deleted objects",
		['V'] = "memory dumps",	    ['v'] = "memory dumps",
		['c'] = "clock syncs",	    ['('] = "context entries",
		[')'] = "context exits",    ['='] = "id links",
		['M'] = "metadata events",  ['P'] = "samples without a stack",
	};
	struct buffer name = { 0 };
	for (size_t phase = 0; phase < COUNT_OF(kinds); phase++) {
		name.size = 0;
		if (phase > ' ' && phase <= '~')
			buffer_printf(&name, "%s (ph %c)",
				      kinds[phase] ? kinds[phase] : "unknown events", (int)phase);
		else
			buffer_add(&name, TEXT("events without a phase"));
		if (counts[phase])
			sink_unread(sink, buffer_text(&name), counts[phase]);
	}
	buffer_release(&name);
}

void add_event_name(struct buffer *name, struct text given)
{
	for (size_t i = 0; i < given.size; i++) {
		bool is_plain = given.at[i] > ' ' && given.at[i] < '\177';
		buffer_add_byte(name, (char)(given.at[i] == '/' ? ':'
					     : is_plain		? given.at[i]
								: '_'));
	}
}

static bool take_tid(struct unique_tids *tids, int64_t tid)
{
	size_t count = tids->taken.count;
	return tid > 0 && tuple_table_intern(&tids->taken, &tid, sizeof(tid)) == count;
}

int64_t unique_tid(struct unique_tids *tids, int64_t pid, int64_t tid)
{
	int64_t key[2] = { pid, tid };
	if (tids->last_tid && pid == tids->last_key[0] && tid == tids->last_key[1])
		return tids->last_tid;
	size_t index = tuple_table_intern(&tids->threads, key, sizeof(key));
	if (index == tids->tids.count) {
		while (!take_tid(tids, tid))
			tid = FIRST_SPARE_ID + tids->spares++;
		tids->renumbered += tid != key[1];
		ARRAY_PUSH(tids->tids, tid);
	}
	memcpy(tids->last_key, key, sizeof(key));
	return tids->last_tid = tids->tids.items[index];
}

void unique_tids_finish(struct unique_tids *tids, struct sink *sink)
{
	if (tids->renumbered)
		sink_fact(sink, "renumbered threads",
			  "%" PRId64 ", from %d, because their tids are not unique numbers above 0",
			  tids->renumbered, FIRST_SPARE_ID);
	tuple_table_release(&tids->threads);
	tuple_table_release(&tids->taken);
	free(tids->tids.items);
}
