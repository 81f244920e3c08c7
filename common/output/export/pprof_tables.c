#include "output/export/pprof_tables.h"

#include "base/escape.h"
#include "stream/fields.h"
#include "stream/pprof_format.h"
#include "stream/record.h"

struct file_key {
	uint64_t path, variant;
};

/* The profile's ids are these tables' indexes plus one. */
struct pprof_function {
	uint32_t name, source_file;
};

/* One frame of the stream. */
struct pprof_line {
	uint64_t address;
	uint32_t mapping, function, number, inlined;
};

struct pprof_location {
	uint32_t line;
	uint32_t inner; /* the id of a location that lists what is inlined here, or 0 */
};

uint32_t pprof_string(struct pprof_tables *tables, struct text text)
{
	if (!tables->strings.strings.count)
		string_table_intern(&tables->strings, TEXT(""));
	tables->scratch.size = 0;
	escape_printable(&tables->scratch, text);
	return string_table_intern(&tables->strings, buffer_text(&tables->scratch));
}

static struct pprof_mapping *build_of(struct pprof_tables *tables, struct text path,
				      uint64_t variant)
{
	struct file_key key = { pprof_string(tables, path), variant };
	uint32_t id = tuple_table_intern(&tables->files, &key, sizeof(key));
	if (id == tables->builds.count)
		ARRAY_PUSH(tables->builds, (struct pprof_mapping){ .path = (uint32_t)key.path });
	return &tables->builds.items[id];
}

static void note_binary(struct pprof_tables *tables, const struct stream_view *view,
			struct text record)
{
	struct binary_record binary;
	struct text build_id = TEXT("");
	const char *problem = binary_record_parse(record, &binary);
	if (problem)
		stream_fail(view, "bad binary: record: %s", problem);
	record_find(record, "build_id", &build_id);
	struct pprof_mapping *build = build_of(tables, binary.path, binary.variant);
	build->build_id = pprof_string(tables, build_id);
	build->code_address = binary.code.address;
	build->code_offset = binary.code.offset;
	memo_forget(&tables->frame_lines);
}

void pprof_note_record(struct pprof_tables *tables, const struct stream_view *view,
		       const struct stream_item *item)
{
	if (item->kind == ITEM_BEGIN) {
		tuple_table_release(&tables->files);
		tables->builds.count = 0;
		memo_forget(&tables->frame_lines);
	} else if (record_is(item->record, "binary")) {
		note_binary(tables, view, item->record);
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
	uint64_t variant;
	if (!parse_decimal(name_text(dictionary,
				     fields_find(dictionary, frame->fields, tables->variant_key)),
			   &variant))
		variant = 0;
	struct pprof_mapping mapping =
		*build_of(tables, name_text(dictionary, frame->file), variant);

	name_id source_name = fields_find(dictionary, frame->fields, KEY_SOURCE);
	struct text source = source_name ? name_text(dictionary, source_name) : TEXT("");
	struct pprof_line line = { .address = frame->address, .number = take_line_number(&source) };
	struct pprof_function function = { .source_file = pprof_string(tables, source) };
	function.name = pprof_string(tables, name_text(dictionary, frame->symbol));

	line.mapping = tuple_table_intern(&tables->mappings, &mapping, sizeof(mapping));
	line.function = tuple_table_intern(&tables->functions, &function, sizeof(function));
	line.inlined = frame_is_inlined(dictionary, frame);
	return tuple_table_intern(&tables->lines, &line, sizeof(line));
}

static const struct pprof_line *line_at(const struct pprof_tables *tables, size_t index)
{
	return (const struct pprof_line *)tables->lines.keys + index;
}

static uint32_t location_id(struct pprof_tables *tables, struct pprof_location location)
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
		const struct pprof_line *line = line_at(tables, known[frame] - 1);
		inner = location_id(tables, (struct pprof_location){ known[frame] - 1, inner });
		/* Pruning may have taken the real function away, and then the address changes. */
		if (line->inlined && i + 1 < sample->depth &&
		    frame_of(dictionary, sample->frames[i + 1])->address == line->address)
			continue;
		ARRAY_PUSH(*ids, inner);
		inner = 0;
	}
}

static struct pprof_extent *measure_mappings(const struct pprof_tables *tables)
{
	struct pprof_extent *extents = allocate(tables->mappings.count, sizeof(*extents));
	for (size_t i = 0; i < tables->lines.count; i++) {
		const struct pprof_line *line = line_at(tables, i);
		struct pprof_extent *extent = &extents[line->mapping];
		if (line->address &&
		    (!extent->first_address || line->address < extent->first_address))
			extent->first_address = line->address;
		extent->last_address = MAX(extent->last_address, line->address);
		extent->lines++;
		extent->has_sources |= line->number != 0;
		extent->has_inlines |= line->inlined != 0;
	}
	return extents;
}

static void write_locations(struct pprof_tables *tables, const struct pprof_extent *extents,
			    struct gzip_writer *file)
{
	const struct pprof_location *locations = tables->locations.keys;
	struct buffer *message = &tables->scratch, entry = { 0 };
	word_list chain = { 0 };
	for (uint32_t id = 1; id <= tables->locations.count; id++) {
		const struct pprof_line *line = line_at(tables, locations[id - 1].line);
		protobuf_write_number(message, LOCATION_ID, id);
		protobuf_write_number(message, LOCATION_MAPPING, line->mapping + 1);
		if (line->address)
			protobuf_write_number(message, LOCATION_ADDRESS,
					      line->address + extents[line->mapping].shift);
		for (uint32_t link = id; link; link = locations[link - 1].inner)
			ARRAY_PUSH(chain, locations[link - 1].line);
		while (chain.count) {
			line = line_at(tables, chain.items[--chain.count]);
			protobuf_write_number(&entry, LINE_FUNCTION, line->function + 1);
			protobuf_write_number(&entry, LINE_NUMBER, line->number);
			protobuf_write_message(message, LOCATION_LINE, &entry);
		}
		protobuf_write_message(&file->message, PROFILE_LOCATION, message);
		gzip_writer_written(file);
	}
	free(chain.items);
	buffer_release(&entry);
}

void pprof_write_tables(struct pprof_tables *tables, struct gzip_writer *file)
{
	pprof_string(tables, TEXT(""));
	struct pprof_extent *extents = measure_mappings(tables);
	pprof_write_mappings(file, &tables->strings, tables->mappings.keys, extents,
			     tables->mappings.count);
	write_locations(tables, extents, file);
	free(extents);
	const struct pprof_function *functions = tables->functions.keys;
	for (size_t i = 0; i < tables->functions.count; i++) {
		protobuf_write_number(&tables->scratch, FUNCTION_ID, i + 1);
		protobuf_write_number(&tables->scratch, FUNCTION_NAME, functions[i].name);
		protobuf_write_number(&tables->scratch, FUNCTION_FILE, functions[i].source_file);
		protobuf_write_message(&file->message, PROFILE_FUNCTION, &tables->scratch);
	}
	for (size_t i = 0; i < tables->strings.strings.count; i++) {
		protobuf_write_bytes(&file->message, PROFILE_STRING,
				     tables->strings.strings.items[i]);
		gzip_writer_written(file);
	}
}

void pprof_tables_release(struct pprof_tables *tables)
{
	string_table_release(&tables->strings);
	tuple_table_release(&tables->mappings);
	tuple_table_release(&tables->functions);
	tuple_table_release(&tables->lines);
	tuple_table_release(&tables->locations);
	tuple_table_release(&tables->files);
	free(tables->builds.items);
	memo_release(&tables->frame_lines);
	buffer_release(&tables->scratch);
}
