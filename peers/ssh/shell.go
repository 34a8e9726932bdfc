package ssh

import (
	"cmp"
	"context"
	"time"
)

// Background runs a simple shell command on a host. It lasts until it ends, stop
// is called or this process ends. stop returns the last line on its stderr.
func Background(ctx context.Context, address, command string) (stop func() string, err error) {
	s := &session{address: address}
	if err := s.launch(); err != nil {
		return nil, s.failure("cannot run ssh for %s: "+err.Error(), "check the limits on processes and open files (`ulimit -u -n`)")
	}
	stop = func() string {
		s.stop()
		return s.errors.lastLine()
	}
	s.write([]byte("{ " + command + " >/dev/null </dev/null & echo; echo '" + marker + "started'; read -r _; kill $! 2>/dev/null; exit; }\n"))
	select {
	case _, running := <-s.words:
		if running {
			return stop, nil
		}
		err = s.explainExit()
	case <-ctx.Done():
	case <-time.After(loginTime):
		err = s.failure("the login to %s got no further for "+loginTime.String(), s.tryByHand())
	}
	stop()
	return nil, cmp.Or(err, ctx.Err())
}
