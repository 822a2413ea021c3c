// SPDX-License-Identifier: GPL-2.0
#include "runtimes/advice.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

/* A line may quote a target, so targets could make any number of them. */
#define LINES_MAX 32
#define LINE_SIZE 400

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char lines[LINES_MAX][LINE_SIZE];
static unsigned int nr_lines, nr_printed;

static bool is_known(const char *line)
{
	for (unsigned int i = 0; i < nr_lines; i++)
		if (!strcmp(lines[i], line))
			return true;
	return false;
}

void urs_advise(const char *format, ...)
{
	char line[LINE_SIZE] = "";
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&lock);
	if (nr_lines < LINES_MAX && !is_known(line))
		memcpy(lines[nr_lines++], line, sizeof(line));
	pthread_mutex_unlock(&lock);
}

void urs_advice_print(const char *indent)
{
	pthread_mutex_lock(&lock);
	while (nr_printed < nr_lines)
		urs_note("%s%s", indent, lines[nr_printed++]);
	pthread_mutex_unlock(&lock);
}
