// SPDX-License-Identifier: GPL-2.0
/* The colours on the canvases. Those of the document are in base.css. */
import { FLAG } from "../model/profile.js";

/**
 * How a box is painted.
 * @typedef {object} Look
 * @property {string} fill
 * @property {string} ink
 * @property {boolean} [striped]
 * @property {number} [waiting] the share that gets a blue bar
 * @property {number} [cut] the share that gets a red bar
 */

/** The first hue, the range of hues, the saturation and the lightness. */
const TONES = {
	user: [18, 28, 92, 72],
	kernel: [258, 22, 70, 82],
	inlined: [164, 14, 52, 73],
	jit: [84, 26, 56, 71],
	python: [128, 16, 48, 72],
	java: [328, 14, 62, 83],
	javascript: [52, 8, 84, 68],
	waitingUser: [200, 12, 82, 81],
	waitingKernel: [222, 10, 76, 78],
	waitingInlined: [192, 6, 60, 88],
	waker: [296, 14, 58, 80],
	wakerKernel: [290, 10, 30, 72],
	task: [215, 0, 12, 86],
};
const BOX_INK = "#1a1410";
const SLOWER_HUE = 4;
const FASTER_HUE = 212;
const BAR_HEIGHT = 2;

/**
 * From 0 to 1, and the same for a name wherever it appears.
 * @param {string} name
 */
function shadeOf(name) {
	let hash = 0;

	for (let i = Math.max(0, name.length - 64); i < name.length; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
	return (hash >>> 24) / 255;
}

/**
 * @param {number} hue
 * @param {number} saturation
 * @param {number} lightness
 */
function hsl(hue, saturation, lightness) {
	return `hsl(${hue},${saturation}%,${lightness}%)`;
}

/** @param {string} colour */
function stripePattern(colour) {
	const tile = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
	const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));

	pen.strokeStyle = colour;
	pen.lineWidth = 2;
	for (const x of [-8, 0, 8]) {
		pen.moveTo(x - 1, 9);
		pen.lineTo(x + 9, -1);
	}
	pen.stroke();
	return /** @type {CanvasPattern} */ (pen.createPattern(tile, "repeat"));
}

export class Palette {
	/**
	 * The document must have its theme already.
	 * @param {boolean} isDark
	 * @param {boolean} isDiff
	 */
	constructor(isDark, isDiff) {
		const style = getComputedStyle(document.documentElement);
		const colour = (/** @type {string} */ name) =>
			style.getPropertyValue(`--${name}`).trim();

		this.isDark = isDark;
		this.page = colour("page");
		this.text = colour("text");
		this.muted = colour("muted");
		this.rule = colour("rule");
		this.match = colour("match");
		this.marked = colour("marked");
		/** Indexed by PART. */
		this.parts = [colour("running"), colour("runnable"), colour("blocked")];
		this.narrow = isDark ? "#454c58" : "#cfd4db";
		this.cut = "#c8202c";
		this.stripes = stripePattern(isDark && isDiff ? "#0006" : "#fff9");
		/** @type {Look} */
		this.matchLook = { fill: isDark ? "#e77bd2" : "#f48fe0", ink: BOX_INK };
	}

	/**
	 * @param {{name: string, flags: number}} frame
	 * @param {boolean} isWaiting for most of its time
	 * @returns {Look}
	 */
	ofFrame({ name, flags }, isWaiting) {
		let tone = isWaiting ? TONES.waitingUser : TONES.user;

		if (flags & FLAG.CUT) return { fill: this.cut, ink: "#fff" };
		if (flags & FLAG.TASK) tone = TONES.task;
		else if (flags & FLAG.WAKER)
			tone = flags & FLAG.KERNEL ? TONES.wakerKernel : TONES.waker;
		else if (flags & FLAG.KERNEL) tone = isWaiting ? TONES.waitingKernel : TONES.kernel;
		else if (flags & FLAG.INLINED)
			tone = isWaiting ? TONES.waitingInlined : TONES.inlined;
		else if (flags & FLAG.PYTHON) tone = TONES.python;
		else if (flags & FLAG.JAVA) tone = TONES.java;
		else if (flags & FLAG.JAVASCRIPT) tone = TONES.javascript;
		else if (flags & FLAG.JIT && !isWaiting) tone = TONES.jit;

		const [hue, range, saturation, lightness] = tone;
		const shade = shadeOf(name);

		return {
			fill: hsl(
				hue + range * shade,
				saturation * (this.isDark ? 0.75 : 1),
				lightness - (this.isDark ? 11 : 0) - 5 * shade
			),
			ink: BOX_INK,
			striped: Boolean(flags & FLAG.GUESSED),
		};
	}

	/**
	 * @param {number} change from -1 to 1
	 * @returns {Look}
	 */
	ofChange(change) {
		const strength = Math.sqrt(Math.min(1, Math.abs(change)));
		const saturation = Math.min(1, 2 * strength) * (this.isDark ? 62 : 88);
		const lightness = this.isDark ? 24 + 20 * strength : 91 - 25 * strength;

		return {
			fill: hsl(change > 0 ? SLOWER_HUE : FASTER_HUE, saturation, lightness),
			ink: this.text,
		};
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Look} look
	 * @param {number[]} rectangle
	 */
	paint(context, look, [x, y, width, height]) {
		context.fillStyle = look.fill;
		context.fillRect(x, y, width, height);
		if (look.striped) {
			context.fillStyle = this.stripes;
			context.fillRect(x, y, width, height);
		}
		if (look.waiting) {
			context.fillStyle = "#1660d0";
			context.fillRect(
				x,
				y + height - BAR_HEIGHT,
				width * look.waiting,
				BAR_HEIGHT
			);
		}
		if (look.cut) {
			context.fillStyle = this.cut;
			context.fillRect(x, y, width * look.cut, BAR_HEIGHT);
		}
	}
}
