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

// peek reads bytes and leaves them in the socket.
func (s socket) peek(b []byte) (int, unix.Errno) {
	n, _, err := unix.Recvfrom(int(s), b, unix.MSG_PEEK)
	return withErrno(n, err)
}

// skip takes out as many peeked bytes as the scratch space holds.
func (s socket) skip(scratch []byte) { _, _ = unix.Read(int(s), scratch) } // they are there

func withErrno(n int, err error) (int, unix.Errno) {
	errno, _ := errors.AsType[unix.Errno](err)
	return n, errno
}
