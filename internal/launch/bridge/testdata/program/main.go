// This program does one thing with time, as its first argument says, and prints what it saw.
package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

var began = time.Now()

func say(what ...any) { fmt.Println(append([]any{time.Since(began)}, what...)...) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var garbage [][]byte

func main() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	switch os.Args[1] {
	case "timers":
		runtime.GOMAXPROCS(4)
		say(time.Now().UTC().Year())
		time.AfterFunc(90*time.Minute, func() { say("func") })
		time.Sleep(time.Hour)
		say("sleep")
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		<-ctx.Done()
		say("context")
		listener := must(net.Listen("tcp", ":0"))
		connection := must(net.Dial("tcp", listener.Addr().String()))
		connection.SetReadDeadline(time.Now().Add(time.Hour))
		_, err := connection.Read(make([]byte, 1))
		say("deadline", os.IsTimeout(err))
		for range 2000 {
			garbage = append(garbage[max(0, len(garbage)-100):], make([]byte, 1<<16))
		}
		runtime.GC()
		say("collected")
	case "nap":
		time.Sleep(20 * time.Millisecond)
		fmt.Println(time.Since(began) >= 20*time.Millisecond, time.Now().Year() > 2020)
	case "tickers":
		for _, period := range []time.Duration{500 * time.Millisecond, 10 * time.Second} {
			go func() {
				for range time.Tick(period) {
				}
			}()
		}
		go func() {
			for range time.Tick(24 * time.Hour) {
				say("tick")
			}
		}()
		for {
			time.Sleep(10 * time.Minute)
			say("requeue")
		}
	case "restless":
		time.AfterFunc(time.Hour+time.Microsecond, func() { say("on time") })
		for {
			time.Sleep(time.Millisecond)
		}
	case "client":
		client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true,
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 15 * time.Second},
		}}
		for _, path := range []string{"/echo", "/slow", "/never", "/echo"} {
			if response, err := client.Post(os.Args[2]+path, "", bytes.NewReader(make([]byte, 3<<20))); err != nil {
				say(path, "timeout", os.IsTimeout(err))
			} else {
				say(path, response.Proto, must(io.Copy(io.Discard, response.Body)))
			}
			time.Sleep(time.Hour)
		}
	case "server":
		time.Sleep(time.Second)
		panic(http.ListenAndServe(":9443", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Minute)
			host, _, _ := net.SplitHostPort(r.RemoteAddr)
			fmt.Fprint(w, host, " at ", time.Since(began))
		})))
	case "loud":
		fmt.Println(string(bytes.Repeat([]byte("x"), 1<<20)))
	case "spin":
		for time.Since(began) < time.Second {
		}
	case "block":
		var ends [2]int
		syscall.Pipe(ends[:])
		syscall.Read(ends[0], make([]byte, 1))
	case "child":
		exec.Command("/bin/sh", "-c", ":").Run()
	case "dial":
		_, err := net.Dial("tcp", os.Args[2])
		say(err != nil)
	case "panic":
		time.Sleep(time.Hour)
		panic("as asked")
	}
}
