# SPDX-License-Identifier: GPL-2.0
USER_GENERATED += $(O)/gen/syscall_table.h

$(O)/gen/syscall_table.h:
	$(say) GEN $@
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(USER_CFLAGS) -dM -E -include asm/unistd.h -x c /dev/null -o $@.macros
	$(Q)sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p' $@.macros > $@
