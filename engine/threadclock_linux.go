package engine

import (
	"time"

	"golang.org/x/sys/unix"
)

// A threadClock counts one thread's CPU time, and any other thread can read it.
type threadClock int32

// ownThreadClock is what pthread_getcpuclockid(3) gives for the calling thread.
func ownThreadClock() threadClock {
	const perThread, scheduled = 4, 2
	return threadClock(^unix.Gettid()<<3 | perThread | scheduled)
}

func (c threadClock) read() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(int32(c), &t) // stays 0 if the thread is gone
	return time.Duration(t.Nano())
}
