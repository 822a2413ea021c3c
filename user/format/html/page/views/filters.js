// SPDX-License-Identifier: GPL-2.0
/* The bar of the filters that all views share. */
import { LANGUAGES } from "../model/profile.js";
import { SUM } from "../model/sums.js";
import { NS_PER_SECOND } from "../state/url.js";
import { button, byId, element, fill } from "../widgets/dom.js";
import { amount, seconds, shortName } from "../widgets/words.js";
import { chosenThreadsLabel, threadMenu } from "./threads.js";

/** @typedef {import("./describe.js").Page} Page */

/** The name, the key and the explanation of each transform. */
export const TRANSFORM_WORDS = {
	focus: ["Focus", "f", "Keep only the stacks with this function, and start them at it"],
	hide: [
		"Hide",
		"h",
		"Take this function out of the stacks, and give its time to its callers",
	],
	drop: ["Drop", "d", "Leave out the samples that have this function in their stack"],
	recursion: ["Fold recursion", "r", "Show calls of this function from within itself as one"],
	library: [
		"Fold library",
		"l",
		"Show only the calls into this library, not those inside it",
	],
	language: [
		"Only language",
		"o",
		"Show only the frames in this function's language, and give them the other time",
	],
};

/**
 * @param {string} kind
 * @param {string} name
 * @param {() => void} remove
 */
function chip(kind, name, remove) {
	const label = element("span", "", shortName(name));
	const remover = button("", "Remove this filter", remove, "\u00d7");

	label.title = name;
	remover.setAttribute("aria-label", `Remove the filter ${kind} ${name}`);
	return element("li", "", element("b", "", kind), " ", label, remover);
}

/**
 * @param {import("../model/profile.js").Frame} frame
 * @param {import("../model/transforms.js").TransformKind} kind
 */
function subjectName({ name, library, flags }, kind) {
	if (kind === "language") {
		const language = LANGUAGES.find(([flag]) => flags & flag);
		return language ? language[1] : "";
	}
	return kind === "library" ? library : name;
}

/** @param {Page} page */
function listChips(page) {
	const { profile, store } = page;
	const { filters, range } = store.state;
	const threads = chosenThreadsLabel(page);

	return [
		range &&
			chip("Range", amount(range.to - range.from, "ns"), () =>
				store.go({ range: null })
			),
		threads && chip("Only", threads, () => store.go({ threads: [] })),
		...filters.map(filter =>
			chip(
				TRANSFORM_WORDS[filter.kind][0],
				subjectName(profile.frames[filter.func], filter.kind),
				() => store.setFilters(filters.filter(other => other !== filter))
			)
		),
	].filter(Boolean);
}

/**
 * The two fields that choose a range without a mouse.
 * @param {Page} page
 */
function rangeFields({ profile: { data, hasTimes }, store }) {
	const fields = [byId("from", HTMLInputElement), byId("to", HTMLInputElement)];
	const ends = [0, data.duration];
	const last = seconds(data.duration, Math.max(1, data.duration / 100));
	const advice = `Give seconds from 0 to ${last}, the smaller number first.`;

	byId("time").hidden = !hasTimes;
	fields.forEach((field, i) => {
		field.placeholder = i ? last : "0";
		field.addEventListener("change", () => {
			const [from, to] = fields.map(({ value }, end) =>
				value.trim()
					? Number(value.replace(",", ".")) * NS_PER_SECOND
					: ends[end]
			);

			if (from < to && from < data.duration) {
				store.go({
					range: from > 0 || to < data.duration ? { from, to } : null,
				});
			} else {
				field.setCustomValidity(advice);
				field.reportValidity();
			}
		});
		field.addEventListener("input", () => field.setCustomValidity(""));
	});

	return () => {
		const { range } = store.state;

		(range ? [range.from, range.to] : ends).forEach((time, i) => {
			fields[i].value = time === ends[i] ? "" : String(time / NS_PER_SECOND);
			fields[i].setCustomValidity("");
		});
	};
}

/**
 * @param {Page} page
 * @returns {() => void} draws the state
 */
export function filtersView(page) {
	const { profile, analysis, store } = page;
	const menu = byId("measure", HTMLSelectElement);
	const updates = [threadMenu(page), rangeFields(page)];
	const clear = () => store.setFilters([], { range: null, window: null, threads: [] });

	fill(
		menu,
		profile.measures.map(({ label }) => new Option(label))
	);
	menu.disabled = profile.measures.length < 2;
	menu.addEventListener("change", () => store.go({ measure: menu.selectedIndex }));
	byId("clear").addEventListener("click", clear);

	return () => {
		const chips = listChips(page);

		menu.selectedIndex = store.state.measure;
		updates.forEach(update => update());
		fill(byId("chips"), chips);
		byId("clear").hidden = chips.length < 2;
		byId("empty").hidden = analysis.sums().whole[SUM.WIDTH] > 0;
		fill(
			byId("empty"),
			chips.length
				? [
						"No samples pass these filters. ",
						button("", "", clear, "Clear filters"),
					]
				: ["No samples."]
		);
	};
}
