package step

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// writing holds the fields of a step that writes to the server.
type writing struct {
	acting
	Rejected *rejectionFile `yaml:"rejected,beside" doc:"The server or a webhook must refuse this write."`
	Warns    string         `yaml:"warns,beside" doc:"Text of a warning that the server or a webhook must answer with."`
}

type rejectionFile struct {
	Reason  string `yaml:"reason,short" doc:"The reason of the refusal, such as Invalid or Forbidden."`
	Message string `yaml:"message" doc:"Text that the refusal's message holds."`
}

func (f writing) fill(step *scenario.Step, r *scenario.Reader) {
	f.acting.fill(step)
	refuseEmpty(step, r, "warns")
	if step.Warns = f.Warns; f.Rejected == nil {
		return
	}
	switch step.Source.Get("rejected").Value {
	case true:
		step.Rejected = &scenario.Rejection{}
	case false:
	default:
		step.Rejected = (*scenario.Rejection)(f.Rejected)
	}
}

// judgeWrite compares the server's answer to a step's write with the one that the step expects.
func judgeWrite(step scenario.Step, key kube.Key, err error) error {
	var refusal apierrors.APIStatus
	wanted := step.Rejected
	switch {
	case err != nil && !errors.As(err, &refusal):
		return err
	case err == nil && wanted == nil:
		return nil
	case err == nil:
		return run.Failf(&key, "the server accepted %s, which it should have rejected", step)
	case wanted == nil:
		return run.Failf(&key, "the server rejected %s: %v", step, err)
	}
	status := refusal.Status()
	// A webhook's refusal may carry only a code.
	reason := cmp.Or(string(status.Reason), strings.ReplaceAll(http.StatusText(int(status.Code)), " ", ""))
	if wanted.Reason != "" && wanted.Reason != reason {
		return run.Failf(&key, "%s was rejected as %s, not as %s: %v", step, reason, wanted.Reason, err)
	}
	if !strings.Contains(status.Message, wanted.Message) {
		return run.Failf(&key, "%s was rejected with a message that lacks %q: %v", step, wanted.Message, err)
	}
	return nil
}
