// SPDX-License-Identifier: GPL-2.0
/* The data that data.c wrote, and its sums for one choice of samples. */
/* exported FLAG, SUM, SUMS, Model */
"use strict";

/* As enum urs_location_flags and enum urs_shown_flags. */
const FLAG = {
	KERNEL: 1 << 0,
	JIT: 1 << 1,
	INLINED: 1 << 2,
	GUESSED: 1 << 3,
	TASK: 1 << 16,
	CUT: 1 << 17,
};

/*
 * What is added up for a frame. OTHER is the time off the CPU or, in a
 * comparison, the weight before; MAIN is the rest.
 */
const SUM = { WIDTH: 0, MAIN: 1, OTHER: 2, SAMPLES: 3, CUT: 4 };
const SUMS = 5;

/* Node 0 is the root, and every node comes after its parent. */
class Model {
	constructor(data) {
		this.data = data;
		this.frames = data.frames.map(([name, detail, flags]) => ({
			name: data.strings[name],
			/* In a comparison, stripes mean something else. */
			label: data.strings[name] +
				(data.diff && flags & FLAG.GUESSED ? " [guessed]" : ""),
			detail: data.strings[detail],
			flags,
		}));
		Object.assign(this.frames[0],
			{ name: "all", label: "all", flags: FLAG.TASK });
		this.size = data.nodes.frame.length;
		this.frame = Uint32Array.from(data.nodes.frame);
		this.parent = new Uint32Array(this.size);
		this.depth = new Uint32Array(this.size);
		for (let node = 1; node < this.size; node++) {
			this.parent[node] = node - data.nodes.up[node];
			this.depth[node] = this.depth[this.parent[node]] + 1;
		}
		this.isCut = this.below(this.frames.map(
			frame => Boolean(frame.flags & FLAG.CUT)));
	}

	/* Which nodes have one of the marked frames in their stack. */
	below(marked) {
		const found = new Uint8Array(this.size);

		for (let node = 1; node < this.size; node++)
			found[node] = found[this.parent[node]] ||
				marked[this.frame[node]];
		return found;
	}

	/* The weight of each thread record in @view. */
	threadWeights(view) {
		const { stacks, threads } = this.data;
		const weights = new Float64Array(threads.length);

		stacks.series.forEach((series, i) => {
			if (view.series.includes(series))
				weights[stacks.thread[i]] += stacks.weight[i];
		});
		return weights;
	}

	/*
	 * The stacks of @view in the set @threads, or in all for null: their
	 * last nodes, and by node the sums of what ends there.
	 */
	select(view, threads) {
		const { stacks } = this.data;
		const self = new Float64Array(this.size * SUMS);
		const leaves = [];

		stacks.node.forEach((node, i) => {
			const series = stacks.series[i];
			const at = node * SUMS;

			if (!view.series.includes(series) ||
				(threads && !threads.has(stacks.thread[i])))
				return;
			self[at + (series % 2 ? SUM.OTHER : SUM.MAIN)] += stacks.weight[i];
			self[at + SUM.SAMPLES] += stacks.samples[i];
		});
		for (let node = 0, at = 0; node < this.size; node++, at += SUMS) {
			if (!self[at + SUM.SAMPLES])
				continue;
			self[at] = view.width(self[at + SUM.MAIN],
				self[at + SUM.OTHER]);
			self[at + SUM.CUT] = this.isCut[node] ? self[at] : 0;
			leaves.push(node);
		}
		return { self, leaves: Uint32Array.from(leaves) };
	}

	/* The width of the stacks that hold a marked frame, each once. */
	widthWith(marked, { self, leaves }) {
		const found = this.below(marked);

		return leaves.reduce(
			(sum, node) => sum + found[node] * self[node * SUMS], 0);
	}
}
