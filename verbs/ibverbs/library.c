//go:build linux

#include "library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct library library;

static pthread_mutex_t printed_lock = PTHREAD_MUTEX_INITIALIZER;
static char printed[1024];
static size_t printed_length;

static ssize_t keep_printed(void *cookie, const char *text, size_t length)
{
	pthread_mutex_lock(&printed_lock);
	size_t room = sizeof printed - printed_length, kept = length < room ? length : room;
	memcpy(printed + printed_length, text, kept);
	printed_length += kept;
	pthread_mutex_unlock(&printed_lock);
	return length;
}

size_t take_printed(char *text, size_t room)
{
	pthread_mutex_lock(&printed_lock);
	size_t length = printed_length < room ? printed_length : room;
	memcpy(text, printed, length);
	printed_length = 0;
	pthread_mutex_unlock(&printed_lock);
	return length;
}

/* The libraries warn on C's stderr, which would tear the screen. Go's own stays as it is. */
static void capture_stderr(void)
{
	FILE *keeper = fopencookie(NULL, "w", (cookie_io_functions_t){.write = keep_printed});
	if (keeper) {
		setbuf(keeper, NULL);
		stderr = keeper;
	}
}

#define BIND(result, name, version, parameters, arguments) library.name = dlvsym(handle, #name, version);
#define REQUIRE(result, name, version, parameters, arguments) \
	if (!(library.name = dlvsym(handle, #name, version))) \
		return strdup(dlerror());

const char *load_verbs(void)
{
	capture_stderr();
	void *handle = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_GLOBAL);
	if (!handle)
		return strdup(dlerror());
	VERBS_FUNCTIONS(REQUIRE)
	NEWER_VERBS_FUNCTIONS(BIND)
	/* It must come before any registration, and does nothing where the kernel needs no help. */
	ibv_fork_init();
	return NULL;
}

const char *load_cm(void)
{
	void *handle = dlopen("librdmacm.so.1", RTLD_NOW);
	if (!handle)
		return strdup(dlerror());
	CM_FUNCTIONS(REQUIRE)
	return NULL;
}
