#include "input/perf/code/host.h"

#include "os/file.h"
#include "os/host.h"

bool was_recorded_here(const struct description *description)
{
	return host_is(description->host_name, description->kernel_release);
}

/* A rebuilt file often gets its old inode again, but never its old generation. */
static enum host_file compare_generations(const struct description *description,
					  const struct file *file)
{
	int fd = file_open(file->path.at);
	if (fd < 0)
		return HOST_FILE_UNKNOWN;
	uint32_t generation = 0;
	bool has_generations =
		file->identity.inode_generation && host_inode_generation(fd, &generation);
	file_close(fd);
	if (has_generations && generation == file->identity.inode_generation)
		return HOST_FILE_SAME;
	if (!was_recorded_here(description))
		return HOST_FILE_UNKNOWN;
	return has_generations ? HOST_FILE_CHANGED : HOST_FILE_SAME;
}

enum host_file host_compare_file(const struct description *description, const struct file *file)
{
	if (file->archive)
		file = file->archive;
	if (description->is_simpleperf || file->path.at[0] != '/')
		return HOST_FILE_UNKNOWN;
	struct file_status status = file_status(file->path.at);
	if (status.kind != FILE_IS_REGULAR)
		return HOST_FILE_UNKNOWN;
	bool is_newer = description->written_at && status.modified > description->written_at;
	if (!is_newer && status.inode == file->identity.inode)
		return compare_generations(description, file);
	return (is_newer || file->identity.inode) && was_recorded_here(description)
		       ? HOST_FILE_CHANGED
		       : HOST_FILE_UNKNOWN;
}
