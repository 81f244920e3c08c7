#include "record/linux/mapped_files.h"

#include "record/linux/command.h"
#include "record/linux/proc.h"
#include "symbols/search/names.h"

void mapped_files_init(struct mapped_files *files, struct writer *writer)
{
	*files = (struct mapped_files){ .writer = writer };
	files_init(&files->files);
	files->finder = finder_create(&files->finder_settings);
	ARRAY_EXTEND(files->list, files->files.list.count);
}

void mapped_files_release(struct mapped_files *files)
{
	for (size_t i = 0; i < files->list.count; i++) {
		unwind_file_close(files->list.items[i].unwind);
		tuple_table_release(&files->list.items[i].declared);
	}
	free(files->list.items);
	finder_destroy(files->finder);
	for (size_t i = 0; i < files->former_finders.count; i++)
		finder_destroy(files->former_finders.items[i]);
	free(files->former_finders.items);
	string_table_release(&files->paths);
	free(files->statuses.items);
	files_release(&files->files);
	buffer_release(&files->text);
}

/* A process in a container has its own files at the same paths. */
static struct text path_on_host(struct mapped_files *self, int32_t pid, uint64_t inode,
				struct text path)
{
	self->text.size = 0;
	buffer_printf(&self->text, "%s%.*s", proc_path(pid, pid, "root").text, TEXT_ARG(path));
	const char *inside = buffer_string(&self->text);
	const char *outside = inside + self->text.size - path.size;
	bool is_inside = *outside == '/' && file_status(outside).inode != inode &&
			 file_status(inside).inode == inode;
	return text_of(is_inside ? inside : outside);
}

/* A finder opens each path once, but a game may load its code again after a rebuild. */
static void notice_rebuild(struct mapped_files *self, struct text path)
{
	struct file_status status = file_status(path.at);
	size_t index = string_table_intern(&self->paths, path);
	if (index == self->statuses.count)
		ARRAY_PUSH(self->statuses, status);
	struct file_status former = self->statuses.items[index];
	self->statuses.items[index] = status;
	if (status.inode == former.inode && status.size == former.size &&
	    status.modified == former.modified)
		return;
	ARRAY_PUSH(self->former_finders, self->finder);
	self->finder = finder_create(&self->finder_settings);
}

struct file *mapped_files_get(struct mapped_files *files, int32_t pid,
			      const struct mapped_code *code, struct text path)
{
	bool is_anonymous = path_is_anonymous(path) || text_starts_with(path, MEMFD_PREFIX);
	struct file_identity identity = { 0 };
	struct text found = is_anonymous ? path : path_on_host(files, pid, code->inode, path);
	if (!is_anonymous) {
		notice_rebuild(files, found);
		identity.build_id = finder_host_id(files->finder, found);
	}
	if (!is_anonymous && !build_id_is_known(identity.build_id))
		identity = (struct file_identity){ .inode = code->inode,
						   .inode_generation = code->inode_generation };
	struct file *file = files_get(&files->files, path, identity, FILE_ELF);
	if (file->index < files->list.count)
		return file;
	struct mapped_file mapped = { .is_preload =
					      text_is(text_base_name(path), PRELOAD_LIBRARY) };
	struct host_clues clues = { 0 };
	if (!is_anonymous && !build_id_is_known(identity.build_id))
		clues.code_checksum = finder_host_checksum(files->finder, found);
	if (!is_anonymous)
		mapped.binary =
			finder_find_with_clues(files->finder, found, identity.build_id, clues);
	ARRAY_PUSH(files->list, mapped);
	return file;
}

const struct unwind_file *mapped_files_unwind(struct mapped_files *files, uint32_t index)
{
	struct mapped_file *file = &files->list.items[index];
	if (!file->unwind)
		file->unwind = unwind_file_open(file->binary);
	return file->unwind;
}

static void add_bytes(struct buffer *out, const void *bytes, size_t size)
{
	buffer_add(out, (struct text){ bytes, size });
}

static void declare_file(struct mapped_files *self, const struct file *file,
			 struct load_segment code)
{
	self->text.size = 0;
	add_bytes(&self->text, &file->identity, sizeof(file->identity));
	add_bytes(&self->text, &code.address, sizeof(code.address));
	add_bytes(&self->text, &code.offset, sizeof(code.offset));
	buffer_add(&self->text, file->path);
	writer_declare(self->writer,
		       (struct own_note){ OWN_FILE, file->index, buffer_text(&self->text) });
	self->list.items[file->index].is_declared = true;
}

static bool is_new(struct mapped_file *file, uint64_t address)
{
	size_t count = file->declared.count;
	return tuple_table_intern(&file->declared, &address, sizeof(address)) == count;
}

static void declare_symbol(struct mapped_files *self, uint32_t file, const struct symbol *symbol)
{
	if (!is_new(&self->list.items[file], symbol->address))
		return;
	self->text.size = 0;
	add_bytes(&self->text, &file, sizeof(file));
	add_bytes(&self->text, &symbol->size, sizeof(symbol->size));
	buffer_add(&self->text, text_of(symbol->name));
	writer_declare(self->writer,
		       (struct own_note){ OWN_SYMBOL, symbol->address, buffer_text(&self->text) });
}

void mapped_files_declare(struct mapped_files *files, const struct map *map, uint64_t address)
{
	struct mapped_file *mapped = &files->list.items[map->file];
	struct load_segment code;
	if (!mapped->binary || !binary_code_segment(mapped->binary, &code) ||
	    !binary_address_of_offset(mapped->binary, address - map->start + map->offset, &address))
		return;
	if (!mapped->is_declared)
		declare_file(files, files->files.list.items[map->file], code);
	const struct symbol *symbol = symbol_table_find(binary_symbols(mapped->binary), address);
	if (symbol)
		declare_symbol(files, map->file, symbol);
}

void mapped_files_declare_kernel(struct mapped_files *files, uint64_t address)
{
	const struct file *kernel = files->files.kernel;
	struct finder *first =
		files->former_finders.count ? files->former_finders.items[0] : files->finder;
	struct symbol_table *symbols = finder_kernel_symbols(first, kernel->identity.build_id,
							     (struct kernel_anchor){ 0 });
	const struct symbol *symbol = symbol_table_find(symbols, address);
	if (!files->list.items[kernel->index].is_declared)
		declare_file(files, kernel, (struct load_segment){ 0 });
	if (symbol)
		declare_symbol(files, kernel->index, symbol);
}
