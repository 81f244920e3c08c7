#include "symbols/search/debuginfod.h"

#include <errno.h>

#include "base/memory.h"
#include "os/file.h"
#include "os/library.h"
#include "os/progress.h"

struct debuginfod {
	void *client;
	void (*end)(void *client);
	int (*find[2])(void *client, const unsigned char *id, int id_size, char **path);
	bool has_warned;
};

struct debuginfod *debuginfod_create(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	if (!urls || !*urls)
		fail("--debuginfod needs servers; name them in DEBUGINFOD_URLS");
	struct debuginfod *server = NEW(struct debuginfod);
	const struct library library = { "libdebuginfod.so.1", "--debuginfod", "libdebuginfod1" };
	void *(*begin)(void);
	library_load(&library, "debuginfod_begin", &begin);
	library_load(&library, "debuginfod_end", &server->end);
	library_load(&library, "debuginfod_find_debuginfo", &server->find[DEBUGINFOD_DEBUG_FILE]);
	library_load(&library, "debuginfod_find_executable", &server->find[DEBUGINFOD_EXECUTABLE]);
	server->client = begin();
	if (!server->client)
		fail("--debuginfod: cannot start a client");
	return server;
}

void debuginfod_destroy(struct debuginfod *server)
{
	if (server)
		server->end(server->client);
	free(server);
}

char *debuginfod_fetch(struct debuginfod *server, enum debuginfod_part part, struct build_id id)
{
	struct build_id_hex hex = build_id_hex(id);
	char *path = NULL;
	progress("asking debuginfod for %s", hex.digits);
	int fd = server->find[part](server->client, (const unsigned char *)hex.digits, 0, &path);
	progress_end();
	if (fd >= 0) {
		file_close(fd);
		return path;
	}
	if (fd != -ENOENT && !server->has_warned) {
		warning("--debuginfod: %s; check DEBUGINFOD_URLS", strerror(-fd));
		server->has_warned = true;
	}
	return NULL;
}
