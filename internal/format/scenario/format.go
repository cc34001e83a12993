package scenario

import (
	"reflect"
	"time"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// This file is the file format. The decoder and the JSON Schema are both driven by its tags.

// APIVersion is the version of scenario and project files.
const APIVersion = "rehearse/v1"

type scenarioFile struct {
	Schema        string            `yaml:"$schema" doc:"The JSON Schema that an editor checks this file with."`
	APIVersion    string            `yaml:"apiVersion,required" enum:"rehearse/v1" doc:"The version of the format."`
	Kind          string            `yaml:"kind,required" enum:"Scenario" doc:"What this document is."`
	Name          string            `yaml:"name,required" doc:"What the scenario shows, as reports name it."`
	Description   string            `yaml:"description" doc:"Longer text for readers."`
	Controllers   []string          `yaml:"controller,required" doc:"The controller under test, or several that run side by side."`
	Tags          []string          `yaml:"tags" doc:"Words to filter scenarios by."`
	Backends      []string          `yaml:"backends" enum:"fake,envtest,kind,cluster" doc:"The only backends that run it. The others report a skip."`
	Env           map[string]string `yaml:"env" doc:"Environment variables for the controller."`
	Args          []string          `yaml:"args" doc:"Arguments for the controller."`
	Workloads     string            `yaml:"workloads" enum:"auto,manual" doc:"With manual, pods do not become ready by themselves."`
	Simulate      []Feature         `yaml:"simulate" enum:"delays,node,loadBalancers,certManager" doc:"Parts to add to the simulated cluster."`
	FailingPods   []FailingPod      `yaml:"failingPods" doc:"Images whose pods fail, and how."`
	Cases         *yamlfile.Node    `yaml:"cases" shape:"cases" doc:"Rows of variables. The scenario runs once for each row."`
	Allow         []WaiverFile      `yaml:"allow" doc:"Findings that are meant, each with its reason."`
	Checks        []Check           `yaml:"checks" enum:"effects,recovers,preserves,repairs,converges,isolated,truthful" doc:"Checks to add to those that every run gets."`
	Seed          *int64            `yaml:"seed" doc:"Pins the interleaving, whatever the run's seed is."`
	RecoverWithin time.Duration     `yaml:"recoverWithin" doc:"How long the controller has to recover from a fault."`
	Given         *yamlfile.Node    `yaml:"given" shape:"objects" doc:"Objects, status included, that exist before the controller starts."`
	Steps         []*yamlfile.Node  `yaml:"steps,required" shape:"step" doc:"The story, in order."`
}

// WaiverFile is an entry of allow, as scenario and project files spell it.
type WaiverFile struct {
	At      Position
	Check   Check    `yaml:"check,required" enum:"settles,idempotent,ownership,cleanup,rbac,alive,cache,election,effects,recovers,preserves,repairs,converges,isolated,truthful" doc:"The check whose findings are waived."`
	Kind    string   `yaml:"kind" doc:"Only findings about this kind, or this mock."`
	Verbs   []string `yaml:"verbs" enum:"get,list,watch,create,update,patch,delete,deletecollection" doc:"Only findings about requests with these verbs."`
	Path    string   `yaml:"path" doc:"Only findings about this field and those below it, such as status.lastSeen."`
	Because string   `yaml:"because,required" doc:"Why this is meant. Reports show it."`
}

// ReplyFile is a mock's reply, as scenario and project files spell it.
type ReplyFile struct {
	Status    int               `yaml:"status" doc:"The HTTP status. The default is the route's ordinary success."`
	Headers   map[string]string `yaml:"headers" doc:"Headers of the response."`
	JSON      any               `yaml:"json" doc:"A body to send as JSON."`
	Body      string            `yaml:"body" doc:"A body to send as it is."`
	Accept    *bool             `yaml:"accept" doc:"Whether the call takes effect. By default it does when the status is below 400."`
	Break     Break             `yaml:"break" enum:"drop,hang,cut" doc:"Close with no reply, never reply, or end in the middle of the body."`
	Lag       *time.Duration    `yaml:"lag" doc:"How late a mail mock's events appear."`
	Retention *time.Duration    `yaml:"retention" doc:"When a mail mock's events expire."`
	Stdout    string            `yaml:"stdout" doc:"What a command in a pod prints, or the pod's log."`
	Stderr    string            `yaml:"stderr" doc:"What a command in a pod prints as errors."`
	ExitCode  *int              `yaml:"exitCode" doc:"A command's exit code. By default it takes effect only with 0."`
}

// RepliesFile is one reply, spelt in place or under reply, or several under replies.
type RepliesFile struct {
	ReplyFile
	Reply   *ReplyFile  `yaml:"reply" doc:"The reply."`
	Replies []ReplyFile `yaml:"replies" doc:"Replies that are given in turn. The last one repeats."`
}

// Format returns the struct that describes a scenario file.
func Format() reflect.Type { return reflect.TypeFor[scenarioFile]() }
