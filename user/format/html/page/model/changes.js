// SPDX-License-Identifier: GPL-2.0
/* Judges the changes in a diff: how large they are, and whether they are real. */
import { sumFunctions } from "./functions.js";
import { SUM, emptyEntry } from "./sums.js";

/** So that a diff of two equal runs stays pale, full colour needs this share of the whole. */
const FULL_COLOUR_SHARE_MIN = 0.05;

/** @param {number[]} sums */
export function growth(sums) {
	return sums[SUM.MAIN] - sums[SUM.BEFORE];
}

/** @param {number[]} sums */
function largerSide(sums) {
	return Math.max(sums[SUM.MAIN], sums[SUM.BEFORE]);
}

export class Changes {
	/**
	 * @param {import("./profile.js").Profile} profile
	 * @param {import("./sums.js").Sums} sums without any filter
	 */
	constructor(profile, sums) {
		const entries = sumFunctions(profile, sums);
		const margins = profile.data.diff ? profile.data.diff.margins : [];

		this.functionOf = profile.functionOf;
		this.functions = new Map(entries.map(entry => [entry.key, entry]));
		this.margins = new Map(
			margins.map(([func, self, total]) => [func, { self, total }])
		);
		/** The change that gets the strongest colour. */
		this.scale = entries.reduce(
			(most, { total }) => Math.max(most, Math.abs(growth(total))),
			FULL_COLOUR_SHARE_MIN * largerSide(sums.whole)
		);
	}

	/** @param {number} func */
	unfiltered(func) {
		return this.functions.get(func) || emptyEntry(func);
	}

	/**
	 * The margins hold for the unfiltered figures. Where a filter has changed a
	 * figure, its margin changes with it or with its root, whichever is wider.
	 * @param {import("./sums.js").Entry} entry of a function
	 * @param {"self" | "total"} which
	 */
	isChance(entry, which) {
		const margins = this.margins.get(entry.key);
		const change = Math.abs(growth(entry[which]));
		const unfiltered = this.unfiltered(entry.key);

		if (!margins || !change) return false;

		/* Hiding its callees gives a self to a function that had none. */
		const basis = largerSide(unfiltered[which]) ? which : "total";
		const ratio = largerSide(entry[which]) / largerSide(unfiltered[basis]);

		return change <= margins[basis] * Math.max(ratio, Math.sqrt(ratio));
	}

	/**
	 * A box that only one side has counts only as far as its function as a whole
	 * changed that way. The rest has moved from one caller to another.
	 * @param {import("./boxes.js").BoxTree} boxes
	 * @param {import("./boxes.js").Box} box
	 * @returns {{change: number, status: string}}
	 */
	ofBox(boxes, box) {
		const after = boxes.total(box, SUM.MAIN);
		const before = boxes.total(box, SUM.BEFORE);
		const change = after - before;

		if (after && before) return { change, status: "" };

		const whole = this.calleeOf(boxes, box);
		const sign = Math.sign(change);
		const kept = Math.max(0, Math.min(sign * change, sign * growth(whole)));

		if (!whole[after ? SUM.BEFORE : SUM.MAIN])
			return { change, status: after ? "new" : "vanished" };
		if (kept < Math.abs(change) / 2)
			return { change: sign * kept, status: after ? "moved here" : "moved away" };
		return { change: sign * kept, status: after ? "new call" : "call removed" };
	}

	/**
	 * The sums, from all callers, of the function whose time a box shows.
	 * @param {import("./boxes.js").BoxTree} boxes
	 * @param {import("./boxes.js").Box} box
	 */
	calleeOf(boxes, box) {
		let callee = box;

		while (boxes.showsCallers && callee.parent && callee.parent.frame)
			callee = callee.parent;
		return this.unfiltered(this.functionOf[callee.frame])[
			boxes.weighsSelf ? "self" : "total"
		];
	}
}
