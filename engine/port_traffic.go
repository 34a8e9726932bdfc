package engine

import (
	"time"

	"fabscope/verbs"
	"fabscope/verbs/sysfs"
)

// PortTraffic is what a port carried for every program, between two samples.
type PortTraffic struct {
	Seconds float64 `json:"seconds"`
	// Known is unset where the port's bytes are not counted, or are hidden. The
	// rates include headers, and on a software device all of its interface's traffic.
	Known        bool    `json:"known"`
	SentGbps     float64 `json:"sent_gbps"`
	ReceivedGbps float64 `json:"received_gbps"`
	// Changes holds every counter that has a class.
	Changes verbs.Changes `json:"-"`
}

// A PortSampler follows the counters of one of this node's ports. It sends
// nothing and holds nothing open. It is for one goroutine at a time.
type PortSampler struct {
	reader sysfs.CounterReader
	last   verbs.Counters
	taken  time.Time
}

// SamplePort takes the first reading of a port.
func SamplePort(port verbs.Port) *PortSampler {
	reader := sysfs.System.CounterReader(port)
	return &PortSampler{reader, reader.Read(), time.Now()}
}

// Next returns the traffic since the reading before.
func (s *PortSampler) Next() PortTraffic {
	before, then := s.last, s.taken
	s.last, s.taken = s.reader.Read(), time.Now()
	return trafficOf(s.last.Since(before), s.taken.Sub(then))
}

func trafficOf(changes verbs.Changes, elapsed time.Duration) PortTraffic {
	traffic := PortTraffic{Seconds: elapsed.Seconds(), Changes: changes}
	sent, sentKnown := changes.Total(verbs.SentBytes)
	received, receivedKnown := changes.Total(verbs.ReceivedBytes)
	if traffic.Known = sentKnown && receivedKnown && elapsed > 0; traffic.Known {
		traffic.SentGbps, traffic.ReceivedGbps = 8*float64(sent)/float64(elapsed), 8*float64(received)/float64(elapsed)
	}
	return traffic
}
