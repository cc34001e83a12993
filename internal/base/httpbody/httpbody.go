// Package httpbody reads HTTP bodies within a limit, so that no peer can fill the memory.
package httpbody

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
)

const (
	// APILimit is kube-apiserver's limit on a request.
	APILimit = 3 << 20
	// Limit is the limit on every other body. It leaves room for Mailgun's largest message.
	Limit = 32 << 20

	// maxUndeclared is how much of a body of unknown length is held in memory before its end is seen.
	maxUndeclared = 256 << 10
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
// past the limit is never held in memory.
func Read(body io.Reader, length int64, limit int) ([]byte, error) {
	if body == nil || body == http.NoBody {
		return nil, nil
	}
	if length > int64(limit) {
		return nil, TooLargeError{limit}
	}
	var start bytes.Buffer
	start.Grow(int(max(length, 0)) + bytes.MinRead)
	held := min(max(length, maxUndeclared), int64(limit))
	if _, err := start.ReadFrom(io.LimitReader(body, held+1)); err != nil {
		return nil, err
	}
	if int64(start.Len()) <= held {
		return start.Bytes(), nil
	}
	return readThroughFile(io.MultiReader(&start, body), limit)
}

// readThroughFile keeps a body on disk until it is known to be within the limit.
func readThroughFile(body io.Reader, limit int) ([]byte, error) {
	file, err := os.CreateTemp("", "rehearse-body-")
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	size, err := io.Copy(file, io.LimitReader(body, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if size > int64(limit) {
		return nil, TooLargeError{limit}
	}
	return os.ReadFile(file.Name())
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
