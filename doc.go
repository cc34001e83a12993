// Package rehearse runs scenarios against Kubernetes controllers.
//
// A scenario is a YAML file in which objects are applied, changed and deleted, and
// something is expected after each step. Rehearse plays it against an unmodified controller, and
// also checks what nobody wrote down: that the controller comes to rest, is idempotent, keeps to its
// own objects, cleans up, stays within its role and does not panic.
//
// # Running scenarios
//
// Describe the controller with a [Controller], whose Start function reaches the world through the
// [Env] that it is given, and hand it to [Run]:
//
//	func TestScenarios(t *testing.T) { rehearse.Run(t, "scenarios", shop) }
//
// That runs on an in-memory API server and a virtual clock, so a day of requeues takes a fraction of
// a second and a seed replays an interleaving. A [Suite] chooses other backends, from the packages
// envtest and kind, and a [Runner] returns results instead of failing a test. The package specs makes
// each scenario a Ginkgo spec, and the package cli builds the whole command around your controllers.
//
// # Finding bugs
//
// [Explore] plays each scenario again with each fault injected that its history allows: a crash before or
// after each write, a lost reply, a stale cache, a restore from backup. It reports the smallest
// scenario that fails.
//
// # Steps in Go
//
// A test that outgrows YAML calls [Play], and takes the same steps as methods of a [Session].
//
// # Compatibility
//
// Several types here are aliases of internal ones. The methods of [Route], [Reply] and a [Fault]'s
// action, the At of a [Waiver], and the members of [Mock] and [Backend] are not for callers.
//
// # Process-wide effects
//
// Loading a Go controller takes over the global loggers of klog and controller-runtime, and
// apimachinery's error and panic handlers. The first run adds to GODEBUG and reserves heap. The
// module's docs/go.md lists every such effect.
package rehearse
