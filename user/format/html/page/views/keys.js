// SPDX-License-Identifier: GPL-2.0
/* The keys that work anywhere on the page. The help in page.html lists them. */
import { selecting } from "../state/store.js";
import { byId, copyText } from "../widgets/dom.js";
import { TRANSFORM_WORDS } from "./filters.js";

/** @typedef {import("../model/transforms.js").TransformKind} TransformKind */
/** @typedef {import("./describe.js").Page} Page */
/** @typedef {import("./tabs.js").TabsView} TabsView */

/** @param {Page} page */
function stepOut({ store }) {
	const { tab, zoom, search } = store.state;

	if (tab === "flame" && zoom.length) store.go({ zoom: [] });
	else store.adjust(search ? { search: "" } : selecting(0));
}

/**
 * @param {Page} page
 * @param {TabsView} tabs
 * @returns {Map<string, () => unknown>}
 */
function shortcuts(page, tabs) {
	const { profile, analysis, store } = page;
	const keys = new Map(
		Object.entries(
			/** @type {Record<string, () => unknown>} */ ({
				"/": () => tabs.field.select(),
				"?": () => byId("help").click(),
				Backspace: () =>
					store.state.tab === "flame" &&
					store.go({ zoom: analysis.zoom().path().slice(0, -1) }),
				Escape: () => stepOut(page),
				c: () =>
					analysis.func() &&
					copyText(profile.frames[analysis.func()].name),
				i: () => byId("invert").click(),
				n: () => tabs.step(1),
				N: () => tabs.step(-1),
				t: () => byId("theme").click(),
				z: () =>
					byId(
						byId("timeline-zoom").hidden
							? "timeline-whole"
							: "timeline-zoom"
					).click(),
			})
		)
	);

	tabs.names.forEach((tab, index) => keys.set(String(index + 1), () => store.go({ tab })));
	for (const [kind, [, key]] of Object.entries(TRANSFORM_WORDS))
		keys.set(key, () =>
			store.toggleFilter(/** @type {TransformKind} */ (kind), analysis.func())
		);
	return keys;
}

/**
 * @param {Page} page
 * @param {TabsView} tabs
 * @param {KeyboardEvent} event
 */
function onSearchKey({ store }, tabs, event) {
	if (event.key === "Enter") tabs.step(event.shiftKey ? -1 : 1);
	else if (event.key === "Escape") store.adjust({ search: "" });
	else return;
	tabs.focus();
	event.preventDefault();
}

/**
 * After the mouse has used a control, the keys go to the view again. So Enter zooms,
 * and presses a button only for those who reached it with Tab.
 * @param {TabsView} tabs
 */
function returnFocusAfterMouse(tabs) {
	let usesMouse = false;

	addEventListener("pointerdown", () => (usesMouse = true), { capture: true });
	addEventListener("keydown", () => (usesMouse = false), { capture: true });
	for (const [type, controls] of [
		["click", "button"],
		["change", "select"],
	])
		addEventListener(type, ({ target }) => {
			if (
				usesMouse &&
				target instanceof Element &&
				target.closest(controls) &&
				!document.querySelector("dialog[open]")
			)
				tabs.focus();
		});
	for (const dialog of document.querySelectorAll("dialog"))
		dialog.addEventListener("close", () => usesMouse && tabs.focus());
}

/**
 * @param {Page} page
 * @param {TabsView} tabs
 */
export function listenToKeys(page, tabs) {
	const keys = shortcuts(page, tabs);

	returnFocusAfterMouse(tabs);
	addEventListener("keydown", event => {
		const { key, target } = event;
		const action = keys.get(key);

		if (
			event.defaultPrevented ||
			!(target instanceof Element) ||
			document.querySelector("dialog[open]")
		)
			return;
		if ((event.ctrlKey || event.metaKey) && key === "f") {
			/* The browser's own search cannot see into a canvas. */
			tabs.field.select();
			event.preventDefault();
		} else if (target === tabs.field) {
			onSearchKey(page, tabs, event);
		} else if (
			event.ctrlKey ||
			event.metaKey ||
			event.altKey ||
			target.matches("input, select")
		) {
			return;
		} else if (action) {
			action();
			if (document.activeElement !== tabs.field) tabs.focus();
			event.preventDefault();
		} else if (
			target === document.body ||
			(key.startsWith("Arrow") && target.matches("button"))
		) {
			if (key !== "Tab") tabs.focus();
			tabs.current().widget().onKey(event);
		}
	});
}
