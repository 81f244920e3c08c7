/* Finds the recorder, and posts messages to it. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "record/preload/preload.h"

struct channel *channel;

static int32_t pid;
static THREAD_LOCAL int32_t tid;
static THREAD_LOCAL bool is_in_marked_call;

int32_t own_tid(void)
{
	if (!tid)
		tid = gettid();
	return tid;
}

static struct message *take_slot(struct message_queue *queue)
{
	uint64_t index = atomic_fetch_add_explicit(&queue->head, 1, memory_order_relaxed);
	struct message *slot = &queue->slots[index % QUEUE_LENGTH];
	uint32_t expected = SLOT_FREE;
	if (atomic_compare_exchange_strong(&slot->state, &expected, SLOT_TAKEN))
		return slot;
	queue->dropped++;
	return NULL;
}

static bool post_message(enum message_kind kind, uint64_t value, const char *text, size_t size)
{
	if (!channel || channel->is_closed)
		return false;
	struct message *slot =
		take_slot(kind >= MESSAGE_AWAIT ? &channel->wakeups : &channel->markers);
	if (!slot)
		return false;
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	slot->kind = (uint16_t)kind;
	slot->text_size = (uint16_t)(size < MESSAGE_TEXT_SIZE ? size : MESSAGE_TEXT_SIZE);
	slot->pid = pid;
	slot->tid = own_tid();
	slot->time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	slot->value = value;
	if (size)
		memcpy(channel->texts[slot - channel->markers.slots], text, slot->text_size);
	atomic_store_explicit(&slot->state, SLOT_READY, memory_order_release);
	return true;
}

bool post(enum message_kind kind, uint64_t value)
{
	return post_message(kind, value, NULL, 0);
}

void post_text(enum message_kind kind, uint64_t value, const char *text, size_t size)
{
	post_message(kind, value, text, size);
}

void post_birth(enum message_kind kind)
{
	char name[16] = "";
	prctl(PR_GET_NAME, name);
	post_text(kind, 0, name, strlen(name));
}

bool marked_call_enter(void)
{
	if (!channel || is_in_marked_call)
		return false;
	is_in_marked_call = true;
	return true;
}

void marked_call_leave(void)
{
	is_in_marked_call = false;
}

/* The path names the recorder by its pid, which may be another program's by now. */
static bool is_channel(const char *path)
{
	static const char expected[] = "/memfd:" CHANNEL_NAME;
	char target[sizeof(expected) - 1];
	return readlink(path, target, sizeof(target)) == sizeof(target) &&
	       memcmp(target, expected, sizeof(target)) == 0;
}

static struct channel *map_channel(const char *path)
{
	int fd = path && is_channel(path) ? open(path, O_RDWR | O_CLOEXEC) : -1;
	if (fd < 0)
		return NULL;
	struct channel *mapped = MAP_FAILED;
	if (lseek(fd, 0, SEEK_END) == sizeof(*mapped))
		mapped = mmap(NULL, sizeof(*mapped), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return mapped != MAP_FAILED && mapped->version == CHANNEL_VERSION ? mapped : NULL;
}

static void start_process(void)
{
	int saved_errno = errno;
	pid = getpid();
	tid = 0;
	sampling_start();
	errno = saved_errno;
}

__attribute__((constructor(102))) static void find_recorder(void)
{
	int saved_errno = errno;
	pid = getpid();
	channel = map_channel(getenv(CHANNEL_VARIABLE));
	if (channel) {
		post_birth(MESSAGE_EXEC);
		start_process();
		pthread_atfork(NULL, NULL, start_process);
	}
	errno = saved_errno;
}
