package run

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// ErrNeedsPrevious ends a run whose script turns out to upgrade, so that it is played again on the previous release.
var ErrNeedsPrevious = errors.New("the story must start on the previous release")

// firstRelease returns the release of a controller that the run starts on.
func (c Config) firstRelease(op *operator.Operator) *operator.Operator {
	if slices.Contains(c.OnPrevious, op.Name) {
		return op.Previous
	}
	return op
}

// firstCRDs returns the CRDs that the run starts with.
func (c Config) firstCRDs() (all []*apiextensionsv1.CustomResourceDefinition) {
	if len(c.OnPrevious) == 0 {
		return c.Controllers.CRDs
	}
	for _, op := range c.Controllers.Operators {
		all = operator.AddCRDs(all, c.firstRelease(op).CRDs)
	}
	return all
}

// onPrevious reports whether some controller has yet to be upgraded.
func (r *Run) onPrevious() bool {
	return slices.ContainsFunc(r.Supervisor.Controllers, func(c *supervisor.Controller) bool { return c.Next() != nil })
}

// comparesUpgrade reports whether the run has been upgraded, and is to reach what its baseline does.
func (r *Run) comparesUpgrade() bool { return r.upgraded && r.Baseline != nil }

// disturbed reports whether the controller has something to recover from.
func (r *Run) disturbed() bool { return r.Faults.AnyFired() || r.comparesUpgrade() }

// Upgrade moves those of the controllers that run their previous release on to their own.
func (r *Run) Upgrade(controllers []*supervisor.Controller) error {
	due := slices.DeleteFunc(slices.Clone(controllers), func(c *supervisor.Controller) bool { return c.Next() == nil })
	if len(due) == 0 {
		return r.nothingToUpgrade(controllers)
	}
	r.upgraded = true
	for _, c := range due {
		previous, next := c.Operator, c.Next()
		if err := r.Supervisor.Upgrade(c, r.Objects.client, func() error { return r.Objects.replaceCRDs(previous, next) }); err != nil {
			return err
		}
		if err := r.upgradeSetup(previous, next); err != nil {
			return err
		}
		if delete(r.Roles, c.Name); c.Role != nil {
			r.Roles[c.Name] = c.Role
		}
	}
	return nil
}

func (r *Run) nothingToUpgrade(controllers []*supervisor.Controller) error {
	switch {
	case !slices.ContainsFunc(controllers, func(c *supervisor.Controller) bool { return c.Previous != nil }):
		return Mistake(errors.New(operator.NoPrevious))
	case len(r.OnPrevious) == 0:
		return ErrNeedsPrevious
	}
	return Mistake(errors.New(operator.UpgradedAlready))
}

// upgradeSetup leaves alone what both releases ship alike, which the previous one may have filled in.
func (r *Run) upgradeSetup(previous, next *operator.Operator) error {
	changed := *next
	changed.Setup = slices.DeleteFunc(slices.Clone(next.Setup), func(object *kube.Object) bool {
		return previous.Namespace == next.Namespace && slices.ContainsFunc(previous.Setup, func(old *kube.Object) bool { return reflect.DeepEqual(old, object) })
	})
	if err := r.installSetup(&changed); err != nil {
		return fmt.Errorf("setting up the new release of %q: %w", next.Name, err)
	}
	return nil
}

// StartOnPrevious is for a script that is going to upgrade.
func (l *Live) StartOnPrevious() error {
	return l.try(func() error {
		if len(l.run.OnPrevious) > 0 {
			return nil
		}
		return l.run.nothingToUpgrade(l.run.Supervisor.Controllers)
	})
}
