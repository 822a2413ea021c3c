# SPDX-License-Identifier: GPL-2.0
# Seeds: libraries of under a page for each machine, with each kind of CFI.

UNWIND_SEEDS := $(O)/fuzz/unwind_fuzz.seeds
UNWIND_SEED_SOURCES := $(abspath $(TESTING)/programs/names/inlines.c \
	$(TESTING)/programs/stacks/assembly.S)

$(O)/fuzz/unwind_fuzz: | $(UNWIND_SEEDS)

$(UNWIND_SEEDS): $(UNWIND_SEED_SOURCES)
	$(say) GEN $@
	$(Q)rm -rf $@ && mkdir -p $@
	$(Q)cd $@ && for machine in x86_64 i686 aarch64; do \
		build="clang --target=$$machine-linux-gnu -O2 -fPIC -shared \
			-nostdlib -fuse-ld=lld -Wl,--no-rosegment,-znotext" && \
		$$build -s -o $$machine $^ && \
		$$build -s -Wl,--no-eh-frame-hdr -o $$machine-no-header $^ && \
		$$build -g1 -fno-asynchronous-unwind-tables -fno-unwind-tables \
			-o $$machine-debug-frame $< || exit 1; \
	done
