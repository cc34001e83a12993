package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

func TestLoad(t *testing.T) {
	t.Setenv("SHOP", "my ${shop}")
	t.Setenv("SHOP_PORT", "9443")
	loaded, err := project.Load("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := &project.Controller{
		Name: "shop", Build: []string{"go", "build", "-o", "bin/my ${shop}"},
		Command: []string{"bin/my $${shop}", "--probes=127.0.0.1:${PORT.health}"}, Args: []string{"2"},
		Env:   map[string]string{"BILLING_URL": "${mocks.billing.url}", "DEBUG": "yes"},
		Image: "shop:dev", CRDs: []string{filepath.Join("config", "crd")}, RBAC: []string{"role.yaml"}, Webhooks: []string{"hooks.yaml"},
		ExternalCRDs: []project.ExternalCRDs{{Path: "others"}, {Module: "sigs.k8s.io/cluster-api", Path: "core"}},
		Manifests:    []project.Manifests{{Command: []string{"kustomize", "build"}}},
		Setup:        []string{"setup.yaml"},
		SetupObjects: []*kube.Object{{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "key"}}}},
		Reconciles:   []string{"shops"}, Namespace: "shop-system", WebhookPort: 9443,
		Allow: []scenario.Waiver{{Check: scenario.CheckCleanup, Kind: "pvc", Because: "data is kept"}},
	}
	if diff := cmp.Diff(want, loaded.Controllers["shop"], cmpopts.IgnoreTypes(yamlfile.Position{}, &yamlfile.Node{})); diff != "" {
		t.Error(diff)
	}
	billing := loaded.Mocks["billing"]
	if !loaded.Mocks["mail"].Mail || strings.Join(append(billing.Routes, billing.Hosts...), " ") != "open get billing.example.com" {
		t.Errorf("got the mocks %+v", loaded.Mocks)
	}
	if loaded.Quiet != 250*time.Millisecond || !filepath.IsAbs(loaded.Dir) || filepath.Base(loaded.Dir) != "testdata" {
		t.Errorf("got %+v", loaded)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"contrllers: {}":                                               `3:1: project: unknown field "contrllers"; did you mean "controllers"?`,
		"controllers: {a: {comand: [x]}}":                              `3:19: a: unknown field "comand"; did you mean "command"?`,
		"controllers: {a: {}}":                                         `3:15: the controller a needs a command`,
		"controllers: {a: {command: []}}":                              `3:15: the controller a needs a command`,
		"controllers: {a: x}":                                          `3:18: a takes a map`,
		"controllers: [a]":                                             `3:14: controllers takes a map, not a list`,
		"controllers: {a: {command: go run .}}":                        `3:28: command takes a list of words, since no shell splits it: [go, run, .]`,
		"controllers: {a: {command: ['${env.REHEARSE_UNSET}']}}":       `3:29: the environment variable REHEARSE_UNSET is not set`,
		"controllers: {a: {command: ['${KUBECONFG}']}}":                `3:29: unknown variable ${KUBECONFG}; did you mean ${KUBECONFIG}?`,
		"controllers: {a: {command: ['${mocks.x.url}']}}":              `3:29: unknown mock "x"`,
		"controllers: {a: {command: x, crds: '${HOME}'}}":              `3:37: ${HOME} has no value here`,
		"controllers: {a: {command: x, webhookPort: 70000}}":           `3:31: webhookPort takes a port`,
		"controllers: {a: {command: x, namespace: My_Own}}":            `3:31: "My_Own" cannot name a namespace`,
		"controllers: {a: {command: x, manifests: [{}]}}":              `3:43: an entry of manifests is a path or`,
		"controllers: {a: {command: x, manifests: {comand: [y]}}}":     `3:43: manifests: unknown field "comand"`,
		"mocks: {m: {}}":                                               `3:9: the mock m needs routes, or a type`,
		"mocks: {m: {type: mailgnu}}":                                  `3:19: type: unknown value "mailgnu"; did you mean "mailgun"?`,
		"mocks: {m: {type: mailgun, hosts: ['https://a.example']}}":    `3:36: hosts takes host names`,
		"mocks: {m: {routes: {r: {status: 200}}}}":                     `3:25: r needs "request"`,
		"mocks: {m: {routes: {r: [a]}}}":                               `3:25: r takes text, not a list`,
		"mocks: {m: {routes: {r: {request: /, idempotencyKey: a b}}}}": `3:38: idempotencyKey takes the name of a header`,
		"controllers: {a: {command: x, args: -a -b}}":                  `3:37: args takes a list of words`,
		"controllers: {a: {command: x, env: {KUBECONFIG: mine}}}":      `3:37: KUBECONFIG is set for the controller`,
		"mocks: {m: {routes: {r: {request: GET a}}}}":                  `3:26: request takes a method and a path`,
		"mocks: {m: {routes: {r: {request: /, status: 7}}}}":           `3:25: status takes an HTTP status`,
		"mocks: {m: {routes: {r: {request: /, body: '${CAL}'}}}}":      `3:44: unknown variable ${CAL}; did you mean ${CALL}?`,
		"mocks: {m: {routes: {r: {request: /, body: '${path.a}'}}}}":   `3:22: ${path.a}: unknown part of the path`,
		"mocks: {m: {routes: {r: /, s: /}}}":                           `3:9: routes r and s take the same requests`,
		"---\nkind: Project":                                           `4:1: a project file holds one Project`,
	} {
		_, err := project.Parse("p.yaml", []byte("apiVersion: rehearse/v1\nkind: Project\n"+text))
		if mistakes := yamlfile.Split(err); len(mistakes) != 1 || !strings.HasPrefix(mistakes[0].Error(), "p.yaml:"+want) {
			t.Errorf("%s\ngot  %v\nwant p.yaml:%s", text, err, want)
		}
	}
}

func TestFindLooksUpward(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("a/b/rehearse.yaml", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("a/rehearse.yml", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if got := project.Find("a/b"); got != filepath.Join("a", "rehearse.yml") {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	content, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(strings.ReplaceAll(string(content), "${env.SHOP_PORT}", "1"))
	f.Setenv("SHOP", "shop")
	f.Fuzz(func(t *testing.T, text string) {
		loaded, err := project.Parse("p.yaml", []byte(text))
		if err != nil {
			return
		}
		for name, definition := range loaded.Mocks {
			if definition.New == nil || definition.New().Script(definition.Routes[0], nil) != nil {
				t.Errorf("the mock %q loaded, and does not work", name)
			}
		}
	})
}
