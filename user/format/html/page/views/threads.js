// SPDX-License-Identifier: GPL-2.0
/* The threads, in an order that filters do not change, and the menu of them. */
import { PART } from "../model/profile.js";
import { derived } from "../state/analysis.js";
import { byId, fill } from "../widgets/dom.js";
import { counted } from "../widgets/words.js";

/** @typedef {import("../model/profile.js").Thread} Thread */
/** @typedef {import("./describe.js").Page} Page */

/** Browsers are slow with longer menus. The timeline lists every thread. */
const MENU_ENTRIES_MAX = 2000;

/**
 * Those that have samples of the measure, the busiest first.
 * @param {import("../model/selection.js").Selection} unfiltered
 */
export function rankThreads({ byThread }) {
	const waiting = (/** @type {number[]} */ sums) => sums[PART.RUNNABLE] + sums[PART.BLOCKED];

	return [...byThread]
		.filter(([, sums]) => sums.some(Boolean))
		.sort(([, a], [, b]) => b[PART.MAIN] - a[PART.MAIN] || waiting(b) - waiting(a))
		.map(([thread]) => thread);
}

/**
 * Each process, and under it its threads if it has several.
 * @param {Thread[]} threads
 * @returns {Map<string, string>} labels, by their keys in State
 */
function threadLabels(threads) {
	/** @type {Map<number, Thread[]>} */
	const processes = new Map();
	const labels = new Map([["", "All threads"]]);

	for (const thread of threads) {
		const members = processes.get(thread.pid) || [];

		members.push(thread);
		processes.set(thread.pid, members);
	}
	for (const [pid, members] of processes) {
		const leader = members.find(({ tid }) => tid === pid) || members[0];

		labels.set(`p${pid}`, `${leader.name} (pid ${pid})`);
		for (const { name, tid } of members.length > 1 ? members : [])
			labels.set(`t${tid}`, `\u2003${name} (tid ${tid})`);
	}
	return labels;
}

/**
 * @param {Page} page
 * @returns {string} "" if no threads are chosen
 */
export function chosenThreadsLabel({ store: { state }, analysis }) {
	const [first, ...others] = analysis.threads();

	if (!state.threads.length) return "";
	if (state.threads.length > 1 || !first) return counted(analysis.threads().size, "threads");
	if (state.threads[0].startsWith("t")) return `${first.name} (tid ${first.tid})`;
	return `${(others.find(({ pid, tid }) => pid === tid) || first).name} (pid ${first.pid})`;
}

/**
 * @param {Page} page
 * @returns {() => void} draws the state
 */
export function threadMenu(page) {
	const { profile, analysis, store } = page;
	const menu = byId("thread", HTMLSelectElement);
	/* For a choice that the menu does not offer, such as several threads. */
	const other = new Option();
	const keys = derived(
		() => [analysis.unfiltered()],
		unfiltered => {
			const labels = [...threadLabels(rankThreads(unfiltered))].slice(
				0,
				MENU_ENTRIES_MAX
			);

			fill(
				menu,
				labels.map(([key, label]) => new Option(label, key))
			);
			return new Set(labels.map(([key]) => key));
		}
	);

	menu.hidden = profile.threads.length < 2;
	menu.addEventListener("change", () => store.go({ threads: menu.value.split(",") }));

	return () => {
		const key = store.state.threads.join();

		other.remove();
		if (!keys().has(key))
			menu.append(
				Object.assign(other, { value: key, text: chosenThreadsLabel(page) })
			);
		menu.value = key;
	};
}
