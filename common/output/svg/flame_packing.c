/*
 * A box is its parent and its look: name, style, class and kind. A look has few different callees,
 * so a box gives its place among those of its parent's look, which is a small number.
 */
#include "base/escape.h"
#include "output/svg/flame_boxes.h"

struct look {
	uint32_t word, class, state;
};

struct packer {
	const struct flame_boxes *boxes;
	const struct legend *legend;
	struct packed_column *names, *looks, *parents, *calls, *callees;
	uint32_t *name_ids; /* by name, plus one */
	uint32_t name_count;
	struct tuple_table look_ids;
	ARRAY(uint32_t) callee_counts; /* by look */
	struct tuple_table pairs;      /* of a caller's look and a callee's */
	ARRAY(uint32_t) places;	       /* by pair */
	struct buffer brief;
};

/* A line: in full and then, if that differs, as it is drawn. */
static uint32_t pack_name(struct packer *packer, uint32_t word)
{
	const struct flame_stacks *stacks = packer->boxes->stacks;
	uint32_t name = meaning_of(stacks, word)->name;
	if (!packer->name_ids[name]) {
		struct buffer *out = &packer->names->bytes;
		struct text full = string_table_text(&stacks->names, name);
		if (packer->name_count)
			buffer_add_byte(out, '\n');
		escape_printable(out, full);
		packer->brief.size = 0;
		add_drawn_name(&packer->brief, stacks, word);
		if (!text_equal(full, buffer_text(&packer->brief))) {
			buffer_add_byte(out, '\t');
			buffer_add(out, buffer_text(&packer->brief));
		}
		packer->name_ids[name] = ++packer->name_count;
	}
	return packer->name_ids[name] - 1;
}

static uint32_t pack_look(struct packer *packer, const struct flame_box *box)
{
	struct look look = { box->word, box_class(packer->boxes, box), box->state };
	uint32_t id = tuple_table_intern(&packer->look_ids, &look, sizeof(look));
	if (id == packer->callee_counts.count) {
		ARRAY_PUSH(packer->callee_counts, 0);
		column_add(packer->looks, pack_name(packer, box->word));
		column_add(packer->looks, box_style(packer->boxes, packer->legend, box));
		column_add(packer->looks, legend_member(packer->legend, look.class));
		column_add(packer->looks, meaning_of(packer->boxes->stacks, box->word)->kind);
	}
	return id;
}

static void pack_call(struct packer *packer, uint32_t caller, uint32_t callee)
{
	uint32_t key[] = { caller, callee };
	uint32_t pair = tuple_table_intern(&packer->pairs, key, sizeof(key));
	if (pair == packer->places.count) {
		ARRAY_PUSH(packer->places, packer->callee_counts.items[caller]++);
		column_add(packer->callees, callee);
	}
	column_add(packer->calls, packer->places.items[pair]);
}

void flame_boxes_pack(const struct flame_boxes *boxes, const struct legend *legend,
		      struct packed *packed)
{
	struct packer packer = { .boxes = boxes, .legend = legend };
	packer.names = packed_column(packed, "names");
	packer.calls = packed_column(packed, "calls");
	packer.parents = packed_column(packed, "parents");
	packer.callees = packed_column(packed, "callees");
	packer.looks = packed_column(packed, "looks");
	packer.name_ids = allocate(boxes->stacks->names.strings.count, sizeof(uint32_t));
	uint32_t *look_of = allocate(boxes->list.count, sizeof(*look_of));
	look_of[0] = pack_look(&packer, &boxes->list.items[0]);
	for (size_t i = 1; i < boxes->list.count; i++) {
		const struct flame_box *box = &boxes->list.items[i];
		look_of[i] = pack_look(&packer, box);
		column_add(packer.parents, i - box->parent);
		pack_call(&packer, look_of[box->parent], look_of[i]);
	}
	free(look_of);
	free(packer.name_ids);
	tuple_table_release(&packer.look_ids);
	free(packer.callee_counts.items);
	tuple_table_release(&packer.pairs);
	free(packer.places.items);
	buffer_release(&packer.brief);
}
