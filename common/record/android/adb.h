/* Runs commands on an Android device. In a dry run they are shown, and succeed without a word. */
#pragma once

#include "record/session.h"

struct adb {
	struct session *session;
	char *serial;	   /* NULL only in a dry run */
	unsigned requests; /* to stop, so far; each after the first ends the command at hand */

	/* Of the command that last ended. */
	struct buffer output, errors;
	int status;
};

/* Chooses the device, or fails with the remedy. Call it before stop_requests_collect(). */
struct adb adb_open(struct session *session);
void adb_close(struct adb *adb);

/* These wait, and say whether it succeeded. The device's shell reads `script` as it stands. */
bool adb_shell(struct adb *adb, const char *script);
bool adb_pull(struct adb *adb, const char *remote, const char *local);

/* The halves of adb_shell(); not for a dry run. Once it has ended, the child is released. */
struct child adb_start_shell(struct adb *adb, const char *script);
bool adb_has_ended(struct adb *adb, struct child *child);

/* Why the last command failed. */
struct text adb_reason(const struct adb *adb);
