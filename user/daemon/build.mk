# SPDX-License-Identifier: GPL-2.0
USER_LIBS += -lcap -lcurl -linih -lmicrohttpd -lsystemd
