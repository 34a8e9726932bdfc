package engine

import (
	"slices"
	"time"

	"fabscope/verbs"
	"fabscope/verbs/ibverbs"
)

func (s survey) take() *facts {
	f := gatherFacts(s)
	if f.System = readHost(); s.Counters {
		f.PortCounters = map[string]verbs.Counters{}
		ports, _ := inventory.recent()
		for _, port := range ports {
			f.PortCounters[port.Name()] = ibverbs.Counters(port)
		}
	}
	return f
}

// count reads the counters of one of this node's ports, and its use of the CPU quota.
func count(name string) *facts {
	f := &facts{System: readHost()}
	ports, _ := inventory.recent()
	if i := slices.IndexFunc(ports, func(port verbs.Port) bool { return port.Name() == name }); i >= 0 {
		f.Counters = freshCounters(ports[i])
	}
	return f
}

func (r *rank) counters() verbs.Counters {
	if device := r.setup.Path.Device; device == "" || device == verbs.TCPDevice {
		return nil
	}
	return freshCounters(r.port())
}

func freshCounters(port verbs.Port) verbs.Counters {
	const cached = 11 * time.Millisecond // the kernel keeps counters for 10 ms
	time.Sleep(cached)
	return ibverbs.Counters(port)
}
