package loop

import (
	"math"

	"fabscope/verbs"
)

// Traffic is what both loops need to know of a bout.
type Traffic struct {
	// Bout numbers the bouts of a job, the same at both ends.
	Bout int
	Op   verbs.Op
	Size int
	// Count is the number of operations, or 0 to go on until [Finish].
	Count uint64
	Pace  Pace
	// Verify fills what leaves from the pattern Own, and checks what arrives
	// against Far. For reads, the far end's Out must have been filled from Far,
	// with MinBuffer bytes to spare.
	Verify   bool
	Own, Far Pattern
}

// A Pace is a schedule fixed from the start, so a late sender catches up.
// Operation n is due after First + n × Interval nanoseconds. The zero Pace is
// as fast as possible.
type Pace struct{ First, Interval float64 }

func (p Pace) due(n uint64) int64 { return int64(p.First + float64(n)*p.Interval) }

// unlimited is the quota of a bout that ends by order.
const unlimited = math.MaxUint64

func (t *Traffic) plain() bool { return !t.Verify && t.Pace.Interval == 0 }

// readShift is how many words into the source verified read n starts, which
// makes its bytes depend on the message. The prime fits in MinBuffer.
func readShift(n uint64) int { return int(n % 509) }

// message builds message n of a lane, filling or clearing its slot when verifying.
func (t *Traffic) message(l *Link, lane int, n uint64, offset int) verbs.Request {
	verify := t.Verify && !t.Op.IsAtomic()
	if verify {
		offset = l.slot(lane, n)
	}
	r := l.request(t.Op, lane, n, offset, t.Size)
	r.Imm = makeTag(data, t.Bout, n)
	switch {
	case !verify:
	case t.Op == verbs.Read:
		r.Remote = l.Lanes[lane].Far.At(8 * readShift(n))
		clear(r.Local.Bytes)
	default:
		t.patternOf(t.Own, lane, n).Fill(r.Local.Bytes)
	}
	return r
}

func (t *Traffic) patternOf(base Pattern, lane int, n uint64) Pattern {
	return base.With(uint64(t.Bout)).With(uint64(lane)).With(n)
}

// checkRead verifies read n of a lane, which has completed.
func (t *Traffic) checkRead(l *Link, lane int, n uint64) error {
	return l.check(t.Far.from(readShift(n)), l.In.Bytes[l.slot(lane, n):][:t.Size], t.Size, lane, n)
}
