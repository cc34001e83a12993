//go:build unix

package bridge

import (
	"errors"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The sockets here are bare and non-blocking. A goroutine that waited in Go's own poller would keep
// the bubble's clock still for as long as the program was idle.

const closedFD = -1

// private makes descriptors that no process started meanwhile inherits.
func private(open func() ([]int, error)) ([]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := open()
	if err != nil {
		return []int{closedFD}, err
	}
	for _, fd := range fds {
		unix.CloseOnExec(fd)
	}
	_ = unix.SetNonblock(fds[0], true) // fails only for a closed descriptor
	return fds, nil
}

// channel returns the two ends of a pipe or, for both directions, of a socket.
func channel(bothWays bool) (ours int, theirs *os.File, err error) {
	fds, err := private(func() ([]int, error) {
		if bothWays {
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			return pair[:], err
		}
		pair := make([]int, 2)
		return pair, unix.Pipe(pair)
	})
	if err != nil {
		return closedFD, nil, err
	}
	return fds[0], os.NewFile(uintptr(fds[1]), "bridge"), nil
}

func socket(family int, use func(fd int) error) (int, error) {
	fds, err := private(func() ([]int, error) {
		fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
		return []int{fd}, err
	})
	if err == nil {
		if err = use(fds[0]); err != nil {
			closeFD(&fds[0])
		}
	}
	return fds[0], err
}

func listen(fd int, address unix.Sockaddr) error {
	if err := unix.Bind(fd, address); err != nil {
		return err
	}
	return unix.Listen(fd, unix.SOMAXCONN)
}

func listenUnix(path string) (int, error) {
	return socket(unix.AF_UNIX, func(fd int) error { return listen(fd, &unix.SockaddrUnix{Name: path}) })
}

func listenTCP(address netip.AddrPort) (int, error) {
	return socket(unix.AF_INET, func(fd int) error {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
		err := listen(fd, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())})
		if errors.Is(err, unix.EADDRINUSE) {
			readable(nil, 10*time.Millisecond) // the caller tries again, but its pauses take no real time
		}
		return os.NewSyscallError("listen", err)
	})
}

func dialUnix(path string) (int, error) {
	return socket(unix.AF_UNIX, func(fd int) error {
		if unix.Connect(fd, &unix.SockaddrUnix{Name: path}) != nil {
			return os.NewSyscallError("connect", unix.ECONNREFUSED)
		}
		return nil
	})
}

// acceptFD returns closedFD when no connection is waiting.
func acceptFD(listener int) int {
	fds, _ := private(func() ([]int, error) {
		fd, _, err := unix.Accept(listener)
		return []int{fd}, err
	})
	return fds[0]
}

// readable waits, for limit at most, until one of the descriptors has data or has ended.
func readable(fds []int, limit time.Duration) []bool {
	polled, ready := make([]unix.PollFd, len(fds)), make([]bool, len(fds))
	for i, fd := range fds {
		polled[i] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	}
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Poll(polled, int(limit.Milliseconds()))
	}
	for i := range polled {
		ready[i] = polled[i].Revents != 0
	}
	return ready
}

func read(fd int, buffer []byte) (n int, open bool) {
	n, err := unix.Read(fd, buffer)
	return max(n, 0), n > 0 || errors.Is(err, unix.EAGAIN)
}

func write(fd int, data []byte) (n int, open bool) {
	n, err := unix.Write(fd, data)
	return max(n, 0), err == nil || errors.Is(err, unix.EAGAIN)
}

// shutDown is seen at once, even while a process that is being forked holds a copy of the socket.
func shutDown(fd int) { _ = unix.Shutdown(fd, unix.SHUT_RDWR) }

func closeFD(fd *int) {
	if *fd != closedFD {
		_ = unix.Close(*fd)
		*fd = closedFD
	}
}

// realNow reads the clock that the bubble hides.
func realNow() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}
