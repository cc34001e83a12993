package equiv

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// ClusterOwnsStatus reports whether the cluster's own controllers write the status of a kind.
func ClusterOwnsStatus(kind schema.GroupKind) bool { return ownedStatus.Has(kind.String()) }

// Repeatable returns a test of whether a field may be expected to have the same value in another run. It may
// not if a comparison of states would rename the value, ignore the field, or only warn of a difference.
func Repeatable(cluster *model.Cluster) func(r *model.Record, path string, value any) bool {
	n := newRenamer(cluster)
	return func(r *model.Record, path string, value any) bool {
		leaf := diff.JSON(value)
		text := strings.Trim(leaf, `"`)
		condition := errorCondition.FindString(path)
		return !commonFields.Has(path) && !isOwned(ownedPaths(r), path, leaf) && mask(path, leaf) == leaf &&
			n.text(text) == cluster.History.Portable(text) && (condition == "" || path == condition+".status")
	}
}
