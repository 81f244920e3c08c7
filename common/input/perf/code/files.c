#include "input/perf/code/files.h"

#include "base/number.h"

void files_init(struct files *files)
{
	*files = (struct files){ 0 };
	files->unknown =
		files_get(files, TEXT("unknown"), (struct file_identity){ 0 }, FILE_UNKNOWN);
	files->kernel =
		files_get(files, TEXT(KERNEL_PATH), (struct file_identity){ 0 }, FILE_KERNEL);
}

void files_release(struct files *files)
{
	for (size_t i = 0; i < files->list.count; i++) {
		symbol_table_release(&files->list.items[i]->recorded);
		free(files->list.items[i]);
	}
	free(files->list.items);
	free(files->listed_ids.items);
	symbol_table_release(&files->kernel_programs);
	string_table_release(&files->keys);
	string_table_release(&files->paths_with_ids);
	buffer_release(&files->key);
}

/* Completes the key whose path is in files->key. */
static struct text finish_key(struct files *files, struct file_identity identity)
{
	buffer_add_byte(&files->key, '\0');
	buffer_add(&files->key, (struct text){ (const char *)&identity, sizeof(identity) });
	return buffer_text(&files->key);
}

struct file *files_get(struct files *files, struct text path, struct file_identity identity,
		       enum file_kind kind)
{
	files->key.size = 0;
	buffer_add(&files->key, path);
	uint32_t index = string_table_intern(&files->keys, finish_key(files, identity));
	if (index < files->list.count)
		return files->list.items[index];
	if (index == LIMIT_FILES)
		fail("the recording is past the limit of %d mapped files", LIMIT_FILES);
	struct file *file = NEW(struct file);
	*file = (struct file){
		.index = index,
		.kind = kind,
		.path = { string_table_text(&files->keys, index).at, path.size },
		.identity = identity,
		.base_offset = UNKNOWN_BASE_OFFSET,
	};
	ARRAY_PUSH(files->list, file);
	return file;
}

struct file *files_find_symbol_map(struct files *files, int32_t pid)
{
	if (!files->has_symbol_maps)
		return NULL;
	files->key.size = 0;
	buffer_printf(&files->key, "perf-%" PRId32 ".map", pid);
	uint32_t index;
	if (!string_table_find(&files->keys, finish_key(files, (struct file_identity){ 0 }),
			       &index))
		return NULL;
	return files->list.items[index];
}

void files_list_build_id(struct files *files, struct text path, struct build_id id)
{
	size_t index = string_table_intern(&files->paths_with_ids, path);
	if (index == LIMIT_FILES)
		fail("the recording is past the limit of %d build ids", LIMIT_FILES);
	ARRAY_EXTEND(files->listed_ids, index + 1);
	files->listed_ids.items[index] = id;
}

struct build_id files_build_id(struct files *files, const struct file *file)
{
	uint32_t index;
	if (!build_id_is_known(file->identity.build_id) &&
	    string_table_find(&files->paths_with_ids, file->path, &index))
		return files->listed_ids.items[index];
	return file->identity.build_id;
}

struct symbol_table *file_recorded_symbols(struct file *file)
{
	if (file->unpack_symbols)
		file->unpack_symbols(file);
	file->unpack_symbols = NULL;
	return &file->recorded;
}

bool path_is_anonymous(struct text path)
{
	static const char *const prefixes[] = { "//anon", "[unknown]", "[anon",		 "[heap]",
						"[stack", "/dev/zero", "/anon_hugepage", "/SYSV" };
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts_with(path, prefixes[i]))
			return true;
	return !path.size;
}
