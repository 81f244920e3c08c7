#include "output/listing/source_rows.h"

#include <limits.h>

enum { USUAL_CONTEXT = 3, USUAL_BRIDGE = 12 };

struct line_hits {
	uint64_t file_rank; /* higher comes first */
	struct text path;
	unsigned line;
	struct tally tally;
};

struct source_listing {
	struct listing_rows *rows;
	struct source_files *files;
	ARRAY(struct line_hits) lines;
	struct text own_path;
	uint64_t context, bridge; /* gaps of up to `bridge` lines are filled */
	struct buffer text;
};

/* `depth` counts from the innermost frame; past the last it means the last. */
static bool line_in_binary(const struct hot_function *function, uint64_t address, size_t depth,
			   struct line_hits *place)
{
	const struct source_frame *frames;
	size_t count = function->binary && address
			       ? binary_source_frames(function->binary, address, &frames)
			       : 0;
	const struct source_frame *frame = count ? &frames[MIN(depth, count - 1)] : NULL;
	if (!frame || !frame->path || !frame->line)
		return false;
	*place = (struct line_hits){ .path = text_of(frame->path), .line = frame->line };
	return true;
}

/* From a `source` field: "driver.cc:24". */
static bool line_in_stream(struct text source, struct line_hits *place)
{
	const char *colon = memrchr(source.at, ':', source.size);
	uint64_t line;
	if (!colon || !parse_decimal(text_between(colon + 1, text_end(source)), &line) || !line ||
	    line > UINT_MAX)
		return false;
	*place = (struct line_hits){ .path = text_between(source.at, colon),
				     .line = (unsigned)line };
	return true;
}

/* Returns the hits that have no line. */
static struct tally collect_lines(struct source_listing *builder, const struct function_hits *group)
{
	struct tally lineless = { 0 };
	for (const struct hit *hit = group->hits; hit < group->hits + group->count; hit++) {
		struct line_hits place;
		if (line_in_binary(group->function, hit->address, 0, &place) ||
		    line_in_stream(hit->source, &place)) {

			place.tally = hit->tally;
			ARRAY_PUSH(builder->lines, place);
		} else {
			tally_add(&lineless, hit->tally);
		}
	}
	return lineless;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line_hits *a = left, *b = right;
	if (a->file_rank != b->file_rank)
		return COMPARE(b->file_rank, a->file_rank);
	int order = text_compare(a->path, b->path);
	return order ? order : COMPARE(a->line, b->line);
}

/* The function's own file first, then the others by weight. */
static void sort_lines(struct source_listing *builder)
{
	ARRAY_SORT(builder->lines, compare_lines);
	struct line_hits *lines = builder->lines.items;
	for (size_t first = 0, end = 0; first < builder->lines.count;) {
		struct text path = lines[first].path;
		uint64_t weight = 0;
		for (; end < builder->lines.count && text_equal(lines[end].path, path); end++)
			weight += lines[end].tally.weight;
		for (; first < end; first++)
			lines[first].file_rank =
				text_equal(path, builder->own_path) ? UINT64_MAX : weight;
	}
	ARRAY_SORT(builder->lines, compare_lines);
}

static void add_line(struct source_listing *builder, const struct source_file *file,
		     struct text path, uint64_t line, struct tally tally)
{
	struct listing_row row = blank_row(ROW_CODE);
	row.line = (unsigned)line;
	row.tally = tally;
	if (line <= file->lines.count)
		row.text = file->lines.items[line - 1];
	else if (file->is_found)
		row.text = TEXT("(past the end of the file, which must have changed)");
	buffer_printf(&builder->text, "%.*s:%u", TEXT_ARG(text_base_name(path)), row.line);
	row.source = rows_keep(builder->rows, &builder->text);
	ARRAY_PUSH(builder->rows->rows, row);
}

/* The lines from `first` to `last` that the file has. */
static void add_cold_lines(struct source_listing *builder, const struct source_file *file,
			   struct text path, uint64_t first, uint64_t last)
{
	for (uint64_t line = first; line <= MIN(last, file->lines.count); line++)
		add_line(builder, file, path, line, (struct tally){ 0 });
}

/* The cold lines between two shown ones; `previous` is 0 before the first. */
static void add_between(struct source_listing *builder, const struct source_file *file,
			struct text path, uint64_t previous, uint64_t next)
{
	uint64_t context = builder->context, between = next - previous - 1;
	if (!previous) {
		add_cold_lines(builder, file, path, next - MIN(context, between), next - 1);
	} else if (between <= 2 * context + builder->bridge) {
		add_cold_lines(builder, file, path, previous + 1, next - 1);
	} else if (file->is_found) {
		add_cold_lines(builder, file, path, previous + 1, previous + context);
		struct listing_row gap = blank_row(ROW_GAP);
		gap.skipped = between - 2 * context;
		ARRAY_PUSH(builder->rows->rows, gap);
		add_cold_lines(builder, file, path, next - context, next - 1);
	}
}

/* Returns the first of the lines that is in another file. */
static const struct line_hits *add_file(struct source_listing *builder,
					const struct line_hits *place, const struct line_hits *end)
{
	struct text path = place->path;
	const struct source_file *file = source_files_find(builder->files, path);
	struct listing_row heading = blank_row(ROW_FILE);
	buffer_printf(&builder->text, "%.*s%s", TEXT_ARG(path),
		      file->is_found ? "" : " (not found; pass --source-dir)");
	heading.text = rows_keep(builder->rows, &builder->text);
	ARRAY_PUSH(builder->rows->rows, heading);

	uint64_t previous = 0;
	while (place < end && text_equal(place->path, path)) {
		unsigned line = place->line;
		struct tally tally = { 0 };
		for (; place < end && place->line == line && text_equal(place->path, path); place++)
			tally_add(&tally, place->tally);
		add_between(builder, file, path, previous, line);
		add_line(builder, file, path, line, tally);
		previous = line;
	}
	add_cold_lines(builder, file, path, previous + 1, previous + builder->context);
	return place;
}

static struct text why_no_line(const struct hot_function *function)
{
	if (function->kind == FUNCTION_SHADER)
		return TEXT("shaders have no source lines; leave out --source");
	if (function->kind == FUNCTION_SAMPLED)
		return TEXT("rocprofv3 gave these samples no line; compile the kernel with -g");
	if (function->problem.size)
		return function->problem;
	if (!binary_has_dwarf(function->binary))
		return TEXT("the file has no debug information; pass --symdir with a -g build");
	return TEXT("the debug information gives these addresses no line");
}

void rows_add_source_lines(struct listing_rows *rows, struct source_files *files,
			   const struct function_hits *group, uint64_t context)
{
	bool is_usual = context == UINT64_MAX;
	struct source_listing builder = {
		.rows = rows,
		.files = files,
		.context = is_usual ? USUAL_CONTEXT : MIN(context, UINT_MAX),
		.bridge = is_usual ? USUAL_BRIDGE : 0,
	};
	struct line_hits entry;
	if (line_in_binary(group->function, group->function->start, SIZE_MAX, &entry)) {
		builder.own_path = entry.path;
		if (is_usual && source_files_find(files, entry.path)->is_found)
			ARRAY_PUSH(builder.lines, entry);
	}
	struct listing_row lineless = blank_row(ROW_NO_CODE);
	lineless.tally = collect_lines(&builder, group);
	sort_lines(&builder);
	const struct line_hits *lines = builder.lines.items;
	for (size_t i = 0; i < builder.lines.count;)
		i = (size_t)(add_file(&builder, lines + i, lines + builder.lines.count) - lines);
	if (lineless.tally.samples || lineless.tally.weight) {
		lineless.text = why_no_line(group->function);
		ARRAY_PUSH(rows->rows, lineless);
	}
	free(builder.lines.items);
	buffer_release(&builder.text);
}
