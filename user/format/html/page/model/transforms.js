// SPDX-License-Identifier: GPL-2.0
/*
 * The filters that reshape stacks. Each makes a new tree of sites. Paths that have
 * become equal stay apart in it, until withoutLines() joins them.
 */
import { ANY_LANGUAGE, FLAG } from "./profile.js";
import { NO_NODE, SKIP, mergeTree, reshapeTree } from "./tree.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {"focus" | "hide" | "drop" | "recursion" | "library" | "language"} TransformKind */
/** @typedef {{kind: TransformKind, func: number}} Transform */

/**
 * @callback Transformer
 * @param {Tree} tree
 * @param {Uint8Array} isTarget by site
 * @returns {Tree}
 */

/** @type {Record<TransformKind, Transformer>} */
export const TRANSFORMERS = {
	/* Stacks start at the function's outermost call; those without it go. */
	focus: (tree, isTarget) =>
		reshapeTree(tree, isTarget, parent => (parent === NO_NODE ? 0 : parent), NO_NODE),

	/* The function's own time and its callees go to its caller. */
	hide: (tree, isTarget) => reshapeTree(tree, isTarget, () => SKIP),

	drop: (tree, isTarget) => reshapeTree(tree, isTarget, () => NO_NODE),

	/* The innermost call takes the place of the outermost and all between. */
	recursion(tree, isTarget) {
		let outermostEnd = 0;
		let caller = 0;

		return reshapeTree(tree, isTarget, (parent, node) => {
			if (node >= outermostEnd) {
				outermostEnd = tree.end[node];
				caller = parent;
			}
			return caller;
		});
	},

	/* Of each run of frames in the library, only the first one stays. */
	library: (tree, isTarget) =>
		reshapeTree(tree, isTarget, (parent, node) =>
			isTarget[tree.label[tree.parent[node]]] ? SKIP : parent
		),

	/* The targets are the frames of all other code. */
	language: (tree, isTarget) => reshapeTree(tree, isTarget, () => SKIP),
};

/**
 * What a transform acts on: equal for the functions that give the same one, and 0 if
 * it does not apply to the function.
 * @param {import("./profile.js").Frame} frame
 * @param {TransformKind} kind
 */
export function subjectOf({ func, libraryId, flags }, kind) {
	if (kind === "language") return flags & ANY_LANGUAGE;
	return kind === "library" ? libraryId : func;
}

/**
 * @param {import("./profile.js").Profile} profile
 * @param {Tree} tree
 * @param {Transform} transform
 */
export function applyTransform(profile, tree, { kind, func }) {
	const subject = subjectOf(profile.frames[func], kind);
	const marks = profile.markFrames(frame =>
		kind === "language"
			? !(frame.flags & (subject | FLAG.TASK | FLAG.CUT))
			: subjectOf(frame, kind) === subject
	);
	const isTarget = new Uint8Array(profile.sites.frame.length);

	for (let site = 0; site < isTarget.length; site++)
		isTarget[site] = marks[profile.sites.frame[site]];
	return TRANSFORMERS[kind](tree, isTarget);
}

/**
 * Joins the calls that differ only in their lines.
 * @param {import("./profile.js").Profile} profile
 * @param {Tree} tree labelled with sites
 * @returns {Tree} labelled with frames
 */
export function withoutLines({ sites }, tree) {
	return mergeTree(tree, sites.frame);
}
