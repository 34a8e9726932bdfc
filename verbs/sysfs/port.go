package sysfs

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"fabscope/verbs"
)

var (
	rateSyntax     = regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) Gb/sec \((.*)\)$`)
	states         = map[int]string{1: verbs.StateDown, 2: verbs.StateInit, 3: verbs.StateArmed, 4: verbs.StateActive, 5: verbs.StateActive}
	physicalStates = map[int]string{1: "sleep", 2: "polling", 3: "disabled", 4: "training", 5: "link-up", 6: "recovering", 7: "testing"}
)

// PhysicalState names one of the kernel's physical states of a port.
func PhysicalState(code int) string { return physicalStates[code] }

// Describe adds what the kernel says to a port that has its name, number and GIDs.
func (r Root) Describe(port *verbs.Port) {
	r.describeLink(port)
	r.describeAdapter(port)
	r.describeNetdev(port)
	r.correctRate(port)
}

// describeLink overrules libibverbs, whose old query cannot express the newest speeds.
func (r Root) describeLink(port *verbs.Port) {
	port.State = cmp.Or(states[leadingCode(r.port(*port, "state"))], port.State)
	port.PhysicalState = cmp.Or(physicalStates[leadingCode(r.port(*port, "phys_state"))], port.PhysicalState)
	port.LinkLayer = cmp.Or(readText(r.port(*port, "link_layer")), port.LinkLayer)
	if parts := rateSyntax.FindStringSubmatch(readText(r.port(*port, "rate"))); parts != nil {
		port.RateGbps, _ = strconv.ParseFloat(parts[1], 64)
		port.Speed = parts[2]
	}
	if lid, known := readCount(r.port(*port, "sm_lid")); known && port.LinkLayer == verbs.InfiniBand {
		port.SMLID = uint16(lid)
	}
}

// correctRate replaces the rates that drivers make up. The kernel rounds that of
// an Ethernet port to InfiniBand's steps, which in older releases end at 100 Gb/s.
func (r Root) correctRate(port *verbs.Port) {
	// What a driver states when it does not know.
	const ethernetDefault, efaDefault = 2.5, 100
	rate := port.RateGbps
	switch {
	case port.Driver == verbs.EFADriver && rate == efaDefault:
		rate = 0
	case port.LinkLayer == verbs.Ethernet && port.Emulation == "":
		if rate == ethernetDefault {
			rate = 0
		}
		if own := r.ownInterfaces(*port); len(own) > 0 {
			rate = cmp.Or(r.netdevGbps(own[0]), rate)
		}
	}
	if rate != port.RateGbps {
		port.RateGbps, port.Speed = rate, ""
	}
}

// leadingCode reads the 4 of "4: ACTIVE".
func leadingCode(path string) int {
	text, _, _ := strings.Cut(readText(path), ":")
	code, _ := strconv.Atoi(text) // 0 is no state
	return code
}

func (r Root) describeAdapter(port *verbs.Port) {
	port.BoardID = readText(r.device(port.Device, "board_id"))
	port.Driver = linkName(r.device(port.Device, "device/driver"))
	function := r.function(port.Device)
	port.LocalCPUs = readText(function + "/local_cpulist")
	if node := r.NUMANode(port.Device); node >= 0 {
		port.NUMANode = &node
	}
	if linkName(function+"/subsystem") == "pci" {
		port.PCI, port.PCIe = filepath.Base(function), readPCIe(function)
	}
	port.NoRC = port.NoRC || port.Driver == verbs.EFADriver
	switch description := readText(r.device(port.Device, "node_desc")); {
	case port.Device == "null0" && port.PCI == "":
		port.Emulation, port.Driver = verbs.Null, "null"
	case strings.HasPrefix(description, "Software iWARP") || strings.HasPrefix(port.Device, "siw"):
		port.Emulation, port.Driver = verbs.Software, "siw"
	case description == "rxe" || strings.HasPrefix(port.Device, "rxe") || r.parent(*port) != "":
		port.Emulation, port.Driver = verbs.Software, "rxe"
	}
}

// function is the folder of a device's PCI function. A subfunction has its parent's.
func (r Root) function(device string) string {
	link := r.device(device, "device")
	folder, err := filepath.EvalSymlinks(link)
	switch {
	case err != nil:
		return link
	case linkName(folder+"/subsystem") == "auxiliary":
		return filepath.Dir(folder)
	}
	return folder
}

// parent is the network interface under a Soft-RoCE device.
func (r Root) parent(port verbs.Port) string { return readText(r.device(port.Device, "parent")) }

// GIDAttributes returns the type and the network interface of a GID.
func (r Root) GIDAttributes(port verbs.Port, index int) (gidType, link string) {
	if port.LinkLayer != verbs.Ethernet {
		return verbs.GIDInfiniBand, ""
	}
	if gidType = verbs.GIDRoCEv1; readText(r.port(port, "gid_attrs/types", strconv.Itoa(index))) == verbs.GIDRoCEv2 {
		gidType = verbs.GIDRoCEv2
	}
	return gidType, readText(r.port(port, "gid_attrs/ndevs", strconv.Itoa(index)))
}

// NUMANode returns the node that a device belongs to, or -1.
func (r Root) NUMANode(device string) int {
	node, err := strconv.Atoi(readText(r.function(device) + "/numa_node"))
	if err != nil {
		return -1
	}
	return node
}
