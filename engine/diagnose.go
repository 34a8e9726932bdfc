package engine

import (
	"fmt"
	"slices"

	"fabscope/peers"
	"fabscope/verbs"
)

// A breakdown is the facts of a bout that ended in a fault.
type breakdown struct {
	faults [2]*fault
	size   int
	// proven is the largest message that got through before, or -1, and moved is
	// set if any did in this bout.
	proven int
	moved  bool
}

const blockedRemedy = "check that the ports share a fabric; on RoCE, allow UDP port 4791 and check the VLAN and `ip route get`"

// diagnose names the cause of a breakdown, given each node's ports as they were afterwards.
func (b breakdown) diagnose(r route, p Plan, nodes [2]string, after [2]*facts) *Finding {
	for rank, now := range after {
		if now == nil {
			continue
		}
		// A port that goes down gives any status here, and only silence at the far end.
		if i := slices.IndexFunc(now.Ports, func(port verbs.Port) bool { return port.Name() == r.ports[rank].Name() }); i >= 0 && !now.Ports[i].Active() {
			down := now.Ports[i]
			down.GIDs = r.ports[rank].GIDs
			return inactive(down, nodes[rank])
		}
	}
	rank := score(b.faults[1].telling() > b.faults[0].telling())
	return b.explain(b.faults[rank], r, p, nodes[rank], nodes[1-rank]).at(nodes[rank], r.ports[rank].Name())
}

// telling rates how near a fault is to the cause, since one end's fault brings on the other's.
func (f *fault) telling() int {
	switch {
	case f == nil:
		return 0
	case f.Status == verbs.Flushed:
		return 1
	case f.Stalled, f.Status == verbs.Disconnected, f.Status == verbs.RetriesExceeded:
		return 2
	case f.Status >= verbs.RemoteInvalidRequest && f.Status <= verbs.RemoteOperationError:
		return 3
	case f.Status == verbs.Garbled: // the end that saw the damage also gives the place
		return 4 + len(f.Detail)
	case f.Corrupt:
		return 1 << 20
	}
	return 4
}

func (b breakdown) explain(f *fault, r route, p Plan, node, far string) *Finding {
	silent, packet := f.Stalled || f.Status == verbs.RetriesExceeded, min(b.size, p.MTU)
	switch {
	case f.Corrupt || f.Status == verbs.Garbled:
		return failure("data-corrupt", "check firmware, memory and `dmesg` at both ends, and anything on the path that rewrites packets",
			"%s got wrong data at size %s: %s", node, FormatSize(b.size), f.Detail)
	case f.Status == verbs.Disconnected:
		return failure(string(peers.Lost), "check the log of "+far+", and any firewall between them", "the data connection from %s to %s broke: %s", node, far, f.Detail)
	case f.Status == verbs.ReceiverNotReady:
		return failure("receiver-not-ready", "check that "+far+" is not short of CPU", "%s could not send to %s: %s", node, far, f.Detail)
	case !silent:
		return failure("transfer-error", "see `dmesg` at both ends; if the link is sound, this is a fault in fabscope", "%s failed at size %s: %s", node, FormatSize(b.size), f.Detail)
	case r.overTCP():
		return failure("path-blocked", "check the path's MTU, and any firewall between them", "%s answers, but TCP data from %s stopped moving: %s", far, node, f.Detail)
	case b.proven < 0:
		return failure("path-blocked", blockedRemedy, "%s answers over IP, but not even a small RDMA message from %s reaches it (%s): %s", far, node, r.addresses(), f.Detail)
	case !b.moved && b.proven < packet && packet > 256:
		return failure("path-mtu", fmt.Sprintf("raise the MTU on the switches between them, or try --mtu %d", min(max(b.proven, 1024), p.MTU/2)),
			"messages of %d bytes get from %s to %s, but packets of %d do not: %s", b.proven, node, far, packet, f.Detail)
	}
	return failure("packet-loss", "check the cable, and the switches' error and drop counters", "the path from %s to %s worked, and then stopped delivering: %s", node, far, f.Detail)
}

// addresses names the two ends as the fabric knows them.
func (r route) addresses() string {
	switch fabricOf(r.ports[0]) {
	case verbs.InfiniBand:
		return fmt.Sprintf("LIDs %d and %d", r.ports[0].LID, r.ports[1].LID)
	case "iWARP":
		return fmt.Sprintf("%s and %s", r.ports[0].IP, r.ports[1].IP)
	}
	return fmt.Sprintf("GIDs %s and %s", r.gids[0].Address, r.gids[1].Address)
}
