package netns

import "fmt"

// bucket has a deep queue, since a shallow one drops packets instead of delaying them.
func bucket(mbps int) string { return fmt.Sprintf("tbf rate %dmbit burst 32k limit 4m", mbps) }

// LimitSending shapes all that the node sends to so many Mbit/s.
func (n *Node) LimitSending(mbps int) {
	n.t.Helper()
	n.Shell("tc qdisc replace dev fabric root " + bucket(mbps))
}

// LimitReceiving shapes all that the node receives, at its switch port.
func (n *Node) LimitReceiving(mbps int) {
	n.t.Helper()
	n.cluster.Switch.Shell("tc qdisc replace dev " + n.Name + " root " + bucket(mbps))
}

// LimitTo shapes only what the node sends to one other. It takes the place of
// LimitSending and of an earlier LimitTo.
func (n *Node) LimitTo(to *Node, mbps int) {
	n.t.Helper()
	n.Shell("tc qdisc del dev fabric root 2>/dev/null || true")
	n.batch("tc",
		"qdisc add dev fabric root handle 1: htb",
		"class add dev fabric parent 1: classid 1:1 htb rate 100gbit quantum 60000",
		"qdisc add dev fabric parent 1:1 "+bucket(mbps),
		"filter add dev fabric parent 1: protocol ip u32 match ip dst "+to.Address+" flowid 1:1")
}

// Block silently drops everything between the two nodes.
func (n *Node) Block(other *Node) {
	n.t.Helper()
	for _, ends := range [][2]*Node{{n, other}, {other, n}} {
		ends[0].Shell("nft 'add table inet lab; add chain inet lab in { type filter hook input priority 0; }; add rule inet lab in ip saddr " + ends[1].Address + " drop'")
	}
}

// Restore undoes the node's limits, and its side of any block.
func (n *Node) Restore() {
	n.t.Helper()
	n.Shell("tc qdisc del dev fabric root 2>/dev/null || true; nft flush ruleset")
	n.cluster.Switch.Shell("tc qdisc del dev " + n.Name + " root 2>/dev/null || true")
}
