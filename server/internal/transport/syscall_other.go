//go:build unix && (!linux || race)

package transport

import "syscall"

// The race detector learns from these calls that a read follows the write that it got.

func read(fd uintptr, p []byte) (int, error)  { return syscall.Read(int(fd), p) }
func write(fd uintptr, p []byte) (int, error) { return syscall.Write(int(fd), p) }
