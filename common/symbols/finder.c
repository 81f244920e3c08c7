#include "symbols/finder.h"

#include <errno.h>

#include "os/file.h"
#include "symbols/elf/embedded.h"
#include "symbols/search/kernel.h"
#include "symbols/search/names.h"

struct finder {
	struct search_places places;
	struct string_table keys; /* how it was asked for: a letter, a build id, clues, a path */
	ARRAY(struct binary *) binaries; /* by key */
	struct arena input_names;
	bool has_read_kernel;
	struct symbol_table kernel;
};

static bool is_directory(const char *option, const char *path)
{
	enum file_type kind = file_status(path).kind;
	if (kind == FILE_IS_MISSING)
		fail("%s: cannot open %s: %s", option, path, strerror(errno));
	return kind == FILE_IS_DIRECTORY;
}

static void add_symfs(struct catalog *catalog, const char *path)
{
	if (!is_directory("--symfs", path))
		fail("--symfs: %s is not a directory; name the directory that holds it", path);
	catalog_add_id_list(catalog, path);
}

static void add_symdir(struct catalog *catalog, const char *path)
{
	if (is_directory("--symdir", path))
		catalog_add_directory(catalog, path);
	else if (!catalog_add_archive(catalog, path))
		fail("--symdir: %s is not a directory or a whole zip archive; name the directory "
		     "that holds it",
		     path);
}

struct finder *finder_create(const struct finder_settings *settings)
{
	struct finder *finder = NEW(struct finder);
	finder->places.settings = settings;
	for (size_t i = 0; i < settings->symfs.count; i++)
		add_symfs(&finder->places.catalog, settings->symfs.items[i]);
	for (size_t i = 0; i < settings->symdirs.count; i++)
		add_symdir(&finder->places.catalog, settings->symdirs.items[i]);
	/* At once, since a recording with symbols of its own may never ask for these. */
	if (settings->kallsyms)
		read_given_kallsyms(&finder->kernel, settings->kallsyms);
	if (settings->debuginfod)
		finder->places.debuginfod = debuginfod_create();
	return finder;
}

void finder_destroy(struct finder *finder)
{
	if (!finder)
		return;
	for (size_t i = 0; i < finder->binaries.count; i++)
		binary_destroy(finder->binaries.items[i]);
	free(finder->binaries.items);
	string_table_release(&finder->keys);
	symbol_table_release(&finder->kernel);
	arena_release(&finder->input_names);
	catalog_release(&finder->places.catalog);
	debuginfod_destroy(finder->places.debuginfod);
	free(finder);
}

const struct option_spec finder_options[] = {
	{ 0, "symfs", "DIR", "find binaries by their path under DIR, such as a binary_cache",
	  INTO(struct finder_settings, symfs) },
	{ 0, "symdir", "DIR", "find binaries anywhere under DIR, by build id or base name",
	  INTO(struct finder_settings, symdirs) },
	{ 0 },
};

/* Returns whether the binary is new. */
static bool intern_binary(struct finder *finder, char kind, struct text path, struct build_id id,
			  struct host_clues clues, struct binary **binary)
{
	struct buffer key = { 0 };
	buffer_add_byte(&key, kind);
	buffer_add(&key, (struct text){ (const char *)id.bytes, BUILD_ID_SIZE });
	buffer_add(&key, (struct text){ (const char *)&clues.code_checksum, sizeof(uint64_t) });
	buffer_add_byte(&key, (char)clues.has_changed);
	size_t path_at = key.size;
	buffer_add(&key, path);
	uint32_t index = string_table_intern(&finder->keys, buffer_text(&key));
	buffer_release(&key);
	if (index < finder->binaries.count) {
		*binary = finder->binaries.items[index];
		return false;
	}
	*binary = NEW(struct binary);
	(*binary)->recorded_path = text_after(string_table_text(&finder->keys, index), path_at);
	(*binary)->recorded_id = id;
	(*binary)->clues = clues;
	(*binary)->merges_plt_stubs = finder->places.settings->merges_plt_stubs;
	ARRAY_PUSH(finder->binaries, *binary);
	return true;
}

static void report_wrong_build(const struct finder *finder, const struct binary *binary)
{
	struct build_id offered = binary->rejected->id;
	struct buffer message = { 0 };
	buffer_printf(&message, "%s has %s%s, but %s was recorded with build id %s",
		      binary->rejected->name,
		      build_id_is_known(offered) ? "build id " : "no build id",
		      build_id_is_known(offered) ? build_id_hex(offered).digits : "",
		      binary->recorded_path.at, build_id_hex(binary->recorded_id).digits);
	if (finder->places.settings->strict)
		fail("%s; pass the build that was recorded", buffer_string(&message));
	warning("%s; leaving it unused (sp-symbolize --object uses a file whatever its id)",
		buffer_string(&message));
	buffer_release(&message);
}

struct binary *finder_find_with_clues(struct finder *finder, struct text path, struct build_id id,
				      struct host_clues clues)
{
	struct binary *binary;
	if (!intern_binary(finder, 'r', path, id, clues, &binary))
		return binary;
	search_binary(&finder->places, binary);
	/* A stripped copy with the right id does not make up for the file that the user meant. */
	if (binary->rejected && !binary->symtab)
		report_wrong_build(finder, binary);
	return binary;
}

struct binary *finder_find(struct finder *finder, struct text path, struct build_id id)
{
	return finder_find_with_clues(finder, path, id, (struct host_clues){ 0 });
}

void finder_check_unchanged(const struct finder *finder)
{
	for (size_t i = 0; i < finder->binaries.count; i++)
		binary_check_unchanged(finder->binaries.items[i]);
}

struct binary *finder_open(struct finder *finder, const char *path)
{
	struct elf_file *file = catalog_open(&finder->places.catalog, path);
	if (!file && strstr(path, APK_SEPARATOR))
		fail("cannot open %s: no such ELF file in that archive; unzip -l lists its members",
		     path);
	if (!file && !file_is_readable(path))
		fail("cannot open %s: %s", path, strerror(errno));
	if (!file)
		fail("%s is not a little-endian ELF file", path);
	struct binary *binary;
	if (intern_binary(finder, 'o', text_of(path), file->id, (struct host_clues){ 0 },
			  &binary)) {
		binary_use_file(binary, file);
		search_binary(&finder->places, binary);
	}
	return binary;
}

static const struct elf_file *host_file(struct finder *finder, struct text path)
{
	char *name = text_copy(path);
	const struct elf_file *file = catalog_open(&finder->places.catalog, name);
	free(name);
	return file;
}

struct build_id finder_host_id(struct finder *finder, struct text path)
{
	if (text_starts_with(path, KERNEL_PATH))
		return running_kernel_id();
	const struct elf_file *file = host_file(finder, path);
	return file ? file->id : (struct build_id){ 0 };
}

uint64_t finder_host_checksum(struct finder *finder, struct text path)
{
	const struct elf_file *file = host_file(finder, path);
	return file ? elf_file_code_checksum(file) : 0;
}

const char *finder_offered_path(struct finder *finder, struct text path)
{
	const struct arguments *symfs = &finder->places.settings->symfs;
	const struct catalog *catalog = &finder->places.catalog;
	const char *found = NULL;
	for (size_t i = 0; !found && i < symfs->count; i++) {
		struct buffer joined = { 0 };
		buffer_printf(&joined, "%s/%.*s", symfs->items[i], TEXT_ARG(path));
		if (file_is_regular(buffer_string(&joined)))
			found = arena_copy(&finder->input_names, buffer_text(&joined)).at;
		buffer_release(&joined);
	}
	for (size_t i = 0; !found && i < catalog->listed.count; i++) {
		struct text listed = catalog_path(catalog, catalog->listed.items[i]);
		if (text_equal(text_base_name(listed), text_base_name(path)) &&
		    file_is_regular(listed.at))
			found = listed.at;
	}
	return found;
}

struct input *finder_open_offered(struct finder *finder, struct text path)
{
	const char *offered = finder_offered_path(finder, path);
	return offered ? input_open(offered) : NULL;
}

const struct stored_member *finder_archive_member(struct finder *finder, struct binary *archive,
						  bool is_on_host, uint64_t offset)
{
	if (!archive->has_sought_archive) {
		const char *path =
			is_on_host
				? archive->recorded_path.at
				: finder_offered_path(finder, path_on_disk(archive->recorded_path));
		if (path)
			zip_layout_read(&archive->archive, path);
	}
	archive->has_sought_archive = true;
	return zip_layout_find(&archive->archive, offset);
}

struct symbol_table *finder_kernel_symbols(struct finder *finder, struct build_id id,
					   struct kernel_anchor anchor)
{
	if (finder->has_read_kernel)
		return &finder->kernel;
	finder->has_read_kernel = true;
	if (finder->places.settings->kallsyms ||
	    search_kallsyms(&finder->places, id, &finder->kernel))
		relocate_kallsyms(&finder->kernel, anchor);
	else
		relocate_vmlinux(&finder->kernel, finder_find(finder, TEXT(KERNEL_PATH), id),
				 anchor);
	return &finder->kernel;
}
