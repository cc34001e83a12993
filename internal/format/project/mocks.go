package project

import (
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
	if file.Source.Get("type") != nil {
		if len(routes) > 0 {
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
	if len(routes) == 0 && !file.Source.Misspells("routes") && !file.Source.Misspells("type") {
		r.Add(field.At, "the mock %s needs routes, or a type", field.Key)
	}
	service := mock.Service{Hosts: hosts}
	for _, entry := range routes {
		if route, valid := r.route(entry, file.Routes[entry.Key]); valid {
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
	hosts := r.allSettled(file.Source, "hosts", file.Hosts)
	for i, node := range file.Source.Get("hosts").Each() {
		hosts[i] = strings.ToLower(hosts[i])
		if strings.ContainsAny(hosts[i], "/ ") || hosts[i] == "" {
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
	source.Walk("", func(key string, node *yamlfile.Node) {
		for _, name := range vars.Names(node.Text) {
			if !scenario.IsReplyVariable(name) && key != "request" {
				r.Add(node.At, "%s", scenario.UnknownReplyVariable(name))
			}
		}
	})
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
	route.Replies = replies
	if slices.ContainsFunc(replies, func(reply scenario.Reply) bool { return reply.Validate() != nil }) {
		return route, false
	}
	err := route.Validate()
	r.Include(field.At, err)
	return route, err == nil
}
