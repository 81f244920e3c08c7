#include "os/library.h"

#include "base/diagnostics.h"

void library_load(const struct library *library, const char *function, void *pointer)
{
	(void)function, (void)pointer;
	fail("%s needs %s, which only the build for desktop Linux can load", library->needed_by,
	     library->package);
}
