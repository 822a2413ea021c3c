# SPDX-License-Identifier: GPL-2.0
# What lib/toy_runtime.c takes from the tools.

$(O)/selftests/helpers.a: $(addprefix $(O)/obj/user/, base/alloc.o \
	runtimes/stack_program.o source/device/walk_decoder.o)
