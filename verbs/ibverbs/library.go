// Package ibverbs provides real devices through libibverbs, which it loads at
// run time. It is the only package that uses C.
package ibverbs

/*
#cgo CFLAGS: -O2 -std=gnu11 -Wall -D_GNU_SOURCE
#cgo LDFLAGS: -ldl
#include "library.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The reasons for failure that have a remedy of their own.
var (
	ErrNoLibrary    = errors.New("libibverbs cannot be loaded")
	ErrNoCMLibrary  = errors.New("librdmacm cannot be loaded")
	ErrNoProvider   = errors.New("libibverbs has no provider for it")
	ErrNoPermission = errors.New("its device file cannot be opened")
	ErrLockedMemory = errors.New("the locked-memory limit is too low")
	ErrUnreachable  = errors.New("the far port cannot be reached")
)

var (
	loadVerbs = sync.OnceValue(func() error { return loadFailure(ErrNoLibrary, C.load_verbs()) })
	loadCM    = sync.OnceValue(func() error { return loadFailure(ErrNoCMLibrary, C.load_cm()) })
)

func loadFailure(kind error, reason *C.char) error {
	if reason == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", kind, C.GoString(reason))
}

// Printed returns, on one line, what the libraries have printed since the last call.
func Printed() string {
	var text [1024]byte
	length := C.take_printed((*C.char)(unsafe.Pointer(&text[0])), C.size_t(len(text)))
	return strings.Join(strings.Fields(string(text[:length])), " ")
}

// check describes the failure of a call that returns an errno, of either sign.
func check(action string, result C.int) error {
	if result == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", action, unix.Errno(max(result, -result)))
}

// creationFailure describes a call that returned no object. Everything that a
// device makes takes locked memory, so that is the usual cause.
func creationFailure(action string, errno error) error {
	if errno == nil {
		errno = unix.EINVAL
	}
	if limit, binds := lockedMemoryLimit(); binds && (errors.Is(errno, unix.ENOMEM) || errors.Is(errno, unix.EPERM)) {
		return fmt.Errorf("%s: %w (%d KiB): %w", action, ErrLockedMemory, limit>>10, errno)
	}
	return fmt.Errorf("%s: %w", action, errno)
}

func lockedMemoryLimit() (bytes uint64, binds bool) {
	var limit unix.Rlimit
	var capabilities [2]unix.CapUserData
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil ||
		unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0]) != nil {
		return 0, false
	}
	return limit.Cur, limit.Cur != unix.RLIM_INFINITY && capabilities[0].Effective&(1<<unix.CAP_IPC_LOCK) == 0
}
