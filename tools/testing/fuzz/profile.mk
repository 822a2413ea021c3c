# SPDX-License-Identifier: GPL-2.0
$(O)/fuzz/profile_fuzz: | $(O)/fuzz/profile_fuzz.seeds

$(O)/fuzz/profile_fuzz.seeds: $(wildcard $(TESTING)/suites/fixtures/profile-v*.urs)
	$(Q)mkdir -p $@ && cp $^ $@ && touch $@
