#include "symbols/search/kernel.h"

#include <errno.h>

#include "os/file.h"
#include "symbols/text_symbols.h"

struct build_id running_kernel_id(void)
{
	char notes[4096];
	int fd = file_open_regular("/sys/kernel/notes");
	if (fd < 0)
		return (struct build_id){ 0 };
	int64_t size = file_read(fd, notes, sizeof(notes));
	file_close(fd);
	return build_id_from_notes((struct text){ notes, size < 0 ? 0 : (size_t)size });
}

static bool read_if_present(struct symbol_table *table, const char *path)
{
	int fd = file_open_regular(path);
	if (fd < 0)
		return false;
	struct input *input = input_from_fd(fd, path);
	kallsyms_read(table, input);
	input_close(input);
	file_close(fd);
	return table->symbols.count;
}

void read_given_kallsyms(struct symbol_table *table, const char *path)
{
	if (!file_is_readable(path))
		fail("--kallsyms: cannot open %s: %s", path, strerror(errno));
	struct input *input = input_open(path);
	kallsyms_read(table, input);
	input_close(input);
	if (!table->symbols.count)
		fail("--kallsyms: %s has no code symbols with addresses; copy /proc/kallsyms as "
		     "root, or with kernel.kptr_restrict set to 0",
		     path);
}

bool search_kallsyms(struct search_places *places, struct build_id id, struct symbol_table *table)
{
	if (!build_id_is_known(id))
		return search_trusts_host(places) && read_if_present(table, "/proc/kallsyms");
	if (build_id_equal(id, running_kernel_id()) && read_if_present(table, "/proc/kallsyms"))
		return true;

	struct buffer cached = { 0 };
	if (places->settings->skips_debug_files || !add_perf_cache_directory(&cached, id))
		return false;
	buffer_add(&cached, TEXT("/kallsyms"));
	bool found = read_if_present(table, buffer_string(&cached));
	buffer_release(&cached);
	return found;
}

void relocate_kallsyms(struct symbol_table *table, struct kernel_anchor anchor)
{
	struct symbol *symbols = table->symbols.items;
	uint64_t shift = 0;
	for (size_t i = 0; anchor.address && i < table->symbols.count; i++) {
		if (strcmp(symbols[i].name, anchor.symbol) == 0) {
			shift = anchor.address - symbols[i].address;
			break;
		}
	}
	if (!shift)
		return;
	/* The table is from another boot, when modules lay elsewhere. */
	size_t kept = 0;
	for (size_t i = 0; i < table->symbols.count; i++) {
		if (!text_ends_with(text_of(symbols[i].name), "]")) {
			symbols[kept] = symbols[i];
			symbols[kept++].address += shift;
		}
	}
	table->symbols.count = kept;
	table->sorted = false;
	if (kept)
		symbols[kept - 1].size = 0;
}

void relocate_vmlinux(struct symbol_table *table, struct binary *vmlinux,
		      struct kernel_anchor anchor)
{
	uint64_t shift = 0;
	if (binary_is_found(vmlinux) && !kernel_shift(vmlinux, anchor, &shift))
		warning("the recording does not say where the kernel was loaded, so names from %s "
			"are wrong if it was randomised; pass --kallsyms instead",
			binary_found_name(vmlinux));
	const struct symbol_table *linked = binary_symbols(vmlinux);
	for (size_t i = 0; i < linked->symbols.count; i++) {
		struct symbol symbol = linked->symbols.items[i];
		symbol.address += shift;
		symbol_table_add_borrowed(table, symbol);
	}
}

bool kernel_shift(struct binary *vmlinux, struct kernel_anchor anchor, uint64_t *shift)
{
	uint64_t linked;
	if (!anchor.address || !binary_symbol_address(vmlinux, anchor.symbol, &linked))
		return false;
	*shift = anchor.address - linked;
	return true;
}
