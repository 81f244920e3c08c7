/* What the simulated apps and the game do in a frame. */
#include "android.h"

enum { STALL = 25000, USUAL_GPU = 1200 };

/* The UI thread sleeps while another works inside this marker, and is woken by it. */
static void wait_for(struct script *script, struct actor *ui, struct actor *other, const char *work)
{
	actor_wake(script, other, NULL, ui->now - 500);
	actor_block(script, ui, "S");
	actor_work(script, other, work, STALL);
	actor_wake(script, ui, other, 0);
	actor_block(script, other, "S");
}

static void transact(struct phone *phone, struct actor *from, struct actor *to, bool is_reply)
{
	struct script *script = &phone->script;
	struct sim_event event = { SIM_BINDER, .target = &to->task,
				   .number = (uint64_t)++phone->tokens, .is_reply = is_reply };
	actor_emit(script, from, event);
	actor_wake(script, to, from, 0);
	actor_block(script, from, "S");
	event.kind = SIM_BINDER_RECEIVED;
	actor_emit(script, to, event);
}

static void contend_for_lock(struct phone *phone, struct actor *ui)
{
	const struct sim_task *owner = &phone->worker.task;
	actor_begin(&phone->script, ui,
		    "monitor contention with owner %s (17) at void Store.save()(Store.java:40) "
		    "waiters=0 blocking from Item Store.get(int)(Store.java:22)",
		    owner->name);
	actor_begin(&phone->script, ui,
		    "Lock contention on a monitor lock (owner tid: %" PRId64 ")", owner->tid);
	wait_for(&phone->script, ui, &phone->worker, "saveState");
	actor_end(&phone->script, ui);
}

static void stall_ui_thread(struct phone *phone, struct actor *ui, enum plant plant)
{
	struct script *script = &phone->script;
	if (plant == PLANT_GC) {
		actor_begin(script, ui, "GC: Wait For Completion Alloc");
		wait_for(script, ui, &phone->collector, "Background concurrent copying GC");
	} else if (plant == PLANT_BINDER) {
		actor_begin(script, ui, "loadIcon");
		transact(phone, ui, &phone->server, false);
		actor_work(script, &phone->server,
			   "AIDL::java::IPackageManager::getPackageInfo::server", STALL);
		transact(phone, &phone->server, ui, true);
	} else if (plant == PLANT_LOCK) {
		contend_for_lock(phone, ui);
	} else if (plant == PLANT_IO) {
		actor_begin(script, ui, "decodeBitmap");
		actor_read(script, ui, STALL);
	} else if (plant == PLANT_INFLATE) {
		actor_begin(script, ui, "inflate");
		ui->now += 9000;
	} else {
		return;
	}
	actor_end(script, ui);
}

/* As in a real trace, one queueBuffer holds another, and the layer's counter rises afterwards. */
static void queue_buffer(struct script *script, struct actor *thread, struct sim_layer *layer,
			 int64_t fence)
{
	actor_begin(script, thread, "eglSwapBuffersWithDamageKHR");
	actor_begin(script, thread, "queueBuffer");
	actor_work(script, thread, "queueBuffer", 100);
	actor_wake(script, &layer->receiver, thread, 0);
	layer->receiver.now += 60;
	actor_count(script, &layer->receiver, layer->counter, &layer->depth, 1);
	actor_block(script, &layer->receiver, "S");
	if (fence) {
		actor_begin(script, thread, "Trace GPU completion fence %" PRId64, fence);
		actor_end(script, thread);
	}
	actor_end(script, thread);
	actor_end(script, thread);
}

/* Returns when the GPU has finished. */
static uint64_t wait_for_gpu(struct script *script, struct sim_app *app, int64_t fence,
			     uint64_t length)
{
	uint64_t submitted = app->render.now;
	actor_wake(script, &app->fences, NULL, MAX(submitted, app->fences.now));
	actor_begin(script, &app->fences, "waiting for GPU completion %" PRId64, fence);
	actor_block(script, &app->fences, "S");
	app->gpu_free = MAX(app->gpu_free, submitted) + length;
	actor_wake(script, &app->fences, NULL, app->gpu_free);
	actor_end(script, &app->fences);
	actor_block(script, &app->fences, "S");
	return app->gpu_free;
}

/* The UI thread waits until the render thread has taken over. */
static void hand_over(struct script *script, struct sim_app *app, int64_t vsync_id)
{
	actor_wake(script, &app->render, &app->ui, 0);
	actor_block(script, &app->ui, "S");
	actor_begin(script, &app->render, "DrawFrames %" PRId64, vsync_id);
	actor_work(script, &app->render, "syncFrameState", 200);
	actor_wake(script, &app->ui, &app->render, 0);
	actor_end(script, &app->ui);
	actor_block(script, &app->ui, "S");
}

void draw_view_frame(struct phone *phone, struct sim_app *app, enum plant plant, bool follows_pause)
{
	struct script *script = &phone->script;
	struct drawn_frame frame = { ++phone->tokens, phone->now,
				     .deadline = phone->now + phone->period, .plant = plant,
				     .follows_pause = follows_pause };
	uint64_t jitter = (uint64_t)frame.vsync_id * 7919 % 300;
	actor_wake(script, &app->ui, &phone->ticker, 0);
	frame.began = app->ui.now;
	actor_begin(script, &app->ui, "Choreographer#doFrame %" PRId64, frame.vsync_id);
	actor_work(script, &app->ui, "animation", 600 + jitter);
	stall_ui_thread(phone, &app->ui, plant);
	actor_work(script, &app->ui, "traversal", 900);

	unsigned usual_cpu = app->render.cpu;
	if (plant == PLANT_LITTLE_CORE)
		app->render.cpu = phone->little.cpu;
	hand_over(script, app, frame.vsync_id);
	actor_work(script, &app->render, "flush commands",
		   plant == PLANT_LITTLE_CORE ? STALL : 1500 + jitter);
	queue_buffer(script, &app->render, &app->layer, frame.vsync_id);
	frame.ready =
		wait_for_gpu(script, app, frame.vsync_id, plant == PLANT_GPU ? STALL : USUAL_GPU);
	actor_end(script, &app->render);
	actor_block(script, &app->render, "S");
	app->render.cpu = usual_cpu;
	ARRAY_PUSH(app->layer.queue, frame);
}

void draw_game_frame(struct phone *phone, enum plant plant)
{
	struct script *script = &phone->script;
	struct actor *game = &phone->game;
	actor_wake(script, game, NULL, phone->now + 300);
	actor_work(script, game, "Update", 10000);
	if (plant == PLANT_GAME)
		actor_work(script, game, "LoadChunk", 2 * STALL);
	queue_buffer(script, game, &phone->game_layer, 0);
	struct drawn_frame frame = { .vsync = phone->game_submitted,
				     .ready = game->now - 2,
				     .plant = plant };
	phone->game_submitted = frame.ready;
	actor_block(script, game, "S");
	ARRAY_PUSH(phone->game_layer.queue, frame);
}
