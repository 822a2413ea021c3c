# SPDX-License-Identifier: GPL-2.0
# The programs in heap/, with each allocator that can be linked in.

HEAP := $(O)/programs/heap
HEAP_LEAKS := $(addprefix $(HEAP)/,glibc glibc-static)
ifeq ($(TEST_ARCH),x86)
HEAP_LEAKS += $(addprefix $(HEAP)/,musl musl-static jemalloc jemalloc-static \
	tcmalloc-static)
HEAP_THROWS := $(addprefix $(HEAP)/,throws throws-static)
endif
TEST_PROGRAMS += $(HEAP_LEAKS) $(HEAP_THROWS)

$(HEAP)/%-static: TEST_CFLAGS = -static
$(HEAP)/musl $(HEAP)/musl-static: PROGRAM_CC = musl-gcc
$(HEAP)/jemalloc: TEST_LIBS = -ljemalloc
$(HEAP)/jemalloc-static: TEST_LIBS = -ljemalloc -lm
$(HEAP)/tcmalloc-static: TEST_CFLAGS =
$(HEAP)/tcmalloc-static: TEST_LIBS = -l:libtcmalloc_minimal.a -lstdc++ -lm

$(HEAP_LEAKS): $(TESTING)/programs/heap/leaks.c
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(PROGRAM_CC) -D_GNU_SOURCE -Wall -pthread -fno-builtin \
		$(PROGRAM_CFLAGS) $(TEST_CFLAGS) -o $@ $< $(TEST_LIBS)

$(HEAP_THROWS): $(TESTING)/programs/heap/throws.cpp
	$(say) CXX $@
	$(Q)mkdir -p $(@D)
	$(Q)g++ -Wall -std=c++17 $(PROGRAM_CFLAGS) $(TEST_CFLAGS) -o $@ $<
