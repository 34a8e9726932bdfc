package engine

import (
	"cmp"
	"fmt"
	"time"

	"fabscope/verbs"
)

// The acknowledgement timeout is perftest's on hardware. A software device
// gets longer, or a slow link would retransmit for nothing, and one retry
// fewer, since it takes 7 as endless.
const (
	hardwareAckTimeout, hardwareRetries = 14, 7
	softwareAckTimeout, softwareRetries = 18, 6
)

// ackWait is how long a retransmission takes to begin, as far as that is worth waiting for.
func ackWait(timeout int) time.Duration {
	const longest = 24 // 69 s
	return 4096 * time.Nanosecond << min(max(timeout, 0), longest)
}

// mtu is the largest that both ports can use.
func (r route) mtu() int {
	mtu := min(r.ports[0].MTU, r.ports[1].MTU)
	if r.ports[0].Driver == "mlx4_core" || r.ports[1].Driver == "mlx4_core" {
		return min(mtu, 2048) // ConnectX-3 has a fault above that
	}
	return mtu
}

func (r route) software() bool {
	return r.ports[0].Emulation == verbs.Software || r.ports[1].Emulation == verbs.Software
}

// settle fills in the plan's path settings from the route.
func (r route) settle(p Plan) (Plan, error) {
	chosenGID := p.GIDIndex != nil || p.PeerGIDIndex != nil
	if p.Device, p.PeerDevice = r.ports[0].Name(), r.ports[1].Name(); r.overTCP() {
		return p, nil
	}
	if active := min(r.ports[0].MTU, r.ports[1].MTU); p.MTU > active {
		return p, unsupported(fmt.Sprintf("use --mtu %d, or raise the MTU of both interfaces", active), "the ports' active MTU is %d, which is below %d", active, p.MTU)
	}
	p.MTU, p.RDMACM = cmp.Or(p.MTU, r.mtu()), p.RDMACM || r.ports[0].IWARP
	if keys := r.ports[0].PKeys; len(keys) > 0 && !p.RDMACM {
		p.PKey = int(keys[r.pkeys[0]])
	}
	if p.AckTimeout == nil && !p.lossy() {
		if p.AckTimeout = new(hardwareAckTimeout); r.software() {
			p.AckTimeout = new(softwareAckTimeout)
		}
	}
	// InfiniBand needs a global header only to leave the subnet or to carry a class.
	global := chosenGID || p.TClass != 0 || r.ports[0].NeedsGRH || r.ports[1].NeedsGRH || commonPrefix(r.gids[0].Address, r.gids[1].Address) < 64
	if !r.ports[0].IWARP && (global || r.ports[0].LinkLayer == verbs.Ethernet) {
		p.GIDIndex, p.PeerGIDIndex = new(r.gids[0].Index), new(r.gids[1].Index)
	}
	return p, nil
}

// path is one end's view of the route, under a settled plan.
func (r route) path(p Plan, rank int, node string) (verbs.Path, error) {
	own, far := r.ports[rank], r.ports[1-rank]
	path := verbs.Path{
		Device: own.Device, Port: own.Number, RDMACM: p.RDMACM, LocalIP: own.IP,
		Global: p.GIDIndex != nil, GIDIndex: r.gids[rank].Index, PeerGID: r.gids[1-rank].Address, PeerLID: far.LID,
		MTU: p.MTU, PKeyIndex: r.pkeys[rank], ServiceLevel: p.SL, TrafficClass: p.TClass, Retries: hardwareRetries,
		ReadsOut: min(own.Limits.ReadsOut, far.Limits.ReadsIn), ReadsIn: own.Limits.ReadsIn,
		// On iWARP, the end that called must be the first to send.
		Dials: rank == p.initiator(),
	}
	if p.AckTimeout != nil {
		path.AckTimeout = *p.AckTimeout
	}
	if r.software() {
		path.Retries = softwareRetries
	}
	if !p.RDMACM {
		return path, nil
	}
	path.ReadsIn = min(path.ReadsIn, far.Limits.ReadsOut)
	if own.Fabric() == "RoCE" {
		path.LocalIP = r.gids[rank].Address
	}
	if !path.LocalIP.IsGlobalUnicast() && !path.LocalIP.Is4() {
		return path, unsupported("give its interface one (IPoIB, on InfiniBand), or leave out --rdma-cm",
			"rdma_cm needs an IP address, and %s has none that can be routed", place(own.Name(), node))
	}
	return path, nil
}

// notes are what is worth knowing about the route before it is used.
func (r route) notes(nodes [2]string) []Finding {
	near, far := r.ports[0], r.ports[1]
	const remedy = "raise it at both ends and on the switches (`ip link set IF mtu 4200`)"
	switch {
	case near.MTU != far.MTU:
		lower := score(far.MTU < near.MTU)
		return []Finding{*failure("mtu-mismatch", remedy, "%s has an MTU of %d and %s of %d, so the run uses the lower",
			place(near.Name(), nodes[0]), near.MTU, place(far.Name(), nodes[1]), far.MTU).as(Warn).at(nodes[lower], r.ports[lower].Name())}
	case near.Fabric() == "RoCE" && near.MTU < min(near.MaxMTU, far.MaxMTU):
		return []Finding{*failure("mtu-small", remedy, "the ports use an MTU of %d, but could use %d", near.MTU, min(near.MaxMTU, far.MaxMTU)).as(Info)}
	}
	return nil
}
