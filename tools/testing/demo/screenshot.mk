# SPDX-License-Identifier: GPL-2.0
.PHONY: screenshot
screenshot:
	@PYTHONPATH=$(TESTING)/pylib /usr/bin/python3 -B $(TESTING)/demo/screenshot.py Documentation/flamegraph.png
