// SPDX-License-Identifier: GPL-2.0
/*
 * The profile as it was recorded. A frame is what a box shows, and a site is a
 * frame at one source line. A function is known by the id of its plain frame,
 * the one that is neither inlined nor guessed.
 */
import { depthFirstTree } from "./tree.js";

/** As enum urs_location_flags and enum urs_shown_flags. */
export const FLAG = {
	KERNEL: 1 << 0,
	JIT: 1 << 1,
	INLINED: 1 << 2,
	GUESSED: 1 << 3,
	PYTHON: 1 << 4,
	JAVA: 1 << 5,
	JAVASCRIPT: 1 << 6,
	TASK: 1 << 16,
	CUT: 1 << 17,
	WAKER: 1 << 18,
};

/** @type {[number, string][]} */
export const LANGUAGES = [
	[FLAG.PYTHON, "Python"],
	[FLAG.JAVA, "Java"],
	[FLAG.JAVASCRIPT, "JavaScript"],
];
export const ANY_LANGUAGE = FLAG.PYTHON | FLAG.JAVA | FLAG.JAVASCRIPT;

/** As enum part in data.c. */
export const PART = { MAIN: 0, RUNNABLE: 1, BLOCKED: 2, BEFORE: 3 };
export const PARTS = 4;

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} binary its path
 * @property {string} library the last part of that path
 * @property {number} libraryId the same for all frames of a binary; 0 for none
 * @property {number} flags
 * @property {number} func
 * @property {number} order its place among all frames, by name
 * @property {string} hint how to get the rest of a truncated stack
 */

/**
 * A choice of samples whose weights may be added up.
 * @typedef {object} Measure
 * @property {string} label
 * @property {string} unit "ns", or what is counted
 * @property {number} index into the measures of the data
 * @property {number[]} parts
 * @property {(after: number, before: number) => number} width of a stack in a diff
 */

/**
 * @typedef {object} Thread
 * @property {number} pid
 * @property {number} tid
 * @property {string} name
 * @property {number[][]} spans of its rows, each a first row and an end
 */

/** @param {string} path */
export function baseName(path) {
	return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {import("./load.js").Data} data */
function readFrames({ frames, strings }) {
	const list = frames.map(([name, binary, flags, func, hint], id) => ({
		name: id ? strings[name] : "all",
		binary: strings[binary],
		library: baseName(strings[binary]),
		libraryId: binary,
		flags: id ? flags : FLAG.TASK,
		func,
		order: 0,
		hint: strings[hint],
	}));

	[...list]
		.sort((a, b) => (a.name < b.name ? -1 : 1))
		.forEach((frame, i) => (frame.order = i));
	return list;
}

/**
 * A thread has a record for each name that it had. It keeps its last name.
 * @param {import("./load.js").Data} data
 * @param {Frame[]} frames
 * @param {Float64Array} start of each row; turned from differences into times
 */
function readThreads(data, frames, start) {
	/** @type {Map<string, Thread & {lastSeen: number}>} */
	const threads = new Map();
	let first = 0;

	for (const { pid, tid, comm, rows } of data.threads) {
		const key = `${pid}/${tid}`;
		const thread = threads.get(key) || { pid, tid, name: "", spans: [], lastSeen: 0 };
		const end = first + rows;

		for (let row = first + 1; row < end; row++) start[row] += start[row - 1];
		if (start[end - 1] >= thread.lastSeen)
			Object.assign(thread, {
				name: frames[comm].name,
				lastSeen: start[end - 1],
			});
		thread.spans.push([first, end]);
		threads.set(key, thread);
		first = end;
	}
	return /** @type {Thread[]} */ ([...threads.values()]);
}

/**
 * @param {import("./load.js").Data} data
 * @param {Int32Array} series of each stack
 * @returns {Measure[]}
 */
function listMeasures({ measures, diff }, series) {
	const used = new Set(series.subarray(1));
	const partNames = ["running", "runnable", "blocked"];

	return measures.flatMap(({ name, unit }, index) => {
		const parts = [PART.MAIN, PART.RUNNABLE, PART.BLOCKED].filter(part =>
			used.has(index * PARTS + part)
		);
		/** @type {Measure} */
		const whole = { label: name, unit, index, parts, width: Math.max };
		const sides = { ...whole, parts: [PART.MAIN, PART.BEFORE] };

		if (diff)
			return [
				{ ...sides, label: "Width: before and after" },
				{ ...sides, label: "Width: after", width: after => after },
				{ ...sides, label: "Width: before", width: (_, before) => before },
			];
		if (parts.length < 2) return [whole];
		return [
			{ ...whole, label: parts.includes(PART.MAIN) ? "wall time" : name },
			...parts.map(part => ({ ...whole, label: partNames[part], parts: [part] })),
		];
	});
}

/**
 * Renumbers the stacks in the order of their leaves, so that a pass over them goes
 * through memory in order.
 * @param {import("./tree.js").Tree} tree
 * @param {Int32Array[]} columns by stack
 * @param {Int32Array} references to stacks
 */
function sortStacks({ size, leaf }, columns, references) {
	const next = new Int32Array(size + 1);

	leaf.forEach(node => next[node + 1]++);
	for (let node = 0; node < size; node++) next[node + 1] += next[node];

	const id = leaf.map(node => next[node]++);

	for (const column of [leaf, ...columns])
		column.slice().forEach((value, stack) => (column[id[stack]] = value));
	for (let i = 0; i < references.length; i++) references[i] = id[references[i]];
}

export class Profile {
	/**
	 * @param {import("./load.js").Data} data
	 * @param {import("./load.js").ColumnReader} columns
	 */
	constructor(data, columns) {
		this.data = data;
		/** A diff has none, nor has a perf.data that was recorded without. */
		this.hasTimes = data.duration > 1;
		/** @type {Frame[]} */
		this.frames = readFrames(data);
		this.functionOf = Int32Array.from(this.frames, frame => frame.func);
		this.sites = { frame: columns.ids(), source: columns.ids(), line: columns.ids() };

		const parent = columns.ids().map((distance, node) => node - distance);
		const site = columns.ids();

		/** Labelled with sites. */
		this.tree = depthFirstTree(parent, site, columns.ids());
		this.stacks = { series: columns.ids(), cut: columns.ids() };
		/** As struct urs_html_row. */
		this.rows = {
			stack: columns.ids(),
			start: columns.amounts(),
			length: columns.amounts(),
			weight: columns.amounts(),
			samples: columns.ids(),
		};
		sortStacks(this.tree, Object.values(this.stacks), this.rows.stack);
		this.threads = readThreads(data, this.frames, this.rows.start);
		this.measures = listMeasures(data, this.stacks.series);
	}

	/**
	 * Marks the frames that pass a test.
	 * @param {(frame: Frame) => boolean} test
	 */
	markFrames(test) {
		const marks = new Uint8Array(this.frames.length);

		for (let id = 1; id < marks.length; id++) marks[id] = Number(test(this.frames[id]));
		return marks;
	}

	/**
	 * Marks the frames of a function.
	 * @param {number} func
	 */
	markFunction(func) {
		const { functionOf } = this;
		const marks = new Uint8Array(functionOf.length);

		for (let id = 1; id < marks.length; id++)
			if (functionOf[id] === func) marks[id] = 1;
		return marks;
	}
}
