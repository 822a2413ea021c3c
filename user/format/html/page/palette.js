// SPDX-License-Identifier: GPL-2.0
/* The colours of boxes, for the graph and for its legend. */
/* global FLAG, SUM */
/* exported Palette */
"use strict";

/* The first hue, the range of hues, the saturation and the lightness. */
const TONES = {
	user: [18, 28, 92, 70],
	kernel: [258, 22, 70, 81],
	inlined: [164, 14, 52, 72],
	JIT: [84, 26, 56, 70],
	"off-CPU user": [200, 12, 82, 80],
	"off-CPU kernel": [222, 10, 76, 76],
	"off-CPU inlined": [192, 6, 60, 88],
	task: [215, 0, 12, 85],
	match: [312, 0, 88, 77],
};
const INK = "#1a1410";
const SLOWER_HUE = 4;
const FASTER_HUE = 212;
const BAR_HEIGHT = 2;

/* From 0 to 1, and the same for a name wherever it appears. */
function nameShade(name) {
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
	return (hash >>> 24) / 255;
}

function stripes(context, colour) {
	const tile = document.createElement("canvas");
	const pen = tile.getContext("2d");

	tile.width = tile.height = 8;
	pen.strokeStyle = colour;
	pen.lineWidth = 2;
	for (const x of [-8, 0, 8]) {
		pen.moveTo(x - 1, 9);
		pen.lineTo(x + 9, -1);
	}
	pen.stroke();
	return context.createPattern(tile, "repeat");
}

class Palette {
	constructor(context, dark, isDiff) {
		this.dark = dark;
		this.isDiff = isDiff;
		this.text = dark ? "#f4f5f7" : INK;
		this.narrow = dark ? "#454c58" : "#cfd4db";
		this.cut = "#c8202c";
		this.stripes = stripes(context, dark && isDiff ? "#0006" : "#fff9");
	}

	tone(name, shade) {
		const [hue, range, saturation, lightness] = TONES[name];

		return `hsl(${hue + range * shade},${saturation * (this.dark ? 0.8 : 1)}%,${
			lightness - (this.dark ? 10 : 0) - 5 * shade}%)`;
	}

	/* The stronger, the larger the share of the frame that changed. */
	changeTone(after, before) {
		const change = (after - before) / Math.max(after, before, 1);
		const strength = Math.abs(change);
		const hue = change > 0 ? SLOWER_HUE : FASTER_HUE;
		const saturation = Math.min(1, 3 * strength) * (this.dark ? 62 : 88);

		return `hsl(${hue},${saturation}%,${
			this.dark ? 24 + 20 * strength : 91 - 25 * strength}%)`;
	}

	fill(frame, sums) {
		const { flags } = frame;
		const off = sums[SUM.OTHER] > sums[SUM.MAIN] ? "off-CPU " : "";

		if (flags & FLAG.CUT)
			return this.isDiff ? "#59616e" : this.cut;
		if (this.isDiff)
			return this.changeTone(sums[SUM.MAIN], sums[SUM.OTHER]);
		if (frame.shade === undefined)
			frame.shade = nameShade(frame.name);
		if (flags & FLAG.TASK)
			return this.tone("task", 0);
		if (flags & FLAG.KERNEL)
			return this.tone(`${off}kernel`, frame.shade);
		if (flags & FLAG.INLINED)
			return this.tone(`${off}inlined`, frame.shade);
		if (flags & FLAG.JIT && !off)
			return this.tone("JIT", frame.shade);
		return this.tone(`${off}user`, frame.shade);
	}

	textColour(frame, isMatch) {
		if (frame.flags & FLAG.CUT)
			return "#fff";
		return this.isDiff && !isMatch ? this.text : INK;
	}

	paint(context, frame, sums, [x, y, width, height], isMatch) {
		const hasVanished = this.isDiff && !sums[SUM.MAIN];

		context.fillStyle = isMatch && !(frame.flags & FLAG.CUT) ?
			this.tone("match", 1) : this.fill(frame, sums);
		context.fillRect(x, y, width, height);
		if (this.isDiff ? hasVanished : frame.flags & FLAG.GUESSED) {
			context.fillStyle = this.stripes;
			context.fillRect(x, y, width, height);
		}
		if (!this.isDiff && sums[SUM.OTHER] &&
			(sums[SUM.MAIN] || frame.flags & (FLAG.TASK | FLAG.CUT))) {
			context.fillStyle = "#1660d0";
			context.fillRect(x, y + height - BAR_HEIGHT,
				width * sums[SUM.OTHER] / sums[SUM.WIDTH], BAR_HEIGHT);
		}
	}

	/* Marks the share of cut stacks, whose red frame may be out of view. */
	paintCutShare(context, sums, [x, y, width]) {
		context.fillStyle = this.cut;
		context.fillRect(x, y, width * sums[SUM.CUT] / sums[SUM.WIDTH],
			BAR_HEIGHT);
	}

	/* Each entry is a label, a frame's flags, and its MAIN and OTHER sums. */
	legend(hasOffCpu) {
		const cut = ["cut stack", FLAG.CUT, 1, 0];

		if (this.isDiff)
			return [["new", 0, 1, 0], ["slower", 0, 2, 1],
				["same", 0, 1, 1], ["faster", 0, 1, 2],
				["vanished", 0, 0, 1], cut];
		return [["user", 0, 1, 0], ["kernel", FLAG.KERNEL, 1, 0],
			["inlined", FLAG.INLINED, 1, 0], ["JIT", FLAG.JIT, 1, 0],
			["guessed", FLAG.GUESSED, 1, 0], cut,
			...hasOffCpu ? [["mostly off-CPU", 0, 0, 1],
				["the same, kernel", FLAG.KERNEL, 0, 1],
				["share off-CPU", 0, 3, 2]] : []];
	}
}
