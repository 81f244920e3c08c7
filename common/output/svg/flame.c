/* A flame graph's SVG: a plain outline and, where that is not all, packed detail for the script. */
#include "base/limits.h"
#include "output/svg/flame_boxes.h"
#include "output/svg/page.h"
#include "output/svg/plot.h"
#include "stream/chain/driver.h"

/* The boxes that a flame graph's SVG holds as plain elements and JSON, for use without a script. */

enum { ROW_HEIGHT = 18, GRAPH_WIDTH = PAGE_WIDTH - 2 * PAGE_MARGIN, TITLE_COLUMNS = 120 };

/* What gives a box its width. */
static uint64_t shown_weight(const struct flame_boxes *boxes, const struct flame_box *box)
{
	return boxes->stacks->hides_waits ? box_sums(boxes, box)->base
					  : box_sums(boxes, box)->weight;
}

struct placed_box {
	uint32_t index, parent;
	bool is_rest;
	uint64_t weight;
	uint64_t offset; /* the weight to its left */
};

/* By caller, and then from left to right. */
static int compare_siblings(const void *left, const void *right)
{
	const struct placed_box *a = left, *b = right;
	if (a->parent != b->parent || a->is_rest != b->is_rest)
		return a->parent != b->parent ? COMPARE(a->parent, b->parent)
					      : COMPARE(a->is_rest, b->is_rest);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

/* Heavier first, which keeps a caller before its callees. */
static int compare_weights(const void *left, const void *right)
{
	const struct placed_box *a = left, *b = right;
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->index, b->index);
}

static struct placed_box *place_boxes(const struct flame_boxes *boxes)
{
	size_t count = boxes->list.count;
	struct placed_box *placed = allocate(count, sizeof(*placed));
	uint64_t *next_offset = allocate(count, sizeof(*next_offset));
	for (uint32_t i = 0; i < count; i++) {
		const struct flame_box *box = &boxes->list.items[i];
		placed[i] = (struct placed_box){ i, box->parent, box->word == REST_WORD,
						 shown_weight(boxes, box), 0 };
	}
	qsort(placed + 1, count - 1, sizeof(*placed), compare_siblings);
	for (size_t i = 1; i < count; i++) {
		next_offset[placed[i].index] = placed[i].offset = next_offset[placed[i].parent];
		next_offset[placed[i].parent] += placed[i].weight;
	}
	qsort(placed, count, sizeof(*placed), compare_weights);
	free(next_offset);
	return placed;
}

static const double change_ratios[] = { 1.1, 1.5, 3 };
enum { UNCHANGED = COUNT_OF(change_ratios) };

/* The N of the class dN, which paints a change of share; change.js does the same. */
static unsigned change_level(double before, double after)
{
	unsigned steps = 0;
	while (steps < UNCHANGED && MAX(before, after) >= change_ratios[steps] * MIN(before, after))
		steps++;
	return after > before ? UNCHANGED + steps : UNCHANGED - steps;
}

/* The colours of a differential graph, in place of the legend. */
static void draw_change_key(struct page *page)
{
	static const char *const labels[] = { "÷3 or less", "÷1.5", "÷1.1",	 "about the same",
					      "×1.1",	    "×1.5", "×3 or more" };
	unsigned x = PAGE_MARGIN;
	for (unsigned level = 0; level < COUNT_OF(labels); level++) {
		buffer_printf(&page->body,
			      "<rect class=\"d%u\" x=\"%u\" y=\"%u\" width=\"13\" height=\"13\" "
			      "rx=\"2\"/><text class=\"quiet\" x=\"%u\" y=\"%u\">%s</text>\n",
			      level, x, page->top, x + 18, page->top + 11, labels[level]);
		x += 28 + 7 * (unsigned)strlen(labels[level]);
	}
	page->top += 26;
}

static void draw_box(const struct flame_boxes *boxes, struct page *page,
		     const struct placed_box *placed, struct text name)
{
	const struct flame_box *box = &boxes->list.items[placed->index];
	const struct node_sums *all = boxes->stacks->sums.items;
	bool compares = boxes->stacks->is_differential;
	double whole = (double)shown_weight(boxes, boxes->list.items);
	double share = (double)placed->weight / whole, width = share * GRAPH_WIDTH;
	double base_share = (double)box_sums(boxes, box)->base / (double)MAX(all->base, 1);
	double x = PAGE_MARGIN + (double)placed->offset / whole * GRAPH_WIDTH;
	unsigned y = page->top + box->row * (unsigned)ROW_HEIGHT;
	buffer_printf(&page->body, "<g class=\"%c%u\"><title>", compares ? 'd' : 's',
		      compares ? change_level(base_share, share)
			       : box_style(boxes, page->legend, box));
	page_put_text(page, name, TITLE_COLUMNS);
	buffer_add(&page->body, TEXT(": "));
	legend_add_weight(page->legend, &page->body, placed->weight);
	buffer_printf(&page->body, ", %.2f %%", 100 * share);
	if (compares)
		buffer_printf(&page->body, "; base %.2f %%", 100 * base_share);
	buffer_printf(&page->body,
		      "</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"/>", x, y,
		      width - MIN(1, width / 4), ROW_HEIGHT - 1);
	page_put_label(page, name, x, y + 12, width);
	buffer_add(&page->body, TEXT("</g>\n"));
}

/* As flame_picture.js reads it. */
static void write_box(const struct flame_boxes *boxes, struct page *page,
		      const struct flame_box *box, uint32_t parent, uint32_t name)
{
	const struct node_sums *sums = box_sums(boxes, box);
	const uint64_t fields[] = { parent,
				    name,
				    box_style(boxes, page->legend, box),
				    sums->weight,
				    sums->samples,
				    legend_member(page->legend, box_class(boxes, box)),
				    meaning_of(boxes->stacks, box->word)->kind,
				    sums->base };
	json_open(&page->json, NULL, '[');
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		json_number(&page->json, NULL, fields[i]);
	json_close(&page->json, ']');
}

/* Draws those that can be seen from page->top down, and returns where they end. */
static unsigned draw_flame_outline(const struct flame_boxes *boxes, struct page *page)
{
	const struct flame_stacks *stacks = boxes->stacks;
	struct placed_box *placed = place_boxes(boxes);
	uint32_t *position = allocate(boxes->list.count, sizeof(*position));
	struct string_table numbered = { 0 };
	struct buffer names = { 0 }, drawn = { 0 };
	struct json_writer name_list = { &names };
	unsigned rows = 0;
	buffer_add(&page->body, TEXT("<g id=\"boxes\">\n"));
	json_open(&page->json, "boxes", '[');
	json_open(&name_list, NULL, '[');
	for (uint32_t i = 0; i < boxes->list.count; i++) {
		const struct flame_box *box = &boxes->list.items[placed[i].index];
		struct text full =
			string_table_text(&stacks->names, meaning_of(stacks, box->word)->name);
		position[placed[i].index] = i;
		drawn.size = 0;
		add_drawn_name(&drawn, stacks, box->word);
		size_t known = numbered.strings.count;
		uint32_t name = string_table_intern(&numbered, full);
		if (name == known)
			write_name_pair(&name_list, full, buffer_text(&drawn));
		write_box(boxes, page, box, position[box->parent], name);
		if ((uint128)placed[i].weight * GRAPH_WIDTH >= placed[0].weight) {
			draw_box(boxes, page, &placed[i], buffer_text(&drawn));
			rows = MAX(rows, box->row + 1U);
		}
	}
	buffer_add(&page->body, TEXT("</g>\n"));
	json_close(&page->json, ']');
	json_close(&name_list, ']');
	json_bool(&page->json, "isComplete", !boxes->rests.count);
	json_gap(&page->json, "\n");
	json_raw(&page->json, "names", buffer_text(&names));
	free(placed);
	free(position);
	string_table_release(&numbered);
	buffer_release(&names);
	buffer_release(&drawn);
	return page->top + rows * ROW_HEIGHT;
}

static const unsigned char script[] = {
#include "output/svg/script/flame_picture.bundle.inc"
};

static const struct flame_budget outline_budget = { 3000, 256 << 10 };
static const struct flame_budget detail_budget = { LIMIT_FLAME_BOXES, 32 << 20 };

struct flame {
	struct stage stage;
	struct plot_options options;
	struct legend legend, base_legend;
	struct flame_stacks stacks;
};

/* Sums the base into the graph's stacks. */
struct base_side {
	struct stage stage;
	struct flame *flame;
};

static void start_base(struct stage *stage)
{
	((struct base_side *)stage)->flame->base_legend.view = stage->view;
}

static void take_base_sample(struct stage *stage, const struct sample *sample)
{
	struct flame *flame = ((struct base_side *)stage)->flame;
	flame_stacks_add(&flame->stacks, &flame->base_legend, sample,
			 legend_add_sample(&flame->base_legend, sample));
}

static void read_base(struct flame *flame)
{
	static const struct stage_type type = { .size = sizeof(struct base_side),
						.writes_report = true,
						.start = start_base,
						.sample = take_base_sample };
	struct base_side *base = (struct base_side *)stage_create(&type);
	base->flame = flame;
	base->stage.settings.allow_truncated = flame->options.allow_truncated;
	flame->stacks.is_differential = true;
	drive_stages(&base->stage, (struct arguments){ &flame->options.base, 1, 0 }, NULL);
	if (!flame->base_legend.total)
		fail("nothing to compare with: %s has no weight", flame->options.base);
	flame_stacks_make_base(&flame->stacks);
}

static void start(struct stage *stage)
{
	struct flame *flame = (struct flame *)stage;
	flame->legend = (struct legend){ .view = stage->view, .by = flame->options.by };
	flame->stacks.hides_waits = !flame->options.base;
	if (flame->options.base)
		read_base(flame);
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct flame *flame = (struct flame *)stage;
	flame_stacks_add(&flame->stacks, &flame->legend, sample,
			 legend_add_sample(&flame->legend, sample));
}

/* Each box's own sums, without those of its callees. */
static void pack_sums(const struct flame_boxes *boxes, struct packed *packed)
{
	struct node_sums *own = allocate(boxes->list.count, sizeof(*own));
	for (size_t i = 0; i < boxes->list.count; i++) {
		const struct flame_box *box = &boxes->list.items[i];
		own[i] = *box_sums(boxes, box);
		if (i) {
			own[box->parent].weight -= own[i].weight;
			own[box->parent].samples -= own[i].samples;
			own[box->parent].base -= own[i].base;
		}
	}
	struct packed_column *weights = packed_column(packed, "weights");
	struct packed_column *samples = packed_column(packed, "samples");
	struct packed_column *bases = packed_column(packed, "bases");
	for (size_t i = 0; i < boxes->list.count; i++) {
		column_add(weights, own[i].weight);
		column_add(samples, own[i].samples);
		column_add(bases, own[i].base);
	}
	free(own);
}

/* As many boxes as fit. */
static void add_detail(const struct flame *flame, struct page *page)
{
	size_t start = page->data.size, size;
	struct flame_budget budget = detail_budget;
	do {
		struct flame_boxes boxes = flame_boxes_choose(&flame->stacks, budget);
		struct packed packed = { 0 };
		flame_boxes_pack(&boxes, &flame->legend, &packed);
		pack_sums(&boxes, &packed);
		page->data.size = start;
		packed_write(&packed, &page->json, "detail");
		size = page->data.size - start;
		page->text.size = 0;
		add_folding_note(&page->text, &boxes);
		budget = flame_budget_share(&boxes, budget,
					    0.85 * LIMIT_FLAME_DETAIL_BYTES / (double)size);
		flame_boxes_release(&boxes);
	} while (size > LIMIT_FLAME_DETAIL_BYTES);
	page_put_note(page);
}

static void start_differential_page(struct flame *flame, struct page *page)
{
	const struct legend *base = &flame->base_legend;
	if (strcmp(base->event, flame->legend.event) != 0)
		fail("the base counts %s and the input %s, which cannot be compared", base->event,
		     flame->legend.event);
	legend_forget_classes(&flame->legend);
	page_start(page, &flame->legend,
		   flame->options.title ? flame->options.title : "Differential flame graph", NULL);
	buffer_add(&page->subtitle, TEXT(" The base has "));
	legend_add_weight(base, &page->subtitle, base->total);
	buffer_add(&page->subtitle,
		   TEXT(". Red boxes have a greater share than there, blue a smaller."));
	draw_change_key(page);
}

static void finish(struct stage *stage)
{
	struct flame *flame = (struct flame *)stage;
	legend_finish(&flame->legend);
	free(flame_stacks_finish(&flame->stacks));

	struct page page;
	if (flame->options.base)
		start_differential_page(flame, &page);
	else
		page_start(&page, &flame->legend, flame->options.title, "Flame graph");
	if (flame->stacks.hides_waits)
		buffer_add(&page.text,
			   TEXT("These threads are idle most of the time, so the graph opens "
				"with only their time on the CPU."));
	page_put_note(&page);
	json_number(&page.json, "baseTotal", flame->base_legend.total);
	json_bool(&page.json, "hidesWaits", flame->stacks.hides_waits);
	struct flame_boxes outline = flame_boxes_choose(&flame->stacks, outline_budget);
	if (outline.rests.count)
		add_detail(flame, &page);
	unsigned bottom = draw_flame_outline(&outline, &page);
	page_finish(&page, stage->output, bottom, EMBEDDED_TEXT(script));

	flame_boxes_release(&outline);
	legend_release(&flame->legend);
	legend_release(&flame->base_legend);
	flame_stacks_release(&flame->stacks);
}

struct stage *flame_plot_create(struct plot_options options)
{
	static const struct stage_type type = { .size = sizeof(struct flame),
						.start = start,
						.sample = take_sample,
						.finish = finish };
	struct flame *flame = (struct flame *)stage_create(&type);
	flame->options = options;
	return &flame->stage;
}
