package verbs

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// ErrNoHugePages means that too few huge pages are free.
var ErrNoHugePages = errors.New("too few huge pages are free")

// hugePageSize is the size of the huge pages that regions use.
const hugePageSize = 2 << 20

// Map returns zeroed memory for a provider to register, with every page
// touched, on the NUMA node if that is not negative. [Unmap] frees it.
func Map(config RegionConfig, numaNode int) ([]byte, error) {
	size, flags := max(config.Size, 1), unix.MAP_PRIVATE|unix.MAP_ANONYMOUS
	if config.HugePages && hugePageFlags == 0 {
		return nil, fmt.Errorf("huge pages: %w", errors.ErrUnsupported)
	}
	if config.HugePages {
		size = (size + hugePageSize - 1) / hugePageSize * hugePageSize
		flags |= hugePageFlags
	}
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil && config.HugePages {
		return nil, fmt.Errorf("%w: %d of 2 MiB needed: %w", ErrNoHugePages, size/hugePageSize, err)
	}
	if err != nil {
		return nil, fmt.Errorf("map %d bytes: %w", size, err)
	}
	preferNode(memory, numaNode)
	for i := 0; i < size; i += unix.Getpagesize() {
		memory[i] = 0
	}
	return memory[:max(config.Size, 1)], nil
}

// Unmap frees memory that Map returned.
func Unmap(memory []byte) error { return unix.Munmap(memory[:cap(memory)]) }
