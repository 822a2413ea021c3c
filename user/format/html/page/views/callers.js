// SPDX-License-Identifier: GPL-2.0
/* The tab with all the calls of one function joined: callees above it, callers below. */
import { CalleeTree, CallerTree } from "../model/boxes.js";
import { outermostNodes } from "../model/functions.js";
import { BoxSearch } from "../model/search.js";
import { derived } from "../state/analysis.js";
import { selecting } from "../state/store.js";
import { byId } from "../widgets/dom.js";
import { Graph } from "../widgets/graph.js";
import { graphContent } from "./describe.js";
import { functionMatches } from "./function_table.js";

/** @typedef {import("../model/boxes.js").Box} Box */
/** @typedef {import("./describe.js").Page} Page */

/**
 * Choosing a box makes its function the subject. So that the keys can reach a box
 * first, they move a cursor that is no part of the state.
 * @param {Page} page
 * @param {string} id
 * @param {typeof CalleeTree | typeof CallerTree} Direction
 */
function halfView(page, id, Direction) {
	const { profile, analysis, store } = page;
	const tree = derived(
		() => [analysis.sums(), analysis.func()],
		(sums, func) =>
			new Direction(
				profile.frames,
				sums,
				func,
				outermostNodes(profile, sums.tree, func)
			)
	);
	const search = derived(
		() => [tree(), analysis.search().isMatch],
		(boxes, isMatch) => isMatch && new BoxSearch(boxes, isMatch)
	);
	const choose = (/** @type {Box | null} */ box) =>
		box && store.go(selecting(profile.functionOf[box.frame]));
	const show = (/** @type {Box | null} */ selected) =>
		graph.show({
			...graphContent(page, tree(), tree().root),
			selected,
			func: 0,
			search: search(),
		});
	/** @type {Graph} */
	const graph = new Graph(byId(id), { click: choose, open: choose, move: show });

	return { graph, update: () => show(null) };
}

/**
 * @param {Page} page
 * @returns {import("./tabs.js").Tab}
 */
export function callersTab(page) {
	const callees = halfView(page, "callee-graph", CalleeTree);
	const callers = halfView(page, "caller-graph", CallerTree);

	/* From the function itself, the up and down keys cross into the other half. */
	for (const { from, to, key } of [
		{ from: callees, to: callers, key: "ArrowDown" },
		{ from: callers, to: callees, key: "ArrowUp" },
	])
		from.graph.root.addEventListener(
			"keydown",
			event => {
				if (event.key !== key || !from.graph.isAtRoot()) return;
				event.stopImmediatePropagation();
				from.update();
				to.graph.root.focus();
				to.graph.onKey(event);
			},
			{ capture: true }
		);

	return {
		widget: () => callees.graph,
		update() {
			callees.update();
			callers.update();
		},
		matches: functionMatches(page, page.analysis.functions),
	};
}
