/* Where the time of a surface's typical frame goes, and what bounds its rate. */
#include "frames/causes/summary_parts.h"

enum {
	MEASURED_FRAMES = 512,
	FEWEST_FRAMES = 5,
	LISTED_PARTS = 4,
	SLACK_PERCENT = 15, /* of a frame, spent waiting for its turn, shows that it is paced */
};

/* The waits are in the order of WAIT_KINDS. */
enum use {
	USE_GPU,
	USE_DISPLAY,
	USE_SLEEP,
	USE_CPU_WAIT,
	USE_LOCK,
	USE_BINDER,
	USE_IO,
	USE_OTHER_WAIT,
	USE_WORK,
	USE_UNKNOWN,
	USES
};
#define WAIT_KINDS "gpu display sleep cpu-wait lock binder io"

struct part {
	struct text name;
	uint64_t time;
};

typedef ARRAY(struct part) part_list;

/* Sums over `frames` frames. */
struct profile {
	uint64_t frames, length, allowed, gpu_time;
	uint64_t uses[USES];
	bool sleeps_by_itself; /* to keep its pace; on Android a thread that sleeps wakes it */
	part_list layers, phases, kinds; /* by id */
};

static enum use use_of(struct text kind, const struct activity *activity)
{
	size_t wait;
	if (find_word(WAIT_KINDS, kind, &wait))
		return (enum use)wait;
	if (text_is(kind, "unknown"))
		return USE_UNKNOWN;
	return activity->state == IS_RUNNING ? USE_WORK : USE_OTHER_WAIT;
}

static void add_to_part(part_list *parts, size_t id, struct text name, uint64_t time)
{
	ARRAY_EXTEND(*parts, id + 1);
	parts->items[id].name = name;
	parts->items[id].time += time;
}

static void measure_frame(struct profile *profile, struct hitches *hitches, uint32_t index)
{
	struct paths *paths = &hitches->paths;
	const struct frame_row *row = &hitches->table.rows.items[index];

	profile->frames++;
	profile->length += frame_length(row);
	profile->gpu_time += row->gpu_time == NO_TIME ? 0 : row->gpu_time;
	if (row->deadline != NO_TIME && row->deadline > row->span.begin)
		profile->allowed += row->deadline - row->span.begin;
	struct phase phases[PHASE_KINDS];
	for (size_t i = 0, count = frame_phases(&hitches->table, row, phases); i < count; i++) {
		struct phase phase = phases[i];
		add_to_part(&profile->phases, phase.kind, nth_word(PHASE_NAMES, phase.kind),
			    phase.span.end - phase.span.begin);
	}
	FOR_EACH_PIECE(piece, paths, index)
	{
		const struct activity *activity = piece_activity(paths, piece);
		struct text kind = activity_text(&paths->activities, activity->kind);
		enum use use = use_of(kind, activity);
		if (use == USE_SLEEP && profile->sleeps_by_itself &&
		    !text_is(activity_text(&paths->activities, activity->via), "self"))
			use = USE_OTHER_WAIT;
		profile->uses[use] += piece->time;
		add_to_part(&profile->kinds, activity->kind, kind, piece->time);
		if (use == USE_WORK && piece->layer)
			add_to_part(&profile->layers, piece->layer,
				    layer_name(&paths->candidates.layers, piece->layer),
				    piece->time);
	}
}

/* The mean of the middle half, whose parts add up as medians would not. */
static struct profile measure(struct hitches *hitches, const struct surface *surface)
{
	struct profile profile = { .sleeps_by_itself = surface->source == SOURCE_PRESENTS };
	uint64_t least = surface_percentile(surface, 25), most = surface_percentile(surface, 75);
	row_list rows = { 0 };
	for (size_t i = 0; i < surface->rows.count; i++) {
		const struct frame_row *row = &hitches->table.rows.items[surface->rows.items[i]];
		if (surface->source == SOURCE_STARTUP ||
		    (!row->is_first && !row->is_unfinished && frame_length(row) >= least &&
		     frame_length(row) <= most))
			ARRAY_PUSH(rows, surface->rows.items[i]);
	}
	thin_rows(&rows, MEASURED_FRAMES);
	for (size_t i = 0; i < rows.count; i++)
		measure_frame(&profile, hitches, rows.items[i]);
	free(rows.items);
	return profile;
}

static int compare_parts(const void *first, const void *second)
{
	const struct part *a = first, *b = second;
	return a->time != b->time ? COMPARE(b->time, a->time) : text_compare(a->name, b->name);
}

/* " (driver 1.7, app 0.9)", without the parts under a hundredth of the frame. */
static void add_parts(struct buffer *out, const struct profile *profile, part_list parts,
		      size_t most)
{
	size_t listed = 0;
	for (size_t i = 0; i < parts.count && listed < most; i++) {
		if (parts.items[i].time <= profile->length / 100)
			continue;
		buffer_printf(out, "%s%.*s ", listed++ ? ", " : " (",
			      TEXT_ARG(parts.items[i].name));
		add_brief_number(out, parts.items[i].time / profile->frames);
	}
	buffer_add(out, listed ? TEXT(")") : TEXT(""));
}

static void add_mean(struct buffer *out, const char *before, const struct profile *profile,
		     uint64_t sum)
{
	buffer_add(out, text_of(before));
	add_brief_time(out, sum / profile->frames);
}

static void add_waits(struct buffer *out, const struct profile *profile)
{
	const char *const what[] = { " for the GPU",
				     " for the display",
				     profile->sleeps_by_itself ? " in its limiter" : " asleep",
				     " for a CPU",
				     " for locks",
				     " for binder calls",
				     " for the disk",
				     " in other waits" };
	size_t listed = 0, count = 0;
	for (enum use use = USE_GPU; use <= USE_OTHER_WAIT; use++)
		count += profile->uses[use] > profile->length / 20;
	for (enum use use = USE_GPU; use <= USE_OTHER_WAIT; use++) {
		if (profile->uses[use] <= profile->length / 20)
			continue;
		listed++;
		add_mean(out,
			 listed == 1	   ? ", and waits "
			 : listed == count ? " and "
					   : ", ",
			 profile, profile->uses[use]);
		buffer_add(out, text_of(what[use]));
	}
}

/* A loop spends its spare time inside its frames, and any other frame after its end. */
static void add_bound(struct buffer *out, const struct profile *profile, uint64_t allowed,
		      bool is_loop, bool has_amd_jobs)
{
	const uint64_t *uses = profile->uses;
	uint64_t spare = allowed - MIN(allowed, profile->length), all = profile->length + spare;
	uint64_t slack = spare + uses[USE_DISPLAY] + (is_loop ? uses[USE_SLEEP] : 0);
	uint64_t rest = all - MIN(all, slack + uses[USE_GPU] + uses[USE_UNKNOWN]);
	if (uses[USE_CPU_WAIT] > all / 2)
		buffer_add(out,
			   TEXT(" The CPU bounds the frame rate, since other work keeps it busy."));
	else if (slack > all / 100 * SLACK_PERCENT && slack > uses[USE_GPU] &&
		 (spare || !profile->allowed))
		buffer_add(out, TEXT(" It has time to spare: pacing bounds the frame rate."));
	else if (uses[USE_DISPLAY] > MAX(uses[USE_WORK], uses[USE_GPU]))
		buffer_add(out, TEXT(" The compositor's pacing bounds the frame rate."));
	else if (uses[USE_GPU] > rest)
		buffer_printf(out, " The GPU bounds the frame rate.%s",
			      has_amd_jobs ? " On this AMD GPU, sp-waves shows where the shaders "
					     "spend their time."
					   : "");
	else if (uses[USE_WORK] + uses[USE_CPU_WAIT] > profile->length / 2)
		buffer_add(out, TEXT(" The CPU bounds the frame rate."));
	else if (uses[USE_UNKNOWN] <= profile->length / 2)
		buffer_add(out,
			   TEXT(" Those waits bound the frame rate, and not the CPU or the GPU."));
}

static void add_profile(struct buffer *out, const struct hitches *hitches,
			const struct surface *surface, const struct profile *profile)
{
	bool is_loop = profile->phases.count > PHASE_LOOP && profile->phases.items[PHASE_LOOP].time;
	bool has_states = hitches->paths.has_pieces && !hitches->conditions.count &&
			  profile->uses[USE_UNKNOWN] <= profile->length / 2;
	uint64_t allowed = profile->allowed;
	if (!allowed && surface->source == SOURCE_MARKER)
		allowed = surface->usual_step * profile->frames;
	add_mean(out, "A typical frame takes ", profile, profile->length);
	if (!is_loop && surface->source != SOURCE_MARKER)
		add_parts(out, profile, profile->phases, PHASE_KINDS);
	if (profile->allowed) {
		add_mean(out, ", against a deadline of ", profile, profile->allowed);
		if (profile->length > profile->allowed && surface->stuffed >= surface->slow)
			buffer_add(out, TEXT(", but is not late: it queues behind earlier frames"));
	}
	if (has_states) {
		add_mean(out, ". It works for ", profile, profile->uses[USE_WORK]);
		add_parts(out, profile, profile->layers, LISTED_PARTS);
		add_waits(out, profile);
	}
	if (profile->gpu_time)
		add_mean(out, ". Its GPU jobs take ", profile, profile->gpu_time);
	buffer_add_byte(out, '.');
	if (has_states || allowed)
		add_bound(out, profile, allowed, is_loop, hitches->paths.has_amd_jobs);
}

void add_typical_frame(struct buffer *out, struct hitches *hitches, const struct surface *surface)
{
	struct profile profile = measure(hitches, surface);
	ARRAY_SORT(profile.layers, compare_parts);
	ARRAY_SORT(profile.kinds, compare_parts);
	if (surface->source != SOURCE_STARTUP && surface->rows.count >= FEWEST_FRAMES &&
	    profile.frames) {
		add_profile(out, hitches, surface, &profile);
	} else if (surface->source == SOURCE_STARTUP && profile.kinds.count) {
		add_mean(out, "By kind, a launch takes ", &profile, profile.length);
		add_parts(out, &profile, profile.kinds, SIZE_MAX);
		buffer_add_byte(out, '.');
	}
	free(profile.layers.items);
	free(profile.phases.items);
	free(profile.kinds.items);
}
