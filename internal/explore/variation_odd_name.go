package explore

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// nameLengths are tried in turn, until the server takes one: that of any name, of a label, and of a CronJob's name.
var nameLengths = []int{validation.DNS1123SubdomainMaxLength, validation.DNS1123LabelMaxLength, 52, 40}

// nameOddly adds a root with dots in its name. It also adds two with the longest names that the server takes, which
// differ only at their ends.
func nameOddly(c *checkpoint) {
	for _, root := range c.mainRoots() {
		dotted := applyStep(c.renamed(root, root.Key.Name+".example.v2"))
		c.addIsolated(root.String()+" with dots", dotted).keepsRefusals = true

		lengths := nameLengths
		if subject, _, found := c.editable(root); found && subject.Schema != nil {
			if limit := subject.Schema.Properties["metadata"].Properties["name"].MaxLength; limit != nil && *limit > 2 {
				lengths = []int{int(*limit)}
			}
		}
		var shorter *plan
		for _, length := range slices.Backward(lengths) {
			stem := strings.Repeat("a", length-2)
			first, second := c.renamed(root, stem+"-1"), c.renamed(root, stem+"-2")
			both := c.addIsolated(root.String()+" at its longest",
				named(fmt.Sprintf("apply a %s with a name of %d characters", root.Key.Kind, length), applyStep(first)),
				named("apply one whose name differs at its end", applyStep(second)),
				named("delete the first", deletion(refTo(root, first), "")), restartStep)
			both.keepsRefusals, both.instead = true, shorter
			shorter, c.plans = new(*both), c.plans[:len(c.plans)-1]
		}
		c.plans = append(c.plans, *shorter)
	}
}
