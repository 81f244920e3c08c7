#include "os/windows/handles.h"

#include "base/diagnostics.h"
#include "os/file.h"
#include "os/mapping.h"

enum { SMALLEST = 1 << 20, STEP = 2 << 20 };

struct mapping mapping_open(int fd, uint64_t size, const char *name)
{
	HANDLE section = NULL;
	if (size >= SMALLEST)
		section = CreateFileMappingA(handle_of(fd), NULL, PAGE_READONLY, 0, 0, NULL);
	if (!section)
		return (struct mapping){ 0 };
	const char *bytes = MapViewOfFile(section, FILE_MAP_READ, 0, 0, size);
	CloseHandle(section);
	struct mapping mapping = { .bytes = { bytes, bytes ? size : 0 } };
	mapping_guard(mapping.bytes, name);
	return mapping;
}

void mapping_close(struct mapping *mapping)
{
	if (mapping->bytes.size)
		UnmapViewOfFile(mapping->bytes.at);
	*mapping = (struct mapping){ 0 };
}

void mapping_drop_before(struct mapping *mapping, uint64_t offset)
{
	uint64_t end = offset - offset % STEP;
	if (end > mapping->bytes.size)
		return;
	if (end > mapping->dropped) /* pages that are not locked leave the working set */
		VirtualUnlock((char *)mapping->bytes.at + mapping->dropped, end - mapping->dropped);
	mapping->dropped = end;
}

/* Windows lets no mapped file shrink, but its disk or its network may go. */
static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
	if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_IN_PAGE_ERROR)
		return EXCEPTION_CONTINUE_SEARCH;
	struct text message =
		TEXT("samplepipe: cannot read an input: its disk failed, or was disconnected\n");
	file_write(STANDARD_ERROR, message.at, message.size);
	_Exit(EXIT_ERROR);
}

void mapping_guard(struct text bytes, const char *name)
{
	(void)bytes, (void)name;
	SetUnhandledExceptionFilter(on_exception);
}

void mapping_unguard(struct text bytes)
{
	(void)bytes;
}
