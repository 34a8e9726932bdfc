//go:build linux

package ibverbs

// #include "library.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"fabscope/verbs"
)

var (
	portEvents = map[C.uint32_t]verbs.Event{
		C.IBV_EVENT_PORT_ERR: verbs.PortDown, C.IBV_EVENT_PORT_ACTIVE: verbs.PortUp, C.IBV_EVENT_GID_CHANGE: verbs.GIDChange,
		C.IBV_EVENT_LID_CHANGE: verbs.LIDChange, C.IBV_EVENT_PKEY_CHANGE: verbs.PKeyChange,
		C.IBV_EVENT_SM_CHANGE: verbs.ManagerChange, C.IBV_EVENT_CLIENT_REREGISTER: verbs.ManagerChange,
	}
	deviceEvents = map[C.uint32_t]verbs.Event{
		C.IBV_EVENT_DEVICE_FATAL: verbs.DeviceFatal,
		C.IBV_EVENT_CQ_ERR:       verbs.QueueFatal, C.IBV_EVENT_QP_FATAL: verbs.QueueFatal, C.IBV_EVENT_SRQ_ERR: verbs.QueueFatal,
		C.IBV_EVENT_QP_REQ_ERR: verbs.AccessRefused, C.IBV_EVENT_QP_ACCESS_ERR: verbs.AccessRefused,
	}
)

// Watch serves [verbs.Watch]. It waits in Go's poller, and so holds no thread.
func (d *device) Watch(notify func(verbs.Event)) error {
	fd, err := unix.FcntlInt(uintptr(d.context.async_fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("watch for events: %w", err)
	}
	err = unix.SetNonblock(fd, true)
	file := os.NewFile(uintptr(fd), "events")
	if err != nil {
		return errors.Join(fmt.Errorf("watch for events: %w", err), file.Close())
	}
	raw, _ := file.SyscallConn() // fails only for a nil file
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = raw.Read(func(uintptr) bool { return !d.drainEvents(notify) }) // ends when the file is closed
	}()
	d.undo = append(d.undo, func() error {
		err := file.Close()
		<-gone
		return err
	})
	return nil
}

// drainEvents passes on the waiting events, and reports whether more may come.
func (d *device) drainEvents(notify func(verbs.Event)) bool {
	for {
		var event C.struct_ibv_async_event
		if result, errno := C.ibv_get_async_event(d.context, &event); result != 0 {
			return errors.Is(errno, unix.EAGAIN)
		}
		// Destroying a queue waits until its events are acknowledged.
		C.ibv_ack_async_event(&event)
		if kind, ok := deviceEvents[event.event_type]; ok {
			notify(kind)
		} else if kind, ok := portEvents[event.event_type]; ok && int(*(*C.int)(unsafe.Pointer(&event.element))) == d.path.Port {
			notify(kind)
		}
	}
}
