package engine_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestExpectLog(t *testing.T) {
	logging := copier(func(p pass) error {
		if p.source.Name == "b" && p.source.Annotations == nil {
			for range 60_000 {
				p.env.Logger.Info("noise")
			}
			p.env.Logger.Info("after the noise")
			metav1.SetMetaDataAnnotation(&p.source.ObjectMeta, "logged", "yes")
			return p.Update(p, p.source)
		}
		p.env.Logger.Info("copying " + p.source.Name)
		return nil
	})
	wantPass(t, judge(t, logging, applyA, "- expectLog: copying a", "- expectLog: {message: failed, count: 0}", applyB, "- expectLog: {message: after the noise, count: 1}"))
	wantFinding(t, judge(t, logging, applyA, "- expectLog: copying c"), verdict.Fail, scenario.CheckExpect, `found no logged lines that hold "copying c"`)
	wantFinding(t, judge(t, logging, applyA, "- expectLog: {message: copying, count: 0}"), verdict.Fail, scenario.CheckExpect, "not 0")
	wantFinding(t, judge(t, logging, applyA, "- expectLog: {message: coyping, count: 0}"), verdict.Pass, scenario.CheckExpect, "could not have failed")
}
