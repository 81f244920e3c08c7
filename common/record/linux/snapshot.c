#include "record/linux/snapshot.h"

#include <stdio.h>

#include "base/number.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/inspect.h"
#include "record/linux/proc.h"
#include "record/preload/channel.h"

enum { STACK_BYTES = 32 << 10 };

void snapshots_release(struct snapshots *snapshots)
{
	buffer_release(&snapshots->line);
	buffer_release(&snapshots->note);
	buffer_release(&snapshots->link);
	buffer_release(&snapshots->stack);
	buffer_release(&snapshots->socket_link);
	buffer_release(&snapshots->socket_description);
}

/* The line is "running", "-1 SP PC", or "NUMBER" and six arguments before those two. */
enum call_state snapshot_read_call(struct snapshots *snapshots, int *fd, struct blocked_call *call)
{
	uint64_t before = clock_now();
	struct text line = proc_read_again(&snapshots->line, fd, call->pid, call->tid, "syscall");
	call->time = clock_now();
	if (!line.size)
		return CALL_HIDDEN;
	/* If we were held up, the time may be that of another wait. */
	if (!parse_signed(text_take_word(&line), &call->number) ||
	    call->time - before > MILLISECOND)
		return CALL_RUNNING;
	for (size_t i = 0; call->number >= 0 && i < COUNT_OF(call->arguments); i++)
		parse_hex(text_take_word(&line), &call->arguments[i]);
	parse_hex(text_take_word(&line), &call->stack_pointer);
	parse_hex(text_take_word(&line), &call->pc);
	return call->pc ? CALL_BLOCKED : CALL_ENDED;
}

static struct text describe_socket(struct snapshots *self, int32_t pid, int fd)
{
	struct buffer *out = &self->socket_description;
	if (text_equal(buffer_text(&self->link), buffer_text(&self->socket_link)))
		return buffer_text(out);
	self->socket_link.size = out->size = 0;
	buffer_add(&self->socket_link, buffer_text(&self->link));
	buffer_add(out, TEXT("socket:"));
	int32_t peer = 0;
	inspect_socket(pid, fd, out, &peer);
	out->size -= text_is(buffer_text(out), "socket:");
	struct text name =
		peer ? proc_read(&self->line, proc_path(peer, peer, "comm").text) : TEXT("");
	if (name.size)
		buffer_printf(out, " (%.*s)", TEXT_ARG(name));
	return buffer_text(out);
}

/* Adds what the descriptor is to the note, and returns whether it is a file on a disk. */
static bool describe_descriptor(struct snapshots *self, const struct blocked_call *call, int fd)
{
	char name[32];
	snprintf(name, sizeof(name), "fd/%d", fd);
	struct proc_path path = proc_path(call->pid, call->tid, name);
	self->link.size = 0;
	struct text target = inspect_link(path.text, &self->link) ? buffer_text(&self->link)
								  : TEXT("descriptor");
	if (text_starts_with(target, "socket:"))
		target = describe_socket(self, call->pid, fd);
	else if (text_starts_with(target, "pipe:"))
		target = TEXT("pipe");
	else if (text_ends_with(target, " (deleted)"))
		target.size -= strlen(" (deleted)");
	buffer_add(&self->note, target);
	if (!text_starts_with(target, "/") || text_starts_with(target, "/dmabuf") ||
	    text_starts_with(target, "/proc/") || text_starts_with(target, "/sys/"))
		return false;
	enum file_type kind = file_status(path.text).kind;
	return kind == FILE_IS_REGULAR || kind == FILE_IS_DIRECTORY;
}

/* Of several descriptors the first stands for all. One of -1 is none. */
static int first_polled(const struct blocked_call *call)
{
	struct {
		int32_t fd, events;
	} list[8];
	size_t size = MIN(call->arguments[1], COUNT_OF(list)) * sizeof(*list);
	size_t count =
		size ? inspect_memory(call->tid, call->arguments[0], list, size) / sizeof(*list)
		     : 0;
	for (size_t i = 0; i < count; i++)
		if (list[i].fd >= 0)
			return list[i].fd;
	return -1;
}

static int first_selected(const struct blocked_call *call)
{
	uint8_t set[128] = { 0 };
	size_t count = MIN((uint32_t)call->arguments[0], 8 * sizeof(set));
	inspect_memory(call->tid, call->arguments[1] ? call->arguments[1] : call->arguments[2], set,
		       (count + 7) / 8);
	for (size_t fd = 0; fd < count; fd++)
		if (set[fd / 8] >> fd % 8 & 1)
			return (int)fd;
	return -1;
}

static bool is_other_thread(const struct blocked_call *call, uint32_t tid)
{
	return tid && (int32_t)tid != call->tid &&
	       file_status(proc_path(call->pid, (int32_t)tid, "").text).kind == FILE_IS_DIRECTORY;
}

/* glibc keeps a lock's owner near its futex word, whose value tells which kind of lock it is. */
static uint32_t lock_owner(const struct blocked_call *call)
{
	enum { COMMAND_BITS = 0x7f, LOCK_PI = 6, LOCK_PI2 = 13, TID_BITS = 0x3fffffff };
	enum { CONTENDED_MUTEX = 2, WRITE_LOCKED = 3 };
	enum { MUTEX_OWNER = 2, WRITER_FROM_WRITERS = 3, WRITER_FROM_READERS = 4 };
	uint32_t words[5] = { 0 }, expected = (uint32_t)call->arguments[2], owner = 0;
	uint64_t command = call->arguments[1] & COMMAND_BITS;
	bool word_is_owner = command == LOCK_PI || command == LOCK_PI2 || expected >> 31;
	if (!word_is_owner && expected != CONTENDED_MUTEX && expected != WRITE_LOCKED)
		return 0;
	inspect_memory(call->tid, call->arguments[0], words, sizeof(words));
	if (word_is_owner)
		owner = words[0] & TID_BITS;
	else if (expected == CONTENDED_MUTEX)
		owner = words[MUTEX_OWNER];
	else
		owner = words[call->arguments[0] % 8 ? WRITER_FROM_WRITERS : WRITER_FROM_READERS];
	return is_other_thread(call, owner) ? owner : 0;
}

/* Writes the note's text, and returns its value. */
static uint64_t describe_call(struct snapshots *self, const struct blocked_call *call)
{
	struct system_call known = inspect_system_call(call->number);
	self->note.size = 0;
	if (known.name)
		buffer_add(&self->note, text_of(known.name));
	else if (call->number >= 0)
		buffer_printf(&self->note, "%" PRId64, call->number);
	buffer_add_byte(&self->note, '\0');
	if (known.subject == CALL_ON_FUTEX)
		return lock_owner(call);
	int fd = known.subject == CALL_ON_DESCRIPTOR  ? (int)call->arguments[0]
		 : known.subject == CALL_ON_POLL_LIST ? first_polled(call)
		 : known.subject == CALL_ON_SET	      ? first_selected(call)
						      : -1;
	if (fd >= 0)
		return describe_descriptor(self, call, fd) &&
				       !text_is_among(text_of(known.name), "flock fcntl")
			       ? SNAPSHOT_IS_IO
			       : 0;
	const char *on_disk = "open openat stat newfstatat statx unlink unlinkat rename renameat2 "
			      "mkdir mkdirat msync sync";
	return known.name && text_is_among(text_of(known.name), on_disk) ? SNAPSHOT_IS_IO : 0;
}

void snapshot_take(struct snapshots *snapshots, const struct blocked_call *call,
		   struct buffer *facts)
{
	if (call->stack_pointer <= UINT32_MAX) /* a 32-bit program numbers its calls otherwise */
		return;
	char *bytes = buffer_reserve(&snapshots->stack, STACK_BYTES);
	uint64_t registers[] = { call->stack_pointer, call->pc };
	struct raw_stack stack = {
		.ip = call->pc,
		.register_mask = UINT64_C(1) << SAMPLED_STACK_POINTER | UINT64_C(1) << SAMPLED_PC,
		.registers = { (const char *)registers, sizeof(registers) },
		.bytes = { bytes,
			   inspect_memory(call->tid, call->stack_pointer, bytes, STACK_BYTES) },
	};
	struct fact fact = { .time = call->time, .pid = call->pid, .tid = call->tid, .cpu = -1 };
	fact.value = describe_call(snapshots, call);
	stack.note = buffer_text(&snapshots->note);
	facts_add_stack(facts, fact, OWN_SNAPSHOTS, &stack);
}
