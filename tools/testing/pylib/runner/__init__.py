# SPDX-License-Identifier: GPL-2.0
"""Build and run the suites of tests, and count their results."""
