# SPDX-License-Identifier: GPL-2.0
TEST_TOOLS += $(O)/suites/unit/heap_probes
