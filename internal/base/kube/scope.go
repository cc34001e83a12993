package kube

// IsNamespace reports whether the key names a Namespace.
func (k Key) IsNamespace() bool { return k.Group == "" && k.Kind == "Namespace" }

// Scope returns the namespace that the object lies in, or that it is. It is empty for any other
// cluster-scoped object.
func (k Key) Scope() string {
	if k.IsNamespace() {
		return k.Name
	}
	return k.Namespace
}
