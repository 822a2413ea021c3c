// SPDX-License-Identifier: GPL-2.0
/* What browsers have, and TypeScript 4.8 does not know yet. */

interface DecompressionStream extends GenericTransformStream {}

declare var DecompressionStream: {
	prototype: DecompressionStream;
	new(format: "deflate"): DecompressionStream;
};
