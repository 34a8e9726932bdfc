package engine

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"fabscope/peers"
	"fabscope/verbs"
	"fabscope/verbs/ibverbs"
)

// LocalPorts lists this node's RDMA ports. The findings explain what is
// missing or down. The answer may be a few seconds old.
func LocalPorts() ([]verbs.Port, []Finding) {
	ports, findings := inventory.recent()
	if len(ports) == 0 && len(findings) == 0 {
		return nil, []Finding{*noDevice("this node").as(Warn)}
	}
	for _, port := range ports {
		if !port.Active() {
			findings = append(findings, *inactive(port, "").as(Warn))
		}
	}
	if len(ports) > 0 { // others' devices are often visible in a container
		for i := range findings {
			findings[i].Severity = Warn
		}
	}
	return ports, findings
}

// A portCache spares each handshake the cost of opening every device.
type portCache struct {
	// jobs counts the ranks at work, which a new listing would disturb.
	jobs atomic.Int32

	mutex  sync.Mutex
	taken  time.Time
	ports  []verbs.Port
	broken []Finding
}

var inventory portCache

func (c *portCache) recent() ([]verbs.Port, []Finding) {
	if c.jobs.Load() > 0 {
		return c.list(maxSeconds * time.Second)
	}
	return c.list(5 * time.Second)
}

// list returns the ports and the broken devices, as of at most so long ago.
func (c *portCache) list(age time.Duration) ([]verbs.Port, []Finding) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.taken.IsZero() || time.Since(c.taken) > age {
		ports, faults := ibverbs.List()
		c.ports, c.broken, c.taken = printablePorts(ports), nil, time.Now()
		for _, fault := range faults {
			c.broken = append(c.broken, FindingFor(explainDeviceError(fault.Err, "", fault.Device)))
		}
	}
	return slices.Clone(c.ports), slices.Clone(c.broken)
}

// printablePorts makes a peer's description of its ports safe to show.
func printablePorts(ports []verbs.Port) []verbs.Port {
	for i := range ports {
		p := &ports[i]
		makePrintable(&p.Device, &p.State, &p.PhysicalState, &p.LinkLayer, &p.Emulation, &p.Speed,
			&p.Driver, &p.Firmware, &p.BoardID, &p.GUID, &p.PCI, &p.LocalCPUs)
		p.IP = p.IP.WithZone("")
		for j := range p.GIDs {
			makePrintable(&p.GIDs[j].Type, &p.GIDs[j].Interface)
			p.GIDs[j].Address = p.GIDs[j].Address.WithZone("")
		}
	}
	return ports
}

func makePrintable(texts ...*string) {
	for _, text := range texts {
		*text = peers.Printable(*text)
	}
}

func noDevice(node string) *Finding {
	return failure("no-device", "load its driver (`modprobe mlx5_ib`), add Soft-RoCE (`rdma link add rxe0 type rxe netdev IF`), or measure IP with --device tcp",
		"%s has no RDMA device", node)
}

// inactive explains a port that is not active.
func inactive(port verbs.Port, node string) *Finding {
	where := place(port.Name(), node)
	if port.LinkLayer == verbs.InfiniBand && port.State != verbs.StateDown {
		return failure("no-subnet-manager", "start one on the fabric (`systemctl start opensm`)",
			"%s has a link, but no subnet manager has made it active (state %s)", where, port.State).at(node, port.Name())
	}
	remedy := "check the cable and the switch port"
	if port.LinkLayer == verbs.Ethernet {
		link := "IF"
		if len(port.GIDs) > 0 && port.GIDs[0].Interface != "" {
			link = port.GIDs[0].Interface
		}
		remedy = fmt.Sprintf("bring its interface up (`ip link set %s up`), or %s", link, remedy)
	}
	return failure("port-down", remedy, "%s is down (physical state: %s)", where, port.PhysicalState).at(node, port.Name())
}

func place(device, node string) string {
	if node == "" {
		return device
	}
	return device + " on " + node
}

var deviceRemedies = []struct {
	cause      error
	id, remedy string
}{
	{ibverbs.ErrNoLibrary, "no-library", "install it (`apt install libibverbs1 ibverbs-providers`, or `dnf install libibverbs`)"},
	{ibverbs.ErrNoCMLibrary, "unsupported", "install it (`apt install librdmacm1`, or `dnf install librdmacm`), or leave out --rdma-cm"},
	{ibverbs.ErrNoProvider, "no-provider", "install it (`apt install ibverbs-providers`)"},
	{ibverbs.ErrNoPermission, "no-permission", "`modprobe ib_uverbs`, check the file's mode, or give a container `--device /dev/infiniband`"},
	{ibverbs.ErrLockedMemory, "memlock", "raise it there (`ulimit -l unlimited`, or LimitMEMLOCK=infinity for a service)"},
	{ibverbs.ErrUnreachable, "path-blocked", blockedRemedy},
	{verbs.ErrNoHugePages, "unsupported", "reserve them there (`sysctl vm.nr_hugepages=N`), or leave out --hugepages"},
	{errors.ErrUnsupported, "unsupported", "try another --connection, or leave out the tuning options"},
}

// explainDeviceError turns a failure to open, set up or connect a device into a finding.
func explainDeviceError(err error, node, device string) error {
	if _, known := errors.AsType[*Finding](err); known {
		return err
	}
	if inline, ok := errors.AsType[*ibverbs.InlineError](err); ok {
		return refusal{failure("unsupported", fmt.Sprintf("use --inline %d or less", inline.Granted), "%s: %v", place(device, node), err).at(node, device)}
	}
	finding := failure("device-error", "see `dmesg` there", "%s: %v", place(device, node), err).at(node, device)
	if dial, ok := errors.AsType[*peers.Error](err); ok {
		finding.ID, finding.Remedy = "path-blocked", dial.Remedy
		finding.Message = fmt.Sprintf("%s cannot make a data connection: %s", node, dial.Message)
	}
	for _, known := range deviceRemedies {
		if errors.Is(err, known.cause) {
			finding.ID, finding.Remedy = known.id, known.remedy
			break
		}
	}
	if printed := ibverbs.Printed(); printed != "" {
		finding.Message += " (it printed: " + printed + ")"
	}
	if makePrintable(&finding.Message); finding.ID == "unsupported" {
		return refusal{finding}
	}
	return finding
}
