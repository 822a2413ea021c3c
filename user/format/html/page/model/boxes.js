// SPDX-License-Identifier: GPL-2.0
/*
 * The boxes of a flame graph. A box's children are made when they are needed,
 * because a whole inverted tree can be the square of the profile in size.
 */
import { SUM } from "./sums.js";

/** @typedef {import("./profile.js").Frame} Frame */
/** @typedef {import("./sums.js").Sums} Sums */

export class Box {
	/**
	 * @param {number} frame
	 * @param {Box | null} parent
	 * @param {number} first with `end`, its part of its tree's `nodes`
	 * @param {number} end
	 */
	constructor(frame, parent, first, end) {
		this.frame = frame;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.first = first;
		this.end = end;
		/** In the unit of the weights. */
		this.start = 0;
		this.width = 0;
		/** @type {Box[] | null} */
		this.children = null;
		/** @type {number[] | null} Those that were asked for, by SUM. */
		this.totals = null;
	}

	/** The frames from the root's child to this box. */
	path() {
		const frames = [];

		for (let box = /** @type {Box} */ (this); box.parent; box = box.parent)
			frames.push(box.frame);
		return frames.reverse();
	}
}

/** What the two directions share. A box stands for some nodes of a tree of frames. */
export class BoxTree {
	/**
	 * @param {Frame[]} frames
	 * @param {Sums} sums
	 * @param {number} frame of the root
	 * @param {number[]} nodes of the root
	 */
	constructor(frames, sums, frame, nodes) {
		this.frames = frames;
		this.sums = sums;
		this.nodes = nodes;
		this.root = new Box(frame, null, 0, nodes.length);
		this.showsCallers = false;
		/** Beside each of `nodes`, in a tree of callers. */
		this.widths = new Float64Array(0);
		/** Whether a node weighs its self, and not its total. */
		this.weighsSelf = false;
	}

	/**
	 * @param {Box} box
	 * @param {number} sum
	 * @param {boolean} self
	 */
	addUp(box, sum, self = this.weighsSelf) {
		const { nodes, sums } = this;
		let result = 0;

		for (let i = box.first; i < box.end; i++)
			result += self ? sums.self(nodes[i], sum) : sums.total(nodes[i], sum);
		return result;
	}

	/**
	 * @param {Box} box
	 * @param {number} sum
	 */
	total(box, sum) {
		box.totals = box.totals || [];
		if (box.totals[sum] === undefined) box.totals[sum] = this.addUp(box, sum);
		return box.totals[sum];
	}

	/**
	 * @abstract
	 * @param {Box} box
	 * @returns {Box[]}
	 */
	expand(box) {
		throw new Error(`no direction for frame ${box.frame}`);
	}

	/**
	 * Those with a width, by name.
	 * @param {Box} box
	 */
	children(box) {
		if (box.children) return box.children;

		const { frames } = this;
		let start = box.start;

		box.children = this.expand(box).filter(child => child.width > 0);
		box.children.sort((a, b) => frames[a.frame].order - frames[b.frame].order);
		for (const child of box.children) {
			child.start = start;
			start += child.width;
		}
		return box.children;
	}

	/**
	 * The box at the end of a path, or the last one on it that exists.
	 * @param {number[]} path
	 */
	follow(path) {
		let found = this.root;

		for (const frame of path) {
			const next = this.children(found).find(child => child.frame === frame);

			if (!next) break;
			found = next;
		}
		return found;
	}
}

/** From some calls of one frame to what they call. */
export class CalleeTree extends BoxTree {
	/**
	 * @param {Frame[]} frames
	 * @param {Sums} sums
	 * @param {number} frame
	 * @param {number[]} nodes
	 */
	constructor(frames, sums, frame, nodes) {
		super(frames, sums, frame, nodes);
		this.root.width = this.addUp(this.root, SUM.WIDTH);
	}

	/** @param {Box} box */
	expand(box) {
		const {
			nodes,
			sums: {
				tree: { label, end },
			},
		} = this;
		const found = [];
		const children = [];

		for (let i = box.first; i < box.end; i++)
			for (let node = nodes[i] + 1; node < end[nodes[i]]; node = end[node])
				found.push(node);
		if (box.end - box.first > 1) found.sort((a, b) => label[a] - label[b]);
		for (let i = 0; i < found.length; i++) {
			if (!i || label[found[i]] !== label[found[i - 1]])
				children.push(new Box(label[found[i]], box, nodes.length, 0));
			children[children.length - 1].end = nodes.push(found[i]);
			children[children.length - 1].width += this.sums.total(found[i], SUM.WIDTH);
		}
		return children;
	}
}

/**
 * From some nodes outwards to their callers. Those nodes give all the weight, so
 * expanding a box only reorders its part of them.
 */
export class CallerTree extends BoxTree {
	/**
	 * @param {Frame[]} frames
	 * @param {Sums} sums
	 * @param {number} frame 0 for the inverted graph, whose first row is the nodes
	 * @param {number[]} nodes
	 */
	constructor(frames, sums, frame, nodes) {
		super(frames, sums, frame, nodes);
		this.showsCallers = true;
		this.weighsSelf = !frame;
		/** Beside each of `nodes`: its ancestor that the next row shows. */
		this.cursors = new Int32Array(
			frame ? nodes.map(node => sums.tree.parent[node]) : nodes
		);
		this.widths = new Float64Array(nodes.length);
		nodes.forEach((node, i) => {
			this.widths[i] = frame
				? sums.total(node, SUM.WIDTH)
				: sums.self(node, SUM.WIDTH);
		});
		this.sorted = new Float64Array(3 * nodes.length);
		/** @type {(Box | null)[]} By frame, while a box is expanded. */
		this.childOf = frames.map(() => null);
		this.root.width = this.widths.reduce((sum, width) => sum + width, 0);
	}

	/**
	 * Makes the children, and leaves in the `end` of each how many nodes it gets.
	 * @param {Box} box
	 */
	countChildren(box) {
		const {
			cursors,
			widths,
			childOf,
			sums: {
				tree: { label },
			},
		} = this;
		const children = [];

		for (let i = box.first; i < box.end; i++) {
			const frame = label[cursors[i]];
			let child = childOf[frame];

			if (!child)
				children.push((child = childOf[frame] = new Box(frame, box, 0, 0)));
			child.end++;
			child.width += widths[i];
		}
		return children;
	}

	/**
	 * A counting sort by frame. Stacks that have reached the root get frame 0.
	 * @param {Box} box
	 */
	expand(box) {
		const { nodes, cursors, widths, sorted, childOf } = this;
		const { label, parent } = this.sums.tree;
		const children = this.countChildren(box);
		let next = box.first;

		for (const child of children) {
			child.first = next;
			next += child.end;
			child.end = child.first;
		}
		for (let i = box.first; i < box.end; i++) {
			const at = 3 * /** @type {Box} */ (childOf[label[cursors[i]]]).end++;

			sorted[at] = nodes[i];
			sorted[at + 1] = parent[cursors[i]];
			sorted[at + 2] = widths[i];
		}
		for (let i = box.first; i < box.end; i++) {
			nodes[i] = sorted[3 * i] | 0;
			cursors[i] = sorted[3 * i + 1];
			widths[i] = sorted[3 * i + 2];
		}
		for (const child of children) childOf[child.frame] = null;
		return children.filter(child => child.frame);
	}
}

/**
 * @param {Frame[]} frames
 * @param {Sums} sums
 */
export function invertedTree(frames, sums) {
	const leaves = [];
	const isLeaf = (/** @type {number} */ node) =>
		sums.rank[node + 1] > sums.rank[node] &&
		(sums.self(node, SUM.WIDTH) || sums.self(node, SUM.SAMPLES));

	for (let node = 0; node < sums.tree.size; node++) if (isLeaf(node)) leaves.push(node);
	return new CallerTree(frames, sums, 0, leaves);
}
