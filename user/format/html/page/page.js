// SPDX-License-Identifier: GPL-2.0
/* Connects the controls. Names reach the page only as text, never as markup. */
/* global SUM, Model, CallTree, InvertedTree, Palette, Graph */
/* global amount, counted, percent, change, describe */
/* global viewChoices, threadChoices, matcher */
"use strict";

const CUT_QUERY = "[truncated";
const TOOLTIP_GAP = 14;

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map(
	node => [node.id, node]));
const data = JSON.parse(ui.data.textContent);
const model = new Model(data);
const graph = new Graph(ui.graph, ui.canvas, model.frames);
const views = viewChoices(data);
const state = { view: views[0], threads: [], selection: null, inverted: false };

function element(tag, text, className = "") {
	return Object.assign(document.createElement(tag),
		{ textContent: text, className });
}

function showLegend() {
	const entries = graph.palette.legend(state.view.hasOffCpu);

	ui.legend.replaceChildren(...entries.map(([label, flags, main, other]) => {
		const item = element("li", label);
		const swatch = element("canvas", "");

		swatch.width = 20;
		swatch.height = 13;
		graph.palette.paint(swatch.getContext("2d"), { flags, shade: 0.5 },
			[main + other, main, other], [0, 0, 20, 13], false);
		item.prepend(swatch);
		return item;
	}));
}

function setTheme(dark) {
	document.documentElement.classList.toggle("dark", dark);
	ui.theme.textContent = dark ? "Light" : "Dark";
	graph.palette = new Palette(graph.context, dark, data.diff);
	showLegend();
	if (graph.tree)
		graph.draw();
}

function showFacts() {
	const { sums, width } = graph.tree.root;
	const { unit } = state.view;
	const facts = data.diff ?
		[`${amount(sums[SUM.OTHER], unit)} before`,
			`${amount(sums[SUM.MAIN], unit)} after`, change(sums, unit)] :
		[counted(sums[SUM.SAMPLES], "samples"), amount(width, unit)];

	ui.facts.textContent = [...facts, ...data.facts].join(" \u00b7 ");
	ui.cut.textContent = `${percent(sums[SUM.CUT], width)} in cut stacks`;
	ui.cut.hidden = !sums[SUM.CUT];
	ui.empty.hidden = width > 0;
}

function showSelected() {
	const box = graph.selected || graph.focus;
	const { name, detail, figures } = describe(graph.tree, box, state.view.unit);

	ui.selected.replaceChildren(element("b", name), ["",
		...figures.map(figure => figure.join(" ")), detail].join("    "));
	ui.reset.disabled = !graph.focus.parent;
	ui.tooltip.hidden = true;
}

function showTooltip(box, x, y) {
	const { name, detail, figures } = describe(graph.tree, box, state.view.unit);
	const list = element("dl", "");
	const position = (at, size, room) => `${Math.max(0,
		at + TOOLTIP_GAP + size < room ? at + TOOLTIP_GAP :
			at - TOOLTIP_GAP - size)}px`;

	for (const [label, figure] of figures)
		list.append(element("dt", label), element("dd", figure));
	ui.tooltip.replaceChildren(element("div", name, "name"),
		element("div", detail, "detail"), list);
	ui.tooltip.style.left = position(x, ui.tooltip.offsetWidth, innerWidth);
	ui.tooltip.style.top = position(y, ui.tooltip.offsetHeight, innerHeight);
}

function search() {
	graph.matches = null;
	ui.matched.textContent = "";
	try {
		if (ui.search.value) {
			const test = matcher(ui.search.value);

			graph.matches = model.frames.map(
				(frame, id) => id > 0 && test(frame.name));
			ui.matched.textContent = `${percent(
				model.widthWith(graph.matches, state.selection),
				graph.tree.root.width)} matched`;
		}
	} catch (error) {
		ui.matched.textContent = error.message;
	}
	graph.draw();
}

function searchFor(query) {
	ui.search.value = query;
	search();
}

/* Keeps the zoom, unless the tree is turned over. */
function rebuild() {
	const { ids } = state.threads[ui.thread.selectedIndex];
	const keepsZoom = graph.tree && graph.isInverted === state.inverted;

	state.selection = model.select(state.view, ids && new Set(ids));

	const tree = new (state.inverted ? InvertedTree : CallTree)(model,
		state.selection);

	graph.show(tree, state.inverted,
		keepsZoom ? tree.follow(graph.focus) : tree.root);
	showFacts();
	showSelected();
	if (ui.search.value)
		search();
}

function setView(view) {
	const chosen = ui.thread.value;

	state.view = view;
	state.threads = threadChoices(model, view);
	ui.thread.replaceChildren(...state.threads.map(
		({ label, key }) => new Option(label, key, false, key === chosen)));
	showLegend();
	rebuild();
}

function invert() {
	state.inverted = !state.inverted;
	ui.invert.setAttribute("aria-pressed", state.inverted);
	rebuild();
}

function zoom(box) {
	if (!box)
		return;
	graph.selected = box.parent && box;
	graph.zoom(box);
	showSelected();
}

function select(box) {
	if (!box)
		return;
	graph.select(box);
	showSelected();
}

function widestChild(box) {
	return graph.row(box.depth + 1).boxes
		.filter(child => child.parent === box)
		.reduce((a, b) => !a || b.width > a.width ? b : a, null);
}

function neighbour(box, step) {
	const { boxes } = graph.row(box.depth);

	return boxes[boxes.indexOf(box) + step];
}

function endOfWidestPath(box) {
	let end = box;

	for (let next = box; next; next = widestChild(next))
		end = next;
	return end;
}

function selectNextMatch() {
	ui.graph.focus();
	select(graph.matches && graph.nextMatch());
}

/* Each gets the selected box. */
const KEYS = new Map(Object.entries({
	ArrowUp: box => select(state.inverted ? box.parent : widestChild(box)),
	ArrowDown: box => select(state.inverted ? widestChild(box) : box.parent),
	ArrowLeft: box => select(neighbour(box, -1)),
	ArrowRight: box => select(neighbour(box, 1)),
	Home: () => select(graph.focus),
	End: box => select(endOfWidestPath(box)),
	Enter: zoom,
	Backspace: () => zoom(graph.focus.parent),
	Escape: () => graph.focus.parent ? zoom(graph.tree.root) : searchFor(""),
	"/": () => ui.search.select(),
	n: selectNextMatch,
	i: invert,
	t: () => ui.theme.click(),
}));

function onKey(event) {
	const { key, target } = event;

	if ((event.ctrlKey || event.metaKey) && key === "f") {
		/* The browser's own search cannot see into the canvas. */
		ui.search.select();
	} else if (target === ui.search && key === "Enter") {
		selectNextMatch();
	} else if (target === ui.search && key === "Escape") {
		searchFor("");
		ui.graph.focus();
	} else if (!KEYS.has(key) || event.ctrlKey || event.metaKey ||
		event.altKey || target.matches("input, select") ||
		(target.matches("button") && key === "Enter")) {
		return;
	} else {
		KEYS.get(key)(graph.selected || graph.focus);
	}
	event.preventDefault();
}

function boxUnder(event) {
	const { left, top } = ui.canvas.getBoundingClientRect();
	const x = event.clientX - left;

	return x < graph.width ? graph.boxAt(x, event.clientY - top) : null;
}

function hover(box, event) {
	if (box !== graph.hovered) {
		graph.hovered = box;
		graph.draw();
	}
	ui.graph.style.cursor = box ? "pointer" : "";
	ui.tooltip.hidden = !box;
	if (box)
		showTooltip(box, event.clientX, event.clientY);
}

function listen() {
	document.addEventListener("keydown", onKey);
	ui.graph.addEventListener("mousemove", event => hover(boxUnder(event), event));
	ui.graph.addEventListener("mouseleave", () => hover(null));
	ui.graph.addEventListener("scroll", () => hover(null));
	ui.graph.addEventListener("click", event => zoom(boxUnder(event)));
	ui.view.addEventListener("change", () => setView(views[ui.view.selectedIndex]));
	ui.thread.addEventListener("change", rebuild);
	ui.invert.addEventListener("click", invert);
	ui.reset.addEventListener("click", () => zoom(graph.tree.root));
	ui.search.addEventListener("input", search);
	ui.theme.addEventListener("click", () => setTheme(!graph.palette.dark));
	ui.cut.addEventListener("click", () =>
		searchFor(ui.search.value === CUT_QUERY ? "" : CUT_QUERY));
	new ResizeObserver(() => graph.layOut()).observe(ui.graph);
}

function start() {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");

	if (data.title)
		document.title = ui.title.textContent = ui.title.title = data.title;
	ui.view.append(...views.map(view => new Option(view.label)));
	ui.view.hidden = !views[0].label;
	ui.thread.hidden = data.diff;
	setTheme(prefersDark.matches);
	prefersDark.addEventListener("change", event => setTheme(event.matches));
	setView(views[0]);
	listen();
	ui.graph.focus();
}

start();
