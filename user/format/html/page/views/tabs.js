// SPDX-License-Identifier: GPL-2.0
/* Switches between the views, and runs the search in the one that is shown. */
import { byId } from "../widgets/dom.js";
import { SEPARATOR, grouped, percent } from "../widgets/words.js";
import { callersTab } from "./callers.js";
import { flameTab } from "./flame.js";
import { functionsTab } from "./function_table.js";
import { sourceTab } from "./source.js";

/**
 * @typedef {object} Matches
 * @property {number} count
 * @property {boolean} hasMore than can be stepped through
 * @property {number} current the index of the selected one, or -1
 * @property {number} width of the stacks that match, each once
 * @property {number} whole
 * @property {boolean} isZoomed
 * @property {(index: number) => void} select
 */

/**
 * @typedef {object} Tab
 * @property {() => {root: HTMLElement, onKey(event: KeyboardEvent): void}} widget takes the keys
 * @property {() => void} update
 * @property {() => Matches} matches
 */

/** @param {Matches} matches */
function matchesText({ count, hasMore, current, width, whole, isZoomed }) {
	const all = grouped(count) + (hasMore ? "+" : "");

	if (!count) return isZoomed ? "No match in the zoom" : "No match";
	return (
		(current < 0
			? `${all} ${count > 1 ? "matches" : "match"}`
			: `${current + 1} of ${all}`) +
		SEPARATOR +
		percent(width, whole) +
		(isZoomed ? " of the zoom" : "")
	);
}

export class TabsView {
	/** @param {import("./describe.js").Page} page */
	constructor(page) {
		const { store } = page;

		this.page = page;
		this.field = byId("search", HTMLInputElement);
		/** @type {Record<string, Tab>} */
		this.tabs = {
			flame: flameTab(page),
			functions: functionsTab(page),
			callers: callersTab(page),
			source: sourceTab(page),
		};
		/** A diff has no lines, since they move from build to build. */
		this.names = Object.keys(this.tabs).filter(
			name => name !== "source" || !page.profile.data.diff
		);
		for (const tab of Object.keys(this.tabs)) {
			byId(`tab-${tab}`).hidden = !this.names.includes(tab);
			byId(`tab-${tab}`).addEventListener("click", () => store.go({ tab }));
		}
		byId("tabs").addEventListener("keydown", event => this.onTabKey(event));
		byId("next").addEventListener("click", () => this.step(1));
		byId("previous").addEventListener("click", () => this.step(-1));
		this.field.addEventListener("input", () =>
			store.adjust({ search: this.field.value })
		);
	}

	current() {
		return this.tabs[this.page.store.state.tab];
	}

	focus() {
		this.current().widget().root.focus({ preventScroll: true });
	}

	/** @param {KeyboardEvent} event */
	onTabKey(event) {
		const {
			names,
			page: { store },
		} = this;
		const step = ["ArrowLeft", "", "ArrowRight"].indexOf(event.key) - 1;

		if (Math.abs(step) !== 1 || event.altKey) return;
		store.go({
			tab: names[
				(names.indexOf(store.state.tab) + step + names.length) %
					names.length
			],
		});
		byId(`tab-${store.state.tab}`).focus();
		event.preventDefault();
	}

	/** @param {number} direction 1 for the next match, -1 for the previous */
	step(direction) {
		const { count, current, select } = this.current().matches();

		if (count)
			select(
				((current < 0 && direction < 0 ? 0 : current) + direction + count) %
					count
			);
	}

	update() {
		const {
			analysis,
			store: { state },
		} = this.page;
		const { isMatch, error } = analysis.search();

		for (const name of Object.keys(this.tabs)) {
			byId(name).hidden = name !== state.tab;
			byId(`tab-${name}`).setAttribute(
				"aria-selected",
				String(name === state.tab)
			);
			byId(`tab-${name}`).tabIndex = name === state.tab ? 0 : -1;
		}
		byId("flame-buttons").hidden = state.tab !== "flame";
		byId("legend").hidden = state.tab !== "flame" && state.tab !== "callers";
		if (this.field.value !== state.search) this.field.value = state.search;

		const matches = isMatch && this.current().matches();

		byId("matched").textContent = matches ? matchesText(matches) : error;
		for (const id of ["next", "previous"])
			byId(id, HTMLButtonElement).disabled = !matches || !matches.count;
		/* Last, because the bars above may have changed the room for it. */
		this.current().update();
	}
}
