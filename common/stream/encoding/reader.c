#include "stream/encoding/reader.h"

#include "os/lines.h"
#include "os/self_feeding.h"
#include "stream/closing.h"
#include "stream/encoding/compact_format.h"
#include "stream/encoding/record_scanner.h"
#include "stream/encoding/text_format.h"
#include "stream/record.h"

struct reader_state {
	struct arguments files; /* those not yet opened */
	struct input *input;
	bool owns_input;
	bool input_has_segment, in_segment, saw_version_line;
	bool is_announced; /* to the writer of this input */
	bool is_switched;  /* this segment, which still counts as text */
	struct buffer record;
	struct buffer input_name; /* from meta_info */
	struct reset_watch input_watch;
	name_id input_id; /* of `input_name` */
	struct text_reader text;
	struct compact_reader compact;
};

struct stream_reader *stream_reader_open(struct arguments files, struct dictionary *dictionary)
{
	struct stream_reader *reader = NEW(struct stream_reader);
	reader->view.dictionary = dictionary;
	reader->state = NEW(struct reader_state);
	reader->state->files = operands_or_standard_input(files);
	return reader;
}

struct stream_reader *stream_reader_over(struct input *input, struct dictionary *dictionary)
{
	struct stream_reader *reader = stream_reader_open((struct arguments){ 0 }, dictionary);
	reader->state->files.count = 0;
	reader->state->input = input;
	reader->view.input = input->name;
	return reader;
}

void stream_reader_close(struct stream_reader *reader)
{
	struct reader_state *state = reader->state;
	if (state->owns_input)
		input_close(state->input);
	buffer_release(&state->record);
	buffer_release(&state->input_name);
	text_reader_release(&state->text);
	compact_reader_release(&state->compact);
	view_release(&reader->view);
	free(state);
	free(reader);
}

static bool starts_segment(struct text line)
{
	return text_is(line, "meta_info:") || text_starts_with(line, COMPACT_PREFIX);
}

bool looks_like_stream(struct text start)
{
	while (start.size) {
		struct text line = clean_line(text_take_until(&start, '\n'));
		if (line.size && !is_log_line(line))
			return starts_segment(line);
	}
	return false;
}

static bool announce_on(const struct stream_reader *reader, int fd)
{
	if (reader->unread)
		pipe_announce_number(fd, reader->unread);
	return pipe_announce_reader(fd);
}

static void announce(struct stream_reader *reader)
{
	struct reader_state *state = reader->state;
	const struct input *input = state->input;
	if (reader->allows_switch && !reader->allow_truncated && !state->is_announced &&
	    input->at_start.kind == FILE_IS_PIPE)
		state->is_announced = announce_on(reader, input->fd);
}

void stream_reader_announce(const struct stream_reader *reader)
{
	const struct reader_state *state = reader->state;
	if (state->input && state->is_announced)
		announce_on(reader, state->input->fd);
	else if (!state->input && reader->allows_switch && !reader->allow_truncated &&
		 !strcmp(state->files.items[0], "-") &&
		 file_status_of(STANDARD_INPUT).kind == FILE_IS_PIPE)
		announce_on(reader, STANDARD_INPUT);
}

static bool open_next_file(struct stream_reader *reader)
{
	struct reader_state *state = reader->state;
	if (!state->files.count)
		return false;
	if (state->owns_input)
		input_close(state->input);
	state->input = input_open(operands_take(&state->files, "file"));
	state->owns_input = true;
	state->input_has_segment = state->is_announced = false;
	state->input->allow_truncated = reader->allow_truncated;
	state->input->waiter = reader->waiter;

	const char *name = reader->view.input = state->input->name;
	announce(reader);
	input_refuse_utf16(state->input);
	struct text start = input_peek(state->input, strlen("SIMPLEPERF"));
	if (text_starts_with(start, "PERFILE2") || text_starts_with(start, "2ELIFREP") ||
	    text_starts_with(start, "SIMPLEPERF"))
		fail("%s is a recording, not a stream; pipe it through sp-decode first", name);
	if (text_starts_with(start, "\x1f\x8b"))
		fail("%s is compressed with gzip; pipe it through zcat first", name);
	return true;
}

static void begin_segment(struct stream_reader *reader, struct text meta)
{
	struct reader_state *state = reader->state;
	struct text name = TEXT("-");
	record_find(meta, "input", &name);
	state->input_name.size = 0;
	buffer_add(&state->input_name, name);
	state->input_watch = (struct reset_watch){ 0 };
	reader->view.encoding = state->saw_version_line ? ENCODING_COMPACT : ENCODING_TEXT;
	reader->allows_switch &= !state->saw_version_line;
	announce(reader);
	self_feeding_note_stream(state->input->at_start);
	state->saw_version_line = state->is_switched = false;
	state->in_segment = state->input_has_segment = true;
	compact_reader_restart(&state->compact);
	state->compact.allows_repeats = false;
	state->compact.is_traced = reader->view.segment.is_traced;
	if (dictionary_is_full(reader->view.dictionary))
		dictionary_reset(reader->view.dictionary);
}

/* Makes an item of the record in state->record. */
static void deliver_record(struct stream_reader *reader, struct stream_item *item)
{
	*item = item_of_record(buffer_text(&reader->state->record));
	view_note_record(&reader->view, item);
	if (item->kind == ITEM_BEGIN)
		begin_segment(reader, item->record);
	else if (item->kind == ITEM_END)
		reader->state->in_segment = false;
}

static void report_cut(const struct stream_reader *reader, const char *loss)
{
	const struct input *input = reader->state->input;
	if (!reader->allow_truncated)
		input_fail(
			input,
			"the stream ends before its lost_situation: record, so it was cut short "
			"or an earlier stage failed; pass --allow-truncated to use what is there");
	warning("%s:%" PRIu64 ": the stream is cut short; %s", input->name, input->line, loss);
}

static void close_cut_segment(struct stream_reader *reader, struct stream_item *item, bool dropped)
{
	struct buffer *record = &reader->state->record;
	report_cut(reader, dropped ? "its last record may be incomplete and is left out"
				   : "using what is there");
	record_start(record, "lost_situation");
	record_add_number(record, "sample_count", reader->view.segment.samples);
	record_add(record, "truncated", TEXT("true"));
	record_add_number(record, "lost_count", 0);
	deliver_record(reader, item);
}

static void consume_record(struct input *input, const struct scanned_record *record)
{
	input_consume(input, record->text.size);
	input->line += record->lines;
}

static void clean_record(struct reader_state *state, const struct scanned_record *record)
{
	state->record.size = 0;
	add_clean_record(&state->record, record->text);
}

/* Reads what may stand between segments. True when that was a meta_info: record. */
static bool read_segment_start(struct stream_reader *reader, struct text first_line)
{
	struct reader_state *state = reader->state;
	bool is_meta = text_is(first_line, "meta_info:");
	if (text_is(first_line, "sample:"))
		stream_fail(&reader->view,
			    "a sample outside any segment; a stream starts with meta_info:");
	input_refuse_lone_cr(state->input, first_line);
	if (!starts_segment(first_line))
		stream_fail(&reader->view,
			    "expected meta_info: but found '%.*s'; traces, perf script text, "
			    "folded stacks and other profiles go through sp-decode first",
			    TEXT_BRIEF(first_line));
	if (!is_meta && !text_is(first_line, COMPACT_VERSION_LINE))
		stream_fail(&reader->view, "this release cannot read '%.*s'; upgrade samplepipe",
			    TEXT_BRIEF(first_line));
	state->saw_version_line |= !is_meta;
	struct scanned_record record = peek_record(state->input);
	clean_record(state, &record);
	consume_record(state->input, &record);
	if (!record.next_line.size && !is_meta) {
		report_cut(reader, "its last segment is empty");
		state->saw_version_line = false;
	}
	return is_meta;
}

static void read_text_sample(struct stream_reader *reader, const struct scanned_record *record,
			     enum sample_kind kind, struct stream_item *item)
{
	struct reader_state *state = reader->state;
	if (dictionary_is_full(reader->view.dictionary))
		dictionary_reset(reader->view.dictionary);
	struct raw_record raw = { record->text, state->input, reader->view.line, kind,
				  reader->view.segment.is_traced };
	if (dictionary_was_reset(reader->view.dictionary, &state->input_watch))
		state->input_id =
			intern_name(reader->view.dictionary, buffer_text(&state->input_name));
	text_parse_sample(&state->text, reader->view.dictionary, &raw, state->input_id,
			  &item->sample);
	item->kind = view_note_sample(&reader->view, &item->sample);
}

static bool is_record_name(struct text line)
{
	size_t size = text_identifier_size(line);
	return size && text_starts_with(text_after(line, size), ":");
}

/* Outside a traced segment these names are anybody's, and stay unknown records. */
static enum sample_kind kind_of_record(const struct segment *segment, struct text name)
{
	if (!segment->is_traced)
		return KIND_SAMPLED;
	if (text_is(name, "marker:"))
		return KIND_MARKER;
	if (text_is(name, "job:"))
		return KIND_JOB;
	return text_is(name, "counter:") ? KIND_COUNTER : KIND_SAMPLED;
}

static bool is_compact(const struct stream_reader *reader)
{
	return reader->view.encoding == ENCODING_COMPACT || reader->state->is_switched;
}

/* Where a switch came depends on timing, so lines past it are not told. */
static void set_line(struct stream_reader *reader, uint64_t line)
{
	reader->view.line = reader->state->is_switched ? 0 : line;
}

static bool take_switch(struct reader_state *state, struct text line)
{
	if (!state->is_announced || !text_is(line, COMPACT_SWITCH_LINE))
		return false;
	input_consume(state->input, input_peek_line(state->input, 0).size);
	state->input->line++;
	state->is_switched = state->compact.allows_repeats = true;
	return true;
}

static void read_record_in_segment(struct stream_reader *reader, struct stream_item *item)
{
	struct reader_state *state = reader->state;
	struct scanned_record record = peek_record(state->input);
	struct text rest = record.text;
	struct text name = clean_line(text_take_until(&rest, '\n'));
	enum sample_kind kind = kind_of_record(&reader->view.segment, name);
	bool is_sample = kind != KIND_SAMPLED || text_is(name, "sample:");
	bool is_whole = record.next_line.size && !starts_segment(record.next_line);
	if (!is_sample)
		clean_record(state, &record);
	if (text_is(name, "lost_situation:"))
		is_whole = closing_record_is_whole(buffer_text(&state->record));
	if (!is_whole) {
		consume_record(state->input, &record);
		close_cut_segment(reader, item, true);
		return;
	}
	if (!is_sample && (!is_record_name(name) || record_is(name, "sample")))
		stream_fail(&reader->view,
			    "expected a record such as sample: but found '%.*s'; remove the line, "
			    "and keep other programs' messages out of the stream",
			    TEXT_BRIEF(name));
	if (is_sample && is_compact(reader))
		stream_fail(&reader->view,
			    "a text sample inside a compact segment; the stream is damaged");
	if (is_sample)
		read_text_sample(reader, &record, kind, item);
	else if (record_is(name, "meta_info"))
		stream_fail(&reader->view, "text after meta_info:; the stream is damaged");
	else
		deliver_record(reader, item);
	consume_record(state->input, &record);
}

static inline bool read_compact_sample(struct stream_reader *reader, struct stream_item *item)
{
	struct reader_state *state = reader->state;
	struct text name = { state->input_name.bytes, state->input_name.size };
	if (!compact_read_sample(&state->compact, reader->view.dictionary, state->input, name,
				 &item->sample))
		return false;
	set_line(reader, state->input->line);
	item->kind = view_note_sample(&reader->view, &item->sample);
	return true;
}

static void read_in_segment(struct stream_reader *reader, struct stream_item *item)
{
	struct reader_state *state = reader->state;
	struct text first_line;
	bool more;
	uint64_t line;
	do {
		if (is_compact(reader) && read_compact_sample(reader, item))
			return;
		line = state->input->line;
		more = peek_record_start(state->input, &first_line);
	} while (more && (state->input->line != line || take_switch(state, first_line)));
	set_line(reader, line + 1);
	if (more && !starts_segment(first_line))
		read_record_in_segment(reader, item);
	else
		close_cut_segment(reader, item, false);
}

bool stream_read(struct stream_reader *reader, struct stream_item *item)
{
	struct reader_state *state = reader->state;
	if (state->in_segment) {
		read_in_segment(reader, item);
		return true;
	}
	if (!state->input && !open_next_file(reader))
		return false;
	for (;;) {
		struct text first_line;
		if (peek_record_start(state->input, &first_line)) {
			reader->view.line = state->input->line + 1;
			if (read_segment_start(reader, first_line)) {
				deliver_record(reader, item);
				return true;
			}
		} else if (!state->input_has_segment) {
			fail("%s is empty%s", state->input->name,
			     state->input->owns_fd ? "" : "; an earlier stage may have failed");
		} else if (!open_next_file(reader)) {
			return false;
		}
	}
}
