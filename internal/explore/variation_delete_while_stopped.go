package explore

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// deleteWhileStopped lets the garbage collector remove a root's children before its finalizer runs.
func deleteWhileStopped(c *checkpoint) {
	for _, root := range c.roots {
		if len(root.Object.GetFinalizers()) > 0 {
			c.add(root.String(), stopStep, deletion(root.ref, metav1.DeletePropagationForeground), startStep)
		}
	}
}
