// Package faulty is a catalogue of the bugs that controllers have in public bug reports. Each is a
// small controller, with a corrected twin and a plain scenario that does not mention the bug. The
// tests show that exploration finds every one, and finds nothing in the twins.
package faulty

import (
	"context"
	"embed"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/controllers/faulty/tutorial"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

//go:embed config scenarios
var files embed.FS

// Entry is one fault, or with no Faulty controller one correct pattern that must raise no false alarm.
type Entry struct {
	// Name is that of the faulty controller, or else of the correct one.
	Name        string
	Description string
	// Check is the check that finds the fault.
	Check scenario.Check
	// Warns says that its finding is a warning.
	Warns bool
	// Faulty has the fault, and Twin does not.
	Faulty *rehearse.Controller
	Twin   rehearse.Controller
	// Others run beside the faulty controller or the twin.
	Others []rehearse.Controller
	// scenarioFile names the file in scenarios.
	scenarioFile string
}

// row is the short form of an Entry about Widgets.
type row struct {
	name, description string
	check             scenario.Check
	warns             bool
	scenarioFile      string
	design            design
	// faultyRole is the role that the faulty controller ships, if that is where the fault lies.
	faultyRole string
	namespace  string
	others     []rehearse.Controller
	// previous is the release before both the faulty controller and its twin.
	previous *design
}

func rows() []row {
	type r = *reconciler
	secrets := []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}}
	databases := []client.Object{&appsv1.StatefulSet{}}
	plain := design{reconcile: r.ensureSettings, owns: configMaps}
	return []row{
		{name: "timestamp", description: "A timestamp written on every pass", check: scenario.CheckIdempotent,
			scenarioFile: "ready", design: design{reconcile: r.stampTime}},
		{name: "server-defaults", description: "Desired state compared with the server's defaults", check: scenario.CheckSettles,
			scenarioFile: "service", design: design{reconcile: r.replaceDriftedService, owns: []client.Object{&corev1.Service{}}}},
		{name: "map-order", description: "A list built from a Go map", check: scenario.CheckIdempotent,
			scenarioFile: "rendered", design: design{reconcile: r.renderSettings, owns: configMaps}},
		{name: "generate-name", description: "Children with generated names, counted in the cache", check: scenario.CheckRecovers,
			scenarioFile: "member", design: design{reconcile: r.keepOneMember, owns: configMaps}},
		{name: "unsynced-cache", description: "Working before a cache has synced", check: scenario.CheckRecovers,
			scenarioFile: "source", design: design{reconcile: r.failWithoutSource, setUp: r.watchSources}},
		{name: "two-writes", description: "Two writes that must both happen", check: scenario.CheckRecovers,
			scenarioFile: "pair", design: design{reconcile: r.createPair, owns: []client.Object{&corev1.ConfigMap{}, &corev1.ServiceAccount{}}}},
		{name: "call-then-record", description: "An external call recorded afterwards", check: scenario.CheckEffects,
			scenarioFile: "account", design: design{reconcile: r.callThenRecord}},
		{name: "needy-finalizer", description: "A finalizer that needs another object", check: scenario.CheckCleanup,
			scenarioFile: "account", design: design{reconcile: r.keepAccount, finalize: r.closeAccount}},
		{name: "unowned-branch", description: "No owner reference on one branch", check: scenario.CheckCleanup,
			scenarioFile: "monitored", design: design{reconcile: r.addMonitor, owns: configMaps}},
		{name: "other-namespace", description: "An owner in another namespace", check: scenario.CheckOwnership,
			scenarioFile: "registered", design: externalChild(inOwnNamespace).design(), namespace: "widget-system"},
		{name: "cluster-scoped-child", description: "A cluster-scoped child of a namespaced owner", check: scenario.CheckOwnership,
			scenarioFile: "role", design: externalChild(clusterWide).design()},
		{name: "blind-delete", description: "Deleting an object that someone else made", check: scenario.CheckOwnership,
			scenarioFile: "settings", design: design{reconcile: r.dropUnwantedMonitor, owns: configMaps}},
		{name: "takeover", description: "Taking over another's object", check: scenario.CheckOwnership,
			scenarioFile: "settings", design: design{reconcile: r.claimSettings, owns: configMaps}},
		{name: "cleanup-by-name", description: "Cleaning up by name, not UID", check: scenario.CheckOwnership,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, finalize: r.deleteData, owns: configMaps}},
		{name: "no-watch", description: "No watch on an owned kind", check: scenario.CheckRepairs,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, setUp: r.watchChildren}},
		{name: "swallowed-error", description: "An error turned into success", check: scenario.CheckRecovers,
			scenarioFile: "settings", design: design{reconcile: r.reportSuccess, owns: configMaps}},
		{name: "no-finalizers-right", description: "No right to `/finalizers`", check: scenario.CheckRBAC,
			scenarioFile: "settings", design: plain, faultyRole: "events.yaml"},
		{name: "no-event-patch-right", description: "No right to patch Events", check: scenario.CheckRBAC,
			scenarioFile: "settings", design: design{reconcile: r.announceSettings, setUp: r.recordEvents, owns: configMaps}, faultyRole: "finalizers.yaml"},
		{name: "cache-mutation", description: "Changing an object in the informer's cache", check: scenario.CheckCache,
			scenarioFile: "settings", design: design{reconcile: r.editSettings, owns: configMaps}},
		{name: "autoscaler-fight", description: "Fighting an autoscaler", check: scenario.CheckSettles,
			scenarioFile: "autoscaled", design: design{reconcile: r.keepDeployment, owns: []client.Object{&appsv1.Deployment{}}}, others: []rehearse.Controller{autoscaler()}},
		{name: "status-only", description: "Facts kept only in status", check: scenario.CheckEffects,
			scenarioFile: "account", design: design{reconcile: r.recordInStatus}},
		{name: "terminating-owner", description: "Rebuilding the children of a terminating owner", check: scenario.CheckOwnership,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, finalize: r.whileTerminating, owns: configMaps}},
		{name: "nil-pointer", description: "An optional field read with no check", check: scenario.CheckAlive,
			scenarioFile: "sized", design: design{reconcile: r.writeSize, owns: configMaps}},
		{name: "stale-replace", description: "Replacing a child by name, on the word of the cache", check: scenario.CheckPreserves,
			scenarioFile: "replaced", design: design{reconcile: r.replaceDatabase, owns: databases, readsLive: true}},
		{name: "stale-checksum", description: "A pod template that follows the cache", check: scenario.CheckPreserves,
			scenarioFile: "database", design: design{reconcile: r.restartOnNewSettings, owns: append(databases, configMaps...)}},
		{name: "refused-roll", description: "A destructive write that only the server's validation stops", check: scenario.CheckPreserves,
			scenarioFile: "image", design: design{reconcile: r.runImageOfSource, owns: databases, every: time.Minute}},
		{name: "hot-requeue", description: "A requeue after milliseconds", check: scenario.CheckSettles, warns: true,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, setUp: r.chooseRequeue, owns: configMaps}},
		{name: "hot-poll", description: "Polling the API server many times a second", check: scenario.CheckSettles, warns: true,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, setUp: r.pollServer, owns: configMaps}},
		{name: "invalid-label", description: "A write that is refused for good", check: scenario.CheckSettles, warns: true,
			scenarioFile: "deleted", design: design{reconcile: r.addAccount, owns: []client.Object{&corev1.ConfigMap{}, &corev1.ServiceAccount{}}}},

		{name: "random-password", description: "Generates a password, and copies hashes, UIDs and resource versions",
			scenarioFile: "ready", design: design{reconcile: r.generatePassword, owns: secrets}},
		{name: "periodic", description: "Watches no child, and requeues every minute",
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, every: time.Minute}},
		{name: "server-side-apply", description: "Applies its child on every pass",
			scenarioFile: "settings", design: design{reconcile: r.applySettings, owns: configMaps}},
		{name: "immutable-child", description: "Recreates a child when an immutable field changes",
			scenarioFile: "settings", design: design{reconcile: r.replaceSettings, owns: configMaps}},
		{name: "failed-pods", description: "Replaces failed pods",
			scenarioFile: "worker", design: design{reconcile: r.keepWorker, owns: []client.Object{&corev1.Pod{}}}},
	}
}

// Catalogue returns every entry: the tutorials first, and then the other faults and the correct patterns.
func Catalogue() ([]Entry, error) {
	service, err := billing.Define()
	if err != nil {
		return nil, err
	}
	entries := []Entry{
		{Name: "foo-tutorial", Description: "The Foo tutorial's shortcuts", Check: scenario.CheckOwnership,
			Faulty: new(tutorial.Foo()), Twin: builtin.Foo(), scenarioFile: "foo"},
		{Name: "mailgun-tutorial", Description: "The Mailgun tutorial's shortcuts", Check: scenario.CheckEffects,
			Faulty: new(tutorial.Mailgun()), Twin: builtin.Mailgun(), scenarioFile: "mailgun"},
	}
	for _, row := range slices.Concat(rows(), editRows(), neighbourRows(), watchRows(), upgradeRows(), leaderRows()) {
		entry := Entry{Name: row.name, Description: row.description, Check: row.check, Warns: row.warns, Others: row.others, scenarioFile: row.scenarioFile}
		entry.Twin = row.controller(false, service)
		if row.check != "" {
			entry.Faulty = new(row.controller(true, service))
			entry.Twin.Name += "-fixed"
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (row row) controller(faulty bool, billing rehearse.Mock) rehearse.Controller {
	controller := rehearse.Controller{
		Name: row.name, FS: files, CRDs: []string{"config/crd"}, Namespace: row.namespace, Replicas: row.design.replicas,
		Mocks: map[string]rehearse.Mock{"billing": billing},
		Start: func(ctx context.Context, env rehearse.Env) error { return row.design.start(ctx, env, faulty) },
	}
	if row.previous != nil {
		previous := controller
		previous.Start = func(ctx context.Context, env rehearse.Env) error { return row.previous.start(ctx, env, false) }
		controller.Previous = &previous
	}
	switch {
	case row.faultyRole != "" && faulty:
		controller.RBAC = []string{"config/roles/common.yaml", "config/roles/" + row.faultyRole}
	case row.faultyRole != "":
		controller.RBAC = []string{"config/roles"}
	}
	return controller
}

// Scenario returns the entry's happy path, for its faulty controller or its twin.
func (e Entry) Scenario(controller rehearse.Controller) (*scenario.Scenario, error) {
	path := "scenarios/" + e.scenarioFile + ".yaml"
	content, err := files.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := scenario.Parse(path, content)
	if err != nil {
		return nil, err
	}
	s := parsed[0]
	s.Controllers[0] = controller.Name
	return s, nil
}
