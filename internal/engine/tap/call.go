package tap

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Call is a controller's request to the API or to a mock, as Config.Intercept sees it.
type Call struct {
	Context    context.Context
	Controller string
	// Request and Resource describe a call to the API. Lists says that it fetches a whole collection.
	Request  *history.Request
	Resource kube.Resource
	Lists    bool
	// Mock and Route describe a call to a mock, whose Request is empty unless it is for pods/exec or pods/log.
	Mock, Route string
	// Send passes the call on, and Refuse answers it with a status. Both record it.
	Send   func() (*http.Response, error)
	Refuse func(code int) (*http.Response, error)

	connection *Connection
	entry      history.Entry
}

// injectedMessage is the text of every refusal that a fault makes.
const injectedMessage = "refused by an injected fault"

func (c *Call) String() string {
	if c.Mock != "" {
		return c.Mock + " " + c.Route
	}
	return strings.TrimSuffix(c.Request.Verb+" "+c.Request.Key.String()+"/"+c.Request.Subresource, "/")
}

// Closed reports whether the call's connection has been closed.
func (c *Call) Closed() bool {
	c.connection.tap.mutex.Lock()
	defer c.connection.tap.mutex.Unlock()
	return c.connection.isClosed
}

// MarkFaulted names in the history the fault that hit the call.
func (c *Call) MarkFaulted(action scenario.Action) {
	if c.Request.Fault = action; c.entry.Call != nil {
		c.entry.Call.Fault = action
	}
	c.connection.tap.mutex.Lock()
	defer c.connection.tap.mutex.Unlock()
	c.connection.leaseFault = c.connection.leaseFault || c.Request.IsLock()
}

// RecordUnsent records a call that gets no answer.
func (c *Call) RecordUnsent() { c.connection.record(c.entry) }

// Crash closes the connection as if its controller had died, and returns what the caller then sees.
func (c *Call) Crash() error {
	c.connection.close(true)
	return ErrReset
}

// Wait holds the call up, and with it the run's rest.
func (c *Call) Wait(length time.Duration) error {
	t := c.connection.tap
	defer t.config.Recorder.Signal()
	defer t.count(&t.delayed)()
	defer t.config.Recorder.NoteInput()
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-c.connection.closed:
		return ErrReset
	case <-c.Context.Done():
		return c.Context.Err()
	}
}
