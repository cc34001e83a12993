package bridge

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// conn is a connection with the program whose users wait only on the bubble. The bridge's lock
// guards it, and Run alone touches its socket.
type conn struct {
	bridge  *Bridge
	fd      int
	address net.Addr
	changed *sync.Cond
	in, out bytes.Buffer
	// ended says that the program will send no more, and closed that the harness is done with it.
	ended, closed bool
	deadline      time.Time
	expiry        *time.Timer
}

func (b *Bridge) newConn(fd int, address net.Addr) *conn {
	c := &conn{bridge: b, fd: fd, address: address, changed: sync.NewCond(&b.mu)}
	b.conns = append(b.conns, c)
	return c
}

// fill reads the socket dry, and reports whether it held anything new.
func (c *conn) fill() (news bool) {
	for !c.ended {
		c.in.Grow(4 << 10)
		space := c.in.AvailableBuffer()
		n, open := read(c.fd, space[:cap(space)])
		if c.in.Write(space[:n]); n == 0 && open {
			break
		}
		c.ended, news = !open, true
	}
	c.changed.Broadcast()
	return news
}

// flush reports whether the program has something new to see.
func (c *conn) flush() (news bool) {
	if c.out.Len() > 0 {
		n, open := write(c.fd, c.out.Bytes())
		if c.out.Next(n); !open {
			c.out.Reset()
		}
		news = n > 0
	}
	if c.closed && c.out.Len() == 0 {
		shutDown(c.fd)
		closeFD(&c.fd)
		return true
	}
	return news
}

func (c *conn) Read(buffer []byte) (int, error) {
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	for ; ; c.changed.Wait() {
		switch {
		case c.closed:
			return 0, net.ErrClosed
		case !c.deadline.IsZero() && !time.Now().Before(c.deadline):
			return 0, os.ErrDeadlineExceeded
		case c.in.Len() > 0:
			return c.in.Read(buffer)
		case c.ended:
			return 0, io.EOF
		}
	}
}

// Write never waits, since its callers hold locks that others cannot wait for durably.
func (c *conn) Write(data []byte) (int, error) {
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	if c.closed || c.fd == closedFD {
		return 0, net.ErrClosed
	}
	c.bridge.signal()
	return c.out.Write(data)
}

func (c *conn) Close() error {
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	c.closed = true
	c.expireAt(time.Time{})
	c.bridge.signal()
	return nil
}

func (c *conn) SetReadDeadline(deadline time.Time) error {
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	c.expireAt(deadline)
	return nil
}

func (c *conn) expireAt(deadline time.Time) {
	if c.expiry != nil {
		c.expiry.Stop()
	}
	if c.deadline, c.expiry = deadline, nil; deadline.After(time.Now()) {
		c.expiry = time.AfterFunc(time.Until(deadline), func() {
			c.bridge.mu.Lock()
			defer c.bridge.mu.Unlock()
			c.changed.Broadcast()
		})
	}
	c.changed.Broadcast()
}

func (c *conn) SetDeadline(deadline time.Time) error { return c.SetReadDeadline(deadline) }
func (*conn) SetWriteDeadline(time.Time) error       { return nil }
func (c *conn) LocalAddr() net.Addr                  { return c.address }
func (c *conn) RemoteAddr() net.Addr                 { return c.address }
