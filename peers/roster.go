package peers

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

const maxKnown = maxHosts

// roster is the peers that an agent remembers.
type roster struct {
	mu      sync.Mutex
	entries map[string]rosterEntry // by ID
}

type rosterEntry struct {
	node    Node
	dialled string // the address as it was given to us, perhaps a host name
}

func (e rosterEntry) isAt(address string) bool {
	return address != "" && (e.node.Address == address || e.dialled == address)
}

// Known lists the peers that this agent met or that met it, by name, without using the network.
func (a *Agent) Known() []Node {
	nodes := a.roster.nodes()
	slices.SortFunc(nodes, byName)
	return nodes
}

func byName(a, b Node) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Address, b.Address))
}

// remember records a peer that we dialled or, if dialled is empty, that called us.
func (a *Agent) remember(node Node, dialled string) {
	if a.roster.add(rosterEntry{node, dialled}) {
		a.journal.note("met " + node.Name + " at " + node.Address)
	}
}

func (r *roster) add(entry rosterEntry) (isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[string]rosterEntry{}
	}
	old, known := r.entries[entry.node.ID]
	if known && entry.dialled == "" {
		// An address that may have worked beats one inferred from a call.
		entry.node.Address, entry.dialled = old.node.Address, old.dialled
	} else if known && entry.dialled == old.node.Address {
		entry.dialled = cmp.Or(old.dialled, entry.dialled)
	}
	maps.DeleteFunc(r.entries, func(id string, e rosterEntry) bool {
		return id == entry.node.ID || e.isAt(entry.node.Address)
	})
	if len(r.entries) == maxKnown {
		stalest := slices.MinFunc(slices.Collect(maps.Values(r.entries)), func(a, b rosterEntry) int {
			return a.node.Seen.Compare(b.node.Seen)
		})
		delete(r.entries, stalest.node.ID)
	}
	r.entries[entry.node.ID] = entry
	return !known
}

// forget drops the peer at address, and returns its name if there was one.
func (r *roster) forget(address string) (name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, entry := range r.entries {
		if entry.isAt(address) {
			name = entry.node.Name
			delete(r.entries, id)
		}
	}
	return name
}

// nodes come in the map's random order, so a truncated list differs each time.
func (r *roster) nodes() []Node {
	r.mu.Lock()
	defer r.mu.Unlock()
	nodes := make([]Node, 0, len(r.entries))
	for _, entry := range r.entries {
		nodes = append(nodes, entry.node)
	}
	return nodes
}

func (r *roster) leads() []lead {
	var leads []lead
	for _, node := range r.nodes() {
		leads = append(leads, lead{ID: node.ID, Address: node.Address})
	}
	return leads
}
