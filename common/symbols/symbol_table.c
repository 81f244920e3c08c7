#include "symbols/symbol_table.h"

#include "symbols/demangle.h"

void symbol_table_add_borrowed(struct symbol_table *table, struct symbol symbol)
{
	symbol.order = (uint32_t)table->symbols.count;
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

/* One stable pass of a radix sort, which takes a fifth of qsort's time on an ELF symbol table. */
static void sort_by_byte(const struct symbol *from, struct symbol *to, size_t count, unsigned shift)
{
	size_t starts[257] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[(from[i].address >> shift & 255) + 1]++;
	for (size_t byte = 1; byte < 256; byte++)
		starts[byte] += starts[byte - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].address >> shift & 255]++] = from[i];
}

void symbol_table_sort(struct symbol_table *table)
{
	size_t count = table->symbols.count;
	bool was_sorted = table->sorted || is_in_order(table->symbols.items, count);
	table->sorted = true;
	table->buckets.count = 0;
	if (was_sorted)
		return;

	struct symbol *symbols = table->symbols.items;
	struct symbol *spare = reallocate(NULL, count, sizeof(*spare));
	uint64_t varying_bits = 0;
	for (size_t i = 1; i < count; i++)
		varying_bits |= symbols[i].address ^ symbols[0].address;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(varying_bits >> shift & 255))
			continue;
		struct symbol *sorted = spare;
		sort_by_byte(symbols, sorted, count, shift);
		spare = symbols;
		symbols = sorted;
	}
	free(spare);
	table->symbols.items = symbols;
	table->symbols.capacity = count;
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
	arena_release(&table->names);
	*table = (struct symbol_table){ 0 };
}

static void make_buckets(struct symbol_table *table)
{
	symbol_table_sort(table);
	const struct symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count;
	uint64_t span = symbols[count - 1].address - symbols[0].address;
	for (table->shift = 0; span >> table->shift > count;)
		table->shift++;
	ARRAY_RESERVE(table->buckets, count + 2);
	for (uint32_t i = 0; i < count; i++)
		while (table->buckets.count <= (symbols[i].address - symbols[0].address) >>
		       table->shift)
			table->buckets.items[table->buckets.count++] = i;
	table->buckets.items[table->buckets.count++] = (uint32_t)count;
}

static struct symbol *last_at_or_before(struct symbol_table *table, uint64_t address)
{
	if (!table || !table->symbols.count)
		return NULL;
	if (!table->sorted || !table->buckets.count)
		make_buckets(table);
	if (address < table->symbols.items[0].address)
		return NULL;
	uint64_t bucket = (address - table->symbols.items[0].address) >> table->shift;
	bucket = MIN(bucket, table->buckets.count - 2);
	size_t low = table->buckets.items[bucket];
	for (size_t high = table->buckets.items[bucket + 1]; low < high;) {
		size_t middle = (low + high) / 2;
		if (table->symbols.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return &table->symbols.items[low - 1];
}

static bool covers(const struct symbol *symbol, uint64_t address)
{
	return symbol && address - symbol->address < symbol->size;
}

struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address)
{
	struct symbol *symbol = last_at_or_before(table, address);
	return covers(symbol, address) ? symbol : NULL;
}

struct text symbol_name(struct symbol_table *table, struct symbol *symbol)
{
	if (symbol->name[0] != '_')
		return text_of(symbol->name);
	if (!symbol->demangled) {
		struct buffer name = { 0 };
		add_demangled(&name, symbol->name);
		symbol->demangled = arena_copy(&table->names, buffer_text(&name)).at;
		buffer_release(&name);
	}
	return text_of(symbol->demangled);
}

bool symbol_tables_name(struct symbol_table *recorded, struct symbol_table *from_file,
			uint64_t address, struct text *name)
{
	struct symbol_table *table = recorded;
	struct symbol *symbol = last_at_or_before(recorded, address);
	struct symbol *rival = last_at_or_before(from_file, address);
	if (rival && (!symbol || rival->address > symbol->address)) {
		table = from_file;
		symbol = rival;
	}
	if (!covers(symbol, address))
		return false;
	*name = symbol_name(table, symbol);
	return true;
}
