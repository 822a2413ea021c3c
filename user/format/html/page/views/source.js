// SPDX-License-Identifier: GPL-2.0
/* The tab with the time on each line of the selected function's source file. */
import { linesOfFile } from "../model/lines.js";
import { ANY_LANGUAGE, FLAG, baseName } from "../model/profile.js";
import { SUM } from "../model/sums.js";
import { derived, rankBy } from "../state/analysis.js";
import { byId, element, fill } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { functionMatches, weightCell } from "./function_table.js";

/** @typedef {import("../model/lines.js").Line} Line */
/** @typedef {{line: number, text: string, figures: Line | undefined}} SourceRow */
/** @typedef {import("./describe.js").Page} Page */

/**
 * The selected line if the function has one, else its hottest: by self where most of its time is
 * its own, and by total where its callees have most.
 * @param {Page} page
 * @returns {{source: number, line: number} | undefined}
 */
export function currentLine({ profile, analysis, store }) {
	const [source, line] = store.state.line;
	const lines = analysis.lines();
	const { self, total } = analysis.calls().own;
	const rank = rankBy(profile, 2 * self[SUM.WIDTH] > total[SUM.WIDTH] ? "self" : "total");

	if (lines.some(each => each.source === source)) return { source, line: line || 0 };
	return lines.reduce((best, each) => (rank(each) > rank(best) ? each : best), lines[0]);
}

/**
 * @param {Page} page
 * @param {import("../model/load.js").SourceFile | undefined} file
 * @returns {import("../widgets/dom.js").Content[]}
 */
function sourceNote(page, file) {
	const { name, library, flags } = page.profile.frames[page.analysis.func()];

	if (!currentLine(page)) {
		if (
			!library ||
			flags & (FLAG.KERNEL | FLAG.JIT | ANY_LANGUAGE) ||
			!page.analysis.calls().own.total[SUM.WIDTH]
		)
			return [`${name} has no source lines here.`];
		return [
			`${name} has no source lines: build ${library} with `,
			element("code", "", "-g"),
			" or install its debug files, and record again",
			page.profile.sites.source.some(Boolean) ? "." : ", without --no-inline.",
		];
	}
	if (!file)
		return [
			"To see the code beside these lines, write the page with ",
			element("code", "", "uregsample report --embed-source"),
			".",
		];
	if (file.problem) return [`This file was not embedded: ${file.problem}.`];
	return file.newer
		? ["This file was changed after the recording, so its lines may have moved."]
		: [];
}

/**
 * Every line of an embedded file; otherwise the lines that have samples.
 * @param {Line[]} lines
 * @param {string | undefined} text
 * @param {string} name of the file
 * @returns {SourceRow[]}
 */
function sourceRows(lines, text, name) {
	const byNumber = new Map(lines.map(figures => [figures.line, figures]));

	if (text === undefined)
		return lines
			.map(figures => ({
				line: figures.line,
				text: `${name}:${figures.line}`,
				figures,
			}))
			.sort((a, b) => a.line - b.line);

	const rows = text
		.replace(/\r?\n$/, "")
		.split(/\r?\n/)
		.map((code, index) => ({
			line: index + 1,
			text: code,
			figures: byNumber.get(index + 1),
		}));

	/* Compilers give line 0 to code that belongs to no line. */
	return byNumber.has(0)
		? [{ line: 0, text: "(code without a line)", figures: byNumber.get(0) }, ...rows]
		: rows;
}

/**
 * @param {Page} page
 * @returns {import("./tabs.js").Tab}
 */
export function sourceTab(page) {
	const { profile, analysis, store } = page;
	const { strings, sources = [] } = profile.data;
	const menu = byId("source-file", HTMLSelectElement);
	const current = () => currentLine(page) || { source: 0, line: 0 };
	const file = () => sources.find(({ path }) => path === current().source);
	const rows = derived(
		() => [analysis.siteSums(), current().source, file()],
		(sums, source, embedded) =>
			sourceRows(
				linesOfFile(profile, sums, source),
				embedded && embedded.text,
				baseName(strings[source])
			)
	);
	const choose = (/** @type {number} */ source, /** @type {number} */ line) =>
		store.adjust({ func: analysis.func(), line: [source, line] });
	/** @type {import("../widgets/table.js").Column<SourceRow>[]} */
	const columns = [
		{
			title: "Self",
			className: "share wide",
			cell: ({ figures }) =>
				weightCell(analysis, figures ? figures.self[SUM.WIDTH] : 0),
		},
		{
			title: "Total",
			className: "share",
			cell: ({ figures }) =>
				weightCell(analysis, figures ? figures.total[SUM.WIDTH] : 0),
		},
		{ title: "Line", className: "line-number", cell: ({ line }) => String(line) },
		{ title: "Source", className: "code", cell: ({ text }) => text },
	];
	/** @type {Table<SourceRow>} */
	const table = new Table(byId("source-table"), {
		select: ({ line }) => choose(current().source, line),
	});

	menu.addEventListener("change", () => {
		const hottest = analysis
			.lines()
			.filter(({ source }) => source === Number(menu.value))[0];

		choose(hottest.source, hottest.line);
	});

	return {
		widget: () => table,
		update() {
			const { source, line } = current();
			const own = new Set(
				analysis
					.lines()
					.filter(each => each.source === source)
					.map(each => each.line)
			);
			const files = [...new Set(analysis.lines().map(each => each.source))];

			fill(
				menu,
				files.map(
					id =>
						new Option(
							strings[id],
							String(id),
							false,
							id === source
						)
				)
			);
			menu.hidden = table.root.hidden = !source;
			menu.disabled = files.length < 2;
			fill(byId("source-note"), sourceNote(page, file()));
			table.show({
				columns,
				rows: rows(),
				sort: "",
				isSelected: row => row.line === line,
				rowClass: row => (own.has(row.line) ? "own" : ""),
			});
		},
		matches: functionMatches(page, analysis.functions),
	};
}
