# SPDX-License-Identifier: GPL-2.0
RECORDING_SEEDS := $(O)/fuzz/recording_fuzz.seeds
SEED_PERF := perf record -q --no-buildid-cache --no-bpf-event \
	-e page-faults/period=16/u

$(O)/fuzz/recording_fuzz: | $(RECORDING_SEEDS)

# Without the right to use perf, the fuzzer has to find that format by itself.
$(RECORDING_SEEDS):
	$(Q)mkdir -p $@
	$(Q)cp $(TESTING)/suites/fixtures/*.raw $@
	$(Q)$(SEED_PERF) --call-graph dwarf,64 -o $@/plain true && \
	$(SEED_PERF) --call-graph dwarf,64 -z -o $@/packed true && \
	$(SEED_PERF) -e faults:u -g -s -I -o - true > $@/piped || \
	echo 'warning: perf cannot record, so recording_fuzz lacks perf.data seeds' >&2
