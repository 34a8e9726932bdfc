package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fabscope/verbs"
)

// Check reports why the plan cannot work, as far as that is known without
// asking the nodes.
func (p Plan) Check() error {
	b, err := Lookup(p.Benchmark)
	if err != nil {
		return misused("", "%v", err)
	}
	if err := checkRanges(p, b); err != nil {
		return err
	}
	full := p.WithDefaults()
	switch b.Kind {
	case KindGroup:
		return cmp.Or(checkTCP(full, b), validateGroup(full, b))
	case KindCheck:
		return cmp.Or(checkTCP(full, b), validateCheck(full))
	case KindMatrix:
		return cmp.Or(checkTCP(full, b), validateMatrix(full))
	}
	for _, check := range []func(Plan, Benchmark) error{checkSweep, checkPace, checkConnection, checkTCP, validateSoak, validateRails} {
		if err := check(full, b); err != nil {
			return err
		}
	}
	t := terms{Benchmark: b.Name, Plan: full, ReceiveLimit: maxQueueEntries}
	return cmp.Or(t.shape(t.roleOf(0)).checkMemory(), t.shape(t.roleOf(1)).checkMemory())
}

// checkRanges holds a plan that came from a program or a peer to the same
// ranges as a typed one.
func checkRanges(p Plan, b Benchmark) error {
	defaults := Plan{Benchmark: b.Name}.WithDefaults()
	for _, series := range [][]int{p.Sizes, p.Windows, p.Threads} {
		if series != nil && (len(series) == 0 || len(series) > maxPoints) {
			return misused("", "a sweep takes from 1 to %d values of a setting, not %d", maxPoints, len(series))
		}
	}
	for _, option := range options {
		value, scratch := option.Get(p), p
		if err := option.Set(&scratch, value); err != nil {
			return misused("", "%v", err)
		}
		if value != "" && !option.Applies(b) && value != option.Get(defaults) {
			var takers []string
			for _, other := range plannable {
				if option.Applies(other) {
					takers = append(takers, other.Name)
				}
			}
			return misused("leave it out, or use one of "+strings.Join(takers, ", "), "--%s does not apply to %s", option.Name, b.Name)
		}
	}
	return nil
}

func checkSweep(p Plan, b Benchmark) error {
	threads, widest := slices.Max(p.Threads), slices.Max(p.Windows)
	switch {
	case p.Seconds > 0 && p.counted():
		return misused("give one of them", "--duration and --iterations each say how long a point lasts")
	case p.AutoIterations && b.pattern != bursts:
		return misused("give a count, such as --iterations 1000", "--iterations auto is only for write-burst")
	case p.pointCount() > maxPoints:
		return misused("sweep fewer values", "%d sizes x %d windows x %d thread counts are %d points, and the limit is %d",
			len(p.Sizes), len(p.Windows), len(p.Threads), p.pointCount(), maxPoints)
	case threads*p.QPs > maxQPs:
		return unsupported(fmt.Sprintf("use --qps %d, or fewer threads", maxQPs/threads),
			"%d threads x %d queue pairs are %d, and the limit is %d", threads, p.QPs, threads*p.QPs, maxQPs)
	case slices.Min(p.Windows) < p.QPs:
		return unsupported(fmt.Sprintf("use --window %d or more", p.QPs), "a window of %d cannot be shared among %d queue pairs", slices.Min(p.Windows), p.QPs)
	case max(p.PostList, p.SignalEvery) > widest:
		return unsupported(fmt.Sprintf("use at most %d, or --window %d", widest, max(p.PostList, p.SignalEvery)),
			"--post-list and --signal-every cannot exceed the window of %d", widest)
	}
	return nil
}

func checkPace(p Plan, _ Benchmark) error {
	if p.RateGbps > 0 && slices.Contains(p.Sizes, 0) {
		return unsupported("give messages a second, such as --rate 5000/s", "a rate in bits cannot pace empty messages")
	}
	if gap := p.interval(slices.Max(p.Sizes)) / 1e9 * float64(slices.Max(p.Threads)*max(p.PostList, 1)); gap > maxPaceGap {
		return unsupported("raise --rate", "at that rate a thread would post once in %.0f s, and the limit is %d s", gap, maxPaceGap)
	}
	return nil
}

const largestMTU = 4096

func checkConnection(p Plan, b Benchmark) error {
	kind, datagram := strings.ToUpper(string(p.Connection)), cmp.Or(p.MTU, largestMTU)
	nearest := map[bool]string{false: "bw", true: "lat"}[b.Latency()]
	switch {
	case p.lossy() && b.op.Fetches():
		return unsupported(fmt.Sprintf("use --connection rc, or send-%s on %s", nearest, kind), "%s has no reads or atomics, which need acknowledgements", kind)
	case p.Connection == verbs.UD && b.op == verbs.Write:
		return unsupported(fmt.Sprintf("use --connection uc, or send-%s on UD", nearest), "UD has only sends, and no RDMA writes")
	case p.Connection == verbs.UD && slices.Max(p.Sizes) > datagram:
		return datagramTooLarge(slices.Max(p.Sizes), datagram)
	case p.lossy() && p.RDMACM:
		return unsupported("leave out --rdma-cm, or use --connection rc", "rdma_cm connects only RC here, and not %s", kind)
	case p.lossy() && p.AckTimeout != nil:
		return unsupported("leave out --ack-timeout, or use --connection rc", "%s has no acknowledgements to wait for", kind)
	case p.RDMACM && (p.SL != 0 || p.PKey != 0):
		return unsupported("use --tclass, or leave out --rdma-cm", "rdma_cm takes the service level and the partition from the IP interface")
	case p.SRQ && b.op == verbs.Write && !p.Imm && !p.Verify && !p.lossy():
		return unsupported("add --imm, or use send-"+nearest, "plain writes use no receives, so --srq would have no effect")
	}
	return nil
}

func datagramTooLarge(size, mtu int) error {
	return unsupported(fmt.Sprintf("use --size %s or less, or --connection uc", FormatSize(mtu)),
		"a UD message must fit in one packet, and %s is above the MTU of %d", FormatSize(size), mtu)
}

var verbsOnly = []string{"gid-index", "peer-gid-index", "mtu", "sl", "pkey", "ack-timeout", "rdma-cm"}

func checkTCP(p Plan, _ Benchmark) error {
	if !p.namesTCP() {
		return nil
	}
	if p.Device != "" && p.PeerDevice != "" && p.Device != p.PeerDevice {
		return unsupported("use --device tcp alone, or an RDMA port at both ends", "%s cannot talk to %s", p.Device, p.PeerDevice)
	}
	const remedy = "leave it out, or use an RDMA device"
	if p.lossy() {
		return unsupported(remedy, "TCP is always reliable, so it has no --connection %s", p.Connection)
	}
	if p.Relaxed == on {
		return unsupported(remedy, "--relaxed-ordering means nothing over TCP")
	}
	for _, option := range options {
		if slices.Contains(verbsOnly, option.Name) && option.Get(p) != "" {
			return unsupported(remedy, "--%s means nothing over TCP", option.Name)
		}
	}
	return nil
}

// checkPort holds the terms to what one end's port can do.
func checkPort(t terms, rank int, port verbs.Port, node string) error {
	p, s, limits := t.Plan, t.shape(t.roleOf(rank)), port.Limits
	where := port.Name() + " on " + node
	switch size := slices.Max(p.Sizes); {
	case size > limits.MessageSize:
		return unsupported(fmt.Sprintf("use --size %s or less", FormatSize(limits.MessageSize)),
			"%s carries messages of at most %s, not %s", where, FormatSize(limits.MessageSize), FormatSize(size))
	case p.Connection == verbs.UD && size > p.MTU:
		return datagramTooLarge(size, p.MTU)
	case t.op().IsAtomic() && !limits.Atomics:
		return unsupported("use read-bw or read-lat", "%s has no atomics", where)
	case port.IWARP && t.op().HasImm():
		return unsupported("use write-bw, read-bw, send-bw or send-lat without --imm; --verify works for reads and sends",
			"this run needs immediate data, which iWARP (%s) lacks", where)
	case p.Inline != nil && limits.Inline > 0 && *p.Inline > limits.Inline:
		return unsupported(fmt.Sprintf("use --inline %d or less", limits.Inline), "%s cannot send %d bytes inline", where, *p.Inline)
	case p.SRQ && limits.SRQDepth == 0:
		return unsupported("leave out --srq", "%s has no shared receive queues", where)
	case s.links*s.lanes > limits.QPs:
		return unsupported("use fewer threads or queue pairs", "%s has at most %d queue pairs, not %d", where, limits.QPs, s.links*s.lanes)
	case s.sendDepth > limits.QueueDepth:
		return unsupported(fmt.Sprintf("use --window %d or less", (limits.QueueDepth-s.sendDepth+s.laneWindow)*s.lanes),
			"a queue of %s holds %d requests, and this window needs %d", where, limits.QueueDepth, s.sendDepth)
	case s.cqDepth() > limits.CQDepth:
		return unsupported("use a smaller window or fewer queue pairs", "a completion queue of %s holds %d, and %d queue pairs x (%d requests + %d receives) need %d",
			where, limits.CQDepth, s.lanes, s.sendDepth, s.receiveDepth, s.cqDepth())
	}
	return s.checkMemory()
}
