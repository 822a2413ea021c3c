# SPDX-License-Identifier: GPL-2.0
# make bench [T='report unwind ...']

BENCHMARKS := $(subst bench/programs/,bench/,$(call outputs_of,bench/programs/*.c))

$(O)/bench/%: $(TESTING)/bench/programs/%.c $(O)/suites/unit/helpers.a $(USER_LIB)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_LINK) $(USER_LIBS)

-include $(BENCHMARKS:=.d)

.PHONY: bench bench-programs
bench:
	@tools/scripts/install-packages build libraries vm test bench
	@$(MAKE) -s -j"$$(nproc)" bench-programs >/dev/null
	@PYTHONPATH=$(TESTING):$(TESTING)/pylib:$(TESTING)/vm \
		/usr/bin/python3 -P -m bench.cli \
		--build $(O) $(T)

bench-programs: programs $(BENCHMARKS) $(O)/programs/lifetime $(O)/programs/tenant \
	$(O)/suites/unit/make_profile
