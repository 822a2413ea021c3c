// SPDX-License-Identifier: GPL-2.0
/*
 * Holds the state, and keeps it in step with the browser's history. Views draw
 * only what the state says, so they cannot disagree after Back or a reload.
 */
import { subjectOf } from "../model/transforms.js";
import { readFragment, writeFragment } from "./url.js";

/** @typedef {import("./url.js").State} State */

/** Browsers refuse to change the URL as often as a held key repeats. */
const URL_INTERVAL_MS = 100;

export class Store {
	/**
	 * @param {import("../model/profile.js").Profile} profile
	 * @param {() => void} onChange
	 */
	constructor(profile, onChange) {
		this.profile = profile;
		this.onChange = onChange;
		this.state = readFragment(location.hash.slice(1), profile);
		this.timer = 0;
		addEventListener("popstate", () => this.load(location.hash.slice(1)));
	}

	/** @param {string} fragment */
	load(fragment) {
		this.state = readFragment(fragment, this.profile, this.state);
		this.onChange();
	}

	/** @param {"pushState" | "replaceState"} how */
	writeUrl(how) {
		const fragment = writeFragment(this.state);

		if (fragment !== location.hash.slice(1)) history[how](null, "", `#${fragment}`);
	}

	/**
	 * A step that Back undoes: a filter, a zoom, another tab.
	 * @param {Partial<State>} changes
	 */
	go(changes) {
		this.writeUrl("replaceState");
		this.load(writeFragment({ ...this.state, ...changes }));
		this.writeUrl("pushState");
	}

	/**
	 * A change too small for the history: the selection, a typed letter.
	 * @param {Partial<State>} changes
	 */
	adjust(changes) {
		this.load(writeFragment({ ...this.state, ...changes }));
		if (this.timer) return;
		this.writeUrl("replaceState");
		this.timer = setTimeout(() => {
			this.timer = 0;
			this.writeUrl("replaceState");
		}, URL_INTERVAL_MS);
	}

	/**
	 * Paths through the old stacks mean nothing in the new ones.
	 * @param {import("../model/transforms.js").Transform[]} filters
	 * @param {Partial<State>} more
	 */
	setFilters(filters, more = {}) {
		this.go({ filters, zoom: [], box: [], ...more });
	}

	/**
	 * Adds a filter on a function, or takes it away again.
	 * @param {import("../model/transforms.js").TransformKind} kind
	 * @param {number} func
	 */
	toggleFilter(kind, func) {
		const { filters } = this.state;
		const found = this.findFilter(kind, func);

		if (found) this.setFilters(filters.filter(filter => filter !== found));
		else if (func && subjectOf(this.profile.frames[func], kind))
			this.setFilters(
				[...filters, { kind, func }],
				kind === "hide" || kind === "drop" ? selecting(0) : { func }
			);
	}

	/**
	 * @param {import("../model/transforms.js").TransformKind} kind
	 * @param {number} func
	 */
	findFilter(kind, func) {
		const { frames } = this.profile;
		const target = (/** @type {number} */ id) => subjectOf(frames[id], kind);

		return this.state.filters.find(
			filter => filter.kind === kind && target(filter.func) === target(func)
		);
	}
}

/**
 * The changes that select a function, and no box or line of it.
 * @param {number} func
 * @returns {Partial<State>}
 */
export function selecting(func) {
	return { func, box: [], line: [] };
}
