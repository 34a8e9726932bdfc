//go:build !linux

package verbs

const hugePageFlags = 0

func preferNode([]byte, int) {}
