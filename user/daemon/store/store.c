// SPDX-License-Identifier: GPL-2.0
#include "daemon/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "profile/file/output.h"
#include "profile/file/writer.h"

#define FOLDER_MODE 0750
#define PROFILE_MODE 0640

static void make_parents(const char *folder)
{
	urs_autofree char *path = urs_strdup(folder);

	for (char *slash = strchr(path + 1, '/');
	     slash && slash[strspn(slash, "/")];
	     slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		/* A failure shows when the folder itself is made. */
		mkdir(path, 0755);
		*slash = '/';
	}
}

int urs_store_lock(const char *folder, uid_t uid, gid_t gid, int *lock)
{
	urs_autoclose int fd = -1;
	bool made;

	make_parents(folder);
	made = !mkdir(folder, FOLDER_MODE);
	if (!made && errno != EEXIST)
		return urs_fail_errno("cannot create %s", folder);
	fd = open(folder,
		  O_RDONLY | O_DIRECTORY | O_CLOEXEC | (made ? O_NOFOLLOW : 0));
	if (fd < 0 || (made && fchown(fd, uid, gid)))
		return urs_fail_errno("%s", folder);
	/* Some network file systems have no locks: do without. */
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return urs_fail(
			-EBUSY,
			"%s: another uregsampled writes here: stop it, or choose another directory",
			folder);
	/* The lock belongs to the open file, so it stays with the copy. */
	*lock = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return *lock < 0 ? urs_fail_errno("%s", folder) : 0;
}

int urs_store_check_writable(const char *folder)
{
	int error = faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) ?
			    errno :
			    0;

	if (error)
		return urs_fail(-error, "user %u cannot write to %s: %s%s",
				geteuid(), folder, strerror(error),
				error == EACCES ?
					": give it to that user with chown" :
					"");
	return 0;
}

/* Finds an unused name, since the clock may have been set back. */
static char *choose_path(const char *folder, u64 time,
			 struct urs_profile_name *name)
{
	for (;; time += NSEC_PER_MSEC) {
		struct stat status;
		char *path;

		*name = urs_profile_name_at(time);
		path = urs_format("%s/%s", folder, name->text);
		if (lstat(path, &status))
			return path;
		free(path);
	}
}

int urs_store_encode(struct urs_profile *profile,
		     struct urs_encoded_profile *encoded)
{
	static const char name[] = "a profile in memory";
	urs_autoclose int fd = memfd_create("profile", MFD_CLOEXEC);
	struct urs_writer *writer = NULL;
	int error;

	if (fd < 0)
		return urs_fail_errno("%s", name);
	error = urs_writer_new(fd, name, &writer);
	error = error ?: urs_writer_finish(writer, profile);
	urs_writer_free(writer);
	if (error)
		return error;
	encoded->start = profile->start_time + profile->wall_offset;
	encoded->size = lseek(fd, 0, SEEK_CUR);
	encoded->bytes = urs_alloc(encoded->size, 1);
	if (pread(fd, encoded->bytes, encoded->size, 0) ==
	    (ssize_t)encoded->size)
		return 0;
	free(encoded->bytes);
	return urs_fail(-EIO, "%s: cannot read it back", name);
}

int urs_store_write(const char *folder,
		    const struct urs_encoded_profile *encoded,
		    struct urs_profile_name *name)
{
	urs_autofree char *path = choose_path(folder, encoded->start, name);
	struct urs_output output = {};
	int error = urs_output_open(path, PROFILE_MODE, &output);

	if (!error && (!fwrite(encoded->bytes, encoded->size, 1, output.file) ||
		       fflush(output.file) || fdatasync(fileno(output.file))))
		error = urs_fail_errno("%s: cannot write", path);
	error = error ?: urs_output_commit(&output);
	urs_output_close(&output);
	return error;
}
