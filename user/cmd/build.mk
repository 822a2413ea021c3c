# SPDX-License-Identifier: GPL-2.0
USER_LIBS += -lcapstone -lncursesw -ltinfo
