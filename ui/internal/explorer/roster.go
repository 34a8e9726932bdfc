package explorer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/verbs"
)

const (
	rosterInterval = 500 * time.Millisecond
	retryInterval  = 2 * time.Second
	maxCalls       = 32
)

// A peer is one choice of far end. This node's address is "".
type peer struct {
	address, name string
	// reached is false for a named peer that has not answered, and trouble says why.
	reached bool
	trouble engine.Finding
	job     peers.Job
	details string
}

func (p peer) ports() []verbs.Port { return engine.PortsOf(peers.Node{Details: []byte(p.details)}) }

// A roster lists this node, the peers that were named, and the rest that the agent knows.
type roster struct {
	agent *peers.Agent
	self  peers.Node
	peers []peer

	named     []*namedPeer
	byAddress map[string]*namedPeer
	calls     int
	refreshed time.Time
}

// A namedPeer stays listed, and is called again, while it does not answer.
type namedPeer struct {
	address string
	// id is that of the agent at the address, for as long as it is known.
	id, name string
	trouble  engine.Finding
	calling  bool
	called   time.Time
}

type metMsg struct {
	named *namedPeer
	node  peers.Node
	err   error
}

func (r *roster) name(addresses ...string) {
	if r.byAddress == nil {
		r.byAddress = map[string]*namedPeer{}
	}
	for _, address := range addresses {
		if r.byAddress[address] == nil {
			r.byAddress[address] = &namedPeer{address: address}
			r.named = append(r.named, r.byAddress[address])
		}
	}
}

// callNamed shakes hands with the named peers that have waited longest.
func (r *roster) callNamed(ctx context.Context) tea.Cmd {
	var waiting []*namedPeer
	for _, named := range r.named {
		if named.id == "" && !named.calling && time.Since(named.called) > retryInterval {
			waiting = append(waiting, named)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *namedPeer) int { return a.called.Compare(b.called) })
	var calls []tea.Cmd
	for _, named := range waiting[:min(len(waiting), maxCalls-r.calls)] {
		named.calling = true
		r.calls++
		calls = append(calls, func() tea.Msg {
			node, err := r.agent.Meet(ctx, named.address)
			return metMsg{named, node, err}
		})
	}
	return tea.Batch(calls...)
}

func (r *roster) met(msg metMsg) {
	named := msg.named
	r.calls--
	named.calling, named.called, r.refreshed = false, time.Now(), time.Time{}
	if msg.err != nil {
		named.trouble = engine.FindingFor(msg.err)
		return
	}
	named.id, named.name, named.trouble = msg.node.ID, msg.node.Name, engine.Finding{}
}

func (r *roster) due() bool { return time.Since(r.refreshed) >= rosterInterval }

// refresh reports whether the list changed. The chosen address always stays in it.
func (r *roster) refresh(chosen string) bool {
	known := r.agent.Known()
	byID := map[string]peers.Node{r.self.ID: r.self}
	for _, node := range known {
		byID[node.ID] = node
	}
	list := []peer{r.describe("", r.self)}
	listed := map[string]bool{}
	for _, named := range r.named {
		node, ok := byID[named.id]
		if ok {
			list = append(list, r.describe(named.address, node))
		} else {
			named.id = ""
			name := cmp.Or(named.name, peers.Printable(engine.ShortAddress(named.address)))
			list = append(list, peer{address: named.address, name: name, trouble: named.trouble})
		}
		listed[named.id], listed[named.address] = true, true
	}
	for _, node := range known {
		if node.Address != "" && !listed[node.ID] && !listed[node.Address] {
			list = append(list, r.describe(node.Address, node))
		}
	}
	if !slices.ContainsFunc(list, func(p peer) bool { return p.address == chosen }) {
		r.name(chosen)
		r.byAddress[chosen].name = r.at(chosen).name
		return r.refresh(chosen)
	}
	changed := !slices.Equal(list, r.peers)
	r.peers, r.refreshed = list, time.Now()
	return changed
}

func (r *roster) describe(address string, node peers.Node) peer {
	p := peer{address: address, name: node.Name, reached: true, details: string(node.Details)}
	// A peer is seen only every few seconds, so our own job would outlast itself here.
	if node.Job != nil && node.ID != r.self.ID && node.Job.Holder != r.self.Name {
		p.job = peers.Job{Holder: node.Job.Holder, Title: node.Job.Title}
	}
	return p
}

// at takes an address with or without the default port.
func (r *roster) at(address string) peer {
	short := engine.ShortAddress(address)
	for _, p := range r.peers {
		if engine.ShortAddress(p.address) == short {
			return p
		}
	}
	return peer{address: address, name: peers.Printable(short)}
}

// find prefers a whole name to a part of a name or address.
func (r *roster) find(text string) (peer, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	i := slices.IndexFunc(r.peers, func(p peer) bool { return strings.ToLower(p.name) == text })
	if i < 0 {
		i = slices.IndexFunc(r.peers, func(p peer) bool { return strings.Contains(strings.ToLower(p.name+" "+p.address), text) })
	}
	if i < 0 {
		return peer{}, false
	}
	return r.peers[i], true
}
