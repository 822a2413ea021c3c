// SPDX-License-Identifier: GPL-2.0
/* A seeded run of ioctls, reads and mappings, with valid and invalid arguments. */
#include <poll.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"

#define FILES 4
#define AREA_SIZE (64 * KIB)
/* Setting up and tearing down take a thousand times as long as the rest. */
#define RARELY 2000

static char *area; /* ends at an inaccessible page */
static int cgroup_fd;

struct score {
	unsigned long configured, started, read, mapped;
};

static uint64_t edgy_number(void)
{
	switch (random_below(5)) {
	case 0:
		return random_below(8);
	case 1:
		return 1ULL << random_below(64);
	case 2:
		return (1ULL << random_below(33)) - 1;
	case 3:
		return -random_below(4);
	default:
		return random_word() >> random_below(64);
	}
}

static void *edgy_pointer(void)
{
	if (!random_below(8))
		return random_below(2) ? NULL : (void *)-4096L;
	return area + AREA_SIZE -
	       4 * (1 + random_below(random_below(2) ? 64 : AREA_SIZE / 4));
}

static bool configure(struct session *session)
{
	struct uregsample_config config = {
		.flags = random_below(UREGSAMPLE_CONFIG_SHARE_RINGS * 2) &
			 random_word(),
		.event = random_below(UREGSAMPLE_EVENT_PMU + 1),
		.event_config = random_below(2) ? 0 : random_below(10),
		TINY_BUFFERS,
	};
	const uint32_t self = getpid();
	uint32_t words[sizeof(config) / 4];

	if (random_below(2)) {
		config.pids = (uintptr_t)&self;
		config.pid_count = 1;
	}
	if (config.flags & UREGSAMPLE_CONFIG_CGROUP)
		config.cgroup_fd = cgroup_fd;
	memcpy(words, &config, sizeof(config));
	for (uint64_t i = random_below(4); i; i--)
		words[random_below(ARRAY_SIZE(words))] = edgy_number();
	memcpy(&config, words, sizeof(config));
	/* A probe at any other offset would crash this program. */
	if (config.event == UREGSAMPLE_EVENT_FUNCTION && !config.probe_path) {
		config.probe_path = (uintptr_t) "/proc/self/exe";
		config.event_config = probed_offset();
	}
	return !session_configure(session, config);
}

static void any_ioctl(struct session *session)
{
	unsigned long command = _IO(UREGSAMPLE_IOC_TYPE, random_below(12));
	uint32_t *argument = edgy_pointer();

	if (command == UREGSAMPLE_IOC_STOP && random_below(RARELY / 10))
		return;
	if ((uintptr_t)argument - (uintptr_t)area < AREA_SIZE)
		*argument = random_below(2) ? random_below(200) : edgy_number();
	/* Only the upper bits: other types are the kernel's own ioctls. */
	if (!random_below(10))
		command |= random_word() << 16;
	ioctl(session->fd, command, argument);
}

static bool any_mapping(struct session *session)
{
	struct uregsample_ring ring = { .size = sizeof(ring),
					.index = random_below(5) };
	bool producer = random_below(2);
	uint64_t size, offset;
	void *mapping;

	ioctl(session->fd, UREGSAMPLE_IOC_RING, &ring);
	size = producer ? ring.producer_size : ring.consumer_size;
	offset = producer ? ring.producer_offset : ring.consumer_offset;
	if (!random_below(4))
		size = edgy_number() % (64 * MIB);
	if (!random_below(4))
		offset = edgy_number() * getpagesize();
	mapping = mmap(NULL, size, (int)random_below(8),
		       random_below(8) ? MAP_SHARED : MAP_PRIVATE, session->fd,
		       (off_t)offset);
	if (mapping == MAP_FAILED)
		return false;
	if (!mprotect(mapping, size, PROT_READ | PROT_WRITE)) {
		MUST(size <= (uint64_t)getpagesize());
		*(uint64_t *)mapping = edgy_number();
	}
	munmap(mapping, size);
	return true;
}

static void renew(struct session *session, struct score *score)
{
	MUST(session_stats(session) == -EBADFD ||
	     session_stats_balance(session));
	session_close(session);
	MUST(!session_open(session));
	for (int tries = (int)random_below(40); tries; tries--) {
		if (configure(session)) {
			score->configured++;
			score->started += random_below(4) &&
					  !session_start(session);
			break;
		}
	}
	/* Either way of reading excludes the other. */
	if (random_below(2) && session->info.ring_count)
		session_map(session);
}

static void any_call(struct session *session, struct score *score)
{
	struct pollfd waiter = { .fd = session->fd, .events = POLLIN };
	uint64_t choice = random_below(10);

	if (!random_below(RARELY))
		renew(session, score);
	else if (choice < 4)
		any_ioctl(session);
	else if (choice < 5)
		configure(session);
	else if (choice < 8)
		score->read +=
			read(session->fd, edgy_pointer(), edgy_number()) > 0;
	else if (choice < 9)
		score->mapped += any_mapping(session);
	else
		poll(&waiter, 1, 0);
}

STRESS_TEST(random_calls)
{
	const unsigned long calls = knob("URS_STRESS_CALLS", 1000000);
	static struct session sessions[FILES];
	struct score score = {};

	setting_set(PARAMETER("frequency"), 199);
	setting_set(PARAMETER("max_frequency"), 1000);
	setting_set(PARAMETER("max_memory_mb"), 64);
	setting_set(PARAMETER("max_cpu_budget"), 250);
	cgroup_fd = open(CGROUPS, O_RDONLY);
	ASSERT_GE(cgroup_fd, 0);
	area = map_anonymous(AREA_SIZE + getpagesize());
	ASSERT_EQ(0, mprotect(area + AREA_SIZE, getpagesize(), PROT_NONE));
	for (int i = 0; i < FILES; i++) {
		ASSERT_EQ(0, session_open(&sessions[i]));
		renew(&sessions[i], &score);
	}
	for (unsigned long i = 0; i < calls; i++) {
		any_call(&sessions[random_below(FILES)], &score);
		if (i % 64 == 0)
			probed(0);
	}
	for (int i = 0; i < FILES; i++) {
		renew(&sessions[i], &score);
		session_close(&sessions[i]);
	}
	TH_LOG("%lu calls: %lu sessions, %lu started, %lu reads, %lu mappings",
	       calls, score.configured, score.started, score.read,
	       score.mapped);
	EXPECT_TRUE(score.started && score.read && score.mapped);
}

TEST_HARNESS_MAIN
