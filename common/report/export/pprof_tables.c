#include "report/export/pprof_tables.h"

#include "base/escape.h"
#include "stream/fields.h"
#include "stream/record.h"

/* Field numbers of profile.proto. */
enum { PROFILE_MAPPING = 3, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID };
enum { HAS_FUNCTIONS = 7, HAS_FILE_NAMES, HAS_LINE_NUMBERS, HAS_INLINE_FRAMES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

/* The profile's ids are these tables' indexes plus one. */
struct mapping {
	uint32_t path, build_id;
};

struct function {
	uint32_t name, source_file;
};

/* One frame of the stream. */
struct line {
	uint64_t address;
	uint32_t mapping, function, number, inlined;
};

struct location {
	uint32_t line;
	uint32_t inner; /* the id of a location that lists what is inlined here, or 0 */
};

/* What the lines in a mapping show about it. */
struct extent {
	uint64_t last_address;
	size_t lines;
	bool has_sources, has_inlines;
};

uint32_t pprof_string(struct pprof_tables *tables, struct text text)
{
	if (!tables->strings.strings.count)
		string_table_intern(&tables->strings, TEXT(""));
	tables->scratch.size = 0;
	escape_printable(&tables->scratch, text);
	return string_table_intern(&tables->strings, buffer_text(&tables->scratch));
}

void pprof_note_record(struct pprof_tables *tables, struct text record)
{
	struct text path, build_id;
	if (record_is(record, "meta_info")) {
		tables->build_ids.count = 0;
		memo_forget(&tables->frame_lines);
	} else if (record_is(record, "binary") && record_find(record, "path", &path) &&
		   record_find(record, "build_id", &build_id)) {
		uint32_t index = pprof_string(tables, path);
		ARRAY_EXTEND(tables->build_ids, (size_t)index + 1);
		tables->build_ids.items[index] = pprof_string(tables, build_id);
		memo_forget(&tables->frame_lines);
	}
}

/* Removes ":24" from "driver.cc:24" and returns the number, or 0. */
static uint32_t take_line_number(struct text *source)
{
	const char *colon = memrchr(source->at, ':', source->size);
	uint64_t number;
	if (!colon || !parse_decimal(text_between(colon + 1, text_end(*source)), &number) ||
	    number > UINT32_MAX)
		return 0;
	*source = text_between(source->at, colon);
	return (uint32_t)number;
}

static uint32_t intern_line(struct pprof_tables *tables, const struct dictionary *dictionary,
			    const struct frame *frame)
{
	struct mapping mapping = { .path = pprof_string(tables,
							name_text(dictionary, frame->file)) };
	if (mapping.path < tables->build_ids.count)
		mapping.build_id = tables->build_ids.items[mapping.path];

	name_id source_name = fields_find(dictionary, frame->fields, KEY_SOURCE);
	struct text source = source_name ? name_text(dictionary, source_name) : TEXT("");
	struct line line = { .address = frame->address, .number = take_line_number(&source) };
	struct function function = { .source_file = pprof_string(tables, source) };
	function.name = pprof_string(tables, name_text(dictionary, frame->symbol));

	line.mapping = tuple_table_intern(&tables->mappings, &mapping, sizeof(mapping));
	line.function = tuple_table_intern(&tables->functions, &function, sizeof(function));
	line.inlined = frame_is_inlined(dictionary, frame);
	return tuple_table_intern(&tables->lines, &line, sizeof(line));
}

static const struct line *line_at(const struct pprof_tables *tables, size_t index)
{
	return (const struct line *)tables->lines.keys + index;
}

static uint32_t location_id(struct pprof_tables *tables, struct location location)
{
	return tuple_table_intern(&tables->locations, &location, sizeof(location)) + 1;
}

void pprof_add_locations(struct pprof_tables *tables, const struct dictionary *dictionary,
			 const struct sample *sample, word_list *ids)
{
	uint32_t *known = memo_values(&tables->frame_lines, dictionary, dictionary->frames.count);
	uint32_t inner = 0;
	for (uint32_t i = 0; i < sample->depth; i++) {
		frame_id frame = sample->frames[i];
		if (!known[frame])
			known[frame] =
				intern_line(tables, dictionary, frame_of(dictionary, frame)) + 1;
		const struct line *line = line_at(tables, known[frame] - 1);
		inner = location_id(tables, (struct location){ known[frame] - 1, inner });
		/* Pruning may have taken the real function away, and then the address changes. */
		if (line->inlined && i + 1 < sample->depth &&
		    frame_of(dictionary, sample->frames[i + 1])->address == line->address)
			continue;
		ARRAY_PUSH(*ids, inner);
		inner = 0;
	}
}

static struct extent *measure_mappings(const struct pprof_tables *tables)
{
	struct extent *extents = allocate(tables->mappings.count, sizeof(*extents));
	for (size_t i = 0; i < tables->lines.count; i++) {
		const struct line *line = line_at(tables, i);
		struct extent *extent = &extents[line->mapping];
		extent->last_address = MAX(extent->last_address, line->address);
		extent->lines++;
		extent->has_sources |= line->number != 0;
		extent->has_inlines |= line->inlined != 0;
	}
	return extents;
}

/* pprof takes the first mapping for the program: that is the most varied one that is no library. */
static size_t program_mapping(const struct pprof_tables *tables, const struct extent *extents)
{
	const struct mapping *mappings = tables->mappings.keys;
	size_t program = 0, most_lines = 0;
	for (size_t i = 0; i < tables->mappings.count; i++) {
		struct text path = string_table_text(&tables->strings, mappings[i].path);
		if (extents[i].lines > most_lines && text_starts_with(path, "/") &&
		    !text_find(path, ".so") && !text_find(path, ".ko")) {
			program = i;
			most_lines = extents[i].lines;
		}
	}
	return program;
}

/* Addresses are the file's own, so every mapping starts at 0. */
static void write_mappings(struct pprof_tables *tables, struct proto_file *file)
{
	const struct mapping *mappings = tables->mappings.keys;
	struct extent *extents = measure_mappings(tables);
	struct buffer *message = &tables->scratch;
	size_t first = program_mapping(tables, extents);
	for (size_t n = 0; n < tables->mappings.count; n++) {
		size_t i = (first + n) % tables->mappings.count;
		proto_add_number(message, MAPPING_ID, i + 1);
		proto_add_number(message, MAPPING_LIMIT,
				 MIN(extents[i].last_address, UINT64_MAX - 1) + 1);
		proto_add_number(message, MAPPING_FILE, mappings[i].path);
		proto_add_number(message, MAPPING_BUILD_ID, mappings[i].build_id);
		proto_add_number(message, HAS_FUNCTIONS, true);
		proto_add_number(message, HAS_FILE_NAMES, extents[i].has_sources);
		proto_add_number(message, HAS_LINE_NUMBERS, extents[i].has_sources);
		proto_add_number(message, HAS_INLINE_FRAMES, extents[i].has_inlines);
		proto_move(&file->message, PROFILE_MAPPING, message);
	}
	free(extents);
}

static void write_locations(struct pprof_tables *tables, struct proto_file *file)
{
	const struct location *locations = tables->locations.keys;
	struct buffer *message = &tables->scratch, entry = { 0 };
	word_list chain = { 0 };
	for (uint32_t id = 1; id <= tables->locations.count; id++) {
		const struct line *line = line_at(tables, locations[id - 1].line);
		proto_add_number(message, LOCATION_ID, id);
		proto_add_number(message, LOCATION_MAPPING, line->mapping + 1);
		proto_add_number(message, LOCATION_ADDRESS, line->address);
		for (uint32_t link = id; link; link = locations[link - 1].inner)
			ARRAY_PUSH(chain, locations[link - 1].line);
		while (chain.count) {
			line = line_at(tables, chain.items[--chain.count]);
			proto_add_number(&entry, LINE_FUNCTION, line->function + 1);
			proto_add_number(&entry, LINE_NUMBER, line->number);
			proto_move(message, LOCATION_LINE, &entry);
		}
		proto_move(&file->message, PROFILE_LOCATION, message);
		proto_file_written(file);
	}
	free(chain.items);
	buffer_release(&entry);
}

void pprof_write_tables(struct pprof_tables *tables, struct proto_file *file)
{
	pprof_string(tables, TEXT(""));
	write_mappings(tables, file);
	write_locations(tables, file);
	const struct function *functions = tables->functions.keys;
	for (size_t i = 0; i < tables->functions.count; i++) {
		proto_add_number(&tables->scratch, FUNCTION_ID, i + 1);
		proto_add_number(&tables->scratch, FUNCTION_NAME, functions[i].name);
		proto_add_number(&tables->scratch, FUNCTION_FILE, functions[i].source_file);
		proto_move(&file->message, PROFILE_FUNCTION, &tables->scratch);
	}
	for (size_t i = 0; i < tables->strings.strings.count; i++) {
		proto_add_bytes(&file->message, PROFILE_STRING, tables->strings.strings.items[i]);
		proto_file_written(file);
	}
}

void pprof_tables_release(struct pprof_tables *tables)
{
	string_table_release(&tables->strings);
	tuple_table_release(&tables->mappings);
	tuple_table_release(&tables->functions);
	tuple_table_release(&tables->lines);
	tuple_table_release(&tables->locations);
	free(tables->build_ids.items);
	memo_release(&tables->frame_lines);
	buffer_release(&tables->scratch);
}
