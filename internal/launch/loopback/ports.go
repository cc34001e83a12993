package loopback

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems give to outgoing connections and to listeners on
// port 0, so neither takes one between its choice and its use.
const firstPort, lastPort = 15000, 29999

// Why a port cannot be had.
var (
	ErrReserved = errors.New("another run has it")
	ErrInUse    = errors.New("another program listens on it")
)

// Reserve keeps a TCP port from other runs, in this process or another, while leaving it free to
// listen on. The lock is the UDP port of the same number, which the system frees however we end.
func Reserve(port int) (io.Closer, error) {
	address := net.JoinHostPort(localhost, strconv.Itoa(port))
	lock, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, fmt.Errorf("port %d: %w: %w", port, ErrReserved, err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("port %d: %w: %w", port, ErrInUse, err)
	}
	return lock, listener.Close()
}

// Site is what stays the same for every instance of a controller in one run: its ports and its
// certificate authority.
type Site struct {
	*Authority

	mu     sync.Mutex
	ports  map[string]int
	locks  []io.Closer
	second *Site
}

// NewSite returns a site with no ports yet.
func NewSite() (*Site, error) {
	authority, err := NewAuthority()
	if err != nil {
		return nil, err
	}
	return &Site{Authority: authority, ports: map[string]int{}}, nil
}

// Second returns the site of a second replica, which has the same authority and ports of its own. It is closed with this one.
func (s *Site) Second() *Site {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.second == nil {
		s.second = &Site{Authority: s.Authority, ports: map[string]int{}}
	}
	return s.second
}

// Port returns the port of that name, reserving a free one the first time.
func (s *Site) Port(name string) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if port, known := s.ports[name]; known {
		return port, nil
	}
	var err error
	for range 200 {
		var lock io.Closer
		port := firstPort + rand.IntN(lastPort-firstPort+1)
		if lock, err = Reserve(port); err == nil {
			s.ports[name], s.locks = port, append(s.locks, lock)
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port: %w", err)
}

// Close gives the ports back.
func (s *Site) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, lock := range s.locks {
		_ = lock.Close()
	}
	if s.second != nil {
		s.second.Close()
	}
	s.locks = nil
	clear(s.ports)
}
