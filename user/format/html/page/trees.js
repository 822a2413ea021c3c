// SPDX-License-Identifier: GPL-2.0
/*
 * The two trees of boxes. A box's children are made when they come into view:
 * the whole inverted tree can be the square of the profile in size.
 */
/* global SUM, SUMS */
/* exported CallTree, InvertedTree */
"use strict";

class Box {
	constructor(frame, parent, sums, height) {
		this.frame = frame;
		this.parent = parent;
		this.depth = parent ? parent.depth + 1 : 0;
		this.height = height; /* rows of descendants */
		this.sums = sums;
		this.width = sums[SUM.WIDTH];
		this.start = 0;
		this.children = null;
	}
}

class Tree {
	constructor(model, selection) {
		this.model = model;
		this.self = selection.self;
	}

	/* Those with a width, by name. */
	children(box) {
		if (box.children)
			return box.children;

		const name = child => this.model.frames[child.frame].name;
		let start = box.start;

		box.children = this.expand(box).filter(child => child.width > 0);
		box.children.sort((a, b) =>
			(name(a) > name(b)) - (name(a) < name(b)));
		for (const child of box.children) {
			child.start = start;
			start += child.width;
		}
		return box.children;
	}

	/* The box with the same path as @box of another tree, or the nearest. */
	follow(box) {
		const path = [];
		let found = this.root;

		for (let at = box; at.parent; at = at.parent)
			path.push(at.frame);
		for (const frame of path.reverse()) {
			const next = this.children(found).find(
				child => child.frame === frame);

			if (!next)
				break;
			found = next;
		}
		return found;
	}
}

/* From the outermost frames to the innermost. */
class CallTree extends Tree {
	constructor(model, selection) {
		super(model, selection);
		this.total = this.self.slice();
		this.height = new Uint32Array(model.size);
		this.firstChild = new Uint32Array(model.size);
		this.nextSibling = new Uint32Array(model.size);
		for (let node = model.size - 1; node > 0; node--)
			if (this.total[node * SUMS + SUM.SAMPLES])
				this.link(node, model.parent[node]);
		this.root = this.box(0, null);
	}

	link(node, parent) {
		for (let i = 0; i < SUMS; i++)
			this.total[parent * SUMS + i] += this.total[node * SUMS + i];
		this.height[parent] = Math.max(this.height[parent],
			this.height[node] + 1);
		this.nextSibling[node] = this.firstChild[parent];
		this.firstChild[parent] = node;
	}

	box(node, parent) {
		const sums = new Array(SUMS);

		for (let i = 0; i < SUMS; i++)
			sums[i] = this.total[node * SUMS + i];

		const box = new Box(this.model.frame[node], parent, sums,
			this.height[node]);

		box.node = node;
		return box;
	}

	expand(box) {
		const children = [];

		for (let node = this.firstChild[box.node]; node;
			node = this.nextSibling[node])
			children.push(this.box(node, box));
		return children;
	}

	/* The sums of the samples that were in @box's frame itself. */
	selfSums(box) {
		return this.self.subarray(box.node * SUMS, (box.node + 1) * SUMS);
	}
}

/*
 * From the innermost frames outwards. A box that is not expanded yet holds a
 * list of its stacks, linked through @next; @cursor is the node that each
 * stack gives to the next row.
 */
class InvertedTree extends Tree {
	constructor(model, selection) {
		super(model, selection);
		this.leaves = selection.leaves;
		this.cursor = this.leaves.slice();
		this.next = new Int32Array(this.leaves.length);
		this.byFrame = new Array(model.frames.length).fill(null);
		this.root = this.box(0, null);
		for (let stack = 0; stack < this.leaves.length; stack++)
			this.add(this.root, stack);
	}

	box(frame, parent) {
		const box = new Box(frame, parent, new Array(SUMS).fill(0), 0);

		box.stacks = -1;
		return box;
	}

	add(box, stack) {
		const at = this.leaves[stack] * SUMS;

		for (let i = 0; i < SUMS; i++)
			box.sums[i] += this.self[at + i];
		box.width = box.sums[SUM.WIDTH];
		box.height = Math.max(box.height,
			this.model.depth[this.cursor[stack]]);
		this.next[stack] = box.stacks;
		box.stacks = stack;
	}

	/* Whether all stacks of @box go on with the same frame. */
	hasOneChild(box) {
		const { cursor, next, model: { frame } } = this;
		const first = frame[cursor[box.stacks]];

		for (let stack = box.stacks; stack >= 0; stack = next[stack])
			if (frame[cursor[stack]] !== first)
				return false;
		return first > 0;
	}

	/* Long chains are the common case, and need no new sums. */
	onlyChild(box) {
		const { cursor, next, model } = this;
		const child = new Box(model.frame[cursor[box.stacks]], box,
			box.sums, box.height - 1);

		child.stacks = box.stacks;
		for (let stack = box.stacks; stack >= 0; stack = next[stack])
			cursor[stack] = model.parent[cursor[stack]];
		return child;
	}

	expand(box) {
		const { byFrame, cursor, model } = this;
		const children = [];

		if (this.hasOneChild(box))
			return [this.onlyChild(box)];
		for (let stack = box.stacks, next; stack >= 0; stack = next) {
			const node = cursor[stack];
			const frame = model.frame[node];

			next = this.next[stack];
			if (!node)
				continue;
			if (!byFrame[frame]) {
				byFrame[frame] = this.box(frame, box);
				children.push(byFrame[frame]);
			}
			cursor[stack] = model.parent[node];
			this.add(byFrame[frame], stack);
		}
		for (const child of children)
			byFrame[child.frame] = null;
		return children;
	}

	selfSums(box) {
		return box.depth === 1 ? box.sums : null;
	}
}
