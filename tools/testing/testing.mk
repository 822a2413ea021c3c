# SPDX-License-Identifier: GPL-2.0
#
# Rules for the tests; Documentation/internals/testing.md says how to use them.
#
# A *.mk file in a folder below may add to UNIT_TESTS, SELFTESTS, TEST_PROGRAMS
# (to profile), TEST_TOOLS (over our library, for scripts) and FUZZERS, take
# from them with NOT_BUILT, and give one target more prerequisites or its own
# TEST_CFLAGS, TEST_LIBS, PROGRAM_CC or PROGRAM_CFLAGS.

TESTING := tools/testing
# x86 or arm64, as the folders under module/arch.
TEST_MACHINE := $(or $(CROSS_COMPILE),$(shell uname -m))
TEST_ARCH := $(if $(findstring aarch64,$(TEST_MACHINE)),arm64,x86)

outputs_of = $(patsubst $(TESTING)/%.c,$(O)/%,$(wildcard $(1:%=$(TESTING)/%)))
helpers_of = $(addsuffix .o,$(call outputs_of,$(1)/lib/*.c))

UNIT_TESTS := $(call outputs_of,suites/unit/*_test.c)
SELFTESTS := $(call outputs_of,selftests/*.c selftests/$(TEST_ARCH)/*.c)
TEST_PROGRAMS := $(call outputs_of,programs/*.c)
FUZZERS := $(call outputs_of,fuzz/*_fuzz.c)
UNIT_HELPERS := $(call helpers_of,suites/unit)
SELFTEST_HELPERS := $(call helpers_of,selftests)

LINUX_TOOLS := $(O)/linux-tools
HARNESS := $(LINUX_TOOLS)/kselftest_harness.h
TEST_COMPILE = $(CC) $(USER_CFLAGS) -I$(TESTING) -isystem $(LINUX_TOOLS) \
	-pthread $(TEST_CFLAGS) -MMD -MP
TEST_LINK = $(TEST_COMPILE) -MF $@.d -o $@ $(filter %.c %.S %.o,$^) \
	$(filter %.a,$^) $(TEST_LDFLAGS) $(TEST_LIBS)

# Programs to profile are built as a distribution would, and never sanitized.
PROGRAM_CC = $(CROSS_COMPILE)gcc
PROGRAM_CFLAGS = -O2 -g -fomit-frame-pointer

include $(wildcard $(TESTING)/*/*.mk $(TESTING)/*/*/*.mk)

$(HARNESS):
	@mkdir -p $(O)
	@tools=$$($(TESTING)/vm/fetch linux-tools) && \
		ln -sfn "$$tools" $(LINUX_TOOLS)

$(UNIT_HELPERS) $(SELFTEST_HELPERS): $(O)/%.o: $(TESTING)/%.c | $(HARNESS)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_COMPILE) -c -o $@ $<

$(O)/suites/unit/helpers.a: $(UNIT_HELPERS)
$(O)/selftests/helpers.a: $(SELFTEST_HELPERS)
$(O)/suites/unit/helpers.a $(O)/selftests/helpers.a:
	$(say) AR $@
	$(Q)mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(O)/suites/unit/%: $(TESTING)/suites/unit/%.c $(O)/suites/unit/helpers.a $(USER_LIB) | $(HARNESS)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_LINK) $(USER_LIBS)

ifeq ($(SANITIZER),asan)
$(UNIT_TESTS): $(TESTING)/suites/unit/leak_check.c
$(UNIT_TESTS): TEST_LDFLAGS := -Wl,--wrap=_exit
endif

$(O)/selftests/%: $(TESTING)/selftests/%.c $(O)/selftests/helpers.a | $(HARNESS)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_LINK)

$(O)/fuzz/%: $(TESTING)/fuzz/%.c $(O)/suites/unit/helpers.a $(USER_LIB)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_LINK) -fsanitize=fuzzer $(USER_LIBS)

$(O)/programs/%: $(TESTING)/programs/%.c
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(PROGRAM_CC) -D_GNU_SOURCE -Wall -Iinclude -Iinclude/uapi -pthread \
		$(PROGRAM_CFLAGS) $(TEST_CFLAGS) -MMD -MP -MF $@.d -o $@ \
		$(filter %.c %.S %.o,$^) $(TEST_LIBS)

-include $(wildcard $(foreach folder,suites/unit selftests fuzz programs, \
	$(O)/$(folder)/*.d $(O)/$(folder)/*/*.d))

built = $(filter-out $(NOT_BUILT),$(1))

.PHONY: unit-tests selftests test-programs test-tools fuzzers
unit-tests: $(call built,$(UNIT_TESTS))
selftests: $(call built,$(SELFTESTS))
test-programs: $(call built,$(TEST_PROGRAMS)) test-tools
test-tools: $(TEST_TOOLS)
fuzzers: $(call built,$(FUZZERS))

# The runner asks for these lists, so that a stale binary is never run.
list-%:
	@echo $(call built,$($*))

RUN_TESTS = $(TESTING)/run --build $(O) $(if $(ARCH),--arch $(ARCH)) \
	$(if $(KERNEL),--kernel $(KERNEL)) $(if $(T),--only '$(T)')
TEST_SUITES := unit native selftests guest system

.PHONY: test test-all test-install test-sanitize fuzz $(TEST_SUITES:%=test-%)
test:
	@$(RUN_TESTS) unit native selftests guest
$(TEST_SUITES:%=test-%): test-%:
	@$(RUN_TESTS) $*
# With -j2 the two halves run side by side, so what both need is built first.
.PHONY: test-all-programs test-all-guests test-all-host
test-all: test-all-guests test-all-host
test-all-programs:
	@tools/scripts/install-packages build libraries vm test test-slow
	@$(MAKE) -s programs test-programs unit-tests >/dev/null
test-all-guests: test-all-programs
	@URS_SLOW=1 $(RUN_TESTS) --kernel 5.10 system asan-guest matrix
test-all-host: test-all-programs
	@URS_SLOW=1 $(RUN_TESTS) unit native
test-install:
	@$(RUN_TESTS) --only install system
test-sanitize:
	@$(RUN_TESTS) asan tsan
fuzz:
	@$(RUN_TESTS) $(if $(FUZZ_SECONDS),--fuzz-seconds $(FUZZ_SECONDS)) fuzz

.PHONY: lint lint-flags
lint:
	@tools/scripts/lint --build $(O) $(F)

lint-flags: $(USER_GENERATED) $(HARNESS)
	$(info $(USER_CFLAGS) -I$(TESTING) -isystem $(LINUX_TOOLS) $(LINT_CFLAGS))
	@:
