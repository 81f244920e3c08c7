#include "symbols/locator.h"

#include "base/tuple_table.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "symbols/demangle.h"
#include "symbols/elf/binary_files.h"

/* Notices when a file's addresses do not belong to its binary, and finds the bias that fits. */

/* A bounded number of the distinct addresses seen in one file. Empty when zeroed. */
struct bias_fit {
	struct tuple_table addresses;
	size_t named, renamed; /* of those, how many came with a name, and now have another */
};

enum {
	MAX_ADDRESSES = 1024,
	PAGE_BYTES = 4096,
	/* Fewer addresses fit some page or other by chance. */
	MIN_ADDRESSES_TO_SCAN = 8,
	MAX_PAGES_TO_SCAN = 65536,
};

/* `address` is before any bias. Returns whether it was kept as a new one. */
static bool bias_fit_add(struct bias_fit *fit, uint64_t address)
{
	size_t count = fit->addresses.count;
	return count < MAX_ADDRESSES &&
	       tuple_table_intern(&fit->addresses, &address, sizeof(address)) == count;
}

static void bias_fit_release(struct bias_fit *fit)
{
	tuple_table_release(&fit->addresses);
}

static uint64_t round_down(uint64_t value, uint64_t unit)
{
	return value - value % unit;
}

/* What `--bias segment` adds. */
static uint64_t segment_bias(const struct binary *binary)
{
	struct load_segment code;
	return binary_code_segment(binary, &code) ? round_down(code.address, code.alignment) : 0;
}

struct bias_verdict {
	size_t count, misses; /* with the bias in use */
	bool is_doubtful, has_better_bias;
	uint64_t better_bias;
};

struct trial {
	const uint64_t *addresses;
	size_t count;
	struct binary *binary;
	struct load_segment code;
	uint64_t best_bias;
	size_t fewest_misses;
};

/* A stripped file names too little to judge by, so there anything in its code is a hit. */
static bool is_hit(const struct trial *trial, uint64_t address)
{
	if (binary_has_full_symbols(trial->binary))
		return symbol_table_find(binary_symbols(trial->binary), address) ||
		       elf_file_is_stub(trial->binary->symtab, address);
	return address - trial->code.address < trial->code.size;
}

/* Of equally good biases, the one tried first stays. */
static void try_bias(struct trial *trial, uint64_t bias)
{
	size_t misses = 0;
	for (size_t i = 0; i < trial->count && misses < trial->fewest_misses; i++)
		misses += !is_hit(trial, trial->addresses[i] + bias);
	if (misses < trial->fewest_misses) {
		trial->fewest_misses = misses;
		trial->best_bias = bias;
	}
}

/* ELF addresses, addresses counted from the mapping, and file offsets. */
static void try_usual_biases(struct trial *trial)
{
	try_bias(trial, 0);
	try_bias(trial, segment_bias(trial->binary));
	try_bias(trial, round_down(trial->code.address, PAGE_BYTES));
	try_bias(trial, round_down(trial->code.address, 4 * PAGE_BYTES));
	try_bias(trial, trial->code.address - trial->code.offset);
	try_bias(trial, -(trial->code.address % PAGE_BYTES));
}

/* For run-time addresses: every whole number of pages that leaves them all in the code. */
static void try_every_page(struct trial *trial)
{
	uint64_t lowest = UINT64_MAX;
	uint64_t highest = 0;
	for (size_t i = 0; i < trial->count; i++) {
		lowest = MIN(lowest, trial->addresses[i]);
		highest = MAX(highest, trial->addresses[i]);
	}
	if (highest - lowest >= trial->code.size)
		return;
	uint64_t pages = (trial->code.size - (highest - lowest)) / PAGE_BYTES + 2;
	uint64_t first = round_down(trial->code.address - lowest, PAGE_BYTES);
	for (uint64_t page = 0; page < MIN(pages, MAX_PAGES_TO_SCAN); page++)
		try_bias(trial, first + page * PAGE_BYTES);
}

/*
 * Functions lie so densely that a wrong bias may miss only the padding between them. So a few
 * misses are enough when another bias does far better.
 */
static struct bias_verdict judge(const struct bias_fit *fit, struct binary *binary, uint64_t bias)
{
	struct trial trial = { fit->addresses.keys, fit->addresses.count, binary,
			       .fewest_misses = SIZE_MAX };
	struct bias_verdict verdict = { .count = trial.count };
	if (!binary_code_segment(binary, &trial.code))
		return verdict;
	try_bias(&trial, bias);
	verdict.misses = trial.fewest_misses;
	if (verdict.misses < 2)
		return verdict;

	bool misses_many = verdict.misses * 4 >= verdict.count;
	size_t acceptable = MIN(verdict.misses / 4, verdict.count / 10);
	trial.fewest_misses = acceptable + 1;
	try_usual_biases(&trial);
	if (trial.best_bias == bias && misses_many && trial.count >= MIN_ADDRESSES_TO_SCAN &&
	    binary_has_full_symbols(binary))
		try_every_page(&trial);
	verdict.better_bias = trial.best_bias;
	verdict.has_better_bias = trial.best_bias != bias;
	verdict.is_doubtful = verdict.has_better_bias || misses_many;
	return verdict;
}

static void add_bias_remedy(struct buffer *out, const struct located_file *located,
			    const struct object_choice *object, uint64_t bias)
{
	bool is_negative = (int64_t)bias < 0;
	if (object)
		buffer_printf(out, "they fit --object %s", object->argument);
	else
		buffer_printf(out, "they fit --object %s=%s",
			      text_base_name(located->record.path).at,
			      binary_found_name(located->binary));
	buffer_printf(out, " --bias %s%#" PRIx64, is_negative ? "-" : "",
		      is_negative ? -bias : bias);
	if (bias && bias == segment_bias(located->binary) && !located->record.addresses)
		buffer_printf(out, " (that is, --bias segment)");
}

static bool renames_most(const struct bias_fit *fit, struct binary *binary)
{
	return fit->named >= 4 && fit->renamed * 4 > fit->named * 3 &&
	       binary_has_full_symbols(binary);
}

/* Silent unless something is doubtful. `object` is the option that chose the file, or NULL. */
static void bias_fit_warn(const struct bias_fit *fit, const struct located_file *located,
			  const struct object_choice *object)
{
	const char *path = located->record.path.at;
	const char *found = binary_found_name(located->binary);
	bool is_certain = !object && located->record.addresses &&
			  build_id_is_known(located->record.build_id) && !located->bias;
	if (is_certain || !found)
		return;
	struct bias_verdict verdict = judge(fit, located->binary, located->bias);
	struct buffer remedy = { 0 };
	if (verdict.has_better_bias)
		add_bias_remedy(&remedy, located, object, verdict.better_bias);
	else
		buffer_printf(&remedy, "no bias fits them, so it is probably another build");
	if (verdict.is_doubtful)
		warning("%s: %zu of %zu addresses miss every function of %s, and the names of the "
			"rest may be wrong; %s",
			path, verdict.misses, verdict.count, found, buffer_string(&remedy));
	else if (renames_most(fit, located->binary) &&
		 (verdict.misses || !located->changes_addresses))
		warning("%s: %s names %zu of %zu addresses differently from the stream; it may be "
			"another build, or need another --bias",
			path, found, fit->renamed, fit->named);
	buffer_release(&remedy);
}

struct object {
	struct object_choice *choice;
	struct text part; /* of the paths that it stands for */
	struct binary *binary;
	struct text first_match; /* a path; no size before there is one */
	bool has_explained_bias;
};

/* Equal `binary:` records of different segments share one of these. */
struct known_file {
	struct located_file located;
	struct object *object;
	uint64_t kernel_shift;
	struct bias_fit fit;
	uint64_t segment; /* the last one in which it was used */
};

struct locator {
	struct dictionary *dictionary;
	struct finder *finder;
	ARRAY(struct object) objects;
	key_id variant_key;
	uint64_t segment;

	struct string_table records;	    /* as binary_record_build() writes them */
	ARRAY(struct known_file *) files;   /* by record */
	struct string_table names;	    /* of the current segment: a variant and a path */
	ARRAY(struct known_file *) current; /* by name */
	struct arena paths;
	struct buffer scratch;
};

struct locator *locator_create(struct locator_settings *settings, struct dictionary *dictionary)
{
	struct locator *locator = NEW(struct locator);
	locator->dictionary = dictionary;
	locator->finder = finder_create(&settings->finder);
	locator->variant_key = intern_key(dictionary, TEXT(VARIANT_KEY));
	for (size_t i = 0; i < settings->objects.count; i++) {
		struct object object = { .choice = &settings->objects.items[i] };
		struct text path = text_of(object.choice->argument);
		object.part = arena_copy(&locator->paths, text_take_until(&path, '='));
		object.binary = finder_open(locator->finder, path.at);
		ARRAY_PUSH(locator->objects, object);
	}
	return locator;
}

void locator_destroy(struct locator *locator)
{
	for (size_t i = 0; i < locator->files.count; i++) {
		bias_fit_release(&locator->files.items[i]->fit);
		free(locator->files.items[i]);
	}
	finder_destroy(locator->finder);
	string_table_release(&locator->records);
	string_table_release(&locator->names);
	arena_release(&locator->paths);
	buffer_release(&locator->scratch);
	free(locator->objects.items);
	free(locator->files.items);
	free(locator->current.items);
	free(locator);
}

/* The bias that the file's addresses should end up with. */
static uint64_t chosen_bias(struct object *object, const struct binary_record *record)
{
	if (object->choice->bias_kind == BIAS_NONE)
		return record->bias;
	if (object->choice->bias_kind == BIAS_NUMBER)
		return object->choice->bias;
	bool is_exact = record->addresses == ADDRESSES_FILE_OFFSET ||
			(record->addresses == ADDRESSES_ELF && !record->bias);
	if (!is_exact)
		return segment_bias(object->binary);
	if (!object->has_explained_bias && !record->corrected)
		note("--bias segment is not applied to %s, whose addresses are exact",
		     record->path.at);
	object->has_explained_bias = true;
	return 0;
}

static void use_object(struct known_file *file, struct object *object)
{
	struct located_file *located = &file->located;
	file->object = object;
	if (!object->first_match.size)
		object->first_match = located->record.path;
	if (!text_equal(text_base_name(object->first_match), text_base_name(located->record.path)))
		warning("--object %s stands for both %s and %s; if they differ, give more of the "
			"path",
			object->choice->argument, object->first_match.at, located->record.path.at);
	located->binary = object->binary;
	located->bias = chosen_bias(object, &located->record);
	struct build_id recorded = located->record.build_id;
	if (build_id_is_known(recorded) &&
	    !build_id_equal(recorded, binary_recorded_id(object->binary)))
		warning("--object %s: %s was recorded with another build id, %s, so names may be "
			"wrong",
			object->choice->argument, located->record.path.at,
			build_id_hex(recorded).digits);
}

static void find_binary(struct locator *locator, struct known_file *file)
{
	struct located_file *located = &file->located;
	const struct binary_record *record = &located->record;
	located->bias = record->bias;
	for (size_t i = 0; i < locator->objects.count && !file->object; i++)
		if (text_find(record->path, locator->objects.items[i].part.at))
			use_object(file, &locator->objects.items[i]);
	if (!file->object)
		located->binary = finder_find_with_clues(locator->finder, record->path,
							 record->build_id, record->clues);

	/* Run-time addresses mean nothing in a file until something says where it was loaded. */
	bool is_run_time = !record->corrected && (record->addresses == ADDRESSES_RUN_TIME ||
						  text_starts_with(record->path, KERNEL_PATH));
	bool is_anchored = is_run_time && !located->bias &&
			   kernel_shift(located->binary, record->anchor, &file->kernel_shift);
	if (is_run_time && !is_anchored && !file->object)
		located->binary = finder_find(locator->finder, TEXT(""), (struct build_id){ 0 });
	located->changes_addresses =
		binary_is_found(located->binary) &&
		(located->bias != record->bias || record->addresses == ADDRESSES_FILE_OFFSET);
}

static struct known_file *intern_file(struct locator *locator, struct binary_record record)
{
	binary_record_build(&locator->scratch, &record);
	uint32_t id = string_table_intern(&locator->records, buffer_text(&locator->scratch));
	if (id == locator->files.count) {
		struct known_file *file = NEW(struct known_file);
		record.path = arena_copy(&locator->paths, record.path);
		file->located.record = record;
		ARRAY_PUSH(locator->files, file);
	}
	struct known_file *file = locator->files.items[id];
	if (file->segment != locator->segment)
		file->located.is_marked = false;
	file->segment = locator->segment;
	return file;
}

/* The place of the file that a frame with this path and variant belongs to. */
static struct known_file **current_file(struct locator *locator, struct text path, uint64_t variant)
{
	locator->scratch.size = 0;
	buffer_add(&locator->scratch, (struct text){ (const char *)&variant, sizeof(variant) });
	buffer_add(&locator->scratch, path);
	uint32_t id = string_table_intern(&locator->names, buffer_text(&locator->scratch));
	ARRAY_EXTEND(locator->current, (size_t)id + 1);
	return &locator->current.items[id];
}

struct located_file *locator_note_item(struct locator *locator, const struct stream_view *view,
				       const struct stream_item *item)
{
	if (item->kind == ITEM_BEGIN) {
		locator->segment++;
		string_table_release(&locator->names);
		locator->current.count = 0;
	}
	if (item->kind != ITEM_RECORD || !record_is(item->record, "binary"))
		return NULL;
	struct binary_record record;
	const char *fault = binary_record_parse(item->record, &record);
	if (fault)
		stream_fail(view, "bad binary: record: %s", fault);
	struct known_file *file = intern_file(locator, record);
	struct known_file **current = current_file(locator, record.path, record.variant);
	file->located.replaces_another = *current;
	*current = file;
	if (!file->located.binary)
		find_binary(locator, file);
	return &file->located;
}

static struct known_file *file_of(struct locator *locator, const struct frame *frame)
{
	struct binary_record record = { .path = name_text(locator->dictionary, frame->file) };
	name_id variant = fields_find(locator->dictionary, frame->fields, locator->variant_key);
	if (variant && !parse_decimal(name_text(locator->dictionary, variant), &record.variant))
		record.variant = 0;
	struct known_file **file = current_file(locator, record.path, record.variant);
	if (!*file)
		*file = intern_file(locator, record);
	if (!(*file)->located.binary)
		find_binary(locator, *file);
	return *file;
}

static uint64_t address_of_offset(const struct binary *binary, uint64_t offset)
{
	uint64_t address;
	struct load_segment code;
	if (binary_address_of_offset(binary, offset, &address))
		return address;
	return binary_code_segment(binary, &code) ? offset - code.offset + code.address : offset;
}

/* Demanglers differ in how they spell arguments, templates and clones. */
static struct text name_stem(struct text name)
{
	return (struct text){ name.at, strcspn(name.at, "(<.") };
}

static void note_evidence(struct locator *locator, struct known_file *file,
			  const struct frame *frame, struct location location)
{
	struct text recorded = name_text(locator->dictionary, frame->symbol);
	if (!bias_fit_add(&file->fit, location.address - file->located.bias) || !location.symbol ||
	    is_stand_in_name(recorded) || text_ends_with(recorded, PLT_SUFFIX) ||
	    frame_is_inlined(locator->dictionary, frame))
		return;
	struct text name = symbol_name(binary_symbols(file->located.binary), location.symbol);
	file->fit.named++;
	file->fit.renamed += !text_equal(name_stem(name), name_stem(recorded));
}

/* Folded, merged and collapsed frames have address 0; only an object file has code there. */
static bool has_address(const struct locator *locator, const struct frame *frame,
			struct binary *binary)
{
	if (frame->address)
		return true;
	struct symbol *first = symbol_table_find(binary_symbols(binary), 0);
	struct text name = name_text(locator->dictionary, frame->symbol);
	return first && (is_placeholder_name(name) ||
			 text_equal(name, symbol_name(binary_symbols(binary), first)));
}

struct location locator_locate(struct locator *locator, frame_id id)
{
	const struct frame *frame = frame_of(locator->dictionary, id);
	struct known_file *file = file_of(locator, frame);
	struct located_file *located = &file->located;
	struct location location = { .file = located, .address = frame->address };
	if (!binary_is_found(located->binary) || !has_address(locator, frame, located->binary))
		return location;
	location.is_in_binary = true;
	if (located->record.addresses == ADDRESSES_FILE_OFFSET)
		location.address = address_of_offset(located->binary, location.address);
	location.address += located->bias - located->record.bias - file->kernel_shift;
	location.symbol = symbol_table_find(binary_symbols(located->binary), location.address);
	note_evidence(locator, file, frame, location);
	return location;
}

void locator_warn(struct locator *locator)
{
	finder_check_unchanged(locator->finder);
	for (size_t i = 0; i < locator->files.count; i++) {
		const struct known_file *file = locator->files.items[i];
		bias_fit_warn(&file->fit, &file->located,
			      file->object ? file->object->choice : NULL);
	}
	for (size_t i = 0; i < locator->objects.count; i++) {
		const struct object *object = &locator->objects.items[i];
		if (!object->first_match.size)
			warning("--object %s was never used: no file's path contains '%s'%s",
				object->choice->argument, object->part.at,
				i ? ", or an earlier --object took it" : "");
	}
}
