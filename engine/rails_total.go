package engine

import (
	"slices"
	"strings"
)

// A RailPoint is the part of a point that a run on several rails adds. The
// point's own figures are then the sum of the rails'.
type RailPoint struct {
	Rails []RailFlow `json:"per_rail,omitempty"`
}

// A RailFlow is one rail's part in a point.
type RailFlow struct {
	Rail       int    `json:"rail"`
	Device     string `json:"device"`
	PeerDevice string `json:"peer_device"`
	Flow
	Directions []Direction `json:"directions,omitempty"`
	// AloneGbps is what it carried by itself, where the rails ran together.
	AloneGbps float64 `json:"alone_gbps,omitempty"`
}

// total adds up the rails' points, in the rails' order.
func (d *railDirector) total(points map[*track]Point) (total Point) {
	for i, t := range d.tracks {
		p, measured := points[t]
		if !measured {
			continue
		}
		if total.Rails == nil {
			total = p
			total.Directions, total.CPU, total.PerThread = slices.Clone(p.Directions), slices.Clone(p.CPU), nil
		} else {
			total.add(p)
		}
		total.Rails = append(total.Rails, RailFlow{i, t.rail[0].Name(), t.rail[1].Name(), p.Flow, p.Directions, 0})
	}
	total.Partial = total.Partial || len(total.Rails) < len(d.tracks)
	return total
}

func (p *Point) add(rail Point) {
	p.Flow, p.Partial, p.VerifiedBytes, p.USPerWrite = p.beside(rail.Flow), p.Partial || rail.Partial, sumOf(p.VerifiedBytes, rail.VerifiedBytes), nil
	p.WarmupOperations += rail.WarmupOperations
	p.ProbeOperations += rail.ProbeOperations
	p.ControlMessages += rail.ControlMessages
	for i := range min(len(p.Directions), len(rail.Directions)) {
		p.Directions[i].Flow = p.Directions[i].beside(rail.Directions[i].Flow)
	}
	for i := range min(len(p.CPU), len(rail.CPU)) {
		p.CPU[i].Percent, p.CPU[i].HostPercent = p.CPU[i].Percent+rail.CPU[i].Percent, nil
	}
}

// railFindings holds each rail's best point to the user's mark, and to itself alone.
func railFindings(r Result) []Finding {
	// Together, a rail should keep so much of what it carried alone.
	keeps, severity := 0.85, Warn
	if r.Emulated {
		keeps, severity = 0.7, Info // there the rails share the host's CPUs
	}
	best, bestAlone := make([]float64, len(r.RailNames)), make([]float64, len(r.RailNames))
	for _, point := range r.Points {
		for _, rail := range point.Rails {
			best[rail.Rail], bestAlone[rail.Rail] = max(best[rail.Rail], rail.Gbps), max(bestAlone[rail.Rail], rail.AloneGbps)
		}
	}
	var findings []Finding
	var held []string
	var together, alone float64
	for i, name := range r.RailNames {
		device, _, _ := strings.Cut(name, "/")
		if best[i] > 0 && best[i] < r.Settings.MinGbps {
			findings = append(findings, *failure("below-line-rate", "run `fabscope check` on that rail",
				"the best bandwidth on %s is %s Gb/s, below the pass mark of %s", name, figure(best[i]), figure(r.Settings.MinGbps)).at("", device))
		}
		if best[i] < keeps*bestAlone[i] {
			held, together, alone = append(held, name), together+best[i], alone+bestAlone[i]
		}
	}
	if held != nil {
		findings = append(findings, *failure("shared-limit", "see whether they share a PCIe switch or slot (`lspci -tv`), an adapter, memory or CPUs, at either end",
			"with all rails loaded, %s carried %s Gb/s, against %s one at a time", strings.Join(held, ", "), figure(together), figure(alone)).as(severity))
	}
	return findings
}
