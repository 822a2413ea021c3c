// SPDX-License-Identifier: GPL-2.0
#include "daemon/metrics/metrics.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

static void describe(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name,
		urs_text_ends_with(name, "_total") ? "counter" : "gauge");
}

static void put(FILE *out, const char *name, const char *help, u64 value)
{
	describe(out, name, help);
	fprintf(out, "%s %llu\n", name, value);
}

static void put_real(FILE *out, const char *name, const char *help,
		     double value)
{
	describe(out, name, help);
	fprintf(out, "%s %.6f\n", name, value);
}

static void write_samples(const struct urs_stats *stats, FILE *out)
{
	static const char name[] = "uregsample_incomplete_samples_total";
	u64 all = 0, complete = 0;

	describe(out, name, "Samples whose stack ends before its root");
	for (unsigned int end = 0; end < URS_END_COUNT; end++) {
		u64 count = stats->ends[end];

		all += count;
		if (urs_end_is_complete(end))
			complete += count;
		else
			fprintf(out, "%s{reason=\"%s\"} %llu\n", name,
				urs_end_describe(end)->name, count);
	}
	put(out, "uregsample_samples_total", "Samples unwound", all);
	put(out, "uregsample_complete_samples_total",
	    "Samples whose stack reaches its root", complete);
	put_real(out, "uregsample_complete_ratio",
		 "Share of complete stacks in the last interval",
		 stats->complete_ratio);
}

static void write_source(const struct urs_stats *stats, FILE *out)
{
	static const char name[] = "uregsample_lost_samples_total";

	describe(out, name, "Samples taken but not delivered");
	for (unsigned int loss = 0; loss < URS_LOSS_COUNT; loss++)
		fprintf(out, "%s{cause=\"%s\"} %llu\n", name,
			urs_loss_name(loss), (u64)stats->lost[loss]);
	put(out, "uregsample_lost_map_events_total",
	    "Notices of mappings and processes that were lost",
	    stats->lost_map_events);
	put(out, "uregsample_throttles_total",
	    "Times that the sampling rate was held back", stats->throttles);
	put(out, "uregsample_ring_bytes_total", "Bytes read from the rings",
	    stats->ring_bytes);
}

static void write_folder(const struct urs_stats *stats, FILE *out)
{
	put(out, "uregsample_profiles_written_total", "Profiles written",
	    stats->written);
	put(out, "uregsample_write_failures_total",
	    "Attempts to write a profile that failed", stats->write_failures);
	put(out, "uregsample_unwritten_profiles",
	    "Profiles that wait in memory to be written", stats->unwritten);
	put(out, "uregsample_profiles_dropped_total",
	    "Profiles lost because they could not be written", stats->dropped);
	put(out, "uregsample_profiles_deleted_total",
	    "Profiles deleted by retention", stats->deleted);
	put(out, "uregsample_stored_profiles", "Profiles in the folder",
	    stats->stored);
	put(out, "uregsample_stored_bytes",
	    "Size of the profiles in the folder", stats->stored_bytes);
}

static void write_push(const struct urs_stats *stats, FILE *out)
{
	put(out, "uregsample_pushed_profiles_total",
	    "Profiles that the server took", stats->pushed);
	put(out, "uregsample_push_failures_total",
	    "Attempts that failed and will be made again",
	    stats->push_failures);
	put(out, "uregsample_push_rejected_total",
	    "Profiles that were unreadable or refused for good",
	    stats->push_rejected);
	put(out, "uregsample_push_expired_total",
	    "Profiles deleted by retention before they were sent",
	    stats->push_expired);
	put(out, "uregsample_push_waiting_profiles",
	    "Profiles that wait to be sent", stats->push_waiting);
}

static void write_memory(FILE *out)
{
	u64 page_size = sysconf(_SC_PAGESIZE);
	urs_autofree char *text = NULL;
	char *rest;

	if (urs_read_file("/proc/self/statm", KIB, &text, NULL))
		return;
	put(out, "process_virtual_memory_bytes", "Address space in use",
	    strtoull(text, &rest, 10) * page_size);
	put(out, "process_resident_memory_bytes", "Memory that is resident",
	    strtoull(rest, NULL, 10) * page_size);
}

static void write_process(const struct urs_stats *stats, FILE *out)
{
	put(out, "uregsample_reloads_total", "Reloads that took effect",
	    stats->reloads);
	put(out, "uregsample_reload_failures_total",
	    "Reloads that kept the old settings", stats->reload_failures);
	put(out, "process_start_time_seconds", "Start, as Unix time",
	    stats->start_time);
	put_real(out, "process_cpu_seconds_total", "User and system CPU time",
		 (double)urs_clock_read(CLOCK_PROCESS_CPUTIME_ID) /
			 NSEC_PER_SEC);
	write_memory(out);
}

void urs_metrics_write(const struct urs_stats *stats, FILE *out)
{
	write_samples(stats, out);
	write_source(stats, out);
	write_folder(stats, out);
	write_push(stats, out);
	write_process(stats, out);
}
