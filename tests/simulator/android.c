/* The simulated phone's vsync and compositor, its order of scenes, and the truth about its frames.
 */
#include "android.h"

#include <stdio.h>

enum { START = 1000000000, NS_PER_US = 1000, AT_60_HZ = 16666, AT_120_HZ = 8333 };
enum { GAME_PERIOD = 2 * AT_60_HZ, BURST_TICKS = 12, PLANTED_TICK = 5, IDLE_TICKS = 4 };
enum {
	COMPOSITOR_PID = 500,
	SERVER_PID = 900,
	GAME_PID = 1500,
	FIRST_APP_PID = 2000,
	LITTLE_CPUS = 4
};
enum { JANK_NONE = 1, JANK_COMPOSITOR_CPU = 16, JANK_APP = 64, JANK_STUFFING = 128 };

static const char *const kinds_and_causes[] = {
	[PLANT_NONE] = "-\t-",
	[PLANT_COMPOSITOR] = "display\t-",
	[PLANT_GC] = "gc\tGC",
	[PLANT_GPU] = "gpu\t-",
	[PLANT_BINDER] = "binder\tIPackageManager",
	[PLANT_LOCK] = "lock\tsaveState",
	[PLANT_IO] = "io\tdecodeBitmap",
	[PLANT_LITTLE_CORE] = "code\tflush commands",
	[PLANT_INFLATE] = "code\tinflate",
	[PLANT_GAME] = "code\tLoadChunk",
};

static void create_actor(struct phone *phone, struct actor *actor, int64_t pid, int64_t offset,
			 const char *name)
{
	struct sim_task task = { pid + offset, pid, .process = offset ? NULL : name };
	size_t size = strlen(name), kept = MIN(size, sizeof(task.name) - 1);
	memcpy(task.name, name + size - kept, kept);
	actor_create(&phone->script, actor, task, START);
}

static void create_layer(struct phone *phone, struct sim_layer *layer, int64_t pid)
{
	layer->pid = pid;
	snprintf(layer->counter, sizeof(layer->counter), "BufferTX - %s", layer->name);
	create_actor(phone, &layer->receiver, COMPOSITOR_PID, 100000 + pid, "binder:500_1");
}

static void create_app(struct phone *phone, struct sim_app *app, unsigned number)
{
	int64_t pid = FIRST_APP_PID + 10 * (int64_t)number;
	snprintf(app->package, sizeof(app->package),
		 number ? "com.example.app%u" : "com.example.notes", number);
	snprintf(app->layer.name, sizeof(app->layer.name), "%s/.MainActivity#%u", app->package,
		 20 + number);
	create_actor(phone, &app->ui, pid, 0, app->package);
	create_actor(phone, &app->render, pid, 1, "RenderThread");
	create_actor(phone, &app->fences, pid, 2, "GPU completion");
	create_layer(phone, &app->layer, pid);
}

/* The first four threads get the little cores. */
static void create_phone(struct phone *phone)
{
	struct script *script = &phone->script;
	create_actor(phone, &phone->ticker, COMPOSITOR_PID, 1, "app");
	create_actor(phone, &phone->collector, FIRST_APP_PID, 3, "HeapTaskDaemon");
	create_actor(phone, &phone->little, SERVER_PID, 0, "system_server");
	create_actor(phone, &phone->worker, FIRST_APP_PID, 4, "DiskWorker");
	create_actor(phone, &phone->compositor, COMPOSITOR_PID, 0, "surfaceflinger");
	create_actor(phone, &phone->server, SERVER_PID, 1, "binder:900_1");
	create_actor(phone, &phone->game, GAME_PID, 0, "com.example.racer");
	snprintf(phone->game_layer.name, sizeof(phone->game_layer.name),
		 "SurfaceView[com.example.racer/.Game](BLAST)#9");
	create_layer(phone, &phone->game_layer, GAME_PID);
	for (unsigned i = 0; i < phone->app_count; i++)
		create_app(phone, &phone->apps[i], i);

	actor_wake(script, &phone->ticker, NULL, START + 100);
	for (unsigned cpu = 0; cpu < script->cpus; cpu++)
		actor_emit(script, &phone->ticker,
			   (struct sim_event){ SIM_FREQUENCY, .target_cpu = cpu,
					       .number = cpu < LITTLE_CPUS ? 900000 : 2400000 });
	actor_block(script, &phone->ticker, "S");
}

static void write_timeline_frame(struct phone *phone, struct sim_timeline_frame frame)
{
	uint64_t *times[] = { &frame.vsync, &frame.deadline, &frame.begin, &frame.end };
	for (size_t i = 0; i < COUNT_OF(times); i++)
		*times[i] *= NS_PER_US;
	if (phone->script.format->frame)
		phone->script.format->frame(phone->script.writer, &frame);
}

/* A frame whose turn the one before has taken is stuffed, and is late only if it misses the next.
 */
static unsigned jank_of(const struct phone *phone, const struct sim_layer *layer,
			const struct drawn_frame *frame)
{
	if (frame->plant == PLANT_COMPOSITOR)
		return JANK_COMPOSITOR_CPU;
	if (layer->latched >= frame->deadline)
		return JANK_STUFFING |
		       (frame->ready > layer->latched + phone->period ? JANK_APP : 0);
	if (frame->ready > frame->deadline)
		return JANK_APP;
	return phone->now > frame->deadline ? JANK_STUFFING : JANK_NONE;
}

static void write_truth(struct phone *phone, const struct sim_layer *layer,
			const struct drawn_frame *frame, unsigned jank, uint64_t shown)
{
	uint64_t usual = frame->vsync_id ? phone->period : GAME_PERIOD;
	bool is_seen = !frame->follows_pause && shown - layer->shown > usual + phone->period / 2;
	const char *verdict = jank & JANK_APP || (is_seen && !frame->vsync_id) ? "late"
			      : jank & JANK_COMPOSITOR_CPU		       ? "compositor"
			      : jank & JANK_STUFFING			       ? "stuffed"
									       : "on-time";
	if (!phone->truth || !frame->vsync)
		return;
	output_printf(phone->truth, "%" PRId64 "\t", layer->pid);
	output_printf(phone->truth, frame->vsync_id ? "%" PRId64 "\t" : "-\t", frame->vsync_id);
	output_printf(phone->truth, "%" PRIu64 "\t%s\t%s\t%s\n", frame->vsync * NS_PER_US, verdict,
		      is_seen ? "true" : "false", kinds_and_causes[frame->plant]);
}

static bool has_ready_buffer(const struct phone *phone, const struct sim_layer *layer)
{
	return layer->queue.count && layer->queue.items[0].ready <= phone->now;
}

static void latch(struct phone *phone, struct sim_layer *layer,
		  const struct sim_timeline_frame *display)
{
	if (!has_ready_buffer(phone, layer))
		return;
	struct drawn_frame frame = layer->queue.items[0];
	memmove(layer->queue.items, layer->queue.items + 1, --layer->queue.count * sizeof(frame));
	actor_count(&phone->script, &phone->compositor, layer->counter, &layer->depth, -1);
	unsigned jank = frame.vsync_id ? jank_of(phone, layer, &frame) : 0;
	if (frame.vsync_id)
		write_timeline_frame(phone, (struct sim_timeline_frame){
						    layer->name, layer->pid, frame.vsync_id,
						    display->vsync_id, frame.vsync, frame.deadline,
						    frame.began, frame.ready, jank });
	write_truth(phone, layer, &frame, jank, display->end);
	layer->latched = phone->now;
	layer->shown = display->end;
}

static void compose(struct phone *phone)
{
	struct script *script = &phone->script;
	const struct sim_layer *first = &phone->apps[0].layer;
	bool is_late =
		has_ready_buffer(phone, first) && first->queue.items[0].plant == PLANT_COMPOSITOR;
	struct sim_timeline_frame display = { .pid = COMPOSITOR_PID,
					      .vsync_id = ++phone->tokens,
					      .vsync = phone->now,
					      .deadline = phone->now + phone->period,
					      .begin = phone->now,
					      .end = phone->now + phone->period * (1 + is_late),
					      .jank = is_late ? JANK_COMPOSITOR_CPU : JANK_NONE };
	actor_wake(script, &phone->compositor, &phone->ticker, 0);
	actor_begin(script, &phone->compositor, "commit %" PRId64, display.vsync_id);
	latch(phone, &phone->game_layer, &display);
	for (size_t i = 0; i < phone->app_count; i++)
		latch(phone, &phone->apps[i].layer, &display);
	actor_end(script, &phone->compositor);
	actor_work(script, &phone->compositor, "composite", is_late ? phone->period * 3 / 2 : 2000);
	actor_block(script, &phone->compositor, "S");
	write_timeline_frame(phone, display);
}

/* Begins the next vsync; the ticker is left running, to wake the apps. */
static void tick(struct phone *phone)
{
	struct script *script = &phone->script;
	phone->now = phone->next_tick;
	phone->next_tick += phone->period;
	script_flush(script, phone->now - phone->period);
	actor_wake(script, &phone->ticker, NULL, phone->now - 20);
	phone->ticker.now = phone->now;
	actor_count(script, &phone->ticker, "VSYNC-app", &phone->app_vsync, 0);
	actor_count(script, &phone->ticker, "VSYNC-sf", &phone->compositor_vsync, 0);
	if (phone->compositor.now < phone->now)
		compose(phone);
}

/* An app lets a vsync go by while it is busy. The game starts once the compositor has been late. */
static void play_scene(struct phone *phone, enum plant plant)
{
	for (unsigned i = 0; i < BURST_TICKS + IDLE_TICKS; i++) {
		tick(phone);
		for (size_t j = 0; i < BURST_TICKS && j < phone->app_count; j++) {
			struct sim_app *app = &phone->apps[j];
			bool is_planted = !j && i == PLANTED_TICK && plant != PLANT_GAME;
			if (app->render.now < phone->now)
				draw_view_frame(phone, app, is_planted ? plant : PLANT_NONE, !i);
		}
		actor_block(&phone->script, &phone->ticker, "S");
		if (plant != PLANT_COMPOSITOR && i % (GAME_PERIOD / phone->period) == 0 &&
		    phone->game.now < phone->now)
			draw_game_frame(phone, plant == PLANT_GAME && i == PLANTED_TICK + 1
						       ? plant
						       : PLANT_NONE);
	}
}

static void play_round(struct phone *phone)
{
	for (enum plant plant = PLANT_GC; plant <= PLANT_LITTLE_CORE; plant++)
		play_scene(phone, plant);
	play_scene(phone, PLANT_GAME);
	phone->period = AT_120_HZ;
	play_scene(phone, PLANT_NONE);
	play_scene(phone, PLANT_INFLATE);
	phone->period = AT_60_HZ;
}

void simulate_android(const struct sim_settings *settings, const struct sim_writer *format,
		      struct output *trace, struct output *truth)
{
	struct sim_settings sized = *settings;
	sized.cpus = 8 + 4 * settings->apps;
	struct phone phone = { .script = { format, format->begin(trace, &sized) },
			       .truth = truth,
			       .next_tick = START + AT_60_HZ,
			       .period = AT_60_HZ,
			       .apps = allocate(settings->apps, sizeof(struct sim_app)),
			       .app_count = settings->apps };
	if (truth)
		output_printf(truth, "pid\tvsync_id\tbegin\tverdict\tseen\tkind\tcause\n");
	create_phone(&phone);
	play_scene(&phone, PLANT_COMPOSITOR);
	for (uint64_t round = 0; round < settings->rounds; round++)
		play_round(&phone);
	script_flush(&phone.script, UINT64_MAX);
	format->end(phone.script.writer);
	for (size_t i = 0; i < phone.app_count; i++)
		free(phone.apps[i].layer.queue.items);
	free(phone.game_layer.queue.items);
	free(phone.script.events.items);
	free(phone.apps);
}
