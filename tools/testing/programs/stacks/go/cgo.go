// SPDX-License-Identifier: GPL-2.0
package main

// #cgo library CFLAGS: -DLIBRARY
// void in_c(void), calls_back(void), calls_back_to_c(void), starts_thread(void);
import "C"

//go:noinline
func callsC() { C.in_c() }

//go:noinline
func isCalledBack() { C.calls_back() }

//export callback
func callback() { spin() }

//go:noinline
func nests() { C.calls_back_to_c() }

//export reenters
func reenters() {
	callsC()
	isCalledBack()
}

// A program that loads this as a library calls it in place of main.
//
//export enters
func enters() { worker() }

func init() {
	shapes["cgo"] = callsC
	shapes["callback"] = isCalledBack
	shapes["nested"] = nests
	shapes["c-thread"] = func() { C.starts_thread() }
}
