//go:build !linux

package engine

import "time"

// A threadClock stands still here, so a thread's CPU time is known only once it has stopped.
type threadClock struct{}

func ownThreadClock() threadClock { return threadClock{} }

func (threadClock) read() time.Duration { return 0 }
