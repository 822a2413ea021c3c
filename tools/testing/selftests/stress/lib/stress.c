// SPDX-License-Identifier: GPL-2.0
#include "stress.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CHILDREN 16
#define MEMINFO "/proc/meminfo"

static uint64_t random_state;

unsigned long knob(const char *name, unsigned long otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : otherwise;
}

uint64_t stress_deadline(void)
{
	return now_ns() + knob("URS_STRESS_SECONDS", 10) * 1000 * MS;
}

void random_branch(uint64_t branch)
{
	random_state =
		(knob("URS_SEED", 1) << 32 | branch) * 0x9e3779b97f4a7c15 | 1;
}

/* xorshift */
uint64_t random_word(void)
{
	if (!random_state)
		random_branch(0);
	random_state ^= random_state << 13;
	random_state ^= random_state >> 7;
	random_state ^= random_state << 17;
	return random_state;
}

uint64_t random_below(uint64_t limit)
{
	return random_word() % limit;
}

long read_kib(const char *path, const char *field)
{
	int fd = open(path, O_RDONLY);
	char text[8192] = "";
	const char *line;

	must(read(fd, text, sizeof(text) - 1) > 0, path);
	close(fd);
	line = strstr(text, field);
	must(line, field);
	return line ? strtol(line + strlen(field), NULL, 10) : 0;
}

/* Free pages that wait in a CPU's own lists are not part of MemFree. */
static long per_cpu_free_kib(void)
{
	FILE *zones = fopen("/proc/zoneinfo", "re");
	const char *count;
	char line[256];
	long pages = 0;

	MUST(zones);
	while (fgets(line, sizeof(line), zones)) {
		count = strstr(line, " count:");
		if (count)
			pages += strtol(count + strlen(" count:"), NULL, 10);
	}
	fclose(zones);
	return pages * (getpagesize() / 1024);
}

long kernel_kib(void)
{
	return read_kib(MEMINFO, "MemTotal:") - read_kib(MEMINFO, "MemFree:") -
	       read_kib(MEMINFO, "\nCached:") -
	       read_kib(MEMINFO, "AnonPages:") -
	       read_kib(MEMINFO, "SReclaimable:") - per_cpu_free_kib();
}

long kernel_pages_kib(void)
{
	return kernel_kib() - read_kib(MEMINFO, "SUnreclaim:");
}

bool removed_cgroups_are_freed(void)
{
	uint64_t deadline = now_ns() + 3 * MS * SESSION_TIMEOUT_MS;

	while (read_kib(CGROUPS "/cgroup.stat", "nr_dying_descendants")) {
		if (now_ns() > deadline)
			return false;
		sleep_ms(100);
	}
	return true;
}

void watchers_begin(struct watchers *watchers)
{
	const struct uregsample_config configs[WATCHERS] = {
		{ .frequency = 499, .interrupted_regs = 1 },
		{ CPU_CLOCK, .frequency = 251,
		  .flags = UREGSAMPLE_CONFIG_OFF_CPU |
			   UREGSAMPLE_CONFIG_UNBIASED |
			   UREGSAMPLE_CONFIG_SHARE_RINGS,
		  SMALL_BUFFERS },
		{ .event = UREGSAMPLE_EVENT_SOFTWARE,
		  .event_config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		  .period = 3,
		  .flags = UREGSAMPLE_CONFIG_OFF_CPU,
		  .min_block_ns = MS,
		  ONE_PID(getpid()),
		  SMALL_BUFFERS },
		{ .event = UREGSAMPLE_EVENT_SOFTWARE,
		  .event_config = PERF_COUNT_SW_PAGE_FAULTS,
		  .period = 7,
		  .flags = UREGSAMPLE_CONFIG_SHARE_RINGS,
		  ONE_PID(getpid()),
		  TINY_BUFFERS },
	};

	for (int i = 0; i < WATCHERS; i++)
		MUST(!session_begin(&watchers->sessions[i], configs[i]));
}

void watchers_read(struct watchers *watchers)
{
	for (int i = 0; i < WATCHERS; i++) {
		for (int n = 0;
		     n < 500 && session_next(&watchers->sessions[i], 0); n++)
			;
	}
	sleep_ms(10);
}

bool watchers_end(struct watchers *watchers)
{
	bool good = true;

	for (int i = 0; i < WATCHERS; i++)
		good &= !session_stop(&watchers->sessions[i]);
	for (int i = 0; i < WATCHERS; i++) {
		struct session *session = &watchers->sessions[i];

		good &= session_balances(session) && session->stats.delivered;
		fprintf(stderr,
			"# watcher %d: %llu taken, %llu delivered, %llu skipped\n",
			i, session->stats.taken, session->stats.delivered,
			session->stats.skipped);
		session_close(session);
	}
	return good;
}

void sample_while(struct uregsample_config config, void (*body)(void),
		  int times)
{
	struct session session;

	if (random_below(2))
		config.flags |= UREGSAMPLE_CONFIG_SHARE_RINGS;
	MUST(!session_begin(&session, config));
	while (times--) {
		body();
		for (int n = 0; n < 100 && session_next(&session, 0); n++)
			;
	}
	MUST(session_balances(&session));
	session_close(&session);
}

struct job {
	void (*body)(void);
	uint64_t deadline;
	int number;
};

static void repeat(void *argument)
{
	const struct job *job = argument;

	random_branch(1 + job->number);
	do {
		job->body();
	} while (now_ns() < job->deadline);
}

bool watch_children(void (*body)(void), int count)
{
	static struct watchers watchers;
	struct job job = { .body = body };
	pid_t children[MAX_CHILDREN];
	bool good = true;

	watchers_begin(&watchers);
	job.deadline = stress_deadline();
	for (; job.number < count; job.number++)
		children[job.number] = child_start(repeat, &job);
	while (now_ns() < job.deadline)
		watchers_read(&watchers);
	for (int i = 0; i < count; i++)
		good &= !child_wait(children[i]);
	return watchers_end(&watchers) && good;
}
