/*
 * A phone with Android 13's markers. Apps draw views in bursts, with a fault planted in each burst
 * of the first app. A game draws 30 frames a second on a SurfaceView. SurfaceFlinger latches one
 * buffer of each layer at each vsync, and shows it at the next. Times are in microseconds.
 */
#pragma once

#include "script.h"

enum plant {
	PLANT_NONE,
	PLANT_COMPOSITOR,
	PLANT_GC,
	PLANT_GPU,
	PLANT_BINDER,
	PLANT_LOCK,
	PLANT_IO,
	PLANT_LITTLE_CORE,
	PLANT_INFLATE, /* too short to be late at 60 Hz */
	PLANT_GAME,
};

struct drawn_frame {
	int64_t vsync_id; /* 0 for the game's */
	uint64_t vsync, began, ready, deadline;
	enum plant plant;
	bool follows_pause;
};

struct sim_layer {
	char name[3 * SIM_NAME_SIZE], counter[4 * SIM_NAME_SIZE];
	int64_t pid;
	struct actor receiver; /* SurfaceFlinger's binder thread */
	int depth;
	ARRAY(struct drawn_frame) queue;
	uint64_t latched, shown; /* its last buffer */
};

struct sim_app {
	char package[SIM_NAME_SIZE];
	struct actor ui, render, fences;
	struct sim_layer layer;
	uint64_t gpu_free;
};

struct phone {
	struct script script;
	struct output *truth;
	uint64_t now, next_tick, period;
	int64_t tokens;
	struct actor ticker, collector, little, worker, compositor, server, game;
	int app_vsync, compositor_vsync;
	struct sim_layer game_layer;
	uint64_t game_submitted;
	struct sim_app *apps;
	size_t app_count;
};

/* Each writes all of one frame that begins at phone->now, and queues it on its layer. */
void draw_view_frame(struct phone *phone, struct sim_app *app, enum plant plant,
		     bool follows_pause);
void draw_game_frame(struct phone *phone, enum plant plant);
