package peers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
)

// DefaultPort is where an agent answers unless told otherwise.
const DefaultPort = 18615

const (
	digits   = "0123456789"
	loopback = "127.0.0.1"
)

// Split takes apart an address as [Expand] returns it. The user is for ssh, and most often empty.
func Split(address string) (user, host string, port uint16) {
	user, address = cutUser(address)
	host, port, err := splitPort(address)
	if err != nil {
		return user, address, DefaultPort
	}
	return user, host, port
}

func cutUser(text string) (user, rest string) {
	at := strings.LastIndexByte(text, '@')
	return text[:max(at, 0)], text[at+1:]
}

// splitPort separates an optional port from a host, a host list or an IPv6 address.
func splitPort(text string) (host string, port uint16, err error) {
	host, port = text, DefaultPort
	if _, err := netip.ParseAddr(text); err == nil {
		return host, port, nil
	}
	if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, ']') {
		number, err := strconv.ParseUint(text[colon+1:], 10, 16)
		if err != nil {
			return "", 0, errors.New("the port must be a number up to 65535")
		}
		host, port = text[:colon], uint16(number)
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		if ip, err := netip.ParseAddr(host[1 : len(host)-1]); err == nil {
			host = ip.String()
		}
	}
	return host, port, nil
}

func joinPort(host string, port uint16) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func listenAddress(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text != "" && strings.Trim(text, digits) == "" {
		text = ":" + text
	}
	host, port, err := splitPort(text)
	if err == nil && host != "" {
		host, err = checkHost(host)
	}
	if err != nil {
		return "", fmt.Errorf("cannot listen on %q: %w; give --listen a port, a host or host:port", label(text), err)
	}
	return joinPort(host, port), nil
}

func listen(text string) (*net.TCPListener, error) {
	address, err := listenAddress(text)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), standardTiming.handshake)
	defer cancel()
	var config net.ListenConfig
	// Go would listen with Multipath TCP, which is not what the TCP provider claims to measure.
	config.SetMultipathTCP(false)
	listener, err := config.Listen(ctx, "tcp", address)
	if err == nil {
		return listener.(*net.TCPListener), nil
	}
	remedy := "give --listen one of this node's own addresses"
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		remedy = "stop the program that holds the port (another fabscope?), or choose another with --listen"
	case errors.Is(err, syscall.EACCES):
		remedy = "give --listen a port above 1023"
	}
	return nil, fmt.Errorf("cannot listen on %s: %w; %s", address, rootCause(err), remedy)
}

func endpoint(address net.Addr) netip.AddrPort {
	end := address.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(end.Addr().Unmap(), end.Port())
}

// route is the pair of IP addresses that a connection runs between.
type route struct{ near, far netip.Addr }

func routeOf(conn net.Conn) route {
	return route{near: endpoint(conn.LocalAddr()).Addr(), far: endpoint(conn.RemoteAddr()).Addr()}
}

// carries reports whether address means the same agent at both ends of the route.
func (r route) carries(address netip.AddrPort) bool {
	ip := address.Addr().Unmap()
	if !ip.IsValid() || ip.IsUnspecified() || ip.IsMulticast() || address.Port() == 0 {
		return false
	}
	sameHost := r.far.IsLoopback() || r.far == r.near
	return sameHost || !ip.IsLoopback() && address.Addr().Zone() == ""
}

// callback is where a caller that listens on advertised can be dialled, or "".
func (r route) callback(advertised string) string {
	address, err := netip.ParseAddrPort(advertised)
	switch {
	case err != nil || address.Port() == 0:
		return ""
	case address.Addr().IsUnspecified():
		return netip.AddrPortFrom(r.far, address.Port()).String()
	case r.carries(address):
		return label(address.String())
	}
	return ""
}
