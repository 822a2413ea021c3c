// SPDX-License-Identifier: GPL-2.0
/*
 * The self and total of every node. They are differences of running sums over
 * the nodes at which stacks end, which are far fewer than all nodes.
 */
import { PART, PARTS } from "./profile.js";
import { NO_NODE } from "./tree.js";

/** What is added up. WIDTH is all the parts, or in a diff what the menu says. */
export const SUM = { ...PART, SAMPLES: PARTS, CUT: PARTS + 1, WIDTH: PARTS + 2 };
export const SUMS = PARTS + 3;

/** @type {WeakMap<import("./tree.js").Tree, Int32Array>} */
const leafRanks = new WeakMap();

/**
 * For each node, how many of the nodes before it are the leaf of a stack.
 * @param {import("./tree.js").Tree} tree
 */
function rankLeaves({ size, leaf }) {
	const rank = new Int32Array(size + 1);

	for (let stack = 0; stack < leaf.length; stack++)
		if (leaf[stack] !== NO_NODE) rank[leaf[stack] + 1] = 1;
	for (let node = 1; node <= size; node++) rank[node] += rank[node - 1];
	return rank;
}

/**
 * The sum for each leaf, after a first 0.
 * @param {Int32Array} leaf
 * @param {Int32Array} rank
 * @param {Float64Array} values by stack
 */
function sumLeaves(leaf, rank, values) {
	const sums = new Float64Array(rank[rank.length - 1] + 1);

	for (let stack = 0; stack < values.length; stack++)
		if (values[stack]) sums[rank[leaf[stack] + 1]] += values[stack];
	return sums;
}

/** @param {Float64Array} sums */
function accumulate(sums) {
	for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
}

export class Sums {
	/**
	 * @param {import("./profile.js").Profile} profile
	 * @param {import("./tree.js").Tree} tree
	 * @param {import("./profile.js").Measure} measure
	 * @param {import("./selection.js").Selection} selection
	 */
	constructor({ stacks, data }, tree, measure, { weight, samples }) {
		const rank = leafRanks.get(tree) || rankLeaves(tree);
		const byLeaf = (/** @type {Float64Array} */ values) =>
			sumLeaves(tree.leaf, rank, values);
		const zeroes = new Float64Array(rank[tree.size] + 1);
		/** @type {Float64Array[]} By SUM. Those that must be equal are one array. */
		const running = new Array(SUMS).fill(zeroes);

		leafRanks.set(tree, rank);
		running[SUM.WIDTH] = byLeaf(weight);
		running[SUM.SAMPLES] = byLeaf(samples);
		for (const part of measure.parts)
			running[part] =
				measure.parts.length === 1
					? running[SUM.WIDTH]
					: byLeaf(
							weight.map((value, stack) =>
								stacks.series[stack] % PARTS ===
								part
									? value
									: 0
							)
						);
		if (stacks.cut.some(Boolean))
			running[SUM.CUT] = byLeaf(
				weight.map((value, stack) => (stacks.cut[stack] ? value : 0))
			);
		if (data.diff)
			running[SUM.WIDTH] = running[SUM.MAIN].map((after, i) =>
				measure.width(after, running[SUM.BEFORE][i])
			);

		this.tree = tree;
		this.rank = rank;
		this.running = running;
		/** Those of `running` that differ, without the zeroes. */
		this.distinct = [...new Set(running)].filter(sums => sums !== zeroes);
		this.distinct.forEach(accumulate);
		/** All the sums of the root. */
		this.whole = running.map(sums => sums[sums.length - 1]);
	}

	/**
	 * @param {number} node
	 * @param {number} sum
	 */
	self(node, sum) {
		return this.running[sum][this.rank[node + 1]] - this.running[sum][this.rank[node]];
	}

	/**
	 * @param {number} node
	 * @param {number} sum
	 */
	total(node, sum) {
		const {
			rank,
			tree: { end },
		} = this;

		return this.running[sum][rank[end[node]]] - this.running[sum][rank[node]];
	}
}

/**
 * The figures of a function, a call or a line. Both arrays are indexed by SUM.
 * @typedef {{key: number, self: number[], total: number[]}} Entry
 */

/**
 * @param {number} key
 * @returns {Entry}
 */
export function emptyEntry(key) {
	return { key, self: new Array(SUMS).fill(0), total: new Array(SUMS).fill(0) };
}

/**
 * Adds up one sum for sumByKey().
 * @param {Sums} sums
 * @param {Float64Array} running
 * @param {Int32Array} nodes
 * @param {Int32Array} keys
 * @param {number} count
 * @returns {Float64Array} for each key, its self and then its total
 */
function sumOneByKey({ rank, tree: { end } }, running, nodes, keys, count) {
	const figures = new Float64Array(2 * count);
	const countedUntil = new Int32Array(count);

	for (let i = 0; i < nodes.length; i++) {
		const node = nodes[i];
		const key = keys[i];
		const before = running[rank[node]];

		figures[2 * key] += running[rank[node + 1]] - before;
		if (node >= countedUntil[key]) {
			countedUntil[key] = end[node];
			figures[2 * key + 1] += running[rank[end[node]]] - before;
		}
	}
	return figures;
}

/**
 * Adds up the nodes that have the same key. A stack counts once in a total, however often the
 * key occurs in it. Keys with neither weight nor samples are left out.
 * @param {Sums} sums
 * @param {Int32Array} nodes in ascending order
 * @param {Int32Array} keys of those nodes
 * @param {number} count one more than the highest key
 */
export function sumByKey(sums, nodes, keys, count) {
	const distinct = sums.distinct.map(running =>
		sumOneByKey(sums, running, nodes, keys, count)
	);
	const zeroes = new Float64Array(2 * count);
	const figures = sums.running.map(
		running => distinct[sums.distinct.indexOf(running)] || zeroes
	);
	/** @type {Entry[]} */
	const entries = [];

	for (let key = 0; key < count; key++)
		if (figures[SUM.WIDTH][2 * key + 1] || figures[SUM.SAMPLES][2 * key + 1])
			entries.push({
				key,
				self: figures.map(each => each[2 * key]),
				total: figures.map(each => each[2 * key + 1]),
			});
	return entries;
}
