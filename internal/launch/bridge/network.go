package bridge

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// ErrSocket says that the folder cannot hold sockets, as when its path is too long.
var ErrSocket = errors.New("cannot listen")

// listener is a port of the harness, as the program sees it.
type listener struct {
	bridge  *Bridge
	address *net.TCPAddr
	// fd is the Unix socket. Nothing should come to tcp, the real port.
	fd, tcp int

	arrived *sync.Cond
	waiting []*conn
	closed  bool
}

// Listen is net.Listen for a loopback address that the program will connect to.
func (b *Bridge) Listen(_, address string) (net.Listener, error) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	l := &listener{bridge: b, address: net.TCPAddrFromAddrPort(parsed), arrived: sync.NewCond(&b.mu)}
	if l.tcp, err = listenTCP(parsed); err != nil {
		return nil, err
	}
	if l.fd, err = listenUnix(b.path(parsed)); err != nil {
		closeFD(&l.tcp)
		return nil, fmt.Errorf("%w at %s: %w", ErrSocket, b.path(parsed), err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(b.listeners, l)
	return l, nil
}

// Dial connects to a port that the program listens on.
func (b *Bridge) Dial(_ context.Context, _, address string) (net.Conn, error) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, net.ErrClosed
	}
	fd, err := dialUnix(b.path(parsed))
	if err != nil {
		return nil, err
	}
	b.poked = true
	b.signal()
	return b.newConn(fd, net.TCPAddrFromAddrPort(parsed)), nil
}

func (b *Bridge) path(address netip.AddrPort) string {
	return filepath.Join(b.folder, strconv.Itoa(int(address.Port())))
}

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Accept() (net.Conn, error) {
	l.bridge.mu.Lock()
	defer l.bridge.mu.Unlock()
	for len(l.waiting) == 0 && !l.closed {
		l.arrived.Wait()
	}
	if l.closed {
		return nil, net.ErrClosed
	}
	first := l.waiting[0]
	l.waiting = l.waiting[1:]
	return first, nil
}

// Close leaves the sockets to the bridge, which may be polling them.
func (l *listener) Close() error {
	l.bridge.mu.Lock()
	defer l.bridge.mu.Unlock()
	l.closed = true
	l.arrived.Broadcast()
	return nil
}

func (b *Bridge) openListeners() []*listener {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.listeners
}

func (b *Bridge) accept(l *listener) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.acceptLocked(l)
}

func (b *Bridge) acceptLocked(l *listener) {
	for fd := acceptFD(l.fd); fd != closedFD; fd = acceptFD(l.fd) {
		c := b.newConn(fd, l.address)
		c.closed, l.waiting = l.closed, append(l.waiting, c)
		l.arrived.Broadcast()
	}
}

// receive takes in all that the idle program has sent, and reports whether there was any.
func (b *Bridge) receive() (traffic bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var fds []int
	for _, l := range b.listeners {
		fds = append(fds, l.fd)
	}
	for i, ready := range readable(fds, 0) {
		if ready {
			b.acceptLocked(b.listeners[i])
		}
	}
	fds = fds[:0]
	for _, c := range b.conns {
		fds = append(fds, c.fd)
	}
	for i, ready := range readable(fds, 0) {
		if ready {
			traffic = b.conns[i].fill() || traffic
		}
	}
	return traffic
}

// send passes on as much as the sockets take, and reports whether the program has news.
func (b *Bridge) send() (news bool) {
	b.conns = slices.DeleteFunc(b.conns, func(c *conn) bool {
		news = c.flush() || news
		return c.fd == closedFD
	})
	return news
}

// hangUp ends the connections of a process that is gone.
func (b *Bridge) hangUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.conns {
		closeFD(&c.fd)
		c.ended = true
		c.changed.Broadcast()
	}
	b.conns = nil
}
