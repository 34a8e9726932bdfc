//go:build !linux || portable

package tcp

import (
	"errors"

	"golang.org/x/sys/unix"
)

// send writes from the pieces, none of which is empty.
func (s socket) send(pieces [][]byte) (int, unix.Errno) {
	return withErrno(unix.Writev(int(s), pieces))
}

// receive fills first, which may be empty, and then second.
func (s socket) receive(first, second []byte) (int, unix.Errno) {
	return withErrno(unix.Readv(int(s), [][]byte{first, second}))
}

func withErrno(n int, err error) (int, unix.Errno) {
	errno, _ := errors.AsType[unix.Errno](err)
	return n, errno
}
