// SPDX-License-Identifier: GPL-2.0
/* Runs stacks/go as a library, which it loads as an interpreter would. */
#include <dlfcn.h>
#include <err.h>
#include <stddef.h>

int main(void)
{
	void *library = dlopen("$ORIGIN/library.so", RTLD_NOW);
	void (*enters)(void) = library ? dlsym(library, "enters") : NULL;

	if (!enters)
		errx(1, "%s", dlerror());
	enters();
	return 0;
}
