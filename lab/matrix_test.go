package lab

import (
	"slices"
	"testing"

	"fabscope/engine"
	"fabscope/lab/need"
)

// matrix runs `fabscope matrix` on node1, which must name just these suspects, and fail if there are any.
func (c cluster) matrix(wrapper, args string, suspects ...engine.Suspect) measurement {
	c.Helper()
	m := c.finish(c.background(c.near, wrapper+" fabscope matrix --json --size 16K --duration 200ms "+args), min(len(suspects), 1))
	if !slices.Equal(m.Suspects, suspects) {
		c.Fatalf("%s: suspects %+v, want %+v\n%+v\n%+v", m.Command, m.Suspects, suspects, m.Findings, m.Links)
	}
	return m
}

func (m measurement) linksThatWork() (count int) {
	for _, link := range m.Links {
		if link.Gbps > 0 && link.LatencyUS > 0 {
			count++
		}
	}
	return count
}

const untilActive = "until grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state; do sleep 0.1; done"

// The recipe in docs/matrix.md. The lab's two rails cannot reach each other.
func TestWhichAdapterOfWhichNodeIsBad(t *testing.T) {
	c := newCluster(t, 3)
	const recipe = "-d 'rxe[0-1]' 'node[2-3]'"
	t.Run("none", func(t *testing.T) {
		need.Long(t)
		c := cluster{pair{t, c.near, c.far}, c.members}
		m := c.matrix("", recipe)
		equal(c.pair, "links", m.linksThatWork(), 12)
		equal(c.pair, "ports", len(m.Matrix.Ports), 6)
		equal(c.pair, "label", m.Label(), "software RoCE, emulated")
	})
	t.Run("one slowed and one dead", func(t *testing.T) {
		c := cluster{pair{t, c.near, c.far}, c.members}
		c.stage(c.members[2], "tc qdisc add dev fabric1 root tbf rate 2mbit burst 16k limit 4m", "tc qdisc del dev fabric1 root")
		c.stage(c.far, "ip link set fabric down", "ip link set fabric up; "+untilActive)
		m := c.matrix("", recipe,
			engine.Suspect{Node: "node2", Device: "rxe0", Direction: "both", Cause: "port-down"},
			engine.Suspect{Node: "node3", Device: "rxe1", Direction: "sending", Cause: "slow-node"})
		m.finding("slow-node", engine.Fail, "rxe1 on node3 sends")
		equal(c.pair, "links", m.linksThatWork(), 8)
	})
}

func TestAMatrixFromALoginNodeLoadsRailsTogether(t *testing.T) {
	need.Long(t)
	c := newCluster(t, 4)
	m := c.matrix(withoutAdapter, "-d all --together 'node[2-4]'")
	equal(c.pair, "first node", m.Nodes[0].Name, "node2")
	equal(c.pair, "links", m.linksThatWork(), 12)
}

func TestAMatrixMarksAPairThatRDMACannotJoin(t *testing.T) {
	need.Long(t)
	c := newCluster(t, 3)
	c.filter(c.members[2], "ip saddr 198.51.100.2 drop")
	m := c.matrix("", "-d rxe0 'node[2-3]'", engine.Suspect{From: "node2", To: "node3", FromDevice: "rxe0", ToDevice: "rxe0", Direction: "both", Cause: "path-blocked"})
	equal(c.pair, "links", m.linksThatWork(), 4)
}

func TestAMatrixNamesAPortThatGoesDownOrIsDelayed(t *testing.T) {
	need.Long(t)
	c := newCluster(t, 4)
	c.stage(c.members[2], addQdisc+"netem delay 150ms", removeQdisc)
	// The last message is back before the time is up, so the delay costs no bandwidth.
	run := c.background(c.near, "fabscope matrix --json --size 1K --window 1 --rate 2/s --duration 1300ms -d rxe0 'node[2-4]'")
	c.await(run, "round 1 of 3")
	c.stage(c.far, "ip link set fabric down", "ip link set fabric up; "+untilActive)
	m := c.finish(run, 1)
	equal(c.pair, "dead port", m.Suspects[0], engine.Suspect{Node: "node2", Device: "rxe0", Direction: "both", Cause: "port-down"})
	equal(c.pair, "delayed node", m.finding("high-latency", engine.Warn).Node, "node3")
}

func TestBandwidthOnRails(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	// One bucket in front of both rails stands in for a shared PCIe link.
	p.stage(p.near, `ip link add shared mtu 4200 type ifb; ip link set shared up
		tc qdisc add dev shared root tbf rate 8mbit burst 16k limit 4m
		for rail in fabric fabric1; do
			tc qdisc add dev $rail clsact
			tc filter add dev $rail egress protocol ip u32 match ip protocol 17 0xff action mirred egress redirect dev shared
		done`, "tc qdisc del dev fabric clsact; tc qdisc del dev fabric1 clsact; ip link delete shared")
	p.despiteNoise(func() error {
		m := p.measure("write-bw node2 -d all --together --size 8K --window 8 --duration 700ms --events")
		total := m.only()
		if len(total.Rails) != 2 || total.Rails[1].Device != "rxe1" || total.Gbps != total.Rails[0].Gbps+total.Rails[1].Gbps {
			p.Fatalf("%+v", total)
		}
		if err := between("together, as a share of alone", total.Gbps/(total.Rails[0].AloneGbps+total.Rails[1].AloneGbps), 0.4, 0.65); err != nil {
			return err
		}
		m.finding("shared-limit", engine.Info, "rxe")
		return nil
	})
}
