// SPDX-License-Identifier: GPL-2.0
/* The tab with the table of functions. */
import { growth } from "../model/changes.js";
import { PART } from "../model/profile.js";
import { widthsMatchedBelow } from "../model/search.js";
import { SUM } from "../model/sums.js";
import { derived, rankBy } from "../state/analysis.js";
import { selecting } from "../state/store.js";
import { byId, element, withBar } from "../widgets/dom.js";
import { Table, sortRows } from "../widgets/table.js";
import { percent, shortAmount, shortName } from "../widgets/words.js";
import { changeFigure } from "./describe.js";

/** @typedef {import("../model/sums.js").Entry} Entry */
/** @typedef {import("../widgets/table.js").Column<Entry>} EntryColumn */
/** @typedef {import("./describe.js").Page} Page */

/**
 * A weight and its share of the whole, over a bar of that share.
 * @param {import("../state/analysis.js").Analysis} analysis
 * @param {number} weight
 */
export function weightCell({ measure, sums }, weight) {
	const whole = sums().whole[SUM.WIDTH];

	return weight
		? withBar(
				element(
					"span",
					"weight",
					element(
						"span",
						"muted",
						shortAmount(weight, measure().unit)
					),
					" ",
					element("span", "", percent(weight, whole))
				),
				weight / whole
			)
		: "";
}

/**
 * @param {Page} page
 * @returns {EntryColumn[]}
 */
function weightColumns({ profile, analysis }) {
	const { parts, unit } = analysis.measure();
	/**
	 * @param {string} title
	 * @param {number} sum
	 * @returns {EntryColumn}
	 */
	const partColumn = (title, sum) => ({
		key: title.toLowerCase(),
		title,
		className: "number wide",
		value: ({ total }) => total[sum],
		cell: ({ total }) => (total[sum] ? shortAmount(total[sum], unit) : ""),
	});

	return [
		{
			key: "self",
			title: "Self",
			className: "share",
			value: rankBy(profile, "self"),
			cell: ({ self }) => weightCell(analysis, self[SUM.WIDTH]),
		},
		{
			key: "total",
			title: "Total",
			className: "share",
			value: rankBy(profile, "total"),
			cell: ({ total }) => weightCell(analysis, total[SUM.WIDTH]),
		},
		...(parts.length > 1
			? [
					partColumn("Running", PART.MAIN),
					partColumn("Runnable", PART.RUNNABLE),
					partColumn("Blocked", PART.BLOCKED),
				].filter((_, part) => parts.includes(part))
			: []),
	];
}

/**
 * @param {Page} page
 * @param {import("../model/changes.js").Changes} changes
 * @returns {EntryColumn[]}
 */
function changeColumns({ profile, analysis }, changes) {
	const { unit } = analysis.measure();
	/**
	 * @param {"self" | "total"} key
	 * @param {string} title
	 * @returns {EntryColumn}
	 */
	const change = (key, title) => ({
		key,
		title,
		className: "share change",
		value: rankBy(profile, key),
		cell: entry =>
			withBar(
				changeFigure(analysis, entry, key),
				Math.abs(growth(entry[key])) / changes.scale
			),
	});
	/**
	 * @param {string} key
	 * @param {number} sum
	 * @returns {EntryColumn}
	 */
	const side = (key, sum) => ({
		key,
		title: `Self ${key}`,
		className: "number wide",
		value: ({ self }) => self[sum],
		cell: ({ self }) => (self[sum] ? shortAmount(self[sum], unit) : ""),
	});

	return [
		change("self", "Self change"),
		side("before", SUM.BEFORE),
		side("after", SUM.MAIN),
		change("total", "Total change"),
	];
}

/**
 * @param {Page} page
 * @returns {EntryColumn[]}
 */
function functionColumns(page) {
	const {
		profile: { frames },
		analysis: { changes },
	} = page;
	const text = (/** @type {string} */ shown, /** @type {string} */ title) =>
		Object.assign(element("span", "", shown), { title });

	return [
		...(changes ? changeColumns(page, changes) : weightColumns(page)),
		{
			key: "name",
			title: "Function",
			className: "name",
			value: ({ key }) => frames[key].name,
			cell: ({ key }) => text(shortName(frames[key].name), frames[key].name),
		},
		{
			key: "library",
			title: "Library",
			className: "library wide",
			value: ({ key }) => frames[key].library,
			cell: ({ key }) => text(frames[key].library, frames[key].binary),
		},
	];
}

/**
 * For the tabs in which a search steps from function to function.
 * @param {Page} page
 * @param {() => Entry[]} entries in the order of the steps
 * @returns {() => import("./tabs.js").Matches}
 */
export function functionMatches({ analysis, store }, entries) {
	const found = derived(
		() => [entries(), analysis.search().isMatch],
		(all, isMatch) => all.filter(({ key }) => isMatch && isMatch[key])
	);
	const width = derived(
		() => [analysis.sums(), analysis.search().isMatch],
		(sums, isMatch) => (isMatch ? widthsMatchedBelow(sums, isMatch)[0] : 0)
	);

	return () => ({
		count: found().length,
		hasMore: false,
		current: found().findIndex(({ key }) => key === store.state.func),
		width: width(),
		whole: analysis.sums().whole[SUM.WIDTH],
		isZoomed: false,
		select: index => store.adjust(selecting(found()[index].key)),
	});
}

/**
 * @param {Page} page
 * @returns {import("./tabs.js").Tab}
 */
export function functionsTab(page) {
	const { analysis, store } = page;
	const sort = () => store.state.sort || "self";
	const columns = derived(
		() => [analysis.measure()],
		() => functionColumns(page)
	);
	const sorted = derived(
		() => [analysis.functions(), columns(), sort()],
		(all, shown, by) => sortRows(all, shown, by)
	);
	const rows = derived(
		() => [sorted(), analysis.search().isMatch],
		(all, isMatch) => (isMatch ? all.filter(({ key }) => isMatch[key]) : all)
	);
	/** @type {Table<Entry>} */
	const table = new Table(byId("function-table"), {
		select: ({ key }) => store.adjust(selecting(key)),
		open: () => store.go({ tab: "callers" }),
		sort: chosen => store.adjust({ sort: chosen }),
	});

	return {
		widget: () => table,
		update: () =>
			table.show({
				columns: columns(),
				rows: rows(),
				sort: sort(),
				isSelected: ({ key }) => key === store.state.func,
			}),
		matches: functionMatches(page, sorted),
	};
}
