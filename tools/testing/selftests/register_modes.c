// SPDX-License-Identifier: GPL-2.0
/* The three masks of a session, and the contexts of a call chain. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"
#include "lib/known_regs.h"
#include "lib/session.h"

#define ENOUGH 20
#define IP_AND_SP (1ULL << KNOWN_IP | 1ULL << KNOWN_SP)
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"

#ifdef __x86_64__
#define IN_NO_FRAME KNOWN_REG(FS)
#else
#define IN_NO_FRAME KNOWN_REG(VG)
#endif

#define CONFIG(...)                                                  \
	((struct uregsample_config){ SMALL_BUFFERS, .wakeup_ms = 20, \
				     __VA_ARGS__ })

FIXTURE(modes)
{
	struct known_loop loop;
	struct session session;
	char kptr_restrict;
};

static int set_kptr_restrict(char level)
{
	int fd = open(KPTR_RESTRICT, O_WRONLY);
	int error = write(fd, &level, 1) == 1 ? 0 : -errno;

	close(fd);
	return error;
}

static FIXTURE_SETUP(modes)
{
	int fd = open(KPTR_RESTRICT, O_RDONLY);

	ASSERT_EQ(1, read(fd, &self->kptr_restrict, 1));
	close(fd);
	ASSERT_EQ(0, session_open(&self->session));
}

static FIXTURE_TEARDOWN(modes)
{
	set_kptr_restrict(self->kptr_restrict);
	known_loop_stop(&self->loop);
	session_close(&self->session);
}

typedef void check_fn(struct __test_metadata *_metadata,
		      const struct sample *sample);

/* Checks enough samples of user mode, and of the kernel unless left out. */
static void check_samples(struct __test_metadata *_metadata,
			  FIXTURE_DATA(modes) * self,
			  struct uregsample_config config, check_fn *check)
{
	bool user_only = config.flags & UREGSAMPLE_CONFIG_USER_ONLY;
	unsigned int user = 0, kernel = 0;

	ASSERT_EQ(0, known_loop_start(&self->loop, 64, "syscall", 0));
	config.pids = (uintptr_t)&self->loop.pid;
	config.pid_count = 1;
	ASSERT_EQ(0, session_configure(&self->session, config));
	ASSERT_EQ(0, session_start(&self->session));
	while (user < ENOUGH || (!user_only && kernel < ENOUGH)) {
		const struct sample *sample =
			session_next_sample(&self->session, SESSION_TIMEOUT_MS);

		ASSERT_NE(NULL, sample);
		if (sample->record.user == UREGSAMPLE_USER_SWITCHED)
			continue;
		if (sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL)
			kernel++;
		else
			user++;
		check(_metadata, sample);
	}
	if (user_only)
		EXPECT_EQ(0, kernel);
}

static void has_only_ip_and_sp(struct __test_metadata *_metadata,
			       const struct sample *sample)
{
	ASSERT_EQ(IP_AND_SP, sample->user.mask);
	ASSERT_EQ(0,
		  sample->record.flags & (UREGSAMPLE_SAMPLE_INTERRUPTED_REGS |
					  UREGSAMPLE_SAMPLE_PRECISE_REGS |
					  UREGSAMPLE_SAMPLE_EXACT));
}

TEST_F(modes, user_mask_selects)
{
	check_samples(_metadata, self, CONFIG(.user_regs = IP_AND_SP),
		      has_only_ip_and_sp);
}

static void has_interrupted_regs(struct __test_metadata *_metadata,
				 const struct sample *sample)
{
	const struct sample_regs *regs = &sample->interrupted;

	ASSERT_EQ(KNOWN_ALL_REGS, regs->mask);
	if (sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL) {
		ASSERT_LT((int64_t)regs->value[KNOWN_IP], 0);
		ASSERT_LT((int64_t)regs->value[KNOWN_SP], 0);
		ASSERT_EQ(regs->value[KNOWN_IP], sample->chain[0]);
	} else {
		ASSERT_EQ(0, memcmp(regs, &sample->user, sizeof(*regs)));
	}
}

TEST_F(modes, interrupted_regs_are_the_kernels_or_the_users)
{
	check_samples(_metadata, self,
		      CONFIG(CPU_CLOCK, .user_regs = KNOWN_ALL_REGS,
			     .interrupted_regs = KNOWN_ALL_REGS),
		      has_interrupted_regs);
}

static void has_contexts(struct __test_metadata *_metadata,
			 const struct sample *sample)
{
	const uint16_t *counts = sample->record.chain;
	unsigned int frames = counts[UREGSAMPLE_CONTEXT_KERNEL];

	ASSERT_EQ(0, counts[UREGSAMPLE_CONTEXT_HYPERVISOR]);
	ASSERT_EQ(!!(sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL),
		  frames > 0);
	ASSERT_EQ(1, counts[UREGSAMPLE_CONTEXT_USER]);
	for (unsigned int i = 0; i < frames; i++)
		ASSERT_LT((int64_t)sample->chain[i], 0);
	ASSERT_EQ(sample_ip(sample), sample->chain[frames]);
}

TEST_F(modes, chain_has_a_count_for_each_context)
{
	check_samples(_metadata, self, CONFIG(), has_contexts);
}

static void expect_refusal(struct __test_metadata *_metadata,
			   struct session *session,
			   struct uregsample_config config, int error,
			   const char *field)
{
	EXPECT_EQ(-error, session_configure(session, config));
	EXPECT_EQ(0, strncmp(session->error.message, field, strlen(field)))
	TH_LOG("%s", session->error.message);
}

TEST_F(modes, hidden_kernel_keeps_its_registers)
{
	struct uregsample_config config =
		CONFIG(CPU_CLOCK, .user_regs = KNOWN_ALL_REGS,
		       .interrupted_regs = KNOWN_ALL_REGS);

	ASSERT_EQ(0, set_kptr_restrict('2'));
	expect_refusal(_metadata, &self->session, config, EPERM,
		       "interrupted_regs: ");
	config.flags = UREGSAMPLE_CONFIG_USER_ONLY;
	check_samples(_metadata, self, config, has_interrupted_regs);
}

TEST_F(modes, unknown_registers_are_refused)
{
	expect_refusal(_metadata, &self->session,
		       CONFIG(.user_regs = IP_AND_SP | IN_NO_FRAME), EINVAL,
		       "user_regs: ");
	expect_refusal(_metadata, &self->session,
		       CONFIG(.interrupted_regs = 1ULL << 63), EINVAL,
		       "interrupted_regs: ");
	expect_refusal(_metadata, &self->session,
		       CONFIG(.precise = 1, .precise_regs = IN_NO_FRAME),
		       EINVAL, "precise_regs: ");
}

TEST_F(modes, modes_that_the_event_lacks_are_refused)
{
	expect_refusal(_metadata, &self->session,
		       CONFIG(CPU_CLOCK, .precise = 1), EINVAL, "precise: ");
	expect_refusal(_metadata, &self->session,
		       CONFIG(.precise_regs = IP_AND_SP), EINVAL,
		       "precise_regs: ");
	expect_refusal(_metadata, &self->session,
		       CONFIG(.event = UREGSAMPLE_EVENT_SOFTWARE,
			      .event_config = PERF_COUNT_SW_CONTEXT_SWITCHES,
			      .interrupted_regs = IP_AND_SP),
		       EINVAL, "interrupted_regs: ");
}

TEST_F(modes, precise_needs_the_hardware)
{
	struct uregsample_info info = { .size = sizeof(info) };

	ASSERT_EQ(0, ioctl(self->session.fd, UREGSAMPLE_IOC_INFO, &info));
	EXPECT_EQ(KNOWN_ALL_REGS, info.supported_user_regs);
	EXPECT_EQ(KNOWN_ALL_REGS, info.supported_interrupted_regs);
	if (info.supported_precise_regs)
		SKIP(return, "this machine has precise events");
	expect_refusal(_metadata, &self->session, CONFIG(.precise = 2),
		       EOPNOTSUPP, "precise: ");
}

TEST_HARNESS_MAIN
