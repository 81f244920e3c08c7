#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/diagnostics.h"

void library_load(const struct library *library, const char *function, void *pointer)
{
	void *handle = dlopen(library->file, RTLD_NOW);
	void *address = handle ? dlsym(handle, function) : NULL;
	if (!address)
		fail("%s needs %s; install %s", library->needed_by, library->file,
		     library->package);
	memcpy(pointer, &address, sizeof(address));
}
