// SPDX-License-Identifier: GPL-2.0
/* Makes elements. A string becomes a text node, so a name is never markup. */

/** @typedef {Node | string | false | null} Content false and null are left out */

/**
 * An element of page.html.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 */
export function byId(id, type) {
	const found = document.getElementById(id);

	if (!(found instanceof (type || HTMLElement))) throw new Error(`page.html lacks #${id}`);
	return /** @type {T} */ (found);
}

/**
 * @param {Element} parent
 * @param {Content[]} contents
 */
export function fill(parent, contents) {
	const fragment = document.createDocumentFragment();

	for (const content of contents) if (content) fragment.append(content);
	parent.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} contents
 */
export function element(tag, className = "", ...contents) {
	const made = document.createElement(tag);

	if (className) made.className = className;
	for (const content of contents) if (content) made.append(content);
	return made;
}

/**
 * @param {string} className
 * @param {string} title
 * @param {() => void} action
 * @param {Content[]} contents
 */
export function button(className, title, action, ...contents) {
	const made = element("button", className, ...contents);

	made.title = title;
	made.addEventListener("click", action);
	return made;
}

/**
 * @param {HTMLElement} toggle
 * @param {boolean} isPressed
 */
export function setPressed(toggle, isPressed) {
	toggle.setAttribute("aria-pressed", String(isPressed));
	return toggle;
}

/**
 * Draws a bar behind an element's text.
 * @template {HTMLElement} T
 * @param {T} target
 * @param {number} share of the element's width
 */
export function withBar(target, share) {
	target.classList.add("with-bar");
	target.style.setProperty("--share", `${100 * Math.min(share || 0, 1)}%`);
	return target;
}

/**
 * Clears a canvas and gives it a size, sharp on any screen.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width in CSS pixels
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	canvas.style.width = `${width}px`;
	canvas.style.height = `${height}px`;
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/**
 * Tells screen readers what happened on a canvas.
 * @param {string} text
 */
export function announce(text) {
	byId("announcement").textContent = text;
}

/**
 * navigator.clipboard would not do: pages on a plain HTTP server lack it.
 * @param {string} text
 */
export function copyText(text) {
	/** @param {ClipboardEvent} event */
	const provide = event => {
		if (event.clipboardData) event.clipboardData.setData("text/plain", text);
		event.preventDefault();
	};

	document.addEventListener("copy", provide);

	const isCopied = document.execCommand("copy");

	document.removeEventListener("copy", provide);
	announce(isCopied ? `Copied ${text}` : "The browser refused to copy");
	return isCopied;
}

/**
 * @param {string} what
 * @param {string} text
 */
export function copyButton(what, text) {
	const made = button(
		"copy quiet",
		`Copy the ${what}`,
		() => {
			made.textContent = copyText(text) ? "Copied" : "Refused";
			setTimeout(() => (made.textContent = "Copy"), 1500);
		},
		"Copy"
	);

	made.setAttribute("aria-label", made.title);
	return made;
}
