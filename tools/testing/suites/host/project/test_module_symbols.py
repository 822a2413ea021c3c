# SPDX-License-Identifier: GPL-2.0
"""The module builds on kernels other than Debian's, which the tests boot."""

import re

import pytest

from urstest import BUILD, SOURCE, run
from ursvm import arch, build, catalog, debian_exports

# Debian's kernels export these for their modular binder driver.
ONLY_DEBIAN = """
    __wake_up_pollfree can_nice close_fd_get_file file_close_fd init_ipc_ns
    lock_vma_under_rcu mmput_async put_ipc_ns shmem_zero_setup task_work_add
    zap_page_range zap_page_range_single
""".split()


def test_no_symbol_is_used_that_only_debian_exports():
    """A quick look at the source, for the well-known ones."""
    names = set()
    for path in (SOURCE / "module").rglob("*.[ch]"):
        code = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
        names.update(re.findall(r"\w+", code))
    assert "perf_event_create_kernel_counter" in names
    assert names.isdisjoint(ONLY_DEBIAN), names.intersection(ONLY_DEBIAN)


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("name, target", [
    ("5.10", "x86_64"), ("6.1", "x86_64"), ("6.12", "x86_64"),
    ("latest", "x86_64"), ("6.1", "arm64"), ("6.12", "arm64")])
def test_built_module_needs_nothing_from_debians_patches(name, target):
    """This also sees what the kernel's inline functions and macros call."""
    kernel = catalog.get(name, arch.BY_NAME[target])
    folder = build.folder(BUILD, kernel.arch)
    module = build.module_folder(folder, kernel) / "uregsample.ko"
    build.make(folder, kernel.arch, [*build.module_variables(folder, kernel),
                                     build.for_make(module)])
    needed = set(run("nm", "--undefined-only", "--just-symbols",
                     module).stdout.split())
    only_debian = debian_exports.of_kernel(name)
    assert "perf_event_create_kernel_counter" in needed
    assert only_debian & set(ONLY_DEBIAN)
    assert not needed & only_debian
