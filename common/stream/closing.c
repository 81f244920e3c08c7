#include "stream/closing.h"

#include "base/number.h"
#include "stream/record.h"

void build_closing_record(struct buffer *record, uint64_t samples, uint64_t lost)
{
	char digits[NUMBER_MAX_SIZE];
	record_start(record, "lost_situation");
	record_add_number(record, "sample_count", samples);
	if (lost >= 10)
		record_add_number(record, "lost_count_digits",
				  (uint64_t)(put_decimal(digits, lost) - digits));
	record_add_number(record, "lost_count", lost);
}

bool closing_record_is_whole(struct text record)
{
	struct text lost, stated;
	uint64_t digits = 1;
	if (record_find(record, "lost_count_digits", &stated) && !parse_decimal(stated, &digits))
		return false;
	return record_find(record, "lost_count", &lost) && lost.size >= digits;
}
