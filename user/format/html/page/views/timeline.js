// SPDX-License-Identifier: GPL-2.0
/* A table of the threads with a chart of each, under a chart of them all. */
import { derived } from "../state/analysis.js";
import { byId, element, setPressed } from "../widgets/dom.js";
import { Table, sortRows } from "../widgets/table.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import { amount, seconds, shortAmount, shortName } from "../widgets/words.js";
import { RangeSelector } from "./range_selector.js";
import { rankThreads } from "./threads.js";
import { TimelineCharts, bucketLength } from "./timeline_charts.js";

/** @typedef {import("../model/profile.js").Thread} Thread */
/** @typedef {import("../widgets/table.js").Column<Thread>} ThreadColumn */

/** So many threads fit into the short timeline. */
const TRACKS_IN_VIEW = 4;
const PART_TITLES = ["Running", "Runnable", "Blocked"];

/** @param {Thread} thread */
function threadCell({ name, tid }) {
	const id = element("span", "muted wide", String(tid));

	return element("span", "pair", element("span", "", name), id);
}

export class TimelineView {
	/** @param {import("./describe.js").Page} page */
	constructor(page) {
		const { analysis, store } = page;

		this.page = page;
		this.root = byId("timeline");
		this.charts = new TimelineCharts(page);
		/** Says what the second colour in the charts means. */
		this.caption = element("div", "caption");
		/** @type {Table<Thread>} */
		this.table = new Table(this.root, {
			select: (thread, event) => this.chooseThread(thread, event),
			sort: threadSort => store.adjust({ threadSort }),
		});
		this.selector = new RangeSelector(
			this.root,
			this.charts.overview,
			() => this.charts.window(),
			range => store.go({ range })
		);
		this.columns = derived(
			() => [analysis.measure()],
			() => this.listColumns()
		);
		this.threads = derived(() => [analysis.unfiltered()], rankThreads);
		this.listen();
	}

	listen() {
		const {
			charts,
			page: { store },
		} = this;
		const toggle = (/** @type {string} */ size) =>
			store.go({ timeline: store.state.timeline === size ? "short" : size });

		byId("timeline-zoom").addEventListener("click", () =>
			store.go({ window: store.state.range })
		);
		byId("timeline-whole").addEventListener("click", () => store.go({ window: null }));
		byId("timeline-tall").addEventListener("click", () => toggle("tall"));
		byId("timeline-shown").addEventListener("click", () => toggle("off"));
		this.root.addEventListener("mousemove", event => this.onHover(event));
		this.root.addEventListener("mouseleave", hideTooltip);
		new ResizeObserver(() => {
			if (charts.overview.clientWidth !== charts.width)
				requestAnimationFrame(() => this.update());
		}).observe(charts.overview);
	}

	/**
	 * A second click on a chosen thread takes it out again.
	 * @param {Thread} thread
	 * @param {MouseEvent | KeyboardEvent} event
	 */
	chooseThread(thread, event) {
		const { store, analysis } = this.page;
		const key = `t${thread.tid}`;
		const chosen = store.state.threads.length ? [...analysis.threads()] : [];
		const others = chosen.filter(other => other !== thread).map(({ tid }) => `t${tid}`);
		const isAgain = event.type === "click" && chosen.includes(thread);

		if (this.selector.tookClick(event)) return;
		if (event.ctrlKey || event.metaKey || event.shiftKey)
			store.go({ threads: isAgain ? others : [...others, key] });
		else store.go({ threads: isAgain && !others.length ? [] : [key] });
	}

	/** @param {number} part */
	partTitle(part) {
		return this.page.analysis.measure().unit === "ns" ? PART_TITLES[part] : "Total";
	}

	/**
	 * @param {Thread} thread
	 * @param {number} part
	 */
	weightOf(thread, part) {
		return (this.page.analysis.selection().byThread.get(thread) || [])[part];
	}

	/** @returns {ThreadColumn[]} */
	listColumns() {
		const { parts, unit } = this.page.analysis.measure();
		const text = (/** @type {number} */ weight) =>
			weight ? shortAmount(weight, unit) : "";
		/** @type {ThreadColumn[]} */
		const sums = parts.map((part, i) => ({
			key: PART_TITLES[part].toLowerCase(),
			title: this.partTitle(part),
			className: `number part-${part} ${i ? "wide" : ""}`,
			value: thread => this.weightOf(thread, part),
			cell: thread => text(this.weightOf(thread, part)),
		}));

		return [
			{
				key: "name",
				title: "Thread",
				className: "thread",
				header: this.caption,
				value: ({ name }) => name,
				cell: threadCell,
			},
			{
				title: "",
				className: "chart",
				header: this.charts.overview,
				cell: thread => this.charts.track(thread),
			},
			...sums,
		];
	}

	/**
	 * @param {(part: number) => number} weight
	 * @param {(weight: number) => string} text
	 */
	figures(weight, text) {
		return this.page.analysis
			.measure()
			.parts.filter(weight)
			.map(part => [this.partTitle(part).toLowerCase(), text(weight(part))]);
	}

	/** @param {number} time */
	describeMoment(time) {
		const { date } = this.page.profile.data;
		const { unit } = this.page.analysis.measure();
		const query = this.charts.query();
		const step = bucketLength(query);
		const bucket = Math.min(
			query.buckets - 1,
			Math.floor((time - query.range.from) / step)
		);
		const rate = (/** @type {number} */ perNs) =>
			query.isTime
				? `${perNs.toFixed(2)} threads`
				: `${amount(perNs * 1e9, unit)} a second`;

		return {
			name: `${seconds(time, step)} s`,
			detail: date ? new Date(date + time / 1e6).toLocaleString() : "",
			figures: this.figures(
				part => this.charts.total().parts[part][bucket] / step,
				rate
			),
		};
	}

	/** @param {Thread} thread */
	describeThread(thread) {
		const { unit } = this.page.analysis.measure();

		return {
			name: thread.name,
			detail: `pid ${thread.pid}, tid ${thread.tid}`,
			figures: this.figures(
				part => this.weightOf(thread, part),
				weight => amount(weight, unit)
			),
		};
	}

	/** @param {MouseEvent} event */
	onHover(event) {
		const { table } = this;
		const { target } = event;
		const thread = table.content.rows[table.indexAt(event)];

		/* During a drag, the tooltip shows the range. */
		if (event.buttons || !(target instanceof Element)) return;
		hideTooltip();
		if (this.charts.overview.contains(target) && !target.closest("button"))
			showTooltip(this.describeMoment(this.selector.timeAt(event)), event);
		else if (thread && table.body.contains(target))
			showTooltip(this.describeThread(thread), event);
	}

	/** @param {boolean} isShown */
	updateButtons(isShown) {
		const { range, window, timeline } = this.page.store.state;
		const isZoomed =
			range && window && window.from === range.from && window.to === range.to;
		const tall = setPressed(byId("timeline-tall"), timeline === "tall");

		byId("timeline-zoom").hidden = !isShown || !range || Boolean(isZoomed);
		byId("timeline-whole").hidden = !isShown || !window;
		tall.hidden = !isShown || this.threads().length <= TRACKS_IN_VIEW;
		setPressed(byId("timeline-shown"), isShown);
	}

	update() {
		const {
			charts,
			page: { profile, analysis, store },
		} = this;
		const { state } = store;
		const isAbsent = !profile.hasTimes || !this.threads().length;
		const selected = state.func ? shortName(profile.frames[state.func].name) : "";

		byId("timeline-buttons").hidden = isAbsent;
		this.root.hidden = isAbsent || state.timeline === "off";
		this.root.classList.toggle("tall", state.timeline === "tall");
		this.updateButtons(!this.root.hidden);
		if (this.root.hidden) return;

		this.caption.textContent = analysis.search().isMatch ? "matches" : selected;
		this.caption.style.setProperty("--colour", charts.markColour());
		this.selector.show(state.range);
		this.table.show({
			columns: this.columns(),
			rows: sortRows(this.threads(), this.columns(), state.threadSort),
			sort: state.threadSort,
			isSelected: thread =>
				state.threads.length > 0 && analysis.threads().has(thread),
		});
		/* The width of the charts is known only once the columns are there. */
		if (charts.width !== charts.overview.clientWidth) {
			charts.width = charts.overview.clientWidth;
			this.table.draw();
		}
		charts.update();
	}
}
