#include "edit/merged_records.h"
#include "edit/merger.h"
#include "stream/filter.h"

static bool keeps_addresses;

static const struct option_spec options[] = {
	{ 0, "addresses", NULL, "keep addresses, for sp-annotate and sp-symbolize",
	  .flag = &keeps_addresses },
	{ 0 },
};

static const struct command command = {
	.name = "sp-merge",
	.operands = "[FILE]...",
	.summary = "Drop times and ids, and sum equal samples into one small stream.",
	.example = "sp-decode run*.data | sp-classify layers.rules | sp-merge -c -o baseline.sp",
	.tables = { options, stream_encoding_options, stream_io_options },
};

int main(int argc, char **argv)
{
	struct filter *filter = filter_open_report(options_parse(&command, argc, argv));
	struct stream_reader *reader = filter->reader;
	struct merger *merger = merger_create(filter->dictionary, keeps_addresses);
	struct merged_records records = { .keeps_addresses = keeps_addresses };
	for (struct stream_item item; stream_read(reader, &item);) {
		if (!filter->writer)
			filter->writer =
				stream_writer_create(filter->output, merger_dictionary(merger),
						     chosen_encoding(reader->encoding));
		if (item.kind == ITEM_SAMPLE)
			merger_add(merger, &item.sample);
		else
			merged_records_add(&records, reader, &item);
	}
	merged_records_write_start(&records, filter->writer);
	merger_write(merger, filter->writer);
	merged_records_write_end(&records, &reader->totals, filter->writer);
	filter_close(filter);
	merged_records_release(&records);
	merger_destroy(merger);
	return 0;
}
