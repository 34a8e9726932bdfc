package ibverbs

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"fabscope/verbs"
)

// A tree maps paths to their text, or to "-> target" for a link.
type tree map[string]string

func (files tree) plant(t *testing.T) root {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content+"\n"), 0o644))
		}
	}
	return root(folder)
}

const (
	card = "sys/devices/pci0000:3a/0000:3b:00.0/"
	mlx5 = card + "infiniband/mlx5_0/"
)

// connectX is laid out as the kernel does it, links and all.
var connectX = tree{
	"sys/class/infiniband/mlx5_0": "-> ../../devices/pci0000:3a/0000:3b:00.0/infiniband/mlx5_0",
	mlx5 + "device":               "-> ../../../0000:3b:00.0",
	card + "driver":               "-> ../../../bus/pci/drivers/mlx5_core",
	card + "subsystem":            "-> ../../../bus/pci",
	card + "local_cpulist":        "16-31,48-63",
	card + "numa_node":            "1",
	card + "net/ibp59s0/dev_port": "0",
	card + "net/ibp59s1/dev_port": "1",
	mlx5 + "board_id":             "MT_0000000838",
	mlx5 + "node_desc":            "node1 mlx5_0",
	mlx5 + "ports/1/rate":         "800 Gb/sec (4X XDR)",

	mlx5 + "ports/1/gid_attrs/types/2": "IB/RoCE v1",
	mlx5 + "ports/1/gid_attrs/types/3": "RoCE v2",
	mlx5 + "ports/1/gid_attrs/ndevs/2": "ens1f0",
	mlx5 + "ports/1/gid_attrs/ndevs/3": "ens1f0.100",

	mlx5 + "ports/1/counters/port_xmit_data":        "18446744073709551615",
	mlx5 + "ports/1/counters/link_downed":           "0",
	mlx5 + "ports/1/counters/symbol_error":          "N/A (no PMA)",
	mlx5 + "ports/1/counters/port_xmit_wait":        "-> nowhere",
	mlx5 + "ports/1/hw_counters/out_of_buffer":      "12",
	mlx5 + "ports/1/hw_counters/lifespan":           "10",
	mlx5 + "ports/2/hw_counters/packet_seq_err":     "99",
	mlx5 + "hw_counters/out_of_buffer":              "111",
	mlx5 + "hw_counters/np_ecn_marked_roce_packets": "3",
}

func TestSysfsDescribesAnAdapter(t *testing.T) {
	r := connectX.plant(t)
	port := verbs.Port{Device: "mlx5_0", Number: 1, RateGbps: 400, Speed: "4X NDR"}
	r.addDetail(&port)
	want := verbs.Port{
		Device: "mlx5_0", Number: 1, RateGbps: 800, Speed: "4X XDR",
		Adapter: verbs.Adapter{Driver: "mlx5_core", BoardID: "MT_0000000838", PCI: "0000:3b:00.0", LocalCPUs: "16-31,48-63"},
	}
	if !reflect.DeepEqual(port, want) {
		t.Errorf("got  %+v\nwant %+v", port, want)
	}
	if node := r.numaNode("mlx5_0"); node != 1 {
		t.Errorf("NUMA node %d, want 1", node)
	}
	if names := r.interfaces(verbs.Port{Device: "mlx5_0", Number: 2}); !slices.Equal(names, []string{"ibp59s1"}) {
		t.Errorf("port 2 has the interfaces %q", names)
	}
	port.LinkLayer = verbs.Ethernet
	for index, want := range map[int][2]string{2: {verbs.GIDRoCEv1, "ens1f0"}, 3: {verbs.GIDRoCEv2, "ens1f0.100"}} {
		if kind, link := r.gidAttributes(port, index); [2]string{kind, link} != want {
			t.Errorf("GID %d is %s on %s, want %q", index, kind, link, want)
		}
	}
}

func TestSysfsMayBeMissing(t *testing.T) {
	r := tree{}.plant(t)
	port := verbs.Port{Device: "mlx5_0", Number: 1, RateGbps: 100, Speed: "4X EDR"}
	want := port
	if r.addDetail(&port); !reflect.DeepEqual(port, want) {
		t.Errorf("the port became %+v", port)
	}
	if node, counters, faults := r.numaNode("mlx5_0"), r.counters(port), r.unlisted(nil, ErrNoLibrary); node != -1 || len(counters)+len(faults) > 0 {
		t.Errorf("NUMA node %d, counters %v, faults %v", node, counters, faults)
	}
}

func TestSysfsTellsEmulatedDevices(t *testing.T) {
	const devices = "sys/class/infiniband/"
	r := tree{
		devices + "soft/parent":       "eth0",
		devices + "roce/node_desc":    "rxe",
		devices + "iwarp/node_desc":   "Software iWARP stack",
		devices + "bnxt_re0/board_id": "",
	}.plant(t)
	for device, want := range map[string][2]string{
		"soft": {verbs.Software, "rxe"}, "roce": {verbs.Software, "rxe"}, "rxe3": {verbs.Software, "rxe"},
		"iwarp": {verbs.Software, "siw"}, "siw0": {verbs.Software, "siw"}, "null0": {verbs.Null, "null"}, "bnxt_re0": {},
	} {
		port := verbs.Port{Device: device, Number: 1}
		if r.addDetail(&port); [2]string{port.Emulation, port.Driver} != want {
			t.Errorf("%s has emulation %q and driver %q, want %q", device, port.Emulation, port.Driver, want)
		}
	}
}

func TestSysfsCountersLeaveOutTheUnknown(t *testing.T) {
	got := connectX.plant(t).counters(verbs.Port{Device: "mlx5_0", Number: 1})
	want := verbs.Counters{"port_xmit_data": 1<<64 - 1, "link_downed": 0, "out_of_buffer": 12, "np_ecn_marked_roce_packets": 3}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSysfsExplainsUnlistedDevices(t *testing.T) {
	r := tree{
		"sys/class/infiniband/listed/node_type":      "1: CA",
		"sys/class/infiniband/no_file/node_type":     "1: CA",
		"sys/class/infiniband/no_module/node_type":   "1: CA",
		"sys/class/infiniband/no_provider/node_type": "1: CA",
		"sys/class/infiniband_verbs/abi_version":     "6",
		"sys/class/infiniband_verbs/uverbs0/ibdev":   "listed",
		"sys/class/infiniband_verbs/uverbs1/ibdev":   "no_file",
		"sys/class/infiniband_verbs/uverbs2/ibdev":   "no_provider",
		"dev/infiniband/uverbs0":                     "",
		"dev/infiniband/uverbs2":                     "",
	}.plant(t)
	explains := func(faults []Fault, want map[string]error) {
		t.Helper()
		if len(faults) != len(want) {
			t.Errorf("faults %v, want %v", faults, want)
		}
		for _, fault := range faults {
			if want[fault.Device] == nil || !errors.Is(fault.Err, want[fault.Device]) {
				t.Errorf("%s: %v, want %v", fault.Device, fault.Err, want[fault.Device])
			}
		}
	}
	faults := r.unlisted([]string{"listed"}, nil)
	explains(faults, map[string]error{"no_file": ErrNoPermission, "no_module": ErrNoPermission, "no_provider": ErrNoProvider})
	if err := faults[0].Err; !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "/dev/infiniband/uverbs1") {
		t.Errorf("%q does not name the missing file", err)
	}
	explains(r.unlisted(nil, ErrNoLibrary), map[string]error{"listed": ErrNoLibrary, "no_file": ErrNoLibrary, "no_module": ErrNoLibrary, "no_provider": ErrNoLibrary})
}

func TestSysfsFindsRootPortsThatRelaxedOrderingHurts(t *testing.T) {
	for id, want := range map[string]bool{
		"0x8086 0x2f01": true, "0x8086 0x2f0e": true, "0x8086 0x6f01": true, "0x8086 0x6f0e": true,
		"0x8086 0x2f00": false, "0x8086 0x6f0f": false, "0x8086 0x2030": false, "0x1022 0x2f04": false,
	} {
		vendor, device, _ := strings.Cut(id, " ")
		r := tree{
			"sys/bus/pci/devices/0000:00:00.0/vendor": "0x15b3", "sys/bus/pci/devices/0000:00:00.0/device": "0x1021",
			"sys/bus/pci/devices/0000:00:02.0/vendor": vendor, "sys/bus/pci/devices/0000:00:02.0/device": device,
		}.plant(t)
		if got := r.relaxedOrderingHurts(); got != want {
			t.Errorf("%s: %v, want %v", id, got, want)
		}
	}
}
