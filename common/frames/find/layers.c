#include "frames/find/layers.h"

/* How long after queueBuffer has returned a transaction may reach SurfaceFlinger. */
#define TRANSACTION_DELAY (25 * MILLISECOND)

enum { DEEPEST_QUEUE = 64 };

static struct layer *layer_named(struct layers *layers, struct text name)
{
	uint32_t index = string_table_intern(&layers->names, name);
	if (index == layers->all.count) {
		struct layer *layer = NEW(struct layer);
		layer->name = string_table_text(&layers->names, index);
		ARRAY_PUSH(layers->all, layer);
	}
	return layers->all.items[index];
}

static bool ends_in_number(struct text name)
{
	size_t size = name.size;
	while (size && name.at[size - 1] >= '0' && name.at[size - 1] <= '9')
		size--;
	return size && size < name.size && name.at[size - 1] == '#';
}

/* Until the compositor is known, which outside Android is never, only the name can tell. */
static bool may_be_layer(const struct layers *layers, struct text name, int64_t pid)
{
	if (layers->compositor == NO_ID)
		return ends_in_number(name) || package_of_window(name).size ||
		       text_starts_with(name, "SurfaceView");
	return pid == layers->compositor && (!layers->has_numbers || ends_in_number(name));
}

void layers_add_counter(struct layers *layers, const struct marker *counter)
{
	struct text name = counter->name;
	double value = counter->sample->value;
	int64_t pid = counter->process->pid;
	if (text_starts_with(name, "BufferTX - "))
		layers->compositor = pid;
	bool is_transacted = text_take_prefix(&name, "BufferTX - ");
	bool has_number = ends_in_number(name);
	if (!(value >= 0 && value <= DEEPEST_QUEUE) ||
	    !(is_transacted || may_be_layer(layers, name, pid)))
		return;
	struct layer *layer = layer_named(layers, name);
	const struct past_marker *last = QUEUE_BACK(layer->values);
	struct rise rise = { layer, counter->span.begin };
	if ((int64_t)value > (last ? last->value : 0))
		QUEUE_INSERT(layers->rises, time, rise);
	history_add(&layer->values, (struct past_marker){ counter->span, (int64_t)value });
	layer->pid = pid;
	layer->is_transacted = is_transacted;
	layer->is_cut = counter->is_partial;
	layers->has_numbers |= has_number && pid == layers->compositor;
	layers->has_counters |= has_number && pid == layers->compositor;
}

void layers_add_timeline_frame(struct layers *layers, struct text surface, struct span span)
{
	text_take_prefix(&surface, "TX - ");
	history_add(&layer_named(layers, surface)->timeline, (struct past_marker){ span });
}

bool layer_has_timeline_frame(const struct layer *layer, struct span span)
{
	size_t at = history_find(&layer->timeline, span.begin);
	return at < layer->timeline.count && layer->timeline.items[at].span.begin <= span.end;
}

/*
 * First in, first out: a rise to N is latched by the Nth fall. A value is written only when it
 * ends, so after the last one the queue is taken to have fallen.
 */
static uint64_t latch_time(const struct layer *layer, uint64_t rise)
{
	const history *values = &layer->values;
	size_t at = history_find(values, rise + 1), end = MIN(values->count, at + MOST_SEARCHED);
	for (int64_t ahead = at < end ? values->items[at].value : 0; at < end; at++) {
		int64_t value = values->items[at].value;
		int64_t next = at + 1 < values->count ? values->items[at + 1].value
			       : layer->is_cut	      ? value
						      : value - 1;
		ahead -= MAX(value - next, 0);
		if (ahead <= 0)
			return values->items[at].span.end;
	}
	return NO_TIME;
}

static bool may_follow(const struct layers *layers, const struct rise *rise,
		       const struct queue_call *call)
{
	const struct layer *layer = rise->layer;
	if (!layer || layer->pid != layers->compositor ||
	    (call->is_of_views && layer_is_surface_view(layer)))
		return false;
	return layer->is_transacted || (rise->time <= call->span.end &&
					(!layers->has_numbers || ends_in_number(layer->name)));
}

/* Several threads may be queueing at once. 0 rules the rise out. */
static int likelihood(const struct rise *rise, const struct queue_call *call)
{
	const struct layer *layer = rise->layer;
	struct process *process = call->process;
	bool is_named = process->name.size && text_find(layer->name, buffer_string(&process->name));
	if (layer->owner && layer->owner != process)
		return is_named ? 3 : rise->time <= call->span.end;
	if (is_named)
		return 5 + (layer == call->usual) + 2 * layer_is_surface_view(layer);
	return layer->owner ? 4 : 2;
}

struct latch layers_take(struct layers *layers, struct queue_call call)
{
	size_t low = QUEUE_FIND(layers->rises, time, call.span.begin);
	uint64_t until = MAX(call.span.end, MIN(call.span.end + TRANSACTION_DELAY, call.next));
	struct rise *best = NULL;
	int highest = 0;
	for (size_t i = low; i < MIN(layers->rises.count, low + MOST_SEARCHED) &&
			     layers->rises.items[i].time <= until;
	     i++) {
		struct rise *rise = &layers->rises.items[i];
		int score = may_follow(layers, rise, &call) ? likelihood(rise, &call) : 0;
		if (score > highest) {
			highest = score;
			best = rise;
		}
	}
	if (!best)
		return (struct latch){ NULL, NO_TIME };
	struct latch latch = { best->layer, latch_time(best->layer, best->time) };
	best->layer = NULL;
	latch.layer->owner = call.process;
	layers->has_counters = true;
	return latch;
}

bool layers_next_untaken(struct layers *layers, uint64_t before, uint64_t *time,
			 struct latch *latch)
{
	while (QUEUE_SIZE(layers->rises) && QUEUE_FRONT(layers->rises)->time < before) {
		struct rise rise = *QUEUE_FRONT(layers->rises);
		QUEUE_POP(layers->rises);
		if (rise.layer && rise.layer->pid == layers->compositor) {
			*time = rise.time;
			*latch = (struct latch){ rise.layer, latch_time(rise.layer, rise.time) };
			return true;
		}
	}
	return false;
}

void layers_release(struct layers *layers)
{
	for (size_t i = 0; i < layers->all.count; i++) {
		free(layers->all.items[i]->values.items);
		free(layers->all.items[i]->timeline.items);
		free(layers->all.items[i]);
	}
	free(layers->all.items);
	free(layers->rises.items);
	string_table_release(&layers->names);
}
