/* A flame graph's SVG: a plain outline and, where that is not all, packed detail for the script. */
#include "base/limits.h"
#include "output/svg/flame_outline.h"
#include "output/svg/plot.h"
#include "stream/chain/driver.h"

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
