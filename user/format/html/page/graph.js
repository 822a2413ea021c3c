// SPDX-License-Identifier: GPL-2.0
/* Lays a tree out in rows, and draws those that are in view. */
/* exported Graph */
"use strict";

const ROW_HEIGHT = 19;
/* In pixels. Narrower boxes are drawn as one grey run, without descendants. */
const BOX_WIDTH_MIN = 0.75;
const LABEL_WIDTH_MIN = 26;
const LABEL_PADDING = 4;
const FONT = "12px system-ui, sans-serif";

class Graph {
	constructor(scroller, canvas, frames) {
		this.scroller = scroller;
		this.canvas = canvas;
		this.context = canvas.getContext("2d");
		this.frames = frames;
		this.palette = null;
		this.matches = null; /* by frame, during a search */
		this.selected = null;
		this.hovered = null;
		this.offset = 0; /* pixels from the root to the view */
		scroller.addEventListener("scroll", () => this.onScroll());
	}

	/* An inverted tree hangs from the top; the other stands. */
	show(tree, isInverted, focus) {
		this.tree = tree;
		this.isInverted = isInverted;
		this.selected = null;
		this.offset = 0;
		this.zoom(focus);
	}

	zoom(box) {
		this.focus = box;
		this.hovered = null;
		this.layOut();
		this.reveal(box);
	}

	layOut() {
		const { scroller, canvas, focus } = this;
		const extent = (focus.depth + focus.height + 1) * ROW_HEIGHT;

		scroller.firstElementChild.style.height = `${extent}px`;
		this.width = scroller.clientWidth;
		this.height = scroller.clientHeight;
		this.offsetMax = Math.max(0, extent - this.height);
		this.scale = this.width / (focus.width || 1);
		canvas.width = Math.round(this.width * devicePixelRatio);
		canvas.height = Math.round(this.height * devicePixelRatio);
		canvas.style.width = `${this.width}px`;
		canvas.style.height = `${this.height}px`;
		this.rows = [];
		for (let box = focus; box && box.width; box = box.parent)
			this.rows.push({ boxes: [box], narrowRuns: [] });
		this.rows.reverse();
		this.scrollTo(this.offset);
	}

	scrollTo(offset) {
		this.offset = Math.max(0, Math.min(offset, this.offsetMax));
		this.scroller.scrollTop = this.isInverted ? this.offset :
			this.offsetMax - this.offset;
		this.draw();
	}

	onScroll() {
		const top = this.scroller.scrollTop;

		/* A resize scrolls too, and is followed by a new layout. */
		if (this.height !== this.scroller.clientHeight)
			return;
		this.offset = this.isInverted ? top : this.offsetMax - top;
		this.draw();
	}

	reveal(box) {
		const near = box.depth * ROW_HEIGHT;
		const far = near + ROW_HEIGHT - this.height;

		this.scrollTo(Math.min(near, Math.max(far, this.offset)));
	}

	select(box) {
		this.selected = box;
		this.reveal(box);
	}

	nextRow(row) {
		const boxes = [];
		const narrowRuns = [];

		for (const parent of row.boxes) {
			let run = null;

			for (const box of this.tree.children(parent)) {
				if (box.width * this.scale >= BOX_WIDTH_MIN) {
					boxes.push(box);
					run = null;
					continue;
				}
				if (!run) {
					run = { start: box.start, width: 0 };
					narrowRuns.push(run);
				}
				run.width += box.width;
			}
		}
		return { boxes, narrowRuns };
	}

	/* What is drawn at @depth, from left to right. */
	row(depth) {
		const { rows } = this;

		while (rows.length && rows.length <= depth &&
			rows[rows.length - 1].boxes.length)
			rows.push(this.nextRow(rows[rows.length - 1]));
		return rows[depth] || { boxes: [], narrowRuns: [] };
	}

	/* x, y, width and height on the canvas. */
	rectangle(box, depth) {
		const left = (box.start - this.focus.start) * this.scale;
		const x = Math.max(0, left);
		const width = Math.min(this.width, left + box.width * this.scale) - x;
		const y = Math.round(depth * ROW_HEIGHT - this.offset);

		return [x, this.isInverted ? y : this.height - y - ROW_HEIGHT,
			width > 3 ? width - 1 : width, ROW_HEIGHT - 1];
	}

	boxAt(x, y) {
		const distance = this.isInverted ? y : this.height - 1 - y;
		const depth = Math.floor((distance + this.offset) / ROW_HEIGHT);
		const at = this.focus.start + x / this.scale;

		return this.row(depth).boxes.find(
			box => at >= box.start && at < box.start + box.width) || null;
	}

	/* The first match after the selected box, row by row and around. */
	nextMatch() {
		const from = this.selected || this.focus;
		let first = null;

		for (let depth = 0; this.row(depth).boxes.length; depth++)
			for (const box of this.row(depth).boxes) {
				if (!this.matches[box.frame])
					continue;
				if (depth > from.depth ||
					(depth === from.depth && box.start > from.start))
					return box;
				first = first || box;
			}
		return first;
	}

	/* As much of @text as fits into @width. */
	shorten(text, width) {
		const fits = part => this.context.measureText(part).width <= width;
		let low = 0;
		let high = Math.min(text.length, Math.ceil(width / 2));

		if (high === text.length && fits(text))
			return text;
		while (low < high) {
			const middle = (low + high + 1) >> 1;

			if (fits(`${text.slice(0, middle)}\u2026`))
				low = middle;
			else
				high = middle - 1;
		}
		return low > 1 ? `${text.slice(0, low)}\u2026` : "";
	}

	drawBox(box) {
		const { context, palette, matches } = this;
		const frame = this.frames[box.frame];
		const rectangle = this.rectangle(box, box.depth);
		const [x, y, width, height] = rectangle;
		const isMatch = matches && matches[box.frame];
		const isFaint = !isMatch && (matches || box.depth < this.focus.depth);

		context.globalAlpha = isFaint ? 0.35 : 1;
		palette.paint(context, frame, box.sums, rectangle, isMatch);
		if (this.isInverted && box.depth <= 1)
			palette.paintCutShare(context, box.sums, rectangle);
		if (width < LABEL_WIDTH_MIN)
			return;
		context.globalAlpha = isFaint ? 0.75 : 1;
		context.fillStyle = isFaint ? palette.text :
			palette.textColour(frame, isMatch);
		context.fillText(this.shorten(frame.label, width - 2 * LABEL_PADDING),
			x + LABEL_PADDING, y + height - 5);
	}

	outline(box, lineWidth) {
		const [x, y, width, height] = this.rectangle(box, box.depth);

		this.context.lineWidth = lineWidth;
		this.context.strokeRect(x + lineWidth / 2, y + lineWidth / 2,
			width - lineWidth, height - lineWidth);
	}

	draw() {
		const { context } = this;
		const first = Math.floor(this.offset / ROW_HEIGHT);
		const last = Math.floor((this.offset + this.height) / ROW_HEIGHT);

		context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
		context.clearRect(0, 0, this.width, this.height);
		context.font = FONT;
		for (let depth = first; depth <= last; depth++) {
			const { boxes, narrowRuns } = this.row(depth);

			context.fillStyle = this.palette.narrow;
			for (const run of narrowRuns)
				context.fillRect(...this.rectangle(run, depth));
			boxes.forEach(box => this.drawBox(box));
			context.globalAlpha = 1;
		}
		context.strokeStyle = this.palette.text;
		if (this.hovered)
			this.outline(this.hovered, 1);
		if (this.selected)
			this.outline(this.selected, 2);
	}
}
