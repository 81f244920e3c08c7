#include "frames/find/startups.h"

struct launch {
	struct span span;
	int64_t package; /* its id, or NO_ID for launchingActivity#N */
	bool is_partial;
};

static int64_t package_id(struct startups *startups, struct text marker)
{
	while (text_find(marker, ":"))
		text_take_until(&marker, ':');
	return string_table_intern(&startups->packages, text_trim(marker));
}

void startups_add(struct startups *startups, const struct marker *marker)
{
	struct launch launch = { marker->span, NO_ID, marker->is_partial };
	if (marker->role == ROLE_ACTIVITY && marker->thread)
		history_add(&startups->activities,
			    (struct past_marker){ marker->span, (int64_t)marker->process->index });
	if (marker->role == ROLE_LAUNCH_PACKAGE || marker->role == ROLE_LAUNCH_COMPLETED) {
		launch.package = package_id(startups, marker->name);
		history_add(&startups->named, (struct past_marker){ marker->span, launch.package });
	}
	if (marker->role == ROLE_LAUNCH || marker->role == ROLE_LAUNCH_PACKAGE)
		ARRAY_PUSH(startups->launches, launch);
	startups->has_numbered |= marker->role == ROLE_LAUNCH;
}

/* One launch may pass through several apps. It is named after the one that it ended in. */
static int64_t package_of(const struct startups *startups, struct span launch)
{
	const history *named = &startups->named;
	size_t first = history_find(named, launch.begin);
	int64_t package = NO_ID;
	uint64_t nearest = NO_TIME;
	for (size_t i = first; i < MIN(named->count, first + MOST_SEARCHED); i++) {
		struct span span = named->items[i].span;
		uint64_t away = MAX(span.end, launch.end) - MIN(span.end, launch.end);
		if (span.begin >= launch.begin && span.begin <= launch.end + MILLISECOND &&
		    away < nearest) {
			nearest = away;
			package = named->items[i].value;
		}
	}
	return package;
}

/* The process of that name that started an activity; else any of that name; else any that did. */
static struct process *launched_process(const struct startups *startups,
					const struct surfaces *surfaces, struct span launch,
					struct text package)
{
	const history *activities = &startups->activities;
	struct process *named = NULL, *active = NULL;
	size_t first = history_find(activities, launch.begin);
	for (size_t i = first; i < MIN(activities->count, first + MOST_SEARCHED); i++) {
		struct process *process = surfaces->processes.items[activities->items[i].value];
		if (activities->items[i].span.begin <= launch.end)
			*(process_is_named(process, package) ? &named : &active) = process;
	}
	if (!named)
		named = process_named(surfaces, package, launch.end);
	return named ? named : active;
}

static void settle(struct startups *startups, struct surfaces *surfaces,
		   const struct launch *launch)
{
	int64_t id =
		launch->package == NO_ID ? package_of(startups, launch->span) : launch->package;
	if (id == NO_ID || (launch->package != NO_ID && startups->has_numbered))
		return;
	struct text package = string_table_text(&startups->packages, (uint32_t)id);
	struct process *process = launched_process(startups, surfaces, launch->span, package);
	if (!process) {
		warning("left out the launch of %.*s, whose process is not in the trace; record "
			"with the "
			"atrace categories am and sched",
			TEXT_BRIEF(package));
		return;
	}
	struct frame_facts frame = loop_frame(SOURCE_STARTUP, process->pid, launch->span);
	frame.phases[0].kind = PHASE_UI;
	frame.is_unfinished = launch->is_partial;
	offer_process_name(process, package);
	add_frame(surfaces, surface_named(surfaces, process, TEXT("launch")), frame);
}

/* A launch gives no sign until it ends. */
uint64_t startups_advance(struct startups *startups, struct surfaces *surfaces)
{
	for (struct launch *launch; (launch = QUEUE_FRONT(startups->launches)) &&
				    has_settled(surfaces, launch->span.end, SETTLING_TIME);
	     QUEUE_POP(startups->launches))
		settle(startups, surfaces, launch);
	return surfaces->now - MIN(surfaces->now, LONGEST_HOLD);
}

void startups_release(struct startups *startups)
{
	free(startups->launches.items);
	free(startups->named.items);
	free(startups->activities.items);
	string_table_release(&startups->packages);
}
