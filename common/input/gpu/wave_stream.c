#include "input/gpu/wave_stream.h"

#include "input/gpu/shaders.h"
#include "stream/closing.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/shader_record.h"

/* Writes a shader's code as `shader:` records. */

/* Keeps a record far below the stream's limit, whatever the size of the shader. */
enum { INSTRUCTIONS_PER_RECORD = 1000, MAX_INSTRUCTION_WORDS = 8 };

/* Appends the symbol: "shader 6@0x800000200900", or "unknown". */
static void add_shader_name(struct buffer *out, const struct shader *shader)
{
	if (!shader->place.size) {
		buffer_add(out, TEXT("unknown"));
		return;
	}
	buffer_printf(out, "shader %" PRIu64 "@0x%" PRIx64, shader->place.vmid,
		      shader->place.start);
	if (shader->tenant > 1)
		buffer_printf(out, " #%" PRIu32, shader->tenant);
}

/* "umr", "guessed" or "none". */
static const char *shader_stage_source(const struct shader *shader)
{
	if (shader->stage != STAGE_UNKNOWN)
		return "umr";
	return shader->guess != STAGE_UNKNOWN ? SHADER_STAGE_GUESSED : "none";
}

static void add_heading(struct buffer *fields, const struct shader *shader)
{
	struct buffer name = { 0 };
	add_shader_name(&name, shader);
	record_add(fields, SHADER_KEY_NAME, buffer_text(&name));
	buffer_release(&name);
	record_add_number(fields, SHADER_KEY_VMID, shader->place.vmid);
	if (shader->place.size) {
		record_add_hex(fields, SHADER_KEY_START, shader->place.start);
		record_add_number(fields, SHADER_KEY_SIZE, shader->place.size);
	}
	record_add(fields, SHADER_KEY_STAGE, stage_name(shader_stage(shader)));
	record_add(fields, SHADER_KEY_STAGE_SOURCE, text_of(shader_stage_source(shader)));
}

static int compare_words(const void *a, const void *b)
{
	return COMPARE(((const struct code_word *)a)->address,
		       ((const struct code_word *)b)->address);
}

static bool is_continuation(const struct shader_set *set, const struct code_word *word)
{
	return text_is(string_table_text(&set->texts, word->text), CONTINUATION_TEXT);
}

/* Appends the instruction that starts at `words`, and returns how many of them it has. */
static size_t add_instruction(struct buffer *out, const struct shader_set *set,
			      const struct code_word *words, size_t left)
{
	buffer_printf(out, "%" PRIx64 " %08" PRIx32, words->address, words->value);
	size_t used = 1;
	for (; used < MIN(left, MAX_INSTRUCTION_WORDS); used++) {
		const struct code_word *word = &words[used];
		if (word->address != words->address + 4 * used || !is_continuation(set, word))
			break;
		buffer_printf(out, ",%08" PRIx32, word->value);
	}
	struct text text = is_continuation(set, words)
				   ? TEXT(SHADER_UNDECODED)
				   : string_table_text(&set->texts, words->text);
	for (struct text part; (part = text_take_word(&text)).size;) {
		buffer_add_byte(out, ' ');
		buffer_add(out, part);
	}
	return used;
}

static void add_instructions(struct buffer *fields, const struct shader_set *set,
			     const struct shader *shader)
{
	size_t count = shader->words.count;
	if (!count)
		return;
	struct code_word *words = allocate(count, sizeof(*words));
	memcpy(words, shader->words.items, count * sizeof(*words));
	qsort(words, count, sizeof(*words), compare_words);
	struct buffer value = { 0 };
	for (size_t i = 0; i < count; value.size = 0) {
		i += add_instruction(&value, set, words + i, count - i);
		record_add(fields, SHADER_KEY_INSTRUCTION, buffer_text(&value));
	}
	buffer_release(&value);
	free(words);
}

/* FNV-1a. Unlike base/hash.h, its values are part of the stream and must not change. */
static uint64_t digest(uint64_t value, struct text text)
{
	for (size_t i = 0; i < text.size; i++)
		value = (value ^ (unsigned char)text.at[i]) * 0x100000001b3;
	return value;
}

/* Returns the id by which frames refer to the records. */
static uint64_t shader_code_write(struct stage *stage, const struct shader_set *set,
				  const struct shader *shader)
{
	struct buffer heading = { 0 }, code = { 0 }, record = { 0 };
	add_heading(&heading, shader);
	add_instructions(&code, set, shader);
	struct text rest = buffer_text(&code);
	uint64_t id = digest(digest(0xcbf29ce484222325, buffer_text(&heading)), rest);
	do {
		const char *begin = rest.at;
		for (int i = 0; i < INSTRUCTIONS_PER_RECORD && rest.size; i++)
			text_take_until(&rest, '\n');
		record_start(&record, SHADER_RECORD);
		record_add_hex(&record, SHADER_KEY_ID, id);
		buffer_add(&record, buffer_text(&heading));
		buffer_add(&record, text_between(begin, rest.at));
		stage_emit_record(stage, buffer_text(&record));
	} while (rest.size);
	buffer_release(&heading);
	buffer_release(&code);
	buffer_release(&record);
	return id;
}

struct wave_writer {
	const struct capture *capture;
	enum shader_stage stage;
	struct dictionary *dictionary;
	struct stage *source;
	struct buffer scratch;
	uint64_t *ids; /* by shader; NULL until the code has been written */
	uint64_t hits, guessed_hits, loose_hits, tainted_hits;
};

static void write_scratch(struct wave_writer *out)
{
	stage_emit_record(out->source, buffer_text(&out->scratch));
}

void wave_segment_start(struct stage *source, const char *input)
{
	struct buffer record = { 0 };
	record_start(&record, "meta_info");
	record_add(&record, "trace_offcpu", TEXT("false"));
	record_add(&record, "event_type", TEXT(WAVE_EVENT));
	record_add(&record, "input", text_of(input));
	record_add_number(&record, "stream_version", STREAM_VERSION);
	stage_emit_record(source, buffer_text(&record));

	record_start(&record, "classes");
	record_add(&record, "name", TEXT(STAGE_LABEL));
	for (enum shader_stage stage = 0; stage < STAGE_UNKNOWN; stage++)
		record_add(&record, "class", stage_name(stage));
	record_add(&record, "default", stage_name(STAGE_UNKNOWN));
	stage_emit_record(source, buffer_text(&record));
	buffer_release(&record);
}

static void write_code(struct wave_writer *out)
{
	const struct shader_set *set = &out->capture->code;
	bool *is_hit = allocate(set->shaders.count + 1, sizeof(bool));
	for (size_t i = 0; i < out->capture->waves.count; i++)
		is_hit[out->capture->waves.items[i].shader] = true;
	out->ids = allocate(set->shaders.count + 1, sizeof(*out->ids));
	for (size_t i = 0; i < set->shaders.count; i++)
		if (is_hit[i] || set->shaders.items[i].place.size)
			out->ids[i] = shader_code_write(out->source, set, &set->shaders.items[i]);
	free(is_hit);
}

static name_id intern_scratch(struct wave_writer *out)
{
	name_id name = intern_name(out->dictionary, buffer_text(&out->scratch));
	out->scratch.size = 0;
	return name;
}

static fields_id with_label(struct dictionary *dictionary, fields_id fields, const char *label,
			    struct text value)
{
	return fields_append(dictionary, fields, intern_label_key(dictionary, text_of(label)),
			     intern_name(dictionary, value));
}

static context_id context_of_wave(struct wave_writer *out, const struct wave *wave)
{
	struct dictionary *dictionary = out->dictionary;
	const struct shader *shader = shader_of(out->capture, wave);
	struct context context = EMPTY_CONTEXT;
	context.event = intern_name(dictionary, TEXT(WAVE_EVENT));
	context.tid = wave->vmid;
	buffer_printf(&out->scratch, "vmid %" PRIu32, wave->vmid);
	context.thread_name = intern_scratch(out);
	context.fields = with_label(dictionary, 0, STAGE_LABEL, stage_name(shader_stage(shader)));
	context.fields = with_label(dictionary, context.fields, SHADER_KEY_STAGE_SOURCE,
				    text_of(shader_stage_source(shader)));
	if (wave->is_tainted)
		context.fields = with_label(dictionary, context.fields, "tainted", TEXT("true"));
	return intern_context(dictionary, context);
}

static frame_id frame_of_wave(struct wave_writer *out, const struct wave *wave)
{
	struct dictionary *dictionary = out->dictionary;
	struct frame frame = { .address = wave->pc };
	frame.file = intern_name(dictionary, TEXT(WAVE_FILE));
	add_shader_name(&out->scratch, shader_of(out->capture, wave));
	frame.symbol = intern_scratch(out);
	buffer_printf(&out->scratch, "%" PRIx64, out->ids[wave->shader]);
	frame.fields = fields_append(dictionary, 0, intern_key(dictionary, TEXT(SHADER_FRAME_KEY)),
				     intern_scratch(out));
	return intern_frame(dictionary, frame);
}

static void write_wave(struct wave_writer *out, const struct wave *wave)
{
	if (dictionary_is_full(out->dictionary))
		dictionary_reset(out->dictionary);
	out->scratch.size = 0;
	frame_id frame = frame_of_wave(out, wave);
	struct sample sample = {
		.time = wave->time,
		.weight = wave->count,
		.count = wave->count,
		.context = context_of_wave(out, wave),
		.depth = 1,
		.frames = &frame,
	};
	stage_emit_sample(out->source, &sample);

	const struct shader *shader = shader_of(out->capture, wave);
	out->hits = checked_add(out->hits, wave->count);
	out->tainted_hits += wave->is_tainted;
	if (!shader->place.size)
		out->loose_hits += wave->count;
	else if (shader_stage(shader) != shader->stage)
		out->guessed_hits += wave->count;
}

static void write_segment(struct wave_writer *out, const struct wave_source *source, size_t end)
{
	const struct wave *waves = out->capture->waves.items;
	wave_segment_start(out->source, source->name);
	if (!out->ids)
		write_code(out);
	uint64_t earlier_hits = out->hits;
	for (size_t i = source->first_wave; i < end; i++)
		if (wave_is_in(out->capture, &waves[i], out->stage))
			write_wave(out, &waves[i]);
	if (source->first_wave < end && waves[end - 1].time != NO_TIME) {
		struct span span = { waves[source->first_wave].time, waves[end - 1].time };
		build_span_record(&out->scratch, span, 0);
		write_scratch(out);
	}
	build_closing_record(&out->scratch, out->hits - earlier_hits, source->garbage);
	write_scratch(out);
	if (source->garbage)
		warning("%s: left out %" PRIu64 " of %" PRIu64 " waves as garbage; umr -O "
			"halt_waves stops them from changing as they are read",
			source->name, source->garbage, source->garbage + end - source->first_wave);
}

static void report_doubts(const struct wave_writer *out, uint64_t doubtful)
{
	const struct capture *capture = out->capture;
	if (!capture->waves.count && capture->code.shaders.count)
		warning("the input lists shaders but no waves; add the output of umr -O halt_waves "
			"-wa RING");
	else if (!capture->waves.count)
		warning("no waves were caught; run umr while the GPU is busy");
	else if (!out->hits)
		warning("no wave is in the stage %.*s", TEXT_ARG(stage_name(out->stage)));
	if (out->loose_hits)
		warning("%" PRIu64 " of %" PRIu64 " hits are in no known shader, and count as "
			"unknown; the output of umr -RS 'RING[.]' may place them",
			out->loose_hits, out->hits);
	if (out->guessed_hits)
		warning("the stage of %" PRIu64 " of %" PRIu64 " hits is guessed from their code; "
			"the output of umr -RS 'RING[.]' states it",
			out->guessed_hits, out->hits);
	if (out->tainted_hits)
		warning("umr marks %" PRIu64 " of %" PRIu64 " waves as possibly tainted by a race "
			"condition; they are counted, and sp-select 'not tainted=true' leaves them "
			"out",
			out->tainted_hits, out->hits);
	if (doubtful)
		warning("%" PRIu64
			" hits are at addresses that held several shaders, and count for "
			"the one listed nearest to them; read unrelated captures separately",
			doubtful);
}

void wave_stream_write(struct capture *capture, enum shader_stage stage, struct stage *source)
{
	uint64_t doubtful = capture_attribute(capture, 0);
	struct wave_writer out = { .capture = capture, .stage = stage };
	out.dictionary = source->dictionary;
	out.source = source;
	const struct wave_source *sources = capture->sources.items;
	for (size_t i = 0; i < capture->sources.count; i++) {
		bool is_last = i + 1 == capture->sources.count;
		write_segment(&out, &sources[i],
			      is_last ? capture->waves.count : sources[i + 1].first_wave);
	}
	report_doubts(&out, doubtful);
	buffer_release(&out.scratch);
	free(out.ids);
}
