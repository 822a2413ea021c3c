// SPDX-License-Identifier: GPL-2.0
/*
 * Pins the layout of the ABI. An offset never changes. A size may grow, when a
 * field is added at the end. test_abi.py checks that no field is missing here.
 */
#include <linux/build_bug.h>
#include <linux/stddef.h>

#include <uregsample.h>

#define PIN_SIZE(name, size) \
	static_assert(sizeof(struct uregsample_##name) == (size))
#define PIN_OFFSET(name, field, offset) \
	static_assert(offsetof(struct uregsample_##name, field) == (offset))

PIN_SIZE(stack_op, 16);
PIN_OFFSET(stack_op, code, 0);
PIN_OFFSET(stack_op, x, 1);
PIN_OFFSET(stack_op, a, 2);
PIN_OFFSET(stack_op, b, 3);
PIN_OFFSET(stack_op, size, 4);
PIN_OFFSET(stack_op, on_failure, 6);
PIN_OFFSET(stack_op, offset, 8);

PIN_SIZE(recipe, 24);
PIN_OFFSET(recipe, size, 0);
PIN_OFFSET(recipe, fd, 4);
PIN_OFFSET(recipe, ops, 8);
PIN_OFFSET(recipe, op_count, 16);
PIN_OFFSET(recipe, reserved, 20);

PIN_SIZE(walk, 8);
PIN_OFFSET(walk, end, 0);
PIN_OFFSET(walk, names_size, 4);

PIN_SIZE(name, 8);
PIN_OFFSET(name, number, 0);
PIN_OFFSET(name, size, 4);

PIN_SIZE(config, 192);
PIN_OFFSET(config, size, 0);
PIN_OFFSET(config, flags, 4);
PIN_OFFSET(config, event, 8);
PIN_OFFSET(config, precise, 12);
PIN_OFFSET(config, event_config, 16);
PIN_OFFSET(config, period, 24);
PIN_OFFSET(config, frequency, 32);
PIN_OFFSET(config, cgroup_fd, 36);
PIN_OFFSET(config, probe_path, 40);
PIN_OFFSET(config, min_block_ns, 48);
PIN_OFFSET(config, pids, 56);
PIN_OFFSET(config, tids, 64);
PIN_OFFSET(config, pid_count, 72);
PIN_OFFSET(config, tid_count, 76);
PIN_OFFSET(config, cpu_mask, 80);
PIN_OFFSET(config, cpu_mask_size, 88);
PIN_OFFSET(config, stack_size, 92);
PIN_OFFSET(config, user_regs, 96);
PIN_OFFSET(config, interrupted_regs, 104);
PIN_OFFSET(config, precise_regs, 112);
PIN_OFFSET(config, ring_size, 120);
PIN_OFFSET(config, cache_size, 124);
PIN_OFFSET(config, memory_limit, 128);
PIN_OFFSET(config, wakeup_bytes, 136);
PIN_OFFSET(config, wakeup_ms, 140);
PIN_OFFSET(config, max_rate, 144);
PIN_OFFSET(config, cpu_budget, 148);
PIN_OFFSET(config, uid, 152);
PIN_OFFSET(config, pmu_type, 156);
PIN_OFFSET(config, event_config1, 160);
PIN_OFFSET(config, event_config2, 168);
PIN_OFFSET(config, stack_ops, 176);
PIN_OFFSET(config, stack_op_count, 184);
PIN_OFFSET(config, reserved, 188);

PIN_SIZE(info, 200);
PIN_OFFSET(info, size, 0);
PIN_OFFSET(info, abi_version, 4);
PIN_OFFSET(info, magic, 8);
PIN_OFFSET(info, features, 16);
PIN_OFFSET(info, machine, 24);
PIN_OFFSET(info, page_size, 28);
PIN_OFFSET(info, supported_user_regs, 32);
PIN_OFFSET(info, supported_interrupted_regs, 40);
PIN_OFFSET(info, supported_precise_regs, 48);
PIN_OFFSET(info, pointer_auth_mask, 56);
PIN_OFFSET(info, max_frequency, 64);
PIN_OFFSET(info, cpu_limit, 68);
PIN_OFFSET(info, flags, 72);
PIN_OFFSET(info, config_flags, 76);
PIN_OFFSET(info, event, 80);
PIN_OFFSET(info, precise, 84);
PIN_OFFSET(info, event_config, 88);
PIN_OFFSET(info, period, 96);
PIN_OFFSET(info, frequency, 104);
PIN_OFFSET(info, stack_size, 108);
PIN_OFFSET(info, user_regs, 112);
PIN_OFFSET(info, interrupted_regs, 120);
PIN_OFFSET(info, precise_regs, 128);
PIN_OFFSET(info, min_block_ns, 136);
PIN_OFFSET(info, ring_count, 144);
PIN_OFFSET(info, ring_size, 148);
PIN_OFFSET(info, cache_size, 152);
PIN_OFFSET(info, wakeup_bytes, 156);
PIN_OFFSET(info, max_rate, 160);
PIN_OFFSET(info, cpu_budget, 164);
PIN_OFFSET(info, missing_cpus, 168);
PIN_OFFSET(info, pmu_type, 172);
PIN_OFFSET(info, event_config1, 176);
PIN_OFFSET(info, event_config2, 184);
PIN_OFFSET(info, max_rings, 192);
PIN_OFFSET(info, reserved, 196);

PIN_SIZE(stats, 104);
PIN_OFFSET(stats, size, 0);
PIN_OFFSET(stats, reserved, 4);
PIN_OFFSET(stats, taken, 8);
PIN_OFFSET(stats, delivered, 16);
PIN_OFFSET(stats, lost, 24);
PIN_OFFSET(stats, lost_switch_ins, 56);
PIN_OFFSET(stats, skipped, 64);
PIN_OFFSET(stats, throttles, 72);
PIN_OFFSET(stats, ring_bytes, 80);
PIN_OFFSET(stats, stack_bytes, 88);
PIN_OFFSET(stats, busy_ns, 96);

PIN_SIZE(error, 192);
PIN_OFFSET(error, size, 0);
PIN_OFFSET(error, reserved, 4);
PIN_OFFSET(error, message, 8);

PIN_SIZE(ring, 56);
PIN_OFFSET(ring, size, 0);
PIN_OFFSET(ring, index, 4);
PIN_OFFSET(ring, cpu, 8);
PIN_OFFSET(ring, data_size, 12);
PIN_OFFSET(ring, data_offset, 16);
PIN_OFFSET(ring, producer_offset, 24);
PIN_OFFSET(ring, producer_size, 32);
PIN_OFFSET(ring, consumer_offset, 40);
PIN_OFFSET(ring, consumer_size, 48);

PIN_SIZE(probe, 16);
PIN_OFFSET(probe, offset, 0);
PIN_OFFSET(probe, role, 8);
PIN_OFFSET(probe, address, 9);
PIN_OFFSET(probe, size, 10);
PIN_OFFSET(probe, count, 11);
PIN_OFFSET(probe, old_size, 12);
PIN_OFFSET(probe, result, 13);
PIN_OFFSET(probe, link, 14);
PIN_OFFSET(probe, reserved, 15);

PIN_SIZE(probes, 24);
PIN_OFFSET(probes, size, 0);
PIN_OFFSET(probes, fd, 4);
PIN_OFFSET(probes, probes, 8);
PIN_OFFSET(probes, count, 16);
PIN_OFFSET(probes, reserved, 20);

PIN_SIZE(heap, 56);
PIN_OFFSET(heap, size, 0);
PIN_OFFSET(heap, count, 4);
PIN_OFFSET(heap, frees, 8);
PIN_OFFSET(heap, until, 16);
PIN_OFFSET(heap, probe_hits, 24);
PIN_OFFSET(heap, missed_calls, 32);
PIN_OFFSET(heap, untracked, 40);
PIN_OFFSET(heap, target_ns, 48);

PIN_SIZE(header, 16);
PIN_OFFSET(header, size, 0);
PIN_OFFSET(header, type, 4);
PIN_OFFSET(header, cpu, 6);
PIN_OFFSET(header, time, 8);

PIN_SIZE(stack_top, 40);
PIN_OFFSET(stack_top, size, 0);
PIN_OFFSET(stack_top, pid, 4);
PIN_OFFSET(stack_top, sp, 8);
PIN_OFFSET(stack_top, top, 16);
PIN_OFFSET(stack_top, mark_address, 24);
PIN_OFFSET(stack_top, mark, 32);

PIN_SIZE(info_record, 216);
PIN_OFFSET(info_record, header, 0);
PIN_OFFSET(info_record, info, 16);

PIN_SIZE(sample, 80);
PIN_OFFSET(sample, header, 0);
PIN_OFFSET(sample, pid, 16);
PIN_OFFSET(sample, tid, 20);
PIN_OFFSET(sample, period, 24);
PIN_OFFSET(sample, cgroup, 32);
PIN_OFFSET(sample, comm, 40);
PIN_OFFSET(sample, count, 56);
PIN_OFFSET(sample, syscall, 60);
PIN_OFFSET(sample, flags, 64);
PIN_OFFSET(sample, kind, 68);
PIN_OFFSET(sample, abi, 69);
PIN_OFFSET(sample, user, 70);
PIN_OFFSET(sample, window_count, 71);
PIN_OFFSET(sample, chain, 72);
PIN_OFFSET(sample, reserved, 78);

PIN_SIZE(allocation, 48);
PIN_OFFSET(allocation, id, 0);
PIN_OFFSET(allocation, address, 8);
PIN_OFFSET(allocation, size, 16);
PIN_OFFSET(allocation, period, 24);
PIN_OFFSET(allocation, function, 32);
PIN_OFFSET(allocation, flags, 40);
PIN_OFFSET(allocation, reserved, 44);

PIN_SIZE(free, 40);
PIN_OFFSET(free, header, 0);
PIN_OFFSET(free, id, 16);
PIN_OFFSET(free, size, 24);
PIN_OFFSET(free, cause, 32);
PIN_OFFSET(free, reserved, 36);

PIN_SIZE(window, 24);
PIN_OFFSET(window, start, 0);
PIN_OFFSET(window, size, 8);
PIN_OFFSET(window, encoded_size, 12);
PIN_OFFSET(window, sequence, 16);
PIN_OFFSET(window, slot, 20);
PIN_OFFSET(window, flags, 22);

PIN_SIZE(run, 8);
PIN_OFFSET(run, keep, 0);
PIN_OFFSET(run, size, 4);

PIN_SIZE(return_probe, 16);
PIN_OFFSET(return_probe, sp, 0);
PIN_OFFSET(return_probe, return_address, 8);

PIN_SIZE(switch_in, 40);
PIN_OFFSET(switch_in, header, 0);
PIN_OFFSET(switch_in, pid, 16);
PIN_OFFSET(switch_in, tid, 20);
PIN_OFFSET(switch_in, woken, 24);
PIN_OFFSET(switch_in, blocked_count, 32);
PIN_OFFSET(switch_in, delay, 36);

PIN_SIZE(wakeup, 32);
PIN_OFFSET(wakeup, header, 0);
PIN_OFFSET(wakeup, pid, 16);
PIN_OFFSET(wakeup, tid, 20);
PIN_OFFSET(wakeup, waker_time, 24);

PIN_SIZE(lost, 72);
PIN_OFFSET(lost, header, 0);
PIN_OFFSET(lost, samples, 16);
PIN_OFFSET(lost, period, 48);
PIN_OFFSET(lost, switch_ins, 56);
PIN_OFFSET(lost, wait_ns, 64);

PIN_SIZE(rate, 24);
PIN_OFFSET(rate, header, 0);
PIN_OFFSET(rate, divisor, 16);
PIN_OFFSET(rate, kind, 20);
PIN_OFFSET(rate, reason, 22);
