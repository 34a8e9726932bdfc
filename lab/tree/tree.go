// Package tree writes sysfs trees in the kernel's formats, to stand in for
// hardware that the lab lacks.
package tree

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Tree maps paths to their text, or to "-> target" for a link.
type Tree map[string]string

// Absent, as a file's text, leaves it out.
const Absent = "(absent)"

// With returns the tree with the files of others laid over it.
func (files Tree) With(others ...Tree) Tree {
	all := maps.Clone(files)
	for _, other := range others {
		maps.Copy(all, other)
	}
	return all
}

// Plant writes the tree into a new folder, and returns that.
func (files Tree) Plant(t testing.TB) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case err != nil || content == Absent:
		case isLink:
			err = os.Symlink(target, path)
		default:
			err = os.WriteFile(path, []byte(content+"\n"), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// An Adapter is mlx5_N, in the slot of a PCIe switch. Its methods give folders.
type Adapter int

// Name is the device's name.
func (a Adapter) Name() string { return fmt.Sprintf("mlx5_%d", a) }

// RootPort is the bridge above the switch.
func (a Adapter) RootPort() string {
	return fmt.Sprintf("sys/devices/pci0000:%d0/0000:%[1]d0:01.0/", a)
}

// Slot is the bridge right above the adapter.
func (a Adapter) Slot() string {
	return a.RootPort() + fmt.Sprintf("0000:%d1:00.0/0000:%[1]d2:00.0/", a)
}

// Card is the adapter's PCI function.
func (a Adapter) Card() string { return a.Slot() + fmt.Sprintf("0000:%d3:00.0/", a) }

// Device is its RDMA device.
func (a Adapter) Device() string { return a.Card() + "infiniband/" + a.Name() + "/" }

// Port is its only port.
func (a Adapter) Port() string { return a.Device() + "ports/1/" }

// Link gives a PCI device's link: which is "current" or "max".
func Link(folder, which, speed, width string) Tree {
	return Tree{folder + which + "_link_speed": speed, folder + which + "_link_width": width}
}

// Healthy is the adapter at 200 Gb/s on InfiniBand, with PCIe Gen4 x16 all the way.
func (a Adapter) Healthy() Tree {
	files := Tree{
		"sys/class/infiniband/" + a.Name(): "-> ../../../" + a.Device(),
		a.Device() + "device":              "-> ../../../" + filepath.Base(a.Card()),
		a.Device() + "board_id":            "MT_0000000838",
		a.Device() + "node_desc":           "node1 " + a.Name(),
		a.Card() + "driver":                "-> ../../../../../../bus/pci/drivers/mlx5_core",
		a.Card() + "subsystem":             "-> ../../../../../../bus/pci",
		a.Card() + "local_cpulist":         "16-31,48-63",
		a.Card() + "numa_node":             "1",
		a.Port() + "state":                 "4: ACTIVE",
		a.Port() + "phys_state":            "5: LinkUp",
		a.Port() + "link_layer":            "InfiniBand",
		a.Port() + "rate":                  "200 Gb/sec (4X HDR)",
		a.Port() + "sm_lid":                "0x1",
	}
	for _, folder := range []string{a.Card(), a.Slot(), filepath.Dir(filepath.Clean(a.Slot())) + "/", a.RootPort()} {
		files = files.With(Link(folder, "current", "16.0 GT/s PCIe", "16"), Link(folder, "max", "16.0 GT/s PCIe", "16"))
	}
	return files
}
