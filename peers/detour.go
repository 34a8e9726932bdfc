package peers

// A detour is what a named address stands for: another address, or a failure.
type detour struct {
	address string
	failure *Error
}

// Redirect has calls to a named address go to another, such as that of an agent started for it.
func (a *Agent) Redirect(named, actual string) {
	a.detours.Store(detourKey(named), detour{address: actual})
}

// Fail has calls to a named address end at once with a failure that is known already.
func (a *Agent) Fail(named string, known *Error) {
	a.detours.Store(detourKey(named), detour{failure: failure(known.Kind, known.Peer, known.Err, known.Message, known.Remedy)})
}

func detourKey(address string) string {
	_, host, port := Split(address)
	return placeOf(joinPort(host, port))
}

func (a *Agent) resolve(address string) (string, *Error) {
	if a.config.Alone {
		return "", failure(Unreachable, address, errAlone, "cannot call "+address+": "+errAlone.Error(), "name the peer on the command line")
	}
	entry, found := a.detours.Load(detourKey(address))
	if !found {
		return address, nil
	}
	d := entry.(detour)
	return d.address, d.failure
}
