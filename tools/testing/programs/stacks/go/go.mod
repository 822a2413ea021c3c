// SPDX-License-Identifier: GPL-2.0
module goroutine

go 1.18
