package engine

import (
	"net/netip"
	"time"

	"fabscope/verbs"
)

// A probeOrder takes the place of a prepare. After the connect come send,
// listen and end. Each end sends one message of each size, smallest first, on a
// throwaway queue pair, and the other counts how many arrive.
type probeOrder struct {
	Prepare *probeSetup `json:"prepare,omitempty"`
	Send    bool        `json:"send,omitempty"`
	// Listen is how long to wait for the rest.
	Listen time.Duration `json:"listen_ns,omitempty"`
}

type probeSetup struct {
	Rank int        `json:"rank"`
	Path verbs.Path `json:"path"`
	// Plain, if set, is this end's address, from which UDP is to be tried too.
	Plain netip.Addr `json:"plain,omitzero"`
}

// A hearing is what one end saw of a probe.
type hearing struct {
	// Arrived counts the far end's messages. They come in order or not at all.
	Arrived int           `json:"arrived"`
	Waited  time.Duration `json:"waited_ns"`
	// Plain is nil unless UDP was tried.
	Plain *plainHearing `json:"plain,omitempty"`
	// Unsent is set if this end's own device could not put its packets on the wire.
	Unsent bool `json:"unsent,omitempty"`
}

// A plainHearing says whether UDP datagrams arrived: a small one, and one as large as a full packet.
type plainHearing struct {
	Small bool `json:"small"`
	Large bool `json:"large"`
}

// probeSizes are a small message, and a full packet of each MTU up to the path's.
func probeSizes(mtu int) []int {
	return append([]int{probeSize}, doubling(smallestMTU, min(max(mtu, smallestMTU), largestMTU))...)
}
