package scenario

import (
	"reflect"
	"time"

	"github.com/rehearse/rehearse/internal/yamlfile"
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
	Cases         *yamlfile.Node    `yaml:"cases" shape:"cases" doc:"Rows of variables. The scenario runs once for each row."`
	Allow         []WaiverFile      `yaml:"allow" doc:"Findings that are meant, each with its reason."`
	Checks        []Check           `yaml:"checks" enum:"effects,recovers,repairs" doc:"Checks to add to those that every run gets."`
	Seed          *int64            `yaml:"seed" doc:"Pins the interleaving, whatever the run's seed is."`
	RecoverWithin time.Duration     `yaml:"recoverWithin" doc:"How long the controller has to recover from a fault."`
	Given         *yamlfile.Node    `yaml:"given" shape:"objects" doc:"Objects, status included, that exist before the controller starts."`
	Steps         []*yamlfile.Node  `yaml:"steps,required" shape:"step" doc:"The story, in order."`
}

// WaiverFile is an entry of allow, as scenario and project files spell it.
type WaiverFile struct {
	At      Position
	Check   Check    `yaml:"check,required" enum:"settles,idempotent,ownership,cleanup,rbac,alive,cache,effects,recovers,repairs" doc:"The check whose findings are waived."`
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
}

// RepliesFile is one reply, spelt in place or under reply, or several under replies.
type RepliesFile struct {
	ReplyFile
	Reply   *ReplyFile  `yaml:"reply" doc:"The reply."`
	Replies []ReplyFile `yaml:"replies" doc:"Replies that are given in turn. The last one repeats."`
}

// stepFile lists the verbs. A step holds one of them, and the fields that may stand beside it.
type stepFile struct {
	Apply       *applyFile       `yaml:"apply" doc:"Create or update objects, as kubectl apply does. A status is written too."`
	Patch       *patchFile       `yaml:"patch" doc:"Change part of an object."`
	Delete      *deleteFile      `yaml:"delete" doc:"Delete an object."`
	Expect      *expectFile      `yaml:"expect" doc:"Wait until an object, or the objects of a kind, are as described."`
	ExpectGone  *expectGoneFile  `yaml:"expectGone" doc:"Wait until an object does not exist."`
	ExpectEvent *expectEventFile `yaml:"expectEvent" doc:"Wait for an Event."`
	ExpectCalls *expectCallsFile `yaml:"expectCalls" doc:"Count the calls that a mock has accepted."`
	ExpectMail  *expectMailFile  `yaml:"expectMail" doc:"Count the mail that the Mailgun mock has accepted."`
	Capture     *captureFile     `yaml:"capture" doc:"Keep a field's value for later steps."`
	Mock        *mockFile        `yaml:"mock" doc:"Change what a mock's route answers, from here on."`
	Wait        *waitFile        `yaml:"wait" doc:"Let time pass. It is instant on the virtual clock."`
	Restart     *restartFile     `yaml:"restart" doc:"Stop the controller and start it again. Its memory is lost."`
	Stop        *stopFile        `yaml:"stop" doc:"Stop the controller."`
	Start       *startFile       `yaml:"start" doc:"Start a stopped controller."`
	Restore     *restoreFile     `yaml:"restore" doc:"Replace all objects as a restore from backup does: new UIDs, no status."`
	Fault       *faultFile       `yaml:"fault" doc:"Arm a fault for the steps that follow."`
}

// Formats returns the structs that describe a scenario file and the verbs of a step.
func Formats() (file, verbs reflect.Type) {
	return reflect.TypeFor[scenarioFile](), reflect.TypeFor[stepFile]()
}

type named struct {
	Name string `yaml:"name,beside" doc:"What reports call this step."`
}

type settling struct {
	Settle *bool `yaml:"settle,beside" doc:"With false, the next step does not wait for the controller to rest."`
}

type writing struct {
	named
	settling
	Rejected *rejectionFile `yaml:"rejected,beside" doc:"The server or a webhook must refuse this write."`
}

type rejectionFile struct {
	Reason  string `yaml:"reason,short" doc:"The reason of the refusal, such as Invalid or Forbidden."`
	Message string `yaml:"message" doc:"Text that the refusal's message holds."`
}

type expecting struct {
	named
	Within *time.Duration `yaml:"within,beside" doc:"How long it may take to come true."`
	Holds  time.Duration  `yaml:"holds,beside" doc:"How long it must then stay true."`
}

type namespaced struct {
	Namespace string `yaml:"namespace,beside" doc:"Another namespace than the scenario's own."`
}

type counting struct {
	Count *yamlfile.Node `yaml:"count" shape:"count" doc:"Exactly how many there are. Without it, one or more."`
}

type target struct {
	Object string `yaml:"object,required,short" doc:"KIND/NAME, as kubectl names it."`
	namespaced
}

type applyFile struct {
	Objects *yamlfile.Node `yaml:"objects,required,short" shape:"objects" doc:"An object, the path of a manifest file or folder, or a list of these."`
	OwnedBy string         `yaml:"ownedBy,beside" doc:"KIND/NAME of the controlling owner to set."`
	namespaced
	writing
}

type patchFile struct {
	target
	Merge       map[string]any `yaml:"merge" doc:"A JSON merge patch. null removes a field."`
	JSON        []operation    `yaml:"json" doc:"The operations of a JSON patch."`
	Strategic   map[string]any `yaml:"strategic" doc:"A strategic merge patch, for built-in kinds."`
	Subresource string         `yaml:"subresource,beside" doc:"The subresource to patch, such as status."`
	writing
}

type operation struct {
	Source *yamlfile.Node
	Op     string `yaml:"op,required" enum:"add,remove,replace,move,copy,test" doc:"What to do."`
	Path   string `yaml:"path,required" doc:"Where, as a JSON pointer such as /spec/replicas."`
	From   string `yaml:"from" doc:"The source of a move or a copy."`
	Value  any    `yaml:"value" doc:"The value of an add, a replace or a test."`
}

type deleteFile struct {
	target
	Cascade string `yaml:"cascade,beside" enum:"background,foreground,orphan" doc:"What becomes of its dependents. The default is background."`
	writing
}

type expectFile struct {
	Object string            `yaml:"object,short" doc:"KIND/NAME, as kubectl names it. Alone, it must exist."`
	Kind   string            `yaml:"kind" doc:"In place of object: every object of this kind."`
	Labels map[string]string `yaml:"labels" doc:"Only the objects of the kind that have these labels."`
	counting
	namespaced
	Match     map[string]any `yaml:"match" doc:"A subset of the object. null means absent."`
	OwnedBy   string         `yaml:"ownedBy,beside" doc:"KIND/NAME of its controlling owner, or none."`
	CEL       []string       `yaml:"cel" doc:"CEL expressions over self that must be true."`
	Unchanged bool           `yaml:"unchanged" doc:"It has not changed since before the last acting step."`
	expecting
}

type expectGoneFile struct {
	target
	expecting
}

type expectEventFile struct {
	Object string `yaml:"object" doc:"KIND/NAME of the object that the Event is about."`
	namespaced
	Type    string `yaml:"type" enum:"Normal,Warning" doc:"The Event's type."`
	Reason  string `yaml:"reason" doc:"The Event's reason."`
	Message string `yaml:"message" doc:"Text that the Event's message holds."`
	counting
	expecting
}

type expectCallsFile struct {
	Mock  string         `yaml:"mock,required,short" doc:"The mock's name."`
	Route string         `yaml:"route" doc:"Only calls to this route."`
	Match map[string]any `yaml:"match" doc:"Only calls whose body has this subset."`
	counting
	expecting
}

type expectMailFile struct {
	From    string   `yaml:"from" doc:"The sender."`
	To      []string `yaml:"to" doc:"The recipients."`
	Subject string   `yaml:"subject" doc:"The subject."`
	Text    string   `yaml:"text" doc:"Text that the body holds."`
	counting
	expecting
}

type captureFile struct {
	As string `yaml:"as,required" doc:"The variable's name: later steps write ${NAME}."`
	target
	Path string `yaml:"path,required" doc:"The field, such as status.id or spec.ports[0].port."`
	named
	Within *time.Duration `yaml:"within,beside" doc:"How long the field may take to appear."`
}

type mockFile struct {
	Mock  string `yaml:"name,required" doc:"The mock's name."`
	Route string `yaml:"route,required" doc:"The route's name."`
	RepliesFile
}

type waitFile struct {
	For time.Duration `yaml:"for,required,short" doc:"How long."`
	named
	settling
}

type lifecycleFile struct {
	Controller string `yaml:"controller,short" doc:"One of the scenario's controllers. The default is all."`
	settling
}

type (
	restartFile struct{ lifecycleFile }
	stopFile    struct{ lifecycleFile }
	startFile   struct{ lifecycleFile }
)

type restoreFile struct {
	named
	settling
}

type faultFile struct {
	When  triggerFile   `yaml:"when" doc:"The call, or the watched kind, that it hits."`
	Do    Action        `yaml:"do,required" enum:"error,conflict,lost-reply,delay,crash-before,crash-after,stale,drop-watch,rewind" doc:"What happens."`
	Code  int           `yaml:"code" doc:"The HTTP status of an error. The default is 500."`
	Times int           `yaml:"times" doc:"How many calls in a row it hits. The default is 1."`
	For   time.Duration `yaml:"for" doc:"The length of a delay."`
	named
}

type triggerFile struct {
	Controller  string `yaml:"controller" doc:"Only calls of this controller."`
	Verb        string `yaml:"verb" enum:"get,list,watch,create,update,patch,delete,deletecollection" doc:"The request's verb. The default is any write."`
	Kind        string `yaml:"kind" doc:"The kind, as kubectl names it."`
	Name        string `yaml:"name" doc:"The object's name."`
	Subresource string `yaml:"subresource" doc:"A subresource such as status, or none for the object itself."`
	Mock        string `yaml:"mock" doc:"In place of verb and kind: a call to this mock."`
	Route       string `yaml:"route" doc:"Only calls to this route of the mock."`
	Nth         int    `yaml:"nth" doc:"Which matching call, from 1, counted from this step on."`
}
