#include "symbols/search/search.h"

#include <lzma.h>

#include "base/cursor.h"
#include "os/directory.h"
#include "symbols/elf/embedded.h"
#include "symbols/search/names.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
	struct search_places *places;
	struct catalog *catalog;
	struct binary *binary;
	const char *path;      /* as it was on disk; "vmlinux" for the kernel */
	const char *base_name; /* of `path` */
	struct build_id id;    /* the recorded one, or else that of the first file found */
	struct buffer scratch;
};

static bool is_complete(const struct search *search)
{
	return search->binary->code && search->binary->symtab && search->binary->dwarf;
}

/* NULL when there is no such file, or no need for one. */
static struct elf_file *open_candidate(struct search *search, const char *format, ...)
	PRINTF_LIKE(2);
static struct elf_file *open_candidate(struct search *search, const char *format, ...)
{
	if (is_complete(search))
		return NULL;
	va_list arguments;
	va_start(arguments, format);
	search->scratch.size = 0;
	buffer_vprintf(&search->scratch, format, arguments);
	va_end(arguments);
	return catalog_open(search->catalog, buffer_string(&search->scratch));
}

static bool use_if_same_build(struct search *search, struct elf_file *file)
{
	bool is_same =
		file && build_id_is_known(search->id) && build_id_equal(file->id, search->id);
	if (is_same)
		binary_use_file(search->binary, file);
	return is_same;
}

/* For a file that the user's options name as this binary. */
static void use_offered(struct search *search, struct elf_file *file)
{
	if (!file || use_if_same_build(search, file) || search->binary->any)
		return;
	if (!build_id_is_known(search->id)) {
		search->id = file->id;
		binary_use_file(search->binary, file);
	} else if (!search->binary->rejected) {
		search->binary->rejected = file;
	}
}

bool search_trusts_host(const struct search_places *places)
{
	const struct arguments *symfs = &places->settings->symfs;
	for (size_t i = 0; i < symfs->count; i++)
		if (strcmp(symfs->items[i], "/") == 0)
			return true;
	return false;
}

static void search_symfs(struct search *search)
{
	const struct arguments *symfs = &search->places->settings->symfs;
	const char *relative = search->path + strspn(search->path, "/");
	for (size_t i = 0; i < symfs->count; i++) {
		const char *root = symfs->items[i];
		const char *slash = text_ends_with(text_of(root), "/") ? "" : "/";
		use_offered(search, open_candidate(search, "%s%s%s", root, slash, relative));
		use_offered(search,
			    open_candidate(search, "%s%s%s", root, slash, search->base_name));
	}
	if (strcmp(search->path, "[vdso]") == 0 && search_trusts_host(search->places))
		use_offered(search, open_candidate(search, "[vdso]"));
}

/* The file that a listed path offers under the binary's name: itself, or a member of it. */
static struct elf_file *open_namesake(struct search *search, struct text listed)
{
	const char *member = strstr(search->path, APK_SEPARATOR);
	struct text name = text_base_name(listed);
	if (is_namesake(name, text_of(search->base_name)))
		return open_candidate(search, "%s", listed.at);
	if (member && (text_ends_with(name, ".apk") ||
		       text_equal(name, text_base_name(text_between(search->path, member)))))
		return open_candidate(search, "%s%s", listed.at, member);
	return NULL;
}

/* Without an id, the namesake whose path is most like the recorded one; never one of equals. */
static void choose_namesake(struct search *search)
{
	struct elf_file *best = NULL;
	struct elf_file *rival = NULL;
	size_t best_likeness = 0;
	for (size_t i = 0; i < search->catalog->listed.count; i++) {
		struct elf_file *file = open_namesake(
			search, catalog_path(search->catalog, search->catalog->listed.items[i]));
		if (!file)
			continue;
		size_t likeness =
			shared_trailing_directories(text_of(file->name), text_of(search->path));
		if (!best || likeness > best_likeness) {
			best = file;
			best_likeness = likeness;
			rival = NULL;
		} else if (likeness == best_likeness &&
			   !(build_id_is_known(best->id)
				     ? build_id_equal(file->id, best->id)
				     : text_equal(elf_file_bytes(file), elf_file_bytes(best)))) {
			rival = file;
		}
	}
	if (rival)
		warning("%s has no recorded build id, and could be %s or %s; using neither; "
			"pass a --symdir that holds only the right one",
			search->path, best->name, rival->name);
	else
		use_offered(search, best);
}

/* Those known to be other builds serve only to explain a failure, and may take long to unpack. */
static void use_namesakes(struct search *search, bool of_other_builds)
{
	const struct catalog *catalog = search->catalog;
	for (size_t i = 0; i < catalog->listed.count; i++) {
		uint32_t path = catalog->listed.items[i];
		struct build_id id = catalog->entries.items[path].id;
		bool is_other = build_id_is_known(id) && !build_id_equal(id, search->id);
		if (is_other ? of_other_builds && !search->binary->symtab &&
				       !search->binary->rejected
			     : !of_other_builds)
			use_offered(search, open_namesake(search, catalog_path(catalog, path)));
	}
}

static void search_symdirs(struct search *search)
{
	struct catalog *catalog = search->catalog;
	if (!build_id_is_known(search->id) && !search->binary->any)
		choose_namesake(search);
	if (!build_id_is_known(search->id))
		return;
	use_namesakes(search, false);
	if (is_complete(search))
		return;
	catalog_index(catalog);
	for (size_t i = 0; i < catalog->listed.count; i++) {
		uint32_t path = catalog->listed.items[i];
		if (build_id_equal(catalog->entries.items[path].id, search->id))
			use_if_same_build(search, open_candidate(search, "%s",
								 catalog_path(catalog, path).at));
	}
	use_namesakes(search, true);
}

static void search_id_lists(struct search *search)
{
	const struct catalog *catalog = search->catalog;
	for (size_t i = 0; build_id_is_known(search->id) && i < catalog->id_list.count; i++) {
		struct listed_id listed = catalog->id_list.items[i];
		if (build_id_equal(listed.id, search->id))
			use_offered(search, open_candidate(search, "%s",
							   catalog_path(catalog, listed.path).at));
	}
}

static void search_build_id_tree(struct search *search, const char *root, const char *directory)
{
	struct build_id_hex hex = build_id_hex(search->id);
	use_if_same_build(search, open_candidate(search, "%s%s/.build-id/%.2s/%s.debug", root,
						 directory, hex.digits, hex.digits + 2));
}

bool add_perf_cache_directory(struct buffer *out, struct build_id id)
{
	const char *home = directory_home();
	struct build_id_hex hex = build_id_hex(id);
	if (home)
		buffer_printf(out, "%s/.debug/.build-id/%.2s/%s", home, hex.digits, hex.digits + 2);
	return home;
}

static void search_perf_cache(struct search *search)
{
	/* Before perf 4.8 the entry was the file itself. */
	static const char *const names[] = { "/elf", "/vdso", "/debug", "" };
	struct buffer directory = { 0 };
	if (!add_perf_cache_directory(&directory, search->id))
		return;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!search->binary->code || strcmp(names[i], "/debug") == 0)
			use_if_same_build(search,
					  open_candidate(search, "%s%s", buffer_string(&directory),
							 names[i]));
	buffer_release(&directory);
}

static void search_own_path(struct search *search)
{
	struct binary *binary = search->binary;
	uint64_t checksum = binary->clues.code_checksum;
	bool is_vdso = strcmp(search->path, "[vdso]") == 0;
	if ((search->path[0] != '/' && !is_vdso) ||
	    (!checksum && (binary->code || !build_id_is_known(search->id))))
		return;
	struct elf_file *file = catalog_open(search->catalog, search->path);
	if (!file || (!checksum && use_if_same_build(search, file)))
		return;
	if (!checksum || elf_file_code_checksum(file) != checksum)
		binary->clues.has_changed = !is_vdso;
	else if (!binary->any)
		binary_use_file(binary, file);
}

/* `--symfs /` vouches for the host, but the user may not know of this file. */
static void warn_if_changed_is_used(const struct search *search)
{
	const struct binary *binary = search->binary;
	if (binary->clues.has_changed && !build_id_is_known(binary->recorded_id) && binary->any &&
	    strcmp(binary->any->name, search->path) == 0)
		warning("%s has changed since the recording, so its names may be wrong; pass "
			"--symdir with the build that was recorded, and not --symfs /",
			search->path);
}

static void search_host(struct search *search)
{
	const struct finder_settings *settings = search->places->settings;
	if (!build_id_is_known(search->id))
		return;
	for (size_t i = 0; i < settings->symfs.count && !search_trusts_host(search->places); i++) {
		search_build_id_tree(search, settings->symfs.items[i], "");
		search_build_id_tree(search, settings->symfs.items[i], SYSTEM_DEBUG_DIRECTORY);
	}
	if (settings->skips_debug_files)
		return;
	search_build_id_tree(search, "", SYSTEM_DEBUG_DIRECTORY);
	search_perf_cache(search);
}

static void use_if_linked(struct search *search, struct elf_file *file, uint32_t checksum)
{
	if (!file || use_if_same_build(search, file) || build_id_is_known(search->id))
		return;
	struct text bytes = elf_file_bytes(file);
	if (lzma_crc32((const uint8_t *)bytes.at, bytes.size, 0) == checksum)
		binary_use_file(search->binary, file);
}

static void follow_debuglink(struct search *search)
{
	const struct elf_file *code = search->binary->code;
	if (!code || search->binary->dwarf || search->places->settings->skips_debug_files)
		return;
	struct cursor link = cursor_over(elf_file_section_bytes(code, ".gnu_debuglink"));
	const char *name = cursor_string(&link).at;
	cursor_bytes(&link, -link.at & 3);
	uint32_t checksum = cursor_u32(&link);
	if (link.bad)
		return;

	struct text beside = text_between(code->name, text_base_name(text_of(code->name)).at);
	struct text recorded = text_between(search->path, search->base_name);
	use_if_linked(search, open_candidate(search, "%.*s%s", TEXT_ARG(beside), name), checksum);
	use_if_linked(search, open_candidate(search, "%.*s.debug/%s", TEXT_ARG(beside), name),
		      checksum);
	use_if_linked(
		search,
		open_candidate(search, SYSTEM_DEBUG_DIRECTORY "%.*s%s", TEXT_ARG(recorded), name),
		checksum);
	for (size_t i = 0; i < search->catalog->listed.count; i++) {
		struct text listed =
			catalog_path(search->catalog, search->catalog->listed.items[i]);
		if (text_is(text_base_name(listed), name))
			use_if_linked(search, open_candidate(search, "%s", listed.at), checksum);
	}
}

static void download(struct search *search, enum debuginfod_part part)
{
	if (!search->places->debuginfod || !build_id_is_known(search->id))
		return;
	char *path = debuginfod_fetch(search->places->debuginfod, part, search->id);
	if (path)
		use_offered(search, open_candidate(search, "%s", path));
	free(path);
}

void search_binary(struct search_places *places, struct binary *binary)
{
	if (!binary->recorded_path.size)
		return;
	bool is_kernel = text_starts_with(binary->recorded_path, KERNEL_PATH);
	char *path = text_copy(path_on_disk(binary->recorded_path));
	binary->clues.has_changed |=
		text_ends_with(binary->recorded_path, DELETED_SUFFIX) && *path == '/';
	struct search search = {
		.places = places,
		.catalog = &places->catalog,
		.binary = binary,
		.path = is_kernel ? "vmlinux" : path,
		.id = binary->any ? binary->any->id : binary->recorded_id,
	};
	search.base_name = text_base_name(text_of(search.path)).at;
	search_id_lists(&search);
	search_symfs(&search);
	search_symdirs(&search);
	search_own_path(&search);
	search_host(&search);
	follow_debuglink(&search);
	if (!binary->dwarf)
		download(&search, DEBUGINFOD_DEBUG_FILE);
	if (!binary->code)
		download(&search, DEBUGINFOD_EXECUTABLE);
	warn_if_changed_is_used(&search);
	buffer_release(&search.scratch);
	free(path);
}
