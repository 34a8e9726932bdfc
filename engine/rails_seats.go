package engine

import "slices"

// A booking is a plan that two ranks will run while other pairs run theirs.
type booking struct {
	plan  *Plan
	names [2]string
	facts [2]*facts
	// ports are unset where the route is still open.
	ports rail
}

// seatApart gives the plans CPUs of their own. Left to themselves, those that
// share a host would all pin its best one.
func seatApart(bookings []booking) error {
	var claims []claim
	for _, b := range bookings {
		for end, f := range b.facts {
			claims = append(claims, claim{b.names[end], f, slices.Max(b.plan.WithDefaults().Threads), b.plan.cpusOf(end), cpuList(b.ports[end].LocalCPUs)})
		}
	}
	seatings, err := seatWorkers(claims)
	if err != nil {
		return err
	}
	for i, b := range bookings {
		near, far := seatings[2*i], seatings[2*i+1]
		b.plan.CPUs, b.plan.PeerCPUs, b.plan.Events = near.cpus, far.cpus, b.plan.Events || near.crowded || far.crowded
	}
	return nil
}
