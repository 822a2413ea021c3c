# SPDX-License-Identifier: GPL-2.0
"""The module builds on kernels other than Debian's, which the tests boot."""

import re

from urstest import SOURCE

# Debian's kernels export these for their modular binder driver.
ONLY_DEBIAN = """
    __wake_up_pollfree can_nice close_fd_get_file file_close_fd init_ipc_ns
    lock_vma_under_rcu mmput_async put_ipc_ns shmem_zero_setup task_work_add
    zap_page_range zap_page_range_single
""".split()


def test_no_symbol_is_used_that_only_debian_exports():
    names = set()
    for path in (SOURCE / "module").rglob("*.[ch]"):
        code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
        names.update(re.findall(r"\w+", code))
    assert "perf_event_create_kernel_counter" in names
    assert names.isdisjoint(ONLY_DEBIAN), names.intersection(ONLY_DEBIAN)
