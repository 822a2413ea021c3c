// SPDX-License-Identifier: GPL-2.0
import { byId, element, fill } from "./dom.js";

/**
 * @typedef {object} Description
 * @property {string} name
 * @property {string} detail
 * @property {string[][]} figures each a label and a value
 */

const TOOLTIP_GAP = 14;

/** @param {string[][]} figures */
export function figureList(figures) {
	return element(
		"dl",
		"figures",
		...figures.flatMap(([label, value]) => [
			element("dt", "", label),
			element("dd", "", value),
		])
	);
}

/**
 * After the pointer if there is room, else before it.
 * @param {number} pointer
 * @param {number} size
 * @param {number} room
 */
function beside(pointer, size, room) {
	const after = pointer + TOOLTIP_GAP;

	return `${after + size < room ? after : Math.max(0, pointer - TOOLTIP_GAP - size)}px`;
}

/**
 * @param {Description} description
 * @param {MouseEvent} event
 */
export function showTooltip({ name, detail, figures }, event) {
	const tooltip = byId("tooltip");

	fill(tooltip, [
		element("div", "name", name),
		element("div", "muted", detail),
		figureList(figures),
	]);
	tooltip.hidden = false;
	tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth);
	tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
}

export function hideTooltip() {
	byId("tooltip").hidden = true;
}
