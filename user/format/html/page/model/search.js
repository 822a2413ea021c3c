// SPDX-License-Identifier: GPL-2.0
/* Finds the boxes that match a query, also those too narrow to be drawn. */
import { SUM } from "./sums.js";

/** @typedef {import("./boxes.js").Box} Box */
/** @typedef {import("./boxes.js").BoxTree} BoxTree */

/** Only so many of the widest matches can be stepped through. */
export const MATCHES_MAX = 200;

/**
 * Marks the frames whose name or library matches: text in any case, or a /regex/.
 * Throws a SyntaxError for a bad regex.
 * @param {import("./profile.js").Profile} profile
 * @param {string} query
 */
export function matchFrames(profile, query) {
	const pattern = /^\/(.+)\/(i?)$/.exec(query);
	const regex = pattern
		? new RegExp(pattern[1], pattern[2])
		: new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");

	return profile.markFrames(frame => regex.test(frame.name) || regex.test(frame.library));
}

/**
 * For each node, the width of the stacks that match at it or under it.
 * @param {import("./sums.js").Sums} sums
 * @param {Uint8Array} isMatch
 */
export function widthsMatchedBelow(sums, isMatch) {
	const { size, label, parent } = sums.tree;
	const widths = new Float64Array(size);

	for (let node = size - 1; node > 0; node--) {
		if (isMatch[label[node]]) widths[node] = sums.total(node, SUM.WIDTH);
		widths[parent[node]] += widths[node];
	}
	return widths;
}

/**
 * For each node, how many frames lie from it out to its outermost match; 0 for none.
 * @param {import("./tree.js").Tree} tree
 * @param {Uint8Array} isMatch
 */
function framesToLastMatch({ size, label, parent }, isMatch) {
	const counts = new Int32Array(size);

	for (let node = 1; node < size; node++)
		counts[node] = counts[parent[node]]
			? counts[parent[node]] + 1
			: isMatch[label[node]];
	return counts;
}

/** A binary heap of boxes that gives the one with the highest priority first. */
class BoxQueue {
	constructor() {
		/** @type {{box: Box, priority: number}[]} */
		this.items = [];
	}

	/**
	 * @param {Box} box
	 * @param {number} priority
	 */
	push(box, priority) {
		const { items } = this;
		let at = items.length;

		for (; at && items[(at - 1) >> 1].priority < priority; at = (at - 1) >> 1)
			items[at] = items[(at - 1) >> 1];
		items[at] = { box, priority };
	}

	pop() {
		const { items } = this;
		const top = items[0];
		const last = items[items.length - 1];
		let at = 0;

		for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
			if (
				child + 1 < items.length &&
				items[child + 1].priority > items[child].priority
			)
				child++;
			if (items[child].priority <= last.priority) break;
			items[at] = items[child];
		}
		items[at] = last;
		items.pop();
		return top.box;
	}
}

export class BoxSearch {
	/**
	 * @param {BoxTree} boxes
	 * @param {Uint8Array} isMatch by frame
	 */
	constructor(boxes, isMatch) {
		this.boxes = boxes;
		this.isMatch = isMatch;
		this.byNode = boxes.showsCallers
			? framesToLastMatch(boxes.sums.tree, isMatch)
			: widthsMatchedBelow(boxes.sums, isMatch);
	}

	/**
	 * The part of a box whose stacks match at it, or further from the root.
	 * @param {Box} box
	 */
	width(box) {
		const {
			byNode,
			boxes: { nodes, widths, showsCallers, weighsSelf },
		} = this;
		const framesBefore = weighsSelf ? Math.max(box.depth - 1, 0) : box.depth;
		let width = 0;

		if (this.isMatch[box.frame]) return box.width;
		for (let i = box.first; i < box.end; i++) {
			const node = nodes[i];

			if (!showsCallers) width += byNode[node];
			else if (byNode[node] > framesBefore) width += widths[i];
		}
		return width;
	}

	/**
	 * The matches from a box on, the widest first. No match is wider than the
	 * matched width of a box before it, so only few boxes need to be expanded.
	 * @param {Box} from
	 */
	widest(from) {
		const queue = new BoxQueue();
		const found = [];

		queue.push(from, 0);
		while (queue.items.length && found.length < MATCHES_MAX) {
			const box = queue.pop();

			if (this.isMatch[box.frame]) found.push(box);
			for (const child of this.boxes.children(box)) {
				const width = this.width(child);

				if (width) queue.push(child, width);
			}
		}
		return { found, hasMore: queue.items.length > 0 };
	}
}
