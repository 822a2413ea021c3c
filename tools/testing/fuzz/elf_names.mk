# SPDX-License-Identifier: GPL-2.0
# Seeds: small libraries, whose code starts near the top of the file.

ELF_SEEDS := $(O)/fuzz/elf_names_fuzz.seeds
ELF_SEED_SOURCES := $(abspath $(addprefix $(TESTING)/programs/names/,inlines.c stubs.S))
ELF_SEED_BUILD := clang -O2 -g -fPIC -fuse-ld=lld -shared \
	-nostdlib -ffunction-sections -Wl,--no-rosegment

$(O)/fuzz/elf_names_fuzz: | $(ELF_SEEDS)

$(ELF_SEEDS): $(ELF_SEED_SOURCES)
	$(say) GEN $@
	$(Q)rm -rf $@ && mkdir -p $@
	$(Q)cd $@ && for version in 4 5; do \
		$(ELF_SEED_BUILD) -gdwarf-$$version -o plain$$version $^ && \
		$(ELF_SEED_BUILD) -gdwarf-$$version -gsplit-dwarf -c -w $< && \
		$(ELF_SEED_BUILD) -o split$$version inlines.o && \
		llvm-dwp -o package inlines.dwo && \
		cat package >>split$$version && \
		rm package inlines.o inlines.dwo || exit 1; \
	done
	$(Q)cd $@ && $(ELF_SEED_BUILD) -gz -o compressed $^ && \
		$(ELF_SEED_BUILD) --target=i686-linux-gnu -o i386 $^ && \
		$(ELF_SEED_BUILD) --target=aarch64-linux-gnu -o arm64 $^ && \
		llvm-objcopy --strip-sections plain5 no-sections
