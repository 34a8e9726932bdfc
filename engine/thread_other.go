//go:build !linux

package engine

import (
	"runtime"
	"time"
)

func mayUse(cpu int) bool { return cpu < runtime.NumCPU() }

// pinThread does nothing, since only Linux lets a thread be pinned.
func pinThread(int) error { return nil }

func unpinThread() {}

// A threadClock stands still here, so a thread's CPU time is known only once it has stopped.
type threadClock struct{}

func ownThreadClock() threadClock { return threadClock{} }

func (threadClock) read() time.Duration { return 0 }
