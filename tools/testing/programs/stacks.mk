# SPDX-License-Identifier: GPL-2.0
#
# The program in stacks/, in every shape that toolchains give a binary. The
# sources are compiled once for each flavour, which is then linked many ways.

STACKS := $(O)/programs/stacks
STACKS_SOURCES := $(wildcard $(TESTING)/programs/stacks/*.[cS])
STACKS_NO_TABLES := -fno-asynchronous-unwind-tables -fno-unwind-tables

# $(call stacks_flavour,NAME,COMPILER,FLAGS)
define stacks_flavour
stacks_cc_$(1) = $(2)
$(STACKS)/$(1).o: $(STACKS_SOURCES) $(TESTING)/programs/stacks/stacks.h
	$$(say) CC $$@
	$$(Q)mkdir -p $$(@D)
	$$(Q)$(2) -D_GNU_SOURCE -Wall -O2 -fomit-frame-pointer -fPIE $(3) \
		-r -nostdlib -o $$@ $(STACKS_SOURCES)
endef

# $(call stacks_build,NAME,FLAVOUR,LINKER FLAGS)
define stacks_build
TEST_PROGRAMS += $(STACKS)/$(1)
$(STACKS)/$(1): $(STACKS)/$(2).o
	$$(say) LD $$@
	$$(Q)$(stacks_cc_$(2)) -pthread $(3) -o $$@ $$<
endef

stacks_add = $(eval $(call stacks_build,$(1),$(2),$(3)))
comma := ,
to_ld = $(addprefix -Wl$(comma),$(1))

$(eval $(call stacks_flavour,gcc,$(PROGRAM_CC),))
$(eval $(call stacks_flavour,debug-frame,$(PROGRAM_CC),-g $(STACKS_NO_TABLES)))
$(eval $(call stacks_flavour,no-cfi,$(PROGRAM_CC),$(STACKS_NO_TABLES)))

$(call stacks_add,pie,gcc,)
$(call stacks_add,no-pie,gcc,-no-pie)
$(call stacks_add,static,gcc,-static)
$(call stacks_add,static-pie,gcc,-static-pie)
$(call stacks_add,segments,gcc,-no-pie $(call to_ld,--section-start=far_code=0x900000))
$(call stacks_add,shared-page,gcc,$(call to_ld,-znoseparate-code -znorelro))
$(call stacks_add,no-header,gcc,$(call to_ld,--no-eh-frame-hdr))
$(call stacks_add,debug-frame,debug-frame,)
$(call stacks_add,compressed,debug-frame,$(call to_ld,--compress-debug-sections=zlib))
$(call stacks_add,no-cfi,no-cfi,-s)

TEST_PROGRAMS += $(STACKS)/separate $(STACKS)/zstd
$(STACKS)/separate: $(STACKS)/debug-frame
	$(say) STRIP $@
	$(Q)$(CROSS_COMPILE)objcopy --only-keep-debug $< $@.debug
	$(Q)$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@
$(STACKS)/zstd: $(STACKS)/debug-frame
	$(say) ZSTD $@
	$(Q)$(CROSS_COMPILE)objcopy --compress-debug-sections=zstd $< $@

# The assembler makes SFrame from the same directives, where it can express them.
TEST_PROGRAMS += $(STACKS)/sframe
$(STACKS)/sframe: $(STACKS_SOURCES) $(TESTING)/programs/stacks/stacks.h
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(PROGRAM_CC) -D_GNU_SOURCE -O2 -pthread -Wa,--gsframe,-W -o $@ $(STACKS_SOURCES)
	$(Q)$(CROSS_COMPILE)objcopy -R .eh_frame -R .eh_frame_hdr $@ 2>/dev/null

ifeq ($(TEST_ARCH),x86)
$(eval $(call stacks_flavour,clang,clang,))
$(eval $(call stacks_flavour,musl,musl-gcc,))
$(eval $(call stacks_flavour,i386,i686-linux-gnu-gcc,))
$(eval $(call stacks_flavour,i386-no-cfi,i686-linux-gnu-gcc, \
	$(STACKS_NO_TABLES) -mpreferred-stack-boundary=2))
$(foreach linker,gold lld mold,$(call stacks_add,$(linker),gcc,-fuse-ld=$(linker)))
$(call stacks_add,clang,clang,)
$(call stacks_add,musl,musl,)
$(call stacks_add,musl-static,musl,-static)
$(call stacks_add,i386,i386,-static)
$(call stacks_add,i386-no-cfi,i386-no-cfi,-static)
$(call stacks_add,i386-dynamic,i386,$(call to_ld, \
	--dynamic-linker=/usr/i686-linux-gnu/lib/ld-linux.so.2 \
	-rpath=/usr/i686-linux-gnu/lib))
else
$(eval $(call stacks_flavour,signed,$(PROGRAM_CC),-mbranch-protection=pac-ret+leaf))
$(call stacks_add,signed,signed,)
endif

$(O)/suites/unit/unwind_step_test: | $(filter $(STACKS)/%,$(TEST_PROGRAMS))

# The program in stacks/go, in each way of linking it. The tests take every
# build that they find, so GO_TOOLCHAINS="/opt/go1.26/bin/go ..." adds versions.
GO_SOURCE := $(TESTING)/programs/stacks/go
GO_ENV = GOARCH=$(if $(filter x86,$(TEST_ARCH)),amd64,arm64) GOFLAGS=-buildvcs=false \
	GOCACHE=$(abspath $(O))/go-cache GOTOOLCHAIN=local CC=$(PROGRAM_CC)

# $(call go_build,GO COMMAND,NAME,CGO_ENABLED,FLAGS)
define go_build
TEST_PROGRAMS += $(STACKS)/go/$(2)
$(STACKS)/go/$(2): $(wildcard $(GO_SOURCE)/*)
	$$(say) GO $$@
	$$(Q)cd $(GO_SOURCE) && $$(GO_ENV) CGO_ENABLED=$(3) $(1) build $(4) -o $$(abspath $$@)
endef

go_builds = $(eval $(call go_build,$(1),$(2)plain,0,)) \
	$(eval $(call go_build,$(1),$(2)stripped,0,-ldflags=-s)) \
	$(eval $(call go_build,$(1),$(2)pie,0,-buildmode=pie -ldflags=-s)) \
	$(eval $(call go_build,$(1),$(2)cgo-pie,1,-buildmode=pie -ldflags=-w))

$(call go_builds,go,)
$(foreach go,$(GO_TOOLCHAINS),$(call go_builds,$(go),$(shell $(go) env GOVERSION)-))

$(eval $(call go_build,go,library.so,1,-buildmode=c-shared -tags library -ldflags=-w))

TEST_PROGRAMS += $(STACKS)/go/loader $(STACKS)/page-faults
$(STACKS)/go/loader: $(TESTING)/programs/unwinding/loads_go.c
$(STACKS)/page-faults: $(TESTING)/programs/unwinding/page_faults.c
$(STACKS)/go/loader $(STACKS)/page-faults:
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(PROGRAM_CC) -Wall -O2 -o $@ $<
