#include "input/format.h"

#include "base/limits.h"
#include "input/archive.h"
#include "input/pace.h"
#include "os/lines.h"

enum { MAGIC_SIZE = 16, TEXT_PEEK_SIZE = 64 << 10 };

/* In the order in which they are tried. */
static const struct format *const formats[] = {
	&perf_data_format, &proto_report_format, &jitdump_format,     &pprof_format,
	&perfetto_format,  &stream_format,	 &cpuprofile_format,  &chrome_json_format,
	&ftrace_format,	   &systrace_format,	 &perf_script_format, &folded_format,
};

#define GO_ADVICE                                                                                  \
	"is the text form of a pprof profile; fetch it without debug=1, or convert it with pprof " \
	"-proto"
#define ROCPROF_ADVICE "is from rocprofv3; read it with sp-waves"

static const struct {
	const char *magic, *advice;
} foreign_formats[] = {
	{ "\x1f\x8b", "is compressed twice, or is damaged gzip data; pipe it through gzip -dc" },
	{ "\xfd\x37zXZ", "is compressed with xz; pipe it through xz -dc" },
	{ "\x17\x08\x44tracing",
	  "is trace-cmd's trace.dat; pipe the text of trace-cmd report -t -l into sp-decode" },
	{ "BZh", "is compressed with bzip2; pipe it through bzip2 -dc" },
	{ "\177ELF", "is an ELF binary, not a recording; name its directory with --symdir" },
	{ "PERFFILE", "is a perf.data from before Linux 3.4; convert it with perf script" },
	{ "\"Sample_Timestam", ROCPROF_ADVICE },
	{ "{\"rocprofiler-sd", ROCPROF_ADVICE },
	{ "heap profile: ", GO_ADVICE },
	{ "goroutine profile: ", GO_ADVICE },
	{ "--- contention:", GO_ADVICE },
	{ "--- mutex:", GO_ADVICE },
	{ "SLOW", "is an ART method trace, which holds no samples; record a callstack sample" },
	{ "*version\n",
	  "is an ART method trace, which holds no samples; record a callstack sample" },
};

bool take_content_line(struct text *text, struct text *line)
{
	while (text->size) {
		*line = text_trim_end(text_take_until(text, '\n'));
		text_take_prefix(line, BYTE_ORDER_MARK);
		if (line->size && !is_log_line(*line))
			return true;
	}
	return false;
}

static const struct format *find_format(struct text start, bool is_binary)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (formats[i]->is_binary == is_binary && formats[i]->recognise(start))
			return formats[i];
	return NULL;
}

static void refuse_by_magic(struct input *input)
{
	struct text start = input_buffered(input);
	if (!start.size)
		fail("%s is empty; the command that should have written it may have failed",
		     input->name);
	for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
		if (text_starts_with(start, foreign_formats[i].magic))
			fail("%s %s", input->name, foreign_formats[i].advice);
	static const char *const magics[] = { "PERFILE2", "SIMPLEPERF", "meta_info:" };
	for (size_t i = 0; i < COUNT_OF(magics); i++)
		if (start.size < strlen(magics[i]) && !memcmp(start.at, magics[i], start.size))
			fail("%s is cut short after %zu bytes; copy it again", input->name,
			     start.size);
	input_refuse_utf16(input);
}

static struct text whole_lines(struct text start)
{
	const char *last = memrchr(start.at, '\n', start.size);
	return text_between(start.at, last ? last : start.at);
}

/* Whole lines, with more content than a bracket unless the input or the limit comes first. */
static struct text peek_lines(struct input *input)
{
	for (size_t size = TEXT_PEEK_SIZE;; size *= 4) {
		struct text start = input_peek(input, size), line;
		if (start.size < size || size >= LIMIT_LINE_BYTES)
			return start;
		struct text lines = whole_lines(start), rest = lines;
		if (take_content_line(&rest, &line) && (rest.size || line.size > 1))
			return lines;
	}
}

/* Buffers `size` bytes, unless the input is live and its first lines already tell its format. */
static const struct format *recognise_live_text(struct input *input, size_t size, struct pace *pace)
{
	while (input_buffered(input).size < size) {
		const struct format *format =
			input_is_live(input, pace)
				? find_format(whole_lines(input_buffered(input)), false)
				: NULL;
		if (format || !input_read_more(input))
			return format;
	}
	return NULL;
}

/* Such a file would pass for one long line, and so for a single sample. */
static void refuse_lone_carriage_returns(const struct input *input, struct text start)
{
	struct text line = text_trim(text_take_until(&start, '\n'));
	if (!start.size)
		input_refuse_lone_cr(input, line);
}

static _Noreturn void refuse_text(const struct input *input, struct text start)
{
	struct text rest = start, line;
	if (take_content_line(&rest, &line))
		fail("%s is not a perf.data, simpleperf's report-sample text or trace, perf script "
		     "text, folded stacks, a system trace, a pprof profile or a .cpuprofile; it "
		     "starts with \"%.*s\"",
		     input->name, TEXT_BRIEF(line));
	for (line = TEXT(""); start.size;) {
		struct text next = text_trim(text_take_until(&start, '\n'));
		line = next.size > 1 ? next : line;
	}
	fail("%s holds no samples, only blank lines, comments or messages%s%.*s", input->name,
	     line.size ? ", the last being: " : "", (int)MIN(line.size, 200), line.at);
}

const struct format *format_if_known(struct input *input)
{
	struct text start = input_peek(input, MAGIC_SIZE);
	if (starts_as_archive(start))
		return NULL;
	const struct format *format = find_format(start, true);
	return format || !start.size ? format : find_format(peek_lines(input), false);
}

const struct format *format_of(struct input *input)
{
	struct pace pace = { 0 };
	const struct format *format = recognise_live_text(input, MAGIC_SIZE, &pace);
	if (!format && starts_as_archive(input_buffered(input)))
		return archive_open(input);
	if (!format)
		format = find_format(input_buffered(input), true);
	if (format)
		return format;
	refuse_by_magic(input);
	/* A live stream must not wait for more. */
	if (stream_format.recognise(input_buffered(input)))
		return &stream_format;
	format = recognise_live_text(input, TEXT_PEEK_SIZE, &pace);
	if (format)
		return format;
	struct text start = peek_lines(input);
	if (starts_as_archive(input_buffered(input))) /* a pipe may have shown too little before */
		return archive_open(input);
	refuse_lone_carriage_returns(input, start);
	format = find_format(start, false);
	if (!format)
		refuse_text(input, start);
	return format;
}
