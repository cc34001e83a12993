package httpbody_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"
	"testing/iotest"

	"github.com/rehearse/rehearse/fakes/mailgun"
	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/launch/webhook"
)

func TestABodyIsReadWholeUpToItsLimit(t *testing.T) {
	const limit = 1 << 20
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	for _, size := range []int{0, 1, 512, 256 << 10, 256<<10 + 1, limit, limit + 1} {
		content := bytes.Repeat([]byte("0123456"), size)[:size]
		for _, declared := range []int64{-1, 0, 1, int64(size)} {
			got, err := httpbody.Read(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(content))), declared, limit)
			if size > limit && !httpbody.IsTooLarge(err) || size <= limit && (err != nil || !bytes.Equal(got, content)) {
				t.Errorf("%d bytes, declared as %d: got %d, %v", size, declared, len(got), err)
			}
		}
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("files are left: %v, %v", left, err)
	}
	if _, err := httpbody.Read(iotest.ErrReader(io.ErrUnexpectedEOF), 9, limit); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a body that breaks off: %v", err)
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestAClientThatSendsAllBeforeItReadsGetsItsRefusal(t *testing.T) {
	const size = 4 * httpbody.Limit
	for name, handler := range map[string]http.Handler{"Mailgun": mailgun.New(mailgun.Options{}), "the webhook proxy": &webhook.Proxy{}} {
		server := httptest.NewServer(handler)
		defer server.Close()
		for _, declared := range []int64{size, -1} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			code, err := sendAll(server, io.LimitReader(endless{}, size), declared)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || code != http.StatusRequestEntityTooLarge || allocated > 4<<20 {
				t.Errorf("%s, length %d: %d, %v, with %d MiB allocated", name, declared, code, err, allocated>>20)
			}
		}
	}
}

func sendAll(server *httptest.Server, body io.Reader, declared int64) (code int, err error) {
	connection, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		return 0, err
	}
	defer connection.Close()
	request, err := http.NewRequest(http.MethodPost, server.URL+"/v3/example.com/messages", body)
	if err != nil {
		return 0, err
	}
	request.ContentLength = declared
	request.SetBasicAuth("api", "key")
	if err := request.Write(connection); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
