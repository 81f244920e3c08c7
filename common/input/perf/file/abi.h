/* The numbers of Linux's perf_event interface, which some systems have no header of, and of
 * perf.data. */
#pragma once

#include <stdint.h>

#include "base/cursor.h"

enum { PERF_ATTR_SIZE_VER0 = 64 };

enum {
	PERF_TYPE_HARDWARE,
	PERF_TYPE_SOFTWARE,
	PERF_TYPE_TRACEPOINT,
	PERF_TYPE_HW_CACHE,
	PERF_TYPE_RAW,
};

enum { PERF_COUNT_SW_CPU_CLOCK = 0, PERF_COUNT_SW_TASK_CLOCK = 1, PERF_COUNT_SW_DUMMY = 9 };

/* Bits of an attr's `sample_type`. */
enum {
	PERF_SAMPLE_IP = 1 << 0,
	PERF_SAMPLE_TID = 1 << 1,
	PERF_SAMPLE_TIME = 1 << 2,
	PERF_SAMPLE_ADDR = 1 << 3,
	PERF_SAMPLE_READ = 1 << 4,
	PERF_SAMPLE_CALLCHAIN = 1 << 5,
	PERF_SAMPLE_ID = 1 << 6,
	PERF_SAMPLE_CPU = 1 << 7,
	PERF_SAMPLE_PERIOD = 1 << 8,
	PERF_SAMPLE_STREAM_ID = 1 << 9,
	PERF_SAMPLE_RAW = 1 << 10,
	PERF_SAMPLE_BRANCH_STACK = 1 << 11,
	PERF_SAMPLE_REGS_USER = 1 << 12,
	PERF_SAMPLE_STACK_USER = 1 << 13,
	PERF_SAMPLE_IDENTIFIER = 1 << 16,
};

enum { PERF_SAMPLE_BRANCH_CALL_STACK = 1 << 11, PERF_SAMPLE_REGS_ABI_64 = 2 };

/* Bits of an attr's `read_format`. */
enum {
	PERF_FORMAT_TOTAL_TIME_ENABLED = 1 << 0,
	PERF_FORMAT_TOTAL_TIME_RUNNING = 1 << 1,
	PERF_FORMAT_ID = 1 << 2,
	PERF_FORMAT_GROUP = 1 << 3,
};

enum {
	PERF_RECORD_MMAP = 1,
	PERF_RECORD_LOST = 2,
	PERF_RECORD_COMM = 3,
	PERF_RECORD_EXIT = 4,
	PERF_RECORD_THROTTLE = 5,
	PERF_RECORD_UNTHROTTLE = 6,
	PERF_RECORD_FORK = 7,
	PERF_RECORD_READ = 8,
	PERF_RECORD_SAMPLE = 9,
	PERF_RECORD_MMAP2 = 10,
	PERF_RECORD_LOST_SAMPLES = 13,
	PERF_RECORD_SWITCH = 14,
	PERF_RECORD_SWITCH_CPU_WIDE = 15,
};

/* The low bits of a record's `misc`. */
enum {
	PERF_RECORD_MISC_CPUMODE_UNKNOWN = 0,
	PERF_RECORD_MISC_KERNEL = 1,
	PERF_RECORD_MISC_USER = 2,
	PERF_RECORD_MISC_GUEST_KERNEL = 4,
	PERF_RECORD_MISC_GUEST_USER = 5,
	PERF_RECORD_MISC_CPUMODE_MASK = 7,
};

/* Marks in a call chain. */
#define PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define PERF_CONTEXT_USER ((uint64_t)-512)
#define PERF_CONTEXT_MAX ((uint64_t)-4095)

/* A bit of a map's `protection`. */
enum { PROTECTION_EXECUTE = 4 };

enum record_type {
	RECORD_KSYMBOL = 17,
	RECORD_DEFERRED_CHAIN = 22,

	RECORD_FIRST_OF_PERF = 64, /* written by the recorder, and so without a sample id */
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_END_OF_ROUND = 68,
	RECORD_AUX_TRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_END_OF_START_UP = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_OF_PERF = 86,

	RECORD_FIRST_OF_SIMPLEPERF = 32769,
	RECORD_KALLSYMS = 32769,
	RECORD_SPLIT = 32772,
	RECORD_SPLIT_END = 32773,
	RECORD_EVENT_IDS = 32774,
	RECORD_TRACING_DATA_OF_SIMPLEPERF = 32777,
	RECORD_LAST_OF_SIMPLEPERF = 32778,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST_NAME = 3,
	FEATURE_KERNEL_RELEASE = 4,
	FEATURE_PERF_VERSION = 5,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSION = 27,
	FEATURE_FIRST_OF_SIMPLEPERF = 128,
	FEATURE_OLD_FILES = 128,
	FEATURE_META = 129,
	FEATURE_FILES = 132,
	FEATURE_INITIAL_MAPS = 134,
	FEATURE_COUNT = 256,
};

/* Bits of a record's `misc`, whose meaning depends on its type. */
enum {
	MISC_COMM_EXEC = 0x2000,
	MISC_FORK_WITHOUT_MAPS = 0x2000,
	MISC_MMAP_DATA = 0x2000,
	MISC_MMAP_BUILD_ID = 0x4000,
	MISC_SWITCH_OUT = 0x2000,
	MISC_SWITCH_PREEMPTED = 0x4000,
	MISC_BUILD_ID_SIZE = 0x8000,
	MISC_LOST_BY_FILTER = 0x8000,
};

/* The clockid of an attr. */
enum { LINUX_REALTIME = 0, LINUX_MONOTONIC = 1, LINUX_MONOTONIC_RAW = 4, LINUX_BOOTTIME = 7 };

/* Bit numbers in the flags of a perf_event_attr. */
enum attr_flag {
	ATTR_DISABLED = 0,
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_EXCLUDE_HYPERVISOR = 6,
	ATTR_MMAP = 8,
	ATTR_COMM = 9,
	ATTR_FREQUENCY = 10,
	ATTR_ENABLE_ON_EXEC = 12,
	ATTR_TASK = 13,
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_KERNEL_CALLCHAIN = 21,
	ATTR_EXCLUDE_USER_CALLCHAIN = 22,
	ATTR_MMAP2 = 23,
	ATTR_COMM_EXEC = 24,
	ATTR_USE_CLOCKID = 25,
	ATTR_CONTEXT_SWITCH = 26,
	ATTR_DEFER_CALLCHAIN = 38,
};

enum {
	READ_FORMAT_LOST = 1 << 4,
	BRANCH_HARDWARE_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	BRANCH_ENTRY_SIZE = 24,
	PROT_JIT_SYMBOLS = 0x4000, /* simpleperf's mark on a map of ART's JIT code */
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
/* perf gives the waits that it adds up in BPF times from this one up, to sort them last. */
#define FIRST_MADE_UP_TIME UINT64_C(0xffffffff00000000)

enum { RECORD_HEADER_SIZE = 8 };

struct record {
	uint32_t type;
	uint16_t misc;
	uint64_t offset;  /* in the file; that of the compressed record for one inside it */
	struct text body; /* after the header */
};

static inline unsigned record_cpu_mode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* A run of u64 whose bounds have been checked, at any alignment. */
struct words {
	const char *at;
	size_t count;
};

static inline struct words cursor_words(struct cursor *cursor, uint64_t count)
{
	struct text bytes = cursor_items(cursor, count, sizeof(uint64_t));
	return (struct words){ bytes.at, bytes.size / sizeof(uint64_t) };
}

static inline struct words record_words(const struct record *record)
{
	return (struct words){ record->body.at, record->body.size / sizeof(uint64_t) };
}

static inline uint64_t word_at(struct words words, size_t index)
{
	uint64_t word;
	memcpy(&word, words.at + index * sizeof(word), sizeof(word));
	return le64toh(word);
}

static inline struct words words_between(struct words words, size_t begin, size_t end)
{
	return (struct words){ offset_by(words.at, begin * sizeof(uint64_t)), end - begin };
}

/* A name in a field that is padded with NULs, or filled to its end. */
static inline struct text padded_name(struct text field)
{
	return text_take_until(&field, '\0');
}

static inline struct text cursor_rest(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_left(cursor));
}
