// SPDX-License-Identifier: GPL-2.0
/*
 * Data flows one way: a view changes the store, the store holds the state, the
 * analysis derives figures from it, and every view draws them.
 */
import { unpackColumns } from "./model/load.js";
import { Profile } from "./model/profile.js";
import { analyse, derived } from "./state/analysis.js";
import { Store } from "./state/store.js";
import { detailsView } from "./views/details.js";
import { filtersView } from "./views/filters.js";
import { headerView } from "./views/header.js";
import { listenToKeys } from "./views/keys.js";
import { TabsView } from "./views/tabs.js";
import { TimelineView } from "./views/timeline.js";
import { byId } from "./widgets/dom.js";
import { Palette } from "./widgets/palette.js";

/** In samples and nodes. Above it, the main view does not wait for the timeline and details. */
const LARGE_PROFILE = 500000;

/**
 * Returns a function that has `work` done once the browser has painted, however often it is called
 * until then. Meanwhile the details are marked as busy.
 * @param {() => void} work
 */
function afterPaint(work) {
	const pane = byId("details");
	const run = () => {
		pane.removeAttribute("aria-busy");
		work();
	};

	return () => {
		if (pane.hasAttribute("aria-busy")) return;
		pane.setAttribute("aria-busy", "true");
		requestAnimationFrame(() => setTimeout(run));
	};
}

/** @param {Profile} profile */
function showProfile(profile) {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	/** @type {Store} */
	const store = new Store(profile, () => draw());
	const isDark = () =>
		store.state.theme === "auto" ? prefersDark.matches : store.state.theme === "dark";
	const palette = derived(
		() => [isDark()],
		dark => {
			document.documentElement.classList.toggle("dark", dark);
			return new Palette(dark, Boolean(profile.data.diff));
		}
	);
	const page = { profile, store, analysis: analyse(profile, () => store.state), palette };
	const timeline = new TimelineView(page);
	const tabs = new TabsView(page);
	const details = detailsView(page);
	const first = [headerView(page), filtersView(page)];
	const drawSides = () => {
		timeline.update();
		details();
	};
	const isLarge = profile.rows.stack.length + profile.tree.size > LARGE_PROFILE;
	const drawSidesSoon = isLarge ? afterPaint(drawSides) : drawSides;
	const draw = (sides = drawSidesSoon) => {
		first.forEach(update => update());
		sides();
		tabs.update();
	};

	prefersDark.addEventListener("change", () => draw());
	listenToKeys(page, tabs);
	document.body.removeAttribute("aria-busy");
	draw(drawSides);
	tabs.focus();
}

async function start() {
	try {
		showProfile(
			new Profile(
				JSON.parse(byId("data").textContent || ""),
				await unpackColumns(byId("columns").textContent || "")
			)
		);
	} catch (error) {
		document.body.setAttribute("aria-busy", "true");
		byId("loading").textContent =
			"The profile could not be opened. Is the file damaged, " +
			"or the browser older than Chrome 105, Firefox 113 or Safari 16.4?";
		console.error(error);
	}
}

start();
