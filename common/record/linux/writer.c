#include "record/linux/writer.h"

#include <errno.h>
#include <zstd.h>

#include "os/file.h"
#include "os/inspect.h"
#include "os/launch.h"
#include "record/linux/attr.h"
#include "stream/sample.h"

enum { PIPE_HEADER_SIZE = 16, LARGEST_RECORD = 60 << 10, COMPRESSION_LEVEL = -1, WINDOW_LOG = 17 };
/* After a failed write, the file is cut back by at least this, to have room for its end. */
enum { ROOM_FOR_END = 1024 };

struct pending_record {
	uint64_t time;
	uint32_t offset, time_offset; /* of the record, and of its time */
};

struct writer {
	struct writer_settings settings;
	ARRAY(struct pending_record) pending; /* by time */
	struct buffer records;		      /* their bytes */
	struct buffer plain, chunk; /* the next to be written, before and after compression */
	uint64_t written_until;
	ZSTD_CCtx *compressor;
	uint64_t size, cut_point, next_cut_point; /* the last two are ends of chunks */
	int error;
};

static void add_u32s(struct buffer *out, uint32_t first, uint32_t second)
{
	uint32_t pair[] = { first, second };
	buffer_add(out, (struct text){ (const char *)pair, sizeof(pair) });
}

static void add_u64(struct buffer *out, uint64_t value)
{
	buffer_add(out, (struct text){ (const char *)&value, sizeof(value) });
}

/* Pads a record's content to whole words. */
static void pad(struct buffer *out, size_t start)
{
	while ((out->size - start) % sizeof(uint64_t))
		buffer_add_byte(out, '\0');
}

static void add_name(struct buffer *out, size_t start, struct text name)
{
	buffer_add(out, name);
	buffer_add_byte(out, '\0');
	pad(out, start);
}

/* Returns where it starts, for end_record(). */
static size_t begin_record(struct buffer *out, uint32_t type, unsigned misc)
{
	add_u32s(out, type, misc);
	return out->size - RECORD_HEADER_SIZE;
}

static void end_record(struct buffer *out, size_t start)
{
	uint16_t size = (uint16_t)(out->size - start);
	memcpy(out->bytes + start + RECORD_HEADER_SIZE - sizeof(size), &size, sizeof(size));
}

static uint64_t id_of(enum own_event event)
{
	return (uint64_t)event + 1;
}

/* Returns the offset of the time. */
static size_t add_origin(struct buffer *out, const struct fact *fact)
{
	add_u32s(out, (uint32_t)fact->pid, (uint32_t)fact->tid);
	add_u64(out, fact->time);
	add_u32s(out, (uint32_t)fact->cpu, 0);
	return out->size - 2 * sizeof(uint64_t);
}

static void add_raw(struct buffer *out, struct own_note note)
{
	note.text.size = MIN(note.text.size, LARGEST_RECORD / 4);
	size_t size = 2 * sizeof(uint64_t) + note.text.size, start = out->size;
	add_u32s(out,
		 (uint32_t)(round_up(sizeof(uint32_t) + size, sizeof(uint64_t)) - sizeof(uint32_t)),
		 note.kind);
	uint32_t text_size = (uint32_t)note.text.size;
	buffer_add(out, (struct text){ (const char *)&text_size, sizeof(text_size) });
	add_u64(out, note.value);
	buffer_add(out, note.text);
	pad(out, start);
}

static size_t add_note(struct buffer *out, const struct fact *origin, struct own_note note)
{
	size_t start = begin_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	add_u64(out, id_of(OWN_NOTES));
	size_t time_offset = add_origin(out, origin);
	add_raw(out, note);
	end_record(out, start);
	return time_offset;
}

/* Facts come nearly in order. Those of one time keep theirs. */
static void hold(struct writer *self, uint64_t time, size_t start, size_t time_offset)
{
	struct pending_record record = { MAX(time, self->written_until), (uint32_t)start,
					 (uint32_t)time_offset };
	memcpy(self->records.bytes + time_offset, &record.time, sizeof(record.time));
	ARRAY_PUSH(self->pending, record);
	struct pending_record *at = &self->pending.items[self->pending.count - 1];
	for (; at > self->pending.items && at[-1].time > record.time; at--)
		*at = at[-1];
	*at = record;
}

/* Ends any record but a sample. */
static void end_and_hold(struct writer *self, const struct fact *fact, size_t start)
{
	size_t time_offset = add_origin(&self->records, fact);
	add_u64(&self->records, id_of(OWN_CLOCK));
	end_record(&self->records, start);
	hold(self, fact->time, start, time_offset);
}

static void add_fork_or_exit(struct buffer *out, const struct fact *fact)
{
	add_u32s(out, (uint32_t)fact->pid, (uint32_t)(fact->value >> 32));
	add_u32s(out, (uint32_t)fact->tid, (uint32_t)fact->value);
	add_u64(out, fact->time);
}

void writer_add(struct writer *writer, const struct fact *fact)
{
	static const struct {
		uint16_t type, misc;
	} headers[] = {
		[FACT_SWITCH_IN] = { PERF_RECORD_SWITCH, 0 },
		[FACT_SWITCH_OUT] = { PERF_RECORD_SWITCH, MISC_SWITCH_OUT },
		[FACT_PREEMPTED] = { PERF_RECORD_SWITCH, MISC_SWITCH_OUT | MISC_SWITCH_PREEMPTED },
		[FACT_FORK] = { PERF_RECORD_FORK, 0 },
		[FACT_EXIT] = { PERF_RECORD_EXIT, 0 },
		[FACT_NAME] = { PERF_RECORD_COMM, 0 },
		[FACT_EXEC] = { PERF_RECORD_COMM, MISC_COMM_EXEC },
		[FACT_LOST] = { PERF_RECORD_LOST, 0 },
	};
	struct buffer *out = &writer->records;
	size_t start = out->size;
	if (fact->kind == FACT_NOTE) {
		struct own_note note = { fact->variant, fact->value, fact_text(fact) };
		hold(writer, fact->time, start, add_note(out, fact, note));
		return;
	}
	begin_record(out, headers[fact->kind].type, headers[fact->kind].misc);
	if (fact->kind == FACT_FORK || fact->kind == FACT_EXIT) {
		add_fork_or_exit(out, fact);
	} else if (fact->kind == FACT_NAME || fact->kind == FACT_EXEC) {
		add_u32s(out, (uint32_t)fact->pid, (uint32_t)fact->tid);
		add_name(out, start, fact_text(fact));
	} else if (fact->kind == FACT_LOST) {
		add_u64(out, id_of(OWN_CLOCK));
		add_u64(out, fact->value);
	}
	end_and_hold(writer, fact, start);
}

void writer_add_map(struct writer *writer, const struct fact *fact, const struct mapped_code *code,
		    const struct file *file)
{
	struct buffer *out = &writer->records;
	bool has_id = build_id_is_known(file->identity.build_id);
	unsigned mode = file->kind == FILE_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	size_t start =
		begin_record(out, PERF_RECORD_MMAP2, mode | (has_id ? MISC_MMAP_BUILD_ID : 0));
	add_u32s(out, (uint32_t)fact->pid, (uint32_t)fact->tid);
	add_u64(out, code->start);
	add_u64(out, code->size);
	add_u64(out, code->offset);
	if (has_id) {
		buffer_add(out, (struct text){ (const char[4]){ BUILD_ID_SIZE }, 4 });
		buffer_add(out, (struct text){ (const char *)file->identity.build_id.bytes,
					       BUILD_ID_SIZE });
	} else {
		add_u64(out, 0); /* the device */
		add_u64(out, file->identity.inode);
		add_u64(out, file->identity.inode_generation);
	}
	add_u32s(out, code->protection, code->flags);
	add_name(out, start, file->path);
	end_and_hold(writer, fact, start);
}

void writer_add_stack(struct writer *writer, const struct fact *fact, struct words chain,
		      struct text note)
{
	struct buffer *out = &writer->records;
	bool is_snapshot = fact->variant == OWN_SNAPSHOTS;
	bool in_kernel = word_at(chain, 0) == PERF_CONTEXT_KERNEL;
	size_t start = begin_record(out, PERF_RECORD_SAMPLE,
				    in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	add_u64(out, id_of(fact->variant));
	add_u64(out, word_at(chain, 1));
	size_t time_offset = add_origin(out, fact);
	add_u64(out, is_snapshot ? 1 : fact->value);
	chain.count = MIN(chain.count, LARGEST_RECORD / 2 / sizeof(uint64_t));
	add_u64(out, chain.count);
	buffer_add(out, (struct text){ chain.at, chain.count * sizeof(uint64_t) });
	if (is_snapshot)
		add_raw(out, (struct own_note){ OWN_SNAPSHOT, fact->value, note });
	end_record(out, start);
	hold(writer, fact->time, start, time_offset);
}

void writer_declare(struct writer *writer, struct own_note note)
{
	add_note(&writer->plain, &(struct fact){ .time = writer->written_until, .cpu = -1 }, note);
}

static bool write_all(int fd, struct text bytes)
{
	for (int64_t size; bytes.size; bytes = text_after(bytes, (size_t)size))
		if ((size = file_write(fd, bytes.at, bytes.size)) < 0)
			return false;
	return true;
}

static void write_chunk(struct writer *self)
{
	if (self->settings.copy_fd && !write_all(self->settings.copy_fd, buffer_text(&self->chunk)))
		self->settings.copy_fd = 0;
	if (!self->error && !write_all(self->settings.fd, buffer_text(&self->chunk)))
		self->error = errno;
	self->size += self->error ? 0 : self->chunk.size;
	self->chunk.size = 0;
	if (self->size >= self->next_cut_point + ROOM_FOR_END) {
		self->cut_point = self->next_cut_point;
		self->next_cut_point = self->size;
	}
}

static void write_plain(struct writer *self)
{
	ZSTD_inBuffer in = { self->plain.bytes, self->plain.size, 0 };
	for (size_t left = in.size; left;) {
		size_t start = begin_record(&self->chunk, RECORD_COMPRESSED, 0);
		ZSTD_outBuffer out = { buffer_reserve(&self->chunk, LARGEST_RECORD), LARGEST_RECORD,
				       0 };
		left = ZSTD_compressStream2(self->compressor, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			fail("cannot compress the recording: %s", ZSTD_getErrorName(left));
		self->chunk.size += out.pos;
		end_record(&self->chunk, start);
	}
	self->plain.size = 0;
	end_record(&self->chunk, begin_record(&self->chunk, RECORD_END_OF_ROUND, 0));
	write_chunk(self);
}

static void drop_written(struct writer *self, size_t count)
{
	struct pending_record *pending = self->pending.items;
	uint32_t first = (uint32_t)self->records.size;
	self->pending.count -= count;
	for (size_t i = 0; i < self->pending.count; i++)
		first = MIN(first, pending[count + i].offset);
	for (size_t i = 0; i < self->pending.count; i++) {
		pending[i] = pending[count + i];
		pending[i].offset -= first;
	}
	self->records.size -= first;
	memmove(self->records.bytes, self->records.bytes + first, self->records.size);
}

static void write_until(struct writer *self, uint64_t time)
{
	size_t count = 0;
	for (; count < self->pending.count && self->pending.items[count].time <= time; count++) {
		const char *record = self->records.bytes + self->pending.items[count].offset;
		uint16_t size;
		memcpy(&size, record + RECORD_HEADER_SIZE - sizeof(size), sizeof(size));
		buffer_add(&self->plain, (struct text){ record, size });
		self->written_until = self->pending.items[count].time;
	}
	if (!count)
		return;
	drop_written(self, count);
	write_plain(self);
}

void writer_flush(struct writer *writer, uint64_t now)
{
	write_until(writer, now - MIN(now, LATEST_FACT));
}

static void add_attr(struct buffer *out, enum own_event event,
		     const struct writer_settings *settings)
{
	static const char *const names[] = { "cpu-clock", "page-faults", "sp-record:snapshot",
					     "sp-record:note" };
	enum { UPDATE_OF_NAME = 2 };
	struct perf_attr attr =
		event == OWN_CLOCK ? software_attr(PERF_COUNT_SW_CPU_CLOCK, settings->period,
						   settings->samples_kernel)
		: event == OWN_FAULTS
			? software_attr(PERF_COUNT_SW_PAGE_FAULTS, FAULTS_PER_SAMPLE, false)
			: software_attr(PERF_COUNT_SW_DUMMY, 1, false);
	attr.flags |= event == OWN_CLOCK ? ATTR_BIT(ATTR_CONTEXT_SWITCH) : 0;
	attr.sample_type |= event != OWN_NOTES
				    ? PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN
				    : 0;
	attr.sample_type |= event >= OWN_SNAPSHOTS ? PERF_SAMPLE_RAW : 0;
	size_t start = begin_record(out, RECORD_ATTR, 0);
	buffer_add(out, (struct text){ (const char *)&attr, sizeof(attr) });
	add_u64(out, id_of(event));
	end_record(out, start);

	start = begin_record(out, RECORD_EVENT_UPDATE, 0);
	add_u64(out, UPDATE_OF_NAME);
	add_u64(out, id_of(event));
	add_name(out, start, text_of(names[event]));
	end_record(out, start);
}

static void add_text_feature(struct buffer *out, enum feature feature, const char *text)
{
	size_t start = begin_record(out, RECORD_FEATURE, 0);
	add_u64(out, feature);
	uint32_t size = (uint32_t)(round_up(sizeof(size) + strlen(text) + 1, sizeof(uint64_t)) -
				   sizeof(size));
	buffer_add(out, (struct text){ (const char *)&size, sizeof(size) });
	add_name(out, start, text_of(text));
	end_record(out, start);
}

static void add_compression_feature(struct buffer *out)
{
	enum { VERSION = 0, ZSTD = 1, LEVEL = 1, RATIO = 1, LARGEST_UNPACKED = 16 << 20 };
	size_t start = begin_record(out, RECORD_FEATURE, 0);
	add_u64(out, FEATURE_COMPRESSION);
	add_u32s(out, VERSION, ZSTD);
	add_u32s(out, LEVEL, RATIO);
	add_u32s(out, LARGEST_UNPACKED, 0);
	end_record(out, start);
}

struct writer *writer_create(struct writer_settings settings)
{
	struct writer *self = NEW(struct writer);
	self->settings = settings;
	self->compressor = ZSTD_createCCtx();
	if (!self->compressor)
		fail("out of memory");
	ZSTD_CCtx_setParameter(self->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(self->compressor, ZSTD_c_windowLog, WINDOW_LOG);

	struct system_facts system = inspect_system();
	struct buffer *out = &self->chunk;
	buffer_add(out, TEXT("PERFILE2"));
	add_u64(out, PIPE_HEADER_SIZE);
	add_text_feature(out, FEATURE_PERF_VERSION, OWN_VERSION);
	for (enum own_event event = 0; event < OWN_EVENT_COUNT; event++)
		add_attr(out, event, &settings);
	add_text_feature(out, FEATURE_HOST_NAME, system.name);
	add_text_feature(out, FEATURE_KERNEL_RELEASE, system.release);
	add_text_feature(out, FEATURE_ARCHITECTURE, system.machine);
	add_compression_feature(out);
	write_chunk(self);
	self->cut_point = self->next_cut_point = self->size;
	return self;
}

int writer_error(const struct writer *writer)
{
	return writer->error;
}

static void add_end(struct writer *self, uint64_t time, const char *reason)
{
	add_note(&self->chunk, &(struct fact){ .time = time, .cpu = -1 },
		 (struct own_note){ OWN_END, 0, text_of(reason) });
}

int writer_finish(struct writer *writer, uint64_t time)
{
	write_until(writer, NO_TIME);
	add_end(writer, MAX(time, writer->written_until), "");
	write_chunk(writer);
	int error = writer->error;
	if (error && file_cut(writer->settings.fd, writer->cut_point)) {
		add_end(writer, 0, strerror(error));
		write_all(writer->settings.fd, buffer_text(&writer->chunk));
	}
	ZSTD_freeCCtx(writer->compressor);
	free(writer->pending.items);
	buffer_release(&writer->records);
	buffer_release(&writer->plain);
	buffer_release(&writer->chunk);
	free(writer);
	return error;
}
