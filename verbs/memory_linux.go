package verbs

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageFlags = unix.MAP_HUGETLB | unix.MAP_HUGE_2MB

// preferNode is only a hint: containers often forbid the call.
func preferNode(memory []byte, node int) {
	const preferred, maskBits = 1, 1024
	if node < 0 || node >= maskBits-1 {
		return
	}
	var mask [maskBits / 64]uint64
	mask[node/64] = 1 << (node % 64)
	_, _, _ = unix.Syscall6(unix.SYS_MBIND, uintptr(unsafe.Pointer(&memory[0])), uintptr(len(memory)),
		preferred, uintptr(unsafe.Pointer(&mask)), maskBits, 0)
}
