/* Linux's perf_event_attr, as far as version 3, for the events that are opened and those written.
 */
#pragma once

#include "input/perf/file/abi.h"

struct perf_attr {
	uint32_t type, size;
	uint64_t config, period, sample_type, read_format, flags;
	uint64_t unused[4];
	uint64_t user_registers;
	uint32_t user_stack_size;
	int32_t clock;
};

enum { PERF_COUNT_SW_PAGE_FAULTS = 2 };
enum { FAULTS_PER_SAMPLE = 256 };

#define ATTR_BIT(flag) (UINT64_C(1) << (flag))

/* What all have in common. */
static inline struct perf_attr software_attr(uint64_t config, uint64_t period, bool samples_kernel)
{
	return (struct perf_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_attr),
		.config = config,
		.period = period,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU,
		.flags = ATTR_BIT(ATTR_INHERIT) | ATTR_BIT(ATTR_SAMPLE_ID_ALL) |
			 ATTR_BIT(ATTR_USE_CLOCKID) |
			 (samples_kernel ? 0
					 : ATTR_BIT(ATTR_EXCLUDE_KERNEL) |
						   ATTR_BIT(ATTR_EXCLUDE_HYPERVISOR)),
		.clock = LINUX_MONOTONIC,
	};
}
