// SPDX-License-Identifier: GPL-2.0
/* Draws the rows of a flame graph that are in view. */

/** @typedef {import("../model/boxes.js").Box} Box */
/** @typedef {import("./palette.js").Look} Look */

/**
 * @typedef {object} GraphContent
 * @property {import("../model/boxes.js").BoxTree} tree
 * @property {Box} zoom
 * @property {Box | null} selected
 * @property {number} func whose boxes get an outline
 * @property {import("../model/search.js").BoxSearch | null} search
 * @property {import("./palette.js").Palette} palette
 * @property {(box: Box) => Look} look
 * @property {(box: Box) => string} label
 * @property {(box: Box) => import("./tooltip.js").Description} describe
 */

export const ROW_HEIGHT = 19;
const LABEL_WIDTH_MIN = 26;
const LABEL_PADDING = 4;
/** What a match or the selection gets, however small it is. */
const MARK_WIDTH = 2;
const ELLIPSIS = "\u2026";

/** @type {Map<string, number>} Measuring whole labels would take most of a redraw. */
const characterWidths = new Map();

export class GraphPainter {
	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {GraphContent} content
	 * @param {import("./graph_layout.js").GraphLayout} layout
	 * @param {(depth: number) => number} topOf a row
	 */
	constructor(context, content, layout, topOf) {
		this.context = context;
		this.content = content;
		this.layout = layout;
		this.topOf = topOf;
		context.font = "12px system-ui, sans-serif";
	}

	/** @param {string} character */
	widthOf(character) {
		let width = characterWidths.get(character);

		if (width === undefined)
			characterWidths.set(
				character,
				(width = this.context.measureText(character).width)
			);
		return width;
	}

	/**
	 * As much of a text as fits.
	 * @param {string} text
	 * @param {number} room
	 */
	shorten(text, room) {
		const roomBeforeEllipsis = room - this.widthOf(ELLIPSIS);
		let used = 0;
		let fitting = 0;

		for (const character of text) {
			used += this.widthOf(character);
			if (used > room)
				return fitting > 1 ? text.slice(0, fitting) + ELLIPSIS : "";
			if (used <= roomBeforeEllipsis) fitting += character.length;
		}
		return text;
	}

	/**
	 * @param {{start: number, width: number}} box
	 * @param {number} depth
	 * @returns {[number, number, number, number]}
	 */
	rectangle(box, depth) {
		const [x, width] = this.layout.span(box);

		return [x, this.topOf(depth), width > 3 ? width - 1 : width, ROW_HEIGHT - 1];
	}

	/**
	 * @param {Box} box
	 * @returns {[number, number, number, number]}
	 */
	markRectangle(box) {
		const [x, y, width, height] = this.rectangle(box, box.depth);

		return [
			Math.min(x, this.layout.width - MARK_WIDTH),
			y,
			Math.max(width, MARK_WIDTH),
			height,
		];
	}

	/** @param {Box} box */
	drawBox(box) {
		const {
			context,
			content: { palette, search, zoom },
		} = this;
		const rectangle = this.rectangle(box, box.depth);
		const [x, y, width, height] = rectangle;
		const isMatch = search && search.isMatch[box.frame];
		const isFaint = !isMatch && (search || box.depth < zoom.depth);
		const look = isMatch ? palette.matchLook : this.content.look(box);

		context.globalAlpha = isFaint ? 0.35 : 1;
		palette.paint(context, look, rectangle);
		context.globalAlpha = 1;
		if (width < LABEL_WIDTH_MIN) return;
		context.fillStyle = isFaint ? palette.text : look.ink;
		context.fillText(
			this.shorten(this.content.label(box), width - 2 * LABEL_PADDING),
			x + LABEL_PADDING,
			y + height - 5
		);
	}

	/**
	 * Marks the boxes that hold a match which is not drawn.
	 * @param {Box[]} boxes
	 */
	drawHiddenMatches(boxes) {
		const {
			context,
			content: { search, palette },
		} = this;
		let markedUntil = -1;

		context.fillStyle = palette.match;
		for (const box of boxes) {
			const rectangle = this.markRectangle(box);

			if (search && rectangle[0] >= markedUntil && search.width(box)) {
				context.fillRect(...rectangle);
				markedUntil = rectangle[0] + 1;
			}
		}
	}

	/**
	 * A bar at the edge of the view for the matches that lie beyond it.
	 * @param {number} depth the last that is wholly in view
	 * @param {number} y
	 */
	drawMatchesBeyond(depth, y) {
		const {
			context,
			layout,
			content: { search, palette },
		} = this;
		const { boxes, runs } = layout.row(depth + 1);

		context.fillStyle = palette.match;
		for (const box of boxes.concat(runs.flatMap(run => run.boxes))) {
			const width = search ? search.width(box) : 0;

			if (width)
				context.fillRect(
					layout.span(box)[0],
					y,
					Math.max(MARK_WIDTH, width * layout.scale),
					4
				);
		}
	}

	/**
	 * @param {Box} box
	 * @param {number} lineWidth
	 */
	outline(box, lineWidth) {
		const [x, y, width, height] = this.markRectangle(box);

		this.context.strokeStyle = this.content.palette.text;
		this.context.lineWidth = lineWidth;
		this.context.strokeRect(
			x + lineWidth / 2,
			y + lineWidth / 2,
			width - lineWidth,
			height - lineWidth
		);
	}

	/** @param {number} depth */
	drawRow(depth) {
		const {
			context,
			content: { palette, search, func, tree },
		} = this;
		const { boxes, runs } = this.layout.row(depth);

		context.fillStyle = palette.narrow;
		for (const run of runs) context.fillRect(...this.rectangle(run, depth));
		for (const box of boxes) {
			this.drawBox(box);
			if (func && tree.frames[box.frame].func === func) this.outline(box, 1);
		}
		if (search) for (const run of runs) this.drawHiddenMatches(run.boxes);
	}

	/**
	 * A box without room for a label gets one beside it, and the path to it is drawn.
	 * @param {Box} box
	 */
	drawSelected(box) {
		const {
			context,
			layout,
			content: { palette },
		} = this;
		const [x, y, width, height] = this.markRectangle(box);

		context.fillStyle = palette.muted;
		for (let at = box; at.parent && layout.isNarrow(at); at = at.parent)
			context.fillRect(...this.markRectangle(at));
		this.outline(box, 2);
		if (width >= LABEL_WIDTH_MIN) return;

		const text = this.shorten(
			this.content.label(box),
			layout.width / 2 - 2 * LABEL_WIDTH_MIN
		);
		const size = context.measureText(text).width + 2 * LABEL_PADDING;
		const left = x < layout.width / 2 ? x + width + 2 : x - size - 2;

		context.fillStyle = palette.text;
		context.fillRect(left, y, size, height);
		context.fillStyle = palette.page;
		context.fillText(text, left + LABEL_PADDING, y + height - 5);
	}
}
