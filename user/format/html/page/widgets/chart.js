// SPDX-License-Identifier: GPL-2.0
/* Draws activity over time, and the axis of time. */
import { seconds } from "./words.js";

/** @typedef {import("./palette.js").Palette} Palette */

const TICK_DISTANCE_MIN = 80;

/**
 * Stacks the layers. Any weight at all gets a pixel, so that rare work shows.
 * @param {CanvasRenderingContext2D} context
 * @param {Float64Array[]} layers
 * @param {string[]} colours
 * @param {{width: number, top: number, height: number}} area
 * @param {number} full the weight of a bucket that reaches the top
 */
export function drawLayers(context, layers, colours, { width, top, height }, full) {
	const buckets = layers[0].length;
	const levels = new Float64Array(buckets);

	layers.forEach((values, layer) => {
		context.fillStyle = colours[layer];
		values.forEach((value, at) => {
			const size = Math.min(
				height - levels[at],
				Math.max(1, (value / full) * height)
			);
			const left = Math.round((at * width) / buckets);

			if (!value) return;
			levels[at] += size;
			context.fillRect(
				left,
				top + height - levels[at],
				Math.round(((at + 1) * width) / buckets) - left,
				size
			);
		});
	});
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Palette} palette
 * @param {import("../model/selection.js").TimeRange} range
 * @param {number} width
 * @param {number} top
 */
export function drawAxis(context, palette, { from, to }, width, top) {
	const least = Math.max(1, ((to - from) * TICK_DISTANCE_MIN) / width);
	const power = 10 ** Math.floor(Math.log10(least));
	const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);

	context.font = "11px system-ui, sans-serif";
	context.fillStyle = palette.rule;
	context.fillRect(0, top, width, 1);
	context.fillStyle = palette.muted;
	for (let time = Math.ceil(from / step) * step; time < to; time += step) {
		const x = Math.floor(((time - from) / (to - from)) * width);
		const text = `${seconds(time, step)} s`;

		context.fillRect(x, top, 1, 5);
		if (x + 4 + context.measureText(text).width < width)
			context.fillText(text, x + 4, top + 12);
	}
}
