/* The interface of every input format. To add one, define its row and list it in formats.c. */
#pragma once

#include "input/sink/sink.h"
#include "os/input.h"
#include "symbols/finder.h"

/* Ways to read a perf.data that lose something. Only input/sink/report_sample.h asks for them. */
struct perf_data_quirks {
	bool skips_unwinding;	     /* of saved stacks and branch records */
	bool cuts_stacks;	     /* at an unmapped address, and at the start of a thread */
	bool keeps_periods;	     /* even those that the kernel has raised */
	bool keeps_trailing_blanks;  /* of threads' names */
	bool forgets_exited_threads; /* at once, before their last samples */
	bool skips_jitdumps;
	bool assumes_elf_addresses; /* also without the file, or against what it says */
	bool skips_unnamed_code;    /* it is not told apart by module or function */
	bool is_terse;		    /* no `binary:` records, and no advice */
};

struct decode_options {
	struct finder *finder;	      /* --symfs, --symdir and --kallsyms; shared by all inputs */
	const char *kallsyms;	      /* a path, or NULL */
	const char *proguard_mapping; /* a path, or NULL */
	struct named_jitdumps *jitdumps; /* or NULL */
	bool show_art_frames;
	bool show_execution_type; /* as the frame field "execution_type" */
	struct perf_data_quirks quirks;
	bool info;
	bool allow_truncated;
	struct trace_clocks *trace_clocks; /* gets what a trace says about its clock, or is NULL */

	/* For a perf.data that is being joined (join/join.h); otherwise zero. */
	struct sink *sched_sink; /* gets its scheduler events, as a trace */
	bool sched_is_optional;	 /* that sink is left alone unless there are whole ones */
	struct recording_notes *notes;
	bool has_states_elsewhere; /* so there is no need to hint at --sched */
};

struct format {
	const char *name; /* for --info and messages */
	/* A binary format is shown at least 16 bytes of an input, and a text format some lines. */
	bool is_binary;
	bool is_symbolized; /* its frames come with names, so the finder is not asked */
	bool (*recognise)(struct text start);
	/*
	 * Reads the whole input, of which nothing has been consumed, as one or more segments from
	 * sink_begin() to sink_end(). Fails the program on bad input. The output is flushed
	 * whenever `input` is about to wait.
	 */
	void (*read)(struct input *input, const struct decode_options *options, struct sink *sink);
};

extern const struct format perf_data_format;	/* perf/ */
extern const struct format proto_report_format; /* perf/ */
extern const struct format jitdump_format;	/* named_jitdumps.c */
extern const struct format pprof_format;	/* profiles/ */
extern const struct format cpuprofile_format;	/* profiles/ */
extern const struct format stream_format;	/* text/: simpleperf's text, and our streams */
extern const struct format ftrace_format;	/* traces/ */
extern const struct format systrace_format;	/* traces/ */
extern const struct format perfetto_format;	/* traces/ */
extern const struct format chrome_json_format;	/* traces/ */
extern const struct format perf_script_format;	/* text/ */
extern const struct format folded_format;	/* text/ */

/*
 * Removes the next line that is neither blank nor a log line from `text`, for a text format's
 * recognise(). It is shown whole lines only.
 */
bool take_content_line(struct text *text, struct text *line);

/* Consumes nothing. Fails, saying what the input seems to be, when no format knows it. */
const struct format *format_of(struct input *input);
