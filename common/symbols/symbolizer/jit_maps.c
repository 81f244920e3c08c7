#include "symbols/symbolizer/jit_maps.h"

#include "symbols/text_symbols.h"

void jit_maps_add(struct jit_maps *maps, const char *argument)
{
	struct jit_map map = { .argument = argument };
	struct text path = text_of(argument);
	if (!parse_signed(text_take_until(&path, '='), &map.pid) || !path.size) {
		map.pid = NO_ID;
		path = text_of(argument);
	}
	struct input *input = input_open(path.at);
	uint64_t skipped = perf_map_read(&map.symbols, input);
	input_close(input);
	if (skipped && !map.symbols.symbols.count)
		fail("--perf-map: %s has no lines of the form START SIZE NAME", path.at);
	if (skipped)
		warning("--perf-map: skipped %" PRIu64
			" of the lines of %s, not being START SIZE NAME",
			skipped, path.at);
	ARRAY_PUSH(maps->maps, map);
}

static bool name_in_process(struct jit_maps *maps, int64_t pid, uint64_t address, struct text *name)
{
	for (size_t i = 0; i < maps->maps.count; i++) {
		struct jit_map *map = &maps->maps.items[i];
		if (map->pid == pid && symbol_tables_name(&map->symbols, NULL, address, name)) {
			map->was_used = true;
			return true;
		}
	}
	return false;
}

bool jit_maps_name(struct jit_maps *maps, const struct context *context, uint64_t address,
		   struct text *name)
{
	/* simpleperf's text has no process ids, but that of a main thread is its own. */
	int64_t pid = context->pid == NO_ID ? context->tid : context->pid;
	return name_in_process(maps, pid, address, name) ||
	       name_in_process(maps, NO_ID, address, name);
}

void jit_maps_warn(const struct jit_maps *maps)
{
	for (size_t i = 0; i < maps->maps.count; i++) {
		const struct jit_map *map = &maps->maps.items[i];
		if (!map->was_used)
			warning("--perf-map %s covers no unnamed address%s", map->argument,
				map->pid == NO_ID
					? ""
					: " of that process; without PID= it applies to all");
	}
}

void jit_maps_release(struct jit_maps *maps)
{
	for (size_t i = 0; i < maps->maps.count; i++)
		symbol_table_release(&maps->maps.items[i].symbols);
	free(maps->maps.items);
	*maps = (struct jit_maps){ 0 };
}
