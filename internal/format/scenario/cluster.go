package scenario

import (
	"regexp"
	"strings"
)

// Feature is a part of the simulated cluster that a scenario must ask for.
type Feature string

// The features.
const (
	FeatureDelays        Feature = "delays"
	FeatureNode          Feature = "node"
	FeatureLoadBalancers Feature = "loadBalancers"
	FeatureCertManager   Feature = "certManager"
)

// PodFailure is a way in which a pod fails.
type PodFailure string

// The failures. PodCrashes and PodErrs both end a container with status 1, and its restart policy decides the rest.
const (
	PodCannotPull    PodFailure = "ImagePullBackOff"
	PodCrashes       PodFailure = "CrashLoopBackOff"
	PodErrs          PodFailure = "Error"
	PodUnschedulable PodFailure = "Unschedulable"
	PodNotReady      PodFailure = "NotReady"
)

// FailingPod makes each pod fail that has a container with some image.
type FailingPod struct {
	At     Position
	Image  string     `yaml:"image,required" doc:"The image of one of the pod's containers, as the pod spells it. A * stands for any text."`
	Reason PodFailure `yaml:"reason,required" enum:"ImagePullBackOff,CrashLoopBackOff,Error,Unschedulable,NotReady" doc:"How the pod fails."`
}

// Pattern matches the images that Image stands for.
func (f FailingPod) Pattern() *regexp.Regexp {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(f.Image, "?")), `\*`, ".*") + "$")
}

// checkFailingPods refuses the entries that could never apply.
func (r *Reader) checkFailingPods(s *Scenario) {
	for i, failing := range s.FailingPods {
		switch {
		case s.ManualWorkloads:
			r.Add(failing.At, "with `workloads: manual` no pod starts, so none can fail; patch the pod's status instead")
		case strings.Contains(failing.Image, "${"):
			r.Add(failing.At, "an image of failingPods takes only the variables of cases; a * stands for any text")
		case failing.Image == "":
			r.AddFollowing(failing.At, "the image is empty; \"*\" stands for every image")
		}
		for _, earlier := range s.FailingPods[:i] {
			if failing.Image != "" && earlier.Pattern().MatchString(failing.Image) {
				r.Add(failing.At, "%q is never used, because %q comes first and matches the same images", failing.Image, earlier.Image)
				break
			}
		}
	}
}
