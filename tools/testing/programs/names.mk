# SPDX-License-Identifier: GPL-2.0
TEST_TOOLS += $(O)/suites/unit/ask_symbols

# Part of the product under test, so it is built like a unit test.
$(O)/suites/unit/ask_symbols: $(TESTING)/suites/unit/ask_symbols.c $(USER_LIB) | $(HARNESS)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_LINK) $(USER_LIBS)

# For tests that run where there may be no compiler.
TEST_PROGRAMS += $(addprefix $(O)/programs/names-,outer other jit)

$(O)/programs/names-other: NAMES_FLAGS := -Douter=other
$(O)/programs/names-outer $(O)/programs/names-other: \
		$(addprefix $(TESTING)/programs/names/,main.c inlines.c inlines.h)
$(O)/programs/names-jit: $(TESTING)/programs/names/jit.c
$(addprefix $(O)/programs/names-,outer other jit):
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(PROGRAM_CC) -D_GNU_SOURCE -Wall $(PROGRAM_CFLAGS) $(NAMES_FLAGS) \
		-static -o $@ $(abspath $(filter %.c,$^))
