// SPDX-License-Identifier: GPL-2.0
/*
 * The filters that reshape stacks. Each makes a new tree of sites. Paths that have
 * become equal stay apart in it, until withoutLines() joins them.
 */
import { NO_NODE, rebuildTree } from "./tree.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {"focus" | "hide" | "drop" | "recursion" | "library"} TransformKind */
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
		rebuildTree(
			tree,
			(builder, parent, node) => {
				const site = tree.label[node];

				if (parent !== NO_NODE) return builder.add(parent, site);
				return isTarget[site] ? builder.add(0, site) : NO_NODE;
			},
			NO_NODE
		),

	/* The function's own time and its callees go to its caller. */
	hide: (tree, isTarget) =>
		rebuildTree(tree, (builder, parent, node) =>
			isTarget[tree.label[node]] ? parent : builder.add(parent, tree.label[node])
		),

	drop: (tree, isTarget) =>
		rebuildTree(tree, (builder, parent, node) =>
			parent === NO_NODE || isTarget[tree.label[node]]
				? NO_NODE
				: builder.add(parent, tree.label[node])
		),

	/* The innermost call takes the place of the outermost and all between. */
	recursion: (tree, isTarget) => {
		let outermostEnd = 0;
		let caller = 0;

		return rebuildTree(tree, (builder, parent, node) => {
			const site = tree.label[node];

			if (!isTarget[site]) return builder.add(parent, site);
			if (node >= outermostEnd) {
				outermostEnd = tree.end[node];
				caller = parent;
			}
			return builder.add(caller, site);
		});
	},

	/* Of each run of frames in the library, only the first one stays. */
	library: (tree, isTarget) =>
		rebuildTree(tree, (builder, parent, node) => {
			const site = tree.label[node];

			if (isTarget[site] && isTarget[tree.label[tree.parent[node]]])
				return parent;
			return builder.add(parent, site);
		}),
};

/**
 * @param {import("./profile.js").Profile} profile
 * @param {Tree} tree
 * @param {Transform} transform
 */
export function applyTransform(profile, tree, { kind, func }) {
	const { libraryId } = profile.frames[func];
	const marks = profile.markFrames(frame =>
		kind === "library" ? frame.libraryId === libraryId : frame.func === func
	);
	const isTarget = new Uint8Array(profile.sites.frame.length);

	profile.sites.frame.forEach((frame, site) => (isTarget[site] = marks[frame]));
	return TRANSFORMERS[kind](tree, isTarget);
}

/**
 * Joins the calls that differ only in their lines.
 * @param {import("./profile.js").Profile} profile
 * @param {Tree} tree labelled with sites
 * @returns {Tree} labelled with frames
 */
export function withoutLines({ sites }, tree) {
	return rebuildTree(tree, (builder, parent, node) =>
		builder.child(parent, sites.frame[tree.label[node]])
	);
}
