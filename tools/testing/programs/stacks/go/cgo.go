// SPDX-License-Identifier: GPL-2.0
package main

// void in_c(void), calls_back(void);
import "C"

//go:noinline
func callsC() { C.in_c() }

//go:noinline
func isCalledBack() { C.calls_back() }

//export callback
func callback() { spin() }

func init() {
	shapes["cgo"] = callsC
	shapes["callback"] = isCalledBack
}
