// SPDX-License-Identifier: GPL-2.0
/*
 * Everything that follows from the profile and the state. Each result is computed
 * when a view asks for it, and again only when one of its inputs has changed.
 */
import { CalleeTree, invertedTree } from "../model/boxes.js";
import { Changes, growth } from "../model/changes.js";
import { sumCalls, sumFunctions } from "../model/functions.js";
import { linesOfFunction } from "../model/lines.js";
import { FLAG } from "../model/profile.js";
import { matchFrames } from "../model/search.js";
import { partsOfStacks, selectSamples } from "../model/selection.js";
import { SUM, Sums } from "../model/sums.js";
import { applyTransform, withoutLines } from "../model/transforms.js";

/** @typedef {import("../model/profile.js").Profile} Profile */
/** @typedef {import("../model/sums.js").Entry} Entry */
/** @typedef {import("../model/tree.js").Tree} Tree */

/**
 * Returns a function that calls `compute` only when `inputs` gives other values.
 * @template {any[]} Inputs
 * @template {(...inputs: Inputs) => any} Compute
 * @param {() => [...Inputs]} inputs
 * @param {Compute} compute
 * @returns {() => ReturnType<Compute>}
 */
export function derived(inputs, compute) {
	/** @type {{inputs: Inputs, result: ReturnType<Compute>} | null} */
	let last = null;

	return () => {
		const now = inputs();

		if (!last || last.inputs.some((input, i) => input !== now[i]))
			last = { inputs: now, result: compute(...now) };
		return last.result;
	};
}

/**
 * Returns a function that applies filters. It keeps the tree after each filter, so
 * that adding or undoing one does not repeat the others.
 * @param {Profile} profile
 */
function filterChain(profile) {
	/** @type {{kind: string, func: number, tree: Tree}[]} */
	const steps = [];

	return (/** @type {import("../model/transforms.js").Transform[]} */ filters) =>
		filters.reduce((tree, filter, i) => {
			if (
				!steps[i] ||
				steps[i].kind !== filter.kind ||
				steps[i].func !== filter.func
			)
				steps.splice(i, Infinity, {
					...filter,
					tree: applyTransform(profile, tree, filter),
				});
			return steps[i].tree;
		}, profile.tree);
}

/**
 * @param {Profile} profile
 * @param {string[]} keys as in State
 */
function chooseThreads({ threads }, keys) {
	const chosen = new Set(keys);

	return new Set(
		threads.filter(
			({ pid, tid }) =>
				!keys.length || chosen.has(`p${pid}`) || chosen.has(`t${tid}`)
		)
	);
}

/**
 * @param {Profile} profile
 * @param {string} query
 */
function runSearch(profile, query) {
	try {
		return { isMatch: query ? matchFrames(profile, query) : null, error: "" };
	} catch (error) {
		if (!(error instanceof SyntaxError)) throw error;
		return { isMatch: null, error: "Invalid regular expression" };
	}
}

/**
 * How an entry ranks by its self or total: by the weight, or the size of the change.
 * @param {Profile} profile
 * @param {"self" | "total"} which
 * @returns {(entry: Entry) => number}
 */
export function rankBy({ data }, which) {
	return entry => (data.diff ? Math.abs(growth(entry[which])) : entry[which][SUM.WIDTH]);
}

/**
 * @template {Entry} T
 * @param {T[]} entries
 * @param {(entry: Entry) => number} rank
 */
function highestFirst(entries, rank) {
	return entries
		.map(entry => ({ entry, first: rank(entry), second: entry.total[SUM.WIDTH] }))
		.sort((a, b) => b.first - a.first || b.second - a.second)
		.map(({ entry }) => entry);
}

/**
 * @param {Profile} profile
 * @param {() => import("./url.js").State} state
 */
export function analyse(profile, state) {
	const { frames } = profile;
	const allThreads = new Set(profile.threads);
	const plainTree = withoutLines(profile, profile.tree);
	const measure = () => profile.measures[state().measure];
	const applyFilters = filterChain(profile);
	const treeAfter = (/** @type {number} */ count) =>
		applyFilters(state().filters.slice(0, count));
	const siteTree = () => applyFilters(state().filters);
	const frameTrees = new WeakMap([[profile.tree, plainTree]]);
	const frameTree = derived(
		() => [siteTree()],
		tree => {
			const joined = frameTrees.get(tree) || withoutLines(profile, tree);

			frameTrees.set(tree, joined);
			return joined;
		}
	);
	/* Most filters keep every stack, and then the samples need no new pass. */
	const dropping = () =>
		state().filters.reduce(
			(tree, { kind }, i) =>
				kind === "focus" || kind === "drop" ? treeAfter(i + 1) : tree,
			profile.tree
		);
	const parts = derived(() => [profile, measure(), dropping()], partsOfStacks);
	const threads = derived(() => [profile, state().threads], chooseThreads);
	const selection = derived(
		() => [profile, parts(), threads(), state().range],
		selectSamples
	);
	const isFiltered = () =>
		Boolean(state().range || state().threads.length || dropping() !== profile.tree);
	const unfiltered = derived(
		() => [measure()],
		chosen =>
			isFiltered()
				? selectSamples(
						profile,
						partsOfStacks(profile, chosen, profile.tree),
						allThreads,
						null
					)
				: selection()
	);
	const sumsOf = (/** @type {() => Tree} */ tree) =>
		derived(
			() => [tree(), measure(), selection()],
			(...inputs) => new Sums(profile, ...inputs)
		);
	const sums = sumsOf(frameTree);
	const siteSums = sumsOf(siteTree);

	/* A thread's name or a truncation is listed only where a stack ends in it. */
	const functions = derived(
		() => [sums()],
		current =>
			highestFirst(
				sumFunctions(profile, current).filter(
					({ key, self }) =>
						key &&
						(!(frames[key].flags & (FLAG.TASK | FLAG.CUT)) ||
							self.some(Boolean))
				),
				rankBy(profile, "self")
			)
	);
	/* The tabs that show one function take the hottest until the user selects another. */
	const func = () =>
		state().func ||
		(["callers", "source"].includes(state().tab) && functions().length
			? functions()[0].key
			: 0);
	/** @type {() => import("../model/boxes.js").BoxTree} */
	const boxes = derived(
		() => [sums(), state().inverted],
		(current, inverted) =>
			inverted
				? invertedTree(frames, current)
				: new CalleeTree(frames, current, 0, [0])
	);

	return {
		measure,
		frameTree,
		parts,
		threads,
		selection,
		isFiltered,
		unfiltered,
		sums,
		siteSums,
		functions,
		func,
		calls: derived(
			() => [sums(), func()],
			(current, chosen) => {
				const { own, callers, callees } = sumCalls(
					profile,
					current,
					chosen
				);
				const rank = rankBy(profile, "total");

				return {
					own,
					callers: highestFirst(callers, rank),
					callees: highestFirst(callees, rank),
				};
			}
		),
		lines: derived(
			() => [siteSums(), func()],
			(current, chosen) =>
				highestFirst(
					linesOfFunction(profile, current, chosen),
					rankBy(profile, "total")
				)
		),
		boxes,
		zoom: derived(
			() => [boxes(), state().zoom],
			(tree, path) => tree.follow(path)
		),
		selectedBox: derived(
			() => [boxes(), state().box],
			(tree, path) => {
				const box = tree.follow(path);

				return path.length && box.depth === path.length ? box : null;
			}
		),
		search: derived(() => [profile, state().search], runSearch),
		changes: profile.data.diff
			? new Changes(
					profile,
					new Sums(profile, plainTree, measure(), unfiltered())
				)
			: null,
	};
}

/** @typedef {ReturnType<typeof analyse>} Analysis */
