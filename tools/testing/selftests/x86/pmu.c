// SPDX-License-Identifier: GPL-2.0
/* PMUs as real machines have them, imitated by the test module. */
#include "selftests/lib/fixture.h"
#include "selftests/lib/nmi.h"

static void unload_pmu(struct session *session)
{
	session_close(session);
	nmi_unload();
}

TEST_F(device, pmu_that_cannot_interrupt_gives_way_to_the_clock)
{
	struct session *session = &self->session;

	if (nmi_skip_reason())
		SKIP(return, "%s", nmi_skip_reason());
	ASSERT_EQ(0, nmi_load("quirk=no_interrupt"));
	ASSERT_EQ(0, session_open(session));
	EXPECT_EQ(-EOPNOTSUPP,
		  session_configure(session,
				    CONFIG(.event = UREGSAMPLE_EVENT_HARDWARE,
					   SMALL_BUFFERS)));
	EXPECT_EQ(0, session_configure(session, CONFIG(SMALL_BUFFERS)));
	EXPECT_EQ(UREGSAMPLE_EVENT_SOFTWARE, session->info.event);
	unload_pmu(session);
}

TEST_F(device, named_event_has_its_configs_and_names_the_missing_cpus)
{
	const struct sample *sample;

	if (nmi_skip_reason())
		SKIP(return, "%s", nmi_skip_reason());
	ASSERT_EQ(0, nmi_load("quirk=one_cpu"));
	BEGIN(.event = UREGSAMPLE_EVENT_PMU, .pmu_type = PERF_TYPE_RAW,
	      .event_config1 = 700, .event_config2 = 77, .period = 2,
	      SMALL_BUFFERS);
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN) - 1,
		  self->session.info.missing_cpus);
	ASSERT_EQ(0, nmi_send(1));
	sample = session_next_sample(&self->session, 0);
	ASSERT_TRUE(sample);
	EXPECT_EQ(777, sample->record.period);
	unload_pmu(&self->session);
}

TEST_F(device, guests_are_excluded)
{
	if (nmi_skip_reason())
		SKIP(return, "%s", nmi_skip_reason());
	ASSERT_EQ(0, nmi_load("quirk=host_only"));
	BEGIN(NMI_EVENT(0), SMALL_BUFFERS);
	unload_pmu(&self->session);
}

TEST_F(device, module_filters_modes_for_a_pmu_that_cannot)
{
	const struct sample *sample;

	if (nmi_skip_reason())
		SKIP(return, "%s", nmi_skip_reason());
	ASSERT_EQ(0, nmi_load("quirk=no_exclude"));
	spinner_start(NMI_CPU);
	BEGIN(NMI_EVENT(0), SMALL_BUFFERS,
	      .flags = UREGSAMPLE_CONFIG_KERNEL_ONLY);
	ASSERT_EQ(0, nmi_send(20));
	while ((sample = session_next_sample(&self->session, 0)))
		EXPECT_TRUE(sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL);
	unload_pmu(&self->session);
}

TEST_HARNESS_MAIN
