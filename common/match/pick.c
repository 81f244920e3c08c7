#include "match/pick.h"

#include "match/pattern.h"
#include "match/words.h"

struct pick {
	const struct stream_view *view;
	char *place;
	uint64_t count;
	bool from_leaf;
	struct pattern *wanted; /* NULL takes any frame */
	struct pattern *anchor; /* or NULL */
	bool takes_any_frame, is_above, anchor_from_leaf;
	ARRAY(struct attribute) attributes;
	frame_list frames;
};

bool looks_like_pick(struct text source)
{
	return text_is_among(peek_word(source), "innermost outermost callers callees");
}

/* Whether a keyword of picks is next. The `as` of Rust's "<T as Trait>::f" is none. */
static bool ends_pattern(struct text rest)
{
	struct text word = peek_word(rest);
	return text_is_among(word, "above below") ||
	       (text_is(word, "as") && !memchr(rest.at, '>', rest.size));
}

/* Inside braces, `above` and `below` belong to the pattern. */
static struct pattern *take_pattern(struct stream_view *view, struct text *rest, const char *place)
{
	const char *start = peek_word(*rest).at, *end = start;
	for (int depth = 0; peek_word(*rest).size && (depth > 0 || !ends_pattern(*rest));) {
		struct text word = take_word(rest);
		depth += text_is(word, "{") - text_is(word, "}");
		end = text_end(word);
	}
	return pattern_compile(view, text_between(start, end), place);
}

/* Takes `innermost` or `outermost` if a pattern follows it. */
static void take_anchor_end(struct pick *pick, struct text *rest)
{
	struct text after = *rest;
	struct text word = take_word(&after);
	if (!text_is_among(word, "innermost outermost") || !peek_word(after).size ||
	    text_is_among(peek_word(after), "and or as"))
		return;
	pick->anchor_from_leaf = text_is(word, "innermost");
	*rest = after;
}

static void take_count(struct pick *pick, struct text *rest)
{
	pick->count = 1;
	if (parse_decimal(peek_word(*rest), &pick->count))
		take_word(rest);
	if (!pick->count)
		fail("%s: a pick takes at least 1 frame", pick->place);
}

static void take_anchor(struct pick *pick, struct stream_view *view, struct text *rest)
{
	pick->is_above = take_keyword(rest, "above");
	if (!pick->is_above && !take_keyword(rest, "below"))
		return;
	take_anchor_end(pick, rest);
	pick->anchor = take_pattern(view, rest, pick->place);
}

static void take_attributes(struct pick *pick, struct dictionary *dictionary, struct text *rest)
{
	struct text names = TEXT("symbol");
	if (take_keyword(rest, "as")) {
		names = *rest;
		rest->size = 0;
	}
	do {
		struct text name = text_trim(text_take_until(&names, ','));
		struct attribute attribute = attribute_named(dictionary, name);
		if (!attribute_is_of_frame(attribute))
			fail("%s: 'as' takes symbol, file, library, source, address, mode or "
			     "frame.LABEL, not '%.*s'",
			     pick->place, TEXT_BRIEF(name));
		ARRAY_PUSH(pick->attributes, attribute);
	} while (names.size);
}

struct pick *pick_compile(struct stream_view *view, struct text source, const char *place)
{
	struct pick *pick = NEW(struct pick);
	pick->view = view;
	pick->place = text_copy(text_of(place));
	struct text rest = source;
	struct text verb = take_word(&rest);
	take_count(pick, &rest);
	if (text_is(verb, "callers") || text_is(verb, "callees")) {
		pick->from_leaf = pick->is_above = pick->anchor_from_leaf =
			text_is(verb, "callers");
		take_anchor_end(pick, &rest);
		pick->anchor = take_pattern(view, &rest, place);
	} else {
		pick->from_leaf = text_is(verb, "innermost");
		pick->wanted = take_pattern(view, &rest, place);
		take_anchor(pick, view, &rest);
	}
	pick->takes_any_frame = !pick->wanted || pattern_takes_any_frame(pick->wanted);
	take_attributes(pick, view->dictionary, &rest);
	if (peek_word(rest).size)
		fail("%s: in '%.*s', '%.*s' is out of place; a pick takes one above or below, and "
		     "callers and callees take neither",
		     place, TEXT_BRIEF(source), TEXT_BRIEF(peek_word(rest)));
	return pick;
}

void pick_destroy(struct pick *pick)
{
	if (pick->wanted)
		pattern_destroy(pick->wanted);
	if (pick->anchor)
		pattern_destroy(pick->anchor);
	free(pick->attributes.items);
	free(pick->frames.items);
	free(pick->place);
	free(pick);
}

struct picked pick_frames(struct pick *pick, const struct sample *sample)
{
	const bool *wanted = pick->wanted ? pattern_test_frames(pick->wanted, sample) : NULL;
	size_t begin = 0, end = sample->depth;
	if (pick->anchor) {
		size_t anchor;
		if (!pattern_find_frame(pick->anchor, sample, pick->anchor_from_leaf, &anchor))
			return (struct picked){ 0 };
		if (!pick->is_above && anchor == 0)
			return (struct picked){ .is_self = pick->takes_any_frame };
		begin = pick->is_above ? anchor + 1 : begin;
		end = pick->is_above ? end : anchor;
	}
	ARRAY_EXTEND(pick->frames, sample->depth);
	frame_id *frames = pick->frames.items;
	size_t count = 0;
	for (size_t step = 0; step < end - begin && count < pick->count; step++) {
		size_t i = pick->from_leaf ? begin + step : end - 1 - step;
		if (wanted && !wanted[i])
			continue;
		frames[pick->from_leaf ? count : sample->depth - 1 - count] = sample->frames[i];
		count++;
	}
	return (struct picked){ pick->from_leaf ? frames : frames + sample->depth - count, count,
				false };
}

size_t pick_attributes(const struct pick *pick, const struct attribute **attributes)
{
	*attributes = pick->attributes.items;
	return pick->attributes.count;
}

void pick_finish(const struct pick *pick)
{
	for (size_t i = 0; i < pick->attributes.count; i++)
		attribute_require(pick->view, pick->attributes.items[i], pick->place, "");
	if (pick->anchor)
		pattern_finish(pick->anchor);
	if (pick->wanted)
		pattern_finish(pick->wanted);
}
