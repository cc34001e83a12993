package step

import (
	"cmp"
	"time"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// The fields that several steps have.

type named struct {
	Name string `yaml:"name,beside" doc:"What reports call this step."`
}

func (f named) fill(step *scenario.Step) { step.Name = cmp.Or(step.Name, f.Name) }

type settling struct {
	Settle *bool `yaml:"settle,beside" doc:"With false, the next step does not wait for the controller to rest."`
}

func (f settling) fill(step *scenario.Step) { step.NoSettle = f.Settle != nil && !*f.Settle }

type acting struct {
	named
	settling
}

func (f acting) fill(step *scenario.Step) {
	f.named.fill(step)
	f.settling.fill(step)
}

type expecting struct {
	named
	Within *time.Duration `yaml:"within,beside" doc:"How long it may take to come true."`
	Holds  time.Duration  `yaml:"holds,beside" doc:"How long it must then stay true."`
}

func (f expecting) fill(step *scenario.Step) {
	f.named.fill(step)
	step.Within, step.Holds = f.Within, f.Holds
}

type namespaced struct {
	Namespace string `yaml:"namespace,beside" doc:"Another namespace than the scenario's own."`
}

type target struct {
	Object string `yaml:"object,required,short" doc:"KIND/NAME, as kubectl names it."`
	namespaced
}

func (f target) ref(step *scenario.Step, r *scenario.Reader) scenario.Ref {
	if f.Object == "" {
		return scenario.Ref{At: step.At} // The decoder has said why.
	}
	return *r.Ref(step.Source.Get("object"), f.Namespace)
}

// refuseEmpty records the fields that are there, and would check nothing.
func refuseEmpty(step *scenario.Step, r *scenario.Reader, keys ...string) {
	for _, key := range keys {
		node := step.Source.Get(key)
		if node == nil {
			continue
		}
		if len(node.Fields)+len(node.Items) == 0 && (node.Text == "" || node.Kind == yamlfile.Null) {
			r.AddFollowing(step.Locate(key), "an empty %s checks nothing", key)
		}
		for _, item := range node.Items {
			if item.Text == "" {
				r.AddFollowing(item.At, "an empty %s checks nothing", key)
			}
		}
	}
}
