# SPDX-License-Identifier: GPL-2.0

TEST_TOOLS += $(addprefix $(O)/suites/unit/,heap_probes make_profile)

$(O)/suites/unit/self_test_test: $(addprefix $(O)/obj/user/cmd/uregsample/check/, \
	known_loop.o workload.o)

# The module's portable files, with the kernel's limits: no vector registers.
PORTABLE_OBJECTS := $(addprefix $(O)/suites/unit/module/, capture/delta.o \
	capture/governor.o heap/blocks.o \
	recipe/check.o recipe/interpreter.o recipe/walk.o)

$(PORTABLE_OBJECTS): $(O)/suites/unit/module/%.o: module/%.c
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_COMPILE) -mgeneral-regs-only -fno-strict-aliasing -c -o $@ $<

$(O)/suites/unit/helpers.a: $(PORTABLE_OBJECTS)
