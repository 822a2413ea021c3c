# SPDX-License-Identifier: GPL-2.0
USER_LIBS += -ldw -lelf -liberty -llzma

# LLVM's demangler, for C++20. See symbols/demangle_llvm.c for the renaming.
LIBCXXABI ?= $(lastword $(sort $(wildcard $(SYSROOT)/usr/lib/llvm-*/lib/libc++abi.a)))

$(O)/libuser.a: $(O)/obj/cxa_demangle.o
$(O)/obj/cxa_demangle.o: $(LIBCXXABI)
	$(if $<,,$(error install libc++abi-19-dev, or set LIBCXXABI to a libc++abi.a))
	$(say) LD $@
	$(Q)mkdir -p $(@D)
	$(Q)$(CROSS_COMPILE)ld -r --force-group-allocation -u __cxa_demangle -o $@ $<
	$(Q)$(CROSS_COMPILE)objcopy --keep-global-symbol=urs_cxa_demangle \
		--redefine-sym __cxa_demangle=urs_cxa_demangle \
		$(foreach name,malloc realloc free abort,--redefine-sym $(name)=urs_cxa_$(name)) $@
