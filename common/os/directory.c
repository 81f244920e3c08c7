#include "os/directory.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/tuple_table.h"
#include "os/file.h"

/* Directories that link to each other have more paths than could ever be listed. */
enum { MOST_PATHS = 8 };

struct visits {
	unsigned count;
	bool is_ancestor;
};

struct directory_walk {
	file_visitor *visit;
	void *context;
	struct buffer path;
	struct tuple_table directories; /* device and inode */
	ARRAY(struct visits) visits;
};

bool directory_remove(const char *path)
{
	return rmdir(path) == 0;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void walk_path(struct directory_walk *walk);

static void walk_entries(struct directory_walk *walk)
{
	DIR *directory = opendir(buffer_string(&walk->path));
	if (!directory) {
		warning("cannot search %s: %s", walk->path.bytes, strerror(errno));
		return;
	}
	ARRAY(char *) names = { 0 };
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			ARRAY_PUSH(names, text_copy(text_of(entry->d_name)));
	closedir(directory);
	ARRAY_SORT(names, by_name);

	size_t size = walk->path.size - text_ends_with(buffer_text(&walk->path), "/");
	for (size_t i = 0; i < names.count; i++) {
		walk->path.size = size;
		buffer_printf(&walk->path, "/%s", names.items[i]);
		walk_path(walk);
		free(names.items[i]);
	}
	free(names.items);
}

static void walk_path(struct directory_walk *walk)
{
	const char *path = buffer_string(&walk->path);
	struct file_status status = file_status(path);
	if (status.kind == FILE_IS_REGULAR)
		walk->visit(walk->context, path);
	if (status.kind != FILE_IS_DIRECTORY)
		return;
	uint64_t key[] = { status.device, status.inode };
	uint32_t id = tuple_table_intern(&walk->directories, key, sizeof(key));
	ARRAY_EXTEND(walk->visits, (size_t)id + 1);
	struct visits before = walk->visits.items[id];
	if (before.is_ancestor || before.count == MOST_PATHS)
		return;
	walk->visits.items[id] = (struct visits){ before.count + 1, true };
	walk_entries(walk);
	walk->visits.items[id].is_ancestor = false;
}

void directory_walk(const char *root, file_visitor *visit, void *context)
{
	struct directory_walk walk = { .visit = visit, .context = context };
	buffer_add(&walk.path, text_of(root));
	walk_path(&walk);
	buffer_release(&walk.path);
	tuple_table_release(&walk.directories);
	free(walk.visits.items);
}
