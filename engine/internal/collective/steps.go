package collective

import "fabscope/verbs"

// chooseStep also readies the buffers, which no peer touches before the first barrier.
func (p *Player) chooseStep() {
	switch atRoot := p.rank == root; p.bout.Pattern {
	case AllToAll:
		p.step = p.allToAll
	case Allreduce, AllreduceLat:
		p.chooseSum()
	case RingLat:
		p.step = func() error { return p.ring(1) }
	case RingBW:
		p.step = p.ringBurst
	case SendIncast:
		if p.step = p.sendToRoot; atRoot {
			p.step = p.hearAll
		}
	case SendBroadcast:
		if p.step = p.hearRoot; atRoot {
			p.step = p.sendToAll
		}
	case WriteIncast:
		p.chooseWrite()
	case ReadBroadcast:
		if buffer := p.shared.Bytes[:p.bout.Size]; atRoot {
			p.patternOf(root).Fill(buffer)
		} else {
			clear(buffer)
			p.step, p.check = p.readRoot, func() error { return p.verify(root, buffer) }
		}
	}
}

func (p *Player) chooseWrite() {
	if p.rank != root {
		p.step = p.writeRoot
		return
	}
	clear(p.shared.Bytes)
	if p.check = p.checkSlots; p.team.Verify {
		p.step = p.answerWrites
	}
}

// sendData asks for a completion, but in a latency pattern, where the answer is proof enough.
func (p *Player) sendData(peer int) error {
	return p.send(p.to[peer], data, verbs.Request{Local: p.payload.Cut(0, p.bout.Size), Signal: !p.bout.Pattern.Latency()})
}

func (p *Player) allToAll() error {
	for step := 1; step < p.team.Ranks; step++ {
		to, from := exchangePartners(p.rank, p.team.Ranks, step)
		if err := p.sendData(to); err != nil {
			return err
		}
		if err := p.expect(p.from[from], 1); err != nil {
			return err
		}
	}
	return p.settle()
}

func (p *Player) ring(messages uint64) error {
	sides := &p.rings[p.iteration%ringCount]
	for i := range 2 * messages {
		if err := p.sendData(sides[i%2]); err != nil {
			return err
		}
	}
	for _, peer := range sides {
		if err := p.expect(p.from[peer], messages); err != nil {
			return err
		}
	}
	return p.settle()
}

// ringBurst lets any vote on the next batch finish first, since the tree holds one at a time.
func (p *Player) ringBurst() error {
	if err := p.ring(ringBurst); err != nil {
		return err
	}
	verdict, err := p.awaitVerdict()
	if err != nil {
		return err
	}
	err = p.barrier()
	p.vote.verdict = verdict
	return err
}

func (p *Player) sendToRoot() error {
	if err := p.sendData(root); err != nil {
		return err
	}
	return p.settle()
}

func (p *Player) hearRoot() error { return p.expect(p.from[root], 1) }

func (p *Player) sendToAll() error {
	for peer := root + 1; peer < p.team.Ranks; peer++ {
		if err := p.sendData(peer); err != nil {
			return err
		}
	}
	return p.settle()
}

func (p *Player) hearAll() error {
	for peer := root + 1; peer < p.team.Ranks; peer++ {
		if err := p.expect(p.from[peer], 1); err != nil {
			return err
		}
	}
	return nil
}

// oneSided does one write or read at the root, and waits for it.
func (p *Player) oneSided(r verbs.Request) error {
	l := p.to[root]
	for !p.hasRoom(l) {
		if err := p.progress(); err != nil {
			return err
		}
	}
	p.sent++
	if err := p.post(l, r); err != nil {
		return err
	}
	return p.settle()
}

func (p *Player) writeRoot() error {
	l, size := p.to[root], p.bout.Size
	write := verbs.Request{Op: verbs.Write, Signal: true, Local: p.payload.Cut(0, size), Remote: l.far.At(p.rank * size)}
	if !p.team.Verify {
		return p.oneSided(write)
	}
	// The root is told of each write, and says when it has checked and wiped the slot.
	write.Op = verbs.WriteImm
	if err := p.send(l, data, write); err != nil {
		return err
	}
	if _, err := p.awaitNotice(l, receipt); err != nil {
		return err
	}
	return p.settle()
}

// answerWrites frees each writer, whose slot was checked as its write arrived.
func (p *Player) answerWrites() error {
	for peer := root + 1; peer < p.team.Ranks; peer++ {
		l := p.from[peer]
		if err := p.expect(l, 1); err != nil {
			return err
		}
		if err := p.notify(l, receipt, 0); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mesh) slotOf(rank int) []byte { return m.shared.Bytes[rank*m.bout.Size:][:m.bout.Size] }

func (p *Player) checkSlots() error {
	for peer := root + 1; peer < p.team.Ranks; peer++ {
		if err := p.verify(peer, p.slotOf(peer)); err != nil {
			return err
		}
	}
	return nil
}

func (p *Player) readRoot() error {
	err := p.oneSided(verbs.Request{Op: verbs.Read, Signal: true, Local: p.shared.Cut(0, p.bout.Size), Remote: p.to[root].far})
	if err != nil || !p.team.Verify {
		return err
	}
	return p.check()
}
