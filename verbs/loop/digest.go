package loop

import (
	"fmt"
	"math"
)

// What follows lets loops outside this package use its meters and patterns.

// Ordered returns what the meter's worker has been told to do.
func (m *Meter) Ordered() Order { return m.ordered() }

// Record counts one completed operation, which took so many nanoseconds.
func (m *Meter) Record(nanoseconds uint64) { m.record(nanoseconds) }

// Check describes the first byte that is not the pattern's.
func (p Pattern) Check(got []byte) error {
	if at := p.firstDifference(got); at >= 0 {
		return fmt.Errorf("the byte at offset %d is %#02x, not %#02x", at, got[at], p.byteAt(at))
	}
	return nil
}

// A Digest is a histogram in the form that travels between nodes.
type Digest struct {
	Sum uint64 `json:"sum"`
	Min uint64 `json:"min"`
	Max uint64 `json:"max"`
	// Buckets has the number and the count of each that is not empty.
	Buckets [][2]uint64 `json:"buckets,omitempty"`
}

// Digest loses nothing.
func (h *Histogram) Digest() Digest {
	d := Digest{Sum: h.Sum, Min: h.Min, Max: h.Max}
	for i, count := range h.buckets[:] {
		if count > 0 {
			d.Buckets = append(d.Buckets, [2]uint64{uint64(i), count})
		}
	}
	return d
}

// Add merges in a digest, which may come from a peer and make no sense.
func (h *Histogram) Add(d Digest) {
	if len(d.Buckets) == 0 || d.Min > d.Max {
		return
	}
	if h.Count == 0 {
		h.Min = math.MaxUint64
	}
	h.Sum, h.Min, h.Max = h.Sum+d.Sum, min(h.Min, d.Min), max(h.Max, d.Max)
	for _, bucket := range d.Buckets {
		h.buckets[min(bucket[0], bucketCount-1)] += bucket[1]
		h.Count += bucket[1]
	}
}
