//go:build linux

package ibverbs

// #include "library.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"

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
