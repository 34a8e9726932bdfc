package sysfs

import (
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"fabscope/verbs"
)

func (r Root) netdev(name string, parts ...string) string {
	return r.path(append([]string{"sys/class/net", name}, parts...)...)
}

func (r Root) describeNetdev(port *verbs.Port) {
	prefixes := map[string][]netip.Prefix{}
	for _, name := range r.interfaces(*port) {
		prefixes[name] = interfacePrefixes(name)
	}
	rules := sourceRules()
	for i, gid := range port.GIDs {
		if j := slices.IndexFunc(prefixes[gid.Interface], func(p netip.Prefix) bool { return p.Addr() == gid.Address }); j >= 0 {
			prefix := prefixes[gid.Interface][j]
			port.GIDs[i].PrefixLength = prefix.Bits()
			port.GIDs[i].SourceRule = strings.Contains(readText(r.netdev(gid.Interface, "master/uevent")), "DEVTYPE=vrf") ||
				slices.ContainsFunc(rules, func(rule sourceRule) bool { return rule.ties(prefix, gid.Interface) })
		}
	}
	port.GIDs = ownGIDs(port.GIDs)
	for _, name := range r.interfaces(*port) {
		if mtu, here := readCount(r.netdev(name, "mtu")); here && port.Netdev.Name == "" {
			port.Netdev = verbs.Netdev{Name: name, MTU: int(mtu), RateGbps: r.netdevGbps(name), Bond: r.bondMembers(name)}
		}
		for _, prefix := range prefixes[name] {
			if !port.IP.IsValid() && prefix.Addr().IsGlobalUnicast() {
				port.IP = prefix.Addr()
			}
		}
	}
}

// ownGIDs leaves out the GIDs of other network namespaces, which the kernel
// shows to all. They still work, so a process with none of its own keeps them.
func ownGIDs(gids []verbs.GID) []verbs.GID {
	ownLinks := map[string]bool{}
	var routable bool
	for _, gid := range gids {
		if gid.PrefixLength > 0 {
			ownLinks[gid.Interface], routable = true, routable || !gid.Address.IsLinkLocalUnicast()
		}
	}
	return slices.DeleteFunc(gids, func(gid verbs.GID) bool {
		// A port makes a link-local GID of its own, which the interface need not have.
		if gid.Address.IsLinkLocalUnicast() {
			return routable && gid.Interface != "" && !ownLinks[gid.Interface]
		}
		return routable && gid.PrefixLength == 0
	})
}

// netdevGbps is 0 where the speed is unreadable or -1, which old kernels print unsigned.
func (r Root) netdevGbps(name string) float64 {
	if megabits, known := readCount(r.netdev(name, "speed")); known && megabits < math.MaxInt32 {
		return float64(megabits) / 1000
	}
	return 0
}

// interfaces names the network interfaces of a port: those of its GIDs, then its own.
func (r Root) interfaces(port verbs.Port) []string {
	var all, names []string
	for _, gid := range port.GIDs {
		all = append(all, gid.Interface)
	}
	for _, name := range append(append(all, r.parent(port)), r.ownInterfaces(port)...) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ownInterfaces are the adapter's Ethernet or IPoIB interfaces on that port.
// That of the first GID leads, since the others may stand for virtual functions.
func (r Root) ownInterfaces(port verbs.Port) []string {
	names := entryNames(r.device(port.Device, "device/net"))
	// Older bnxt_en numbers the ports of the whole card, though each is a device.
	if len(names) > 1 || exists(r.device(port.Device, "ports/2")) {
		names = slices.DeleteFunc(names, func(name string) bool {
			return readText(r.device(port.Device, "device/net", name, "dev_port")) != strconv.Itoa(port.Number-1)
		})
	}
	if i := slices.Index(names, r.firstGIDInterface(port)); i > 0 {
		names[0], names[i] = names[i], names[0]
	}
	return names
}

func (r Root) firstGIDInterface(port verbs.Port) string {
	return readText(r.port(port, "gid_attrs/ndevs/0"))
}

// bondMembers looks one level down too, for a VLAN on a bond.
func (r Root) bondMembers(name string) []string {
	folders := []string{""}
	for _, entry := range entryNames(r.netdev(name)) {
		if strings.HasPrefix(entry, "lower_") {
			folders = append(folders, entry)
		}
	}
	for _, folder := range folders {
		if members := readText(r.netdev(name, folder, "bonding/slaves")); members != "" {
			return strings.Fields(members)
		}
	}
	return nil
}

func interfacePrefixes(name string) []netip.Prefix {
	link, err := net.InterfaceByName(name)
	if err != nil {
		return nil
	}
	addresses, _ := link.Addrs() // none, if they cannot be read
	var prefixes []netip.Prefix
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// A sourceRule is a routing rule that goes by source address or outgoing interface.
type sourceRule struct {
	from netip.Prefix
	out  string
}

// ties reports whether the rule tells an address from the others of its subnet.
func (rule sourceRule) ties(address netip.Prefix, link string) bool {
	return rule.out == link || rule.from.Contains(address.Addr()) && rule.from.Bits() > address.Bits()
}
