#include "symbols/symbolizer/dwarf_gaps.h"

#include "stream/fields.h"
#include "symbols/demangle.h"

#define WARNING_PERCENT 5.0

uint32_t dwarf_gap_of(struct dwarf_gaps *gaps, const struct dictionary *dictionary,
		      const struct frame *frame, struct location location)
{
	struct text path = location.file->record.path;
	bool is_named =
		location.symbol || !is_placeholder_name(name_text(dictionary, frame->symbol));
	if (!is_named || binary_has_dwarf(location.file->binary) || text_starts_with(path, "[") ||
	    frame_is_kernel(dictionary, frame) || frame_is_inlined(dictionary, frame) ||
	    fields_find(dictionary, frame->fields, KEY_SOURCE))
		return 0;
	return 1 + string_table_intern(&gaps->paths, path);
}

void dwarf_gaps_add(struct dwarf_gaps *gaps, uint32_t gap, uint64_t samples)
{
	gaps->total = checked_add(gaps->total, samples);
	ARRAY_EXTEND(gaps->samples, (size_t)gap + 1);
	gaps->samples.items[gap] += samples;
}

void dwarf_gaps_warn(const struct dwarf_gaps *gaps)
{
	for (uint32_t gap = 1; gap < gaps->samples.count; gap++) {
		double percent =
			100 * (double)gaps->samples.items[gap] / (double)MAX(gaps->total, 1);
		if (percent >= WARNING_PERCENT)
			warning("%s: no DWARF was found, so no inlined frames or lines for the "
				"leaf of %.1f%% of the samples; pass --symdir with a build made "
				"with -g",
				string_table_text(&gaps->paths, gap - 1).at, percent);
	}
}

void dwarf_gaps_release(struct dwarf_gaps *gaps)
{
	string_table_release(&gaps->paths);
	free(gaps->samples.items);
}
