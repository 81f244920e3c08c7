#include "symbols/symbol_table.h"

#include "base/radix_sort.h"
#include "symbols/demangle.h"

void symbol_table_add_borrowed(struct symbol_table *table, struct symbol symbol)
{
	ARRAY_PUSH(table->symbols, symbol);
	table->sorted = false;
}

void symbol_table_add(struct symbol_table *table, uint64_t address, uint64_t size, struct text name)
{
	const char *copy = arena_copy(&table->names, name).at;
	symbol_table_add_borrowed(
		table, (struct symbol){ .address = address, .size = size, .name = copy });
}

static bool is_in_order(const struct symbol *symbols, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (symbols[i].address < symbols[i - 1].address)
			return false;
	return true;
}

void symbol_table_sort(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count;
	bool was_sorted = table->sorted || is_in_order(symbols, count);
	table->sorted = true;
	table->buckets.count = 0;
	if (was_sorted)
		return;

	struct keyed_index *keys = reallocate(NULL, 2 * count, sizeof(*keys));
	for (uint32_t i = 0; i < count; i++)
		keys[i] = (struct keyed_index){ symbols[i].address, i };
	radix_sort(keys, keys + count, count);
	table->symbols.items = rearrange(symbols, sizeof(*symbols), keys, count);
	table->symbols.capacity = count;
	free(keys);
}

void symbol_table_close_gaps(struct symbol_table *table)
{
	symbol_table_sort(table);
	struct symbol *symbols = table->symbols.items;
	for (size_t i = 0; i + 1 < table->symbols.count; i++)
		if (!symbols[i].size)
			symbols[i].size = symbols[i + 1].address - symbols[i].address;
}

void symbol_table_release(struct symbol_table *table)
{
	free(table->symbols.items);
	free(table->buckets.items);
	free(table->starts);
	buffer_release(&table->scratch);
	arena_release(&table->names);
	*table = (struct symbol_table){ 0 };
}

static void make_index(struct symbol_table *table)
{
	enum { SYMBOLS_PER_BUCKET = 4 };
	symbol_table_sort(table);
	size_t count = table->symbols.count, most = count / SYMBOLS_PER_BUCKET + 1;
	uint64_t *starts = table->starts = reallocate(table->starts, count, sizeof(*starts));
	for (size_t i = 0; i < count; i++)
		starts[i] = table->symbols.items[i].address;
	for (table->shift = 0; (starts[count - 1] - starts[0]) >> table->shift > most;)
		table->shift++;
	ARRAY_RESERVE(table->buckets, most + 2);
	for (uint32_t i = 0; i < count; i++)
		while (table->buckets.count <= (starts[i] - starts[0]) >> table->shift)
			table->buckets.items[table->buckets.count++] = i;
	table->buckets.items[table->buckets.count++] = (uint32_t)count;
}

/* How many symbols start at or before the address. */
static inline size_t count_up_to(struct symbol_table *table, uint64_t address)
{
	if (!table || !table->symbols.count)
		return 0;
	if (!table->sorted || !table->buckets.count)
		make_index(table);
	const uint64_t *starts = table->starts;
	if (address < starts[0])
		return 0;
	uint64_t bucket = MIN((address - starts[0]) >> table->shift, table->buckets.count - 2);
	/* The symbol before the bucket, if any, starts early enough. No branch, for none is
	 * predictable. */
	size_t last = MAX(table->buckets.items[bucket], 1) - 1;
	for (size_t left = table->buckets.items[bucket + 1] - last; left > 1; left -= left / 2)
		last += starts[last + left / 2] <= address ? left / 2 : 0;
	return last + 1;
}

static struct symbol *if_it_covers(struct symbol_table *table, size_t count, uint64_t address)
{
	struct symbol *symbol = count ? &table->symbols.items[count - 1] : NULL;
	return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address)
{
	return if_it_covers(table, count_up_to(table, address), address);
}

struct text symbol_name(struct symbol_table *table, struct symbol *symbol)
{
	if (!symbol->shown) {
		symbol->shown = symbol->name;
		if (symbol->name[0] == '_') {
			table->scratch.size = 0;
			add_demangled(&table->scratch, symbol->name);
			symbol->shown = arena_copy(&table->names, buffer_text(&table->scratch)).at;
		}
		symbol->shown_size = (uint32_t)strnlen(symbol->shown, UINT32_MAX);
	}
	return (struct text){ symbol->shown, symbol->shown_size };
}

bool symbol_tables_name(struct symbol_table *recorded, struct symbol_table *from_file,
			uint64_t address, struct text *name)
{
	struct symbol_table *table = recorded;
	size_t count = count_up_to(recorded, address), rival = count_up_to(from_file, address);
	if (rival && (!count || from_file->starts[rival - 1] > recorded->starts[count - 1])) {
		table = from_file;
		count = rival;
	}
	struct symbol *symbol = if_it_covers(table, count, address);
	if (symbol)
		*name = symbol_name(table, symbol);
	return symbol;
}
