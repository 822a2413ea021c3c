// SPDX-License-Identifier: GPL-2.0
/* The tab with the flame graph. */
import { BoxSearch } from "../model/search.js";
import { derived } from "../state/analysis.js";
import { selecting } from "../state/store.js";
import { byId, setPressed } from "../widgets/dom.js";
import { Graph } from "../widgets/graph.js";
import { graphContent } from "./describe.js";

/** @typedef {import("../model/boxes.js").Box} Box */

/**
 * @param {import("./describe.js").Page} page
 * @returns {import("./tabs.js").Tab}
 */
export function flameTab(page) {
	const { profile, analysis, store } = page;
	const selection = (/** @type {Box | null} */ box) =>
		box
			? { ...selecting(profile.functionOf[box.frame]), box: box.path() }
			: selecting(0);
	const select = (/** @type {Box | null} */ box) => store.adjust(selection(box));
	const graph = new Graph(byId("graph"), {
		click: select,
		move: select,
		open: box => store.go({ ...selection(box), zoom: box.path() }),
	});
	const search = derived(
		() => [analysis.boxes(), analysis.search().isMatch],
		(boxes, isMatch) => isMatch && new BoxSearch(boxes, isMatch)
	);
	const matches = derived(
		() => [search(), analysis.zoom()],
		(current, zoom) =>
			current
				? { ...current.widest(zoom), width: current.width(zoom) }
				: { found: [], hasMore: false, width: 0 }
	);

	byId("invert").addEventListener("click", () =>
		store.go({ tab: "flame", inverted: !store.state.inverted, zoom: [], box: [] })
	);
	byId("reset").addEventListener("click", () => store.go({ zoom: [] }));

	return {
		widget: () => graph,
		update() {
			setPressed(byId("invert"), store.state.inverted);
			byId("reset", HTMLButtonElement).disabled = !analysis.zoom().parent;
			graph.show({
				...graphContent(page, analysis.boxes(), analysis.zoom()),
				selected: analysis.selectedBox(),
				func: store.state.func,
				search: search(),
			});
		},
		matches() {
			const { found, hasMore, width } = matches();

			return {
				count: found.length,
				hasMore,
				current: found.findIndex(box => box === analysis.selectedBox()),
				width,
				whole: analysis.zoom().width,
				isZoomed: Boolean(analysis.zoom().parent),
				select: index => select(found[index]),
			};
		},
	};
}
