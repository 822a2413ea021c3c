/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client of the device for tests. It checks every record that passes, and
 * aborts the test with the reason if one breaks the ABI.
 */
#ifndef SELFTESTS_SESSION_H
#define SELFTESTS_SESSION_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/perf_event.h>

#include "sample.h"

#define SESSION_MAX_CPUS 64
/* For what must come: long enough for a loaded emulator. */
#define SESSION_TIMEOUT_MS 20000

/* Designated initializers for a struct uregsample_config. */
#define CPU_CLOCK                           \
	.event = UREGSAMPLE_EVENT_SOFTWARE, \
	.event_config = PERF_COUNT_SW_CPU_CLOCK
#define ONE_PID(pid) .pids = (uintptr_t)(uint32_t[]){ pid }, .pid_count = 1
#define ONE_TID(tid) .tids = (uintptr_t)(uint32_t[]){ tid }, .tid_count = 1
/* Quick to set up under emulation. */
#define SMALL_BUFFERS \
	.stack_size = 64 << 10, .ring_size = 512 << 10, .cache_size = 128 << 10

struct session_ring {
	const uint8_t *producer;
	uint64_t *consumer;
	uint64_t tail;
	struct uregsample_ring layout;
};

/* What the records so far have added up to. */
struct session_totals {
	uint64_t records[UREGSAMPLE_RECORD_WAKEUP + 1]; /* by type */
	uint64_t lost[UREGSAMPLE_LOSS_CAUSES];
	uint64_t lost_period;
	uint64_t lost_wait_ns;
	uint64_t lost_switch_ins;
	uint64_t bytes; /* without the INFO record */
};

struct session {
	int fd;
	struct uregsample_info info;
	struct uregsample_error error; /* of session_configure() */
	struct uregsample_stats stats; /* of session_stats() */
	struct session_totals seen;
	struct sample sample; /* the last one */
	size_t read_size; /* the most for one read(), or 0 */

	bool mapped;
	struct session_ring rings[SESSION_MAX_CPUS];
	struct urs_stack_decoder *decoders[SESSION_MAX_CPUS];
	uint64_t times[SESSION_MAX_CPUS];
	unsigned int turn;
	unsigned int ring_cpu; /* whose ring the last mapped record was in */
	uint8_t *buffer;
	size_t start, end;
};

/* These return 0 or -errno. */
int session_open(struct session *session);
/* Fills in config.size, and session->info or session->error. */
int session_configure(struct session *session, struct uregsample_config config);
/* Switches from read() to mmap(). */
int session_map(struct session *session);
int session_start(struct session *session);
/* Open, configure, map if it must, and start; prints the reason for a failure. */
int session_begin(struct session *session, struct uregsample_config config);
int session_stop(struct session *session);
int session_stats(struct session *session);

void session_unmap(struct session *session);
void session_close(struct session *session);

/*
 * The next record, valid until the next call; a sample is also parsed into
 * session->sample. NULL after @timeout_ms of silence, or at the end.
 */
const struct uregsample_header *session_next(struct session *session,
					     int timeout_ms);
const struct sample *session_next_sample(struct session *session,
					 int timeout_ms);

/* With SHARE_RINGS, those that have given a record. Otherwise all. */
unsigned int session_rings_in_use(const struct session *session);

/*
 * Stops and reads to the end. Returns whether taken = delivered + lost and the
 * stream agrees with the counters, and prints them if not.
 */
bool session_balances(struct session *session);

/* The same check on the counters alone. */
bool session_stats_balance(struct session *session);

#endif /* SELFTESTS_SESSION_H */
