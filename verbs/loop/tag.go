package loop

// A tag is the immediate data of a message: 2 bits of kind, 6 of the bout's
// number, and 24 of a message count. The bout keeps stragglers on a lossy wire
// out of the next measurement. The C loops use the same layout, and peers of
// other releases rely on it.
type tag uint32

type kind uint32

const (
	// data is message number count of its lane.
	data kind = iota
	// ask says that count messages have been sent, and wants an answer.
	ask
	// answer and grant say that the first count messages are dealt with, so their
	// receives are posted again. A grant comes unasked.
	answer
	grant

	countBits = 24
	countMask = 1<<countBits - 1
	boutMask  = 1<<6 - 1
)

func makeTag(k kind, bout int, count uint64) uint32 {
	return uint32(k)<<30 | uint32(bout&boutMask)<<countBits | uint32(count&countMask)
}

func (t tag) kind() kind { return kind(t >> 30) }

func (t tag) inBout(bout int) bool { return int(t>>countBits)&boutMask == bout&boutMask }

// near restores the whole count from one that is known to be close.
func (t tag) near(count uint64) int64 {
	const spare = 32 - countBits
	return int64(count) + int64(int32((uint32(t)-uint32(count))<<spare)>>spare)
}

// The ID of a receive is receiveID, its place in the mailbox, and its number.
// The ID of a request holds the bout, the lane, and how many operations its
// completion confirms: none, for a control message.
const receiveID = 1 << 63

func requestID(bout, lane, confirms int) uint64 {
	return uint64(bout&0x7fff)<<48 | uint64(lane)<<32 | uint64(confirms)
}

func isReceive(id uint64) bool { return id&receiveID != 0 }

func receiveNumber(id uint64) int { return int(uint32(id)) }

func splitRequestID(id uint64, bout int) (lane, confirms int, current bool) {
	return int(uint16(id >> 32)), int(uint32(id)), int(id>>48) == bout&0x7fff
}
