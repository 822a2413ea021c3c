# SPDX-License-Identifier: GPL-2.0

$(O)/selftests/helpers.a: $(O)/obj/user/source/device/stack_decoder.o

# The manual's example, also as a 32-bit program.
TEST_PROGRAMS += $(O)/programs/client
ifeq ($(TEST_ARCH),x86)
TEST_PROGRAMS += $(O)/programs/client-32
$(O)/programs/client-32: PROGRAM_CC = i686-linux-gnu-gcc -static
endif

$(O)/programs/client $(O)/programs/client-32: Documentation/examples/client.c \
		include/uapi/uregsample.h
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(PROGRAM_CC) -Wall -Werror -O2 -Iinclude/uapi -o $@ $<
