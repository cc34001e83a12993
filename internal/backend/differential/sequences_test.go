//go:build envtest

package differential

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A template's <a|b> is a choice, and # the number of an earlier step. Few names and values make
// operations meet.
var templates = map[string]struct {
	body       string
	operations []string
}{
	"cm": {
		body: `<|data: {<a|b>: <x|z>},|data: {a: x, b: <x|z>},> <|||immutable: true,>`,
		operations: []string{
			`json cm/NAME [{op: <add|remove|replace|test>, path: /data/<a|b>, value: x}]`,
			`strategic cm/NAME {metadata: {finalizers: [a/<a|b>]}, data: {a: <x|null>}}`,
		},
	},
	"wd": {
		body: `spec: {replicas: <1|2>, <|size: <1|2|101>,> <|fixed: <a|b>,> <|tags: [<a|b|a, b>],> <|options: {<|retries: 1>},> <|ports: [{name: <a|b>, port: <1|2>}],>},
		  <|status: {replicas: <1|2>, <|conditions: [{type: <A|B>, status: <x|z>}]>}>`,
		operations: []string{
			`<merge|edit|apply|update> wd/NAME/status?OPTIONS {META, BODY}`,
			`<merge|edit> wd/NAME/scale?OPTIONS {spec: {replicas: <1|2|3>}}`,
			`merge wd/NAME {<spec|status>: {<size|ports|tags|options|conditions>: null}}`,
		},
	},
	"deploy": {
		body: `spec: {<|replicas: <1|2>,> selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
		  spec: {containers: [{name: <a|b>, image: <x|z>, <|env: [{name: <A|B>, value: <x|z>}]>}]}}}, <|status: {replicas: <1|2>}>`,
		operations: []string{
			`<merge|edit|apply|strategic> deploy/NAME/status?OPTIONS {META, status: {replicas: <1|2>}}`,
			`<merge|edit> deploy/NAME/scale?OPTIONS {spec: {replicas: <1|2|3>}}`,
			`strategic deploy/NAME?OPTIONS {META, BODY}`,
		},
	},
}

var commonTemplates = []string{
	`create KIND?OPTIONS {META, BODY}`,
	`apply KIND/NAME?OPTIONS<|&force=true> {META, BODY}`,
	`apply KIND/NAME?OPTIONS<|&force=true> {META, BODY}`,
	`<update|edit|merge> KIND/NAME?OPTIONS {META, BODY}`,
	`merge KIND/NAME {metadata: {<finalizers|labels>: null}}`,
	`delete KIND/NAME {<||propagationPolicy: <Orphan|Foreground|Background>,> <|||preconditions: {uid: "${#.metadata.uid}"},> <||||dryRun: [All]>}`,
	`<get|get|get|delete> KIND?<|labelSelector=l%3Dx|limit=1>`,
}

const (
	optionsTemplate = `fieldManager=<one|two><|||||&dryRun=All>`
	metaTemplate    = `metadata: {name: NAME, <|labels: {l: <x|z>},> <||annotations: {k: <x|z>},> <||finalizers: [a/<a|b>],> <||||resourceVersion: "${#.metadata.resourceVersion}">}`
)

var innermostChoice = regexp.MustCompile(`<[^<>]*>`)

func drawScript(t *rapid.T) []step {
	kind := rapid.SampledFrom([]string{"cm", "wd", "deploy"}).Draw(t, "kind")
	body, operations := templates[kind].body, slices.Concat(commonTemplates, templates[kind].operations)
	steps := []step{parseStep("get " + kind)}
	for range rapid.IntRange(10, 30).Draw(t, "length") {
		text := strings.NewReplacer("KIND", kind, "OPTIONS", optionsTemplate, "META", metaTemplate, "BODY", body).Replace(rapid.SampledFrom(operations).Draw(t, "operation"))
		text = strings.ReplaceAll(text, "NAME", rapid.SampledFrom([]string{"a", "a", "b"}).Draw(t, "name"))
		text = strings.ReplaceAll(text, "#", fmt.Sprint(rapid.IntRange(min(2, len(steps)), len(steps)).Draw(t, "earlier")))
		for innermostChoice.MatchString(text) {
			text = innermostChoice.ReplaceAllStringFunc(text, func(choice string) string {
				return rapid.SampledFrom(strings.Split(choice[1:len(choice)-1], "|")).Draw(t, "choice")
			})
		}
		steps = append(steps, parseStep(strings.Join(strings.Fields(text), " ")))
	}
	return append(steps, parseStep("get "+kind))
}

func TestRandomSequences(t *testing.T) {
	t.Parallel()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	var accepted, refused int
	rapid.Check(t, func(t *rapid.T) {
		steps := drawScript(t)
		result, err := try(t.Context(), steps)
		if err != nil {
			t.Fatal(err)
		}
		var script strings.Builder
		for i, step := range steps {
			if result.real[i].Code < 300 {
				accepted++
			} else {
				refused++
			}
			script.WriteString(step.text + "\n")
		}
		if diff := difference(steps, result.real, result.fake, replies); diff != "" {
			t.Fatalf("%s%s", &script, diff)
		}
	})
	t.Logf("the real server accepted %d operations and refused %d", accepted, refused)
	if accepted < refused/2 {
		t.Error("too few operations were accepted for the sequences to show much")
	}
}
