//go:build linux

package ibverbs

// #include <stdlib.h>
import "C"

import "unsafe"

// allocate returns zeroed C memory on cache lines of its own, so that workers
// do not slow each other. release frees it.
func allocate[T any](count int) []T {
	const twoLines = 128
	var one T
	size := (uintptr(count)*unsafe.Sizeof(one)/twoLines + 1) * twoLines
	memory := C.aligned_alloc(twoLines, C.size_t(size))
	if memory == nil {
		panic("out of memory")
	}
	values := unsafe.Slice((*T)(memory), count)
	clear(values)
	return values
}

func release[T any](first *T) { C.free(unsafe.Pointer(first)) }

// allocateOne returns C memory that lasts as long as the device.
func allocateOne[T any](d *device) *T {
	value := &allocate[T](1)[0]
	d.undo = append(d.undo, func() error { release(value); return nil })
	return value
}
