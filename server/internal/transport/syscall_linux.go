//go:build !race

package transport

import (
	"syscall"
	"unsafe"
)

// A socket of package net never blocks, so these calls need not tell the scheduler. Telling it wakes the
// runtime's monitor thread, which then polls, and costs a server that mostly waits more than the call does.

func read(fd uintptr, p []byte) (int, error)  { return transfer(syscall.SYS_READ, fd, p) }
func write(fd uintptr, p []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, p) }

func transfer(call, fd uintptr, p []byte) (int, error) {
	// The runtime cannot stop this thread meanwhile, so a call must be short.
	const mostBytes = 256 << 10
	count, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(min(len(p), mostBytes)))
	if errno != 0 {
		return 0, errno
	}
	return int(count), nil
}
