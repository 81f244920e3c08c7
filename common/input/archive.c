#include "input/archive.h"

#include "base/limits.h"
#include "base/number.h"
#include "input/bundle.h"
#include "input/perfetto/wire.h"
#include "os/zip.h"

enum { TAR_BLOCK = 512, TAR_NAME_SIZE = 100, TAR_SIZE = 124, TAR_CHECKSUM = 148, TAR_TYPE = 156 };
enum { TAR_SIZE_WIDTH = 12, TAR_CHECKSUM_WIDTH = 8, MOST_HEADER_BYTES = 1 << 20 };

struct member {
	struct input *input;
	const struct format *format;
};

struct archive {
	struct input *input;
	ARRAY(struct member) recordings;
	struct buffer appended; /* Perfetto's packets of symbols, which belong to its traces */
	struct buffer first_other;
	uint64_t others;
	bool has_binaries;
};

/* Octal digits, or after the byte 0x80 a big-endian number. */
static uint64_t tar_number(struct text block, size_t offset, size_t width)
{
	const unsigned char *bytes = (const unsigned char *)block.at + offset;
	uint64_t value = 0;
	if (bytes[0] == 0x80) {
		for (size_t i = 1; i < width; i++)
			value = value << 8 | bytes[i];
		return value;
	}
	for (size_t i = 0; i < width; i++)
		if (bytes[i] >= '0' && bytes[i] <= '7')
			value = value << 3 | (bytes[i] & 7);
	return value;
}

static bool is_tar_header(struct text block)
{
	if (block.size < TAR_BLOCK || !memchr(block.at + TAR_CHECKSUM, 0, TAR_CHECKSUM_WIDTH))
		return false;
	uint64_t sum = 0;
	for (size_t i = 0; i < TAR_BLOCK; i++)
		sum += i - TAR_CHECKSUM < TAR_CHECKSUM_WIDTH ? ' ' : (unsigned char)block.at[i];
	return sum == tar_number(block, TAR_CHECKSUM, TAR_CHECKSUM_WIDTH);
}

bool starts_as_archive(struct text start)
{
	return text_starts_with(start, ZIP_MAGIC) || is_tar_header(start);
}

/* An archive holds all sorts of files, so these two need more than their usual evidence. */
static bool is_doubtful(const struct format *format, struct text start)
{
	if (format == &chrome_json_format)
		return !text_find(start, "\"traceEvents\"") && !text_find(start, "\"ph\"");
	return format == &folded_format && !text_find(start, ";");
}

static void add_other(struct archive *archive, struct input *input, struct text name)
{
	if (!archive->others++)
		buffer_add(&archive->first_other, name);
	archive->has_binaries |= text_starts_with(input_buffered(input), "\177ELF");
	input_close(input);
}

static void add_appended(struct archive *archive, struct input *input)
{
	struct text bytes = input_peek(input, (size_t)LIMIT_APPENDED_BYTES + 1);
	if (bytes.size > LIMIT_APPENDED_BYTES - archive->appended.size)
		fail("%s holds more symbols than the limit of %d MiB; unpack the archive, and join "
		     "its trace and symbols with cat",
		     input->name, LIMIT_APPENDED_BYTES >> 20);
	buffer_add(&archive->appended, bytes);
	input_close(input);
}

/* For the caller to free. */
static char *member_name(const struct archive *archive, struct text name)
{
	struct buffer whole = { 0 };
	buffer_printf(&whole, "%s!/%.*s", archive->input->name, TEXT_ARG(name));
	buffer_string(&whole);
	return whole.bytes;
}

static void add_member(struct archive *archive, struct input *input, struct text name)
{
	if (text_is(text_base_name(name), BUNDLE_INDEX))
		fail("%s holds a directory from sp-record; unpack it, and name that directory",
		     archive->input->name);
	input->allow_truncated = archive->input->allow_truncated;
	const struct format *format = format_if_known(input);
	if (!format || is_doubtful(format, input_buffered(input)) || format == &jitdump_format) {
		add_other(archive, input, name);
	} else if (format == &perfetto_format && starts_with_symbols(input_buffered(input))) {
		add_appended(archive, input);
	} else if (archive->recordings.count == LIMIT_ARCHIVED_RECORDINGS) {
		fail("%s holds more recordings than the limit of %d; unpack it, and name them",
		     archive->input->name, LIMIT_ARCHIVED_RECORDINGS);
	} else {
		ARRAY_PUSH(archive->recordings, (struct member){ input, format });
	}
}

/* Moves at most `size` bytes and then `more` to a temporary file, and reads that. */
static struct input *copy_part(struct input *from, uint64_t size, struct text more, char *name)
{
	int fd = temporary_open();
	struct output *copy = output_to_temporary(fd);
	for (struct text bytes; size && (bytes = input_peek(from, 1)).size; size -= bytes.size) {
		bytes.size = (size_t)MIN(bytes.size, size);
		output_add(copy, bytes);
		input_consume(from, bytes.size);
	}
	output_add(copy, more);
	output_close(copy);
	file_seek(fd, 0);
	return input_adopt(fd, name);
}

static void add_zip_members(struct archive *archive)
{
	struct zip *zip = zip_open(input_seekable(archive->input));
	if (!zip)
		fail("%s is a zip archive that is cut short or damaged; copy it again",
		     archive->input->name);
	for (struct zip_member member; zip_next(zip, &member);) {
		char *name = member_name(archive, member.name);
		int fd = member.size ? zip_unpack(zip, name) : -1;
		if (fd >= 0)
			add_member(archive, input_adopt(fd, name), member.name);
		else
			free(name);
	}
	zip_close(zip);
}

/* What the headers before a member say of it. */
struct tar_entry {
	struct buffer name;
	uint64_t size; /* or 0 */
};

/* Lines of "LENGTH KEY=VALUE". */
static void read_pax_header(struct text lines, struct tar_entry *entry)
{
	while (lines.size) {
		struct text line = text_take_until(&lines, '\n');
		text_take_until(&line, ' ');
		if (text_take_prefix(&line, "size=") && !parse_decimal(line, &entry->size))
			entry->size = 0;
		else if (!entry->name.size && text_take_prefix(&line, "path="))
			buffer_add(&entry->name, line);
	}
}

/* False when the archive ends inside it. */
static bool add_tar_entry(struct archive *archive, struct text header, struct tar_entry *entry)
{
	struct input *input = archive->input;
	char type = header.at[TAR_TYPE];
	bool describes_next = type == 'x' || type == 'L';
	uint64_t size = entry->size ? entry->size : tar_number(header, TAR_SIZE, TAR_SIZE_WIDTH);
	if (!entry->name.size && !describes_next)
		buffer_add(&entry->name,
			   (struct text){ header.at, strnlen(header.at, TAR_NAME_SIZE) });
	input_consume(input, TAR_BLOCK);
	uint64_t end = input_offset(input) + round_up(MIN(size, INT64_MAX), TAR_BLOCK);
	if (describes_next && size <= MOST_HEADER_BYTES) {
		struct text bytes = input_peek(input, (size_t)size);
		bytes.size = strnlen(bytes.at, (size_t)MIN(size, bytes.size));
		if (type == 'x')
			read_pax_header(bytes, entry);
		else
			buffer_add(&entry->name, bytes);
	} else if (size && (type == '0' || type == '7' || !type)) {
		struct text name = buffer_text(&entry->name);
		add_member(archive, copy_part(input, size, TEXT(""), member_name(archive, name)),
			   name);
	}
	if (!describes_next)
		entry->size = entry->name.size = 0;
	return input_skip(input, end - input_offset(input));
}

static void add_tar_members(struct archive *archive)
{
	static const char zeros[TAR_BLOCK];
	struct input *input = archive->input;
	struct tar_entry entry = { 0 };
	bool is_whole = true;
	struct text header;
	while (is_whole && is_tar_header(header = input_peek(input, TAR_BLOCK)))
		is_whole = add_tar_entry(archive, header, &entry);
	buffer_release(&entry.name);
	if (is_whole && !memcmp(header.at, zeros, MIN(header.size, TAR_BLOCK)))
		return;
	if (!input->allow_truncated)
		fail("%s is a tar archive that is cut short or damaged at byte %" PRIu64
		     "; copy it "
		     "again, or pass --allow-truncated to use what precedes that",
		     input->name, input_offset(input));
	warning("%s is cut short or damaged at byte %" PRIu64, input->name, input_offset(input));
}

static void append_symbols(struct archive *archive)
{
	for (size_t i = 0; i < archive->recordings.count && archive->appended.size; i++) {
		struct member *member = &archive->recordings.items[i];
		if (member->format != &perfetto_format)
			continue;
		struct input *alone = member->input;
		member->input = copy_part(alone, UINT64_MAX, buffer_text(&archive->appended),
					  text_copy(text_of(alone->name)));
		member->input->allow_truncated = alone->allow_truncated;
		input_close(alone);
	}
}

static void read_members(struct input *input, const struct decode_options *options,
			 struct sink *sink)
{
	for (struct input *member = input->next; member; member = member->next) {
		const struct format *format = format_of(member);
		sink_set_input(sink, member->name, format->name);
		format->read(member, options, sink);
	}
}

static const struct format archive_format = { .name = "an archive of several recordings",
					      .read = read_members };

static void report_others(struct archive *archive)
{
	const char *name = archive->input->name;
	if (!archive->recordings.count)
		fail("%s is an archive with no recording or trace in it%s", name,
		     archive->has_binaries ? "; for its binaries, unpack it and pass --symdir"
					   : "; name the recording itself");
	if (archive->others)
		note("%s: files that are no recordings are left out, %" PRIu64
		     " in all, the first being %s%s",
		     name, archive->others, buffer_string(&archive->first_other),
		     archive->has_binaries ? "; for its binaries, unpack it and pass --symdir"
					   : "");
}

const struct format *archive_open(struct input *input)
{
	struct archive archive = { .input = input };
	if (text_starts_with(input_buffered(input), ZIP_MAGIC))
		add_zip_members(&archive);
	else
		add_tar_members(&archive);
	report_others(&archive);
	append_symbols(&archive);
	const struct member *members = archive.recordings.items;
	const struct format *format = &archive_format;
	if (archive.recordings.count == 1) {
		input_replace(input, members[0].input);
		format = members[0].format;
	} else {
		for (size_t i = 0; i < archive.recordings.count; i++)
			input = input->next = members[i].input;
	}
	free(archive.recordings.items);
	buffer_release(&archive.appended);
	buffer_release(&archive.first_other);
	return format;
}
