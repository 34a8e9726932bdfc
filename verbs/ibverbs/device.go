//go:build linux

package ibverbs

/*
#include <stdlib.h>
#include "library.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"fabscope/verbs"
	"fabscope/verbs/sysfs"
)

type device struct {
	path           verbs.Path
	context        *C.struct_ibv_context
	pd             *C.struct_ibv_pd
	iwarp, atomics bool
	// granted is all that the regions allow the far end, and so what a new queue pair does.
	granted  C.uint
	numaNode int
	cqCount  int
	// inline is the most that queue pairs have been granted, once that is known.
	inline int
	// undo frees what was made, when run in reverse. The first so many are from opening.
	undo   []func() error
	opened int
}

// Open opens the port that the path starts from.
func Open(path verbs.Path) (verbs.Device, error) {
	if err := loadVerbs(); err != nil {
		return nil, err
	}
	d := &device{path: path, numaNode: sysfs.System.NUMANode(path.Device), inline: inlineGuesses[0]}
	err := fmt.Errorf("device %s has gone", path.Device)
	eachDevice(func(name string, found *C.struct_ibv_device) {
		if name == path.Device {
			err = d.open(found)
		}
	})
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *device) open(found *C.struct_ibv_device) error {
	context, attr, err := openContext(found)
	if err != nil {
		return err
	}
	d.onClose("close the device", func() C.int { return C.ibv_close_device(context) })
	d.iwarp, d.atomics = found.transport_type == C.IBV_TRANSPORT_IWARP, attr.atomic_cap != C.IBV_ATOMIC_NONE
	pd, errno := C.ibv_alloc_pd(context)
	if pd == nil {
		return creationFailure("allocate a protection domain", errno)
	}
	d.context, d.pd = context, pd
	d.onClose("free the protection domain", func() C.int { return C.ibv_dealloc_pd(pd) })
	d.opened = len(d.undo)
	return nil
}

func (d *device) onClose(action string, call func() C.int) {
	d.undo = append(d.undo, func() error { return check(action, call()) })
}

func (d *device) Close() error { return d.undoTo(0) }

// Reuse frees all that was made from the device, and ends any watch. The device
// stays open for another path from the same port.
func (d *device) Reuse(path verbs.Path) error {
	err := d.undoTo(d.opened)
	d.path, d.cqCount, d.granted = path, 0, 0
	d.inline = inlineGuesses[0] // a deep queue may have been granted less
	return err
}

func (d *device) undoTo(kept int) error {
	var errs []error
	for _, undo := range slices.Backward(d.undo[kept:]) {
		errs = append(errs, undo())
	}
	d.undo = slices.Delete(d.undo, kept, len(d.undo))
	return errors.Join(errs...)
}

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

func (d *device) remoteAccess(config verbs.RegionConfig) (flags C.uint) {
	if config.Access&verbs.RemoteWrite != 0 || config.ReadInto && d.iwarp {
		flags |= C.IBV_ACCESS_REMOTE_WRITE
	}
	if config.Access&verbs.RemoteRead != 0 {
		flags |= C.IBV_ACCESS_REMOTE_READ
	}
	if config.Access&verbs.RemoteAtomic != 0 && d.atomics {
		flags |= C.IBV_ACCESS_REMOTE_ATOMIC
	}
	return flags
}

func (d *device) Register(config verbs.RegionConfig) (*verbs.Region, error) {
	memory, err := verbs.Map(config, d.numaNode)
	if err != nil {
		return nil, err
	}
	d.undo = append(d.undo, func() error { return verbs.Unmap(memory) })
	region := &verbs.Region{Bytes: memory}
	// Whole huge pages are registered, or the fork protection could not split them.
	start, length, access := unsafe.Pointer(&memory[0]), C.size_t(len(memory)), d.remoteAccess(config)|C.IBV_ACCESS_LOCAL_WRITE
	if config.HugePages {
		length = C.size_t(cap(memory))
	}
	var mr *C.struct_ibv_mr
	if config.Relaxed && C.library.ibv_reg_mr_iova2 != nil {
		mr = C.ibv_reg_mr_iova2(d.pd, start, length, C.uint64_t(region.Span().Address()), access|C.IBV_ACCESS_RELAXED_ORDERING)
	}
	if region.Relaxed = mr != nil; mr == nil {
		if mr, err = C.ibv_reg_mr(d.pd, start, length, C.int(access)); mr == nil {
			return nil, creationFailure(fmt.Sprintf("register %d KiB", (length+1023)>>10), err)
		}
	}
	d.onClose("deregister memory", func() C.int { return C.ibv_dereg_mr(mr) })
	d.granted |= d.remoteAccess(config)
	region.LKey, region.RKey = uint32(mr.lkey), uint32(mr.rkey)
	return region, nil
}
