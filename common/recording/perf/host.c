#include "recording/perf/host.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

bool was_recorded_here(const struct description *description)
{
	struct utsname host;
	return uname(&host) == 0 && text_is(description->host_name, host.nodename) &&
	       text_is(description->kernel_release, host.release);
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];
	return read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

bool host_has_file(const struct description *description, const struct file *file)
{
	struct stat status;
	if (description->is_simpleperf || file->path.at[0] != '/' ||
	    stat(file->path.at, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_ino != file->identity.inode ||
	    (description->written_at && status.st_mtime > description->written_at))
		return false;
	int fd = open(file->path.at, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	/* A rebuilt file often gets its old inode again, but never its old generation. */
	long generation = 0;
	bool has_generations =
		file->identity.inode_generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0;
	bool is_same = has_generations ? (uint32_t)generation == file->identity.inode_generation
				       : was_recorded_here(description);
	is_same = is_same && is_elf(fd);
	close(fd);
	return is_same;
}
