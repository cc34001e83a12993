package project

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/mock/mailgun"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

func (r *reader) mock(field yamlfile.Field, file mockFile) mock.Definition {
	hosts := r.mockHosts(field.Key, file)
	routes := file.Source.Get("routes").Entries()
	commands, logs := file.Source.Get("exec").Entries(), file.Source.Get("logs").Entries()
	declared := len(routes) + len(commands) + len(logs)
	if file.Source.Get("type") != nil {
		if declared > 0 {
			r.Add(file.Source.Locate(field.At, "routes"), "a mock has a type or routes, not both")
		}
		definition := mailgun.Options{}.Mock()
		for _, host := range hosts {
			if !slices.Contains(definition.Hosts, host) {
				definition.Hosts = append(definition.Hosts, host)
			}
		}
		return definition
	}
	if declared == 0 && !slices.ContainsFunc([]string{"routes", "exec", "logs", "type"}, file.Source.Misspells) {
		r.Add(field.At, "the mock %s needs routes, or a type", field.Key)
	}
	service := mock.Service{Hosts: hosts}
	for _, entry := range routes {
		if route, valid := r.route(entry, file.Routes[entry.Key]); valid {
			service.Routes = append(service.Routes, route)
		}
	}
	for _, entry := range commands {
		exec := file.Exec[entry.Key]
		if exec.Command == "" {
			continue // The decoder has said so.
		}
		if route, valid := r.podRoute(entry, mock.Route{Command: exec.Command, Effect: exec.Effect}, exec.podRouteFile, exec.Source); valid {
			service.Routes = append(service.Routes, route)
		}
	}
	for _, entry := range logs {
		log := file.Logs[entry.Key]
		if route, valid := r.podRoute(entry, mock.Route{Logs: true}, log.podRouteFile, log.Source); valid {
			service.Routes = append(service.Routes, route)
		}
	}
	if service.Routes == nil {
		return mock.Definition{}
	}
	definition, err := service.Define()
	r.Include(field.At, err)
	return definition
}

func (r *reader) mockHosts(name string, file mockFile) []string {
	const namespace = "${NAMESPACE}"
	hosts := file.Hosts
	for i, node := range file.Source.Get("hosts").Each() {
		parts := strings.Split(hosts[i], namespace)
		for j, part := range parts {
			parts[j] = strings.ToLower(r.settled(node.At, part))
		}
		hosts[i] = strings.Join(parts, namespace)
		if _, err := netip.ParsePrefix(hosts[i]); err != nil && strings.ContainsAny(hosts[i], "/ ") || hosts[i] == "" {
			r.Add(node.At, "hosts takes host names, such as api.example.com, not %s", node.Describe())
		} else if other := r.hosts[hosts[i]]; other != "" && other != name {
			r.Add(node.At, "the mock %s answers for %s already", other, hosts[i])
		}
		r.hosts[hosts[i]] = name
	}
	return hosts
}

func (r *reader) route(field yamlfile.Field, file routeFile) (route mock.Route, valid bool) {
	source := file.Source
	route = mock.Route{Name: field.Key, Request: file.Request, Effect: file.Effect, IdempotencyKey: file.IdempotencyKey}
	replies := file.List(source, &r.Mistakes)
	r.checkReplyVariables(source, "request")
	if header := file.IdempotencyKey; header != "" && !httpguts.ValidHeaderFieldName(header) {
		r.Add(source.Locate(field.At, "idempotencyKey"), "idempotencyKey takes the name of a header, such as Idempotency-Key, not %q", header)
	}
	if file.Request == "" {
		return route, false
	}
	if err := route.Validate(); err != nil {
		r.Include(source.Locate(field.At, "request"), err)
		return route, false
	}
	return r.withReplies(field, route, replies)
}

func (r *reader) podRoute(field yamlfile.Field, route mock.Route, file podRouteFile, source *yamlfile.Node) (_ mock.Route, valid bool) {
	if source == nil {
		source = &yamlfile.Node{At: field.At}
	}
	route.Name, route.Labels, route.Container = field.Key, file.Labels, file.Container
	r.checkReplyVariables(source, "command")
	if strings.Contains(route.Command, "${NAMESPACE}") {
		r.Add(source.Locate(field.At, "command"), "command takes no variables: write * where the namespace stands")
	}
	return r.withReplies(field, route, file.List(source, &r.Mistakes))
}

// checkReplyVariables passes over the key that says which calls the route takes.
func (r *reader) checkReplyVariables(source *yamlfile.Node, patternKey string) {
	source.Walk("", func(key string, node *yamlfile.Node) {
		for _, name := range vars.Names(node.Text) {
			if !scenario.IsReplyVariable(name) && key != patternKey && node != source {
				r.Add(node.At, "%s", scenario.UnknownReplyVariable(name))
			}
		}
	})
}

func (r *reader) withReplies(field yamlfile.Field, route mock.Route, replies []scenario.Reply) (_ mock.Route, valid bool) {
	route.Replies = replies
	if slices.ContainsFunc(replies, func(reply scenario.Reply) bool { return reply.Validate() != nil }) {
		return route, false
	}
	err := route.Validate()
	r.Include(field.At, err)
	return route, err == nil
}
