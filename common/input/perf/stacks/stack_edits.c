#include "input/perf/stacks/stack_edits.h"

struct stack {
	const struct namer *namer;
	const place *places;
	size_t depth;
};

static struct special_place place_at(const struct stack *stack, size_t index)
{
	place value = index < stack->depth ? stack->places[index] : 0;
	return value & SPECIAL_PLACE ? stack->namer->specials.items[value & ~SPECIAL_PLACE]
				     : (struct special_place){ .frame = value };
}

static enum frame_role role_at(const struct stack *stack, size_t index)
{
	return place_at(stack, index).role;
}

static size_t end_of_art_run(const struct stack *stack, size_t at)
{
	while (role_at(stack, at) == ROLE_ART || role_at(stack, at) == ROLE_JNI_TRAMPOLINE)
		at++;
	return at;
}

static void add_art_run(const struct stack *stack, size_t begin, size_t end, frame_list *frames)
{
	bool touches_java = role_is_java(role_at(stack, end)) ||
			    (begin && role_is_java(role_at(stack, begin - 1)));
	for (size_t i = begin; i < end; i++) {
		if (!touches_java || role_at(stack, i + 1) == ROLE_JNI_TRAMPOLINE)
			ARRAY_PUSH(*frames, place_at(stack, i).frame);
		else if (stack->namer->binaries.options->show_art_frames)
			ARRAY_PUSH(*frames, place_at(stack, i).art_frame);
	}
}

static bool is_jit_entry_of(const struct special_place *callee, const struct special_place *caller)
{
	return callee->role == ROLE_JIT && caller->role == ROLE_INTERPRETED &&
	       callee->method.file && callee->method.file == caller->method.file &&
	       callee->method.address == caller->method.address;
}

void edit_stack(const struct namer *namer, const place *places, size_t depth, frame_list *frames)
{
	const struct stack stack = { namer, places, depth };
	struct special_place callee = { 0 };
	size_t depth_with_callee = 0;
	frames->count = 0;
	for (size_t i = 0; i < depth;) {
		size_t end = end_of_art_run(&stack, i);
		if (end > i) {
			add_art_run(&stack, i, end, frames);
			i = end;
			continue;
		}
		struct special_place here = place_at(&stack, i++);
		if (frames->count && here.is_marker)
			continue;
		if (frames->count && here.is_unmapped)
			return;
		if (frames->count == depth_with_callee && is_jit_entry_of(&callee, &here))
			frames->count--;
		ARRAY_PUSH(*frames, here.frame);
		if (frames->count > 1 && here.is_root)
			return;
		callee = here;
		depth_with_callee = frames->count;
	}
}
