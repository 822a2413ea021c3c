// SPDX-License-Identifier: GPL-2.0
/* Precise events, against the test module's imitation of PEBS and IBS. */
#include "kselftest_harness.h"
#include "selftests/lib/nmi.h"
#include "selftests/lib/regs_tally.h"

#define ENOUGH 20

FIXTURE(precise)
{
	struct known_loop loop;
	struct session session;
};

FIXTURE_VARIANT(precise)
{
	const char *hardware;
	unsigned int level;
	uint64_t asked;
	uint64_t given;
	uint64_t refused;
};

FIXTURE_VARIANT_ADD(precise, pebs_exact){
	.hardware = "precise=pebs",
	.level = 2,
	.asked = KNOWN_REG(IP) | KNOWN_REG(BX),
	.given = KNOWN_REG(IP) | KNOWN_REG(BX),
	.refused = KNOWN_REG(FLAGS),
};

FIXTURE_VARIANT_ADD(precise, pebs_with_skid){
	.hardware = "precise=pebs",
	.level = 1,
	.asked = KNOWN_REG(IP),
	.given = KNOWN_REG(IP),
	.refused = KNOWN_REG(CS),
};

FIXTURE_VARIANT_ADD(precise, ibs){
	.hardware = "precise=ibs",
	.level = 2,
	.asked = KNOWN_REG(IP),
	.given = KNOWN_REG(IP),
	.refused = KNOWN_REG(BX),
};

/* IBS marks every ip that it has recorded as exact. */
FIXTURE_VARIANT_ADD(precise, ibs_without_an_ip){
	.hardware = "precise=ibs",
	.level = 1,
	.asked = KNOWN_REG(IP),
	.refused = KNOWN_REG(SP),
};

static FIXTURE_SETUP(precise)
{
	if (nmi_skip_reason())
		SKIP_IN_SETUP(nmi_skip_reason());
	ASSERT_EQ(0, nmi_load(variant->hardware));
	ASSERT_EQ(0, known_loop_start(&self->loop, 64, "syscall", NMI_CPU));
	ASSERT_EQ(0, session_open(&self->session));
}

static FIXTURE_TEARDOWN(precise)
{
	known_loop_stop(&self->loop);
	if (self->session.fd)
		session_close(&self->session);
	nmi_unload();
}

static void check_sample(struct __test_metadata *_metadata,
			 const FIXTURE_VARIANT(precise) * variant,
			 const struct sample *sample)
{
	const uint64_t *value = sample->precise.value;

	ASSERT_EQ(variant->given, sample->precise.mask);
	if (variant->given & KNOWN_REG(IP))
		ASSERT_EQ(NMI_PRECISE_IP, value[PERF_REG_X86_IP]);
	if (variant->given & KNOWN_REG(BX))
		ASSERT_EQ(NMI_PRECISE_BX, value[PERF_REG_X86_BX]);
	ASSERT_EQ(variant->level > 1,
		  !!(sample->record.flags & UREGSAMPLE_SAMPLE_EXACT));
	/* The chain starts from the real frame, as do the interrupted ones. */
	ASSERT_NE(NMI_PRECISE_IP, sample->chain[0]);
	ASSERT_EQ(sample->interrupted.value[KNOWN_IP], sample->chain[0]);
}

TEST_F(precise, values_go_beside_the_real_ones)
{
	struct uregsample_config config = {
		NMI_EVENT(MARKER_ADDRESS),
		ONE_PID(self->loop.pid),
		SMALL_BUFFERS,
		.precise = variant->level,
		.user_regs = KNOWN_ALL_REGS,
		.interrupted_regs = KNOWN_REG(IP),
		.precise_regs = variant->asked | variant->refused,
	};
	struct regs_tally tally = {};
	const struct sample *sample;

	EXPECT_EQ(-EINVAL, session_configure(&self->session, config));
	config.precise_regs = variant->asked;
	ASSERT_EQ(0, session_configure(&self->session, config));
	ASSERT_EQ(0, session_start(&self->session));

	/* The made-up frame always claims user mode. */
	while (tally.kernel < ENOUGH) {
		ASSERT_EQ(0, nmi_send(ENOUGH));
		while ((sample = session_next_sample(&self->session, 0))) {
			check_sample(_metadata, variant, sample);
			regs_tally_add(&tally, &self->loop, sample, 0);
		}
	}
	EXPECT_EQ(0, tally.wrong);
}

TEST_HARNESS_MAIN
