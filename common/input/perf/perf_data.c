/* Reads a perf.data of simpleperf or Linux perf: routes its records, and says what was wrong. */
#include "input/format.h"
#include "input/perf/file/container.h"
#include "input/perf/file/rounds.h"
#include "input/perf/stacks/lookahead.h"
#include "os/progress.h"

enum { RECORDS_PER_PROGRESS = 4096, RECORDS_PER_DROP = 64 };

struct reader {
	const char *name;
	const struct input *input;
	struct container container;
	struct description description;
	struct rounds rounds;
	struct timeline timeline;
	struct lookahead *lookahead; /* or NULL */

	uint64_t record_count, sample_count;
	uint64_t samples_in_ended_rounds, samples_in_open_round;
	bool always_ends_rounds;
	uint64_t aux_trace_count, unknown_count;
	struct record first_unknown;
};

static _Noreturn void fail_at_record(const struct reader *reader, const struct record *record,
				     const char *defect)
{
	input_check_unchanged(reader->input);
	fail("%s: byte %" PRIu64 ": a record of type %" PRIu32
	     " %s; the file is corrupt, so copy it again, in binary mode",
	     reader->name, record->offset, record->type, defect);
}

static inline void play_now(void *player, const struct record *record)
{
	struct reader *reader = player;
	if (!timeline_play(&reader->timeline, record))
		fail_at_record(reader, record, "is too short for its fields");
}

static inline void play(struct reader *reader, const struct record *record)
{
	if (reader->lookahead)
		lookahead_add(reader->lookahead, record,
			      mapping_holds(&reader->container.mapping, record->body.at));
	else
		play_now(reader, record);
}

static void look_ahead_if_useful(struct reader *reader)
{
	if (!reader->lookahead)
		reader->lookahead = lookahead_create(&reader->timeline, play_now, reader);
}

static void catch_up(struct reader *reader)
{
	if (reader->lookahead)
		lookahead_drain(reader->lookahead);
}

static void play_released(struct reader *reader)
{
	for (struct record record; rounds_take(&reader->rounds, &record);)
		play(reader, &record);
}

static void take_kernel_record(struct reader *reader, const struct record *record)
{
	struct events *events = &reader->description.events;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	if (!events->list.count)
		fail_at_record(reader, record, "comes before any event is described");
	reader->sample_count += is_sample;
	if (reader->description.is_simpleperf || reader->timeline.own) {
		play(reader, record);
		return;
	}
	/* What perf found running at its start has the time 0. */
	uint64_t time = record_time(events_owner(events, record), record);
	if (time == 0 || time == NO_TIME) {
		play(reader, record);
		return;
	}
	reader->samples_in_open_round += is_sample && time < FIRST_MADE_UP_TIME;
	rounds_add(&reader->rounds, record, time,
		   mapping_holds(&reader->container.mapping, record->body.at));
	if (reader->rounds.released)
		play_released(reader);
}

static bool is_known_to_recorder(uint32_t type)
{
	return type <= RECORD_LAST_OF_PERF ||
	       (type >= RECORD_FIRST_OF_SIMPLEPERF && type <= RECORD_LAST_OF_SIMPLEPERF);
}

static void take_recorder_record(struct reader *reader, const struct record *record)
{
	if (record->type == RECORD_END_OF_ROUND) {
		reader->samples_in_ended_rounds += reader->samples_in_open_round;
		reader->samples_in_open_round = 0;
		rounds_end_round(&reader->rounds);
		play_released(reader);
		return;
	}
	catch_up(reader);
	if (!description_add_record(&reader->description, record))
		fail_at_record(reader, record, "is malformed");
	if (record->type == RECORD_FEATURE)
		timeline_learn_recorder(&reader->timeline);
	if (record->type == RECORD_ATTR)
		look_ahead_if_useful(reader);
	if (record->type == RECORD_ATTR && reader->timeline.has_begun)
		events_finish_names(&reader->description.events);
	reader->always_ends_rounds |= record->type == RECORD_END_OF_START_UP;
	reader->aux_trace_count += record->type == RECORD_AUX_TRACE;
	if (!is_known_to_recorder(record->type) && !reader->unknown_count++)
		reader->first_unknown = *record;
}

static void show_progress(const struct reader *reader, uint64_t offset)
{
	if (reader->description.is_pipe)
		progress("%s: %" PRIu64 " samples", reader->name, reader->sample_count);
	else
		progress("%s: %" PRIu64 " samples, %.0f%%", reader->name, reader->sample_count,
			 100 * (double)offset / (double)reader->container.file_size);
}

static void drop_played(struct reader *reader, uint64_t offset)
{
	offset = rounds_needed_from(&reader->rounds, offset);
	if (reader->lookahead)
		offset = lookahead_needed_from(reader->lookahead, offset);
	mapping_drop_before(&reader->container.mapping, offset);
}

/* Samples from a live recorder are not held back while it is silent. */
static bool may_have_to_wait(const struct reader *reader)
{
	return reader->description.is_pipe && input_buffered(reader->input).size <= UINT16_MAX &&
	       file_read_would_wait(reader->input->fd);
}

/* Releases the source. False when it ended early, which the sink has then been told. */
static bool read_records(struct reader *reader, struct record_source *source)
{
	for (struct record record; record_source_next(source, &record);) {
		if (record.type < RECORD_FIRST_OF_PERF)
			take_kernel_record(reader, &record);
		else
			take_recorder_record(reader, &record);
		if (reader->lookahead && may_have_to_wait(reader))
			catch_up(reader);
		if (++reader->record_count % RECORDS_PER_DROP == 0)
			drop_played(reader, record.offset);
		if (reader->record_count % RECORDS_PER_PROGRESS == 0)
			show_progress(reader, record.offset);
	}
	const char *more = reader->container.defect;
	if (source->defect)
		sink_truncated(reader->timeline.sink,
			       "%s at byte %" PRIu64 ", after %" PRIu64 " whole samples%s%s",
			       source->defect, source->record_offset, reader->sample_count,
			       more ? "; " : "", more ? more : "");
	record_source_release(source);
	return !source->defect;
}

static bool read_section(struct reader *reader, struct file_section section)
{
	struct record_source source = container_records(&reader->container, section, reader->name);
	bool is_whole = read_records(reader, &source);
	input_close(source.input);
	return is_whole;
}

static void read_file(struct reader *reader)
{
	const struct container *container = &reader->container;
	bool is_whole =
		!container->initial_maps.size || read_section(reader, container->initial_maps);
	if (read_section(reader, container->data) && is_whole && container->defect)
		sink_truncated(reader->timeline.sink, "%s; %" PRIu64 " samples were read",
			       container->defect, reader->sample_count);
}

/* A pipe has no end mark, but a recorder that lives to the end closes its last round. */
static void read_pipe(struct reader *reader, struct input *input)
{
	struct record_source source = { .input = input,
					.offset = reader->container.data.offset,
					.end = UNTIL_END_OF_INPUT };
	if (!read_records(reader, &source))
		return;
	if (!reader->description.events.list.count)
		sink_truncated(reader->timeline.sink,
			       "the data ends before any event is described");
	else if (reader->always_ends_rounds && reader->samples_in_ended_rounds &&
		 reader->samples_in_open_round)
		sink_truncated(reader->timeline.sink,
			       "the data ends inside a round at byte %" PRIu64 ", after %" PRIu64
			       " whole samples",
			       source.offset, reader->sample_count);
}

/* Records that may hold samples must not leave a result that only looks empty. */
static void report_unread(const struct reader *reader, const struct decode_options *options)
{
	const struct record *unknown = &reader->first_unknown;
	if (reader->unknown_count && (!reader->sample_count || reader->description.is_compressed))
		fail("%s: byte %" PRIu64 ": records of the unknown type %" PRIu32
		     " may hold samples; record without -z, or decode the text of `perf script`",
		     reader->name, unknown->offset, unknown->type);
	if (reader->unknown_count)
		warning("%s: skipped %" PRIu64
			" records of unknown types, the first of type %" PRIu32 " at byte %" PRIu64
			"; if they hold samples, decode the text of `perf script`",
			reader->name, reader->unknown_count, unknown->type, unknown->offset);
	if (!reader->aux_trace_count)
		return;
	const char *advice =
		"holds a hardware trace (Intel PT, ETM or SPE), which is not decoded; turn "
		"it into samples with `perf inject --itrace`";
	if (!reader->sample_count && !options->quirks.is_terse && !options->info)
		fail("%s %s", reader->name, advice);
	warning("%s %s", reader->name, advice);
}

static void read_perf_data(struct input *input, const struct decode_options *options,
			   struct sink *sink)
{
	struct reader *reader = NEW(struct reader);
	reader->name = reader->description.input_name = input->name;
	reader->input = input;
	files_init(&reader->description.files);
	reader->container = container_open(input, &reader->description);
	timeline_init(&reader->timeline, &reader->description, options, sink);
	look_ahead_if_useful(reader);

	if (reader->description.is_pipe)
		read_pipe(reader, input);
	else
		read_file(reader);
	rounds_end_input(&reader->rounds);
	play_released(reader);
	catch_up(reader);
	progress_end();
	input_check_unchanged(input); /* the rest of a mapped page reads as zeros, with no fault */
	report_unread(reader, options);
	timeline_finish(&reader->timeline);

	if (reader->lookahead)
		lookahead_destroy(reader->lookahead);
	timeline_release(&reader->timeline);
	rounds_release(&reader->rounds);
	mapping_close(&reader->container.mapping);
	description_release(&reader->description);
	free(reader);
}

const struct format perf_data_format = {
	.name = "perf.data",
	.is_binary = true,
	.recognise = starts_as_perf_data,
	.read = read_perf_data,
};
