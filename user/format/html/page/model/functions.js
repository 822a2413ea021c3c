// SPDX-License-Identifier: GPL-2.0
/* Figures by function, from the sums of a tree of frames. */
import { emptyEntry, sumByKey } from "./sums.js";
import { nodesWith, scratchArray } from "./tree.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./sums.js").Sums} Sums */

/**
 * Function 0 is the root.
 * @param {Profile} profile
 * @param {Sums} sums
 */
export function sumFunctions({ functionOf }, sums) {
	const { size, label } = sums.tree;
	const nodes = scratchArray("found", size);
	const keys = scratchArray("keys", size);

	for (let node = 0; node < size; node++) {
		nodes[node] = node;
		keys[node] = functionOf[label[node]];
	}
	return sumByKey(sums, nodes, keys, functionOf.length);
}

/**
 * One function, its direct callers and its direct callees. The total of a caller or callee is
 * that of the call.
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {number} func
 */
export function sumCalls(profile, sums, func) {
	const { functionOf } = profile;
	const { label, parent, end } = sums.tree;
	const nodes = nodesWith(sums.tree, profile.markFunction(func));
	const children = [];
	/**
	 * @param {Int32Array} some
	 * @param {(node: number) => number} named the node whose function is the key
	 */
	const sumBy = (some, named) =>
		sumByKey(
			sums,
			some,
			some.map(node => functionOf[label[named(node)]]),
			functionOf.length
		);

	for (const node of nodes)
		for (let child = node + 1; child < end[node]; child = end[child])
			children.push(child);
	return {
		own: sumBy(nodes, node => node)[0] || emptyEntry(func),
		callers: sumBy(nodes, node => parent[node]).filter(({ key }) => key),
		callees: sumBy(new Int32Array(children).sort(), node => node),
	};
}

/**
 * The nodes of a function that are not under another of its nodes.
 * @param {Profile} profile
 * @param {import("./tree.js").Tree} tree
 * @param {number} func
 */
export function outermostNodes(profile, tree, func) {
	/** @type {number[]} */
	const nodes = [];

	for (const node of nodesWith(tree, profile.markFunction(func)))
		if (!nodes.length || node >= tree.end[nodes[nodes.length - 1]]) nodes.push(node);
	return nodes;
}
