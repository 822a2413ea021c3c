// SPDX-License-Identifier: GPL-2.0
/* Figures by function, from the sums of a tree of frames. */
import { Tally, emptyEntry, sumByLabel } from "./sums.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./sums.js").Sums} Sums */

/**
 * Function 0 is the root.
 * @param {Profile} profile
 * @param {Sums} sums
 */
export function sumFunctions({ functionOf }, sums) {
	return sumByLabel(sums, functionOf, functionOf.length);
}

/**
 * One function, its direct callers and its direct callees. The total of a caller
 * or callee is that of the call.
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {number} func
 */
export function sumCalls({ functionOf }, sums, func) {
	const { label, parent, end } = sums.tree;
	const own = new Tally(sums, 1);
	const callers = new Tally(sums, functionOf.length);
	const callees = new Tally(sums, functionOf.length);
	const called = [];

	for (const node of nodesOf(functionOf, sums.tree, func)) {
		own.add(0, node);
		if (parent[node]) callers.add(functionOf[label[parent[node]]], node);
		for (let child = node + 1; child < end[node]; child = end[child])
			called.push(child);
	}
	for (const node of new Int32Array(called).sort())
		callees.add(functionOf[label[node]], node);
	return {
		own: { ...(own.entries()[0] || emptyEntry(0)), key: func },
		callers: callers.entries(),
		callees: callees.entries(),
	};
}

/**
 * @param {Int32Array} functionOf
 * @param {import("./tree.js").Tree} tree
 * @param {number} func
 */
function nodesOf(functionOf, { size, label }, func) {
	const nodes = [];

	for (let node = 0; node < size; node++)
		if (functionOf[label[node]] === func) nodes.push(node);
	return nodes;
}

/**
 * The nodes of a function that are not under another of its nodes.
 * @param {Profile} profile
 * @param {import("./tree.js").Tree} tree
 * @param {number} func
 */
export function outermostNodes({ functionOf }, tree, func) {
	let coveredUntil = 0;

	return nodesOf(functionOf, tree, func).filter(
		node => node >= coveredUntil && (coveredUntil = tree.end[node])
	);
}
