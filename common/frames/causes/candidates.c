#include "frames/causes/candidates.h"

#include "frames/causes/runtimes.h"
#include "stream/short_name.h"

/* The low bits of what the memos hold; the candidate is above them. */
enum role {
	ROLE_CODE = 1, /* on a frame's path, only the program's own */
	ROLE_MARKER,
	ROLE_RUNTIME,
	ROLE_JOINT,
	ROLE_NONE,
	/* Only on a frame's path. An unnamed function stands for its whole file. */
	ROLE_LIBRARY,
	ROLE_LOCK_HOLDER, /* ART's marker of a wait, named after the method that holds the lock */
	ROLE_UNNAMED_CODE,
	ROLE_UNNAMED_LIBRARY,
	ROLE_BITS = 4
};

#define ROLE(name) (1U << ROLE_##name)

/* Part of a stack, as indexes from the leaf: `leaf` is in it and `root` is not. */
struct stack_part {
	const frame_id *frames;
	const uint32_t *known;
	size_t leaf, root;
	unsigned all_roles; /* of the whole stack, which saves searching for others */
};

static void check_titles(const struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->keys.count; i++) {
		const char *title = candidate_column_title(candidates, i);
		if (text_is_among(text_of(title), "name begin ms cause_ms typical_ms excess_ms "
						  "slices worst_ms worst_slice"))
			fail("--by: '%s' is the name of a column here; write label.%s for a label, "
			     "or give a pick another title",
			     title, title);
		for (size_t earlier = 0; earlier < i; earlier++)
			if (strcmp(title, candidate_column_title(candidates, earlier)) == 0)
				fail("--by: two keys are called '%s'; TITLE=PICK names a pick",
				     title);
	}
}

void candidates_init(struct candidates *candidates, struct stream_view *view, struct arguments by,
		     bool shortens)
{
	*candidates =
		(struct candidates){ .view = view, .shortens = shortens, .layers.view = view };
	for (size_t i = 0; i < by.count; i++)
		keys_parse(&candidates->keys, view, by.items[i], "--by", shortens);
	check_titles(candidates);
	ARRAY_EXTEND(candidates->values, candidates->keys.count);
}

void candidates_release(struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->keys.count; i++)
		key_destroy(candidates->keys.items[i]);
	free(candidates->keys.items);
	free(candidates->last_seen.items);
	free(candidates->found.items);
	free(candidates->values.items);
	tuple_table_release(&candidates->rows);
	string_table_release(&candidates->functions);
	memo_release(&candidates->by_frame);
	memo_release(&candidates->by_frame_of_path);
	code_layers_release(&candidates->layers);
	buffer_release(&candidates->name);
}

static uint32_t keep_function(struct candidates *candidates, struct text name)
{
	uint32_t candidate = string_table_intern(&candidates->functions, name);
	ARRAY_EXTEND(candidates->last_seen, (size_t)candidate + 1);
	return candidate;
}

/* As in "*libc.so[+1f0]" and "libc.so[fn+1f0]". */
static bool is_bare_address(struct text name)
{
	return text_is_among(name, "[unknown] unknown") || text_starts_with(name, "0x") ||
	       (text_ends_with(name, "]") && (text_find(name, "[+") || text_find(name, "[fn+")));
}

/* Markers that differ each time, and only repeat the kind or the marker around them. */
static bool is_redundant(struct text marker)
{
	return text_starts_with(marker, "Choreographer#doFrame - resynced") ||
	       text_starts_with(marker, "Lock contention on") ||
	       text_starts_with(marker, "monitor contention with") ||
	       text_starts_with(marker, "Contending for pthread mutex");
}

/* From "monitor contention with owner T (1) at void a.B.f(int)(B.java:2) waiters=0 ...". */
static struct text find_lock_holder(struct text marker)
{
	const char *at = text_find(marker, ") at ");
	if (!at || !text_starts_with(marker, "monitor contention with owner"))
		return TEXT("");
	struct text rest = text_between(at + strlen(") at "), text_end(marker));
	struct text method = text_take_until(&rest, '(');
	text_take_word(&method);
	return rest.size ? text_trim(method) : TEXT("");
}

static enum role find_role(struct candidates *candidates, frame_id id, bool is_on_path)
{
	const struct dictionary *dictionary = candidates->view->dictionary;
	const struct frame *frame = frame_of(dictionary, id);
	struct text file = name_text(dictionary, frame->file);
	struct text name = name_text(dictionary, frame->symbol);
	if (!frame->symbol || text_is(name, NOT_SAMPLED))
		return ROLE_NONE;
	if (text_is(file, BLAME_FILE))
		return ROLE_JOINT;
	if (text_is(file, MARKER_FILE) && is_on_path && find_lock_holder(name).size)
		return ROLE_LOCK_HOLDER;
	if (text_is(file, MARKER_FILE) && is_on_path && is_redundant(name))
		return ROLE_NONE;
	if (text_is(file, MARKER_FILE))
		return is_on_path ? ROLE_MARKER : ROLE_CODE;
	if (is_on_path && text_starts_with(name, "ERROR ")) /* where an unwinder gave up */
		return ROLE_NONE;
	bool is_bare = is_on_path && is_bare_address(name);
	if (frame_is_runtime(dictionary, frame))
		return is_bare ? ROLE_NONE : ROLE_RUNTIME;
	if (!is_on_path)
		return ROLE_CODE;
	if (is_bare && (!frame->file || is_bare_address(file)))
		return ROLE_NONE;
	if (frame_is_programs_own(&candidates->layers, id))
		return is_bare ? ROLE_UNNAMED_CODE : ROLE_CODE;
	return is_bare ? ROLE_UNNAMED_LIBRARY : ROLE_LIBRARY;
}

/* A marker that counts its frames would be new in each, and so all excess. */
static struct text steady_marker_name(struct text name)
{
	struct text rest = name, first = text_take_word(&rest);
	return text_is_among(first, PRESENT_FUNCTIONS) ? first : short_marker_name(name);
}

static uint32_t learn_frame(struct candidates *candidates, frame_id id, bool is_on_path)
{
	enum role role = find_role(candidates, id, is_on_path);
	const struct dictionary *dictionary = candidates->view->dictionary;
	struct text file = name_text(dictionary, frame_of(dictionary, id)->file);
	struct text name = name_text(dictionary, frame_of(dictionary, id)->symbol);
	struct buffer *built = &candidates->name;
	built->size = 0;
	if (role == ROLE_NONE)
		return role;
	if (role == ROLE_LOCK_HOLDER)
		name = find_lock_holder(name);
	else if (text_is(file, MARKER_FILE))
		name = steady_marker_name(name);
	else if (role >= ROLE_UNNAMED_CODE)
		buffer_printf(built, "[%.*s]", TEXT_ARG(text_base_name(file)));
	else if (candidates->shortens && role != ROLE_JOINT)
		add_short_name(built, name);
	return keep_function(candidates, built->size ? buffer_text(built) : name) << ROLE_BITS |
	       role;
}

static unsigned role_at(struct stack_part part, size_t i)
{
	return 1U << (part.known[part.frames[i]] & ((1U << ROLE_BITS) - 1));
}

static struct stack_part learn_stack(struct candidates *candidates, const struct sample *sample,
				     bool is_on_path)
{
	const struct dictionary *dictionary = candidates->view->dictionary;
	struct memo *memo = is_on_path ? &candidates->by_frame_of_path : &candidates->by_frame;
	uint32_t *known = memo_values(memo, dictionary, dictionary->frames.count);
	struct stack_part stack = { sample->frames, known, 0, sample->depth };
	for (size_t i = sample->depth; i--;) {
		if (!known[sample->frames[i]])
			known[sample->frames[i]] =
				learn_frame(candidates, sample->frames[i], is_on_path);
		stack.all_roles |= role_at(stack, i);
	}
	ARRAY_RESERVE(candidates->found, (size_t)sample->depth + 1);
	candidates->found.count = 0;
	candidates->serial++;
	return stack;
}

static uint32_t candidate_at(struct stack_part part, size_t i)
{
	return part.known[part.frames[i]] >> ROLE_BITS;
}

static unsigned roles_in(struct stack_part part)
{
	unsigned roles = 0;
	for (size_t i = part.leaf; i < part.root; i++)
		roles |= role_at(part, i);
	return roles;
}

/* These give part.root when there is none. */
static inline size_t find_innermost(struct stack_part part, unsigned roles)
{
	if (!(part.all_roles & roles))
		return part.root;
	while (part.leaf < part.root && !(role_at(part, part.leaf) & roles))
		part.leaf++;
	return part.leaf;
}

static inline size_t find_outermost(struct stack_part part, unsigned roles)
{
	for (size_t i = part.root; part.all_roles & roles && i > part.leaf; i--)
		if (role_at(part, i - 1) & roles)
			return i - 1;
	return part.root;
}

/* Joints part the threads' stacks. */
static struct stack_part outermost_thread(struct stack_part part)
{
	size_t joint = find_outermost(part, ROLE(JOINT));
	part.leaf = joint < part.root ? joint + 1 : part.leaf;
	return part;
}

static void add_found(struct candidates *candidates, uint32_t candidate)
{
	if (candidates->last_seen.items[candidate] == candidates->serial)
		return;
	candidates->last_seen.items[candidate] = candidates->serial;
	candidates->found.items[candidates->found.count++] = candidate;
}

static void add_roles(struct candidates *candidates, struct stack_part part, unsigned roles)
{
	for (size_t i = part.root; i > part.leaf; i--)
		if (role_at(part, i - 1) & roles)
			add_found(candidates, candidate_at(part, i - 1));
}

/* Time without frames has nothing in common between threads, so each gets its own candidate. */
static void add_nameless(struct candidates *candidates, const struct sample *sample,
			 bool is_on_path)
{
	const struct dictionary *dictionary = candidates->view->dictionary;
	name_id symbol = is_on_path ? 0 : frame_of(dictionary, sample->frames[0])->symbol;
	struct buffer *name = &candidates->name;
	name->size = 0;
	buffer_add(name, name_text(dictionary, symbol));
	buffer_add(name, (struct text){ "", 1 });
	buffer_add(name,
		   name_text(dictionary, context_of(dictionary, sample->context)->thread_name));
	add_found(candidates, keep_function(candidates, buffer_text(name)));
}

static void find_row(struct candidates *candidates, const struct sample *sample)
{
	for (size_t i = 0; i < candidates->keys.count; i++)
		candidates->values.items[i] = key_value(candidates->keys.items[i], sample);
	candidates->found.count = 0;
	ARRAY_PUSH(candidates->found,
		   tuple_table_intern(&candidates->rows, candidates->values.items,
				      candidates->keys.count * sizeof(value_id)));
}

/* A thread's runtime frames count only if it has no others. */
void find_slice_candidates(struct candidates *candidates, const struct sample *sample)
{
	candidates->site = candidates->library = NO_CANDIDATE;
	candidates->has_code = candidates->ends_unnamed = false;
	if (candidates->keys.count) {
		find_row(candidates, sample);
		return;
	}
	for (struct stack_part rest = learn_stack(candidates, sample, false); rest.root;) {
		struct stack_part thread = outermost_thread(rest);
		add_roles(candidates, thread,
			  roles_in(thread) & ROLE(CODE) ? ROLE(CODE) : ROLE(RUNTIME));
		if (thread.leaf)
			add_found(candidates, candidate_at(rest, thread.leaf - 1));
		rest.root = thread.leaf ? thread.leaf - 1 : 0;
	}
	if (!candidates->found.count)
		add_nameless(candidates, sample, false);
}

/* The library function that the program called; in a stack without the program, the innermost. */
static uint32_t find_library(struct stack_part part)
{
	static const unsigned by_preference[] = { ROLE(LIBRARY), ROLE(UNNAMED_LIBRARY),
						  ROLE(RUNTIME) };
	if (!(part.all_roles & (ROLE(LIBRARY) | ROLE(UNNAMED_LIBRARY) | ROLE(RUNTIME))))
		return NO_CANDIDATE;
	size_t above = find_innermost(part, ROLE(CODE) | ROLE(UNNAMED_CODE) | ROLE(JOINT));
	bool is_called = above < part.root && role_at(part, above) != ROLE(JOINT);
	part.root = above;
	for (size_t i = 0; i < COUNT_OF(by_preference); i++) {
		size_t at = (is_called ? find_outermost : find_innermost)(part, by_preference[i]);
		if (at < part.root)
			return candidate_at(part, at);
	}
	return NO_CANDIDATE;
}

/* Without a named function of the program's own, the libraries give the best names there are. */
static void add_best_names(struct candidates *candidates, struct stack_part part)
{
	unsigned roles = roles_in(part);
	if (roles & (ROLE(CODE) | ROLE(MARKER))) {
		add_roles(candidates, part, ROLE(CODE) | ROLE(MARKER));
		return;
	}
	unsigned libraries = roles & ROLE(UNNAMED_CODE) ? 0
			     : roles & ROLE(LIBRARY)	? ROLE(LIBRARY)
							: ROLE(UNNAMED_LIBRARY);
	add_roles(candidates, part, ROLE(UNNAMED_CODE) | ROLE(JOINT) | libraries);
	uint32_t library = find_library(part);
	if (library != NO_CANDIDATE &&
	    (!candidates->found.count || (!libraries && roles & ROLE(LIBRARY))))
		add_found(candidates, library);
}

/* The waiter is innocent of a lock that another thread holds, and of a CPU that it cannot get. */
static void add_path_candidates(struct candidates *candidates, struct stack_part stack,
				struct text kind)
{
	size_t joint = find_innermost(stack, ROLE(JOINT));
	if (text_is(kind, "cpu-wait")) {
		add_found(candidates, keep_function(candidates, TEXT(WAITS_FOR_CPU)));
		if (joint == stack.root ||
		    !text_starts_with(function_name(candidates, candidate_at(stack, joint)),
				      "preempted"))
			return;
		struct stack_part waiting = stack;
		waiting.leaf = joint + 1;
		size_t last = find_innermost(waiting, ROLE(JOINT));
		candidates->library = last < stack.root ? candidate_at(stack, last) : NO_CANDIDATE;
		stack.root = joint + 1;
	} else if (text_is(kind, "lock")) {
		size_t holder = find_outermost(stack, ROLE(LOCK_HOLDER));
		bool has_holder = holder < stack.root, has_joint = joint < stack.root;
		if (has_joint)
			stack.root = find_outermost(stack, ROLE(JOINT)) + 1;
		if (has_holder && !(has_joint && roles_in(stack) & (ROLE(CODE) | ROLE(MARKER)))) {
			add_found(candidates, candidate_at(stack, holder));
			return;
		}
	}
	add_best_names(candidates, stack);
}

void find_path_candidates(struct candidates *candidates, const struct sample *sample,
			  struct text kind)
{
	struct stack_part stack = learn_stack(candidates, sample, true);
	struct stack_part waiter = outermost_thread(stack);
	size_t site = find_innermost(waiter, ROLE(CODE) | ROLE(MARKER));
	unsigned roles = stack.all_roles;
	candidates->site = site < waiter.root ? candidate_at(stack, site) : NO_CANDIDATE;
	candidates->library = find_library(stack);
	candidates->has_code =
		roles & ~(ROLE(MARKER) | ROLE(LOCK_HOLDER) | ROLE(JOINT) | ROLE(NONE));
	candidates->ends_unnamed =
		find_innermost(stack, ROLE(UNNAMED_CODE)) < find_innermost(stack, ROLE(CODE));
	candidates->has_functions |= candidates->has_code;
	candidates->has_named_program |= (roles & ROLE(CODE)) != 0;
	candidates->has_unnamed_program |= (roles & ROLE(UNNAMED_CODE)) != 0;
	if (candidates->keys.count)
		find_row(candidates, sample);
	else
		add_path_candidates(candidates, stack, kind);
	if (!candidates->found.count)
		add_nameless(candidates, sample, true);
}

struct text function_name(const struct candidates *candidates, uint32_t function)
{
	if (function == NO_CANDIDATE)
		return TEXT("-");
	struct text name = string_table_text(&candidates->functions, function);
	return (struct text){ name.at, strnlen(name.at, name.size) };
}

size_t candidate_column_count(const struct candidates *candidates)
{
	return MAX(candidates->keys.count, 1);
}

const char *candidate_column_title(const struct candidates *candidates, size_t column)
{
	return candidates->keys.count ? candidates->keys.items[column]->title : "cause";
}

struct text candidate_text(const struct candidates *candidates, uint32_t candidate, size_t column)
{
	if (candidate == NO_CANDIDATE || !candidates->keys.count)
		return function_name(candidates, candidate);
	const value_id *row =
		(const value_id *)candidates->rows.keys + candidate * candidates->keys.count;
	return key_value_text(candidates->keys.items[column], row[column]);
}
