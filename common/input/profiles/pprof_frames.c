#include "input/profiles/pprof_frames.h"

#include "base/limits.h"
#include "stream/fields.h"
#include "stream/pprof_format.h"
#include "symbols/binary_record.h"
#include "symbols/demangle.h"

#define SEVERAL_FRAMES (UINT32_C(1) << 31)

/* Where Go cannot read the maps, it writes one mapping without bounds. */
static enum address_kind address_kind(const struct pprof_frames *frames,
				      const struct mapped_file *file)
{
	if (file->start >= PPROF_KERNEL_START)
		return ADDRESSES_RUN_TIME;
	bool has_bounds = file->start < file->limit;
	return has_bounds && !frames->is_exported ? ADDRESSES_FILE_OFFSET : ADDRESSES_UNSTATED;
}

static uint64_t address_in_file(const struct pprof_frames *frames, const struct mapped_file *file,
				uint64_t address)
{
	if (frames->is_exported && address >= PPROF_FIRST_SLOT && address < PPROF_KERNEL_START)
		return address % PPROF_SLOT_SIZE;
	if (address_kind(frames, file) == ADDRESSES_FILE_OFFSET && address >= file->start)
		return address - file->start + file->offset;
	return address;
}

/* The builds that have a record, and how many each path has. */
struct builds {
	struct string_table paths, records;
	number_list path_counts, variants; /* by id in those two */
};

static uint64_t announce(struct pprof_frames *frames, struct builds *builds,
			 struct binary_record binary)
{
	binary_record_build(&frames->scratch, &binary);
	uint32_t id = string_table_intern(&builds->records, buffer_text(&frames->scratch));
	if (id < builds->variants.count)
		return builds->variants.items[id];
	uint32_t path = string_table_intern(&builds->paths, binary.path);
	ARRAY_EXTEND(builds->path_counts, (size_t)path + 1);
	binary.variant = builds->path_counts.items[path]++;
	ARRAY_PUSH(builds->variants, binary.variant);
	binary_record_build(&frames->scratch, &binary);
	sink_record(frames->sink, buffer_text(&frames->scratch));
	return binary.variant;
}

void pprof_frames_start(struct pprof_frames *frames)
{
	const struct pprof_message *profile = frames->profile;
	const message_list *mappings = &profile->mappings.messages;
	struct builds builds = { 0 };
	frames->files = allocate(mappings->count + 1, sizeof(*frames->files));
	for (size_t i = 0; i < mappings->count; i++) {
		struct text mapping = mappings->items[i];
		struct protobuf_numbers numbers = pprof_numbers(profile, mapping);
		struct mapped_file *file = &frames->files[i];
		*file = (struct mapped_file){
			.path = pprof_text(profile, mapping, numbers.of[MAPPING_FILE]),
			.start = numbers.of[MAPPING_START],
			.limit = numbers.of[MAPPING_LIMIT],
			.offset = numbers.of[MAPPING_OFFSET],
		};
		struct binary_record binary = { .path = file->path,
						.addresses = address_kind(frames, file) };
		if (!build_id_parse(pprof_text(profile, mapping, numbers.of[MAPPING_BUILD_ID]),
				    &binary.build_id))
			binary.build_id = (struct build_id){ 0 };
		if (text_trim(file->path).size && !text_is(file->path, "-"))
			file->variant = announce(frames, &builds, binary);
	}
	string_table_release(&builds.paths);
	string_table_release(&builds.records);
	free(builds.path_counts.items);
	free(builds.variants.items);
}

static name_id intern_scratch(struct pprof_frames *frames)
{
	return intern_foreign_name(sink_dictionary(frames->sink), buffer_text(&frames->scratch));
}

/* What the lines of a location share; it is all of a location that has none. */
static struct frame nameless_frame(struct pprof_frames *frames, struct text location)
{
	struct pprof_message *profile = frames->profile;
	struct dictionary *dictionary = sink_dictionary(frames->sink);
	struct protobuf_numbers numbers = pprof_numbers(profile, location);
	struct mapped_file file = { .path = TEXT("") };
	if (numbers.of[LOCATION_MAPPING])
		file = frames->files[pprof_find(profile, location, &profile->mappings,
						numbers.of[LOCATION_MAPPING])];
	struct frame frame = {
		.address = address_in_file(frames, &file, numbers.of[LOCATION_ADDRESS]),
		.file = file.path.size ? intern_foreign_name(dictionary, file.path) : 0,
	};
	if (file.variant) {
		frames->scratch.size = 0;
		buffer_printf(&frames->scratch, "%" PRIu64, file.variant);
		frame.fields =
			fields_append(dictionary, 0, intern_key(dictionary, TEXT(VARIANT_KEY)),
				      intern_scratch(frames));
	}
	return frame;
}

static void add_line(struct pprof_frames *frames, struct text line, struct frame *frame)
{
	struct pprof_message *profile = frames->profile;
	struct dictionary *dictionary = sink_dictionary(frames->sink);
	struct protobuf_numbers place = pprof_numbers(profile, line);
	if (!place.of[LINE_FUNCTION])
		return;
	uint32_t index = pprof_find(profile, line, &profile->functions, place.of[LINE_FUNCTION]);
	struct text function = profile->functions.messages.items[index];
	struct protobuf_numbers numbers = pprof_numbers(profile, function);
	struct text name = pprof_text(profile, function, numbers.of[FUNCTION_NAME]);
	if (!name.size)
		name = pprof_text(profile, function, numbers.of[FUNCTION_SYSTEM_NAME]);
	frame->symbol = frames->is_exported
				? intern_foreign_name(dictionary, name)
				: intern_readable_symbol(&frames->names, dictionary, name);

	struct text source = pprof_text(profile, function, numbers.of[FUNCTION_FILE]);
	if (!source.size)
		return;
	frames->scratch.size = 0;
	buffer_add(&frames->scratch, source);
	if ((int64_t)place.of[LINE_NUMBER] > 0)
		buffer_printf(&frames->scratch, ":%" PRIu64, place.of[LINE_NUMBER]);
	frame->fields =
		fields_append(dictionary, frame->fields, KEY_SOURCE, intern_scratch(frames));
}

static void add_known(struct pprof_frames *frames, struct frame frame, bool is_inlined)
{
	struct dictionary *dictionary = sink_dictionary(frames->sink);
	if (!frame.symbol && frame.address && !frames->is_exported) {
		frames->scratch.size = 0;
		add_placeholder_name(&frames->scratch,
				     frame.file ? name_text(dictionary, frame.file)
						: TEXT("unknown"),
				     frame.address);
		frame.symbol = intern_scratch(frames);
	}
	if (is_inlined)
		frame.fields = fields_append(dictionary, frame.fields, KEY_INLINED,
					     intern_name(dictionary, TEXT("true")));
	ARRAY_PUSH(frames->known, intern_frame(dictionary, frame));
}

/* Returns its value in `learnt`. Each line but the last is inlined into the next. */
static uint32_t learn_location(struct pprof_frames *frames, struct text location)
{
	size_t start = frames->known.count;
	ARRAY_PUSH(frames->known, 0);
	struct frame nameless = nameless_frame(frames, location), frame = nameless;
	bool has_line = false;
	struct cursor cursor = cursor_over(location);
	for (struct protobuf_field field; pprof_next(frames->profile, &cursor, &field);) {
		if (field.number != LOCATION_LINE)
			continue;
		if (has_line)
			add_known(frames, frame, true);
		has_line = true;
		frame = nameless;
		add_line(frames, field.bytes, &frame);
	}
	add_known(frames, frame, false);
	uint32_t count = (uint32_t)(frames->known.count - start - 1);
	frames->known.items[start] = count;
	if (count > 1)
		return (uint32_t)start | SEVERAL_FRAMES;
	frames->known.count = start;
	return frames->known.items[start + 1] + 1;
}

static void make_room(const struct pprof_message *profile, struct text sample, frame_list *stack,
		      size_t depth)
{
	if (depth > LIMIT_STACK_DEPTH)
		fail("%s: at byte %td, the stack is deeper than the limit of %d frames",
		     profile->name, sample.at - profile->bytes.at, LIMIT_STACK_DEPTH);
	ARRAY_RESERVE(*stack, depth);
}

void pprof_frames_of(struct pprof_frames *frames, struct text sample, const number_list *locations,
		     frame_list *stack)
{
	struct pprof_message *profile = frames->profile;
	struct dictionary *dictionary = sink_dictionary(frames->sink);
	const message_list *messages = &profile->locations.messages;
	if (dictionary_was_reset(dictionary, &frames->watch))
		frames->known.count = 0;
	uint32_t *learnt = memo_values(&frames->learnt, dictionary, messages->count);
	size_t depth = 0;
	make_room(profile, sample, stack, locations->count);
	for (size_t i = 0; i < locations->count; i++) {
		uint32_t index =
			pprof_find(profile, sample, &profile->locations, locations->items[i]);
		if (!learnt[index])
			learnt[index] = learn_location(frames, messages->items[index]);
		if (learnt[index] < SEVERAL_FRAMES) {
			stack->items[depth++] = learnt[index] - 1;
			continue;
		}
		const frame_id *known = frames->known.items + (learnt[index] - SEVERAL_FRAMES);
		make_room(profile, sample, stack, depth + known[0] + locations->count - i - 1);
		memcpy(stack->items + depth, known + 1, known[0] * sizeof(*known));
		depth += known[0];
	}
	stack->count = depth;
	if (!depth)
		ARRAY_PUSH(*stack, intern_empty_frame(dictionary));
}

void pprof_frames_release(struct pprof_frames *frames)
{
	free(frames->files);
	memo_release(&frames->learnt);
	free(frames->known.items);
	symbol_names_release(&frames->names);
	buffer_release(&frames->scratch);
}
