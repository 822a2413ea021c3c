// SPDX-License-Identifier: GPL-2.0
// goroutine SHAPE MILLISECONDS burns CPU time under a known stack in a goroutine.
package main

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

var (
	sink     int
	deadline int64
	done     = make(chan bool)
	text     [1 << 14]byte
)

func cpuMilliseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1e6
}

//go:noinline
func spin() {
	for i := 0; i < 200000; i++ {
		sink += i
	}
}

//go:noinline
func recurse(left int) {
	if left > 1 {
		recurse(left - 1)
	} else {
		spin()
	}
}

//go:noinline
func plain() { recurse(100) }

func innerInlined() { spin() } // inner call

func outerInlined() { innerInlined() } // outer call

//go:noinline
func inlines() { outerInlined() } // real call

// runtime.Stack works on the thread's own stack.
//
//go:noinline
func usesSystemStack() {
	for i := 0; i < 100; i++ {
		runtime.Stack(text[:], false)
	}
}

//go:noinline
func descend(left int) int {
	if left == 0 {
		return 0
	}
	return descend(left-1) + 1
}

//go:noinline
func grows() {
	sink += descend(2000)
	done <- true
}

//go:noinline
func startsGrowing() {
	go grows()
	<-done
}

//go:noinline
func readsClock() {
	for i := 0; i < 1000; i++ {
		sink += time.Now().Second()
	}
}

//go:noinline
func raises() {
	pid := syscall.Getpid()
	for i := 0; i < 100; i++ {
		syscall.Tgkill(pid, syscall.Gettid(), syscall.SIGURG)
	}
}

//go:noinline
func yields() {
	for i := 0; i < 1000; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func handles() {
	recover()
	spin()
}

//go:noinline
func faults(pointer *int) { *pointer = 1 }

//go:noinline
func panics() {
	defer handles()
	faults(nil)
}

var shapes = map[string]func(){
	"plain":       plain,
	"inlined":     inlines,
	"systemstack": usesSystemStack,
	"growth":      startsGrowing,
	"vdso":        readsClock,
	"signal":      raises,
	"scheduler":   yields,
	"panic":       panics,
}

var finished = make(chan bool, 1)

func worker() {
	shape := shapes[os.Args[1]]
	milliseconds, _ := strconv.ParseInt(os.Args[2], 10, 64)
	for deadline = cpuMilliseconds() + milliseconds; cpuMilliseconds() < deadline; {
		shape()
	}
	finished <- true
}

func main() {
	go worker()
	<-finished
}
