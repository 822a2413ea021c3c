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

		box.children = this.expand(box).filter(
			child => (child.width = this.addUp(child, SUM.WIDTH)) > 0
		);
		box.children.sort((a, b) => (frames[a.frame].name < frames[b.frame].name ? -1 : 1));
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
		/** Beside each of `nodes`, its ancestor that the next row shows. */
		this.cursors = new Int32Array(
			frame ? nodes.map(node => sums.tree.parent[node]) : nodes
		);
		this.scratch = new Int32Array(2 * nodes.length);
		this.slotOfFrame = new Int32Array(frames.length);
		this.root.width = this.addUp(this.root, SUM.WIDTH);
	}

	/**
	 * A counting sort by frame. Stacks that have reached the root get frame 0.
	 * @param {Box} box
	 */
	expand(box) {
		const {
			nodes,
			cursors,
			scratch,
			slotOfFrame,
			sums: {
				tree: { label, parent },
			},
		} = this;
		const children = [];
		let next = box.first;

		for (let i = box.first; i < box.end; i++)
			if (!slotOfFrame[label[cursors[i]]]++)
				children.push(new Box(label[cursors[i]], box, 0, 0));
		for (const child of children) {
			child.first = next;
			child.end = next += slotOfFrame[child.frame];
			slotOfFrame[child.frame] = child.first;
		}
		for (let i = box.first; i < box.end; i++) {
			const slot = slotOfFrame[label[cursors[i]]]++;

			scratch[2 * slot] = nodes[i];
			scratch[2 * slot + 1] = parent[cursors[i]];
		}
		for (let i = box.first; i < box.end; i++) {
			nodes[i] = scratch[2 * i];
			cursors[i] = scratch[2 * i + 1];
		}
		for (const child of children) slotOfFrame[child.frame] = 0;
		return children.filter(child => child.frame);
	}
}

/**
 * @param {Frame[]} frames
 * @param {Sums} sums
 */
export function invertedTree(frames, sums) {
	const leaves = [];

	for (let node = 0; node < sums.tree.size; node++)
		if (!sums.isEmpty(node, node + 1)) leaves.push(node);
	return new CallerTree(frames, sums, 0, leaves);
}
