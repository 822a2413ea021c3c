# SPDX-License-Identifier: GPL-2.0

STRESS_PROGRAMS := $(call outputs_of,selftests/stress/*.c)
STRESS_HELPERS := $(call helpers_of,selftests/stress)

$(STRESS_HELPERS): $(O)/%.o: $(TESTING)/%.c | $(HARNESS)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_COMPILE) -c -o $@ $<

$(STRESS_PROGRAMS): $(O)/%: $(TESTING)/%.c $(STRESS_HELPERS) \
		$(O)/selftests/helpers.a | $(HARNESS)
	$(say) CC $@
	$(Q)$(TEST_LINK)

-include $(STRESS_PROGRAMS:=.d) $(STRESS_HELPERS:.o=.d)

.PHONY: stress stress-programs soak
stress-programs: $(STRESS_PROGRAMS)
stress:
	@O=$(O) ARCH=$(ARCH) KERNEL=$(KERNEL) $(TESTING)/selftests/stress/run $(T)
soak:
	@O=$(O) ARCH=$(or $(ARCH),x86_64) KERNEL=$(or $(KERNEL),6.1) \
		$(TESTING)/selftests/stress/run soak
