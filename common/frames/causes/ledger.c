#include "frames/causes/ledger.h"

#include "frames/causes/suspects.h"
#include "hold/sorter.h"

enum { LEDGER_BYTES = 16 << 20 };

struct ledger_entry {
	uint32_t slice, party, suspect, caller;
	uint64_t time, lead; /* of `caller` over all others, as in Boyer and Moore's vote */
	double depths;	     /* times the time at each */
};

typedef ARRAY(struct ledger_entry) entry_list;

struct ledger {
	struct sorter *sorter; /* of entries, by suspect and then by slice */

	uint32_t slice; /* whose entries are open */
	entry_list open;
	struct tuple_table open_index; /* by suspect and party */
	ARRAY(uint32_t) latest;	       /* by suspect: its open entry, if that is its own */

	uint64_t whole_slices;
	entry_list group, sums;
	ARRAY(uint64_t) sorted, leading;
};

struct ledger *ledger_create(void)
{
	struct ledger *ledger = NEW(struct ledger);
	ledger->sorter = sorter_create(LEDGER_BYTES);
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	sorter_destroy(ledger->sorter);
	tuple_table_release(&ledger->open_index);
	free(ledger->open.items);
	free(ledger->latest.items);
	free(ledger->group.items);
	free(ledger->sums.items);
	free(ledger->sorted.items);
	free(ledger->leading.items);
	free(ledger);
}

static void close_slice(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->open.count; i++) {
		const struct ledger_entry *entry = &ledger->open.items[i];
		sorter_add(
			ledger->sorter,
			(struct sorter_item){ .time = (uint64_t)entry->suspect << 32 | entry->slice,
					      .bytes = { (const char *)entry, sizeof(*entry) } });
	}
	ledger->open.count = 0;
	tuple_table_release(&ledger->open_index);
}

static struct ledger_entry *open_entry(struct ledger *ledger, uint32_t suspect, uint32_t party)
{
	ARRAY_EXTEND(ledger->latest, (size_t)suspect + 1);
	uint32_t *index = &ledger->latest.items[suspect];
	if (*index >= ledger->open.count || ledger->open.items[*index].suspect != suspect ||
	    ledger->open.items[*index].party != party) {
		uint32_t key[] = { suspect, party };
		*index = tuple_table_intern(&ledger->open_index, key, sizeof(key));
		if (*index == ledger->open.count)
			ARRAY_PUSH(ledger->open, (struct ledger_entry){ .slice = ledger->slice,
									.party = party,
									.suspect = suspect });
	}
	return &ledger->open.items[*index];
}

static void add_to_entry(struct ledger_entry *entry, struct ledger_entry more)
{
	entry->time = checked_add(entry->time, more.time);
	entry->depths += more.depths;
	if (entry->caller == more.caller) {
		entry->lead += more.lead;
	} else if (entry->lead > more.lead) {
		entry->lead -= more.lead;
	} else {
		entry->caller = more.caller;
		entry->lead = more.lead - entry->lead;
	}
}

void ledger_add(struct ledger *ledger, uint32_t slice, uint32_t party, const uint32_t *suspects,
		size_t count, uint64_t time)
{
	if (slice != ledger->slice)
		close_slice(ledger);
	ledger->slice = slice;
	for (size_t i = 0; i < count; i++)
		add_to_entry(open_entry(ledger, suspects[i], party),
			     (struct ledger_entry){ .caller = i ? suspects[i - 1] : NO_SUSPECT,
						    .time = time,
						    .lead = time,
						    .depths = (double)i * (double)time });
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Leaving one slice out moves the median to one of two neighbours. */
struct middle {
	uint64_t lower, upper;
};

static uint64_t median_without(struct middle middle, uint64_t time)
{
	return time > middle.lower ? middle.lower : middle.upper;
}

/* Sums entries, which are in order of their slices, into ledger->sums, one for each slice. */
static struct middle sum_by_slice(struct ledger *ledger, const struct ledger_entry *entries,
				  size_t count)
{
	entry_list *sums = &ledger->sums;
	sums->count = ledger->sorted.count = 0;
	for (size_t i = 0; i < count; i++)
		if (i && entries[i].slice == entries[i - 1].slice)
			add_to_entry(&sums->items[sums->count - 1], entries[i]);
		else
			ARRAY_PUSH(*sums, entries[i]);
	uint64_t zeros = ledger->whole_slices - sums->count;
	uint64_t upper = ledger->whole_slices / 2;
	if (upper < zeros)
		return (struct middle){ 0 };
	for (size_t i = 0; i < sums->count; i++)
		ARRAY_PUSH(ledger->sorted, sums->items[i].time);
	ARRAY_SORT(ledger->sorted, compare_times);
	return (struct middle){ upper > zeros ? ledger->sorted.items[upper - zeros - 1] : 0,
				ledger->sorted.items[upper - zeros] };
}

static int compare_parties(const void *first, const void *second)
{
	const struct ledger_entry *a = first, *b = second;
	return a->party != b->party ? COMPARE(a->party, b->party) : COMPARE(a->slice, b->slice);
}

static int compare_slices(const void *first, const void *second)
{
	return COMPARE(((const struct charge *)first)->slice,
		       ((const struct charge *)second)->slice);
}

/* `charges` are those of the group's suspect. */
static void choose_parties(struct ledger *ledger, struct charge *charges, size_t count)
{
	entry_list *group = &ledger->group;
	ARRAY_SORT(*group, compare_parties);
	ledger->leading.count = 0;
	ARRAY_EXTEND(ledger->leading, count);
	for (size_t first = 0, end = 0; first < group->count; first = end) {
		while (end < group->count && group->items[end].party == group->items[first].party)
			end++;
		struct middle middle = sum_by_slice(ledger, group->items + first, end - first);
		for (size_t i = 0; i < ledger->sums.count; i++) {
			const struct ledger_entry *sum = &ledger->sums.items[i];
			uint64_t typical = median_without(middle, sum->time);
			if (sum->time <= typical)
				continue;
			struct charge *charge =
				bsearch(&(struct charge){ .slice = sum->slice }, charges, count,
					sizeof(*charges), compare_slices);
			if (charge &&
			    sum->time - typical > ledger->leading.items[charge - charges]) {
				ledger->leading.items[charge - charges] = sum->time - typical;
				charge->party = sum->party;
			}
		}
	}
}

static void settle_group(struct ledger *ledger, const struct slice_times *times,
			 charge_list *charges)
{
	entry_list *group = &ledger->group;
	bool is_in_slow_slice = false, has_several_parties = false;
	for (size_t i = 0; i < group->count; i++) {
		is_in_slow_slice |= times->all.items[group->items[i].slice].is_slow;
		has_several_parties |= group->items[i].party != group->items[0].party;
	}
	if (!is_in_slow_slice)
		return;
	size_t first = charges->count;
	struct middle middle = sum_by_slice(ledger, group->items, group->count);
	for (size_t i = 0; i < ledger->sums.count; i++) {
		const struct ledger_entry *sum = &ledger->sums.items[i];
		if (times->all.items[sum->slice].is_slow)
			ARRAY_PUSH(*charges,
				   (struct charge){ sum->slice, sum->suspect, sum->party,
						    sum->caller, sum->time,
						    median_without(middle, sum->time),
						    sum->depths / (double)MAX(sum->time, 1) });
	}
	if (has_several_parties)
		choose_parties(ledger, charges->items + first, charges->count - first);
}

static int compare_charges(const void *first, const void *second)
{
	const struct charge *a = first, *b = second;
	return a->slice != b->slice ? COMPARE(a->slice, b->slice) : COMPARE(a->suspect, b->suspect);
}

charge_list ledger_settle(struct ledger *ledger, const struct slice_times *times,
			  const bool *admits)
{
	close_slice(ledger);
	for (size_t i = 0; i < times->all.count; i++)
		ledger->whole_slices += times->all.items[i].is_whole;
	charge_list charges = { 0 };
	entry_list *group = &ledger->group;
	for (struct sorter_item item; sorter_next(ledger->sorter, &item);) {
		struct ledger_entry entry;
		memcpy(&entry, item.bytes.at, sizeof(entry));
		if (!admits[entry.party] || !times->all.items[entry.slice].is_whole)
			continue;
		if (group->count && group->items[0].suspect != entry.suspect) {
			settle_group(ledger, times, &charges);
			group->count = 0;
		}
		ARRAY_PUSH(*group, entry);
	}
	settle_group(ledger, times, &charges);
	ARRAY_SORT(charges, compare_charges);
	return charges;
}
