// Package httpbody reads HTTP bodies within a limit, so that no peer can fill the memory.
package httpbody

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
)

const (
	// APILimit is kube-apiserver's limit on a request.
	APILimit = 3 << 20
	// Limit is the limit on every other body. It leaves room for Mailgun's largest message.
	Limit = 32 << 20

	// maxDiscarded ends the wait for a body that has no end.
	maxDiscarded = 4 << 30
)

// TooLargeError is the error of a body that is longer than its limit.
type TooLargeError struct{ Limit int }

func (e TooLargeError) Error() string {
	return fmt.Sprintf("the body is larger than %d MiB", e.Limit>>20)
}

// IsTooLarge reports whether err is a TooLargeError.
func IsTooLarge(err error) bool { return errors.As(err, new(TooLargeError)) }

// Status returns the code with which to refuse a request whose body could not be read.
func Status(err error) int {
	if IsTooLarge(err) {
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}

// Read returns a body whose declared length is given, or is not positive if it is unknown. A body
// past the limit costs at most the limit in memory, and nothing if its length was declared.
func Read(body io.Reader, length int64, limit int) ([]byte, error) {
	if body == nil || body == http.NoBody {
		return nil, nil
	}
	if length > int64(limit) {
		return nil, TooLargeError{limit}
	}
	// One buffer that grows would leave several times its size as garbage.
	var full [][]byte
	piece, total := make([]byte, 0, max(length+1, bytes.MinRead)), 0
	for {
		n, err := body.Read(piece[len(piece):cap(piece)])
		piece, total = piece[:len(piece)+n], total+n
		switch {
		case total > limit:
			return nil, TooLargeError{limit}
		case err == io.EOF && full == nil:
			return piece, nil
		case err == io.EOF:
			return bytes.Join(append(full, piece), nil), nil
		case err != nil:
			return nil, err
		case len(piece) == cap(piece):
			full, piece = append(full, piece), make([]byte, 0, min(total, 1<<20))
		}
	}
}

// Draining discards what next leaves unread of a request's body, before a refusal goes out. Many
// clients send all before they read, and would otherwise get a broken pipe in its place.
func Draining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Body == nil || request.Body == http.NoBody {
			next.ServeHTTP(w, request)
			return
		}
		inner := *request
		inner.Body = io.NopCloser(request.Body)
		next.ServeHTTP(drainingWriter{w, request.Body}, &inner)
	})
}

type drainingWriter struct {
	http.ResponseWriter
	body io.Reader
}

func (w drainingWriter) WriteHeader(code int) {
	if code >= http.StatusBadRequest {
		_, _ = io.CopyN(io.Discard, w.body, maxDiscarded) // A client that has gone needs no reply.
	}
	w.ResponseWriter.WriteHeader(code)
}

// Unwrap lets an http.ResponseController flush and hijack.
func (w drainingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
