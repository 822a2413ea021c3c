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
 * All the sums for each leaf, after a first set of zeroes.
 * @param {import("./profile.js").Profile["stacks"]} stacks
 * @param {Int32Array} leaf
 * @param {Int32Array} rank
 * @param {import("./selection.js").Selection} selection
 */
function sumLeaves({ series, cut }, leaf, rank, { weight, samples }) {
	const sums = new Float64Array((rank[rank.length - 1] + 1) * SUMS);

	for (let stack = 0; stack < weight.length; stack++) {
		if (!samples[stack] && !weight[stack]) continue;

		const at = rank[leaf[stack] + 1] * SUMS;

		sums[at + (series[stack] % PARTS)] += weight[stack];
		sums[at + SUM.SAMPLES] += samples[stack];
		sums[at + SUM.CUT] += cut[stack] ? weight[stack] : 0;
		sums[at + SUM.WIDTH] += weight[stack];
	}
	return sums;
}

/** @param {Float64Array} sums */
function accumulate(sums) {
	for (let i = SUMS; i < sums.length; i++) sums[i] += sums[i - SUMS];
}

export class Sums {
	/**
	 * @param {import("./profile.js").Profile} profile
	 * @param {import("./tree.js").Tree} tree
	 * @param {import("./profile.js").Measure} measure
	 * @param {import("./selection.js").Selection} selection
	 */
	constructor({ stacks, data }, tree, measure, selection) {
		const rank = leafRanks.get(tree) || rankLeaves(tree);
		const running = sumLeaves(stacks, tree.leaf, rank, selection);

		leafRanks.set(tree, rank);
		for (let at = 0; data.diff && at < running.length; at += SUMS)
			running[at + SUM.WIDTH] = measure.width(
				running[at + SUM.MAIN],
				running[at + SUM.BEFORE]
			);
		accumulate(running);
		this.tree = tree;
		this.rank = rank;
		this.running = running;
		/** All the sums of the root. */
		this.whole = Array.from(running.subarray(-SUMS));
		this.used = Int32Array.from(Object.values(SUM).filter(sum => this.whole[sum]));
	}

	/**
	 * Over the stacks that end at the nodes from `first` to before `end`.
	 * @param {number} first
	 * @param {number} end
	 * @param {number} sum
	 */
	between(first, end, sum) {
		const { rank, running } = this;

		return running[rank[end] * SUMS + sum] - running[rank[first] * SUMS + sum];
	}

	/**
	 * @param {number} node
	 * @param {number} sum
	 */
	self(node, sum) {
		return this.between(node, node + 1, sum);
	}

	/**
	 * @param {number} node
	 * @param {number} sum
	 */
	total(node, sum) {
		return this.between(node, this.tree.end[node], sum);
	}

	/**
	 * The weight of lost samples has no samples, and a box of a diff may have no width.
	 * @param {number} first
	 * @param {number} end
	 */
	isEmpty(first, end) {
		return (
			!this.between(first, end, SUM.WIDTH) &&
			!this.between(first, end, SUM.SAMPLES)
		);
	}

	/**
	 * As between(), but adds every sum to those in `into` from index `at` on.
	 * @param {Float64Array} into
	 * @param {number} at
	 * @param {number} first
	 * @param {number} end
	 */
	addTo(into, at, first, end) {
		const { running, used } = this;
		const low = this.rank[first] * SUMS;
		const high = this.rank[end] * SUMS;

		if (low < high)
			for (let i = 0; i < used.length; i++)
				into[at + used[i]] +=
					running[high + used[i]] - running[low + used[i]];
	}
}

/** @typedef {Float64Array | number[]} AllSums indexed by SUM */

/**
 * The figures of a function, a call or a line.
 * @typedef {{key: number, self: AllSums, total: AllSums}} Entry
 */

export const NO_KEY = -1;

/**
 * @param {number} key
 * @returns {Entry}
 */
export function emptyEntry(key) {
	return { key, self: new Float64Array(SUMS), total: new Float64Array(SUMS) };
}

/**
 * Adds up the nodes that have the same key. A stack counts once in a total, however
 * often the key occurs in it.
 */
export class Tally {
	/**
	 * @param {Sums} sums
	 * @param {number} keys one more than the highest key
	 */
	constructor(sums, keys) {
		this.sums = sums;
		this.countedUntil = new Int32Array(keys);
		/** For each key, all its self sums and then all its totals. */
		this.figures = new Float64Array(keys * 2 * SUMS);
	}

	/**
	 * @param {number} key
	 * @param {number} node higher than the one before
	 */
	add(key, node) {
		const { sums, figures } = this;
		const end = sums.tree.end[node];

		sums.addTo(figures, key * 2 * SUMS, node, node + 1);
		if (node >= this.countedUntil[key]) {
			sums.addTo(figures, (key * 2 + 1) * SUMS, node, end);
			this.countedUntil[key] = end;
		}
	}

	/** Those that have any weight or samples. */
	entries() {
		const { figures, countedUntil } = this;
		/** @type {Entry[]} */
		const entries = [];

		for (let key = 0; key < countedUntil.length; key++) {
			const at = (key * 2 + 1) * SUMS;

			if (
				countedUntil[key] &&
				(figures[at + SUM.WIDTH] || figures[at + SUM.SAMPLES])
			)
				entries.push({
					key,
					self: figures.subarray(at - SUMS, at),
					total: figures.subarray(at, at + SUMS),
				});
		}
		return entries;
	}
}

/**
 * @param {Sums} sums
 * @param {Int32Array} keyOfLabel NO_KEY leaves a label out
 * @param {number} keys one more than the highest key
 */
export function sumByLabel(sums, keyOfLabel, keys) {
	const { size, label } = sums.tree;
	const tally = new Tally(sums, keys);

	for (let node = 0; node < size; node++)
		if (keyOfLabel[label[node]] !== NO_KEY) tally.add(keyOfLabel[label[node]], node);
	return tally.entries();
}
