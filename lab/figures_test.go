package lab

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"fabscope/engine"
	"fabscope/lab/need"
)

// perftest runs one of perftest's programs from node1 to node2, and returns its row of figures.
func (p pair) perftest(program, size, options string) ([]float64, error) {
	p.Helper()
	command := fmt.Sprintf("%s -F -d rxe0 -u 18 -s %s %s", program, size, options)
	server := p.background(p.far, command)
	shell(p.T, p.far, "until [[ $(ss -Hltn sport = 18515) ]]; do sleep 0.1; done")
	output, err := p.near.Run(bounded(p.T), command+" node2")
	if err == nil {
		_, err = server.Wait(bounded(p.T))
	}
	var figures []float64
	for field := range strings.FieldsSeq(regexp.MustCompile(`(?m)^ *` + size + `\s.*`).FindString(output.Stdout)) {
		figure, _ := strconv.ParseFloat(field, 64)
		figures = append(figures, figure)
	}
	// It gives up when a busy host spoils the calibration of its clock.
	if err != nil || len(figures) < 5 {
		return nil, errors.Join(fmt.Errorf("%s: %+v", command, output), err)
	}
	return figures, nil
}

const shapedMbps = 20

func (p pair) shapeRate() {
	p.stageBoth(fmt.Sprintf("%s tbf rate %dmbit burst 32k limit 4m", addQdisc, shapedMbps), removeQdisc)
}

func TestBandwidthAgreesWithPerftestOnAShapedLink(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	p.shapeRate()
	var perftestMbps float64
	p.despiteNoise(func() error {
		row, err := p.perftest("ib_write_bw", "65536", "-n 100")
		if err != nil {
			return err
		}
		perftestMbps = row[3] * (1 << 20) * 8 / 1e6
		return between("ib_write_bw, Mbit/s", perftestMbps, 0.95*shapedMbps, 1.01*shapedMbps)
	})
	for _, benchmark := range []string{"write-bw", "read-bw", "send-bw"} {
		p.despiteNoise(func() error {
			point := p.measure(benchmark + " node2 --min-gbps 0.0001").only()
			p.Logf("%s %.2f Mbit/s, ib_write_bw %.2f", benchmark, point.Gbps*1e3, perftestMbps)
			receiver := cmp.Or(point.Receiver, &point.Rate)
			return errors.Join(
				between(benchmark+", Mbit/s", point.Gbps*1e3, 0.95*perftestMbps, 1.05*perftestMbps),
				between(benchmark+" at the receiver, Mbit/s", receiver.Gbps*1e3, 0.95*perftestMbps, 1.05*perftestMbps))
		})
	}
}

func TestLargeMessagesOnASlowLinkNarrowTheWindowAndMissAPassMark(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	p.shapeRate()
	m := p.finish(p.start("write-bw node2 --size 1M --duration 300ms --min-gbps 0.025"), 1)
	m.finding("window-narrowed", engine.Info, "too slow")
	m.finding("below-line-rate", engine.Fail, "0.025")
	if point := m.only(); !m.Complete || point.Window != 128 || point.WindowUsed < 1 || point.WindowUsed > 2 || point.Gbps <= 0 {
		p.Errorf("complete %t, point %+v", m.Complete, point)
	}
}

// Each way takes 5 ms and the nodes' own time, so half a round trip lies in
// 5 to 10 ms, and a whole one in 10 to 20.
func TestLatencyAgreesWithPerftestOnADelayedLink(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	p.stageBoth(addQdisc+"netem delay 5ms", removeQdisc)
	for _, c := range []struct {
		benchmark, perftest, is string
		floor                   float64
	}{
		{"send-lat", "ib_send_lat", "half-round-trip", 5000},
		{"read-lat", "ib_read_lat", "round-trip", 10000},
		{"write-lat", "", "half-round-trip", 5000},
	} {
		p.despiteNoise(func() error {
			point := p.measure(c.benchmark + " node2 --iterations 50 --max-latency 10s").only()
			l := point.Latency
			equal(p, c.benchmark, point.LatencyIs, c.is)
			if l.Min < c.floor || l.Min > l.P25 || l.P25 > l.P50 || l.P50 > l.P75 || l.P75 > l.P99 || l.P99 > l.Max {
				p.Errorf("%s: %+v", c.benchmark, l)
			}
			if err := between(c.benchmark+", least us", l.Min, c.floor, 1.8*c.floor); err != nil || c.perftest == "" {
				p.Logf("%s %.0f us", c.benchmark, l.P50)
				return err
			}
			row, err := p.perftest(c.perftest, "8", "-n 50")
			if err != nil {
				return err
			}
			p.Logf("%s %.0f us, %s %.0f", c.benchmark, l.P50, c.perftest, row[4])
			return between(c.benchmark+", median over perftest's", l.P50/row[4], 0.7, 1.4)
		})
	}
	p.finish(p.start("send-lat node2 --iterations 10 --max-latency 4ms"), 1).finding("high-latency", engine.Fail, "4000")
}

func TestBothDirectionsAreToldApart(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	const slowMbps, messages = 2, 100
	// Acknowledgements jump the queue, or it would slow the other direction too.
	p.stage(p.far, fmt.Sprintf("%s tbf rate %dmbit burst 8k limit 4m; tc qdisc add dev fabric parent 1:1 pfifo_fast", addQdisc, slowMbps), removeQdisc)
	p.stage(p.far, fmt.Sprintf(`nft 'add table inet urgent; add chain inet urgent out { type filter hook output priority 0; }
		add rule inet urgent out udp dport 4791 @th,64,8 %d meta priority set 0:6'`, opAck), "nft delete table inet urgent")
	p.despiteNoise(func() error {
		m, atNear, atFar := p.watch(fmt.Sprintf("write-bw node2 --bidir --size 4000 --iterations %d --warmup 0", messages))
		point := m.only()
		equal(p, "writes at node1", atNear.count(opWrite, anySize), posted(point)/2)
		equal(p, "writes at node2", atFar.count(opWrite, anySize), posted(point)/2)
		if len(point.Directions) != 2 {
			p.Fatalf("point %+v", point)
		}
		out, back := point.Directions[0], point.Directions[1]
		equal(p, "directions", fmt.Sprintln(out.From, out.To, out.Operations, back.From, back.To, back.Operations), "node1 node2 100 node2 node1 100\n")
		equal(p, "bytes of both", point.Bytes, 2*messages*4000)
		p.Logf("out %.2f Mbit/s, back %.2f", out.Gbps*1e3, back.Gbps*1e3)
		return errors.Join(
			between("shaped direction, Mbit/s", back.Gbps*1e3, 0.7*slowMbps, 1.05*slowMbps),
			between("free direction, Mbit/s", out.Gbps*1e3, 1.5*slowMbps, 1e6))
	})
}

func TestRatePacesTheSender(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	const messages, seconds = 50, 1.0
	for _, args := range []string{"write-bw --rate 50/s", "write-bw --rate 0.4Mbps --threads 2"} {
		p.despiteNoise(func() error {
			threads := 1 + strings.Count(args, "--threads")
			m, calls := p.traced(fmt.Sprintf("%s node2 --size 1000 --iterations %d --warmup 0", args, messages/threads), doorbells)
			posts := calls[doorbells]
			if len(posts) != posted(m.only()) || m.only().Operations != messages {
				p.Fatalf("%d posts for %+v", len(posts), m.only())
			}
			timed := posts[len(posts)-messages:]
			return errors.Join(
				between(args+", seconds reported", m.only().Seconds, 0.99*seconds, 1.3*seconds),
				between(args+", seconds to the middle post", timed[messages/2].seconds-timed[0].seconds, 0.35*seconds, 0.65*seconds),
				between(args+", seconds to the last post", timed[messages-1].seconds-timed[0].seconds, 0.8*seconds, 1.3*seconds))
		})
	}
}
