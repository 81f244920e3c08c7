/* What sp-record --app knows of the device and the app. */
#pragma once

#include "record/android/adb.h"

#define SECOND UINT64_C(1000000000)
#define DEVICE_FOLDER "/data/local/tmp/"
/* perfetto may write nowhere else. */
#define PERFETTO_FOLDER "/data/misc/perfetto-traces/"

enum { ANDROID_9 = 28, ANDROID_12 = 31, ANDROID_13 = 33, ANDROID_14 = 34 };

struct device {
	struct adb adb;
	const struct record_request *request;
	uint64_t sdk; /* 0 when it does not say; a dry run takes it for Android 14 */
	bool is_root;
	char name[32]; /* of this run's files, without a suffix */
};

/* Fails with the remedy. Requests to stop are collected from then on. */
struct device device_open(struct session *session);

/* Runs the command, and releases it. */
bool device_run(struct device *device, struct command_line *command);
/* The same for a script of the device's shell. Its arguments must need no quotes. */
bool device_script(struct device *device, const char *format, ...) PRINTF_LIKE(2);
/* Whether the last command printed these words. */
bool device_said(const struct device *device, const char *words);

/* Appends ",PACKAGE:name" for each such process. False when none of the app's processes runs. */
bool add_app_processes(struct device *device, struct buffer *names);
