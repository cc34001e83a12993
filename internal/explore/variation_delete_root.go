package explore

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// deleteRoot finds leaks, and children that are recreated for a terminating owner.
func deleteRoot(c *checkpoint) {
	for _, root := range c.roots {
		for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationForeground, metav1.DeletePropagationBackground, metav1.DeletePropagationOrphan} {
			c.add(fmt.Sprintf("%s (%s)", root, cascade), deletion(root.ref, cascade))
		}
	}
}
