package engine

import (
	"fmt"
	"slices"

	"fabscope/engine/internal/portlist"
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
	selections := p.selections()
	var ports [2][]verbs.Port
	var findings []Finding
	for i, s := range sides {
		selected, unusable := s.survey(selections[i])
		ports[i], findings = selected, append(findings, unusable...)
	}
	var rails []rail
	partners := portlist.Match(ports[0], ports[1])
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

func noPartner(port verbs.Port, node, others string) *Finding {
	return failure("no-partner", "compare `fabscope devices` on each, and choose ports with --device and --peer-device",
		"%s was not tested: no %s port is left for it on %s", place(port.Name(), node), port.Fabric(), others).at(node, port.Name())
}
