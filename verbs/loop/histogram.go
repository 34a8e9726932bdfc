package loop

import (
	"math"
	"math/bits"
)

// Buckets are exact up to 2047 ns, and then 1024 to each doubling, which keeps
// three significant digits up to two minutes.
const (
	exactBits   = 11
	perDoubling = 1 << (exactBits - 1)
	bucketCount = 28 * perDoubling
)

func bucketOf(ns uint64) int {
	shift := max(bits.Len64(ns)-exactBits, 0)
	return min(shift*perDoubling+int(ns>>shift), bucketCount-1)
}

func middleOf(bucket int) uint64 {
	shift := max(bucket/perDoubling-1, 0)
	return uint64(bucket-shift*perDoubling)<<shift + 1<<shift/2
}

// A Histogram is a copy of the round trips of some meters, in nanoseconds.
type Histogram struct {
	Count, Sum, Min, Max uint64
	buckets              [bucketCount]uint64
}

// Gather fills the histogram from the meters, which may be running.
func (h *Histogram) Gather(meters []*Meter) {
	*h = Histogram{Min: math.MaxUint64}
	for _, m := range meters {
		least, most := m.least.Load(), m.most.Load()
		if least > most {
			continue
		}
		h.Min, h.Max, h.Sum = min(h.Min, least), max(h.Max, most), h.Sum+m.sum.Load()
		for i := bucketOf(least); i <= bucketOf(most); i++ {
			count := m.buckets[i].Load()
			h.buckets[i] += count
			h.Count += count
		}
	}
}

// QuantileSince returns the least round trip that the fraction q of those added
// since an earlier copy do not exceed.
func (h *Histogram) QuantileSince(earlier *Histogram, q float64) uint64 {
	// The allowance keeps 0.999 × 1000 from rounding up to 1000.
	wanted := max(uint64(math.Ceil(q*float64(h.Count-earlier.Count)-1e-6)), 1)
	var seen uint64
	for i := bucketOf(h.Min); i <= bucketOf(h.Max); i++ {
		if seen += h.buckets[i] - earlier.buckets[i]; seen >= wanted {
			return min(max(middleOf(i), h.Min), h.Max)
		}
	}
	return h.Max
}
