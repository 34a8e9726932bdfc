package engine

import "golang.org/x/sys/unix"

// allowedCPUs is read at the start, before any thread is pinned.
var allowedCPUs = func() (set unix.CPUSet) {
	_ = unix.SchedGetaffinity(0, &set) // an empty set is reported when a job needs a CPU
	return set
}()

func mayUse(cpu int) bool { return allowedCPUs.IsSet(cpu) }

// pinThread keeps the calling thread on one CPU.
func pinThread(cpu int) error {
	var only unix.CPUSet
	only.Set(cpu)
	return unix.SchedSetaffinity(0, &only)
}

func unpinThread() { _ = unix.SchedSetaffinity(0, &allowedCPUs) } // the set was valid at the start
