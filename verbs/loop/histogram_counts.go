package loop

import "iter"

// Counts yields each round trip that has occurred, rising, and how often.
func (h *Histogram) Counts() iter.Seq2[uint64, uint64] {
	return func(yield func(roundTrip, count uint64) bool) {
		for i := bucketOf(h.Min); i <= bucketOf(h.Max); i++ {
			if h.buckets[i] > 0 && !yield(min(max(middleOf(i), h.Min), h.Max), h.buckets[i]) {
				return
			}
		}
	}
}
