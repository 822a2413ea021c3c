// SPDX-License-Identifier: GPL-2.0
/* Figures and boxes in words. */
/* global FLAG, SUM */
/* exported amount, counted, percent, change, describe */
"use strict";

const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"], [1, "ns"]];
const KINDS = [[FLAG.KERNEL, "kernel"], [FLAG.INLINED, "inlined"],
	[FLAG.JIT, "JIT"], [FLAG.GUESSED, "guessed"]];

function counted(count, noun) {
	const digits = String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

	return `${digits} ${count === 1 ? noun.replace(/s$/, "") : noun}`;
}

/* @unit is "ns", or what is counted. */
function amount(value, unit) {
	if (unit !== "ns")
		return counted(value, unit);

	const [size, name] = TIME_UNITS.find(([least]) => value >= least) ||
		TIME_UNITS[0];

	return `${Number((value / size).toFixed(2))} ${name}`;
}

function percent(part, whole) {
	const share = whole ? 100 * part / whole : 0;

	return `${share && share < 0.1 ? share.toPrecision(1) : share.toFixed(1)}%`;
}

function change(sums, unit) {
	const after = sums[SUM.MAIN];
	const before = sums[SUM.OTHER];
	const size = Math.abs(after - before);
	const sign = after > before ? "+" : "-";
	let ratio = sign + percent(size, before);

	if (!size)
		return "none";
	if (!before || !after)
		ratio = before ? "vanished" : "new";
	return `${sign}${amount(size, unit)} (${ratio})`;
}

function changeFigures({ sums }, self, unit) {
	return [
		["before", amount(sums[SUM.OTHER], unit)],
		["after", amount(sums[SUM.MAIN], unit)],
		["change", change(sums, unit)],
		self && ["in itself", change(self, unit)],
	];
}

function profileFigures({ sums, width }, self, unit, whole) {
	const share = (part, of) => `${amount(part, unit)} (${percent(part, of)})`;

	return [
		["total", share(width, whole)],
		self && ["self", share(self[SUM.WIDTH], whole)],
		sums[SUM.OTHER] && ["off-CPU", share(sums[SUM.OTHER], width)],
		sums[SUM.CUT] && ["in cut stacks", share(sums[SUM.CUT], width)],
		["samples", counted(sums[SUM.SAMPLES], "").trim()],
	];
}

/* A name, a line of detail, and pairs of a label and a figure. */
function describe(tree, box, unit) {
	const { name, detail, flags } = tree.model.frames[box.frame];
	const kinds = KINDS.filter(([flag]) => flags & flag).map(kind => kind[1]);
	const self = box.parent && tree.selfSums(box);
	const figures = tree.model.data.diff ? changeFigures : profileFigures;

	return {
		name,
		detail: [...kinds, detail].filter(Boolean).join(" \u00b7 "),
		figures: figures(box, self, unit, tree.root.width).filter(Boolean),
	};
}
