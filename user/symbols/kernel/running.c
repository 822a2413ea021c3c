// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/running.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "object/elf/elf.h"

#define PROC_FILE_MAX MIB
/* By how much the clock may have been set since the boot. */
#define BOOT_TIME_SLACK (2 * NSEC_PER_SEC)

void urs_running_build_id(struct urs_build_id *id)
{
	urs_autofree char *notes = NULL;
	size_t size;

	*id = (struct urs_build_id){};
	if (!urs_read_file("/sys/kernel/notes", PROC_FILE_MAX, &notes, &size))
		urs_build_id_from_notes(notes, size, sizeof(u32), id);
}

bool urs_running_may_be(const struct urs_kernel_ref *recorded)
{
	u64 boot =
		urs_clock_read(CLOCK_REALTIME) - urs_clock_read(CLOCK_BOOTTIME);
	struct utsname system;

	if (recorded->seen_at && recorded->seen_at + BOOT_TIME_SLACK < boot)
		return false;
	return !recorded->release[0] ||
	       (!uname(&system) && !strcmp(system.release, recorded->release));
}

/* Each line starts with the name and size, and ends with the address. */
u64 urs_running_modules(void)
{
	urs_autofree char *text = NULL;
	char *rest, *line;
	u64 stamp = 0;

	if (urs_read_file("/proc/modules", PROC_FILE_MAX, &text, NULL))
		return 0;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x");

		stamp = crc32_z(stamp, (u8 *)line, strcspn(line, " "));
		if (address)
			stamp = crc32_z(stamp, (u8 *)address, strlen(address));
	}
	return stamp;
}

u64 urs_running_bpf_programs(void)
{
	union bpf_attr request;
	u64 stamp = 1;

	memset(&request, 0, sizeof(request));
	while (!syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &request,
			sizeof(request))) {
		request.start_id = request.next_id;
		stamp = urs_hash_u64(stamp + request.next_id) | 1;
	}
	return errno == ENOENT ? stamp : 0;
}
