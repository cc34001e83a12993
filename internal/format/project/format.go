package project

import (
	"reflect"
	"time"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Format returns the struct that describes a project file.
func Format() reflect.Type { return reflect.TypeFor[projectFile]() }

type projectFile struct {
	Schema      string                    `yaml:"$schema" doc:"The JSON Schema that an editor checks this file with."`
	APIVersion  string                    `yaml:"apiVersion,required" enum:"rehearse/v1" doc:"The version of the format."`
	Kind        string                    `yaml:"kind,required" enum:"Project" doc:"What this document is."`
	Controllers map[string]controllerFile `yaml:"controllers" doc:"The controllers that scenarios can name."`
	Mocks       map[string]mockFile       `yaml:"mocks" doc:"The external services that they can call."`
	Quiet       time.Duration             `yaml:"quiet" doc:"How long an executable must do nothing to be at rest."`
}

type controllerFile struct {
	Source          *yamlfile.Node
	Go              GoSource              `yaml:"go" doc:"Its Go main package. Rehearse builds it, and on the fake runs it on the virtual clock."`
	Build           []string              `yaml:"build" doc:"A command that builds it, run once."`
	Command         []string              `yaml:"command" doc:"The command that runs it. KUBECONFIG is set for it."`
	Args            []string              `yaml:"args" doc:"Arguments after the command's, or after the image's entry point."`
	Env             map[string]string     `yaml:"env" doc:"Its environment variables."`
	Files           map[string]string     `yaml:"files" doc:"Files that are written for it, by their paths: in ${FILES}, or absolute. Their text may hold variables."`
	Image           string                `yaml:"image" doc:"A container image that runs it inside the cluster, on backends that have nodes."`
	CRDs            []string              `yaml:"crds" doc:"Files or folders of its own CRDs."`
	ExternalCRDs    []ExternalCRDs        `yaml:"externalCRDs" doc:"Others' CRDs that it needs."`
	RBAC            []string              `yaml:"rbac" doc:"Files or folders of its roles. They are enforced when given."`
	Webhooks        []string              `yaml:"webhooks" doc:"Files or folders of its webhook configurations."`
	Manifests       []Manifests           `yaml:"manifests" doc:"All that it ships: CRDs, webhooks and roles are taken from these."`
	Workload        string                `yaml:"workload" doc:"The name of its Deployment, when the manifests have several. Only its roles and webhooks count."`
	Setup           *yamlfile.Node        `yaml:"setup" shape:"objects" doc:"Objects that are present in every scenario."`
	Reconciles      []string              `yaml:"reconciles" doc:"The kinds that it reconciles. The default is those of its own CRDs."`
	Namespace       string                `yaml:"namespace" doc:"Its own namespace, which is created for it."`
	WebhookPort     int                   `yaml:"webhookPort" doc:"The fixed port of its webhook server. Its scenarios then run one at a time."`
	WebhookCertDir  string                `yaml:"webhookCertDir" doc:"The absolute path at which it looks for its serving certificates, when no flag can change it."`
	Previous        string                `yaml:"previous" doc:"The release before it, for upgrades: another controller, or beside go a version or PACKAGE@VERSION."`
	Replicas        int                   `yaml:"replicas" doc:"With 2, a standby runs beside the leader. It needs leader election."`
	Fields          []Field               `yaml:"fields" doc:"Fields of its specs that explore is to skip, or to give certain values."`
	Samples         []string              `yaml:"samples" doc:"Files or folders of objects from which explore takes values for edits. The default is config/samples."`
	ReadyConditions []string              `yaml:"readyConditions" doc:"The conditions by which it says that an object is ready. The default is Ready and Available."`
	Allow           []scenario.WaiverFile `yaml:"allow" doc:"Findings that are meant, in all its scenarios."`
}

type mockFile struct {
	Source *yamlfile.Node
	Type   string               `yaml:"type" enum:"mailgun" doc:"A built-in mock, in place of routes."`
	Hosts  []string             `yaml:"hosts" doc:"Real host names that it answers for. They take * and ${NAMESPACE}, or are address ranges."`
	Routes map[string]routeFile `yaml:"routes" doc:"Its routes, by the names that steps use."`
	Exec   map[string]execFile  `yaml:"exec" doc:"Its routes for commands that are run in pods."`
	Logs   map[string]logsFile  `yaml:"logs" doc:"Its routes for the logs of pods."`
}

type execFile struct {
	Source  *yamlfile.Node
	Command string `yaml:"command,required,short" doc:"The command and its arguments, joined by spaces. * stands for any text."`
	podRouteFile
	Effect bool `yaml:"effect" doc:"Doing this twice is a fault."`
}

type logsFile struct {
	Source *yamlfile.Node
	podRouteFile
}

type podRouteFile struct {
	Labels    map[string]string `yaml:"labels" doc:"Only pods with these labels."`
	Container string            `yaml:"container" doc:"Only this container."`
	scenario.RepliesFile
}

type routeFile struct {
	Source  *yamlfile.Node
	Request string `yaml:"request,required,short" doc:"A method and a path, such as GET /v1/accounts/{id}."`
	scenario.RepliesFile
	Effect         bool   `yaml:"effect" doc:"Doing this twice is a fault."`
	IdempotencyKey string `yaml:"idempotencyKey" doc:"A header. A repeat of its value gets the first reply, and is no new effect."`
}
