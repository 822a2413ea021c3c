// SPDX-License-Identifier: GPL-2.0
/* Runs the stacks that node_stacks.py knows, until it is killed. */
"use strict";
const vm = require("vm");

const numbers = Array.from({ length: 50 }, (_, i) => i);
/* (func (export "run") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub ...))))) */
const wasm = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
	"0061736d0100000001050160017f00030201000707010372756e0000" +
	"0a10010e000340200041016b22000d000b0b", "hex"))).exports;
let sink = 0;

function leaf(n) {
	for (let i = 0; i < n; i++) sink = (sink * 31 + i) | 0;
	return sink;
}

function middle(n) {
	const half = n >> 1;

	return leaf(half) + 1;
}

function shortCalls() {
	for (let i = 0; i < 100; i++)
		middle(i);
}

function recurse(depth) {
	return depth ? recurse(depth - 1) + 1 : leaf(3000);
}

function closures() {
	for (let i = 0; i < 20; i++)
		numbers.map(function mapped(n) { return [n + i, leaf(n)]; });
}

function sorting() {
	[...numbers].reverse().sort(function compare(a, b) { return leaf(50), a - b; });
}

function* generate() {
	for (const n of numbers) yield leaf(n);
}

function generators() {
	for (const n of generate()) sink ^= n;
}

function thrower() {
	leaf(2000);
	throw 1;
}

function exceptions() {
	try { thrower(); } catch { sink++; }
}

function throughCxx() {
	JSON.parse("[1,2,3]", function revive(key, value) { return leaf(1000), value; });
}

function regexp() {
	sink += /^(a|aa)+$/.test("a".repeat(16) + "b");
}

function assembly() {
	wasm.run(30000);
}

class Größe {
	constructor() { this.名前(); }
	名前() { leaf(3000); }
}

/* Each piece of code is freed soon, and its address is given to another. */
function make(name) {
	return vm.runInThisContext(
		`(function ${name}(n) { let s = ${sink & 0xffff}; while (n--) s ^= n; return s; })`,
		{ filename: "made.js" });
}

function runsEven() {
	make("even")(100000);
}

function runsOdd() {
	make("odd")(100000);
}

function main() {
	for (let round = 0; ; round++) {
		for (let i = 0; i < 100; i++) {
			shortCalls();
			recurse(100);
			closures();
			sorting();
			generators();
			exceptions();
			throughCxx();
			regexp();
			assembly();
			new Größe();
		}
		if (round % 2) runsOdd();
		else runsEven();
		if (round % 3 === 2) globalThis.gc?.();
	}
}

main();
