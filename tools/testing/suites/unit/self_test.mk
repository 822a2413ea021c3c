# SPDX-License-Identifier: GPL-2.0

$(O)/suites/unit/self_test_test: $(addprefix $(O)/obj/user/cmd/uregsample/check/, \
	known_loop.o workload.o)
