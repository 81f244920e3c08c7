#include "output/table/aggregate/scale.h"

#include "base/quantity.h"

struct scale scale_parse(const struct scale_settings *settings)
{
	if (!!settings->frames + !!settings->frame_time + !!settings->scale_to > 1)
		fail("give only one of --frames, --frame-time and --scale-to");
	struct scale scale = { 0 };
	if (settings->frames) {
		scale.kind = SCALE_FRAMES;
		if (text_is(text_trim(text_of(settings->frames)), "auto"))
			return scale;
		scale.frames = parse_real("--frames", text_of(settings->frames));
	} else if (settings->frame_time) {
		scale.kind = SCALE_FRAME_TIME;
		scale.duration = parse_duration("--frame-time", settings->frame_time);
	} else if (settings->scale_to) {
		scale.kind = SCALE_TO;
		scale.duration = parse_duration("--scale-to", settings->scale_to);
	}
	if (scale.kind && scale.frames <= 0 && !scale.duration)
		fail("--frames, --frame-time and --scale-to must be more than zero");
	return scale;
}

static char *side_of(const char *typed, size_t side)
{
	if (!typed)
		return NULL;
	struct text second = text_of(typed);
	struct text first = text_take_until(&second, ',');
	return text_copy(side && strchr(typed, ',') ? second : first);
}

void scale_parse_pair(const struct scale_settings *settings, struct scale pair[2])
{
	for (size_t side = 0; side < 2; side++) {
		char *frames = side_of(settings->frames, side);
		char *frame_time = side_of(settings->frame_time, side);
		char *scale_to = side_of(settings->scale_to, side);
		pair[side] = scale_parse(&(struct scale_settings){ frames, frame_time, scale_to });
		free(frames);
		free(frame_time);
		free(scale_to);
	}
}

static void check_span(const struct extent *extent)
{
	if (extent->lacks_span || !extent->duration)
		fail("--frame-time needs the time that the input covers, and it has none; use "
		     "--frames");
}

void scale_check(const struct scale *scale, const struct grouping *grouping)
{
	if (scale->kind == SCALE_FRAME_TIME)
		check_span(&grouping->extent);
	if (scale->kind == SCALE_FRAMES)
		scale_frames(scale, grouping, &grouping->extent);
	if (scale->kind && key_is_time(grouping->keys.items[grouping->time_key]))
		fail("the key time takes no scale such as --frames, since the frames in each "
		     "stretch are unknown; --within time gives shares of each stretch");
	bool has_on_cpu = false, has_off_cpu = false;
	for (size_t i = 0; i < grouping->events.count; i++) {
		has_on_cpu |= grouping->events.items[i].has_on_cpu;
		has_off_cpu |= grouping->events.items[i].has_off_cpu;
	}
	if (scale->kind == SCALE_TO && has_on_cpu && has_off_cpu)
		fail("--scale-to cannot divide a frame among both on-CPU and off-CPU samples; keep "
		     "one kind with sp-select state=on-cpu, or use --frames or --frame-time");
}

bool scale_gives_time(const struct scale *scale, const struct grouping *grouping, value_id event)
{
	return scale->kind == SCALE_TO || grouping_event_is_time(grouping, event);
}

double scale_frames(const struct scale *scale, const struct grouping *grouping,
		    const struct extent *extent)
{
	if (scale->kind == SCALE_FRAME_TIME) {
		check_span(extent);
		return (double)extent->duration / (double)scale->duration;
	}
	if (scale->frames == 0)
		return frame_count_require(&extent->frames);
	size_t inputs = 0;
	for (size_t i = 0; extent == &grouping->extent && i < grouping->input_extents.count; i++)
		inputs += grouping->input_extents.items[i].segments > 0;
	return scale->frames * (double)MAX(inputs, 1);
}

double scale_apply(const struct scale *scale, struct grouping *grouping, const struct line *line,
		   double weight)
{
	if (weight == 0)
		return 0;
	bool has_input = grouping->input_key &&
			 !(line->is_joined && grouping->columns_key == grouping->input_key);
	if (scale->kind == SCALE_TO) {
		bool joins_scopes =
			line->is_joined && grouping->columns_key == grouping->within_key;
		uint64_t whole = has_input ? row_whole_in_input(grouping, line->row, joins_scopes)
					   : line->whole;
		return whole ? weight / (double)whole * ((double)scale->duration / 1e6) : 0;
	}
	if (grouping_event_is_time(grouping, row_values(grouping, line->row)[EVENT_KEY]))
		weight /= 1e6;
	return weight /
	       scale_frames(scale, grouping,
			    has_input ? row_extent(grouping, line->row) : &grouping->extent);
}

void scale_warn_of_slices(const struct scale *scale, const struct grouping *grouping)
{
	const struct extent *extent = &grouping->extent;
	if (scale->kind != SCALE_FRAME_TIME || !extent->omitted || !extent->whole_slices)
		return;
	double frames = scale_frames(scale, grouping, extent);
	if (frames < 0.99 * (double)extent->whole_slices)
		warning("--frame-time counts %.4g frames in the %" PRIu64
			" slices that sp-window --during kept, "
			"without the time between them; if each slice is a frame, use --frames or "
			"--per slice",
			frames, extent->whole_slices);
}
