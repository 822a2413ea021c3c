# SPDX-License-Identifier: GPL-2.0
PYTHON_PROGRAMS := $(O)/programs/python
THREAD_STATES := $(PYTHON_PROGRAMS)/thread_state
TEST_PROGRAMS += $(PYTHON_PROGRAMS)/embed
TEST_TOOLS += $(O)/suites/unit/trace_python

ifeq ($(TEST_ARCH),x86)
THREAD_STATES += $(PYTHON_PROGRAMS)/thread_state-musl
$(PYTHON_PROGRAMS)/thread_state-musl: $(TESTING)/programs/python/thread_state.c
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)musl-gcc $(PROGRAM_CFLAGS) -o $@ $<
endif

$(O)/suites/unit/python_thread_state_test: | $(THREAD_STATES)
