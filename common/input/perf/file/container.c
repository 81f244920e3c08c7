#include "input/perf/file/container.h"

#include <errno.h>

#include "os/file.h"

enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	PEEK_SIZE = 64 << 10,
	LARGEST_ATTR_SIZE = 4096,
};

struct header {
	uint64_t attr_entry_size;
	struct file_section attrs, data;
	uint64_t features[FEATURE_COUNT / 64];
};

static struct file_section take_section(struct cursor *in)
{
	struct file_section section = { .offset = cursor_u64(in) };
	section.size = cursor_u64(in);
	return section;
}

static bool has_feature(const struct header *header, unsigned feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

/* Whether an attr entry lies at `offset`, whose ids lie at `ids->offset`; gives their size. */
static size_t attr_entry_at(struct text start, size_t offset, struct file_section *ids)
{
	struct cursor in = cursor_over(start);
	cursor_bytes(&in, offset + sizeof(uint32_t));
	uint32_t size = cursor_u32(&in);
	if (size < PERF_ATTR_SIZE_VER0 || size > LARGEST_ATTR_SIZE)
		return 0;
	cursor_bytes(&in, size - sizeof(uint64_t));
	struct file_section found = take_section(&in);
	if (in.bad || found.offset != ids->offset || found.offset > offset ||
	    found.size > offset - found.offset)
		return 0;
	ids->size = found.size;
	return size + SECTION_SIZE;
}

/*
 * simpleperf leaves room for the header and fills it last. The ids, the attrs that point back at
 * them, and the data follow one another, so the header can be worked out from them.
 */
static bool infer_unwritten_header(struct text start, struct header *header)
{
	static const char zeros[FILE_HEADER_SIZE];
	if (start.size < sizeof(zeros) || memcmp(start.at, zeros, sizeof(zeros)) != 0)
		return false;
	for (size_t first = FILE_HEADER_SIZE; first < start.size; first += sizeof(uint64_t)) {
		struct file_section ids = { .offset = FILE_HEADER_SIZE };
		size_t size = attr_entry_at(start, first, &ids);
		if (!size)
			continue;
		size_t end = first;
		for (; attr_entry_at(start, end, &ids) == size; end += size)
			ids.offset += ids.size;
		*header = (struct header){ size, { first, end - first }, { end, 0 }, { 0 } };
		return ids.offset == first;
	}
	return false;
}

bool starts_as_perf_data(struct text start)
{
	struct header header;
	return text_starts_with(start, "PERFILE2") || text_starts_with(start, "2ELIFREP") ||
	       infer_unwritten_header(start, &header);
}

/* LF is the type of mmap records, so every recording has some that no CR precedes. */
static bool has_only_crlf(struct text start)
{
	size_t count = 0;
	for (text_take_until(&start, '\n'); start.size; text_take_until(&start, '\n'), count++)
		if (start.at[-2] != '\r')
			return false;
	return count >= 2;
}

/* A program that takes bytes for UTF-8 replaces those that are not, such as 0xff. */
static bool was_decoded_as_text(struct text start)
{
	return !memchr(start.at, 0xff, start.size) && text_find(start, "\xef\xbf\xbd\xef\xbf\xbd");
}

static void refuse_unreadable(struct text start, const char *name)
{
	if (text_starts_with(start, "2ELIFREP"))
		fail("%s was recorded on a big-endian machine; run `perf script` on it and decode "
		     "that text",
		     name);
	if (has_only_crlf(start) || was_decoded_as_text(start))
		fail("%s was mangled by a text-mode transfer; copy it again in binary mode, as "
		     "with `adb pull` rather than `adb shell cat`",
		     name);
}

static _Noreturn void fail_in_header(const char *name, const char *defect)
{
	fail("%s: %s, so no sample can be read; copy it again, in binary mode", name, defect);
}

static struct header parse_header(struct text start, const char *name)
{
	struct header header;
	if (infer_unwritten_header(start, &header))
		return header;
	struct cursor in = cursor_over(start);
	cursor_words(&in, 2); /* magic and size */
	header.attr_entry_size = cursor_u64(&in);
	header.attrs = take_section(&in);
	header.data = take_section(&in);
	take_section(&in);
	for (size_t i = 0; i < COUNT_OF(header.features); i++)
		header.features[i] = cursor_u64(&in);
	if (in.bad)
		fail_in_header(name, "the file ends inside its header");
	if (header.attr_entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    header.attr_entry_size > LARGEST_ATTR_SIZE ||
	    header.attrs.size < header.attr_entry_size || header.data.offset < FILE_HEADER_SIZE ||
	    header.data.offset > INT64_MAX || header.data.size > INT64_MAX)
		fail_in_header(name, "its header is corrupt");
	if (has_feature(&header, FEATURE_DIRECTORY))
		fail("%s is one part of a directory written by `perf record --threads`; join the "
		     "parts with `perf inject -i DIRECTORY -o - | sp-decode`",
		     name);
	return header;
}

/* Linux perf always writes its host's name and its version, and simpleperf never does. */
static bool is_of_simpleperf(const struct header *header)
{
	for (unsigned feature = FEATURE_FIRST_OF_SIMPLEPERF; feature < FEATURE_COUNT; feature++)
		if (has_feature(header, feature))
			return true;
	return has_feature(header, FEATURE_ARCHITECTURE) &&
	       !has_feature(header, FEATURE_HOST_NAME) &&
	       !has_feature(header, FEATURE_PERF_VERSION) &&
	       !has_feature(header, FEATURE_EVENT_NAMES);
}

static bool is_in_file(const struct container *container, struct file_section section)
{
	return section.offset <= container->file_size &&
	       section.size <= container->file_size - section.offset;
}

/* False when the section runs past the end of the file. */
static bool load(const struct container *container, struct file_section section, const char *name,
		 struct arena *arena, struct cursor *content)
{
	if (!is_in_file(container, section))
		return false;
	if (section.size > LIMIT_FEATURE_BYTES)
		fail("%s: the section at byte %" PRIu64 " is past the limit of %d MiB", name,
		     section.offset, LIMIT_FEATURE_BYTES >> 20);
	char *bytes = arena_allocate(arena, section.size + 1);
	int64_t got = file_read_at(container->fd, bytes, section.size, section.offset);
	if (got < 0)
		fail("cannot read %s: %s", name, strerror(errno));
	*content = cursor_over((struct text){ bytes, (size_t)got });
	return (uint64_t)got == section.size;
}

static void read_attrs(const struct container *container, const struct header *header,
		       struct description *description)
{
	const char *name = description->input_name;
	struct arena scratch = { 0 };
	struct cursor attrs, ids;
	uint64_t id_bytes = 0;
	if (!load(container, header->attrs, name, &scratch, &attrs))
		fail_in_header(name, "the file ends before its list of events");
	while (cursor_left(&attrs) >= header->attr_entry_size) {
		struct text attr = cursor_bytes(&attrs, header->attr_entry_size - SECTION_SIZE);
		struct file_section section = take_section(&attrs);
		if (section.size > LIMIT_EVENT_IDS * sizeof(uint64_t) - id_bytes ||
		    !load(container, section, name, &scratch, &ids))
			fail_in_header(name, "its list of events is cut short or corrupt");
		id_bytes += section.size;
		description_add_event(description, attr,
				      cursor_words(&ids, ids.size / sizeof(uint64_t)));
	}
	arena_release(&scratch);
}

static void read_feature(struct container *container, unsigned feature, struct file_section section,
			 struct description *description)
{
	struct cursor content;
	if (!is_in_file(container, section))
		container->defect =
			"the file ends inside the tables that follow its data, so names "
			"of events and symbols may be lost";
	else if (feature == FEATURE_INITIAL_MAPS)
		container->initial_maps = section;
	else if (feature_is_wanted(feature) &&
		 !(load(container, section, description->input_name, &description->arena,
			&content) &&
		   description_add_feature(description, feature, cursor_rest(&content))))
		container->defect = "a table that follows its data is corrupt, so names of events "
				    "and symbols may be lost";
}

static void read_features(struct container *container, const struct header *header,
			  struct description *description)
{
	struct file_section table = { header->data.offset + header->data.size, 0 };
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		table.size += has_feature(header, feature) ? SECTION_SIZE : 0;
	struct cursor sections;
	if (!load(container, table, description->input_name, &description->arena, &sections)) {
		container->defect =
			"the tables that follow its data are missing, and with them its "
			"build ids and symbols";
		return;
	}
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (has_feature(header, feature))
			read_feature(container, feature, take_section(&sections), description);
}

/* A finished recording with no records has its features where a killed one has records. */
static bool was_killed(const struct container *container, const struct header *header)
{
	uint64_t first_word = 0;
	if (header->data.size)
		return false;
	if (file_read_at(container->fd, &first_word, sizeof(first_word), header->data.offset) < 0)
		return true;
	uint64_t first_feature_at = le64toh(first_word);
	return first_feature_at <= header->data.offset || first_feature_at > container->file_size;
}

struct container container_open(struct input *input, struct description *description)
{
	struct text start = input_peek(input, PIPE_HEADER_SIZE);
	struct cursor in = cursor_over(start);
	cursor_u64(&in);
	description->is_pipe = cursor_u64(&in) == PIPE_HEADER_SIZE;
	if (!description->is_pipe)
		start = input_peek(input, PEEK_SIZE);
	refuse_unreadable(start, input->name);
	struct file_status status = file_status_of(input->fd);
	if (status.kind == FILE_IS_REGULAR)
		description->written_at = status.modified;
	if (description->is_pipe) {
		input_consume(input, PIPE_HEADER_SIZE);
		return (struct container){ .fd = -1,
					   .data = { PIPE_HEADER_SIZE, UNTIL_END_OF_INPUT } };
	}

	struct header header = parse_header(start, input->name);
	description->is_simpleperf = is_of_simpleperf(&header) || !text_starts_with(start, "PERF");
	struct container container = { .fd = input_seekable(input), .data = header.data };
	status = file_status_of(container.fd);
	if (status.kind == FILE_IS_MISSING)
		fail("cannot read %s: %s", input->name, strerror(errno));
	container.file_size = status.size;
	read_attrs(&container, &header, description);
	if (was_killed(&container, &header)) {
		container.data.size = UNTIL_END_OF_INPUT;
		container.defect = "its recorder was killed or is still running, so its last "
				   "samples, build ids and symbols are missing";
	} else {
		read_features(&container, &header, description);
	}
	container.mapping = mapping_open(container.fd, container.file_size, input->name);
	return container;
}

struct record_source container_records(const struct container *container,
				       struct file_section section, const char *name)
{
	uint64_t start = MIN(section.offset, container->file_size);
	struct text mapped = container->mapping.bytes;
	if (!file_seek(container->fd, start))
		fail("cannot read %s: %s", name, strerror(errno));
	return (struct record_source){
		.input = mapped.size ? input_over(text_after(mapped, start), name)
				     : input_from_fd(container->fd, name),
		.offset = section.offset,
		.end = section.size == UNTIL_END_OF_INPUT ? UNTIL_END_OF_INPUT
							  : section.offset + section.size,
	};
}
