# SPDX-License-Identifier: GPL-2.0
TEST_PROGRAMS += $(O)/programs/java/Shapes.class

$(O)/programs/java/Shapes.class: $(TESTING)/programs/java/Shapes.java
	$(say) JAVAC $@
	$(Q)javac --release 17 -d $(@D) $<
