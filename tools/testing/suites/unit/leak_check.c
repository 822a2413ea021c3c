// SPDX-License-Identifier: GPL-2.0
/*
 * The harness ends each test with _exit(), which skips LeakSanitizer's scan.
 * Sanitized unit tests are linked so that the scan runs all the same.
 */
#include <stdlib.h>

int __lsan_do_recoverable_leak_check(void);
void __real__exit(int status);
void __wrap__exit(int status);

void __wrap__exit(int status)
{
	if (!status && __lsan_do_recoverable_leak_check())
		status = EXIT_FAILURE;
	__real__exit(status);
}
