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

.PHONY: stress stress-short stress-server stress-programs soak
stress-programs: $(STRESS_PROGRAMS)
stress stress-short stress-server:
	@O=$(O) ARCH=$(ARCH) KERNEL=$(or $(KERNEL),$(STRESS_KERNEL)) $(STRESS_SETTINGS) \
		$(TESTING)/selftests/stress/run $(T)

STRESS_SHORT := URS_STRESS_SECONDS=1 URS_STRESS_CYCLES=6 URS_STRESS_CALLS=20000 \
	URS_STRESS_TIMEOUT=900
stress-short: STRESS_KERNEL := debug
stress-short: STRESS_SETTINGS := $(STRESS_SHORT)
# The debug kernels are built for 8 CPUs and one node.
stress-server: STRESS_KERNEL := 6.1
stress-server: STRESS_SETTINGS := $(STRESS_SHORT) CPUS=16 NODES=2

soak:
	@O=$(O) ARCH=$(or $(ARCH),x86_64) KERNEL=$(or $(KERNEL),6.1) \
		$(TESTING)/selftests/stress/run soak
