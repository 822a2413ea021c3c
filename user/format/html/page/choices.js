// SPDX-License-Identifier: GPL-2.0
/* What the menus and the search field offer. */
/* global percent */
/* exported viewChoices, threadChoices, matcher */
"use strict";

/* Browsers are slow with longer menus. */
const THREAD_CHOICES_MAX = 2000;

/*
 * Measure N has the series 2N, which goes into the MAIN sum, and 2N + 1, which
 * goes into OTHER. A view's @width makes a stack's width of those two sums.
 */
function viewChoices({ measures, stacks, diff }) {
	const used = new Set(stacks.series);

	return measures.flatMap(({ name, unit }, id) => {
		const both = [2 * id, 2 * id + 1];
		const view = (label, series, width = (main, other) => main + other) => ({
			label,
			series,
			width,
			unit,
			hasOffCpu: series.includes(both[1]) && used.has(both[1]),
		});

		if (diff)
			return [view("Width: before and after", both, Math.max),
				view("Width: after", both, after => after),
				view("Width: before", both, (after, before) => before)];
		if (!both.every(series => used.has(series)))
			return [view(name, both)];
		return [view("wall time", both), view("on-CPU", [both[0]]),
			view("off-CPU", [both[1]])];
	});
}

/* Splits @ids by key, the heaviest group first. */
function groups(ids, weights, keyOf) {
	const found = new Map();

	for (const id of ids) {
		const key = keyOf(id);

		if (!found.has(key))
			found.set(key, { key, ids: [], weight: 0 });
		found.get(key).ids.push(id);
		found.get(key).weight += weights[id];
	}
	return [...found.values()].sort((a, b) => b.weight - a.weight);
}

/* All, then each process and its threads. @ids are thread records. */
function threadChoices(model, view) {
	const { threads } = model.data;
	const weights = model.threadWeights(view);
	const whole = weights.reduce((sum, weight) => sum + weight, 0);
	const used = [...weights.keys()].filter(id => weights[id]);
	const choices = [{ key: "all", label: "All threads", ids: null }];
	const add = (kind, { key, ids, weight }, indent) => {
		const main = ids.reduce((a, b) => weights[b] > weights[a] ? b : a);

		choices.push({
			key: `${kind} ${key}`,
			ids,
			label: `${indent}${model.frames[threads[main].comm].name} (${kind} ${
				key}) ${percent(weight, whole)}`,
		});
	};

	for (const process of groups(used, weights, id => threads[id].pid)) {
		const members = groups(process.ids, weights, id => threads[id].tid);

		add("pid", process, "");
		if (members.length > 1)
			members.forEach(thread => add("tid", thread, "\u2003"));
	}
	return choices.slice(0, THREAD_CHOICES_MAX);
}

/* A test for names: /regex/, or text in any case. Throws on a bad regex. */
function matcher(query) {
	const pattern = /^\/(.+)\/(i?)$/.exec(query);

	if (!pattern)
		return name => name.toLowerCase().includes(query.toLowerCase());

	const regex = new RegExp(pattern[1], pattern[2]);

	return name => regex.test(name);
}
