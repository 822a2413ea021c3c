// SPDX-License-Identifier: GPL-2.0
/* Usage: embed LIBPYTHON ARGUMENT...: runs Python from that library. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>

/* More than glibc has room for in the thread's own struct. */
#define OTHER_KEYS 40

int main(int argc, char **argv)
{
	int (*python_main)(int argc, char **argv);
	pthread_key_t key;
	void *library;

	for (int i = 0; i < OTHER_KEYS; i++)
		if (pthread_key_create(&key, NULL) ||
		    pthread_setspecific(key, argv + i % argc))
			errx(1, "cannot make a key");
	library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
	python_main = library ? dlsym(library, "Py_BytesMain") : NULL;
	if (!python_main)
		errx(1, "%s", dlerror());
	return python_main(argc - 1, argv + 1) != 0;
}
