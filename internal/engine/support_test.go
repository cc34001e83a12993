package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// pass is one reconcile of a ConfigMap by the test controller, which copies it into a Secret.
type pass struct {
	context.Context
	client.Client
	env    inprocess.Env
	source *corev1.ConfigMap
}

func (p pass) copyOf() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.source.Namespace, Name: p.source.Name}}
}

// copy is the correct reconcile. It leaves a Secret that is not its own alone.
func (p pass) copy(change ...func(*corev1.Secret)) error {
	secret := p.copyOf()
	if err := p.Get(p, client.ObjectKeyFromObject(secret), secret); err == nil && !metav1.IsControlledBy(secret, p.source) {
		return nil
	}
	_, err := controllerutil.CreateOrUpdate(p, p.Client, secret, func() error {
		secret.Data = map[string][]byte{}
		for key, value := range p.source.Data {
			secret.Data[key] = []byte(value)
		}
		err := controllerutil.SetControllerReference(p.source, secret, p.Scheme())
		for _, each := range change {
			each(secret)
		}
		return err
	})
	return err
}

func (p pass) post(path string) error {
	request, err := http.NewRequestWithContext(p, http.MethodPost, p.env.MockURL("billing")+path, strings.NewReader(`{"name":"`+p.source.Name+`"}`))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.env.HTTPClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusBadRequest {
		return errors.Join(errors.New(response.Status), response.Body.Close())
	}
	return response.Body.Close()
}

// billOnce records the call after making it, so that a crash between the two bills twice.
func billOnce(p pass) error {
	if p.source.Annotations["billed"] == "" {
		if err := p.post("/accounts"); err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&p.source.ObjectMeta, "billed", "yes")
		return p.Update(p, p.source)
	}
	return p.copy()
}

func copyOnly(p pass) error { return p.copy() }

func copier(each func(pass) error) inprocess.Controller { return requeueing(neverRequeued(each)) }

func neverRequeued(each func(pass) error) func(pass) (reconcile.Result, error) {
	return func(p pass) (reconcile.Result, error) { return reconcile.Result{}, each(p) }
}

func requeueing(each func(pass) (reconcile.Result, error)) inprocess.Controller {
	return managing(func(p pass) (reconcile.Result, error) {
		if p.source.DeletionTimestamp != nil {
			return reconcile.Result{}, nil
		}
		return each(p)
	})
}

// managing reconciles every ConfigMap that exists, terminating or not.
func managing(each func(pass) (reconcile.Result, error)) inprocess.Controller {
	return starting(func(ctx context.Context, env inprocess.Env) error {
		manager, err := ctrl.NewManager(env.Config, env.ManagerOptions(ctrl.Options{}))
		if err != nil {
			return err
		}
		err = ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).
			WithOptions(controller.Options{MaxConcurrentReconciles: 2}).
			Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				p := pass{ctx, manager.GetClient(), env, &corev1.ConfigMap{}}
				if err := p.Get(ctx, request.NamespacedName, p.source); err != nil || request.Namespace != env.Namespace {
					return reconcile.Result{}, client.IgnoreNotFound(err)
				}
				return each(p)
			}))
		if err != nil {
			return err
		}
		return manager.Start(ctx)
	})
}

func starting(start func(context.Context, inprocess.Env) error) inprocess.Controller {
	billing, err := mock.Service{Routes: []mock.Route{
		{Name: "open", Request: "POST /accounts", Effect: true},
		{Name: "poll", Request: "POST /poll"},
	}}.Define()
	if err != nil {
		panic(err)
	}
	return inprocess.Controller{Name: "copier", Start: start, Reconciles: []string{"ConfigMap"}, Mocks: map[string]mock.Definition{"billing": billing}}
}

func engineOf(t testing.TB, described inprocess.Controller) *engine.Engine {
	t.Helper()
	loaded, err := inprocess.Load(described)
	if err != nil {
		t.Fatal(err)
	}
	return engine.New(engine.Config{Backend: fakes.Backend(), Operators: map[string]*operator.Operator{described.Name: loaded}})
}

// story parses a scenario from its steps. A line that is not a step is a field of the scenario.
func story(t testing.TB, controller string, lines ...string) *scenario.Scenario {
	t.Helper()
	fields, steps := "apiVersion: rehearse/v1\nkind: Scenario\nname: a story\ncontroller: "+controller+"\n", "steps:\n"
	for _, line := range lines {
		if strings.HasPrefix(line, "- ") {
			steps += line + "\n"
		} else {
			fields += line + "\n"
		}
	}
	parsed, err := scenario.Parse("story.yaml", []byte(fields+steps))
	if err != nil {
		t.Fatal(err)
	}
	return parsed[0]
}

func judge(t testing.TB, described inprocess.Controller, lines ...string) verdict.Result {
	t.Helper()
	return engineOf(t, described).Judge(t.Context(), verdict.Job{Scenario: story(t, described.Name, lines...), KeepHistory: true})
}

func source(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: %s}", name, data)
}

var (
	applyA     = "- apply: " + source("a", "{k: one}")
	applyB     = "- apply: " + source("b", "{k: one}")
	changeA    = "- patch: {object: cm/a, merge: {data: {k: two}}}"
	copiedA    = "- expect: {object: secret/a, ownedBy: cm/a, match: {stringData: {k: one}}}"
	recopiedA  = "- expect: {object: secret/a, match: {stringData: {k: two}}}"
	billedOnce = "- expectCalls: {mock: billing, route: open, count: 1}"
)

func describe(result verdict.Result) string {
	text := fmt.Sprintf("%s on the %s clock %s %v", result.Verdict, result.Clock, result.Reason, result.Notes)
	for _, finding := range result.Findings {
		text += fmt.Sprintf("\n  %s %s at %v: %s %v", finding.Severity, finding.Check, finding.At, finding.Message, finding.Diff)
	}
	return text
}

func wantPass(t testing.TB, result verdict.Result) {
	t.Helper()
	if result.Verdict != verdict.Pass {
		t.Fatalf("want a pass, got %s", describe(result))
	}
}

// wantFinding returns the finding of a check whose message holds text.
func wantFinding(t testing.TB, result verdict.Result, outcome verdict.Verdict, check scenario.Check, text string) verdict.Finding {
	t.Helper()
	at := slices.IndexFunc(result.Findings, func(f verdict.Finding) bool { return f.Check == check && strings.Contains(f.Message+f.Detail, text) })
	if result.Verdict != outcome || at < 0 {
		t.Fatalf("want %s with a finding of %s that says %q, got %s", outcome, check, text, describe(result))
	}
	return result.Findings[at]
}

func count(h *history.History, matches func(history.Entry) bool) int {
	return len(slices.DeleteFunc(slices.Clone(h.Entries), func(entry history.Entry) bool { return !matches(entry) }))
}

func marks(h *history.History, kind history.MarkKind) int {
	return count(h, func(entry history.Entry) bool { return entry.Mark != nil && entry.Mark.Kind == kind })
}
