// SPDX-License-Identifier: GPL-2.0
/* The side pane: the selected function, or without one the functions that matter most. */
import { growth } from "../model/changes.js";
import { ANY_LANGUAGE, FLAG, baseName } from "../model/profile.js";
import { SUM } from "../model/sums.js";
import { rankBy } from "../state/analysis.js";
import { selecting } from "../state/store.js";
import { button, byId, copyButton, element, fill, setPressed, withBar } from "../widgets/dom.js";
import { figureList } from "../widgets/tooltip.js";
import { grouped, percent, shortName, signedAmount } from "../widgets/words.js";
import { CHANCE_NOTE, boxFigures, changeFigure, changeFigures } from "./describe.js";
import { frameDetail, weightFigures } from "./describe.js";
import { TRANSFORM_WORDS } from "./filters.js";
import { currentLine } from "./source.js";

/** @typedef {import("../model/sums.js").Entry} Entry */
/** @typedef {import("../model/transforms.js").TransformKind} TransformKind */
/** @typedef {import("../widgets/dom.js").Content} Content */
/** @typedef {import("./describe.js").Page} Page */

const CALLS_LISTED = 6;
const CALLS_ADDED = 100;
const FUNCTIONS_LISTED = 15;

/**
 * @param {Content} figure
 * @param {number} share for the bar
 * @param {string} name
 * @param {() => void} action
 */
function listItem(figure, share, name, action) {
	return element(
		"li",
		"",
		withBar(
			button(
				"",
				name,
				action,
				element("span", "figure", figure),
				" ",
				element("span", "", shortName(name))
			),
			share
		)
	);
}

/**
 * @template T
 * @param {string} title
 * @param {T[]} entries
 * @param {(entry: T) => HTMLElement} item
 * @returns {Content}
 */
function listSection(title, entries, item, listed = CALLS_LISTED) {
	const list = element("ul", "ranking", ...entries.slice(0, listed).map(item));
	const more = button("quiet", "", () => {
		const first = list.children.length;

		list.append(...entries.slice(first, first + CALLS_ADDED).map(item));
		showMore();
	});
	const showMore = () => {
		more.textContent = `${grouped(entries.length - list.children.length)} more`;
		more.hidden = entries.length === list.children.length;
	};

	showMore();
	return entries.length > 0 && element("section", "", element("h3", "", title), list, more);
}

/**
 * @param {Page} page
 * @returns {Content[]}
 */
function ranking({ profile, analysis, store }) {
	const { changes } = analysis;
	const rank = rankBy(profile, "self");
	const whole = changes ? changes.scale : analysis.sums().whole[SUM.WIDTH];

	return [
		listSection(
			changes ? "Largest changes, by self" : "Hottest functions, by self",
			analysis.functions().filter(rank),
			entry =>
				listItem(
					changes
						? changeFigure(analysis, entry, "self")
						: percent(rank(entry), whole),
					rank(entry) / whole,
					profile.frames[entry.key].name,
					() => store.go(selecting(entry.key))
				),
			FUNCTIONS_LISTED
		),
		changes && element("p", "muted", `~ marks a change that ${CHANCE_NOTE}.`),
	];
}

/** @param {Page} page */
function actionButtons({ profile, analysis, store }) {
	const { flags, libraryId } = profile.frames[analysis.func()];
	/** @type {TransformKind[]} */
	const kinds = ["focus", "hide", "drop"];

	if (!(flags & (FLAG.TASK | FLAG.CUT))) kinds.push("recursion");
	if (libraryId) kinds.push("library");
	if (flags & ANY_LANGUAGE) kinds.push("language");
	return element(
		"div",
		"actions",
		...kinds.map(kind => {
			const [label, key, explanation] = TRANSFORM_WORDS[kind];

			return setPressed(
				button(
					"",
					`${explanation} (${key})`,
					() => store.toggleFilter(kind, analysis.func()),
					label
				),
				Boolean(store.findFilter(kind, analysis.func()))
			);
		})
	);
}

/**
 * @param {Page} page
 * @param {Entry} own
 */
function functionFigures({ analysis }, own) {
	const { changes } = analysis;

	if (!changes) return weightFigures(analysis, own.total, own.self, null);

	const figures = changeFigures(analysis.measure().unit, own.total, own.self);

	if (changes.isChance(own, "total")) figures[2][1] += `, ${CHANCE_NOTE}`;
	if (changes.isChance(own, "self")) figures[3][1] += `, ${CHANCE_NOTE}`;
	return figures;
}

/**
 * @param {Page} page
 * @param {import("../model/boxes.js").Box} box
 */
function boxSection({ analysis, store }, box) {
	const zoom = () => store.go({ zoom: store.state.box });

	return element(
		"section",
		"",
		element(
			"h3",
			"",
			"This box",
			button("quiet", "Zoom in on this box (Enter)", zoom, "Zoom in")
		),
		figureList(boxFigures(analysis, analysis.boxes(), box, analysis.zoom()))
	);
}

/**
 * @param {Page} page
 * @returns {Content[]}
 */
function functionDetails(page) {
	const { profile, analysis, store } = page;
	const { strings } = profile.data;
	const box = store.state.tab === "flame" ? analysis.selectedBox() : null;
	const func = analysis.func();
	const frame = profile.frames[box ? box.frame : func];
	const { own, callers, callees } = analysis.calls();
	const isOnlyBox =
		Boolean(box && box.width === own.total[SUM.WIDTH]) &&
		!analysis.changes &&
		!store.state.inverted;
	const at = currentLine(page);
	const position = at ? `${strings[at.source]}:${at.line}` : "";
	/**
	 * @param {Entry} entry
	 * @param {string} name
	 * @param {Partial<import("../state/url.js").State>} changes
	 */
	const item = ({ total }, name, changes) =>
		listItem(
			analysis.changes
				? signedAmount(growth(total), analysis.measure().unit)
				: percent(total[SUM.WIDTH], own.total[SUM.WIDTH]),
			total[SUM.WIDTH] / own.total[SUM.WIDTH],
			name,
			() => store.go(changes)
		);
	const call = (/** @type {Entry} */ entry) =>
		item(entry, profile.frames[entry.key].name, selecting(entry.key));

	return [
		element(
			"div",
			"copyable",
			element("h2", "", frame.name),
			copyButton("name", frame.name)
		),
		element("p", "muted", frameDetail(frame)),
		position &&
			element(
				"div",
				"copyable",
				element("p", "position", position),
				copyButton("file and line", position)
			),
		actionButtons(page),
		box && boxSection(page, box),
		!isOnlyBox &&
			element(
				"section",
				"",
				element("h3", "", "All its calls"),
				figureList(functionFigures(page, own))
			),
		listSection("Callers", callers, call),
		listSection("Callees", callees, call),
		listSection("Lines", analysis.lines(), entry =>
			item(entry, `${baseName(strings[entry.source])}:${entry.line}`, {
				tab: "source",
				func,
				line: [entry.source, entry.line],
			})
		),
	];
}

/**
 * @param {Page} page
 * @returns {() => void} draws the state
 */
export function detailsView(page) {
	const pane = byId("details");

	pane.tabIndex = -1;
	return () => {
		const hadFocus = pane.contains(document.activeElement);

		fill(pane, page.analysis.func() ? functionDetails(page) : ranking(page));
		/* Tab then goes on from here, and not from the top of the page. */
		if (hadFocus) pane.focus();
	};
}
