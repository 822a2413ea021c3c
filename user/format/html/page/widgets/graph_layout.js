// SPDX-License-Identifier: GPL-2.0
/* Which boxes of a flame graph are wide enough to draw, row by row. */

/** @typedef {import("../model/boxes.js").Box} Box */

/**
 * Neighbours that are each too narrow are drawn as one run, without descendants.
 * @typedef {{start: number, width: number, boxes: Box[]}} NarrowRun
 */

/** @typedef {{boxes: Box[], runs: NarrowRun[]}} GraphRow */

/** In pixels. */
const BOX_WIDTH_MIN = 1;

export class GraphLayout {
	/**
	 * @param {import("../model/boxes.js").BoxTree} tree
	 * @param {Box} zoom the box that gets the whole width
	 * @param {number} width in pixels
	 */
	constructor(tree, zoom, width) {
		this.tree = tree;
		this.zoom = zoom;
		this.width = width;
		this.scale = width / (zoom.width || 1);
		/** @type {GraphRow[]} Those that were needed so far. None is empty. */
		this.rows = [];
		this.isComplete = !zoom.width;
		for (let box = /** @type {Box | null} */ (zoom); box && box.width; box = box.parent)
			this.rows.push({ boxes: [box], runs: [] });
		this.rows.reverse();
	}

	/** @param {Box} box */
	isNarrow(box) {
		return box.width * this.scale < BOX_WIDTH_MIN;
	}

	addRow() {
		/** @type {GraphRow} */
		const row = { boxes: [], runs: [] };

		for (const parent of this.rows[this.rows.length - 1].boxes) {
			/** @type {NarrowRun | null} */
			let run = null;

			for (const box of this.tree.children(parent)) {
				if (!this.isNarrow(box)) {
					row.boxes.push(box);
					run = null;
					continue;
				}
				if (!run) {
					run = { start: box.start, width: 0, boxes: [] };
					row.runs.push(run);
				}
				run.width += box.width;
				run.boxes.push(box);
			}
		}
		if (row.boxes.length || row.runs.length) this.rows.push(row);
		this.isComplete = !row.boxes.length;
	}

	/**
	 * @param {number} depth
	 * @returns {GraphRow}
	 */
	row(depth) {
		while (this.rows.length <= depth && !this.isComplete) this.addRow();
		return this.rows[depth] || { boxes: [], runs: [] };
	}

	/**
	 * The left edge and the width in pixels, cut to the graph.
	 * @param {{start: number, width: number}} box
	 */
	span({ start, width }) {
		const left = (start - this.zoom.start) * this.scale;
		const x = Math.max(0, left);

		return [x, Math.min(this.width, left + width * this.scale) - x];
	}

	/**
	 * @param {number} x
	 * @param {number} depth
	 */
	boxAt(x, depth) {
		const at = this.zoom.start + x / this.scale;
		const covers = (/** @type {Box | NarrowRun} */ { start, width }) =>
			at >= start && at < start + width;
		const { boxes, runs } = this.row(depth);
		const run = runs.find(covers);

		return (run ? run.boxes : boxes).find(covers) || null;
	}

	/**
	 * Whether a box lies under the zoomed one, or on the way to it.
	 * @param {Box} box
	 */
	contains(box) {
		const other = box.depth > this.zoom.depth ? this.zoom : box;
		let deeper = other === box ? this.zoom : box;

		while (deeper.parent && deeper.depth > other.depth) deeper = deeper.parent;
		return deeper === other;
	}

	/** @param {Box} box */
	widestChild(box) {
		const children =
			box.depth < this.zoom.depth
				? this.row(box.depth + 1).boxes
				: this.tree.children(box);

		return children.length
			? children.reduce((a, b) => (b.width > a.width ? b : a))
			: null;
	}

	/**
	 * @param {Box} box
	 * @param {number} step -1 for left, 1 for right
	 */
	neighbour(box, step) {
		const boxes =
			box.parent && this.isNarrow(box)
				? this.tree.children(box.parent)
				: this.row(box.depth).boxes;

		return boxes[boxes.indexOf(box) + step] || null;
	}
}
