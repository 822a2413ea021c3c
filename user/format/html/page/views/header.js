// SPDX-License-Identifier: GPL-2.0
/* The title with the profile's facts, the reasons for cut stacks, and the legend. */
import { FLAG, PART } from "../model/profile.js";
import { weightsOfCuts } from "../model/selection.js";
import { SUM } from "../model/sums.js";
import { derived } from "../state/analysis.js";
import { selecting } from "../state/store.js";
import { button, byId, element, fill, prepareCanvas } from "../widgets/dom.js";
import { SEPARATOR, amount, counted, percent } from "../widgets/words.js";
import { CHANCE_NOTE, KINDS, changeText } from "./describe.js";

/** @typedef {import("./describe.js").Page} Page */
/** @typedef {import("../widgets/palette.js").Look} Look */

/** @param {Page} page */
function listFacts({ profile: { data, hasTimes }, analysis }) {
	const { changes } = analysis;
	const { whole } = analysis.sums();
	const { unit } = analysis.measure();
	const width = whole[SUM.WIDTH];
	const lost = data.lost && `${counted(data.lost, "samples")} lost`;

	if (changes && data.diff)
		return [
			`${amount(whole[SUM.BEFORE], unit)} before`,
			`${amount(whole[SUM.MAIN], unit)} after`,
			changeText(whole, unit).replace(/^none$/, "no change"),
			changes.isChance({ key: 0, self: whole, total: whole }, "total") &&
				CHANCE_NOTE,
			data.diff.description,
			lost,
		];

	const all = [...analysis.unfiltered().byThread.values()]
		.flat()
		.reduce((sum, part) => sum + part, 0);

	return [
		counted(whole[SUM.SAMPLES], "samples"),
		amount(width, unit) +
			(analysis.isFiltered() ? ` (${percent(width, all)} of all)` : ""),
		hasTimes && `${amount(data.duration, "ns")} elapsed`,
		data.measures[analysis.measure().index].scaled &&
			"estimated, as the counter was shared",
		data.slice && `times rounded to ${amount(data.slice, "ns")}`,
		lost,
	];
}

/** @param {Page} page */
function showReasons({ profile, analysis, store }) {
	const dialog = byId("cut-dialog", HTMLDialogElement);
	const { whole } = analysis.sums();
	const all = profile.data.diff ? whole[SUM.MAIN] + whole[SUM.BEFORE] : whole[SUM.WIDTH];
	const cuts = [...weightsOfCuts(profile, analysis.selection())].sort((a, b) => b[1] - a[1]);

	fill(
		byId("reasons"),
		cuts.map(([func, weight]) => {
			const { name, hint } = profile.frames[func];
			/* The filter goes first, since another may take the reason's frame away. */
			const show = () => {
				dialog.close();
				store.setFilters(
					[
						{ kind: "focus", func },
						...store.state.filters.filter(
							filter => filter.func !== func
						),
					],
					selecting(func)
				);
			};

			return element(
				"li",
				"",
				element("b", "", percent(weight, all)),
				element(
					"div",
					"",
					name.replace(/^\[truncated: (.*)\]$/, "$1"),
					element("div", "muted", hint)
				),
				button("", "Show only these stacks", show, "Show")
			);
		})
	);
	dialog.showModal();
}

/**
 * @param {Page} page
 * @returns {[string, Look][]}
 */
function legendEntries({ profile, analysis, palette }) {
	const colours = palette();
	const frame = (/** @type {number} */ flags, isWaiting = false) =>
		colours.ofFrame({ name: "legend", flags }, isWaiting);
	/** @type {[number, string][]} */
	const kinds = [...KINDS, [FLAG.CUT, "cut stack"]];
	/** @type {[string, Look][]} */
	const entries = [["user", frame(0)]];

	if (analysis.changes) {
		const most = amount(analysis.changes.scale, analysis.measure().unit);

		return [
			[`${most} more`, colours.ofChange(1)],
			["a little more", colours.ofChange(0.1)],
			["same, or moved", colours.ofChange(0)],
			["a little less", colours.ofChange(-0.1)],
			[`${most} less`, colours.ofChange(-1)],
			["vanished", { ...colours.ofChange(-0.5), striped: true }],
		];
	}
	for (const [flag, label] of kinds)
		if (profile.frames.some(({ flags }) => flags & flag))
			entries.push([label, frame(flag)]);
	if (analysis.measure().parts.some(part => part !== PART.MAIN))
		entries.push(
			["mostly off-CPU", frame(0, true)],
			["off-CPU in the kernel", frame(FLAG.KERNEL, true)],
			["share off-CPU", { ...frame(0), waiting: 0.4 }]
		);
	return entries;
}

/** @param {Page} page */
function showLegend(page) {
	fill(
		byId("legend"),
		legendEntries(page).map(([label, look]) => {
			const swatch = element("canvas");

			page.palette().paint(prepareCanvas(swatch, 18, 11), look, [0, 0, 18, 11]);
			return element("li", "", swatch, label);
		})
	);
}

/**
 * @param {Page} page
 * @returns {() => void} draws the state
 */
export function headerView(page) {
	const {
		profile: { data },
		analysis,
		store,
		palette,
	} = page;
	const updateLegend = derived(
		() => [palette(), analysis.measure()],
		() => showLegend(page)
	);

	document.title = byId("title").textContent = byId("title").title = data.title || "Profile";
	byId("cut").addEventListener("click", () => showReasons(page));
	byId("help").addEventListener("click", () =>
		byId("help-dialog", HTMLDialogElement).showModal()
	);
	byId("theme").addEventListener("click", () =>
		store.adjust({ theme: palette().isDark ? "light" : "dark" })
	);

	return () => {
		const { whole } = analysis.sums();
		const all = data.diff ? whole[SUM.MAIN] + whole[SUM.BEFORE] : whole[SUM.WIDTH];

		byId("facts").textContent = listFacts(page).filter(Boolean).join(SEPARATOR);
		byId("cut").textContent = `${percent(whole[SUM.CUT], all)} in cut stacks`;
		byId("cut").hidden = !whole[SUM.CUT];
		byId("theme").textContent = palette().isDark ? "Light" : "Dark";
		updateLegend();
	};
}
