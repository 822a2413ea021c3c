# SPDX-License-Identifier: GPL-2.0
USER_LIBS += -ldw -lelf -ldeflate -lzstd -lz
