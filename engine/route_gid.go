package engine

import (
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	"fabscope/verbs"
)

// Reach rates how likely two GIDs are to reach each other; more is better.
// Different subnets prove nothing, since RoCE v2 is routed.
type reach struct{ routableType, routable, sameSubnet, sharedBits, ipv4 int }

func (r reach) merit() []int {
	return []int{r.routableType, r.routable, r.sameSubnet, r.sharedBits, r.ipv4}
}

func reachOf(near, far verbs.GID) reach {
	shared := commonPrefix(near.Address, far.Address)
	if near.Type == verbs.GIDInfiniBand {
		return reach{routableType: 1, routable: 1, sameSubnet: score(shared >= 64)}
	}
	r := reach{
		routableType: score(near.Type == verbs.GIDRoCEv2), ipv4: score(near.Address.Is4()),
		routable: score(!near.Address.IsLinkLocalUnicast() && !far.Address.IsLinkLocalUnicast()),
	}
	if r.sameSubnet = score(near.PrefixLength > 0 && shared >= near.PrefixLength); r.sameSubnet == 0 {
		r.sharedBits = shared
	}
	return r
}

func commonPrefix(a, b netip.Addr) int {
	x, y := a.AsSlice(), b.AsSlice()
	for i := range min(len(x), len(y)) {
		if x[i] != y[i] {
			return 8*i + bits.LeadingZeros8(x[i]^y[i])
		}
	}
	return a.BitLen()
}

// chooseGIDs picks the best pair of one type and family. Indices differ
// between hosts and move after a link flap, so this is done for every run.
func (r *route) chooseGIDs(p Plan, nodes [2]string) (reach, error) {
	if r.ports[0].IWARP {
		return reach{routableType: 1, routable: 1, sharedBits: commonPrefix(r.ports[0].IP, r.ports[1].IP)}, nil
	}
	var tables [2][]verbs.GID
	for i, wanted := range []*int{p.GIDIndex, p.PeerGIDIndex} {
		port := r.ports[i]
		tables[i] = slices.DeleteFunc(slices.Clone(port.GIDs), func(gid verbs.GID) bool { return wanted != nil && gid.Index != *wanted })
		switch where := place(port.Name(), nodes[i]); {
		case len(port.GIDs) == 0:
			return reach{}, failure("no-usable-gid", "give its interface an address (`ip address add A/N dev IF`)", "%s has no GID", where).at(nodes[i], port.Name())
		case len(tables[i]) == 0:
			return reach{}, refusal{failure("no-usable-gid", "choose from "+describeGIDs(port.GIDs), "%s has no GID %d", where, *wanted).at(nodes[i], port.Name())}
		}
	}
	var best *reach
	for _, near := range tables[0] {
		for _, far := range tables[1] {
			alike := near.Type == far.Type && near.Address.Is4() == far.Address.Is4() && near.Address.IsLinkLocalUnicast() == far.Address.IsLinkLocalUnicast()
			if candidate := reachOf(near, far); (alike || near.Type == verbs.GIDInfiniBand) && (best == nil || slices.Compare(candidate.merit(), best.merit()) > 0) {
				best, r.gids = &candidate, [2]verbs.GID{near, far}
			}
		}
	}
	if best == nil {
		return reach{}, failure("gid-mismatch", "give both interfaces addresses of one family, or choose other GIDs", "no two GIDs are of one type and family: %s has %s, and %s has %s",
			nodes[0], describeGIDs(tables[0]), nodes[1], describeGIDs(tables[1]))
	}
	return *best, nil
}

func describeGIDs(gids []verbs.GID) string {
	var items []string
	for _, gid := range gids[:min(len(gids), 6)] {
		items = append(items, fmt.Sprintf("%d (%s, %s)", gid.Index, gid.Address, gid.Type))
	}
	return strings.Join(items, ", ")
}
