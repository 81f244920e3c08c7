/* Marks the presents and debug groups of GLX and EGL, however a program finds the functions. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "record/preload/preload.h"

/* Every hooked function takes at most four integers or pointers, and returns at most one. */
typedef uintptr_t word;
typedef word gl_function(word, word, word, word);

enum role { ROLE_NONE, ROLE_GLX_PRESENT, ROLE_EGL_PRESENT, ROLE_LOOKUP, ROLE_PUSH, ROLE_POP };

static enum role role_of(const char *name)
{
	static const struct {
		const char *name;
		enum role role;
	} hooked[] = {
		{ "glXSwapBuffers", ROLE_GLX_PRESENT },
		{ "eglSwapBuffers", ROLE_EGL_PRESENT },
		{ "eglSwapBuffersWithDamageKHR", ROLE_EGL_PRESENT },
		{ "eglSwapBuffersWithDamageEXT", ROLE_EGL_PRESENT },
		{ "glXGetProcAddress", ROLE_LOOKUP },
		{ "glXGetProcAddressARB", ROLE_LOOKUP },
		{ "eglGetProcAddress", ROLE_LOOKUP },
		{ "glPushDebugGroup", ROLE_PUSH },
		{ "glPushDebugGroupKHR", ROLE_PUSH },
		{ "glPopDebugGroup", ROLE_POP },
		{ "glPopDebugGroupKHR", ROLE_POP },
	};
	if (!name || (*name != 'g' && *name != 'e'))
		return ROLE_NONE;
	for (size_t i = 0; i < sizeof(hooked) / sizeof(*hooked); i++)
		if (strcmp(name, hooked[i].name) == 0)
			return hooked[i].role;
	return ROLE_NONE;
}

static void *wrap(enum role role, void *real);

static void mark_group(int length, const char *name)
{
	char text[MESSAGE_TEXT_SIZE];
	int size = snprintf(text, sizeof(text), "B|0|%.*s", length, name ? name : "");
	post_text(MESSAGE_MARKER, 0, text,
		  size < (int)sizeof(text) ? (size_t)size : sizeof(text) - 1);
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static word call(enum role role, gl_function *real, word a, word b, word c, word d)
{
	if (role == ROLE_LOOKUP)
		return (word)wrap(role_of((const char *)a), (void *)real(a, b, c, d));
	if (!marked_call_enter())
		return real(a, b, c, d);
	const char *present = role == ROLE_GLX_PRESENT ? "glXSwapBuffers" : "eglSwapBuffers";
	if (role == ROLE_PUSH)
		mark_group((int)c, (const char *)d);
	else if (role != ROLE_POP)
		post_text(MESSAGE_PRESENT, b, present, strlen(present));
	word result = real(a, b, c, d);
	if (role == ROLE_POP)
		post_text(MESSAGE_MARKER, 0, "E", 1);
	else if (role != ROLE_PUSH)
		post(MESSAGE_PRESENT_END, 0);
	marked_call_leave();
	return result;
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* One name may stand for several functions: a library's, and another tool's wrapper of that. */
#define EIGHT(X, high) \
	X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_WRAPPER(X) \
	EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05)
enum { WRAPPER_COUNT = 48 };

/* The role is in the top byte, above the address. */
enum { ROLE_SHIFT = 56 };
static _Atomic uint64_t wrapped[WRAPPER_COUNT];

static word call_wrapped(word a, word b, word c, word d, size_t index)
{
	uint64_t entry = wrapped[index];
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	gl_function *real = (gl_function *)(entry & ((UINT64_C(1) << ROLE_SHIFT) - 1));
	return call((enum role)(entry >> ROLE_SHIFT), real, a, b, c, d);
}

#define DEFINE_WRAPPER(index)                                       \
	static word wrapper_##index(word a, word b, word c, word d) \
	{                                                           \
		return call_wrapped(a, b, c, d, index);             \
	}
EACH_WRAPPER(DEFINE_WRAPPER)

static bool is_ours(const void *function)
{
	Dl_info own, other;
	return function && dladdr((void *)is_ours, &own) && dladdr(function, &other) &&
	       own.dli_fbase == other.dli_fbase;
}

#define LIST_WRAPPER(index) wrapper_##index,
static gl_function *const wrappers[WRAPPER_COUNT] = { EACH_WRAPPER(LIST_WRAPPER) };

static bool is_wrapper(const void *function)
{
	for (size_t i = 0; i < WRAPPER_COUNT; i++)
		if (function == (void *)wrappers[i])
			return true;
	return false;
}

static void *wrap(enum role role, void *real)
{
	if (!role || !real || !channel || is_wrapper(real))
		return real;
	uint64_t entry = (uint64_t)role << ROLE_SHIFT | (uintptr_t)real;
	for (size_t i = 0; i < WRAPPER_COUNT; i++) {
		uint64_t found = 0;
		if (atomic_compare_exchange_strong(&wrapped[i], &found, entry) || found == entry)
			return (void *)wrappers[i];
	}
	return real;
}

static void *find_in_loaded(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
	void *found = handle ? next_dlsym(handle, name) : NULL;
	if (handle)
		dlclose(handle);
	return is_ours(found) ? NULL : found;
}

/* What `caller` would have found but for our export. It may be in a library that is not global. */
static void *find_hidden(const char *name, const void *caller)
{
	Dl_info place;
	void *found = find_next(name);
	if (!found && dladdr(caller, &place))
		found = find_in_loaded(place.dli_fname, name);
	return found ? found : find_next(name); /* which sets dlerror() */
}

/* After a tail call, the caller is not the one that was linked with the library. */
static gl_function *find_linked(const char *name, const void *caller)
{
	static const char *const libraries[] = { "libGL.so.1", "libGLX.so.0", "libEGL.so.1",
						 "libOpenGL.so.0", "libGLESv2.so.2" };
	void *found = find_hidden(name, caller);
	for (size_t i = 0; !found && i < sizeof(libraries) / sizeof(*libraries); i++)
		found = find_in_loaded(libraries[i], name);
	Dl_info place;
	if (found && dladdr(found, &place)) /* the address is kept, so the library must stay */
		dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	return (gl_function *)found;
}

#define EXPORT_HOOK(name, role)                                                 \
	EXPORTED gl_function name;                                              \
	word name(word a, word b, word c, word d)                               \
	{                                                                       \
		static gl_function *_Atomic real;                               \
		if (!real)                                                      \
			real = find_linked(#name, __builtin_return_address(0)); \
		return real ? call(role, real, a, b, c, d) : 0;                 \
	}
EXPORT_HOOK(glXSwapBuffers, ROLE_GLX_PRESENT)
EXPORT_HOOK(eglSwapBuffers, ROLE_EGL_PRESENT)
EXPORT_HOOK(glXGetProcAddress, ROLE_LOOKUP)
EXPORT_HOOK(glXGetProcAddressARB, ROLE_LOOKUP)
EXPORT_HOOK(eglGetProcAddress, ROLE_LOOKUP)
EXPORT_HOOK(glPushDebugGroup, ROLE_PUSH)
EXPORT_HOOK(glPopDebugGroup, ROLE_POP)

typedef void *dlsym_function(void *handle, const char *name);

static dlsym_function *libc_dlsym(void)
{
	static const char *const versions[] = { "GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5" };
	static dlsym_function *_Atomic found;
	for (size_t i = 0; !found && i < sizeof(versions) / sizeof(*versions); i++)
		found = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
	return found;
}

/* RTLD_NEXT counts from the caller, so this must not end in a tail call. */
__attribute__((noinline)) void *find_next(const char *name)
{
	void *volatile found = libc_dlsym()(RTLD_NEXT, name);
	return found;
}

/* Another preload's hook, or else the C library's. */
static dlsym_function *hidden_dlsym(void)
{
	static dlsym_function *_Atomic found;
	if (!found)
		found = (dlsym_function *)find_next("dlsym");
	return found;
}

void *next_dlsym(void *handle, const char *name)
{
	return hidden_dlsym()(handle, name);
}

__attribute__((noinline)) static void *look_up_hooked(void *handle, const char *name,
						      const void *caller)
{
	void *found = next_dlsym(handle, name);
	if (is_ours(found) && !is_wrapper(found))
		found = find_hidden(name, caller);
	found = wrap(role_of(name), found);
	if (found)
		dlerror(); /* the search may have failed on its way */
	return found;
}

/* It leaves by a tail call, so that RTLD_NEXT and RTLD_DEFAULT count from the true caller. */
static void *look_up(void *handle, const char *name, const void *caller)
{
	if (handle == RTLD_NEXT || !role_of(name))
		return hidden_dlsym()(handle, name);
	return look_up_hooked(handle, name, caller);
}

/* A preload that comes before us looks for the next dlsym() by version, and would pass us over. */
#define EXPORT_DLSYM(suffix, version)                                             \
	EXPORTED void *samplepipe_dlsym_##suffix(void *handle, const char *name); \
	void *samplepipe_dlsym_##suffix(void *handle, const char *name)           \
	{                                                                         \
		return look_up(handle, name, __builtin_return_address(0));        \
	}                                                                         \
	__asm__(".symver samplepipe_dlsym_" #suffix ",dlsym@" version);
EXPORT_DLSYM(x86_64, "GLIBC_2.2.5")
EXPORT_DLSYM(aarch64, "GLIBC_2.17")
EXPORT_DLSYM(current, "@GLIBC_2.34")
