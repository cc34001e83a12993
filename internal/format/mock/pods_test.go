package mock_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

func podsOf(t *testing.T, routes ...mock.Route) mock.Pods {
	t.Helper()
	definition, err := mock.Service{Routes: routes}.Define()
	if err != nil {
		t.Fatal(err)
	}
	return definition.New().(mock.Pods)
}

func TestThePodRouteThatSpellsOutMostWins(t *testing.T) {
	pods := podsOf(t,
		mock.Route{Name: "any", Command: "ctl *"}, mock.Route{Name: "add", Command: "ctl add *"},
		mock.Route{Name: "leader", Command: "ctl add *", Labels: map[string]string{"role": "leader"}},
		mock.Route{Name: "log", Logs: true, Container: "main"}, mock.Route{Name: "http", Request: "/{path...}"})
	for _, c := range []struct {
		call mock.PodCall
		want string
	}{
		{mock.PodCall{Args: []string{"ctl", "list"}}, "any"},
		{mock.PodCall{Args: []string{"ctl", "add", "two\nlines"}}, "add"},
		{mock.PodCall{Args: []string{"ctl", "add", "a"}, Labels: map[string]string{"role": "leader"}}, "leader"},
		{mock.PodCall{Args: []string{"sudo", "ctl", "list"}}, ""},
		{mock.PodCall{Logs: true, Container: "main"}, "log"},
		{mock.PodCall{Logs: true, Container: "side"}, ""},
	} {
		if got, _, _ := pods.PodRoute(c.call); got != c.want {
			t.Errorf("%+v went to %q, want %q", c.call, got, c.want)
		}
	}
}

func TestAFailedCommandTakesNoEffectAndRepliesHoldTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pods := podsOf(t, mock.Route{Name: "add", Command: "add", Effect: true, Replies: []scenario.Reply{
			{ExitCode: new(2), Stderr: "${pod.name} is busy"},
			{JSON: map[string]any{"call": "${CALL}", "at": "${NOW}", "until": "${NOW.unix+1m}"}},
		}})
		call := mock.PodCall{Pod: "a", Args: []string{"add"}}
		if got, err := pods.CallPod(call); err != nil || got != (mock.Output{ExitCode: 2, Stderr: "a is busy"}) {
			t.Errorf("first: %+v, %v", got, err)
		}
		got, err := pods.CallPod(call)
		if err != nil || got.Receipt == nil || !got.Receipt.Effect || got.Stdout != `{"at":"2000-01-01T00:00:00Z","call":"1","until":946684860}` {
			t.Errorf("second: %+v, %v", got, err)
		}
	})
}

func TestARouteRefusesTheRepliesOfAnotherSort(t *testing.T) {
	with := func(route mock.Route, reply scenario.Reply) mock.Route {
		route.Name, route.Replies = "r", []scenario.Reply{reply}
		return route
	}
	exec, request := mock.Route{Command: "x"}, mock.Route{Request: "/"}
	for want, route := range map[string]mock.Route{
		"not with status":     with(exec, scenario.Reply{Status: 500}),
		"from 0 to 255":       with(exec, scenario.Reply{ExitCode: new(256)}),
		"goes with a request": with(exec, scenario.Reply{Stdout: "${path.id}"}),
		"a log has no stderr": with(mock.Route{Logs: true}, scenario.Reply{Stderr: "x"}),
		"under exec or logs":  with(request, scenario.Reply{Stdout: "x"}),
		"format of the time":  with(request, scenario.Reply{Body: "${NOW.iso}"}),
		"offset is a":         with(request, scenario.Reply{Body: "${NOW+soon}"}),
	} {
		if err := route.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestHostsTakeWildcardsPortsAndRanges(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"*.ns.svc", "a.b.NS.svc:80"}: true, {"*.ns.svc", "a.ns.svc.cluster.local."}: true, {"*.ns.svc", "a.other.svc"}: false,
		{"*.ns.svc", "a.ns.svc.example.com"}: false, {"a.b", "axb"}: false, {"*:8080", "10.1.2.3:8080"}: true, {"*:8080", "10.1.2.3:80"}: false,
		{"10.0.0.0/8", "10.1.2.3:80"}: true, {"10.0.0.0/8", "11.1.2.3"}: false, {"fd00::/8", "[fd00::1]:80"}: true, {"a.b:443", "a.b:443"}: true,
	} {
		if _, got := mock.MatchHost(pair[0], pair[1]); got != want {
			t.Errorf("%s against %s: got %v", pair[0], pair[1], got)
		}
	}
	exact, _ := mock.MatchHost("a.ns.svc", "a.ns.svc:8080")
	if wild, _ := mock.MatchHost("*.ns.svc:8080", "a.ns.svc:8080"); wild >= exact {
		t.Error("a wildcard outranks a whole name")
	}
}

func TestSuggestionsLeaveOutWhatVariesOrIsNotPlain(t *testing.T) {
	exec := mock.PodCall{Namespace: "ns1", Pod: "db-0", Container: "db", Args: []string{"sh", "-c", `login "p}w"`}}
	for got, want := range map[string]string{
		mock.SuggestForPod(exec): `pods: {exec: {run: {command: "sh -c *", container: "db", stdout: ""}}}`,
		mock.SuggestForRequest("", "GET", "http://db-0.db.ns1.svc:80/v1/ns1/a*b", "ns1"): `service: {hosts: ["*.${NAMESPACE}.svc"], routes: {call: {request: "GET /v1/{part2}/{part3}", json: {}}}}`,
		mock.SuggestForRequest("", "CONNECT", "https://10.244.0.7:443", "ns1"):           `service: {hosts: ["10.244.0.0/16"], routes: {call: {request: "/{path...}", json: {}}}}`,
		mock.SuggestForRequest("shop", "PUT", "http://shop/items/12", "ns1"):             `shop: {routes: {call: {request: "PUT /items/{part2}", json: {}}}}`,
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
