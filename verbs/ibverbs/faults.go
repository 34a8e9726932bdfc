// Package ibverbs provides real devices through libibverbs, which it loads at
// run time. It is the only package that uses C.
package ibverbs

import (
	"errors"
	"fmt"
	"slices"

	"fabscope/verbs/sysfs"
)

// The reasons for failure that have a remedy of their own.
var (
	ErrNoLibrary    = errors.New("libibverbs cannot be loaded")
	ErrTCPOnly      = errors.New("this build of fabscope has no RDMA support")
	ErrNoCMLibrary  = errors.New("librdmacm cannot be loaded")
	ErrNoProvider   = errors.New("libibverbs has no provider for it")
	ErrNoPermission = errors.New("its device file cannot be opened")
	ErrLockedMemory = errors.New("the locked-memory limit is too low")
	ErrUnreachable  = errors.New("the far port cannot be reached")
)

// An InlineError means that the device grants less inline data than was asked for.
type InlineError struct{ Granted int }

func (e *InlineError) Error() string {
	return fmt.Sprintf("the device does not grant that much inline data, but does grant %d bytes", e.Granted)
}

// A DepthError means that the device grants a shorter send queue than it states.
type DepthError struct{ Granted int }

func (e *DepthError) Error() string {
	return fmt.Sprintf("the device does not grant so deep a send queue, but does grant one of %d", e.Granted)
}

// A Fault is why a device that the kernel has cannot be used.
type Fault struct {
	Device string
	Err    error
}

// unlisted explains each device that the kernel has and libibverbs did not list.
func unlisted(root sysfs.Root, listed []string, noLibrary error) []Fault {
	var faults []Fault
	for _, device := range root.Devices() {
		if slices.Contains(listed, device.Name) {
			continue
		}
		err := noLibrary
		switch {
		case err != nil:
		case device.File == "":
			err = fmt.Errorf("%w: the kernel has made none", ErrNoPermission)
		case device.Denied != nil:
			err = fmt.Errorf("%w: %s: %w", ErrNoPermission, device.File, device.Denied)
		default:
			err = ErrNoProvider
		}
		faults = append(faults, Fault{device.Name, err})
	}
	return faults
}
