// SPDX-License-Identifier: GPL-2.0
#include "session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_SIZE ((size_t)256 << 10)
#define BUFFER_SIZE (UREGSAMPLE_MAX_RECORD_SIZE + READ_SIZE)

static void require(bool condition, const char *otherwise)
{
	if (condition)
		return;
	fprintf(stderr, "# the device broke its ABI: %s\n", otherwise);
	abort();
}

static int control(struct session *session, unsigned long command,
		   void *argument)
{
	return ioctl(session->fd, command, argument) ? -errno : 0;
}

int session_open(struct session *session)
{
	memset(session, 0, sizeof(*session));
	session->fd = open(UREGSAMPLE_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (session->fd < 0)
		return -errno;
	session->info.size = sizeof(session->info);
	return control(session, UREGSAMPLE_IOC_INFO, &session->info);
}

int session_configure(struct session *session, struct uregsample_config config)
{
	int err;

	config.size = sizeof(config);
	err = control(session, UREGSAMPLE_IOC_CONFIGURE, &config);
	if (!err)
		return control(session, UREGSAMPLE_IOC_INFO, &session->info);
	session->error.size = sizeof(session->error);
	control(session, UREGSAMPLE_IOC_ERROR, &session->error);
	return err;
}

static int map_ring(struct session *session, struct session_ring *ring)
{
	const struct uregsample_ring *layout = &ring->layout;
	void *area = mmap(NULL, layout->producer_size, PROT_READ, MAP_SHARED,
			  session->fd, (off_t)layout->producer_offset);

	if (area == MAP_FAILED)
		return -errno;
	ring->producer = area;
	area = mmap(NULL, layout->consumer_size, PROT_READ | PROT_WRITE,
		    MAP_SHARED, session->fd, (off_t)layout->consumer_offset);
	if (area == MAP_FAILED)
		return -errno;
	ring->consumer = area;
	return 0;
}

int session_map(struct session *session)
{
	if (session->info.ring_count > SESSION_MAX_CPUS)
		return -E2BIG;
	session->mapped = true;
	for (unsigned int i = 0; i < session->info.ring_count; i++) {
		struct session_ring *ring = &session->rings[i];
		int err;

		ring->layout.size = sizeof(ring->layout);
		ring->layout.index = i;
		err = control(session, UREGSAMPLE_IOC_RING, &ring->layout);
		if (!err)
			err = map_ring(session, ring);
		if (err)
			return err;
	}
	return 0;
}

int session_start(struct session *session)
{
	return control(session, UREGSAMPLE_IOC_START, NULL);
}

int session_begin(struct session *session, struct uregsample_config config)
{
	int err = session_open(session);

	if (!err)
		err = session_configure(session, config);
	if (!err && (config.flags & UREGSAMPLE_CONFIG_SHARE_RINGS))
		err = session_map(session);
	if (!err)
		err = session_start(session);
	if (err)
		fprintf(stderr, "# no session: %s; %s\n", strerror(-err),
			session->error.message);
	return err;
}

int session_stop(struct session *session)
{
	return control(session, UREGSAMPLE_IOC_STOP, NULL);
}

int session_stats(struct session *session)
{
	session->stats.size = sizeof(session->stats);
	return control(session, UREGSAMPLE_IOC_STATS, &session->stats);
}

void session_unmap(struct session *session)
{
	for (int i = 0; i < SESSION_MAX_CPUS; i++) {
		struct session_ring *ring = &session->rings[i];

		if (ring->producer)
			munmap((void *)ring->producer,
			       ring->layout.producer_size);
		if (ring->consumer)
			munmap(ring->consumer, ring->layout.consumer_size);
		ring->producer = NULL;
		ring->consumer = NULL;
	}
}

void session_close(struct session *session)
{
	session_unmap(session);
	for (int i = 0; i < SESSION_MAX_CPUS; i++)
		urs_stack_decoder_free(session->decoders[i]);
	free(session->buffer);
	if (session->fd >= 0)
		close(session->fd);
	memset(session, 0, sizeof(*session));
	session->fd = -1;
}

static void require_size(const struct uregsample_header *record)
{
	require(record->size >= sizeof(*record) && record->size % 8 == 0 &&
			record->size <= UREGSAMPLE_MAX_RECORD_SIZE,
		"a record has a bad size");
}

static const struct uregsample_header *take_mapped(struct session *session)
{
	for (unsigned int i = 0; i < session->info.ring_count; i++) {
		struct session_ring *ring =
			&session->rings[session->turn++ %
					session->info.ring_count];
		const uint64_t *head = (const void *)ring->producer;
		const struct uregsample_header *record;

		__atomic_store_n(ring->consumer, ring->tail, __ATOMIC_RELEASE);
		if (__atomic_load_n(head, __ATOMIC_ACQUIRE) == ring->tail)
			continue;
		record = (const void *)(ring->producer +
					ring->layout.data_offset +
					ring->tail % ring->layout.data_size);
		require_size(record);
		session->ring_cpu = ring->layout.cpu;
		require(record->cpu == ring->layout.cpu ||
				(session->info.config_flags &
				 UREGSAMPLE_CONFIG_SHARE_RINGS),
			"a record has another ring's CPU");
		ring->tail += record->size;
		return record;
	}
	return NULL;
}

static const struct uregsample_header *take_read(struct session *session)
{
	if (!session->buffer)
		session->buffer = malloc(BUFFER_SIZE);
	if (!session->buffer)
		abort();
	for (;;) {
		const struct uregsample_header *record =
			(const void *)(session->buffer + session->start);
		size_t have = session->end - session->start;
		ssize_t got;

		if (have >= sizeof(*record)) {
			require_size(record);
			if (have >= record->size) {
				session->start += record->size;
				return record;
			}
		}
		if (session->start)
			memmove(session->buffer, record, have);
		session->start = 0;
		session->end = have;
		got = read(session->fd, session->buffer + have,
			   session->read_size ?: READ_SIZE);
		require(got >= 0 || errno == EAGAIN || errno == EINTR,
			strerror(errno));
		require(got || !have, "the stream ends within a record");
		if (got <= 0)
			return NULL;
		session->end += got;
	}
}

static void add_lost(struct session_totals *seen,
		     const struct uregsample_lost *lost)
{
	require(lost->header.size == sizeof(*lost), "LOST has a bad size");
	for (int i = 0; i < UREGSAMPLE_LOSS_CAUSES; i++)
		seen->lost[i] += lost->samples[i];
	seen->lost_period += lost->period;
	seen->lost_wait_ns += lost->wait_ns;
	seen->lost_switch_ins += lost->switch_ins;
}

static void account(struct session *session,
		    const struct uregsample_header *record)
{
	unsigned int ring = session->mapped ? session->ring_cpu : record->cpu;
	struct urs_stack_decoder **decoder;

	require(record->type && record->type <= UREGSAMPLE_RECORD_WAKEUP &&
			record->cpu < SESSION_MAX_CPUS,
		"a record has a bad type or CPU");
	session->seen.records[record->type]++;
	if (record->type == UREGSAMPLE_RECORD_INFO)
		return;
	require(record->time >= session->times[ring], "time went back");
	session->times[ring] = record->type == UREGSAMPLE_RECORD_STOP ?
				       UINT64_MAX :
				       record->time;
	session->seen.bytes += record->size;

	decoder = &session->decoders[ring];
	if (!*decoder)
		*decoder = urs_stack_decoder_new();
	if (!*decoder)
		abort();
	if (record->type == UREGSAMPLE_RECORD_LOST) {
		add_lost(&session->seen, (const void *)record);
	} else if (record->type == UREGSAMPLE_RECORD_SAMPLE) {
		const char *fault =
			sample_parse(&session->sample, record, *decoder);

		require(!fault, fault);
	}
}

const struct uregsample_header *session_next(struct session *session,
					     int timeout_ms)
{
	struct pollfd waiter = { .fd = session->fd, .events = POLLIN };
	bool last_try = !timeout_ms;

	for (;;) {
		const struct uregsample_header *record =
			session->mapped ? take_mapped(session) :
					  take_read(session);

		if (record) {
			account(session, record);
			return record;
		}
		if (last_try)
			return NULL;
		last_try = !poll(&waiter, 1, timeout_ms) ||
			   (waiter.revents & POLLHUP);
	}
}

const struct sample *session_next_sample(struct session *session,
					 int timeout_ms)
{
	const struct uregsample_header *record;

	while ((record = session_next(session, timeout_ms))) {
		if (record->type == UREGSAMPLE_RECORD_SAMPLE)
			return &session->sample;
	}
	return NULL;
}

static bool same(const char *what, uint64_t expected, uint64_t got)
{
	if (expected != got)
		fprintf(stderr, "# %s: %llu, but should be %llu\n", what,
			(unsigned long long)got, (unsigned long long)expected);
	return expected == got;
}

bool session_stats_balance(struct session *session)
{
	const struct uregsample_stats *stats = &session->stats;
	uint64_t lost = 0;

	if (session_stop(session) || session_stats(session))
		return false;
	for (int i = 0; i < UREGSAMPLE_LOSS_CAUSES; i++)
		lost += stats->lost[i];
	return same("delivered + lost", stats->taken, stats->delivered + lost);
}

unsigned int session_rings_in_use(const struct session *session)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < session->info.ring_count; i++)
		count += !(session->info.config_flags &
			   UREGSAMPLE_CONFIG_SHARE_RINGS) ||
			 session->rings[i].tail;
	return count;
}

bool session_balances(struct session *session)
{
	const struct uregsample_stats *stats = &session->stats;
	const struct session_totals *seen = &session->seen;
	bool good = session_stats_balance(session);

	while (session_next(session, 0))
		;
	for (int i = 0; i < UREGSAMPLE_LOSS_CAUSES; i++)
		good &= same("losses in the stream", stats->lost[i],
			     seen->lost[i]);
	return good &&
	       same("lost switch-ins", stats->lost_switch_ins,
		    seen->lost_switch_ins) &&
	       same("samples", stats->delivered,
		    seen->records[UREGSAMPLE_RECORD_SAMPLE]) &&
	       same("STOP records", session_rings_in_use(session),
		    seen->records[UREGSAMPLE_RECORD_STOP]) &&
	       same("bytes", stats->ring_bytes, seen->bytes);
}
