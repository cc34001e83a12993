//go:build !unix

package bridge

import (
	"errors"
	"net/netip"
	"os"
	"time"
)

const closedFD = -1

var errNotUnix = errors.New("running a controller as an executable needs Linux or macOS; on Windows, use WSL")

func channel(bool) (int, *os.File, error)        { return closedFD, nil, errNotUnix }
func listenUnix(string) (int, error)             { return closedFD, errNotUnix }
func listenTCP(netip.AddrPort) (int, error)      { return closedFD, errNotUnix }
func dialUnix(string) (int, error)               { return closedFD, errNotUnix }
func acceptFD(int) int                           { return closedFD }
func readable(fds []int, _ time.Duration) []bool { return make([]bool, len(fds)) }
func read(int, []byte) (int, bool)               { return 0, false }
func write(int, []byte) (int, bool)              { return 0, false }
func shutDown(int)                               {}
func closeFD(*int)                               {}
func realNow() time.Duration                     { return 0 }
