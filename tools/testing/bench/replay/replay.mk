# SPDX-License-Identifier: GPL-2.0
REPLAY := $(TESTING)/bench/replay

$(O)/bench/replay/write: $(addprefix $(REPLAY)/,write.c capture.c recording.c rounds.c server.c) \
	$(O)/suites/unit/helpers.a
$(O)/bench/replay/write: $(REPLAY)/rounds.h $(USER_LIB)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_COMPILE) -MF $@.d -o $@ $(filter %.c,$^) \
		$(filter %/helpers.a,$^) $(USER_LIB) $(USER_LIBS)

$(O)/bench/replay/read: $(REPLAY)/read.c $(O)/suites/unit/helpers.a $(USER_LIB)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_LINK) $(USER_LIBS)

bench-programs: $(O)/bench/replay/write $(O)/bench/replay/read
