#include "input/perf/code/java.h"

#include "symbols/proguard.h"

#define APP_CACHE_MARK "_jit_app_cache:"
#define ZYGOTE_CACHE_MARK "_jit_zygote_cache:"

static bool is_old_jit_file(const struct file *file)
{
	return text_starts_with(text_base_name(file->path), "TemporaryFile");
}

static bool is_jit_file(const struct file *file)
{
	return file->kind == FILE_ELF &&
	       (text_find(file->path, APP_CACHE_MARK) || text_find(file->path, ZYGOTE_CACHE_MARK) ||
		is_old_jit_file(file));
}

enum frame_role role_of_file(const struct file *file)
{
	if (file->kind == FILE_DEX)
		return ROLE_INTERPRETED;
	if (is_jit_file(file))
		return ROLE_JIT;
	if (text_ends_with(file->path, "/libart.so") || text_ends_with(file->path, "/libartd.so"))
		return ROLE_ART;
	return ROLE_NATIVE;
}

struct text shown_path_of(const struct file *file)
{
	if (text_find(file->path, APP_CACHE_MARK))
		return TEXT("[JIT app cache]");
	if (text_find(file->path, ZYGOTE_CACHE_MARK))
		return TEXT("[JIT zygote cache]");
	return file->path;
}

bool file_holds_java(const struct file *file)
{
	return file->kind == FILE_DEX || is_jit_file(file) || text_ends_with(file->path, ".odex") ||
	       text_ends_with(file->path, ".oat") || text_ends_with(file->path, ".dex");
}

/* In address order, so that the lowest of several overloads is the one kept. */
static void add_methods_of(struct dex_methods *methods, struct file *file)
{
	struct symbol_table *table = file_recorded_symbols(file);
	symbol_table_sort(table);
	for (size_t i = 0; i < table->symbols.count; i++) {
		const struct symbol *symbol = &table->symbols.items[i];
		if (string_table_intern(&methods->names, text_of(symbol->name)) ==
		    methods->methods.count)
			ARRAY_PUSH(methods->methods, (struct dex_method){ file, symbol->address,
									  text_of(symbol->name) });
	}
}

const struct dex_method *dex_methods_find(struct dex_methods *methods, struct files *files,
					  struct text jit_symbol)
{
	for (size_t i = 0; !methods->is_filled && i < files->list.count; i++)
		if (files->list.items[i]->kind == FILE_DEX)
			add_methods_of(methods, files->list.items[i]);
	methods->is_filled = true;
	uint32_t index;
	if (!string_table_find(&methods->names, java_method_name(jit_symbol), &index))
		return NULL;
	return &methods->methods.items[index];
}

void dex_methods_release(struct dex_methods *methods)
{
	string_table_release(&methods->names);
	free(methods->methods.items);
}
