package engine

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"fabscope/verbs"
)

// A rail is a port at each of two nodes, which should reach each other.
type rail [2]verbs.Port

// plan returns p confined to the rail.
func (r rail) plan(p Plan) Plan {
	// A bare device name would mean any of its ports.
	p.Device, p.PeerDevice = fmt.Sprintf("%s:%d", r[0].Device, r[0].Number), fmt.Sprintf("%s:%d", r[1].Device, r[1].Number)
	return p
}

// pairRails pairs the ports that the plan selects, or all if it selects none.
// It returns the rails that are active at both ends, in the near end's PCI
// order, and findings for the other ports. It does not apply to TCP.
func pairRails(p Plan, sides [2]side) ([]rail, []Finding) {
	selections := [2]string{p.Device, cmp.Or(p.PeerDevice, p.Device)}
	var ports [2][]verbs.Port
	var findings []Finding
	for i, s := range sides {
		selected, unusable := s.survey(selections[i])
		ports[i], findings = selected, append(findings, unusable...)
	}
	var rails []rail
	partners := matchPorts(ports[0], ports[1])
	for near, far := range partners {
		if far >= 0 && fit(ports[0][near]) && fit(ports[1][far]) {
			rails = append(rails, rail{ports[0][near], ports[1][far]})
		}
	}
	for end, s := range sides {
		for i, port := range ports[end] {
			if paired := end == 0 && partners[i] >= 0 || end == 1 && slices.Contains(partners, i); paired || !fit(port) || len(ports[1-end]) == 0 {
				continue
			}
			severity := Warn
			if selections[end] == "" {
				severity = Info
			}
			findings = append(findings, *noPartner(port, s.node, sides[1-end].node).as(severity))
		}
	}
	return rails, findings
}

func fit(port verbs.Port) bool { return unfit(port, "") == nil }

func noPartner(port verbs.Port, node, others string) *Finding {
	return failure("no-partner", "compare `fabscope devices` on each, and choose ports with --device and --peer-device",
		"%s was not tested: no %s port is left for it on %s", place(port.Name(), node), fabricOf(port), others).at(node, port.Name())
}

// matchPorts returns, for each near port, the index of its far partner or -1.
// Both lists are in PCI order. Dead ports take part, so that they keep their
// neighbours from moving to the wrong rail.
func matchPorts(near, far []verbs.Port) []int {
	together := make([][]bool, len(near))
	nearChoices, farChoices := make([]int, len(near)), make([]int, len(far))
	for i := range near {
		own := subnetsOf(near[i])
		for j := range far {
			shares := slices.ContainsFunc(subnetsOf(far[j]), func(subnet netip.Prefix) bool { return slices.Contains(own, subnet) })
			together[i] = append(together[i], shares)
			nearChoices[i], farChoices[j] = nearChoices[i]+score(shares), farChoices[j]+score(shares)
		}
	}
	// Twins sit in the same slot. Where a port is missing, only its address or name can tell.
	twins := func(i, j int) bool {
		switch {
		case len(near) == len(far):
			return i == j
		case near[i].PCI != "" && far[j].PCI != "":
			return near[i].PCI == far[j].PCI && near[i].Number == far[j].Number
		}
		return near[i].Name() == far[j].Name()
	}
	partners, taken := slices.Repeat([]int{-1}, len(near)), make([]bool, len(far))
	for _, fits := range []func(i, j int) bool{
		func(i, j int) bool { return together[i][j] && nearChoices[i] == farChoices[j] },
		func(i, j int) bool { return together[i][j] && twins(i, j) },
		func(i, j int) bool { return together[i][j] },
		twins,
		func(int, int) bool { return true },
	} {
		for i := range near {
			for j := range far {
				if partners[i] < 0 && !taken[j] && fabricOf(near[i]) == fabricOf(far[j]) && fits(i, j) {
					partners[i], taken[j] = j, true
				}
			}
		}
	}
	return partners
}

// subnetsOf leaves out RoCE's link-local subnet, which every port is in.
func subnetsOf(port verbs.Port) []netip.Prefix {
	var subnets []netip.Prefix
	for _, gid := range port.GIDs {
		subnet := netip.PrefixFrom(gid.Address, gid.PrefixLength)
		if gid.Type == verbs.GIDInfiniBand {
			subnet = netip.PrefixFrom(gid.Address, 64)
		} else if gid.Address.IsLinkLocalUnicast() {
			continue
		}
		if subnet.Bits() > 0 {
			subnets = append(subnets, subnet.Masked())
		}
	}
	return subnets
}
