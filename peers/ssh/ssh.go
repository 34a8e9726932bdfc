// Package ssh starts agents on other hosts through the user's own ssh command.
//
// A login runs start.sh, which becomes this same program, sent along if need be.
// That agent takes its key from standard input, and ends when that input does.
package ssh

import (
	"context"
	"sync"
	"time"

	"fabscope/peers"
)

const (
	// maxLogins bounds the logins under way. A jump host's sshd begins to refuse above ten.
	maxLogins = 10
	// slowLogin is when a host that has said nothing gives up its place to the next.
	slowLogin = 2 * time.Second
)

// Start logs in to each address and starts an agent there, with the key of the
// one given. From then on, that agent's calls to the address reach the new one,
// or fail with the reason why there is none. If prompts is set, ssh may ask for
// a password. The agents end when stop is called, or with this process.
func Start(ctx context.Context, agent *peers.Agent, addresses []string, prompts bool) (stop func()) {
	program, err := thisProgram()
	sessions := make([]*session, len(addresses))
	places := make(chan struct{}, maxLogins)
	var logins sync.WaitGroup
	for i, address := range addresses {
		s := &session{agent: agent, program: program, address: address, prompts: prompts}
		sessions[i] = s
		if err != nil {
			agent.Fail(address, s.failure("cannot read this program, to send it to %s: "+err.Error(), "start `fabscope serve` there, and drop --ssh"))
			continue
		}
		places <- struct{}{}
		leave := sync.OnceFunc(func() { <-places })
		s.slow = time.AfterFunc(slowLogin, leave)
		logins.Go(func() {
			defer leave()
			if failure := s.start(ctx); failure != nil {
				agent.Fail(address, failure)
				s.stop()
			}
		})
	}
	logins.Wait()
	return func() {
		var stops sync.WaitGroup
		for _, s := range sessions {
			stops.Go(s.stop)
		}
		stops.Wait()
	}
}
