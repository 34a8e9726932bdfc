package engine

import (
	"context"
	"fmt"
	"net/netip"

	"fabscope/peers"
)

// A member is a hired rank, as its director sees it.
type member struct {
	line *peers.Line
	name string
	// local is set for this node's own rank.
	local bool
	// gone is why the rank can no longer answer.
	gone error
	// failed is set if gone is the rank's own word, after which it can still be released.
	failed bool
}

// addressOf completes the name of one peer, and leaves "" for this node.
func addressOf(peer string) (string, error) {
	if peer == "" {
		return "", nil
	}
	addresses, err := peers.Expand([]string{peer})
	if err != nil || len(addresses) != 1 {
		return "", misused("name one node", "%q is not the address of a peer", peer)
	}
	return addresses[0], nil
}

// hire calls the agent at an address, or this one for "".
func (n *Node) hire(ctx context.Context, address string, job peers.Job) (*member, error) {
	line, err := n.agent.Hire(ctx, address, job)
	if err != nil {
		return nil, err
	}
	return &member{line: line, name: line.Peer().Name, local: address == ""}, nil
}

func (m *member) report() NodeReport { return NodeReport{Name: m.name, Address: m.line.Peer().Address} }

// hangUp closes all the lines at once, since each that has fallen silent takes a second.
func hangUp(members []*member) {
	inParallel(members, len(members), func(m *member) { _ = m.line.Close() }) // the rank frees itself either way
}

// A roll gives nodes of one name different ones, since results know them by name.
type roll map[string]bool

func (r roll) enter(name string) string {
	unique := name
	for twin := 2; r[unique]; twin++ {
		unique = fmt.Sprintf("%s#%d", name, twin)
	}
	r[unique] = true
	return unique
}

// nearness orders members by who should make a TCP data connection. This node may
// listen only on loopback, and a loopback address means another thing on another host.
func (m *member) nearness() int {
	address, err := netip.ParseAddrPort(m.line.Peer().Address)
	return 2*score(m.local) + score(err != nil || address.Addr().IsLoopback())
}
