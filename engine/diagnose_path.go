package engine

import (
	"fmt"
	"slices"
	"time"

	"fabscope/verbs"
)

const pathBlocked = "path-blocked"

// A sounding is the facts that probing a route gave.
type sounding struct {
	sizes []int
	// heard is what reached the near end, then the peer.
	heard [2]hearing
	took  time.Duration
	// erratic is set if another probe got a different way.
	erratic bool
	// detour is another pair of GIDs that works.
	detour *[2]verbs.GID
}

func (s sounding) fewest() int { return min(s.heard[0].Arrived, s.heard[1].Arrived) }

func (s sounding) clear() bool { return s.fewest() == len(s.sizes) }

func (s sounding) blocked() bool { return s.fewest() == 0 }

// largest is the largest message that got through both ways.
func (s sounding) largest() int { return s.sizes[max(s.fewest()-1, 0)] }

func (s sounding) waited() time.Duration { return max(s.heard[0].Waited, s.heard[1].Waited) }

// differsFrom allows for an earlier probe that had too little time for anything.
func (s sounding) differsFrom(later sounding) bool {
	return !s.blocked() && s.fewest() != later.fewest()
}

// diagnose names the cause of a sounding that is not clear, at the end that
// the packets do not reach, or that they do not leave.
func (s sounding) diagnose(r route, nodes [2]string) *Finding {
	to := score(s.heard[1].Arrived <= s.heard[0].Arrived)
	from, blamed := 1-to, to
	way := fmt.Sprintf("from %s to %s", nodes[from], nodes[to])
	var evidence string
	switch {
	case s.heard[from].Unsent && !s.heard[to].Unsent:
		blamed, evidence = from, "; "+nodes[from]+" drops them before they leave"
	case s.heard[from].Arrived > s.heard[to].Arrived:
		evidence = "; the other way they pass"
	default:
		way = fmt.Sprintf("between %s and %s, either way", nodes[0], nodes[1])
		if s.heard[to].Unsent && !s.heard[from].Unsent {
			evidence = "; " + nodes[to] + " drops its own before they leave"
		}
	}
	var f *Finding
	switch plain := s.heard[to].Plain; {
	case s.erratic:
		f = failure("packet-loss", stalledRemedy, "so many packets are lost %s that even a few messages fail, at no fixed size", way)
	case s.blocked() && s.detour == nil && unroutable(r, nodes) != nil:
		return unroutable(r, nodes)
	case s.blocked():
		f = offerDetour(blockedPath(r, way, evidence, plain), r, s.detour)
	default:
		f = s.narrowPath(r.gids[to], way, evidence, plain)
	}
	return f.at(nodes[blamed], r.ports[blamed].Name())
}

// unresolved explains a failure to find the far end's address, which comes before any packet.
func unresolved(f *Finding, r route, nodes [2]string, detour *[2]verbs.GID) *Finding {
	if cause := unroutable(r, nodes); cause != nil && detour == nil {
		return cause
	}
	f.Message += " (" + r.addresses() + ")"
	return offerDetour(f, r, detour)
}

// unroutable explains a route that is left with link-local GIDs, though an end
// has a better one. It is nil for any other route.
func unroutable(r route, nodes [2]string) *Finding {
	if r.ports[0].Fabric() != "RoCE" || !r.gids[0].Address.IsLinkLocalUnicast() {
		return nil
	}
	var own [2][]verbs.GID
	for rank, port := range r.ports {
		own[rank] = slices.DeleteFunc(slices.Clone(port.GIDs), func(gid verbs.GID) bool { return gid.Address.IsLinkLocalUnicast() })
	}
	alike := func(near verbs.GID) bool {
		return slices.ContainsFunc(own[1], func(far verbs.GID) bool { return far.Type == near.Type && far.Address.Is4() == near.Address.Is4() })
	}
	switch bare := score(len(own[1]) == 0); {
	case len(own[0])+len(own[1]) == 0, slices.ContainsFunc(own[0], alike):
		return nil
	case len(own[bare]) == 0:
		port := r.ports[bare]
		return failure("no-usable-gid", fmt.Sprintf("give its interface an address (`ip address add A/N dev %s`)", interfaceOf(port)),
			"%s has only a link-local GID, while %s has %s", place(port.Name(), nodes[bare]), nodes[1-bare], own[1-bare][0].Address).at(nodes[bare], port.Name())
	}
	// IPv4 is the rule, so the end without it is the odd one.
	odd := score(own[0][0].Address.Is4())
	return failure("gid-mismatch", "give both interfaces addresses of one family", "only link-local GIDs are of one type and family: %s has %s, and %s has %s",
		nodes[0], describeGIDs(own[0]), nodes[1], describeGIDs(own[1])).at(nodes[odd], r.ports[odd].Name())
}

func blockedPath(r route, way, evidence string, plain *plainHearing) *Finding {
	f := failure(pathBlocked, blockedRemedy, "not even a small RDMA packet gets %s (%s)%s", way, r.addresses(), evidence)
	switch {
	case r.ports[0].Fabric() == verbs.InfiniBand:
		f.Remedy = "check that the ports share a subnet, a partition and the service level (`ibtracert`, `smpquery pkeys`)"
	case plain == nil:
	case plain.Small:
		f.Message += "; plain IP between the same addresses passes"
		f.Remedy = "allow UDP port 4791 in the nodes' firewalls and the switches' access lists, and check that this traffic class is forwarded"
	default:
		f.Message += "; plain IP between the same addresses fails too"
		f.Remedy = "check the VLAN, `ip route get " + r.gids[1].Address.String() + "`, and any firewall, which must allow UDP port 4791"
	}
	return f
}

// offerDetour names GIDs that work, if any do. Where the ones that failed cannot
// cross a router, they were the wrong choice.
func offerDetour(f *Finding, r route, detour *[2]verbs.GID) *Finding {
	if detour == nil {
		return f
	}
	f.Message += fmt.Sprintf("; GIDs %s and %s work", detour[0].Address, detour[1].Address)
	use := fmt.Sprintf("use --gid-index %d --peer-gid-index %d", detour[0].Index, detour[1].Index)
	if used := r.gids[0]; used.Type == verbs.GIDRoCEv1 || used.Address.IsLinkLocalUnicast() {
		f.ID, f.Remedy = "gid-mismatch", use+", since link-local and RoCE v1 GIDs cannot cross a router"
	} else {
		f.Remedy += "; or " + use
	}
	return f
}

func (s sounding) narrowPath(to verbs.GID, way, evidence string, plain *plainHearing) *Finding {
	full := s.sizes[len(s.sizes)-1]
	f := failure("path-mtu", "raise the MTU on the switches between them",
		"packets of %d bytes get %s, but packets of %d do not, and the ports use %d%s", s.largest(), way, s.sizes[s.fewest()], full, evidence)
	switch {
	case plain == nil || !plain.Small:
	case plain.Large:
		f.Message += "; plain IP of full size passes"
		f.Remedy = "look for a firewall rule, or a switch queue's MTU, that holds only for RDMA"
	default:
		f.Message += "; plain IP of full size is lost too"
		f.Remedy += fmt.Sprintf(" until `ping -M do -s %d %s` passes", full+2*transportHeaders, to.Address)
	}
	if s.largest() >= smallestMTU {
		f.Remedy += fmt.Sprintf(", or try --mtu %d", s.largest())
	}
	return f
}
