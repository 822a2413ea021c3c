// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: thread_state key|tls OFFSET
 *
 * Keeps a thread state as CPython does, for C libraries that no Python at hand is
 * built with. OFFSET is that of its thread id. The parent must trace it, and gets
 * the state's address on standard output.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OTHER_KEYS 40

static __thread void *volatile slots[3];

int main(int argc, char **argv)
{
	static pthread_t others[64];
	pthread_t *state = calloc(64, sizeof(*state));
	pthread_key_t key;

	state[strtoul(argv[2], NULL, 10) / sizeof(*state)] = pthread_self();
	for (int i = 0; i < OTHER_KEYS; i++) {
		pthread_key_create(&key, NULL);
		pthread_setspecific(key, others);
	}
	slots[0] = others;
	if (!strcmp(argv[1], "key"))
		pthread_setspecific(key, state);
	else if (!strcmp(argv[1], "tls"))
		slots[2] = state;
	if (write(STDOUT_FILENO, &state, sizeof(state)) > 0)
		raise(SIGSTOP);
	free(state);
	return 0;
}
