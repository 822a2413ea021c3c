# SPDX-License-Identifier: GPL-2.0
# The stages go into one archive; each folder of cmd/ is a program over it.

ifneq ($(CROSS_COMPILE),)
CC := $(CROSS_COMPILE)gcc
AR := $(CROSS_COMPILE)ar
endif
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

USER_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DURS_VERSION='"$(VERSION)"' -pthread \
	-Iuser -Iinclude/uapi -I$(O)/gen -Wall -Wextra -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes -Wno-unused-parameter \
	-Wno-missing-field-initializers -fstack-protector-strong \
	$(if $(SYSROOT),--sysroot=$(SYSROOT)) \
	$(CPPFLAGS) $(CFLAGS) $(EXTRA_CFLAGS)

# A stage adds its libraries, and any generated sources, in its own build.mk.
USER_LIBS = -Wl,--as-needed $(LDFLAGS) -lyajl -lm
sources_in = $(sort $(shell find $(1) -name '*.c'))
USER_SOURCES := $(filter-out user/cmd/%,$(call sources_in,user)) \
	$(call sources_in,user/cmd/common)
USER_GENERATED :=
include $(wildcard user/*/build.mk)

objects_of = $(patsubst %.c,$(O)/obj/%.o,$(1))
USER_LIB := $(O)/libuser.a
USER_OBJECTS := $(call objects_of,$(USER_SOURCES))
PROGRAM_NAMES := $(patsubst user/cmd/%/main.c,%,$(wildcard user/cmd/*/main.c))
PROGRAMS := $(addprefix $(O)/,$(PROGRAM_NAMES))

.PHONY: programs
programs: $(USER_LIB) $(PROGRAMS)

$(O)/obj/%.o: %.c | $(USER_GENERATED)
	$(say) CC $<
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(USER_CFLAGS) -MMD -MP -c -o $@ $<

$(USER_LIB): $(USER_OBJECTS)
	$(say) AR $@
	$(Q)rm -f $@ && $(AR) qcs $@ $^

define program_rule
$(O)/$(1): $(call objects_of,$(call sources_in,user/cmd/$(1))) $(USER_LIB)
	$$(say) LD $$@
	$$(Q)$$(CC) $$(USER_CFLAGS) -o $$@ $$^ $$(USER_LIBS)
endef
$(foreach name,$(PROGRAM_NAMES),$(eval $(call program_rule,$(name))))

-include $(patsubst %.c,$(O)/obj/%.d,$(call sources_in,user))
