#include "input/perf/code/binaries.h"

#include "os/file.h"
#include "os/host.h"
#include "symbols/search/kernel.h"
#include "symbols/search/names.h"
#include "symbols/text_symbols.h"

/*
 * Linux perf lists no build ids in pipe mode, and otherwise only those of files with a leaf. A file
 * without one is taken from this host only when it is plainly the very file that was mapped.
 */

/* What the file's path leads to now. */
enum host_file {
	HOST_FILE_UNKNOWN,
	HOST_FILE_SAME,	   /* the recorded inode, unchanged since the recording */
	HOST_FILE_CHANGED, /* on the recorded host, another file or a newer one */
};

/* By host name and kernel release. */
static bool was_recorded_here(const struct description *description)
{
	return host_is(description->host_name, description->kernel_release);
}

/* A rebuilt file often gets its old inode again, but never its old generation. */
static enum host_file compare_generations(const struct description *description,
					  const struct file *file)
{
	int fd = file_open(file->path.at);
	if (fd < 0)
		return HOST_FILE_UNKNOWN;
	uint32_t generation = 0;
	bool has_generations =
		file->identity.inode_generation && host_inode_generation(fd, &generation);
	file_close(fd);
	if (has_generations && generation == file->identity.inode_generation)
		return HOST_FILE_SAME;
	if (!was_recorded_here(description))
		return HOST_FILE_UNKNOWN;
	return has_generations ? HOST_FILE_CHANGED : HOST_FILE_SAME;
}

static enum host_file host_compare_file(const struct description *description,
					const struct file *file)
{
	if (file->archive)
		file = file->archive;
	if (description->is_simpleperf || file->path.at[0] != '/')
		return HOST_FILE_UNKNOWN;
	struct file_status status = file_status(file->path.at);
	if (status.kind != FILE_IS_REGULAR)
		return HOST_FILE_UNKNOWN;
	bool is_newer = description->written_at && status.modified > description->written_at;
	if (!is_newer && status.inode == file->identity.inode)
		return compare_generations(description, file);
	return (is_newer || file->identity.inode) && was_recorded_here(description)
		       ? HOST_FILE_CHANGED
		       : HOST_FILE_UNKNOWN;
}

/* What the recording does not say of the file, this host may. */
static void identify(struct binaries *binaries, struct file *file)
{
	struct description *description = binaries->description;
	struct finder *finder = binaries->options->finder;
	file->build_id = files_build_id(&description->files, file);
	if (build_id_is_known(file->build_id))
		return;
	if (file->kind == FILE_KERNEL || text_is(file->path, "[vdso]")) {
		if (was_recorded_here(description))
			file->build_id = finder_host_id(finder, file->path);
		return;
	}
	enum host_file here = file->kind == FILE_SYMBOL_MAP || file->is_anonymous
				      ? HOST_FILE_UNKNOWN
				      : host_compare_file(description, file);
	file->clues.has_changed = here == HOST_FILE_CHANGED;
	if (here == HOST_FILE_SAME)
		file->build_id = finder_host_id(finder, file->path);
	if (here == HOST_FILE_SAME && !build_id_is_known(file->build_id))
		file->clues.code_checksum = finder_host_checksum(finder, file->path);
}

static struct binary *find_binary(struct binaries *binaries, const struct file *file)
{
	return finder_find_with_clues(binaries->options->finder, file->path, file->build_id,
				      file->clues);
}

static bool has_recorded_symbols(const struct file *file)
{
	return file->unpack_symbols || file->recorded.symbols.count;
}

static bool has_binary(const struct file *file)
{
	return file->binary && binary_is_found(file->binary);
}

static enum address_kind elf_address_kind(const struct binaries *binaries, const struct file *file)
{
	if (file->is_jit_code || (file->is_anonymous && !has_recorded_symbols(file) &&
				  !binaries->options->quirks.assumes_elf_addresses))
		return ADDRESSES_RUN_TIME;
	if (file->base_offset != UNKNOWN_BASE_OFFSET || has_binary(file) ||
	    has_recorded_symbols(file) || binaries->options->quirks.assumes_elf_addresses)
		return ADDRESSES_ELF;
	return ADDRESSES_FILE_OFFSET;
}

static void take_symbol_map(struct file *file, struct input *input)
{
	symbol_table_release(&file->recorded);
	perf_map_read(&file->recorded, input);
	input_close(input);
}

/* False when the recording is from elsewhere, or the map has not grown since it was last read. */
static bool read_host_symbol_map(const struct binaries *binaries, struct file *file)
{
	struct file_status status = file_status(file->path.at);
	if (status.kind != FILE_IS_REGULAR || status.size == file->symbol_map_size ||
	    !file_is_readable(file->path.at) || !was_recorded_here(binaries->description))
		return false;
	file->symbol_map_size = status.size;
	take_symbol_map(file, input_open(file->path.at));
	return true;
}

static void open_symbol_map(struct binaries *binaries, struct file *file)
{
	const struct description *description = binaries->description;
	struct input *offered = finder_open_offered(binaries->options->finder, file->path);
	if (offered) {
		take_symbol_map(file, offered);
		return;
	}
	read_host_symbol_map(binaries, file);
	file->may_grow = description->is_pipe && !description->written_at;
}

static void open_file(struct binaries *binaries, struct file *file)
{
	if (file->is_open)
		return;
	file->is_open = true;
	identify(binaries, file);
	file->addresses = ADDRESSES_RUN_TIME;
	if (file->kind == FILE_DEX) {
		file->addresses = ADDRESSES_FILE_OFFSET;
	} else if (file->kind == FILE_ELF) {
		if (!file->is_jit_code && !file->is_anonymous)
			file->binary = find_binary(binaries, file);
		file->addresses = elf_address_kind(binaries, file);
	} else if (file->kind == FILE_MODULE && binaries->description->is_simpleperf) {
		file->binary = find_binary(binaries, file);
		if (has_recorded_symbols(file) || has_binary(file))
			file->addresses = ADDRESSES_ELF;
	} else if (file->kind == FILE_SYMBOL_MAP && !binaries->description->is_simpleperf) {
		open_symbol_map(binaries, file);
	}
}

/* The ELF address of the map's first byte. */
static uint64_t elf_address_of_start(const struct binaries *binaries, const struct file *file,
				     const struct map *map, uint64_t ip)
{
	if (file->base_offset != UNKNOWN_BASE_OFFSET)
		return map->offset - file->base_offset + file->min_address;
	struct load_segment code;
	if (!has_binary(file) ||
	    (file->is_listed && binaries->options->quirks.assumes_elf_addresses) ||
	    !binary_code_segment(file->binary, &code))
		return file->min_address;
	/* Under lld a map starts in the segment before its own, so its start cannot be converted.
	 */
	bool maps_code = map->offset < code.offset + code.size &&
			 code.offset < map->offset + (map->end - map->start);
	uint64_t address;
	if (!maps_code &&
	    binary_address_of_offset(file->binary, ip - map->start + map->offset, &address))
		return address - (ip - map->start);
	return map->offset - code.offset + code.address;
}

struct file *binaries_symbol_map(struct binaries *binaries, int32_t pid)
{
	binaries->scratch.size = 0;
	buffer_printf(&binaries->scratch, "/tmp/perf-%" PRId32 ".map", pid);
	struct file *file =
		files_get(&binaries->description->files, buffer_text(&binaries->scratch),
			  (struct file_identity){ 0 }, FILE_SYMBOL_MAP);
	open_file(binaries, file);
	return file;
}

/* simpleperf records such a map as "x.apk!/lib/y.so", but Linux perf as a part of the archive. */
static struct file *enter_archive(struct binaries *binaries, struct map *map, struct file *archive,
				  uint64_t ip)
{
	if (!archive->is_tried_as_archive)
		archive->is_archive_on_host =
			host_compare_file(binaries->description, archive) == HOST_FILE_SAME;
	archive->is_tried_as_archive = true;
	const struct stored_member *member =
		finder_archive_member(binaries->options->finder, archive->binary,
				      archive->is_archive_on_host, ip - map->start + map->offset);
	if (!member || member->offset > map->offset)
		return archive;
	binaries->scratch.size = 0;
	buffer_printf(&binaries->scratch, "%.*s!/%.*s", TEXT_ARG(path_on_disk(archive->path)),
		      TEXT_ARG(member->name));
	struct file *file = files_get(&binaries->description->files,
				      buffer_text(&binaries->scratch), archive->identity, FILE_ELF);
	file->archive = archive;
	open_file(binaries, file);
	map->file = file->index;
	map->offset -= member->offset;
	return file;
}

void binaries_prepare_map(struct binaries *binaries, struct map *map, int32_t pid, uint64_t ip)
{
	struct file *file = binaries->description->files.list.items[map->file];
	if (!binaries->description->is_simpleperf && file->kind == FILE_ELF && file->is_jit_code)
		file = binaries_symbol_map(binaries, pid);
	open_file(binaries, file);
	if (!binaries->description->is_simpleperf && file->binary && !has_binary(file) &&
	    !file->archive)
		file = enter_archive(binaries, map, file, ip);
	map->frame_file = file->index;
	map->usable_size = map->end - map->start;
	if (file->addresses == ADDRESSES_RUN_TIME || file->kind == FILE_MODULE)
		map->bias = 0;
	else if (file->addresses == ADDRESSES_FILE_OFFSET)
		map->bias = map->start - map->offset;
	else
		map->bias = map->start - elf_address_of_start(binaries, file, map, ip);
}

bool binaries_name(struct binaries *binaries, struct file *file, uint64_t address,
		   struct text *name)
{
	if (symbol_tables_name(file_recorded_symbols(file),
			       has_binary(file) ? binary_symbols(file->binary) : NULL, address,
			       name))
		return true;
	return file->may_grow && read_host_symbol_map(binaries, file) &&
	       symbol_tables_name(&file->recorded, NULL, address, name);
}

/*
 * The kernel takes longer to print /proc/kallsyms than perf's copy takes to read and parse. That
 * copy may be from another boot, so it serves only outside modules, where the anchor relocates it.
 */
static bool has_cached_kallsyms(struct binaries *binaries)
{
	const struct files *files = &binaries->description->files;
	struct buffer *path = &binaries->scratch;
	path->size = 0;
	if (!binaries->has_tried_cache && !binaries->options->kallsyms && files->anchor.address &&
	    build_id_is_known(files->kernel->build_id) &&
	    add_perf_cache_directory(path, files->kernel->build_id)) {
		buffer_add(path, TEXT("/kallsyms"));
		if (file_is_readable(buffer_string(path))) {
			struct input *input = input_open(buffer_string(path));
			kallsyms_read(&binaries->cached_kallsyms, input);
			input_close(input);
			relocate_kallsyms(&binaries->cached_kallsyms, files->anchor);
		}
	}
	binaries->has_tried_cache = true;
	return binaries->cached_kallsyms.symbols.count;
}

bool binaries_kernel_name(struct binaries *binaries, uint64_t ip, bool in_module, struct text *name)
{
	struct files *files = &binaries->description->files;
	struct symbol_table *recorded = file_recorded_symbols(files->kernel);
	/* Loading the host's symbols takes longer than decoding a small recording. */
	if (symbol_tables_name(&files->kernel_programs, NULL, ip, name) ||
	    symbol_tables_name(recorded, NULL, ip, name))
		return true;
	open_file(binaries, files->kernel);
	if (!in_module && has_cached_kallsyms(binaries))
		return symbol_tables_name(NULL, &binaries->cached_kallsyms, ip, name);
	if (!binaries->kernel_symbols)
		binaries->kernel_symbols = finder_kernel_symbols(
			binaries->options->finder, files->kernel->build_id, files->anchor);
	return symbol_tables_name(recorded, binaries->kernel_symbols, ip, name);
}

/* Numbers the builds that share a path; false when this one has been met before. */
static bool assign_variant(struct binaries *binaries, struct binary_record *record)
{
	struct buffer *key = &binaries->scratch;
	key->size = 0;
	buffer_printf(key, "%s %" PRIx64 " %d %d ", build_id_hex(record->build_id).digits,
		      record->clues.code_checksum, record->clues.has_changed, record->addresses);
	buffer_add(key, record->path);
	size_t build = string_table_intern(&binaries->builds, buffer_text(key));
	bool is_new = build == binaries->variants.count;
	if (is_new) {
		size_t path = string_table_intern(&binaries->paths, record->path);
		ARRAY_EXTEND(binaries->variant_counts, path + 1);
		ARRAY_PUSH(binaries->variants, binaries->variant_counts.items[path]++);
	}
	record->variant = binaries->variants.items[build];
	return is_new;
}

void binaries_announce(struct binaries *binaries, struct file *file, struct text shown_path)
{
	if (file->is_announced || file->kind == FILE_UNKNOWN || binaries->options->quirks.is_terse)
		return;
	file->is_announced = true;
	open_file(binaries, file);
	struct binary_record record = { .path = shown_path,
					.build_id = file->build_id,
					.clues = file->clues,
					.addresses = file->addresses };
	if (file->addresses == ADDRESSES_ELF)
		record.code =
			file->base_offset == UNKNOWN_BASE_OFFSET
				? code_start_of(file->binary)
				: (struct code_start){ true, file->min_address, file->base_offset };
	if (file->kind == FILE_KERNEL)
		record.anchor = binaries->description->files.anchor;
	if (assign_variant(binaries, &record)) {
		binaries->scratch.size = 0;
		binary_record_build(&binaries->scratch, &record);
		sink_record(binaries->sink, buffer_text(&binaries->scratch));
		sink_note_binary(binaries->sink, shown_path, file->binary);
	}
	file->variant = record.variant;
}

void binaries_release(struct binaries *binaries)
{
	finder_check_unchanged(binaries->options->finder);
	symbol_table_release(&binaries->cached_kallsyms);
	string_table_release(&binaries->paths);
	string_table_release(&binaries->builds);
	free(binaries->variant_counts.items);
	free(binaries->variants.items);
	buffer_release(&binaries->scratch);
}
