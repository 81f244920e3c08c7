#include "os/windows/handles.h"

#include <errno.h>

#include "base/memory.h"
#include "os/file.h"
#include "os/path.h"
#include "os/spawn.h"

/* So that the child's C library reads it back exactly: \ is special only in a run before ". */
static void add_quoted(struct buffer *line, const char *argument)
{
	buffer_add(line, line->size ? TEXT(" \"") : TEXT("\""));
	for (const char *at = argument;; at++) {
		struct text backslashes = { at, strspn(at, "\\") };
		at += backslashes.size;
		buffer_add(line, backslashes);
		if (!*at || *at == '"')
			buffer_add(line, backslashes);
		if (!*at)
			break;
		buffer_add(line, *at == '"' ? TEXT("\\\"") : (struct text){ at, 1 });
	}
	buffer_add(line, TEXT("\""));
}

/*
 * Left to itself, Windows would look in the current directory first, and would hand a batch file to
 * a shell. Returns 0 or an errno value.
 */
static int find_program(const char *name, char *found, DWORD room)
{
	bool is_bare = path_base_name(text_of(name)).at == name;
	const char *places = is_bare ? getenv("PATH") : ".";
	struct buffer file = { 0 };
	buffer_add(&file, text_of(name));
	if (file.size < 4 || strcasecmp(name + file.size - 4, ".exe") != 0)
		buffer_add(&file, TEXT(".exe"));
	DWORD size =
		places ? SearchPathA(places, buffer_string(&file), NULL, room, found, NULL) : 0;
	buffer_release(&file);
	if (size && size < room)
		return 0;
	return !is_bare && file_is_regular(name) ? ENOEXEC : ENOENT;
}

/* The child inherits `streams` and nothing else, or it would hold our pipes open. */
static int create_process(struct child *child, const char *program, char *line, HANDLE streams[3],
			  DWORD flags)
{
	SIZE_T size = 0;
	InitializeProcThreadAttributeList(NULL, 1, 0, &size);
	STARTUPINFOEXA startup = { .StartupInfo = { .cb = sizeof(startup),
						    .dwFlags = STARTF_USESTDHANDLES,
						    .hStdInput = streams[0],
						    .hStdOutput = streams[1],
						    .hStdError = streams[2] },
				   .lpAttributeList = allocate(size, 1) };
	if (!InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) ||
	    !UpdateProcThreadAttribute(startup.lpAttributeList, 0,
				       PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams,
				       3 * sizeof(HANDLE), NULL, NULL))
		fail("out of memory");
	for (int i = 0; i < 3; i++)
		SetHandleInformation(streams[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
	PROCESS_INFORMATION process;
	int error = 0;
	if (CreateProcessA(program, line, NULL, NULL, true, flags | EXTENDED_STARTUPINFO_PRESENT,
			   NULL, NULL, &startup.StartupInfo, &process)) {
		CloseHandle(process.hThread);
		child->process = (intptr_t)process.hProcess;
	} else {
		set_errno();
		error = errno;
	}
	DeleteProcThreadAttributeList(startup.lpAttributeList);
	free(startup.lpAttributeList);
	return error;
}

int spawn_child(struct child *child, const char *const *argv, bool is_shielded)
{
	char program[16 * MAX_PATH];
	int error = find_program(argv[0], program, sizeof(program));
	if (error)
		return error;
	struct buffer line = { 0 };
	for (; *argv; argv++)
		add_quoted(&line, *argv);
	buffer_string(&line);
	int nothing = file_open("NUL");
	HANDLE streams[] = { handle_of(nothing), handle_of(child->output_fd),
			     handle_of(child->errors_fd) };
	error = create_process(child, program, line.bytes, streams,
			       is_shielded ? CREATE_NEW_PROCESS_GROUP : 0);
	file_close(nothing);
	buffer_release(&line);
	return error;
}

bool spawn_wait(struct child *child)
{
	HANDLE process = (HANDLE)child->process;
	DWORD status;
	if (WaitForSingleObject(process, INFINITE) != WAIT_OBJECT_0 ||
	    !GetExitCodeProcess(process, &status)) {
		set_errno();
		return false;
	}
	CloseHandle(process);
	child->status = (int)status;
	return true;
}

bool spawn_is_running(const struct child *child)
{
	return WaitForSingleObject((HANDLE)child->process, 0) == WAIT_TIMEOUT;
}

void spawn_kill(const struct child *child)
{
	TerminateProcess((HANDLE)child->process, STATUS_CONTROL_C_EXIT);
}
