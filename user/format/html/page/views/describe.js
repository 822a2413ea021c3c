// SPDX-License-Identifier: GPL-2.0
/* What the views say about a frame, and how they paint its boxes. */
import { growth } from "../model/changes.js";
import { FLAG, LANGUAGES } from "../model/profile.js";
import { SUM, SUMS } from "../model/sums.js";
import { element } from "../widgets/dom.js";
import { SEPARATOR, amount, grouped, percent, shortName, signedAmount } from "../widgets/words.js";

/** @typedef {import("../model/boxes.js").Box} Box */
/** @typedef {import("../model/boxes.js").BoxTree} BoxTree */
/** @typedef {import("../model/profile.js").Frame} Frame */
/** @typedef {import("../model/sums.js").Entry} Entry */
/** @typedef {import("../state/analysis.js").Analysis} Analysis */

/**
 * What every view works with.
 * @typedef {object} Page
 * @property {import("../model/profile.js").Profile} profile
 * @property {import("../state/store.js").Store} store
 * @property {Analysis} analysis
 * @property {() => import("../widgets/palette.js").Palette} palette
 */

/** @type {[number, string][]} */
export const KINDS = [
	[FLAG.WAKER, "waker"],
	...LANGUAGES,
	[FLAG.KERNEL, "kernel"],
	[FLAG.INLINED, "inlined"],
	[FLAG.JIT, "JIT"],
	[FLAG.GUESSED, "guessed"],
];

export const CHANCE_NOTE = "could be chance";

/** @param {Frame} frame */
export function frameDetail({ flags, binary, hint }) {
	return [...KINDS.filter(([flag]) => flags & flag).map(([, kind]) => kind), hint || binary]
		.filter(Boolean)
		.join(SEPARATOR);
}

/**
 * @param {number[]} sums
 * @param {string} unit
 * @param {string} status said in place of the ratio
 */
export function changeText(sums, unit, status = "") {
	const change = growth(sums);
	const before = sums[SUM.BEFORE];
	const ratio = before ? (change > 0 ? "+" : "-") + percent(Math.abs(change), before) : "new";

	return change ? `${signedAmount(change, unit)} (${status || ratio})` : "none";
}

/**
 * A function's change for a table or a list, with "~" where it could be chance.
 * @param {Analysis} analysis
 * @param {Entry} entry
 * @param {"self" | "total"} which
 */
export function changeFigure({ changes, measure }, entry, which) {
	const change = growth(entry[which]);
	const isChance = changes && changes.isChance(entry, which);
	const direction = change > 0 ? "slower" : "faster";
	const figure = element(
		"span",
		isChance || !change ? "muted" : direction,
		(isChance ? "~ " : "") + signedAmount(change, measure().unit)
	);

	if (isChance) figure.title = `This change ${CHANCE_NOTE}`;
	return figure;
}

/**
 * @param {Analysis} analysis
 * @param {number[]} total
 * @param {number[] | null} self
 * @param {Box | null} zoom
 */
export function weightFigures({ measure, sums }, total, self, zoom) {
	const { unit } = measure();
	const whole = sums().whole[SUM.WIDTH];
	const width = total[SUM.WIDTH];
	const share = (/** @type {number} */ part, /** @type {number} */ of) =>
		`${amount(part, unit)} (${percent(part, of)})`;
	const figures = [["total", share(width, whole)]];

	if (zoom && zoom.parent && width <= zoom.width)
		figures.push(["of the zoom", percent(width, zoom.width)]);
	if (self) figures.push(["self", share(self[SUM.WIDTH], whole)]);
	for (const [label, sum] of Object.entries({
		running:
			total[SUM.MAIN] && total[SUM.RUNNABLE] + total[SUM.BLOCKED] ? SUM.MAIN : -1,
		runnable: SUM.RUNNABLE,
		blocked: SUM.BLOCKED,
		"in cut stacks": SUM.CUT,
	}))
		if (total[sum]) figures.push([label, share(total[sum], width)]);
	return [...figures, ["samples", grouped(total[SUM.SAMPLES])]];
}

/**
 * @param {string} unit
 * @param {number[]} total
 * @param {number[] | null} self
 * @param {string} status
 */
export function changeFigures(unit, total, self, status = "") {
	return [
		["before", amount(total[SUM.BEFORE], unit)],
		["after", amount(total[SUM.MAIN], unit)],
		["change", changeText(total, unit, status)],
		...(self ? [["in itself", changeText(self, unit)]] : []),
	];
}

/**
 * @param {Analysis} analysis
 * @param {BoxTree} tree
 * @param {Box} box
 * @param {Box} zoom
 */
export function boxFigures(analysis, tree, box, zoom) {
	const addUp = (/** @type {boolean} */ isSelf) =>
		Array.from({ length: SUMS }, (_, sum) => tree.addUp(box, sum, isSelf));
	const total = addUp(tree.weighsSelf);
	const self = box.frame && !tree.showsCallers ? addUp(true) : null;

	if (analysis.changes)
		return changeFigures(
			analysis.measure().unit,
			total,
			self,
			analysis.changes.ofBox(tree, box).status
		);

	const figures = weightFigures(analysis, total, self, zoom);

	/* Among callers, the question is how a callee's time divides. */
	if (tree.showsCallers && box.parent && box.parent.frame)
		figures.splice(1, 0, ["of its callee", percent(box.width, box.parent.width)]);
	return figures;
}

/**
 * @param {Page} page
 * @param {BoxTree} tree
 * @param {Box} box
 * @returns {import("../widgets/palette.js").Look}
 */
function boxLook({ analysis: { changes, measure }, palette }, tree, box) {
	const frame = tree.frames[box.frame];

	if (changes) {
		const { change, status } = changes.ofBox(tree, box);

		return {
			...palette().ofChange(change / changes.scale),
			striped: status === "vanished",
		};
	}

	const { parts } = measure();
	const running =
		parts.length > 1
			? tree.total(box, SUM.MAIN) / box.width
			: Number(parts[0] === SUM.MAIN);
	const look = palette().ofFrame(frame, running < 0.5);

	if (running || frame.flags & (FLAG.TASK | FLAG.CUT)) look.waiting = 1 - running;
	/* In the inverted graph, the red frames are at the far end. */
	if (tree.weighsSelf && box.depth <= 1) look.cut = tree.total(box, SUM.CUT) / box.width;
	return look;
}

/**
 * The part of a graph's content that all graphs share.
 * @param {Page} page
 * @param {BoxTree} tree
 * @param {Box} zoom
 */
export function graphContent(page, tree, zoom) {
	const { analysis } = page;

	return {
		tree,
		zoom,
		palette: page.palette(),
		look: (/** @type {Box} */ box) => boxLook(page, tree, box),
		label(/** @type {Box} */ box) {
			const { name, flags } = tree.frames[box.frame];

			/* In a diff, stripes mean something else. */
			return analysis.changes && flags & FLAG.GUESSED
				? `${shortName(name)} [guessed]`
				: shortName(name);
		},
		describe: (/** @type {Box} */ box) => ({
			name: tree.frames[box.frame].name,
			detail: frameDetail(tree.frames[box.frame]),
			figures: boxFigures(analysis, tree, box, zoom),
		}),
	};
}
