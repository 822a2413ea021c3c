# SPDX-License-Identifier: GPL-2.0
# The modules that a guest is given: ours, and those that only tests load.

TEST_MODULE_DIRS := $(patsubst %/Kbuild,%, \
	$(wildcard tools/testing/selftests/modules/*/Kbuild))
TEST_MODULE_SOURCES := $(call kbuild_sources,tools/testing/selftests/modules)

$(MODULE_O)/tools/testing/selftests/modules/%/built: $(MODULE_O)/uregsample.ko \
		$(TEST_MODULE_SOURCES)
	@$(call kbuild_link,$(TEST_MODULE_SOURCES))
	@$(KBUILD) M=$(abspath $(@D)) \
		KBUILD_EXTRA_SYMBOLS=$(abspath $(MODULE_O))/Module.symvers modules
	@touch $@

.PHONY: guest-modules
guest-modules: $(MODULE_O)/uregsample.ko \
	$(TEST_MODULE_DIRS:%=$(MODULE_O)/%/built)
