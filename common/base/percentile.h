/* The one definition of a percentile: by nearest rank. The median is the 50th. */
#pragma once

#include <stdint.h>

/* The rank, from 1, of the least value that `percent` of `count` values do not exceed. */
static inline uint64_t percentile_rank(uint64_t count, unsigned percent)
{
	uint64_t rank = count / 100 * percent + (count % 100 * percent + 99) / 100;
	return rank ? rank : 1;
}

/* Of values in rising order; 0 when there are none. */
static inline uint64_t percentile_of(const uint64_t *rising, uint64_t count, unsigned percent)
{
	return count ? rising[percentile_rank(count, percent) - 1] : 0;
}
