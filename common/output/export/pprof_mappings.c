#include "output/export/pprof_mappings.h"

#include "stream/pprof_format.h"

enum { PAGE_BYTES = 4096, LOWEST_FIXED_ADDRESS = 65536 };

/* pprof takes the first mapping for the program: that is the most varied one that is no library. */
static size_t find_program(const struct string_table *strings, const struct pprof_mapping *mappings,
			   const struct pprof_extent *extents, size_t count)
{
	size_t program = 0, most_lines = 0;
	for (size_t i = 0; i < count; i++) {
		struct text path = string_table_text(strings, mappings[i].path);
		if (extents[i].lines > most_lines && text_starts_with(path, "/") &&
		    !text_find(path, ".so") && !text_find(path, ".ko")) {
			program = i;
			most_lines = extents[i].lines;
		}
	}
	return program;
}

/*
 * Go 1.19's pprof never translates an address, so a program that was linked for a fixed address
 * stays there. Any other would lend its samples to the functions of every library.
 */
static bool has_fixed_address(const struct pprof_mapping *mapping)
{
	return mapping->code_address >= mapping->code_offset &&
	       mapping->code_address - mapping->code_offset >= LOWEST_FIXED_ADDRESS;
}

struct origin {
	uint64_t address, offset;
};

/* Where the mapping begins in the file. pprof takes an offset of 0 for the segment's very start. */
static struct origin origin_of(const struct pprof_mapping *mapping,
			       const struct pprof_extent *extent)
{
	uint64_t first = extent->first_address;
	if (first >= PPROF_SLOT_SIZE)
		return (struct origin){ first, first };
	if (mapping->code_address && mapping->code_address <= first) {
		uint64_t slack =
			mapping->code_offset < PAGE_BYTES
				? 0
				: MIN(mapping->code_address, mapping->code_offset % PAGE_BYTES);
		return (struct origin){ mapping->code_address - slack,
					mapping->code_offset - slack };
	}
	uint64_t usual = first < PAGE_BYTES ? 0 : PAGE_BYTES;
	return (struct origin){ usual, usual };
}

static void add_place(struct buffer *message, const struct pprof_mapping *mapping,
		      const struct pprof_extent *extent)
{
	struct origin origin = origin_of(mapping, extent);
	protobuf_write_number(message, MAPPING_START, extent->shift + origin.address);
	protobuf_write_number(message, MAPPING_LIMIT,
			      extent->shift + MIN(extent->last_address, UINT64_MAX - 1) + 1);
	protobuf_write_number(message, MAPPING_OFFSET, origin.offset);
}

void pprof_write_mappings(struct gzip_writer *file, const struct string_table *strings,
			  const struct pprof_mapping *mappings, struct pprof_extent *extents,
			  size_t count)
{
	struct buffer message = { 0 };
	size_t program = find_program(strings, mappings, extents, count);
	for (size_t n = 0; n < count; n++) {
		size_t i = (program + n) % count;
		struct pprof_extent *extent = &extents[i];
		bool is_run_time = extent->last_address >= PPROF_SLOT_SIZE;
		if (!is_run_time && (n || !has_fixed_address(&mappings[i])))
			extent->shift = PPROF_FIRST_SLOT + n * PPROF_SLOT_SIZE;
		protobuf_write_number(&message, MAPPING_ID, i + 1);
		add_place(&message, &mappings[i], extent);
		protobuf_write_number(&message, MAPPING_FILE, mappings[i].path);
		protobuf_write_number(&message, MAPPING_BUILD_ID, mappings[i].build_id);
		protobuf_write_number(&message, HAS_FUNCTIONS, true);
		protobuf_write_number(&message, HAS_FILE_NAMES, extent->has_sources);
		protobuf_write_number(&message, HAS_LINE_NUMBERS, extent->has_sources);
		protobuf_write_number(&message, HAS_INLINE_FRAMES, extent->has_inlines);
		protobuf_write_message(&file->message, PROFILE_MAPPING, &message);
	}
	buffer_release(&message);
}
