// SPDX-License-Identifier: GPL-2.0
#include "kselftest_harness.h"

#include "base/alloc.h"
#include "maps/cgroup_path.h"
#include "maps/cgroups.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OUTER "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define POD "/kubepods.slice/kubepods-burstable.slice/kubepods-pod1_2.slice/"

static const struct {
	const char *path, *unit, *container;
} groups[] = {
	{ "", "", "" },
	{ "/", "", "" },
	{ "/init.scope", "init.scope", "" },
	{ "/system.slice", "", "" },
	{ "/system.slice/ssh.service", "ssh.service", "" },
	{ "/system.slice/_cpu.service", "cpu.service", "" },
	{ "/system.slice/systemd-udevd.service/udev", "systemd-udevd.service",
	  "" },
	{ "/system.slice/system-getty.slice/getty@tty1.service",
	  "getty@tty1.service", "" },
	{ "/user.slice/user-7.slice/user@7.service/app.slice/a.service",
	  "user@7.service", "" },
	{ "/batch/a.service", "", "" },
	{ "/docker/" ID, "", ID },
	{ "/system.slice/docker-" ID ".scope", "docker-" ID ".scope", ID },
	{ "/docker/" ID "/system.slice/a.service", "", ID },
	{ "/docker/" OUTER "/kubepods/besteffort/pod1-2/" ID, "", ID },
	{ POD "cri-containerd-" ID ".scope", "cri-containerd-" ID ".scope",
	  ID },
	{ POD "crio-" ID ".scope/container", "crio-" ID ".scope", ID },
	{ POD "crio-conmon-" ID ".scope", "crio-conmon-" ID ".scope", "" },
	{ "/system.slice/containerd.service/pod1.slice:cri-containerd:" ID,
	  "containerd.service", ID },
	{ "/machine.slice/libpod-" ID ".scope", "libpod-" ID ".scope", ID },
	{ "/libpod_parent/libpod-" ID, "", ID },
	{ "/libpod_parent/libpod-conmon-" ID, "", "" },
	{ "/lxc.payload.web/init.scope", "", "web" },
	{ "/lxc/101/ns", "", "101" },
	{ "/lxc.monitor.web", "", "" },
	{ "/docker/0" ID, "", "" },
	{ "/docker/0123456789ab", "", "" },
};

TEST(paths_name_their_unit_and_container)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		urs_autofree char *unit = urs_cgroup_path_unit(groups[i].path);
		urs_autofree char *container =
			urs_cgroup_path_container(groups[i].path);

		EXPECT_STREQ(groups[i].unit, unit);
		EXPECT_STREQ(groups[i].container, container);
	}
}

static void tell_of_birth(struct urs_cgroups *cgroups, u64 id)
{
	urs_autofree char *path = urs_format("/a.slice/%llx.service", id);
	struct urs_change birth = { URS_CHANGE_CGROUP, .cgroup = { id, path } };
	struct urs_round round = { &birth, 1 };

	urs_cgroups_update(cgroups, &round);
}

TEST(removed_groups_are_known_for_a_while_and_then_forgotten)
{
	struct urs_cgroups *cgroups = urs_cgroups_new();
	const u64 first = 0xf00000000000, last = first + 0x10000;

	for (u64 id = first; id <= last; id++)
		tell_of_birth(cgroups, id);
	EXPECT_STREQ("f0000000fc00.service",
		     urs_cgroups_find(cgroups, last - 1024)->unit);
	EXPECT_STREQ("/a.slice/f00000010000.service",
		     urs_cgroups_find(cgroups, last)->path);
	EXPECT_STREQ("", urs_cgroups_find(cgroups, first)->path);
	urs_cgroups_free(cgroups);
}

TEST_HARNESS_MAIN
