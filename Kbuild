# SPDX-License-Identifier: GPL-2.0

obj-m := uregsample.o

urs-sources := $(wildcard $(addprefix $(src)/module/, \
	*.c */*.c arch/$(SRCARCH)/*.c))
uregsample-y := $(patsubst $(src)/%.c,%.o,$(sort $(urs-sources)))

ccflags-y := -std=gnu11 -I$(src)/include/uapi -I$(src)/module -I$(obj) \
	-include $(src)/module/compat/compat.h

# Vendors backport, so ask the compiler what the kernel has, not its version.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $< $(objtree)/Module.symvers $(CC) \
	$(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) \
	-include $(srctree)/include/linux/compiler_types.h > $@

$(obj)/kernel_features.h: $(src)/module/compat/probe.sh \
		$(wildcard $(src)/module/compat/probes/*.c) \
		$(objtree)/include/generated/autoconf.h
	$(call cmd,probe)

$(addprefix $(obj)/,$(uregsample-y)): $(obj)/kernel_features.h
clean-files := kernel_features.h
