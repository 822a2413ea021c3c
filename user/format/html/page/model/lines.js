// SPDX-License-Identifier: GPL-2.0
/* Figures by source line, from the sums of a tree of sites. */
import { NO_KEY, sumByLabel } from "./sums.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./sums.js").Sums} Sums */
/** @typedef {import("./sums.js").Entry & {source: number, line: number}} Line */

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {(site: number) => boolean} isWanted
 * @returns {Line[]}
 */
function sumLines({ sites: { source, line } }, sums, isWanted) {
	const keyOfSite = new Int32Array(source.length).fill(NO_KEY);
	const keys = new Map();
	/** @type {{source: number, line: number}[]} */
	const positions = [];

	for (let site = 0; site < source.length; site++) {
		if (!source[site] || !isWanted(site)) continue;

		const name = `${source[site]}:${line[site]}`;

		if (!keys.has(name))
			keys.set(
				name,
				positions.push({ source: source[site], line: line[site] }) - 1
			);
		keyOfSite[site] = keys.get(name);
	}
	return sumByLabel(sums, keyOfSite, keys.size).map(entry => ({
		...entry,
		...positions[entry.key],
	}));
}

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {number} func
 */
export function linesOfFunction(profile, sums, func) {
	return sumLines(
		profile,
		sums,
		site => profile.functionOf[profile.sites.frame[site]] === func
	);
}

/**
 * @param {Profile} profile
 * @param {Sums} sums
 * @param {number} source
 */
export function linesOfFile(profile, sums, source) {
	return sumLines(profile, sums, site => profile.sites.source[site] === source);
}
