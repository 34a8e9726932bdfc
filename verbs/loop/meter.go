package loop

import (
	"fmt"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An Order tells a running loop what to do.
type Order uint32

// Finish makes an initiator stop posting and wait for what is in flight. Halt
// makes any loop return at once.
const (
	Go Order = iota
	Finish
	Halt
)

// A Meter is where one worker publishes its counts while others read them. It
// lies outside the Go heap, and the C loops write it as struct meter.
type Meter struct {
	order atomic.Uint32
	_     [cacheLine - 4]byte

	// Posted may be published only when Initiate returns.
	Posted, Completed       atomic.Uint64
	Received, ReceivedBytes atomic.Uint64
	VerifiedBytes, Controls atomic.Uint64
	// Times are on the clock of [Now], and zero until they have happened.
	Start, End               atomic.Int64
	ReceiveStart, ReceiveEnd atomic.Int64

	// Round trips, in nanoseconds.
	sum, least, most atomic.Uint64
	buckets          [bucketCount]atomic.Uint64
}

// NewMeter maps a meter, which Free unmaps.
func NewMeter() (*Meter, error) {
	memory, err := unix.MmapPtr(-1, 0, nil, unsafe.Sizeof(Meter{}), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("map a meter: %w", err)
	}
	return (*Meter)(memory), nil
}

// Free unmaps the meter.
func (m *Meter) Free() error { return unix.MunmapPtr(unsafe.Pointer(m), unsafe.Sizeof(*m)) }

// Reset readies the meter for a bout. Clearing the buckets also touches their
// pages, which would otherwise fault during the measurement.
func (m *Meter) Reset(buckets bool) {
	size := unsafe.Offsetof(m.buckets)
	if buckets {
		size = unsafe.Sizeof(*m)
	}
	clear(unsafe.Slice((*byte)(unsafe.Pointer(m)), size))
	m.least.Store(1<<64 - 1)
}

func (m *Meter) ordered() Order { return Order(m.order.Load()) }

func (m *Meter) record(roundTrip uint64) {
	if roundTrip < m.least.Load() {
		m.least.Store(roundTrip)
	}
	if roundTrip > m.most.Load() {
		m.most.Store(roundTrip)
	}
	m.sum.Add(roundTrip)
	m.buckets[bucketOf(roundTrip)].Add(1)
	m.Completed.Add(1)
}

var clockBase, clockOffset = func() (time.Time, int64) {
	var now unix.Timespec
	base := time.Now()
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // cannot fail on Linux
	return base, now.Nano()
}()

// Now returns nanoseconds on the monotonic clock that the C loops read too. It
// may be ahead of theirs by a fixed moment, so a span takes both times from one form.
func Now() int64 { return clockOffset + int64(time.Since(clockBase)) }
