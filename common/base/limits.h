/* Every limit on input, in one place. The manual states them for users. */
#pragma once

#include <stdint.h>

enum {
	LIMIT_LINE_BYTES = 16 << 20,
	LIMIT_RECORD_BYTES = 64 << 20,
	LIMIT_STACK_DEPTH = 65536,
	LIMIT_FIELDS = 1024,		 /* added fields on one sample or frame */
	LIMIT_FIELD_KEYS = 65536,	 /* distinct names of such fields */
	LIMIT_DEFINITIONS = 1 << 21,	 /* of one kind, between resets of a compact stream */
	LIMIT_DEFINED_BYTES = 256 << 20, /* of the names among them */
	LIMIT_JIT_RECORDS = 1 << 24,	 /* loads and moves in a jitdump */
	LIMIT_PPROF_BYTES = 1 << 30,
	LIMIT_JSON_EVENT_BYTES = 256 << 20,
	LIMIT_PROFILE_ITEMS = 1 << 28, /* samples or nodes, in a .cpuprofile or from rocprofv3 */
	LIMIT_WAVE_STATES = 1024,      /* distinct stall reasons and instruction types */
	LIMIT_SLICES = 1 << 20,
	LIMIT_BLAME_HOPS = 100, /* from a waiter to a culprit */
	LIMIT_PATTERN_NESTING = 100,
	LIMIT_PATTERN_BYTES = 65536,
	LIMIT_EXPRESSION_SIZE = 4096, /* unless it is only words and | */
	LIMIT_RULES = 10000,
	LIMIT_FOLDED_SURVEY_BYTES = 16 << 20, /* that decide the columns and scale of counts */
	LIMIT_CPUS = 8192,
	LIMIT_MARKER_DEPTH = 512,   /* on one thread */
	LIMIT_EXPORTED_DEPTH = 512, /* of slices in a Chrome trace; Perfetto drops deeper ones */
	LIMIT_MARKER_NAME_BYTES = 65536,
	LIMIT_OPEN_ASYNC_MARKERS = 1 << 18,
	LIMIT_COUNTERS = 1 << 18,
	LIMIT_ZSTD_WINDOW_LOG = 27,

	/* Past these a picture leaves detail out, and says so; see sp-plot(1). */
	LIMIT_FLAME_ROWS = 1000,
	LIMIT_FLAME_BOXES = 2000000,
	LIMIT_FLAME_DETAIL_BYTES = 4500000,
	LIMIT_MARKER_ROWS = 8,
	LIMIT_TIMELINE_MARKERS = 20000, /* and as many values of counters */
	LIMIT_TIMELINE_TRACKS = 12,	/* beside those of the threads */
	LIMIT_REPORT_MARKERS = 100000,
	LIMIT_REPORT_SAMPLES = 1000000, /* more are merged, */
	LIMIT_REPORT_PIECES = 2000000,	/* into at most so many */
	LIMIT_REPORT_BYTES = 9700000,
	LIMIT_REPORT_SPAN_LOG = 53, /* of ns, which a script must hold exactly */
};

/* Of a perf.data. */
enum {
	LIMIT_EVENTS = 16384,
	LIMIT_EVENT_IDS = 4 << 20,
	LIMIT_EVENT_NAME_BYTES = 1024,
	LIMIT_THREADS = 1 << 20,
	LIMIT_THREAD_NAME_BYTES = 1024,
	LIMIT_FILES = 1 << 20,
	LIMIT_MAPS = 1 << 20, /* in one process */
	LIMIT_MAPS_IN_ALL = 4 << 20,
	LIMIT_FEATURE_BYTES = 512 << 20,
	/* Past this, samples go without their user stacks. */
	LIMIT_DEFERRED_BYTES = 64 << 20,
	/* Past this the older half is released early. perf before 3.17 seldom marked rounds. */
	LIMIT_UNORDERED_BYTES = 256 << 20,
};

/* Of other recordings. */
enum {
	LIMIT_SCRIPT_EVENTS = 65536,
	LIMIT_SHADERS = 65536,
	LIMIT_INSTRUCTION_TEXT = 1024,
	/* Every sample has a value for every type, and an exported event has two types. */
	LIMIT_PPROF_EVENTS = 1024,
	LIMIT_PPROF_TYPES = 2 * LIMIT_PPROF_EVENTS,
};

/* Of binaries, and the files that name their code. */
enum {
	/* The demangler works on the stack, and a short name can expand without bound. */
	LIMIT_MANGLED_BYTES = 8192,
	LIMIT_DEMANGLED_BYTES = 1 << 20,
	LIMIT_CLASS_NAME_BYTES = 4096,
	LIMIT_DIE_NESTING = 512,
	LIMIT_RANGES_PER_BYTE = 16,
	LIMIT_OVERLAPS = 1024, /* of ranges; bounds the time of a lookup in a malformed file */
	LIMIT_DEBUGDATA_BYTES = 256 << 20,
	LIMIT_SOURCE_BYTES = 64 << 20,
};

/* Of archives. */
enum { LIMIT_ARCHIVED_RECORDINGS = 200, LIMIT_APPENDED_BYTES = 1 << 30 };
#define LIMIT_ZIP_MEMBER_BYTES (UINT64_C(4) << 30)

/* Of tables. */
enum { LIMIT_KEYS = 31, LIMIT_COLUMNS = 256 };
