// SPDX-License-Identifier: GPL-2.0
/*
 * Stacks as a tree whose nodes are numbered depth first. All that lies under a
 * node is then one range of numbers, so no sum needs recursion.
 */

/** Stands for a node, or a stack, that a filter has removed. */
export const NO_NODE = -1;

/**
 * Node 0 is the root.
 * @typedef {object} Tree
 * @property {number} size
 * @property {Int32Array} parent
 * @property {Int32Array} label a site or a frame
 * @property {Int32Array} end the first node after those under this one
 * @property {Int32Array} leaf the node of each stack, or NO_NODE
 */

/** @type {Map<string, Int32Array>} */
const scratchArrays = new Map();

/**
 * An array of zeroes that is valid until the next call with this name. For a large
 * tree, the page faults of new arrays would take longer than the work on them.
 * @param {string} name
 * @param {number} length
 */
export function scratchArray(name, length) {
	const old = scratchArrays.get(name);

	if (old && old.length >= length) return old.subarray(0, length).fill(0);

	const made = new Int32Array(length);

	scratchArrays.set(name, made);
	return made;
}

/**
 * Renumbers a tree in which each node comes after its parent.
 * @param {Int32Array} parent
 * @param {Int32Array} label
 * @param {Int32Array} leaf
 * @returns {Tree}
 */
export function depthFirstTree(parent, label, leaf) {
	const size = parent.length;
	const count = scratchArray("count", size).fill(1);
	const id = scratchArray("position", size);
	const tree = {
		size,
		parent: new Int32Array(size),
		label: new Int32Array(size),
		end: new Int32Array(size),
		leaf,
	};

	for (let node = size - 1; node > 0; node--) count[parent[node]] += count[node];
	/* Until a node has all its children, `end` is where the next one goes. */
	tree.end[0] = 1;
	for (let node = 1; node < size; node++) {
		const above = id[parent[node]];
		const at = tree.end[above];

		id[node] = at;
		tree.end[above] += count[node];
		tree.end[at] = at + 1;
		tree.parent[at] = above;
		tree.label[at] = label[node];
	}
	tree.leaf = renumbered(leaf, id);
	return tree;
}

/**
 * @param {Int32Array} nodes
 * @param {Int32Array} id the new number of each node
 */
function renumbered(nodes, id) {
	const result = new Int32Array(nodes.length);

	for (let i = 0; i < nodes.length; i++)
		result[i] = nodes[i] === NO_NODE ? NO_NODE : id[nodes[i]];
	return result;
}

/** Makes a tree in which each node comes after its parent. */
export class TreeBuilder {
	/** @param {number} capacity in nodes */
	constructor(capacity) {
		this.size = 1;
		this.parent = scratchArray("parent", capacity);
		this.label = scratchArray("label", capacity);
		/* Most nodes have one child, which is found without hashing. */
		this.firstChild = scratchArray("first child", capacity);
		this.shift = Math.clz32(capacity) - 1;
		this.buckets = scratchArray("buckets", 2 ** (32 - this.shift));
	}

	/**
	 * @param {number} parent
	 * @param {number} label
	 */
	add(parent, label) {
		this.parent[this.size] = parent;
		this.label[this.size] = label;
		return this.size++;
	}

	/**
	 * Adds a child, unless child() has added one with this label.
	 * @param {number} parent
	 * @param {number} label
	 */
	child(parent, label) {
		const { buckets } = this;
		const first = this.firstChild[parent];

		if (!first) return (this.firstChild[parent] = this.add(parent, label));
		if (this.label[first] === label) return first;

		let at =
			Math.imul(Math.imul(parent, 0x85ebca6b) ^ label, 0x9e3779b1) >>> this.shift;

		for (; buckets[at]; at = (at + 1) & (buckets.length - 1))
			if (
				this.parent[buckets[at]] === parent &&
				this.label[buckets[at]] === label
			)
				return buckets[at];
		return (buckets[at] = this.add(parent, label));
	}
}

/**
 * Says what becomes of a node, given what became of its parent.
 * @callback Step
 * @param {TreeBuilder} builder
 * @param {number} parent a node of the builder, or NO_NODE
 * @param {number} node of the old tree
 * @returns {number} a node of the builder, or NO_NODE
 */

/**
 * @param {Tree} tree
 * @param {Step} step
 * @param {number} root what becomes of the old root
 */
export function rebuildTree(tree, step, root = 0) {
	const builder = new TreeBuilder(tree.size);
	const id = scratchArray("rebuilt", tree.size);

	id[0] = root;
	for (let node = 1; node < tree.size; node++)
		id[node] = step(builder, id[tree.parent[node]], node);
	return depthFirstTree(
		builder.parent.subarray(0, builder.size),
		builder.label,
		renumbered(tree.leaf, id)
	);
}

/**
 * Marks the stacks that hold a marked label.
 * @param {Tree} tree
 * @param {Uint8Array} isMarked by label
 */
export function stacksWith({ size, label, end, leaf }, isMarked) {
	const found = scratchArray("marked", size);
	const stacks = new Uint8Array(leaf.length);

	for (let node = 1; node < size; node++) {
		if (isMarked[label[node]]) {
			found.fill(1, node, end[node]);
			node = end[node] - 1;
		}
	}
	for (let stack = 0; stack < stacks.length; stack++)
		stacks[stack] = found[Math.max(leaf[stack], 0)];
	return stacks;
}
