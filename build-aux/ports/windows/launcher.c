/*
 * Each sp-NAME.exe is a copy of this, since a zip holds no links. It runs the sp.exe beside it with
 * its own command line untouched, so that sp sees the name and no shell reads the arguments again.
 */
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

enum { LONGEST_PATH = 32 << 10, EXIT_ERROR = 2 };

/* Ctrl-C reaches sp too, which decides. */
static BOOL WINAPI outlast(DWORD event)
{
	(void)event;
	return TRUE;
}

/* Killing the launcher then kills sp, though not the programs that sp starts. */
static void tie_to_this_process(HANDLE process)
{
	JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
		.BasicLimitInformation.LimitFlags =
			JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK,
	};
	HANDLE job = CreateJobObjectW(NULL, NULL);
	if (SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits,
				    sizeof(limits)))
		AssignProcessToJobObject(job, process);
}

int main(void)
{
	static WCHAR path[LONGEST_PATH];
	GetModuleFileNameW(NULL, path, LONGEST_PATH - sizeof("sp.exe"));
	WCHAR *slash = wcsrchr(path, L'\\');
	memcpy(slash ? slash + 1 : path, L"sp.exe", sizeof(L"sp.exe"));

	SetConsoleCtrlHandler(outlast, TRUE);
	STARTUPINFOW startup = { .cb = sizeof(startup),
				 .dwFlags = STARTF_USESTDHANDLES,
				 .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
				 .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
				 .hStdError = GetStdHandle(STD_ERROR_HANDLE) };
	PROCESS_INFORMATION sp;
	if (!CreateProcessW(path, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &startup,
			    &sp)) {
		fputs("samplepipe: cannot run sp.exe; keep it in the same folder as this program\n",
		      stderr);
		return EXIT_ERROR;
	}
	tie_to_this_process(sp.hProcess);
	DWORD status = EXIT_ERROR;
	WaitForSingleObject(sp.hProcess, INFINITE);
	GetExitCodeProcess(sp.hProcess, &status);
	return (int)status;
}
