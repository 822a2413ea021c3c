// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph that scrolls and takes the mouse and the keys. Callees stand on
 * their callers, so a graph of callers hangs from the top.
 */
import { announce, element, prepareCanvas } from "./dom.js";
import { GraphLayout } from "./graph_layout.js";
import { GraphPainter, ROW_HEIGHT } from "./graph_painter.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {import("../model/boxes.js").Box} Box */
/** @typedef {import("./graph_painter.js").GraphContent} GraphContent */

/**
 * @typedef {object} GraphActions
 * @property {(box: Box | null) => void} click null is the background
 * @property {(box: Box) => void} move by a key
 * @property {(box: Box) => void} open by a double click or Enter
 */

/** Rows are laid out this far past the view; in a deeper graph the scroll bar grows. */
const ROWS_AHEAD = 64;
/** The callers that stay in view after a zoom. */
const ROWS_OF_CONTEXT = 2;

export class Graph {
	/**
	 * @param {HTMLElement} root
	 * @param {GraphActions} actions
	 */
	constructor(root, actions) {
		this.root = root;
		this.actions = actions;
		/* The canvas shows what is in view; the element over it only scrolls. */
		this.canvas = element("canvas");
		this.hover = element("div", "hover");
		this.extent = element("div");
		this.scroller = element("div", "scroller", this.extent);
		/** @type {{content: GraphContent, layout: GraphLayout} | null} */
		this.shown = null;
		/** Pixels from the root's edge of the graph to the view. */
		this.offset = 0;
		this.offsetMax = 0;
		this.height = 0;
		root.classList.add("graph");
		root.tabIndex = 0;
		root.setAttribute("role", "application");
		this.scroller.tabIndex = -1;
		root.append(this.canvas, this.hover, this.scroller);
		this.listen();
	}

	listen() {
		const { scroller } = this;

		scroller.addEventListener("focus", () => this.root.focus({ preventScroll: true }));
		scroller.addEventListener("scroll", () => this.onScroll());
		scroller.addEventListener("mousemove", event => this.onHover(event));
		scroller.addEventListener("mouseleave", () => this.endHover());
		scroller.addEventListener("click", event => this.onClick(event));
		this.root.addEventListener("keydown", event => this.onKey(event));
		new ResizeObserver(() => {
			if (
				this.shown &&
				scroller.clientWidth &&
				(this.height !== scroller.clientHeight ||
					this.shown.layout.width !== scroller.clientWidth)
			)
				this.show(this.shown.content);
		}).observe(scroller);
	}

	/** @param {GraphContent} content */
	show(content) {
		const { tree, zoom, selected } = content;
		const { clientWidth, clientHeight } = this.scroller;
		const old = this.shown;
		const isSame = old && old.layout.zoom === zoom && old.layout.width === clientWidth;
		const layout = isSame ? old.layout : new GraphLayout(tree, zoom, clientWidth);
		const position = (/** @type {Box | null} */ box) =>
			box && `${box.depth} ${box.frame}`;
		const hasMoved =
			!old ||
			old.content.tree.showsCallers !== tree.showsCallers ||
			position(old.content.zoom) !== position(zoom);

		this.shown = { content: { ...content }, layout };
		if (selected && !layout.contains(selected)) this.shown.content.selected = null;
		this.height = clientHeight;
		if (hasMoved) this.offset = Math.max(0, zoom.depth - ROWS_OF_CONTEXT) * ROW_HEIGHT;
		if (
			this.shown.content.selected &&
			selected &&
			(!old || old.content.selected !== selected)
		)
			this.offset = Math.min(
				selected.depth * ROW_HEIGHT,
				Math.max(
					this.offset,
					(selected.depth + 2) * ROW_HEIGHT - clientHeight
				)
			);
		this.draw();
	}

	isAtRoot() {
		return !(
			this.shown &&
			this.shown.content.selected &&
			this.shown.content.selected.parent
		);
	}

	hangs() {
		return Boolean(this.shown && this.shown.content.tree.showsCallers);
	}

	/** @param {number} depth */
	topOf(depth) {
		const distance = Math.round(depth * ROW_HEIGHT - this.offset);

		return this.hangs() ? distance : this.height - distance - ROW_HEIGHT;
	}

	scrollTop() {
		return this.hangs() ? this.offset : this.offsetMax - this.offset;
	}

	/**
	 * The graph scrolls only as far as there are boxes to see.
	 * @param {GraphLayout} layout
	 * @param {Box | null} selected
	 */
	fitExtent(layout, selected) {
		layout.row(Math.ceil((this.offset + this.height) / ROW_HEIGHT) + ROWS_AHEAD);

		const extent =
			Math.max(layout.rows.length, selected ? selected.depth + 1 : 0) *
			ROW_HEIGHT;

		this.extent.style.height = `${extent}px`;
		this.offsetMax = Math.max(0, extent - this.height);
		this.offset = Math.max(0, Math.min(this.offset, this.offsetMax));
		if (Math.abs(this.scroller.scrollTop - this.scrollTop()) >= 1)
			this.scroller.scrollTop = this.scrollTop();
	}

	draw() {
		if (!this.shown) return;

		const { content, layout } = this.shown;
		const painter = new GraphPainter(
			prepareCanvas(this.canvas, layout.width, this.height),
			content,
			layout,
			depth => this.topOf(depth)
		);

		this.fitExtent(layout, content.selected);

		const last = Math.floor((this.offset + this.height) / ROW_HEIGHT);

		for (let depth = Math.floor(this.offset / ROW_HEIGHT); depth <= last; depth++)
			painter.drawRow(depth);
		if (content.search)
			painter.drawMatchesBeyond(last - 1, this.hangs() ? this.height - 4 : 0);
		if (content.selected) painter.drawSelected(content.selected);
		this.endHover();
	}

	onScroll() {
		const { scrollTop, clientHeight } = this.scroller;

		/* A resize scrolls too, and so does fitExtent(). */
		if (clientHeight !== this.height || Math.abs(scrollTop - this.scrollTop()) < 1)
			return;
		this.offset = this.hangs() ? scrollTop : this.offsetMax - scrollTop;
		this.draw();
	}

	/** @param {MouseEvent} event */
	boxUnder(event) {
		const { left, top } = this.canvas.getBoundingClientRect();
		const x = event.clientX - left;
		const y = event.clientY - top;
		const distance = this.offset + (this.hangs() ? y : this.height - 1 - y);

		return this.shown && x < this.shown.layout.width
			? this.shown.layout.boxAt(x, Math.floor(distance / ROW_HEIGHT))
			: null;
	}

	endHover() {
		this.hover.hidden = true;
		this.scroller.style.cursor = "";
		hideTooltip();
	}

	/** @param {MouseEvent} event */
	onHover(event) {
		const box = this.boxUnder(event);

		this.endHover();
		if (!box || !this.shown) return;

		const [x, width] = this.shown.layout.span(box);

		Object.assign(this.hover.style, {
			left: `${x}px`,
			top: `${this.topOf(box.depth)}px`,
			width: `${width - 1}px`,
			height: `${ROW_HEIGHT - 1}px`,
		});
		this.hover.hidden = false;
		this.scroller.style.cursor = "pointer";
		showTooltip(this.shown.content.describe(box), event);
	}

	/**
	 * The first click of a double click may scroll, so the second opens what that selected.
	 * @param {MouseEvent} event
	 */
	onClick(event) {
		if (event.detail < 2) this.actions.click(this.boxUnder(event));
		else if (this.shown && this.shown.content.selected)
			this.actions.open(this.shown.content.selected);
	}

	/**
	 * The box that a key leads to; undefined for a key that is not for moving.
	 * @param {string} key
	 * @param {Box} from
	 * @param {GraphLayout} layout
	 */
	target(key, from, layout) {
		let last = from;

		switch (key) {
			case "ArrowUp":
			case "ArrowDown":
				return (key === "ArrowUp") === this.hangs()
					? from.parent
					: layout.widestChild(from);
			case "ArrowLeft":
			case "ArrowRight":
				return layout.neighbour(from, key === "ArrowLeft" ? -1 : 1);
			case "Home":
				return layout.zoom;
			case "End":
				for (
					let next = layout.widestChild(last);
					next;
					next = layout.widestChild(next)
				)
					last = next;
				return last;
			default:
				return undefined;
		}
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		if (!this.shown || event.altKey || event.ctrlKey || event.metaKey) return;

		const { content, layout } = this.shown;
		const from = content.selected || content.zoom;
		const box = this.target(event.key, from, layout);

		if (event.key === "Enter") {
			this.actions.open(from);
		} else if (event.key === "PageUp" || event.key === "PageDown") {
			this.scroller.scrollTop +=
				(event.key === "PageUp" ? -0.8 : 0.8) * this.height;
		} else if (box) {
			const { name, figures } = content.describe(box);

			this.actions.move(box);
			announce([name, ...figures.map(figure => figure.join(" "))].join(", "));
		} else if (box === undefined) {
			return;
		}
		event.preventDefault();
	}
}
