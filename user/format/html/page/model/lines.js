// SPDX-License-Identifier: GPL-2.0
/* Figures by source line, from the sums of a tree of sites. */
import { sumByKey } from "./sums.js";
import { nodesWith } from "./tree.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./sums.js").Sums} Sums */
/** @typedef {import("./sums.js").Entry & {source: number, line: number}} Line */

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {Int32Array} column of the sites
 * @param {Uint8Array} isWanted by the values in that column
 * @returns {Line[]}
 */
function sumLines({ sites: { source, line } }, sums, column, isWanted) {
	const isMarked = new Uint8Array(source.length);
	const keyOfSite = new Int32Array(source.length);
	const keys = new Map();
	/** @type {{source: number, line: number}[]} */
	const positions = [];

	for (let site = 0; site < source.length; site++) {
		if (!source[site] || !isWanted[column[site]]) continue;

		const name = `${source[site]}:${line[site]}`;

		if (!keys.has(name)) {
			keys.set(name, positions.length);
			positions.push({ source: source[site], line: line[site] });
		}
		isMarked[site] = 1;
		keyOfSite[site] = keys.get(name);
	}

	const nodes = nodesWith(sums.tree, isMarked);

	return sumByKey(
		sums,
		nodes,
		nodes.map(node => keyOfSite[sums.tree.label[node]]),
		keys.size
	).map(entry => ({ ...entry, ...positions[entry.key] }));
}

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {number} func
 */
export function linesOfFunction(profile, sums, func) {
	return sumLines(profile, sums, profile.sites.frame, profile.markFunction(func));
}

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {number} source
 */
export function linesOfFile(profile, sums, source) {
	const isWanted = new Uint8Array(profile.data.strings.length);

	isWanted[source] = 1;
	return sumLines(profile, sums, profile.sites.source, isWanted);
}
