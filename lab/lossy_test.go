package lab

import (
	"fmt"
	"testing"

	"fabscope/engine"
	"fabscope/lab/need"
)

const lossyMessages = 100

type lossyRun struct {
	args string
	op   opcode
}

// watchLossy makes a run and holds its figures to the messages that reached the end which counts them.
func (p pair) watchLossy(args string, op opcode) (m measurement, lost int) {
	p.Helper()
	m, atNear, counted := p.watch(fmt.Sprintf("%s node2 --size %d --iterations %d --warmup 0", args, marked, lossyMessages))
	point := m.only()
	if point.Latency != nil {
		counted = atNear
	}
	arrived := counted.messages(op, point)
	if point.Sent == nil || point.Lost == nil {
		p.Fatalf("no loss is given: %+v", point)
	}
	equal(p, "sent", int(*point.Sent), lossyMessages)
	// A ping whose reply is very late is given up, though the reply arrives.
	if point.Latency == nil || int(point.Operations) > arrived {
		equal(p, "operations", int(point.Operations), arrived)
	}
	equal(p, "lost", *point.Lost, lossyMessages-point.Operations)
	equal(p, "bytes", point.Bytes, point.Operations*marked)
	if point.Latency == nil {
		equal(p, "the figure", point.Rate, *point.Receiver)
	}
	return m, int(*point.Lost)
}

func TestUnreliableConnectionsLoseNothingOnACleanLink(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	for _, c := range []lossyRun{
		{"write-bw --connection uc --window 8 --verify", opUCWriteImm},
		{"send-bw --connection ud --window 8 --verify", opUDSendImm},
	} {
		p.sub(c.args, func(p pair) {
			p.despiteNoise(func() error {
				m, lost := p.watchLossy(c.args, c.op)
				equal(p, "verified bytes", *m.only().VerifiedBytes, m.only().Bytes)
				return between("lost", float64(lost), 0, 0)
			})
		})
	}
}

func TestLossIsCountedAtTheReceiver(t *testing.T) {
	need.Long(t)
	p := newPair(t)
	for _, c := range []lossyRun{
		{"write-bw --connection uc --window 8", opUCWriteImm},
		{"send-bw --connection ud --window 8", opUDSendImm},
		{"send-lat --connection uc", opUCSendImm},
	} {
		p.sub(c.args, func(p pair) {
			// Messages 3, 19 and so on, and 99: the last, which no later one gives away.
			const dropped = 7
			p.filter(p.far, carrying(c.op)+numbered(c.op, 3)+"drop")
			p.despiteNoise(func() error {
				m, lost := p.watchLossy(c.args, c.op)
				m.finding("packet-loss", engine.Warn, fmt.Sprintf("%d of %d", lost, lossyMessages))
				return between("lost", float64(lost), dropped, dropped)
			})
		})
	}
}

func TestLossOnAReliableConnectionIsMendedAndReported(t *testing.T) {
	p := newPair(t)
	p.filter(p.far, carrying(opWriteImm)+"numgen inc mod 100000 == 10 drop")
	m := p.measure(fmt.Sprintf("write-bw node2 --verify --size %d --iterations %d --warmup 0", marked, lossyMessages))
	equal(p, "verified bytes", *m.only().VerifiedBytes, marked*lossyMessages)
	m.finding("packet-loss", engine.Warn, "out_of_seq_request")
}
