package ibverbs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"fabscope/verbs"
)

// A root is where /sys and /dev are found. They add detail to what libibverbs
// says and explain what it leaves out, but any part may be missing.
type root string

const system root = "/"

func (r root) path(parts ...string) string {
	return filepath.Join(append([]string{string(r)}, parts...)...)
}

func (r root) device(name string, parts ...string) string {
	return r.path(append([]string{"sys/class/infiniband", name}, parts...)...)
}

func (r root) port(port verbs.Port, parts ...string) string {
	return r.device(port.Device, append([]string{"ports", strconv.Itoa(port.Number)}, parts...)...)
}

func readText(path string) string {
	text, _ := os.ReadFile(path) // empty, if unreadable
	return strings.TrimSpace(string(text))
}

func linkName(path string) string {
	target, err := os.Readlink(path)
	if err != nil {
		return ""
	}
	return filepath.Base(target)
}

func entryNames(folder string) []string {
	entries, _ := os.ReadDir(folder) // none, if unreadable
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

var rateSyntax = regexp.MustCompile(`^([\d.]+) Gb/sec \((.*)\)$`)

func (r root) addDetail(port *verbs.Port) {
	port.BoardID = readText(r.device(port.Device, "board_id"))
	port.LocalCPUs = readText(r.device(port.Device, "device/local_cpulist"))
	if port.Driver = linkName(r.device(port.Device, "device/driver")); linkName(r.device(port.Device, "device/subsystem")) == "pci" {
		port.PCI = linkName(r.device(port.Device, "device"))
	}
	// The kernel knows speeds that the old query cannot express.
	if parts := rateSyntax.FindStringSubmatch(readText(r.port(*port, "rate"))); parts != nil {
		port.RateGbps, _ = strconv.ParseFloat(parts[1], 64)
		port.Speed = parts[2]
	}
	switch description := readText(r.device(port.Device, "node_desc")); {
	case port.Device == "null0" && port.PCI == "":
		port.Emulation, port.Driver = verbs.Null, "null"
	case strings.HasPrefix(description, "Software iWARP") || strings.HasPrefix(port.Device, "siw"):
		port.Emulation, port.Driver = verbs.Software, "siw"
	case description == "rxe" || strings.HasPrefix(port.Device, "rxe") || readText(r.device(port.Device, "parent")) != "":
		port.Emulation, port.Driver = verbs.Software, "rxe"
	}
	for _, name := range r.interfaces(*port) {
		for _, prefix := range interfacePrefixes(name) {
			if !port.IP.IsValid() && prefix.Addr().IsGlobalUnicast() {
				port.IP = prefix.Addr()
			}
		}
	}
}

// interfaces names the network interfaces of a port: those of its GIDs, or its IPoIB ones.
func (r root) interfaces(port verbs.Port) []string {
	var names []string
	for _, gid := range port.GIDs {
		names = append(names, gid.Interface)
	}
	for _, name := range entryNames(r.device(port.Device, "device/net")) {
		if readText(r.device(port.Device, "device/net", name, "dev_port")) == strconv.Itoa(port.Number-1) {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

func (r root) gidAttributes(port verbs.Port, index int) (gidType, link string) {
	if port.LinkLayer == verbs.InfiniBand {
		return verbs.GIDInfiniBand, ""
	}
	if gidType = verbs.GIDRoCEv1; readText(r.port(port, "gid_attrs/types", strconv.Itoa(index))) == verbs.GIDRoCEv2 {
		gidType = verbs.GIDRoCEv2
	}
	return gidType, readText(r.port(port, "gid_attrs/ndevs", strconv.Itoa(index)))
}

func (r root) numaNode(device string) int {
	node, err := strconv.Atoi(readText(r.device(device, "device/numa_node")))
	if err != nil {
		return -1
	}
	return node
}

// unlisted explains each device that the kernel has and libibverbs did not list.
func (r root) unlisted(listed []string, noLibrary error) []Fault {
	files := map[string]string{}
	for _, file := range entryNames(r.path("sys/class/infiniband_verbs")) {
		files[readText(r.path("sys/class/infiniband_verbs", file, "ibdev"))] = file
	}
	var faults []Fault
	for _, name := range entryNames(r.device("")) {
		if slices.Contains(listed, name) {
			continue
		}
		err := noLibrary
		switch denied := unix.Access(r.path("dev/infiniband", files[name]), unix.R_OK|unix.W_OK); {
		case err != nil:
		case files[name] == "":
			err = fmt.Errorf("%w: the kernel has made none", ErrNoPermission)
		case denied != nil:
			err = fmt.Errorf("%w: /dev/infiniband/%s: %w", ErrNoPermission, files[name], denied)
		default:
			err = ErrNoProvider
		}
		faults = append(faults, Fault{name, err})
	}
	return faults
}

// Counters reads the counters of a port.
func Counters(port verbs.Port) verbs.Counters { return system.counters(port) }

func (r root) counters(port verbs.Port) verbs.Counters {
	counters := verbs.Counters{}
	for _, folder := range []string{r.device(port.Device, "hw_counters"), r.port(port, "counters"), r.port(port, "hw_counters")} {
		for _, name := range entryNames(folder) {
			// lifespan is how long the kernel caches the others.
			if count, err := strconv.ParseUint(readText(filepath.Join(folder, name)), 10, 64); err == nil && name != "lifespan" {
				counters[name] = count
			}
		}
	}
	return counters
}

// RelaxedOrderingHurts reports whether this host has one of the Intel root
// ports (Haswell and Broadwell) that slow down under relaxed ordering.
var RelaxedOrderingHurts = sync.OnceValue(system.relaxedOrderingHurts)

var slowRootPort = regexp.MustCompile(`^0x8086 0x[26]f0[1-9a-e]$`)

func (r root) relaxedOrderingHurts() bool {
	return slices.ContainsFunc(entryNames(r.path("sys/bus/pci/devices")), func(address string) bool {
		folder := r.path("sys/bus/pci/devices", address)
		return slowRootPort.MatchString(readText(folder+"/vendor") + " " + readText(folder+"/device"))
	})
}
