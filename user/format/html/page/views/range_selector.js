// SPDX-License-Identifier: GPL-2.0
/* Lets the pointer drag out a range of time on the timeline, or move an edge of one. */
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import { amount, seconds } from "../widgets/words.js";

/** @typedef {import("../model/selection.js").TimeRange} TimeRange */
/** @typedef {{x: number, anchor: number, hasMoved: boolean, isOverview: boolean}} Drag */

/** In pixels: a shorter movement is a click. */
const DRAG_MIN = 3;
/** In pixels: a drag that starts this near to an edge of the range moves that edge. */
const EDGE_REACH = 4;

/**
 * Drops the digits that no pointer can choose.
 * @param {TimeRange} range
 */
export function roundedRange({ from, to }) {
	const step = 10 ** Math.max(0, Math.floor(Math.log10(to - from)) - 2);

	return { from: Math.floor(from / step) * step, to: Math.ceil(to / step) * step };
}

export class RangeSelector {
	/**
	 * @param {HTMLElement} root holds the charts, which have the class "chart"
	 * @param {HTMLElement} ruler is as wide as they are
	 * @param {() => TimeRange} window
	 * @param {(range: TimeRange | null) => void} choose
	 */
	constructor(root, ruler, window, choose) {
		this.root = root;
		this.ruler = ruler;
		this.window = window;
		this.choose = choose;
		/** @type {TimeRange | null} */
		this.range = null;
		/** @type {Drag | null} */
		this.drag = null;
		this.hasDragged = false;
		root.addEventListener("pointerdown", event => this.onDown(event));
		addEventListener("pointermove", event => this.onMove(event));
		addEventListener("pointerup", event => this.onUp(event));
		addEventListener("pointercancel", () => {
			this.drag = null;
			this.shade(this.range);
		});
	}

	/** @param {MouseEvent} event */
	timeAt(event) {
		const { left, width } = this.ruler.getBoundingClientRect();
		const { from, to } = this.window();

		return (
			from +
			Math.max(0, Math.min(1, (event.clientX - left) / width)) * (to - from)
		);
	}

	/** @param {TimeRange | null} range */
	show(range) {
		this.range = range;
		this.shade(range);
	}

	/**
	 * views.css draws the range on every chart, from these two properties.
	 * @param {TimeRange | null} range
	 */
	shade(range) {
		const { from, to } = this.window();
		const position = (/** @type {number} */ time) =>
			`${100 * Math.max(0, Math.min(1, (time - from) / (to - from)))}%`;

		this.root.classList.toggle("has-range", Boolean(range));
		if (range) {
			this.root.style.setProperty("--from", position(range.from));
			this.root.style.setProperty("--to", position(range.to));
		}
	}

	/**
	 * Whether a click is only the end of a drag.
	 * @param {Event} event
	 */
	tookClick(event) {
		return event.type === "click" && this.hasDragged;
	}

	/** @param {PointerEvent} event */
	onDown(event) {
		const { target } = event;
		const { from, to } = this.window();
		const reach = (EDGE_REACH * (to - from)) / this.ruler.clientWidth;
		const time = this.timeAt(event);
		let anchor = time;

		this.hasDragged = false;
		if (
			event.button ||
			!(target instanceof HTMLElement) ||
			!target.closest(".chart") ||
			target.closest("button")
		)
			return;
		if (this.range && Math.abs(time - this.range.to) < reach) anchor = this.range.from;
		else if (this.range && Math.abs(time - this.range.from) < reach)
			anchor = this.range.to;
		this.drag = {
			x: event.clientX,
			anchor,
			hasMoved: false,
			isOverview: this.ruler.contains(target),
		};
	}

	/**
	 * @param {number} anchor
	 * @param {PointerEvent} event
	 */
	rangeTo(anchor, event) {
		const time = this.timeAt(event);

		return roundedRange({ from: Math.min(anchor, time), to: Math.max(anchor, time) });
	}

	/** @param {PointerEvent} event */
	onMove(event) {
		const { drag } = this;

		if (!drag || (!drag.hasMoved && Math.abs(event.clientX - drag.x) < DRAG_MIN))
			return;

		const range = this.rangeTo(drag.anchor, event);
		const step = Math.max(1, (range.to - range.from) / 100);
		const [from, to] = [range.from, range.to].map(time => seconds(time, step));

		drag.hasMoved = true;
		this.shade(range);
		showTooltip(
			{
				name: amount(range.to - range.from, "ns"),
				detail: `${from} to ${to} s`,
				figures: [],
			},
			event
		);
	}

	/**
	 * A click on the overview, outside the range, removes the range.
	 * @param {PointerEvent} event
	 */
	onUp(event) {
		const { drag, range } = this;
		const time = drag ? this.timeAt(event) : 0;

		this.drag = null;
		if (drag && drag.hasMoved) {
			this.hasDragged = true;
			hideTooltip();
			this.choose(this.rangeTo(drag.anchor, event));
		} else if (
			drag &&
			drag.isOverview &&
			range &&
			(time < range.from || time > range.to)
		) {
			this.choose(null);
		}
	}
}
