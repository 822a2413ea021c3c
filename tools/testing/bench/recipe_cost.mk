# SPDX-License-Identifier: GPL-2.0
$(O)/bench/recipe_cost: $(TESTING)/bench/recipe_cost.c $(USER_LIB)
	$(say) CC $@
	$(Q)mkdir -p $(@D)
	$(Q)$(TEST_LINK) $(USER_LIBS)
