#include "record/linux/neighbours.h"

#include "os/clock.h"
#include "record/linux/facts.h"
#include "record/linux/proc.h"

#define READING_PERIOD (1000 * MILLISECOND)
#define NAMING_PERIOD (200 * MILLISECOND)
#define USUAL_TIME (5000 * MILLISECOND)
/* Of a core, over up to READING_PERIOD. A process that took less delayed nobody for long. */
#define LEAST_SHARE 0.02

static int by_pid(const void *a, const void *b)
{
	return COMPARE(((const struct neighbour *)a)->pid, ((const struct neighbour *)b)->pid);
}

static void read_all(struct neighbours *self, uint64_t now)
{
	neighbour_list former = self->list;
	self->list = self->former;
	self->former = former;
	self->list.count = 0;
	double elapsed = (double)MAX(now - self->read_at, 1);
	inspect_ids("/proc", &self->pids);
	for (size_t i = 0; i < self->pids.count; i++) {
		struct neighbour next = { .pid = self->pids.items[i] };
		if (!inspect_cpu_time(next.pid, &next.cpu_time))
			continue;
		const struct neighbour *known =
			former.count
				? bsearch(&next, former.items, former.count, sizeof(next), by_pid)
				: NULL;
		if (known)
			next.usual_share =
				known->usual_share +
				(known->share - known->usual_share) * MIN(elapsed / USUAL_TIME, 1);
		if (self->read_at)
			next.share = (double)(next.cpu_time -
					      MIN(next.cpu_time, known ? known->cpu_time : 0)) /
				     elapsed;
		ARRAY_PUSH(self->list, next);
	}
	ARRAY_SORT(self->list, by_pid);
	self->read_at = now;
}

void neighbours_follow(struct neighbours *neighbours, uint64_t now)
{
	if (now >= neighbours->read_at + READING_PERIOD)
		read_all(neighbours, now);
}

struct text neighbours_busiest(struct neighbours *neighbours,
			       bool (*is_recorded)(const void *context, int32_t pid),
			       const void *context)
{
	uint64_t now = clock_now();
	if (now < neighbours->named_at + NAMING_PERIOD)
		return buffer_text(&neighbours->name);
	read_all(neighbours, now);
	int32_t own_pid = inspect_system().own_pid, busiest = 0;
	double best = 0;
	for (size_t i = 0; i < neighbours->list.count; i++) {
		const struct neighbour *other = &neighbours->list.items[i];
		double score = other->share - 0.9 * MIN(other->usual_share, other->share);
		if (other->share >= LEAST_SHARE && score > best && other->pid != own_pid &&
		    !is_recorded(context, other->pid)) {
			best = score;
			busiest = other->pid;
		}
	}
	neighbours->named_at = now;
	neighbours->name.size =
		busiest ? proc_read(&neighbours->name, proc_path(busiest, busiest, "comm").text)
				  .size
			: 0;
	return buffer_text(&neighbours->name);
}

void neighbours_release(struct neighbours *neighbours)
{
	free(neighbours->list.items);
	free(neighbours->former.items);
	free(neighbours->pids.items);
	buffer_release(&neighbours->name);
}
