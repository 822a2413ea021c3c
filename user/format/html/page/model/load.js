// SPDX-License-Identifier: GPL-2.0
/* Reads the two parts that data.c writes into the page. */

/**
 * The JSON part. Texts are indices into `strings`; times are in ns.
 * @typedef {object} Data
 * @property {string} title
 * @property {number} lost samples that never reached the profile
 * @property {number} duration
 * @property {number} slice what times were rounded to, or 0
 * @property {number} date of time 0, in ms since the epoch, or 0
 * @property {{name: string, unit: string, scaled: boolean}[]} measures `scaled` if multiplexed
 * @property {{pid: number, tid: number, comm: number, rows: number}[]} threads
 *	in the order of their rows; `comm` is a frame
 * @property {number[][]} frames each is name, binary, flags, function and hint
 * @property {string[]} strings
 * @property {{description: string, margins: number[][]}} [diff] each margin is a
 *	function (0 for the whole), and the largest change in its self and in its
 *	total that chance explains
 * @property {SourceFile[]} [sources] only with --embed-source
 */

/** @typedef {{path: number, text?: string, newer?: boolean, problem?: string}} SourceFile */

/** The columns of columns.h, in turn. */
export class ColumnReader {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	/** Multiplies, because shifts in JavaScript stop at 32 bits. */
	number() {
		let byte = this.bytes[this.at++];
		let value = byte & 0x7f;

		for (let scale = 0x80; byte & 0x80; scale *= 0x80) {
			byte = this.bytes[this.at++];
			value += (byte & 0x7f) * scale;
		}
		return value;
	}

	/** A column of values below 2^31. */
	ids() {
		const column = new Int32Array(this.number());

		for (let i = 0; i < column.length; i++) column[i] = this.number();
		return column;
	}

	amounts() {
		const column = new Float64Array(this.number());

		for (let i = 0; i < column.length; i++) column[i] = this.number();
		return column;
	}
}

/** @param {string} base64 */
export async function unpackColumns(base64) {
	const text = atob(base64);
	const packed = new Uint8Array(text.length);

	for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);

	const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));

	return new ColumnReader(new Uint8Array(await new Response(stream).arrayBuffer()));
}
