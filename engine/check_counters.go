package engine

import (
	"fmt"
	"strings"
	"time"

	"fabscope/verbs"
)

// wornErrorRate is the share of bits that error correction may repair. Some is
// normal; twenty times this is all that the strongest Ethernet code can do.
const wornErrorRate = 1e-5

// inspectCounters judges what the counters of some ports did in a span of time.
func inspectCounters(ports []verbs.Port, ends []counted, span time.Duration, slow bool) inspection {
	layer := inspection{layer: stepCounters, findings: counterFindings(slow, ends...)}
	var risen, blind []string
	for i, end := range ends {
		for _, change := range end.changes.Moved() {
			risen = append(risen, describeRise(change)+" on "+end.node)
		}
		if why := end.blindSpots(); why != "" {
			blind = append(blind, why)
		}
		layer.findings = append(layer.findings, present(wornLink(ports[i], end, span))...)
	}
	if layer.detail, layer.unchecked = strings.Join(append(risen, blind...), ", "), blind != nil; layer.detail == "" {
		layer.detail = "no error, loss or flap"
	}
	return layer
}

// wornLink notices a link that is sound only thanks to much error correction.
func wornLink(port verbs.Port, end counted, span time.Duration) *Finding {
	corrected, _ := end.changes.Total(verbs.CorrectedBits)
	bits := port.RateGbps * 1e9 * span.Seconds()
	if bits <= 0 || float64(corrected) <= wornErrorRate*bits {
		return nil
	}
	return failure("link-errors", "clean, reseat or swap the cable and its transceivers",
		"error correction repaired %.1e of the bits that reached %s, and a sound link stays under %.0e",
		float64(corrected)/bits, place(end.device, end.node), wornErrorRate).at(end.node, end.device).as(Warn)
}

// inspectPriority says which Ethernet priority carried the traffic.
func inspectPriority(ends []counted) inspection {
	var used []string
	for _, end := range ends {
		if priority, known := end.changes.Priority(); known {
			used = append(used, fmt.Sprintf("%d on %s", priority, end.node))
		}
	}
	if used == nil {
		return notSeen(stepPriority, "the driver does not count bytes by priority")
	}
	return seen(stepPriority, strings.Join(used, ", "))
}
