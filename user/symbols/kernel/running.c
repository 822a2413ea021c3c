// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/running.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/map.h"
#include "object/elf/elf.h"

#define PROC_FILE_MAX MIB
/* By how much the clock may have been set since the boot. */
#define BOOT_TIME_SLACK (2 * NSEC_PER_SEC)

/* The file has bare notes, with no ELF file around them for libelf to read. */
void urs_running_build_id(struct urs_build_id *id)
{
	urs_autofree char *notes = NULL;
	struct urs_cursor cursor;
	size_t size;

	*id = (struct urs_build_id){};
	if (urs_read_file("/sys/kernel/notes", PROC_FILE_MAX, &notes, &size))
		return;
	cursor = urs_cursor_over(notes, size);
	while (urs_cursor_left(&cursor) && !id->size) {
		const void *name, *value;
		Elf32_Nhdr note;

		urs_cursor_read(&cursor, &note, sizeof(note));
		name = urs_cursor_take(&cursor, (note.n_namesz + 3ULL) & ~3ULL);
		value = urs_cursor_take(&cursor,
					(note.n_descsz + 3ULL) & ~3ULL);
		if (!cursor.failed && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			urs_build_id_set(id, value, note.n_descsz);
	}
}

bool urs_running_matches(const struct urs_kernel_ref *recorded)
{
	u64 boot =
		urs_clock_read(CLOCK_REALTIME) - urs_clock_read(CLOCK_BOOTTIME);
	struct utsname system;

	if (recorded->seen_at && recorded->seen_at + BOOT_TIME_SLACK < boot)
		return false;
	return !recorded->release[0] ||
	       (!uname(&system) && !strcmp(system.release, recorded->release));
}

/* A line of /proc/modules starts with the name and ends with the address. */
u64 urs_running_modules_hash(void)
{
	urs_autofree char *text = NULL;
	char *rest, *line;
	u64 hash = 0;

	if (urs_read_file("/proc/modules", PROC_FILE_MAX, &text, NULL))
		return 0;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x");

		hash = crc32_z(hash, (u8 *)line, strcspn(line, " "));
		if (address)
			hash = crc32_z(hash, (u8 *)address, strlen(address));
	}
	return hash;
}

u64 urs_running_bpf_hash(void)
{
	union bpf_attr request;
	u64 hash = 1;

	memset(&request, 0, sizeof(request));
	while (!syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &request,
			sizeof(request))) {
		request.start_id = request.next_id;
		hash = urs_hash_u64(hash + request.next_id) | 1;
	}
	return errno == ENOENT ? hash : 0;
}
