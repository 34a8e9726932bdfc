package engine

import (
	"context"
	"net"
	"net/netip"
	"time"

	"fabscope/verbs"
)

const (
	longestListen = 5 * time.Second
	// transportHeaders is what RoCE adds to a payload inside its UDP datagram.
	transportHeaders = 16
	// unsentCounter rises on Soft-RoCE when the node's own firewall drops a packet.
	unsentCounter = "send_err"
)

// A prober is a rank's side of a probe. There is a queue pair for each
// direction, so that one that dies for want of an answer spares the other.
type prober struct {
	probeSetup
	cq     verbs.CQ
	buffer verbs.Span
	qps    []verbs.QP
	// socket is nil unless UDP is being tried.
	socket  *net.UDPConn
	farPort uint16
	unsent  uint64
}

func (r *rank) obeyProbe(ctx context.Context, o probeOrder) (reply, error) {
	switch connected := r.prober != nil && r.prepared == nil; {
	case o.Prepare != nil && r.device == nil:
		own, err := r.prepareProbe(*o.Prepare)
		return reply{Offer: own}, err
	case o.Send && connected:
		return reply{Ready: true}, r.prober.send()
	case o.Listen > 0 && connected:
		heard, err := r.prober.listen(ctx, min(o.Listen, longestListen))
		if err == nil && r.prober.Plain.IsValid() {
			heard.Unsent = r.counters()[unsentCounter] > r.prober.unsent
		}
		return reply{Heard: &heard}, err
	}
	return reply{}, errOutOfTurn
}

func (r *rank) prepareProbe(setup probeSetup) (*offer, error) {
	if !deviceSyntax.MatchString(setup.Path.Device) || setup.Rank != 0 && setup.Rank != 1 {
		return nil, errOutOfTurn
	}
	r.setup = preparation{Path: setup.Path}
	if err := r.open(setup.Path); err != nil {
		return nil, err
	}
	region, err := r.device.Register(verbs.RegionConfig{Size: 2 * largestMTU})
	if err != nil {
		return nil, err
	}
	p, own, depth := &prober{probeSetup: setup, buffer: region.Span()}, &offer{}, len(probeSizes(largestMTU))
	if p.cq, err = r.device.NewCQ(verbs.CQConfig{Depth: 4 * depth}); err != nil {
		return nil, err
	}
	for range bothRanks {
		qp, err := r.device.NewQP(verbs.QPConfig{Connection: verbs.RC, CQ: p.cq, SendDepth: depth, ReceiveDepth: depth})
		if err != nil {
			return nil, err
		}
		r.prepared, own.Lanes = append(r.prepared, qp), append(own.Lanes, laneOffer{Endpoint: qp.Endpoint()})
	}
	if r.prober = p; setup.Plain.IsValid() {
		p.unsent = r.counters()[unsentCounter]
		// A container may not have the address, and then UDP goes untried.
		if p.socket, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(setup.Plain, 0))); err == nil {
			own.PlainPort = p.socket.LocalAddr().(*net.UDPAddr).AddrPort().Port()
		}
	}
	return own, nil
}

func (r *rank) connectProbe(ctx context.Context, far offer) (err error) {
	p := r.prober
	if p.qps, err = r.connectPrepared(ctx, far); err != nil {
		return err
	}
	r.prepared, p.farPort = nil, far.PlainPort
	var receives []verbs.Receive
	for range probeSizes(p.Path.MTU) {
		receives = append(receives, verbs.Receive{Local: p.buffer.Cut(largestMTU, largestMTU)})
	}
	return p.qps[1-p.Rank].PostReceive(receives)
}

func (p *prober) triesPlain() bool { return p.socket != nil && p.farPort != 0 }

func (p *prober) send() error {
	sizes := probeSizes(p.Path.MTU)
	if p.triesPlain() {
		far, large := netip.AddrPortFrom(p.Path.PeerGID.WithZone(p.Plain.Zone()), p.farPort), sizes[len(sizes)-1]+transportHeaders
		for _, size := range []int{probeSize, large, probeSize, large} {
			_, _ = p.socket.WriteToUDPAddrPort(make([]byte, size), far) // what is not sent is not heard
		}
	}
	var requests []verbs.Request
	for _, size := range sizes {
		requests = append(requests, verbs.Request{Op: verbs.Send, Signal: true, Local: p.buffer.Cut(0, size)})
	}
	return p.qps[p.Rank].Post(requests)
}

// listen waits for the far end's messages. Its own need no watching: the far end counts them.
func (p *prober) listen(ctx context.Context, limit time.Duration) (heard hearing, err error) {
	began, due := time.Now(), len(probeSizes(p.Path.MTU))
	completions := make([]verbs.Completion, 2*due)
	for ctx.Err() == nil {
		heard.Waited = time.Since(began)
		count, err := p.cq.Poll(completions)
		if err != nil {
			return heard, err
		}
		for _, c := range completions[:count] {
			heard.Arrived += score(c.Status == verbs.Success && c.QPN == p.qps[1-p.Rank].Number())
		}
		if heard.Arrived >= due || count == 0 && heard.Waited > limit {
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	if p.triesPlain() {
		heard.Plain = p.hearPlain()
	}
	return heard, nil
}

// hearPlain reads the datagrams, which were sent first and have had as long to arrive.
func (p *prober) hearPlain() *plainHearing {
	var heard plainHearing
	datagram := make([]byte, 2*probeSize)
	_ = p.socket.SetReadDeadline(time.Now().Add(50 * time.Millisecond)) // the socket is open
	for !heard.Small || !heard.Large {
		size, from, err := p.socket.ReadFromUDPAddrPort(datagram)
		if err != nil {
			break
		}
		if from.Port() == p.farPort {
			heard.Small, heard.Large = heard.Small || size == probeSize, heard.Large || size > probeSize
		}
	}
	return &heard
}

func (p *prober) close() {
	if p != nil && p.socket != nil {
		_ = p.socket.Close() // nothing is in flight that matters
	}
}
