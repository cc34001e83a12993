package supervisor

import (
	"fmt"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// Next returns the release that a controller has yet to be upgraded to, or nil.
func (c *Controller) Next() *operator.Operator { return c.next }

// Upgrade replaces a controller's previous release by its own. install is called while neither release runs and
// no webhook is installed. A controller that was stopped stays so.
func (s *Supervisor) Upgrade(c *Controller, client *kube.Client, install func() error) error {
	running := c.Running()
	if err := s.Stop(history.Stopped, c); err != nil {
		return err
	}
	if err := c.webhooks.Uninstall(s.Context, client); err != nil {
		return fmt.Errorf("removing the webhooks of the previous release: %w", err)
	}
	s.Recorder.OnPrevious(c.Name, false)
	s.Recorder.Mark(c.Name, history.Mark{Kind: history.Upgraded})
	if err := install(); err != nil {
		return err
	}
	c.Operator, c.next, c.exits = c.next, nil, 0
	c.Role = rbac.New(c.Operator, s.World.Namespace())
	if err := s.installWebhooks(c, client); err != nil || !running {
		return err
	}
	return s.Start(c)
}
