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
 * @param {Int32Array} leaf is changed, and becomes the tree's
 * @returns {Tree}
 */
export function depthFirstTree(parent, label, leaf) {
	const size = parent.length;
	const count = scratchArray("count", size).fill(1);
	const id = scratchArray("position", size);
	const [newParent, newLabel, end] = [0, 1, 2].map(() => new Int32Array(size));

	for (let node = size - 1; node > 0; node--) count[parent[node]] += count[node];
	/* Until a node has all its children, `end` is where the next one goes. */
	end[0] = 1;
	for (let node = 1; node < size; node++) {
		const above = id[parent[node]];
		const at = end[above];

		id[node] = at;
		end[above] = at + count[node];
		end[at] = at + 1;
		newParent[at] = above;
		newLabel[at] = label[node];
	}
	return { size, parent: newParent, label: newLabel, end, leaf: renumber(leaf, id) };
}

/**
 * @param {Int32Array} nodes is changed
 * @param {Int32Array} id the new number of each node
 */
function renumber(nodes, id) {
	for (let i = 0; i < nodes.length; i++) if (nodes[i] !== NO_NODE) nodes[i] = id[nodes[i]];
	return nodes;
}

/**
 * Says where a node goes: under which node of the new tree, or NO_NODE to remove it with all
 * under it, or SKIP to leave only its descendants.
 * @callback Placer
 * @param {number} parent what became of its parent; may be NO_NODE
 * @param {number} node of the old tree
 * @returns {number}
 */

export const SKIP = -2;

/**
 * Moves or removes the nodes with a marked label. The others stay with their parents.
 * @param {Tree} tree
 * @param {Uint8Array} isMarked by label
 * @param {Placer} placer
 * @param {number} root what becomes of the old root
 */
export function reshapeTree({ size, parent, label, leaf }, isMarked, placer, root = 0) {
	const id = scratchArray("id", size);
	const newParent = scratchArray("parent", size);
	const newLabel = scratchArray("label", size);
	let count = 1;

	id[0] = root;
	for (let node = 1; node < size; node++) {
		const old = id[parent[node]];
		const above = isMarked[label[node]] ? placer(old, node) : old;

		if (above < 0) {
			id[node] = above === SKIP ? old : NO_NODE;
			continue;
		}
		newParent[count] = above;
		newLabel[count] = label[node];
		id[node] = count++;
	}
	return depthFirstTree(newParent.subarray(0, count), newLabel, renumber(leaf.slice(), id));
}

/**
 * Gives the nodes new labels, and joins the children of a node that then have the same.
 * @param {Tree} tree
 * @param {Int32Array} relabel by old label
 */
export function mergeTree({ size, parent, label, leaf }, relabel) {
	const id = scratchArray("id", size);
	const newParent = scratchArray("parent", size);
	const newLabel = scratchArray("label", size);
	/* Most nodes have one child, which is found without the hash table. */
	const firstChild = scratchArray("first child", size);
	const shift = Math.clz32(size) - 1;
	const buckets = scratchArray("buckets", 2 ** (32 - shift));
	let count = 1;

	for (let node = 1; node < size; node++) {
		const above = id[parent[node]];
		const name = relabel[label[node]];
		let found = firstChild[above];

		if (!found) {
			firstChild[above] = count;
		} else if (newLabel[found] !== name) {
			let at =
				Math.imul(Math.imul(above, 0x85ebca6b) ^ name, 0x9e3779b1) >>>
				shift;

			while (
				(found = buckets[at]) &&
				(newParent[found] !== above || newLabel[found] !== name)
			)
				at = (at + 1) & (buckets.length - 1);
			buckets[at] = found || count;
		}
		if (!found) {
			newParent[count] = above;
			newLabel[count] = name;
		}
		id[node] = found || count++;
	}
	return depthFirstTree(newParent.subarray(0, count), newLabel, renumber(leaf.slice(), id));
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

/**
 * The nodes that have a marked label, in ascending order.
 * @param {Tree} tree
 * @param {Uint8Array} isMarked by label
 */
export function nodesWith({ size, label }, isMarked) {
	const nodes = scratchArray("found", size);
	let count = 0;

	for (let node = 0; node < size; node++) if (isMarked[label[node]]) nodes[count++] = node;
	return nodes.slice(0, count);
}
