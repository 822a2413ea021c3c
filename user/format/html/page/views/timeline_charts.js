// SPDX-License-Identifier: GPL-2.0
/* The timeline's charts: an overview of the chosen threads, and a track for each thread. */
import { findSpikes, heights, onlyStacks, rangeOfSpike, sumActivity } from "../model/activity.js";
import { PART } from "../model/profile.js";
import { stacksWith } from "../model/tree.js";
import { derived } from "../state/analysis.js";
import { drawAxis, drawLayers } from "../widgets/chart.js";
import { button, element, fill, prepareCanvas } from "../widgets/dom.js";
import { seconds } from "../widgets/words.js";
import { roundedRange } from "./range_selector.js";

/** @typedef {import("../model/activity.js").Activity} Activity */
/** @typedef {import("../model/activity.js").ActivityQuery} ActivityQuery */
/** @typedef {import("../model/profile.js").Thread} Thread */

const BUCKET_WIDTH = 2;
/** The overview, from the top: room for the markers of spikes, the chart, the axis. */
const OVERVIEW = { top: 12, height: 36, axis: 15 };
const TRACK = { top: 0, height: 18 };

/** @param {ActivityQuery} query */
export function bucketLength({ range, buckets }) {
	return (range.to - range.from) / buckets;
}

export class TimelineCharts {
	/** @param {import("./describe.js").Page} page */
	constructor(page) {
		const { profile, analysis, store, palette } = page;

		this.page = page;
		this.canvas = element("canvas");
		this.markers = element("div", "markers");
		this.overview = element("div", "overview", this.canvas, this.markers);
		this.width = 0;

		const markedFrames = derived(
			() => [analysis.search().isMatch, store.state.func],
			(isMatch, func) => isMatch || (func && profile.markFunction(func))
		);

		/** @type {() => ActivityQuery} */
		this.query = derived(
			() => [analysis.parts(), store.state.window, this.width],
			parts => ({
				profile,
				parts,
				range: this.window(),
				isTime: analysis.measure().unit === "ns",
				buckets: Math.ceil(this.width / BUCKET_WIDTH),
				known: new Map(),
			})
		);
		/** For the stacks that match the search, or else hold the selected function. */
		this.markedQuery = derived(
			() => [this.query(), analysis.frameTree(), markedFrames()],
			(query, tree, marks) => marks && onlyStacks(query, stacksWith(tree, marks))
		);
		this.total = derived(
			() => [this.query(), analysis.threads()],
			query => this.sumChosen(query)
		);
		/** @type {() => Map<Thread, HTMLCanvasElement>} */
		this.tracks = derived(
			() => [this.query(), this.markedQuery(), palette()],
			() => new Map()
		);
		this.updates = [
			derived(
				() => [this.total(), this.markedQuery(), palette()],
				() => this.drawOverview()
			),
			derived(
				() => [this.total()],
				() => this.markSpikes()
			),
		];
	}

	window() {
		const { store, profile } = this.page;

		return store.state.window || { from: 0, to: profile.data.duration };
	}

	/**
	 * Idle threads would drown the work, so blocked time is left out where there is work.
	 * @param {ActivityQuery} query
	 */
	sumChosen(query) {
		const { threads, measure } = this.page.analysis;

		return sumActivity(query, threads(), !measure().parts.includes(PART.MAIN));
	}

	markColour() {
		const { analysis, palette } = this.page;

		return analysis.search().isMatch ? palette().match : palette().marked;
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Activity} activity
	 * @param {(query: ActivityQuery) => Activity} sum gives the marked part of it
	 * @param {{top: number, height: number}} rows of pixels
	 * @param {number} full
	 */
	drawChart(context, activity, sum, rows, full) {
		const area = { ...rows, width: this.width };
		const marked = this.markedQuery();

		drawLayers(context, activity.parts, this.page.palette().parts, area, full);
		if (marked)
			drawLayers(
				context,
				[heights(sum(marked))],
				[this.markColour()],
				area,
				full
			);
	}

	/**
	 * A track of time is full where the thread's samples cover all of the time.
	 * @param {Thread} thread
	 */
	track(thread) {
		const known = this.tracks().get(thread);

		if (known || !this.width) return known || "";

		const query = this.query();
		const canvas = element("canvas");
		const sum = (/** @type {ActivityQuery} */ asked) =>
			sumActivity(asked, [thread], true);
		const activity = sum(query);
		const full = query.isTime ? bucketLength(query) : Math.max(...heights(activity));
		const context = prepareCanvas(canvas, this.width, TRACK.height);

		this.drawChart(context, activity, sum, TRACK, full);
		this.tracks().set(thread, canvas);
		return canvas;
	}

	drawOverview() {
		const axisTop = OVERVIEW.top + OVERVIEW.height;
		const context = prepareCanvas(this.canvas, this.width, axisTop + OVERVIEW.axis);
		const full = Math.max(...heights(this.total()));

		this.drawChart(
			context,
			this.total(),
			query => this.sumChosen(query),
			OVERVIEW,
			full
		);
		drawAxis(context, this.page.palette(), this.window(), this.width, axisTop);
	}

	/** @param {import("../model/activity.js").Spike} spike */
	spikeMarker(spike) {
		const query = this.query();
		const middle = (spike.first + spike.end) / 2;
		const step = bucketLength(query);
		const time = seconds(query.range.from + middle * step, step);
		const title = `Choose the spike at ${time} s`;
		const marker = button("", title, () => {
			const range = rangeOfSpike(query, finer => this.sumChosen(finer), spike);

			this.page.store.go({ range: roundedRange(range) });
		});

		marker.setAttribute("aria-label", title);
		marker.style.left = `${(100 * middle) / query.buckets}%`;
		return marker;
	}

	markSpikes() {
		fill(
			this.markers,
			findSpikes(this.total()).map(spike => this.spikeMarker(spike))
		);
	}

	update() {
		if (this.width) this.updates.forEach(update => update());
	}
}
