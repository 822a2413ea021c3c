// SPDX-License-Identifier: GPL-2.0
/* A table of any length: only the rows in view are in the document. */
import { element, fill } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: Row) => Node | string} cell
 * @property {string} [key] makes it sortable, by `value`
 * @property {(row: Row) => number | string} [value] numbers sort down, and text up
 * @property {Node} [header] shown above the title
 */

/**
 * @template Row
 * @typedef {object} TableContent
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {string} sort as in State
 * @property {(row: Row) => boolean} isSelected
 * @property {(row: Row) => string} [rowClass]
 */

/**
 * @template Row
 * @typedef {object} TableActions
 * @property {(row: Row, event: MouseEvent | KeyboardEvent) => void} select
 * @property {(row: Row, event: MouseEvent | KeyboardEvent) => void} [open]
 * @property {(sort: string) => void} [sort]
 */

const TABLE_ROW_HEIGHT = 22;

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {string} sort a column's key, with "-" for the other order
 */
export function sortRows(rows, columns, sort) {
	const column = columns.find(({ key }) => key === sort.replace(/^-/, ""));
	const value = column && column.value;
	const sign = sort.startsWith("-") ? -1 : 1;

	if (!value) return rows;
	return rows
		.map(row => ({ row, by: value(row) }))
		.sort((a, b) => {
			const ascending = Number(a.by > b.by) - Number(a.by < b.by);

			return sign * (typeof a.by === "string" ? ascending : -ascending);
		})
		.map(({ row }) => row);
}

/** @template Row */
export class Table {
	/**
	 * @param {HTMLElement} root
	 * @param {TableActions<Row>} actions
	 */
	constructor(root, actions) {
		this.root = root;
		this.actions = actions;
		this.head = element("div", "row head");
		this.body = element("div", "body");
		/** @type {TableContent<Row>} */
		this.content = { columns: [], rows: [], sort: "", isSelected: () => false };
		/** The row that the keys start from. */
		this.cursor = -1;
		root.classList.add("table");
		root.tabIndex = 0;
		root.setAttribute("role", "grid");
		this.head.setAttribute("role", "row");
		this.body.setAttribute("role", "rowgroup");
		root.append(this.head, this.body);
		root.addEventListener("scroll", () => this.draw());
		root.addEventListener(
			"keydown",
			event => event.target === root && this.onKey(event)
		);
		this.body.addEventListener("click", event => this.onClick(event));
		new ResizeObserver(() => this.draw()).observe(root);
	}

	/** @param {TableContent<Row>} content */
	show(content) {
		const { rows, isSelected } = content;
		const old = this.content;

		this.content = content;
		if (content.columns !== old.columns || content.sort !== old.sort) this.drawHead();
		this.body.style.height = `${rows.length * TABLE_ROW_HEIGHT}px`;
		this.root.setAttribute("aria-rowcount", String(rows.length + 1));
		if (content.sort !== old.sort) this.root.scrollTop = 0;
		if (!(this.cursor in rows && isSelected(rows[this.cursor]))) {
			this.cursor = rows.findIndex(isSelected);
			if (this.cursor >= 0 && content.sort === (old.sort || content.sort))
				this.reveal(this.cursor, true);
		}
		this.draw();
	}

	/** @param {Column<Row>} column */
	headCell({ key, title, className, header, value }) {
		const { sort, rows } = this.content;
		const cell = element("div", `cell ${className}`, header || null, !key && title);

		cell.setAttribute("role", "columnheader");
		if (!key || !value) return cell;

		const sorter = cell.appendChild(element("button", "", title));

		sorter.dataset.key = key;
		sorter.addEventListener(
			"click",
			() => this.actions.sort && this.actions.sort(sort === key ? `-${key}` : key)
		);
		if (rows.length && (sort === key || sort === `-${key}`))
			cell.setAttribute(
				"aria-sort",
				(typeof value(rows[0]) === "string") === (sort === key)
					? "ascending"
					: "descending"
			);
		return cell;
	}

	drawHead() {
		const buttons = () => [...this.head.querySelectorAll("button")];
		const focused = buttons().findIndex(each => each === document.activeElement);

		fill(
			this.head,
			this.content.columns.map(column => this.headCell(column))
		);
		if (buttons()[focused]) buttons()[focused].focus();
	}

	/** @param {number} index */
	drawRow(index) {
		const { rows, columns, isSelected, rowClass } = this.content;
		const line = element("div", `row ${rowClass ? rowClass(rows[index]) : ""}`);

		for (const { className, cell } of columns)
			line.appendChild(
				element("div", `cell ${className}`, cell(rows[index]))
			).setAttribute("role", "gridcell");
		line.id = `${this.root.id}-${index}`;
		line.style.top = `${index * TABLE_ROW_HEIGHT}px`;
		line.setAttribute("role", "row");
		line.setAttribute("aria-rowindex", String(index + 2));
		line.setAttribute("aria-selected", String(isSelected(rows[index])));
		return line;
	}

	/** The height that the head leaves for the rows. */
	room() {
		return this.root.clientHeight - this.head.offsetHeight;
	}

	draw() {
		const { root } = this;
		const first = Math.floor(root.scrollTop / TABLE_ROW_HEIGHT);
		const end = Math.min(
			this.content.rows.length,
			Math.ceil((root.scrollTop + this.room()) / TABLE_ROW_HEIGHT)
		);
		const lines = [];

		for (let index = first; index < end; index++) lines.push(this.drawRow(index));
		fill(this.body, lines);
		if (this.cursor >= first && this.cursor < end)
			root.setAttribute("aria-activedescendant", `${root.id}-${this.cursor}`);
		else root.removeAttribute("aria-activedescendant");
	}

	/**
	 * Scrolls to a row that is not in view.
	 * @param {number} index
	 * @param {boolean} toMiddle
	 */
	reveal(index, toMiddle) {
		const { root } = this;
		const top = index * TABLE_ROW_HEIGHT;
		const lowest = top + TABLE_ROW_HEIGHT - this.room();

		if (root.scrollTop > top || root.scrollTop < lowest)
			root.scrollTop = toMiddle
				? (top + lowest) / 2
				: Math.min(top, Math.max(lowest, root.scrollTop));
	}

	/** @param {MouseEvent} event */
	indexAt(event) {
		return Math.floor(
			(event.clientY - this.body.getBoundingClientRect().top) / TABLE_ROW_HEIGHT
		);
	}

	/** @param {MouseEvent} event */
	onClick(event) {
		const { select, open } = this.actions;
		const index = this.indexAt(event);

		/* Drawing the rows again would undo a selection of their text. */
		if (!(index in this.content.rows) || (event.detail < 2 && String(getSelection())))
			return;
		this.cursor = index;
		(event.detail === 2 && open ? open : select)(this.content.rows[index], event);
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const { rows } = this.content;
		const page = Math.max(1, Math.floor(this.room() / TABLE_ROW_HEIGHT) - 1);
		const step = new Map([
			["ArrowDown", 1],
			["ArrowUp", -1],
			["PageDown", page],
			["PageUp", -page],
			["Home", -Infinity],
			["End", Infinity],
		]).get(event.key);

		if (event.key === "Enter" && this.cursor >= 0 && this.actions.open) {
			this.actions.open(rows[this.cursor], event);
		} else if (step && rows.length) {
			const from =
				this.cursor >= 0
					? this.cursor
					: Math.ceil(this.root.scrollTop / TABLE_ROW_HEIGHT) - 1;

			this.cursor = Math.max(0, Math.min(rows.length - 1, from + step));
			this.reveal(this.cursor, false);
			this.actions.select(rows[this.cursor], event);
		} else {
			return;
		}
		event.preventDefault();
	}
}
