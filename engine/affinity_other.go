//go:build !linux

package engine

import "runtime"

func mayUse(cpu int) bool { return cpu < runtime.NumCPU() }

// pinThread does nothing, since only Linux lets a thread be pinned.
func pinThread(int) error { return nil }

func unpinThread() {}
